// Rows pass through three steps. Each worker copies them into parcels, sorted by folder. Under a
// lock, parcels are unpacked in morsel order into each file's next block. Full blocks are then
// encoded by any worker, and appended to their file in turn.
#include "sources/write/sink.h"

#include "base/thread.h"
#include "sources/write/parcel.h"

#include <unistd.h>

enum { PARCEL_BYTES = 4 << 20, BLOCK_ROWS = 128 << 10 };
// What the unfinished blocks of all files may hold, at most and as a share of the pool.
enum { MOST_HELD_BYTES = 256 << 20, HELD_SHARE_OF_POOL = 8 };
enum { MOST_OPEN_FILES = 200 };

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

static Parcel *open_parcel(Task *task) {
    Parcel **slot = task->local;
    return *slot = *slot ? *slot : parcel_new(task->ctx->pool);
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
    TRY(parcel_add(task, &writer->request, parcel, in));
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

// Closing an upload that is not finished undoes it.
static void discard_files(Writer *writer) {
    FOR_EACH (file, writer->files) {
        file_close(&(*file)->file);
        if (writer->request.take_files && !writer->is_finished && path_is_local((*file)->path))
            unlink((*file)->path);
    }
}

// After a failure, anything may be left over.
static void writer_free(void *object) {
    Writer *writer = object;
    for (Parcel *parcel; (parcel = writer->waiting); arena_release(parcel->arena))
        writer->waiting = parcel->next;
    FOR_EACH (block, writer->blocks)
        arena_release((*block)->arena);
    discard_files(writer);
    arena_release(writer->arena);
}

static const SinkOps writer_ops = {.open = writer_open,
                                   .consume = writer_consume,
                                   .end_morsel = writer_end_morsel,
                                   .finish = writer_finish,
                                   .close = writer_close};

Sink write_sink_new(Ctx *ctx, const WriteRequest *request) {
    Arena *arena = arena_create(ctx->pool);
    Writer *writer =
        NEW(ctx->arena, Writer, .request = *request, .pool = ctx->pool,
            .mutex = PTHREAD_MUTEX_INITIALIZER, .arena = arena, .folder_by_name = {arena},
            .files_by_prefix = {arena}, .has_first_partition = request->follows_others);
    arena_defer(ctx->arena, writer_free, writer);
    return (Sink){&writer_ops, writer};
}

void write_discard(const Ctx *ctx, Sink sink) {
    if (sink.ops != &writer_ops)
        return;
    Writer *writer = sink.shared;
    discard_files(writer);
    if (writer->request.target->staging->holder)
        storage_discard(ctx, writer->request.target->staging->holder);
}

const WriteRequest *write_sink_request(const void *shared) {
    return &((const Writer *)shared)->request;
}
