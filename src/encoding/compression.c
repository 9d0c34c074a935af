#include "encoding/compression.h"

#include "encoding/snappy.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

enum { GZIP_LEVEL = 6, BROTLI_LEVEL = 1, ZSTD_LEVEL = 3 };
enum { HADOOP_BLOCK_SIZE = 128 << 10, HADOOP_HEADER_SIZE = 8 };

void compressor_free(Compressor *compressor) {
    libdeflate_free_decompressor(compressor->inflater);
    libdeflate_free_compressor(compressor->deflater);
    ZSTD_freeDCtx(compressor->zstd_reader);
    ZSTD_freeCCtx(compressor->zstd_writer);
    *compressor = (Compressor){0};
}

// There may be several members, one after another.
static bool decompress_gzip(Compressor *compressor, Str input, char *output, size_t size) {
    if (!compressor->inflater && !(compressor->inflater = libdeflate_alloc_decompressor()))
        return false;
    while (size > 0) {
        size_t read, written;
        if (libdeflate_gzip_decompress_ex(compressor->inflater, input.data, input.length, output,
                                          size, &read, &written) != LIBDEFLATE_SUCCESS)
            return false;
        input = str_slice(input, read, input.length);
        output += written;
        size -= written;
    }
    return true;
}

static int decompress_lz4(Str input, char *output, size_t room) {
    if (input.length > INT32_MAX || room > INT32_MAX)
        return -1;
    return LZ4_decompress_safe(input.data, output, (int)input.length, (int)room);
}

static bool take_hadoop_size(Str *input, size_t *out) {
    if (input->length < sizeof(uint32_t))
        return false;
    *out = __builtin_bswap32(load_32(input->data));
    *input = str_slice(*input, sizeof(uint32_t), input->length);
    return true;
}

// Each block has its plain size, and then pieces that each have their compressed size.
static bool decompress_hadoop_lz4(Str input, char *output, size_t size) {
    for (size_t block = 0, piece; size > 0;) {
        if ((block == 0 && !take_hadoop_size(&input, &block)) || block > size ||
            !take_hadoop_size(&input, &piece) || piece > input.length)
            return false;
        int written = decompress_lz4(str_slice(input, 0, piece), output, block);
        if (written < 0)
            return false;
        input = str_slice(input, piece, input.length);
        output += written;
        size -= (size_t)written;
        block -= (size_t)written;
    }
    return true;
}

bool decompress_block(Compressor *compressor, Codec codec, Str input, void *output, size_t size) {
    size_t written = size;
    switch (codec) {
    case CODEC_NONE: copy_bytes(output, input.data, MIN(size, input.length)); break;
    case CODEC_SNAPPY: return snappy_decode(input, output, size);
    case CODEC_GZIP: return decompress_gzip(compressor, input, output, size);
    case CODEC_BROTLI:
        return BrotliDecoderDecompress(input.length, (const uint8_t *)input.data, &written,
                                       output) == BROTLI_DECODER_RESULT_SUCCESS &&
               written == size;
    case CODEC_ZSTD:
        if (!compressor->zstd_reader && !(compressor->zstd_reader = ZSTD_createDCtx()))
            return false;
        return ZSTD_decompressDCtx(compressor->zstd_reader, output, size, input.data,
                                   input.length) == size;
    case CODEC_LZ4_HADOOP: // some writers gave this name to raw blocks
        return decompress_hadoop_lz4(input, output, size) ||
               decompress_lz4(input, output, size) == (int64_t)size;
    case CODEC_LZ4_RAW: return decompress_lz4(input, output, size) == (int64_t)size;
    }
    return input.length == size;
}

static size_t compress_lz4(Str input, char *output, size_t room) {
    return (size_t)LZ4_compress_default(input.data, output, (int)input.length,
                                        (int)MIN(room, INT32_MAX));
}

static size_t compress_hadoop_lz4(Str input, char *output, size_t room) {
    size_t size = 0, start = 0;
    do {
        Str block = str_slice(input, start, MIN(start + HADOOP_BLOCK_SIZE, input.length));
        size_t written = compress_lz4(block, output + size + HADOOP_HEADER_SIZE,
                                      room - size - HADOOP_HEADER_SIZE);
        uint32_t header[] = {__builtin_bswap32((uint32_t)block.length),
                             __builtin_bswap32((uint32_t)written)};
        memcpy(output + size, header, sizeof header);
        size += sizeof header + written;
        start += block.length;
    } while (start < input.length);
    return size;
}

// Returns the size, or zero if the library ran out of memory.
static size_t compress_into(Compressor *compressor, Codec codec, Str input, char *output,
                            size_t room) {
    switch (codec) {
    case CODEC_SNAPPY:
        return snappy_compress(input.data, input.length, output, &room) == SNAPPY_OK ? room : 0;
    case CODEC_GZIP:
        if (!compressor->deflater &&
            !(compressor->deflater = libdeflate_alloc_compressor(GZIP_LEVEL)))
            return 0;
        return libdeflate_gzip_compress(compressor->deflater, input.data, input.length, output,
                                        room);
    case CODEC_BROTLI:
        return BrotliEncoderCompress(BROTLI_LEVEL, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC,
                                     input.length, (const uint8_t *)input.data, &room,
                                     (uint8_t *)output)
                   ? room
                   : 0;
    case CODEC_ZSTD: {
        if (!compressor->zstd_writer && !(compressor->zstd_writer = ZSTD_createCCtx()))
            return 0;
        size_t size = ZSTD_compressCCtx(compressor->zstd_writer, output, room, input.data,
                                        input.length, ZSTD_LEVEL);
        return ZSTD_isError(size) ? 0 : size;
    }
    case CODEC_LZ4_HADOOP: return compress_hadoop_lz4(input, output, room);
    default: return compress_lz4(input, output, room);
    }
}

Status compress_block(Ctx *ctx, Compressor *compressor, Codec codec, Str input, Buffer *memory,
                      Str *out) {
    *out = input;
    if (codec == CODEC_NONE)
        return OK;
    size_t room = input.length + input.length / 6 + 1024; // Snappy's worst case is the worst
    TRY(buffer_reserve(ctx, memory, room, 0));
    *out = (Str){memory->data, compress_into(compressor, codec, input, memory->data, room)};
    return out->length > 0 ? OK : raise_out_of_memory(ctx, room);
}
