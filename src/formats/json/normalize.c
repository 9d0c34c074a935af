#include "formats/json/normalize.h"

#include "types/number_text.h"

#include <math.h>

// The value of a JSON_NUMBER, which may be one of the words for NaN and infinity.
static double json_number_value(JsonToken number) {
    double value;
    if (!double_parse(number.text, &value))
        return number.text.data[0] == '-' ? -INFINITY : INFINITY;
    return number.is_integer && value == 0 ? 0 : value;
}

INLINE bool is_plain_integer(JsonToken token) {
    return token.is_integer && token.text.data[token.text.data[0] == '-'] != '0';
}

static void write_integer(Str text, Text *out) {
    bool negative = text.data[0] == '-';
    size_t first = negative;
    while (first + 1 < text.length && text.data[first] == '0')
        first++;
    if (negative && text.data[first] != '0')
        text_push(out, '-');
    text_append(out, str_from(text, first));
}

static void write_fraction(double value, Text *out) {
    Str quote = isfinite(value) ? STR("") : STR("\"");
    text_append(out, quote);
    text_add_double(out, value);
    text_append(out, quote);
}

bool json_normalize(JsonReader *reader, JsonToken first, JsonEscaping escaping, Arena *scratch,
                    Text *out) {
    size_t depth = reader->depth - (first.kind == JSON_ARRAY || first.kind == JSON_OBJECT);
    for (JsonToken token = first; token.kind < JSON_END; token = json_next(reader)) {
        if (token.kind != JSON_CLOSE)
            json_separate(out);
        if (token.kind == JSON_STRING || token.kind == JSON_KEY)
            json_write_escaped(out, json_unescape(scratch, token), escaping);
        else if (token.is_integer)
            write_integer(token.text, out);
        else if (token.kind == JSON_NUMBER)
            write_fraction(json_number_value(token), out);
        else
            text_append(out, token.text);
        if (token.kind == JSON_KEY)
            text_push(out, ':');
        if (reader->depth == depth)
            return true;
    }
    return false;
}

bool json_value_text(JsonReader *reader, JsonToken first, Arena *arena, Str *out) {
    if (first.kind == JSON_STRING || is_plain_integer(first)) {
        *out = json_unescape(arena, first);
        return true;
    }
    Text text = {arena};
    bool is_valid = json_normalize(reader, first, JSON_ESCAPE_SURROGATES, arena, &text);
    *out = text_str(&text);
    return is_valid;
}
