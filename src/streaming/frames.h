// The form of every file in a checkpoint: a line that names the format and its version, then frames
// that each have a length and a CRC-32, and last an empty frame. A file appears whole or not at
// all.
#pragma once

#include "encoding/bytes.h"
#include "storage/storage.h"

typedef struct {
    Ctx *ctx;
    const char *path;
    Text frame; // the caller adds to this
    Buffer file;
    size_t size;
    uint32_t checksum; // of all frames so far, so that none can be moved or left out
} FrameWriter;

FrameWriter frames_create(Ctx *ctx, const char *path);
Status frames_end_frame(FrameWriter *writer); // which must not be empty
Status frames_publish(FrameWriter *writer);   // fails if there is a file there already
static inline void FrameWriter_cleanup(FrameWriter *writer) { buffer_free(&writer->file); }

typedef struct {
    Ctx *ctx;
    File file;
    int64_t position;
    uint32_t checksum;
    Buffer buffer;
    ByteReader frame;
} FrameReader;

// Reads the first frame too.
Status frames_open(Ctx *ctx, const char *path, FrameReader *out);
// These two fail unless the frame before was read exactly to its end.
Status frames_next(FrameReader *reader);
Status frames_expect_end(FrameReader *reader);
Status raise_damaged(const FrameReader *reader, const char *problem);
void FrameReader_cleanup(FrameReader *reader);
