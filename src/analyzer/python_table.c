// Python table functions, their `analyze` method, and their TABLE argument.
#include "analyzer/python.h"

#include "eval/evaluator.h"
#include "sql/parser.h"
#include "types/type_json.h"

typedef struct {
    const Analyzer *analyzer;
    PythonTask *task;
    ExprList values;
    // The TABLE argument, if there is one, and how its rows are to be arranged.
    Resolved *table;
    size_t position;
    SpecExprList partition, order, selected;
    bool single_partition;
} TableCall;

static const char *function_name(const TableCall *call) {
    return call->task->uses.items[0].function->name;
}

static Status add_table(TableCall *call, const SpecExpr *spec) {
    Ctx *ctx = call->analyzer->ctx;
    if (call->table)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS,
                        "`%s` is given more than one table.", function_name(call));
    const Spec *query;
    Expr *row;
    TRY(find_subquery_spec(call->analyzer, spec, &query));
    TRY(analyze(call->analyzer, query, &call->table));
    TRY(build_whole_row(ctx, call->table, &row));
    size_t keys = spec->subquery.partition_count;
    for (size_t i = 0; i < spec->inputs.count; i++)
        list_push(ctx->arena, i < keys ? &call->partition : &call->order, spec->inputs.items[i]);
    call->single_partition = spec->subquery.single_partition;
    call->position = call->values.count;
    list_push(ctx->arena, &call->values, row);
    return OK;
}

static Status add_arguments(TableCall *call, const Scope *scope, SpecExprList arguments) {
    NameList *keywords = &call->task->uses.items[0].keywords;
    FOR_EACH (argument, arguments) {
        if (without_keyword(*argument)->kind != SPEC_EXPR_TABLE_ARGUMENT) {
            TRY(resolve_python_argument(scope, *argument, &call->values, keywords));
            continue;
        }
        TRY(add_python_keyword(scope->ctx, *argument, keywords));
        TRY(add_table(call, without_keyword(*argument)));
    }
    return OK;
}

// ---- `analyze`

// One row, with the values of the constants and NULL for the rest.
static Status describe_arguments(const TableCall *call, Batch *row, const char **options) {
    Ctx *ctx = call->analyzer->ctx;
    Text text = {ctx->arena};
    *row = batch_new(ctx->arena, call->values.count, 1, NULL);
    text_add(&text, "{\"kinds\":[");
    for (size_t i = 0; i < row->width; i++) {
        const Expr *value = call->values.items[i];
        bool is_table = call->table && i == call->position;
        bool is_constant = !is_table && expr_is_foldable(value);
        row->columns[i] = literal_null(ctx->arena, value->type);
        if (is_constant)
            TRY(evaluate_constant(ctx, value, &row->columns[i]));
        row->columns[i] = vector_retype(ctx->arena, row->columns[i], value->type);
        text_printf(&text, "%s\"%s\"", i > 0 ? "," : "",
                    is_table      ? "table"
                    : is_constant ? "constant"
                                  : "column");
    }
    text_add(&text, "]}");
    *options = text_finish(&text);
    return OK;
}

// Each is an expression, with an alias or a sort order if it has one.
static Status read_columns(Ctx *ctx, const Json *columns, SpecExprList *out) {
    FOR_EACH (column, columns->items) {
        SpecExpr *spec;
        const char *text = str_copy(ctx->arena, json_member(*column, "name")->text);
        TRY(sql_parse_expression(ctx, text, &spec));
        const Json *alias = json_member(*column, "alias");
        const Json *descending = json_member(*column, "descending");
        if (alias)
            spec = spec_alias(ctx->arena, spec, str_copy(ctx->arena, alias->text));
        if (descending) {
            SortOrder order = {.descending = descending->kind == JSON_TRUE,
                               .nulls_last =
                                   json_is(json_member(*column, "nulls_last"), JSON_TRUE)};
            spec = spec_sort_key(ctx->arena, spec, order);
        }
        list_push(ctx->arena, out, spec);
    }
    return OK;
}

static Status follow_requests(TableCall *call, const Json *answer) {
    Ctx *ctx = call->analyzer->ctx;
    const Json *partition = json_member(answer, "partition"), *order = json_member(answer, "order");
    bool single = json_is(json_member(answer, "single"), JSON_TRUE);
    bool arranges = single || partition->items.count > 0;
    if (arranges && (call->single_partition || call->partition.count > 0))
        return raise_as(ctx, EXCEPTION_ANALYSIS,
                        E_TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL,
                        "`%s` partitions its table itself, so the call must not.",
                        function_name(call));
    if ((single && partition->items.count > 0) || (!arranges && order->items.count > 0))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INVALID,
                        "The `analyze` of `%s` must ask for either withSinglePartition or "
                        "partitionBy, and for orderBy only with one of them.",
                        function_name(call));
    call->single_partition |= single;
    TRY(read_columns(ctx, partition, &call->partition));
    TRY(read_columns(ctx, order, &call->order));
    return read_columns(ctx, json_member(answer, "select"), &call->selected);
}

static Status run_analyze(TableCall *call) {
    Ctx *ctx = call->analyzer->ctx;
    PythonTask question = {"analyze", call->task->uses};
    Batch row;
    const Json *answer;
    note_fleeting(call->analyzer);
    TRY(describe_arguments(call, &row, &question.options));
    if (python_ask(ctx, &question, &row, &answer, &call->task->state) != OK)
        return blame_analysis(ctx, E_TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON,
                              "Failed to analyze the Python user defined table function");
    TRY(type_from_json(ctx, ctx->arena, json_member(answer, "schema")->text, &call->task->result));
    return follow_requests(call, answer);
}

// ---- The table's rows

// With PARTITION BY there is one row for each partition, and the argument is an array.
static Status arrange_table(TableCall *call, Plan **out) {
    Ctx *ctx = call->analyzer->ctx;
    Scope scope = scope_of(call->analyzer, CLAUSE_OTHER, call->table);
    Expr **row = &call->values.items[call->position];
    ExprList keys = {0}, order = {0};
    NamedList selected = {0};
    TRY(resolve_list(&scope, call->partition, &keys));
    TRY(resolve_list(&scope, call->order, &order));
    TRY(resolve_named_list(&scope, call->selected, &selected));
    if (selected.count > 0)
        TRY(build_struct(ctx, selected, row));
    *out = call->table->plan;
    if (order.count > 0)
        *out = plan_sort(ctx, *out, order);
    if (keys.count > 0) {
        TRY(plan_groups(ctx, *out, keys, *row, out));
        *row = expr_column(ctx, (*out)->output.items[keys.count]);
        call->task->unit = PYTHON_GROUPS;
    } else if (call->single_partition) {
        *out = plan_unary(ctx, PLAN_REPARTITION, *out);
        (*out)->repartition = (RepartitionInfo){SPREAD_COALESCE, 1};
    }
    call->task->options = arena_printf(ctx->arena, "{\"table\":%zu,\"grouped\":%s}", call->position,
                                       keys.count > 0 ? "true" : "false");
    return OK;
}

Status expand_python_table(const Scope *scope, const PythonFunction *function,
                           SpecExprList arguments, Resolved **out) {
    Ctx *ctx = scope->ctx;
    if (!python_gives_table(function))
        return raise_error(ctx, E_NOT_A_TABLE_FUNCTION, "`%s` is not a table function.",
                           function->name);
    PythonTask *task = python_task_new(ctx->arena, "table", function, (NameList){0});
    task->unit = PYTHON_PARTITION;
    TableCall call = {scope->analyzer, task};
    TRY(add_arguments(&call, scope, arguments));
    if (!task->result)
        TRY(run_analyze(&call));
    if (task->result->kind != TYPE_STRUCT)
        return raise_error(ctx, E_INVALID_SCHEMA__NON_STRUCT_TYPE,
                           "The rows of `%s` must be declared as a struct, not %s.", function->name,
                           type_sql(ctx->arena, task->result));
    if (!call.table) {
        *out = resolved_new(ctx, plan_python(ctx, plan_one_row(ctx), task, call.values));
        return OK;
    }
    Plan *input;
    TRY(arrange_table(&call, &input));
    *out = resolved_new(ctx, plan_python_only(ctx, input, task, call.values));
    return OK;
}
