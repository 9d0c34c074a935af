// The sink that ends a stage. Each thread fills a frame for each bucket, and sends it when full.
#include "base/hash.h"
#include "base/thread.h"
#include "base/uuid.h"
#include "cluster/shuffle.h"
#include "exec/keys.h"
#include "storage/storage.h"
#include "vector/arrow/ipc.h"

#include <stdlib.h>

enum { LARGEST_FRAME = 1 << 20, SMALLEST_FRAME = 32 << 10, ALL_FRAMES = 16 << 20 };
enum { MOST_SAMPLES = 512, LONGEST_SAMPLE = 128 };

typedef struct {
    FrameExtent extent;
    uint64_t morsel;
    uint32_t partition;
} Frame;

typedef LIST(Frame) FrameList;

typedef struct {
    ArrowWriter *writer; // NULL until it has had rows
    Frame frame;
} Filling;

// Every `step`-th row. When there are too many, every other one goes.
typedef struct {
    LIST(View) keys;
    size_t step, due;
} Sampler;

typedef struct {
    Filling *buckets;
    Sampler sampler;
} Local;

typedef struct {
    ShuffleTarget target;
    PieceStore *store;
    const Type *schema; // of shuffle_types
    bool compresses;
    size_t frame_size;
    ShuffleOutput *output;
    pthread_mutex_t mutex; // guards what follows, and the output
    Arena *arena;
    FrameList *frames; // for each bucket
    const char *path;
    File file;
} Shuffle;

// ---- Frames

// Under the lock.
static Status store_frame(Ctx *ctx, Shuffle *shuffle, size_t bucket, Str bytes, FrameExtent *out) {
    Piece *piece = &shuffle->output->pieces.items[bucket];
    piece->stored_size += bytes.length;
    *out = (FrameExtent){shuffle->frames[bucket].count, bytes.length};
    if (!shuffle->path)
        return shuffle->store->append(ctx, shuffle->store, piece->id, bytes);
    if (!shuffle->file.system) {
        TRY(storage_make_folder(ctx, shuffle->target.folder));
        TRY(file_create(ctx, shuffle->path, &shuffle->file));
    }
    out->place = (uint64_t)shuffle->file.info.size;
    return file_append(ctx, &shuffle->file, bytes);
}

static Status send_frame(Task *task, Filling *filling, size_t bucket) {
    Shuffle *shuffle = task->shared;
    size_t rows = filling->writer ? arrow_writer_rows(filling->writer) : 0;
    if (rows == 0)
        return OK;
    size_t size = arrow_writer_size(filling->writer);
    ArenaMark mark = arena_mark(task->scratch);
    Text bytes = {task->scratch};
    arrow_writer_flush(filling->writer, &bytes);

    LOCKED(&shuffle->mutex);
    ShuffleOutput *output = shuffle->output;
    TRY(store_frame(task->ctx, shuffle, bucket, text_str(&bytes), &filling->frame.extent));
    list_push(shuffle->arena, &shuffle->frames[bucket], filling->frame);
    output->pieces.items[bucket].rows += rows;
    output->pieces.items[bucket].size += size;
    output->first_partition = MIN(output->first_partition, filling->frame.partition);
    output->partition_end = MAX(output->partition_end, (size_t)filling->frame.partition + 1);
    arena_rewind(task->scratch, mark);
    return OK;
}

static Status send_frames(Task *task, Local *local) {
    const Shuffle *shuffle = task->shared;
    for (size_t i = 0; i < shuffle->target.route.bucket_count; i++)
        TRY(send_frame(task, &local->buckets[i], i));
    return OK;
}

static Status add_rows(Task *task, size_t bucket, const Batch *in, Selection rows) {
    const Shuffle *shuffle = task->shared;
    const Route *route = &shuffle->target.route;
    Filling *filling = &((Local *)task->local)->buckets[bucket];
    uint32_t partition =
        route->kind == ROUTE_HASH || route->kind == ROUTE_RANGE ? 0 : in->partition;
    if (!filling->writer)
        TRY(arrow_writer_new(task->ctx, shuffle->schema,
                             (ArrowOptions){.compresses = shuffle->compresses}, &filling->writer));
    if (filling->frame.partition != partition)
        TRY(send_frame(task, filling, bucket));
    filling->frame = (Frame){.morsel = in->morsel, .partition = partition};
    Batch kept = batch_new(task->scratch, route->width, rows.count, NULL);
    for (size_t i = 0; i < kept.width; i++) {
        const Vector *values = vector_select(task->scratch, in->columns[i], rows);
        kept.columns[i] = vector_retype(task->scratch, vector_flatten(task->scratch, values),
                                        type_child(shuffle->schema, i));
    }
    TRY(arrow_writer_append(filling->writer, &kept));
    bool is_full = arrow_writer_size(filling->writer) >= shuffle->frame_size ||
                   arrow_writer_rows(filling->writer) >= LARGEST_FRAME;
    return is_full ? send_frame(task, filling, bucket) : OK;
}

// ---- Routing

// The reader's hash tables use the keys' own hash, so a bucket must not follow from its bits.
static void choose_by_keys(Arena *scratch, const Route *route, const Batch *in, uint32_t *out) {
    const Vector **keys = RAW_ARRAY(scratch, const Vector *, route->orders.count);
    for (size_t i = 0; i < route->orders.count; i++)
        keys[i] = key_normalize(scratch, in->columns[route->width + i]);
    uint64_t *hashes = RAW_ARRAY(scratch, uint64_t, in->count);
    keys_hash(keys, route->orders.count, 0, in->count, hashes);
    for (size_t i = 0; i < in->count; i++)
        out[i] =
            (uint32_t)((hash_mix(hashes[i], SHUFFLE_VERSION) >> 32) * route->bucket_count >> 32);
}

static const View *encode_keys(Arena *scratch, const Route *route, const Batch *in) {
    return vector_encode_keys(scratch, in->columns + route->width, route->orders.items,
                              route->orders.count, in->count);
}

static void choose_by_range(Arena *scratch, const Route *route, const Batch *in, uint32_t *out) {
    const View *keys = encode_keys(scratch, route, in), *bounds = route->bounds->data;
    for (size_t i = 0; i < in->count; i++) {
        size_t low = 0;
        for (size_t high = route->bounds->count; low < high;) {
            size_t middle = (low + high) / 2;
            if (view_compare(&keys[i], &bounds[middle]) < 0)
                high = middle;
            else
                low = middle + 1;
        }
        out[i] = (uint32_t)low;
    }
}

static Status scatter_rows(Task *task, const Batch *in) {
    const Route *route = &((const Shuffle *)task->shared)->target.route;
    uint32_t *buckets = selection_buffer(task->scratch, in->count);
    (route->kind == ROUTE_HASH ? choose_by_keys : choose_by_range)(task->scratch, route, in,
                                                                   buckets);
    uint32_t *ends = NEW_ARRAY(task->scratch, uint32_t, route->bucket_count + 1);
    uint32_t *rows = selection_buffer(task->scratch, in->count);
    for (size_t i = 0; i < in->count; i++)
        ends[buckets[i] + 1]++;
    for (size_t i = 1; i < route->bucket_count; i++)
        ends[i] += ends[i - 1];
    for (uint32_t i = 0; i < in->count; i++)
        rows[ends[buckets[i]]++] = i;
    for (size_t i = 0, start = 0; i < route->bucket_count; start = ends[i++])
        if (ends[i] > start)
            TRY(add_rows(task, i, in, (Selection){rows + start, ends[i] - start}));
    return OK;
}

// The start of a key bounds a range as well as all of it does.
static void sample_keys(Task *task, const Batch *in) {
    const Route *route = &((const Shuffle *)task->shared)->target.route;
    Sampler *sampler = &((Local *)task->local)->sampler;
    for (; sampler->due < in->count; sampler->due += sampler->step) {
        Batch row = batch_slice(task->scratch, in, sampler->due, 1);
        Str key = view_str(encode_keys(task->scratch, route, &row));
        key.length = MIN(key.length, LONGEST_SAMPLE);
        list_push(task->ctx->arena, &sampler->keys, view_copy(task->ctx->arena, view_of(key)));
        if (sampler->keys.count < MOST_SAMPLES)
            continue;
        sampler->keys.count /= 2;
        for (size_t i = 0; i < sampler->keys.count; i++)
            sampler->keys.items[i] = sampler->keys.items[2 * i + 1];
        sampler->step *= 2;
    }
    sampler->due -= in->count;
}

// ---- The sink

static Status shuffle_open(Task *task) {
    const Shuffle *shuffle = task->shared;
    Arena *arena = task->ctx->arena;
    task->local = NEW(arena, Local, NEW_ARRAY(arena, Filling, shuffle->target.route.bucket_count),
                      {.step = 1});
    return OK;
}

static Status shuffle_consume(Task *task, const Batch *in) {
    const Route *route = &((const Shuffle *)task->shared)->target.route;
    Selection all = {NULL, in->count};
    if (route->kind == ROUTE_PARTITION)
        return add_rows(task, in->partition * route->bucket_count / route->partition_count, in,
                        all);
    if (route->kind != ROUTE_WHOLE)
        return scatter_rows(task, in);
    if (route->orders.count > 0)
        sample_keys(task, in);
    return add_rows(task, 0, in, all);
}

// A lone thread takes the morsels in order, so its frames may span them.
static Status shuffle_end_morsel(Task *task, UNUSED uint64_t morsel) {
    const Shuffle *shuffle = task->shared;
    return shuffle->target.route.keeps_order && job_workers(task->job) > 1
               ? send_frames(task, task->local)
               : OK;
}

static int compare_frames(const void *first, const void *second) {
    const Frame *a = first, *b = second;
    return a->morsel != b->morsel ? COMPARE(a->morsel, b->morsel)
                                  : COMPARE(a->extent.place, b->extent.place);
}

static Status add_index(Task *task, size_t bucket) {
    Shuffle *shuffle = task->shared;
    FrameList frames = shuffle->frames[bucket];
    Piece *piece = &shuffle->output->pieces.items[bucket];
    if (frames.count > 1)
        qsort(frames.items, frames.count, sizeof(Frame), compare_frames);
    Text index = {task->scratch};
    wire_put(&index, SHUFFLE_VERSION);
    wire_put(&index, piece->attempt);
    wire_put(&index, frames.count);
    FOR_EACH (frame, frames) {
        wire_put(&index, frame->extent.place);
        wire_put(&index, frame->extent.size);
        wire_put(&index, frame->partition);
    }
    TRY(store_frame(task->ctx, shuffle, bucket, text_str(&index), &piece->index));
    if (!shuffle->path) // another attempt may have made more frames, or fewer
        piece->index.place = LAST_FRAME;
    return OK;
}

static Status shuffle_finish(Task *task, void *const *locals, size_t local_count) {
    Shuffle *shuffle = task->shared;
    Vector *samples = vector_new(shuffle->arena, &type_binary, 0);
    for (size_t i = 0; i < local_count; i++) {
        Local *local = locals[i];
        TRY(send_frames(task, local));
        FOR_EACH (key, local->sampler.keys)
            vector_append_string(shuffle->arena, samples, view_str(key));
    }
    shuffle->output->samples = samples;
    for (size_t i = 0; i < shuffle->target.route.bucket_count; i++)
        TRY(add_index(task, i));
    if (shuffle->path && !path_is_local(shuffle->path))
        TRY(file_finish(task->ctx, &shuffle->file));
    file_close(&shuffle->file);
    return OK;
}

static void shuffle_free(void *object) {
    Shuffle *shuffle = object;
    file_close(&shuffle->file);
    arena_release(shuffle->arena);
}

Sink shuffle_sink(Ctx *ctx, PieceStore *store, const ShuffleTarget *target, ColumnList input,
                  ShuffleOutput *out) {
    static const SinkOps ops = {shuffle_open, shuffle_consume, shuffle_end_morsel, shuffle_finish};
    size_t count = target->route.bucket_count;
    const char *attempt = uuid_new(ctx->arena);
    input.count = target->route.width;
    Shuffle *shuffle = NEW(ctx->arena, Shuffle, *target, store,
                           shuffle_type(ctx->arena, plan_schema(ctx, &(Plan){.output = input})),
                           setting_flag(ctx, "spark.shuffle.compress"),
                           MAX(MIN(ALL_FRAMES / count, LARGEST_FRAME), SMALLEST_FRAME), out,
                           PTHREAD_MUTEX_INITIALIZER, arena_create(ctx->pool),
                           NEW_ARRAY(ctx->arena, FrameList, count),
                           target->folder ? path_join(ctx, target->folder, attempt) : NULL);
    arena_defer(ctx->arena, shuffle_free, shuffle);
    *out = (ShuffleOutput){.first_partition = SIZE_MAX};
    for (size_t i = 0; i < count; i++)
        list_push(ctx->arena, &out->pieces,
                  {target->first_piece + i, shuffle->path,
                   .attempt = hash_bytes(str_of(attempt)) | 1, .partition = -1});
    return (Sink){&ops, shuffle};
}
