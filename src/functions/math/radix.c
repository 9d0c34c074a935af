// Numbers and bytes as text in other bases.
#include "base/hexadecimal.h"

#include "functions/row.h"

enum { MAX_RADIX = 36 };

// MAX_RADIX for a character that is no digit.
INLINE unsigned digit_value(char c) {
    return ascii_is_digit(c)    ? (unsigned)(c - '0')
           : ascii_is_letter(c) ? (unsigned)((c | 32) - 'a' + 10)
                                : MAX_RADIX;
}

INLINE bool put_digits(Row row, uint64_t value, unsigned radix, bool minus) {
    char text[1 + 64], *end = text + sizeof text, *start = end;
    do {
        *--start = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[value % radix];
        value /= radix;
    } while (value > 0);
    if (minus)
        *--start = '-';
    return put_str(row, (Str){start, (size_t)(end - start)});
}

INLINE bool bin_row(Row row) { return put_digits(row, (uint64_t)arg_int64(row, 0), 2, false); }
INLINE bool hex_number_row(Row row) {
    return put_digits(row, (uint64_t)arg_int64(row, 0), 16, false);
}

INLINE bool hex_bytes_row(Row row) {
    Str bytes = arg_str(row, 0);
    char *text = row_bytes(row, 2 * bytes.length);
    if (!text)
        return false;
    hex_print(text, bytes, true);
    return put_view(row, (Str){text, 2 * bytes.length});
}

INLINE bool unhex_row(Row row) {
    Str text = arg_str(row, 0);
    char *bytes = row_bytes(row, hex_parsed_length(text));
    if (!bytes)
        return false;
    return hex_parse(bytes, text) ? put_view(row, (Str){bytes, hex_parsed_length(text)})
                                  : put_null(row);
}

// Reads up to the first character that is no digit. On overflow, gives false and the largest value.
static bool read_digits(Str text, unsigned radix, uint64_t *out) {
    *out = 0;
    for (size_t i = 0; i < text.length && digit_value(text.data[i]) < radix; i++)
        if (__builtin_mul_overflow(*out, radix, out) ||
            __builtin_add_overflow(*out, digit_value(text.data[i]), out)) {
            *out = UINT64_MAX;
            return false;
        }
    return true;
}

INLINE bool conv_row(Row row) {
    Str text = arg_str(row, 0);
    int64_t from = arg_int32(row, 1), to = arg_int32(row, 2);
    bool is_signed = to < 0;
    to = is_signed ? -to : to;
    while (str_starts_with(text, STR(" ")))
        text = str_from(text, 1);
    if (text.length == 0 || from < 2 || from > MAX_RADIX || to < 2 || to > MAX_RADIX)
        return put_null(row);
    bool minus = text.data[0] == '-';
    uint64_t value;
    if (!read_digits(str_from(text, minus), (unsigned)from, &value) &&
        row.call->mode != MODE_LEGACY)
        return row_fail(row, E_ARITHMETIC_OVERFLOW, "'%.*s' in base %d needs more than 64 bits.",
                        STR_ARGUMENTS(text), (int)from);
    bool top_bit = value >> 63;
    if (is_signed)
        return put_digits(row, top_bit ? -value : value, (unsigned)to, minus || top_bit);
    return put_digits(row, !minus ? value : top_bit ? UINT64_MAX : -value, (unsigned)to, false);
}

KERNEL(bin, map_rows, bin_row)
KERNEL(unhex, map_rows, unhex_row)
KERNEL(conv, map_rows, conv_row)

static Status hex(Call *call) {
    return call->types[0]->kind == TYPE_BIGINT ? map_rows(call, hex_number_row)
                                               : map_rows(call, hex_bytes_row);
}

const Function radix_functions[] = {
    {.names = "bin",
     .signature = "(expr bigint) -> text",
     .flags = NEVER_FAILS,
     .kernel = bin,
     .doc = "`expr` in binary digits; a negative number in two's complement.",
     .example = {"bin(10)", "1010"}},
    {.names = "hex",
     .signature = "(expr bigint|binary|string) -> string",
     .flags = NEVER_FAILS,
     .kernel = hex,
     .doc = "A number, or each byte of a string, in hexadecimal digits.",
     .example = {"hex(48879)", "BEEF"}},
    {.names = "unhex",
     .signature = "(expr text) -> binary",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .kernel = unhex,
     .doc = "The bytes that hexadecimal digits stand for; NULL if there is any other character.",
     .example = {"unhex('617368')", "ash"}},
    {.names = "conv",
     .signature = "(digits string, from_base int, to_base int) -> string",
     .flags = ALWAYS_NULLABLE,
     .kernel = conv,
     .doc = "A 64-bit number rewritten from one base to another, each from 2 to 36. It is unsigned "
            "unless `to_base` is negative.",
     .example = {"conv('ff', 16, 8)", "377"}},
    {0},
};
