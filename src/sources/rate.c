#include "sources/rate.h"

enum { MORSEL_ROWS = 64 * 1024 };

typedef struct {
    TableSource source;
    RateRows rows;
} RateTable;

typedef struct {
    RateRows rows;
    ScanRequest request;
    size_t morsels_per_partition;
} Reading;

// Both are places among the rows of one partition.
typedef struct {
    size_t next, end;
    uint32_t partition;
} Reader;

static size_t partition_size(RateRows rows, size_t partition) {
    return ((size_t)(rows.end - rows.first) + rows.partitions - 1 - partition) / rows.partitions;
}

static Status count_morsels(Task *task, size_t *morsel_count) {
    Reading *reading = task->shared;
    reading->morsels_per_partition = partition_size(reading->rows, 0) / MORSEL_ROWS + 1;
    *morsel_count = reading->morsels_per_partition * reading->rows.partitions;
    return OK;
}

static Status begin_morsel(Task *task, size_t morsel) {
    const Reading *reading = task->shared;
    size_t partition = morsel / reading->morsels_per_partition;
    size_t size = partition_size(reading->rows, partition);
    size_t start = MIN(morsel % reading->morsels_per_partition * MORSEL_ROWS, size);
    if (!task->local)
        task->local = NEW_ARRAY(task->ctx->arena, Reader, 1);
    *(Reader *)task->local = (Reader){start, MIN(start + MORSEL_ROWS, size), (uint32_t)partition};
    return OK;
}

static Status next_rows(Task *task, Batch *out) {
    const Reading *reading = task->shared;
    const ScanRequest *request = &reading->request;
    Reader *reader = task->local;
    RateRows rows = reading->rows;
    size_t count = MIN(reader->end - reader->next, job_batch_rows(task->job));
    Vector *columns[] = {vector_new(task->scratch, &type_timestamp, count),
                         vector_new(task->scratch, &type_bigint, count)};
    int64_t *times = columns[0]->data, *values = columns[1]->data;
    for (size_t i = 0; i < count; i++) {
        int64_t place = (int64_t)((reader->next + i) * rows.partitions + reader->partition);
        values[i] = rows.first + place;
        times[i] = (rows.first_time + (int64_t)((double)place * rows.time_per_value + 0.5)) * 1000;
    }
    reader->next += count;
    *out = batch_new(task->scratch, request->output.count, count, NULL);
    out->partition = reader->partition;
    for (size_t i = 0; i < out->width; i++)
        out->columns[i] =
            columns[column_find(request->plan->scan.columns, request->output.items[i].id)];
    return OK;
}

static Status start_scan(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out) {
    static const SourceOps ops = {count_morsels, .begin_morsel = begin_morsel, .next = next_rows};
    *out = (Source){&ops, NEW(ctx->arena, Reading, ((RateTable *)source)->rows, *request)};
    return OK;
}

static Status count_rows(UNUSED Ctx *ctx, TableSource *source, TableStatistics *out) {
    RateRows rows = ((RateTable *)source)->rows;
    *out = (TableStatistics){(double)(rows.end - rows.first)};
    return OK;
}

TableSource *rate_table(Ctx *ctx, RateRows rows) {
    static const TableSourceOps ops = {"rate", count_rows, .scan = start_scan};
    FieldList fields = LIST_OF(ctx->arena, FieldList, {"timestamp", &type_timestamp, true},
                               {"value", &type_bigint, true});
    rows.partitions = MAX(rows.partitions, 1);
    return &NEW(ctx->arena, RateTable, {&ops, type_struct(ctx->arena, fields)}, rows)->source;
}
