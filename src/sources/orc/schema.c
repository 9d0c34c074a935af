// Spark's types for a file's, and which of its columns a table's fields are.
#include "encoding/json.h"
#include "sources/orc/footer.h"
#include "types/type_json.h"

static Status infer_leaf(Ctx *ctx, const OrcNode *node, const Type **out) {
    *out = node->type;
    if (node->spark_type.length == 0 || (node->kind != ORC_INT && node->kind != ORC_LONG))
        return OK;
    Text name = {ctx->arena};
    json_write_string(&name, node->spark_type);
    return type_from_json(ctx, ctx->arena, text_str(&name), out);
}

Status orc_infer_type(Ctx *ctx, const OrcNode *node, const Type **out) {
    TRY(check_limits(ctx));
    if (node->type)
        return infer_leaf(ctx, node, out);
    if (node->kind == ORC_UNION)
        return raise_error(ctx, E_UNSUPPORTED_DATATYPE,
                           "The ORC column `%s` is a union, which Spark has no type for. Give a "
                           "schema without it.",
                           node->name);
    FieldList fields = {0};
    FOR_EACH (child, node->children) {
        Field field = {child->name, .nullable = true};
        TRY(orc_infer_type(ctx, child, &field.type));
        list_push(ctx->arena, &fields, field);
    }
    if (node->kind == ORC_STRUCT)
        *out = type_struct(ctx->arena, fields);
    else if (fields.count == 2)
        *out = type_map(ctx->arena, fields.items[0].type, fields.items[1].type, true);
    else if (fields.count == 1)
        *out = type_array(ctx->arena, fields.items[0].type, true);
    return OK;
}

Status orc_find_child(Ctx *ctx, const OrcNode *parent, const char *name, const OrcNode **out) {
    *out = NULL;
    FOR_EACH (child, parent->children) {
        if (!settings_same_name(ctx->settings, child->name, name))
            continue;
        if (*out)
            return raise_error(ctx, E_FAILED_READ_FILE__NO_HINT,
                               "An ORC file has both `%s` and `%s`, so `%s` is ambiguous.",
                               (*out)->name, child->name, name);
        *out = child;
    }
    return OK;
}

// Old versions of Hive kept a table's names only in their catalog.
static bool has_names(const OrcNode *root) {
    FOR_EACH (child, root->children)
        if (!name_starts_with(child->name, "_col"))
            return true;
    return false;
}

Status orc_find_column(Ctx *ctx, const FileTable *table, const OrcFooter *footer, size_t field,
                       const OrcNode **out) {
    const OrcNode *root = &footer->root;
    if (!((const OrcReadOptions *)table->prepared)->matches_by_position && has_names(root))
        return orc_find_child(ctx, root, table->data_fields.items[field].name, out);
    *out = field < root->children.count ? &root->children.items[field] : NULL;
    if (root->children.count <= table->data_fields.count)
        return OK;
    return raise_unreadable(ctx, footer->file.path,
                            "its columns are matched by position, and the schema has fewer");
}

const Type *orc_stored_type(const Type *type) {
    switch (type->kind) {
    case TYPE_YEAR_MONTH: return &type_int;
    case TYPE_DAY_TIME:
    case TYPE_TIMESTAMP_NTZ: return &type_bigint;
    default: return type;
    }
}

Status orc_check_fields(Ctx *ctx, FieldList fields) {
    static const TypeKind refused[] = {TYPE_VOID, TYPE_TIME, TYPE_INTERVAL, TYPE_VARIANT};
    FOR_EACH (field, fields)
        for (size_t i = 0; i < COUNT_OF(refused); i++)
            if (type_contains(field->type, refused[i]))
                return raise_unsupported_column(ctx, "ORC", field);
    return OK;
}
