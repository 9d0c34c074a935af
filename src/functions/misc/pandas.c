// The scalar and window functions that PySpark's pandas API calls, and SQL does not list.
#include "functions/window.h"
#include "types/datetime/calendar.h"

static Status prepare_counter(Call *call) {
    call->state = NEW(call->ctx->arena, int64_t, 0);
    return OK;
}

INLINE bool sequence_row(Row row) { return put_int64(row, (*(int64_t *)row.call->state)++); }

INLINE bool seconds_row(Row row) {
    return put_int64(row, floor_divide(arg_int64(row, 0), MICROS_PER_SECOND));
}

// As Java's: where the value is, or else -1 less the place where it would go.
INLINE bool binary_search_row(Row row) {
    Span span = arg_span(row, 0);
    const Vector *elements = arg_vector(row, 0)->children[0];
    int64_t low = 0, high = (int64_t)span.length - 1;
    while (low <= high) {
        int64_t middle = (low + high) / 2;
        int order =
            vector_compare(elements, span.start + (size_t)middle, arg_vector(row, 1), row.index);
        if (order == 0)
            return put_int32(row, (int32_t)middle);
        if (order < 0)
            low = middle + 1;
        else
            high = middle - 1;
    }
    return put_int32(row, (int32_t)(-low - 1));
}

KERNEL(number_rows, map_rows, sequence_row)
KERNEL(to_seconds, map_rows, seconds_row)
KERNEL(binary_search, map_rows, binary_search_row)

// ---- Windows that run from the start of the partition to the row

typedef struct {
    uint32_t next;  // the position that is to be added
    uint32_t nulls; // since the last value
    double sum, weight;
} Running;

static Status prepare_running(Call *call) {
    call->state = NEW_ARRAY(call->ctx->arena, Running, 1);
    return OK;
}

typedef void RunningStep(Running *running, const Vector *const *arguments, size_t row);

// A worker goes on from its last row, if that was earlier in the same partition.
INLINE const Running *run_to(Call *call, const WindowRows *rows, size_t index, RunningStep *step) {
    Running *running = call->state;
    uint32_t position = rows->first + (uint32_t)index, start = rows->partitions[index].start;
    if (running->next <= start || running->next > position)
        *running = (Running){.next = start};
    while (running->next <= position)
        step(running, call->arguments, rows->rows[running->next++]);
    return running;
}

INLINE void count_null(Running *running, const Vector *const *arguments, size_t row) {
    running->nulls = vector_is_valid(arguments[0], row) ? 0 : running->nulls + 1;
}

INLINE void decay_and_add(Running *running, const Vector *const *arguments, size_t row) {
    bool has_value = vector_is_valid(arguments[0], row);
    if (!has_value && ((const uint8_t *)arguments[2]->data)[row])
        return;
    double decay = 1 - ((const double *)arguments[1]->data)[row];
    running->sum =
        running->sum * decay + (has_value ? ((const double *)arguments[0]->data)[row] : 0);
    running->weight = running->weight * decay + has_value;
}

static Status null_index(Call *call, const WindowRows *rows) {
    for (size_t i = 0; i < call->count; i++)
        ((uint32_t *)call->result->data)[i] = run_to(call, rows, i, count_null)->nulls;
    return OK;
}

static Status weighted_mean(Call *call, const WindowRows *rows) {
    for (size_t i = 0; i < call->count; i++) {
        const Running *running = run_to(call, rows, i, decay_and_add);
        ((double *)call->result->data)[i] =
            running->weight > 0 ? running->sum / running->weight : 0;
        if (running->weight <= 0)
            vector_set_null(call->scratch, call->result, i);
    }
    return OK;
}

static const WindowOps null_index_ops = {.evaluate = null_index},
                       weighted_mean_ops = {.evaluate = weighted_mean};

const Function pandas_functions[] = {
    {.names = "distributed_sequence_id",
     .signature = "() -> bigint",
     .flags = INTERNAL | NONDETERMINISTIC | READS_POSITION | NEVER_NULL | NEVER_FAILS,
     .prepare = prepare_counter,
     .kernel = number_rows},
    {.names = "distributed_id",
     .signature = "() -> bigint",
     .flags = INTERNAL,
     .rewrite = "monotonically_increasing_id()"},
    {.names = "timestamp_ntz_to_long",
     .signature = "(time timestamp_ntz) -> bigint",
     .flags = INTERNAL | NEVER_FAILS,
     .kernel = to_seconds},
    {.names = "array_binary_search",
     .signature = "(array array<T>, value T) -> int",
     .flags = INTERNAL | NEVER_FAILS,
     .kernel = binary_search},
    {.names = "null_index",
     .signature = "(input any) -> int",
     .flags = INTERNAL | HANDLES_NULLS | NEVER_NULL | NEVER_FAILS,
     .prepare = prepare_running,
     .window = &null_index_ops},
    {.names = "ewm",
     .signature = "(input double, alpha double, ignores_nulls boolean) -> double",
     .flags = INTERNAL | HANDLES_NULLS | ALWAYS_NULLABLE | NEVER_FAILS,
     .prepare = prepare_running,
     .window = &weighted_mean_ops},
    {0},
};
