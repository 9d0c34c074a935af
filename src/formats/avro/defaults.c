// A field's default is JSON. Put in the binary encoding, it is read like any other value.
#include "formats/avro/values.h"
#include "types/number_text.h"
#include "types/utf8.h"

enum { MOST_VALUES = 1 << 16, MOST_DEPTH = 200 }; // defaults may take in those of other fields

typedef struct {
    Text *out;
    size_t values;
} Writer;

static bool put(Writer *writer, const AvroSchema *schema, const Json *value, size_t depth);

static bool put_number(Text *out, AvroKind kind, const Json *value) {
    int64_t whole;
    double number;
    if (kind <= AVRO_LONG) {
        if (value->kind != JSON_NUMBER || !integer_parse(value->text, &whole))
            return false;
        avro_put_long(out, whole);
        return kind == AVRO_LONG || whole == (int32_t)whole;
    }
    if (!double_parse(value->text, &number))
        return false;
    float single = (float)number;
    text_append(out, kind == AVRO_FLOAT ? (Str){(const char *)&single, sizeof single}
                                        : (Str){(const char *)&number, sizeof number});
    return true;
}

// Each character stands for one byte.
static bool put_binary(Text *out, const AvroSchema *schema, Str text) {
    Text bytes = {out->arena};
    for (size_t at = 0; at < text.length;)
        text_push(&bytes, (char)utf8_decode(text, &at));
    if (schema->kind == AVRO_BYTES)
        avro_put_long(out, (int64_t)bytes.length);
    text_append(out, text_str(&bytes));
    return schema->kind == AVRO_BYTES || bytes.length == schema->size;
}

static bool put_symbol(Text *out, const AvroSchema *schema, Str text) {
    FOR_EACH (symbol, schema->symbols)
        if (str_equal(text, str_of(*symbol))) {
            avro_put_long(out, symbol - schema->symbols.items);
            return true;
        }
    return false;
}

static bool put_record(Writer *writer, const AvroSchema *schema, const Json *value, size_t depth) {
    FOR_EACH (field, schema->fields) {
        const Json *member = json_member(value, field->name);
        member = member ? member : json_member(field->json, "default");
        if (!member || !put(writer, field->schema, member, depth))
            return false;
    }
    return true;
}

static bool put_items(Writer *writer, const AvroSchema *schema, const Json *value, size_t depth) {
    FOR_EACH (item, value->items) {
        avro_put_long(writer->out, 1);
        if (schema->kind == AVRO_MAP)
            avro_put_bytes(writer->out, (*item)->key);
        if (!put(writer, schema->fields.items[0].schema, *item, depth))
            return false;
    }
    avro_put_long(writer->out, 0);
    return true;
}

// The first branch that the value suits.
static bool put_branch(Writer *writer, const AvroSchema *schema, const Json *value, size_t depth) {
    size_t start = writer->out->length;
    FOR_EACH (branch, schema->fields) {
        writer->out->length = start;
        avro_put_long(writer->out, branch - schema->fields.items);
        if (put(writer, branch->schema, value, depth))
            return true;
    }
    return false;
}

static bool put(Writer *writer, const AvroSchema *schema, const Json *value, size_t depth) {
    Text *out = writer->out;
    if (++depth > MOST_DEPTH || ++writer->values > MOST_VALUES)
        return false;
    switch (schema->kind) {
    case AVRO_NULL: return value->kind == JSON_NULL;
    case AVRO_BOOLEAN:
        text_push(out, value->kind == JSON_TRUE);
        return value->kind == JSON_TRUE || value->kind == JSON_FALSE;
    case AVRO_STRING: avro_put_bytes(out, value->text); return value->kind == JSON_STRING;
    case AVRO_BYTES:
    case AVRO_FIXED: return value->kind == JSON_STRING && put_binary(out, schema, value->text);
    case AVRO_ENUM: return value->kind == JSON_STRING && put_symbol(out, schema, value->text);
    case AVRO_RECORD: return value->kind == JSON_OBJECT && put_record(writer, schema, value, depth);
    case AVRO_ARRAY: return value->kind == JSON_ARRAY && put_items(writer, schema, value, depth);
    case AVRO_MAP: return value->kind == JSON_OBJECT && put_items(writer, schema, value, depth);
    case AVRO_UNION: return put_branch(writer, schema, value, depth);
    default: return put_number(out, schema->kind, value);
    }
}

bool avro_encode_default(const AvroSchema *schema, const Json *value, Text *out) {
    return put(&(Writer){out}, schema, value, 0);
}
