#include "plan/plan.h"

#include "base/thread.h"

// ---- Making

Plan *plan_unary(Ctx *ctx, PlanKind kind, Plan *input) {
    return NEW(ctx->arena, Plan, .kind = kind, .inputs = LIST_OF(ctx->arena, PlanList, input),
               .output = list_clone(ctx->arena, input->output));
}

static Plan *plan_computing(Ctx *ctx, PlanKind kind, Plan *input, ExprList exprs,
                            ColumnList output) {
    return NEW(ctx->arena, Plan, .kind = kind, .inputs = LIST_OF(ctx->arena, PlanList, input),
               .exprs = exprs, .output = output);
}

Plan *plan_values(Ctx *ctx, ColumnList output, BatchList batches) {
    return NEW(ctx->arena, Plan, .kind = PLAN_VALUES, .output = output, .values = batches);
}

Plan *plan_empty(Ctx *ctx, ColumnList output) { return plan_values(ctx, output, (BatchList){0}); }

Plan *plan_one_row(Ctx *ctx) {
    return plan_values(ctx, (ColumnList){0}, LIST_OF(ctx->arena, BatchList, {.count = 1}));
}

Plan *plan_project(Ctx *ctx, Plan *input, ExprList exprs, ColumnList output) {
    return plan_computing(ctx, PLAN_PROJECT, input, exprs, output);
}

ExprList exprs_of_columns(Ctx *ctx, ColumnList columns) {
    ExprList exprs = {RAW_ARRAY(ctx->arena, Expr *, columns.count), columns.count, columns.count};
    for (size_t i = 0; i < columns.count; i++)
        exprs.items[i] = expr_column(ctx, columns.items[i]);
    return exprs;
}

Plan *plan_keep_columns(Ctx *ctx, Plan *input, ColumnList columns) {
    return plan_project(ctx, input, exprs_of_columns(ctx, columns),
                        list_clone(ctx->arena, columns));
}

Plan *plan_append(Ctx *ctx, Plan *input, ExprList exprs, ColumnList columns) {
    Plan *project = plan_keep_columns(ctx, input, input->output);
    list_extend(ctx->arena, &project->exprs, exprs);
    list_extend(ctx->arena, &project->output, columns);
    return project;
}

Plan *plan_with_output(Ctx *ctx, Plan *input, ColumnList columns) {
    return columns_identical(input->output, columns) ? input
                                                     : plan_keep_columns(ctx, input, columns);
}

Plan *plan_filter(Ctx *ctx, Plan *input, ExprList conjuncts) {
    if (conjuncts.count == 0)
        return input;
    Plan *filter = plan_unary(ctx, PLAN_FILTER, input);
    filter->exprs = conjuncts;
    return filter;
}

Plan *plan_join(Ctx *ctx, JoinKind kind, Plan *left, Plan *right, ExprList conjuncts) {
    Plan *join = NEW(ctx->arena, Plan, .kind = PLAN_JOIN, .exprs = conjuncts,
                     .inputs = LIST_OF(ctx->arena, PlanList, left, right), .join = {.kind = kind});
    if (kind == JOIN_MARK)
        list_push(ctx->arena, &join->output, column_new("exists", &type_boolean, false));
    plan_refresh_output(ctx, join);
    return join;
}

Plan *plan_aggregate(Ctx *ctx, Plan *input, ExprList exprs, size_t key_count, ColumnList output) {
    Plan *aggregate = plan_computing(ctx, PLAN_AGGREGATE, input, exprs, output);
    aggregate->key_count = key_count;
    return aggregate;
}

Plan *plan_distinct(Ctx *ctx, Plan *input) {
    if (input->output.count == 0) // an aggregate with no keys would make a row out of none
        return plan_limit(ctx, input, 0, 1);
    return plan_aggregate(ctx, input, exprs_of_columns(ctx, input->output), input->output.count,
                          list_clone(ctx->arena, input->output));
}

Plan *plan_sort(Ctx *ctx, Plan *input, ExprList keys) {
    Plan *sort = plan_unary(ctx, PLAN_SORT, input);
    sort->exprs = keys;
    sort->sort.limit = -1;
    return sort;
}

Plan *plan_limit(Ctx *ctx, Plan *input, int64_t offset, int64_t count) {
    Plan *limit = plan_unary(ctx, PLAN_LIMIT, input);
    limit->limit = (LimitInfo){.offset = offset, .count = count};
    return limit;
}

Plan *plan_expand(Ctx *ctx, Plan *input, ExprList exprs, ColumnList output) {
    return plan_computing(ctx, PLAN_EXPAND, input, exprs, output);
}

Plan *plan_union(Ctx *ctx, PlanList inputs, ColumnList output) {
    return NEW(ctx->arena, Plan, .kind = PLAN_UNION, .inputs = inputs, .output = output);
}

Plan *plan_with(Ctx *ctx, SharedInfo shared, Plan *definition, Plan *body) {
    return NEW(ctx->arena, Plan, .kind = PLAN_WITH, .output = body->output, .shared = shared,
               .inputs = LIST_OF(ctx->arena, PlanList, definition, body));
}

Plan *plan_reference(Ctx *ctx, SharedInfo shared, ColumnList output) {
    return NEW(ctx->arena, Plan, .kind = PLAN_REFERENCE, .output = output, .shared = shared);
}

// ---- Outputs

Column plan_add_output(Ctx *ctx, Plan *plan, Expr *expr) {
    Column column = column_for(expr);
    if (!columns_have(plan->output, column.id)) {
        plan->output.capacity = plan->output.count;
        list_push(ctx->arena, &plan->exprs, expr);
        list_push(ctx->arena, &plan->output, column);
    }
    return column;
}

void expand_pass_on(Ctx *ctx, Plan *expand, ColumnList columns, ColumnList output) {
    ExprList exprs = {0};
    for (size_t start = 0, width = expand->output.count; start < expand->exprs.count;
         start += width) {
        list_extend(ctx->arena, &exprs, exprs_slice(expand->exprs, start, width));
        list_extend(ctx->arena, &exprs, exprs_of_columns(ctx, columns));
    }
    expand->exprs = exprs;
    columns_add(ctx, &expand->output, output);
}

// An output is up to two runs of columns, each of which an outer join may make nullable.
typedef struct {
    ColumnList columns;
    bool padded;
} Run;

static bool output_starts_with(const Column *output, Run run) {
    for (size_t i = 0; i < run.columns.count; i++) {
        Column column = run.columns.items[i];
        if (output[i].id != column.id || output[i].nullable != (column.nullable || run.padded) ||
            output[i].name != column.name || output[i].type != column.type)
            return false;
    }
    return true;
}

// Rules refresh every node that they pass, so an output that has not changed is not built again.
static void set_output(Ctx *ctx, Plan *plan, Run first, Run second) {
    size_t split = first.columns.count, count = split + second.columns.count;
    if (plan->output.count == count &&
        (count == 0 || (output_starts_with(plan->output.items, first) &&
                        output_starts_with(plan->output.items + split, second))))
        return;
    plan->output = (ColumnList){RAW_ARRAY(ctx->arena, Column, count), count, count};
    for (size_t i = 0; i < count; i++) {
        Column *column = &plan->output.items[i];
        *column = i < split ? first.columns.items[i] : second.columns.items[i - split];
        column->nullable |= i < split ? first.padded : second.padded;
    }
}

size_t plan_added_count(const Plan *plan) {
    switch (plan->kind) {
    case PLAN_WINDOW:
        return plan->exprs.count - plan->window.partition_count - plan->window.order_count -
               plan->window.range_key_count;
    case PLAN_GENERATE: return type_child(plan->exprs.items[0]->type, 0)->fields.count;
    case PLAN_JOIN: return plan->join.kind == JOIN_MARK;
    default: return 0;
    }
}

ColumnList plan_added_columns(const Plan *plan) {
    size_t count = plan_added_count(plan);
    return count == 0 ? (ColumnList){0}
                      : (ColumnList){plan->output.items + plan->output.count - count, count, count};
}

void plan_refresh_output(Ctx *ctx, Plan *plan) {
    switch (plan->kind) {
    case PLAN_JOIN: {
        JoinKind kind = plan->join.kind;
        Run left = {plan_left(plan)->output, join_pads_left(kind)};
        Run right = {plan_right(plan)->output, join_pads_right(kind)};
        set_output(ctx, plan, left,
                   join_outputs_right(kind) ? right : (Run){plan_added_columns(plan)});
        break;
    }
    case PLAN_WITH: set_output(ctx, plan, (Run){plan_right(plan)->output}, (Run){0}); break;
    case PLAN_FILTER:
    case PLAN_WINDOW:
    case PLAN_SORT:
    case PLAN_LIMIT:
    case PLAN_GENERATE:
    case PLAN_SAMPLE:
    case PLAN_REPARTITION:
    case PLAN_TAG:
        set_output(ctx, plan, (Run){plan_input(plan)->output}, (Run){plan_added_columns(plan)});
        break;
    default: break;
    }
}

const Type *plan_schema(Ctx *ctx, const Plan *plan) {
    FieldList fields = {0};
    FOR_EACH (column, plan->output)
        list_push(ctx->arena, &fields,
                  (Field){column->name, column->type, column->nullable, column->metadata});
    return type_struct(ctx->arena, fields);
}

// ---- Asking

size_t values_row_count(const Plan *values) {
    size_t rows = 0;
    FOR_EACH (batch, values->values)
        rows += batch->count;
    return rows;
}

static bool subqueries_may_have(ExprList exprs, PlanTest *test) {
    FOR_EACH (expr, exprs)
        if (((*expr)->kind == EXPR_SUBQUERY && plan_may_have((*expr)->subquery.plan, test)) ||
            subqueries_may_have((*expr)->inputs, test))
            return true;
    return false;
}

bool plan_may_have(const Plan *plan, PlanTest *test) {
    if (test(plan) || stack_is_low())
        return true;
    FOR_EACH (input, plan->inputs)
        if (plan_may_have(*input, test))
            return true;
    return subqueries_may_have(plan->exprs, test);
}

bool subqueries_have_flag(ExprList exprs, FunctionFlag flag) {
    FOR_EACH (expr, exprs)
        if (((*expr)->kind == EXPR_SUBQUERY && plan_has_flag((*expr)->subquery.plan, flag)) ||
            subqueries_have_flag((*expr)->inputs, flag))
            return true;
    return false;
}

bool plan_has_flag(const Plan *plan, FunctionFlag flag) {
    FOR_EACH (input, plan->inputs)
        if (plan_has_flag(*input, flag))
            return true;
    return exprs_have_flag(plan->exprs, flag) || subqueries_have_flag(plan->exprs, flag);
}
