#include "optimizer/dependent_join.h"

#include "optimizer/build.h"
#include "optimizer/domain.h"
#include "optimizer/properties.h"

// The right side, made independent, and the conditions that pair its rows with the left's.
typedef struct {
    Domain domain;
    ExprList conjuncts;
    ColumnList carriers;
} Flattened;

static Status flatten_by_domain(Ctx *ctx, const Plan *left, Plan **right, ExprList more,
                                Flattened *out) {
    *out = (Flattened){.domain = {ctx, .outer = left}};
    ColumnList *columns = &out->domain.columns;
    plan_collect_outer_columns(ctx->arena, *right, columns);
    FOR_EACH (expr, more) {
        ColumnList read = {0};
        expr_collect_columns(ctx->arena, *expr, &read);
        FOR_EACH (column, read)
            if (columns_have(left->output, column->id) && !columns_have(*columns, column->id))
                list_push(ctx->arena, columns, *column);
    }
    FOR_EACH (column, *columns)
        if (!type_is_orderable(column->type))
            return raise_error(
                ctx,
                E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__UNSUPPORTED_CORRELATED_REFERENCE_DATA_TYPE,
                "A subquery cannot read the outer column `%s` here, because values of type %s "
                "cannot be compared.",
                column->name, type_sql(ctx->arena, column->type));
    TRY(domain_push(&out->domain, right, &out->carriers));
    Substitution substitution =
        substitution_new(ctx, *columns, exprs_of_columns(ctx, out->carriers));
    TRY(substitute_in_list(ctx, &substitution, more));
    return build_matches(ctx, *columns, out->carriers, &out->conjuncts);
}

// When the domain reads the left side too, it becomes a shared definition. Its reference takes over
// its columns, which the rest of the query knows.
static Status share_left(Ctx *ctx, const Domain *domain, Plan **left, Plan **definition) {
    *definition = NULL;
    if (domain->shared.id == 0)
        return OK;
    TRY(plan_copy(ctx, *left, definition));
    *left = plan_reference(ctx, domain->shared, (*left)->output);
    return OK;
}

static Plan *with_definition(Ctx *ctx, const Domain *domain, Plan *definition, Plan *body) {
    return definition ? plan_with(ctx, domain->shared, definition, body) : body;
}

static Status flatten_global_aggregate(Ctx *ctx, Plan *left, Plan *aggregate, Plan **out) {
    Flattened flat;
    Plan *definition;
    TRY(flatten_by_domain(ctx, left, &aggregate->inputs.items[0], aggregate->exprs, &flat));
    TRY(share_left(ctx, &flat.domain, &left, &definition));
    TRY(join_global_aggregate(ctx, left, aggregate, flat.carriers, flat.conjuncts, out));
    *out = with_definition(ctx, &flat.domain, definition, *out);
    return OK;
}

static Status flatten_join(Ctx *ctx, Plan **slot) {
    Plan *join = *slot, **left = &join->inputs.items[0], **right = &join->inputs.items[1];
    Flattened flat = {0};
    Plan *definition;
    TRY(lift_correlated_conjuncts(ctx, right, (*left)->output, &flat.conjuncts));
    if (plan_reads_any(*right, (*left)->output)) {
        *right = plan_filter(ctx, *right, flat.conjuncts);
        TRY(flatten_by_domain(ctx, *left, right, (ExprList){0}, &flat));
    }
    // The subquery's own conditions may guard the join's, but the comparison of an IN stays first.
    list_extend(ctx->arena, join->join.null_aware ? &join->exprs : &flat.conjuncts,
                join->join.null_aware ? flat.conjuncts : join->exprs);
    join->exprs = join->join.null_aware ? join->exprs : flat.conjuncts;
    join->join.lateral = false;
    TRY(share_left(ctx, &flat.domain, left, &definition));
    plan_refresh_output(ctx, join);
    *slot = with_definition(ctx, &flat.domain, definition, join);
    return OK;
}

// An inner join with no condition. Operators that treat each row alone move above it, where they
// can read the left side directly; `EXPLODE(t.a)` and `(SELECT t.a + 1)` need no join at all.
static Status flatten_cross(Ctx *ctx, Plan *left, Plan *right, Plan **out) {
    TRY(check_limits(ctx));
    bool is_correlated = plan_reads_any(right, left->output);
    if (right->output.count == 0 && right->kind == PLAN_VALUES && plan_has_one_row(right)) {
        *out = left;
        return OK;
    }
    if (is_correlated && right->kind == PLAN_AGGREGATE && right->key_count == 0)
        return flatten_global_aggregate(ctx, left, right, out);
    if (is_correlated && (right->kind == PLAN_PROJECT || right->kind == PLAN_FILTER ||
                          right->kind == PLAN_GENERATE)) {
        ColumnList outer = left->output;
        TRY(flatten_cross(ctx, left, plan_input(right), &right->inputs.items[0]));
        if (right->kind == PLAN_PROJECT)
            FOR_EACH (column, outer)
                plan_add_output(ctx, right, expr_column(ctx, *column));
        plan_refresh_output(ctx, right);
        *out = right;
        return OK;
    }
    *out = plan_join(ctx, JOIN_INNER, left, right, (ExprList){0});
    return flatten_join(ctx, out);
}

// LATERAL explode(...) under a LEFT JOIN with no condition is the outer form of the generator.
static bool make_generator_outer(Plan *right) {
    while (right->kind == PLAN_PROJECT) {
        FOR_EACH (expr, right->exprs)
            if ((*expr)->kind != EXPR_COLUMN || !expr_reads_only(*expr, plan_input(right)->output))
                return false;
        right = plan_input(right);
    }
    if (right->kind != PLAN_GENERATE || plan_input(right)->output.count > 0 ||
        !plan_has_one_row(plan_input(right)))
        return false;
    right->outer = true;
    return true;
}

static Status mark_nullable(Rewriter *rewriter, Plan **slot) {
    (*slot)->output = list_clone(rewriter->ctx->arena, (*slot)->output);
    FOR_EACH (column, (*slot)->output)
        column->nullable = true;
    if ((*slot)->kind == PLAN_PROJECT)
        FOR_EACH (expr, (*slot)->exprs)
            (*expr)->nullable = true;
    return OK;
}

// A map cannot be part of a domain, but what is read from one can: the left side computes that.
static Status move_lookup_left(Rewriter *rewriter, Expr **slot) {
    Plan *left = rewriter->state;
    Expr *expr = *slot;
    bool reads_map = false;
    FOR_EACH (input, expr->inputs)
        reads_map |= !type_is_orderable((*input)->type);
    if (reads_map && expr->kind == EXPR_CALL && type_is_orderable(expr->type) &&
        expr_is_deterministic(expr) && !expr_contains(expr, EXPR_VARIABLE) &&
        !expr_contains(expr, EXPR_SUBQUERY) && expr_reads_any(expr, left->output) &&
        expr_reads_only(expr, plan_input(left)->output))
        *slot = expr_column(rewriter->ctx, plan_add_output(rewriter->ctx, left, expr));
    return OK;
}

static Status move_lookups_left(Ctx *ctx, Plan *join) {
    ColumnList outer = {0};
    plan_collect_outer_columns(ctx->arena, plan_right(join), &outer);
    FOR_EACH (column, outer) {
        if (type_is_orderable(column->type))
            continue;
        Plan *left = join->inputs.items[0] =
            plan_keep_columns(ctx, plan_left(join), plan_left(join)->output);
        return rewrite_plan(&(Rewriter){ctx, .on_expr = move_lookup_left, .state = left},
                            &join->inputs.items[1]);
    }
    return OK;
}

Status flatten_dependent_join(Ctx *ctx, Plan **slot) {
    TRY(move_lookups_left(ctx, *slot));
    Plan *join = *slot, *right = plan_right(join);
    JoinKind kind = join->join.kind;
    bool is_unconditional = join->exprs.count == 0 ||
                            (join->exprs.count == 1 && expr_is_boolean(join->exprs.items[0], true));
    if ((kind == JOIN_LEFT || kind == JOIN_SINGLE) && is_unconditional && plan_has_one_row(right))
        kind = JOIN_INNER;
    if (kind == JOIN_LEFT && is_unconditional && plan_reads_any(right, plan_left(join)->output) &&
        make_generator_outer(right)) {
        TRY(rewrite_plan(&(Rewriter){ctx, .on_plan = mark_nullable}, &right));
        kind = JOIN_INNER;
    }
    if (kind != JOIN_INNER)
        return flatten_join(ctx, slot);
    TRY(flatten_cross(ctx, plan_left(join), right, slot));
    *slot = plan_filter(ctx, *slot, join->exprs);
    return OK;
}
