#include "exec/store.h"

#include "eval/evaluator.h"
#include "exec/spill/budget.h"

// What sorting or indexing needs for each row, besides the row.
enum { WORKING_BYTES_PER_ROW = 32 };

// One worker's batches: first those on disk, which have a block each, then those in memory.
typedef struct Shelf {
    BatchList batches;
    SpillBlockList blocks;
    Arena *lists;
    Arena *plain;    // what a table no longer needs once it has copied the values
    Arena *borrowed; // strings and nested values, which a table goes on pointing into
} Shelf;

Store store_new(Job *job) {
    MemoryPool *pool = job_context(job)->pool;
    Store store = {.pool = pool, .worker_count = job_workers(job), .arena = arena_create(pool)};
    store.shelves = NEW_ARRAY(store.arena, Shelf, store.worker_count);
    for (size_t i = 0; i < store.worker_count; i++)
        store.shelves[i] = (Shelf){.lists = arena_create(pool),
                                   .plain = arena_create(pool),
                                   .borrowed = arena_create(pool)};
    return store;
}

Store store_new_spilling(Job *job, Metrics *metrics) {
    Store store = store_new(job);
    store.file = spill_file_new(store.arena, metrics);
    store.never_fits = job_always_spills(job);
    return store;
}

void Store_cleanup(Store *store) {
    for (size_t i = 0; i < store->worker_count; i++) {
        arena_release(store->shelves[i].lists);
        arena_release(store->shelves[i].plain);
        arena_release(store->shelves[i].borrowed);
    }
    if (store->promised > 0)
        pool_unpromise(store->pool, store->promised);
    arena_release(store->arena);
    *store = (Store){0};
}

// ---- Filling

static size_t shelf_size(const Shelf *shelf) {
    return arena_size(shelf->plain) + arena_size(shelf->borrowed);
}

static void add_in_memory(Store *store, size_t worker, const Batch *batch) {
    Shelf *shelf = &store->shelves[worker];
    Batch copy = batch_new(shelf->plain, batch->width, batch->count, batch);
    for (size_t i = 0; i < batch->width; i++) {
        bool is_plain = batch->columns[i]->type->layout < LAYOUT_STRING;
        copy.columns[i] = vector_copy(is_plain ? shelf->plain : shelf->borrowed, batch->columns[i]);
    }
    list_push(shelf->lists, &shelf->batches, copy);
}

// Moves the shelf's first batch that is not on disk there.
static Status spill_next(Task *task, Store *store, Shelf *shelf) {
    Batch *batch = &shelf->batches.items[shelf->blocks.count];
    SpillBlock block;
    TRY(spill_write(task, store->file, batch, &block));
    list_push(shelf->lists, &shelf->blocks, block);
    batch->columns = NULL;
    return OK;
}

Status store_spill(Task *task, Store *store, const Batch *batch) {
    Shelf *shelf = &store->shelves[task->worker];
    while (shelf->blocks.count < shelf->batches.count) {
        TRY(spill_next(task, store, shelf));
        TRY(check_limits(task->ctx));
    }
    if (shelf_size(shelf) > 0) {
        arena_release(shelf->plain);
        arena_release(shelf->borrowed);
        shelf->plain = arena_create(store->pool);
        shelf->borrowed = arena_create(store->pool);
    }
    for (size_t row = 0, step = job_batch_rows(task->job); row < batch->count; row += step) {
        list_push(shelf->lists, &shelf->batches,
                  batch_slice(task->scratch, batch, row, MIN(step, batch->count - row)));
        TRY(spill_next(task, store, shelf));
    }
    return OK;
}

// A shelf that has spilled goes on doing so, since its rows will have to be divided anyway.
Status store_keep(Task *task, Store *store, const Batch *batch) {
    const Shelf *shelf = &store->shelves[task->worker];
    if (store->file && (store->never_fits || shelf->blocks.count > 0 ||
                        budget_is_short(task, shelf_size(shelf), 0)))
        return store_spill(task, store, batch);
    add_in_memory(store, task->worker, batch);
    return OK;
}

static void append_batch(Store *store, Batch batch, SpillBlock block) {
    store->row_count += batch.count;
    store->size_on_disk += block.plain_size;
    list_push(store->arena, &store->batches, batch);
    list_push(store->arena, &store->blocks, block);
}

// Each worker's batches are in order already, and a morsel is all one worker's.
void store_seal(Store *store) {
    size_t *taken = NEW_ARRAY(store->arena, size_t, store->worker_count);
    for (size_t i = 0; i < store->worker_count; i++)
        store->size_in_memory += shelf_size(&store->shelves[i]);
    for (;;) {
        const Batch *first = NULL;
        size_t owner = 0;
        for (size_t i = 0; i < store->worker_count; i++) {
            BatchList batches = store->shelves[i].batches;
            if (taken[i] < batches.count &&
                (!first || batches.items[taken[i]].morsel < first->morsel)) {
                first = &batches.items[taken[i]];
                owner = i;
            }
        }
        if (!first)
            return;
        SpillBlockList blocks = store->shelves[owner].blocks;
        size_t index = taken[owner]++;
        append_batch(store, *first, index < blocks.count ? blocks.items[index] : (SpillBlock){0});
    }
}

static Status keep_batch(Task *task, const Batch *in) { return store_keep(task, task->shared, in); }

static Status seal_store(Task *task, UNUSED void *const *locals, UNUSED size_t local_count) {
    store_seal(task->shared);
    return OK;
}

Sink store_sink(Store *store) {
    static const SinkOps ops = {.consume = keep_batch, .finish = seal_store};
    return (Sink){&ops, store};
}

typedef struct {
    ColumnList input;
    ExprList extras;
} Extension;

static Status extension_open(Task *task) {
    const Extension *extension = task->shared;
    return evaluator_new(task->ctx, task->scratch, extension->extras, extension->input,
                         (Evaluator **)&task->local);
}

static Status extension_push(Task *task, const Batch *in, Batch *out) {
    const Extension *extension = task->shared;
    *out = batch_new(task->scratch, in->width + extension->extras.count, in->count, in);
    copy_bytes(out->columns, in->columns, in->width * sizeof *in->columns);
    return evaluator_run(task->local, in, out->columns + in->width);
}

Status operator_run_extended(Job *job, Operator *self, Operator *input, ExprList extras,
                             Sink sink) {
    static const TransformOps ops = {.open = extension_open, .push = extension_push};
    if (extras.count == 0)
        return operator_run_sink(job, self, input, sink);
    Extension extension = {input->output, extras};
    AUTO(Stage) last = stage_of_sink(job, sink, &self->metrics);
    AUTO(Stage) first = stage_of_transform(job, (Transform){&ops, &extension}, &last, NULL);
    TRY(operator_run(job, input, &first));
    return stage_finish(&last);
}

Status store_fill(Job *job, Operator *self, Operator *input, ExprList extras, Store *store) {
    return operator_run_extended(job, self, input, extras, store_sink(store));
}

// ---- Sealed stores

Status store_batch(Task *task, const Store *store, size_t index, Batch *out) {
    *out = store->batches.items[index];
    bool is_on_disk = store->file && store->blocks.items[index].size > 0;
    return is_on_disk ? spill_read(task, store->file, store->blocks.items[index], out) : OK;
}

Status store_cut(Job *job, Store *store, size_t skipped, size_t count) {
    Task task = job_task(job, NULL);
    Store whole = *store;
    store->batches.count = store->blocks.count = store->row_count = store->size_on_disk = 0;
    for (size_t i = 0; i < whole.batches.count; i++) {
        Batch batch = whole.batches.items[i];
        size_t start = MIN(skipped, batch.count), length = MIN(count, batch.count - start);
        skipped -= start;
        count -= length;
        if (length > 0 && length < batch.count) {
            TRY(store_batch(&task, &whole, i, &batch));
            batch = batch_slice(task.scratch, &batch, start, length);
            append_batch(store, batch_copy(store->arena, &batch), (SpillBlock){0});
        } else if (length > 0) {
            append_batch(store, batch, whole.blocks.items[i]);
        }
    }
    return OK;
}

// A table is a second copy of the rows, for a moment. Strings take more room than on disk.
static size_t working_size(const Store *store) {
    return store->size_in_memory + store->size_on_disk * 5 / 2 +
           store->row_count * WORKING_BYTES_PER_ROW;
}

bool store_claim_memory(Store *store) {
    if (store->row_count <= 1 || store->promised > 0)
        return true;
    if (store->never_fits || store->row_count >= TABLE_MAX_ROWS ||
        !budget_claim(store->pool, working_size(store)))
        return false;
    store->promised = working_size(store);
    return true;
}

size_t store_piece_count(const Store *store) {
    return budget_piece_count(store->pool, working_size(store) + store->size_in_memory);
}

Store store_slice(const Store *store, size_t first, size_t most_size) {
    Store slice = {.file = store->file,
                   .batches = {store->batches.items + first},
                   .blocks = {store->blocks.items + first}};
    size_t count = 0;
    for (; first + count < store->batches.count && working_size(&slice) <= most_size; count++) {
        slice.row_count += slice.batches.items[count].count;
        slice.size_on_disk += slice.blocks.items[count].plain_size;
    }
    slice.batches.count = slice.blocks.count = count;
    return slice;
}

Status store_load(Job *job, Store *store) {
    if (store->size_on_disk == 0 && store->pool == job_context(job)->pool)
        return OK;
    AUTO(Store) loaded = store_new(job);
    AUTO(Stage) stage = stage_of_sink(job, store_sink(&loaded), NULL);
    TRY(store_run(job, store, NULL, &stage));
    store_seal(&loaded);
    Store before = *store;
    *store = loaded;
    loaded = before;
    return OK;
}

void store_lend(const Store *store, Arena *borrower) {
    for (size_t i = 0; i < store->worker_count; i++)
        arena_depend_on(borrower, store->shelves[i].borrowed);
}
