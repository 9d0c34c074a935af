#include "optimizer/subqueries/dependent_join.h"

#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/subqueries/domain.h"

static const char legacy_count_key[] =
    "spark.sql.optimizer.decorrelateExistsSubqueryLegacyIncorrectCountHandling.enabled";

// The right side, made independent, and the conditions that pair its rows with the left's.
typedef struct {
    Domain domain;
    ExprList conjuncts;
    ColumnList carriers;
} Flattened;

static Status flatten_by_domain(Ctx *ctx, const Plan *left, Plan **right, ExprList more,
                                Flattened *out) {
    out->domain.ctx = ctx;
    out->domain.outer = left;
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
    Flattened flat = {0};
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
    TRY(lift_correlated_conjuncts(ctx, right, (*left)->output, false, &flat.conjuncts));
    if (plan_reads_any(*right, (*left)->output)) {
        *right = plan_filter(ctx, *right, flat.conjuncts);
        flat.conjuncts = (ExprList){0};
        flat.domain.drops_empty_groups =
            !join_outputs_right(join->join.kind) && setting_flag(ctx, legacy_count_key);
        TRY(flatten_by_domain(ctx, *left, right, (ExprList){0}, &flat));
    }
    // The subquery's own conditions may guard the join's, but the comparison of an IN stays first.
    if (join->join.null_aware) {
        list_extend(ctx->arena, &join->exprs, flat.conjuncts);
    } else {
        list_extend(ctx->arena, &flat.conjuncts, join->exprs);
        join->exprs = flat.conjuncts;
    }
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

// Spark takes LEFT JOIN LATERAL explode(...) for an inner join when there is no ON clause at all.
static bool is_bare_generator(const Plan *right) {
    while (right->kind == PLAN_PROJECT)
        right = plan_input(right);
    return right->kind == PLAN_GENERATE && plan_input(right)->output.count == 0 &&
           plan_has_one_row(plan_input(right));
}

// Has `left`, a project, compute the expression, if its input's columns are all that it reads.
static void move_left(Ctx *ctx, Plan *left, Expr **slot) {
    Expr *expr = *slot;
    if (expr->kind != EXPR_CALL || !type_is_orderable(expr->type) || !expr_is_deterministic(expr) ||
        expr_contains(expr, EXPR_VARIABLE) || expr_contains(expr, EXPR_SUBQUERY) ||
        !expr_reads_any(expr, left->output) || !expr_reads_only(expr, plan_input(left)->output))
        return;
    ptrdiff_t at = exprs_find(left->exprs, expr);
    *slot = expr_column(ctx, at >= 0 ? left->output.items[at] : plan_add_output(ctx, left, expr));
}

// A map cannot be part of a domain, but what is read from one can. And `a = CAST(outer)` needs no
// domain once the cast is a column of the left side.
static Status move_outer_values_left(Rewriter *rewriter, Expr **slot) {
    bool reads_map = false;
    FOR_EACH (input, (*slot)->inputs) {
        reads_map |= !type_is_orderable((*input)->type);
        if (expr_role(*slot) == ROLE_EQUAL && !expr_can_fail(*input))
            move_left(rewriter->ctx, rewriter->state, input);
    }
    if (reads_map)
        move_left(rewriter->ctx, rewriter->state, slot);
    return OK;
}

static Status prepare_left(Ctx *ctx, Plan *join) {
    Plan *left = plan_keep_columns(ctx, plan_left(join), plan_left(join)->output);
    TRY(rewrite_plan(&(Rewriter){ctx, .on_expr = move_outer_values_left, .state = left},
                     &join->inputs.items[1]));
    if (left->output.count > plan_left(join)->output.count)
        join->inputs.items[0] = left;
    return OK;
}

Status flatten_dependent_join(Ctx *ctx, Plan **slot) {
    TRY(prepare_left(ctx, *slot));
    Plan *join = *slot, *right = plan_right(join);
    JoinKind kind = join->join.kind;
    bool is_unconditional = join->exprs.count == 0 ||
                            (join->exprs.count == 1 && expr_is_boolean(join->exprs.items[0], true));
    if ((kind == JOIN_LEFT || kind == JOIN_SINGLE) && is_unconditional && plan_has_one_row(right))
        kind = JOIN_INNER;
    if (kind == JOIN_LEFT && join->exprs.count == 0 && is_bare_generator(right))
        kind = JOIN_INNER;
    if (kind != JOIN_INNER)
        return flatten_join(ctx, slot);
    TRY(flatten_cross(ctx, plan_left(join), right, slot));
    *slot = plan_filter(ctx, *slot, join->exprs);
    return OK;
}
