#include "catalog/definition.h"

#include "encoding/json_object.h"
#include "storage/storage.h"
#include "types/number_text.h"
#include "types/type_json.h"

static bool member_is_zero(MemberKind kind, const void *place) {
    switch (kind) {
    case MEMBER_TEXT:
    case MEMBER_PATH: return !*(const char *const *)place;
    case MEMBER_NUMBER: return *(const int64_t *)place == 0;
    case MEMBER_FLAG: return !*(const bool *)place;
    case MEMBER_NAMES: return ((const NameList *)place)->count == 0;
    case MEMBER_PAIRS: return ((const SettingList *)place)->count == 0;
    case MEMBER_TYPE: return !*(const Type *const *)place;
    }
    return true;
}

static Status write_path(Ctx *ctx, Catalog *catalog, Text *out, const char *path) {
    const char *warehouse;
    TRY(catalog_folder(ctx, catalog, &warehouse));
    const char *rest = path_within(path, warehouse);
    json_write_string(out, str_of(rest ? arena_printf(ctx->arena, "./%s", rest) : path));
    return OK;
}

static Status write_member(Ctx *ctx, Catalog *catalog, Text *out, MemberKind kind,
                           const void *place) {
    switch (kind) {
    case MEMBER_TEXT: json_write_string(out, str_of(*(const char *const *)place)); break;
    case MEMBER_PATH: return write_path(ctx, catalog, out, *(const char *const *)place);
    case MEMBER_NUMBER: text_printf(out, "%lld", (long long)*(const int64_t *)place); break;
    case MEMBER_FLAG: text_add(out, "true"); break;
    case MEMBER_NAMES: json_write_names(out, *(const NameList *)place); break;
    case MEMBER_PAIRS: json_write_pairs(out, *(const SettingList *)place); break;
    case MEMBER_TYPE: return type_to_json(ctx, out, *(const Type *const *)place);
    }
    return OK;
}

Status definition_write(Ctx *ctx, Catalog *catalog, const Member *members, const void *object,
                        const char **out) {
    Text text = {ctx->arena};
    text_push(&text, '{');
    for (const Member *member = members; member->key; member++) {
        const void *place = (const char *)object + member->offset;
        if (member_is_zero(member->kind, place))
            continue;
        json_write_key(&text, member->key);
        TRY(write_member(ctx, catalog, &text, member->kind, place));
    }
    text_push(&text, '}');
    *out = text_finish(&text);
    return OK;
}

static Status read_path(Ctx *ctx, Catalog *catalog, const char *path, const char **out) {
    const char *warehouse;
    if (path[0] == '.') {
        TRY(catalog_folder(ctx, catalog, &warehouse));
        path = path_join(ctx, warehouse, path);
    }
    return path_resolve(ctx, path, out);
}

static Status read_type(Ctx *ctx, const Json *value, const Type **out) {
    Text json = {ctx->arena};
    json_write(&json, value);
    return type_from_json(ctx, ctx->arena, text_str(&json), out);
}

static Status read_member(Ctx *ctx, Catalog *catalog, const Json *value, MemberKind kind,
                          void *place) {
    Arena *arena = ctx->arena;
    switch (kind) {
    case MEMBER_TEXT: *(const char **)place = str_copy(arena, value->text); break;
    case MEMBER_PATH: return read_path(ctx, catalog, str_copy(arena, value->text), place);
    case MEMBER_NUMBER:
        if (!integer_parse(value->text, place))
            return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                            "The catalog is damaged: `%.*s` is not a number.",
                            STR_ARGUMENTS(value->key));
        break;
    case MEMBER_FLAG: *(bool *)place = value->kind == JSON_TRUE; break;
    case MEMBER_NAMES:
        FOR_EACH (item, value->items)
            list_push(arena, (NameList *)place, str_copy(arena, (*item)->text));
        break;
    case MEMBER_PAIRS:
        FOR_EACH (item, value->items)
            list_push(arena, (SettingList *)place,
                      (Setting){str_copy(arena, (*item)->key),
                                json_is(*item, JSON_NULL) ? NULL : str_copy(arena, (*item)->text)});
        break;
    case MEMBER_TYPE: return read_type(ctx, value, place);
    }
    return OK;
}

Status definition_read(Ctx *ctx, Catalog *catalog, const Member *members, const char *definition,
                       void *object) {
    const Json *json;
    TRY(json_parse(ctx, ctx->arena, str_of(definition), &json));
    for (const Member *member = members; member->key; member++) {
        const Json *value = json_member(json, member->key);
        if (value)
            TRY(read_member(ctx, catalog, value, member->kind, (char *)object + member->offset));
    }
    return OK;
}
