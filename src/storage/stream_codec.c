// The names of the stream codecs, and compression with them.
#include "encoding/compression.h"
#include "storage/byte_stream.h"

#include <zlib.h>
#include <zstd.h>

enum { HADOOP_BLOCK_SIZE = 128 << 10 };

#define HADOOP_CODEC(name) "org.apache.hadoop.io.compress." name "Codec"

static const struct {
    StreamCodec codec;
    const char *name, *class_name, *extension;
} spellings[] = {
    {STREAM_PLAIN, "none", "uncompressed", ""},
    {STREAM_GZIP, "gzip", HADOOP_CODEC("Gzip"), ".gz"},
    {STREAM_DEFLATE, "deflate", HADOOP_CODEC("Deflate"), ".deflate"},
    {STREAM_BZIP2, "bzip2", HADOOP_CODEC("BZip2"), ".bz2"},
    {STREAM_ZSTD, "zstd", HADOOP_CODEC("ZStandard"), ".zst"},
    {STREAM_LZ4, "lz4", HADOOP_CODEC("Lz4"), ".lz4"},
    {STREAM_SNAPPY, "snappy", HADOOP_CODEC("Snappy"), ".snappy"},
    // Other names for the same.
    {STREAM_GZIP, "gzip", HADOOP_CODEC("Gzip"), ".gzip"},
    {STREAM_DEFLATE, "deflate", HADOOP_CODEC("Default"), ".deflate"},
    {STREAM_ZSTD, "zstd", HADOOP_CODEC("ZStandard"), ".zstd"},
};

StreamCodec stream_codec_of_path(const char *path) {
    const char *end = path + strcspn(path, path_is_web(path) ? "?#" : "");
    const char *extension = memrchr(path, '.', (size_t)(end - path));
    for (size_t i = 0; extension && i < COUNT_OF(spellings); i++)
        if (str_equal_ignoring_case((Str){extension, (size_t)(end - extension)},
                                    str_of(spellings[i].extension)))
            return spellings[i].codec;
    return STREAM_PLAIN;
}

Status stream_codec_find(Ctx *ctx, const char *name, StreamCodec *out) {
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        *out = spellings[i].codec;
        if (name_equal_ignoring_case(name, spellings[i].name) ||
            name_equal_ignoring_case(name, spellings[i].class_name))
            return OK;
    }
    return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT,
                    E_CODEC_NOT_AVAILABLE__WITH_AVAILABLE_CODECS_SUGGESTION,
                    "There is no codec named %s. Use none, gzip, deflate, bzip2, zstd, lz4 or "
                    "snappy.",
                    name);
}

const char *stream_codec_extension(StreamCodec codec) { return spellings[codec].extension; }

// Hadoop takes an empty block for the end of the file, so none is written.
static Status compress_blocks(Ctx *ctx, Codec codec, Str input, Text *out) {
    AUTO(Compressor) compressor = {0};
    AUTO(Buffer) memory = {0};
    for (size_t start = 0; start < input.length; start += HADOOP_BLOCK_SIZE) {
        Str block = str_slice(input, start, MIN(start + HADOOP_BLOCK_SIZE, input.length)), packed;
        TRY(compress_block(ctx, &compressor, codec, block, &memory, &packed));
        uint32_t sizes[] = {__builtin_bswap32((uint32_t)block.length),
                            __builtin_bswap32((uint32_t)packed.length)};
        text_append(out, (Str){(const char *)sizes, sizeof sizes});
        text_append(out, packed);
    }
    return OK;
}

// Returns the size, or zero if the library ran out of memory.
static size_t compress_member(StreamCodec codec, Str input, char *output, size_t room) {
    if (codec == STREAM_DEFLATE) {
        uLongf size = room;
        return compress((Bytef *)output, &size, (const Bytef *)input.data, input.length) == Z_OK
                   ? size
                   : 0;
    }
    ZSTD_CCtx *state = ZSTD_createCCtx();
    if (!state)
        return 0;
    ZSTD_CCtx_setParameter(state, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(state, output, room, input.data, input.length);
    ZSTD_freeCCtx(state);
    return ZSTD_isError(size) ? 0 : size;
}

Status stream_compress(Ctx *ctx, Arena *arena, StreamCodec codec, Str input, Str *out) {
    AUTO(Compressor) compressor = {0};
    AUTO(Buffer) memory = {0};
    Text blocks = {arena};
    size_t room = input.length + input.length / 64 + 1024;
    switch (codec) {
    case STREAM_PLAIN: *out = input; return OK;
    case STREAM_LZ4:
    case STREAM_SNAPPY:
        TRY(compress_blocks(ctx, codec == STREAM_LZ4 ? CODEC_LZ4_RAW : CODEC_SNAPPY, input,
                            &blocks));
        *out = text_str(&blocks);
        return OK;
    case STREAM_GZIP: TRY(compress_block(ctx, &compressor, CODEC_GZIP, input, &memory, out)); break;
    case STREAM_BZIP2:
        TRY(compress_block(ctx, &compressor, CODEC_BZIP2, input, &memory, out));
        break;
    default:
        TRY(buffer_reserve(ctx, &memory, room, 0));
        *out = (Str){memory.data, compress_member(codec, input, memory.data, room)};
        if (out->length == 0)
            return raise_out_of_memory(ctx, room);
    }
    out->data = arena_copy(arena, out->data, out->length);
    return OK;
}
