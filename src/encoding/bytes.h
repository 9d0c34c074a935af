// Numbers and strings as checkpoints and state hold them: little-endian, and a length first.
// Unlike vector/wire.h, which may change with any release, this is part of a stored format.
#pragma once

#include "base/text.h"

static inline void bytes_put_integer(Text *out, int64_t value) {
    text_append(out, (Str){(const char *)&value, sizeof value});
}

static inline void bytes_put_size(Text *out, size_t size) {
    uint32_t narrow = (uint32_t)size;
    text_append(out, (Str){(const char *)&narrow, sizeof narrow});
}

static inline void bytes_put_string(Text *out, Str value) {
    bytes_put_size(out, value.length);
    text_append(out, value);
}

// NULL is kept as the empty name, and comes back as NULL.
static inline void bytes_put_name(Text *out, const char *name) {
    bytes_put_string(out, str_of(name ? name : ""));
}

// Past the end it gives zeros and empty strings, and remembers that.
typedef struct {
    Str rest;
    bool is_short;
} ByteReader;

static inline Str bytes_take(ByteReader *reader, size_t size) {
    reader->is_short |= size > reader->rest.length;
    if (reader->is_short)
        return STR("");
    Str taken = {reader->rest.data, size};
    reader->rest = str_slice(reader->rest, size, reader->rest.length);
    return taken;
}

static inline int64_t bytes_take_integer(ByteReader *reader) {
    Str bytes = bytes_take(reader, sizeof(int64_t));
    return reader->is_short ? 0 : (int64_t)load_64(bytes.data);
}

static inline size_t bytes_take_size(ByteReader *reader) {
    Str bytes = bytes_take(reader, sizeof(uint32_t));
    return reader->is_short ? 0 : load_32(bytes.data);
}

static inline Str bytes_take_string(ByteReader *reader) {
    return bytes_take(reader, bytes_take_size(reader));
}

static inline const char *bytes_take_name(Arena *arena, ByteReader *reader) {
    Str name = bytes_take_string(reader);
    return name.length > 0 ? str_copy(arena, name) : NULL;
}
