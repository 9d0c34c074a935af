// Puts tiny batches together, keeping their order. Larger ones pass untouched.
#include "exec/operator.h"

// Below this many rows, copying them costs less than one more batch costs the operators above.
enum { TINY_BATCH_ROWS = 64, GATHERED_ROWS = 512 };

typedef struct {
    Arena *arena;
    Batch pending;
} Gathered;

static Status coalesce_open(Task *task) {
    task->local = NEW(task->ctx->arena, Gathered, arena_create(task->ctx->pool));
    return OK;
}

static Status coalesce_flush(Task *task, Batch *out) {
    Gathered *gathered = task->local;
    *out = gathered->pending;
    gathered->pending = (Batch){0};
    return OK;
}

static void begin_gathering(Gathered *gathered, const Batch *first) {
    arena_reset(gathered->arena);
    gathered->pending = batch_new(gathered->arena, first->width, 0, first);
    for (size_t i = 0; i < first->width; i++) {
        Vector *column = vector_new(gathered->arena, first->columns[i]->type, 0);
        vector_reserve(gathered->arena, column, GATHERED_ROWS + TINY_BATCH_ROWS);
        gathered->pending.columns[i] = column;
    }
}

static Status coalesce_push(Task *task, const Batch *in, Batch *out) {
    Gathered *gathered = task->local;
    if (in->count >= TINY_BATCH_ROWS && gathered->pending.count > 0) {
        task->flow = FLOW_AGAIN;
        return coalesce_flush(task, out);
    }
    if (in->count >= TINY_BATCH_ROWS) {
        *out = *in;
        return OK;
    }
    if (gathered->pending.count == 0)
        begin_gathering(gathered, in);
    for (size_t i = 0; i < in->width; i++)
        vector_append_range(gathered->arena, (Vector *)gathered->pending.columns[i], in->columns[i],
                            0, in->count);
    gathered->pending.count += in->count;
    bool is_full = gathered->pending.count >= MIN(GATHERED_ROWS, job_batch_rows(task->job));
    return is_full ? coalesce_flush(task, out) : OK;
}

static void coalesce_close(Task *task) { arena_release(((Gathered *)task->local)->arena); }

static Status coalesce_run(Job *job, Operator *self, Stage *into) {
    static const TransformOps ops = {coalesce_open, coalesce_push, coalesce_flush, coalesce_close};
    return operator_run_transform(job, self, (Transform){&ops}, into);
}

const OperatorKind operator_coalesce = {"CoalesceBatches", coalesce_run};
