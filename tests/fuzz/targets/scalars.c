// Numbers, dates and intervals as text. What is read must print as text that reads the same.
#include "../fuzz.h"

#include "base/hash.h"
#include "types/datetime/interval.h"
#include "types/datetime/pattern.h"
#include "types/datetime/text.h"
#include "types/decimal.h"
#include "types/number_text.h"

#include <math.h>

static void try_numbers(Str text) {
    char printed[DECIMAL_TEXT_SIZE + MEMORY_PADDING];
    int64_t whole, whole_again;
    if (integer_parse(text, &whole))
        FUZZ_CHECK(integer_parse((Str){printed, integer_print(printed, whole)}, &whole_again) &&
                   whole_again == whole);
    double real, real_again;
    if (double_parse(text, &real) && !isnan(real))
        FUZZ_CHECK(double_parse((Str){printed, double_print(printed, real)}, &real_again) &&
                   real_again == real);
    float single, single_again;
    if (float_parse(text, &single) && !isnan(single))
        FUZZ_CHECK(float_parse((Str){printed, float_print(printed, single)}, &single_again) &&
                   single_again == single);
    Decimal exact;
    int128_t scaled;
    if (decimal_parse_exact(text, &exact) == DECIMAL_PARSED) {
        Str plain = {printed, decimal_print(printed, exact.value, exact.scale)};
        FUZZ_CHECK(decimal_parse(plain, exact.scale, &scaled) == DECIMAL_PARSED &&
                   scaled == exact.value);
    }
    decimal_parse(text, (int)(text.length % 39), &scaled);
}

static void try_moments(Zones *zones, Str text) {
    char printed[DATETIME_TEXT_SIZE + MEMORY_PADDING];
    int32_t days, days_again;
    if (date_parse(text, &days))
        FUZZ_CHECK(date_parse((Str){printed, date_print(printed, days)}, &days_again) &&
                   days_again == days);
    int64_t time, time_again;
    if (time_parse(text, &time))
        FUZZ_CHECK(time_parse((Str){printed, time_print(printed, time)}, &time_again) &&
                   time_again == time);
    timestamp_parse(zones, text, 0, &time);
    timestamp_ntz_parse(zones, text, true, &time);
    datetime_parse_special(zones, text, TYPE_TIMESTAMP, 0, &time);
}

static void try_intervals(Ctx *ctx, Str text) {
    fuzz_succeeded(ctx, interval_parse(ctx, text, &(Interval){0}));
    fuzz_succeeded(ctx, year_month_parse(ctx, text, &type_year_month, &(int32_t){0}));
    fuzz_succeeded(ctx, day_time_parse(ctx, text, &type_day_time, &(int64_t){0}));
}

static void try_pattern(Ctx *ctx, Zones *zones, Str pattern_text, Str text) {
    const DatetimePattern *pattern;
    if (fuzz_succeeded(ctx, datetime_pattern_compile(ctx, ctx->arena, pattern_text, FOR_PARSING,
                                                     &time_zone_utc, &pattern)))
        datetime_pattern_parse(pattern, zones, text, &(ParsedDatetime){0});
    if (fuzz_succeeded(ctx, datetime_pattern_compile(ctx, ctx->arena, pattern_text, FOR_FORMATTING,
                                                     &time_zone_utc, &pattern)))
        text_add_formatted_timestamp(&(Text){ctx->arena}, pattern, (int64_t)hash_bytes(text));
}

// A value, perhaps after a date pattern and a bar.
FUZZ_TARGET(scalars) {
    Ctx *ctx = query_context(query);
    Zones zones;
    FUZZ_CHECK(zones_open(ctx, ctx->arena, &zones) == OK);
    const char *bar = memchr(input.data, '|', input.length);
    if (bar) {
        size_t at = (size_t)(bar - input.data);
        try_pattern(ctx, &zones, str_slice(input, 0, at), str_slice(input, at + 1, input.length));
        return;
    }
    try_numbers(input);
    try_moments(&zones, input);
    try_intervals(ctx, input);
}
