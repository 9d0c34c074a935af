// Our Snappy decoder, against the library.
#include "../fuzz.h"

#include "encoding/snappy.h"

#include <snappy-c.h>

enum { LARGEST_OUTPUT = 1 << 20 };

FUZZ_TARGET(snappy) {
    Ctx *ctx = query_context(query);
    size_t size;
    if (snappy_uncompressed_length(input.data, input.length, &size) != SNAPPY_OK)
        size = input.length;
    size = MIN(size, LARGEST_OUTPUT);
    char *ours = arena_bytes(ctx->arena, size + MEMORY_PADDING);
    char *theirs = arena_bytes(ctx->arena, size);
    size_t their_size = size;
    bool is_valid = snappy_uncompress(input.data, input.length, theirs, &their_size) == SNAPPY_OK &&
                    their_size == size;
    FUZZ_CHECK(snappy_decode(input, ours, size) == is_valid);
    FUZZ_CHECK(!is_valid || memcmp(ours, theirs, size) == 0);
    const char *stored = snappy_find_stored(input, size);
    FUZZ_CHECK(!stored || (is_valid && memcmp(stored, theirs, size) == 0));
}
