#include "types/metadata.h"

const Json *metadata_parse(Ctx *ctx, const char *metadata) {
    static const Json empty = {.kind = JSON_OBJECT};
    const Json *json;
    bool is_object = metadata && json_parse(ctx, ctx->arena, str_of(metadata), &json) == OK &&
                     json_is(json, JSON_OBJECT);
    return is_object ? json : &empty;
}

const char *metadata_get(Ctx *ctx, const char *metadata, const char *key) {
    return json_member_text(ctx->arena, metadata_parse(ctx, metadata), key);
}

const char *metadata_set_json(Ctx *ctx, const char *metadata, const char *key, const Json *value) {
    const Json *old = metadata_parse(ctx, metadata);
    Json changed = {.kind = JSON_OBJECT};
    FOR_EACH (member, old->items)
        if (!str_equal((*member)->key, str_of(key)))
            list_push(ctx->arena, &changed.items, *member);
    if (value)
        list_push(ctx->arena, &changed.items,
                  NEW(ctx->arena, Json, value->kind, str_of(key), value->text, value->items));
    Text text = {ctx->arena};
    json_write(&text, &changed);
    return changed.items.count > 0 ? text_finish(&text) : NULL;
}

const char *metadata_set(Ctx *ctx, const char *metadata, const char *key, const char *value) {
    return metadata_set_json(ctx, metadata, key,
                             value ? &(Json){JSON_STRING, .text = str_of(value)} : NULL);
}
