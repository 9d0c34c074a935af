// The files that appear in a folder, oldest first. The store has the name of each file that was
// read, until it is so much older than the newest that it would be passed over anyway.
//
// An offset counts the batches that had files, and the detail of a range is their paths.
#include "streaming/sources/source.h"

#include "base/hash.h"
#include "base/secrets.h"
#include "sources/files/log.h"
#include "sources/files/table.h"
#include "types/datetime/calendar.h"

#include <inttypes.h>
#include <stdlib.h>

#define TIMES_KEY STR("") // its value is the Times

typedef struct {
    int64_t newest;    // of the files so far
    int64_t forgotten; // files from before this may have been read, and are not in the store; or 0
} Times;

typedef struct {
    StreamSource source;
    SourceOptions options;
    int64_t most_files, most_bytes, oldest_age;
    bool latest_first, by_name_only, removes_read_files, is_fixed;
    // The last listing is kept for as long as it has files that no batch has taken.
    Arena *listing;
    const FileTable *table;
    TableFileList unread;
    const TableFile *taken; // by the last range
} Files;

static Str key_of(const Files *self, const TableFile *file) {
    return str_of(self->by_name_only ? path_name(file->info.path) : file->info.path);
}

static int64_t time_of(const TableFile *file) { return file->info.modified / 1000000; }

static Times stored_times(const Files *self) {
    const StateEntry *entry = state_find(self->source.store, TIMES_KEY);
    ByteReader reader = {entry ? entry_value(entry) : STR("")};
    int64_t newest = bytes_take_integer(&reader);
    return (Times){newest, bytes_take_integer(&reader)};
}

// Files from before this are too old to read, or to remember.
static int64_t oldest_time(const Files *self, int64_t newest) {
    return newest > self->oldest_age ? newest - self->oldest_age : INT64_MIN + 1;
}

// ---- Listing

static int compare_files(const void *first, const void *second, void *latest_first) {
    const TableFile *a = first, *b = second;
    int order = COMPARE(a->info.modified, b->info.modified);
    return order == 0 ? strcmp(a->info.path, b->info.path) : *(bool *)latest_first ? -order : order;
}

// Files that are remembered in the other way would all be read again.
static Status check_keys(Ctx *ctx, const Files *self) {
    const StateEntry *entry = self->source.store->oldest;
    if (entry && entry->key_size == 0)
        entry = entry->newer;
    if (!entry || self->by_name_only == !memchr(entry->bytes, '/', entry->key_size))
        return OK;
    return raise_bad_option(ctx, "The option 'fileNameOnly' cannot change once a stream has read "
                                 "files. Set it back, or use a new checkpoint location.");
}

// The sink's log would go on listing the files, and nobody could read its folder any more.
static Status check_removable(Ctx *ctx, const Files *self) {
    const char *path;
    bool has_log;
    TRY(path_resolve(ctx, self->options.paths.items[0], &path));
    TRY(file_log_exists(ctx, path, &has_log));
    return !has_log ? OK
                    : raise_bad_option(ctx, "Clean up source files is not supported when reading "
                                            "from the output directory of a file sink.");
}

static Status find_unread(Ctx *ctx, Files *self) {
    Times times = stored_times(self);
    int64_t oldest = oldest_time(self, times.newest);
    FOR_EACH (file, self->table->files) {
        if (time_of(file) < oldest || state_find(self->source.store, key_of(self, file)))
            continue;
        if (times.forgotten > 0 && time_of(file) < times.forgotten)
            return raise_bad_option(ctx,
                                    "The stream no longer knows whether it has read %s, "
                                    "which is older than an earlier 'maxFileAge'. Set that "
                                    "back, or use a new checkpoint location.",
                                    file->info.path);
        list_push(self->listing, &self->unread, *file);
    }
    return OK;
}

static Status list_files(Files *self, const MicroBatch *batch) {
    TRY(check_keys(batch->ctx, self));
    Ctx own = *batch->ctx;
    TableSource *table;
    arena_release(self->listing);
    own.arena = self->listing = arena_create(own.pool);
    self->unread = (TableFileList){0};
    self->taken = NULL;
    if (source_open(&own, batch->environment->sources, &self->options, &table) != OK) {
        batch->ctx->error = own.error;
        return FAILED;
    }
    if (self->removes_read_files)
        TRY(check_removable(batch->ctx, self));
    self->table = (const FileTable *)table;
    TRY(find_unread(batch->ctx, self));
    if (self->unread.count > 1)
        qsort_r(self->unread.items, self->unread.count, sizeof(TableFile), compare_files,
                &self->latest_first);
    return OK;
}

static Status fix_files(StreamSource *source, const MicroBatch *batch, UNUSED const char *start) {
    ((Files *)source)->is_fixed = true;
    return list_files((Files *)source, batch);
}

// ---- Ranges

static size_t count_admitted(const Files *self) {
    size_t count = 0;
    for (int64_t bytes = 0; count < self->unread.count && (int64_t)count < self->most_files;
         count++) {
        bytes += self->unread.items[count].info.size;
        if (count > 0 && bytes > self->most_bytes)
            break;
    }
    return count;
}

static Status advance_files(StreamSource *source, const MicroBatch *batch, bool takes_all,
                            Range *range) {
    Files *self = (Files *)source;
    Ctx *ctx = batch->ctx;
    if (!self->is_fixed && (self->latest_first || count_admitted(self) == self->unread.count))
        TRY(list_files(self, batch));
    size_t count = takes_all ? self->unread.count : count_admitted(self);
    int64_t last = -1;
    if (count == 0)
        return OK;
    if (range->start)
        TRY(offset_integer(ctx, range->start, "logOffset", &last));
    Text detail = {ctx->arena};
    bytes_put_size(&detail, count);
    for (size_t i = 0; i < count; i++)
        bytes_put_name(&detail, self->unread.items[i].info.path);
    range->end = arena_printf(ctx->arena, "{\"logOffset\":%" PRIu64 "}", (uint64_t)last + 1);
    range->detail = text_str(&detail);
    self->taken = self->unread.items;
    self->unread = (TableFileList){self->unread.items + count, self->unread.count - count};
    return OK;
}

// For a range that an earlier run wrote ahead.
static Status find_again(Files *self, const MicroBatch *batch, Str detail, TableFileList *out) {
    Ctx *ctx = batch->ctx;
    TRY(list_files(self, batch));
    self->unread = (TableFileList){0};
    Map listed = {ctx->arena};
    FOR_EACH (file, self->table->files)
        *map_slot(&listed, str_of(file->info.path)) = file;
    ByteReader paths = {detail};
    for (size_t count = bytes_take_size(&paths); count > 0 && !paths.is_short; count--) {
        Str path = bytes_take_string(&paths);
        const TableFile *file = map_get(&listed, path);
        if (file)
            list_push(ctx->arena, out, *file);
        else if (!self->table->ignores_missing_files)
            return raise_error(ctx, E_FAILED_READ_FILE__FILE_NOT_EXIST,
                               "The file %.*s is gone, but an unfinished batch has to read it. Put "
                               "it back, or set the option ignoreMissingFiles.",
                               STR_ARGUMENTS(path));
    }
    return OK;
}

static Status remember_files(Ctx *ctx, Files *self, TableFileList files) {
    StateStore *store = self->source.store;
    Times times = stored_times(self);
    FOR_EACH (file, files) {
        TRY(state_add(ctx, store, key_of(self, file), STR(""), time_of(file)));
        times.newest = MAX(times.newest, time_of(file));
    }
    int64_t oldest = oldest_time(self, times.newest);
    if (state_remove_expired(store, oldest - 1) > 0)
        times.forgotten = MAX(times.forgotten, oldest);
    StateEntry *entry = state_find(store, TIMES_KEY);
    if (entry)
        state_remove(store, entry);
    Text value = {ctx->arena};
    bytes_put_integer(&value, times.newest);
    bytes_put_integer(&value, times.forgotten);
    return state_add(ctx, store, TIMES_KEY, text_str(&value), NEVER);
}

static Status read_files(StreamSource *source, const MicroBatch *batch, Range range,
                         TableSource **out) {
    Files *self = (Files *)source;
    Ctx *ctx = batch->ctx;
    TableFileList files = {(TableFile *)self->taken};
    if (self->taken)
        files.count = files.capacity = (size_t)(self->unread.items - self->taken);
    else
        TRY(find_again(self, batch, range.detail, &files));
    arena_depend_on(ctx->arena, self->listing);
    FileTable *table = arena_copy(ctx->arena, self->table, sizeof *table);
    table->files = files;
    *out = &table->source;
    return remember_files(ctx, self, files);
}

static Status release_files(StreamSource *source, const MicroBatch *batch, Range range) {
    ByteReader paths = {range.detail};
    FileInfoList files = {0};
    if (!((Files *)source)->removes_read_files)
        return OK;
    for (size_t count = bytes_take_size(&paths); count > 0 && !paths.is_short; count--) {
        FileInfo file = {str_copy(batch->ctx->arena, bytes_take_string(&paths)), ENTRY_FILE};
        TRY(path_resolve(batch->ctx, file.path, &file.path));
        list_push(batch->ctx->arena, &files, file);
    }
    return storage_remove_files(batch->ctx, files);
}

// ---- Opening

static Status read_options(Ctx *ctx, SettingList options, Files *self) {
    TRY(option_at_least(ctx, options, "maxFilesPerTrigger", 1, &self->most_files));
    TRY(option_byte_size(ctx, options, "maxBytesPerTrigger", &self->most_bytes));
    if (self->most_files < INT64_MAX && self->most_bytes < INT64_MAX)
        return raise_bad_option(ctx, "Options 'maxFilesPerTrigger' and 'maxBytesPerTrigger' can't "
                                     "be both set at the same time.");
    TRY(options_get_flag(ctx, options, "latestFirst", &self->latest_first));
    TRY(options_get_flag(ctx, options, "fileNameOnly", &self->by_name_only));
    const char *clean = options_get(options, "cleanSource");
    TRY(option_duration(ctx, options, "maxFileAge", 1, &self->oldest_age));
    if (self->latest_first && MIN(self->most_files, self->most_bytes) < INT64_MAX)
        self->oldest_age = INT64_MAX; // or the old files would never have their turn
    self->removes_read_files = clean && name_equal_ignoring_case(clean, "delete");
    return options_refuse(ctx, options, "cleanSource", "off delete");
}

static void close_files(void *self) { arena_release(((Files *)self)->listing); }

Status file_stream_open(Ctx *ctx, const StreamMark *mark, UNUSED const Type *schema,
                        StreamSource **out) {
    static const StreamSourceOps ops = {NULL, fix_files, advance_files, read_files, release_files};
    Files *self = NEW(ctx->arena, Files, .options = mark->source, .most_files = INT64_MAX,
                      .most_bytes = INT64_MAX, .oldest_age = 7 * MICROS_PER_DAY / 1000);
    const char *path;
    TRY(path_resolve(ctx, mark->source.paths.items[0], &path));
    char *shown = name_copy(ctx->arena, path_uri(ctx, path));
    url_hide_secrets(shown);
    self->source =
        (StreamSource){&ops, "files", arena_printf(ctx->arena, "FileStreamSource[%s]", shown),
                       .store = state_new(ctx)};
    arena_defer(ctx->arena, close_files, self);
    *out = &self->source;
    return read_options(ctx, mark->source.options, self);
}
