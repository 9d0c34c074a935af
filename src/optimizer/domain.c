#include "optimizer/domain.h"

#include "eval/bind.h"
#include "eval/evaluator.h"
#include "functions/aggregate.h"
#include "optimizer/build.h"

// ---- Lifting conjuncts

typedef struct {
    Ctx *ctx;
    ColumnList outer;
    bool takes_subqueries;
    ExprList lifted;
} Lifter;

static void lift_from_node(Lifter *lifter, Plan *plan) {
    ExprList kept = {0};
    FOR_EACH (conjunct, plan->exprs) {
        bool lifts = expr_reads_any(*conjunct, lifter->outer) && expr_is_deterministic(*conjunct) &&
                     (lifter->takes_subqueries || !expr_contains(*conjunct, EXPR_SUBQUERY));
        list_push(lifter->ctx->arena, lifts ? &lifter->lifted : &kept, *conjunct);
    }
    plan->exprs = kept;
}

// How many of its first inputs a filter can be moved up from.
static size_t liftable_inputs(const Plan *plan) {
    switch (plan->kind) {
    case PLAN_JOIN: return plan_is_join(plan, JOIN_INNER) ? 2 : !join_pads_left(plan->join.kind);
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_SORT:
    case PLAN_GENERATE:
    case PLAN_REPARTITION: return exprs_are_deterministic(plan->exprs);
    default: return 0;
    }
}

static Status lift(Lifter *lifter, Plan **slot) {
    Ctx *ctx = lifter->ctx;
    TRY(check_limits(ctx));
    Plan *plan = *slot;
    size_t first = lifter->lifted.count;
    for (size_t i = 0, count = liftable_inputs(plan); i < count; i++)
        TRY(lift(lifter, &plan->inputs.items[i]));
    plan_refresh_output(ctx, plan);
    if (plan->kind == PLAN_PROJECT) {
        ColumnList needed = {0};
        for (size_t i = first; i < lifter->lifted.count; i++)
            expr_collect_columns(ctx->arena, lifter->lifted.items[i], &needed);
        FOR_EACH (column, needed)
            if (columns_have(plan_input(plan)->output, column->id))
                plan_add_output(ctx, plan, expr_column(ctx, *column));
    }
    if (plan->kind == PLAN_FILTER || plan_is_join(plan, JOIN_INNER))
        lift_from_node(lifter, plan);
    if (plan->kind == PLAN_FILTER && plan->exprs.count == 0)
        *slot = plan_input(plan);
    return OK;
}

Status lift_correlated_conjuncts(Ctx *ctx, Plan **slot, ColumnList outer, ExprList *conjuncts) {
    Lifter lifter = {ctx, outer, false, *conjuncts};
    TRY(lift(&lifter, slot));
    *conjuncts = lifter.lifted;
    return OK;
}

// ---- Aggregates over no rows

static Status aggregate_of_nothing(Ctx *ctx, const Expr *aggregate, Expr **out) {
    const AggregateOps *ops = aggregate->call.function->aggregate;
    Call call;
    TRY(call_init(ctx, ctx->arena, aggregate, &call));
    call.heap = ctx->arena;
    call.count = 1;
    call.result = vector_new(ctx->arena, aggregate->type, 1);
    TRY(ops->finish(&call, (States){.base = arena_zeroed(ctx->arena, ops->state_size + 1)}));
    *out = expr_literal(ctx, vector_flatten(ctx->arena, call.result));
    return OK;
}

// What to show for `column`, which is NULL for a group that is missing.
static Status restore_empty_group(Ctx *ctx, Plan *aggregate, size_t index, Expr **out) {
    const Expr *call = aggregate->exprs.items[index];
    Column *column = &aggregate->output.items[index];
    Expr *of_nothing, *count, *is_missing;
    TRY(aggregate_of_nothing(ctx, call, &of_nothing));
    if (!expr_is_null(of_nothing))
        *column = column_renewed(*column);
    *out = expr_column(ctx, *column);
    (*out)->nullable = true;
    if (expr_is_null(of_nothing))
        return OK;
    if (!call->nullable) {
        *out = expr_coalesce(ctx, LIST_OF(ctx->arena, ExprList, *out, of_nothing));
        return OK;
    }
    TRY(bind_call(ctx, "count", (ExprList){0}, &count));
    count = expr_column(ctx, plan_add_output(ctx, aggregate, count));
    count->nullable = true;
    TRY(build_test(ctx, ROLE_IS_NULL, count, NULL, &is_missing));
    *out = expr_case(ctx, LIST_OF(ctx->arena, ExprList, is_missing, of_nothing, *out));
    return OK;
}

Status join_global_aggregate(Ctx *ctx, Plan *left, Plan *aggregate, ColumnList keys,
                             ExprList conjuncts, Plan **out) {
    ColumnList results = aggregate->output, output = list_clone(ctx->arena, left->output);
    ExprList exprs = exprs_of_columns(ctx, output);
    aggregate->output = list_clone(ctx->arena, results);
    for (size_t i = 0; i < results.count; i++) {
        Expr *result;
        TRY(restore_empty_group(ctx, aggregate, i, &result));
        list_push(ctx->arena, &exprs, result);
    }
    list_extend(ctx->arena, &output, results);
    plan_add_keys(ctx, aggregate, keys);
    *out = plan_project(ctx, plan_join(ctx, JOIN_LEFT, left, aggregate, conjuncts), exprs, output);
    return OK;
}

// ---- Pushing the domain down

static Plan *domain_values(Domain *domain) {
    Ctx *ctx = domain->ctx;
    if (domain->shared.id == 0)
        domain->shared = (SharedInfo){column_new_id(), "outer", -1};
    ColumnList all = columns_renewed(ctx, domain->outer->output), wanted = {0};
    FOR_EACH (column, domain->columns)
        list_push(ctx->arena, &wanted, all.items[column_find(domain->outer->output, column->id)]);
    Plan *reference = plan_reference(ctx, domain->shared, all);
    return plan_distinct(ctx, plan_keep_columns(ctx, reference, wanted));
}

static Status read_carriers(Domain *domain, ExprList exprs, ColumnList carriers) {
    Ctx *ctx = domain->ctx;
    Substitution substitution =
        substitution_new(ctx, domain->columns, exprs_of_columns(ctx, carriers));
    return substitute_in_list(ctx, &substitution, exprs);
}

// An expression over the plan's own columns that some conjunct equates with the outer column.
static Expr *counterpart_of(const Domain *domain, ExprList conjuncts, const Column *outer) {
    FOR_EACH (conjunct, conjuncts) {
        Role role = expr_role(*conjunct);
        for (size_t side = 0; side < 2 && (role == ROLE_EQUAL || role == ROLE_NULL_SAFE_EQUAL);
             side++) {
            Expr *other = expr_input(*conjunct, 1 - side);
            if (expr_is_column(expr_input(*conjunct, side), outer->id) &&
                type_same(other->type, outer->type) && !expr_reads_any(other, domain->columns) &&
                !expr_contains(other, EXPR_SUBQUERY))
                return other;
        }
    }
    return NULL;
}

// For a plan that is not correlated, under conjuncts that are.
static void attach_domain(Domain *domain, Plan **slot, ExprList conjuncts, ColumnList *carriers) {
    Ctx *ctx = domain->ctx;
    ExprList counterparts = {0};
    FOR_EACH (column, domain->columns) {
        Expr *counterpart = counterpart_of(domain, conjuncts, column);
        if (counterpart)
            list_push(ctx->arena, &counterparts, expr_copy(ctx, counterpart));
    }
    if (counterparts.count < domain->columns.count) {
        Plan *values = domain_values(domain);
        *carriers = values->output;
        *slot = plan_join(ctx, JOIN_INNER, *slot, values, (ExprList){0});
        return;
    }
    *carriers = (ColumnList){0};
    *slot = plan_keep_columns(ctx, *slot, (*slot)->output);
    FOR_EACH (counterpart, counterparts)
        list_push(ctx->arena, carriers, plan_add_output(ctx, *slot, *counterpart));
}

static Status push_into_aggregate(Domain *domain, Plan **slot, ColumnList *carriers) {
    Ctx *ctx = domain->ctx;
    if ((*slot)->key_count > 0 || domain->drops_empty_groups) {
        plan_add_keys(ctx, *slot, *carriers);
        return OK;
    }
    Plan *values = domain_values(domain);
    ColumnList keys = *carriers;
    ExprList matches = {0};
    *carriers = values->output;
    TRY(build_matches(ctx, *carriers, keys, &matches));
    return join_global_aggregate(ctx, values, *slot, keys, matches, slot);
}

static void push_into_window(Ctx *ctx, Plan *window, ColumnList carriers) {
    ExprList exprs = exprs_of_columns(ctx, carriers);
    list_extend(ctx->arena, &exprs, window->exprs);
    window->exprs = exprs;
    window->window.partition_count += carriers.count;
}

static void push_into_expand(Ctx *ctx, Plan *expand, ColumnList *carriers) {
    ExprList exprs = {0};
    size_t width = expand->output.count;
    for (size_t i = 0; i < expand->exprs.count; i++) {
        list_push(ctx->arena, &exprs, expand->exprs.items[i]);
        if ((i + 1) % width == 0)
            list_extend(ctx->arena, &exprs, exprs_of_columns(ctx, *carriers));
    }
    expand->exprs = exprs;
    *carriers = columns_renewed(ctx, *carriers);
    columns_add(ctx, &expand->output, *carriers);
}

static Status push_into_union(Domain *domain, Plan *plan, ColumnList *carriers) {
    Ctx *ctx = domain->ctx;
    FOR_EACH (input, plan->inputs) {
        ColumnList columns = list_clone(ctx->arena, (*input)->output);
        TRY(domain_push(domain, input, carriers));
        list_extend(ctx->arena, &columns, *carriers);
        *input = plan_with_output(ctx, *input, columns);
    }
    *carriers = columns_renewed(ctx, domain->columns);
    FOR_EACH (carrier, *carriers)
        carrier->nullable = true;
    columns_add(ctx, &plan->output, *carriers);
    return OK;
}

static Status number_rows(Ctx *ctx, Plan *input, ExprList order, Plan **out) {
    Expr *number;
    TRY(bind_call(ctx, "row_number", (ExprList){0}, &number));
    number->call.frame = (WindowFrame){.start = {BOUND_UNBOUNDED}, .end = {BOUND_CURRENT_ROW}};
    Plan *window = *out = plan_unary(ctx, PLAN_WINDOW, input);
    window->window.order_count = order.count;
    window->exprs = order;
    list_push(ctx->arena, &window->exprs, number);
    list_push(ctx->arena, &window->output, column_new("row_number", number->type, false));
    return OK;
}

// A limit on each value of the domain is a filter on row numbers.
static Status limit_by_row_number(Ctx *ctx, Plan **slot) {
    LimitInfo limit = (*slot)->limit;
    if (limit.from_end)
        return raise_not_built(ctx, "Taking the last rows of a correlated subquery");
    Plan *input = plan_input(*slot), **sort = &input;
    while ((*sort)->kind == PLAN_PROJECT)
        sort = &(*sort)->inputs.items[0];
    bool is_sorted = (*sort)->kind == PLAN_SORT;
    Plan *window;
    TRY(number_rows(ctx, is_sorted ? plan_input(*sort) : *sort,
                    is_sorted ? (*sort)->exprs : (ExprList){0}, &window));
    Column number = plan_added_columns(window).items[0];
    int64_t first = MIN(limit.offset, INT32_MAX);
    int64_t last =
        limit.count < 0 ? INT32_MAX : MIN(first + MIN(limit.count, INT32_MAX), INT32_MAX);
    Expr *after, *within;
    TRY(build_test(ctx, ROLE_GREATER, expr_column(ctx, number),
                   expr_integer(ctx, number.type, first), &after));
    TRY(build_test(ctx, ROLE_LESS_EQUAL, expr_column(ctx, number),
                   expr_integer(ctx, number.type, last), &within));
    *sort = plan_filter(ctx, window, LIST_OF(ctx->arena, ExprList, within, after));
    *slot = input;
    return OK;
}

// A full join leaves either side's carriers NULL where that side has no row.
static void merge_carriers(Ctx *ctx, Plan **slot, ColumnList right, ColumnList *carriers) {
    ExprList merged = {0};
    ColumnList columns = {0};
    for (size_t i = 0; i < right.count; i++) {
        ExprList sides = LIST_OF(ctx->arena, ExprList, expr_column(ctx, carriers->items[i]),
                                 expr_column(ctx, right.items[i]));
        sides.items[0]->nullable = sides.items[1]->nullable = true;
        list_push(ctx->arena, &merged, expr_coalesce(ctx, sides));
        list_push(ctx->arena, &columns, column_new(right.items[i].name, right.items[i].type, true));
    }
    *slot = plan_append(ctx, *slot, merged, columns);
    *carriers = columns;
}

static Status push_into_join(Domain *domain, Plan **slot, ColumnList *carriers) {
    Ctx *ctx = domain->ctx;
    Plan *join = *slot;
    if (join->join.kind == JOIN_RIGHT)
        join_make_left(ctx, join);
    Plan **left = &join->inputs.items[0], **right = &join->inputs.items[1];
    if (join->join.lateral) { // it is decorrelated later, with the carriers as its outer columns
        TRY(domain_push(domain, left, carriers));
        Substitution substitution =
            substitution_new(ctx, domain->columns, exprs_of_columns(ctx, *carriers));
        TRY(substitute_in_plan(ctx, &substitution, right));
        return read_carriers(domain, join->exprs, *carriers);
    }
    bool into_right = join->join.kind == JOIN_FULL || plan_reads_any(*right, domain->columns);
    bool into_left =
        join->join.kind != JOIN_INNER || !into_right || plan_reads_any(*left, domain->columns);
    ColumnList right_carriers = {0};
    TRY(domain_push(domain, into_left ? left : right, carriers));
    TRY(read_carriers(domain, join->exprs, *carriers));
    if (into_left && into_right) {
        TRY(domain_push(domain, right, &right_carriers));
        TRY(build_matches(ctx, *carriers, right_carriers, &join->exprs));
    }
    plan_refresh_output(ctx, join);
    if (join->join.kind == JOIN_FULL)
        merge_carriers(ctx, slot, right_carriers, carriers);
    return OK;
}

static Status push_into_unary(Domain *domain, Plan **slot, ColumnList *carriers) {
    Ctx *ctx = domain->ctx;
    Plan *plan = *slot;
    TRY(domain_push(domain, &plan->inputs.items[0], carriers));
    TRY(read_carriers(domain, plan->exprs, *carriers));
    if (plan->kind == PLAN_AGGREGATE)
        return push_into_aggregate(domain, slot, carriers);
    if (plan->kind == PLAN_WINDOW)
        push_into_window(ctx, plan, *carriers);
    if (plan->kind == PLAN_EXPAND)
        push_into_expand(ctx, plan, carriers);
    if (plan->kind == PLAN_PROJECT)
        FOR_EACH (carrier, *carriers)
            plan_add_output(ctx, plan, expr_column(ctx, *carrier));
    return OK;
}

static Status push_into_node(Domain *domain, Plan **slot, ColumnList *carriers) {
    switch ((*slot)->kind) {
    case PLAN_JOIN: return push_into_join(domain, slot, carriers);
    case PLAN_UNION: return push_into_union(domain, *slot, carriers);
    case PLAN_LIMIT:
        TRY(limit_by_row_number(domain->ctx, slot));
        return domain_push(domain, slot, carriers);
    case PLAN_WITH: // correlated definitions have been inlined
        return domain_push(domain, &(*slot)->inputs.items[1], carriers);
    case PLAN_RECURSIVE:
        return raise_not_built(domain->ctx, "A recursive query that reads an outer column");
    case PLAN_EXTENSION:
        return raise_not_built(domain->ctx, "A plug-in's plan node that reads an outer column");
    default: return push_into_unary(domain, slot, carriers);
    }
}

Status domain_push(Domain *domain, Plan **slot, ColumnList *carriers) {
    Ctx *ctx = domain->ctx;
    Lifter lifter = {ctx, domain->columns, true};
    TRY(lift(&lifter, slot));
    if (plan_reads_any(*slot, domain->columns))
        TRY(push_into_node(domain, slot, carriers));
    else
        attach_domain(domain, slot, lifter.lifted, carriers);
    plan_refresh_output(ctx, *slot);
    TRY(read_carriers(domain, lifter.lifted, *carriers));
    *slot = plan_filter(ctx, *slot, lifter.lifted);
    return OK;
}
