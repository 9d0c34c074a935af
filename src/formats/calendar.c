#include "formats/calendar.h"

#include "formats/options.h"
#include "types/datetime/julian.h"

Status calendar_choose(Ctx *ctx, const char *option, const char *setting, const char *zone_id,
                       Calendar *out) {
    static const char *const names[] = {"CORRECTED", "EXCEPTION", "LEGACY"};
    const char *name = option ? option : setting_text(ctx, setting);
    *out = (Calendar){.setting = setting, .zone_id = str_of(zone_id)};
    for (; out->mode < COUNT_OF(names); out->mode++)
        if (name_equal_ignoring_case(name, names[out->mode]))
            return OK;
    return raise_bad_option(ctx, "A rebase mode is CORRECTED, EXCEPTION or LEGACY, not `%s`.",
                            name);
}

static bool has_ancient_values(const Vector *values) {
    unsigned found = 0;
    if (values->type->kind == TYPE_DATE)
        for (size_t i = 0; i < values->count; i++)
            found |= ((const int32_t *)values->data)[i] < FIRST_GREGORIAN_DAY;
    if (values->type->kind == TYPE_TIMESTAMP)
        for (size_t i = 0; i < values->count; i++)
            found |= ((const int64_t *)values->data)[i] < FIRST_MICRO_OF_1900;
    return found;
}

static bool rebase_dates(Vector *values, int64_t (*rebase)(int64_t)) {
    int32_t *days = values->data;
    for (size_t i = 0; i < values->count; i++)
        if (__builtin_add_overflow(rebase(days[i]), 0, &days[i]))
            return false;
    return true;
}

static bool rebase_timestamps(Vector *values, const TimeZone *zone,
                              bool (*rebase)(const TimeZone *, int64_t, int64_t *)) {
    int64_t *micros = values->data;
    for (size_t i = 0; i < values->count; i++)
        if (!rebase(zone, micros[i], &micros[i]))
            return false;
    return true;
}

static Status raise_ambiguous(Ctx *ctx, const Calendar *calendar, const char *column,
                              bool is_read) {
    return raise_as(ctx, EXCEPTION_UPGRADE,
                    is_read ? E_INCONSISTENT_BEHAVIOR_CROSS_VERSION__READ_ANCIENT_DATETIME
                            : E_INCONSISTENT_BEHAVIOR_CROSS_VERSION__WRITE_ANCIENT_DATETIME,
                    "The column `%s` has a date before 1582-10-15 or a timestamp before 1900, "
                    "which Spark 2 counted differently. Set %s to "
                    "LEGACY for Spark 2's calendar, or to CORRECTED for today's.",
                    column, calendar->setting);
}

static Status rebase(Ctx *ctx, Calendar *calendar, const char *column, Vector *values,
                     bool is_read) {
    if (calendar->mode == REBASE_CORRECTED || !has_ancient_values(values))
        return OK;
    if (calendar->mode == REBASE_EXCEPTION)
        return raise_ambiguous(ctx, calendar, column, is_read);
    bool is_date = values->type->kind == TYPE_DATE;
    if (!is_date && !calendar->zone)
        TRY(time_zone_resolve(ctx, calendar->zone_id, &calendar->zone));
    if (is_date ? rebase_dates(values, is_read ? days_from_julian : days_to_julian)
                : rebase_timestamps(values, calendar->zone,
                                    is_read ? micros_from_julian : micros_to_julian))
        return OK;
    return raise_error(ctx, E_ARITHMETIC_OVERFLOW,
                       "A value of `%s` is out of range in the other calendar.", column);
}

Status calendar_read(Ctx *ctx, Calendar *calendar, const char *column, Vector *values) {
    return rebase(ctx, calendar, column, values, true);
}

Status calendar_write(Ctx *ctx, Calendar *calendar, const char *column, Vector *values) {
    return rebase(ctx, calendar, column, values, false);
}

// A zone's offsets can differ by more than a day.
bool calendar_may_change(const Vector *literal) {
    TypeKind kind = literal->type->kind;
    return (kind == TYPE_DATE && vector_integer(literal, 0) < FIRST_GREGORIAN_DAY) ||
           (kind == TYPE_TIMESTAMP &&
            vector_integer(literal, 0) < FIRST_MICRO_OF_1900 + 2 * MICROS_PER_DAY);
}
