// Arrow's IPC stream format, with the mapping of types that Spark uses.
#pragma once

#include "vector/arrow/format.h"
#include "vector/vector.h"

typedef struct {
    const char *time_zone; // what TIMESTAMP columns are labelled with
    bool large_strings;    // 64-bit offsets for strings and binaries
    bool compresses;       // each buffer, as an LZ4 frame
} ArrowOptions;

// Gathers rows into one record batch at a time, in buffers that it reuses.
typedef struct ArrowWriter ArrowWriter;

// `schema` is a STRUCT. The writer lives in ctx->arena.
Status arrow_writer_new(Ctx *ctx, const Type *schema, ArrowOptions options, ArrowWriter **out);
Status arrow_writer_append(ArrowWriter *writer, const Batch *batch); // of flat vectors
Str arrow_writer_schema(const ArrowWriter *writer);                  // the stream's first message
size_t arrow_writer_rows(const ArrowWriter *writer);
size_t arrow_writer_size(const ArrowWriter *writer); // at least what flushing would write
// Appends a whole stream: the schema, and one record batch of the rows gathered, even if none.
void arrow_writer_flush(ArrowWriter *writer, Text *out);

// Arrow's file format is a header, record batches and a footer.
void arrow_writer_add_file_header(const ArrowWriter *writer, Text *out);
// The rows gathered. The block's offset is left zero.
ArrowBlock arrow_writer_add_record_batch(ArrowWriter *writer, Text *out);
void arrow_writer_add_file_footer(const ArrowWriter *writer, ArrowBlockList blocks, Text *out);

// Starts a message's metadata anew, and returns the FlatLink to its header.
size_t arrow_begin_message(Text *metadata, int kind, int64_t body_size);
void arrow_append_message(Text *out, Str metadata); // with its prefix and padding

// Reads a whole stream into ctx->arena, trusting nothing in it. `schema` becomes a STRUCT. The
// batches, of at most BATCH_ROWS rows, are added to `batches` and borrow from `stream`.
Status arrow_read_stream(Ctx *ctx, Str stream, const Type **schema, BatchList *batches);
