#include "sources/lake/stored_fields.h"

#include "encoding/json_object.h"
#include "types/number_text.h"

#define NAMES_KEY "firesteel.names"
#define ID_KEY "parquet.field.id"

Field field_stored_as(Arena *arena, Field field, FieldStorage storage) {
    Text text = {arena};
    text_push(&text, '{');
    json_put_names(&text, NAMES_KEY, storage.names);
    if (storage.has_id)
        json_put_integer(&text, ID_KEY, storage.id);
    text_push(&text, '}');
    field.metadata = text_finish(&text);
    return field;
}

bool field_storage(Ctx *ctx, const Field *field, FieldStorage *out) {
    const Json *json;
    *out = (FieldStorage){0};
    if (!field->metadata || !str_starts_with(str_of(field->metadata), STR("{\"" NAMES_KEY "\"")) ||
        json_parse(ctx, ctx->arena, str_of(field->metadata), &json) != OK)
        return false;
    FOR_EACH (name, json->items.items[0]->items)
        list_push(ctx->arena, &out->names, str_copy(ctx->arena, (*name)->text));
    const Json *id = json_member(json, ID_KEY);
    int64_t number = 0;
    out->has_id = id && integer_parse(id->text, &number);
    out->id = (int32_t)number;
    return true;
}

const Type *stored_type_as_written(Ctx *ctx, const Type *stored) {
    if (!type_is_nested(stored))
        return stored;
    Type *written = arena_copy(ctx->arena, stored, sizeof *stored);
    written->fields = list_clone(ctx->arena, stored->fields);
    FOR_EACH (field, written->fields) {
        FieldStorage storage;
        field->type = stored_type_as_written(ctx, field->type);
        if (field_storage(ctx, field, &storage) && storage.names.count > 0)
            field->name = storage.names.items[0];
        field->metadata =
            storage.has_id ? arena_printf(ctx->arena, "{\"" ID_KEY "\":%d}", storage.id) : NULL;
    }
    return written;
}

const Type *stored_type_narrowed(Arena *arena, const Type *stored, const Type *narrow) {
    if (!type_is_nested(stored))
        return stored;
    Type *kept = arena_copy(arena, narrow, sizeof *narrow);
    kept->fields = list_clone(arena, narrow->fields);
    const Field *whole = stored->fields.items; // narrowing keeps the order
    FOR_EACH (field, kept->fields) {
        while (stored->kind == TYPE_STRUCT && strcmp(whole->name, field->name) != 0)
            whole++;
        field->metadata = whole->metadata;
        field->type = stored_type_narrowed(arena, whole++->type, field->type);
    }
    return kept;
}
