#include "streaming/checkpoint.h"

#include "base/uuid.h"
#include "types/number_text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

// All state is saved once the changes since the last time cost as much to read.
enum { COST_OF_A_FILE = 4096, MOST_CHANGE_FILES = 1000 };

struct Checkpoint {
    const char *path;
    Dataflow *flow;
    StreamPosition *position;
    int lock;
    bool is_new;
    FileInfoList drafts; // that a killed run left
    int64_t kept_batches;
    // The first batch that has files; the snapshot that is to be the first; the latest snapshot.
    int64_t oldest, next_oldest, snapshot;
    size_t change_cost;
};

static const char *log_path(Ctx *ctx, const Checkpoint *self, const char *log, int64_t batch) {
    return path_join(ctx, self->path, arena_printf(ctx->arena, "%s/%" PRId64, log, batch));
}

// ---- Each file begins by saying which query and batch it belongs to.

static FrameWriter create_file(Ctx *ctx, const Checkpoint *self, const char *path, int64_t batch) {
    FrameWriter writer = frames_create(ctx, path);
    bytes_put_name(&writer.frame, self->position->query_id);
    bytes_put_integer(&writer.frame, batch);
    return writer;
}

static Status raise_missing(Ctx *ctx, const char *path) {
    return raise_error(ctx, E_CANNOT_LOAD_STATE_STORE__CANNOT_READ_CHECKPOINT,
                       "The checkpoint is damaged: %s is missing. Nothing was changed.", path);
}

static Status open_file(Ctx *ctx, const Checkpoint *self, const char *path, int64_t batch,
                        FrameReader *out) {
    FileInfo found;
    TRY(storage_inspect(ctx, path, &found));
    if (found.kind != ENTRY_FILE)
        return raise_missing(ctx, path);
    TRY(frames_open(ctx, path, out));
    bool is_ours = str_equal(bytes_take_string(&out->frame), str_of(self->position->query_id));
    return is_ours && bytes_take_integer(&out->frame) == batch
               ? OK
               : raise_damaged(out, "it belongs to another query or batch");
}

// ---- Writing

static Status write_metadata(Ctx *ctx, const Checkpoint *self) {
    AUTO(FrameWriter) writer = create_file(ctx, self, path_join(ctx, self->path, "metadata"), 0);
    Text *out = &writer.frame;
    bytes_put_size(out, self->flow->inlets.count);
    FOR_EACH (inlet, self->flow->inlets)
        bytes_put_name(out, (*inlet)->source->kind);
    bytes_put_size(out, self->flow->stateful.count);
    FOR_EACH (node, self->flow->stateful) {
        bytes_put_name(out, (*node)->stateful->name);
        bytes_put_name(out, (*node)->stateful->key_types);
        bytes_put_name(out, (*node)->stateful->value_types);
    }
    TRY(frames_end_frame(&writer));
    return frames_publish(&writer);
}

Status checkpoint_begin(Ctx *ctx, Checkpoint *self) {
    if (self->drafts.count > 0)
        TRY(storage_remove_files(ctx, self->drafts));
    if (!self->is_new)
        return OK;
    TRY(storage_make_folder(ctx, path_join(ctx, self->path, "offsets")));
    TRY(storage_make_folder(ctx, path_join(ctx, self->path, "commits")));
    return write_metadata(ctx, self);
}

Status checkpoint_write_origins(Ctx *ctx, const Checkpoint *self) {
    AUTO(FrameWriter) writer = create_file(ctx, self, path_join(ctx, self->path, "origins"), 0);
    FOR_EACH (inlet, self->flow->inlets)
        bytes_put_name(&writer.frame, (*inlet)->source->origin);
    TRY(frames_end_frame(&writer));
    return frames_publish(&writer);
}

Status checkpoint_write_ahead(Ctx *ctx, const Checkpoint *self) {
    int64_t batch = self->position->batch;
    AUTO(FrameWriter) writer = create_file(ctx, self, log_path(ctx, self, "offsets", batch), batch);
    bytes_put_integer(&writer.frame, self->position->time);
    FOR_EACH (inlet, self->flow->inlets) {
        bytes_put_name(&writer.frame, (*inlet)->range.end);
        bytes_put_string(&writer.frame, (*inlet)->range.detail);
    }
    TRY(frames_end_frame(&writer));
    return frames_publish(&writer);
}

static bool is_time_for_snapshot(Checkpoint *self, int64_t batch) {
    size_t size = 0;
    self->change_cost += COST_OF_A_FILE;
    FOR_EACH (store, self->flow->stores) {
        size += (*store)->size;
        self->change_cost += (*store)->changed_size;
    }
    return batch == 0 || self->change_cost >= size || batch - self->snapshot > MOST_CHANGE_FILES;
}

// What is left always begins with a snapshot, once this is done.
static Status remove_old_batches(Ctx *ctx, Checkpoint *self, int64_t batch) {
    if (batch - self->next_oldest < self->kept_batches)
        return OK;
    FileInfoList files = {0};
    for (; self->oldest < self->next_oldest; self->oldest++) {
        list_push(ctx->arena, &files, {log_path(ctx, self, "offsets", self->oldest), ENTRY_FILE});
        list_push(ctx->arena, &files, {log_path(ctx, self, "commits", self->oldest), ENTRY_FILE});
    }
    self->next_oldest = self->snapshot;
    return files.count > 0 ? storage_remove_files(ctx, files) : OK;
}

Status checkpoint_commit(Ctx *ctx, Checkpoint *self) {
    const StreamPosition *position = self->position;
    int64_t batch = position->batch - 1;
    if (is_time_for_snapshot(self, batch)) {
        self->snapshot = batch;
        self->change_cost = 0;
    }
    AUTO(FrameWriter) writer = create_file(ctx, self, log_path(ctx, self, "commits", batch), batch);
    bytes_put_integer(&writer.frame, self->snapshot);
    bytes_put_integer(&writer.frame, position->watermark);
    bytes_put_integer(&writer.frame, position->earlier_watermark);
    bytes_put_integer(&writer.frame, position->owes_batch);
    FOR_EACH (inlet, self->flow->inlets)
        bytes_put_name(&writer.frame, (*inlet)->offset);
    TRY(frames_end_frame(&writer));
    FOR_EACH (store, self->flow->stores)
        TRY(state_save(*store, self->snapshot == batch, &writer));
    TRY(frames_publish(&writer));
    return remove_old_batches(ctx, self, batch);
}

// ---- Reading

static Status expect_name(FrameReader *reader, Condition condition, const char *what,
                          const char *name) {
    Str saved = bytes_take_string(&reader->frame);
    if (str_equal(saved, str_of(name)))
        return OK;
    return raise_error(reader->ctx, condition,
                       "The checkpoint is incompatible with this query: its %s is %.*s, and the "
                       "query's is %s. Nothing was changed. Use a new checkpoint location.",
                       what, STR_ARGUMENTS(saved), name);
}

static Status expect_count(FrameReader *reader, const char *what, size_t count) {
    size_t saved = bytes_take_size(&reader->frame);
    if (saved == count)
        return OK;
    return raise_error(
        reader->ctx, E_STREAMING_STATEFUL_OPERATOR_NOT_MATCH_IN_STATE_METADATA,
        "The checkpoint is incompatible with this query: it has %zu %s, and the query "
        "has %zu. Nothing was changed. Use a new checkpoint location.",
        saved, what, count);
}

static Status read_metadata(Ctx *ctx, Checkpoint *self, const char *path) {
    static const Condition mismatch = E_STREAMING_STATEFUL_OPERATOR_NOT_MATCH_IN_STATE_METADATA;
    AUTO(FrameReader) reader = {0};
    TRY(frames_open(ctx, path, &reader));
    self->position->query_id = str_copy(ctx->arena, bytes_take_string(&reader.frame));
    if (!uuid_is_valid(self->position->query_id) || bytes_take_integer(&reader.frame) != 0)
        return raise_damaged(&reader, "it has no query id");
    TRY(expect_count(&reader, "sources", self->flow->inlets.count));
    FOR_EACH (inlet, self->flow->inlets)
        TRY(expect_name(&reader, mismatch, "kind of source", (*inlet)->source->kind));
    TRY(expect_count(&reader, "stateful operators", self->flow->stateful.count));
    FOR_EACH (node, self->flow->stateful) {
        const Stateful *stateful = (*node)->stateful;
        TRY(expect_name(&reader, mismatch, "stateful operator", stateful->name));
        TRY(expect_name(&reader, E_STATE_STORE_KEY_SCHEMA_NOT_COMPATIBLE, "state's key",
                        stateful->key_types));
        TRY(expect_name(&reader, E_STATE_STORE_VALUE_SCHEMA_NOT_COMPATIBLE, "state's value",
                        stateful->value_types));
    }
    return frames_expect_end(&reader);
}

static Status read_origins(Ctx *ctx, const Checkpoint *self, const char *path) {
    AUTO(FrameReader) reader = {0};
    TRY(open_file(ctx, self, path, 0, &reader));
    FOR_EACH (inlet, self->flow->inlets)
        (*inlet)->source->origin = bytes_take_name(ctx->arena, &reader.frame);
    self->position->has_origins = true;
    return frames_expect_end(&reader);
}

static Status take_time(FrameReader *reader, int64_t *out) {
    *out = bytes_take_integer(&reader->frame);
    return *out >= 0 && *out <= INT64_MAX / 1000 ? OK
                                                 : raise_damaged(reader, "a time is out of range");
}

static Status find_snapshot(Ctx *ctx, Checkpoint *self, int64_t batch) {
    AUTO(FrameReader) reader = {0};
    TRY(open_file(ctx, self, log_path(ctx, self, "commits", batch), batch, &reader));
    self->next_oldest = self->snapshot = bytes_take_integer(&reader.frame);
    return self->snapshot >= 0 && self->snapshot <= batch
               ? OK
               : raise_damaged(&reader, "it builds on no snapshot");
}

static Status read_commit(Ctx *ctx, Checkpoint *self, int64_t batch, StateLoader *loaders) {
    AUTO(FrameReader) reader = {0};
    StreamPosition *position = self->position;
    TRY(open_file(ctx, self, log_path(ctx, self, "commits", batch), batch, &reader));
    if (bytes_take_integer(&reader.frame) != self->snapshot)
        return raise_damaged(&reader, "it builds on another snapshot than the last file does");
    TRY(take_time(&reader, &position->watermark));
    TRY(take_time(&reader, &position->earlier_watermark));
    position->owes_batch = bytes_take_integer(&reader.frame) != 0;
    position->batch = batch + 1;
    FOR_EACH (inlet, self->flow->inlets)
        inlet_move_to(*inlet, bytes_take_name(ctx->arena, &reader.frame));
    for (size_t i = 0; i < self->flow->stores.count; i++)
        TRY(state_load(self->flow->stores.items[i], &loaders[i], &reader));
    if (batch > self->snapshot)
        self->change_cost += COST_OF_A_FILE + (size_t)reader.file.info.size;
    return frames_expect_end(&reader);
}

static Status read_commits(Ctx *ctx, Checkpoint *self, int64_t last) {
    TRY(find_snapshot(ctx, self, last));
    StateLoader *loaders = NEW_ARRAY(ctx->arena, StateLoader, self->flow->stores.count);
    Status status = OK;
    for (int64_t batch = self->snapshot; status == OK && batch <= last; batch++)
        status = read_commit(ctx, self, batch, loaders);
    for (size_t i = 0; i < self->flow->stores.count; i++)
        StateLoader_cleanup(&loaders[i]);
    return status;
}

static Status read_planned(Ctx *ctx, const Checkpoint *self, int64_t batch) {
    AUTO(FrameReader) reader = {0};
    TRY(open_file(ctx, self, log_path(ctx, self, "offsets", batch), batch, &reader));
    if (batch > self->position->batch)
        return raise_damaged(&reader, "the commits of the batches before it are missing");
    if (batch < self->position->batch)
        return OK;
    TRY(take_time(&reader, &self->position->time));
    FOR_EACH (inlet, self->flow->inlets) {
        const char *end = bytes_take_name(ctx->arena, &reader.frame);
        Str detail = bytes_take_string(&reader.frame);
        (*inlet)->range = (Range){name_copy(ctx->arena, (*inlet)->offset),
                                  end,
                                  {str_copy(ctx->arena, detail), detail.length}};
    }
    self->position->is_planned = true;
    return frames_expect_end(&reader);
}

// `last` is -1 if it has no batch.
static Status list_log(Ctx *ctx, Checkpoint *self, const char *log, int64_t *last) {
    FileInfoList files = {0};
    TRY(storage_list_if_any(ctx, path_join(ctx, self->path, log), &files));
    *last = -1;
    FOR_EACH (file, files) {
        Str name = str_of(path_name(file->path));
        int64_t batch;
        if (str_starts_with(name, STR(".")) && str_ends_with(name, STR(".tmp")))
            list_push(ctx->arena, &self->drafts, *file);
        if (!integer_parse(name, &batch) || batch < 0 || batch > INT64_MAX / 2)
            continue;
        *last = MAX(*last, batch);
        self->oldest = MIN(self->oldest, batch);
    }
    return OK;
}

static Status restore(Ctx *ctx, Checkpoint *self) {
    FileInfo metadata, origins;
    int64_t planned, committed;
    TRY(storage_inspect(ctx, path_join(ctx, self->path, "metadata"), &metadata));
    TRY(storage_inspect(ctx, path_join(ctx, self->path, "origins"), &origins));
    TRY(list_log(ctx, self, "offsets", &planned));
    TRY(list_log(ctx, self, "commits", &committed));
    bool has_batches = planned >= 0 || committed >= 0;
    self->oldest = has_batches ? self->oldest : 0;
    self->is_new = metadata.kind == ENTRY_MISSING;
    if (self->is_new && (has_batches || origins.kind != ENTRY_MISSING))
        return raise_missing(ctx, metadata.path);
    if (!self->is_new)
        TRY(read_metadata(ctx, self, metadata.path));
    if (has_batches || origins.kind != ENTRY_MISSING)
        TRY(read_origins(ctx, self, origins.path));
    if (committed >= 0)
        TRY(read_commits(ctx, self, committed));
    // Only a stray file could make it so, and nothing that far back is then removed.
    self->oldest = MAX(self->oldest, self->snapshot - 2 * (MOST_CHANGE_FILES + self->kept_batches));
    return planned >= 0 ? read_planned(ctx, self, planned) : OK;
}

// ---- Opening

static void unlock(void *self) { close(((Checkpoint *)self)->lock); }

// An object store has no locks. There, the second run to write a file of some batch fails.
static Status lock(Ctx *ctx, Checkpoint *self) {
    TRY(storage_make_folder(ctx, self->path));
    if (!path_is_local(self->path))
        return OK;
    self->lock = open(self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->lock < 0)
        return raise_unreadable(ctx, self->path, strerror(errno));
    arena_defer(ctx->arena, unlock, self);
    if (flock(self->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return raise_error(ctx, E_CONCURRENT_QUERY,
                           "Another run is using the checkpoint %s. Stop it first.", self->path);
    return OK;
}

Status checkpoint_open(Ctx *ctx, const char *path, Dataflow *flow, StreamPosition *position,
                       Checkpoint **out) {
    int64_t kept = setting_integer(ctx, "spark.sql.streaming.minBatchesToRetain");
    *out = NEW(ctx->arena, Checkpoint, path, flow, position, .oldest = INT64_MAX,
               .kept_batches = MIN(kept, INT32_MAX));
    TRY(lock(ctx, *out));
    return restore(ctx, *out);
}
