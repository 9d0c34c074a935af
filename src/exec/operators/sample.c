// Keeps a random share of the rows. Spark's sampler draws the same numbers as rand(seed).
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "exec/operator.h"

static Status sample_open(Task *task) {
    const Operator *self = task->shared;
    Ctx *ctx = task->ctx;
    Expr *seed = expr_integer(ctx, &type_bigint, self->plan->sample.seed), *draw;
    TRY(bind_call(ctx, "rand", LIST_OF(ctx->arena, ExprList, seed), &draw));
    return evaluator_new(ctx, task->scratch, LIST_OF(ctx->arena, ExprList, draw), (ColumnList){0},
                         (Evaluator **)&task->local);
}

static Status sample_push(Task *task, const Batch *in, Batch *out) {
    SampleInfo sample = ((const Operator *)task->shared)->plan->sample;
    const Vector *drawn;
    TRY(evaluator_run(task->local, in, &drawn));
    const double *draws = vector_flatten(task->scratch, drawn)->data;
    uint8_t *flags = RAW_ARRAY(task->scratch, uint8_t, in->count);
    for (size_t i = 0; i < in->count; i++)
        flags[i] = (draws[i] >= sample.lower) & (draws[i] < sample.upper);
    Selection kept = selection_of_flags(task->scratch, (Selection){NULL, in->count}, flags);
    *out = kept.rows ? batch_take(task->scratch, in, kept.rows, kept.count) : *in;
    return OK;
}

static Status sample_run(Job *job, Operator *self, Stage *into) {
    static const TransformOps ops = {.open = sample_open, .push = sample_push};
    if (self->plan->sample.with_replacement)
        return raise_not_built(job_context(job), "Sampling with replacement");
    return operator_run_transform(job, self, (Transform){&ops, self}, into);
}

const OperatorKind operator_sample = {"Sample", sample_run};
