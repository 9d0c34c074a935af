// What a DataFrameWriter or a DataFrameWriterV2 asks for.
#include "server/connect/plans/translate.h"

#include "spec/command.h"
#include "sql/parser.h"

#define raise_misuse(translator, ...)                                                              \
    raise_as((translator)->ctx, EXCEPTION_ANALYSIS, E_UNNAMED, __VA_ARGS__)

static Status command_above(Translator *translator, CommandKind kind, Proto *relation, Spec **out) {
    Spec *input;
    TRY(translate_relation(translator, relation, &input));
    *out = spec_command(translator->arena, kind, input);
    return OK;
}

static Status add_clustering(Translator *translator, NameList names, SpecTableDefinition *table) {
    table->cluster_by = spec_columns(translator->arena, names);
    for (size_t i = 0; i < names.count; i++)
        TRY(sql_parse_name(translator->ctx, names.items[i],
                           &table->cluster_by.items[i]->reference.name.parts));
    if (names.count > 0 && table->partitioning.count > 0)
        return raise_error(translator->ctx, E_SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED,
                           "clusterBy does not go with partitions.");
    if (names.count > 0 && table->bucket_count > 0)
        return raise_error(translator->ctx, E_SPECIFY_CLUSTER_BY_WITH_BUCKETING_IS_NOT_ALLOWED,
                           "clusterBy does not go with buckets.");
    return OK;
}

static Status set_buckets(Translator *translator, int64_t count, NameList columns,
                          SpecTableDefinition *table) {
    enum { MOST_BUCKETS = 100000 };
    if (count < 1 || count > MOST_BUCKETS)
        return raise_error(translator->ctx, E_INVALID_BUCKET_COUNT,
                           "A table has from 1 to %d buckets.", MOST_BUCKETS);
    table->bucket_count = count;
    table->bucket_columns = columns;
    return OK;
}

void take_path_option(Arena *arena, SpecCommand *command) {
    SettingList others = {0};
    FOR_EACH (option, command->table.options) {
        if (name_equal_ignoring_case(option->key, "path"))
            command->location = option->value;
        else
            list_push(arena, &others, *option);
    }
    command->table.options = others;
}

// ---- DataFrameWriter

static Status translate_layout(Translator *translator, Proto *write, SpecCommand *command) {
    SpecTableDefinition *table = &command->table;
    Proto *buckets = get_WriteOperation_bucket_by(write);
    command->save.partition_columns = get_WriteOperation_partitioning_columns(write);
    table->partitioning = spec_columns(translator->arena, command->save.partition_columns);
    table->bucket_sort_columns = get_WriteOperation_sort_column_names(write);
    if (buckets)
        TRY(set_buckets(translator, get_BucketBy_num_buckets(buckets),
                        get_BucketBy_bucket_column_names(buckets), table));
    else if (table->bucket_sort_columns.count > 0)
        return raise_error(translator->ctx, E_SORT_BY_WITHOUT_BUCKETING, "sortBy needs bucketBy.");
    return add_clustering(translator, get_WriteOperation_clustering_columns(write), table);
}

static Status translate_destination(Translator *translator, Proto *table, SpecCommand *command) {
    enum { SAVE_AS_TABLE = 1, INSERT_INTO };
    int32_t method = get_SaveTable_save_method(table);
    if (table && method != SAVE_AS_TABLE && method != INSERT_INTO)
        return raise_invalid_plan(translator, "a table is to be written in an unknown way");
    if (method != SAVE_AS_TABLE && command->table.bucket_count > 0)
        return raise_misuse(translator, "Only saveAsTable can follow bucketBy.");
    if (!table)
        return OK;
    command->name.text = get_SaveTable_table_name(table);
    if (method == SAVE_AS_TABLE) {
        command->kind = COMMAND_SAVE_TABLE;
        command->if_not_exists = command->save.mode == SAVE_IGNORE;
        take_path_option(translator->arena, command);
        return OK;
    }
    if (command->table.partitioning.count > 0)
        return raise_misuse(
            translator,
            "insertInto cannot follow partitionBy: the table has its partition columns already.");
    command->kind = COMMAND_INSERT;
    command->insert = (SpecInsert){.overwrite = command->save.mode == SAVE_OVERWRITE,
                                   .options = command->table.options,
                                   .is_from_writer = true};
    return OK;
}

Status translate_write(Translator *translator, Proto *write, Spec **out) {
    static const SaveMode modes[] = {SAVE_ERROR_IF_EXISTS, SAVE_APPEND, SAVE_OVERWRITE,
                                     SAVE_ERROR_IF_EXISTS, SAVE_IGNORE};
    uint32_t mode = (uint32_t)get_WriteOperation_mode(write);
    if (mode >= COUNT_OF(modes))
        return raise_invalid_plan(translator, "a write has an unknown mode");
    TRY(command_above(translator, COMMAND_SAVE, get_WriteOperation_input(write), out));
    SpecCommand *command = (*out)->command;
    command->table.format = spec_format(unless_empty(get_WriteOperation_source(write)));
    command->table.options = translate_options(translator, get_WriteOperation_options(write));
    command->location =
        proto_has(write, WriteOperation_path) ? get_WriteOperation_path(write) : NULL;
    command->save.mode = modes[mode];
    TRY(translate_layout(translator, write, command));
    return translate_destination(translator, get_WriteOperation_table(write), command);
}

// ---- DataFrameWriterV2

static bool is_bucketing(const SpecExpr *part) {
    if (part->kind != SPEC_EXPR_CALL || part->inputs.count != 2 ||
        strcmp(part->call.name.parts.items[0], "bucket") != 0)
        return false;
    const SpecExpr *count = spec_expr_input(part, 0), *column = spec_expr_input(part, 1);
    return count->kind == SPEC_EXPR_LITERAL && type_is_integral(count->literal->type) &&
           column->kind == SPEC_EXPR_COLUMN && column->reference.name.parts.count == 1;
}

static Status translate_partitioning(Translator *translator, ProtoList messages,
                                     SpecTableDefinition *table) {
    SpecExprList parts = {0};
    TRY(translate_expressions(translator, messages, &parts));
    FOR_EACH (part, parts) {
        if (table->bucket_count == 0 && is_bucketing(*part)) {
            TRY(set_buckets(translator,
                            (int64_t)vector_integer(spec_expr_input(*part, 0)->literal, 0),
                            spec_expr_input(*part, 1)->reference.name.parts, table));
            continue;
        }
        list_push(translator->arena, &table->partitioning, *part);
        table->parts_after_buckets += table->bucket_count > 0;
    }
    return OK;
}

enum {
    MODE_CREATE = 1,
    MODE_OVERWRITE,
    MODE_OVERWRITE_PARTITIONS,
    MODE_APPEND,
    MODE_REPLACE,
    MODE_CREATE_OR_REPLACE
};

static Status translate_insertion(Translator *translator, Proto *write, int32_t mode,
                                  SpecCommand *command) {
    command->kind = COMMAND_INSERT;
    command->insert =
        (SpecInsert){.by_name = true,
                     .is_write_to = true,
                     .replaces_partitions = mode == MODE_OVERWRITE_PARTITIONS,
                     .options = translate_options(translator, get_WriteOperationV2_options(write))};
    // These describe a table that is to be made, and Spark passes over them here too.
    get_WriteOperationV2_provider(write);
    translate_options(translator, get_WriteOperationV2_table_properties(write));
    TRY(translate_partitioning(translator, get_WriteOperationV2_partitioning_columns(write),
                               &command->table));
    return mode == MODE_OVERWRITE
               ? translate_expression(translator, get_WriteOperationV2_overwrite_condition(write),
                                      &command->insert.replace_where)
               : OK;
}

Status translate_write_to(Translator *translator, Proto *write, Spec **out) {
    int32_t mode = get_WriteOperationV2_mode(write);
    if (mode < MODE_CREATE || mode > MODE_CREATE_OR_REPLACE)
        return raise_invalid_plan(translator, "a write has an unknown mode");
    TRY(command_above(translator, COMMAND_CREATE_TABLE, get_WriteOperationV2_input(write), out));
    SpecCommand *command = (*out)->command;
    command->name.text = get_WriteOperationV2_table_name(write);
    if (mode != MODE_CREATE && mode < MODE_REPLACE)
        return translate_insertion(translator, write, mode, command);
    command->or_replace = mode != MODE_CREATE;
    command->properties =
        translate_options(translator, get_WriteOperationV2_table_properties(write));
    command->table = (SpecTableDefinition){
        .format = spec_format(unless_empty(get_WriteOperationV2_provider(write))),
        .options = translate_options(translator, get_WriteOperationV2_options(write)),
        .replace_only = mode == MODE_REPLACE};
    take_path_option(translator->arena, command);
    TRY(translate_partitioning(translator, get_WriteOperationV2_partitioning_columns(write),
                               &command->table));
    return add_clustering(translator, get_WriteOperationV2_clustering_columns(write),
                          &command->table);
}
