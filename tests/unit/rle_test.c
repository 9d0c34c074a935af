// Parquet's bit packing and runs, on the AVX2 path and the portable one.
#include "base/cpu.h"
#include "base/hash.h"
#include "sources/parquet/rle.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { COUNT = 1000 };

static uint32_t value_at(size_t index, unsigned width) {
    return (uint32_t)(hash_integer(index) >> 32 & (BIT(width) - 1));
}

static void unpacks_every_width_from_every_place(UNUSED void **state) {
    for (unsigned width = 0; width <= 32; width++) {
        uint8_t bits[4 * COUNT + MEMORY_PADDING] = {0};
        for (size_t bit = 0; bit < COUNT * width; bit++)
            bits[bit / 8] |=
                (uint8_t)((value_at(bit / width, width) >> bit % width & 1) << bit % 8);
        for (size_t first = 0; first < 17; first++) {
            uint32_t out[COUNT + UNPACK_SLACK];
            bits_unpack(bits, width, first, COUNT - first, out);
            for (size_t i = first; i < COUNT; i++)
                assert_int_equal(out[i - first], value_at(i, width));
        }
    }
}

// The specification packs 0 to 7 in three bits as 10001000 11000110 11111010.
static void reads_the_specifications_example(UNUSED void **state) {
    const char bytes[6 + MEMORY_PADDING] = "\x03\x88\xC6\xFA\x06\x05";
    const uint32_t expected[] = {0, 1, 2, 3, 4, 5, 6, 7, 5, 5, 5};
    uint32_t out[12 + UNPACK_SLACK];
    RleDecoder decoder = rle_decoder((Str){bytes, 6}, 3);
    assert_true(rle_read(&decoder, 0, 11, out));
    assert_memory_equal(out, expected, sizeof expected);
    assert_false(rle_read(&decoder, 11, 1, out));
    decoder = rle_decoder((Str){bytes, 3}, 3);
    assert_false(rle_read(&decoder, 0, 8, out));
}

static void picks_from_what_was_encoded(UNUSED void **state) {
    MemoryPool *pool = pool_new(BIT(24));
    Arena *arena = arena_create(pool);
    for (unsigned width = 1; width <= 32; width++) {
        uint32_t values[COUNT], rows[COUNT / 7], out[COUNT + UNPACK_SLACK];
        for (size_t i = 0; i < COUNT; i++)
            values[i] = value_at(i / 101 % 2 ? i / 101 : i, width);
        Text bytes = {arena};
        rle_encode(&bytes, values, COUNT, width);
        RleDecoder decoder = rle_decoder(text_str(&bytes), width);
        assert_true(rle_read(&decoder, 0, COUNT, out));
        assert_memory_equal(out, values, sizeof values);

        for (uint32_t i = 0; i < COUNT_OF(rows); i++)
            rows[i] = 100 + i / 2 * 14;
        decoder = rle_decoder(text_str(&bytes), width);
        assert_true(rle_pick(&decoder, (Picks){rows, -97u, COUNT_OF(rows)}, out));
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            assert_int_equal(out[i], values[rows[i] - 97]);
    }
    arena_release(arena);
    pool_free(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacks_every_width_from_every_place),
        cmocka_unit_test(reads_the_specifications_example),
        cmocka_unit_test(picks_from_what_was_encoded),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cpu_has_avx2 = false;
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
