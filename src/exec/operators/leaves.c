// The operators with no input: scan, values and range.
#include "exec/store.h"
#include "plan/print.h"

#include <inttypes.h>

static Status scan_run(Job *job, Operator *self, Stage *into) {
    TableSource *table = self->plan->scan.source;
    ScanRequest request = {self->plan, self->output, self->runtime_filters};
    Source source;
    TRY(table->ops->scan(job_context(job), table, &request, &source));
    return job_run_pipeline(job, source, &self->metrics, into);
}

static void scan_describe(Ctx *ctx, Text *out, const Operator *self) {
    const ScanInfo *scan = &self->plan->scan;
    text_printf(out, "%s %s [", scan->source->ops->format, scan->name);
    FOR_EACH (column, self->output)
        text_printf(out, "%s%s", column > self->output.items ? ", " : "", column->name);
    text_push(out, ']');
    scan_print_pushed(ctx, out, self->plan);
    FOR_EACH (filter, self->runtime_filters)
        text_printf(out, "%s%s",
                    filter > self->runtime_filters.items ? ", " : " run-time filters [",
                    scan->columns.items[column_find(scan->columns, filter->column)].name);
    text_repeat(out, ']', self->runtime_filters.count > 0);
    text_printf(out, " ReadSchema: %s",
                type_name(ctx->arena, plan_schema(ctx, &(Plan){.output = self->output})));
}

static void scan_derive(Operator *self) {
    self->properties.partition_count = self->plan->scan.source->partition_count;
}

const OperatorKind operator_scan = {"Scan", scan_run, scan_derive, scan_describe};

static Status values_run(Job *job, Operator *self, Stage *into) {
    return batches_run(job, self->plan->values, &self->metrics, into);
}

const OperatorKind operator_values = {"Values", values_run};

enum { RANGE_MORSEL_ROWS = 128 * 1024 };

typedef struct {
    RangeInfo range;
    uint128_t count;
    size_t morsels_per_partition;
} Range;

typedef struct {
    uint64_t next, end; // positions in the range
    uint32_t partition;
} RangeReader;

static Status range_start(Task *task, size_t *morsel_count) {
    Range *shared = task->shared;
    int128_t step = shared->range.step,
             distance = (int128_t)shared->range.end - shared->range.start;
    int128_t count = step == 0 ? 0 : (distance + step - COMPARE(step, 0)) / step;
    shared->count = (uint128_t)MAX(count, 0);
    shared->range.partitions = MAX(shared->range.partitions, 1);
    shared->morsels_per_partition =
        shared->count / shared->range.partitions / RANGE_MORSEL_ROWS + 1;
    size_t end =
        shared->range.partition_end ? shared->range.partition_end : shared->range.partitions;
    *morsel_count = (end - shared->range.first_partition) * shared->morsels_per_partition;
    return OK;
}

static Status range_begin(Task *task, size_t morsel) {
    const Range *shared = task->shared;
    size_t partition = shared->range.first_partition + morsel / shared->morsels_per_partition;
    uint128_t start = shared->count * partition / shared->range.partitions +
                      morsel % shared->morsels_per_partition * RANGE_MORSEL_ROWS;
    uint128_t end = shared->count * (partition + 1) / shared->range.partitions;
    if (!task->local)
        task->local = NEW_ARRAY(task->ctx->arena, RangeReader, 1);
    *(RangeReader *)task->local =
        (RangeReader){(uint64_t)MIN(start, end), (uint64_t)MIN(start + RANGE_MORSEL_ROWS, end),
                      (uint32_t)partition};
    return OK;
}

static Status range_next(Task *task, Batch *out) {
    const Range *shared = task->shared;
    RangeReader *reader = task->local;
    size_t count = MIN(reader->end - reader->next, job_batch_rows(task->job));
    Vector *column = vector_new(task->scratch, &type_bigint, count);
    uint64_t *values = column->data, step = (uint64_t)shared->range.step;
    uint64_t value = (uint64_t)shared->range.start + reader->next * step;
    for (size_t i = 0; i < count; i++, value += step)
        values[i] = value;
    reader->next += count;
    *out = batch_new(task->scratch, 1, count, NULL);
    out->columns[0] = column;
    out->partition = reader->partition;
    return OK;
}

static Status range_run(Job *job, Operator *self, Stage *into) {
    static const SourceOps ops = {
        .start = range_start, .begin_morsel = range_begin, .next = range_next};
    Range range = {self->plan->range};
    return job_run_pipeline(job, (Source){&ops, &range}, &self->metrics, into);
}

static void range_derive(Operator *self) {
    RangeInfo range = self->plan->range;
    self->properties.partition_count = range.partition_end ? 0 : range.partitions;
}

static void range_describe(UNUSED Ctx *ctx, Text *out, const Operator *self) {
    RangeInfo range = self->plan->range;
    text_printf(out, "%" PRId64 " to %" PRId64 " by %" PRId64, range.start, range.end, range.step);
}

const OperatorKind operator_range = {"Range", range_run, range_derive, range_describe};
