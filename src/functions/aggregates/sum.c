// sum and avg. Integers and decimals add up exactly in 128 bits, and are checked once.
#include "functions/aggregate.h"
#include "types/decimal.h"

typedef struct __attribute__((packed, aligned(8))) {
    int128_t sum;
    int64_t count; // negative once the sum has overflowed
} ExactSum;

typedef struct {
    double sum;
    int64_t count;
} RealSum;

#define OVERFLOWED (INT64_MIN / 2)

// Spark averages decimals of up to this many digits as doubles, which shows in how ties round.
enum { AVERAGED_AS_DOUBLE = 11 };

INLINE bool add_integer(Row row, void *state) {
    ExactSum *total = state;
    total->sum += arg_int(row, 0); // 2^63 rows would not overflow
    total->count++;
    return true;
}

INLINE bool add_exactly(ExactSum *total, int128_t value, int64_t count) {
    int128_t sum;
    bool overflows = __builtin_add_overflow(total->sum, value, &sum) || count < 0;
    total->sum = sum;
    total->count = overflows ? OVERFLOWED : total->count + count;
    return true;
}

INLINE bool add_wide(Row row, void *state) { return add_exactly(state, ARG(int128_t, row, 0), 1); }

// A sum of intervals must fit at every step, as in Spark.
INLINE bool add_interval(Row row, void *state) {
    ExactSum *total = state;
    add_integer(row, total);
    if (unlikely(total->sum != shape_wrap(row.shape, (uint64_t)total->sum)))
        total->count = OVERFLOWED;
    return true;
}

static Status exact_update(Call *call, States states) {
    const Vector *values = call->arguments[0];
    size_t size = sizeof(ExactSum);
    if (values->type->kind == TYPE_YEAR_MONTH)
        return update_states(call, states, add_interval, SHAPE_INT32);
    if (values->type->kind == TYPE_DAY_TIME)
        return update_states(call, states, add_interval, SHAPE_INT64);
    switch (values->encoding == ENCODING_NARROW ? LAYOUT_INT64 : values->type->layout) {
    case LAYOUT_INT8: return update_small_states(call, states, add_integer, SHAPE_INT8, size);
    case LAYOUT_INT16: return update_small_states(call, states, add_integer, SHAPE_INT16, size);
    case LAYOUT_INT32: return update_small_states(call, states, add_integer, SHAPE_INT32, size);
    case LAYOUT_INT64: return update_small_states(call, states, add_integer, SHAPE_INT64, size);
    default: return update_small_states(call, states, add_wide, SHAPE_INT128, size);
    }
}

INLINE bool merge_exact(UNUSED Call *call, void *into, const void *from) {
    const ExactSum *other = from;
    return add_exactly(into, other->sum, other->count);
}

static Status exact_merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_exact);
}

INLINE bool integer_sum(Row row, void *state) {
    const ExactSum *total = state;
    if (total->count == 0)
        return put_null(row);
    put_int64(row, (int64_t)total->sum);
    return total->sum == (int64_t)total->sum ||
           row_overflow(row, E_ARITHMETIC_OVERFLOW,
                        "The sum does not fit in a BIGINT. Use `try_sum` to get NULL instead.");
}

INLINE bool decimal_sum(Row row, void *state) {
    const ExactSum *total = state;
    if (total->count == 0)
        return put_null(row);
    if (total->count > 0 && decimal_fits(total->sum, row.call->type->precision))
        return put_decimal(row, total->sum);
    return row_fail(row,
                    total->count < 0 ? E_ARITHMETIC_OVERFLOW
                                     : E_NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION,
                    "The sum does not fit in a %s. Use `try_sum` to get NULL instead.",
                    type_sql(row.call->scratch, row.call->type));
}

// The sum of intervals, or their average, rounded half up.
INLINE bool interval_result(Row row, void *state) {
    const ExactSum *total = state;
    if (total->count == 0)
        return put_null(row);
    if (total->count < 0 || total->sum != shape_wrap(row.shape, (uint64_t)total->sum))
        return row_raise(row, E_INTERVAL_ARITHMETIC_OVERFLOW__WITHOUT_SUGGESTION,
                         "The sum of the intervals overflows.");
    int128_t result = total->sum;
    if (row.call->function->role == ROLE_AVERAGE)
        decimal_divide(total->sum, 0, total->count, 0, 0, &result);
    return put_int(row, (int64_t)result);
}

INLINE bool integer_average(Row row, void *state) {
    const ExactSum *total = state;
    return total->count == 0 ? put_null(row)
                             : put_double(row, (double)total->sum / (double)total->count);
}

INLINE bool decimal_average(Row row, void *state) {
    const ExactSum *total = state;
    if (total->count == 0)
        return put_null(row);
    const Type *from = row.call->types[0], *to = row.call->type;
    int128_t average;
    bool fits = total->count > 0 && decimal_fits(total->sum, DECIMAL_MAX_PRECISION);
    Condition condition =
        fits ? E_NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION : E_ARITHMETIC_OVERFLOW;
    if (fits && from->precision <= AVERAGED_AS_DOUBLE)
        fits = decimal_from_double((double)total->sum / (double)total->count /
                                       (double)decimal_powers[from->scale],
                                   to->scale, &average);
    else if (fits)
        fits = decimal_divide(total->sum, from->scale, total->count, 0, to->scale, &average);
    if (fits && decimal_fits(average, to->precision))
        return put_decimal(row, average);
    return row_fail(row, condition,
                    "The average does not fit in a %s. Use `try_avg` to get NULL instead.",
                    type_sql(row.call->scratch, to));
}

static Status exact_finish(Call *call, States states) {
    bool averages = call->function->role == ROLE_AVERAGE;
    switch (call->types[0]->kind) {
    case TYPE_YEAR_MONTH: return finish_states(call, states, interval_result, SHAPE_INT32);
    case TYPE_DAY_TIME: return finish_states(call, states, interval_result, SHAPE_INT64);
    case TYPE_DECIMAL:
        return averages ? finish_states(call, states, decimal_average, SHAPE_ANY)
                        : finish_states(call, states, decimal_sum, SHAPE_ANY);
    default:
        return averages ? finish_states(call, states, integer_average, SHAPE_ANY)
                        : finish_states(call, states, integer_sum, SHAPE_ANY);
    }
}

static const AggregateOps exact_ops = {sizeof(ExactSum), exact_update, exact_merge, exact_finish};

INLINE bool add_real(Row row, void *state) {
    RealSum *total = state;
    total->sum += arg_double(row, 0);
    total->count++;
    return true;
}

INLINE bool merge_real(UNUSED Call *call, void *into, const void *from) {
    RealSum *total = into;
    total->sum += ((const RealSum *)from)->sum;
    total->count += ((const RealSum *)from)->count;
    return true;
}

INLINE bool real_result(Row row, void *state) {
    const RealSum *total = state;
    bool averages = row.call->function->role == ROLE_AVERAGE;
    return total->count == 0
               ? put_null(row)
               : put_double(row, averages ? total->sum / (double)total->count : total->sum);
}

static Status real_update(Call *call, States states) {
    return update_small_states(call, states, add_real, SHAPE_DOUBLE, sizeof(RealSum));
}

static Status real_merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_real);
}

static Status real_finish(Call *call, States states) {
    return finish_states(call, states, real_result, SHAPE_DOUBLE);
}

static const AggregateOps real_ops = {sizeof(RealSum), real_update, real_merge, real_finish};

static Status bind_exact(Binding *binding) {
    const Type *type = binding->arguments[0].type;
    Arena *arena = binding->ctx->arena;
    bool averages = binding->function->role == ROLE_AVERAGE;
    if (type->kind == TYPE_TIMESTAMP) { // it counts as seconds, for the overload before this one
        binding->function--;
        binding->result = binding->arguments[0].type = &type_double;
    } else if (type->kind == TYPE_DECIMAL)
        binding->result = averages
                              ? decimal_type_bounded(arena, type->precision + 4, type->scale + 4)
                              : decimal_type_bounded(arena, type->precision + 10, type->scale);
    else if (type_is_integral(type))
        binding->result = averages ? &type_double : &type_bigint;
    else
        binding->result = !averages                     ? type
                          : type->kind == TYPE_DAY_TIME ? &type_day_time
                                                        : &type_year_month;
    return OK;
}

// Anything that is not exact, strings and NULL included, is added as DOUBLE.
#define OVERLOADS(function_names, function_role, mode, ...)                                        \
    {.names = function_names,                                                                      \
     .signature = "(expr double) -> double",                                                       \
     .flags = ALWAYS_NULLABLE | NEVER_FAILS | (mode),                                              \
     .role = function_role,                                                                        \
     .aggregate = &real_ops,                                                                       \
     __VA_ARGS__},                                                                                 \
    {                                                                                              \
        .names = function_names,                                                                   \
        .signature = "(expr strict integral|decimal|year_month|day_time|timestamp) -> ?",          \
        .flags = ALWAYS_NULLABLE | TAKES_NARROW | (mode), .role = function_role,                   \
        .bind = bind_exact, .aggregate = &exact_ops                                                \
    }

const Function sum_functions[] = {
    OVERLOADS("sum", ROLE_SUM, 0, .doc = "The total of the values that are not NULL.",
              .example = {"sum(x) FROM VALUES (7), (NULL), (9) AS t(x)", "16"}),
    OVERLOADS("try_sum", ROLE_NONE, TRY_MODE, .doc = "As `sum`, but NULL on overflow.",
              .example = {"try_sum(x) FROM VALUES (9223372036854775807), (2) AS t(x)", "NULL"}),
    OVERLOADS("avg mean", ROLE_AVERAGE, 0, .doc = "The mean of the values that are not NULL.",
              .example = {"avg(x) FROM VALUES (7), (NULL), (8) AS t(x)", "7.5"}),
    OVERLOADS("try_avg", ROLE_AVERAGE, TRY_MODE, .doc = "As `avg`, but NULL on overflow.",
              .example = {"try_avg(x) FROM VALUES (7), (8) AS t(x)", "7.5"}),
    {0},
};
