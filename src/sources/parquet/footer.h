// A Parquet file's footer, parsed, checked and cached.
#pragma once

#include "sources/parquet/schema.h"
#include "sources/source.h"
#include "storage/storage.h"

#include <pthread.h>

// What a file says about the values of a chunk or a page.
typedef struct {
    Str minimum, maximum;   // as PLAIN values without a length; `data` is NULL if unknown
    bool bounds_are_signed; // from the older fields, which order every type as signed
    int64_t null_count;     // or -1
} ValueSummary;

typedef struct {
    int64_t start; // of its first page
    int64_t size;  // as the file claims
    int64_t value_count;
    int codec; // as the file numbers it
    ValueSummary values;
    // Each of these is zero if the file lacks it.
    int64_t distinct_count, bloom_filter;
    FileRange column_index, offset_index;
} ColumnChunk;

typedef struct {
    int64_t first_row, row_count;
    int64_t middle; // the byte that decides which split of the file it belongs to
    const ColumnChunk *chunks;
} RowGroup;

typedef struct {
    FileInfo file;
    int64_t data_end; // where the footer begins
    int64_t row_count;
    ParquetField root;
    size_t column_count;
    LIST(RowGroup) groups;
    Str spark_schema; // JSON, or empty
    // Spark 2 wrote dates and times in the hybrid Julian calendar, as later versions can.
    bool has_julian_dates, has_julian_int96;
    Str zone; // the writer's, if it says
    bool is_from_spark, is_ours, has_field_ids;

    // Only these change once it is shared: each column's statistics, made when first asked for.
    pthread_mutex_t mutex;
    Arena *arena;
    const ColumnStatistics **statistics;
} Footer;

// The footer lasts as long as ctx->arena.
Status footer_get(Ctx *ctx, SourceCache *cache, const FileInfo *file, Footer **out);
