// Parquet's split-block Bloom filters. A value is hashed in its PLAIN form, without a length.
#pragma once

#include "sources/parquet/options.h"
#include "sources/parquet/page.h"

typedef struct {
    int64_t offset;     // of the first block
    size_t block_count; // 0 if the filter is of a kind that we do not know
} BloomFilter;

// The chunk must have one. Only its header is read.
Status bloom_filter_open(PageSource *source, const ColumnChunk *chunk, BloomFilter *out);
// Reads one block.
Status bloom_filter_may_hold(PageSource *source, BloomFilter filter, Str value, bool *out);

// Adds the header and the filter for `count` PLAIN values of a leaf that is no boolean.
void bloom_filter_write(Text *out, const ColumnOptions *options, const SchemaElement *leaf,
                        Str plain, size_t count);
