// Floating-point text, against the C library's correctly rounded conversions.
#include "base/hash.h"
#include "types/number_text.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

// The fewest places after the first digit, one at least, with which `value` reads back.
static int shortest_places(double value, bool single) {
    char text[40];
    for (int places = 1;; places++) {
        snprintf(text, sizeof text, "%.*e", places, value);
        if (single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            return places;
    }
}

static void check_printing(double value, bool single) {
    char text[NUMBER_TEXT_SIZE + 1], expected[40];
    text[single ? float_print(text, (float)value) : double_print(text, value)] = '\0';
    snprintf(expected, sizeof expected, "%.*e", shortest_places(value, single), value);
    if (single && fabs(value) >= 0x1p24 && fabs(value) < 0x1p63) // these keep more digits
        assert_true(strtof(text, NULL) == value);
    else
        assert_true(strtold(text, NULL) == strtold(expected, NULL));
}

static void prints_the_shortest_digits_at_every_exponent(UNUSED void **state) {
    for (uint64_t i = 0; i < 4 * 2047; i++) {
        uint64_t bits = i / 4 << 52 | hash_integer(i) >> 12;
        uint32_t single_bits = (uint32_t)(i % 255 << 23 | hash_integer(i) >> 41);
        double value;
        float single;
        memcpy(&value, &bits, sizeof value);
        memcpy(&single, &single_bits, sizeof single);
        check_printing(value, false);
        check_printing(single, true);
    }
}

// Java 17 prints these with more digits, so they cannot be recorded from a Spark that runs on it.
static void prints_as_java_19(UNUSED void **state) {
    char text[NUMBER_TEXT_SIZE];
    assert_true(str_equal((Str){text, double_print(text, 2e23)}, STR("2.0E23")));
    assert_true(str_equal((Str){text, double_print(text, 1e23)}, STR("1.0E23")));
    assert_true(str_equal((Str){text, double_print(text, 0x1p-1073)}, STR("9.9E-324")));
}

static void prints_whole_floats_as_spark(UNUSED void **state) {
    char text[NUMBER_TEXT_SIZE];
    assert_true(str_equal((Str){text, float_print(text, 0x1p31f)}, STR("2.14748365E9")));
    assert_true(str_equal((Str){text, float_print(text, 123456789.0f)}, STR("1.23456792E8")));
}

static void check_parsing(const char *text) {
    double value;
    float single;
    assert_true(double_parse(str_of(text), &value) && value == strtod(text, NULL));
    assert_true(float_parse(str_of(text), &single) && single == strtof(text, NULL));
}

static void reads_the_nearest_value_at_every_exponent(UNUSED void **state) {
    for (int exponent = -345; exponent <= 310; exponent++) {
        for (int shift = 0; shift < 64; shift += 3) {
            char text[60];
            unsigned long long digits = hash_integer((uint64_t)exponent * 64 + shift) >> shift;
            snprintf(text, sizeof text, "%llue%d", digits, exponent);
            check_parsing(text);
        }
    }
}

static void settles_a_tie_by_a_distant_digit(UNUSED void **state) {
    char text[2000];
    check_parsing("9007199254740993");
    snprintf(text, sizeof text, "9007199254740993.%01500d", 1);
    check_parsing(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_the_shortest_digits_at_every_exponent),
        cmocka_unit_test(prints_as_java_19),
        cmocka_unit_test(prints_whole_floats_as_spark),
        cmocka_unit_test(reads_the_nearest_value_at_every_exponent),
        cmocka_unit_test(settles_a_tie_by_a_distant_digit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
