#include "streaming/frames.h"

#include "storage/whole_files.h"

#include <libdeflate.h>

// Raise the version whenever an older program would misread what is written, and go on reading the
// earlier ones: tests/data/stored has a sample of each.
#define FORMAT_NAME "Firesteel checkpoint v"
#define FORMAT_VERSION "1"
#define FIRST_LINE FORMAT_NAME FORMAT_VERSION "\n"

enum { HEADER_SIZE = 8 };

// ---- Writing

FrameWriter frames_create(Ctx *ctx, const char *path) {
    return (FrameWriter){ctx, path, {ctx->arena}};
}

static Status add_bytes(FrameWriter *writer, const void *bytes, size_t size) {
    TRY(buffer_reserve(writer->ctx, &writer->file, writer->size + size, writer->size));
    copy_bytes((char *)writer->file.data + writer->size, bytes, size);
    writer->size += size;
    return OK;
}

Status frames_end_frame(FrameWriter *writer) {
    Str frame = text_str(&writer->frame);
    if (frame.length > UINT32_MAX)
        return raise_error(writer->ctx, E_CANNOT_WRITE_STATE_STORE__CANNOT_COMMIT,
                           "One piece of the checkpoint would be larger than 4 GiB.");
    writer->checksum = libdeflate_crc32(writer->checksum, frame.data, frame.length);
    uint32_t header[] = {(uint32_t)frame.length, writer->checksum};
    if (writer->size == 0)
        TRY(add_bytes(writer, FIRST_LINE, STR(FIRST_LINE).length));
    TRY(add_bytes(writer, header, sizeof header));
    writer->frame.length = 0;
    return add_bytes(writer, frame.data, frame.length);
}

Status frames_publish(FrameWriter *writer) {
    bool is_first;
    TRY(frames_end_frame(writer));
    TRY(storage_put_new(writer->ctx, writer->path, (Str){writer->file.data, writer->size},
                        &is_first));
    return is_first ? OK
                    : raise_error(writer->ctx, E_CONCURRENT_STREAM_LOG_UPDATE,
                                  "Another run has written %s. Two runs cannot share a checkpoint.",
                                  writer->path);
}

// ---- Reading

Status raise_damaged(const FrameReader *reader, const char *problem) {
    return raise_error(reader->ctx, E_CANNOT_LOAD_STATE_STORE__CANNOT_READ_CHECKPOINT,
                       "The checkpoint file %s is damaged: %s. Nothing was changed.",
                       reader->file.info.path, problem);
}

static Status read_bytes(FrameReader *reader, size_t size, Str *out) {
    if (size > (size_t)(reader->file.info.size - reader->position))
        return raise_damaged(reader, "it ends too soon");
    TRY(buffer_reserve(reader->ctx, &reader->buffer, MAX(size, 1), 0));
    TRY(file_read(reader->ctx, &reader->file, reader->position, size, reader->buffer.data));
    reader->position += (int64_t)size;
    *out = (Str){reader->buffer.data, size};
    return OK;
}

static Status check_first_line(FrameReader *reader) {
    enum { MOST_LINE_BYTES = 32 };
    Ctx *ctx = reader->ctx;
    const char *path = reader->file.info.path;
    Str start;
    TRY(read_bytes(reader, (size_t)MIN(reader->file.info.size, MOST_LINE_BYTES), &start));
    reader->position = (int64_t)STR(FIRST_LINE).length;
    if (str_starts_with(start, STR(FIRST_LINE)))
        return OK;
    if (str_starts_with(start, STR("{\"id\":")) || str_starts_with(start, STR("v1\n")))
        return raise_error(ctx, E_CANNOT_LOAD_STATE_STORE__UNEXPECTED_VERSION,
                           "The checkpoint file %s was written by Apache Spark, in an incompatible "
                           "format. Nothing was changed. Use a new checkpoint location.",
                           path);
    const char *version =
        str_take_prefix(&start, STR(FORMAT_NAME)) ? str_copy(ctx->arena, start) : "";
    int digits = (int)strspn(version, "0123456789");
    if (digits == 0 || version[digits] != '\n')
        return raise_damaged(reader, "it does not begin as one does");
    return raise_error(
        ctx, E_CANNOT_LOAD_STATE_STORE__UNEXPECTED_VERSION,
        "The checkpoint file %s has format version %.*s, and this release of Firesteel "
        "reads only version " FORMAT_VERSION ". Nothing was changed. Use a newer release.",
        path, digits, version);
}

Status frames_open(Ctx *ctx, const char *path, FrameReader *out) {
    *out = (FrameReader){ctx};
    TRY(file_open(ctx, path, &out->file));
    TRY(check_first_line(out));
    return frames_next(out);
}

Status frames_next(FrameReader *reader) {
    if (reader->frame.is_short || reader->frame.rest.length > 0)
        return raise_damaged(reader, "a frame does not hold what it should");
    ByteReader header = {0};
    TRY(check_limits(reader->ctx));
    TRY(read_bytes(reader, HEADER_SIZE, &header.rest));
    size_t size = bytes_take_size(&header), checksum = bytes_take_size(&header);
    TRY(read_bytes(reader, size, &reader->frame.rest));
    reader->checksum = libdeflate_crc32(reader->checksum, reader->frame.rest.data, size);
    return reader->checksum == checksum ? OK : raise_damaged(reader, "its checksum is wrong");
}

Status frames_expect_end(FrameReader *reader) {
    TRY(frames_next(reader));
    return reader->frame.rest.length == 0 && reader->position == reader->file.info.size
               ? OK
               : raise_damaged(reader, "it goes on after its end");
}

void FrameReader_cleanup(FrameReader *reader) {
    file_close(&reader->file);
    buffer_free(&reader->buffer);
}
