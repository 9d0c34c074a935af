// Keeps a random share of the rows. Spark's sampler draws the same numbers as rand(seed).
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "exec/operator.h"
#include "functions/math/generators.h"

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

// ---- With replacement

typedef struct {
    Well well;
    bool is_seeded;
    uint32_t partition;
    size_t next_row;     // of the batch
    uint64_t copies_due; // of the row before that
} Repeater;

static Status repeater_open(Task *task) {
    task->local = NEW_ARRAY(task->ctx->arena, Repeater, 1);
    return OK;
}

static Status repeater_push(Task *task, const Batch *in, Batch *out) {
    SampleInfo sample = ((const Operator *)task->shared)->plan->sample;
    Repeater *repeater = task->local;
    if (!repeater->is_seeded || repeater->partition != in->partition) {
        *repeater = (Repeater){.is_seeded = true, .partition = in->partition};
        well_seed(&repeater->well, sample.seed, in->partition);
    }
    size_t room = job_batch_rows(task->job), count = 0;
    uint32_t *rows = selection_buffer(task->scratch, room);
    while (count < room && (repeater->copies_due > 0 || repeater->next_row < in->count)) {
        if (repeater->copies_due > 0) {
            rows[count++] = (uint32_t)repeater->next_row - 1;
            repeater->copies_due--;
        } else {
            repeater->copies_due = well_poisson(&repeater->well, sample.upper - sample.lower);
            repeater->next_row++;
        }
    }
    if (count == room)
        task->flow = FLOW_AGAIN;
    else
        repeater->next_row = 0;
    *out = batch_take(task->scratch, in, rows, count);
    return OK;
}

static Status sample_run(Job *job, Operator *self, Stage *into) {
    static const TransformOps keeping = {sample_open, sample_push},
                              repeating = {repeater_open, repeater_push};
    enum { LARGEST_FRACTION = 1000000 }; // one draw cannot be interrupted
    SampleInfo sample = self->plan->sample;
    if (sample.upper - sample.lower > LARGEST_FRACTION)
        return raise_not_built(job_context(job), "Sampling each row over %d times",
                               LARGEST_FRACTION);
    return operator_run_transform(
        job, self, (Transform){sample.with_replacement ? &repeating : &keeping, self}, into);
}

const OperatorKind operator_sample = {"Sample", sample_run};
