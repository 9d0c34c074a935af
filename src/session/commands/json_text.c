#include "session/commands/json_text.h"
#include "base/context.h"
#include "encoding/json_object.h"

const char *json_quoted(Ctx *ctx, const char *text) {
    Text json = {ctx->arena};
    json_write_string(&json, str_of(text));
    return text_finish(&json);
}

const char *json_of_names(Ctx *ctx, NameList names) {
    Text json = {ctx->arena};
    json_write_names(&json, names);
    return text_finish(&json);
}

const char *json_of_pairs(Ctx *ctx, SettingList pairs) {
    Text json = {ctx->arena};
    json_write_pairs(&json, pairs);
    return text_finish(&json);
}
