// Runs an optimized plan on this process's threads, and streams its result.
#pragma once

#include "plan/plan.h"
#include "task/thread_pool.h"

typedef struct Operator Operator;
typedef struct Execution Execution;

// Builds the physical plan in ctx->arena and runs the physical rules; `trace` is as in optimize.
Status plan_physically(Ctx *ctx, Plan *plan, Text *trace, Operator **out);
NameList physical_rule_names(Arena *arena); // of the built-in ones, as they run
// With `metrics`, after a measured execution: rows, time and bytes for each operator.
Status operator_print(Ctx *ctx, Text *out, const Operator *root, bool metrics);
// What its line says after its name.
void operator_describe(Ctx *ctx, Text *out, const Operator *self);

// Starts it. `ctx` must outlast the execution, and is where later errors land. Setting
// *ctx->canceled stops it. `out` is set even on failure, and must be freed.
Status execution_start(Ctx *ctx, ThreadPool *threads, Operator *root, bool measured,
                       Execution **out);
// Waits for the next batch, in order: flat vectors, valid until the next call. Zero rows at the
// end. Workers pause while too much is waiting to be fetched.
Status execution_next(Execution *execution, Batch *out);
// Holds the last batch, which has rows, and nothing else. Retaining it keeps the values.
Arena *execution_batch_arena(const Execution *execution);
// Waits until execution_next need not, or else until clock_nanoseconds reaches the deadline: false.
bool execution_wait(Execution *execution, int64_t deadline);
// Stops whatever still runs, and waits for that.
void execution_free(Execution *execution);
