#include "sources/orc/stream.h"

#include "encoding/protobuf.h"
#include "encoding/varint.h"

enum { PLAIN_READ_SIZE = 128 << 10 };
// A small stream is first tried with less room than a whole chunk could take.
enum { LIKELY_RATIO = 8, LEAST_ROOM = 4096 };

Status orc_input_open(OrcInput *input, const OrcFooter *footer) {
    file_close(&input->file);
    input->footer = footer;
    return file_open_listed(input->ctx, &footer->file, &input->file);
}

void OrcInput_cleanup(OrcInput *input) {
    file_close(&input->file);
    compressor_free(&input->compressor);
    buffer_free(&input->packed);
}

void orc_stream_start(OrcStream *stream, OrcInput *input, FileRange range) {
    *stream = (OrcStream){input, range, .plain = stream->plain, .chunk = -1};
}

static Status read_next(OrcStream *stream, size_t size, void *into) {
    if ((int64_t)size > stream->range.size - stream->next)
        return raise_damaged_orc(stream->input, "a chunk runs past the end of its stream");
    int64_t offset = stream->range.offset + stream->next;
    stream->next += (int64_t)size;
    return file_read(stream->input->ctx, &stream->input->file, offset, size, into);
}

static Status add_stored(OrcStream *stream, size_t size) {
    TRY(buffer_reserve(stream->input->ctx, &stream->plain, stream->end + size + 1, stream->end));
    TRY(read_next(stream, size, (char *)stream->plain.data + stream->end));
    stream->end += size;
    return OK;
}

static Status add_packed(OrcStream *stream, size_t size) {
    OrcInput *input = stream->input;
    size_t most = input->footer->chunk_size, written;
    TRY(buffer_reserve(input->ctx, &input->packed, size + 1, 0));
    TRY(read_next(stream, size, input->packed.data));
    for (size_t room = MIN(LIKELY_RATIO * size + LEAST_ROOM, most);; room = most) {
        TRY(buffer_reserve(input->ctx, &stream->plain, stream->end + room, stream->end));
        room = MIN(stream->plain.capacity - stream->end, most);
        if (decompress_at_most(
                &input->compressor, input->footer->codec, (Str){input->packed.data, size},
                (char *)stream->plain.data + stream->end, room, &written) == UNPACKED)
            break;
        if (room == most)
            return raise_damaged_orc(input, "a chunk cannot be decompressed");
    }
    stream->end += written;
    return OK;
}

// Its header is twice its size, plus one if it is not compressed.
static Status add_chunk(OrcStream *stream) {
    uint32_t header = 0;
    stream->chunk = stream->next;
    stream->chunk_start = stream->end;
    TRY(read_next(stream, ORC_CHUNK_HEADER_SIZE, &header));
    return header & 1 ? add_stored(stream, header >> 1) : add_packed(stream, header >> 1);
}

Status orc_stream_load(OrcStream *stream, size_t wanted) {
    stream->end -= stream->at;
    if (stream->end > 0)
        memmove(stream->plain.data, (char *)stream->plain.data + stream->at, stream->end);
    stream->at = 0;
    while (stream->end < wanted && stream->next < stream->range.size) {
        size_t rest = (size_t)(stream->range.size - stream->next);
        TRY(stream->input->footer->codec == CODEC_NONE
                ? add_stored(stream, MIN(rest, MAX(wanted - stream->end, PLAIN_READ_SIZE)))
                : add_chunk(stream));
    }
    return OK;
}

Status orc_stream_take(OrcStream *stream, size_t size, const char **out) {
    Str bytes;
    TRY(orc_stream_peek(stream, size, &bytes));
    if (bytes.length < size)
        return raise_damaged_orc(stream->input, "a stream ends before its values do");
    *out = bytes.data;
    stream->at += size;
    return OK;
}

Status orc_take_position(const OrcInput *input, Str *positions, uint64_t *out) {
    return varint_take_from(positions, out) ? OK
                                            : raise_damaged_orc(input, "a row index is too short");
}

Status orc_stream_seek(OrcStream *stream, Str *positions) {
    OrcInput *input = stream->input;
    uint64_t offset, skipped = 0;
    TRY(orc_take_position(input, positions, &offset));
    if (input->footer->codec != CODEC_NONE)
        TRY(orc_take_position(input, positions, &skipped));
    if (offset > (uint64_t)stream->range.size || skipped > input->footer->chunk_size)
        return raise_damaged_orc(input, "a row index points outside its stream");
    if ((int64_t)offset == stream->chunk) {
        stream->at = stream->chunk_start;
    } else {
        orc_stream_start(stream, input, stream->range);
        stream->next = (int64_t)offset;
    }
    return orc_stream_take(stream, skipped, &(const char *){0});
}

Status orc_read_whole(OrcInput *input, Arena *arena, FileRange range, Str *out) {
    OrcStream stream = {0};
    orc_stream_start(&stream, input, range);
    Status status = orc_stream_peek(&stream, SIZE_MAX, out);
    char *copy = status == OK ? arena_reserve(input->ctx, arena, out->length) : NULL;
    if (copy)
        copy_bytes(copy, out->data, out->length);
    out->data = copy;
    buffer_free(&stream.plain);
    return copy ? OK : FAILED;
}
