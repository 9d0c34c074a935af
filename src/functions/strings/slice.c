// Measuring strings and taking parts of them. No result is a copy.
#include "functions/strings/common.h"

INLINE bool length_row(Row row) {
    const View *view = arg_view(row, 0);
    if (view->length <= VIEW_INLINE_LENGTH && ((view->head | view->tail) & UTF8_HIGH_BITS) == 0)
        return put_int32(row, (int32_t)view->length);
    return put_int32(row, (int32_t)char_count(row, view_str(view)));
}

INLINE bool octet_length_row(Row row) { return put_int32(row, (int32_t)arg_view(row, 0)->length); }

INLINE bool bit_length_row(Row row) {
    return put_int32(row, (int32_t)(arg_view(row, 0)->length * 8));
}

INLINE bool substring_row(Row row) {
    return put_view(row,
                    char_substring(row, arg_str(row, 0), arg_int32(row, 1), arg_int32(row, 2)));
}

INLINE bool left_row(Row row) {
    return put_view(row, char_substring(row, arg_str(row, 0), 1, arg_int32(row, 1)));
}

INLINE bool right_row(Row row) {
    int64_t length = MAX(arg_int32(row, 1), 0);
    return put_view(row, char_substring(row, arg_str(row, 0), -length, length));
}

KERNEL(length, map_characters, length_row)
KERNEL(octet_length, map_dense, octet_length_row, SHAPE_ANY)
KERNEL(bit_length, map_dense, bit_length_row, SHAPE_ANY)
KERNEL(substring, map_characters, substring_row)
KERNEL(left, map_characters, left_row)
KERNEL(right, map_rows, right_row)

const Function string_slice_functions[] = {
    {.names = "length len char_length character_length",
     .signature = "(expr string|binary) -> int",
     .flags = NEVER_FAILS,
     .kernel = length,
     .doc = "The number of characters in a string, or of bytes in a binary value.",
     .example = {"length('fjäril')", "6"}},
    {.names = "octet_length",
     .signature = "(expr string|binary) -> int",
     .flags = NEVER_FAILS,
     .kernel = octet_length,
     .doc = "The number of bytes in `expr`.",
     .example = {"octet_length('fjäril')", "7"}},
    {.names = "bit_length",
     .signature = "(expr string|binary) -> int",
     .flags = NEVER_FAILS,
     .kernel = bit_length,
     .doc = "The number of bits in `expr`.",
     .example = {"bit_length('fjäril')", "56"}},
    {.names = "substring substr",
     .signature = "(str string|binary, pos int, len int = 2147483647) -> $1",
     .flags = NEVER_FAILS,
     .kernel = substring,
     .doc = "Up to `len` characters of `str` from `pos`, which counts from the end if negative.",
     .example = {"substring('firesteel', -5, 3)", "ste"}},
    {.names = "left",
     .signature = "(str string|binary, len int) -> $1",
     .flags = NEVER_FAILS,
     .kernel = left,
     .doc = "The first `len` characters of `str`.",
     .example = {"left('firesteel', 4)", "fire"}},
    {.names = "right",
     .signature = "(str string, len int) -> string",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .kernel = right,
     .doc = "The last `len` characters of `str`.",
     .example = {"right('firesteel', 5)", "steel"}},
    {0},
};
