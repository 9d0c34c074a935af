// Strings that are made longer: by padding, repeating or inserting.
#include "base/settings.h"
#include "functions/strings/common.h"

// Fills `size` bytes with copies of `unit`, which is not empty unless `size` is zero.
INLINE char *fill_with(char *out, size_t size, Str unit) {
    if (unit.length == 1)
        return (char *)memset(out, *unit.data, size) + size;
    size_t filled = MIN(unit.length, size);
    copy_str(out, str_slice(unit, 0, filled));
    for (; filled < size; filled *= 2)
        copy_str(out + filled, (Str){out, MIN(filled, size - filled)});
    return out + size;
}

INLINE bool pad_row(Row row, bool on_left) {
    Str text = arg_str(row, 0), pad = arg_str(row, 2);
    size_t wanted = (size_t)MAX(arg_int32(row, 1), 0), count = char_count(row, text);
    if (wanted <= count || pad.length == 0)
        return put_view(row, str_slice(text, 0, char_offset(row, text, wanted)));
    size_t size = wanted - count;
    if (unlikely(pad.length > 1)) {
        size_t pad_count = char_count(row, pad);
        size = size / pad_count * pad.length + char_offset(row, pad, size % pad_count);
    }
    char *out = row_bytes(row, size + text.length);
    if (!out)
        return false;
    fill_with(on_left ? out : out + text.length, size, pad);
    copy_str(on_left ? out + size : out, text);
    return put_view(row, (Str){out, size + text.length});
}

INLINE bool lpad_row(Row row) { return pad_row(row, true); }
INLINE bool rpad_row(Row row) { return pad_row(row, false); }

INLINE bool put_repeated(Row row, Str unit, int32_t times) {
    size_t size = unit.length * (size_t)MAX(times, 0);
    char *out = row_bytes(row, size);
    if (!out)
        return false;
    fill_with(out, size, unit);
    return put_view(row, (Str){out, size});
}

INLINE bool repeat_row(Row row) { return put_repeated(row, arg_str(row, 0), arg_int32(row, 1)); }
INLINE bool space_row(Row row) { return put_repeated(row, STR(" "), arg_int32(row, 0)); }

// The positions wrap around, as Java's do.
INLINE bool overlay_row(Row row) {
    Str text = arg_str(row, 0), insert = arg_str(row, 1);
    uint32_t position = (uint32_t)arg_int32(row, 2);
    size_t length = arg_int32(row, 3) >= 0 ? (size_t)arg_int32(row, 3) : char_count(row, insert);
    row_text(row);
    return row_append(row, char_substring(row, text, 1, (int32_t)(position - 1))) &&
           row_append(row, insert) &&
           row_append(row, char_substring(row, text, (int32_t)(position + length), INT32_MAX)) &&
           put_text(row);
}

KERNEL(lpad, map_characters, lpad_row)
KERNEL(rpad, map_characters, rpad_row)
KERNEL(repeat, map_rows, repeat_row)
KERNEL(space, map_rows, space_row)
KERNEL(overlay, map_characters, overlay_row)

static Status bind_pad(Binding *binding) {
    Argument *pad = &binding->arguments[2];
    if (!setting_flag(binding->ctx, "spark.sql.legacy.lpadRpadAlwaysReturnString") &&
        binding_keep_binary(binding) && pad->defaulted) {
        pad->replacement = literal_string(binding->ctx->arena, &type_binary, STR("\0"));
        pad->label = "X'00'";
    }
    return OK;
}

static Status bind_overlay(Binding *binding) {
    bool is_binary = binding->arguments[0].given->kind == TYPE_BINARY;
    if (binding_keep_binary(binding) ||
        is_binary == (binding->arguments[1].given->kind == TYPE_BINARY))
        return OK;
    return raise_error(binding->ctx, E_DATATYPE_MISMATCH__DATA_DIFF_TYPES,
                       "`overlay` takes two strings or two binary values, not one of each.");
}

const Function pad_functions[] = {
    {.names = "lpad",
     .signature = "(str string, len int, pad string = ' ') -> string",
     .bind = bind_pad,
     .kernel = lpad,
     .doc = "`str` cut to `len` characters, or brought up to that many by `pad` on its left. A "
            "binary value is padded with zeros by default.",
     .example = {"lpad('7', 3, '0')", "007"}},
    {.names = "rpad",
     .signature = "(str string, len int, pad string = ' ') -> string",
     .bind = bind_pad,
     .kernel = rpad,
     .doc = "`str` cut to `len` characters, or brought up to that many by `pad` on its right. A "
            "binary value is padded with zeros by default.",
     .example = {"rpad('fire', 7, '.!')", "fire.!."}},
    {.names = "repeat",
     .signature = "(str string, n int) -> string",
     .kernel = repeat,
     .doc = "`str`, `n` times over.",
     .example = {"repeat('ab', 3)", "ababab"}},
    {.names = "space",
     .signature = "(n int) -> string",
     .kernel = space,
     .doc = "A string of `n` spaces.",
     .example = {"'a' || space(3) || 'b'", "a   b"}},
    {.names = "overlay",
     .signature = "(str string, replacement string, pos int, len int = -1) -> string",
     .flags = NEVER_FAILS,
     .bind = bind_overlay,
     .kernel = overlay,
     .doc = "`str` with `replacement` in place of `len` characters from `pos`; by default, of as "
            "many as it has itself.",
     .example = {"overlay('firesteel' PLACING 'wood' FROM 5 FOR 5)", "firewood"}},
    {0},
};
