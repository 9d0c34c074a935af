#include "encoding/json.h"

#include "base/bitmap.h"
#include "base/hexadecimal.h"
#include "encoding/byte_search.h"

enum { END_OF_INPUT = -1 };

static const char escape_letters[] = "\"\\/bfnrt";
static const char escaped_bytes[] = "\"\\/\b\f\n\r\t";

// ---- Tokens. Within one, the position is a local `at`, so that it stays in a register.

INLINE int byte_at(Str input, size_t at) {
    return likely(at < input.length) ? (uint8_t)input.data[at] : END_OF_INPUT;
}

static NOINLINE JsonToken invalid(JsonReader *reader, size_t at, const char *problem) {
    reader->position = at;
    reader->problem = problem;
    return (JsonToken){JSON_INVALID};
}

// Names the two commonest slips, where `c` is one of them.
static JsonToken unexpected(JsonReader *reader, int c, size_t at, const char *otherwise) {
    bool follows_comma = (c == '}' || c == ']') && at > 0 && reader->input.data[at - 1] == ',';
    return invalid(reader, at,
                   c == '/'        ? "it has a comment"
                   : follows_comma ? "a comma comes before a closing bracket"
                                   : otherwise);
}

INLINE JsonToken take_token(JsonReader *reader, JsonKind kind, size_t start, size_t end) {
    reader->position = end;
    return (JsonToken){kind, str_slice(reader->input, start, end)};
}

// `at` itself, if no whole comment starts there.
static size_t skip_comment(Str input, size_t at) {
    if (byte_at(input, at + 1) == '/')
        return stops_find((Stops){'\n', '\r', '\r'}, input, at);
    if (byte_at(input, at + 1) != '*')
        return at;
    const char *close = memmem(input.data + at + 2, input.length - at - 2, "*/", 2);
    return close ? (size_t)(close + 2 - input.data) : at;
}

static NOINLINE size_t skip_space_slowly(const JsonReader *reader, size_t at) {
    for (size_t next;; at = next) {
        int c = byte_at(reader->input, at);
        next = at + (c == ' ' || c == '\n' || c == '\t' || c == '\r');
        if (c == '/' && reader->leniency & JSON_COMMENTS)
            next = skip_comment(reader->input, at);
        if (next == at)
            return at;
    }
}

// Moves to the next byte that matters, and returns it.
INLINE int skip_space(const JsonReader *reader, size_t *at) {
    int c = byte_at(reader->input, *at);
    if (c == ' ')
        c = byte_at(reader->input, ++*at);
    if (likely(c > ' ' && c != '/'))
        return c;
    *at = skip_space_slowly(reader, *at);
    return byte_at(reader->input, *at);
}

// Of the escape whose backslash is at `at`; 0 if it is invalid.
static size_t escape_length(const JsonReader *reader, size_t at) {
    int c = byte_at(reader->input, at + 1);
    if (c == 'u') {
        for (size_t i = 2; i < 6; i++)
            if (hex_digit(byte_at(reader->input, at + i)) < 0)
                return 0;
        return 6;
    }
    bool known = (c > 0 && strchr(escape_letters, c)) ||
                 (c == '\'' && reader->leniency & JSON_SINGLE_QUOTES) ||
                 (c != END_OF_INPUT && reader->leniency & JSON_ANY_ESCAPE);
    return known ? 2 : 0;
}

static NOINLINE JsonToken read_unusual_string(JsonReader *reader, JsonKind kind, size_t start) {
    Str input = reader->input;
    char quote = input.data[start - 1];
    Stops stops = {quote, '\\', '\\', !(reader->leniency & JSON_CONTROL_CHARACTERS)};
    bool has_escapes = false;
    size_t at = stops_find(stops, input, start);
    while (byte_at(input, at) == '\\') {
        size_t length = escape_length(reader, at);
        if (length == 0)
            return invalid(reader, at + 1, "a string holds an unknown escape");
        has_escapes = true;
        at = stops_find(stops, input, at + length);
    }
    if (byte_at(input, at) != quote)
        return invalid(reader, at,
                       at == input.length ? "a string is not closed"
                                          : "a string holds a control character");
    reader->position = at + 1;
    return (JsonToken){kind, str_slice(input, start, at), has_escapes};
}

// `start` is just past the opening quote.
INLINE JsonToken read_string(JsonReader *reader, JsonKind kind, size_t start) {
    size_t end = stops_find((Stops){'"', '\\', '\\', true}, reader->input, start);
    if (unlikely(byte_at(reader->input, end) != '"'))
        return read_unusual_string(reader, kind, start);
    reader->position = end + 1;
    return (JsonToken){kind, str_slice(reader->input, start, end)};
}

static bool is_word_byte(int c) {
    return ascii_is_letter(c) || ascii_is_digit(c) || c == '_' || c == '$' || c >= 0x80;
}

INLINE bool is_word_at(Str input, size_t at, Str word) {
    return str_starts_with(str_from(input, at), word) &&
           !is_word_byte(byte_at(input, at + word.length));
}

INLINE JsonToken read_word(JsonReader *reader, size_t at, Str word, JsonKind kind) {
    return is_word_at(reader->input, at, word) ? take_token(reader, kind, at, at + word.length)
                                               : invalid(reader, at, "a word is not quoted");
}

static NOINLINE JsonToken read_unusual_value(JsonReader *reader, size_t at) {
    static const char *const non_finite[] = {"NaN",       "Infinity", "+Infinity",
                                             "-Infinity", "+INF",     "-INF"};
    int c = byte_at(reader->input, at);
    if (c == '\'' && reader->leniency & JSON_SINGLE_QUOTES)
        return read_unusual_string(reader, JSON_STRING, at + 1);
    for (size_t i = 0; i < COUNT_OF(non_finite) && reader->leniency & JSON_NON_FINITE; i++)
        if (is_word_at(reader->input, at, str_of(non_finite[i])))
            return take_token(reader, JSON_NUMBER, at, at + strlen(non_finite[i]));
    return unexpected(reader, c, at, c == '-' ? "a number is malformed" : "a value is missing");
}

INLINE bool skip_digits(Str input, size_t *at) {
    size_t start = *at;
    while (*at < input.length && ascii_is_digit(input.data[*at]))
        ++*at;
    return *at > start;
}

INLINE JsonToken read_number(JsonReader *reader, size_t start) {
    Str input = reader->input;
    size_t digits = start + (byte_at(input, start) == '-'), at = digits;
    if (unlikely(!skip_digits(input, &at)))
        return read_unusual_value(reader, start);
    bool valid =
        input.data[digits] != '0' || at == digits + 1 || reader->leniency & JSON_LEADING_ZEROS;
    size_t whole_end = at;
    if (byte_at(input, at) == '.') {
        at++;
        valid &= skip_digits(input, &at);
    }
    if ((byte_at(input, at) | 32) == 'e') {
        int sign = byte_at(input, ++at);
        at += sign == '+' || sign == '-';
        valid &= skip_digits(input, &at);
    }
    if (unlikely(!valid))
        return invalid(reader, at, "a number is malformed");
    reader->position = at;
    return (JsonToken){JSON_NUMBER, str_slice(input, start, at), .is_integer = at == whole_end};
}

INLINE JsonToken open_container(JsonReader *reader, JsonKind kind, size_t at) {
    if (unlikely(reader->depth == JSON_MAX_DEPTH))
        return invalid(reader, at, "it is nested too deeply");
    (kind == JSON_OBJECT ? bitmap_set : bitmap_clear)(reader->is_object, reader->depth++);
    reader->place = JSON_AT_FIRST_ITEM;
    return take_token(reader, kind, at, at + 1);
}

// `c` is the byte at `at`, here and below.
INLINE JsonToken read_value(JsonReader *reader, int c, size_t at) {
    reader->place = JSON_AFTER_ITEM;
    if (c == '"')
        return read_string(reader, JSON_STRING, at + 1);
    switch (c) {
    case '{': return open_container(reader, JSON_OBJECT, at);
    case '[': return open_container(reader, JSON_ARRAY, at);
    case 'n': return read_word(reader, at, STR("null"), JSON_NULL);
    case 't': return read_word(reader, at, STR("true"), JSON_TRUE);
    case 'f': return read_word(reader, at, STR("false"), JSON_FALSE);
    default: return read_number(reader, at);
    }
}

static NOINLINE JsonToken read_unusual_key(JsonReader *reader, int c, size_t at) {
    if (c == '\'' && reader->leniency & JSON_SINGLE_QUOTES)
        return read_unusual_string(reader, JSON_KEY, at + 1);
    size_t end = at;
    while (is_word_byte(c) || (c > 0 && strchr("@#*+-", c)))
        c = byte_at(reader->input, ++end);
    return end > at && reader->leniency & JSON_UNQUOTED_KEYS
               ? take_token(reader, JSON_KEY, at, end)
               : unexpected(reader, c, at, "a quoted key is missing");
}

INLINE JsonToken read_key(JsonReader *reader, int c, size_t at) {
    JsonToken key =
        likely(c == '"') ? read_string(reader, JSON_KEY, at + 1) : read_unusual_key(reader, c, at);
    if (unlikely(key.kind == JSON_INVALID))
        return key;
    at = reader->position;
    if (unlikely(skip_space(reader, &at) != ':'))
        return invalid(reader, at, "a colon is missing");
    reader->position = at + 1;
    reader->place = JSON_AT_VALUE;
    return key;
}

INLINE JsonToken read_token(JsonReader *reader) {
    size_t at = reader->position;
    int c = skip_space(reader, &at);
    if (reader->depth == 0) {
        if (c == END_OF_INPUT)
            return take_token(reader, JSON_END, at, at);
    } else if (reader->place != JSON_AT_VALUE) {
        bool in_object = bitmap_get(reader->is_object, reader->depth - 1);
        if (c == (in_object ? '}' : ']')) {
            reader->depth--;
            reader->place = JSON_AFTER_ITEM;
            return take_token(reader, JSON_CLOSE, at, at + 1);
        }
        if (reader->place == JSON_AFTER_ITEM) {
            if (unlikely(c != ','))
                return invalid(reader, at, "a comma or closing bracket is missing");
            at++;
            c = skip_space(reader, &at);
        }
        if (in_object)
            return read_key(reader, c, at);
    }
    return read_value(reader, c, at);
}

JsonToken json_next(JsonReader *reader) {
    return unlikely(reader->problem) ? (JsonToken){JSON_INVALID} : read_token(reader);
}

bool json_skip_to_depth(JsonReader *reader, size_t depth) {
    while (reader->depth > depth && !reader->problem)
        read_token(reader);
    return !reader->problem;
}

bool json_skip(JsonReader *reader, JsonToken first) {
    bool opens = first.kind == JSON_ARRAY || first.kind == JSON_OBJECT;
    return opens ? json_skip_to_depth(reader, reader->depth - 1) : !reader->problem;
}

// ---- Escapes

static uint32_t code_unit_at(const char *digits) {
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++)
        unit = unit * 16 + (uint32_t)hex_digit(digits[i]);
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

static char unescaped_byte(char letter) {
    const char *known = strchr(escape_letters, letter);
    return known ? escaped_bytes[known - escape_letters] : letter;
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
            *to++ = unescaped_byte(c);
    }
    return (Str){start, (size_t)(to - start)};
}

// ---- Writing

// Escapes the character at `at`, and returns where the next one starts.
static size_t write_escape(Text *out, Str value, size_t at) {
    uint32_t point = (uint8_t)value.data[at++];
    const char *known = point != 0 ? strchr(escaped_bytes, (int)point) : NULL;
    if (known) {
        text_append(out, (Str){(char[]){'\\', escape_letters[known - escaped_bytes]}, 2});
        return at;
    }
    size_t trailing = (size_t)((point >= 0xc0) + (point >= 0xe0) + (point >= 0xf0));
    if (trailing > 0)
        point &= 0x3fu >> trailing;
    for (; trailing > 0 && (byte_at(value, at) & 0xc0) == 0x80; trailing--)
        point = point << 6 | (value.data[at++] & 0x3f);
    if (trailing > 0 || point > 0x10ffff)
        point = 0xfffd;
    if (point > 0xffff)
        text_printf(out, "\\u%04X\\u%04X", 0xd7c0 + (point >> 10), 0xdc00 + (point & 0x3ff));
    else
        text_printf(out, "\\u%04X", point);
    return at;
}

INLINE size_t find_escaped(Str value, size_t at, JsonEscaping escaping) {
    const Stops stops = {'"', '\\', '\\', true};
    if (escaping == JSON_ESCAPE_NONE)
        return stops_find(stops, value, at);
    while (at < value.length && !stops_contain(stops, value.data[at]) &&
           (uint8_t)value.data[at] < escaping)
        at++;
    return at;
}

void json_write_escaped(Text *out, Str value, JsonEscaping escaping) {
    text_push(out, '"');
    for (size_t at = 0; at < value.length;) {
        size_t end = find_escaped(value, at, escaping);
        text_append(out, str_slice(value, at, end));
        at = end < value.length ? write_escape(out, value, end) : end;
    }
    text_push(out, '"');
}

void json_write_string(Text *out, Str value) { json_write_escaped(out, value, JSON_ESCAPE_NONE); }

void json_write_name(Text *out, const char *name) {
    if (name)
        json_write_string(out, str_of(name));
    else
        text_add(out, "null");
}

void json_write_key(Text *out, const char *key) {
    json_separate(out);
    json_write_string(out, str_of(key));
    text_push(out, ':');
}
