#include "optimizer/subqueries/domain.h"

#include "eval/bind.h"
#include "optimizer/build.h"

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
    ColumnList output = columns_renewed(ctx, *carriers);
    expand_pass_on(ctx, expand, *carriers, output);
    *carriers = output;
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
    ExprList lifted = {0};
    TRY(lift_correlated_conjuncts(ctx, slot, domain->columns, true, &lifted));
    if (plan_reads_any(*slot, domain->columns))
        TRY(push_into_node(domain, slot, carriers));
    else
        attach_domain(domain, slot, lifted, carriers);
    plan_refresh_output(ctx, *slot);
    TRY(read_carriers(domain, lifted, *carriers));
    *slot = plan_filter(ctx, *slot, lifted);
    return OK;
}
