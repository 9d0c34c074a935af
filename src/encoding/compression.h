// Compression of whole blocks whose size is known.
#pragma once

#include "base/context.h"

typedef enum {
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_BROTLI,
    CODEC_ZSTD,
    CODEC_LZ4_RAW,
    CODEC_LZ4_HADOOP, // blocks behind two big-endian sizes
} Codec;

// The libraries' working memory, made when first needed, for one thread. It starts as zeros.
typedef struct {
    struct libdeflate_decompressor *inflater;
    struct libdeflate_compressor *deflater;
    struct ZSTD_DCtx_s *zstd_reader;
    struct ZSTD_CCtx_s *zstd_writer;
} Compressor;

void compressor_free(Compressor *compressor);

// False unless `input` is valid and holds exactly `size` bytes. Both need MEMORY_PADDING.
bool decompress_block(Compressor *compressor, Codec codec, Str input, void *output, size_t size);
// `out` points into `memory`, or is the input itself.
Status compress_block(Ctx *ctx, Compressor *compressor, Codec codec, Str input, Buffer *memory,
                      Str *out);
