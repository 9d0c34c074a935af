#include "sources/files/schemas.h"

// NULL if they do not merge.
static const Type *merge_types(Ctx *ctx, const Type *a, const Type *b) {
    if (a->kind == TYPE_DECIMAL && b->kind == TYPE_DECIMAL && a->scale == b->scale)
        return a->precision >= b->precision ? a : b;
    if (a->kind != b->kind || !type_is_nested(a))
        return type_same(a, b) ? a : NULL;
    Type *merged = arena_copy(ctx->arena, a, sizeof *a);
    merged->fields = list_clone(ctx->arena, a->fields);
    FOR_EACH (field, b->fields) {
        ptrdiff_t known = a->kind == TYPE_STRUCT ? fields_find(ctx, a->fields, field->name)
                                                 : field - b->fields.items;
        if (known < 0) {
            list_push(ctx->arena, &merged->fields, *field);
            continue;
        }
        const Type **type = &merged->fields.items[known].type;
        if (!(*type = merge_types(ctx, *type, field->type)))
            return NULL;
    }
    return merged;
}

Status file_schemas_merge(Ctx *ctx, const FileTable *table, const char *setting, SchemaReader *read,
                          const Type **out) {
    bool merges = setting_flag(ctx, setting);
    TRY(options_get_flag(ctx, table->options, "mergeSchema", &merges));
    *out = NULL;
    for (size_t i = 0; i < table->files.count && (merges || !*out); i++) {
        const FileInfo *file = &table->files.items[i].info;
        const Type *own, *so_far = *out;
        if (read(ctx, table, file, &own) != OK) {
            if (file_table_ignores_error(ctx, table))
                continue;
            return FAILED;
        }
        if (own && !(*out = so_far ? merge_types(ctx, so_far, own) : own))
            return raise_as(ctx, EXCEPTION_SPARK, E_CANNOT_MERGE_SCHEMAS,
                            "The schema of %s, %s, does not merge with %s.", file->path,
                            type_sql(ctx->arena, own), type_sql(ctx->arena, so_far));
    }
    return OK;
}

Status check_no_empty_struct(Ctx *ctx, const char *format, const Type *type) {
    TRY(check_limits(ctx));
    if (type->kind == TYPE_STRUCT && type->fields.count == 0)
        return raise_error(ctx, E_EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE,
                           "%s cannot hold a schema or a struct that has no fields.", format);
    FOR_EACH (field, type->fields)
        TRY(check_no_empty_struct(ctx, format, field->type));
    return OK;
}
