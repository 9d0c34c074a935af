#include "cluster/fragment.h"

#include "exec/store.h"
#include "sources/codec.h"

// ---- Filters from later stages

static void free_filter_memory(void *memory) { buffer_free(memory); }

static Status make_filter(Job *job, Plan *keys, KeyFilter *filter) {
    Ctx *ctx = job_context(job);
    Operator *root;
    TRY(plan_physically(ctx, keys, NULL, &root));
    AUTO(Store) store = store_new(job);
    TRY(operator_run_sink(job, root, root, store_sink(&store)));
    IntegerRange range = EMPTY_RANGE;
    FOR_EACH (batch, store.batches)
        range = vector_integer_range(batch->columns[0], range);
    Buffer *memory = NEW_ARRAY(ctx->arena, Buffer, 1);
    arena_defer(ctx->arena, free_filter_memory, memory);
    TRY(key_filter_start(ctx, filter, range, store.row_count, memory));
    FOR_EACH (batch, store.batches)
        key_filter_add(filter, batch->columns[0], false);
    return OK;
}

static void attach_filter(Arena *arena, Operator *self, RuntimeFilter filter) {
    if (self->kind == &operator_scan && columns_have(self->output, filter.column))
        list_push(arena, &self->runtime_filters, filter);
    FOR_EACH (input, self->inputs)
        attach_filter(arena, *input, filter);
}

// ---- Running

static void measure(Arena *arena, const Operator *self, MeasurementList *out) {
    const Metrics *metrics = &self->metrics;
    if (self->plan)
        list_push(
            arena, out,
            {self->plan, metrics->rows, metrics->bytes, metrics->spilled, metrics->nanoseconds});
    FOR_EACH (input, self->inputs)
        measure(arena, *input, out);
}

Status fragment_run_into(Job *job, const Fragment *fragment, Stage *into, MeasurementList *out) {
    Ctx *ctx = job_context(job);
    Operator *root;
    TRY(plan_physically(ctx, fragment->plan, NULL, &root));
    FOR_EACH (remote, fragment->filters) {
        KeyFilter *filter = NEW_ARRAY(ctx->arena, KeyFilter, 1);
        TRY(make_filter(job, remote->keys, filter));
        attach_filter(ctx->arena, root, (RuntimeFilter){remote->column, filter});
    }
    TRY(operator_run(job, root, into));
    measure(ctx->arena, root, out);
    return OK;
}

Status fragment_run(Job *job, const Fragment *fragment, PieceStore *pieces, Outcome *out) {
    Ctx *ctx = job_context(job);
    Text *report = NEW(ctx->arena, Text, ctx->arena);
    Sink sink;
    *out = (Outcome){0};
    if (fragment->write.length > 0)
        TRY(write_decode(&(Wire){ctx, fragment->write}, fragment->is_first, report, &sink));
    else
        sink = shuffle_sink(ctx, pieces, &fragment->target, fragment->plan->output, &out->output);
    AUTO(Stage) stage = stage_of_sink(job, sink, NULL);
    stage.first_partition = fragment->partition_offset;
    TRY(fragment_run_into(job, fragment, &stage, &out->measurements));
    TRY(stage_finish(&stage));
    out->report = text_str(report);
    return OK;
}
