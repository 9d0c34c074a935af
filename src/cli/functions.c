// `firesteel functions`: the registry as JSON lines, for docs, testers and editors.
#include "cli/options.h"
#include "encoding/json.h"
#include "functions/registry.h"

#include <stdio.h>

static const char usage[] = "Usage: firesteel functions\n"
                            "\n"
                            "Prints one JSON object for each overload of a built-in function.\n";

static void add_member(Text *out, const char *key, const char *value) {
    if (!value)
        return;
    text_printf(out, ", \"%s\": ", key);
    json_write_string(out, str_of(value));
}

static const char *kind_of(const Function *function) {
    return function->aggregate           ? "aggregate"
           : function->window            ? "window"
           : function->flags & GENERATOR ? "generator"
                                         : "scalar";
}

static void add_entry(Text *out, const Family *family, const Function *function) {
    text_printf(out, "{\"deterministic\": %s",
                function->flags & (NONDETERMINISTIC | READS_POSITION) ? "false" : "true");
    add_member(out, "names", function->names);
    add_member(out, "family", family->heading);
    add_member(out, "kind", kind_of(function));
    add_member(out, "signature", function->signature);
    add_member(out, "doc", function->doc);
    add_member(out, "example", function->example.call);
    add_member(out, "result", function->example.result);
    text_add(out, "}\n");
}

int run_functions(Arguments *arguments) {
    if (take_flag(arguments, "-h --help"))
        return fputs(usage, stdout) == EOF;
    if (*arguments->next)
        exit_with(EXIT_USAGE, "functions takes no arguments");
    Text out = {arguments->arena};
    for (const Family *family = function_families; family->table; family++)
        for (const Function *function = family->table; function->names; function++)
            if (!(function->flags & INTERNAL))
                add_entry(&out, family, function);
    return fputs(text_finish(&out), stdout) == EOF;
}
