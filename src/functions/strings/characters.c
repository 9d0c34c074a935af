// Functions that look at a string one character at a time.
#include "functions/collections/order.h"
#include "functions/strings/common.h"

#include <unicode/uchar.h>

INLINE bool ascii_row(Row row) {
    Str text = arg_str(row, 0);
    return put_int32(row, text.length > 0 ? (int32_t)utf8_decode(text, &(size_t){0}) : 0);
}

INLINE bool chr_row(Row row) {
    Text *out = row_text(row);
    if (arg_int64(row, 0) >= 0)
        utf8_append(out, arg_int64(row, 0) & 0xff);
    return put_text(row);
}

INLINE bool reverse_row(Row row) {
    Str text = arg_str(row, 0);
    size_t length = text.length;
    char *out = row_bytes(row, length);
    if (!out)
        return false;
    if (length >= 8 && utf8_is_ascii(text)) {
        for (size_t next = 0; next < length; next += 8) {
            size_t at = MIN(next, length - 8);
            uint64_t word = __builtin_bswap64(load_64(text.data + at));
            memcpy(out + length - 8 - at, &word, 8);
        }
    } else {
        while (text.length > 0) {
            Str character = take_character(&text);
            copy_str(out + text.length, character);
        }
    }
    return put_view(row, (Str){out, length});
}

KERNEL(ascii, map_rows, ascii_row)
KERNEL(chr, map_rows, chr_row)
KERNEL(reverse, map_rows, reverse_row)

// ---- Validity

INLINE bool is_valid_row(Row row) { return put_bool(row, utf8_is_valid(arg_str(row, 0))); }

INLINE bool make_valid_row(Row row) {
    return put_view(row, utf8_make_valid(row.call->scratch, arg_str(row, 0)));
}

INLINE bool validate_row(Row row) {
    Str text = arg_str(row, 0);
    if (utf8_is_valid(text))
        return put_view(row, text);
    return row_raise(row, E_INVALID_UTF8_STRING, "The string '%.*s' is not valid UTF-8.",
                     STR_ARGUMENTS(utf8_make_valid(row.call->scratch, text)));
}

KERNEL(is_valid, map_rows, is_valid_row)
KERNEL(make_valid, map_rows, make_valid_row)
KERNEL(validate, map_rows, validate_row)

// ---- Codes and checksums

// A vowel is 0, and separates equal codes. H and W are -, and do not.
static char soundex_code(char c) {
    return ascii_is_letter(c) ? "0123012-02245501262301-202"[ascii_lower(c) - 'a'] : '0';
}

INLINE bool soundex_row(Row row) {
    Str text = arg_str(row, 0);
    if (text.length == 0 || !ascii_is_letter(text.data[0]))
        return put_view(row, text);
    char result[] = {ascii_upper(text.data[0]), '0', '0', '0'},
         previous = soundex_code(text.data[0]);
    for (size_t i = 1, length = 1; i < text.length && length < sizeof result; i++) {
        char code = soundex_code(text.data[i]);
        if (code == '-')
            continue;
        if (code != '0' && code != previous)
            result[length++] = code;
        previous = code;
    }
    return put_view(row, (Str){result, sizeof result}); // short enough to be held inline
}

INLINE bool luhn_check_row(Row row) {
    Str text = arg_str(row, 0);
    uint64_t sum = 0, other_sum = 0; // with the last digit so far as it is, and doubled
    for (size_t at = 0; at < text.length;) {
        uint32_t point = utf8_decode(text, &at);
        int digit =
            ascii_is_digit((int)point) ? (int)point - '0' : u_charDigitValue((UChar32)point);
        if (digit < 0 || point > 0xffff)
            return put_bool(row, false);
        uint64_t plain = other_sum + (uint64_t)digit;
        other_sum = sum + (uint64_t)(2 * digit / 10 + 2 * digit % 10);
        sum = plain;
    }
    return put_bool(row, text.length > 0 && sum % 10 == 0);
}

KERNEL(soundex, map_rows, soundex_row)
KERNEL(luhn_check, map_rows, luhn_check_row)

// ---- Edit distance

// Myers's bit-parallel form, for ASCII text and a pattern of 1 to 64 characters. `masks` is zero
// before and after.
static uint32_t distance_by_words(Str pattern, Str text, uint64_t masks[128]) {
    for (size_t i = 0; i < pattern.length; i++)
        masks[(uint8_t)pattern.data[i]] |= BIT(i);
    uint64_t rises = UINT64_MAX, falls = 0, last = BIT(pattern.length - 1);
    uint32_t distance = (uint32_t)pattern.length;
    for (size_t i = 0; i < text.length; i++) {
        uint64_t equal = masks[(uint8_t)text.data[i]];
        uint64_t level = (((equal & rises) + rises) ^ rises) | equal | falls;
        uint64_t up = falls | ~(level | rises), down = level & rises;
        distance += (uint32_t)((up & last) != 0) - ((down & last) != 0);
        up = up << 1 | 1;
        rises = down << 1 | ~(level | up);
        falls = up & level;
    }
    for (size_t i = 0; i < pattern.length; i++)
        masks[(uint8_t)pattern.data[i]] = 0;
    return distance;
}

static uint32_t take_character_bits(Str *text) {
    uint32_t bits = 0;
    copy_str((char *)&bits, take_character(text));
    return bits;
}

static Status distance_by_rows(Call *call, Str pattern, Str text, uint32_t *out) {
    ArenaMark mark = arena_mark(call->scratch);
    size_t count = utf8_count(pattern);
    uint32_t *costs = arena_reserve(call->ctx, call->scratch, (2 * count + 1) * sizeof *costs);
    if (!costs)
        return FAILED;
    uint32_t *characters = costs + count + 1;
    for (size_t i = 0; i <= count; i++)
        costs[i] = (uint32_t)i;
    for (size_t i = 0; i < count; i++)
        characters[i] = take_character_bits(&pattern);
    while (text.length > 0) {
        if (count > BATCH_ROWS)
            TRY(check_limits(call->ctx));
        uint32_t character = take_character_bits(&text), diagonal = costs[0]++;
        for (size_t i = 0; i < count; i++) {
            uint32_t changed = diagonal + (characters[i] != character);
            diagonal = costs[i + 1];
            costs[i + 1] = MIN(changed, MIN(costs[i], diagonal) + 1);
        }
    }
    *out = costs[count];
    arena_rewind(call->scratch, mark);
    return OK;
}

INLINE bool levenshtein_row(Row row) {
    bool first_is_shorter = arg_view(row, 0)->length < arg_view(row, 1)->length;
    Str pattern = arg_str(row, !first_is_shorter), text = arg_str(row, first_is_shorter);
    uint32_t distance;
    if (pattern.length > 0 && pattern.length <= 64 && utf8_is_ascii(pattern) && utf8_is_ascii(text))
        distance = distance_by_words(pattern, text, row.call->state);
    else if (distance_by_rows(row.call, pattern, text, &distance) != OK)
        return false;
    bool is_over = row.call->argument_count == 3 && (int32_t)distance > arg_int32(row, 2);
    return put_int32(row, is_over ? -1 : (int32_t)distance);
}

KERNEL(levenshtein, map_rows, levenshtein_row)

static Status prepare_levenshtein(Call *call) {
    call->state = NEW_ARRAY(call->ctx->arena, uint64_t, 128);
    return OK;
}

const Function character_functions[] = {
    {.names = "ascii",
     .signature = "(str text) -> int",
     .flags = NEVER_FAILS,
     .kernel = ascii,
     .doc = "The code point of the first character of `str`; 0 if it is empty.",
     .example = {"ascii('äpple')", "228"}},
    {.names = "char chr",
     .signature = "(n bigint) -> string",
     .flags = NEVER_FAILS,
     .kernel = chr,
     .doc = "The character whose code point is `n` modulo 256; empty if `n` is negative.",
     .example = {"char(228)", "ä"}},
    {.names = "reverse",
     .signature = "(str string) -> string",
     .flags = NEVER_FAILS,
     .kernel = reverse,
     .doc = "The characters of a string, or the elements of an array, last first.",
     .example = {"reverse('steel')", "leets"}},
    {.names = "reverse",
     .signature = "(array array) -> $1",
     .flags = NEVER_FAILS,
     .kernel = reverse_arrays},
    {.names = "is_valid_utf8",
     .signature = "(str string) -> boolean",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .kernel = is_valid,
     .doc = "Whether the bytes of `str` are valid UTF-8.",
     .example = {"is_valid_utf8(X'C3')", "false"}},
    {.names = "make_valid_utf8",
     .signature = "(str string) -> string",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .kernel = make_valid,
     .doc = "`str` with U+FFFD in place of each sequence that is not valid UTF-8.",
     .example = {"hex(make_valid_utf8(X'41C3'))", "41EFBFBD"}},
    {.names = "validate_utf8",
     .signature = "(str string) -> string",
     .flags = ALWAYS_NULLABLE,
     .kernel = validate,
     .doc = "`str`, or an error if it is not valid UTF-8.",
     .example = {"validate_utf8(X'C3A4')", "ä"}},
    {.names = "try_validate_utf8",
     .signature = "(str string) -> string",
     .flags = NEVER_FAILS | TRY_MODE,
     .kernel = validate,
     .doc = "`str`, or NULL if it is not valid UTF-8.",
     .example = {"try_validate_utf8(X'C3') IS NULL", "true"}},
    {.names = "soundex",
     .signature = "(str strict text) -> text",
     .flags = NEVER_FAILS,
     .kernel = soundex,
     .doc = "The Soundex code of `str`, or `str` itself unless it starts with an English letter.",
     .example = {"soundex('Firesteel')", "F623"}},
    {.names = "luhn_check",
     .signature = "(str text) -> boolean",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .kernel = luhn_check,
     .doc = "Whether `str` is all digits, and ends in their Luhn check digit.",
     .example = {"luhn_check('12344')", "true"}},
    {.names = "levenshtein",
     .signature = "(left string, right string, threshold int?) -> int",
     .flags = NEVER_FAILS,
     .prepare = prepare_levenshtein,
     .kernel = levenshtein,
     .doc = "The fewest characters to insert, delete or change to make one string the other; -1 if "
            "that is over `threshold`.",
     .example = {"levenshtein('flint', 'fling')", "1"}},
    {0},
};
