#include "sources/postgres/encode.h"

#include "base/hexadecimal.h"
#include "functions/cast.h"
#include "types/datetime/text.h"

typedef struct {
    Ctx *ctx;
    Arena *arena;
    const TimeZone *zone;
    const Vector *elements; // of arrays, spelled already
} Speller;

typedef void SpellFunction(const Speller *speller, Text *out, const Vector *values, size_t row);

// Puts a backslash before each of `special`, and that character's counterpart in `escaped`.
static void add_escaped(Text *out, Str value, const char *special, const char *escaped) {
    char *next = text_room(out, 2 * value.length), *start = next;
    for (size_t i = 0; i < value.length; i++) {
        char c = value.data[i];
        const char *found = c != 0 && ((uint8_t)c <= '"' || c == '\\') ? strchr(special, c) : NULL;
        if (found)
            *next++ = '\\';
        *next++ = (char)(found ? escaped[found - special] : c);
    }
    out->length += (size_t)(next - start);
}

static void spell_bytes(UNUSED const Speller *speller, Text *out, const Vector *values,
                        size_t row) {
    text_add(out, "\\x");
    text_add_hex(out, vector_string(values, row), false);
}

// PostgreSQL takes no sign before a year, and has no year 0. `out` holds one date or timestamp.
static void respell_year(Text *out, int64_t days) {
    int32_t year = civil_from_days(days).year;
    if (likely(year >= 1 && year <= 9999))
        return;
    const char *spelled = str_copy(out->arena, text_str(out));
    out->length = 0;
    text_printf(out, "%04d%s%s", year < 1 ? 1 - year : year, strchr(spelled + 1, '-'),
                year < 1 ? " BC" : "");
}

static void spell_date(UNUSED const Speller *speller, Text *out, const Vector *values, size_t row) {
    int32_t days = ((const int32_t *)values->data)[row];
    text_add_date(out, days);
    respell_year(out, days);
}

static void spell_local(UNUSED const Speller *speller, Text *out, const Vector *values,
                        size_t row) {
    LocalTime local = local_from_micros(((const int64_t *)values->data)[row]);
    text_add_timestamp(out, local);
    respell_year(out, local.days);
}

static void spell_instant(const Speller *speller, Text *out, const Vector *values, size_t row) {
    int64_t micros = ((const int64_t *)values->data)[row];
    int32_t offset = time_zone_offset(speller->zone, micros);
    LocalTime local = local_at_offset(micros, offset);
    text_add_timestamp(out, local);
    text_add_zone_offset(out, offset);
    respell_year(out, local.days);
}

static void spell_array(const Speller *speller, Text *out, const Vector *values, size_t row) {
    Span span = vector_span(values, row);
    bool is_nested = type_child(values->type, 0)->kind == TYPE_ARRAY;
    text_push(out, '{');
    for (size_t i = span.start; i < span.start + span.length; i++) {
        text_repeat(out, ',', i > span.start);
        if (!vector_is_valid(speller->elements, i)) {
            text_add(out, "NULL");
        } else if (is_nested) {
            text_append(out, vector_string(speller->elements, i));
        } else {
            text_push(out, '"');
            add_escaped(out, vector_string(speller->elements, i), "\\\"", "\\\"");
            text_push(out, '"');
        }
    }
    text_push(out, '}');
}

// Gives flat strings.
static Status spell_column(Speller speller, const Vector *values, const Vector **out) {
    Arena *arena = speller.arena;
    TypeKind kind = values->type->kind;
    SpellFunction *spell = kind == TYPE_BINARY          ? spell_bytes
                           : kind == TYPE_DATE          ? spell_date
                           : kind == TYPE_TIMESTAMP_NTZ ? spell_local
                           : kind == TYPE_TIMESTAMP     ? spell_instant
                           : kind == TYPE_ARRAY         ? spell_array
                                                        : NULL;
    if (!spell && kind != TYPE_STRING)
        TRY(cast_vector(speller.ctx, arena, values, &type_string, MODE_ANSI, &values));
    *out = values = vector_flatten(arena, values);
    if (!spell)
        return OK;
    if (kind == TYPE_ARRAY)
        TRY(spell_column(speller, values->children[0], &speller.elements));
    Vector *spelled = vector_new(arena, &type_string, values->count);
    Text text = {arena};
    spelled->validity = values->validity;
    for (size_t row = 0; row < values->count; row++) {
        text.length = 0;
        if (vector_is_valid(values, row))
            spell(&speller, &text, values, row);
        ((View *)spelled->data)[row] = view_copy(arena, view_of(text_str(&text)));
    }
    *out = spelled;
    return OK;
}

Status postgres_encode(Ctx *ctx, Arena *arena, const TimeZone *zone, const Batch *batch, Str *out) {
    const Vector **columns = RAW_ARRAY(arena, const Vector *, batch->width);
    for (size_t i = 0; i < batch->width; i++)
        TRY(spell_column((Speller){ctx, arena, zone}, batch->columns[i], &columns[i]));
    Text text = {arena};
    for (size_t row = 0; row < batch->count; row++) {
        for (size_t i = 0; i < batch->width; i++) {
            if (vector_is_valid(columns[i], row))
                add_escaped(&text, vector_string(columns[i], row), "\\\t\n\r", "\\tnr");
            else
                text_add(&text, "\\N");
            text_push(&text, i + 1 < batch->width ? '\t' : '\n');
        }
    }
    *out = text_str(&text);
    return OK;
}
