// Opening lake tables, and choosing among their files.
#include "sources/lake/lake.h"

#include "eval/evaluator.h"
#include "functions/cast.h"
#include "sources/delta/delta.h"
#include "sources/iceberg/view.h"
#include "sources/lake/lake_files.h"
#include "sources/parquet/footer.h"

static const LakeFormat *const formats[] = {&delta_format, &iceberg_format};

const LakeFormat *lake_format_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(formats); i++)
        if (name_equal_ignoring_case(name, formats[i]->name))
            return formats[i];
    return NULL;
}

Status lake_open(Ctx *ctx, SourceCache *cache, const SourceOptions *options, LakeTable **out) {
    const LakeFormat *format = lake_format_named(options->format);
    const char *path =
        options->paths.count > 0 ? options->paths.items[0] : options_get(options->options, "path");
    if (!path || options->paths.count > 1)
        return raise_bad_option(ctx, "A table in the %s format is read by one path.", format->name);
    TRY(refuse_storage_options(ctx, strstr(path, "://") ? path : "/", options->options));
    TRY(format->open(ctx, cache, path, options->options, out));
    if (options->schema && !type_same(options->schema, (*out)->schema))
        return raise_error(ctx, E_DELTA_UNSUPPORTED_SCHEMA_DURING_READ,
                           "The table has its own schema, and cannot be read with another.");
    return OK;
}

Status lake_latest(Ctx *ctx, const LakeTable *table, LakeTable **out) {
    return table->reopen
               ? table->reopen(ctx, table, out)
               : table->format->open(ctx, table->cache, table->location, table->options, out);
}

Status lake_parse_time(Ctx *ctx, const char *text, int64_t *micros) {
    const Vector *value = literal_string(ctx->arena, &type_string, str_of(text));
    TRY(cast_vector(ctx, ctx->arena, value, &type_timestamp, MODE_TRY, &value));
    value = vector_flatten(ctx->arena, value);
    if (!vector_is_valid(value, 0))
        return raise_error(ctx, E_INVALID_TIME_TRAVEL_TIMESTAMP_EXPR__OPTION,
                           "'%s' is not a timestamp.", text);
    *micros = (int64_t)vector_integer(value, 0);
    return OK;
}

Status lake_travel_options(Ctx *ctx, SettingList options, const char **version,
                           const int64_t **timestamp) {
    const char *text = options_get(options, OPTION_TIMESTAMP);
    int64_t *micros = text ? NEW_ARRAY(ctx->arena, int64_t, 1) : NULL;
    *version = options_get(options, OPTION_VERSION);
    *timestamp = micros;
    if (text && *version)
        return raise_error(ctx, E_INVALID_TIME_TRAVEL_SPEC,
                           "A table is read at a version or at a time, and not both.");
    return text ? lake_parse_time(ctx, text, micros) : OK;
}

// ---- Files

LakeTable *lake_with_files(Arena *arena, const LakeTable *table, LakeFileList files) {
    LakeTable *part = arena_copy(arena, table, sizeof *table);
    part->files = files;
    return part;
}

Status lake_count_rows(Ctx *ctx, const LakeTable *table, const LakeFile *file, int64_t *out) {
    FileInfo info = lake_file_info(file);
    Footer *footer;
    TRY(footer_get(ctx, table->cache, &info, &footer));
    *out = footer->row_count;
    return OK;
}

Status lake_skipped_rows(Ctx *ctx, const LakeTable *table, const LakeFile *file, RowSet *out) {
    int64_t size;
    TRY(lake_count_rows(ctx, table, file, &size));
    TRY(row_set_new(ctx, (size_t)size, out));
    if (file->skipped && file->skipped->size != out->size)
        return raise_changed(ctx, file->path);
    if (file->skipped)
        row_set_add_all(*out, *file->skipped);
    else if (file->deleted_count != 0)
        TRY(table->format->find_deleted(ctx, table, file, out));
    return OK;
}

// ---- Pruning

static IndexList filtered_fields(Ctx *ctx, const LakeTable *table, const LakeFilter *filter) {
    ColumnList read = {0};
    IndexList fields = {0};
    FOR_EACH (conjunct, filter->conjuncts)
        expr_collect_columns(ctx->arena, *conjunct, &read);
    FOR_EACH (keys, filter->keys)
        if (keys->filter->active)
            list_push(ctx->arena, &read, (Column){keys->column});
    for (size_t i = 0; i < MIN(table->schema->fields.count, filter->columns.count); i++)
        if (column_find(read, filter->columns.items[i].id) >= 0)
            list_push(ctx->arena, &fields, i);
    return fields;
}

static bool may_match(const LakeFilter *filter, const PartStatistics *statistics) {
    FOR_EACH (keys, filter->keys)
        if (keys->filter->active &&
            !statistics_overlap_keys(&statistics[column_find(filter->columns, keys->column)],
                                     keys->filter))
            return false;
    return statistics_judge(&(Expr){.kind = EXPR_AND, .inputs = filter->conjuncts}, filter->columns,
                            statistics) != PASSES_NONE;
}

Status lake_prune(Ctx *ctx, const LakeTable *table, const LakeFilter *filter, bool *is_wanted) {
    if (table->format->prune)
        TRY(table->format->prune(ctx, table, filter, is_wanted));
    IndexList fields = filtered_fields(ctx, table, filter);
    if (fields.count == 0)
        return OK;
    Arena *scratch = arena_create(ctx->pool);
    PartStatistics *statistics = RAW_ARRAY(ctx->arena, PartStatistics, filter->columns.count);
    for (size_t i = 0; i < table->files.count; i++) {
        const LakeFile *file = &table->files.items[i];
        if (!is_wanted[i])
            continue;
        for (size_t field = 0; field < filter->columns.count; field++)
            statistics[field] = (PartStatistics){file->row_count < 0 ? INT64_MAX : file->row_count,
                                                 {.null_count = -1}};
        arena_reset(scratch);
        table->format->describe_file(ctx, scratch, table, file, fields, statistics);
        is_wanted[i] = may_match(filter, statistics);
    }
    arena_release(scratch);
    return check_limits(ctx);
}

// One that fails for some partition tells nothing.
static Selection matching_partitions(Ctx *ctx, const LakeTable *table, const LakeFilter *filter) {
    Selection rows = {NULL, table->partitions.count};
    ColumnList columns = {0};
    FOR_EACH (name, table->partition_columns) {
        size_t field = (size_t)fields_find(ctx, table->schema->fields, *name);
        if (field >= filter->columns.count)
            return rows;
        list_push(ctx->arena, &columns, filter->columns.items[field]);
    }
    FOR_EACH (conjunct, filter->conjuncts) {
        Evaluator *evaluator;
        Selection kept = rows;
        if (rows.count > 0 && expr_reads_only(*conjunct, columns) &&
            !expr_contains(*conjunct, EXPR_SUBQUERY) && !expr_has_flag(*conjunct, RUNS_PYTHON) &&
            evaluator_new(ctx, ctx->arena, (ExprList){conjunct, 1, 1}, columns, &evaluator) == OK &&
            evaluator_filter(evaluator, &table->partitions, &kept) == OK)
            rows = kept;
    }
    return rows;
}

Status lake_files_matching(Ctx *ctx, const LakeTable *table, const LakeFilter *filter,
                           LakeFileList *out) {
    Selection rows = matching_partitions(ctx, table, filter);
    bool *is_matched = NEW_ARRAY(ctx->arena, bool, table->partitions.count);
    bool *is_wanted = NEW_ARRAY(ctx->arena, bool, table->files.count);
    for (size_t i = 0; i < rows.count; i++)
        is_matched[selection_row(rows, i)] = true;
    for (size_t i = 0; i < table->files.count; i++)
        is_wanted[i] = is_matched[table->files.items[i].partition];
    TRY(lake_prune(ctx, table, filter, is_wanted));
    *out = (LakeFileList){0};
    for (size_t i = 0; i < table->files.count; i++)
        if (is_wanted[i])
            list_push(ctx->arena, out, table->files.items[i]);
    return OK;
}
