// Spark's data types. A Type is immutable, and is static or lives in an arena.
#pragma once

#include "base/context.h"

typedef enum {
    TYPE_VOID,
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INT,
    TYPE_BIGINT,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL, // the unscaled value: 64 bits up to 18 digits, else 128
    TYPE_STRING,  // UTF-8, not necessarily valid
    TYPE_BINARY,
    TYPE_DATE,          // days since 1970, in 32 bits
    TYPE_TIME,          // nanoseconds since midnight
    TYPE_TIMESTAMP,     // microseconds since 1970 UTC
    TYPE_TIMESTAMP_NTZ, // microseconds since 1970 on the wall clock
    TYPE_YEAR_MONTH,    // months, in 32 bits
    TYPE_DAY_TIME,      // microseconds
    TYPE_INTERVAL,      // an Interval
    TYPE_ARRAY,         // one field: the element
    TYPE_MAP,           // two fields: the key and the value
    TYPE_STRUCT,
    TYPE_VARIANT, // two binary fields: value and metadata
} TypeKind;

// How one value is stored in a vector.
typedef enum {
    LAYOUT_INT8, // booleans too, as 0 or 1, and VOID
    LAYOUT_INT16,
    LAYOUT_INT32,
    LAYOUT_INT64,
    LAYOUT_INT128,
    LAYOUT_FLOAT,
    LAYOUT_DOUBLE,
    LAYOUT_INTERVAL,
    LAYOUT_STRING, // a View
    LAYOUT_LIST,   // a Span of the children's rows
    LAYOUT_STRUCT, // nothing: the children have one row for each of ours
} Layout;

typedef struct {
    int32_t months, days;
    int64_t microseconds;
} Interval;

typedef enum { UNIT_YEAR, UNIT_MONTH, UNIT_DAY, UNIT_HOUR, UNIT_MINUTE, UNIT_SECOND } IntervalUnit;
typedef enum { STRING_PLAIN, STRING_CHAR, STRING_VARCHAR } StringKind;

enum { DECIMAL_MAX_PRECISION = 38, DECIMAL_64_PRECISION = 18 };

typedef struct Type Type;

typedef struct {
    const char *name;
    const Type *type;
    bool nullable;
    const char *metadata; // a JSON object, or NULL
} Field;

typedef LIST(Field) FieldList;
typedef LIST(const Type *) TypeList;

struct Type {
    TypeKind kind;
    Layout layout;
    int precision, scale;               // DECIMAL; TIME has a precision
    IntervalUnit first_unit, last_unit; // YEAR_MONTH and DAY_TIME
    StringKind string_kind;
    int length;            // CHAR and VARCHAR
    const char *collation; // the canonical name, or NULL for UTF8_BINARY
    FieldList fields;
};

// The plain form of each kind: YEAR TO MONTH, DAY TO SECOND, TIME(6).
extern const Type type_void, type_boolean, type_tinyint, type_smallint, type_int, type_bigint,
    type_float, type_double, type_string, type_binary, type_date, type_time, type_timestamp,
    type_timestamp_ntz, type_year_month, type_day_time, type_interval, type_variant;

// Callers have checked the parameters.
const Type *type_decimal(Arena *arena, int precision, int scale);
const Type *type_time_of(Arena *arena, int precision);
const Type *type_interval_of(Arena *arena, IntervalUnit first, IntervalUnit last);
const Type *type_string_of(Arena *arena, StringKind kind, int length, const char *collation);
const Type *type_array(Arena *arena, const Type *element, bool contains_null);
const Type *type_map(Arena *arena, const Type *key, const Type *value, bool value_contains_null);
const Type *type_struct(Arena *arena, FieldList fields);
const Type *type_copy(Arena *arena, const Type *type);        // deep
const Type *type_as_nullable(Arena *arena, const Type *type); // every nested field too

static inline const Type *type_child(const Type *type, size_t index) {
    return type->fields.items[index].type;
}

static inline bool type_is_integral(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_BIGINT;
}

static inline bool type_is_floating(const Type *type) {
    return type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE;
}

static inline bool type_is_numeric(const Type *type) {
    return type->kind >= TYPE_TINYINT && type->kind <= TYPE_DECIMAL;
}

static inline bool type_is_timestamp(const Type *type) {
    return type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_NTZ;
}

// Integral or DECIMAL.
static inline bool type_is_exact(const Type *type) {
    return type_is_integral(type) || type->kind == TYPE_DECIMAL;
}
static inline bool type_is_date_or_timestamp(const Type *type) {
    return type->kind == TYPE_DATE || type_is_timestamp(type);
}
static inline bool type_is_ansi_interval(const Type *type) {
    return type->kind == TYPE_YEAR_MONTH || type->kind == TYPE_DAY_TIME;
}
// Of any of the three kinds.
static inline bool type_is_interval(const Type *type) {
    return type_is_ansi_interval(type) || type->kind == TYPE_INTERVAL;
}
static inline bool type_is_nested(const Type *type) {
    return type->kind >= TYPE_ARRAY && type->kind <= TYPE_STRUCT;
}

// Whether values are integers of at most 64 bits, which order and equal as such.
static inline bool layout_is_integer(Layout layout) { return layout <= LAYOUT_INT64; }

INLINE size_t layout_width(Layout layout) {
    static const uint8_t widths[] = {1, 2, 4, 8, 16, 4, 8, 16, 16, 8, 0};
    return widths[layout];
}

bool type_equal(const Type *a, const Type *b);       // nested names and nullability too
bool type_same(const Type *a, const Type *b);        // ignoring nullability and the case of names
bool type_contains(const Type *type, TypeKind kind); // itself, or at any depth
bool type_has_collation(const Type *type);           // likewise
bool type_is_orderable(const Type *type);

const char *type_name(Arena *arena, const Type *type); // array<decimal(10,2)>
const char *type_sql(Arena *arena, const Type *type);  // ARRAY<DECIMAL(10,2)>
