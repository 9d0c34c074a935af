// The substring searches against plain loops, at every length where they change method. Each text
// has a block of its own, so that a sanitizer sees any read past its end.
#include "base/cpu.h"
#include "functions/strings/find.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static const char *const needles[] = {"a", "ab", "bab", "abba", "aabbabab", "abababbaabbbabaaa"};

// Two letters make near misses common.
static char *letters_new(size_t length, uint32_t seed) {
    char *letters = malloc(MAX(length, 1));
    for (size_t i = 0; i < length; i++) {
        seed = seed * 1664525 + 1013904223;
        letters[i] = seed >> 31 ? 'a' : 'b';
    }
    return letters;
}

static size_t find_plainly(Str text, Str needle) {
    for (size_t at = 0; at <= text.length; at++)
        if (str_starts_with(str_slice(text, at, text.length), needle))
            return at;
    return NOT_FOUND;
}

static void finds_a_needle_at_every_place(void **state UNUSED) {
    for (size_t length = 0; length < 100; length++) {
        for (size_t i = 0; i < COUNT_OF(needles); i++) {
            Str needle = str_of(needles[i]);
            for (size_t at = 0; at <= length; at++) {
                char *letters = letters_new(length, (uint32_t)(length + at));
                memcpy(letters + at, needle.data, MIN(needle.length, length - at));
                Str text = {letters, length};
                assert_int_equal(str_find(text, needle), find_plainly(text, needle));
                free(letters);
            }
        }
    }
}

static void marks_the_places_of_a_byte(void **state UNUSED) {
    for (size_t length = 0; length < 70; length++) {
        char *letters = letters_new(length, (uint32_t)length);
        uint64_t expected = 0;
        for (size_t at = 0; at < MIN(length, 64); at++)
            expected |= (uint64_t)(letters[at] == 'a') << at;
        assert_int_equal(byte_places((Str){letters, length}, 'a'), expected);
        free(letters);
    }
}

// What lies between the strings is letters too, and must never count.
static void keeps_adjacent_strings_apart(void **state UNUSED) {
    enum { COUNT = 300, LONGEST = 40 };
    char *page = letters_new(COUNT * LONGEST, 7);
    for (size_t gap = 0; gap <= 5; gap++) {
        View views[COUNT];
        for (size_t row = 0, at = 0; row < COUNT; at += views[row++].length + gap)
            views[row] = view_of((Str){page + at, 9 + row * 7 % 23});
        for (size_t i = 0; i < COUNT_OF(needles); i++) {
            Str needle = str_of(needles[i]);
            uint8_t found[COUNT];
            views_contain(views, COUNT, needle, found);
            for (size_t row = 0; row < COUNT; row++)
                assert_int_equal(found[row],
                                 find_plainly(view_str(&views[row]), needle) != NOT_FOUND);
        }
    }
    free(page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_a_needle_at_every_place),
        cmocka_unit_test(marks_the_places_of_a_byte),
        cmocka_unit_test(keeps_adjacent_strings_apart),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cpu_has_avx2 = false;
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
