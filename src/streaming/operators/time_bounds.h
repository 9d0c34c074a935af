// What a join's condition says about how long a row can still find a match.
#pragma once

#include "streaming/operators/stateful.h"

// No row of the other side at or after the watermark can match one whose `column` is at most the
// watermark plus `offset`, which is in milliseconds.
typedef struct {
    ptrdiff_t column; // among the side's; -1 if the condition sets no such bound
    int64_t offset;
} TimeBound;

TimeBound find_time_bound(Ctx *ctx, ExprList conjuncts, ColumnList side, EventTimeList times);
