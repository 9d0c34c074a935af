// Printing by a pattern.
#include "types/datetime/pattern/parts.h"
#include "types/number_text.h"
#include "types/powers_of_ten.h"

#include <stdlib.h>

typedef struct {
    int64_t days;
    uint32_t values[LAYOUT_FIELDS];
    ZonePeriod period;
} Moment;

INLINE int64_t field_value(const Moment *moment, DatetimeField field) {
    const uint32_t *values = moment->values;
    CivilDate date = {(int32_t)values[FIELD_YEAR], (int32_t)values[FIELD_MONTH],
                      (int32_t)values[FIELD_DAY]};
    uint32_t hour = values[FIELD_HOUR];
    switch (field) {
    case FIELD_YEAR: return date.year;
    case FIELD_ERA: return date.year >= 1;
    case FIELD_YEAR_OF_ERA: return date.year >= 1 ? date.year : 1 - date.year;
    case FIELD_DAY_OF_YEAR: return day_of_year(date);
    case FIELD_JULIAN_DAY: return moment->days + JULIAN_DAY_OF_1970;
    case FIELD_QUARTER: return (date.month + 2) / 3;
    case FIELD_WEEKDAY: return weekday_of(moment->days);
    case FIELD_DAY_OF_WEEK_IN_MONTH: return (date.day - 1) % 7 + 1;
    case FIELD_AFTERNOON: return hour >= 12;
    case FIELD_HOUR_FROM_1: return (hour + 23) % 24 + 1;
    case FIELD_HALF_DAY_HOUR: return hour % 12;
    case FIELD_HALF_DAY_HOUR_FROM_1: return (hour + 11) % 12 + 1;
    default: return values[field];
    }
}

INLINE void add_number(Text *text, const Part *part, int64_t value) {
    if (part->least == 2 && (uint64_t)value < 100) {
        print_two_digits(text_room(text, 2), (unsigned)value);
        text->length += 2;
        return;
    }
    if (value < 0)
        text_push(text, '-');
    else if (part->sign == SIGN_IF_NEGATIVE_OR_LONG &&
             (uint64_t)value >= small_powers_of_ten[part->least])
        text_push(text, '+');
    text_add_padded(text, (uint64_t)llabs(value), (size_t)part->least);
}

static void add_offset(Text *text, const Part *part, int32_t offset) {
    bool gmt = part->kind == PART_GMT_OFFSET;
    int total = abs(offset), amounts[] = {total / 3600, total / 60 % 60, total % 60};
    int least = gmt ? 1 + part->full : part->least, count = gmt ? 3 : part->most;
    while (count > least && amounts[count - 1] == 0)
        count--;
    if (gmt)
        text_append(text, STR("GMT"));
    if (total < 60 && (count < 3 || total == 0)) {
        text_append(text, part->text);
        return;
    }
    for (int i = 0; i < count; i++) {
        if (i == 0 || gmt || part->full)
            text_push(text, i > 0 ? ':' : offset < 0 ? '-' : '+');
        text_add_padded(text, (uint64_t)amounts[i], gmt && !part->full && i == 0 ? 1 : 2);
    }
}

static void add_part(Text *text, const DatetimePattern *pattern, const Part *part,
                     const Moment *moment) {
    switch (part->kind) {
    case PART_LITERAL:
        for (size_t i = 0; i < part->text.length; i++) // nearly always one byte
            text_push(text, part->text.data[i]);
        break;
    case PART_NUMBER: add_number(text, part, field_value(moment, part->field)); break;
    case PART_SHORT_YEAR:
        add_number(text, part, llabs(field_value(moment, part->field)) % 100);
        break;
    case PART_FRACTION:
        add_number(text, part,
                   moment->values[FIELD_NANOS] / (uint32_t)small_powers_of_ten[9 - part->most]);
        break;
    case PART_NAME:
        text_append(text, field_name(part->field, field_value(moment, part->field), part->full));
        break;
    case PART_OFFSET:
    case PART_GMT_OFFSET: add_offset(text, part, moment->period.offset); break;
    case PART_ZONE_ID: text_add(text, pattern->zone->id); break;
    case PART_ZONE_NAME:
        text_append(text, pattern->zone_names[part->full][moment->period.daylight]);
        break;
    case PART_OPTIONAL: break;
    }
}

INLINE void fill_layout(Text *text, const FixedLayout *layout, const uint32_t *values) {
    char *out = memcpy(text_room(text, LAYOUT_SIZE), layout->text, LAYOUT_SIZE);
    if (layout->widths[FIELD_YEAR]) {
        print_two_digits(out + layout->starts[FIELD_YEAR], values[FIELD_YEAR] / 100);
        print_two_digits(out + layout->starts[FIELD_YEAR] + 2, values[FIELD_YEAR] % 100);
    }
#pragma GCC unroll 5
    for (size_t field = FIELD_MONTH; field <= FIELD_SECOND; field++)
        if (layout->widths[field])
            print_two_digits(out + layout->starts[field], values[field]);
    uint32_t rest = values[FIELD_NANOS];
    for (size_t i = 0; i < layout->widths[FIELD_NANOS]; i++, rest = rest % 100000000 * 10)
        out[layout->starts[FIELD_NANOS] + i] = (char)('0' + rest / 100000000);
    text->length += layout->length;
}

INLINE void add_local(Text *text, const DatetimePattern *pattern, LocalTime local,
                      ZonePeriod period) {
    CivilDate date = civil_from_days(local.days);
    uint32_t seconds = (uint32_t)((uint64_t)local.micros / MICROS_PER_SECOND);
    uint32_t nanos = (uint32_t)((uint64_t)local.micros % MICROS_PER_SECOND * NANOS_PER_MICRO);
    Moment moment = {local.days,
                     {(uint32_t)date.year, (uint32_t)date.month, (uint32_t)date.day, seconds / 3600,
                      seconds / 60 % 60, seconds % 60, nanos},
                     period};
    if (pattern->layout.length > 0 && moment.values[FIELD_YEAR] <= 9999) {
        fill_layout(text, &pattern->layout, moment.values);
        return;
    }
    FOR_EACH (part, pattern->parts)
        add_part(text, pattern, part, &moment);
}

void text_add_formatted_timestamp(Text *text, const DatetimePattern *pattern, int64_t micros) {
    ZonePeriod period = time_zone_period(pattern->zone, floor_divide(micros, MICROS_PER_SECOND));
    add_local(text, pattern, local_at_offset(micros, period.offset), period);
}

void text_add_formatted_date(Text *text, const DatetimePattern *pattern, int32_t days) {
    add_local(text, pattern, (LocalTime){days},
              time_zone_period(pattern->zone, days * SECONDS_PER_DAY));
}
