// ANALYZE. What it finds is kept for DESCRIBE; the optimizer asks the files themselves.
#include "catalog/columns.h"
#include "session/commands/cache.h"
#include "session/commands/definitions.h"
#include "session/commands/tables/partition_clauses.h"
#include "storage/listing.h"

static SpecExpr *call(Arena *arena, const char *name, SpecExpr *argument) {
    return spec_operator(arena, name, LIST_OF(arena, SpecExprList, argument));
}

// What to compute, and the key that each result gets.
typedef struct {
    Arena *arena;
    NameList keys;
    SpecExprList values;
} Measures;

static void measure(Measures *measures, const char *key, SpecExpr *value) {
    list_push(measures->arena, &measures->keys, key);
    list_push(measures->arena, &measures->values, spec_cast(measures->arena, value, &type_string));
}

static bool is_measurable(const Type *type) {
    return type->kind >= TYPE_BOOLEAN && type->kind <= TYPE_TIMESTAMP_NTZ;
}

static SpecExpr *shown_bound(Arena *arena, const Type *type, SpecExpr *bound) {
    if (!type_is_timestamp(type))
        return bound;
    const char *pattern = type->kind == TYPE_TIMESTAMP ? "yyyy-MM-dd HH:mm:ss.SSSSSS Z"
                                                       : "yyyy-MM-dd HH:mm:ss.SSSSSS";
    return spec_operator(arena, "date_format",
                         LIST_OF(arena, SpecExprList, bound, spec_string(arena, pattern)));
}

static SpecExpr *or_else(Arena *arena, SpecExpr *value, int32_t otherwise) {
    return spec_operator(arena, "coalesce",
                         LIST_OF(arena, SpecExprList, value, spec_int(arena, otherwise)));
}

static void measure_column(Ctx *ctx, Measures *measures, const Field *field) {
    Arena *arena = ctx->arena;
    const Type *type = field->type;
    SpecExpr *column = spec_column(arena, field->name), *distinct = call(arena, "count", column);
    distinct->call.distinct = true;
    SpecExpr *average = spec_int(arena, (int32_t)layout_width(type->layout)), *longest = average;
    if (type->layout == LAYOUT_STRING) {
        int32_t usual = type->kind == TYPE_STRING ? 20 : 100; // what Spark assumes without a value
        SpecExpr *length = call(arena, "length", column);
        average = or_else(arena, call(arena, "ceil", call(arena, "avg", length)), usual);
        longest = or_else(arena, call(arena, "max", length), usual);
    } else {
        measure(measures, statistic_key(ctx, field, "min"),
                shown_bound(arena, type, call(arena, "min", column)));
        measure(measures, statistic_key(ctx, field, "max"),
                shown_bound(arena, type, call(arena, "max", column)));
    }
    measure(measures, statistic_key(ctx, field, "num_nulls"),
            call(arena, "count_if", call(arena, "isnull", column)));
    measure(measures, statistic_key(ctx, field, "distinct_count"), distinct);
    measure(measures, statistic_key(ctx, field, "avg_col_len"), average);
    measure(measures, statistic_key(ctx, field, "max_col_len"), longest);
}

static Status measure_columns(Command *command, const Table *table, Measures *measures) {
    Ctx *ctx = command->ctx;
    NameList names = command->asked->analyze.all_columns ? field_names(ctx, table->schema->fields)
                                                         : command->asked->analyze.columns;
    FOR_EACH (name, names) {
        const Field *field = field_named(ctx, table->schema->fields, *name);
        if (!field)
            return raise_error(ctx, E_COLUMN_NOT_FOUND, "There is no column `%s`.", *name);
        if (!is_measurable(field->type))
            return raise_as(ctx, EXCEPTION_ANALYSIS,
                            E_UNSUPPORTED_FEATURE__ANALYZE_UNSUPPORTED_COLUMN_TYPE,
                            "The column `%s` is %s, which has no statistics.", *name,
                            type_sql(ctx->arena, field->type));
        measure_column(ctx, measures, field);
    }
    return OK;
}

// Runs the measures over the rows that have these partition values.
static Status take_measures(Command *command, const Table *table, SettingList partition,
                            const Measures *measures, SettingList *statistics) {
    Ctx *ctx = command->ctx;
    Arena *arena = ctx->arena;
    Spec *rows = spec_table(arena, (SpecName){full_name_parts(ctx, table->name)});
    FOR_EACH (value, partition) {
        SpecExpr *column = spec_cast(arena, spec_column(arena, value->key), &type_string);
        SpecExpr *test = value->value ? spec_operator(arena, "=",
                                                      LIST_OF(arena, SpecExprList, column,
                                                              spec_string(arena, value->value)))
                                      : call(arena, "isnull", column);
        rows = spec_unary(arena, SPEC_FILTER, rows, LIST_OF(arena, SpecExprList, test));
    }
    Plan *plan;
    Batch results;
    TRY(analyze_relation(ctx, &command->query->environment,
                         spec_unary(arena, SPEC_PROJECT, rows, measures->values), &plan));
    TRY(query_collect(command->query, plan, &results));
    for (size_t i = 0; i < results.width; i++) {
        const Vector *result = results.columns[i];
        pairs_set(arena, statistics, measures->keys.items[i],
                  vector_is_valid(result, 0) ? str_copy(arena, vector_string(result, 0)) : NULL);
    }
    return OK;
}

static Status add_size(Ctx *ctx, const char *folder, int64_t *size) {
    FileInfo found;
    FileInfoList files = {0};
    TRY(storage_inspect(ctx, folder, &found));
    if (found.kind == ENTRY_FOLDER)
        TRY(storage_list_data(ctx, folder, true, &files));
    FOR_EACH (file, files)
        *size += file->size;
    return OK;
}

// Of the table or, if there is one, of the partition.
static Status gather(Command *command, Table *table, Partition *partition) {
    Ctx *ctx = command->ctx;
    SettingList values = partition ? partition->values : (SettingList){0};
    SettingList *statistics = partition ? &partition->statistics : &table->statistics;
    PartitionList covered;
    int64_t size = 0;
    TRY(partitions_matching(command, table, values, &covered));
    if (!table_is_partitioned(table))
        TRY(add_size(ctx, table->location, &size));
    FOR_EACH (each, covered)
        TRY(add_size(ctx, partition_location(ctx, table, *each), &size));
    pairs_set(ctx->arena, statistics, STATISTIC_BYTES,
              arena_printf(ctx->arena, "%lld", (long long)size));
    if (command->asked->analyze.no_scan)
        return OK;
    Measures measures = {ctx->arena};
    measure(&measures, STATISTIC_ROWS, call(ctx->arena, "count", spec_int(ctx->arena, 1)));
    TRY(measure_columns(command, table, &measures));
    return take_measures(command, table, values, &measures, statistics);
}

// The table is read again, since another session may have changed it during the scan.
static Status record(Command *command, const Table *measured, PartitionList partitions) {
    Ctx *ctx = command->ctx;
    AUTO(Transaction) transaction = {0};
    Table *table;
    TRY(transaction_begin(ctx, command->catalog, &transaction));
    TRY(table_find(ctx, command->catalog, measured->name, &table));
    if (!table || table->created_at != measured->created_at)
        return OK;
    FOR_EACH (partition, partitions) {
        PartitionList current;
        TRY(partitions_matching(command, table, (*partition)->values, &current));
        FOR_EACH (each, current) {
            (*each)->statistics = (*partition)->statistics;
            TRY(partition_save(&transaction, table, *each));
        }
    }
    table->statistics = measured->statistics;
    TRY(table_save(&transaction, table));
    return transaction_commit(&transaction);
}

static Status analyze_partitions(Command *command, Table *table) {
    SettingList values;
    PartitionList partitions;
    TRY(command_partition_values(command, table, command->asked->partition, &values));
    TRY(check_values_lead(command->ctx, table, values));
    TRY(partitions_matching(command, table, values, &partitions));
    if (partitions.count == 0 && values.count > 0)
        return raise_no_partition(command->ctx, table, values);
    FOR_EACH (partition, partitions)
        TRY(gather(command, table, *partition));
    return record(command, table, partitions);
}

static Status analyze_whole(Command *command, Table *table) {
    TRY(gather(command, table, NULL));
    return record(command, table, (PartitionList){0});
}

Status command_analyze_table(Command *command) {
    Ctx *ctx = command->ctx;
    const SpecCommand *asked = command->asked;
    bool has_columns = asked->analyze.all_columns || asked->analyze.columns.count > 0;
    Target target;
    TRY(command_require_target(command, asked->name, &target));
    if (!has_columns)
        TRY(check_not_temporary(ctx, &target));
    bool is_cached = false;
    if (target.temporary)
        TRY(target_is_cached(command, &target, &is_cached));
    if (is_cached)
        return measure_columns(command, target.table, &(Measures){ctx->arena});
    if (target.temporary || table_is_view(target.table))
        return raise_as(ctx, EXCEPTION_ANALYSIS,
                        target.temporary ? E_UNSUPPORTED_FEATURE__ANALYZE_UNCACHED_TEMP_VIEW
                                         : E_UNSUPPORTED_FEATURE__ANALYZE_VIEW,
                        "%s is a view, which has no statistics.", name_quoted(ctx, target.written));
    return asked->partition.count > 0 && !has_columns ? analyze_partitions(command, target.table)
                                                      : analyze_whole(command, target.table);
}

Status command_analyze_tables(Command *command) {
    Database *database;
    TableList tables;
    TRY(command_require_database(command, command->asked->name, &database));
    TRY(table_list(command->ctx, command->catalog, database->name, &tables));
    FOR_EACH (table, tables)
        if (!table_is_view(*table))
            TRY(analyze_whole(command, *table));
    return OK;
}
