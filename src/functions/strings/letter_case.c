// upper, lower and initcap. ICU does the work wherever a string is not ASCII.
#include "functions/strings/letter_case.h"

#include "functions/strings/common.h"
#include "functions/strings/find.h"

#include <unicode/stringoptions.h>
#include <unicode/ucasemap.h>
#include <unicode/ucol.h>

// ---- ASCII, sixteen bytes at a time

typedef int8_t Bytes __attribute__((vector_size(16)));

INLINE Bytes bytes_change_case(Bytes bytes, LetterCase to) {
    int8_t first = to == CASE_UPPER ? 'a' : 'A', last = to == CASE_UPPER ? 'z' : 'Z';
    return bytes ^ ((bytes >= first) & (bytes <= last) & 32);
}

// Returns the bytes that it read.
INLINE Bytes block_change_case(char *out, const char *text, size_t size, LetterCase to) {
    Bytes bytes = {0};
    memcpy(&bytes, text, size);
    Bytes changed = bytes_change_case(bytes, to);
    memcpy(out, &changed, size);
    return bytes;
}

// Returns false if the string turns out not to be ASCII. A long one takes its room from `*room`.
INLINE bool ascii_change_case(const View *view, LetterCase to, char **room, View *out) {
    size_t length = view->length;
    if (length <= VIEW_INLINE_LENGTH) { // so short a length is not a letter
        block_change_case((char *)out, (const char *)view, sizeof *view, to);
        return ((view->head | view->tail) & UTF8_HIGH_BITS) == 0;
    }
    const char *text = view->pointer;
    char *copy = *room;
    Bytes seen;
    if (length < 16) {
        seen = block_change_case(copy, text, 8, to) |
               block_change_case(copy + length - 8, text + length - 8, 8, to);
    } else {
        seen = block_change_case(copy + length - 16, text + length - 16, 16, to);
        for (size_t at = 0; at + 16 < length; at += 16)
            seen |= block_change_case(copy + at, text + at, 16, to);
    }
    *out = view_of((Str){copy, length});
    *room += length;
    return utf8_is_ascii((Str){(const char *)&seen, sizeof seen});
}

// ---- The rest of Unicode

typedef int32_t IcuMapping(UCaseMap *map, char *out, int32_t capacity, const char *text,
                           int32_t length, UErrorCode *status);

typedef struct {
    Ctx *ctx;
    const char *collation;
    Text text;
    UCaseMap *map; // opened when first needed
} CaseMapper;

static void CaseMapper_cleanup(CaseMapper *mapper) { ucasemap_close(mapper->map); }

static int32_t icu_lower(UCaseMap *map, char *out, int32_t capacity, const char *text,
                         int32_t length, UErrorCode *status) {
    return ucasemap_utf8ToLower(map, out, capacity, text, length, status);
}

static int32_t icu_upper(UCaseMap *map, char *out, int32_t capacity, const char *text,
                         int32_t length, UErrorCode *status) {
    return ucasemap_utf8ToUpper(map, out, capacity, text, length, status);
}

// The locale that the collation's rules come from, which for many languages is the root.
static const char *case_locale(const char *collation) {
    const UCollator *icu = collator_of(collation)->icu;
    UErrorCode status = U_ZERO_ERROR;
    return icu ? ucol_getLocaleByType(icu, ULOC_ACTUAL_LOCALE, &status) : "root";
}

// Appends to the mapper's text.
static Status icu_change_case(CaseMapper *mapper, IcuMapping *mapping, Str text) {
    enum { MOST_GROWTH = 3 };
    UErrorCode status = U_ZERO_ERROR;
    uint32_t options =
        mapper->collation ? 0 : U_TITLECASE_WHOLE_STRING | U_TITLECASE_NO_BREAK_ADJUSTMENT;
    if (!mapper->map)
        mapper->map = ucasemap_open(case_locale(mapper->collation), options, &status);
    text = utf8_make_valid(mapper->text.arena, text);
    size_t capacity = MIN(MOST_GROWTH * text.length + 1, INT32_MAX);
    int32_t length = mapping(mapper->map, text_room(&mapper->text, capacity), (int32_t)capacity,
                             text.data, (int32_t)MIN(text.length, INT32_MAX), &status);
    if (U_FAILURE(status))
        return raise_as(mapper->ctx, EXCEPTION_RUNTIME, E_UNNAMED,
                        "The case of a string could not be changed: %s.", u_errorName(status));
    mapper->text.length += (size_t)length;
    return OK;
}

static Status unicode_change_case(CaseMapper *mapper, Str text, LetterCase to, View *out) {
    mapper->text.length = 0;
    if (to == CASE_FOLDED)
        lowercase_append(&mapper->text, text);
    else
        TRY(icu_change_case(mapper, to == CASE_UPPER ? icu_upper : icu_lower, text));
    *out = view_copy(mapper->text.arena, view_of(text_str(&mapper->text)));
    return OK;
}

Status strings_change_case(Ctx *ctx, Arena *arena, const Vector *strings, LetterCase to,
                           View *out) {
    const View *views = strings->data;
    size_t count = strings->count, size = 1;
    for (size_t i = 0; i < count; i++)
        size += views[i].length;
    char *room = arena_reserve(ctx, arena, size);
    if (!room)
        return FAILED;
    AUTO(CaseMapper) mapper = {ctx, strings->type->collation, {arena}};
    for (size_t i = 0; i < count; i++)
        if (unlikely(!ascii_change_case(&views[i], to, &room, &out[i])))
            TRY(unicode_change_case(&mapper, view_str(&views[i]), to, &out[i]));
    return OK;
}

static Status lower(Call *call) {
    return strings_change_case(call->ctx, call->scratch, call->arguments[0], CASE_LOWER,
                               call->result->data);
}

static Status upper(Call *call) {
    return strings_change_case(call->ctx, call->scratch, call->arguments[0], CASE_UPPER,
                               call->result->data);
}

// ---- initcap. Under a collation ICU finds the words; otherwise only a space ends one.

static Status unicode_initcap(CaseMapper *mapper, Str text) {
    for (size_t space; !mapper->collation && (space = str_find(text, STR(" "))) != NOT_FOUND;) {
        TRY(icu_change_case(mapper, ucasemap_utf8ToTitle, str_slice(text, 0, space + 1)));
        text = str_from(text, space + 1);
    }
    return icu_change_case(mapper, ucasemap_utf8ToTitle, text);
}

INLINE bool initcap_row(Row row) {
    CaseMapper *mapper = row.call->state;
    Str text = arg_str(row, 0);
    if (mapper->collation || !utf8_is_ascii(text)) {
        mapper->text.length = 0;
        return unicode_initcap(mapper, text) == OK && put_str(row, text_str(&mapper->text));
    }
    char *out = row_bytes(row, text.length), previous = ' ';
    if (!out)
        return false;
    for (size_t i = 0; i < text.length; previous = text.data[i++]) {
        uint8_t c = (uint8_t)text.data[i],
                case_bit = (uint8_t)(((uint8_t)((c | 32) - 'a') < 26) << 5);
        out[i] = (char)((c | case_bit) ^ (case_bit & -(previous == ' ')));
    }
    return put_view(row, (Str){out, text.length});
}

static Status initcap(Call *call) {
    AUTO(CaseMapper) mapper = {call->ctx, call->types[0]->collation, {call->scratch}};
    call->state = &mapper;
    Status status = map_rows(call, initcap_row);
    call->state = NULL;
    return status;
}

const Function letter_case_functions[] = {
    {.names = "lower lcase",
     .signature = "(str string) -> string",
     .flags = NEVER_FAILS,
     .kernel = lower,
     .doc = "`str` in lower case.",
     .example = {"lower('FJÄRIL')", "fjäril"}},
    {.names = "upper ucase",
     .signature = "(str string) -> string",
     .flags = NEVER_FAILS,
     .kernel = upper,
     .doc = "`str` in upper case, which may be longer.",
     .example = {"upper('Straße')", "STRASSE"}},
    {.names = "initcap",
     .signature = "(str string) -> string",
     .flags = NEVER_FAILS,
     .kernel = initcap,
     .doc = "`str` with the first letter of each word in upper case, and the others in lower case.",
     .example = {"initcap('flint AND steel')", "Flint And Steel"}},
    {0},
};
