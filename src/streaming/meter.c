#include "streaming/meter.h"

#include "streaming/rows.h"

void meter_reset(Meter *meter) {
    *meter = (Meter){PTHREAD_MUTEX_INITIALIZER, .earliest = INT64_MAX, .latest = INT64_MIN};
}

static void add_times(Meter *meter, const Vector *times, size_t row_count) {
    int64_t count = 0, earliest = INT64_MAX, latest = INT64_MIN;
    int128_t sum = 0;
    for (size_t row = 0; row < row_count; row++) {
        int64_t time = event_time_at(times, row);
        if (time == NEVER)
            continue;
        count++;
        sum += time;
        earliest = MIN(earliest, time);
        latest = MAX(latest, time);
    }
    if (count == 0)
        return;
    LOCKED(&meter->mutex);
    meter->time_count += count;
    meter->time_sum += (double)sum / 1000;
    meter->earliest = MIN(meter->earliest, earliest / 1000);
    meter->latest = MAX(meter->latest, latest / 1000);
}

static Status measure(Call *call) {
    Meter *meter = (Meter *)call->bound;
    if (call->argument_count > 0)
        add_times(meter, call->arguments[0], call->count);
    memset(call->result->data, 1, call->count);
    LOCKED(&meter->mutex);
    meter->rows += (int64_t)call->count;
    return OK;
}

Plan *meter_plan(Ctx *ctx, Meter *meter, Plan *input, Expr *time) {
    static const Function function = {
        .names = "meter",
        .flags = NONDETERMINISTIC | HANDLES_NULLS | NEVER_NULL | INTERNAL,
        .kernel = measure,
    };
    Expr *call = NEW(ctx->arena, Expr, EXPR_CALL, &type_boolean, .label = "meter()",
                     .call = {&function, function.names, meter});
    if (time)
        list_push(ctx->arena, &call->inputs, time);
    return plan_filter(ctx, input, LIST_OF(ctx->arena, ExprList, call));
}
