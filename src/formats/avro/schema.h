// Avro's schemas, and the Spark types that stand for them.
#pragma once

#include "base/settings.h"
#include "encoding/json.h"
#include "formats/calendar.h"

typedef enum {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_RECORD, // this and the next two have names
    AVRO_ENUM,
    AVRO_FIXED,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
} AvroKind;

// A logical type that is unknown, or does not suit its kind, counts as none.
typedef enum {
    AVRO_PLAIN,
    AVRO_DECIMAL, // on bytes or a fixed; on a long, it is Spark's `custom-decimal`
    AVRO_DATE,
    AVRO_TIMESTAMP_MILLIS,
    AVRO_TIMESTAMP_MICROS,
    AVRO_LOCAL_MILLIS,
    AVRO_LOCAL_MICROS,
    AVRO_OTHER, // known to Avro, but to Spark only as its kind
} AvroLogical;

typedef struct AvroSchema AvroSchema;

typedef struct {
    const char *name;
    const AvroSchema *schema;
    const Json *json; // a record's field as it was written, with its default, aliases and id
} AvroField;

// A record may hold itself, so this is a graph.
struct AvroSchema {
    AvroKind kind;
    AvroLogical logical;
    const char *name;       // with its namespace; for a kind that has no names, the kind's own
    LIST(AvroField) fields; // a union's are its branches; an array or a map has one
    NameList symbols;
    size_t size; // of a fixed
    int precision, scale;
    bool takes_no_bytes;
    const Json *json; // for its other attributes
};

// A zeroed one gives Spark's defaults.
typedef struct {
    bool matches_by_position;  // rather than by the names of fields
    bool keeps_field_ids;      // in the metadata of fields, as `parquet.field.id`
    const char *member_prefix; // if set, a union's members are named by this and their types
    int64_t most_recursion;    // how often a record may appear inside itself, plus one
    Calendar calendar;
} AvroOptions;

// Those of a read or a write, as Spark names them.
Status avro_options_parse(Ctx *ctx, SettingList options, bool is_read, AvroOptions *out);

// The results of all these are in ctx->arena.
Status avro_schema_parse(Ctx *ctx, Str json, const AvroSchema **out);
// Gives a type and its nullability.
Status avro_schema_to_type(Ctx *ctx, const AvroSchema *schema, const AvroOptions *options,
                           Field *out);
// The JSON of the schema that Spark writes for a field, whose name becomes that of its record.
Status avro_schema_of_field(Ctx *ctx, Field field, const char *name_space, Str *out);
// The `field-id`, `element-id` or `value-id` that `keeps_field_ids` left; -1 if there was none.
int64_t avro_field_id(const Field *field);

const char *avro_short_name(const AvroSchema *schema); // without its namespace
// The branch that is null, or -1 if there is none or `schema` is no union.
ptrdiff_t avro_null_branch(const AvroSchema *schema);
// Of a union's branches that are not null, the one that stands for all: the only one, the long of
// an int and a long, or the double of a float and a double. Otherwise -1, and Spark has a struct.
ptrdiff_t avro_main_branch(const AvroSchema *schema);
// The record's field for the index-th field of a struct, or -1.
Status avro_match_field(Ctx *ctx, const AvroSchema *record, const AvroOptions *options,
                        const Type *type, size_t index, ptrdiff_t *out);

#define raise_avro(ctx, ...) raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, __VA_ARGS__)
