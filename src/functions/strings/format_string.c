// format_string, which is java.util.Formatter over values as Spark holds them: a date is a number.
#include "base/settings.h"
#include "functions/strings/common.h"
#include "functions/strings/digits.h"
#include "functions/strings/find.h"
#include "functions/strings/format_specifier.h"
#include "functions/strings/letter_case.h"
#include "types/decimal.h"
#include "types/number_text.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_PRECISION = 6 };

// ---- Numbers

// Puts `count` copies of `c` in at `at`.
static void text_insert(Text *text, size_t at, char c, int64_t count) {
    if (count <= 0)
        return;
    size_t moved = text->length - at;
    text_repeat(text, c, (size_t)count);
    memmove(text->data + at + count, text->data + at, moved);
    memset(text->data + at, c, (size_t)count);
}

// Where a number began, and where its digits do.
typedef struct {
    size_t start, digits;
    bool is_enclosed;
} OpenNumber;

static OpenNumber number_open(Text *out, unsigned flags, bool is_negative, const char *prefix) {
    size_t start = out->length;
    bool is_enclosed = is_negative && flags & FLAG_PARENTHESES;
    if (is_negative || flags & (FLAG_PLUS | FLAG_SPACE))
        text_push(out, is_enclosed ? '(' : is_negative ? '-' : flags & FLAG_PLUS ? '+' : ' ');
    text_add(out, prefix);
    return (OpenNumber){start, out->length, is_enclosed};
}

static void number_close(Text *out, OpenNumber number, int64_t zero_width) {
    if (number.is_enclosed)
        text_push(out, ')');
    text_insert(out, number.digits, '0', zero_width - (int64_t)(out->length - number.start));
}

static int64_t zero_width(const Specifier *specifier) {
    return specifier->flags & FLAG_ZEROS ? specifier->width : 0;
}

static void write_fixed(Text *out, unsigned flags, const Digits *number, int64_t places) {
    text_add_digits(out, number, MIN(number->point - 1, 0), number->point,
                    flags & FLAG_COMMAS ? 3 : 0);
    if (places > 0 || flags & FLAG_ALTERNATE)
        text_push(out, '.');
    text_add_digits(out, number, number->point, number->point + places, 0);
}

static void write_scientific(Text *out, unsigned flags, Digits number, int64_t places) {
    int exponent = number.count == 0 ? 0 : number.point - 1;
    number.point = 1;
    write_fixed(out, flags, &number, places);
    text_printf(out, "e%+03d", exponent);
}

static void write_decimal_double(Text *out, const Specifier *specifier, double value) {
    int64_t precision = specifier->precision == ABSENT ? DEFAULT_PRECISION : specifier->precision;
    Digits number = digits_of_double(value);
    if (specifier->conversion == 'f') {
        digits_round(&number, number.point + precision, true);
        write_fixed(out, specifier->flags, &number, precision);
        return;
    }
    int64_t significant = specifier->conversion == 'e' ? precision + 1 : MAX(precision, 1);
    digits_round(&number, significant, true);
    if (specifier->conversion == 'e' || number.point < -3 || number.point > significant)
        write_scientific(out, specifier->flags, number, significant - 1);
    else
        write_fixed(out, specifier->flags, &number,
                    significant - (number.count == 0 ? 1 : number.point));
}

static void write_hexadecimal_double(Text *out, double value) {
    uint64_t bits = load_64(&value), fraction = bits & (BIT(52) - 1);
    int exponent = (int)(bits >> 52 & 0x7ff), width = 13;
    for (; width > 1 && fraction % 16 == 0; width--)
        fraction /= 16;
    text_printf(out, "%d.%0*" PRIx64 "p%d", exponent > 0, width, fraction,
                value == 0 ? 0 : MAX(exponent, 1) - 1023);
}

static void write_double(Text *out, const Specifier *specifier, double value) {
    if (isnan(value)) {
        text_add(out, "NaN");
        return;
    }
    bool is_hexadecimal = specifier->conversion == 'a' && isfinite(value);
    OpenNumber number =
        number_open(out, specifier->flags, signbit(value), is_hexadecimal ? "0x" : "");
    if (isinf(value))
        text_add(out, "Infinity");
    else if (is_hexadecimal)
        write_hexadecimal_double(out, value);
    else
        write_decimal_double(out, specifier, value);
    number_close(out, number, isinf(value) ? 0 : zero_width(specifier));
}

static void write_integer(Text *out, const Specifier *specifier, int64_t value, Layout layout) {
    bool is_decimal = specifier->conversion == 'd', is_octal = specifier->conversion == 'o';
    const char *prefix = !(specifier->flags & FLAG_ALTERNATE) ? "" : is_octal ? "0" : "0x";
    OpenNumber number = number_open(out, specifier->flags, is_decimal && value < 0, prefix);
    if (is_decimal) {
        Digits digits = digits_of_decimal(value, 0);
        write_fixed(out, specifier->flags, &digits, 0);
    } else {
        uint64_t bits = (uint64_t)value & UINT64_MAX >> (64 - 8 * layout_width(layout));
        text_printf(out, is_octal ? "%" PRIo64 : "%" PRIx64, bits);
    }
    number_close(out, number, zero_width(specifier));
}

// ---- Any value

static bool is_held_as_integer(const Type *type) {
    return layout_is_integer(type->layout) && type->kind != TYPE_BOOLEAN &&
           type->kind != TYPE_DECIMAL;
}

static Status write_string(Call *call, const Vector *values, size_t row);

static Status write_member(Call *call, const Vector *values, size_t row, bool is_first) {
    text_add(&call->text, is_first ? "" : ",");
    if (vector_is_valid(values, row))
        return write_string(call, values, row);
    text_add(&call->text, "null");
    return OK;
}

// As Spark's internal arrays, maps and rows show themselves.
static Status write_nested(Call *call, const Vector *values, size_t row) {
    TypeKind kind = values->type->kind;
    Span span = kind == TYPE_STRUCT ? (Span){(uint32_t)row, 1} : vector_span(values, row);
    text_add(&call->text, kind == TYPE_MAP ? "keys: [" : "[");
    for (size_t child = 0; child < values->type->fields.count; child++) {
        text_add(&call->text, kind == TYPE_MAP && child > 0 ? "], values: [" : "");
        for (size_t i = 0; i < span.length; i++)
            TRY(write_member(call, values->children[child], span.start + i,
                             (kind == TYPE_STRUCT ? child : i) == 0));
    }
    text_push(&call->text, ']');
    return OK;
}

// As Java's toString.
static Status write_string(Call *call, const Vector *values, size_t row) {
    const Type *type = values->type;
    Text *out = &call->text;
    if (type->kind == TYPE_STRING)
        text_append(out, utf8_make_valid(call->scratch, vector_string(values, row)));
    else if (type->kind == TYPE_BOOLEAN)
        text_add(out, vector_integer(values, row) ? "true" : "false");
    else if (type->kind == TYPE_FLOAT)
        text_add_float(out, (float)vector_double(values, row));
    else if (type->kind == TYPE_DOUBLE)
        text_add_double(out, vector_double(values, row));
    else if (is_held_as_integer(type))
        text_add_integer(out, (int64_t)vector_integer(values, row));
    else if (type->kind == TYPE_DECIMAL) {
        char *room = text_room(out, DECIMAL_TEXT_SIZE);
        out->length += decimal_print_scientific(room, vector_integer(values, row), type->scale);
    } else if (type_is_nested(type))
        return write_nested(call, values, row);
    else
        return raise_not_built(call->ctx, "Formatting the type %s without a cast to STRING",
                               type_sql(call->scratch, type));
    return OK;
}

static Status write_character(Call *call, const Specifier *specifier, int128_t point) {
    if (point < 0 || point > 0x10ffff)
        return specifier_reject(call, specifier, "was given a number that is no code point");
    utf8_append(&call->text, point >= 0xd800 && point <= 0xdfff ? '?' : (uint32_t)point);
    return OK;
}

static Status write_value(Call *call, const Specifier *specifier, size_t row) {
    const Vector *values = call->arguments[specifier->argument];
    const Type *type = values->type;
    char conversion = specifier->conversion;
    bool is_null = !vector_is_valid(values, row);
    if (specifier->argument == 0)
        text_push(&call->text, conversion == 'n' ? '\n' : '%');
    else if (conversion == 'b' && (is_null || type->kind != TYPE_BOOLEAN))
        text_add(&call->text, is_null ? "false" : "true");
    else if (conversion == 't' || conversion == 'h' ||
             (conversion == 'a' && specifier->precision != ABSENT))
        return raise_not_built(call->ctx, "The format specifier '%.*s'",
                               STR_ARGUMENTS(specifier->source));
    else if (is_null)
        text_add(&call->text, "null");
    else if (conversion == 's' || conversion == 'b')
        return write_string(call, values, row);
    else if (conversion == 'c' && is_held_as_integer(type) && type->layout != LAYOUT_INT64)
        return write_character(call, specifier, vector_integer(values, row));
    else if (is_held_as_integer(type) && strchr("dox", conversion))
        write_integer(&call->text, specifier, (int64_t)vector_integer(values, row), type->layout);
    else if (type_is_floating(type) && strchr("efga", conversion))
        write_double(&call->text, specifier, vector_double(values, row));
    else
        return specifier_reject(
            call, specifier,
            arena_printf(call->scratch, "cannot show the type %s", type_sql(call->scratch, type)));
    return OK;
}

static Status make_upper_case(Call *call, size_t start) {
    View upper;
    Vector *written =
        literal_string(call->scratch, &type_string, str_from(text_str(&call->text), start));
    TRY(strings_change_case(call->ctx, call->scratch, written, CASE_UPPER, &upper));
    call->text.length = start;
    text_append(&call->text, view_str(&upper));
    return OK;
}

static Status write_specifier(Call *call, const Specifier *specifier, size_t row) {
    Text *out = &call->text;
    size_t start = out->length;
    bool is_textual = specifier->conversion == 's' || specifier->conversion == 'b' ||
                      !vector_is_valid(call->arguments[specifier->argument], row);
    int64_t room = MAX(specifier->width, is_textual ? 0 : 2 * specifier->precision);
    if (room > 0 && (size_t)room >= out->capacity - start && !call_grow_text(call, (size_t)room))
        return FAILED;
    TRY(write_value(call, specifier, row));
    if (is_textual && specifier->precision != ABSENT)
        out->length =
            start + utf8_offset(str_from(text_str(out), start), (size_t)specifier->precision);
    if (specifier->is_upper)
        TRY(make_upper_case(call, start));
    if (specifier->width != ABSENT)
        text_insert(out, specifier->flags & FLAG_LEFT ? out->length : start, ' ',
                    specifier->width - (int64_t)utf8_count_utf16(str_from(text_str(out), start)));
    return OK;
}

INLINE bool format_string_row(Row row) {
    Call *call = row.call;
    if (arg_is_null(row, 0))
        return put_null(row);
    const Format *format = call->state;
    Format parsed;
    if (!format) {
        const Vector *literal = call->constants[0];
        Arena *arena = literal ? call->ctx->arena : call->scratch;
        Str source = literal ? vector_string(literal, 0) : arg_str(row, 0);
        if (specifiers_parse(call, arena, utf8_make_valid(arena, source), &parsed) != OK)
            return false;
        format = &parsed;
        call->state = literal ? arena_copy(arena, format, sizeof *format) : NULL;
    }
    row_text(row);
    FOR_EACH (specifier, format->specifiers)
        if (!row_append(row, specifier->before) ||
            write_specifier(call, specifier, row.index) != OK)
            return false;
    return row_append(row, format->after) && put_text(row);
}

KERNEL(format_string, map_rows, format_string_row)

static Status bind_format_string(Binding *binding) {
    binding->nullable = binding->arguments[0].nullable;
    Str format = {0};
    if (binding->arguments[0].literal &&
        !setting_flag(binding->ctx, "spark.sql.legacy.allowZeroIndexInFormatString"))
        TRY(binding_str(binding, 0, &format));
    if (str_find(format, STR("%0$")) == NOT_FOUND)
        return OK;
    return raise_as(binding->ctx, EXCEPTION_ANALYSIS, E_INVALID_PARAMETER_VALUE__ZERO_INDEX,
                    "`%s` numbers its arguments from %%1$, not from %%0$.", binding->name);
}

const Function format_string_functions[] = {
    {.names = "format_string printf",
     .signature = "(format string, values any...) -> string",
     .flags = HANDLES_NULLS,
     .bind = bind_format_string,
     .kernel = format_string,
     .doc = "`format` with the values in place of its specifiers, which are those of Java's "
            "Formatter.",
     .example = {"format_string('%03d: %s at %.2f', 7, 'flint', 2.5D)", "007: flint at 2.50"}},
    {0},
};
