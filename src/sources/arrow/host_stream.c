#include "sources/arrow/host_stream.h"

#include "base/thread.h"
#include "vector/arrow/c_data.h"

// Rows are imported a stretch at a time. The last rows of a batch have to be copied, for the sake
// of MEMORY_PADDING, so they are a short stretch of their own.
enum { STRETCH_LENGTH = 16 * BATCH_ROWS };

typedef struct {
    const struct ArrowArray *batch;
    Span rows;
} Stretch;

typedef struct {
    TableSource source;
    ArrowColumn root;
    bool keeps;
    pthread_mutex_t mutex; // over all that follows, until it `is_whole`
    struct ArrowArrayStream stream;
    bool was_read, is_whole;
    const Error *failure;
    Arena *arena;
    LIST(struct ArrowArray *) batches;
    LIST(Stretch) stretches;
    size_t row_count;
} HostStream;

typedef struct {
    HostStream *table;
    IndexList fields;
} Scan;

typedef struct {
    Arena *arena;
    struct ArrowArray held; // when the table keeps nothing
    Stretch stretch;
    Batch rows;   // the stretch, imported
    size_t given; // of those
} Reader;

static Span stretch_from(const struct ArrowArray *batch, uint32_t start) {
    uint32_t count = (uint32_t)batch->length;
    uint32_t tail = count > MEMORY_PADDING ? (count - MEMORY_PADDING) / BATCH_ROWS * BATCH_ROWS : 0;
    return (Span){start, start < tail ? MIN(tail - start, STRETCH_LENGTH) : count - start};
}

static void release_stream(HostStream *table) {
    if (table->stream.release)
        table->stream.release(&table->stream);
    table->stream.release = NULL;
}

// `out` is left released at the end of the stream, and so is the stream.
static Status pull_batch(Ctx *ctx, HostStream *table, struct ArrowArray *out) {
    struct ArrowArray batch = {0};
    if (table->stream.release)
        TRY(arrow_stream_check(ctx, &table->stream,
                               table->stream.get_next(&table->stream, &batch)));
    *out = batch;
    if (!batch.release) // it may be one of our own, and so hold the session that holds the table
        release_stream(table);
    return out->release ? arrow_check_batch(ctx, &table->root, out) : OK;
}

static Status keep_next_batch(Ctx *ctx, HostStream *table) {
    struct ArrowArray *batch = NEW_ARRAY(table->arena, struct ArrowArray, 1);
    list_push(table->arena, &table->batches, batch);
    TRY(pull_batch(ctx, table, batch));
    table->is_whole = !batch->release;
    for (uint32_t start = 0; batch->release && start < batch->length;) {
        Span rows = stretch_from(batch, start);
        list_push(table->arena, &table->stretches, {batch, rows});
        table->row_count += rows.length;
        start += rows.length;
    }
    return OK;
}

// A query that is canceled leaves the rest for the next one. A stream that failed stays failed.
static Status keep_all_batches(Ctx *ctx, HostStream *table) {
    while (!table->is_whole && !table->failure) {
        TRY(check_limits(ctx));
        Ctx uncanceled = *ctx;
        uncanceled.canceled = NULL;
        if (keep_next_batch(&uncanceled, table) != OK)
            table->failure = arena_copy(table->arena, &uncanceled.error, sizeof(Error));
    }
    if (table->failure)
        ctx->error = *table->failure;
    return table->failure ? FAILED : OK;
}

// ---- Scanning

static Status scan_start(Task *task, size_t *morsel_count) {
    HostStream *table = ((Scan *)task->shared)->table;
    LOCKED(&table->mutex);
    if (table->keeps)
        TRY(keep_all_batches(task->ctx, table));
    else if (table->was_read)
        return raise_as(task->ctx, EXCEPTION_SPARK, E_UNNAMED,
                        "The Arrow stream can be read only once, and it has been.");
    table->was_read = true;
    *morsel_count = table->keeps ? table->stretches.count : 1;
    return OK;
}

static Status scan_open(Task *task) {
    task->local = NEW(task->ctx->arena, Reader, arena_create(task->ctx->pool));
    return OK;
}

static Status import_stretch(Task *task, Stretch stretch) {
    const Scan *scan = task->shared;
    Reader *reader = task->local;
    arena_reset(reader->arena);
    reader->stretch = stretch;
    reader->given = 0;
    reader->rows = batch_new(reader->arena, scan->fields.count, stretch.rows.length, NULL);
    for (size_t i = 0; i < scan->fields.count; i++)
        TRY(arrow_import_column(task->ctx, reader->arena, &scan->table->root, stretch.batch,
                                scan->fields.items[i], stretch.rows, &reader->rows.columns[i]));
    return OK;
}

static Status scan_begin(Task *task, size_t morsel) {
    const HostStream *table = ((Scan *)task->shared)->table;
    return table->keeps ? import_stretch(task, table->stretches.items[morsel]) : OK;
}

// Leaves the reader with no rows at the end of the stream.
static Status read_on(Task *task) {
    Reader *reader = task->local;
    uint32_t next = reader->stretch.rows.start + reader->stretch.rows.length;
    for (; !reader->held.release || next == reader->held.length; next = 0) {
        ArrowArray_cleanup(&reader->held);
        TRY(check_limits(task->ctx));
        TRY(pull_batch(task->ctx, ((Scan *)task->shared)->table, &reader->held));
        if (!reader->held.release)
            return OK;
    }
    return import_stretch(task, (Stretch){&reader->held, stretch_from(&reader->held, next)});
}

static Status scan_next(Task *task, Batch *out) {
    Reader *reader = task->local;
    if (reader->given == reader->rows.count && !((Scan *)task->shared)->table->keeps)
        TRY(read_on(task));
    size_t count = MIN(reader->rows.count - reader->given, job_batch_rows(task->job));
    *out = count > 0 ? batch_slice(task->scratch, &reader->rows, reader->given, count) : (Batch){0};
    reader->given += count;
    return OK;
}

static void scan_close(Task *task) {
    Reader *reader = task->local;
    ArrowArray_cleanup(&reader->held);
    arena_release(reader->arena);
}

static Status scan_stream(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out) {
    static const SourceOps ops = {.start = scan_start,
                                  .open = scan_open,
                                  .begin_morsel = scan_begin,
                                  .next = scan_next,
                                  .close = scan_close};
    Scan *scan = NEW(ctx->arena, Scan, (HostStream *)source);
    FOR_EACH (column, request->output)
        list_push(ctx->arena, &scan->fields,
                  (size_t)column_find(request->plan->scan.columns, column->id));
    *out = (Source){&ops, scan};
    return OK;
}

// Planning reads nothing of the stream, so until a scan has, this is a guess.
static Status count_rows(UNUSED Ctx *ctx, TableSource *source, TableStatistics *out) {
    enum { GUESSED_ROWS = 100000 };
    HostStream *table = (HostStream *)source;
    *out = (TableStatistics){.row_count = GUESSED_ROWS};
    if (pthread_mutex_trylock(&table->mutex) != 0)
        return OK;
    if (table->is_whole)
        out->row_count = (double)table->row_count;
    pthread_mutex_unlock(&table->mutex);
    return OK;
}

static void host_stream_free(void *argument) {
    HostStream *table = argument;
    FOR_EACH (batch, table->batches)
        ArrowArray_cleanup(*batch);
    release_stream(table);
    arena_release(table->arena);
}

Status host_stream_open(Ctx *ctx, struct ArrowArrayStream *stream, bool keeps, TableSource **out) {
    static const TableSourceOps ops = {
        .format = "ArrowStream", .table_statistics = count_rows, .scan = scan_stream};
    HostStream *table = NEW(ctx->arena, HostStream, .keeps = keeps, .stream = *stream,
                            .mutex = PTHREAD_MUTEX_INITIALIZER, .arena = arena_create(ctx->pool));
    stream->release = NULL;
    arena_defer(ctx->arena, host_stream_free, table);
    TRY(arrow_import_stream_schema(ctx, &table->stream, &table->root));
    table->source = (TableSource){.ops = &ops, .schema = table->root.field.type};
    *out = &table->source;
    return OK;
}
