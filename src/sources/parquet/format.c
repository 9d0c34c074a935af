#include "sources/parquet/format.h"

const LogicalType parquet_converted_types[CONVERTED_TYPE_COUNT] = {
    {LOGICAL_STRING},
    {LOGICAL_MAP},
    {LOGICAL_MAP}, // MAP_KEY_VALUE, which some writers put on the map itself
    {LOGICAL_LIST},
    {LOGICAL_ENUM},
    {LOGICAL_DECIMAL},
    {LOGICAL_DATE},
    {LOGICAL_TIME, .resolution = TIME_MILLISECONDS, .is_utc = true},
    {LOGICAL_TIME, .resolution = TIME_MICROSECONDS, .is_utc = true},
    {LOGICAL_TIMESTAMP, .resolution = TIME_MILLISECONDS, .is_utc = true},
    {LOGICAL_TIMESTAMP, .resolution = TIME_MICROSECONDS, .is_utc = true},
    {LOGICAL_INTEGER, .bits = 8, .is_unsigned = true},
    {LOGICAL_INTEGER, .bits = 16, .is_unsigned = true},
    {LOGICAL_INTEGER, .bits = 32, .is_unsigned = true},
    {LOGICAL_INTEGER, .bits = 64, .is_unsigned = true},
    {LOGICAL_INTEGER, .bits = 8},
    {LOGICAL_INTEGER, .bits = 16},
    {LOGICAL_INTEGER, .bits = 32},
    {LOGICAL_INTEGER, .bits = 64},
    {LOGICAL_JSON},
    {LOGICAL_BSON},
    {LOGICAL_INTERVAL},
};

static const int codec_numbers[] = {
    [CODEC_NONE] = 0,       [CODEC_SNAPPY] = 1, [CODEC_GZIP] = 2,    [CODEC_BROTLI] = 4,
    [CODEC_LZ4_HADOOP] = 5, [CODEC_ZSTD] = 6,   [CODEC_LZ4_RAW] = 7,
};

bool parquet_codec_of(int number, Codec *out) {
    for (*out = 0; *out < COUNT_OF(codec_numbers); ++*out)
        if (codec_numbers[*out] == number)
            return true;
    return false;
}

int parquet_codec_number(Codec codec) { return codec_numbers[codec]; }

size_t parquet_value_width(const SchemaElement *leaf) {
    static const uint8_t widths[] = {1, 4, 8, 12, 4, 8, 0};
    return leaf->physical == PHYSICAL_FIXED_BYTES ? (size_t)leaf->length : widths[leaf->physical];
}
