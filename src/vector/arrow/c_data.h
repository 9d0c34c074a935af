// Arrow's C data interface: vectors to and from another library in this process.
#pragma once

#include "firesteel.h" // for the structs of the interface
#include "vector/arrow/schema.h"

// The keys of a field's metadata that name its extension type, here as in Arrow.
#define ARROW_EXTENSION_NAME "ARROW:extension:name"
#define ARROW_EXTENSION_METADATA "ARROW:extension:metadata"

// ---- Export. Types map as they do in IPC. What is exported may outlive the query and the engine.

// `schema` is a STRUCT. The strings in a field's metadata go with it.
Status arrow_export_schema(Ctx *ctx, const Type *schema, const char *time_zone,
                           struct ArrowSchema *out);
// The batch is as batch_copy made it in `owner`. The array retains that, and shares every buffer
// whose layout Arrow has too.
Status arrow_export_batch(Ctx *ctx, const Batch *batch, Arena *owner, struct ArrowArray *out);

// ---- Import. Structure, offsets, codes, NULLs and ranges are checked. The interface does not give
// the sizes of buffers, so those are taken on trust. Nothing here releases what it is given.

// `root` describes a struct of the columns, in ctx->arena.
Status arrow_import_schema(Ctx *ctx, const struct ArrowSchema *schema, ArrowColumn *root);
// Checks the outermost array of a record batch, whose length is then its number of rows.
Status arrow_check_batch(Ctx *ctx, const ArrowColumn *root, const struct ArrowArray *batch);
// Some rows of one column of a checked batch, as a flat vector in `arena`. It borrows strings and
// numbers from the batch, but for those so near a buffer's end that MEMORY_PADDING would pass it.
Status arrow_import_column(Ctx *ctx, Arena *arena, const ArrowColumn *root,
                           const struct ArrowArray *batch, size_t column, Span rows,
                           const Vector **out);

// Raises the failure of a call on a stream, unless `code` is zero.
Status arrow_stream_check(Ctx *ctx, struct ArrowArrayStream *stream, int code);
Status arrow_import_stream_schema(Ctx *ctx, struct ArrowArrayStream *stream, ArrowColumn *root);

static inline void ArrowArray_cleanup(struct ArrowArray *array) {
    if (array->release)
        array->release(array);
}
