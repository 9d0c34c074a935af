// Walks the blocks of an Avro file. A block belongs to the stretch of the file in which the marker
// before it begins, so any stretch can be read alone.
#pragma once

#include "formats/avro/container.h"
#include "storage/storage.h"

// It starts as zeros, but for `ctx`, and may open one file after another.
typedef struct {
    Ctx *ctx;
    Arena *arena; // the header's
    File file;
    AvroHeader header;
    int64_t first_block, next_block, end;
    Buffer window;
    FileRange held; // what the window has
    Compressor compressor;
} AvroBlocks;

typedef struct {
    size_t row_count, size;
    int64_t start; // of its bytes
} AvroBlock;

void AvroBlocks_cleanup(AvroBlocks *blocks);
// Ready for the whole of it.
Status avro_blocks_open(AvroBlocks *blocks, const FileInfo *file);
Status avro_blocks_restrict(AvroBlocks *blocks, int64_t start, int64_t end);

static inline bool avro_blocks_remain(const AvroBlocks *blocks) {
    return blocks->next_block < blocks->file.info.size &&
           blocks->next_block - AVRO_SYNC_SIZE < blocks->end;
}

Status avro_blocks_peek(AvroBlocks *blocks, AvroBlock *out);
// Moves past the block that was peeked at. `out` points into `memory`.
Status avro_blocks_take(AvroBlocks *blocks, AvroBlock block, Buffer *memory, Str *out);

static inline Status avro_blocks_blame(const AvroBlocks *blocks) {
    return blame_file(blocks->ctx, blocks->file.info.path);
}
