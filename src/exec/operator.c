#include "exec/operator.h"

#include "base/hash.h"

Operator *operator_over(Ctx *ctx, const OperatorKind *kind, Operator *input) {
    Operator *self =
        NEW(ctx->arena, Operator, .kind = kind, .inputs = LIST_OF(ctx->arena, OperatorList, input),
            .output = input->output, .estimated_rows = input->estimated_rows);
    operator_derive_properties(self);
    return self;
}

void operator_derive_properties(Operator *self) {
    self->properties = self->inputs.count > 0 ? operator_input(self)->properties : (Properties){0};
    self->properties.emits_at_end = false;
    if (self->kind->derive)
        self->kind->derive(self);
}

void derive_single_partition(Operator *self) {
    self->properties =
        (Properties){.partitioning = PARTITIONS_SINGLE, .partition_count = 1, .emits_at_end = true};
}

Status operator_run(Job *job, Operator *self, Stage *into) {
    TRY(check_limits(job_context(job)));
    return stage_sink(into)->satisfied ? OK : self->kind->run(job, self, into);
}

// A union above it renumbers partitions at their source. Its samples, ids and seeded numbers must
// be those that it gives alone.
Stage operator_stage(Job *job, Operator *self, Transform transform, Stage *into) {
    Stage stage = stage_of_transform(job, transform, into, &self->metrics);
    stage.partition_base = self->needs_order ? stage_sink(into)->first_partition : 0;
    return stage;
}

Status operator_run_transform(Job *job, Operator *self, Transform transform, Stage *into) {
    AUTO(Stage) stage = operator_stage(job, self, transform, into);
    return operator_run(job, operator_input(self), &stage);
}

Status operator_run_sink(Job *job, Operator *self, Operator *input, Sink sink) {
    AUTO(Stage) stage = stage_of_sink(job, sink, &self->metrics);
    TRY(operator_run(job, input, &stage));
    return stage_finish(&stage);
}

size_t *columns_locate(Arena *arena, ColumnList columns, ColumnList wanted) {
    Map by_id = {arena};
    FOR_EACH (column, columns)
        *map_slot_id(&by_id, column->id) = column;
    size_t *positions = RAW_ARRAY(arena, size_t, wanted.count);
    for (size_t i = 0; i < wanted.count; i++) {
        const Column *found = map_get_id(&by_id, wanted.items[i].id);
        assert(found);
        positions[i] = (size_t)(found - columns.items);
    }
    return positions;
}

size_t *positions_up_to(Arena *arena, size_t count) {
    size_t *positions = RAW_ARRAY(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        positions[i] = i;
    return positions;
}

Batch batch_pick(Arena *arena, const Batch *batch, const size_t *positions, size_t width) {
    Batch picked = batch_new(arena, width, batch->count, batch);
    for (size_t i = 0; i < width; i++)
        picked.columns[i] = batch->columns[positions[i]];
    return picked;
}
