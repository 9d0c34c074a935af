// A file's bytes in order, decompressed as its name says; and the writing of such bytes.
#pragma once

#include "storage/storage.h"

typedef enum {
    STREAM_PLAIN,
    STREAM_GZIP,
    STREAM_DEFLATE, // zlib's framing
    STREAM_BZIP2,
    STREAM_ZSTD,
    STREAM_LZ4, // these two in Hadoop's blocks
    STREAM_SNAPPY,
} StreamCodec;

StreamCodec stream_codec_of_path(const char *path);
// By Spark's short name or Hadoop's class name.
Status stream_codec_find(Ctx *ctx, const char *name, StreamCodec *out);
const char *stream_codec_extension(StreamCodec codec);
// Gives a whole member, in `arena`. Members that follow one another read as one stream.
Status stream_compress(Ctx *ctx, Arena *arena, StreamCodec codec, Str input, Str *out);

// Set the first five, and leave the rest zero. Only a plain file may be read in part.
typedef struct {
    Ctx *ctx;
    const File *file;
    StreamCodec codec;
    int64_t next, end;
    void *decoder; // the library's, while a member is open
    Buffer packed, block;
    Str input, output; // what is left of each of those
    size_t block_rest; // of Hadoop's block, still to be decoded
} ByteStream;

// Gives fewer bytes than there is room for only at the end. A stream that is damaged, cut short or
// followed by anything else is an error.
Status byte_stream_read(ByteStream *stream, char *into, size_t room, size_t *size);
void byte_stream_close(ByteStream *stream);
