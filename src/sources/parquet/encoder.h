// Writing Parquet: each block is a row group.
#pragma once

#include "sources/file_encoder.h"
#include "sources/parquet/format.h"

extern const FileEncoder parquet_encoder;

// One step from a column's vector towards a leaf's.
typedef struct {
    const char *name;
    bool is_optional;
    size_t child; // of the vector before, or of the batch
} PathStep;

typedef struct {
    SchemaElement element;
    const Type *type;
    LIST(PathStep) steps;
    NameList path; // of schema elements, which has the repeated groups too
    uint32_t definition, repetition;
} OutputLeaf;

typedef struct {
    int64_t offset, dictionary_size; // the offset counts from the start of the row group
    int64_t size, stored_size;
    int64_t value_count, null_count;
    int64_t distinct_count; // or 0, when there is no dictionary
    Str minimum, maximum;   // `data` is NULL if there are none
} ChunkSummary;

// What the chunks of one row group share. It starts as zeros but for its first three members.
typedef struct {
    Ctx *ctx;
    Codec codec;
    Text out;
    Arena *scratch;
    Compressor compressor;
    Buffer compressed, definitions, repetitions, values;
} ChunkEncoder;

void ChunkEncoder_cleanup(ChunkEncoder *encoder);
// Adds a leaf's pages to `out`. The summary's bounds are in ctx->arena.
Status chunk_encode(ChunkEncoder *encoder, const OutputLeaf *leaf, BatchList rows,
                    ChunkSummary *summary);

// Appends the PLAIN form of rows of a flat vector that has no NULLs.
void plain_encode(Text *out, const SchemaElement *element, const Vector *values, size_t start,
                  size_t end);
