#include "catalog/columns.h"

#include "catalog/names.h"
#include "encoding/json.h"
#include "sql/parser.h"

// What is not a JSON object has no members.
static const Json *metadata_parse(Ctx *ctx, const char *metadata) {
    static const Json empty = {.kind = JSON_OBJECT};
    const Json *json;
    bool is_object = metadata && json_parse(ctx, ctx->arena, str_of(metadata), &json) == OK &&
                     json_is(json, JSON_OBJECT);
    return is_object ? json : &empty;
}

const char *metadata_get(Ctx *ctx, const char *metadata, const char *key) {
    const Json *value = json_member(metadata_parse(ctx, metadata), key);
    return json_is(value, JSON_STRING) ? str_copy(ctx->arena, value->text) : NULL;
}

const char *metadata_set(Ctx *ctx, const char *metadata, const char *key, const char *value) {
    const Json *old = metadata_parse(ctx, metadata);
    Json changed = {.kind = JSON_OBJECT};
    FOR_EACH (member, old->items)
        if (!str_equal((*member)->key, str_of(key)))
            list_push(ctx->arena, &changed.items, *member);
    if (value)
        list_push(ctx->arena, &changed.items,
                  NEW(ctx->arena, Json, JSON_STRING, str_of(key), str_of(value)));
    Text text = {ctx->arena};
    json_write(&text, &changed);
    return changed.items.count > 0 ? text_finish(&text) : NULL;
}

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
    return string->collation || string->string_kind != STRING_PLAIN
               ? string
               : type_string_of(arena, STRING_PLAIN, 0, collation);
}

const Type *type_with_default_collation(Arena *arena, const Type *type, const char *collation) {
    bool is_binary = !collation || strcmp(collation, "UTF8_BINARY") == 0;
    return is_binary ? type : type_change_strings(arena, type, give_collation, collation);
}
