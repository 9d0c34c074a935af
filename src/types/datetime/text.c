#include "types/datetime/text.h"

#include "base/settings.h"
#include "types/number_text.h"
#include "types/scanner.h"

// ---- Reading

// Whether the bytes under `digits` are digits, and the others those of `shape`, which has a '0' for
// each digit. Then byte i of `pairs` is the number that bytes i and i + 1 spell.
INLINE bool match_word(const char *text, const char shape[8], uint64_t digits, uint64_t *pairs) {
    uint64_t values = load_64(text) ^ load_64(shape);
    *pairs = 10 * values + (values >> 8);
    uint64_t above_nine = (values | (values + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0;
    return (above_nine | (values & ~digits)) == 0;
}

// yyyy-mm-dd, which is how nearly every date is written.
INLINE bool scan_full_date(Scanner *in, CivilDate *date) {
    uint64_t head, tail;
    if (in->end - in->next < 10 || !match_word(in->next, "0000-00-", 0x00ffff00ffffffff, &head) ||
        !match_word(in->next + 2, "00-00-00", 0xffff00ffff00ffff, &tail))
        return false;
    *date = (CivilDate){(uint8_t)head * 100 + (uint8_t)tail, (uint8_t)(tail >> 24),
                        (uint8_t)(tail >> 48)};
    in->next += 10;
    return true;
}

// The month and the day may be left out only at the end of the text.
static bool scan_any_date(Scanner *in, int year_digits, CivilDate *date) {
    bool negative = scan_minus(in);
    int64_t parts[3] = {0, 1, 1};
    if (!scan_number(in, 4, year_digits, &parts[0]))
        return false;
    for (size_t i = 1; i < 3 && !scan_is_done(in); i++)
        if (!scan_char(in, '-') || !scan_number(in, 1, 2, &parts[i]))
            return false;
    *date = (CivilDate){(int32_t)(negative ? -parts[0] : parts[0]), (int32_t)parts[1],
                        (int32_t)parts[2]};
    return true;
}

INLINE bool scan_date(Scanner *in, int year_digits, int64_t *days) {
    CivilDate date;
    if (!(scan_full_date(in, &date) || scan_any_date(in, year_digits, &date)) ||
        !civil_is_valid(date))
        return false;
    *days = days_from_civil(date);
    return true;
}

// h[:m[:s[.f]]]. Something may follow it only when the seconds are there.
INLINE bool scan_clock(Scanner *in, int64_t *micros) {
    int64_t parts[3] = {0}, fraction = 0;
    uint64_t pairs;
    if (in->end - in->next >= 8 && match_word(in->next, "00:00:00", 0xffff00ffff00ffff, &pairs)) {
        for (size_t i = 0; i < 3; i++)
            parts[i] = (uint8_t)(pairs >> 24 * i);
        in->next += 8;
    } else {
        for (size_t i = 0; i == 0 || (i < 3 && !scan_is_done(in)); i++)
            if ((i > 0 && !scan_char(in, ':')) || !scan_number(in, 1, 2, &parts[i]))
                return false;
    }
    if (scan_char(in, '.'))
        scan_micros(in, &fraction);
    *micros = (3600 * parts[0] + 60 * parts[1] + parts[2]) * MICROS_PER_SECOND + fraction;
    return parts[0] < 24 && parts[1] < 60 && parts[2] < 60;
}

bool date_parse(Str text, int32_t *days) {
    Scanner in = scanner_of(str_trim_blanks(text));
    int64_t wide;
    if (!scan_date(&in, 7, &wide) || !(scan_is_done(&in) || *in.next == ' ' || *in.next == 'T'))
        return false;
    *days = (int32_t)wide;
    return wide == *days;
}

typedef struct {
    LocalTime local;
    bool has_date;
    Str zone; // empty if there is none
} TimestampText;

INLINE bool split_timestamp(Str text, TimestampText *out) {
    Scanner in = scanner_of(str_trim_blanks(text));
    Str rest = scan_rest(&in);
    bool marked = in.next == text.data && scan_char(&in, 'T');
    bool clock_first = rest.length >= 3 && (rest.data[1] == ':' || rest.data[2] == ':');
    *out = (TimestampText){.has_date = !marked && !clock_first};
    if (out->has_date) {
        if (!scan_date(&in, 6, &out->local.days))
            return false;
        if (scan_is_done(&in))
            return true;
        if (!scan_char(&in, ' ') && !scan_char(&in, 'T'))
            return false;
    }
    if (!scan_clock(&in, &out->local.micros))
        return false;
    out->zone = str_trim_blanks(scan_rest(&in));
    return true;
}

INLINE const TimeZone *zone_of_text(Zones *zones, Str id) {
    if (id.length == 0)
        return zones->session;
    return id.length == 1 && id.data[0] == 'Z' ? &time_zone_utc : zones_find(zones, id);
}

bool timestamp_parse(Zones *zones, Str text, int64_t now, int64_t *micros) {
    TimestampText parts;
    const TimeZone *zone = split_timestamp(text, &parts) ? zone_of_text(zones, parts.zone) : NULL;
    if (!zone)
        return false;
    if (!parts.has_date)
        parts.local.days = timestamp_to_local(zone, now).days;
    return timestamp_from_local(zone, parts.local, micros);
}

bool timestamp_ntz_parse(Zones *zones, Str text, bool allow_zone, int64_t *micros) {
    TimestampText parts;
    return split_timestamp(text, &parts) && parts.has_date &&
           (parts.zone.length == 0 || (allow_zone && zone_of_text(zones, parts.zone))) &&
           local_to_micros(parts.local, micros);
}

bool time_parse(Str text, int64_t *nanos) {
    while (text.length > 0 && text.data[text.length - 1] == ' ')
        text.length--;
    Str suffix = str_from(text, text.length > 2 ? text.length - 2 : 0);
    bool afternoon = str_equal_ignoring_case(suffix, STR("pm"));
    bool half_day = afternoon || str_equal_ignoring_case(suffix, STR("am"));
    TimestampText parts;
    if (!split_timestamp(str_slice(text, 0, text.length - 2 * half_day), &parts) ||
        parts.has_date || parts.zone.length > 0)
        return false;
    int64_t micros = parts.local.micros;
    if (half_day) {
        if (micros < MICROS_PER_HOUR || micros >= 13 * MICROS_PER_HOUR)
            return false;
        micros = micros % (12 * MICROS_PER_HOUR) + afternoon * 12 * MICROS_PER_HOUR;
    }
    *nanos = micros * NANOS_PER_MICRO;
    return true;
}

bool datetime_parse_special(Zones *zones, Str text, TypeKind kind, int64_t now, int64_t *out) {
    enum { YESTERDAY, TODAY, TOMORROW, EPOCH, NOW, UNKNOWN };
    static const char *const words[] = {"yesterday", "today", "tomorrow", "epoch", "now"};
    Scanner in = scanner_of(str_trim_blanks(text));
    int word = YESTERDAY;
    while (word < UNKNOWN && !scan_word(&in, str_of(words[word])))
        word++;
    if (word == UNKNOWN || ascii_is_letter(scan_peek(&in)))
        return false;
    Str zone = str_trim_blanks(scan_rest(&in)); // Spark checks it, and then ignores it
    if (zone.length > 0 && (word == NOW || !zones_find(zones, zone)))
        return false;
    LocalTime local = timestamp_to_local(zones->session, now);
    if (word <= TOMORROW)
        local = (LocalTime){local.days + word - TODAY, 0};
    if (word == EPOCH)
        *out = 0;
    else if (kind == TYPE_DATE)
        *out = local.days;
    else if (kind == TYPE_TIMESTAMP_NTZ)
        return local_to_micros(local, out);
    else if (word == NOW)
        *out = now;
    else
        return timestamp_from_local(zones->session, local, out);
    return true;
}

static const Type *literal_type(Ctx *ctx, const char *keyword, Str text) {
    if (strcmp(keyword, "DATE") == 0)
        return &type_date;
    if (strcmp(keyword, "TIME") == 0)
        return &type_time;
    if (strcmp(keyword, "TIMESTAMP") != 0)
        return strcmp(keyword, "TIMESTAMP_NTZ") == 0 ? &type_timestamp_ntz : &type_timestamp;
    TimestampText parts;
    bool has_zone = split_timestamp(text, &parts) && parts.zone.length > 0;
    return has_zone ? &type_timestamp : timestamp_type_of_session(ctx);
}

static bool parse_literal(Zones *zones, Str text, TypeKind kind, int64_t now, int64_t *value) {
    if (kind == TYPE_TIME)
        return time_parse(text, value);
    if (datetime_parse_special(zones, text, kind, now, value))
        return true;
    if (kind == TYPE_TIMESTAMP)
        return timestamp_parse(zones, text, now, value);
    if (kind == TYPE_TIMESTAMP_NTZ)
        return timestamp_ntz_parse(zones, text, true, value);
    int32_t days = 0;
    bool parsed = date_parse(text, &days);
    *value = days;
    return parsed;
}

Status datetime_literal_parse(Ctx *ctx, const char *keyword, Str text, const Type **type,
                              int64_t *value) {
    Zones zones;
    TRY(zones_open(ctx, ctx->arena, &zones));
    *type = literal_type(ctx, keyword, text);
    if (!parse_literal(&zones, text, (*type)->kind, ctx->started_at, value))
        return raise_error(ctx, E_INVALID_TYPED_LITERAL, "'%.*s' is not a valid %s.",
                           STR_ARGUMENTS(text), keyword);
    return time_type_check(ctx, *type);
}

const Type *timestamp_type_of_session(const Ctx *ctx) {
    bool local =
        name_equal_ignoring_case(setting_text(ctx, "spark.sql.timestampType"), "TIMESTAMP_NTZ");
    return local ? &type_timestamp_ntz : &type_timestamp;
}

Status time_type_check(Ctx *ctx, const Type *type) {
    if (type_contains(type, TYPE_TIME) && !setting_flag(ctx, "spark.sql.timeType.enabled"))
        return raise_error(ctx, E_UNSUPPORTED_TIME_TYPE,
                           "The type TIME needs spark.sql.timeType.enabled set to true.");
    return OK;
}

// ---- Printing

// Four digits; beyond those, always with a sign.
INLINE size_t year_print(char *out, int32_t year) {
    size_t length = 0;
    if (unlikely(year < 0 || year > 9999)) {
        out[length++] = year < 0 ? '-' : '+';
        year = year < 0 ? -year : year;
        if (year > 9999)
            length += integer_print(out + length, year / 10000);
        year %= 10000;
    }
    print_two_digits(out + length, (unsigned)year / 100);
    print_two_digits(out + length + 2, (unsigned)year % 100);
    return length + 4;
}

size_t date_print(char *out, int64_t days) {
    CivilDate date = civil_from_days(days);
    char *rest = out + year_print(out, date.year);
    rest[0] = rest[3] = '-';
    print_two_digits(rest + 1, (unsigned)date.month);
    print_two_digits(rest + 4, (unsigned)date.day);
    return (size_t)(rest + 6 - out);
}

size_t time_print(char *out, int64_t nanos) {
    unsigned seconds = (unsigned)((uint64_t)nanos / NANOS_PER_SECOND);
    unsigned fraction = (unsigned)((uint64_t)nanos % NANOS_PER_SECOND);
    print_two_digits(out, seconds / 3600);
    print_two_digits(out + 3, seconds / 60 % 60);
    print_two_digits(out + 6, seconds % 60);
    out[2] = out[5] = ':';
    if (fraction == 0)
        return 8;
    size_t length = 8 + integer_print(out + 8, NANOS_PER_SECOND + fraction);
    out[8] = '.'; // over the leading 1, which kept the zeros after it
    while (out[length - 1] == '0')
        length--;
    return length;
}

size_t timestamp_print(char *out, LocalTime local) {
    size_t length = date_print(out, local.days);
    out[length++] = ' ';
    return length + time_print(out + length, local.micros * NANOS_PER_MICRO);
}

void text_add_date(Text *text, int64_t days) {
    text->length += date_print(text_room(text, DATETIME_TEXT_SIZE), days);
}

void text_add_time(Text *text, int64_t nanos) {
    text->length += time_print(text_room(text, DATETIME_TEXT_SIZE), nanos);
}

void text_add_timestamp(Text *text, LocalTime local) {
    text->length += timestamp_print(text_room(text, DATETIME_TEXT_SIZE), local);
}
