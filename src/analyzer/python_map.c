// mapInPandas, applyInPandas and their relatives: Python functions of partitions and of groups.
#include "analyzer/python.h"

#include "analyzer/streams.h"
#include "eval/bind.h"
#include "eval/python.h"

Plan *plan_python(Ctx *ctx, Plan *input, const PythonTask *task, ExprList arguments) {
    Plan *plan = plan_unary(ctx, PLAN_GENERATE, input);
    plan->exprs = LIST_OF(ctx->arena, ExprList, python_generator(ctx, task, arguments));
    FOR_EACH (field, task->result->fields) {
        Column column = column_new(field->name, field->type, field->nullable);
        column.metadata = field->metadata;
        list_push(ctx->arena, &plan->output, column);
    }
    return plan;
}

Plan *plan_python_only(Ctx *ctx, Plan *input, const PythonTask *task, ExprList arguments) {
    Plan *plan = plan_python(ctx, input, task, arguments);
    return plan_keep_columns(ctx, plan, plan_added_columns(plan));
}

Status build_whole_row(Ctx *ctx, const Resolved *input, Expr **out) {
    NamedList fields = {0};
    FOR_EACH (attribute, input->attributes) {
        Column column = (*attribute)->column;
        list_push(ctx->arena, &fields, {expr_column(ctx, column), column.name});
    }
    return build_struct(ctx, fields, out);
}

static ColumnList columns_to_hold(Ctx *ctx, ExprList exprs) {
    ColumnList columns = {0};
    FOR_EACH (expr, exprs)
        list_push(ctx->arena, &columns, column_new((*expr)->label, (*expr)->type, true));
    return columns;
}

static Plan *plan_computed(Ctx *ctx, Plan *input, ExprList keys, ExprList values) {
    ExprList exprs = list_clone(ctx->arena, keys);
    list_extend(ctx->arena, &exprs, values);
    return plan_project(ctx, input, exprs, columns_to_hold(ctx, exprs));
}

// The input has the keys, and then the values.
static Status collect_groups(Ctx *ctx, Plan *input, size_t key_count, Plan **out) {
    ExprList exprs = exprs_of_columns(ctx, input->output), order = {0};
    for (size_t i = key_count; i < exprs.count; i++)
        TRY(bind_call(ctx, "collect_list", LIST_OF(ctx->arena, ExprList, exprs.items[i]),
                      &exprs.items[i]));
    *out = plan_aggregate(ctx, input, exprs, key_count, columns_to_hold(ctx, exprs));
    for (size_t i = 0; i < key_count; i++) {
        Expr *key = expr_column(ctx, (*out)->output.items[i]);
        TRY(check_sort_key(ctx, key));
        list_push(ctx->arena, &order, expr_sort_key(ctx, key, (SortOrder){0}));
    }
    if (order.count > 0)
        *out = plan_sort(ctx, *out, order);
    return OK;
}

Status plan_groups(Ctx *ctx, Plan *input, ExprList keys, Expr *row, Plan **out) {
    Plan *rows = plan_computed(ctx, input, keys, LIST_OF(ctx->arena, ExprList, row));
    return collect_groups(ctx, rows, keys.count, out);
}

typedef struct {
    Resolved *input;
    ExprList keys;
    Expr *row;
} Side;

static Status analyze_side(const Analyzer *analyzer, const Spec *spec, size_t index, Side *side) {
    *side = (Side){0};
    TRY(analyze(analyzer, spec->inputs.items[index], &side->input));
    if (spec->python.timeout)
        side->input = stateful_input(analyzer->ctx, side->input);
    Scope scope = scope_of(analyzer, CLAUSE_GROUP_BY, side->input);
    TRY(resolve_list(&scope, spec->python.keys[index], &side->keys));
    return build_whole_row(analyzer->ctx, side->input, &side->row);
}

// Each side's rows go in a column of their own, which is NULL in the rows of the other.
static Status plan_cogroups(Ctx *ctx, Side left, Side right, Plan **out) {
    Arena *arena = ctx->arena;
    if (left.keys.count != right.keys.count)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "Cogroup keys must have same size: %zu != %zu", left.keys.count,
                        right.keys.count);
    for (size_t i = 0; i < left.keys.count; i++) {
        ExprList pair = LIST_OF(arena, ExprList, left.keys.items[i], right.keys.items[i]);
        TRY(bind_common_type(ctx, "cogroup", pair));
        left.keys.items[i] = pair.items[0];
        right.keys.items[i] = pair.items[1];
    }
    ExprList lefts = LIST_OF(arena, ExprList, left.row, expr_null(ctx, right.row->type));
    ExprList rights = LIST_OF(arena, ExprList, expr_null(ctx, left.row->type), right.row);
    PlanList sides =
        LIST_OF(arena, PlanList, plan_computed(ctx, left.input->plan, left.keys, lefts),
                plan_computed(ctx, right.input->plan, right.keys, rights));
    Plan *both = plan_union(ctx, sides, columns_to_hold(ctx, sides.items[0]->exprs));
    return collect_groups(ctx, both, left.keys.count, out);
}

static Status describe_state(Ctx *ctx, const SpecPythonMap *map, StreamMark *mark) {
    static const char *const timeouts[] = {"NoTimeout", "ProcessingTimeTimeout",
                                           "EventTimeTimeout"};
    while (mark->timeout < TIMEOUT_EVENT_TIME &&
           !name_equal_ignoring_case(map->timeout, timeouts[mark->timeout]))
        mark->timeout++;
    if (!name_equal_ignoring_case(map->timeout, timeouts[mark->timeout]))
        return raise_bad_option(ctx, "Invalid string for GroupStateTimeout: %s.", map->timeout);
    mark->python = map->function;
    mark->updates = name_equal_ignoring_case(map->output_mode, "update");
    if (!mark->updates && !name_equal_ignoring_case(map->output_mode, "append"))
        return raise_bad_option(ctx, "The output mode of the function should be append or update.");
    TRY(resolve_type(ctx, map->state, &mark->state));
    if (!mark->state || mark->state->kind != TYPE_STRUCT)
        return raise_error(ctx, E_INVALID_SCHEMA__NON_STRUCT_TYPE, "A state must be a struct.");
    mark->state = type_as_nullable(ctx->arena, mark->state);
    return OK;
}

// The groups of a stream are those of each batch.
static Status mark_groups(const Analyzer *analyzer, const Spec *spec, Plan **groups) {
    Ctx *ctx = analyzer->ctx;
    StreamMark mark = {STREAM_GROUPS};
    if (!reads_stream(analyzer, *groups))
        return spec->python.timeout ? raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                                               "applyInPandasWithState is unsupported in batch "
                                               "query. Use applyInPandas instead.")
                                    : OK;
    if (spec->inputs.count > 1)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "CoGrouping with a streaming DataFrame/Dataset is not supported.");
    if (spec->python.timeout)
        TRY(describe_state(ctx, &spec->python, &mark));
    *groups = plan_with_mark(ctx, *groups, mark, (ExprList){0});
    return OK;
}

Status analyze_python_map(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const PythonFunction *function = spec->python.function;
    if (function->result->kind != TYPE_STRUCT)
        return raise_error(ctx, E_INVALID_SCHEMA__NON_STRUCT_TYPE,
                           "The rows of `%s` must be declared as a struct, not %s.", function->name,
                           type_sql(ctx->arena, function->result));
    bool groups = spec->python.groups;
    PythonTask *task =
        python_task_new(ctx->arena, groups ? "groups" : "map", function, (NameList){0});
    task->unit = groups ? PYTHON_GROUPS : PYTHON_PARTITION;
    Side left, right;
    TRY(analyze_side(analyzer, spec, 0, &left));
    Plan *input = left.input->plan;
    if (spec->inputs.count > 1) {
        TRY(analyze_side(analyzer, spec, 1, &right));
        TRY(plan_cogroups(ctx, left, right, &input));
    } else if (groups) {
        TRY(plan_groups(ctx, input, left.keys, left.row, &input));
    }
    if (groups)
        TRY(mark_groups(analyzer, spec, &input));
    ExprList arguments =
        groups ? exprs_of_columns(ctx, input->output) : LIST_OF(ctx->arena, ExprList, left.row);
    *out = resolved_new(ctx, plan_python_only(ctx, input, task, arguments));
    return OK;
}
