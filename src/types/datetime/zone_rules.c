#include "types/datetime/zone_rules.h"

#include "types/scanner.h"

// A file lists transitions up to some year, and its footer has a yearly rule for those after. The
// rule is unrolled into the list through TABLE_END_YEAR. Any later year has the calendar of one of
// the table's last 28, so an instant is moved there by whole weeks and looked up all the same.
enum { TABLE_END_YEAR = 2099 };
// An index by slices of about 97 days, from 1970 to 2106, saves searching.
enum { SLICE_SHIFT = 23, SLICE_COUNT = 512 };
enum { MAX_TRANSITIONS = 4000, MAX_OFFSET = 18 * 3600 };

typedef struct {
    int64_t start;
    ZonePeriod period;
} Stretch;

struct ZoneRules {
    LIST(Stretch) stretches; // the first starts at INT64_MIN, and a last one at INT64_MAX
    int64_t repeats_from;    // INT64_MAX if there is no yearly rule
    uint16_t slices[SLICE_COUNT];
};

typedef struct ZoneRules ZoneRules;

// ---- Looking up

// What to subtract from an instant past the table to get its like within the table.
static NOINLINE int64_t distance_to_like_year(int64_t seconds) {
    int32_t year = civil_from_days(seconds / SECONDS_PER_DAY).year;
    int64_t new_year = days_from_civil((CivilDate){year, 1, 1});
    for (int32_t like = TABLE_END_YEAR - 1;; like--) {
        int64_t days = new_year - days_from_civil((CivilDate){like, 1, 1});
        if (days % 7 == 0 && year_is_leap(like) == year_is_leap(year))
            return days * SECONDS_PER_DAY;
    }
}

INLINE int64_t fold_into_table(const ZoneRules *rules, int64_t seconds) {
    return likely(seconds < rules->repeats_from) ? seconds
                                                 : seconds - distance_to_like_year(seconds);
}

INLINE const Stretch *stretch_at(const ZoneRules *rules, int64_t seconds) {
    const Stretch *stretch = rules->stretches.items;
    if (likely(seconds >= 0))
        stretch += rules->slices[MIN(seconds >> SLICE_SHIFT, SLICE_COUNT - 1)];
    stretch += stretch[1].start <= seconds; // the usual step, taken without a branch
    while (unlikely(stretch[1].start <= seconds))
        stretch++;
    return stretch;
}

ZonePeriod zone_rules_period(const ZoneRules *rules, int64_t seconds) {
    return stretch_at(rules, fold_into_table(rules, seconds))->period;
}

int32_t zone_rules_offset(const ZoneRules *rules, int64_t seconds) {
    return stretch_at(rules, fold_into_table(rules, seconds))->period.offset;
}

int64_t zone_rules_period_start(const ZoneRules *rules, int64_t seconds) {
    int64_t folded = fold_into_table(rules, seconds);
    return stretch_at(rules, folded)->start + (seconds - folded);
}

int32_t zone_rules_local_offset(const ZoneRules *rules, int64_t seconds, int32_t preferred) {
    seconds = fold_into_table(rules, seconds);
    for (const Stretch *stretch = stretch_at(rules, seconds - MAX_OFFSET);; stretch++) {
        int32_t before = stretch[0].period.offset, after = stretch[1].period.offset;
        int64_t change = stretch[1].start;
        if (seconds - MIN(before, after) < change)
            return before;
        if (seconds - MAX(before, after) < change)
            return after < before && after == preferred ? after : before;
    }
}

bool zone_rules_are_fixed(const ZoneRules *rules) { return rules->stretches.count == 2; }

// ---- The footer, a POSIX TZ string such as PST8PDT,M3.2.0,M11.1.0/2

typedef struct {
    char kind; // 'M' for a weekday of a month, 'J' for a day that ignores leap years, or 0
    int64_t month, week, day;
    int32_t seconds; // on the clock in force before the change
} YearlyChange;

static const char *scan_abbreviation(Arena *arena, Scanner *in) {
    bool quoted = scan_char(in, '<');
    const char *start = in->next;
    while (quoted ? !scan_is_done(in) && *in->next != '>' : ascii_is_letter(scan_peek(in)))
        in->next++;
    Str name = {start, (size_t)(in->next - start)};
    scan_char(in, '>');
    return str_copy(arena, name);
}

static int32_t scan_clock(Scanner *in) {
    bool negative = scan_minus(in);
    int64_t hours, minutes = 0, seconds = 0;
    scan_digits(in, 3, &hours);
    if (scan_char(in, ':') && scan_digits(in, 2, &minutes) && scan_char(in, ':'))
        scan_digits(in, 2, &seconds);
    return (int32_t)(3600 * hours + 60 * minutes + seconds) * (negative ? -1 : 1);
}

static bool scan_yearly_change(Scanner *in, YearlyChange *change) {
    if (!scan_char(in, ','))
        return false;
    change->kind = scan_char(in, 'M') ? 'M' : scan_char(in, 'J') ? 'J' : 0;
    if (change->kind == 'M' &&
        !(scan_digits(in, 2, &change->month) && change->month >= 1 && change->month <= 12 &&
          scan_char(in, '.') && scan_digits(in, 1, &change->week) && scan_char(in, '.')))
        return false;
    if (!scan_digits(in, 3, &change->day))
        return false;
    change->seconds = scan_char(in, '/') ? scan_clock(in) : 2 * 3600;
    return true;
}

static int64_t yearly_change_day(const YearlyChange *change, int32_t year) {
    if (change->kind != 'M') {
        bool skips_leap_day = year_is_leap(year) && change->day >= 60;
        return days_from_civil((CivilDate){year, 1, 1}) + change->day -
               (change->kind == 'J' && !skips_leap_day);
    }
    int32_t month = (int32_t)change->month;
    int64_t first = days_from_civil((CivilDate){year, month, 1});
    int64_t day = floor_modulo(change->day - 1 - weekday_of(first), 7) + 7 * (change->week - 1);
    return first + (day < month_length(year, month) ? day : day - 7);
}

static void add_stretch(Arena *arena, ZoneRules *rules, int64_t start, ZonePeriod period) {
    if (start > rules->stretches.items[rules->stretches.count - 1].start && start < INT64_MAX)
        list_push(arena, &rules->stretches, (Stretch){start, period});
}

static bool unroll_footer(Arena *arena, ZoneRules *rules, Scanner in) {
    ZonePeriod periods[2] = {{.daylight = false}, {.daylight = true}};
    scan_char(&in, '\n');
    periods[0].abbreviation = scan_abbreviation(arena, &in);
    periods[0].offset = -scan_clock(&in);
    periods[1].abbreviation = scan_abbreviation(arena, &in);
    if (periods[1].abbreviation[0] == '\0')
        return true;
    periods[1].offset = scan_peek(&in) == ',' ? periods[0].offset + 3600 : -scan_clock(&in);
    YearlyChange ends[2]; // of each period
    if (!scan_yearly_change(&in, &ends[0]) || !scan_yearly_change(&in, &ends[1]))
        return false;
    int64_t last = rules->stretches.items[rules->stretches.count - 1].start / SECONDS_PER_DAY;
    int32_t first_year = civil_from_days(MIN(MAX(last, -30000), 50000)).year;
    for (int32_t year = first_year; year <= TABLE_END_YEAR; year++) {
        int64_t at[2];
        for (size_t i = 0; i < 2; i++)
            at[i] = yearly_change_day(&ends[i], year) * SECONDS_PER_DAY + ends[i].seconds -
                    periods[i].offset;
        size_t first = at[1] < at[0];
        add_stretch(arena, rules, at[first], periods[!first]);
        add_stretch(arena, rules, at[!first], periods[first]);
    }
    rules->repeats_from = days_from_civil((CivilDate){TABLE_END_YEAR, 1, 1}) * SECONDS_PER_DAY;
    return true;
}

// ---- The file

typedef struct {
    size_t transition_count, type_count, name_size;
    const char *times, *type_indexes, *types, *names;
} Block;

enum { HEADER_SIZE = 44, TYPE_SIZE = 6 };

static bool scan_block(Scanner *in, size_t time_size, Block *block) {
    Str rest = scan_rest(in);
    if (rest.length < HEADER_SIZE || !str_starts_with(rest, STR("TZif")))
        return false;
    size_t counts[6]; // UT flags, standard flags, leap seconds, transitions, types, name bytes
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = load_big_32(rest.data + 20 + 4 * i);
    size_t size = HEADER_SIZE + counts[0] + counts[1] + counts[2] * (time_size + 4) +
                  counts[3] * (time_size + 1) + counts[4] * TYPE_SIZE + counts[5];
    if (size > rest.length || counts[3] > MAX_TRANSITIONS)
        return false;
    *block = (Block){counts[3], counts[4], counts[5], .times = rest.data + HEADER_SIZE};
    block->type_indexes = block->times + counts[3] * time_size;
    block->types = block->type_indexes + counts[3];
    block->names = block->types + counts[4] * TYPE_SIZE;
    in->next += size;
    return true;
}

static bool read_period(const Block *block, size_t index, const char *names, ZonePeriod *out) {
    if (index >= block->type_count)
        return false;
    const char *type = block->types + index * TYPE_SIZE;
    size_t name = (uint8_t)type[5];
    *out = (ZonePeriod){(int32_t)load_big_32(type), type[4], names + MIN(name, block->name_size)};
    return out->offset >= -MAX_OFFSET && out->offset <= MAX_OFFSET;
}

ZoneRules *zone_rules_parse(Arena *arena, Str file) {
    Scanner in = scanner_of(file);
    Block block;
    if (!scan_block(&in, 4, &block) || !scan_block(&in, 8, &block)) // the first is for old readers
        return NULL;
    const char *names = str_copy(arena, (Str){block.names, block.name_size});
    ZoneRules *rules = NEW(arena, ZoneRules, .repeats_from = INT64_MAX);
    ZonePeriod period;
    if (!read_period(&block, 0, names, &period))
        return NULL;
    list_push(arena, &rules->stretches, (Stretch){INT64_MIN, period});
    for (size_t i = 0; i < block.transition_count; i++) {
        if (!read_period(&block, (uint8_t)block.type_indexes[i], names, &period))
            return NULL;
        add_stretch(arena, rules, (int64_t)load_big_64(block.times + 8 * i), period);
    }
    if (!unroll_footer(arena, rules, in))
        return NULL;
    list_push(arena, &rules->stretches, (Stretch){INT64_MAX, period});
    for (size_t slice = 0, at = 0; slice < SLICE_COUNT; slice++) {
        while (rules->stretches.items[at + 1].start <= (int64_t)slice << SLICE_SHIFT)
            at++;
        rules->slices[slice] = (uint16_t)at;
    }
    return rules;
}
