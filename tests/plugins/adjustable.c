// A plug-in that the environment shapes, for the tests of what is refused and of rules' order.
#include <firesteel.h>
#include <stdlib.h>
#include <string.h>

static int change_nothing(firesteel_scope *scope, firesteel_node *node, firesteel_node **out) {
    (void)scope, (void)node, (void)out;
    return 0;
}

static int compute_nothing(firesteel_scope *scope, const firesteel_batch *in,
                           firesteel_column *out) {
    (void)scope, (void)in, (void)out;
    return 1;
}

// The text up to the next comma or space, or NULL if that is empty.
static const char *take_word(char **rest) {
    char *word = *rest, *end = word + strcspn(word, ", ");
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

// RULES is "name,after,before name,after,before ...".
static int load(const firesteel_host *host, firesteel_scope *scope) {
    for (char *rest = getenv("RULES"); rest && *rest;) {
        firesteel_rule rule = {sizeof rule, take_word(&rest), FIRESTEEL_LOGICAL,
                               .on_node = change_nothing};
        rule.after = take_word(&rest);
        rule.before = take_word(&rest);
        if (host->register_rule(scope, &rule))
            return 1;
    }
    firesteel_function function = {sizeof function, "fails", getenv("SIGNATURE"),
                                   .scalar = compute_nothing};
    return function.signature && host->register_function(scope, &function);
}

const firesteel_plugin *firesteel_plugin_entry(void) {
    static firesteel_plugin plugin = {FIRESTEEL_ABI_VERSION, sizeof(firesteel_host), "adjustable",
                                      load};
    plugin.abi_version += getenv("LATER_ABI") != NULL;
    plugin.host_size += getenv("LATER_TABLE") ? sizeof(void *) : 0;
    return &plugin;
}
