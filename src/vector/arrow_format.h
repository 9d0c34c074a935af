// The numbers in Arrow's Message.fbs and Schema.fbs, for the reader and the writer.
#pragma once

#include "base/core.h"

#define ARROW_CONTINUATION UINT32_MAX // precedes each message's length

enum { ARROW_VERSION_5 = 4, ARROW_ALIGNMENT = 8 };
enum { ARROW_HEADER_SCHEMA = 1, ARROW_HEADER_RECORD_BATCH = 3 };

// The fields of each table.
enum { ARROW_MESSAGE_VERSION, ARROW_MESSAGE_KIND, ARROW_MESSAGE_HEADER, ARROW_MESSAGE_BODY_SIZE };
enum { ARROW_SCHEMA_ENDIANNESS, ARROW_SCHEMA_FIELDS };
enum { ARROW_BATCH_LENGTH, ARROW_BATCH_NODES, ARROW_BATCH_BUFFERS, ARROW_BATCH_COMPRESSION };
enum { ARROW_PAIR_KEY, ARROW_PAIR_VALUE };
enum { ARROW_TIMESTAMP_UNIT, ARROW_TIMESTAMP_ZONE };
enum {
    ARROW_FIELD_NAME,
    ARROW_FIELD_NULLABLE,
    ARROW_FIELD_KIND,
    ARROW_FIELD_TYPE,
    ARROW_FIELD_DICTIONARY,
    ARROW_FIELD_CHILDREN,
    ARROW_FIELD_METADATA,
};

typedef enum {
    ARROW_NULL = 1,
    ARROW_INT,   // bits, is signed
    ARROW_FLOAT, // precision
    ARROW_BINARY,
    ARROW_UTF8,
    ARROW_BOOL,
    ARROW_DECIMAL, // precision, scale, bits
    ARROW_DATE,    // unit
    ARROW_TIME,    // unit, bits
    ARROW_TIMESTAMP,
    ARROW_INTERVAL, // unit
    ARROW_LIST,
    ARROW_STRUCT,
    ARROW_MAP = 17,
    ARROW_DURATION, // unit
    ARROW_LARGE_BINARY,
    ARROW_LARGE_UTF8,
    ARROW_LARGE_LIST,
} ArrowKind;

enum { ARROW_SINGLE = 1, ARROW_DOUBLE };
enum { ARROW_DAYS };
enum { ARROW_MILLISECONDS = 1, ARROW_MICROSECONDS, ARROW_NANOSECONDS };
enum { ARROW_YEAR_MONTH, ARROW_MONTH_DAY_NANO = 2 };

typedef struct {
    int64_t length, null_count;
} ArrowNode;

typedef struct {
    int64_t offset, size;
} ArrowExtent;
