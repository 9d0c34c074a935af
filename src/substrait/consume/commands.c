// The write and DDL relations, which become commands.
#include "spec/command.h"
#include "substrait/consume/consumer.h"

static Status consume_query(Consumer *consumer, Proto *relation, Proto *named_struct, Spec **out) {
    Rows rows;
    TRY(consume_relation(consumer, NULL, relation, &rows));
    const Type *schema = plan_schema(consumer->ctx, &(Plan){.output = rows.fields});
    if (named_struct)
        TRY(consume_schema(consumer, named_struct, &schema));
    Plan *plan;
    TRY(fields_plan_as(consumer, rows, schema, &plan));
    *out = finished_spec(consumer, plan);
    return OK;
}

static Status consume_write(Consumer *consumer, Proto *message, Spec **out) {
    static const SaveMode modes[] = {SAVE_ERROR_IF_EXISTS, SAVE_APPEND, SAVE_OVERWRITE, SAVE_IGNORE,
                                     SAVE_ERROR_IF_EXISTS};
    int32_t operation = get_WriteRel_op(message), output = get_WriteRel_output(message);
    int32_t mode = get_WriteRel_create_mode(message);
    if (operation != WriteOp_INSERT && operation != WriteOp_CTAS)
        return raise_unknown_value(consumer, "WriteOp", operation);
    if (output != WriteOutput_UNSPECIFIED && output != WriteOutput_NO_OUTPUT)
        return raise_unknown_value(consumer, "WriteOutput", output);
    if (mode < 0 || mode > CreateMode_ERROR_IF_EXISTS)
        return raise_unknown_value(consumer, "CreateMode", mode);
    get_WriteRel_common(message);
    get_WriteRel_advanced_extension(message);
    Spec *rows;
    TRY(consume_query(consumer, get_WriteRel_input(message), get_WriteRel_table_schema(message),
                      &rows));
    if (!proto_has(message, WriteRel_named_table))
        return raise_unknown(consumer, message, "table");
    *out = spec_command(consumer->arena,
                        operation == WriteOp_INSERT ? COMMAND_INSERT : COMMAND_SAVE_TABLE, rows);
    SpecCommand *command = (*out)->command;
    command->save.mode = modes[mode];
    command->if_not_exists = operation == WriteOp_CTAS && modes[mode] == SAVE_IGNORE;
    return consume_table_name(consumer, get_WriteRel_named_table(message), &command->name);
}

// The catalog keeps a view as SQL, so one that a plan defines lasts only for the session.
static Status consume_create(Consumer *consumer, Proto *message, bool is_view, Spec **out) {
    Arena *arena = consumer->arena;
    Proto *named_struct = get_DdlRel_table_schema(message);
    if (get_StructLiteral_fields(get_DdlRel_table_defaults(message)).count > 0)
        return raise_not_built(consumer->ctx, "DdlRel.table_defaults");
    if (is_view) {
        Spec *rows;
        TRY(consume_query(consumer, get_DdlRel_view_definition(message), named_struct, &rows));
        *out = spec_command(arena, COMMAND_CREATE_VIEW, rows);
        (*out)->command->persistence = TEMPORARY;
        return OK;
    }
    const Type *schema;
    TRY(consume_schema(consumer, named_struct, &schema));
    *out = spec_command(arena, COMMAND_CREATE_TABLE, NULL);
    FOR_EACH (field, schema->fields)
        list_push(arena, &(*out)->command->table.columns,
                  (SpecColumn){LIST_OF(arena, NameList, field->name), field->type});
    return OK;
}

static Status consume_ddl(Consumer *consumer, Proto *message, Spec **out) {
    int32_t object = get_DdlRel_object(message), operation = get_DdlRel_op(message);
    bool is_view = object == DdlObject_VIEW;
    if (!is_view && object != DdlObject_TABLE)
        return raise_unknown_value(consumer, "DdlObject", object);
    get_DdlRel_common(message);
    get_DdlRel_advanced_extension(message);
    if (operation == DdlOp_CREATE || operation == DdlOp_CREATE_OR_REPLACE) {
        TRY(consume_create(consumer, message, is_view, out));
    } else if (operation == DdlOp_DROP || operation == DdlOp_DROP_IF_EXIST) {
        proto_get_bytes(message, DdlRel_table_schema);
        *out =
            spec_command(consumer->arena, is_view ? COMMAND_DROP_VIEW : COMMAND_DROP_TABLE, NULL);
    } else {
        return raise_unknown_value(consumer, "DdlOp", operation);
    }
    if (!proto_has(message, DdlRel_named_object))
        return raise_unknown(consumer, message, "table");
    SpecCommand *command = (*out)->command;
    command->or_replace = operation == DdlOp_CREATE_OR_REPLACE;
    command->if_exists = operation == DdlOp_DROP_IF_EXIST;
    return consume_table_name(consumer, get_DdlRel_named_object(message), &command->name);
}

Status consume_command(Consumer *consumer, Proto *message, Spec **out) {
    if (proto_has(message, Rel_write))
        return consume_write(consumer, get_Rel_write(message), out);
    return proto_has(message, Rel_ddl) ? consume_ddl(consumer, get_Rel_ddl(message), out) : OK;
}
