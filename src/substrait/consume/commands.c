// The write, update and DDL relations, which become commands.
#include "spec/command.h"
#include "spec/merge.h"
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

// ---- Deletes and updates

static SpecExpr *column_of(Arena *arena, const char *table, const char *name) {
    SpecExpr *column = spec_column(arena, name);
    column->reference.name.parts = LIST_OF(arena, NameList, table, name);
    return column;
}

// A MERGE of `rows` into the table, on all of its columns, which are their first fields. The others
// are the new values of the columns at `targets`. Without any, the rows are deleted.
static Status merge_rows(Consumer *consumer, Proto *named_table, const Type *schema, Rows rows,
                         IndexList targets, Spec **out) {
    Ctx *ctx = consumer->ctx;
    Arena *arena = consumer->arena;
    size_t width = schema->fields.count;
    if (width == 0 || rows.fields.count != width + targets.count)
        return raise_invalid(consumer, "the rows to change do not have the table's fields.");
    Plan *source = plan_project(ctx, rows.plan, exprs_of_columns(ctx, rows.fields),
                                columns_renewed(ctx, rows.fields));
    SpecMergeClause clause = {WHEN_MATCHED, targets.count > 0 ? MERGE_UPDATE : MERGE_DELETE};
    SpecExprList matches = {0};
    for (size_t i = 0; i < source->output.count; i++) {
        TRY(require_key(consumer, source->exprs.items[i]));
        source->output.items[i].name = position_name(arena, i);
        const char *name = schema->fields.items[i < width ? i : targets.items[i - width]].name;
        SpecExpr *column = column_of(arena, "target", name);
        SpecExpr *value = column_of(arena, "source", source->output.items[i].name);
        if (i < width)
            list_push(arena, &matches,
                      spec_operator(arena, "<=>", LIST_OF(arena, SpecExprList, column, value)));
        else
            list_push(arena, &clause.assignments, (SpecAssignment){column, value});
    }
    Spec *table = spec_leaf(arena, SPEC_TABLE);
    TRY(consume_table_name(consumer, named_table, &table->table.name));
    Spec *merge = spec_merge(
        arena, spec_with_alias(arena, table, "target"),
        spec_with_alias(arena, finished_spec(consumer, plan_distinct(ctx, source)), "source"),
        width > 1 ? spec_operator(arena, "and", matches) : matches.items[0]);
    list_push(arena, &merge->merge->clauses, clause);
    *out = spec_command(arena, COMMAND_CHANGE_ROWS, merge);
    return OK;
}

static Status consume_delete(Consumer *consumer, Proto *message, Spec **out) {
    const Type *schema;
    Rows rows;
    TRY(consume_schema(consumer, get_WriteRel_table_schema(message), &schema));
    TRY(consume_relation(consumer, NULL, get_WriteRel_input(message), &rows));
    return merge_rows(consumer, get_WriteRel_named_table(message), schema, rows, (IndexList){0},
                      out);
}

static Status consume_update(Consumer *consumer, Proto *message, Spec **out) {
    Ctx *ctx = consumer->ctx;
    Proto *table = get_UpdateRel_named_table(message);
    const Type *schema;
    Rows rows;
    get_UpdateRel_common(message);
    get_UpdateRel_advanced_extension(message);
    TRY(consume_schema(consumer, get_UpdateRel_table_schema(message), &schema));
    TRY(read_named_table(consumer, table, schema, &rows));
    Scope scope = {consumer, rows.fields};
    ExprList conjuncts = {0}, values = exprs_of_columns(ctx, rows.fields);
    IndexList targets = {0};
    if (proto_has(message, UpdateRel_condition))
        TRY(consume_condition(&scope, get_UpdateRel_condition(message), &conjuncts));
    ProtoList transformations = get_UpdateRel_transformations(message);
    FOR_EACH (transformation, transformations) {
        Expr *value;
        size_t target = (uint32_t)get_Transformation_column_target(*transformation);
        if (target >= schema->fields.count)
            return raise_invalid(consumer, "it updates field %zu of only %zu.", target,
                                 schema->fields.count);
        TRY(consume_value(&scope, get_Transformation_transformation(*transformation), &value));
        list_push(ctx->arena, &values, value);
        list_push(ctx->arena, &targets, target);
    }
    if (targets.count == 0)
        return raise_unknown(consumer, NULL, "transformation");
    rows.plan = plan_filter(ctx, rows.plan, conjuncts);
    rows_compute(ctx, &rows, values);
    return merge_rows(consumer, table, schema, rows, targets, out);
}

// ---- Writes and DDL

static Status consume_write(Consumer *consumer, Proto *message, Spec **out) {
    static const SaveMode modes[] = {SAVE_ERROR_IF_EXISTS, SAVE_APPEND, SAVE_OVERWRITE, SAVE_IGNORE,
                                     SAVE_ERROR_IF_EXISTS};
    int32_t operation = get_WriteRel_op(message), output = get_WriteRel_output(message);
    int32_t mode = get_WriteRel_create_mode(message);
    if (operation != WriteOp_INSERT && operation != WriteOp_CTAS && operation != WriteOp_DELETE)
        return raise_unknown_value(consumer, "WriteOp", operation);
    if (output != WriteOutput_UNSPECIFIED && output != WriteOutput_NO_OUTPUT)
        return raise_unknown_value(consumer, "WriteOutput", output);
    if (mode < 0 || mode > CreateMode_ERROR_IF_EXISTS)
        return raise_unknown_value(consumer, "CreateMode", mode);
    get_WriteRel_common(message);
    get_WriteRel_advanced_extension(message);
    if (operation == WriteOp_DELETE)
        return consume_delete(consumer, message, out);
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
    if (proto_has(message, Rel_update))
        return consume_update(consumer, get_Rel_update(message), out);
    return proto_has(message, Rel_ddl) ? consume_ddl(consumer, get_Rel_ddl(message), out) : OK;
}
