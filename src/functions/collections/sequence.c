// Arrays of evenly spaced integers, dates or timestamps.
#include "functions/coercion.h"
#include "functions/collections/lists.h"
#include "functions/datetime/common.h"
#include "vector/integers.h"

static Status count_steps(Call *call, int64_t start, int64_t stop, int64_t step, uint32_t *out) {
    if (start != stop && (step == 0 || (step > 0) != (start < stop)))
        return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The step of `sequence` must lead from the start towards the stop.");
    uint64_t distance = (uint64_t)MAX(start, stop) - (uint64_t)MIN(start, stop);
    uint64_t stride = step < 0 ? -(uint64_t)step : (uint64_t)step;
    uint64_t steps = stride > 1 ? distance / stride : distance;
    if (steps >= LIST_MAX_LENGTH)
        return raise_list_too_long(call);
    *out = (uint32_t)steps + 1;
    return OK;
}

// ---- Integers

// The arithmetic wraps, since a step may be wider than the elements that it stays between.
INLINE void fill_progression(void *data, Span span, uint64_t value, uint64_t step, Layout layout) {
    Row row = {.columns.result = data, .shape = (Shape)layout};
    for (row.index = span.start; row.index < span_end(span); row.index++, value += step)
        put_int(row, (int64_t)value);
}

static Status integer_sequence(Call *call) {
    Arena *scratch = call->scratch;
    const int64_t *starts = vector_widen_integers(scratch, call->arguments[0]);
    const int64_t *stops = vector_widen_integers(scratch, call->arguments[1]);
    const int64_t *given =
        call->argument_count > 2 ? vector_widen_integers(scratch, call->arguments[2]) : NULL;
    int64_t *steps = RAW_ARRAY(scratch, int64_t, call->count);
    Span *spans = result_spans(call);
    size_t total = 0;
    for (size_t i = 0; i < call->count; total += spans[i++].length) {
        spans[i].start = (uint32_t)total;
        steps[i] = given ? given[i] : starts[i] <= stops[i] ? 1 : -1;
        if (vector_is_valid(call->result, i))
            TRY(count_steps(call, starts[i], stops[i], steps[i], &spans[i].length));
    }
    const Type *type = call->types[0];
    void *data = call_reserve_elements(call, total, layout_width(type->layout));
    if (!data)
        return FAILED;
    for (size_t i = 0; i < call->count; i++)
        FOR_INTEGER_LAYOUT(type->layout, fill_progression, data, spans[i], (uint64_t)starts[i],
                           (uint64_t)steps[i]);
    result_set_child(call, 0, vector_wrap(scratch, type, data, total));
    return OK;
}

// ---- Dates and timestamps

typedef struct {
    Call *call;
    bool of_dates;
    const TimeZone *zone;
    LIST(int64_t) values;
} Moments;

static Status add_moment(Moments *moments, int64_t value) {
    Call *call = moments->call;
    if (moments->values.count == LIST_MAX_LENGTH)
        return raise_list_too_long(call);
    list_push(call->scratch, &moments->values, value);
    return moments->values.count % BATCH_ROWS == 0 ? check_limits(call->ctx) : OK;
}

static Status add_evenly(Moments *moments, int64_t start, int64_t stop, int64_t step) {
    uint32_t count;
    TRY(count_steps(moments->call, start, stop, step, &count));
    for (uint64_t i = 0; i < count; i++)
        TRY(add_moment(moments, (int64_t)((uint64_t)start + i * (uint64_t)step)));
    return OK;
}

// Each moment is reckoned from the start, so that a short month does not shorten those after it.
static Status add_by_calendar(Moments *moments, int64_t start, int64_t stop, Interval step) {
    const TimeZone *zone = moments->zone;
    if (moments->of_dates &&
        !(timestamp_from_date(zone, start, &start) && timestamp_from_date(zone, stop, &stop)))
        return raise_out_of_range(moments->call);
    // Spark tells the direction by taking a month as 28 days.
    int128_t rough = (step.months * (int128_t)28 + step.days) * MICROS_PER_DAY + step.microseconds;
    uint32_t rough_count;
    TRY(count_steps(moments->call, start, stop, (int64_t)rough, &rough_count));
    for (int64_t i = 1, at = start; rough > 0 ? at <= stop : at >= stop; i++) {
        TRY(add_moment(moments, moments->of_dates ? timestamp_to_local(zone, at).days : at));
        if (rough == 0)
            break;
        int64_t elapsed;
        if (__builtin_mul_overflow(i, step.microseconds, &elapsed) ||
            !timestamp_add(zone, start, i * step.months, i * step.days, elapsed, &at))
            return raise_out_of_range(moments->call);
    }
    return OK;
}

static Status add_moments(Moments *moments, int64_t start, int64_t stop, Interval step) {
    bool is_under_a_day = step.months == 0 && step.days == 0;
    if (moments->of_dates && is_under_a_day)
        return raise_as(moments->call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The step of a `sequence` of dates must be at least a day.");
    if (is_under_a_day)
        return add_evenly(moments, start, stop, step.microseconds);
    if (moments->of_dates && step.months == 0 && step.microseconds == 0)
        return add_evenly(moments, start, stop, step.days);
    return add_by_calendar(moments, start, stop, step);
}

static Interval step_at(const Vector *steps, size_t row) {
    if (steps->type->kind == TYPE_INTERVAL)
        return ((const Interval *)steps->data)[row];
    if (steps->type->kind == TYPE_YEAR_MONTH)
        return (Interval){.months = ((const int32_t *)steps->data)[row]};
    int64_t micros = ((const int64_t *)steps->data)[row];
    return (Interval){0, (int32_t)(micros / MICROS_PER_DAY), micros % MICROS_PER_DAY};
}

static Status moment_sequence(Call *call) {
    Arena *scratch = call->scratch;
    const Type *type = call->types[0];
    const int64_t *starts = vector_widen_integers(scratch, call->arguments[0]);
    const int64_t *stops = vector_widen_integers(scratch, call->arguments[1]);
    Moments moments = {call, type->kind == TYPE_DATE,
                       type->kind == TYPE_TIMESTAMP_NTZ ? &time_zone_utc
                                                        : call_zones(call)->session};
    for (size_t i = 0; i < call->count; i++) {
        uint32_t first = (uint32_t)moments.values.count;
        Interval step = call->argument_count > 2
                            ? step_at(call->arguments[2], i)
                            : (Interval){.days = starts[i] <= stops[i] ? 1 : -1};
        if (vector_is_valid(call->result, i))
            TRY(add_moments(&moments, starts[i], stops[i], step));
        result_spans(call)[i] = (Span){first, (uint32_t)moments.values.count - first};
    }
    Vector *elements = vector_new(scratch, type, moments.values.count);
    for (size_t k = 0; moments.of_dates && k < elements->count; k++)
        ((int32_t *)elements->data)[k] = (int32_t)moments.values.items[k];
    if (!moments.of_dates)
        copy_bytes(elements->data, moments.values.items, elements->count * sizeof(int64_t));
    result_set_child(call, 0, elements);
    return OK;
}

// ---- Binding

#define SEQUENCE_SIGNATURE "(start any, stop any, step any?) -> ?"

static Status bind_sequence(Binding *binding) {
    static const Function of_moments = {.names = "sequence",
                                        .signature = SEQUENCE_SIGNATURE,
                                        .prepare = clock_prepare,
                                        .kernel = moment_sequence};
    const Type *types[3] = {0};
    for (size_t i = 0; i < binding->count; i++)
        types[i] = binding->arguments[i].given;
    bool has_interval = types[2] && type_is_interval(types[2]);
    size_t shared = binding->count - has_interval;
    const Type *type = coerce_wider(binding->ctx, types, shared);
    bool is_moment = type && type_is_date_or_timestamp(type);
    if (is_moment ? shared != 2 : !type || !type_is_integral(type) || has_interval)
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__SEQUENCE_WRONG_INPUT_TYPES,
                           "`sequence` takes integers, or dates or timestamps with an interval as "
                           "the step.");
    for (size_t i = 0; i < shared; i++)
        binding->arguments[i].type = type;
    if (is_moment)
        binding->function = &of_moments;
    binding->result = type_array(binding->ctx->arena, type, false);
    return OK;
}

const Function sequence_functions[] = {
    {.names = "sequence",
     .signature = SEQUENCE_SIGNATURE,
     .bind = bind_sequence,
     .kernel = integer_sequence,
     .doc = "The integers, dates or timestamps from `start` as far as `stop`. The usual step is "
            "one, or one day, in that direction.",
     .example = {"sequence(9, 2, -3)", "[9, 6, 3]"}},
    {0},
};
