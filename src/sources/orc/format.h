// The numbers that ORC's specification gives to things: orc.apache.org/specification/ORCv1.
#pragma once

#include "encoding/compression.h"

#define ORC_MAGIC STR("ORC")
#define ORC_SPARK_TYPE_KEY "spark.sql.catalyst.type"

typedef enum {
    ORC_BOOLEAN,
    ORC_BYTE,
    ORC_SHORT,
    ORC_INT,
    ORC_LONG,
    ORC_FLOAT,
    ORC_DOUBLE,
    ORC_STRING,
    ORC_BINARY,
    ORC_TIMESTAMP, // on the writer's wall clock
    ORC_LIST,
    ORC_MAP,
    ORC_STRUCT,
    ORC_UNION,
    ORC_DECIMAL,
    ORC_DATE,
    ORC_VARCHAR,
    ORC_CHAR,
    ORC_INSTANT,
    ORC_KIND_COUNT,
} OrcKind;

typedef enum {
    ORC_PRESENT,
    ORC_DATA,
    ORC_LENGTH,
    ORC_DICTIONARY_DATA,
    ORC_SECONDARY = 5,
    ORC_ROW_INDEX,
    ORC_BLOOM_FILTER = 8, // the kind that hashes strings as UTF-8
    ORC_STREAM_KIND_COUNT,
} OrcStreamKind;

// The two bits of a column's encoding.
enum { ORC_HAS_DICTIONARY = 1, ORC_HAS_RUNS_V2 = 2 };
// The sub-encodings of integer runs of version 2.
enum { RUN_SHORT_REPEAT, RUN_DIRECT, RUN_PATCHED, RUN_DELTA };
enum { ORC_LEAST_REPEAT = 3, ORC_LONGEST_RUN = 512 };

enum { ORC_CHUNK_HEADER_SIZE = 3, ORC_MOST_CHUNK_SIZE = (1 << 23) - 1 };
enum { ORC_EPOCH_DAY = 16436 }; // timestamps count from 2015 in the writer's zone
enum { ORC_CALENDAR_UNKNOWN, ORC_CALENDAR_HYBRID, ORC_CALENDAR_PROLEPTIC };
enum { ORC_WRITER_JAVA, ORC_WRITER_CPP, ORC_WRITER_UNREGISTERED = INT32_MAX };

// By their numbers in a postscript.
static const Codec orc_codecs[] = {CODEC_NONE,    CODEC_DEFLATE, CODEC_SNAPPY, CODEC_LZO,
                                   CODEC_LZ4_RAW, CODEC_ZSTD,    CODEC_BROTLI};
// The bits of a packed integer, by their code in a run's header.
static const uint8_t orc_widths[32] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                       12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
                                       23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

// The code of the narrowest width that has that many bits, of at most 64.
static inline unsigned orc_width_code(unsigned bits) {
    unsigned code = MIN(bits, 24) - (bits > 0);
    while (orc_widths[code] < bits)
        code++;
    return code;
}

// ---- The fields of its messages

enum {
    POSTSCRIPT_FOOTER_SIZE = 1,
    POSTSCRIPT_CODEC,
    POSTSCRIPT_CHUNK_SIZE,
    POSTSCRIPT_VERSION,
    POSTSCRIPT_METADATA_SIZE,
    POSTSCRIPT_WRITER_VERSION,
    POSTSCRIPT_MAGIC = 8000,
};
enum {
    FOOTER_HEADER_SIZE = 1,
    FOOTER_CONTENT_SIZE,
    FOOTER_STRIPES,
    FOOTER_TYPES,
    FOOTER_METADATA,
    FOOTER_ROWS,
    FOOTER_STATISTICS,
    FOOTER_GROUP_ROWS,
    FOOTER_WRITER,
    FOOTER_ENCRYPTION,
    FOOTER_CALENDAR,
    FOOTER_SOFTWARE,
};
enum { STRIPE_OFFSET = 1, STRIPE_INDEX_SIZE, STRIPE_DATA_SIZE, STRIPE_FOOTER_SIZE, STRIPE_ROWS };
enum { NODE_KIND = 1, NODE_CHILDREN, NODE_NAMES, NODE_PRECISION = 5, NODE_SCALE, NODE_ATTRIBUTES };
enum { PAIR_KEY = 1, PAIR_VALUE };
enum { LIST_ITEMS = 1 }; // of each message that is only a list
enum { DIRECTORY_STREAMS = 1, DIRECTORY_ENCODINGS, DIRECTORY_ZONE }; // a stripe's footer
enum { STREAM_KIND = 1, STREAM_COLUMN, STREAM_SIZE };
enum { ENCODING_KIND = 1, ENCODING_ENTRIES, ENCODING_BLOOM_VERSION };
enum { INDEX_POSITIONS = 1, INDEX_STATISTICS };
enum { BLOOM_HASHES = 1, BLOOM_BITS = 3 };
enum {
    STATISTICS_VALUES = 1,
    STATISTICS_INTEGER,
    STATISTICS_DOUBLE,
    STATISTICS_STRING,
    STATISTICS_BOOLEAN,
    STATISTICS_DECIMAL,
    STATISTICS_DATE,
    STATISTICS_TIMESTAMP = 9,
    STATISTICS_HAS_NULL,
};
enum { BOUND_LEAST = 1, BOUND_GREATEST, BOUND_SUM };
enum { BOUND_LEAST_TIME = 3, BOUND_GREATEST_TIME }; // milliseconds on the wall clock
enum { BOUND_BELOW = 4, BOUND_ABOVE };              // for strings too long to keep whole
