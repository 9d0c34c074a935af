// Compression of whole blocks.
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
    CODEC_DEFLATE,    // with no framing
    CODEC_BZIP2,
    CODEC_XZ,
    CODEC_LZO,
} Codec;

// The libraries' working memory, made when first needed, for one thread. It starts as zeros.
typedef struct {
    struct libdeflate_decompressor *inflater;
    struct libdeflate_compressor *deflater;
    struct ZSTD_DCtx_s *zstd_reader;
    struct ZSTD_CCtx_s *zstd_writer;
    bool has_level; // otherwise each codec has its usual one
    int level;
} Compressor;

void compressor_free(Compressor *compressor);
static inline void Compressor_cleanup(Compressor *compressor) { compressor_free(compressor); }

// False unless `input` is valid and holds exactly `size` bytes. Both need MEMORY_PADDING.
bool decompress_block(Compressor *compressor, Codec codec, Str input, void *output, size_t size);

typedef enum { UNPACKED, UNPACK_INVALID, UNPACK_NEEDS_ROOM } Unpacking;

// The same for a block whose size is not known. LZ4 and LZO report a lack of room as invalid, and
// gzip and Hadoop's LZ4 are not for this.
Unpacking decompress_at_most(Compressor *compressor, Codec codec, Str input, void *output,
                             size_t room, size_t *size);
// `out` points into `memory`, or is the input itself.
Status compress_block(Ctx *ctx, Compressor *compressor, Codec codec, Str input, Buffer *memory,
                      Str *out);
