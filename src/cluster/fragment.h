// A fragment: all that one task needs, and the running of it with the ordinary operators.
#pragma once

#include "cluster/shuffle.h"
#include "exec/operator.h"

// A run-time filter from a join in a later stage. The task makes it, from the join's build keys.
typedef struct {
    ColumnId column;       // of one of the fragment's scans
    Plan *keys;            // one column, of integers
    const KeyFilter *slot; // on the driver: which join it is
} RemoteFilter;

typedef LIST(RemoteFilter) RemoteFilterList;

typedef struct {
    Plan *plan;
    RemoteFilterList filters;
    // Its rows go to a write, if there is one, and otherwise to a shuffle.
    Str write; // from WriteCodec.encode
    bool is_first;
    uint32_t partition_offset;
    ShuffleTarget target;
} Fragment;

// What the operator of one of a fragment's nodes did.
typedef struct {
    const Plan *plan;
    uint64_t rows, bytes, spilled, nanoseconds;
} Measurement;

typedef LIST(Measurement) MeasurementList;

typedef struct {
    ShuffleOutput output;
    Str report; // of a write
    MeasurementList measurements;
} Outcome;

// What a process has to run fragments with.
typedef struct {
    ThreadPool *threads;
    SourceCache *sources;
    PieceStore *pieces;
} Workplace;

// Pushes the plan's rows into a stage, whatever the fragment says of their destination.
Status fragment_run_into(Job *job, const Fragment *fragment, Stage *into, MeasurementList *out);
Status fragment_run(Job *job, const Fragment *fragment, PieceStore *pieces, Outcome *out);

// ---- Between processes

// With the query's settings and clock, and the session's artifacts if it runs Python. `plans` is
// for outcome_decode. Fragments with the same `session` may share Python workers.
Status fragment_encode(Ctx *ctx, const char *session, const Fragment *fragment, Text *out,
                       PlanList *plans);
// Checks that the bytes are whole and from this version of the engine.
Status fragment_session(Ctx *ctx, Str bytes, const char **out);
// Runs it under its own settings, and writes its outcome.
Status fragment_serve(Ctx *ctx, Workplace workplace, Str bytes, Text *out);
Status outcome_decode(Ctx *ctx, Str bytes, PlanList plans, Outcome *out);

void error_encode(const Error *error, Text *out);
Status raise_encoded(Ctx *ctx, Str bytes);
