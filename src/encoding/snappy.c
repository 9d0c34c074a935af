#include "encoding/snappy.h"

enum { TAG_LITERAL, TAG_COPY_1, TAG_COPY_2, TAG_COPY_4 };
enum { STEP = 16, LONG_LITERAL = 60 };

typedef struct {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_start, *out_end;
} Stream;

// Loads before it stores, so the two may overlap.
INLINE void move_step(uint8_t *to, const uint8_t *from) {
    uint8_t bytes[STEP];
    memcpy(bytes, from, STEP);
    memcpy(to, bytes, STEP);
}

static bool read_preamble(Stream *stream, size_t size) {
    uint64_t stated = 0;
    for (unsigned shift = 0; shift < 35 && stream->in < stream->in_end; shift += 7) {
        uint8_t byte = *stream->in++;
        stated |= (uint64_t)(byte & 127) << shift;
        if (byte < 128)
            return stated == size;
    }
    return false;
}

// Steps over a literal's tag, and returns its length.
INLINE size_t read_literal_length(Stream *stream) {
    size_t length = *stream->in++ >> 2;
    if (length >= LONG_LITERAL) {
        size_t extra = length - LONG_LITERAL + 1;
        length = load_32(stream->in) & (BIT(8 * extra) - 1);
        stream->in += extra;
    }
    return length + 1;
}

// Decodes one element of any kind.
INLINE bool decode_element(Stream *stream) {
    size_t tag = *stream->in, kind = tag & 3, room = (size_t)(stream->out_end - stream->out);
    if (kind == TAG_LITERAL) {
        size_t length = read_literal_length(stream);
        if (length > room || (ptrdiff_t)length > stream->in_end - stream->in)
            return false;
        memcpy(stream->out, stream->in, length);
        stream->in += length;
        stream->out += length;
        return true;
    }
    size_t extra = kind == TAG_COPY_4 ? 4 : kind;
    size_t offset = load_32(stream->in + 1) & (BIT(8 * extra) - 1), length = (tag >> 2) + 1;
    if (kind == TAG_COPY_1) {
        offset |= tag >> 5 << 8;
        length = (tag >> 2 & 7) + 4;
    }
    if (length > room || offset - 1 >= (size_t)(stream->out - stream->out_start))
        return false;
    uint8_t *to = stream->out, *end = to + length;
    for (; offset < STEP && to < end; to += offset, offset *= 2) // a short pattern doubles
        move_step(to, to - offset);
    for (; to < end; to += STEP)
        move_step(to, to - offset);
    stream->in += 1 + extra;
    stream->out = end;
    return true;
}

bool snappy_decode(Str input, void *output, size_t size) {
    const uint8_t *in = (const uint8_t *)input.data;
    Stream stream = {in, in + input.length, output, output, (uint8_t *)output + size};
    if (!read_preamble(&stream, size))
        return false;
    while (stream.in < stream.in_end)
        if (!decode_element(&stream))
            return false;
    return stream.in == stream.in_end && stream.out == stream.out_end;
}

const char *snappy_find_stored(Str input, size_t size) {
    const uint8_t *in = (const uint8_t *)input.data;
    Stream stream = {in, in + input.length};
    bool stored = read_preamble(&stream, size) && stream.in < stream.in_end &&
                  (*stream.in & 3) == TAG_LITERAL && read_literal_length(&stream) == size &&
                  stream.in_end - stream.in == (ptrdiff_t)size;
    return stored ? (const char *)stream.in : NULL;
}
