// LIMIT, OFFSET and tail. Workers collect rows in parallel, and stop once there are enough.
#include "exec/store.h"

#include <inttypes.h>

typedef struct {
    Store *store;
    uint64_t wanted;
    _Atomic uint64_t collected;
} Limit;

static Status limit_open(Task *task) {
    task->local = NEW_ARRAY(task->ctx->arena, uint64_t, 1);
    return OK;
}

// Morsels that began before this one must go on, since their rows come first.
static Status limit_consume(Task *task, const Batch *in) {
    Limit *limit = task->shared;
    uint64_t *in_morsel = task->local;
    Batch kept = batch_slice(task->scratch, in, 0, MIN(in->count, limit->wanted - *in_morsel));
    kept.partition = 0;
    TRY(store_keep(task, limit->store, &kept));
    limit->collected += kept.count;
    *in_morsel += kept.count;
    if (*in_morsel == limit->wanted)
        task->flow = FLOW_DONE;
    return OK;
}

static Status limit_end_morsel(Task *task, UNUSED uint64_t morsel) {
    const Limit *limit = task->shared;
    *(uint64_t *)task->local = 0;
    if (limit->collected >= limit->wanted)
        task->flow = FLOW_DONE;
    return OK;
}

static Status limit_run(Job *job, Operator *self, Stage *into) {
    static const SinkOps ops = {
        .open = limit_open, .consume = limit_consume, .end_morsel = limit_end_morsel};
    LimitInfo info = self->plan->limit;
    if (info.count == 0)
        return OK;
    uint64_t offset = (uint64_t)info.offset,
             count = info.count < 0 ? INT64_MAX : (uint64_t)info.count;
    AUTO(Store) store = store_new_spilling(job, &self->metrics);
    Limit limit = {&store, info.from_end ? UINT64_MAX : offset + count};
    TRY(operator_run_sink(job, self, operator_input(self), (Sink){&ops, &limit}));
    store_seal(&store);
    if (info.from_end)
        offset = store.row_count - MIN(store.row_count, count);
    TRY(store_cut(job, &store, offset, count));
    return store_run(job, &store, &self->metrics, into);
}

static void limit_describe(UNUSED Ctx *ctx, Text *out, const Operator *self) {
    LimitInfo info = self->plan->limit;
    if (info.count < 0)
        text_add(out, "all");
    else
        text_printf(out, "%s%" PRId64, info.from_end ? "last " : "", info.count);
    if (info.offset > 0)
        text_printf(out, " offset %" PRId64, info.offset);
}

const OperatorKind operator_limit = {"Limit", limit_run, derive_single_partition, limit_describe};
