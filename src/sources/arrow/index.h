// Where the schema and the messages are in a file of Arrow's file format, or of its stream format.
#pragma once

#include "sources/files/table.h"
#include "vector/arrow/schema.h"

typedef struct {
    Str schema_bytes; // the footer, or a stream's first message
    bool is_stream;
    // A stream has all its messages among the batches, since a dictionary may change along it.
    ArrowBlockList dictionaries, batches;
} ArrowIndex;

// These raise the errors of vector/arrow/schema.h: see blame_file.
Status arrow_index_get(Ctx *ctx, const FileTable *table, const FileInfo *file, ArrowIndex **out);
Status arrow_index_schema(Ctx *ctx, const ArrowIndex *index, ArrowColumn *root);
// Reads into ctx->arena.
Status arrow_block_read(Ctx *ctx, const File *file, ArrowBlock block, FlatBuffer *metadata,
                        Str *body);
