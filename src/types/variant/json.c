// Variants from JSON text, and back.
#include "encoding/base64.h"
#include "types/datetime/text.h"
#include "types/number_text.h"
#include "types/utf8.h"
#include "types/variant/variant.h"

#include "base/uuid.h"
#include <math.h>

// ---- Reading

// The limits of Spark's parser, in characters.
enum { LONGEST_NUMBER = 1000, LONGEST_KEY = 50000, LONGEST_STRING = 20000000 };

static bool refuse(VariantBuilder *builder, const char *problem) {
    builder->problem = problem;
    return false;
}

static bool is_longer(Str text, size_t limit) {
    return unlikely(text.length > limit) && utf8_count(text) > limit;
}

// The first of an integer, a decimal and a double that can hold it. An exponent makes it a double.
static void add_number(VariantBuilder *builder, JsonToken number) {
    Str text = number.text;
    int64_t integer;
    Decimal decimal;
    double real = 0;
    if (number.is_integer && integer_parse(text, &integer))
        variant_add_integer(builder, VARIANT_INTEGER, integer);
    else if (!memchr(text.data, 'e', text.length) && !memchr(text.data, 'E', text.length) &&
             decimal_parse_exact(text, &decimal) == DECIMAL_PARSED)
        variant_add_decimal(builder, decimal.value, decimal.scale);
    else if (double_parse(text, &real) || double_parse_special(text, &real))
        variant_add_double(builder, real);
}

static bool add_array(VariantBuilder *builder, JsonReader *reader) {
    VariantContainer array = variant_begin(builder);
    for (JsonToken token = json_next(reader); token.kind != JSON_CLOSE; token = json_next(reader)) {
        variant_begin_element(builder);
        if (!variant_add_json(builder, reader, token))
            return false;
    }
    variant_end_array(builder, array);
    return true;
}

static bool add_object(VariantBuilder *builder, JsonReader *reader) {
    VariantContainer object = variant_begin(builder);
    JsonToken token;
    while ((token = json_next(reader)).kind == JSON_KEY) {
        Str key = json_unescape(builder->arena, token);
        if (is_longer(key, LONGEST_KEY))
            return refuse(builder, "a key is too long");
        variant_begin_member(builder, key);
        if (!variant_add_json(builder, reader, json_next(reader)))
            return false;
    }
    return token.kind == JSON_CLOSE ? variant_end_object(builder, object)
                                    : refuse(builder, reader->problem);
}

// The reader limits the depth.
bool variant_add_json(VariantBuilder *builder, JsonReader *reader, JsonToken first) {
    switch (first.kind) {
    case JSON_ARRAY: return add_array(builder, reader);
    case JSON_OBJECT: return add_object(builder, reader);
    case JSON_NULL: variant_add_null(builder); return true;
    case JSON_FALSE:
    case JSON_TRUE:
        variant_add_integer(builder, VARIANT_BOOLEAN, first.kind == JSON_TRUE);
        return true;
    case JSON_NUMBER:
        if (first.text.length > LONGEST_NUMBER)
            return refuse(builder, "a number is too long");
        add_number(builder, first);
        return true;
    case JSON_STRING: {
        Str text = json_unescape(builder->arena, first);
        if (is_longer(text, LONGEST_STRING))
            return refuse(builder, "a string is too long");
        variant_add_bytes(builder, VARIANT_STRING, text);
        return true;
    }
    default: return refuse(builder, reader->problem ? reader->problem : "a value is missing");
    }
}

bool variant_add_json_text(VariantBuilder *builder, Str text) {
    JsonReader reader = {.input = text};
    JsonToken first = json_next(&reader);
    if (first.kind == JSON_NUMBER && reader.position < text.length &&
        !ascii_is_space(text.data[reader.position]))
        return refuse(builder, "a number is malformed");
    return variant_add_json(builder, &reader, first);
}

// ---- Writing

static void write_timestamp(const VariantNode *node, const TimeZone *zone, Text *out) {
    int64_t ticks = node->kind >= VARIANT_TIMESTAMP_NANOS ? NANOS_PER_MICRO : 1;
    int64_t micros = floor_divide(node->integer, ticks);
    bool has_zone = node->kind == VARIANT_TIMESTAMP || node->kind == VARIANT_TIMESTAMP_NANOS;
    int32_t offset = has_zone ? time_zone_offset(zone, micros) : 0;
    LocalTime local = local_at_offset(micros, offset);
    text_add_date(out, local.days);
    text_push(out, ' ');
    text_add_time(out, local.micros * NANOS_PER_MICRO + floor_modulo(node->integer, ticks));
    if (has_zone)
        text_add_zone_offset(out, offset / 60 * 60);
}

// Any scalar but a string, without the quotes that it may need.
static void write_bare(const VariantNode *node, const TimeZone *zone, Text *out) {
    switch (node->kind) {
    case VARIANT_NULL: text_add(out, "null"); break;
    case VARIANT_BOOLEAN: text_add(out, node->integer ? "true" : "false"); break;
    case VARIANT_INTEGER: text_add_integer(out, node->integer); break;
    case VARIANT_DATE: text_add_date(out, node->integer); break;
    case VARIANT_TIME: text_add_time(out, node->integer * NANOS_PER_MICRO); break;
    case VARIANT_FLOAT: text_add_float(out, (float)node->real); break;
    case VARIANT_DOUBLE: text_add_double(out, node->real); break;
    case VARIANT_UUID: text_add_uuid(out, node->bytes.data); break;
    case VARIANT_DECIMAL: {
        Decimal decimal = variant_decimal_trimmed(node->decimal);
        out->length +=
            decimal_print(text_room(out, DECIMAL_TEXT_SIZE), decimal.value, decimal.scale);
        break;
    }
    case VARIANT_BINARY: text_add_base64(out, node->bytes); break;
    default: write_timestamp(node, zone, out);
    }
}

static bool needs_quotes(const VariantNode *node) {
    if (node->kind == VARIANT_FLOAT || node->kind == VARIANT_DOUBLE)
        return !isfinite(node->real);
    return node->kind > VARIANT_INTEGER && node->kind != VARIANT_DECIMAL;
}

static void write_string(Str text, Text *out) {
    json_write_string(out, utf8_make_valid(out->arena, text));
}

static Status write_container(Ctx *ctx, const VariantNode *node, const TimeZone *zone, Text *out) {
    TRY(check_limits(ctx));
    bool is_object = node->kind == VARIANT_OBJECT;
    text_push(out, is_object ? '{' : '[');
    for (size_t i = 0; i < node->count; i++) {
        if (i > 0)
            text_push(out, ',');
        if (is_object) {
            Str key;
            TRY(variant_key(ctx, node, i, &key));
            write_string(key, out);
            text_push(out, ':');
        }
        VariantNode item;
        TRY(variant_item(ctx, node, i, &item));
        TRY(variant_write_json(ctx, &item, zone, out));
    }
    text_push(out, is_object ? '}' : ']');
    return OK;
}

Status variant_write_json(Ctx *ctx, const VariantNode *node, const TimeZone *zone, Text *out) {
    if (node->kind >= VARIANT_ARRAY)
        return write_container(ctx, node, zone, out);
    if (node->kind == VARIANT_STRING) {
        write_string(node->bytes, out);
        return OK;
    }
    Str quote = needs_quotes(node) ? STR("\"") : STR("");
    text_append(out, quote);
    write_bare(node, zone, out);
    text_append(out, quote);
    return OK;
}
