#include "eval/label.h"

static void add_labels(Text *text, const Binding *binding, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        if (i > first)
            text_add(text, ", ");
        text_add(text, binding->arguments[i].label);
    }
}

// Fills a template in with the first `count` arguments: see Function.label.
static void add_template(Text *text, const char *template, const Binding *binding, size_t count,
                         bool distinct) {
    for (const char *at = template; *at; at++) {
        if (*at != '$' || at[1] == '\0') {
            text_push(text, *at);
        } else if (*++at == '0') {
            text_add(text, binding->name);
        } else if (*at == '*') {
            text_add(text, distinct ? "DISTINCT " : "");
            add_labels(text, binding, 0, count);
        } else if (*at == '+') {
            add_labels(text, binding, 1, count);
        } else {
            size_t position = (size_t)(*at - '0');
            add_labels(text, binding, position - 1, MIN(position, count));
        }
    }
}

const char *bound_call_label(Ctx *ctx, const CallRequest *request, const Overload *overload,
                             const Binding *binding) {
    Text text = {ctx->arena};
    if (binding->label) {
        text_add(&text, binding->label);
    } else {
        const char *template =
            binding->function->label ? binding->function->label : overload->function->label;
        add_template(&text, template ? template : "$0($*)", binding, overload->slots.count,
                     request->distinct);
        FOR_EACH (key, request->within_group)
            text_printf(&text, "%s%s%s",
                        key == request->within_group.items ? " WITHIN GROUP (ORDER BY " : ", ",
                        expr_label(expr_input(*key, 0)), (*key)->order.descending ? " DESC" : "");
        text_add(&text, request->within_group.count > 0 ? ")" : "");
    }
    if (request->filter)
        text_printf(&text, " FILTER (WHERE %s)", expr_label(request->filter));
    return text_finish(&text);
}
