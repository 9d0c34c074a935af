// The change data feed: the rows that some versions added, removed and updated.
//
// It is one scan. A commit's change files say what happened to each row. Where it has none, each of
// its data files stands for inserts or for deletes, which a partition column then tells.
#include "base/hash.h"
#include "sources/delta/internal.h"
#include "sources/files/table.h"
#include "types/number_text.h"

#include <inttypes.h>

enum { OF_TYPE, OF_VERSION, OF_TIME, CONSTANT_COUNT };

static const Field constant_fields[CONSTANT_COUNT] = {
    {"_file_change_type", &type_string, true},
    {"_commit_version", &type_bigint, true},
    {"_commit_timestamp", &type_timestamp, true},
};

typedef struct {
    const LakeTable *table;
    DeltaLog log;
    DeltaFileList files;
    LIST(const RowSet *) skipped;
    Vector *constants[CONSTANT_COUNT];
} Feed;

// ---- The range

static Status find_end(Ctx *ctx, const Feed *feed, bool is_start, int64_t *out) {
    SettingList options = feed->table->options;
    const char *version = options_get(options, is_start ? "startingVersion" : "endingVersion");
    const char *time = options_get(options, is_start ? "startingTimestamp" : "endingTimestamp");
    *out = feed->table->version;
    if (version && time)
        return raise_error(ctx, E_DELTA_MULTIPLE_CDC_BOUNDARY,
                           "Each end of a change feed is a version or a time, and not both.");
    if (version && (!integer_parse(str_of(version), out) || *out < 0))
        return raise_bad_option(ctx, "'%s' is not a version.", version);
    if (is_start && !version && !time)
        return raise_error(ctx, E_DELTA_NO_START_FOR_CDC_READ,
                           "A change feed needs startingVersion or startingTimestamp.");
    if (!time)
        return OK;
    if (is_start)
        return delta_version_since(ctx, &feed->log, time, feed->table->version, out);
    int64_t micros;
    TRY(lake_parse_time(ctx, time, &micros));
    const LogCommit *commit = delta_commit_at(&feed->log, micros);
    if (!commit)
        return raise_error(ctx, E_DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION,
                           "%s is before the earliest version.", time);
    *out = commit->version;
    if (*out > feed->table->version)
        return raise_error(ctx, E_DELTA_TIMESTAMP_GREATER_THAN_COMMIT,
                           "%s is after the latest version.", time);
    return OK;
}

// The rows are read with the table's schema, which must have every column that they have.
static Status check_recorded(Ctx *ctx, const Feed *feed, const DeltaMetadata *metadata,
                             int64_t version) {
    if (!property_is_on(metadata->configuration, PROPERTY_CHANGE_FEED))
        return raise_error(ctx, E_DELTA_MISSING_CHANGE_DATA,
                           "Change data was not recorded for version %" PRId64
                           ". Set the property " PROPERTY_CHANGE_FEED ".",
                           version);
    bool fits;
    TRY(delta_can_read_files_of(ctx, feed->table, metadata, &fits));
    return fits ? OK
                : raise_error(ctx, E_DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA,
                              "Version %" PRId64 " has columns that the table no longer has.",
                              version);
}

// ---- The files

static void add_file(Ctx *ctx, Feed *feed, const LogCommit *commit, const DeltaFile *file,
                     const char *type, const RowSet *skipped) {
    list_push(ctx->arena, &feed->files, file);
    list_push(ctx->arena, &feed->skipped, skipped);
    if (type)
        vector_append_string(ctx->arena, feed->constants[OF_TYPE], str_of(type));
    else
        vector_append_null(ctx->arena, feed->constants[OF_TYPE]);
    vector_append_integer(ctx->arena, feed->constants[OF_VERSION], commit->version);
    vector_append_integer(ctx->arena, feed->constants[OF_TIME], (int128_t)commit->time * 1000);
}

// The rows that `file` has and `other` has not, which are the same data with other deletions.
static Status add_difference(Ctx *ctx, Feed *feed, const LogCommit *commit, const DeltaFile *file,
                             const DeltaFile *other, const char *type) {
    RowSet *skipped = NULL, absent;
    if (other) {
        LakeTable *pair;
        skipped = NEW_ARRAY(ctx->arena, RowSet, 1);
        TRY(delta_with_files(ctx, feed->table, LIST_OF(ctx->arena, DeltaFileList, file, other),
                             &pair));
        TRY(lake_skipped_rows(ctx, pair, &pair->files.items[0], skipped));
        TRY(lake_skipped_rows(ctx, pair, &pair->files.items[1], &absent));
        row_set_invert(absent);
        row_set_add_all(*skipped, absent);
    }
    add_file(ctx, feed, commit, file, type, skipped);
    return OK;
}

static Status add_side(Ctx *ctx, Feed *feed, const LogCommit *commit, DeltaFileList files,
                       DeltaFileList others, const char *type) {
    Map other_by_path = {ctx->arena};
    FOR_EACH (other, others)
        *map_slot(&other_by_path, str_of((*other)->path)) = (void *)*other;
    FOR_EACH (file, files)
        if ((*file)->changes_data)
            TRY(add_difference(ctx, feed, commit, *file,
                               map_get(&other_by_path, str_of((*file)->path)), type));
    return OK;
}

// Without change files, Spark's MERGE may rewrite files in which it changes no row.
static bool merged_nothing(Ctx *ctx, const DeltaActions *actions) {
    static const char *const counts[] = {"numTargetRowsInserted", "numTargetRowsUpdated",
                                         "numTargetRowsDeleted"};
    const Json *metrics = json_member(delta_commit_info(ctx, actions), "operationMetrics");
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const Json *count = json_member(metrics, counts[i]);
        if (!count || !str_equal(count->text, STR("0")))
            return false;
    }
    return true;
}

static Status add_commit(Ctx *ctx, Feed *feed, int64_t version) {
    const DeltaActions *actions;
    TRY(delta_read_commit(ctx, &feed->log, version, &actions));
    const LogCommit *commit = delta_listed_commit(&feed->log, version);
    if (!commit)
        return raise_error(ctx, E_DELTA_VERSIONS_NOT_CONTIGUOUS,
                           "The log changed while it was listed. Try again.");
    if (actions->metadata)
        TRY(check_recorded(ctx, feed, actions->metadata, version));
    FOR_EACH (file, actions->change_data)
        add_file(ctx, feed, commit, *file, NULL, NULL);
    if (actions->change_data.count > 0 || merged_nothing(ctx, actions))
        return OK;
    TRY(add_side(ctx, feed, commit, actions->removed, actions->added, "delete"));
    return add_side(ctx, feed, commit, actions->added, actions->removed, "insert");
}

// ---- The plan

static void add_field(Arena *arena, LakeTable *table, Field field) {
    FieldList shown = list_clone(arena, table->schema->fields),
              stored = list_clone(arena, table->stored->fields);
    list_push(arena, &shown, field);
    list_push(arena, &stored, field);
    table->schema = type_struct(arena, shown);
    table->stored = type_struct(arena, stored);
}

static Status plan_feed(Ctx *ctx, const Feed *feed, Plan **out) {
    Arena *arena = ctx->arena;
    LakeTable *table;
    TRY(delta_with_files(ctx, feed->table, feed->files, &table));
    for (size_t i = 0; i < table->files.count; i++)
        table->files.items[i].skipped = feed->skipped.items[i];
    size_t width = table->schema->fields.count;
    VectorList partitions = {table->partitions.columns, table->partitions.width,
                             table->partitions.width};
    table->partition_columns = list_clone(arena, table->partition_columns);
    add_field(arena, table, (Field){CHANGE_TYPE_COLUMN, &type_string, true});
    for (size_t i = 0; i < CONSTANT_COUNT; i++) {
        add_field(arena, table, constant_fields[i]);
        list_push(arena, &table->partition_columns, constant_fields[i].name);
        list_push(arena, &partitions, feed->constants[i]);
    }
    table->partitions = (Batch){table->files.count, partitions.count, partitions.items};
    table->is_view = true;
    TableSource *source;
    TRY(lake_source(ctx, table, &source));
    Plan *scan = source_plan(ctx, source, table->location);
    const Column *added = scan->output.items + width;
    ColumnList output = list_clone(arena, ((ColumnList){scan->output.items, width, width}));
    list_extend(arena, &output,
                LIST_OF(arena, ColumnList, column_new(CHANGE_TYPE_COLUMN, &type_string, true),
                        added[1 + OF_VERSION], added[1 + OF_TIME]));
    ExprList values = exprs_of_columns(ctx, output);
    values.items[width] =
        expr_coalesce(ctx, LIST_OF(arena, ExprList, expr_column(ctx, added[1 + OF_TYPE]),
                                   expr_column(ctx, added[0])));
    *out = plan_project(ctx, scan, values, output);
    return OK;
}

Status delta_view_changes(Ctx *ctx, const LakeTable *table, Plan **out) {
    bool is_asked = false;
    TRY(options_get_flag(ctx, table->options, "readChangeData", &is_asked));
    TRY(options_get_flag(ctx, table->options, "readChangeFeed", &is_asked));
    if (!is_asked)
        return OK;
    Feed feed = {table};
    int64_t first, last;
    TRY(delta_timed_log(ctx, table, &feed.log));
    TRY(find_end(ctx, &feed, true, &first));
    TRY(find_end(ctx, &feed, false, &last));
    if (first > MIN(last, table->version))
        return raise_error(ctx,
                           first > table->version ? E_DELTA_CDC_START_VERSION_AFTER_LATEST
                                                  : E_DELTA_INVALID_CDC_RANGE,
                           "A change feed cannot start at version %" PRId64 " and end at %" PRId64
                           ".",
                           first, MIN(last, table->version));
    const DeltaSnapshot *start;
    TRY(delta_snapshot(ctx, &feed.log, first, &start));
    TRY(check_recorded(ctx, &feed, start->state.metadata, first));
    for (size_t i = 0; i < CONSTANT_COUNT; i++)
        feed.constants[i] = vector_new(ctx->arena, constant_fields[i].type, 0);
    for (int64_t version = first; version <= MIN(last, table->version); version++)
        TRY(add_commit(ctx, &feed, version));
    return plan_feed(ctx, &feed, out);
}
