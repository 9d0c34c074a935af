#include "encoding/json.h"

#include "base/bitmap.h"

enum { END_OF_INPUT = -1 };

static const char escape_letters[] = "\"\\/bfnrt";
static const char escaped_bytes[] = "\"\\/\b\f\n\r\t";

static int peek(const JsonReader *reader) {
    return reader->position < reader->input.length ? (uint8_t)reader->input.data[reader->position]
                                                   : END_OF_INPUT;
}

static bool accept(JsonReader *reader, char expected) {
    bool found = peek(reader) == expected;
    reader->position += found;
    return found;
}

static void skip_space(JsonReader *reader) {
    for (int c = peek(reader); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = peek(reader))
        reader->position++;
}

static bool skip_digits(JsonReader *reader) {
    size_t start = reader->position;
    while (ascii_is_digit(peek(reader)))
        reader->position++;
    return reader->position > start;
}

static JsonToken invalid(JsonReader *reader, const char *problem) {
    reader->problem = problem;
    return (JsonToken){JSON_INVALID};
}

static JsonToken token_since(const JsonReader *reader, JsonKind kind, size_t start) {
    return (JsonToken){kind, str_slice(reader->input, start, reader->position)};
}

static int hexadecimal_digit(int c) {
    if (ascii_is_digit(c))
        return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

static bool skip_escape(JsonReader *reader) {
    if (!accept(reader, 'u')) {
        bool known = peek(reader) > 0 && strchr(escape_letters, peek(reader));
        reader->position += known;
        return known;
    }
    for (int i = 0; i < 4; i++, reader->position++)
        if (hexadecimal_digit(peek(reader)) < 0)
            return false;
    return true;
}

static JsonToken read_string(JsonReader *reader, JsonKind kind) {
    size_t start = ++reader->position;
    bool has_escapes = false;
    for (int c = peek(reader); c != '"'; c = peek(reader)) {
        if (c < ' ')
            return invalid(reader, c == END_OF_INPUT ? "a string is not closed"
                                                     : "a string holds a control character");
        reader->position++;
        has_escapes |= c == '\\';
        if (c == '\\' && !skip_escape(reader))
            return invalid(reader, "a string holds an unknown escape");
    }
    return (JsonToken){kind, str_slice(reader->input, start, reader->position++), has_escapes};
}

static JsonToken read_number(JsonReader *reader) {
    size_t start = reader->position;
    accept(reader, '-');
    bool valid = accept(reader, '0') ? !ascii_is_digit(peek(reader)) : skip_digits(reader);
    if (valid && accept(reader, '.'))
        valid = skip_digits(reader);
    if (valid && (accept(reader, 'e') || accept(reader, 'E'))) {
        if (!accept(reader, '+'))
            accept(reader, '-');
        valid = skip_digits(reader);
    }
    return valid ? token_since(reader, JSON_NUMBER, start)
                 : invalid(reader, "a number is malformed");
}

static JsonToken read_word(JsonReader *reader, Str word, JsonKind kind) {
    size_t start = reader->position;
    while (ascii_is_letter(peek(reader)) || ascii_is_digit(peek(reader)))
        reader->position++;
    JsonToken token = token_since(reader, kind, start);
    return str_equal(token.text, word) ? token : invalid(reader, "a word is not quoted");
}

static JsonToken open_container(JsonReader *reader, JsonKind kind) {
    if (reader->depth == JSON_MAX_DEPTH)
        return invalid(reader, "it is nested too deeply");
    (kind == JSON_OBJECT ? bitmap_set : bitmap_clear)(reader->is_object, reader->depth++);
    reader->place = JSON_AT_FIRST_ITEM;
    return token_since(reader, kind, reader->position++);
}

static JsonToken read_value(JsonReader *reader) {
    reader->place = JSON_AFTER_ITEM;
    int c = peek(reader);
    switch (c) {
    case '{': return open_container(reader, JSON_OBJECT);
    case '[': return open_container(reader, JSON_ARRAY);
    case '"': return read_string(reader, JSON_STRING);
    case 'n': return read_word(reader, STR("null"), JSON_NULL);
    case 't': return read_word(reader, STR("true"), JSON_TRUE);
    case 'f': return read_word(reader, STR("false"), JSON_FALSE);
    default:
        return c == '-' || ascii_is_digit(c) ? read_number(reader)
                                             : invalid(reader, "a value is missing");
    }
}

static JsonToken read_key(JsonReader *reader) {
    if (peek(reader) != '"')
        return invalid(reader, "a quoted key is missing");
    JsonToken key = read_string(reader, JSON_KEY);
    if (key.kind == JSON_INVALID)
        return key;
    skip_space(reader);
    reader->place = JSON_AT_VALUE;
    return accept(reader, ':') ? key : invalid(reader, "a colon is missing");
}

JsonToken json_next(JsonReader *reader) {
    if (reader->problem)
        return (JsonToken){JSON_INVALID};
    skip_space(reader);
    if (reader->depth == 0 && peek(reader) == END_OF_INPUT)
        return (JsonToken){JSON_END};
    if (reader->depth == 0 || reader->place == JSON_AT_VALUE)
        return read_value(reader);
    bool in_object = bitmap_get(reader->is_object, reader->depth - 1);
    if (accept(reader, in_object ? '}' : ']')) {
        reader->depth--;
        reader->place = JSON_AFTER_ITEM;
        return token_since(reader, JSON_CLOSE, reader->position - 1);
    }
    if (reader->place == JSON_AFTER_ITEM && !accept(reader, ','))
        return invalid(reader, "a comma or closing bracket is missing");
    skip_space(reader);
    return in_object ? read_key(reader) : read_value(reader);
}

bool json_skip(JsonReader *reader, JsonToken first) {
    if (first.kind == JSON_ARRAY || first.kind == JSON_OBJECT)
        for (size_t depth = reader->depth; reader->depth >= depth && !reader->problem;)
            json_next(reader);
    return !reader->problem;
}

static uint32_t code_unit_at(const char *digits) {
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit * 16 + (uint32_t)hexadecimal_digit(digits[i]);
    return unit;
}

static char *put_code_point(char *to, uint32_t point) {
    static const uint8_t lead_bytes[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *to++ = (char)(lead_bytes[trailing] | point >> 6 * trailing);
    while (trailing-- > 0)
        *to++ = (char)(0x80 | (point >> 6 * trailing & 0x3f));
    return to;
}

// `*from` is at the digits of a \u escape. Half a surrogate pair becomes '?', as Java encodes it.
static uint32_t take_code_point(const char **from, const char *end) {
    uint32_t high = code_unit_at(*from);
    *from += 4;
    if (high < 0xd800 || high > 0xdfff)
        return high;
    if (high >= 0xdc00 || end - *from < 6 || memcmp(*from, "\\u", 2) != 0)
        return '?';
    uint32_t low = code_unit_at(*from + 2);
    if (low < 0xdc00 || low > 0xdfff)
        return '?';
    *from += 6;
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

Str json_unescape(Arena *arena, JsonToken token) {
    if (!token.has_escapes)
        return token.text;
    char *start = arena_bytes(arena, token.text.length), *to = start;
    for (const char *from = token.text.data, *end = from + token.text.length; from < end;) {
        char c = *from++;
        if (c != '\\')
            *to++ = c;
        else if ((c = *from++) == 'u')
            to = put_code_point(to, take_code_point(&from, end));
        else
            *to++ = escaped_bytes[strchr(escape_letters, c) - escape_letters];
    }
    return (Str){start, (size_t)(to - start)};
}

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

void json_write_string(Text *out, Str value) {
    text_push(out, '"');
    size_t written = 0;
    for (size_t i = 0; i < value.length; i++) {
        uint8_t c = (uint8_t)value.data[i];
        if (likely(c >= ' ' && c != '"' && c != '\\'))
            continue;
        text_append(out, str_slice(value, written, i));
        written = i + 1;
        const char *known = c != 0 ? strchr(escaped_bytes, c) : NULL;
        if (known)
            text_printf(out, "\\%c", escape_letters[known - escaped_bytes]);
        else
            text_printf(out, "\\u%04X", c);
    }
    text_append(out, str_slice(value, written, value.length));
    text_push(out, '"');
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
