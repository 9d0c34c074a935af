// Appending to a lake table, and overwriting it.
#include "analyzer/lake_rows.h"
#include "plan/rewrite.h"
#include "session/commands/cache.h"
#include "session/commands/iceberg/iceberg.h"
#include "session/commands/lake/lake.h"
#include "session/commands/tables/partition_clauses.h"
#include "sql/parser.h"

#include <inttypes.h>

// ---- Small parts

FileTotals totals_of_written(WrittenFileList files) {
    FileTotals totals = {(int64_t)files.count};
    FOR_EACH (file, files) {
        totals.rows += file->row_count;
        totals.bytes += file->size;
    }
    return totals;
}

FileTotals totals_of_listed(LakeFileList files) {
    uint64_t rows = 0, bytes = 0; // a log may state anything
    FOR_EACH (file, files) {
        rows += (uint64_t)MAX(file->row_count, 0);
        bytes += (uint64_t)file->size;
    }
    return (FileTotals){(int64_t)files.count, (int64_t)rows, (int64_t)bytes};
}

void add_metric(Ctx *ctx, LakeChange *change, const char *name, int64_t value) {
    list_push(ctx->arena, &change->metrics,
              (Setting){name, arena_printf(ctx->arena, "%" PRId64, value)});
}

Status lake_scan(Ctx *ctx, const LakeTable *table, LakeFileList files, Plan **out) {
    // Passing over a file that is then removed would lose its rows.
    LakeTable *part = lake_with_files(ctx->arena, table, files);
    part->options = LIST_OF(ctx->arena, SettingList, {"ignoreCorruptFiles", "false"},
                            {"ignoreMissingFiles", "false"});
    TableSource *source;
    TRY(lake_source(ctx, part, &source));
    *out = source_plan(ctx, source, table->location);
    return OK;
}

typedef struct {
    const char *location;
    size_t *count;
} Search;

static Status look_at_scan(Rewriter *rewriter, Plan **slot) {
    const Search *search = rewriter->state;
    const LakeTable *lake = source_lake((*slot)->scan.source);
    *search->count += lake && strcmp(lake->location, search->location) == 0;
    return OK;
}

Status count_scans_of(Ctx *ctx, Plan **plan, const LakeTable *table, size_t *out) {
    *out = 0;
    return rewrite_plan(&(Rewriter){ctx, BIT(PLAN_SCAN), .on_plan = look_at_scan,
                                    .state = &(Search){table->location, out}},
                        plan);
}

Status lake_commit(Command *command, const LakeTable *table, const LakeChange *change) {
    TRY(table->format->commit(command->ctx, table, change));
    return refresh_path_readers(command, table->location);
}

// ---- Data files

typedef struct {
    Ctx *ctx;
    DataWrite *write;
    ExprList values;
    ColumnList output;
} Checks;

static Status add_check(Checks *checks, Expr *holds, Condition condition, const char *message) {
    Ctx *ctx = checks->ctx;
    if (holds->type->kind != TYPE_BOOLEAN)
        return raise_error(ctx, E_DELTA_NON_BOOLEAN_CHECK_CONSTRAINT,
                           "The condition \"%s\" must be a BOOLEAN.", holds->label);
    Expr *complaint = expr_literal(ctx, literal_string(ctx->arena, &type_string, str_of(message)));
    list_push(ctx->arena, &checks->write->checks, (RowCheck){checks->values.count, condition});
    list_push(ctx->arena, &checks->values,
              expr_case(ctx, LIST_OF(ctx->arena, ExprList, holds, expr_null(ctx, &type_string),
                                     complaint)));
    list_push(ctx->arena, &checks->output, column_new("_violation", &type_string, true));
    return OK;
}

static Status add_checks(Command *command, const LakeTable *table, SpecExpr *must_match,
                         Plan **rows, DataWrite *write) {
    Ctx *ctx = command->ctx;
    FieldList fields = table->schema->fields;
    ColumnList columns = {(*rows)->output.items, fields.count, fields.count};
    Checks checks = {ctx, write, exprs_of_columns(ctx, (*rows)->output),
                     list_clone(ctx->arena, (*rows)->output)};
    SettingList rules = list_clone(ctx->arena, table->checks);
    Expr *holds;
    for (size_t i = 0; i < fields.count; i++)
        if (lake_generation(table, i))
            list_push(ctx->arena, &rules,
                      (Setting){"Generated Column",
                                arena_printf(ctx->arena, "%s <=> (%s\n)",
                                             name_in_backticks(ctx, fields.items[i].name),
                                             lake_generation(table, i))});
    FOR_EACH (rule, rules) {
        TRY(analyze_kept_sql(ctx, rule->value, columns, &holds));
        TRY(add_check(&checks, holds, E_DELTA_VIOLATE_CONSTRAINT_WITH_VALUES,
                      arena_printf(ctx->arena, "CHECK constraint %s %s violated by a row.",
                                   rule->key, holds->label)));
    }
    if (must_match && table->format->checks_replacements &&
        table->format->checks_replacements(ctx)) {
        TRY(analyze_expression(ctx, &command->query->environment, must_match, columns, &holds));
        TRY(add_check(&checks, holds, E_DELTA_REPLACE_WHERE_MISMATCH,
                      arena_printf(ctx->arena,
                                   "A row that is written does not meet the condition %s of the "
                                   "rows that it replaces.",
                                   holds->label)));
    }
    write->required = table->schema;
    if (write->checks.count > 0)
        *rows = plan_project(ctx, *rows, checks.values, checks.output);
    return OK;
}

static DataWrite usual_write(Ctx *ctx, const LakeTable *table, FileWrite asked) {
    DataWrite write = {table->location,
                       asked.options,
                       .key_names = table->partition_columns,
                       .null_violation = table->format->null_violation,
                       .joins_partitions = asked.joins_partitions,
                       .most_file_rows = asked.most_file_rows};
    FieldList fields = table->schema->fields, stored = {0};
    FOR_EACH (name, table->partition_columns)
        list_push(ctx->arena, &write.key_inputs,
                  (size_t)(field_named(ctx, fields, *name) - fields.items));
    for (size_t i = 0; i < fields.count; i++) {
        if (names_find(ctx, table->partition_columns, fields.items[i].name) >= 0)
            continue;
        list_push(ctx->arena, &write.stored_inputs, i);
        list_push(ctx->arena, &stored, table->stored->fields.items[i]);
    }
    write.stored = type_struct(ctx->arena, stored);
    return write;
}

Status lake_write_files(Command *command, const LakeTable *table, Plan *rows, FileWrite asked,
                        WrittenFileList *files) {
    Ctx *ctx = command->ctx;
    DataWrite write = usual_write(ctx, table, asked);
    WrittenFileList *written = NEW_ARRAY(ctx->arena, WrittenFileList, 1);
    TRY(table->format->prepare_write(ctx, table, asked.is_change_data, &rows, &write));
    if (!asked.is_change_data)
        TRY(add_checks(command, table, asked.must_match, &rows, &write));
    TRY(data_write_plan(ctx, &write, rows, written, &rows));
    TRY(query_collect(command->query, rows, &(Batch){0}));
    list_extend(ctx->arena, files, *written);
    return OK;
}

// ---- Writes

Status lake_merges_schema(Ctx *ctx, const LakeTable *table, SettingList options, bool *out) {
    *out = table->format->grows_unasked(ctx, table, false);
    return options_get_flag(ctx, options, "mergeSchema", out);
}

static Status fit_schema(Ctx *ctx, const Plan *rows, const LakeWrite *write,
                         const LakeTable **table) {
    const Type *given = plan_schema(ctx, rows), *merged;
    LakeTable *evolved;
    bool merges;
    TRY(check_distinct_columns(ctx, field_names(ctx, given->fields)));
    TRY(lake_merges_schema(ctx, *table, write->options, &merges));
    TRY(schema_merged(ctx, (*table)->schema, given, !write->refuses_casts, &merged));
    if (merged == (*table)->schema)
        return OK;
    if (!merges)
        return raise_error(ctx, (*table)->format->extra_columns,
                           "A schema mismatch detected: the table has %s, and the data %s. Set the "
                           "option mergeSchema to add columns.",
                           type_sql(ctx->arena, (*table)->schema), type_sql(ctx->arena, given));
    TRY((*table)->format->evolve(ctx, *table, merged, &evolved));
    *table = evolved;
    return OK;
}

static Status fit_rows(Ctx *ctx, const LakeTable *table, Plan **rows) {
    FieldList fields = table->schema->fields, given = plan_schema(ctx, *rows)->fields;
    ExprList values = {NEW_ARRAY(ctx->arena, Expr *, fields.count), fields.count, fields.count};
    for (size_t i = 0; i < fields.count; i++) {
        const Field *found = field_named(ctx, given, fields.items[i].name);
        if (found)
            TRY(assign_filling(ctx, table,
                               expr_column(ctx, (*rows)->output.items[found - given.items]),
                               &fields.items[i], &values.items[i]));
    }
    TRY(complete_row(ctx, table, table->schema, values.items));
    *rows = plan_project(ctx, *rows, values, columns_of_schema(ctx, table->schema));
    return OK;
}

LakeOperation lake_write_operation(const Ctx *ctx, bool overwrites, SettingList options) {
    if (!overwrites)
        return LAKE_APPEND;
    bool is_dynamic =
        write_overwrite_mode(ctx, options) == WRITE_OVERWRITE_DYNAMIC &&
        (options_get(options, "partitionOverwriteMode") || !options_get(options, "replaceWhere"));
    return is_dynamic ? LAKE_OVERWRITE_PARTITIONS : LAKE_OVERWRITE;
}

static Status find_replaced(Ctx *ctx, const LakeWrite *write, SpecExpr **out) {
    const char *text = options_get(write->options, "replaceWhere");
    TRY(options_refuse(ctx, write->options, "replaceOn", ""));
    TRY(options_refuse(ctx, write->options, "replaceUsing", ""));
    *out = write->replace_where;
    if (!text || write->operation == LAKE_APPEND)
        return OK;
    if (write->operation == LAKE_OVERWRITE_PARTITIONS || *out || write->replaced)
        return raise_error(ctx, E_DELTA_REPLACE_WHERE_WITH_DYNAMIC_PARTITION_OVERWRITE,
                           "replaceWhere does not go with another way of saying what to replace.");
    return sql_parse_expression(ctx, text, out);
}

static LakeChange change_of_write(Ctx *ctx, const LakeTable *table, const LakeWrite *write) {
    LakeChange change = {write->operation, .options = write->options, .records_progress = true,
                         .label = write->label, .parameters = write->parameters};
    if (!change.label) {
        change.label = "WRITE";
        change.parameters =
            LIST_OF(ctx->arena, SettingList,
                    {"mode", write->operation == LAKE_APPEND ? "Append" : "Overwrite"},
                    {"partitionBy", json_of_names(ctx, table->partition_columns)});
    }
    return change;
}

Status lake_write(Command *command, const LakeTable *table, Plan *rows, const LakeWrite *write) {
    Ctx *ctx = command->ctx;
    LakeChange change = change_of_write(ctx, table, write);
    SpecExpr *condition;
    bool is_applied = false;
    size_t own_scans;
    if (table->format->has_applied)
        TRY(table->format->has_applied(ctx, table, write->options, &is_applied));
    if (is_applied)
        return OK;
    TRY(find_replaced(ctx, write, &condition));
    TRY(count_scans_of(ctx, &rows, table, &own_scans));
    TRY(fit_schema(ctx, rows, write, &table));
    TRY(fit_rows(ctx, table, &rows));
    if (condition)
        TRY(lake_replace_rows(command, table, condition, rows, &change));
    else
        TRY(lake_write_files(command, table, rows, (FileWrite){write->options}, &change.added));
    bool replaces_all = write->operation == LAKE_OVERWRITE && !condition;
    if (replaces_all)
        change.removed = (write->replaced ? write->replaced : table)->files;
    if (replaces_all || own_scans > 0)
        change.read = NEW_ARRAY(ctx->arena, LakeFilter, 1);
    FileTotals added = totals_of_written(change.added);
    add_metric(ctx, &change, "numFiles", added.files);
    add_metric(ctx, &change, "numOutputRows", added.rows);
    add_metric(ctx, &change, "numOutputBytes", added.bytes);
    return lake_commit(command, table, &change);
}

// NULL if there are no values.
static SpecExpr *partition_condition(Ctx *ctx, const Type *schema, SettingList values) {
    Arena *arena = ctx->arena;
    SpecExprList tests = {0};
    FOR_EACH (value, values) {
        SpecExpr *text = value->value ? spec_string(arena, value->value)
                                      : spec_literal(arena, literal_null(arena, &type_string));
        SpecExpr *typed =
            spec_cast(arena, text, field_named(ctx, schema->fields, value->key)->type);
        list_push(
            arena, &tests,
            spec_operator(arena, "<=>",
                          LIST_OF(arena, SpecExprList, spec_column(arena, value->key), typed)));
    }
    return tests.count > 1   ? spec_operator(arena, "and", tests)
           : tests.count > 0 ? tests.items[0]
                             : NULL;
}

Status lake_insert(Command *command, const Table *table, Plan *rows, SettingList static_partition) {
    Ctx *ctx = command->ctx;
    SpecInsert *insert = arena_copy(ctx->arena, &command->asked->insert, sizeof *insert);
    if (table->iceberg)
        TRY(external_settle_insert(command, static_partition.count > 0, insert));
    LakeWrite write = {lake_write_operation(ctx, insert->overwrite, insert->options),
                       insert->replace_where, insert->options};
    if (command->asked->if_not_exists)
        return raise_invalid(ctx,
                             "IF NOT EXISTS is only for the partitions of a table of plain files.");
    if (insert->replace_where || insert->replaces_partitions)
        write.operation = insert->replace_where ? LAKE_OVERWRITE : LAKE_OVERWRITE_PARTITIONS;
    else if (write.operation == LAKE_OVERWRITE)
        write.replace_where = partition_condition(ctx, table->schema, static_partition);
    return lake_write(command, table->lake, rows, &write);
}

Status command_truncate_lake(Command *command, const LakeTable *table) {
    if (command->asked->partition.count > 0)
        return raise_error(command->ctx, E_DELTA_TRUNCATE_TABLE_PARTITION_NOT_SUPPORTED,
                           "Use DELETE to remove the rows of a partition.");
    LakeChange change = {LAKE_DELETE, .removed = table->files,
                         .read = NEW_ARRAY(command->ctx->arena, LakeFilter, 1),
                         .label = "TRUNCATE"};
    add_metric(command->ctx, &change, "numRemovedFiles", (int64_t)table->files.count);
    return lake_commit(command, table, &change);
}

Status command_show_lake_partitions(Command *command, const LakeTable *table) {
    Ctx *ctx = command->ctx;
    Arena *arena = ctx->arena;
    SettingList values;
    Plan *scan;
    if (table->partition_columns.count == 0)
        return raise_invalid(ctx, "%s has no partition columns.", table->location);
    TRY(command_partition_values(
        command, table_of_lake(ctx, (FullName){table->format->name, table->location}, table),
        command->asked->partition, &values));
    TRY(lake_scan(ctx, table, table->files, &scan));
    Spec *spec = spec_plan(arena, scan);
    if (values.count > 0)
        spec = spec_unary(
            arena, SPEC_FILTER, spec,
            LIST_OF(arena, SpecExprList, partition_condition(ctx, table->schema, values)));
    SpecExprList columns = spec_columns(arena, table->partition_columns);
    spec = spec_unary(arena, SPEC_DISTINCT, spec_unary(arena, SPEC_PROJECT, spec, columns),
                      (SpecExprList){0});
    return analyze_relation(ctx, &command->query->environment, spec, &command->result);
}
