// Variants: values that carry their own type, in the encoding of Parquet's VariantEncoding.md.
// Reading checks every length. Building gives the same bytes as Spark.
#pragma once

#include "encoding/json.h"
#include "types/datetime/time_zone.h"
#include "types/decimal.h"

// `metadata` lists the keys of objects, which `value` refers to by number.
typedef struct {
    Str value, metadata;
} Variant;

enum { VARIANT_MAX_BYTES = 128 << 20 }; // for each of the two parts

typedef enum {
    VARIANT_NULL,
    VARIANT_BOOLEAN,
    VARIANT_INTEGER,
    VARIANT_DATE,
    VARIANT_TIME, // in microseconds, as the next two
    VARIANT_TIMESTAMP,
    VARIANT_TIMESTAMP_NTZ,
    VARIANT_TIMESTAMP_NANOS,
    VARIANT_TIMESTAMP_NTZ_NANOS,
    VARIANT_FLOAT,
    VARIANT_DOUBLE,
    VARIANT_DECIMAL,
    VARIANT_STRING,
    VARIANT_BINARY,
    VARIANT_UUID,
    VARIANT_ARRAY,
    VARIANT_OBJECT,
} VariantKind;

// ---- Reading. Whatever is wrong with the bytes raises MALFORMED_VARIANT.

// The outermost level of a value, decoded.
typedef struct {
    VariantKind kind;
    Variant encoded; // this value alone; it shares the metadata of the one that holds it
    union {
        int64_t integer; // from BOOLEAN to TIMESTAMP_NTZ_NANOS
        double real;
        Decimal decimal; // with the scale that it was stored with, and the fewest digits
        Str bytes;       // STRING, BINARY and UUID
        struct {
            size_t count; // of an ARRAY's elements, or an OBJECT's members in the order of keys
            const char *ids, *offsets;
            uint8_t id_width, offset_width;
            Str items;
        };
    };
} VariantNode;

Status variant_open(Ctx *ctx, Variant variant, VariantNode *out);
// `index` is below the count. `out` may be `parent`.
Status variant_item(Ctx *ctx, const VariantNode *parent, size_t index, VariantNode *out);
Status variant_key(Ctx *ctx, const VariantNode *object, size_t index, Str *out);
// The index of a member, or the count if there is none with that key.
Status variant_find(Ctx *ctx, const VariantNode *object, Str key, size_t *out);
// The order of an object's keys, which is Java's: by UTF-16 code units.
int variant_key_compare(Str a, Str b);
// Without the zeros at the end of its fraction, which is how Spark reads a variant's decimal.
Decimal variant_decimal_trimmed(Decimal decimal);

// ---- Building: add one value, and finish. The builder is then ready for the next.

typedef struct {
    Str key; // set when the object ends
    uint32_t id, offset;
} VariantEntry;

typedef struct {
    Arena *arena;
    bool allows_duplicate_keys; // then the last one counts
    const char *problem;        // after a call that gave false, what was wrong
    Text value;
    LIST(VariantEntry) entries; // of the containers that are open
    Text keys;                  // end to end, in order of first use
    LIST(uint32_t) key_ends;
    LIST(uint32_t) slots; // a hash table of each key's number plus one
} VariantBuilder;

static inline VariantBuilder variant_builder(Arena *arena, bool allows_duplicate_keys) {
    return (VariantBuilder){arena, allows_duplicate_keys, .value = {arena}, .keys = {arena}};
}

void variant_add_null(VariantBuilder *builder);
// For the kinds from BOOLEAN to TIMESTAMP_NTZ_NANOS.
void variant_add_integer(VariantBuilder *builder, VariantKind kind, int64_t value);
void variant_add_float(VariantBuilder *builder, float value);
void variant_add_double(VariantBuilder *builder, double value);
void variant_add_decimal(VariantBuilder *builder, int128_t value, int scale);
void variant_add_bytes(VariantBuilder *builder, VariantKind kind, Str bytes);
// A copy of another variant's value.
Status variant_add_node(Ctx *ctx, VariantBuilder *builder, const VariantNode *node);

// Between the beginning and the end, announce each element or member and then add its value.
typedef struct {
    size_t first_byte, first_entry;
} VariantContainer;

static inline VariantContainer variant_begin(const VariantBuilder *builder) {
    return (VariantContainer){builder->value.length, builder->entries.count};
}

void variant_begin_element(VariantBuilder *builder);
void variant_begin_member(VariantBuilder *builder, Str key);
// Announces and copies each item of another array or object.
Status variant_add_items(Ctx *ctx, VariantBuilder *builder, const VariantNode *container);
void variant_end_array(VariantBuilder *builder, VariantContainer array);
bool variant_end_object(VariantBuilder *builder, VariantContainer object); // false: a key repeats
Status raise_duplicate_variant_key(Ctx *ctx, const VariantBuilder *builder);

// Copies the variant to `arena`. False if it is too large.
bool variant_finish(VariantBuilder *builder, Arena *arena, Variant *out);
Status raise_variant_too_large(Ctx *ctx);
// Forgets a value that was not finished.
void variant_discard(VariantBuilder *builder);

// ---- JSON

// Adds the value that `first` began. When false, the reader may still be inside it.
bool variant_add_json(VariantBuilder *builder, JsonReader *reader, JsonToken first);
// Adds the first value of standard JSON text. Like Spark, it does not look at what follows.
bool variant_add_json_text(VariantBuilder *builder, Str text);
// Timestamps are written as the time in `zone`, with its offset.
Status variant_write_json(Ctx *ctx, const VariantNode *node, const TimeZone *zone, Text *out);
