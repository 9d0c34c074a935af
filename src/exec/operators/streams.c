// The operators that route batches without looking inside: union, gather, barrier and write.
#include "exec/store.h"

static Status pass_on(UNUSED Task *task, const Batch *in, Batch *out) {
    *out = *in;
    return OK;
}

static const TransformOps passing_ops = {.push = pass_on};

// Each input's partitions are numbered after those of the one before.
static Status union_run(Job *job, Operator *self, Stage *into) {
    AUTO(Stage) stage = stage_of_transform(job, (Transform){&passing_ops}, into, &self->metrics);
    Stage *sink = stage_sink(into);
    FOR_EACH (input, self->inputs) {
        uint32_t end = sink->first_partition + (uint32_t)(*input)->properties.partition_count;
        TRY(operator_run(job, *input, &stage));
        sink->first_partition = MAX(end, sink->partition_end);
    }
    return OK;
}

static void union_derive(Operator *self) {
    self->properties = (Properties){0};
    FOR_EACH (input, self->inputs)
        self->properties.unbounded |= (*input)->properties.unbounded;
}

const OperatorKind operator_union = {"Union", union_run, union_derive};

static Status gather_run(Job *job, Operator *self, Stage *into) {
    AUTO(Stage) stage = stage_of_transform(job, (Transform){&passing_ops}, into, &self->metrics);
    stage.in_order = true;
    return operator_run(job, operator_input(self), &stage);
}

static void gather_derive(Operator *self) { self->properties.serial = true; }

const OperatorKind operator_gather = {"Gather", gather_run, gather_derive};

static Status barrier_run(Job *job, Operator *self, Stage *into) {
    AUTO(Store) store = store_new_spilling(job, &self->metrics);
    TRY(store_fill(job, self, operator_input(self), (ExprList){0}, &store));
    return store_run(job, &store, &self->metrics, into);
}

static void barrier_derive(Operator *self) {
    self->properties.serial = false;
    self->properties.emits_at_end = true;
}

const OperatorKind operator_barrier = {"Barrier", barrier_run, barrier_derive};

static Status write_run(Job *job, Operator *self, UNUSED Stage *into) {
    return operator_run_sink(job, self, operator_input(self), self->plan->write.sink);
}

static void write_describe(UNUSED Ctx *ctx, Text *out, const Operator *self) {
    text_add(out, self->plan->write.description);
}

const OperatorKind operator_write = {"Write", write_run, derive_single_partition, write_describe};
