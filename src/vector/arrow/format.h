// The numbers in Arrow's Message.fbs, Schema.fbs and File.fbs, for the reader and the writer.
#pragma once

#include "base/arena.h"

#define ARROW_CONTINUATION UINT32_MAX // precedes each message's length
#define ARROW_MAGIC "ARROW1"          // begins a file, with padding, and ends it

enum { ARROW_VERSION_5 = 4, ARROW_ALIGNMENT = 8, ARROW_PREFIX_SIZE = 8 };
enum { ARROW_HEADER_SCHEMA = 1, ARROW_HEADER_DICTIONARY, ARROW_HEADER_RECORD_BATCH };

// The fields of each table.
enum { ARROW_MESSAGE_VERSION, ARROW_MESSAGE_KIND, ARROW_MESSAGE_HEADER, ARROW_MESSAGE_BODY_SIZE };
enum { ARROW_SCHEMA_ENDIANNESS, ARROW_SCHEMA_FIELDS };
enum {
    ARROW_BATCH_LENGTH,
    ARROW_BATCH_NODES,
    ARROW_BATCH_BUFFERS,
    ARROW_BATCH_COMPRESSION,
    ARROW_BATCH_VIEW_BUFFER_COUNTS
};
enum { ARROW_DICTIONARY_ID, ARROW_DICTIONARY_DATA, ARROW_DICTIONARY_IS_DELTA };
enum { ARROW_ENCODING_ID, ARROW_ENCODING_CODES };
enum { ARROW_FOOTER_VERSION, ARROW_FOOTER_SCHEMA, ARROW_FOOTER_DICTIONARIES, ARROW_FOOTER_BATCHES };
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
    ARROW_UNION,        // mode, type ids
    ARROW_FIXED_BINARY, // size
    ARROW_FIXED_LIST,   // size
    ARROW_MAP,
    ARROW_DURATION, // unit
    ARROW_LARGE_BINARY,
    ARROW_LARGE_UTF8,
    ARROW_LARGE_LIST,
    ARROW_BINARY_VIEW = 23,
    ARROW_UTF8_VIEW,
} ArrowKind;

enum { ARROW_SINGLE = 1, ARROW_DOUBLE };
enum { ARROW_LZ4_FRAME, ARROW_ZSTD };
enum { ARROW_DAYS };
enum { ARROW_DENSE = 1 };
enum { ARROW_MILLISECONDS = 1, ARROW_MICROSECONDS, ARROW_NANOSECONDS };
enum { ARROW_YEAR_MONTH, ARROW_MONTH_DAY_NANO = 2 };

typedef struct {
    int64_t length, null_count;
} ArrowNode;

typedef struct {
    int64_t offset, size;
} ArrowExtent;

// Where a message is in a file. Its metadata's size counts the prefix.
typedef struct {
    int64_t offset, metadata_size, body_size;
} ArrowBlock;

typedef LIST(ArrowBlock) ArrowBlockList;
