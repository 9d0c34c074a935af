// A Delta table: the files of one snapshot, and then those that each later commit adds.
#include "streaming/sources/source.h"

#include "sources/delta/delta.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    StreamSource source;
    SourceOptions options;
    Arena *arena;
    int64_t most_files, most_bytes;
    bool ignores_deletes, ignores_changes, skips_changes;
    int64_t last_version; // at which to stop
    // As they were when the run first looked.
    int64_t first_version;
    const char *schema;
    const char *checked_layout; // the table's, when the files ahead were last found to suit it
} DeltaStream;

// Between two files of a version.
typedef struct {
    int64_t version, taken;
    bool is_snapshot; // the version stands for all files of the table, and not for those it added
} Place;

// ---- Offsets, which are as Delta's own

static const char *print_place(Ctx *ctx, const LakeTable *table, Place place) {
    Text text = {ctx->arena};
    text_add(&text, "{\"sourceVersion\":1,\"reservoirId\":");
    json_write_string(&text, str_of(delta_of(table)->metadata->id));
    text_printf(&text,
                ",\"reservoirVersion\":%" PRId64 ",\"index\":%" PRId64 ",\"isStartingVersion\":%s}",
                place.version, place.taken - 1, place.is_snapshot ? "true" : "false");
    return text_finish(&text);
}

static Status parse_place(Ctx *ctx, const LakeTable *table, const char *offset, Place *out) {
    const Json *json;
    TRY(offset_integer(ctx, offset, "reservoirVersion", &out->version));
    TRY(offset_integer(ctx, offset, "index", &out->taken));
    TRY(json_parse(ctx, ctx->arena, str_of(offset), &json));
    out->taken = MIN(MAX(out->taken, -1), INT32_MAX) + 1;
    out->is_snapshot = json_is(json_member(json, "isStartingVersion"), JSON_TRUE);
    const Json *id = json_member(json, "reservoirId");
    if (id && str_equal(id->text, str_of(delta_of(table)->metadata->id)))
        return OK;
    return raise_error(
        ctx, E_DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE,
        "The stream was reading another Delta table than the one that is now at %s. Use a "
        "new checkpoint location.",
        table->location);
}

// ---- The log

static Status open_table(DeltaStream *self, const MicroBatch *batch, LakeTable **out) {
    TRY(lake_open(batch->ctx, batch->environment->sources, &self->options, out));
    if (!self->schema) {
        self->first_version = (*out)->version;
        self->schema = name_copy(self->arena, delta_of(*out)->metadata->schema);
    }
    return OK;
}

static int compare_files(const void *first, const void *second) {
    const DeltaFile *a = *(const DeltaFile *const *)first, *b = *(const DeltaFile *const *)second;
    return a->time != b->time ? COMPARE(a->time, b->time) : strcmp(a->uri, b->uri);
}

static DeltaFileList changing_data(Ctx *ctx, DeltaFileList files) {
    DeltaFileList changing = {0};
    FOR_EACH (file, files)
        if ((*file)->changes_data)
            list_push(ctx->arena, &changing, *file);
    return changing;
}

// Files are read as the table is now. A column that they keep elsewhere would come out as NULL.
static Status check_readable(Ctx *ctx, const LakeTable *table, const DeltaMetadata *metadata,
                             int64_t version) {
    bool fits;
    TRY(delta_can_read_files_of(ctx, table, metadata, &fits));
    return fits ? OK
                : raise_error(ctx, E_DELTA_SCHEMA_CHANGED_WITH_VERSION,
                              "Detected schema change after version %" PRId64
                              " of %s, whose files no longer suit the table's columns or "
                              "partitions. Use a new checkpoint location, and start later.",
                              version, table->location);
}

// The commits after the place are checked as they come.
static Status check_place(DeltaStream *self, Ctx *ctx, const LakeTable *table, Place place) {
    const DeltaTable *state = delta_of(table);
    const char *layout = arena_printf(ctx->arena, "%s %s", state->metadata->schema,
                                      names_join(ctx->arena, table->partition_columns, " "));
    if ((self->checked_layout && strcmp(layout, self->checked_layout) == 0) ||
        place.version >= table->version || place.version < delta_earliest_version(&state->log))
        return OK;
    const DeltaSnapshot *snapshot;
    TRY(delta_snapshot(ctx, &state->log, place.version, &snapshot));
    TRY(check_readable(ctx, table, snapshot->state.metadata, place.version));
    self->checked_layout = name_copy(self->arena, layout);
    return OK;
}

static Status files_of_commit(const DeltaStream *self, Ctx *ctx, const LakeTable *table,
                              int64_t version, DeltaFileList *out) {
    const DeltaLog *log = &delta_of(table)->log;
    const DeltaActions *actions;
    TRY(delta_read_commit(ctx, log, version, &actions));
    if (actions->metadata && version > self->first_version &&
        strcmp(actions->metadata->schema, self->schema) != 0)
        return raise_error(ctx, E_DELTA_SCHEMA_CHANGED_WITH_VERSION,
                           "Detected schema change in version %" PRId64
                           " of %s. Restart the query.",
                           version, log->root);
    if (actions->metadata)
        TRY(check_readable(ctx, table, actions->metadata, version));
    *out = changing_data(ctx, actions->added);
    if (changing_data(ctx, actions->removed).count == 0)
        return OK;
    if (self->skips_changes)
        out->count = 0;
    else if (out->count > 0 && !self->ignores_changes)
        return raise_error(ctx, E_DELTA_SOURCE_TABLE_IGNORE_CHANGES,
                           "Detected a data update in version %" PRId64
                           " of %s. To pass over such commits, set the option "
                           "'skipChangeCommits' to 'true'.",
                           version, log->root);
    else if (!self->ignores_changes && !self->ignores_deletes)
        return raise_error(ctx, E_DELTA_SOURCE_IGNORE_DELETE,
                           "Detected deleted data in version %" PRId64
                           " of %s. To pass over deletes, set the option "
                           "'ignoreDeletes' to 'true'.",
                           version, log->root);
    return OK;
}

static Status files_at(const DeltaStream *self, Ctx *ctx, const LakeTable *table, Place place,
                       DeltaFileList *out) {
    const DeltaSnapshot *snapshot;
    if (!place.is_snapshot)
        return files_of_commit(self, ctx, table, place.version, out);
    TRY(delta_snapshot(ctx, &delta_of(table)->log, place.version, &snapshot));
    *out = list_clone(ctx->arena, snapshot->state.added);
    qsort(out->items, out->count, sizeof *out->items, compare_files);
    return OK;
}

// ---- Ranges

static Status find_start_by_time(Ctx *ctx, const LakeTable *table, const char *time, int64_t *out) {
    DeltaLog log;
    TRY(delta_timed_log(ctx, table, &log));
    return delta_version_since(ctx, &log, time, table->version, out);
}

static Status find_origin(StreamSource *source, const MicroBatch *batch, const char **out) {
    DeltaStream *self = (DeltaStream *)source;
    Ctx *ctx = batch->ctx;
    const char *version = options_get(self->options.options, "startingVersion");
    const char *time = options_get(self->options.options, "startingTimestamp");
    LakeTable *table;
    TRY(open_table(self, batch, &table));
    Place place = {table->version, .is_snapshot = !version && !time};
    if (time)
        TRY(find_start_by_time(ctx, table, time, &place.version));
    else if (version && name_equal_ignoring_case(version, "latest"))
        place.version++;
    else
        TRY(option_at_least(ctx, self->options.options, "startingVersion", 0, &place.version));
    *out = print_place(ctx, table, place);
    return OK;
}

static Status fix_version(StreamSource *source, const MicroBatch *batch, UNUSED const char *start) {
    DeltaStream *self = (DeltaStream *)source;
    LakeTable *table;
    TRY(open_table(self, batch, &table));
    self->last_version = table->version;
    return OK;
}

static Status begin_range(DeltaStream *self, const MicroBatch *batch, Range range,
                          LakeTable **table, Place *out) {
    TRY(open_table(self, batch, table));
    TRY(parse_place(batch->ctx, *table, range.start ? range.start : self->source.origin, out));
    return check_place(self, batch->ctx, *table, *out);
}

// The rows before a commit that cannot be streamed still get their batch.
static Status advance_versions(StreamSource *source, const MicroBatch *batch, bool takes_all,
                               Range *range) {
    DeltaStream *self = (DeltaStream *)source;
    Ctx *ctx = batch->ctx;
    LakeTable *table;
    Place place;
    TRY(begin_range(self, batch, *range, &table, &place));
    int64_t count = 0, size = 0, first = place.version;
    for (bool is_full = false;
         !is_full && place.version <= MIN(table->version, self->last_version);) {
        DeltaFileList files;
        if (files_at(self, ctx, table, place, &files) != OK) {
            if (count == 0)
                return FAILED;
            break;
        }
        for (; !is_full && place.taken < (int64_t)files.count; place.taken++) {
            size += MIN(files.items[place.taken]->size, INT64_MAX - size);
            is_full = (++count >= self->most_files || size >= self->most_bytes) && !takes_all;
        }
        if (place.taken >= (int64_t)files.count)
            place = (Place){place.version + 1};
    }
    if (count > 0 || place.version > first)
        range->end = print_place(ctx, table, place);
    return OK;
}

static Status read_versions(StreamSource *source, const MicroBatch *batch, Range range,
                            TableSource **out) {
    DeltaStream *self = (DeltaStream *)source;
    Ctx *ctx = batch->ctx;
    LakeTable *table;
    Place place, end;
    DeltaFileList chosen = {0};
    TRY(begin_range(self, batch, range, &table, &place));
    TRY(parse_place(ctx, table, range.end, &end));
    for (; place.version < end.version || (place.version == end.version && end.taken > 0);
         place = (Place){place.version + 1}) {
        DeltaFileList files;
        TRY(files_at(self, ctx, table, place, &files));
        size_t last =
            place.version == end.version ? MIN(files.count, (size_t)end.taken) : files.count;
        for (size_t i = (size_t)place.taken; i < last; i++)
            list_push(ctx->arena, &chosen, files.items[i]);
    }
    TRY(delta_with_files(ctx, table, chosen, &table));
    return lake_source(ctx, table, out);
}

// ---- Opening

static Status read_options(Ctx *ctx, SettingList options, DeltaStream *self) {
    static const char *const unbuilt[] = {
        "readChangeFeed",         "readChangeData", "withEventTimeOrder", "excludeRegex",
        "schemaTrackingLocation", OPTION_VERSION,   OPTION_TIMESTAMP};
    for (size_t i = 0; i < COUNT_OF(unbuilt); i++)
        TRY(options_refuse(ctx, options, unbuilt[i], "false"));
    if (options_get(options, "startingVersion") && options_get(options, "startingTimestamp"))
        return raise_error(ctx, E_DELTA_STARTING_VERSION_AND_TIMESTAMP_BOTH_SET,
                           "Please either provide 'startingVersion' or 'startingTimestamp'.");
    TRY(option_byte_size(ctx, options, "maxBytesPerTrigger", &self->most_bytes));
    self->most_files = self->most_bytes < INT64_MAX ? INT64_MAX : 1000;
    TRY(option_at_least(ctx, options, "maxFilesPerTrigger", 1, &self->most_files));
    TRY(options_get_flag(ctx, options, "ignoreDeletes", &self->ignores_deletes));
    TRY(options_get_flag(ctx, options, "ignoreChanges", &self->ignores_changes));
    return options_get_flag(ctx, options, "skipChangeCommits", &self->skips_changes);
}

Status delta_stream_open(Ctx *ctx, const StreamMark *mark, UNUSED const Type *schema,
                         StreamSource **out) {
    static const StreamSourceOps ops = {find_origin, fix_version, advance_versions, read_versions};
    const SourceOptions *options = &mark->source;
    const char *path =
        options->paths.count > 0 ? options->paths.items[0] : options_get(options->options, "path");
    DeltaStream *self = NEW(
        ctx->arena, DeltaStream, {&ops, "delta", arena_printf(ctx->arena, "DeltaSource[%s]", path)},
        *options, ctx->arena, .most_bytes = INT64_MAX, .last_version = INT64_MAX);
    *out = &self->source;
    return read_options(ctx, options->options, self);
}
