// The aggregate operator. A DISTINCT aggregate first groups by the keys and its own arguments, and
// those groups are then fed to it as rows.
#include "eval/evaluator.h"
#include "exec/aggregate/aggregation.h"
#include "exec/store.h"

// Where one aggregate's inputs are among the evaluators' expressions.
typedef struct {
    size_t first, count; // its arguments: in `eager`, or in `guarded` if it has a filter
    ptrdiff_t filter;    // in `eager`, or -1
    Aggregation *distinct;
} Inputs;

typedef struct {
    Operator *self;
    size_t key_count;
    Aggregation main;
    Inputs *inputs;
    size_t aggregate_count;
    ExprList eager;   // the keys first; for all rows
    ExprList guarded; // only for the rows that pass a FILTER, since others may raise
    size_t replaying; // the aggregate whose distinct rows are being fed to it
} Grouping;

typedef struct {
    Evaluator *eager, *guarded;
} Evaluators;

static Inputs add_inputs(Job *job, Grouping *grouping, const Expr *aggregate) {
    Arena *arena = job_context(job)->arena;
    Inputs inputs = {.count = aggregate->inputs.count - aggregate->call.has_filter, .filter = -1};
    if (aggregate->call.has_filter) {
        inputs.filter = (ptrdiff_t)grouping->eager.count;
        list_push(arena, &grouping->eager, expr_input(aggregate, inputs.count));
    }
    ExprList *home = aggregate->call.has_filter ? &grouping->guarded : &grouping->eager;
    TypeList types = list_clone(arena, grouping->main.layout.key_types);
    inputs.first = home->count;
    for (size_t i = 0; i < inputs.count; i++) {
        list_push(arena, home, expr_input(aggregate, i));
        list_push(arena, &types, expr_input(aggregate, i)->type);
    }
    bool is_distinct =
        aggregate->call.distinct || aggregate->call.function->flags & IGNORES_DUPLICATES;
    if (is_distinct && inputs.count > 0) {
        inputs.distinct = NEW_ARRAY(arena, Aggregation, 1);
        *inputs.distinct = aggregation_new(job, types, (ExprList){0}, &grouping->self->metrics);
    }
    return inputs;
}

static Grouping grouping_new(Job *job, Operator *self) {
    Arena *arena = job_context(job)->arena;
    size_t key_count = self->plan->key_count;
    ExprList keys = {self->exprs.items, key_count};
    ExprList aggregates = {self->exprs.items + key_count, self->exprs.count - key_count};
    Grouping grouping = {self,
                         key_count,
                         aggregation_new(job, stored_types(arena, (ColumnList){0}, keys),
                                         aggregates, &self->metrics),
                         NEW_ARRAY(arena, Inputs, aggregates.count),
                         aggregates.count,
                         list_clone(arena, keys)};
    for (size_t i = 0; i < aggregates.count; i++)
        grouping.inputs[i] = add_inputs(job, &grouping, aggregates.items[i]);
    return grouping;
}

static void Grouping_cleanup(Grouping *grouping) {
    for (size_t i = 0; i < grouping->aggregate_count; i++)
        if (grouping->inputs[i].distinct)
            Aggregation_cleanup(grouping->inputs[i].distinct);
    Aggregation_cleanup(&grouping->main);
}

static Status grouping_open(Task *task) {
    const Grouping *grouping = task->shared;
    Evaluators *local = task->local = NEW_ARRAY(task->ctx->arena, Evaluators, 1);
    ColumnList input = operator_input(grouping->self)->output;
    TRY(evaluator_new(task->ctx, task->scratch, grouping->eager, input, &local->eager));
    return evaluator_new(task->ctx, task->scratch, grouping->guarded, input, &local->guarded);
}

static Status feed_aggregate(Task *task, size_t aggregate, const Batch *in, const Vector **values,
                             States states) {
    Grouping *grouping = task->shared;
    Arena *scratch = task->scratch;
    Inputs inputs = grouping->inputs[aggregate];
    Selection rows = {NULL, in->count};
    if (inputs.filter >= 0)
        rows = selection_of_true(scratch, rows, values[inputs.filter]);
    if (rows.count == 0)
        return OK;
    const Vector **columns = RAW_ARRAY(scratch, const Vector *, grouping->key_count + inputs.count);
    const Vector **arguments = columns + grouping->key_count;
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.filter < 0)
            arguments[i] = values[inputs.first + i];
        else
            TRY(evaluator_run_one(((Evaluators *)task->local)->guarded, inputs.first + i, in, rows,
                                  &arguments[i]));
    if (!inputs.distinct)
        return aggregation_update(task, &grouping->main, aggregate, arguments, rows.count,
                                  states_select(scratch, states, rows));
    for (size_t i = 0; i < grouping->key_count; i++)
        columns[i] = vector_select(scratch, values[i], rows);
    return aggregation_find(task, inputs.distinct, columns, rows.count, &states);
}

static Status grouping_consume(Task *task, const Batch *in) {
    Grouping *grouping = task->shared;
    const Vector **values = RAW_ARRAY(task->scratch, const Vector *, grouping->eager.count);
    States states;
    TRY(evaluator_run(((Evaluators *)task->local)->eager, in, values));
    TRY(aggregation_find(task, &grouping->main, values, in->count, &states));
    for (size_t i = 0; i < grouping->aggregate_count; i++)
        TRY(feed_aggregate(task, i, in, values, states));
    return OK;
}

static Status grouping_end_morsel(Task *task, uint64_t morsel) {
    Grouping *grouping = task->shared;
    for (size_t i = 0; i < grouping->aggregate_count; i++)
        if (grouping->inputs[i].distinct)
            TRY(aggregation_end_morsel(task, grouping->inputs[i].distinct, morsel));
    return aggregation_end_morsel(task, &grouping->main, morsel);
}

static Status replay_consume(Task *task, const Batch *in) {
    Grouping *grouping = task->shared;
    States states;
    TRY(aggregation_find(task, &grouping->main, in->columns, in->count, &states));
    return aggregation_update(task, &grouping->main, grouping->replaying,
                              in->columns + grouping->key_count, in->count, states);
}

static Status replay_distinct_rows(Job *job, Grouping *grouping) {
    static const SinkOps ops = {.consume = replay_consume};
    Aggregation *distinct = grouping->inputs[grouping->replaying].distinct;
    AUTO(Stage) stage = stage_of_sink(job, (Sink){&ops, grouping}, &grouping->self->metrics);
    stage.in_order = grouping->self->needs_order;
    TRY(aggregation_emit(job, distinct, NULL, &stage));
    Aggregation_cleanup(distinct);
    return OK;
}

static Status aggregate_run(Job *job, Operator *self, Stage *into) {
    static const SinkOps ops = {grouping_open, grouping_consume, grouping_end_morsel};
    AUTO(Grouping) grouping = grouping_new(job, self);
    TRY(operator_run_sink(job, self, operator_input(self), (Sink){&ops, &grouping}));
    for (; grouping.replaying < grouping.aggregate_count; grouping.replaying++)
        if (grouping.inputs[grouping.replaying].distinct)
            TRY(replay_distinct_rows(job, &grouping));
    return aggregation_emit(job, &grouping.main, &self->metrics, into);
}

const OperatorKind operator_aggregate = {"Aggregate", aggregate_run, derive_single_partition};
