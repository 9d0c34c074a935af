#include "sources/iceberg/view.h"

#include "base/hash.h"
#include "sources/iceberg/filter.h"
#include "sources/iceberg/values.h"
#include "sources/lake/lake_files.h"
#include "sources/parquet/footer.h"
#include "types/datetime/calendar.h"
#include "types/number_text.h"

// ---- Choosing the snapshot

Setting iceberg_selector(Arena *arena, const char *name) {
    static const Setting prefixes[] = {{"branch", "branch_"},
                                       {"tag", "tag_"},
                                       {"snapshot-id", "snapshot_id_"},
                                       {"as-of-timestamp", "at_timestamp_"}};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (name_starts_with(name, prefixes[i].value))
            return (Setting){prefixes[i].key, name + strlen(prefixes[i].value)};
    name = name_lower(arena, name);
    return (Setting){iceberg_is_metadata_table(name) ? OPTION_METADATA_TABLE : NULL, name};
}

static Status choose_reference(Ctx *ctx, const char *name, IcebergView *view) {
    const IcebergReference *reference = iceberg_find_reference(view->metadata, name);
    if (!reference && strcmp(name, MAIN_BRANCH) != 0)
        return raise_bad_option(ctx, "The table has no snapshot, branch or tag `%s`.", name);
    view->snapshot = iceberg_branch_head(view->metadata, name);
    view->branch = !reference || reference->is_branch ? name : NULL;
    return OK;
}

// A session that audits a branch before it is published reads that branch's rows.
static const char *usual_branch(const Ctx *ctx, const IcebergMetadata *metadata,
                                SettingList options) {
    const char *audited = options_get(ctx->settings->entries, "spark.wap.branch");
    return audited && iceberg_find_reference(metadata, audited) &&
                   !options_get(options, OPTION_METADATA_TABLE) &&
                   name_equal_ignoring_case(iceberg_property(metadata, "write.wap.enabled", ""),
                                            "true")
               ? audited
               : MAIN_BRANCH;
}

static Status choose_snapshot(Ctx *ctx, SettingList options, IcebergView *view) {
    const char *version, *branch = options_get(options, "branch");
    const char *tag = options_get(options, "tag");
    const int64_t *moment;
    int64_t id = ABSENT, milliseconds = ABSENT;
    TRY(options_refuse(ctx, options, "start-snapshot-id", ""));
    TRY(options_refuse(ctx, options, "end-snapshot-id", ""));
    TRY(lake_travel_options(ctx, options, &version, &moment));
    TRY(options_get_integer(ctx, options, "snapshot-id", &id));
    TRY(options_get_integer(ctx, options, "as-of-timestamp", &milliseconds));
    if (!!version + !!moment + !!branch + !!tag + (id != ABSENT) + (milliseconds != ABSENT) > 1)
        return raise_bad_option(ctx, "A table is read at one snapshot, time, branch or tag.");
    if (version && integer_parse(str_of(version), &id))
        version = NULL;
    else if (version)
        id = ABSENT;
    if (moment)
        milliseconds = floor_divide(*moment, MICROS_PER_MILLI);
    if (id != ABSENT && !(view->snapshot = iceberg_find_snapshot(view->metadata, id)))
        return raise_bad_option(ctx, "The table has no snapshot with the ID %lld.", (long long)id);
    if (milliseconds != ABSENT &&
        !(view->snapshot = iceberg_snapshot_at(view->metadata, milliseconds)))
        return raise_bad_option(ctx, "The table has no snapshot that is as old as that time.");
    if (view->snapshot)
        return OK;
    return choose_reference(ctx,
                            version  ? version
                            : branch ? branch
                            : tag    ? tag
                                     : usual_branch(ctx, view->metadata, options),
                            view);
}

// ---- Columns that the files need not hold

// A table that was taken over from Hive has files without their partition columns.
static Status check_is_stored(Ctx *ctx, const LakeTable *lake, const LakeFile *file, size_t field) {
    FileInfo info = lake_file_info(file);
    Footer *footer;
    TRY(footer_get(ctx, lake->cache, &info, &footer));
    if (parquet_find_child(ctx, &footer->root, &lake->stored->fields.items[field], field))
        return OK;
    return raise_not_built(ctx, "Reading `%s`, which is a partition value of only some files,",
                           lake->schema->fields.items[field].name);
}

// A writer may put 0.0 and -0.0 in one partition.
static bool is_signed_zero(const Vector *value) {
    return type_is_floating(value->type) && vector_is_valid(value, 0) &&
           vector_double(value, 0) == 0;
}

// Whether every file has the column as a partition value.
static Status is_partition_column(Ctx *ctx, const LakeTable *lake, size_t index, bool *out) {
    const IcebergView *view = iceberg_view(lake);
    const IcebergField *field = &view->schema->root.children.items[index];
    bool is_source = false;
    FOR_EACH (spec, view->metadata->specs)
        FOR_EACH (partition, spec->fields)
            is_source |= partition->source_id == field->id &&
                         partition->transform.kind == TRANSFORM_IDENTITY;
    *out = is_source && lake->files.count > 0;
    for (size_t i = 0; *out && i < lake->files.count; i++) {
        const Vector *value = iceberg_identity_value(
            view->metadata, iceberg_entry(&lake->files.items[i])->file, field);
        *out = value && value->type->kind == type_child(lake->schema, index)->kind &&
               !is_signed_zero(value);
    }
    if (*out || !is_source || !iceberg_property(view->metadata, NAME_MAPPING_PROPERTY, NULL))
        return OK;
    FOR_EACH (file, lake->files)
        if (iceberg_identity_value(view->metadata, iceberg_entry(file)->file, field))
            TRY(check_is_stored(ctx, lake, file, index));
    return OK;
}

// Such columns are not read at all, and any condition on them picks files.
static Status find_partitions(Ctx *ctx, LakeTable *lake) {
    Arena *arena = ctx->arena;
    const IcebergView *view = iceberg_view(lake);
    IcebergFieldPath fields = {0};
    VectorList columns = {0};
    for (size_t i = 0; i < lake->schema->fields.count; i++) {
        bool is_partition;
        TRY(is_partition_column(ctx, lake, i, &is_partition));
        if (!is_partition)
            continue;
        list_push(arena, &fields, &view->schema->root.children.items[i]);
        list_push(arena, &lake->partition_columns, lake->schema->fields.items[i].name);
        list_push(arena, &columns, vector_new(arena, type_child(lake->schema, i), 0));
    }
    lake->partitions = (Batch){columns.count == 0, columns.count, columns.items};
    if (columns.count == 0)
        return OK;
    Map first_by_key = {arena};
    lake->files = list_clone(arena, lake->files);
    FOR_EACH (file, lake->files) {
        const IcebergFile *entry = iceberg_entry(file)->file;
        LakeFile **first =
            (LakeFile **)map_slot(&first_by_key, iceberg_partition_key(arena, entry));
        file->partition = *first ? (*first)->partition : lake->partitions.count++;
        for (size_t i = 0; !*first && i < fields.count; i++)
            iceberg_append_literal(arena, (Vector *)columns.items[i],
                                   iceberg_identity_value(view->metadata, entry, fields.items[i]));
        *first = file;
    }
    return OK;
}

static Status find_fills(Ctx *ctx, const IcebergSchema *schema, VectorList *out) {
    FOR_EACH (field, schema->root.children) {
        const Vector *fill = NULL;
        if (field->initial_default)
            TRY(iceberg_value_of_json(ctx, field, field->initial_default, &fill));
        list_push(ctx->arena, out, fill);
    }
    return OK;
}

// ---- Opening

static Status reopen(Ctx *ctx, const LakeTable *lake, LakeTable **out) {
    const IcebergTable *table = iceberg_view(lake)->table;
    TRY(iceberg_reload(ctx, &table));
    return iceberg_lake(ctx, table, lake->options, out);
}

static Status open_view(Ctx *ctx, IcebergView *view, SettingList options, LakeTable **out) {
    const IcebergMetadata *metadata = view->metadata;
    const IcebergSchema *past = view->branch || !view->snapshot
                                    ? NULL
                                    : iceberg_find_schema(metadata, view->snapshot->schema_id);
    view->schema = past ? past : metadata->schema;
    LakeTable *lake = *out =
        NEW(ctx->arena, LakeTable, &iceberg_format, view->table->catalog->cache,
            .version = view->snapshot ? view->snapshot->id : NO_SNAPSHOT, options, reopen,
            .properties = metadata->properties, iceberg_property(metadata, "comment", NULL),
            .state = view);
    bool reads_rows = !options_get(options, OPTION_METADATA_TABLE);
    Field stored;
    TRY(path_resolve(ctx, metadata->location, &lake->location));
    TRY(iceberg_grant_storage(ctx, view->table, lake->location));
    TRY(iceberg_field_type(ctx, &view->schema->root, &lake->schema));
    TRY(iceberg_stored_field(ctx, metadata, &view->schema->root, &stored));
    lake->stored = stored.type;
    TRY(find_fills(ctx, view->schema, &lake->fills));
    TRY(iceberg_listing_get(ctx, view->table, reads_rows ? view->snapshot : NULL, &view->listing));
    if (view->listing->other_format)
        return raise_not_built(ctx, "An Iceberg table with files in the %s format",
                               view->listing->other_format);
    lake->files = view->listing->files;
    return find_partitions(ctx, lake);
}

Status iceberg_lake(Ctx *ctx, const IcebergTable *table, SettingList options, LakeTable **out) {
    IcebergView *view = NEW(ctx->arena, IcebergView, table, table->metadata);
    TRY(choose_snapshot(ctx, options, view));
    return open_view(ctx, view, options, out);
}

Status iceberg_lake_changed(Ctx *ctx, const IcebergTable *table, SettingList options,
                            const IcebergChange *pending, bool is_replaced, LakeTable **out) {
    IcebergView *view = NEW(ctx->arena, IcebergView, table, NULL,
                            arena_copy(ctx->arena, pending, sizeof *pending), is_replaced);
    const char *text;
    const Json *document;
    TRY(change_apply(pending, &text));
    TRY(json_parse(ctx, ctx->arena, str_of(text), &document));
    TRY(iceberg_metadata_parse(ctx, ctx->arena, document, table->metadata->path, &view->metadata));
    TRY(choose_snapshot(ctx, options, view));
    view->snapshot = is_replaced ? NULL : view->snapshot;
    return open_view(ctx, view, options, out);
}

// What follows a # is as what may follow a name.
static Status open_path(Ctx *ctx, SourceCache *cache, const char *path, SettingList options,
                        LakeTable **out) {
    const char *mark = strrchr(path_name(path), '#');
    Setting selector = mark ? iceberg_selector(ctx->arena, mark + 1) : (Setting){0};
    if (mark && selector.key) {
        path = str_copy(ctx->arena, (Str){path, (size_t)(mark - path)});
        options = list_clone(ctx->arena, options);
        list_push(ctx->arena, &options, selector);
    }
    IcebergCatalog *catalog;
    IcebergName name;
    IcebergTable *table;
    TRY(iceberg_catalog_around(ctx, cache, path, &catalog, &name));
    TRY(catalog->ops->load_table(ctx, catalog, name, &table));
    if (!table)
        return raise_error(ctx, E_TABLE_OR_VIEW_NOT_FOUND, "There is no Iceberg table at %s.",
                           path);
    return iceberg_lake(ctx, table, options, out);
}

// ---- Skipping files

static void describe_file(UNUSED Ctx *ctx, Arena *arena, const LakeTable *lake,
                          const LakeFile *file, IndexList fields, PartStatistics *out) {
    const IcebergView *view = iceberg_view(lake);
    const IcebergFile *entry = iceberg_entry(file)->file;
    const IcebergSpec *spec = iceberg_find_spec(view->metadata, entry->spec_id);
    FOR_EACH (field, fields)
        out[*field] = iceberg_field_statistics(arena, &view->schema->root.children.items[*field],
                                               type_child(lake->schema, *field), spec, entry);
}

static Status prune(Ctx *ctx, const LakeTable *lake, const LakeFilter *asked, bool *is_wanted) {
    if (asked->conjuncts.count == 0)
        return OK;
    const IcebergView *view = iceberg_view(lake);
    IcebergFilter filter = iceberg_filter_new(ctx, view->schema, asked->columns, asked->conjuncts);
    Arena *scratch = arena_create(ctx->pool);
    const IcebergManifest *judged = NULL;
    bool may_match = true;
    for (size_t i = 0; i < lake->files.count; i++) {
        const IcebergEntry *entry = iceberg_entry(&lake->files.items[i]);
        const IcebergSpec *spec = iceberg_find_spec(view->metadata, entry->file->spec_id);
        if (entry->manifest != judged)
            may_match = iceberg_manifest_may_match(scratch, &filter, spec, entry->manifest);
        judged = entry->manifest;
        is_wanted[i] = is_wanted[i] && may_match &&
                       iceberg_judge_file(scratch, &filter, spec, entry->file) != PASSES_NONE;
    }
    arena_release(scratch);
    return OK;
}

static bool grows_unasked(const Ctx *ctx, const LakeTable *table, bool is_merge) {
    const char *accepts =
        iceberg_property(iceberg_view(table)->metadata, "write.spark.accept-any-schema", "false");
    return !is_merge && name_equal_ignoring_case(accepts, "true") &&
           setting_flag(ctx, "spark.sql.iceberg.merge-schema");
}

const LakeFormat iceberg_format = {
    .name = "iceberg",
    .null_violation = E_NOT_NULL_ASSERT_VIOLATION,
    .many_matches = E_MERGE_CARDINALITY_VIOLATION,
    .extra_columns = E_INSERT_COLUMN_ARITY_MISMATCH__TOO_MANY_DATA_COLUMNS,
    .grows_unasked = grows_unasked,
    .open = open_path,
    .view = iceberg_metadata_table,
    .describe_file = describe_file,
    .find_deleted = iceberg_find_deleted,
    .prune = prune,
    .prepare_write = iceberg_prepare_write,
    .evolve = iceberg_evolve,
    .has_applied = iceberg_has_applied,
    .commit = iceberg_commit_rows,
};
