// The messages that the package delta.tables sends, as the commands that SQL has for them.
#include "server/connect/plans/merges.h"
#include "sources/delta/properties.h"
#include "spec/command.h"
#include "sql/parser.h"

#undef PROTO_FIELDS
#define PROTO_FIELDS "server/connect/delta_fields.def"
#include "encoding/protobuf_accessors.h"

static SpecName name_of_path(Arena *arena, const char *path) {
    return (SpecName){LIST_OF(arena, NameList, "delta",
                              strchr(path, '/') ? path : arena_printf(arena, "./%s", path))};
}

static SpecName name_of_table(Arena *arena, Proto *table) {
    Proto *path = get_DeltaTable_path(table);
    return path ? name_of_path(arena, get_DeltaPath_path(path))
                : (SpecName){.text = get_DeltaTable_table_or_view_name(table)};
}

static Spec *table_spec(Arena *arena, Proto *table) {
    return spec_table(arena, name_of_table(arena, table));
}

static Spec *command_on(Arena *arena, CommandKind kind, Proto *table) {
    Spec *spec = spec_command(arena, kind, NULL);
    spec->command->name = name_of_table(arena, table);
    return spec;
}

static Status parse_columns(Translator *translator, NameList names, SpecExprList *out) {
    FOR_EACH (name, names) {
        SpecExpr *column = spec_column(translator->arena, *name);
        TRY(sql_parse_column_name(translator->ctx, *name, &column->reference.name.parts));
        list_push(translator->arena, out, column);
    }
    return OK;
}

// ---- Changing rows

static Status begin_change(Translator *translator, Proto *target, Proto *source, Proto *condition,
                           Spec **out) {
    Spec *table, *rows = NULL;
    SpecExpr *test = NULL;
    TRY(translate_relation(translator, target, &table));
    if (source)
        TRY(translate_relation(translator, source, &rows));
    if (condition)
        TRY(translate_expression(translator, condition, &test));
    *out = spec_command(translator->arena, COMMAND_CHANGE_ROWS,
                        spec_merge(translator->arena, table, rows, test));
    return OK;
}

static Status translate_change(Translator *translator, Proto *change, MergeAction action,
                               Spec **out) {
    TRY(begin_change(translator, get_DeltaChange_target(change), NULL,
                     get_DeltaChange_condition(change), out));
    return translate_clause(translator, NULL, get_DeltaChange_assignments(change),
                            (SpecMergeClause){WHEN_MATCHED, action}, spec_input(*out));
}

static Status translate_delete(Translator *translator, Proto *change, Spec **out) {
    return translate_change(translator, change, MERGE_DELETE, out);
}

static Status translate_update(Translator *translator, Proto *change, Spec **out) {
    return translate_change(translator, change, MERGE_UPDATE, out);
}

static Status translate_actions(Translator *translator, MergeCase when, ProtoList actions,
                                Spec *merge) {
    FOR_EACH (action, actions) {
        Proto *listed = when == WHEN_NOT_MATCHED ? get_DeltaAction_insert_action(*action)
                                                 : get_DeltaAction_update_action(*action);
        Proto *star = when == WHEN_NOT_MATCHED ? get_DeltaAction_insert_star_action(*action)
                                               : get_DeltaAction_update_star_action(*action);
        SpecMergeClause clause = {when, when == WHEN_NOT_MATCHED ? MERGE_INSERT : MERGE_UPDATE,
                                  .is_star = star != NULL};
        if (get_DeltaAction_delete_action(*action))
            clause = (SpecMergeClause){when, MERGE_DELETE};
        TRY(translate_clause(translator, get_DeltaAction_condition(*action),
                             get_DeltaAssignments_assignments(listed), clause, merge));
    }
    return OK;
}

static Status translate_merge(Translator *translator, Proto *message, Spec **out) {
    if (!get_DeltaMerge_source(message))
        return raise_invalid_plan(translator, "a merge has no source");
    TRY(begin_change(translator, get_DeltaMerge_target(message), get_DeltaMerge_source(message),
                     get_DeltaMerge_condition(message), out));
    Spec *merge = spec_input(*out);
    merge->merge->evolves_schema = get_DeltaMerge_with_schema_evolution(message);
    TRY(translate_actions(translator, WHEN_MATCHED, get_DeltaMerge_matched_actions(message),
                          merge));
    TRY(translate_actions(translator, WHEN_NOT_MATCHED, get_DeltaMerge_not_matched_actions(message),
                          merge));
    return translate_actions(translator, WHEN_NOT_MATCHED_BY_SOURCE,
                             get_DeltaMerge_not_matched_by_source_actions(message), merge);
}

// ---- Other relations

static Status translate_scan(Translator *translator, Proto *message, Spec **out) {
    *out = table_spec(translator->arena, get_DeltaNaming_table(message));
    return OK;
}

static Status translate_history(Translator *translator, Proto *message, Spec **out) {
    *out = command_on(translator->arena, COMMAND_DESCRIBE_HISTORY, get_DeltaNaming_table(message));
    return OK;
}

static Status translate_detail(Translator *translator, Proto *message, Spec **out) {
    *out = command_on(translator->arena, COMMAND_DESCRIBE_DETAIL, get_DeltaNaming_table(message));
    return OK;
}

static Status translate_is_delta(Translator *translator, Proto *message, Spec **out) {
    *out = spec_command(translator->arena, COMMAND_IS_DELTA_TABLE, NULL);
    (*out)->command->location = get_IsDeltaTable_path(message);
    return OK;
}

static Status translate_convert(Translator *translator, Proto *message, Spec **out) {
    Arena *arena = translator->arena;
    const Type *partitions = type_struct(arena, (FieldList){0});
    *out = spec_command(arena, COMMAND_CONVERT_TO_DELTA, NULL);
    (*out)->command->name.text = get_ConvertToDelta_identifier(message);
    if (proto_has(message, ConvertToDelta_partition_schema_string))
        TRY(sql_parse_schema(translator->ctx, get_ConvertToDelta_partition_schema_string(message),
                             &partitions));
    else if (proto_has(message, ConvertToDelta_partition_schema_struct))
        TRY(translate_type(translator, get_ConvertToDelta_partition_schema_struct(message),
                           &partitions));
    FOR_EACH (field, partitions->fields)
        list_push(arena, &(*out)->command->table.columns,
                  (SpecColumn){LIST_OF(arena, NameList, field->name), field->type});
    return OK;
}

static Status translate_restore(Translator *translator, Proto *message, Spec **out) {
    Arena *arena = translator->arena;
    Spec *past = table_spec(arena, get_RestoreTable_table(message));
    if (proto_has(message, RestoreTable_timestamp))
        past->table.timestamp = spec_string(arena, get_RestoreTable_timestamp(message));
    else
        past->table.version = spec_literal(
            arena, literal_integer(arena, &type_bigint, get_RestoreTable_version(message)));
    *out = spec_command(arena, COMMAND_RESTORE, past);
    (*out)->command->name = past->table.name;
    return OK;
}

static Status translate_optimize(Translator *translator, Proto *message, Spec **out) {
    *out = command_on(translator->arena, COMMAND_OPTIMIZE, get_OptimizeTable_table(message));
    NameList filters = get_OptimizeTable_partition_filters(message);
    FOR_EACH (filter, filters) {
        SpecExpr *condition;
        TRY(sql_parse_expression(translator->ctx, *filter, &condition));
        list_push(translator->arena, &(*out)->exprs, condition);
    }
    return parse_columns(translator, get_OptimizeTable_zorder_columns(message),
                         &(*out)->command->table.cluster_by);
}

// ---- Commands

static Status translate_vacuum(Translator *translator, Proto *message, Spec **out) {
    Arena *arena = translator->arena;
    *out = command_on(arena, COMMAND_VACUUM, get_VacuumTable_table(message));
    if (proto_has(message, VacuumTable_retention_hours))
        list_push(arena, &(*out)->exprs,
                  spec_literal(arena, literal_double(arena, &type_double,
                                                     get_VacuumTable_retention_hours(message))));
    return OK;
}

static Status translate_upgrade(Translator *translator, Proto *message, Spec **out) {
    Arena *arena = translator->arena;
    *out = command_on(arena, COMMAND_SET_PROPERTIES, get_UpgradeProtocol_table(message));
    (*out)->command->properties =
        LIST_OF(arena, SettingList,
                {PROPERTY_READER_VERSION,
                 arena_printf(arena, "%d", get_UpgradeProtocol_reader_version(message))},
                {PROPERTY_WRITER_VERSION,
                 arena_printf(arena, "%d", get_UpgradeProtocol_writer_version(message))});
    return OK;
}

static Status translate_add_feature(Translator *translator, Proto *message, Spec **out) {
    Arena *arena = translator->arena;
    *out = command_on(arena, COMMAND_SET_PROPERTIES, get_AddFeature_table(message));
    (*out)->command->properties =
        LIST_OF(arena, SettingList,
                {arena_printf(arena, PREFIX_FEATURE "%s", get_AddFeature_feature_name(message)),
                 "supported"});
    return OK;
}

static Status add_column(Translator *translator, Proto *message, SpecColumnList *columns) {
    SpecColumn column = {LIST_OF(translator->arena, NameList, get_DeltaColumn_name(message)),
                         .not_null = !get_DeltaColumn_nullable(message)};
    TRY(translate_type(translator, get_DeltaColumn_data_type(message), &column.type));
    if (proto_has(message, DeltaColumn_comment))
        column.comment = get_DeltaColumn_comment(message);
    if (proto_has(message, DeltaColumn_generated_always_as))
        column.generated.text = get_DeltaColumn_generated_always_as(message);
    list_push(translator->arena, columns, column);
    return OK;
}

static Status translate_create(Translator *translator, Proto *message, Spec **out) {
    enum { MODE_CREATE = 1, MODE_IF_NOT_EXISTS, MODE_REPLACE, MODE_CREATE_OR_REPLACE };
    int32_t mode = get_CreateDeltaTable_mode(message);
    const char *name = get_CreateDeltaTable_table_name(message),
               *location = get_CreateDeltaTable_location(message);
    if (mode < MODE_CREATE || mode > MODE_CREATE_OR_REPLACE || (!*name && !*location))
        return raise_invalid_plan(
            translator,
            "a Delta table is to be made without a mode, or with neither a name nor a location");
    *out = spec_command(translator->arena, COMMAND_CREATE_TABLE, NULL);
    SpecCommand *command = (*out)->command;
    command->name = *name ? (SpecName){.text = name} : name_of_path(translator->arena, location);
    command->location = *location ? location : NULL;
    command->comment =
        proto_has(message, CreateDeltaTable_comment) ? get_CreateDeltaTable_comment(message) : NULL;
    command->properties = translate_options(translator, get_CreateDeltaTable_properties(message));
    command->if_not_exists = mode == MODE_IF_NOT_EXISTS;
    command->or_replace = mode >= MODE_REPLACE;
    command->table = (SpecTableDefinition){.format = "delta", .replace_only = mode == MODE_REPLACE};
    ProtoList columns = get_CreateDeltaTable_columns(message);
    FOR_EACH (column, columns)
        TRY(add_column(translator, *column, &command->table.columns));
    TRY(parse_columns(translator, get_CreateDeltaTable_partitioning_columns(message),
                      &command->table.partitioning));
    return parse_columns(translator, get_CreateDeltaTable_clustering_columns(message),
                         &command->table.cluster_by);
}

// ---- Choosing

static const struct {
    const char *message;
    Proto *(*get)(Proto *message);
    RelationTranslation *translate;
} translations[] = {
    {"DeltaRelation", get_DeltaRelation_scan, translate_scan},
    {"DeltaRelation", get_DeltaRelation_describe_history, translate_history},
    {"DeltaRelation", get_DeltaRelation_describe_detail, translate_detail},
    {"DeltaRelation", get_DeltaRelation_convert_to_delta, translate_convert},
    {"DeltaRelation", get_DeltaRelation_restore_table, translate_restore},
    {"DeltaRelation", get_DeltaRelation_is_delta_table, translate_is_delta},
    {"DeltaRelation", get_DeltaRelation_delete_from_table, translate_delete},
    {"DeltaRelation", get_DeltaRelation_update_table, translate_update},
    {"DeltaRelation", get_DeltaRelation_merge_into_table, translate_merge},
    {"DeltaRelation", get_DeltaRelation_optimize_table, translate_optimize},
    {"DeltaCommand", get_DeltaCommand_vacuum_table, translate_vacuum},
    {"DeltaCommand", get_DeltaCommand_upgrade_table_protocol, translate_upgrade},
    {"DeltaCommand", get_DeltaCommand_create_delta_table, translate_create},
    {"DeltaCommand", get_DeltaCommand_add_feature_support, translate_add_feature},
};

static Status translate_packed(Translator *translator, const char *expected, Proto *any,
                               Spec **out) {
    const char *url = get_Any_type_url(any);
    if (!str_ends_with(str_of(url),
                       str_of(arena_printf(translator->arena, "/delta.connect.%s", expected))))
        return raise_not_built(translator->ctx, "The extension `%s`", url);
    Proto *packed = proto_open(translator->reader, expected, get_Any_value(any));
    for (size_t i = 0; i < COUNT_OF(translations); i++) {
        Proto *message =
            strcmp(translations[i].message, expected) == 0 ? translations[i].get(packed) : NULL;
        if (message)
            return translations[i].translate(translator, message, out);
    }
    return proto_refuse(translator->ctx, packed);
}

Status translate_delta_relation(Translator *translator, Proto *any, Spec **out) {
    return translate_packed(translator, "DeltaRelation", any, out);
}

Status translate_delta_command(Translator *translator, Proto *any, Spec **out) {
    return translate_packed(translator, "DeltaCommand", any, out);
}
