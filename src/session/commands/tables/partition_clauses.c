#include "session/commands/tables/partition_clauses.h"
#include "analyzer/assignment.h"
#include "catalog/columns.h"
#include "eval/evaluator.h"
#include "functions/cast.h"

// A value goes by way of its text, whatever type it was written as.
static Status partition_value_text(Command *command, SpecExpr *written, const Field *column,
                                   const char **out) {
    Ctx *ctx = command->ctx;
    const Type *type = type_without_lengths(ctx->arena, column->type);
    bool is_lenient = strcmp(setting_text(ctx, "spark.sql.storeAssignmentPolicy"), "LEGACY") == 0;
    SpecExpr *typed = spec_cast(ctx->arena, spec_cast(ctx->arena, written, &type_string), type);
    typed->cast.mode = is_lenient ? SPEC_CAST_LEGACY : SPEC_CAST_ANSI;
    Expr *expr;
    const Vector *value;
    TRY(analyze_expression(ctx, &command->query->environment, typed, (ColumnList){0}, &expr));
    TRY(assign_to_column(ctx, expr, column, ASSIGN_BY_POSITION, &expr));
    TRY(evaluate_constant(ctx, expr, &value));
    TRY(print_vector(ctx, ctx->arena, value, PRINT_CAST, &value));
    *out = vector_is_valid(value, 0) ? str_copy(ctx->arena, vector_string(value, 0)) : NULL;
    return OK;
}

Status command_partition_values(Command *command, const Table *table, SpecPartitionValues given,
                                SettingList *out) {
    Ctx *ctx = command->ctx;
    FieldList fields = table_partition_fields(ctx, table);
    NameList named = {0};
    FOR_EACH (value, given) {
        if (!field_named(ctx, fields, value->column))
            return raise_error(ctx, E_PARTITIONS_NOT_FOUND, "`%s` is not a partition column of %s.",
                               value->column, full_name_text(ctx, table->name));
        list_push(ctx->arena, &named, value->column);
    }
    if (names_repeated(ctx, named))
        return raise_error(ctx, E_DUPLICATE_KEY, "The partition column `%s` is given twice.",
                           names_repeated(ctx, named));
    *out = (SettingList){0};
    FOR_EACH (field, fields) {
        ptrdiff_t index = names_find(ctx, named, field->name);
        Setting value = {.key = field->name};
        if (index < 0 || !given.items[index].value)
            continue;
        TRY(partition_value_text(command, given.items[index].value, field, &value.value));
        if (value.value && !*value.value)
            return raise_invalid(ctx, "The partition value of `%s` cannot be empty.", field->name);
        list_push(ctx->arena, out, value);
    }
    return OK;
}

Status check_values_lead(Ctx *ctx, const Table *table, SettingList values) {
    for (size_t i = 0; i < values.count; i++)
        if (strcmp(values.items[i].key, table->partition_columns.items[i]) != 0)
            return raise_invalid(ctx,
                                 "The partition column `%s` needs a value, since `%s` has one.",
                                 table->partition_columns.items[i], values.items[i].key);
    return OK;
}

Status command_whole_partition(Command *command, const Table *table, SpecPartitionValues clause,
                               SettingList *out) {
    TRY(command_partition_values(command, table, clause, out));
    if (out->count != table->partition_columns.count)
        return raise_invalid(command->ctx, "PARTITION needs a value for each of %s.",
                             names_joined(command->ctx, table->partition_columns, ", "));
    return OK;
}

Status partitions_matching(Command *command, const Table *table, SettingList values,
                           PartitionList *out) {
    PartitionList all;
    TRY(partition_list(command->ctx, command->catalog, table, &all));
    *out = (PartitionList){0};
    FOR_EACH (partition, all)
        if (partition_matches(*partition, values))
            list_push(command->ctx->arena, out, *partition);
    return OK;
}

Status raise_no_partition(Ctx *ctx, const Table *table, SettingList values) {
    return raise_error(ctx, E_PARTITIONS_NOT_FOUND, "%s has no partition %s.",
                       full_name_text(ctx, table->name), partition_folder(ctx, values));
}

Status command_require_partition(Command *command, const Table *table, SpecPartitionValues clause,
                                 Partition **out) {
    SettingList values;
    PartitionList found;
    TRY(command_whole_partition(command, table, clause, &values));
    TRY(partitions_matching(command, table, values, &found));
    if (found.count == 0)
        return raise_no_partition(command->ctx, table, values);
    *out = found.items[0];
    return OK;
}
