// Bytes as text in Base64, and to_binary, which reads that and other formats.
#include "encoding/base64.h"
#include "base/hexadecimal.h"
#include "base/settings.h"
#include "functions/strings/common.h"

// ---- Writing

enum { LINE_BYTES = 57 }; // 76 characters, as in MIME

INLINE bool base64_row(Row row) {
    Str bytes = arg_str(row, 0);
    size_t line = *(const size_t *)row.call->bound;
    char *out = row_bytes(row, (bytes.length + 2) / 3 * 4 + bytes.length / LINE_BYTES * 2),
         *end = out;
    if (!out)
        return false;
    for (; bytes.length > line; bytes = str_from(bytes, line))
        end = copy_str(base64_print(end, str_slice(bytes, 0, line)), STR("\r\n"));
    end = base64_print(end, bytes);
    return put_view(row, (Str){out, (size_t)(end - out)});
}

KERNEL(base64, map_rows, base64_row)

static Status bind_base64(Binding *binding) {
    bool has_lines = setting_flag(binding->ctx, "spark.sql.chunkBase64String.enabled");
    binding->data = NEW(binding->ctx->arena, size_t, has_lines ? LINE_BYTES : SIZE_MAX);
    return OK;
}

// ---- Reading

// Whether `rest` may follow digits that leave `spare` bits over.
static bool is_valid_ending(Str rest, unsigned spare) {
    if (spare == 6 ||
        (rest.length > 0 && (spare == 0 || (spare == 4 && !str_starts_with(rest, STR("=="))))))
        return false;
    for (size_t i = 0; i < rest.length; i++)
        if (base64_value(rest.data[i]) >= 0)
            return false;
    return true;
}

// Passes over whatever is not a digit.
INLINE bool unbase64_row(Row row) {
    Str text = arg_str(row, 0);
    char *out = row_bytes(row, text.length * 3 / 4 + 1);
    if (!out)
        return false;
    size_t length = 0, at = 0;
    unsigned bits = 0, spare = 0;
    for (; at < text.length && text.data[at] != '='; at++) {
        int value = base64_value(text.data[at]);
        if (value < 0)
            continue;
        bits = bits << 6 | (unsigned)value;
        if ((spare += 6) >= 8)
            out[length++] = (char)(bits >> (spare -= 8));
    }
    if (is_valid_ending(str_from(text, at), spare))
        return put_view(row, (Str){out, length});
    return raise_as(row.call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                    "The Base64 text '%.*s' does not end properly.", STR_ARGUMENTS(text)) == OK;
}

KERNEL(unbase64, map_rows, unbase64_row)

// ---- to_binary

static bool is_strictly_base64(Str text) {
    size_t padding = str_ends_with(text, STR("==")) ? 2 : str_ends_with(text, STR("=")), digits = 0;
    for (size_t i = 0; i < text.length - padding; i++) {
        if (base64_value(text.data[i]) >= 0)
            digits++;
        else if (!ascii_is_space(text.data[i]))
            return false;
    }
    return padding > 0 ? digits % 4 + padding == 4 : digits % 4 != 1;
}

static bool reject_conversion(Row row, const char *format) {
    return row_raise(row, E_CONVERSION_INVALID_INPUT,
                     "'%.*s' is not valid %s. `try_to_binary` gives NULL instead.",
                     STR_ARGUMENTS(arg_str(row, 0)), format);
}

INLINE bool from_base64_row(Row row) {
    return is_strictly_base64(arg_str(row, 0)) ? unbase64_row(row)
                                               : reject_conversion(row, "Base64");
}

INLINE bool from_hex_row(Row row) {
    Str text = arg_str(row, 0);
    char *out = row_bytes(row, hex_parsed_length(text));
    if (!out)
        return false;
    return hex_parse(out, text) ? put_view(row, (Str){out, hex_parsed_length(text)})
                                : reject_conversion(row, "hexadecimal");
}

INLINE bool from_utf8_row(Row row) {
    return put_view(row, utf8_make_valid(row.call->scratch, arg_str(row, 0)));
}

KERNEL(from_base64, map_rows, from_base64_row)
KERNEL(from_hex, map_rows, from_hex_row)
KERNEL(from_utf8, map_rows, from_utf8_row)

static Kernel *reader_of(Str format) {
    if (str_equal_ignoring_case(format, STR("utf-8")) ||
        str_equal_ignoring_case(format, STR("utf8")))
        return from_utf8;
    if (str_equal_ignoring_case(format, STR("base64")))
        return from_base64;
    return str_equal_ignoring_case(format, STR("hex")) ? from_hex : NULL;
}

static Status bind_to_binary(Binding *binding) {
    Str format = STR("hex");
    if (binding->count == 2)
        TRY(binding_str(binding, 1, &format));
    Kernel *kernel = reader_of(format);
    if (kernel)
        binding_own_function(binding)->kernel = kernel;
    else if (!format.data || binding->mode == MODE_TRY)
        binding->value = literal_null(binding->ctx->arena, &type_binary);
    else
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__INVALID_ARG_VALUE,
                           "`to_binary` reads 'hex', 'base64' and 'utf-8', not '%.*s'.",
                           STR_ARGUMENTS(format));
    if (kernel == from_base64 && binding->mode != MODE_TRY)
        binding->nullable = binding->arguments[0].nullable;
    return OK;
}

const Function base64_functions[] = {
    {.names = "base64",
     .signature = "(bytes binary) -> text",
     .flags = NEVER_FAILS,
     .bind = bind_base64,
     .kernel = base64,
     .doc = "`bytes` in Base64, in lines of 76 characters.",
     .example = {"base64('flint')", "ZmxpbnQ="}},
    {.names = "unbase64",
     .signature = "(str text) -> binary",
     .kernel = unbase64,
     .doc = "The bytes that `str` stands for in Base64. Other characters are passed over.",
     .example = {"unbase64('ZmxpbnQ=')", "flint"}},
    {.names = "to_binary",
     .signature = "(str text, format const text?) -> binary",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_to_binary,
     .kernel = from_hex,
     .doc = "The bytes that `str` stands for in `format`: 'hex', the default, 'base64' or 'utf-8'.",
     .example = {"to_binary('666C696E74')", "flint"}},
    {.names = "try_to_binary",
     .signature = "(str text, format const text?) -> binary",
     .flags = TRY_MODE | NEVER_FAILS,
     .bind = bind_to_binary,
     .kernel = from_hex,
     .doc = "`to_binary`, with NULL in place of an error.",
     .example = {"try_to_binary('flint', 'hex') IS NULL", "true"}},
    {0},
};
