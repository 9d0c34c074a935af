// The operators that only evaluate expressions: project, filter and expand.
#include "eval/evaluator.h"
#include "exec/operator.h"

typedef struct {
    Evaluator *evaluator;
    const size_t *positions; // of a filter's output among its input
    size_t projection;       // the next of an expand's
} Local;

static Status open_evaluator(Task *task) {
    const Operator *self = task->shared;
    Arena *arena = task->ctx->arena;
    Local *local = task->local = NEW_ARRAY(arena, Local, 1);
    ColumnList input = operator_input(self)->output;
    if (self->kind == &operator_filter)
        local->positions = columns_locate(arena, input, self->output);
    return evaluator_new(task->ctx, task->scratch, self->exprs, input, &local->evaluator);
}

static Status project_push(Task *task, const Batch *in, Batch *out) {
    const Operator *self = task->shared;
    const Local *local = task->local;
    *out = batch_new(task->scratch, self->output.count, in->count, in);
    return evaluator_run(local->evaluator, in, out->columns);
}

static Status project_run(Job *job, Operator *self, Stage *into) {
    static const TransformOps ops = {.open = open_evaluator, .push = project_push};
    return operator_run_transform(job, self, (Transform){&ops, self}, into);
}

static void project_derive(Operator *self) {
    ExprList *ordering = &self->properties.ordering;
    for (size_t i = 0; i < ordering->count; i++)
        if (!expr_reads_only(ordering->items[i], self->output))
            ordering->count = i;
}

const OperatorKind operator_project = {"Project", project_run, project_derive};

static Status filter_push(Task *task, const Batch *in, Batch *out) {
    const Operator *self = task->shared;
    const Local *local = task->local;
    Selection rows = {NULL, in->count};
    TRY(evaluator_filter(local->evaluator, in, &rows));
    *out = batch_pick(task->scratch, in, local->positions, self->output.count);
    if (rows.rows)
        *out = batch_take(task->scratch, out, rows.rows, rows.count);
    return OK;
}

static Status filter_run(Job *job, Operator *self, Stage *into) {
    static const TransformOps ops = {.open = open_evaluator, .push = filter_push};
    return operator_run_transform(job, self, (Transform){&ops, self}, into);
}

const OperatorKind operator_filter = {"Filter", filter_run, project_derive};

static Status expand_push(Task *task, const Batch *in, Batch *out) {
    const Operator *self = task->shared;
    Local *local = task->local;
    size_t width = self->output.count;
    *out = batch_new(task->scratch, width, in->count, in);
    for (size_t i = 0; i < width; i++)
        TRY(evaluator_run_one(local->evaluator, local->projection * width + i, in,
                              (Selection){NULL, in->count}, &out->columns[i]));
    if (++local->projection * width < self->exprs.count)
        task->flow = FLOW_AGAIN;
    else
        local->projection = 0;
    return OK;
}

static Status expand_run(Job *job, Operator *self, Stage *into) {
    static const TransformOps ops = {.open = open_evaluator, .push = expand_push};
    return operator_run_transform(job, self, (Transform){&ops, self}, into);
}

static void expand_derive(Operator *self) { self->properties.ordering = (ExprList){0}; }

const OperatorKind operator_expand = {"Expand", expand_run, expand_derive};
