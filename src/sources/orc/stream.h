// The bytes of one stream of an ORC file, read and decompressed a chunk at a time.
#pragma once

#include "sources/orc/footer.h"

// One thread's hold on a file. It starts as zeros, but for `ctx`, and may open one after another.
typedef struct {
    Ctx *ctx;
    const OrcFooter *footer;
    File file;
    Compressor compressor;
    Buffer packed;
} OrcInput;

Status orc_input_open(OrcInput *input, const OrcFooter *footer);
void OrcInput_cleanup(OrcInput *input);

static inline Status raise_damaged_orc(const OrcInput *input, const char *problem) {
    return raise_unreadable(input->ctx, input->footer->file.path, problem);
}

typedef struct {
    OrcInput *input;
    FileRange range;
    int64_t next; // in the range, of the first byte that was not read
    Buffer plain;
    size_t at, end; // in `plain`, of the bytes at hand; MEMORY_PADDING follows them
    // The latest chunk's place in the range, and in `plain`.
    int64_t chunk;
    size_t chunk_start;
} OrcStream;

// The stream is zeros, or was used before.
void orc_stream_start(OrcStream *stream, OrcInput *input, FileRange range);
Status orc_stream_load(OrcStream *stream, size_t wanted);

// Gives all the bytes at hand, without taking them: `wanted` or more, unless the stream ends first.
// They last until the next call.
INLINE Status orc_stream_peek(OrcStream *stream, size_t wanted, Str *out) {
    if (unlikely(stream->end - stream->at < wanted && stream->next < stream->range.size))
        TRY(orc_stream_load(stream, wanted));
    *out = (Str){stream->plain.data ? (const char *)stream->plain.data + stream->at : "",
                 stream->end - stream->at};
    return OK;
}

// Takes exactly `size` bytes.
Status orc_stream_take(OrcStream *stream, size_t size, const char **out);
// Takes the next of a row index's positions, which are varints.
Status orc_take_position(const OrcInput *input, Str *positions, uint64_t *out);
// Goes to where the next of them say.
Status orc_stream_seek(OrcStream *stream, Str *positions);
Status orc_read_whole(OrcInput *input, Arena *arena, FileRange range, Str *out);
