// What a format gives the writer. A file is a header, blocks of rows, and a footer. Blocks are
// encoded on any thread and in any order.
#pragma once

#include "base/settings.h"
#include "vector/vector.h"

// The same for every file of one write.
typedef struct {
    const Type *schema;    // a STRUCT, without the partition columns
    const char *extension; // such as .snappy.parquet
    Str header;
    const void *prepared; // the format's own
} FileLayout;

typedef struct {
    Str bytes;
    const void *summary; // what the footer needs of it, in ctx->arena
    int64_t offset;      // in the file, once it is written
} EncodedBlock;

typedef LIST(EncodedBlock) EncodedBlockList;

typedef struct {
    // Checks the schema and the options, and fills in the rest of the layout.
    Status (*prepare)(Ctx *ctx, SettingList options, FileLayout *layout);
    // The batches are flat and hold some rows. The bytes go in `arena`.
    Status (*encode)(Ctx *ctx, Arena *arena, const FileLayout *layout, BatchList rows,
                     EncodedBlock *out);
    // Optional. The blocks' bytes are gone by now.
    void (*add_footer)(Text *out, const FileLayout *layout, EncodedBlockList blocks);
} FileEncoder;
