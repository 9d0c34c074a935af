// Writing Parquet: each block is a row group.
#pragma once

#include "sources/parquet/options.h"
#include "sources/parquet/page_index.h"
#include "sources/write/column_summary.h"
#include "sources/write/encoder.h"

extern const FileEncoder parquet_encoder;

// One step from a column's vector towards a leaf's.
typedef struct {
    const char *name;
    bool is_optional;
    size_t child; // of the vector before, or of the batch
    bool is_repeated;
    FieldId id;
} PathStep;

typedef struct {
    SchemaElement element;
    const Type *type;
    LIST(PathStep) steps;
    NameList path; // of schema elements, which has the repeated groups too
    uint32_t definition, repetition;
    ColumnOptions options;
} OutputLeaf;

// Offsets count from the start of the row group.
typedef struct {
    int64_t offset, dictionary_size;
    int64_t size, stored_size;
    int64_t value_count, null_count;
    int64_t distinct_count; // or 0, when there is no dictionary
    Str minimum, maximum;   // `data` is NULL if there are none
    PageLocationList pages;
    Str column_index;       // may be empty
    FileRange bloom_filter; // likewise; this offset counts from the end of the row group's chunks
} ChunkSummary;

typedef struct {
    EncoderOptions options;
    SchemaElementList elements;
    LIST(OutputLeaf) leaves;
    Str spark_schema;
} ParquetLayout;

typedef struct {
    int64_t row_count;
    int64_t stored_size; // of the chunks, which the Bloom filters follow
    ChunkSummary *chunks;
} GroupSummary;

void parquet_add_footer(Text *out, const FileLayout *file, EncodedBlockList blocks);

// What the chunks of one row group share. It starts as zeros but for its first four members.
typedef struct {
    Ctx *ctx;
    EncoderOptions options;
    Text out, bloom_filters;
    Arena *scratch;
    Compressor compressor;
    Buffer compressed, definitions, repetitions, values;
} ChunkEncoder;

void ChunkEncoder_cleanup(ChunkEncoder *encoder);
// Adds a leaf's pages to `out`. What the summary points to is in ctx->arena.
Status chunk_encode(ChunkEncoder *encoder, const OutputLeaf *leaf, BatchList rows,
                    ChunkSummary *summary);

// ---- The parts of that. Their vectors have no NULLs.

typedef struct {
    Bounds bounds;
    int64_t null_count;
} PageContent;

typedef LIST(PageContent) PageContentList;

// Sets the summary's bounds and column index, in `arena`.
void bounds_summarize(Arena *arena, Arena *scratch, const SchemaElement *leaf,
                      PageContentList pages, ChunkSummary *out);

// Appends the PLAIN form of rows of a flat vector.
void plain_encode(Text *out, const SchemaElement *element, const Vector *values, size_t start,
                  size_t end);
