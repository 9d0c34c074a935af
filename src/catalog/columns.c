#include "catalog/columns.h"

#include "catalog/names.h"
#include "sql/parser.h"

NameList field_names(Ctx *ctx, FieldList fields) {
    NameList names = {0};
    FOR_EACH (field, fields)
        list_push(ctx->arena, &names, field->name);
    return names;
}

Field *field_named(const Ctx *ctx, FieldList fields, const char *name) {
    FOR_EACH (field, fields)
        if (catalog_names_match(ctx, field->name, name))
            return field;
    return NULL;
}

const Field *field_at_path(const Ctx *ctx, const Type *schema, NameList path) {
    const Field *field = field_named(ctx, schema->fields, path.items[0]);
    for (size_t i = 1; field && i < path.count; i++)
        field = field_named(ctx, field->type->fields, path.items[i]);
    return field;
}

// Unlike type_sql, it has the comments of nested fields.
static const char *declared_sql(Ctx *ctx, const Type *type);

static const char *field_sql_with(Ctx *ctx, const Field *field, const char *separator) {
    const char *value = metadata_get(ctx, field->metadata, METADATA_DEFAULT);
    const char *comment = metadata_get(ctx, field->metadata, METADATA_COMMENT);
    Text sql = {ctx->arena};
    text_printf(&sql, "%s%s%s%s", name_as_sql(ctx, field->name), separator,
                declared_sql(ctx, field->type), field->nullable ? "" : " NOT NULL");
    if (value)
        text_printf(&sql, " DEFAULT %s", value);
    if (comment)
        text_printf(&sql, " COMMENT %s", string_as_sql(ctx, comment));
    return text_finish(&sql);
}

static const char *declared_sql(Ctx *ctx, const Type *type) {
    static const char *const kinds[] = {
        [TYPE_ARRAY] = "ARRAY", [TYPE_MAP] = "MAP", [TYPE_STRUCT] = "STRUCT"};
    if (!type_is_nested(type))
        return type_sql(ctx->arena, type);
    NameList parts = {0};
    FOR_EACH (field, type->fields)
        list_push(ctx->arena, &parts,
                  type->kind == TYPE_STRUCT ? field_sql_with(ctx, field, ": ")
                                            : declared_sql(ctx, field->type));
    return arena_printf(ctx->arena, "%s<%s>", kinds[type->kind], names_joined(ctx, parts, ", "));
}

const char *field_sql(Ctx *ctx, const Field *field) { return field_sql_with(ctx, field, " "); }

Status check_distinct_columns(Ctx *ctx, NameList names) {
    const char *repeated = names_repeated(ctx, names);
    if (repeated)
        return raise_error(ctx, E_COLUMN_ALREADY_EXISTS, "There would be two columns named `%s`.",
                           repeated);
    return OK;
}

const Type *type_change_strings(Arena *arena, const Type *type, StringChange *change,
                                const void *argument) {
    if (type->kind == TYPE_STRING)
        return change(arena, type, argument);
    if (!type_is_nested(type))
        return type;
    Type *changed = arena_copy(arena, type, sizeof *type);
    changed->fields = list_clone(arena, type->fields);
    FOR_EACH (field, changed->fields)
        field->type = type_change_strings(arena, field->type, change, argument);
    return changed;
}

bool type_has_string_kind(const Type *type, StringKind kind) {
    FOR_EACH (field, type->fields)
        if (type_has_string_kind(field->type, kind))
            return true;
    return type->kind == TYPE_STRING && type->string_kind == kind;
}

bool type_has_length(const Type *type) {
    return type_has_string_kind(type, STRING_CHAR) || type_has_string_kind(type, STRING_VARCHAR);
}

Field field_as_read(Ctx *ctx, Field declared) {
    if (type_has_length(declared.type))
        declared.metadata = metadata_set(ctx, declared.metadata, METADATA_DECLARED_TYPE,
                                         type_name(ctx->arena, declared.type));
    declared.type = type_without_lengths(ctx->arena, declared.type);
    return declared;
}

Status field_as_declared(Ctx *ctx, Field *field) {
    const char *text = metadata_get(ctx, field->metadata, METADATA_DECLARED_TYPE);
    if (!text)
        return OK;
    const Type *declared;
    TRY(sql_parse_type(ctx, text, &declared));
    if (type_same(type_without_lengths(ctx->arena, declared), field->type))
        field->type = declared;
    field->metadata = metadata_set(ctx, field->metadata, METADATA_DECLARED_TYPE, NULL);
    return OK;
}

static const Type *give_collation(Arena *arena, const Type *string, const void *collation) {
    return string == &type_string ? type_string_of(arena, STRING_PLAIN, 0, collation) : string;
}

const Type *type_with_default_collation(Arena *arena, const Type *type, const char *collation) {
    bool is_binary = !collation || strcmp(collation, "UTF8_BINARY") == 0;
    return is_binary ? type : type_change_strings(arena, type, give_collation, collation);
}
