// JSON values as trees, for small documents such as schemas and logs.
#include "encoding/json.h"

#include <errno.h>
#include <stdlib.h>

static Status raise_invalid(Ctx *ctx, const JsonReader *reader, const char *problem) {
    return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, "Invalid JSON at byte %zu: %s.",
                    reader->position, reader->problem ? reader->problem : problem);
}

static Status parse_value(Ctx *ctx, Arena *arena, JsonReader *reader, JsonToken first, Json **out) {
    if (first.kind > JSON_OBJECT)
        return raise_invalid(ctx, reader, "a value is missing");
    Json *value = *out = NEW(arena, Json, .kind = first.kind, .text = json_unescape(arena, first));
    if (first.kind != JSON_ARRAY && first.kind != JSON_OBJECT)
        return OK;
    for (JsonToken token = json_next(reader); token.kind != JSON_CLOSE; token = json_next(reader)) {
        TRY(check_limits(ctx));
        bool is_member = token.kind == JSON_KEY;
        Json *item;
        TRY(parse_value(ctx, arena, reader, is_member ? json_next(reader) : token, &item));
        if (is_member)
            item->key = json_unescape(arena, token);
        list_push(arena, &value->items, item);
    }
    value->text.length = (size_t)(reader->input.data + reader->position - value->text.data);
    return OK;
}

Status json_parse(Ctx *ctx, Arena *arena, Str text, const Json **out) {
    JsonReader reader = {.input = text};
    Json *value;
    TRY(parse_value(ctx, arena, &reader, json_next(&reader), &value));
    if (json_next(&reader).kind != JSON_END)
        return raise_invalid(ctx, &reader, "more follows the value");
    *out = value;
    return OK;
}

const Json *json_member(const Json *object, const char *key) {
    for (size_t i = json_is(object, JSON_OBJECT) ? object->items.count : 0; i-- > 0;)
        if (str_equal(object->items.items[i]->key, str_of(key)))
            return object->items.items[i];
    return NULL;
}

const char *json_member_text(Arena *arena, const Json *object, const char *key) {
    const Json *member = json_member(object, key);
    return json_is(member, JSON_STRING) ? str_copy(arena, member->text) : NULL;
}

int64_t json_member_integer(const Json *object, const char *key, int64_t otherwise) {
    const Json *member = json_member(object, key);
    char digits[sizeof "-9223372036854775808"] = "", *end;
    if (!json_is(member, JSON_NUMBER) || member->text.length >= sizeof digits)
        return otherwise;
    copy_bytes(digits, member->text.data, member->text.length);
    errno = 0;
    int64_t value = strtoll(digits, &end, 10);
    return errno == 0 && *end == '\0' ? value : otherwise;
}

void json_write(Text *out, const Json *value) {
    bool is_object = value->kind == JSON_OBJECT;
    if (!is_object && value->kind != JSON_ARRAY) {
        (value->kind == JSON_STRING ? json_write_string : text_append)(out, value->text);
        return;
    }
    text_push(out, is_object ? '{' : '[');
    FOR_EACH (item, value->items) {
        if (item > value->items.items)
            text_push(out, ',');
        if (is_object) {
            json_write_string(out, (*item)->key);
            text_push(out, ':');
        }
        json_write(out, *item);
    }
    text_push(out, is_object ? '}' : ']');
}
