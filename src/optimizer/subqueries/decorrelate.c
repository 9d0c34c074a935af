// Turns every subquery into a join, and every lateral join into an ordinary one.
//
// It works from the outside in, so that the left side of the join in hand is never correlated
// itself. Subqueries nested in the right side are met later, and by then read only that side.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"
#include "optimizer/subqueries/dependent_join.h"

static bool has_subquery(ExprList exprs) {
    FOR_EACH (expr, exprs)
        if (expr_contains(*expr, EXPR_SUBQUERY))
            return true;
    return false;
}

static bool is_subquery(const Expr *expr, SubqueryKind kind) {
    return expr->kind == EXPR_SUBQUERY && expr->subquery.kind == kind;
}

// The IN or EXISTS that a condition is, or is the negation of; else NULL.
static Expr *membership_test_of(Expr *condition) {
    Expr *test = expr_role(condition) == ROLE_NOT ? expr_input(condition, 0) : condition;
    return is_subquery(test, SUBQUERY_IN) || is_subquery(test, SUBQUERY_EXISTS) ? test : NULL;
}

static Plan *strip_for_exists(Plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_SORT ||
           (plan->kind == PLAN_AGGREGATE && plan->key_count > 0) ||
           (plan->kind == PLAN_LIMIT && plan->limit.offset == 0 && plan->limit.count != 0))
        plan = plan_input(plan);
    return plan;
}

static Status join_dependently(Ctx *ctx, Plan *join, Plan **out) {
    join->join.lateral = true;
    *out = join;
    return flatten_dependent_join(ctx, out);
}

static Status replace_subqueries(Ctx *ctx, Plan **input, Expr **slot);

// The comparisons of an IN. For NOT IN they are one conjunct, since a NULL there counts as a match.
static Status compare_members(Ctx *ctx, const Plan *input, const Expr *test, bool negated,
                              JoinInfo *info, ExprList *conjuncts) {
    const Plan *members = test->subquery.plan;
    for (size_t i = 0; i < test->inputs.count; i++) {
        Expr *value = expr_input(test, i), *member = expr_column(ctx, members->output.items[i]);
        info->null_aware |= negated && !(expr_is_never_null(ctx, input, value) &&
                                         expr_is_never_null(ctx, members, member));
        Expr *equal;
        TRY(build_test(ctx, ROLE_EQUAL, value, member, &equal));
        list_push(ctx->arena, conjuncts, equal);
    }
    if (info->null_aware)
        *conjuncts = LIST_OF(ctx->arena, ExprList, expr_and(ctx, *conjuncts));
    return OK;
}

// A semi, anti or mark join of `input` with the subquery, not yet flattened.
static Status membership_join(Ctx *ctx, Plan *input, Expr *test, JoinKind kind, bool negated,
                              Plan **out) {
    FOR_EACH (value, test->inputs) {
        TRY(replace_subqueries(ctx, &input, value));
        if (!expr_is_deterministic(*value)) { // it is drawn once for each row, not for each pair
            input = plan_keep_columns(ctx, input, input->output);
            *value = expr_column(ctx, plan_add_output(ctx, input, *value));
        }
    }
    Plan *members = test->subquery.plan;
    if (test->subquery.kind == SUBQUERY_EXISTS) {
        members = strip_for_exists(members);
        if (!plan_reads_any(members, input->output))
            members = plan_limit(ctx, members, 0, 1);
    }
    *out = plan_join(ctx, kind, input, members, (ExprList){0});
    return compare_members(ctx, input, test, negated, &(*out)->join, &(*out)->exprs);
}

// As in Spark, an IN that is not a whole condition is never NULL: it is FALSE where the standard
// says unknown, and so is a NOT IN.
static Status replace_membership_test(Ctx *ctx, Plan **input, Expr **slot) {
    Expr *test = membership_test_of(*slot);
    bool negated = test != *slot;
    Plan *join;
    TRY(membership_join(ctx, *input, test, JOIN_MARK, negated, &join));
    Column *mark = plan_added_columns(join).items;
    mark->nullable = join->join.null_aware;
    *slot = expr_column(ctx, *mark);
    if (mark->nullable)
        *slot = expr_coalesce(ctx, LIST_OF(ctx->arena, ExprList, *slot, expr_boolean(ctx, true)));
    if (negated)
        TRY(build_test(ctx, ROLE_NOT, *slot, NULL, slot));
    return join_dependently(ctx, join, input);
}

// Joins each subquery in the expression to `input`, and reads its result from there.
static Status replace_subqueries(Ctx *ctx, Plan **input, Expr **slot) {
    TRY(check_limits(ctx));
    Expr *expr = *slot;
    if (membership_test_of(expr))
        return replace_membership_test(ctx, input, slot);
    FOR_EACH (operand, expr->inputs)
        TRY(replace_subqueries(ctx, input, operand));
    if (expr->kind != EXPR_SUBQUERY)
        return OK;
    Plan *plan = expr->subquery.plan;
    *slot = expr_column(ctx, plan->output.items[0]);
    (*slot)->nullable = true;
    // Made exactly one row apart from the input, its value can be a join key like any other.
    if (!plan_reads_any(plan, (*input)->output) && !plan_has_one_row(plan))
        plan = plan_join(ctx, JOIN_SINGLE, plan_one_row(ctx), plan, (ExprList){0});
    return join_dependently(ctx, plan_join(ctx, JOIN_SINGLE, *input, plan, (ExprList){0}), input);
}

static Status decorrelate_filter(Ctx *ctx, Plan **slot) {
    Plan *plan = plan_input(*slot);
    ExprList conjuncts = {0}, plain = {0};
    FOR_EACH (condition, (*slot)->exprs)
        expr_split_conjuncts(ctx->arena, *condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) {
        if (expr_contains(*conjunct, EXPR_SUBQUERY)) {
            plan = plan_filter(ctx, plan, plain);
            plain = (ExprList){0};
        }
        Expr *test = membership_test_of(*conjunct);
        if (test) {
            bool negated = test != *conjunct;
            TRY(membership_join(ctx, plan, test, negated ? JOIN_ANTI : JOIN_SEMI, negated, &plan));
            TRY(join_dependently(ctx, plan, &plan));
        } else {
            TRY(replace_subqueries(ctx, &plan, conjunct));
            list_push(ctx->arena, &plain, *conjunct);
        }
    }
    *slot = plan_filter(ctx, plan, plain);
    return OK;
}

// In an outer, semi or anti join, each subquery goes to the side that it reads.
static Status replace_in_condition(Ctx *ctx, Plan *join, Expr **slot) {
    if ((*slot)->kind != EXPR_SUBQUERY && !membership_test_of(*slot)) {
        FOR_EACH (operand, (*slot)->inputs)
            TRY(replace_in_condition(ctx, join, operand));
        return OK;
    }
    for (size_t side = 0; side < 2; side++)
        if (expr_reads_only(*slot, join->inputs.items[side]->output))
            return replace_subqueries(ctx, &join->inputs.items[side], slot);
    return raise_at(
        ctx, (*slot)->origin,
        E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION,
        "A subquery in the condition of this join cannot read both of its sides.");
}

static Status decorrelate_join(Ctx *ctx, Plan **slot) {
    Plan *join = *slot;
    if (!has_subquery(join->exprs))
        return flatten_dependent_join(ctx, slot);
    ExprList conjuncts = join->exprs;
    if (join->join.kind == JOIN_INNER) {
        join->exprs = (ExprList){0};
        *slot = plan_filter(ctx, join, conjuncts);
    } else if (join->join.lateral) {
        join->exprs = (ExprList){0};
        join->inputs.items[1] = plan_filter(ctx, plan_right(join), conjuncts);
    } else {
        FOR_EACH (conjunct, conjuncts)
            TRY(replace_in_condition(ctx, join, conjunct));
    }
    return OK;
}

static Status decorrelate_node(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    // What replaces a node may have subqueries of its own, which the walk would not come back to.
    while (has_subquery((*slot)->exprs) || ((*slot)->kind == PLAN_JOIN && (*slot)->join.lateral)) {
        Plan *plan = *slot;
        ColumnList output = plan->output;
        if (plan->kind == PLAN_FILTER)
            TRY(decorrelate_filter(ctx, slot));
        else if (plan->kind == PLAN_JOIN)
            TRY(decorrelate_join(ctx, slot));
        else
            FOR_EACH (expr, plan->exprs)
                TRY(replace_subqueries(ctx, &plan->inputs.items[0], expr));
        plan_refresh_output(ctx, *slot);
        *slot = plan_with_output(ctx, *slot, output);
    }
    return OK;
}

// Outside ANSI mode, a NULL that is written as such is not even known to be in no rows.
static bool is_null_whatever_the_rows(Ctx *ctx, const Expr *in) {
    const Expr *value = expr_input(in, 0);
    while (expr_role(value) == ROLE_CAST)
        value = expr_input(value, 0);
    if (in->inputs.count > 1 || !expr_is_null(value))
        return false;
    const char *key = "spark.sql.legacy.nullInEmptyListBehavior";
    return settings_explicit(ctx->settings, key) ? setting_flag(ctx, key) : !ctx->settings->ansi;
}

// NOT IN is not the negation of IN here, so which of them is meant must be settled first.
static Status settle_membership_test(Rewriter *rewriter, Expr **slot) {
    if (is_subquery(*slot, SUBQUERY_IN) && is_null_whatever_the_rows(rewriter->ctx, *slot))
        *slot = expr_null(rewriter->ctx, &type_boolean);
    if (expr_role(*slot) != ROLE_NOT || !expr_contains(*slot, EXPR_SUBQUERY))
        return OK;
    return build_negation(rewriter->ctx, expr_input(*slot, 0), slot);
}

static Status decorrelate(Ctx *ctx, UNUSED Estimator *estimator, Plan **root) {
    TRY(rewrite_plan(&(Rewriter){ctx, .on_expr = settle_membership_test}, root));
    return rewrite_plan(&(Rewriter){ctx, .before = decorrelate_node}, root);
}

const Rule rule_decorrelate = {"decorrelate", .required = true, .run = decorrelate};
