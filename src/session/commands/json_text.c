#include "session/commands/json_text.h"
#include "catalog/names.h"
#include "encoding/json.h"

const char *json_quoted(Ctx *ctx, const char *text) {
    Text json = {ctx->arena};
    json_write_string(&json, str_of(text));
    return text_finish(&json);
}

const char *json_of_names(Ctx *ctx, NameList names) {
    NameList quoted = {0};
    FOR_EACH (name, names)
        list_push(ctx->arena, &quoted, json_quoted(ctx, *name));
    return arena_printf(ctx->arena, "[%s]", names_joined(ctx, quoted, ","));
}

const char *json_of_pairs(Ctx *ctx, SettingList pairs) {
    NameList members = {0};
    FOR_EACH (pair, pairs)
        list_push(ctx->arena, &members,
                  arena_printf(ctx->arena, "%s:%s", json_quoted(ctx, pair->key),
                               pair->value ? json_quoted(ctx, pair->value) : "null"));
    return arena_printf(ctx->arena, "{%s}", names_joined(ctx, members, ","));
}
