// The pieces of Avro's binary encoding.
#pragma once

#include "encoding/varint.h"
#include "formats/avro/schema.h"

typedef struct {
    Ctx *ctx;
    const char *at, *end;
    Arena *arena; // for the vectors that are filled in
} AvroInput;

static inline AvroInput avro_input(Ctx *ctx, Arena *arena, Str bytes) {
    return (AvroInput){ctx, bytes.data, bytes.data + bytes.length, arena};
}

#define raise_bad_avro(input, problem) raise_avro((input)->ctx, "The Avro data %s.", problem)

INLINE Status avro_take_long(AvroInput *input, int64_t *out) {
    uint64_t bits;
    bool is_whole = varint_take(&input->at, input->end, &bits);
    *out = zigzag_decode(bits);
    return likely(is_whole) ? OK : raise_bad_avro(input, "ends inside a number");
}

INLINE Status avro_take_fixed(AvroInput *input, uint64_t size, Str *out) {
    if (unlikely(size > MIN((size_t)(input->end - input->at), VIEW_MAX_LENGTH)))
        return raise_bad_avro(input, "ends inside a value");
    *out = (Str){input->at, size};
    input->at += size;
    return OK;
}

INLINE Status avro_take_bytes(AvroInput *input, Str *out) {
    int64_t size;
    TRY(avro_take_long(input, &size));
    return avro_take_fixed(input, (uint64_t)size, out);
}

// Of a union's branch or an enum's symbol.
INLINE Status avro_take_index(AvroInput *input, size_t count, size_t *out) {
    int64_t index;
    TRY(avro_take_long(input, &index));
    *out = (size_t)index;
    return likely(*out < count) ? OK : raise_bad_avro(input, "has a choice that its schema lacks");
}

// How many items of an array or a map come next; zero at its end. A negative count is followed by
// their size, which nothing here needs.
INLINE Status avro_take_count(AvroInput *input, int64_t *out) {
    TRY(avro_take_long(input, out));
    if (unlikely(*out < -INT32_MAX || *out > INT32_MAX))
        return raise_bad_avro(input, "has an array or a map that is too long");
    if (*out >= 0)
        return OK;
    *out = -*out;
    return avro_take_long(input, &(int64_t){0});
}

INLINE void avro_put_long(Text *out, int64_t value) { varint_put(out, zigzag_encode(value)); }

INLINE void avro_put_bytes(Text *out, Str bytes) {
    avro_put_long(out, (int64_t)bytes.length);
    text_append(out, bytes);
}
