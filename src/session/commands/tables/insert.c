// INSERT into a table.
#include "session/commands/tables/insert.h"
#include "analyzer/assignment.h"
#include "analyzer/lake_rows.h"
#include "base/hash.h"
#include "catalog/columns.h"
#include "session/commands/cache.h"
#include "session/commands/lake/lake.h"
#include "session/commands/tables/partition_clauses.h"
#include "sources/delta/delta.h"
#include "sql/parser.h"
#include "storage/storage.h"

static Status default_of(Ctx *ctx, const Field *field, SpecExpr **out) {
    const char *text = metadata_get(ctx, field->metadata, METADATA_DEFAULT);
    SpecExpr *value = spec_literal(ctx->arena, literal_null(ctx->arena, &type_void));
    if (text)
        TRY(sql_parse_expression(ctx, text, &value));
    *out = spec_cast(ctx->arena, value, field->type);
    return OK;
}

// ---- The keyword DEFAULT

static bool spec_is_default(const SpecExpr *expr) {
    if (expr->kind != SPEC_EXPR_COLUMN)
        return false;
    NameList parts = expr->reference.name.parts;
    return parts.count == 1 && name_equal_ignoring_case(parts.items[0], "default");
}

static Status check_has_no_default(Ctx *ctx, const SpecExpr *expr) {
    if (spec_is_default(expr))
        return raise_at(ctx, expr->origin, E_DEFAULT_PLACEMENT_INVALID,
                        "DEFAULT must stand alone, and not be part of an expression.");
    FOR_EACH (input, expr->inputs)
        TRY(check_has_no_default(ctx, *input));
    return OK;
}

static Status fill_list(Command *command, FieldList targets, SpecExprList *values) {
    *values = list_clone(command->ctx->arena, *values);
    for (size_t i = 0; i < MIN(values->count, targets.count); i++) {
        const SpecExpr *value = values->items[i];
        if (spec_is_default(value->kind == SPEC_EXPR_ALIAS ? spec_expr_input(value, 0) : value))
            TRY(default_of(command->ctx, &targets.items[i], &values->items[i]));
        else
            TRY(check_has_no_default(command->ctx, value));
    }
    return OK;
}

// Only in the outermost VALUES or select list. Specs are shared, so it changes copies.
static Status fill_defaults(Command *command, FieldList targets, Spec **slot) {
    Arena *arena = command->ctx->arena;
    Spec *spec = *slot = arena_copy(arena, *slot, sizeof **slot);
    switch (spec->kind) {
    case SPEC_VALUES:
        spec->exprs = list_clone(arena, spec->exprs);
        FOR_EACH (row, spec->exprs) {
            *row = arena_copy(arena, *row, sizeof **row);
            TRY(fill_list(command, targets, &(*row)->inputs));
        }
        return OK;
    case SPEC_PROJECT: return fill_list(command, targets, &spec->exprs);
    case SPEC_ALIAS:
    case SPEC_TO_DF:
    case SPEC_LIMIT:
    case SPEC_OFFSET:
    case SPEC_SORT:
    case SPEC_WITH:
        TRY(check_limits(command->ctx));
        spec->inputs = list_clone(arena, spec->inputs);
        return fill_defaults(command, targets, &spec->inputs.items[spec->inputs.count - 1]);
    default: return OK;
    }
}

// A column or a variable named `default` comes first, so the keyword is tried only after that.
Status analyze_with_defaults(Command *command, Spec *query, FieldList targets, Plan **out) {
    Ctx *ctx = command->ctx;
    const Environment *environment = &command->query->environment;
    command->query->reads = (Reads){0};
    if (analyze_relation(ctx, environment, query, out) == OK)
        return OK;
    if (ctx->error.condition != E_UNRESOLVED_COLUMN__WITH_SUGGESTION &&
        ctx->error.condition != E_UNRESOLVED_COLUMN__WITHOUT_SUGGESTION)
        return FAILED;
    TRY(fill_defaults(command, targets, &query));
    return analyze_relation(ctx, environment, query, out);
}

// ---- Matching the query's columns to the table's

typedef struct {
    const Table *table;
    SettingList static_partition;
    FieldList targets; // the field for each of the query's columns
    bool by_name;
    bool as_listed; // nested fields are matched as under a list of columns
} Matching;

static bool has_static_value(const Matching *matching, const char *column) {
    FOR_EACH (value, matching->static_partition)
        if (strcmp(value->key, column) == 0)
            return true;
    return false;
}

static Status target_listed(Ctx *ctx, Matching *matching, NameList listed) {
    FieldList fields = matching->table->schema->fields;
    TRY(check_distinct_columns(ctx, listed));
    FOR_EACH (name, listed) {
        const Field *field = field_named(ctx, fields, *name);
        if (!field && matching->by_name)
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_INCOMPATIBLE_DATA_FOR_TABLE__EXTRA_COLUMNS,
                            "%s has no column `%s`.", full_name_text(ctx, matching->table->name),
                            *name);
        if (!field)
            return raise_no_column(ctx, matching->table, (NameList){name, 1});
        if (has_static_value(matching, field->name))
            return raise_error(ctx, E_STATIC_PARTITION_COLUMN_IN_INSERT_COLUMN_LIST,
                               "The column `%s` has a value in the PARTITION clause already.",
                               *name);
        list_push(ctx->arena, &matching->targets, *field);
    }
    return OK;
}

static void target_all(Ctx *ctx, Matching *matching) {
    FOR_EACH (field, matching->table->schema->fields)
        if (!has_static_value(matching, field->name))
            list_push(ctx->arena, &matching->targets, *field);
}

static Status target_by_name(Ctx *ctx, Matching *matching, const Plan *rows) {
    NameList names = field_names(ctx, plan_schema(ctx, rows)->fields);
    size_t width = matching->table->schema->fields.count;
    if (names_repeated(ctx, names) && names.count <= width)
        return raise_as(ctx, EXCEPTION_ANALYSIS,
                        E_INCOMPATIBLE_DATA_FOR_TABLE__AMBIGUOUS_COLUMN_NAME,
                        "The query has two columns named `%s`.", names_repeated(ctx, names));
    if (names.count <= width)
        return target_listed(ctx, matching, names);
    target_all(ctx, matching); // and there will be too few
    return OK;
}

// Once one listed column needs a cast, Delta casts them all, and a cast goes by position.
static bool casts_by_position(Ctx *ctx, const Matching *matching, const Plan *rows) {
    if (!matching->table->lake || matching->table->lake->format != &delta_format)
        return false;
    for (size_t i = 0; i < MIN(rows->output.count, matching->targets.count); i++)
        if (listed_column_needs_cast(ctx->arena, rows->output.items[i].type,
                                     &matching->targets.items[i]))
            return true;
    return false;
}

static Status value_for_field(Command *command, const Matching *matching, const Plan *rows,
                              const Field *field, Expr **out) {
    Ctx *ctx = command->ctx;
    const Field *target = field_named(ctx, matching->targets, field->name);
    if (target) {
        Expr *value = expr_column(ctx, rows->output.items[target - matching->targets.items]);
        if (matching->as_listed)
            return assign_to_listed_column(ctx, value, field, out);
        return assign_to_column(ctx, value, field,
                                lake_assignment_rules(matching->table->lake, matching->by_name),
                                out);
    }
    const char *text = pairs_get(matching->static_partition, field->name);
    const Type *type = type_without_lengths(ctx->arena, field->type);
    SpecExpr *value = spec_literal(ctx->arena, literal_null(ctx->arena, type));
    if (text)
        value = spec_cast(ctx->arena, spec_string(ctx->arena, text), type);
    else if (!has_static_value(matching, field->name))
        TRY(default_of(ctx, field, &value));
    TRY(analyze_expression(ctx, &command->query->environment, value, (ColumnList){0}, out));
    return assign_to_column(ctx, *out, field, ASSIGN_BY_POSITION, out);
}

static Status project_rows(Command *command, const Matching *matching, Plan **rows) {
    Ctx *ctx = command->ctx;
    size_t given = (*rows)->output.count, wanted = matching->targets.count;
    if (given != wanted)
        return raise_error(ctx,
                           given > wanted ? E_INSERT_COLUMN_ARITY_MISMATCH__TOO_MANY_DATA_COLUMNS
                                          : E_INSERT_COLUMN_ARITY_MISMATCH__NOT_ENOUGH_DATA_COLUMNS,
                           "The rows have %zu columns, but %s takes %zu here: %s.", given,
                           full_name_text(ctx, matching->table->name), wanted,
                           names_joined(ctx, field_names(ctx, matching->targets), ", "));
    ExprList values = {0};
    ColumnList output = {0};
    FOR_EACH (field, matching->table->schema->fields) {
        const LakeTable *lake = matching->table->lake;
        if (lake &&
            lake_generation(lake, (size_t)(field - matching->table->schema->fields.items)) &&
            !field_named(ctx, matching->targets, field->name) &&
            !has_static_value(matching, field->name))
            continue;
        Expr *value;
        TRY(value_for_field(command, matching, *rows, field, &value));
        Column column = column_new(field->name, value->type, value->nullable);
        column.metadata = field_as_read(ctx, *field).metadata;
        list_push(ctx->arena, &values, value);
        list_push(ctx->arena, &output, column);
    }
    *rows = plan_project(ctx, *rows, values, output);
    return OK;
}

Status rows_for_table(Command *command, const Table *table, bool by_name, Plan **rows) {
    Matching matching = {.table = table, .by_name = by_name};
    if (by_name)
        TRY(target_by_name(command->ctx, &matching, *rows));
    else
        target_all(command->ctx, &matching);
    return project_rows(command, &matching, rows);
}

// ---- Writing

Status check_not_read(Command *command, const Table *table) {
    FOR_EACH (read, command->query->reads.tables)
        if ((*read)->location && table->location && strcmp((*read)->location, table->location) == 0)
            return raise_as(command->ctx, EXCEPTION_ANALYSIS, E_UNSUPPORTED_OVERWRITE__TABLE,
                            "%s cannot be overwritten by a query that reads it.",
                            full_name_text(command->ctx, table->name));
    return OK;
}

// Rows are written under the table's folder, even for a partition that is kept elsewhere.
static Status move_to_own_location(Transaction *transaction, const Table *table,
                                   const Partition *partition, bool replaces) {
    Ctx *ctx = transaction->ctx;
    const char *written = path_join(ctx, table->location, partition->name);
    FileInfoList files = {0};
    if (!partition->location || strcmp(partition->location, written) == 0)
        return OK;
    if (replaces)
        TRY(transaction_empty_folder(transaction, partition->location));
    TRY(storage_make_folder(ctx, written));
    TRY(storage_list(ctx, written, &files));
    FOR_EACH (file, files)
        TRY(transaction_move_folder(transaction, file->path,
                                    path_join(ctx, partition->location, path_name(file->path))));
    return transaction_remove_folder(transaction, written);
}

// The table is read again, since another session may have changed it during the write.
static Status record_write(Command *command, FullName name, WriteMode mode,
                           SettingList static_partition, PartitionList written) {
    Ctx *ctx = command->ctx;
    Transaction *transaction = &command->transaction;
    Table *table;
    PartitionList known;
    TRY(command_begin(command));
    TRY(table_find(ctx, command->catalog, name, &table));
    if (!table)
        return raise_no_relation(ctx, full_name_parts(ctx, name));
    TRY(partition_list(ctx, command->catalog, table, &known));
    Map is_written = {ctx->arena};
    FOR_EACH (partition, written)
        *map_slot(&is_written, str_of((*partition)->name)) = partition;
    FOR_EACH (partition, known) {
        Partition **slot = map_get(&is_written, str_of((*partition)->name));
        if (slot) {
            TRY(move_to_own_location(transaction, table, *partition, mode != WRITE_APPEND));
            (*partition)->statistics = (SettingList){0};
            *slot = *partition;
        } else if (mode == WRITE_OVERWRITE && partition_matches(*partition, static_partition)) {
            TRY(transaction_remove_folder(transaction, partition_location(ctx, table, *partition)));
            TRY(partition_forget(transaction, table, *partition));
        }
    }
    FOR_EACH (partition, written)
        if (table_is_partitioned(table)) // see table_follow_folders
            TRY(partition_save(transaction, table, *partition));
    table->statistics = (SettingList){0};
    return table_save(transaction, table);
}

static Status table_insert(Command *command, const Table *table, Plan *rows, bool overwrite,
                           SettingList static_partition, SettingList options) {
    Ctx *ctx = command->ctx;
    SettingList all_options = list_clone(ctx->arena, table->options);
    list_extend(ctx->arena, &all_options, options);
    bool is_static = static_partition.count == table->partition_columns.count;
    WriteMode mode = !overwrite  ? WRITE_APPEND
                     : is_static ? WRITE_OVERWRITE
                                 : write_overwrite_mode(ctx, all_options);
    if (mode == WRITE_OVERWRITE && table->location)
        TRY(check_not_read(command, table));
    PartitionList written = {0};
    TRY(table_write(command->query, table, rows, mode, static_partition, options, &written));
    refresh_table_readers(command, table);
    if (is_static && table_is_partitioned(table) && written.count == 0)
        list_push(ctx->arena, &written, partition_new(ctx, static_partition));
    if (!table->name.database || (!table_is_partitioned(table) && table->statistics.count == 0))
        return OK;
    return record_write(command, table->name, mode, static_partition, written);
}

static Status match_partition_clause(Command *command, Matching *matching) {
    const Table *table = matching->table;
    SpecPartitionValues clause = command->asked->partition;
    TRY(command_partition_values(command, table, clause, &matching->static_partition));
    if (table->lake)
        return OK;
    if (clause.count > 0 && clause.count != table->partition_columns.count)
        return raise_invalid(command->ctx, "PARTITION must name all the partition columns: %s.",
                             names_joined(command->ctx, table->partition_columns, ", "));
    return check_values_lead(command->ctx, table, matching->static_partition);
}

// A temporary view of files takes rows as a table does.
static Status find_writable(Command *command, Table **out) {
    Ctx *ctx = command->ctx;
    Target target;
    TRY(command_require_target(command, command->asked->name, &target));
    const Spec *files = target.temporary ? target.temporary->files : NULL;
    const char *path = files ? options_get(files->read.options, "path") : NULL;
    if (!path && !(files && format_is_database(files->read.format))) {
        TRY(command_require_table(command, out));
        return table_follow_folders(command->query, out);
    }
    Plan *scan;
    TRY(analyze_relation(ctx, &command->query->environment, files, &scan));
    *out = NEW(ctx->arena, Table, .name.name = target.name.name, .schema = plan_schema(ctx, scan),
               .format = files->read.format, .is_external = true, .options = files->read.options);
    if (scan->kind == PLAN_SCAN && source_lake(scan->scan.source))
        *out = table_of_lake(ctx, (*out)->name, source_lake(scan->scan.source));
    if (scan->kind == PLAN_SCAN)
        (*out)->partition_columns = scan->scan.source->partition_columns;
    return path ? path_resolve(ctx, path, &(*out)->location) : OK;
}

// A lake table may grow by the columns that a query has after its own, and may generate its last.
static Status target_extra_columns(Ctx *ctx, const SpecInsert *insert, const Plan *rows,
                                   Table *table, Matching *matching) {
    FieldList given = plan_schema(ctx, rows)->fields,
              fields = list_clone(ctx->arena, table->schema->fields);
    bool grows;
    TRY(lake_merges_schema(ctx, table->lake, insert->options, &grows));
    if (insert->by_name || insert->columns.count > 0)
        return OK;
    for (size_t last = fields.count;
         matching->targets.count > given.count && lake_generation(table->lake, --last);)
        matching->targets.count -= !has_static_value(matching, fields.items[last].name);
    for (size_t i = matching->targets.count; grows && i < given.count; i++) {
        list_push(ctx->arena, &fields, given.items[i]);
        list_push(ctx->arena, &matching->targets, given.items[i]);
    }
    table->schema = type_struct(ctx->arena, fields);
    return check_distinct_columns(ctx, field_names(ctx, fields));
}

// As in Spark, a DataFrameWriter's options do not reach the files: they must stay readable by the
// table's. The mode is heeded, since ignoring it would delete partitions.
static SettingList options_for_files(Ctx *ctx, const SpecInsert *insert) {
    SettingList options = {0};
    FOR_EACH (option, insert->options)
        if (!insert->is_from_writer ||
            name_equal_ignoring_case(option->key, "partitionOverwriteMode"))
            list_push(ctx->arena, &options, *option);
    return options;
}

Status command_insert(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecInsert *insert = &command->asked->insert;
    Table *table;
    TRY(find_writable(command, &table));
    if (table->iceberg)
        TRY(table_open_lake(command->query, table, insert->options));
    if (insert->is_write_to && !table->lake)
        return raise_invalid(ctx,
                             "writeTo cannot change %s, which is made of plain files. Use "
                             "write.insertInto or write.saveAsTable.",
                             table->name.name);
    if (insert->replace_where && !table->lake)
        return raise_invalid(ctx, "A table of plain files does not allow REPLACE WHERE.");
    Matching matching = {.table = table, .by_name = insert->by_name};
    TRY(match_partition_clause(command, &matching));
    if (insert->columns.count > 0)
        TRY(target_listed(ctx, &matching, insert->columns));
    else if (!insert->by_name)
        target_all(ctx, &matching);

    Plan *rows;
    TRY(analyze_with_defaults(command, spec_input(command->spec), matching.targets, &rows));
    if (table->lake && insert->by_name && matching.static_partition.count == 0)
        return lake_insert(command, table, rows, (SettingList){0});
    matching.as_listed = insert->columns.count > 0 && !casts_by_position(ctx, &matching, rows);
    if (table->lake)
        TRY(target_extra_columns(ctx, insert, rows, table, &matching));
    if (insert->by_name)
        TRY(target_by_name(ctx, &matching, rows));
    TRY(project_rows(command, &matching, &rows));
    if (table->lake)
        return lake_insert(command, table, rows, matching.static_partition);
    if (!insert->is_from_writer)
        TRY(table_add_options(ctx, table, insert->options));
    PartitionList existing = {0};
    if (command->asked->if_not_exists)
        TRY(partitions_matching(command, table, matching.static_partition, &existing));
    return existing.count > 0
               ? OK
               : table_insert(command, table, rows, insert->overwrite, matching.static_partition,
                              options_for_files(ctx, insert));
}

Status command_multi_insert(Command *command) {
    Plan *nothing;
    FOR_EACH (insert, command->spec->inputs)
        TRY(command_run(command->query, *insert, &nothing));
    return OK;
}
