#include "plan/extension.h"

#include "base/extensions.h"

Plan *plan_extension(Ctx *ctx, const ExtensionKind *kind, void *state, PlanList inputs,
                     ColumnList output) {
    Plan *plan = NEW(ctx->arena, Plan, .kind = PLAN_EXTENSION, .inputs = inputs, .output = output,
                     .extension = {kind, state});
    FOR_EACH (input, inputs) {
        list_extend(ctx->arena, &plan->exprs, exprs_of_columns(ctx, (*input)->output));
        list_push(ctx->arena, &plan->extension.widths, (*input)->output.count);
    }
    return plan;
}

ExprList extension_input_exprs(const Plan *plan, size_t input) {
    const size_t *widths = plan->extension.widths.items;
    size_t first = 0;
    for (size_t i = 0; i < input; i++)
        first += widths[i];
    return exprs_slice(plan->exprs, first, widths[input]);
}

void extension_describe(Ctx *ctx, const ExtensionInfo *node, Text *out) {
    text_add(out, node->kind->name);
    node->kind->describe(ctx, node, out);
}

// The bytes are the kind's name and a zero, the number of inputs and the width of each in 32 bits,
// and then the kind's own.

static void add_count(Text *out, size_t count) {
    text_append(out, (Str){(const char *)&(uint32_t){(uint32_t)count}, sizeof(uint32_t)});
}

Status extension_encode(Ctx *ctx, const ExtensionInfo *node, Text *out) {
    text_add(out, node->kind->name);
    text_push(out, '\0');
    add_count(out, node->widths.count);
    FOR_EACH (width, node->widths)
        add_count(out, *width);
    return node->kind->encode(ctx, node, out);
}

static Status take_count(Ctx *ctx, Str *rest, size_t *out) {
    if (rest->length < sizeof(uint32_t))
        return raise_error(ctx, E_INTERNAL_ERROR, "A plug-in's plan node is cut short.");
    *out = load_32(rest->data);
    *rest = str_slice(*rest, sizeof(uint32_t), rest->length);
    return OK;
}

Status extension_decode(Ctx *ctx, Str bytes, ExtensionInfo *out) {
    size_t length = bytes.length > 0 ? strnlen(bytes.data, bytes.length) : 0, count;
    const char *name = str_copy(ctx->arena, (Str){bytes.data, length});
    *out = (ExtensionInfo){extension_find(ctx, EXTENSION_NODE, name)};
    if (!out->kind || length == bytes.length)
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                        "The plan has a node `%s`, whose plug-in is not loaded here.", name);
    Str rest = str_slice(bytes, length + 1, bytes.length);
    TRY(take_count(ctx, &rest, &count));
    for (size_t i = 0, width; i < count; i++) {
        TRY(take_count(ctx, &rest, &width));
        list_push(ctx->arena, &out->widths, width);
    }
    return out->kind->decode(ctx, rest, out);
}
