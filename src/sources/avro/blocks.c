#include "sources/avro/blocks.h"

enum { FIRST_READ_SIZE = 16 << 10, READ_SIZE = 256 << 10, MOST_HEADER_SIZE = 64 << 20 };

void AvroBlocks_cleanup(AvroBlocks *blocks) {
    file_close(&blocks->file);
    buffer_free(&blocks->window);
    compressor_free(&blocks->compressor);
    arena_release(blocks->arena);
}

// Gives at least `size` bytes, unless the file ends first.
static Status fetch(AvroBlocks *blocks, int64_t offset, int64_t size, int64_t spare,
                    AvroInput *out) {
    FileRange *held = &blocks->held;
    int64_t rest = blocks->file.info.size - offset;
    if (offset < held->offset || offset + MIN(size, rest) > held->offset + held->size) {
        size = MIN(size + spare, rest);
        held->size = 0;
        TRY(buffer_reserve(blocks->ctx, &blocks->window, (size_t)size + 1, 0));
        TRY(file_read(blocks->ctx, &blocks->file, offset, (size_t)size, blocks->window.data));
        *held = (FileRange){offset, size};
    }
    Str bytes = {blocks->window.data, (size_t)held->size};
    *out = avro_input(blocks->ctx, blocks->arena,
                      str_slice(bytes, (size_t)(offset - held->offset), bytes.length));
    return OK;
}

// Nothing says how long a header is.
Status avro_blocks_open(AvroBlocks *blocks, const FileInfo *file) {
    file_close(&blocks->file);
    blocks->held = (FileRange){0};
    blocks->first_block = 0;
    blocks->arena = blocks->arena ? blocks->arena : arena_create(blocks->ctx->pool);
    if (file->size == 0)
        return raise_unreadable(blocks->ctx, file->path, "it is empty");
    TRY(file_open_listed(blocks->ctx, file, &blocks->file));
    for (int64_t size = FIRST_READ_SIZE;; size *= 8) {
        AvroInput input;
        arena_reset(blocks->arena);
        TRY(fetch(blocks, 0, size, 0, &input));
        const char *start = input.at;
        if (avro_header_read(&input, &blocks->header) == OK) {
            blocks->first_block = blocks->next_block = input.at - start;
            blocks->end = file->size;
            return OK;
        }
        if (size >= MIN(file->size, MOST_HEADER_SIZE) || input.at == start)
            return avro_blocks_blame(blocks);
    }
}

Status avro_blocks_restrict(AvroBlocks *blocks, int64_t start, int64_t end) {
    blocks->end = end;
    blocks->next_block = blocks->first_block;
    if (start <= blocks->first_block - AVRO_SYNC_SIZE)
        return OK;
    blocks->next_block = blocks->file.info.size;
    while (start < end && start + AVRO_SYNC_SIZE <= blocks->file.info.size) {
        AvroInput input;
        TRY(fetch(blocks, start, AVRO_SYNC_SIZE, READ_SIZE, &input));
        const char *found =
            memmem(input.at, (size_t)(input.end - input.at), blocks->header.sync, AVRO_SYNC_SIZE);
        if (found) {
            blocks->next_block = start + (found - input.at) + AVRO_SYNC_SIZE;
            break;
        }
        start += input.end - input.at - (AVRO_SYNC_SIZE - 1);
    }
    return OK;
}

Status avro_blocks_peek(AvroBlocks *blocks, AvroBlock *out) {
    AvroInput input;
    TRY(fetch(blocks, blocks->next_block, 2 * (int64_t)VARINT_MOST_BYTES, READ_SIZE, &input));
    const char *start = input.at;
    if (avro_block_open(&input, &out->row_count, &out->size) != OK)
        return avro_blocks_blame(blocks);
    out->start = blocks->next_block + (input.at - start);
    if ((int64_t)out->size + AVRO_SYNC_SIZE > blocks->file.info.size - out->start)
        return raise_unreadable(blocks->ctx, blocks->file.info.path,
                                "it is cut off inside a block");
    return OK;
}

Status avro_blocks_take(AvroBlocks *blocks, AvroBlock block, Buffer *memory, Str *out) {
    AvroInput input;
    int64_t size = (int64_t)block.size + AVRO_SYNC_SIZE;
    TRY(fetch(blocks, block.start, size, READ_SIZE, &input));
    if (avro_block_unpack(&input, &blocks->header, block.size, &blocks->compressor, memory, out) !=
        OK)
        return avro_blocks_blame(blocks);
    blocks->next_block = block.start + size;
    return OK;
}
