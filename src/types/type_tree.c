#include "types/type_tree.h"

#include "types/type_json.h"

static Status write_tree(Ctx *ctx, Text *out, const Type *type, int32_t depth, int32_t levels) {
    static const char *const kinds[] = {
        [TYPE_ARRAY] = "array", [TYPE_MAP] = "map", [TYPE_STRUCT] = "struct"};
    if (!type_is_nested(type) || (levels > 0 && depth >= levels))
        return OK;
    TRY(check_limits(ctx));
    for (size_t i = 0; i < type->fields.count; i++) {
        const Field *field = &type->fields.items[i];
        const char *name = field->name, *flag = "nullable";
        if (type->kind != TYPE_STRUCT) {
            name = type->kind == TYPE_ARRAY ? "element" : i == 0 ? "key" : "value";
            flag = type->kind == TYPE_ARRAY ? "containsNull" : i == 0 ? NULL : "valueContainsNull";
        }
        for (int32_t level = 0; level < depth; level++)
            text_add(out, " |   ");
        text_printf(out, " |-- %s: %s", name,
                    type_is_nested(field->type) ? kinds[field->type->kind]
                                                : type_json_name(ctx->arena, field->type));
        if (flag)
            text_printf(out, " (%s = %s)", flag, field->nullable ? "true" : "false");
        text_push(out, '\n');
        TRY(write_tree(ctx, out, field->type, depth + 1, levels));
    }
    return OK;
}

Status type_to_tree(Ctx *ctx, Text *out, const Type *schema, int32_t levels) {
    text_add(out, "root\n");
    return write_tree(ctx, out, schema, 0, levels);
}
