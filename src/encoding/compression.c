#include "encoding/compression.h"

#include "encoding/lzo.h"
#include "encoding/snappy.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <bzlib.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzma.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { GZIP_LEVEL = 6, BROTLI_LEVEL = 1, ZSTD_LEVEL = 3, BZIP2_LEVEL = 9, XZ_LEVEL = 6 };
enum { XZ_MOST_MEMORY = 80 << 20 }; // what its highest level needs to decode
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
        input = str_from(input, read);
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
    *out = load_big_32(input->data);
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
        input = str_from(input, piece);
        output += written;
        size -= (size_t)written;
        block -= (size_t)written;
    }
    return true;
}

static Unpacking outcome(bool is_done, bool lacks_room) {
    return is_done ? UNPACKED : lacks_room ? UNPACK_NEEDS_ROOM : UNPACK_INVALID;
}

static Unpacking unpack_snappy(Str input, char *output, size_t *size) {
    size_t room = *size;
    if (snappy_uncompressed_length(input.data, input.length, size) != SNAPPY_OK)
        return UNPACK_INVALID;
    return outcome(*size <= room && snappy_decode(input, output, *size), *size > room);
}

static Unpacking unpack_deflate(Compressor *compressor, Str input, char *output, size_t *size) {
    if (!compressor->inflater && !(compressor->inflater = libdeflate_alloc_decompressor()))
        return UNPACK_INVALID;
    enum libdeflate_result result = libdeflate_deflate_decompress(
        compressor->inflater, input.data, input.length, output, *size, size);
    return outcome(result == LIBDEFLATE_SUCCESS, result == LIBDEFLATE_INSUFFICIENT_SPACE);
}

static Unpacking unpack_zstd(Compressor *compressor, Str input, char *output, size_t *size) {
    if (!compressor->zstd_reader && !(compressor->zstd_reader = ZSTD_createDCtx()))
        return UNPACK_INVALID;
    *size = ZSTD_decompressDCtx(compressor->zstd_reader, output, *size, input.data, input.length);
    return outcome(!ZSTD_isError(*size), ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall);
}

static Unpacking unpack_bzip2(Str input, char *output, size_t *size) {
    unsigned written = (unsigned)MIN(*size, UINT32_MAX);
    int result = BZ2_bzBuffToBuffDecompress(output, &written, (char *)input.data,
                                            (unsigned)MIN(input.length, UINT32_MAX), 0, 0);
    *size = written;
    return outcome(result == BZ_OK, result == BZ_OUTBUFF_FULL);
}

static Unpacking unpack_xz(Str input, char *output, size_t *size) {
    size_t room = *size;
    *size = 0;
    lzma_ret result =
        lzma_stream_buffer_decode(&(uint64_t){XZ_MOST_MEMORY}, 0, NULL, (const uint8_t *)input.data,
                                  &(size_t){0}, input.length, (uint8_t *)output, size, room);
    return outcome(result == LZMA_OK, result == LZMA_BUF_ERROR);
}

Unpacking decompress_at_most(Compressor *compressor, Codec codec, Str input, void *output,
                             size_t room, size_t *size) {
    *size = room;
    switch (codec) {
    case CODEC_NONE:
        *size = input.length;
        copy_bytes(output, input.data, MIN(room, input.length));
        return outcome(input.length <= room, true);
    case CODEC_SNAPPY: return unpack_snappy(input, output, size);
    case CODEC_BROTLI:
        return outcome(BrotliDecoderDecompress(input.length, (const uint8_t *)input.data, size,
                                               output) == BROTLI_DECODER_RESULT_SUCCESS,
                       false);
    case CODEC_ZSTD: return unpack_zstd(compressor, input, output, size);
    case CODEC_LZ4_RAW:
        *size = (size_t)decompress_lz4(input, output, room);
        return outcome(*size <= room, false);
    case CODEC_DEFLATE: return unpack_deflate(compressor, input, output, size);
    case CODEC_BZIP2: return unpack_bzip2(input, output, size);
    case CODEC_XZ: return unpack_xz(input, output, size);
    case CODEC_LZO: return outcome(lzo_decode(input, output, room, size), false);
    default: return UNPACK_INVALID;
    }
}

bool decompress_block(Compressor *compressor, Codec codec, Str input, void *output, size_t size) {
    if (codec == CODEC_GZIP)
        return decompress_gzip(compressor, input, output, size);
    if (codec == CODEC_LZ4_HADOOP) // some writers gave this name to raw blocks
        return decompress_hadoop_lz4(input, output, size) ||
               decompress_lz4(input, output, size) == (int64_t)size;
    size_t written;
    return decompress_at_most(compressor, codec, input, output, size, &written) == UNPACKED &&
           written == size;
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

static size_t compress_bzip2(Str input, char *output, size_t room) {
    unsigned size = (unsigned)room;
    return room == size &&
                   BZ2_bzBuffToBuffCompress(output, &size, (char *)input.data,
                                            (unsigned)input.length, BZIP2_LEVEL, 0, 0) == BZ_OK
               ? size
               : 0;
}

// A dictionary larger than the input would only take memory and time to clear.
static size_t compress_xz(int level, Str input, char *output, size_t room) {
    lzma_options_lzma options;
    if (lzma_lzma_preset(&options, (uint32_t)level))
        return 0;
    options.dict_size = (uint32_t)MIN(options.dict_size, MAX(input.length, LZMA_DICT_SIZE_MIN));
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN}};
    size_t size = 0;
    return lzma_stream_buffer_encode(filters, LZMA_CHECK_CRC64, NULL, (const uint8_t *)input.data,
                                     input.length, (uint8_t *)output, &size, room) == LZMA_OK
               ? size
               : 0;
}

static int level_or(const Compressor *compressor, int usual) {
    return compressor->has_level ? compressor->level : usual;
}

// Returns the size, or zero if the library ran out of memory.
static size_t compress_into(Compressor *compressor, Codec codec, Str input, char *output,
                            size_t room) {
    switch (codec) {
    case CODEC_SNAPPY:
        return snappy_compress(input.data, input.length, output, &room) == SNAPPY_OK ? room : 0;
    case CODEC_GZIP:
    case CODEC_DEFLATE:
        if (!compressor->deflater &&
            !(compressor->deflater = libdeflate_alloc_compressor(level_or(compressor, GZIP_LEVEL))))
            return 0;
        return (codec == CODEC_GZIP ? libdeflate_gzip_compress : libdeflate_deflate_compress)(
            compressor->deflater, input.data, input.length, output, room);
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
                                        input.length, level_or(compressor, ZSTD_LEVEL));
        return ZSTD_isError(size) ? 0 : size;
    }
    case CODEC_BZIP2: return compress_bzip2(input, output, room);
    case CODEC_XZ: return compress_xz(level_or(compressor, XZ_LEVEL), input, output, room);
    case CODEC_LZO: return lzo_encode(input, output);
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
