// format_number, which lays a number out as java.text.DecimalFormat does in the United States.
#include "functions/strings/common.h"
#include "functions/strings/digits.h"

#include <math.h>
#include <stdio.h>

enum { MOST_DOUBLE_PLACES = 340 };

typedef struct {
    Str prefix, suffix;
} Affixes;

typedef struct {
    Affixes affixes[2]; // for positive and negative numbers
    int least_whole, most_whole, least_fraction, most_fraction;
    int group;
    int exponent_width; // zero for no exponent
    int shift;          // two places for %, and three for ‰
    bool always_has_point;
} NumberLayout;

static const NumberLayout default_layout = {
    {[true] = {.prefix = {"-", 1}}}, .least_whole = 1, .group = 3};

// ---- Patterns, such as "$#,##0.00;(#)"

// The digits are some #s, then some 0s, then more #s.
typedef struct {
    int before, zeros, after;
    int point, group; // -1 until there is one
    int exponent_width, shift;
    Text prefix, suffix;
} Subpattern;

static int place_count(const Subpattern *pattern) {
    return pattern->before + pattern->zeros + pattern->after;
}

static bool has_number(const Subpattern *pattern) {
    return place_count(pattern) > 0 || pattern->point >= 0 || pattern->group >= 0;
}

static bool parse_number_symbol(Subpattern *pattern, Str *rest) {
    char symbol = *take_character(rest).data;
    if (symbol == ',') {
        pattern->group = 0;
    } else if (symbol == '.') {
        if (pattern->point >= 0)
            return false;
        pattern->point = place_count(pattern);
    } else {
        if (symbol == '0' && pattern->after > 0)
            return false;
        ++*(symbol == '0'        ? &pattern->zeros
            : pattern->zeros > 0 ? &pattern->after
                                 : &pattern->before);
        pattern->group += pattern->group >= 0 && pattern->point < 0;
    }
    if (!str_take_prefix(rest, STR("E")))
        return true;
    while (str_take_prefix(rest, STR("0")))
        pattern->exponent_width++;
    return pattern->exponent_width > 0 && pattern->before + pattern->zeros > 0;
}

static bool parse_affix_symbol(Subpattern *pattern, Str *rest, bool is_quoted) {
    Str symbol = take_character(rest);
    if (!is_quoted && str_equal(symbol, STR("¤")))
        symbol = str_take_prefix(rest, STR("¤")) ? STR("USD") : STR("$");
    int shift = is_quoted                     ? 0
                : str_equal(symbol, STR("%")) ? 2
                : str_equal(symbol, STR("‰")) ? 3
                                              : 0;
    if (shift > 0 && pattern->shift > 0)
        return false;
    pattern->shift += shift;
    text_append(has_number(pattern) ? &pattern->suffix : &pattern->prefix, symbol);
    return true;
}

// Reads up to a semicolon, and past it.
static bool parse_subpattern(Arena *arena, Str *rest, Subpattern *out) {
    *out = (Subpattern){.point = -1, .group = -1, .prefix = {arena}, .suffix = {arena}};
    bool is_quoted = false, is_valid = true;
    while (is_valid && rest->length > 0) {
        char c = *rest->data;
        if (str_take_prefix(rest, STR("'")) && !str_starts_with(*rest, STR("'")))
            is_quoted = !is_quoted;
        else if (!is_quoted && c == ';')
            return str_take_prefix(rest, STR(";")) && has_number(out);
        else if (!is_quoted && (c == '#' || c == '0' || c == ',' || c == '.'))
            is_valid = parse_number_symbol(out, rest);
        else
            is_valid = parse_affix_symbol(out, rest, is_quoted);
    }
    return is_valid && !is_quoted;
}

static bool set_places(NumberLayout *layout, Subpattern pattern) {
    int total = place_count(&pattern);
    if (pattern.zeros == 0 && pattern.before > 0 && pattern.point >= 0) { // #.## is read as 0.##
        pattern.before = MAX(pattern.point, 1) - 1;
        pattern.zeros = 1;
    }
    int point = pattern.point >= 0 ? pattern.point : total;
    layout->least_whole = point - pattern.before;
    layout->most_whole = point;
    layout->least_fraction = pattern.before + pattern.zeros - point;
    layout->most_fraction = total - point;
    layout->group = MAX(pattern.group, 0);
    layout->exponent_width = pattern.exponent_width;
    layout->shift = pattern.shift;
    layout->always_has_point = pattern.point == 0 || pattern.point == total;
    return layout->least_whole >= 0 && layout->least_fraction >= 0 && pattern.group != 0;
}

static Affixes affixes_of(const Subpattern *pattern) {
    return (Affixes){text_str(&pattern->prefix), text_str(&pattern->suffix)};
}

static Status layout_parse(Ctx *ctx, Arena *arena, Str source, NumberLayout *out) {
    *out = default_layout;
    if (source.length == 0)
        return OK;
    Str rest = source;
    Subpattern positive, negative;
    bool is_valid = parse_subpattern(arena, &rest, &positive) && set_places(out, positive);
    bool has_negative = rest.length > 0;
    if (!is_valid || !parse_subpattern(arena, &rest, &negative) || rest.length > 0)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "'%.*s' is not a pattern for numbers, as '#,##0.00' is.",
                        STR_ARGUMENTS(source));
    Affixes plus = out->affixes[false] = affixes_of(&positive), minus = affixes_of(&negative);
    if (!has_negative ||
        (str_equal(plus.prefix, minus.prefix) && str_equal(plus.suffix, minus.suffix)))
        minus = (Affixes){str_of(arena_printf(arena, "-%.*s", STR_ARGUMENTS(plus.prefix))),
                          plus.suffix};
    out->affixes[true] = minus;
    return OK;
}

// ---- Writing

// A double's shortest digits may end in a 5 that its exact value is a little under, or over.
static bool tie_goes_up(const Digits *number, int64_t kept, const double *exact) {
    enum { PLACES = 60 };
    if (exact) {
        char text[PLACES + 16];
        snprintf(text, sizeof text, "%.*e", PLACES, fabs(*exact));
        char *digits = strchr(text, 'e') - PLACES - 1; // over the point, which the locale chooses
        *digits = *text;
        if (digits[kept] != '5' ||
            digits[kept + 1 + (int64_t)strspn(digits + kept + 1, "0")] != 'e')
            return digits[kept] == '5';
    }
    return digits_at(number, kept - 1) % 2 == 1;
}

static void round_half_even(Digits *number, int64_t kept, const double *exact) {
    digits_round(number, kept, digits_tie_at(number, kept) && tie_goes_up(number, kept, exact));
}

static void write_fixed(Text *out, const NumberLayout *layout, Digits number, const double *exact) {
    round_half_even(&number, (int64_t)number.point + layout->most_fraction, exact);
    int64_t places = MAX(layout->least_fraction, number.count - number.point);
    int64_t whole = MAX(MAX(layout->least_whole, number.point), places == 0);
    text_add_digits(out, &number, number.point - whole, number.point, layout->group);
    if (places > 0 || layout->always_has_point)
        text_push(out, '.');
    text_add_digits(out, &number, number.point, number.point + places, 0);
}

// With spare #s before the point, the exponent is a multiple of the number of places there.
static void write_scientific(Text *out, const NumberLayout *layout, Digits number,
                             const double *exact) {
    round_half_even(&number, layout->most_whole + layout->most_fraction, exact);
    int step = layout->most_whole, whole = layout->least_whole;
    if (step > 1 && step > whole)
        whole = number.count == 0 ? 1 : ((number.point - 1) % step + step) % step + 1;
    int total = MAX(number.count, layout->least_whole + layout->least_fraction);
    int exponent = number.count == 0 ? 0 : number.point - whole;
    text_add_digits(out, &number, 0, whole, 0);
    if (total > whole || layout->always_has_point)
        text_push(out, '.');
    text_add_digits(out, &number, whole, total, 0);
    text_printf(out, "E%s%0*d", exponent < 0 ? "-" : "", layout->exponent_width,
                MAX(exponent, -exponent));
}

static bool put_laid_out(Row row, const NumberLayout *layout) {
    const Type *type = row.call->types[0];
    Digits number;
    double value = 0, *exact = NULL;
    if (type->kind == TYPE_DOUBLE) {
        value = arg_double(row, 0) * (layout->shift == 0 ? 1 : layout->shift == 2 ? 100 : 1000);
        if (isnan(value))
            return put_view(row, STR("NaN"));
        number = digits_of_double(isinf(value) ? copysign(0, value) : value);
        exact = &value;
    } else {
        number = digits_of_decimal(arg_decimal(row, 0), type->scale - layout->shift);
    }
    Text *out = row_text(row);
    text_append(out, layout->affixes[number.is_negative].prefix);
    if (isinf(value))
        text_add(out, "∞");
    else
        (layout->exponent_width > 0 ? write_scientific : write_fixed)(out, layout, number, exact);
    text_append(out, layout->affixes[number.is_negative].suffix);
    return put_text(row);
}

INLINE bool with_places_row(Row row) {
    int32_t places = arg_int32(row, 1);
    if (places < 0)
        return put_null(row);
    if (row.call->types[0]->kind != TYPE_DECIMAL)
        places = MIN(places, MOST_DOUBLE_PLACES);
    else if (places > MOST_DOUBLE_PLACES && row_text(row)->capacity <= 4 * (size_t)places &&
             !call_grow_text(row.call, 2 * (size_t)places))
        return false;
    NumberLayout layout = default_layout;
    layout.least_fraction = layout.most_fraction = places;
    return put_laid_out(row, &layout);
}

INLINE bool with_pattern_row(Row row) {
    Call *call = row.call;
    if (call->state)
        return put_laid_out(row, call->state);
    bool is_constant = call->constants[1];
    Arena *arena = is_constant ? call->ctx->arena : call->scratch;
    NumberLayout layout;
    if (layout_parse(call->ctx, arena, arg_str(row, 1), &layout) != OK)
        return false;
    if (is_constant)
        call->state = arena_copy(arena, &layout, sizeof layout);
    return put_laid_out(row, &layout);
}

static Status format_number(Call *call) {
    return call->types[1]->kind == TYPE_INT ? map_rows(call, with_places_row)
                                            : map_rows(call, with_pattern_row);
}

static Status bind_format_number(Binding *binding) {
    Argument *number = &binding->arguments[0];
    if (number->type->kind != TYPE_DECIMAL)
        number->type = type_is_integral(number->type) ? &type_bigint : &type_double;
    return OK;
}

const Function format_number_functions[] = {
    {.names = "format_number",
     .signature = "(number strict numeric, format strict int|text) -> text",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_format_number,
     .kernel = format_number,
     .doc = "`number` with commas and that many decimal places, or in a pattern of Java's "
            "DecimalFormat. Ties round to even.",
     .example = {"format_number(1234567.125, 2)", "1,234,567.12"}},
    {0},
};
