// Which tokens each type that is not nested takes, and how.
#include "encoding/base64.h"
#include "formats/json/normalize.h"
#include "formats/json/parser.h"
#include "types/number_text.h"

INLINE Outcome outcome_of(bool is_read) { return is_read ? READ_WHOLE : READ_NOTHING; }

static Outcome read_scalar(JsonParser *parser, const Node *node, JsonToken token, Vector *column,
                           size_t row) {
    if (token.kind == JSON_NUMBER && node->from_number)
        return outcome_of(node->from_number(&parser->spelling, token.text, column, row));
    if (token.kind != JSON_STRING || !node->from_string)
        return READ_NOTHING;
    Str text = json_unescape(parser->arena, token);
    return outcome_of(node->from_string(&parser->spelling, text, column, row));
}

static Outcome read_boolean(JsonParser *parser UNUSED, const Node *node UNUSED, JsonToken token,
                            Vector *column, size_t row) {
    return outcome_of((token.kind == JSON_TRUE || token.kind == JSON_FALSE) &&
                      COLUMN_SET(uint8_t, column, row, token.kind == JSON_TRUE));
}

static Outcome read_void(JsonParser *parser, const Node *node UNUSED, JsonToken token,
                         Vector *column UNUSED, size_t row UNUSED) {
    return outcome_of(json_skip(&parser->reader, token));
}

// Jackson takes unsigned bytes too.
static bool parse_byte(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {
    int64_t value;
    return integer_parse(text, &value) && value >= INT8_MIN && value <= UINT8_MAX &&
           COLUMN_SET(int8_t, column, row, (int8_t)value);
}

static bool parse_seconds(Spelling *spelling UNUSED, Str text, Vector *column, size_t row) {
    int64_t seconds;
    return integer_parse(text, &seconds) &&
           COLUMN_SET(int64_t, column, row, (int64_t)((uint64_t)seconds * MICROS_PER_SECOND));
}

static bool is_non_finite_word(Str text) {
    Str word = str_from(text, text.length > 0 && strchr("+-", text.data[0]));
    return str_equal(text, STR("NaN")) || str_equal(word, STR("Infinity")) ||
           (word.length < text.length && str_equal(word, STR("INF")));
}

static Outcome read_real(JsonParser *parser, const Node *node, JsonToken token, Vector *column,
                         size_t row) {
    if (token.kind != JSON_NUMBER &&
        (token.kind != JSON_STRING || !(parser->reader.leniency & JSON_NON_FINITE) ||
         !is_non_finite_word(token.text)))
        return READ_NOTHING;
    Str text = token.text;
    if (unlikely(text.data[text.length - 1] == 'F'))
        text = text.data[0] == '-' ? STR("-Infinity") : STR("Infinity");
    else if (unlikely(str_equal(text, STR("-0"))))
        text = STR("0");
    return outcome_of(node->from_number(&parser->spelling, text, column, row));
}

// Early versions of Spark wrote a date as its count of days, in quotes.
static Outcome read_date(JsonParser *parser, const Node *node, JsonToken token, Vector *column,
                         size_t row) {
    if (read_scalar(parser, node, token, column, row) == READ_WHOLE)
        return READ_WHOLE;
    int64_t days;
    return outcome_of(token.kind == JSON_STRING &&
                      (!parser->spelling.date || parser->spelling.falls_back) &&
                      integer_parse(token.text, &days) && days == (int32_t)days &&
                      COLUMN_SET(int32_t, column, row, (int32_t)days));
}

static Outcome read_string(JsonParser *parser, const Node *node UNUSED, JsonToken token,
                           Vector *column, size_t row) {
    JsonReader *reader = &parser->reader;
    Str text = token.text;
    if (likely(token.kind == JSON_STRING)) {
        text = token.has_escapes ? json_unescape(parser->arena, token) : text;
    } else if (parser->source == JSON_FROM_FILE) {
        json_skip(reader, token);
        text.length = (size_t)(reader->input.data + reader->position - text.data);
    } else {
        json_value_text(reader, token, parser->arena, &text);
    }
    return outcome_of(!reader->problem && column_set_string(column, row, text));
}

// Whole groups of four digits, with blanks allowed between the groups.
static bool decode_base64(Str text, Text *out) {
    for (size_t at = 0; at < text.length;) {
        if ((uint8_t)text.data[at] <= ' ') {
            at++;
            continue;
        }
        if (text.length - at < 4)
            return false;
        const char *group = text.data + at;
        size_t digits = group[3] != '=' ? 4 : group[2] != '=' ? 3 : 2;
        uint32_t bits = 0;
        for (size_t i = 0; i < digits; i++) {
            if (base64_value(group[i]) < 0)
                return false;
            bits |= (uint32_t)base64_value(group[i]) << (18 - 6 * i);
        }
        for (size_t i = 0; i + 1 < digits; i++)
            text_push(out, (char)(bits >> (16 - 8 * i)));
        at += 4;
    }
    return true;
}

static Outcome read_binary(JsonParser *parser, const Node *node UNUSED, JsonToken token,
                           Vector *column, size_t row) {
    Text bytes = {parser->arena};
    return outcome_of(token.kind == JSON_STRING &&
                      decode_base64(json_unescape(parser->arena, token), &bytes) &&
                      column_set_string(column, row, text_str(&bytes)));
}

static Outcome read_variant(JsonParser *parser, const Node *node UNUSED, JsonToken token,
                            Vector *column, size_t row) {
    Variant variant;
    VariantBuilder builder = variant_builder(parser->arena, parser->allows_duplicate_keys);
    if (!variant_add_json(&builder, &parser->reader, token) ||
        !variant_finish(&builder, parser->arena, &variant))
        return READ_NOTHING;
    return outcome_of(column_set_variant(column, row, variant));
}

Status json_prepare_scalar(JsonParser *parser, const Type *type, Node *node) {
    ScalarParser *parse;
    TRY(scalar_parser_find(&parser->spelling, type, &parse));
    switch (type->kind) {
    case TYPE_VOID: *node = (Node){read_void}; return OK;
    case TYPE_BOOLEAN: *node = (Node){read_boolean}; return OK;
    case TYPE_TINYINT: *node = (Node){read_scalar, parse_byte}; return OK;
    case TYPE_SMALLINT:
    case TYPE_INT:
    case TYPE_BIGINT: *node = (Node){read_scalar, parse}; return OK;
    case TYPE_FLOAT:
    case TYPE_DOUBLE: *node = (Node){read_real, parse}; return OK;
    case TYPE_DECIMAL: *node = (Node){read_scalar, parse, parse}; return OK;
    case TYPE_STRING: *node = (Node){read_string}; return OK;
    case TYPE_BINARY: *node = (Node){read_binary}; return OK;
    case TYPE_DATE: *node = (Node){read_date, NULL, parse}; return OK;
    case TYPE_TIMESTAMP: *node = (Node){read_scalar, parse_seconds, parse}; return OK;
    case TYPE_VARIANT: *node = (Node){read_variant}; return OK;
    default:
        *node = (Node){read_scalar, NULL, parse};
        return parse ? OK : raise_unsupported_type(parser->spelling.ctx, "JSON", type);
    }
}
