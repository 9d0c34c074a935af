// Substrait's `round`, with its ten ways of rounding, and `median`, which rounds in the same ways.
#include "functions/aggregates/rows.h"
#include "functions/integer_results.h"
#include "functions/standard/options.h"
#include "types/decimal.h"
#include "types/number_text.h"

// value / unit, for a positive unit.
static int128_t divide_rounding(const Call *call, int128_t value, int128_t unit) {
    int128_t whole = value / unit, rest = value < 0 ? -(value % unit) : value % unit;
    int past_half = COMPARE(rest, unit - rest);
    bool is_tie = past_half == 0, goes_away = past_half > 0;
    switch (call_choice(call, OPTION_ROUNDING)) {
    case CHOICE_TRUNCATE: goes_away = false; break;
    case CHOICE_AWAY_FROM_ZERO: goes_away = true; break;
    case CHOICE_CEILING: goes_away = value > 0; break;
    case CHOICE_FLOOR: goes_away = value < 0; break;
    case CHOICE_TIE_TO_EVEN: goes_away |= is_tie && whole % 2 != 0; break;
    case CHOICE_TIE_TO_ODD: goes_away |= is_tie && whole % 2 == 0; break;
    case CHOICE_TIE_UP: goes_away |= is_tie && value > 0; break;
    case CHOICE_TIE_DOWN: goes_away |= is_tie && value < 0; break;
    case CHOICE_TIE_TOWARDS_ZERO: break;
    default: goes_away |= is_tie; break;
    }
    return rest != 0 && goes_away ? whole + COMPARE(value, 0) : whole;
}

static int128_t drop_digits(const Call *call, int128_t value, int64_t count) {
    return count > DECIMAL_MAX_PRECISION // all that matters is that the value is less than half
               ? divide_rounding(call, COMPARE(value, 0), 10)
               : divide_rounding(call, value, decimal_powers[count]);
}

// Makes the last `count` digits zero. False if the result then has too many.
static bool round_digits(const Call *call, int64_t count, int128_t *value) {
    if (count <= 0)
        return true;
    *value = drop_digits(call, *value, count);
    return *value == 0 || (count < DECIMAL_MAX_PRECISION &&
                           !__builtin_mul_overflow(*value, decimal_powers[count], value));
}

static bool raise_too_large(Row row) {
    return row_raise(row, E_ARITHMETIC_OVERFLOW, "The rounded number does not fit in a %s.",
                     type_sql(row.call->scratch, row.call->type));
}

INLINE bool integer_row(Row row) {
    int128_t value = arg_int(row, 0);
    bool fits = round_digits(row.call, -(int64_t)arg_int32(row, 1), &value) &&
                value == shape_wrap(row.shape, (uint64_t)value);
    return fits ? put_int(row, (int64_t)value) : raise_too_large(row);
}

static bool decimal_row(Row row) {
    const Type *type = row.call->type;
    int128_t value = arg_decimal(row, 0);
    bool fits = round_digits(row.call, type->scale - (int64_t)arg_int32(row, 1), &value) &&
                decimal_fits(value, type->precision);
    return fits ? put_decimal(row, value) : raise_too_large(row);
}

// The digits that are rounded are those that the number prints as.
INLINE bool real_row(Row row) {
    enum { BEYOND_DOUBLES = 400 };
    double value = arg_real(row, 0);
    if (!isfinite(value) || value == 0)
        return put_real(row, value);
    ShortestDecimal shortest =
        row.shape == SHAPE_FLOAT ? float_shortest((float)value) : double_shortest(value);
    int places = MAX(MIN(arg_int32(row, 1), BEYOND_DOUBLES), -BEYOND_DOUBLES);
    if (places >= -shortest.exponent)
        return put_real(row, value);
    int128_t digits = value < 0 ? -(int128_t)shortest.digits : (int128_t)shortest.digits;
    digits = drop_digits(row.call, digits, -shortest.exponent - places);
    return put_real(row, copysign(row.shape == SHAPE_FLOAT ? decimal_to_float(digits, places)
                                                           : decimal_to_double(digits, places),
                                  value));
}

static Status round_numbers(Call *call) {
    switch (call->type->kind) {
    case TYPE_DECIMAL: return map_rows(call, decimal_row);
    case TYPE_FLOAT: return map_shaped(call, real_row, SHAPE_FLOAT);
    case TYPE_DOUBLE: return map_shaped(call, real_row, SHAPE_DOUBLE);
    default: return map_to_ints(call, integer_row);
    }
}

static Status bind_round(Binding *binding) {
    const Type *type = binding->result;
    if (type->kind == TYPE_DECIMAL)
        binding->result =
            decimal_type_bounded(binding->ctx->arena, type->precision + 1, type->scale);
    return bind_options(binding);
}

static Status median_finish(Call *call, States states) {
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    Arena *scratch = call->scratch;
    const Vector *values = call->arguments[0];
    const View *keys = vector_encode_keys(scratch, &values, NULL, 1, values->count);
    call->result = vector_new(scratch, call->type, 0);
    for (size_t group = 0; group < call->count; group++) {
        size_t count = spans[group].length;
        if (count == 0) {
            vector_append_null(scratch, call->result);
            continue;
        }
        const uint32_t *rows = span_sort(scratch, keys, spans[group]);
        uint32_t low = rows[(count - 1) / 2], high = rows[count / 2];
        if (low == high)
            vector_append_range(scratch, call->result, values, low, 1);
        else if (type_is_floating(call->type))
            vector_append_double(scratch, call->result,
                                 vector_double(values, low) / 2 + vector_double(values, high) / 2);
        else
            vector_append_integer(
                scratch, call->result,
                divide_rounding(call, vector_integer(values, low) + vector_integer(values, high),
                                2));
    }
    return OK;
}

static const AggregateOps median_ops = COLLECTION_OPS(median_finish);

const Function standard_rounding_functions[] = {
    {STANDARD("round", "x strict numeric, s int", "$1", 0), .bind = bind_round,
     .kernel = round_numbers},
    {STANDARD("median", "x strict integral|floating", "$1", ALWAYS_NULLABLE | NEVER_FAILS),
     .bind = bind_options, .aggregate = &median_ops},
    {0},
};
