// Pieces as a table. Each frame is a morsel.
#include "cluster/shuffle.h"
#include "exec/operator.h"
#include "storage/storage.h"
#include "vector/arrow/ipc.h"

#include <stdlib.h>

typedef struct {
    TableSource source;
    PieceStore *store;
    ShuffleRead read;
} ShuffleSource;

typedef struct {
    const Piece *piece;
    FrameExtent extent;
    uint32_t partition;
    size_t position; // as listed
} Frame;

typedef LIST(Frame) FrameList;

typedef struct {
    const ShuffleSource *source;
    const Type *stored_schema;
    ScanRequest request;
    size_t *positions;  // of the request's columns
    FrameList *indexes; // for each piece
    FrameList frames;
} Scan;

typedef struct {
    Arena *arena; // the frame's
    File file;
    uint32_t partition;
    BatchList batches;
    size_t batch, row;
} Reader;

static Status read_extent(Ctx *ctx, const Scan *scan, Arena *arena, File *file, const Piece *piece,
                          FrameExtent extent, Str *out) {
    PieceStore *store = scan->source->store;
    if (!piece->path)
        return store->read(ctx, store, arena, piece->id, extent.place, out);
    if (!file->system || strcmp(file->info.path, piece->path) != 0) {
        file_close(file);
        TRY(file_open(ctx, piece->path, file));
    }
    uint64_t size = (uint64_t)file->info.size;
    if (extent.place > size || extent.size > size - extent.place)
        return raise_unreadable(ctx, piece->path, "it is cut short");
    char *bytes = arena_reserve(ctx, arena, extent.size);
    *out = (Str){bytes, extent.size};
    return bytes ? file_read(ctx, file, (int64_t)extent.place, extent.size, bytes) : FAILED;
}

// ---- Indexes

size_t shuffle_coalesce(const ShuffleRead *read, size_t partition) {
    return read->coalesced_from == 0
               ? partition
               : ((partition + 1) * read->coalesced_to - 1) / read->coalesced_from;
}

static Status read_index(Task *task, void *argument, size_t position) {
    Scan *scan = argument;
    const ShuffleRead *read = &scan->source->read;
    const Piece *piece = &read->pieces.items[position];
    AUTO(File) file = {0};
    Wire wire = {task->ctx};
    TRY(read_extent(task->ctx, scan, task->scratch, &file, piece, piece->index, &wire.rest));
    wire_require(&wire, wire_take(&wire) == SHUFFLE_VERSION);
    uint64_t attempt = wire_take(&wire);
    for (size_t count = wire_take_count(&wire); count > 0 && !wire.is_damaged; count--) {
        Frame frame = {piece, {wire_take(&wire)}};
        frame.extent.size = wire_take(&wire);
        size_t own = wire_take_below(&wire, UINT32_MAX);
        size_t partition =
            shuffle_coalesce(read, piece->partition < 0 ? own : (size_t)piece->partition);
        frame.partition = (uint32_t)(partition + read->partition_offset);
        if (read->partition_end == 0 ||
            (partition >= read->first_partition && partition < read->partition_end))
            list_push(task->ctx->arena, &scan->indexes[position], frame);
    }
    TRY(wire_check(&wire));
    if (piece->attempt != 0 && piece->attempt != attempt)
        return raise_error(task->ctx, E_SHUFFLE_OUTPUT_LOST,
                           "The output of a task was lost, and may differ now that it was made "
                           "again.");
    return OK;
}

static int compare_partitions(const void *first, const void *second) {
    const Frame *a = first, *b = second;
    return a->partition != b->partition ? COMPARE(a->partition, b->partition)
                                        : COMPARE(a->position, b->position);
}

static Status scan_start(Task *task, size_t *morsel_count) {
    Scan *scan = task->shared;
    const ShuffleRead *read = &scan->source->read;
    scan->indexes = NEW_ARRAY(task->ctx->arena, FrameList, read->pieces.count);
    TRY(job_parallel(task, read->pieces.count, read_index, scan));
    for (size_t i = 0; i < read->pieces.count; i++)
        list_extend(task->ctx->arena, &scan->frames, scan->indexes[i]);
    for (size_t i = 0; i < scan->frames.count; i++)
        scan->frames.items[i].position = i;
    if (read->sorts_partitions && scan->frames.count > 1)
        qsort(scan->frames.items, scan->frames.count, sizeof(Frame), compare_partitions);
    *morsel_count = scan->frames.count;
    return OK;
}

// ---- Frames

static Status scan_open(Task *task) {
    task->local = NEW(task->ctx->arena, Reader, arena_create(task->ctx->pool));
    return OK;
}

static Status scan_begin(Task *task, size_t morsel) {
    const Scan *scan = task->shared;
    const Frame *frame = &scan->frames.items[morsel];
    Reader *reader = task->local;
    Ctx *ctx = task->ctx;
    Str stream;
    const Type *schema;
    arena_reset(reader->arena);
    *reader = (Reader){reader->arena, reader->file, frame->partition};
    TRY(read_extent(ctx, scan, reader->arena, &reader->file, frame->piece, frame->extent, &stream));
    Arena *own = ctx->arena;
    ctx->arena = reader->arena;
    Status status = arrow_read_stream(ctx, stream, &schema, &reader->batches);
    ctx->arena = own;
    TRY(status);
    if (!type_same(schema, scan->stored_schema))
        return raise_error(ctx, E_INTERNAL_ERROR, "A shuffled piece holds %s, and not %s.",
                           type_name(own, schema), type_name(own, scan->stored_schema));
    return OK;
}

static Selection filter_rows(Arena *arena, const ScanRequest *request, const Batch *batch) {
    Selection rows = {NULL, batch->count};
    FOR_EACH (filter, request->runtime_filters) {
        const Vector *keys =
            batch->columns[column_find(request->plan->scan.columns, filter->column)];
        if (filter->filter->active && rows.count > 0)
            rows = key_filter_select(arena, filter->filter, rows, vector_select(arena, keys, rows));
    }
    return rows;
}

static Status scan_next(Task *task, Batch *out) {
    const Scan *scan = task->shared;
    Reader *reader = task->local;
    Arena *scratch = task->scratch;
    if (reader->batch == reader->batches.count)
        return OK;
    const Batch *whole = &reader->batches.items[reader->batch];
    Batch batch = batch_slice(scratch, whole, reader->row,
                              MIN(whole->count - reader->row, job_batch_rows(task->job)));
    reader->row = (reader->row + batch.count) % whole->count;
    reader->batch += reader->row == 0;
    Selection rows = filter_rows(scratch, &scan->request, &batch);
    task->flow = FLOW_AGAIN; // the filters may leave no row
    *out = batch_new(scratch, scan->request.output.count, rows.count, NULL);
    out->partition = reader->partition;
    for (size_t i = 0; i < out->width && rows.count > 0; i++)
        out->columns[i] =
            vector_retype(scratch, vector_select(scratch, batch.columns[scan->positions[i]], rows),
                          scan->request.output.items[i].type);
    return OK;
}

static void scan_close(Task *task) {
    Reader *reader = task->local;
    file_close(&reader->file);
    arena_release(reader->arena);
}

// ---- The source

static Status start_scan(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out) {
    static const SourceOps ops = {scan_start, scan_open, scan_begin, scan_next, scan_close};
    *out = (Source){&ops,
                    NEW(ctx->arena, Scan, (ShuffleSource *)source,
                        shuffle_type(ctx->arena, source->schema), *request,
                        columns_locate(ctx->arena, request->plan->scan.columns, request->output))};
    return OK;
}

static const TableSourceOps source_ops = {"shuffle", .scan = start_scan};

TableSource *shuffle_source(Ctx *ctx, PieceStore *store, const Type *schema, ShuffleRead read) {
    return &NEW(ctx->arena, ShuffleSource, {&source_ops, schema}, store, read)->source;
}

ShuffleRead *shuffle_read_of(const TableSource *source) {
    return source->ops == &source_ops ? &((ShuffleSource *)source)->read : NULL;
}
