// The numbers that the Parquet specification assigns, shared by the reader and the writer.
#pragma once

#include "encoding/compression.h"

#define PARQUET_MAGIC STR("PAR1")
#define SPARK_SCHEMA_KEY STR("org.apache.spark.sql.parquet.row.metadata")
#define SPARK_JULIAN_INT96_KEY STR("org.apache.spark.legacyINT96")
#define OUR_WRITER "firesteel version "

enum { JULIAN_DAY_OF_1970 = 2440588 };

typedef enum {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTES,
    PHYSICAL_FIXED_BYTES,
} PhysicalType;

typedef enum { REPETITION_REQUIRED, REPETITION_OPTIONAL, REPETITION_REPEATED } Repetition;

// The members of the LogicalType union.
typedef enum {
    LOGICAL_NONE,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTERVAL,
    LOGICAL_INTEGER,
    LOGICAL_UNKNOWN,
    LOGICAL_JSON,
    LOGICAL_BSON,
    LOGICAL_UUID,
    LOGICAL_FLOAT16,
    LOGICAL_VARIANT,
} LogicalKind;

typedef enum { TIME_MILLISECONDS = 1, TIME_MICROSECONDS, TIME_NANOSECONDS } TimeResolution;

typedef struct {
    LogicalKind kind;
    int precision, scale; // DECIMAL
    int bits;             // INTEGER
    bool is_unsigned;
    TimeResolution resolution; // TIME and TIMESTAMP
    bool is_utc;
} LogicalType;

// What each of the older ConvertedType numbers stands for.
enum { CONVERTED_TYPE_COUNT = 22 };
extern const LogicalType parquet_converted_types[CONVERTED_TYPE_COUNT];

typedef struct {
    bool is_set;
    int32_t number;
} FieldId;

// One node of a file's schema, which is stored depth first.
typedef struct {
    const char *name;
    Repetition repetition;
    bool is_leaf;
    size_t child_count;
    PhysicalType physical;
    int32_t length; // of PHYSICAL_FIXED_BYTES
    LogicalType logical;
    FieldId id;
} SchemaElement;

typedef LIST(SchemaElement) SchemaElementList;

typedef enum {
    VALUES_PLAIN = 0,
    VALUES_PLAIN_DICTIONARY = 2,
    VALUES_RLE = 3,
    VALUES_BIT_PACKED = 4,
    VALUES_DELTA_BINARY_PACKED = 5,
    VALUES_DELTA_LENGTH_BYTE_ARRAY = 6,
    VALUES_DELTA_BYTE_ARRAY = 7,
    VALUES_RLE_DICTIONARY = 8,
    VALUES_BYTE_STREAM_SPLIT = 9,
} ValueEncoding;

static inline bool encoding_uses_dictionary(ValueEncoding encoding) {
    return encoding == VALUES_PLAIN_DICTIONARY || encoding == VALUES_RLE_DICTIONARY;
}

typedef enum { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 } PageKind;

// False for a number that stands for no codec that we have.
bool parquet_codec_of(int number, Codec *out);
int parquet_codec_number(Codec codec);
// The bytes of one PLAIN value: 0 when it varies, and 1 for a boolean once it is unpacked.
size_t parquet_value_width(const SchemaElement *leaf);

// The bits that hold every number up to `maximum`.
static inline unsigned bits_for(uint32_t maximum) {
    return maximum == 0 ? 0 : 32 - (unsigned)__builtin_clz(maximum);
}
