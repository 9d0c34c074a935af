// OPTIMIZE, VACUUM and RESTORE.
#include "analyzer/lake_rows.h"
#include "base/hash.h"
#include "session/commands/cache.h"
#include "session/commands/definitions.h"
#include "session/commands/delta/delta.h"
#include "sql/parser.h"
#include "types/number_text.h"
#include "vector/compare.h"

#include <inttypes.h>

// ---- OPTIMIZE

typedef LIST(LakeFileList *) FileGroups;

static Status choose_files(Command *command, const LakeTable *table, LakeFileList *out) {
    Ctx *ctx = command->ctx;
    LakeFilter filter = {columns_of_schema(ctx, table->schema)};
    FOR_EACH (spec, command->spec->exprs) {
        Expr *condition;
        ColumnList read = {0};
        TRY(analyze_expression(ctx, &command->query->environment,
                               spec_cast(ctx->arena, *spec, &type_boolean), filter.columns,
                               &condition));
        expr_collect_columns(ctx->arena, condition, &read);
        FOR_EACH (column, read)
            if (names_find(ctx, table->partition_columns, column->name) < 0)
                return raise_error(ctx, E_DELTA_NON_PARTITION_COLUMN_REFERENCE,
                                   "OPTIMIZE chooses by partition columns, and `%s` is not one.",
                                   column->name);
        list_push(ctx->arena, &filter.conjuncts, condition);
    }
    return lake_files_matching(ctx, table, &filter, out);
}

// Every OPTIMIZE of a clustered table rewrites all of it, as FULL asks.
static Status check_clustering(Command *command, const LakeTable *table) {
    Ctx *ctx = command->ctx;
    if (delta_clustering(ctx, table).count == 0)
        return command->asked->is_full
                   ? raise_error(ctx, E_DELTA_OPTIMIZE_FULL_NOT_SUPPORTED,
                                 "OPTIMIZE FULL needs a table that has CLUSTER BY columns.")
                   : OK;
    if (command->spec->exprs.count > 0)
        return raise_error(ctx, E_DELTA_CLUSTERING_WITH_PARTITION_PREDICATE,
                           "OPTIMIZE of a clustered table takes no WHERE.");
    if (command->asked->table.cluster_by.count > 0)
        return raise_error(ctx, E_DELTA_CLUSTERING_WITH_ZORDER_BY,
                           "OPTIMIZE of a clustered table takes no ZORDER BY.");
    return OK;
}

static Status find_order(Command *command, const LakeTable *table, NameList *out) {
    Ctx *ctx = command->ctx;
    ColumnPaths paths = command->asked->table.cluster_by.count > 0 ? (ColumnPaths){0}
                                                                   : delta_clustering(ctx, table);
    FOR_EACH (column, command->asked->table.cluster_by) {
        NameList path;
        TRY(command_resolve_name(command, (*column)->reference.name, &path));
        list_push(ctx->arena, &paths, path);
    }
    FOR_EACH (path, paths) {
        if (!field_at_path(ctx, table->schema, *path))
            return raise_error(ctx, E_DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST,
                               "There is no column %s to order by.", name_quoted(ctx, *path));
        if (names_find(ctx, table->partition_columns, path->items[0]) >= 0)
            return raise_error(ctx, E_DELTA_ZORDERING_ON_PARTITION_COLUMN,
                               "%s is a partition column, which ZORDER does not take.",
                               name_quoted(ctx, *path));
        list_push(ctx->arena, out, name_quoted(ctx, *path));
    }
    return OK;
}

static FileGroups group_by_partition(Ctx *ctx, const LakeTable *table, LakeFileList files,
                                     int64_t size_limit) {
    const Batch *values = &table->partitions;
    const View *keys =
        values->width > 0 && files.count > 0
            ? vector_encode_keys(ctx->arena, values->columns, NULL, values->width, values->count)
            : NULL;
    Map by_key = {ctx->arena};
    FileGroups groups = {0};
    FOR_EACH (file, files) {
        if (file->size >= size_limit && file->deleted_count <= file->row_count / 20)
            continue;
        LakeFileList **group =
            (LakeFileList **)map_slot(&by_key, keys ? view_str(&keys[file->partition]) : STR(""));
        if (!*group)
            list_push(ctx->arena, &groups, *group = NEW_ARRAY(ctx->arena, LakeFileList, 1));
        list_push(ctx->arena, *group, *file);
    }
    return groups;
}

// The key takes a bit from each column's rank in turn, so that rows which are near in it are near
// in every column.
static Status sort_by_z_value(Command *command, NameList columns, Plan **rows) {
    Ctx *ctx = command->ctx;
    Arena *arena = ctx->arena;
    size_t count = MIN(columns.count, 62), bits = MIN(62 / count, 16),
           width = (*rows)->output.count;
    SpecExprList ranks = LIST_OF(arena, SpecExprList, spec_star(arena));
    Text key = {arena};
    SpecExpr *expr;
    text_add(&key, count == 1 ? columns.items[0] : "0");
    for (size_t i = 0; count > 1 && i < count; i++) {
        TRY(sql_parse_expression(ctx,
                                 arena_printf(arena,
                                              "bigint(percent_rank() OVER (ORDER BY %s) * %" PRIu64
                                              ") AS `z rank %zu`",
                                              columns.items[i], BIT(bits) - 1, i),
                                 &expr));
        list_push(arena, &ranks, expr);
        for (size_t bit = 0; bit < bits; bit++)
            text_printf(&key, " | shiftleft(`z rank %zu` & %" PRIu64 ", %zu)", i, BIT(bit),
                        bit * (count - 1) + count - 1 - i);
    }
    TRY(sql_parse_expression(ctx, text_finish(&key), &expr));
    Spec *spec = spec_unary(arena, SPEC_PROJECT, spec_plan(arena, *rows), ranks);
    spec = spec_unary(arena, SPEC_SORT, spec,
                      LIST_OF(arena, SpecExprList, spec_sort_key(arena, expr, (SortOrder){0})));
    TRY(analyze_relation(ctx, &command->query->environment, spec, rows));
    *rows = plan_keep_columns(ctx, *rows, (ColumnList){(*rows)->output.items, width, width});
    return OK;
}

static Status compact(Command *command, const LakeTable *table, LakeFileList files, NameList order,
                      LakeChange *change) {
    Ctx *ctx = command->ctx;
    int64_t count = 0, more,
            most_bytes =
                MAX(setting_integer(ctx, "spark.databricks.delta.optimize.maxFileSize"), 1);
    FOR_EACH (file, files) {
        TRY(lake_count_rows(ctx, table, file, &more));
        count += more;
    }
    int64_t parts = (totals_of_listed(files).bytes - 1) / most_bytes + 1;
    Plan *rows;
    TRY(lake_scan(ctx, table, files, &rows));
    if (order.count > 0)
        TRY(sort_by_z_value(command, order, &rows));
    list_extend(ctx->arena, &change->removed, files);
    return lake_write_files(command, table, rows,
                            (FileWrite){.joins_partitions = true,
                                        .most_file_rows = (size_t)(count / MAX(parts, 1) + 1)},
                            &change->added);
}

static void put_sizes(Text *out, const char *key, LakeFileList files) {
    FileTotals totals = totals_of_listed(files);
    int64_t least = INT64_MAX, most = 0;
    FOR_EACH (file, files) {
        least = MIN(least, file->size);
        most = MAX(most, file->size);
    }
    json_write_key(out, key);
    text_add(out, "{\"avg\":");
    text_add_double(out, (double)totals.bytes / (double)MAX(totals.files, 1));
    if (files.count > 0) {
        json_put_integer(out, "min", least);
        json_put_integer(out, "max", most);
    }
    json_put_integer(out, "totalFiles", totals.files);
    json_put_integer(out, "totalSize", totals.bytes);
    text_push(out, '}');
}

static Status report_optimized(Command *command, const LakeTable *table, const LakeChange *change,
                               size_t considered, int64_t partitions) {
#define SIZES "STRUCT<min BIGINT, max BIGINT, avg DOUBLE, totalFiles BIGINT, totalSize BIGINT>"
    Ctx *ctx = command->ctx;
    LakeFileList added = {0};
    FOR_EACH (file, change->added)
        list_push(ctx->arena, &added, (LakeFile){.size = file->size});
    Text row = {ctx->arena};
    text_push(&row, '{');
    json_put_name(&row, "path", path_uri(ctx, table->location));
    text_add(&row, ",\"metrics\":{");
    json_put_integer(&row, "numFilesAdded", (int64_t)added.count);
    json_put_integer(&row, "numFilesRemoved", (int64_t)change->removed.count);
    put_sizes(&row, "filesAdded", added);
    put_sizes(&row, "filesRemoved", change->removed);
    json_put_integer(&row, "partitionsOptimized", partitions);
    json_put_integer(&row, "totalConsideredFiles", (int64_t)considered);
    json_put_integer(&row, "totalFilesSkipped", (int64_t)(considered - change->removed.count));
    json_put_integer(&row, "startTimeMs", ctx->started_at / 1000);
    json_put_integer(&row, "endTimeMs", clock_epoch_microseconds() / 1000);
    text_add(&row, "}}");
    return result_from_json(command,
                            "path STRING, metrics STRUCT<numFilesAdded BIGINT, numFilesRemoved "
                            "BIGINT, filesAdded " SIZES ", filesRemoved " SIZES
                            ", partitionsOptimized BIGINT, totalConsideredFiles BIGINT, "
                            "totalFilesSkipped BIGINT, startTimeMs BIGINT, endTimeMs BIGINT>",
                            LIST_OF(ctx->arena, NameList, text_finish(&row)));
}

Status delta_optimize(Command *command, const LakeTable *table) {
    Ctx *ctx = command->ctx;
    LakeFileList files;
    NameList order = {0};
    TRY(check_clustering(command, table));
    TRY(choose_files(command, table, &files));
    TRY(find_order(command, table, &order));
    LakeChange change = {
        LAKE_REARRANGE, .label = "OPTIMIZE",
        .parameters = LIST_OF(ctx->arena, SettingList, {"zOrderBy", json_of_names(ctx, order)})};
    int64_t partitions = 0,
            size_limit = order.count > 0
                             ? INT64_MAX
                             : setting_integer(ctx, "spark.databricks.delta.optimize.minFileSize");
    FileGroups groups = group_by_partition(ctx, table, files, size_limit);
    FOR_EACH (group, groups) {
        if ((*group)->count == 1 && (*group)->items->deleted_count == 0 && order.count == 0)
            continue;
        TRY(compact(command, table, **group, order, &change));
        partitions++;
    }
    add_metric(ctx, &change, "numAddedFiles", (int64_t)change.added.count);
    add_metric(ctx, &change, "numAddedBytes", totals_of_written(change.added).bytes);
    add_metric(ctx, &change, "numRemovedFiles", (int64_t)change.removed.count);
    add_metric(ctx, &change, "numRemovedBytes", totals_of_listed(change.removed).bytes);
    TRY(lake_commit(command, table, &change));
    return report_optimized(command, table, &change, files.count, partitions);
}

// ---- VACUUM

static Status find_retention(Command *command, const LakeTable *table, int64_t *out) {
    Ctx *ctx = command->ctx;
    const Vector *value;
    TRY(property_duration(ctx, table->properties, PROPERTY_FILE_RETENTION, out));
    if (command->spec->exprs.count == 0)
        return OK;
    TRY(command_evaluate(
        command, spec_cast(ctx->arena, command->spec->exprs.items[0], &type_double), &value));
    double millis = vector_is_valid(value, 0) ? vector_double(value, 0) * MILLIS_PER_HOUR : -1;
    if (!(millis >= 0))
        return raise_error(ctx, E_DELTA_VACUUM_RETENTION_PERIOD_NEGATIVE,
                           "The hours to retain cannot be negative.");
    if (millis < (double)*out &&
        setting_flag(ctx, "spark.databricks.delta.retentionDurationCheck.enabled"))
        return raise_error(
            ctx, E_DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT,
            "The retention is shorter than the table's %" PRId64
            " hours, and could remove files that a writer or a reader still needs. If there is "
            "none, set spark.databricks.delta.retentionDurationCheck.enabled to false.",
            *out / MILLIS_PER_HOUR);
    *out = (int64_t)MIN(millis, 1e18);
    return OK;
}

// Each mark is a version of its own, as in Spark.
static Status mark_vacuum(Ctx *ctx, const LakeTable *table, const char *label, const char *metric,
                          size_t count) {
    LakeChange change = {.label = label, .is_recorded_if_empty = true};
    LakeTable *latest;
    add_metric(ctx, &change, metric, (int64_t)count);
    TRY(lake_latest(ctx, table, &latest));
    return delta_commit_actions(ctx, latest, &change, (DeltaActions){0});
}

Status delta_vacuum(Command *command, const LakeTable *table) {
    Ctx *ctx = command->ctx;
    FileInfoList garbage = {0};
    int64_t retention;
    TRY(find_retention(command, table, &retention));
    TRY(delta_find_garbage(ctx, table, retention, &garbage));
    command_add_column(command, "path", &type_string, true);
    if (command->asked->dry_run) {
        FOR_EACH (file, garbage)
            ADD_ROW(command, path_uri(ctx, file->path));
        return OK;
    }
    ADD_ROW(command, path_uri(ctx, table->location));
    TRY(mark_vacuum(ctx, table, "VACUUM START", "numFilesToDelete", garbage.count));
    TRY(storage_remove_files(ctx, garbage));
    return mark_vacuum(ctx, table, "VACUUM END", "numDeletedFiles", garbage.count);
}

// ---- RESTORE

Status delta_restore_table(Command *command, const LakeTable *table) {
    static const char *const columns[] = {"table_size_after_restore", "num_of_files_after_restore",
                                          "num_removed_files",        "num_restored_files",
                                          "removed_files_size",       "restored_files_size"};
    static const char *const keys[] = {"tableSizeAfterRestore", "numOfFilesAfterRestore",
                                       "numRemovedFiles",       "numRestoredFiles",
                                       "removedFilesSize",      "restoredFilesSize"};
    Ctx *ctx = command->ctx;
    Plan *scan;
    SettingList metrics;
    TRY(command_analyze_input(command, NULL, &scan));
    while (scan->kind != PLAN_SCAN && scan->inputs.count > 0)
        scan = plan_input(scan);
    const LakeTable *past = scan->kind == PLAN_SCAN ? source_lake(scan->scan.source) : NULL;
    if (!past || strcmp(past->location, table->location) != 0)
        return command_needs_delta(command);
    LakeChange change = {
        .label = "RESTORE",
        .parameters = LIST_OF(ctx->arena, SettingList,
                              {"version", arena_printf(ctx->arena, "%" PRId64, past->version)})};
    TRY(delta_restore(ctx, table, past, change, &metrics));
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        vector_append_integer(ctx->arena,
                              command_add_column(command, columns[i], &type_bigint, true),
                              property_integer(metrics, keys[i], 0));
    return refresh_path_readers(command, table->location);
}
