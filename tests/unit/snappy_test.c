// Our Snappy decoder against the library.
#include "base/hash.h"
#include "encoding/snappy.h"

#include <setjmp.h>
#include <snappy-c.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SAMPLE_SIZE = 200000 };

typedef enum {
    SORTED_KEYS,
    REPEATED_KEYS,
    RANDOM_KEYS,
    WORDS,
    PATTERNS,
    NOISE,
    SAMPLE_KINDS
} SampleKind;

static void fill_sample(char *out, size_t size, SampleKind kind) {
    static const char *const words[] = {"flint ", "a ", "tinderbox ", "strikes the steel at dusk "};
    for (size_t at = 0, step = 0; at < size; step++) {
        uint64_t random = hash_integer(step), number = kind == SORTED_KEYS   ? step * 3
                                                       : kind == RANDOM_KEYS ? random >> 43
                                                                             : random;
        char run[96];
        Str piece = {(const char *)&number, sizeof number};
        if (kind == REPEATED_KEYS)
            number = step / 5 + step / 7 + step / 64 * 9;
        if (kind == WORDS)
            piece = str_of(words[random >> 62]);
        if (kind == PATTERNS) {
            for (size_t i = 0; i < sizeof run; i++)
                run[i] = (char)(hash_mix(step, i % (step % 20 + 1)) >> 8);
            piece = (Str){run, (random >> 32) % sizeof run};
        }
        memcpy(out + at, piece.data, MIN(piece.length, size - at));
        at += piece.length;
    }
}

// The buffers have exactly the promised padding, so that a sanitizer sees any step beyond it.
static bool agrees_with_library(Str input, size_t size) {
    char *padded = memcpy(calloc(1, input.length + MEMORY_PADDING), input.data, input.length);
    char *ours = malloc(size + MEMORY_PADDING), *theirs = malloc(size + 1);
    size_t their_size = size;
    bool valid = snappy_uncompress(input.data, input.length, theirs, &their_size) == SNAPPY_OK &&
                 their_size == size;
    assert_int_equal(snappy_decode((Str){padded, input.length}, ours, size), valid);
    if (valid)
        assert_memory_equal(ours, theirs, size);
    free(padded);
    free(ours);
    free(theirs);
    return valid;
}

static Str compressed_sample(size_t size, SampleKind kind) {
    char *plain = malloc(size + 1);
    size_t length = snappy_max_compressed_length(size);
    char *packed = calloc(1, length + MEMORY_PADDING);
    fill_sample(plain, size, kind);
    assert_int_equal(snappy_compress(plain, size, packed, &length), SNAPPY_OK);
    free(plain);
    return (Str){packed, length};
}

static void decodes_what_the_library_writes(UNUSED void **state) {
    for (SampleKind kind = 0; kind < SAMPLE_KINDS; kind++) {
        for (size_t size = 0; size < SAMPLE_SIZE; size += size / 2 + 1) {
            Str packed = compressed_sample(size, kind);
            assert_true(agrees_with_library(packed, size));
            assert_false(agrees_with_library(packed, size + 1));
            free((void *)packed.data);
        }
    }
}

static void judges_damage_as_the_library_does(UNUSED void **state) {
    enum { SIZE = 12000, TRIALS = 400 };
    for (SampleKind kind = 0; kind < SAMPLE_KINDS; kind++) {
        Str packed = compressed_sample(SIZE, kind);
        for (uint64_t trial = 0; trial < TRIALS; trial++) {
            size_t at = hash_integer(trial) % packed.length;
            assert_false(agrees_with_library(str_slice(packed, 0, at), SIZE));
            char *byte = (char *)packed.data + at, old = *byte;
            *byte = (char)(hash_integer(trial) >> 56);
            agrees_with_library(packed, SIZE);
            *byte = old;
        }
        free((void *)packed.data);
    }
}

// The library never writes these.
static void follows_copies_with_four_byte_offsets(UNUSED void **state) {
    assert_true(agrees_with_library(STR("\x08\x08xyz\x13\x03\x00\x00\x00"), 8));
    assert_false(agrees_with_library(STR("\x08\x08xyz\x13\x03\x00\x01\x00"), 8));
    assert_false(agrees_with_library(STR("\x08\x08xyz\x13\x00\x00\x00\x00"), 8));
}

static void a_word_may_copy_from_the_first_byte(UNUSED void **state) {
    enum { WORDS_AFTER = 400 };
    char bytes[11 + 4 * WORDS_AFTER] = "\x87\x19\x18seven b"; // 7 + 8 * 400 bytes
    for (size_t i = 0; i < WORDS_AFTER; i++)
        memcpy(bytes + 10 + 4 * i, (char[]){0, (char)i, 0x0D, i % 2 && i > 1 ? 16 : 8}, 4);
    assert_true(agrees_with_library((Str){bytes, sizeof bytes - 1}, 7 + 8 * WORDS_AFTER));
}

static void finds_only_a_lone_literal_in_place(UNUSED void **state) {
    Str noise = compressed_sample(5000, NOISE), words = compressed_sample(5000, WORDS);
    assert_ptr_equal(snappy_find_stored(noise, 5000), noise.data + noise.length - 5000);
    assert_null(snappy_find_stored(str_slice(noise, 0, noise.length - 1), 5000));
    assert_null(snappy_find_stored(words, 5000));
    free((void *)noise.data);
    free((void *)words.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_what_the_library_writes),
        cmocka_unit_test(judges_damage_as_the_library_does),
        cmocka_unit_test(follows_copies_with_four_byte_offsets),
        cmocka_unit_test(a_word_may_copy_from_the_first_byte),
        cmocka_unit_test(finds_only_a_lone_literal_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
