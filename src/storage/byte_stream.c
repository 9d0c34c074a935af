#include "storage/byte_stream.h"

#include "encoding/snappy.h"

#include <bzlib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum { INPUT_SIZE = 256 << 10, MOST_STEP_BYTES = 1 << 30, MOST_HADOOP_BLOCK = 256 << 20 };
enum { GZIP_FRAMING = 16 };

typedef struct {
    char *next;
    size_t size;
} Room;

typedef enum { MEMBER_GOES_ON, MEMBER_ENDED, MEMBER_DAMAGED } Step;

static Status raise_damaged(const ByteStream *stream, bool is_cut_short) {
    return raise_unreadable(stream->ctx, stream->file->info.path,
                            is_cut_short ? "its compressed data is cut short"
                                         : "its compressed data is damaged, or is not of the kind "
                                           "that the file's name says");
}

static Status take_bytes(ByteStream *stream, size_t size, void *into) {
    if ((int64_t)size > stream->end - stream->next)
        return raise_damaged(stream, true);
    stream->next += (int64_t)size;
    return size > 0 ? file_read(stream->ctx, stream->file, stream->next - (int64_t)size, size, into)
                    : OK;
}

static Status take_input(ByteStream *stream, size_t size) {
    TRY(buffer_reserve(stream->ctx, &stream->packed, size, 0));
    stream->input = (Str){stream->packed.data, size};
    return take_bytes(stream, size, stream->packed.data);
}

// ---- Streams of members

static bool member_open(ByteStream *stream) {
    if (stream->codec == STREAM_ZSTD)
        return (stream->decoder = ZSTD_createDCtx()) != NULL;
    if (stream->codec == STREAM_BZIP2)
        return BZ2_bzDecompressInit(stream->decoder = heap_allocate(sizeof(bz_stream)), 0, 0) ==
               BZ_OK;
    return inflateInit2(stream->decoder = heap_allocate(sizeof(z_stream)),
                        MAX_WBITS + (stream->codec == STREAM_GZIP ? GZIP_FRAMING : 0)) == Z_OK;
}

static void member_close(ByteStream *stream) {
    if (stream->codec == STREAM_ZSTD) {
        ZSTD_freeDCtx(stream->decoder);
    } else if (stream->decoder) {
        if (stream->codec == STREAM_BZIP2)
            BZ2_bzDecompressEnd(stream->decoder);
        else
            inflateEnd(stream->decoder);
        free(stream->decoder);
    }
    stream->decoder = NULL;
}

static Step step_zlib(z_stream *state, Str *input, Room *room) {
    state->next_in = (Bytef *)input->data, state->avail_in = (uInt)input->length;
    state->next_out = (Bytef *)room->next, state->avail_out = (uInt)room->size;
    int result = inflate(state, Z_NO_FLUSH);
    *input = (Str){(const char *)state->next_in, state->avail_in};
    *room = (Room){(char *)state->next_out, state->avail_out};
    return result == Z_STREAM_END                    ? MEMBER_ENDED
           : result == Z_OK || result == Z_BUF_ERROR ? MEMBER_GOES_ON
                                                     : MEMBER_DAMAGED;
}

static Step step_bzip2(bz_stream *state, Str *input, Room *room) {
    state->next_in = (char *)input->data, state->avail_in = (unsigned)input->length;
    state->next_out = room->next, state->avail_out = (unsigned)room->size;
    int result = BZ2_bzDecompress(state);
    *input = (Str){state->next_in, state->avail_in};
    *room = (Room){state->next_out, state->avail_out};
    return result == BZ_STREAM_END ? MEMBER_ENDED
           : result == BZ_OK       ? MEMBER_GOES_ON
                                   : MEMBER_DAMAGED;
}

static Step step_zstd(ZSTD_DCtx *state, Str *input, Room *room) {
    ZSTD_inBuffer from = {input->data, input->length};
    ZSTD_outBuffer to = {room->next, room->size};
    size_t result = ZSTD_decompressStream(state, &to, &from);
    *input = str_slice(*input, from.pos, input->length);
    *room = (Room){room->next + to.pos, room->size - to.pos};
    return result == 0 ? MEMBER_ENDED : ZSTD_isError(result) ? MEMBER_DAMAGED : MEMBER_GOES_ON;
}

static Status read_members(ByteStream *stream, Room *room) {
    while (room->size > 0) {
        TRY(check_limits(stream->ctx));
        if (stream->input.length == 0 && stream->next < stream->end)
            TRY(take_input(stream, (size_t)MIN(stream->end - stream->next, INPUT_SIZE)));
        bool is_starved = stream->input.length == 0;
        if (!stream->decoder && is_starved)
            break;
        if (!stream->decoder && !member_open(stream))
            return raise_out_of_memory(stream->ctx, INPUT_SIZE);
        size_t room_before = room->size;
        Step step = stream->codec == STREAM_ZSTD ? step_zstd(stream->decoder, &stream->input, room)
                    : stream->codec == STREAM_BZIP2
                        ? step_bzip2(stream->decoder, &stream->input, room)
                        : step_zlib(stream->decoder, &stream->input, room);
        if (step == MEMBER_ENDED)
            member_close(stream);
        else if (step == MEMBER_DAMAGED || (is_starved && room->size == room_before))
            return raise_damaged(stream, step != MEMBER_DAMAGED);
    }
    return OK;
}

// ---- Hadoop's blocks: a plain size, and then chunks that each have their compressed size

static Status take_size(ByteStream *stream, size_t *out) {
    uint32_t size = 0;
    TRY(take_bytes(stream, sizeof size, &size));
    *out = __builtin_bswap32(size);
    return *out > MOST_HADOOP_BLOCK ? raise_damaged(stream, false) : OK;
}

static Status decode_chunk(ByteStream *stream) {
    size_t size;
    TRY(take_size(stream, &size));
    TRY(take_input(stream, size));
    TRY(buffer_reserve(stream->ctx, &stream->block, stream->block_rest, 0));
    Str input = stream->input;
    bool is_sound;
    if (stream->codec == STREAM_LZ4) {
        int written = LZ4_decompress_safe(input.data, stream->block.data, (int)input.length,
                                          (int)stream->block_rest);
        is_sound = written >= 0;
        size = (size_t)written;
    } else {
        is_sound = snappy_uncompressed_length(input.data, input.length, &size) == SNAPPY_OK &&
                   size <= stream->block_rest && snappy_decode(input, stream->block.data, size);
    }
    if (!is_sound)
        return raise_damaged(stream, false);
    stream->block_rest -= size;
    stream->output = (Str){stream->block.data, size};
    return OK;
}

static Status read_blocks(ByteStream *stream, Room *room) {
    while (room->size > 0) {
        size_t size = MIN(room->size, stream->output.length);
        if (size > 0) {
            memcpy(room->next, stream->output.data, size);
            *room = (Room){room->next + size, room->size - size};
            stream->output = str_slice(stream->output, size, stream->output.length);
        } else if (stream->block_rest > 0) {
            TRY(decode_chunk(stream));
        } else if (stream->next < stream->end) {
            TRY(take_size(stream, &stream->block_rest));
        } else {
            break;
        }
    }
    return OK;
}

Status byte_stream_read(ByteStream *stream, char *into, size_t room, size_t *size) {
    assert(room <= MOST_STEP_BYTES);
    if (stream->codec == STREAM_PLAIN) {
        *size = (size_t)MIN((int64_t)room, stream->end - stream->next);
        return take_bytes(stream, *size, into);
    }
    Room rest = {into, room};
    TRY(stream->codec >= STREAM_LZ4 ? read_blocks(stream, &rest) : read_members(stream, &rest));
    *size = room - rest.size;
    return OK;
}

void byte_stream_close(ByteStream *stream) {
    member_close(stream);
    buffer_free(&stream->packed);
    buffer_free(&stream->block);
    *stream = (ByteStream){0};
}
