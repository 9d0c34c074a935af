// Counts the rows that pass a place in a plan, and sums up their event times.
#pragma once

#include "base/thread.h"
#include "plan/plan.h"

typedef struct {
    pthread_mutex_t mutex;
    int64_t rows;
    // Of the times that are not NULL, in milliseconds.
    int64_t time_count, earliest, latest;
    double time_sum;
} Meter;

void meter_reset(Meter *meter);
// A filter that keeps every row, and that the optimizer moves nothing across. `time` may be NULL.
Plan *meter_plan(Ctx *ctx, Meter *meter, Plan *input, Expr *time);
