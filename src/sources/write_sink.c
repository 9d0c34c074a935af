// Rows pass through three steps. Each worker copies them into parcels, sorted by folder. Under a
// lock, parcels are unpacked in morsel order into each file's next block. Full blocks are then
// encoded by any worker, and appended to their file in turn.
#include "sources/write_sink.h"

#include "base/hash.h"
#include "base/thread.h"
#include "functions/cast.h"
#include "sources/partition_path.h"
#include "vector/compare.h"

#include <unistd.h>

enum { PARCEL_BYTES = 4 << 20, BLOCK_ROWS = 128 << 10 };
// What the unfinished blocks of all files may hold, at most and as a share of the pool.
enum { MOST_HELD_BYTES = 256 << 20, HELD_SHARE_OF_POOL = 8 };
enum { MOST_OPEN_FILES = 200 };

// A parcel's rows for one folder.
typedef struct {
    const char *folder;
    Str key;
    Batch values; // of the partition inputs
    BatchList batches;
    uint32_t *rows; // of the batch that is being sorted
    size_t row_count;
} Bundle;

typedef LIST(Bundle *) BundleList;

typedef struct Parcel { // in its own arena
    Arena *arena;
    uint64_t morsel;
    bool ends_morsel;
    uint32_t partition;
    BundleList bundles;
    Map bundle_by_key;
    struct Parcel *next;
} Parcel;

typedef struct Block Block;

typedef struct {
    const char *path;
    const Batch *values;
    size_t row_count;
    Block *filling; // may be NULL
    size_t block_count;
    // Guarded by its own mutex, so that other files go on while this one is written.
    pthread_mutex_t mutex;
    File file;
    Block *ready; // encoded, but not yet in turn; in order
    size_t blocks_written;
    EncodedBlockList written;
} OutputFile;

struct Block {
    OutputFile *file;
    Arena *arena; // keeps the rows' parcels alive; NULL once the block is written
    BatchList rows;
    size_t row_count;
    size_t position; // in its file
    bool is_last;
    EncodedBlock encoded;
    Block *next_ready;
};

typedef struct {
    const char *name;
    Batch values;
    OutputFile *file; // the one that takes the current partition's rows, or NULL
} Folder;

typedef struct {
    WriteRequest request;
    MemoryPool *pool;
    pthread_mutex_t mutex; // guards all the rest
    Arena *arena;
    Parcel *waiting; // by morsel, and then by arrival
    uint64_t morsel; // the one whose parcels are next
    uint32_t partition;
    Map folder_by_name, files_by_prefix;
    NameList folder_names;
    LIST(Folder *) active; // those that were given a file in this partition
    LIST(OutputFile *) files;
    LIST(Block *) blocks, sealed;
    size_t sealed_taken;
    size_t unpacked_bytes; // since every block was last sealed
    size_t open_files;
    bool has_first_partition, is_finished;
} Writer;

// ---- Sorting rows into parcels

static Parcel *open_parcel(Task *task) {
    Parcel **slot = task->local;
    if (!*slot) {
        Arena *arena = arena_create(task->ctx->pool);
        *slot = NEW(arena, Parcel, .arena = arena, .bundle_by_key = {arena});
    }
    return *slot;
}

static Status name_folder(Task *task, const Batch *batch, size_t row, Text *out) {
    const WriteRequest *request = &((const Writer *)task->shared)->request;
    for (size_t i = 0; i < request->partition_inputs.count; i++) {
        const Vector *value =
            vector_slice(task->scratch, batch->columns[request->partition_inputs.items[i]], row, 1);
        TRY(cast_vector(task->ctx, task->scratch, value, &type_string, MODE_LEGACY, &value));
        value = vector_flatten(task->scratch, value);
        if (i > 0)
            text_push(out, '/');
        partition_name_print(out, request->target->partition_columns.items[i],
                             vector_is_valid(value, 0) ? vector_string(value, 0) : STR(""));
    }
    return OK;
}

static Status find_bundle(Task *task, const Batch *batch, size_t row, Str key, Bundle **out) {
    Parcel *parcel = open_parcel(task);
    if ((*out = map_get(&parcel->bundle_by_key, key)))
        return OK;
    Text folder = {parcel->arena};
    TRY(name_folder(task, batch, row, &folder));
    IndexList inputs = ((const Writer *)task->shared)->request.partition_inputs;
    Batch values = batch_new(task->scratch, inputs.count, 1, NULL);
    for (size_t i = 0; i < inputs.count; i++)
        values.columns[i] = vector_slice(task->scratch, batch->columns[inputs.items[i]], row, 1);
    *out = *map_slot(&parcel->bundle_by_key, key) =
        NEW(parcel->arena, Bundle, text_finish(&folder), {str_copy(parcel->arena, key), key.length},
            batch_copy(parcel->arena, &values));
    list_push(parcel->arena, &parcel->bundles, *out);
    return OK;
}

// `rows` is NULL for all of them.
static void add_rows(Task *task, Bundle *bundle, const Batch *from, const uint32_t *rows,
                     size_t count) {
    const WriteRequest *request = &((const Writer *)task->shared)->request;
    Arena *arena = open_parcel(task)->arena;
    BatchList *batches = &bundle->batches;
    if (batches->count == 0 || batches->items[batches->count - 1].count + count > BATCH_ROWS) {
        Batch batch = batch_new(arena, request->data_inputs.count, 0, NULL);
        for (size_t i = 0; i < batch.width; i++)
            batch.columns[i] = vector_new(arena, type_child(request->layout.schema, i), 0);
        list_push(arena, batches, batch);
    }
    Batch *to = &batches->items[batches->count - 1];
    for (size_t i = 0; i < to->width; i++) {
        const Vector *values = from->columns[request->data_inputs.items[i]];
        if (rows)
            vector_append_rows(arena, (Vector *)to->columns[i], values, rows, count);
        else
            vector_append_range(arena, (Vector *)to->columns[i], values, 0, count);
    }
    to->count += count;
}

static const View *partition_keys(Task *task, const Batch *batch) {
    IndexList inputs = ((const Writer *)task->shared)->request.partition_inputs;
    const Vector **columns = RAW_ARRAY(task->scratch, const Vector *, inputs.count);
    for (size_t i = 0; i < inputs.count; i++) {
        columns[i] = batch->columns[inputs.items[i]];
        if (columns[i]->type->collation) // a folder's name keeps each value's own spelling
            columns[i] = vector_retype(task->scratch, columns[i], &type_string);
    }
    return vector_encode_keys(task->scratch, columns, NULL, inputs.count, batch->count);
}

static Status sort_rows(Task *task, const Batch *batch) {
    const View *keys = partition_keys(task, batch);
    Bundle **owners = RAW_ARRAY(task->scratch, Bundle *, batch->count);
    BundleList touched = {0};
    for (size_t row = 0; row < batch->count; row++) {
        if (row > 0 && view_equal(keys[row], keys[row - 1]))
            owners[row] = owners[row - 1];
        else
            TRY(find_bundle(task, batch, row, view_str(&keys[row]), &owners[row]));
        if (owners[row]->row_count++ == 0)
            list_push(task->scratch, &touched, owners[row]);
    }
    FOR_EACH (bundle, touched) {
        (*bundle)->rows = RAW_ARRAY(task->scratch, uint32_t, (*bundle)->row_count);
        (*bundle)->row_count = 0;
    }
    for (uint32_t row = 0; row < batch->count; row++)
        owners[row]->rows[owners[row]->row_count++] = row;
    FOR_EACH (bundle, touched) {
        add_rows(task, *bundle, batch, (*bundle)->rows, (*bundle)->row_count);
        (*bundle)->row_count = 0;
    }
    return OK;
}

// ---- Filling blocks, under the writer's lock

static OutputFile *begin_file(Writer *writer, Folder *folder) {
    const WriteRequest *request = &writer->request;
    bool is_partitioned = request->partition_inputs.count > 0;
    const char *prefix = arena_printf(
        writer->arena, "%s/%s%spart-%05u-%s", request->target->staging->folder, folder->name,
        is_partitioned ? "/" : "", writer->partition, request->target->id);
    size_t **count = (size_t **)map_slot(&writer->files_by_prefix, str_of(prefix));
    *count = *count ? *count : NEW_ARRAY(writer->arena, size_t, 1);
    const char *path =
        arena_printf(writer->arena, "%s%cc%03zu%s", prefix, is_partitioned ? '.' : '-', (**count)++,
                     request->layout.extension);
    folder->file = NEW(writer->arena, OutputFile, .path = path, .values = &folder->values,
                       .mutex = PTHREAD_MUTEX_INITIALIZER);
    list_push(writer->arena, &writer->files, folder->file);
    list_push(writer->arena, &writer->active, folder);
    writer->has_first_partition |= writer->partition == 0;
    return folder->file;
}

static Block *filling_block(Writer *writer, OutputFile *file) {
    if (!file->filling) {
        file->filling = NEW(writer->arena, Block, .file = file, .position = file->block_count++,
                            .arena = arena_create(writer->pool));
        list_push(writer->arena, &writer->blocks, file->filling);
    }
    return file->filling;
}

// A file is open from its first block to its last.
static void seal_block(Writer *writer, Folder *folder, bool is_last) {
    Block *block = filling_block(writer, folder->file);
    is_last |= block->position == 0 && writer->open_files >= MOST_OPEN_FILES;
    writer->open_files += block->position == 0;
    writer->open_files -= is_last;
    block->is_last = is_last;
    list_push(writer->arena, &writer->sealed, block);
    folder->file->filling = NULL;
    if (is_last)
        folder->file = NULL;
    if (writer->sealed.count == writer->blocks.count)
        writer->unpacked_bytes = 0;
}

static void seal_all(Writer *writer, bool ends_files) {
    FOR_EACH (folder, writer->active)
        if ((*folder)->file && (ends_files || (*folder)->file->filling))
            seal_block(writer, *folder, ends_files);
    if (ends_files)
        writer->active.count = 0;
}

// A log can tell apart values that have one folder, such as NULL and the empty string.
static Folder *find_folder(Writer *writer, const Bundle *bundle) {
    Str key = writer->request.take_files ? bundle->key : str_of(bundle->folder);
    Folder **slot = (Folder **)map_slot(&writer->folder_by_name, key);
    if (!*slot) {
        *slot = NEW(writer->arena, Folder, name_copy(writer->arena, bundle->folder),
                    batch_copy(writer->arena, &bundle->values));
        list_push(writer->arena, &writer->folder_names, (*slot)->name);
    }
    return *slot;
}

static void add_batch(Writer *writer, Folder *folder, const Parcel *parcel, const Batch *batch) {
    size_t most = writer->request.most_file_rows;
    for (size_t start = 0, count; start < batch->count; start += count) {
        OutputFile *file = folder->file ? folder->file : begin_file(writer, folder);
        Block *block = filling_block(writer, file);
        count = MIN(batch->count - start, most - file->row_count);
        arena_depend_on(block->arena, parcel->arena);
        list_push(block->arena, &block->rows, batch_slice(block->arena, batch, start, count));
        block->row_count += count;
        file->row_count += count;
        if (file->row_count == most || block->row_count >= BLOCK_ROWS)
            seal_block(writer, folder, file->row_count == most);
    }
}

static void unpack_parcel(Writer *writer, const Parcel *parcel) {
    if (parcel->bundles.count > 0 && parcel->partition != writer->partition) {
        seal_all(writer, true);
        writer->partition = parcel->partition;
    }
    FOR_EACH (bundle, parcel->bundles) {
        Folder *folder = find_folder(writer, *bundle);
        FOR_EACH (batch, (*bundle)->batches)
            add_batch(writer, folder, parcel, batch);
    }
    // One slow block can keep every parcel alive, so their bytes count until all are sealed.
    if (parcel->bundles.count > 0)
        writer->unpacked_bytes += arena_size(parcel->arena);
    if (writer->unpacked_bytes >
        MIN(pool_limit(writer->pool) / HELD_SHARE_OF_POOL, MOST_HELD_BYTES))
        seal_all(writer, false);
    writer->morsel += parcel->ends_morsel;
}

static void deliver_parcel(Writer *writer, Parcel *parcel) {
    LOCKED(&writer->mutex);
    Parcel **link = &writer->waiting;
    while (*link && (*link)->morsel <= parcel->morsel)
        link = &(*link)->next;
    parcel->next = *link;
    *link = parcel;
    while ((parcel = writer->waiting) && parcel->morsel == writer->morsel) {
        writer->waiting = parcel->next;
        unpack_parcel(writer, parcel);
        arena_release(parcel->arena);
    }
}

// ---- Writing blocks

static Status write_block(Ctx *ctx, const WriteRequest *request, Block *block) {
    OutputFile *file = block->file;
    if (block->position == 0) {
        TRY(staging_create(ctx, request->target->staging, file->path, &file->file));
        TRY(file_append(ctx, &file->file, request->layout.header));
    }
    block->encoded.offset = file->file.info.size;
    TRY(file_append(ctx, &file->file, block->encoded.bytes));
    if (block->row_count > 0)
        list_push(ctx->arena, &file->written, block->encoded);
    if (!block->is_last)
        return OK;
    Text footer = {block->arena};
    if (request->encoder->add_footer)
        request->encoder->add_footer(&footer, &request->layout, file->written);
    TRY(file_append(ctx, &file->file, text_str(&footer)));
    return request->take_files ? file_finish(ctx, &file->file)
                               : staging_finish(ctx, request->target->staging, &file->file);
}

// Whoever encodes the block that a file is waiting for also writes those that were ready early.
static Status encode_block(Ctx *ctx, const WriteRequest *request, Block *block) {
    if (block->row_count > 0)
        TRY(request->encoder->encode(ctx, block->arena, &request->layout, block->rows,
                                     &block->encoded));
    OutputFile *file = block->file;
    LOCKED(&file->mutex);
    Block **link = &file->ready;
    while (*link && (*link)->position < block->position)
        link = &(*link)->next_ready;
    block->next_ready = *link;
    *link = block;
    for (; (block = file->ready) && block->position == file->blocks_written;
         file->blocks_written++) {
        file->ready = block->next_ready;
        TRY(write_block(ctx, request, block));
        arena_release(block->arena);
        block->arena = NULL;
    }
    return OK;
}

static Block *take_sealed(Writer *writer) {
    LOCKED(&writer->mutex);
    return writer->sealed_taken < writer->sealed.count
               ? writer->sealed.items[writer->sealed_taken++]
               : NULL;
}

static Status encode_sealed(Task *task, UNUSED void *argument, UNUSED size_t index) {
    Writer *writer = task->shared;
    for (Block *block; (block = take_sealed(writer));)
        TRY(encode_block(task->ctx, &writer->request, block));
    return OK;
}

// ---- The sink

static Status writer_open(Task *task) {
    task->local = NEW_ARRAY(task->ctx->arena, Parcel *, 1);
    return OK;
}

static Status send_parcel(Task *task, uint64_t morsel, bool ends_morsel) {
    Parcel *parcel = open_parcel(task);
    parcel->morsel = morsel;
    parcel->ends_morsel = ends_morsel;
    *(Parcel **)task->local = NULL;
    deliver_parcel(task->shared, parcel);
    return encode_sealed(task, NULL, 0);
}

static Status writer_consume(Task *task, const Batch *in) {
    const Writer *writer = task->shared;
    Parcel *parcel = open_parcel(task);
    parcel->partition = writer->request.joins_partitions ? 0 : in->partition;
    if (writer->request.check)
        TRY(writer->request.check(task, writer->request.owner, in));
    if (writer->request.partition_inputs.count > 0) {
        TRY(sort_rows(task, in));
    } else {
        Bundle *bundle;
        TRY(find_bundle(task, in, 0, STR("all"), &bundle));
        add_rows(task, bundle, in, NULL, in->count);
    }
    return arena_size(parcel->arena) >= PARCEL_BYTES ? send_parcel(task, in->morsel, false) : OK;
}

static Status writer_end_morsel(Task *task, uint64_t morsel) {
    return send_parcel(task, morsel, true);
}

static Status hand_over_files(Ctx *ctx, Writer *writer) {
    const WriteRequest *request = &writer->request;
    FinishedFileList files = {0};
    FOR_EACH (file, writer->files)
        list_push(ctx->arena, &files,
                  (FinishedFile){(*file)->path, (*file)->file.info.size, (*file)->row_count,
                                 *(*file)->values, (*file)->written});
    FOR_EACH (name, writer->folder_names)
        for (const char *folder = path_join(ctx, request->target->path, *name);
             path_within(folder, request->target->path) && !path_is_root(folder);
             folder = path_parent(ctx, folder))
            TRY(storage_sync_folder(ctx, folder));
    TRY(request->take_files(ctx, request->owner, files));
    writer->is_finished = true;
    return OK;
}

static Status writer_finish(Task *task, UNUSED void *const *locals, UNUSED size_t local_count) {
    Writer *writer = task->shared;
    // As in Spark, the first partition has a file even if it has no rows, so the schema is kept.
    if (writer->request.partition_inputs.count == 0 && !writer->has_first_partition &&
        (!writer->request.take_files || writer->request.keeps_schema)) {
        seal_all(writer, true);
        writer->partition = 0;
        begin_file(writer, find_folder(writer, &(Bundle){""}));
    }
    seal_all(writer, true);
    TRY(job_parallel(task, MIN(writer->sealed.count - writer->sealed_taken, job_workers(task->job)),
                     encode_sealed, NULL));
    if (writer->request.take_files)
        return hand_over_files(task->ctx, writer);
    FileList files = {0};
    FOR_EACH (file, writer->files)
        list_push(task->ctx->arena, &files, &(*file)->file);
    if (!writer->request.report)
        return write_target_commit(task->ctx, writer->request.target, writer->folder_names, files);
    write_report_files(&writer->request, writer->folder_names, files);
    return OK;
}

static void writer_close(Task *task) {
    const Parcel *parcel = *(Parcel **)task->local;
    if (parcel)
        arena_release(parcel->arena);
}

// After a failure, anything may be left over.
static void writer_free(void *object) {
    Writer *writer = object;
    for (Parcel *parcel; (parcel = writer->waiting); arena_release(parcel->arena))
        writer->waiting = parcel->next;
    FOR_EACH (block, writer->blocks)
        if ((*block)->arena)
            arena_release((*block)->arena);
    FOR_EACH (file, writer->files) {
        file_close(&(*file)->file);
        if (writer->request.take_files && !writer->is_finished && path_is_local((*file)->path))
            unlink((*file)->path);
    }
    arena_release(writer->arena);
}

Sink write_sink_new(Ctx *ctx, const WriteRequest *request) {
    static const SinkOps ops = {.open = writer_open,
                                .consume = writer_consume,
                                .end_morsel = writer_end_morsel,
                                .finish = writer_finish,
                                .close = writer_close};
    Arena *arena = arena_create(ctx->pool);
    Writer *writer =
        NEW(ctx->arena, Writer, .request = *request, .pool = ctx->pool,
            .mutex = PTHREAD_MUTEX_INITIALIZER, .arena = arena, .folder_by_name = {arena},
            .files_by_prefix = {arena}, .has_first_partition = request->follows_others);
    arena_defer(ctx->arena, writer_free, writer);
    return (Sink){&ops, writer};
}

const WriteRequest *write_sink_request(const void *shared) {
    return &((const Writer *)shared)->request;
}
