// Python functions in plans and commands.
#include "pyworker/process.h"
#include "pyworker/task.h"
#include "server/connect/plans/translate.h"

static Status keep_function(Translator *translator, PythonFunction function,
                            const PythonFunction **out) {
    *out = arena_copy(translator->arena, &function, sizeof function);
    return python_check_enabled(translator->ctx);
}

static Status read_function(Translator *translator, Proto *message, const PythonFunction **out,
                            SpecExprList *arguments) {
    Proto *python = get_InlineFunction_python_udf(message);
    if (!python)
        return message ? proto_refuse(translator->ctx, message)
                       : raise_invalid_plan(translator, "a function is missing");
    PythonFunction function = {get_InlineFunction_function_name(message),
                               get_PythonUdf_eval_type(python),
                               get_PythonUdf_command(python),
                               get_PythonUdf_python_ver(python),
                               .is_deterministic = get_InlineFunction_deterministic(message),
                               .includes = get_PythonUdf_additional_includes(python)};
    TRY(translate_type(translator, get_PythonUdf_output_type(python), &function.result));
    TRY(translate_expressions(translator, get_InlineFunction_arguments(message), arguments));
    return keep_function(translator, function, out);
}

static Status read_table_function(Translator *translator, Proto *message,
                                  const PythonFunction **out, SpecExprList *arguments) {
    Proto *python = get_InlineTableFunction_python_udtf(message);
    PythonFunction function = {get_InlineTableFunction_function_name(message),
                               get_PythonUdtf_eval_type(python), get_PythonUdtf_command(python),
                               get_PythonUdtf_python_ver(python),
                               .is_deterministic = get_InlineTableFunction_deterministic(message)};
    if (!python_gives_table(&function))
        return raise_invalid_plan(translator, "a table function is of an unknown type");
    Proto *type = get_PythonUdtf_return_type(python);
    if (type)
        TRY(translate_type(translator, type, &function.result));
    TRY(translate_expressions(translator, get_InlineTableFunction_arguments(message), arguments));
    return keep_function(translator, function, out);
}

// ---- In plans

Status translate_python_call(Translator *translator, Proto *message, SpecExpr **out) {
    *out =
        spec_call(translator->arena, get_InlineFunction_function_name(message), (SpecExprList){0});
    (*out)->call.distinct = get_InlineFunction_is_distinct(message);
    return read_function(translator, message, &(*out)->call.python, &(*out)->inputs);
}

Status translate_python_table(Translator *translator, Proto *message, Spec **out) {
    Spec *spec = *out = spec_leaf(translator->arena, SPEC_TABLE_FUNCTION);
    spec->function.name =
        spec_name_of(translator->arena, get_InlineTableFunction_function_name(message));
    return read_table_function(translator, message, &spec->function.python, &spec->exprs);
}

// The function's arguments only repeat the input's columns.
static Status translate_map(Translator *translator, Proto *input, Proto *function, Spec **out) {
    TRY(translate_above(translator, SPEC_PYTHON_MAP, input, out));
    return read_function(translator, function, &(*out)->python.function, &(SpecExprList){0});
}

static Status add_keys(Translator *translator, ProtoList keys, Spec *map) {
    map->python.groups = true;
    return translate_expressions(translator, keys, &map->python.keys[map->inputs.count - 1]);
}

Status translate_map_partitions(Translator *translator, Proto *map, Spec **out) {
    return translate_map(translator, get_MapPartitions_input(map), get_MapPartitions_func(map),
                         out);
}

Status translate_group_map(Translator *translator, Proto *map, Spec **out) {
    TRY(translate_map(translator, get_GroupMap_input(map), get_GroupMap_func(map), out));
    return add_keys(translator, get_GroupMap_grouping_expressions(map), *out);
}

Status translate_cogroup_map(Translator *translator, Proto *map, Spec **out) {
    Spec *other;
    TRY(translate_map(translator, get_CoGroupMap_input(map), get_CoGroupMap_func(map), out));
    TRY(add_keys(translator, get_CoGroupMap_input_grouping_expressions(map), *out));
    TRY(translate_relation(translator, get_CoGroupMap_other(map), &other));
    list_push(translator->arena, &(*out)->inputs, other);
    return add_keys(translator, get_CoGroupMap_other_grouping_expressions(map), *out);
}

Status translate_group_state(Translator *translator, Proto *map, Spec **out) {
    TRY(translate_map(translator, get_GroupState_input(map), get_GroupState_func(map), out));
    SpecPythonMap *python = &(*out)->python;
    python->timeout = get_GroupState_timeout_conf(map);
    python->output_mode = get_GroupState_output_mode(map);
    TRY(translate_schema_text(translator, get_GroupState_state_schema(map), &python->state));
    return add_keys(translator, get_GroupState_grouping_expressions(map), *out);
}

Status translate_foreach(Translator *translator, const char *name, Proto *message,
                         const PythonFunction **out) {
    Proto *python = get_Foreach_python_function(message);
    *out = NULL;
    if (!python)
        return message ? proto_refuse(translator->ctx, message) : OK;
    return keep_function(translator,
                         (PythonFunction){name, .command = get_PythonUdf_command(python),
                                          .version = get_PythonUdf_python_ver(python)},
                         out);
}

// ---- Registering

static Status read_data_source(Translator *translator, Proto *message, const PythonFunction **out) {
    Proto *python = get_InlineDataSource_python_data_source(message);
    PythonFunction function = {get_InlineDataSource_name(message), PYTHON_DATA_SOURCE,
                               get_PythonDataSource_command(python),
                               get_PythonDataSource_python_ver(python)};
    return keep_function(translator, function, out);
}

bool command_registers_python(Proto *command) {
    return proto_has(command, Command_register_function) ||
           proto_has(command, Command_register_table_function) ||
           proto_has(command, Command_register_data_source);
}

Status register_python(Translator *translator, Proto *command) {
    Proto *scalar = get_Command_register_function(command);
    Proto *table = get_Command_register_table_function(command);
    const PythonFunction *function;
    SpecExprList unused = {0};
    if (scalar)
        TRY(read_function(translator, scalar, &function, &unused));
    else if (table)
        TRY(read_table_function(translator, table, &function, &unused));
    else
        TRY(read_data_source(translator, get_Command_register_data_source(command), &function));
    TRY(proto_check(translator->ctx, translator->reader));
    query_register_python(translator->query, function);
    return OK;
}
