// Windows of event time. The analyzer turns what `window` and `session_window` give into rows.
#include "functions/datetime/time_windows.h"

#include "functions/datetime/common.h"
#include "types/datetime/interval.h"

enum { MOST_WINDOWS_FOR_A_ROW = 1 << 20 };

typedef struct {
    int64_t length, slide, offset; // in microseconds
} Schedule;

static Status read_duration(Binding *binding, size_t index, int64_t *out) {
    Ctx *ctx = binding->ctx;
    const Argument *argument = &binding->arguments[index];
    TypeKind kind = argument->type->kind;
    const Vector *value = NULL;
    if (argument->literal && (kind == TYPE_STRING || kind == TYPE_INT || kind == TYPE_BIGINT))
        TRY(binding_constant(binding, index, &value));
    if (!value || !vector_is_valid(value, 0))
        return raise_as(
            ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
            "A duration of `window` must be a literal string or number of microseconds.");
    if (kind != TYPE_STRING) {
        *out = (int64_t)vector_integer(value, 0);
        return OK;
    }
    Str text = vector_string(value, 0);
    Interval interval;
    if (interval_parse(ctx, text, &interval) != OK ||
        __builtin_mul_overflow((int64_t)interval.days, MICROS_PER_DAY, out) ||
        __builtin_add_overflow(*out, interval.microseconds, out))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_CANNOT_PARSE_INTERVAL,
                        "'%.*s' is not a duration such as '5 minutes'.", STR_ARGUMENTS(text));
    if (interval.months != 0)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "A window cannot be measured in months, which vary in length.");
    return OK;
}

static Status read_schedule(Binding *binding, Schedule *out) {
    Ctx *ctx = binding->ctx;
    TRY(read_duration(binding, 1, &out->length));
    out->slide = out->length;
    if (binding->count > 2)
        TRY(read_duration(binding, 2, &out->slide));
    if (binding->count > 3)
        TRY(read_duration(binding, 3, &out->offset));
    if (out->length <= 0 || out->slide <= 0 || out->length / out->slide > MOST_WINDOWS_FOR_A_ROW)
        return raise_error(ctx, E_DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                           "A window's duration and slide must be positive, and the duration at "
                           "most %d slides.",
                           MOST_WINDOWS_FOR_A_ROW);
    if (out->slide > out->length || out->offset >= out->slide || out->offset <= -out->slide)
        return raise_error(
            ctx, E_DATATYPE_MISMATCH__PARAMETER_CONSTRAINT_VIOLATION,
            "A window's slide must be at most its duration, and more than its start time.");
    return OK;
}

static Status bind_window(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    Schedule *schedule = NEW(arena, Schedule);
    TRY(read_schedule(binding, schedule));
    const Type *time = binding->arguments[0].type;
    const Type *span =
        type_struct(arena, LIST_OF(arena, FieldList, {"start", time, true}, {"end", time, true}));
    binding->result = type_array(
        arena,
        type_struct(
            arena, LIST_OF(arena, FieldList, {"window", span, schedule->slide < schedule->length})),
        false);
    binding->data = schedule;
    return OK;
}

// The latest window first.
INLINE bool window_row(Row row) {
    const Schedule *schedule = row.call->bound;
    Arena *arena = row.call->scratch;
    Vector *elements = row.call->result->children[0], *spans = elements->children[0];
    int128_t time = arg_int64(row, 0), into = (time - schedule->offset) % schedule->slide;
    size_t first = elements->count;
    for (int128_t start = time - (into < 0 ? into + schedule->slide : into);
         time < start + schedule->length; start -= schedule->slide) {
        if (start < INT64_MIN || start + schedule->length > INT64_MAX)
            return row_out_of_range(row);
        vector_append_integer(arena, spans->children[0], start);
        vector_append_integer(arena, spans->children[1], start + schedule->length);
        vector_grow(arena, spans, 1);
        vector_grow(arena, elements, 1);
    }
    return check_limits(row.call->ctx) == OK &&
           put_span(row, (Span){(uint32_t)first, (uint32_t)(elements->count - first)});
}

KERNEL(time_windows, map_rows, window_row)

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

// Neighbouring rows are mostly in one pane, which saves the division.
static Status find_panes(Call *call) {
    const Schedule *schedule = call->bound;
    const int64_t *times = call->arguments[0]->data;
    int64_t *panes = call->result->data, pane = 0;
    int64_t size = greatest_common_divisor(schedule->length, schedule->slide);
    int128_t end = pane;
    for (size_t row = 0; row < call->count; row++) {
        if (unlikely(times[row] < pane || times[row] >= end)) {
            int128_t into = ((int128_t)times[row] - schedule->offset) % size;
            int128_t start = times[row] - (into < 0 ? into + size : into);
            pane = (int64_t)MAX(start, INT64_MIN);
            end = start + size;
        }
        panes[row] = pane;
    }
    return OK;
}

const Function window_pane_function = {
    .names = "window_pane", .flags = NEVER_FAILS | INTERNAL, .kernel = find_panes};

bool windows_overlap(const void *bound) {
    return ((const Schedule *)bound)->slide < ((const Schedule *)bound)->length;
}

const Function time_window_functions[] = {
    {.names = "window",
     .signature = "(time_column any_timestamp, window_duration any, slide_duration any?, "
                  "start_time any?) -> ?",
     .bind = bind_window,
     .kernel = time_windows,
     .doc = "The window of fixed length that a time falls in, as a struct of `start` and `end`. "
            "With a shorter slide, windows overlap and a row is repeated for each.",
     .example = {"window(TIMESTAMP '2024-05-01 10:07:00', '5 minutes').start",
                 "2024-05-01 10:05:00"}},
    {.names = "session_window",
     .signature = "(time_column any_timestamp, gap_duration strict string|interval) -> ?",
     .rewrite =
         "named_struct('start', time_column, 'end', time_column + CAST(gap_duration AS INTERVAL))",
     .doc = "As a group key, the run of rows with no more than the gap between one and the next, "
            "as a struct of `start` and `end`.",
     .example = {"session_window(TIMESTAMP '2024-05-01 10:07:00', '5 minutes').end",
                 "2024-05-01 10:12:00"}},
    {.names = "window_time",
     .signature = "(window_column struct) -> ?",
     .rewrite = "window_column.end - INTERVAL 1 MICROSECOND",
     .doc = "The last microsecond of a window.",
     .example = {"window_time(window(TIMESTAMP '2024-05-01 10:07:00', '5 minutes'))",
                 "2024-05-01 10:09:59.999999"}},
    {0},
};
