// Opens a version of a Delta table as a lake table.
#include "sources/files/table.h"
#include "functions/cast.h"
#include "sources/delta/internal.h"
#include "types/number_text.h"
#include "types/type_json.h"

#include <inttypes.h>

// ---- The definition

ColumnMapping mapping_of(SettingList properties) {
    Str mode = options_get_text(properties, PROPERTY_MAPPING, "none");
    return str_equal_ignoring_case(mode, STR("name")) ? MAPPING_NAME
           : str_equal_ignoring_case(mode, STR("id")) ? MAPPING_ID
                                                      : MAPPING_NONE;
}

static void add_invariants(Ctx *ctx, const Type *type, SettingList *checks) {
    FOR_EACH (field, type->fields) {
        const Json *json = metadata_parse(ctx, metadata_get(ctx, field->metadata, KEY_INVARIANT));
        const char *sql = action_text(ctx->arena, json_member(json, "expression"), "expression");
        if (sql)
            list_push(ctx->arena, checks, (Setting){field->name, sql});
        add_invariants(ctx, field->type, checks);
    }
}

static void describe_rules(Ctx *ctx, const DeltaTable *state, LakeTable *table) {
    FOR_EACH (field, state->schema->fields)
        list_push(ctx->arena, &table->generated, metadata_get(ctx, field->metadata, KEY_GENERATED));
    FOR_EACH (property, table->properties)
        if (name_starts_with(property->key, PREFIX_CONSTRAINT))
            list_push(ctx->arena, &table->checks,
                      (Setting){property->key + strlen(PREFIX_CONSTRAINT), property->value});
    add_invariants(ctx, state->schema, &table->checks);
    table->records_changes = property_is_on(table->properties, PROPERTY_CHANGE_FEED);
    table->marks_deletions = property_is_on(table->properties, PROPERTY_DELETION_VECTORS) &&
                             protocol_has(state->protocol, "deletionVectors");
}

static Status find_partition_columns(Ctx *ctx, const DeltaTable *state, LakeTable *table) {
    FieldList fields = state->schema->fields, found = {0};
    FOR_EACH (name, state->metadata->partition_columns) {
        ptrdiff_t index = fields_find(ctx, fields, *name);
        if (index < 0 || fields.items[index].type->layout >= LAYOUT_LIST ||
            fields.items[index].type->kind == TYPE_VOID)
            return raise_error(ctx,
                               index < 0 ? E_COLUMN_NOT_DEFINED_IN_TABLE
                                         : E_DELTA_INVALID_PARTITION_COLUMN_TYPE,
                               "%s cannot be partitioned by `%s`.", table->location, *name);
        list_push(ctx->arena, &found, fields.items[index]);
        list_push(ctx->arena, &table->partition_columns, fields.items[index].name);
    }
    return fields_check_unique(ctx, found);
}

Status delta_table_new(Ctx *ctx, const LakeTable *model, DeltaTable state, LakeTable **out) {
    const DeltaMetadata *metadata = state.metadata;
    TRY(type_from_json(ctx, ctx->arena, str_of(metadata->schema ? metadata->schema : ""),
                       &state.schema));
    if (state.schema->kind != TYPE_STRUCT)
        return raise_error(ctx, E_DELTA_STATE_RECOVER_ERROR, "The schema of %s is not a struct.",
                           state.log.root);
    state.mapping = mapping_of(metadata->configuration);
    LakeTable *table = *out = NEW(
        ctx->arena, LakeTable, &delta_format, state.log.cache, state.log.root,
        state.snapshot->version, model->options, .schema = schema_for_queries(ctx, state.schema),
        .stored = schema_as_stored(ctx, state.mapping, state.schema),
        .properties = metadata->configuration, .comment = metadata->description,
        .state = arena_copy(ctx->arena, &state, sizeof state));
    describe_rules(ctx, &state, table);
    TRY(find_partition_columns(ctx, &state, table));
    return delta_with_files(ctx, table, (DeltaFileList){0}, out);
}

// ---- The files

static Status parse_partition_values(Ctx *ctx, const LakeTable *table, const char *name,
                                     DeltaFileList files, const Vector **out) {
    const DeltaTable *state = delta_of(table);
    const Field *field =
        &state->schema->fields.items[fields_find(ctx, state->schema->fields, name)];
    const char *key = physical_name(ctx, state->mapping, field);
    Vector *texts = vector_new(ctx->arena, &type_string, 0);
    FOR_EACH (file, files) {
        const char *text = options_get((*file)->partition_values, key);
        if (text && *text)
            vector_append_string(ctx->arena, texts, str_of(text));
        else
            vector_append_null(ctx->arena, texts);
    }
    *out = vector_new(ctx->arena, field->type, 0);
    if (files.count > 0)
        TRY(cast_vector(ctx, ctx->arena, texts, field->type, MODE_ANSI, out));
    *out = vector_flatten(ctx->arena, *out);
    return OK;
}

Status delta_with_files(Ctx *ctx, const LakeTable *table, DeltaFileList files, LakeTable **out) {
    LakeFileList listed = {RAW_ARRAY(ctx->arena, LakeFile, files.count), files.count, files.count};
    for (size_t i = 0; i < files.count; i++) {
        const DeltaFile *file = files.items[i];
        if (file->size < 0)
            return raise_not_built(ctx, "Reading %s, whose removal does not state its size,",
                                   file->path);
        listed.items[i] = (LakeFile){file->path,
                                     file->size,
                                     file->time,
                                     file->row_count,
                                     file->deleted ? file->deleted->cardinality : 0,
                                     i,
                                     .entry = file};
    }
    Batch partitions = batch_new(ctx->arena, table->partition_columns.count, files.count, NULL);
    for (size_t i = 0; i < partitions.width; i++)
        TRY(parse_partition_values(ctx, table, table->partition_columns.items[i], files,
                                   &partitions.columns[i]));
    *out = lake_with_files(ctx->arena, table, listed);
    (*out)->partitions = partitions;
    return OK;
}

// ---- Versions

static bool type_is_kept(Ctx *ctx, const DeltaTable *then, const Type *old, const DeltaTable *now,
                         const Type *type) {
    if (!type_is_nested(old) || old->kind != type->kind)
        return old->kind == TYPE_VOID || type_same(old, type) || type_widens_to(old, type);
    FOR_EACH (field, old->fields) {
        ptrdiff_t index = fields_find(ctx, type->fields, field->name);
        if (index < 0 ||
            !name_equal_ignoring_case(
                physical_name(ctx, then->mapping, field),
                physical_name(ctx, now->mapping, &type->fields.items[index])) ||
            !type_is_kept(ctx, then, field->type, now, type_child(type, (size_t)index)))
            return false;
    }
    return true;
}

Status delta_can_read_files_of(Ctx *ctx, const LakeTable *table, const DeltaMetadata *metadata,
                               bool *out) {
    DeltaTable state = *delta_of(table);
    LakeTable *then;
    state.metadata = metadata;
    TRY(delta_table_new(ctx, table, state, &then));
    *out = then->partition_columns.count == table->partition_columns.count &&
           type_is_kept(ctx, delta_of(then), delta_of(then)->schema, &state, state.schema);
    for (size_t i = 0; *out && i < then->partition_columns.count; i++)
        *out = strcmp(then->partition_columns.items[i], table->partition_columns.items[i]) == 0;
    return OK;
}

int64_t delta_progress_of(const LakeTable *table, const char *application) {
    FOR_EACH (progress, delta_of(table)->snapshot->state.progress)
        if (strcmp(progress->application, application) == 0)
            return progress->version;
    return -1;
}

static Status settle_times(Ctx *ctx, DeltaLog *log) {
    const DeltaSnapshot *latest;
    TRY(delta_snapshot(ctx, log, log->latest, &latest));
    log->commits = list_clone(ctx->arena, log->commits);
    return delta_settle_times(ctx, log, latest->state.metadata);
}

Status delta_timed_log(Ctx *ctx, const LakeTable *table, DeltaLog *out) {
    *out = delta_of(table)->log;
    return settle_times(ctx, out);
}

static Status version_at(Ctx *ctx, DeltaLog log, int64_t micros, int64_t *out) {
    TRY(settle_times(ctx, &log));
    const LogCommit *commit = delta_commit_at(&log, micros);
    bool is_early = !commit || commit->version < delta_earliest_version(&log);
    if (!is_early && (commit->version < log.latest || commit->time * 1000 == micros)) {
        *out = commit->version;
        return OK;
    }
    Text moment = {ctx->arena};
    print_moment(&moment, micros);
    return raise_error(ctx,
                       is_early ? E_DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION
                                : E_DELTA_TIMESTAMP_GREATER_THAN_COMMIT,
                       "%sZ is %s version of %s.", text_finish(&moment),
                       is_early ? "before the earliest" : "after the latest", log.root);
}

static Status choose_version(Ctx *ctx, const DeltaLog *log, SettingList options, int64_t *out) {
    const char *version;
    const int64_t *timestamp;
    TRY(lake_travel_options(ctx, options, &version, &timestamp));
    *out = log->latest;
    if (timestamp)
        return version_at(ctx, *log, *timestamp, out);
    int64_t earliest = delta_earliest_version(log);
    if (version &&
        (!integer_parse(str_of(version), out) || *out < MAX(earliest, 0) || *out > log->latest))
        return raise_error(
            ctx, E_DELTA_VERSION_NOT_FOUND,
            "Cannot time travel Delta table to version %s. Available versions: [%" PRId64
            ", %" PRId64 "].",
            version, earliest, log->latest);
    return OK;
}

// ---- Opening

Status delta_open(Ctx *ctx, SourceCache *cache, const char *location, SettingList options,
                  LakeTable **out) {
    static const DeltaSnapshot nothing = {-1};
    DeltaTable state = {.snapshot = &nothing, .schema = type_struct(ctx->arena, (FieldList){0})};
    TRY(path_resolve(ctx, location, &location));
    TRY(delta_list_log(ctx, cache, location, &state.log));
    *out = NEW(ctx->arena, LakeTable, &delta_format, cache, location, -1, options,
               .schema = state.schema, .state = arena_copy(ctx->arena, &state, sizeof state));
    if (state.log.latest < 0)
        return OK;
    int64_t version;
    TRY(choose_version(ctx, &state.log, options, &version));
    TRY(delta_snapshot(ctx, &state.log, version, &state.snapshot));
    const DeltaActions *actions = &state.snapshot->state;
    state.protocol = actions->protocol;
    state.metadata = actions->metadata;
    state.clustering = options_get(actions->domains, CLUSTERING_DOMAIN);
    TRY(protocol_check_readable(ctx, location, state.protocol));
    TRY(delta_table_new(ctx, *out, state, out));
    return delta_with_files(ctx, *out, actions->added, out);
}

// A path may end in its version, as in events@v12.
static Status open_existing(Ctx *ctx, SourceCache *cache, const char *location, SettingList options,
                            LakeTable **out) {
    TRY(delta_open(ctx, cache, location, options, out));
    if ((*out)->version >= 0)
        return OK;
    const char *mark = strrchr(path_name(location), '@');
    if (mark && ascii_lower(mark[1]) == 'v' && integer_parse(str_of(mark + 2), &(int64_t){0})) {
        if (options_get(options, OPTION_VERSION))
            return raise_error(ctx, E_INVALID_TIME_TRAVEL_SPEC,
                               "A version is given in the path or as an option, and not both.");
        options = list_clone(ctx->arena, options);
        list_push(ctx->arena, &options, (Setting){OPTION_VERSION, mark + 2});
        return open_existing(ctx, cache,
                             str_copy(ctx->arena, (Str){location, (size_t)(mark - location)}),
                             options, out);
    }
    FileInfo found;
    TRY(storage_inspect(ctx, (*out)->location, &found));
    return found.kind == ENTRY_MISSING
               ? raise_error(ctx, E_PATH_NOT_FOUND, "Path does not exist: %s.", found.path)
               : raise_error(ctx, E_DELTA_MISSING_DELTA_TABLE, "`%s` is not a Delta table.",
                             found.path);
}

static bool checks_replacements(const Ctx *ctx) {
    return setting_flag(ctx, "spark.databricks.delta.replaceWhere.constraintCheck.enabled");
}

static bool grows_unasked(const Ctx *ctx, const LakeTable *table UNUSED, bool is_merge UNUSED) {
    return setting_flag(ctx, "spark.databricks.delta.schema.autoMerge.enabled");
}

const LakeFormat delta_format = {
    .name = "delta",
    .extra_columns = E_DELTA_METADATA_MISMATCH,
    .null_violation = E_DELTA_NOT_NULL_CONSTRAINT_VIOLATED,
    .many_matches = E_DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE,
    .counts_rows = true,
    .casts_freely = true,
    .checks_replacements = checks_replacements,
    .grows_unasked = grows_unasked,
    .open = open_existing,
    .view = delta_view_changes,
    .describe_file = delta_describe_file,
    .find_deleted = delta_find_deleted,
    .prepare_write = delta_prepare_write,
    .evolve = delta_evolve,
    .has_applied = delta_has_applied,
    .commit = delta_commit,
};
