// The physical plan: a tree of operators, each of which knows how to push its rows into a stage.
#pragma once

#include "exec/execution.h"
#include "sources/source.h"
#include "task/job.h"

typedef LIST(Operator *) OperatorList;

typedef enum {
    PARTITIONS_UNKNOWN,
    PARTITIONS_SINGLE,
    PARTITIONS_HASHED,
    PARTITIONS_RANGED,
    PARTITIONS_DEALT,
} Partitioning;

typedef struct {
    Partitioning partitioning; // of Spark's partitions
    size_t partition_count;    // zero when unknown
    ExprList ordering;         // sort keys that hold within each partition
    bool serial;               // its batches come one after another, in order
    bool unbounded;
    bool emits_at_end; // it gives nothing until it has all of its input
} Properties;

typedef struct {
    const char *name;
    // Runs the operator's pipelines, its inputs' included, so that its rows reach `into`. What it
    // holds in memory is freed on return.
    Status (*run)(Job *job, Operator *self, Stage *into);
    // Optional. Changes `self->properties`, which start as those of the first input.
    void (*derive)(Operator *self);
    void (*describe)(Ctx *ctx, Text *out, const Operator *self); // optional
} OperatorKind;

// A KeyFilter that an operator fills in for the scans below it.
typedef struct {
    KeyFilter filter;
    size_t reader_count;
} FilterSlot;

struct Operator {
    const OperatorKind *kind;
    const Plan *plan; // the logical node that it carries out; an exchange has none
    OperatorList inputs;
    ExprList exprs;
    ColumnList output; // those of the plan's columns that are needed above, and maybe others
    double estimated_rows;
    Properties properties;
    bool needs_order;                  // its input must be serial
    RuntimeFilterList runtime_filters; // that a scan reads
    void *details;                     // the kind's own
    Metrics metrics;
};

extern const OperatorKind operator_scan, operator_values, operator_range, operator_project,
    operator_filter, operator_expand, operator_generate, operator_python, operator_sample,
    operator_limit, operator_union, operator_with, operator_recursive, operator_reference,
    operator_write, operator_join, operator_aggregate, operator_window, operator_sort, operator_top,
    operator_repartition, operator_gather, operator_barrier, operator_coalesce, operator_extension;

static inline Operator *operator_input(const Operator *self) { return self->inputs.items[0]; }

// An operator that passes its input's rows on.
Operator *operator_over(Ctx *ctx, const OperatorKind *kind, Operator *input);
void operator_derive_properties(Operator *self);
// The `derive` of operators that gather all their input into one new partition.
void derive_single_partition(Operator *self);

Status operator_run(Job *job, Operator *self, Stage *into);
// Runs the first input through a transform.
Status operator_run_transform(Job *job, Operator *self, Transform transform, Stage *into);
// The stage that it uses, for an operator that has more to do.
Stage operator_stage(Job *job, Operator *self, Transform transform, Stage *into);
// Runs `input` into a sink, and finishes that. The time is charged to `self`.
Status operator_run_sink(Job *job, Operator *self, Operator *input, Sink sink);

// Gives batches of any length, in order.
Source batches_source(Arena *arena, BatchList batches);

// Where each of `wanted` is among `columns`.
size_t *columns_locate(Arena *arena, ColumnList columns, ColumnList wanted);
size_t *positions_up_to(Arena *arena, size_t count); // 0, 1, 2, ...
// The batch's columns at `positions`.
Batch batch_pick(Arena *arena, const Batch *batch, const size_t *positions, size_t width);
