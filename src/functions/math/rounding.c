// round, bround, ceil and floor.
#include "functions/math/strict_math.h"
#include "functions/row.h"
#include "types/decimal.h"
#include "types/number_text.h"

#include "functions/integer_results.h"
#include <inttypes.h>

// The entry's `variant` is the Rounding, and `bound` the number of digits to keep after the point.
INLINE Rounding rounding_of(const Call *call) { return *(const Rounding *)call->function->variant; }
INLINE int scale_of(const Call *call) { return *(const int *)call->bound; }

// `value` has `from` digits after the point, and the result `to`.
static bool round_digits(const Call *call, int128_t value, int from, int to, int128_t *out) {
    int kept = MIN(scale_of(call), from);
    return decimal_rescale(value, from, kept, rounding_of(call), out) &&
           (kept == to || decimal_rescale(*out, kept, to, ROUND_DOWN, out));
}

INLINE bool round_decimal_row(Row row) {
    const Call *call = row.call;
    int128_t result;
    if (round_digits(call, arg_decimal(row, 0), call->types[0]->scale, call->type->scale,
                     &result) &&
        decimal_fits(result, call->type->precision))
        return put_decimal(row, result);
    return row_raise(row, E_NUMERIC_VALUE_OUT_OF_RANGE__WITHOUT_SUGGESTION,
                     "The rounded value does not fit DECIMAL(%d,%d).", call->type->precision,
                     call->type->scale);
}

INLINE bool round_int_row(Row row) {
    int128_t result;
    round_digits(row.call, arg_int(row, 0), 0, 0, &result);
    put_int(row, (int64_t)result);
    return result == shape_wrap(row.shape, (uint64_t)result) ||
           row_overflow(row, E_ARITHMETIC_OVERFLOW, "Rounding %" PRId64 " overflows %s.",
                        arg_int(row, 0), type_sql(row.call->scratch, row.call->type));
}

// It is the digits that a double prints as which are rounded, so 1.005 goes up to 1.01.
INLINE bool round_real_row(Row row) {
    double value = arg_real(row, 0);
    int scale = scale_of(row.call);
    int64_t near;
    int128_t digits;
    if (likely(decimal_near_double(value, scale, &near))) {
        digits = near;
    } else if (value == 0 || !isfinite(value)) {
        return put_real(row, value + 0.0);
    } else {
        ShortestDecimal shortest = double_shortest(value);
        if (-shortest.exponent <= scale)
            return put_real(row, value);
        digits = value < 0 ? -(int128_t)shortest.digits : shortest.digits;
        decimal_rescale(digits, -shortest.exponent, scale, rounding_of(row.call), &digits);
    }
    return put_real(row, row.shape == SHAPE_FLOAT ? decimal_to_float(digits, scale)
                                                  : decimal_to_double(digits, scale));
}

// The usual case: some of the digits after the point go, half up, and all fits 64 bits.
static Status round_decimals(Call *call) {
    const Type *from = call->types[0], *to = call->type;
    if (from->layout != LAYOUT_INT64 || to->layout != LAYOUT_INT64 || scale_of(call) < 0 ||
        rounding_of(call) != ROUND_HALF_UP)
        return map_rows(call, round_decimal_row);
    const int64_t *values = call->arguments[0]->data;
    uint64_t *out = call->result->data, unit = (uint64_t)decimal_powers[from->scale - to->scale];
    for (size_t i = 0, count = call->count; i < count; i++) {
        uint64_t sign = (uint64_t)(values[i] >> 63), size = ((uint64_t)values[i] ^ sign) - sign;
        out[i] = ((size + unit / 2) / unit ^ sign) - sign;
    }
    return OK;
}

static Status round_number(Call *call) {
    switch (call->type->kind) {
    case TYPE_DECIMAL: return round_decimals(call);
    case TYPE_FLOAT: return map_shaped(call, round_real_row, SHAPE_FLOAT);
    case TYPE_DOUBLE: return map_shaped(call, round_real_row, SHAPE_DOUBLE);
    default: return map_ints(call, round_int_row);
    }
}

INLINE bool ceil_row(Row row) { return put_int64(row, double_to_long(ceil(arg_double(row, 0)))); }
INLINE bool floor_row(Row row) { return put_int64(row, double_to_long(floor(arg_double(row, 0)))); }
SIMD_KERNEL(ceil_doubles, map_dense, ceil_row, SHAPE_DOUBLE)
SIMD_KERNEL(floor_doubles, map_dense, floor_row, SHAPE_DOUBLE)

static Status round_to_whole(Call *call) {
    if (call->types[0]->kind != TYPE_DOUBLE)
        return round_number(call);
    return rounding_of(call) == ROUND_CEILING ? ceil_doubles(call) : floor_doubles(call);
}

// ---- Binding

// Rounding up may add a digit before the point.
static const Type *rounded_type(Arena *arena, const Type *type, int scale) {
    if (type->kind != TYPE_DECIMAL)
        return type;
    int whole = type->precision - type->scale + 1, kept = MIN(scale, type->scale);
    return scale < 0 ? decimal_type_bounded(arena, MAX(whole, 1 - scale), 0)
                     : decimal_type_bounded(arena, whole + kept, kept);
}

static Status bind_round(Binding *binding) {
    enum { FURTHEST_DIGIT = 400 }; // past any of a double's
    Arena *arena = binding->ctx->arena;
    int64_t written;
    TRY(binding_integer(binding, 1, &written));
    int scale = (int)MAX(MIN(written, FURTHEST_DIGIT), -FURTHEST_DIGIT);
    binding->data = NEW(arena, int, scale);
    binding->result = rounded_type(arena, binding->arguments[0].type, scale);
    return OK;
}

static Status bind_whole(Binding *binding) {
    static const int no_digits = 0;
    const Type *type = binding->arguments[0].type;
    binding->data = &no_digits;
    binding->result = type->kind != TYPE_DECIMAL ? &type_bigint
                      : type->scale == 0         ? type
                                                 : rounded_type(binding->ctx->arena, type, 0);
    return OK;
}

static Status bind_directed(Binding *binding) {
    const Argument *scale = &binding->arguments[1];
    const Vector *literal = NULL;
    if (scale->foldable && scale->given->kind == TYPE_INT)
        TRY(binding_constant(binding, 1, &literal));
    if (!literal || !vector_is_valid(literal, 0))
        return raise_error(binding->ctx, E_NON_FOLDABLE_ARGUMENT,
                           "The scale of `%s` must be a constant INT that is not NULL.",
                           binding->name);
    return bind_round(binding);
}

// ---- The table

#define ROUNDS(rounding)                                                                           \
    .variant = &(const Rounding) { rounding }
#define NEAREST(name, rounding)                                                                    \
    .names = name, .signature = "(expr numeric, scale const int = 0) -> ?",                        \
    .flags = ALWAYS_NULLABLE | TAKES_NARROW, .bind = bind_round, .kernel = round_number,           \
    ROUNDS(rounding)
#define WHOLE(name, rounding)                                                                      \
    .names = name, .signature = "(expr double|decimal|bigint) -> ?",                               \
    .flags = ALWAYS_NULLABLE | NEVER_FAILS | TAKES_NARROW, .bind = bind_whole,                     \
    .kernel = round_to_whole, ROUNDS(rounding)
#define DIRECTED(name, rounding)                                                                   \
    .names = name, .signature = "(expr decimal, scale any) -> ?",                                  \
    .flags = ALWAYS_NULLABLE | TAKES_NARROW, .bind = bind_directed, .kernel = round_number,        \
    ROUNDS(rounding)

const Function rounding_functions[] = {
    {NEAREST("round", ROUND_HALF_UP),
     .doc = "`expr` to `scale` digits after the point. A tie goes away from zero.",
     .example = {"round(-1.25, 1)", "-1.3"}},
    {NEAREST("bround", ROUND_HALF_EVEN),
     .doc = "`expr` to `scale` digits after the point. A tie goes to the even digit.",
     .example = {"bround(1250, -2)", "1200"}},
    {WHOLE("ceil", ROUND_CEILING), .label = "CEIL($1)",
     .doc = "`expr` rounded up, to a whole number or to `scale` digits after the point.",
     .example = {"ceil(-1.27, 1)", "-1.2"}},
    {WHOLE("ceiling", ROUND_CEILING), .doc = "The same as `ceil`.",
     .example = {"ceiling(4.01)", "5"}},
    {DIRECTED("ceil ceiling", ROUND_CEILING)},
    {WHOLE("floor", ROUND_FLOOR), .label = "FLOOR($1)",
     .doc = "`expr` rounded down, to a whole number or to `scale` digits after the point.",
     .example = {"floor(-1.21, 1)", "-1.3"}},
    {DIRECTED("floor", ROUND_FLOOR)},
    {0},
};
