// TZif files that the system's time zone data does not offer: a rule alone, and cut-off ones.
#include "types/datetime/zone_rules.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// No transitions, one type of +01:00 named CET, and Europe's rule in the footer.
static Str rule_only_file(Arena *arena) {
    Text file = {arena};
    for (int block = 0; block < 2; block++) {
        text_add(&file, "TZif2");
        text_repeat(&file, 0, 15 + 4 * 4);
        text_append(&file, STR("\0\0\0\1"
                               "\0\0\0\4"
                               "\0\0\x0e\x10\0\0"
                               "CET\0"));
    }
    text_add(&file, "\nCET-1CEST,M3.5.0,M10.5.0/3\n");
    return text_str(&file);
}

static void follows_the_footer_and_refuses_a_cut_file(UNUSED void **state) {
    MemoryPool *pool = pool_new(SIZE_MAX / 2);
    Arena *arena = arena_create(pool);
    Str file = rule_only_file(arena);
    const struct ZoneRules *rules = zone_rules_parse(arena, file);
    assert_non_null(rules);
    // Summer time begins at 01:00 UTC on the last Sunday of March. The calendar repeats every 400
    // years.
    for (int32_t year = 2031; year < 4000; year += 400) {
        int64_t change = days_from_civil((CivilDate){year, 3, 30}) * SECONDS_PER_DAY + 3600;
        assert_int_equal(zone_rules_offset(rules, change - 1), 3600);
        assert_int_equal(zone_rules_offset(rules, change), 7200);
    }
    for (size_t length = 0; length < 2 * 54; length++)
        assert_null(zone_rules_parse(arena, str_slice(file, 0, length)));
    arena_release(arena);
    pool_free(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(follows_the_footer_and_refuses_a_cut_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
