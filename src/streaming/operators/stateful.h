// The nodes of a streaming plan that remember. For each batch, one runs ordinary plans over the new
// rows and over just the part of its state that they touch, and gives a plan for its output.
#pragma once

#include "streaming/batch.h"
#include "streaming/rows.h"
#include "vector/selection.h"

typedef struct Stateful Stateful;

// A column that a watermark applies to.
typedef struct {
    ColumnId column;
    int64_t delay; // in milliseconds
} EventTime;

typedef LIST(EventTime) EventTimeList;

// When a batch with no new rows is worth running.
typedef enum { WAKES_NEVER, WAKES_BY_WATERMARK, WAKES_BY_CLOCK } Waking;

typedef struct {
    int64_t updated, removed, dropped; // rows
    int64_t nanoseconds;
} StatefulCounts;

struct Stateful {
    const char *name;                    // Spark's
    const char *key_types, *value_types; // a checkpoint suits it only if these are the same
    // `inputs` are bounded plans with the columns of the original's inputs.
    Status (*run)(Stateful *self, const MicroBatch *batch, PlanList inputs, Plan **out);
    Waking waking;
    int64_t lag; // how far the rows that it gives may be behind its watermark, in milliseconds
    LIST(StateStore *) stores;
    // For the batch at hand. The watermarks are its own, in microseconds.
    int64_t late_by, evicts_by;
    StatefulCounts counts;
};

// The position of the one column among these that has event times, or -1.
Status find_event_time(Ctx *ctx, ColumnList columns, EventTimeList times, ptrdiff_t *out);
const EventTime *event_time_of(EventTimeList times, ColumnId column); // or NULL
// The rows that are not late, by the column at `time`, which may be -1. It counts the others.
Selection rows_on_time(Ctx *ctx, Stateful *self, const Batch *rows, ptrdiff_t time);
// Keys are stored as bytes, which for a collation could change with the version of Unicode.
Status check_state_keys(Ctx *ctx, ColumnList keys);
Status raise_output_mode(Ctx *ctx, OutputMode mode, const char *operation);

// `times` are those of the output, and `session` is the key to merge sessions in, or -1.
Status aggregate_operator(Ctx *ctx, const Plan *aggregate, EventTimeList times, ptrdiff_t session,
                          OutputMode mode, Stateful **out);
// These take the event times of their inputs.
Status deduplicate_operator(Ctx *ctx, const Plan *mark, EventTimeList times, Stateful **out);
Status join_operator(Ctx *ctx, const Plan *join, EventTimeList times, Stateful **out);
// `call` is the PLAN_GENERATE above a STREAM_GROUPS. The input is that of the groups' projection.
Status group_state_operator(Ctx *ctx, const Plan *call, EventTimeList times, Stateful **out);
Stateful *limit_operator(Ctx *ctx, const Plan *limit);
