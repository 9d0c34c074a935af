#include "sources/arrow/index.h"

#include "sources/source_cache.h"

enum { MAGIC_SIZE = sizeof ARROW_MAGIC - 1, TRAILER_SIZE = sizeof(uint32_t) + MAGIC_SIZE };

static Status check_range(Ctx *ctx, const File *file, int64_t offset, int64_t size) {
    return offset < 0 || size < 0 || size > file->info.size - offset
               ? raise_damaged_arrow(ctx, "it is cut short")
               : OK;
}

static Status read_range(Ctx *ctx, Arena *arena, const File *file, int64_t offset, int64_t size,
                         Str *out) {
    TRY(check_range(ctx, file, offset, size));
    char *bytes = arena_reserve(ctx, arena, (size_t)size);
    *out = (Str){bytes, (size_t)size};
    return !bytes ? FAILED : size > 0 ? file_read(ctx, file, offset, (size_t)size, bytes) : OK;
}

Status arrow_block_read(Ctx *ctx, const File *file, ArrowBlock block, FlatBuffer *metadata,
                        Str *body) {
    Str message;
    TRY(read_range(ctx, ctx->arena, file, block.offset, block.metadata_size, &message));
    if (message.length < ARROW_PREFIX_SIZE || load_32(message.data) != ARROW_CONTINUATION)
        return raise_damaged_arrow(ctx, "a message does not start with its marker");
    *metadata = (FlatBuffer){str_slice(message, ARROW_PREFIX_SIZE, message.length)};
    return read_range(ctx, ctx->arena, file, block.offset + block.metadata_size, block.body_size,
                      body);
}

static ArrowBlockList list_blocks(Arena *arena, FlatTable footer, size_t field) {
    FlatVector words = flat_vector(footer, field, sizeof(ArrowBlock));
    ArrowBlockList blocks = {0};
    for (size_t i = 0; i < words.count; i++)
        list_push(arena, &blocks,
                  (ArrowBlock){flat_vector_word(words, 3 * i),
                               (int32_t)flat_vector_word(words, 3 * i + 1),
                               flat_vector_word(words, 3 * i + 2)});
    return blocks;
}

static Status index_file(Ctx *ctx, Arena *arena, const File *file, ArrowIndex *index) {
    int64_t end = file->info.size - TRAILER_SIZE;
    Str trailer;
    TRY(read_range(ctx, arena, file, end, TRAILER_SIZE, &trailer));
    if (!str_ends_with(trailer, STR(ARROW_MAGIC)))
        return raise_damaged_arrow(ctx, "it is cut short");
    int64_t size = load_32(trailer.data);
    TRY(read_range(ctx, arena, file, end - size, size, &index->schema_bytes));
    FlatBuffer footer = {index->schema_bytes};
    index->dictionaries = list_blocks(arena, flat_root(&footer), ARROW_FOOTER_DICTIONARIES);
    index->batches = list_blocks(arena, flat_root(&footer), ARROW_FOOTER_BATCHES);
    return footer.is_damaged ? raise_damaged_arrow(ctx, "its footer points outside itself") : OK;
}

static Status index_stream(Ctx *ctx, Arena *arena, const File *file, ArrowIndex *index) {
    index->is_stream = true;
    for (int64_t offset = 0; offset < file->info.size;) {
        Str prefix;
        FlatBuffer metadata = {0};
        TRY(check_limits(ctx));
        TRY(read_range(ctx, arena, file, offset, ARROW_PREFIX_SIZE, &prefix));
        if (load_32(prefix.data) != ARROW_CONTINUATION)
            return raise_damaged_arrow(ctx, "a message does not start with its marker");
        int64_t size = load_32(prefix.data + 4);
        if (size == 0)
            break;
        TRY(read_range(ctx, arena, file, offset + ARROW_PREFIX_SIZE, size, &metadata.bytes));
        ArrowBlock block = {offset, ARROW_PREFIX_SIZE + size,
                            flat_integer(flat_root(&metadata), ARROW_MESSAGE_BODY_SIZE, 8, 0)};
        if (offset == 0)
            index->schema_bytes = metadata.bytes;
        else
            list_push(arena, &index->batches, block);
        TRY(check_range(ctx, file, offset + block.metadata_size, block.body_size));
        offset += block.metadata_size + block.body_size;
    }
    return OK;
}

static Status load_index(Ctx *ctx, Arena *arena, const FileInfo *listed, void **out) {
    AUTO(File) file = {0};
    Str head;
    ArrowIndex *index = *out = NEW_ARRAY(arena, ArrowIndex, 1);
    TRY(file_open_listed(ctx, listed, &file));
    TRY(read_range(ctx, arena, &file, 0, MAGIC_SIZE, &head));
    return str_equal(head, STR(ARROW_MAGIC)) ? index_file(ctx, arena, &file, index)
                                             : index_stream(ctx, arena, &file, index);
}

Status arrow_index_get(Ctx *ctx, const FileTable *table, const FileInfo *file, ArrowIndex **out) {
    return source_cache_get(ctx, table->cache, file, load_index, (void **)out);
}

Status arrow_index_schema(Ctx *ctx, const ArrowIndex *index, ArrowColumn *root) {
    FlatBuffer bytes = {index->schema_bytes};
    FlatTable outer = flat_root(&bytes);
    if (index->is_stream && flat_integer(outer, ARROW_MESSAGE_KIND, 1, 0) != ARROW_HEADER_SCHEMA)
        return raise_damaged_arrow(ctx, "it does not begin with a schema");
    return arrow_schema_read(
        ctx, flat_table(outer, index->is_stream ? ARROW_MESSAGE_HEADER : ARROW_FOOTER_SCHEMA), true,
        root);
}
