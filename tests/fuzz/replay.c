// Stands in for libFuzzer, so that any compiler's build can run the targets:
//
//     FUZZ_TARGET=csv fuzz [-runs=N] FILE...
//
// It runs each file, and then N changed copies of them, which are the same every time.
#include "fuzz.h"

#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_INPUT = 1 << 20 };

static size_t draw(size_t below) {
    static uint64_t drawn;
    return (hash_integer(++drawn) >> 16) % below;
}

static size_t read_input(const char *path, uint8_t *out) {
    FILE *file = fopen(path, "rbe");
    FUZZ_CHECK(file != NULL);
    size_t size = fread(out, 1, LARGEST_INPUT, file);
    fclose(file);
    return size;
}

// Returns the new size. Most changes keep it, because a cut file is refused before much is read.
static size_t change(uint8_t *bytes, size_t size) {
    static const uint8_t edges[] = {0, 1, 0x7f, 0x80, 0xff};
    size_t at = draw(size), from = draw(size), length = draw(MIN(size - MAX(at, from), 16)) + 1;
    switch (draw(8)) {
    case 0: memmove(bytes + at, bytes + at + length, size - at - length); return size - length;
    case 1: memmove(bytes + at, bytes + from, length); return size;
    case 2: memset(bytes + at, edges[draw(COUNT_OF(edges))], length); return size;
    case 3: bytes[at] = edges[draw(COUNT_OF(edges))]; return size;
    case 4: bytes[at] = bytes[from]; return size;
    default: bytes[at] ^= (uint8_t)BIT(draw(8)); return size;
    }
}

int main(int count, char **arguments) {
    static uint8_t bytes[LARGEST_INPUT];
    LLVMFuzzerInitialize(&count, &arguments);
    bool has_runs = count > 1 && str_starts_with(str_of(arguments[1]), STR("-runs="));
    size_t runs = has_runs ? strtoul(arguments[1] + strlen("-runs="), NULL, 10) : 0;
    char **paths = arguments + 1 + has_runs;
    size_t path_count = (size_t)count - 1 - has_runs;
    FUZZ_CHECK(path_count > 0);
    for (size_t run = 0; run < path_count + runs; run++) {
        size_t size = read_input(paths[run % path_count], bytes);
        for (size_t left = run < path_count ? 0 : draw(3) + 1; left > 0 && size > 0; left--)
            size = change(bytes, size);
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return 0;
}
