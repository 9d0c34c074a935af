// Folds constants, and drops the parts of an expression that cannot matter.
#include "eval/bind.h"
#include "eval/evaluator.h"
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

static bool has_only_literals(const Expr *expr) {
    FOR_EACH (input, expr->inputs)
        if ((*input)->kind != EXPR_LITERAL && (*input)->kind != EXPR_LAMBDA)
            return false;
    return true;
}

// A fold that fails stays in place: the error is raised only if some row gets there.
static void fold(Ctx *ctx, Expr **slot) {
    const Vector *value;
    if (evaluate_constant(ctx, *slot, &value) != OK)
        return;
    const Expr *folded = *slot;
    *slot = NEW(ctx->arena, Expr, .kind = EXPR_LITERAL, .type = folded->type,
                .nullable = !vector_is_valid(value, 0), .label = folded->label,
                .origin = folded->origin, .literal = value);
}

static void simplify_connective(Ctx *ctx, Expr **slot) {
    Expr *expr = *slot;
    bool decisive = expr->kind == EXPR_OR;
    ExprList operands = {0};
    FOR_EACH (input, expr->inputs) {
        if (expr_is_boolean(*input, decisive)) {
            *slot = *input;
            return;
        }
        if ((*input)->kind == expr->kind)
            list_extend(ctx->arena, &operands, (*input)->inputs);
        else if (!expr_is_boolean(*input, !decisive))
            list_push(ctx->arena, &operands, *input);
    }
    expr->inputs = operands;
    if (operands.count <= 1)
        *slot = operands.count == 1 ? operands.items[0] : expr_boolean(ctx, !decisive);
}

// a = 1 OR a = 2 OR a IN (3, 4) is one lookup.
static Status gather_alternatives(Ctx *ctx, Expr **slot) {
    const Expr *disjunction = *slot, *first = expr_input(disjunction, 0);
    ExprList operands = {0};
    FOR_EACH (test, disjunction->inputs) {
        Role role = expr_role(*test);
        if ((role != ROLE_EQUAL && role != ROLE_IN) || !expr_tests_column(*test) ||
            !expr_equal(expr_input(*test, 0), expr_input(first, 0)) ||
            !type_has_exact_equality(expr_input(first, 0)->type))
            return OK;
        for (size_t i = operands.count > 0; i < (*test)->inputs.count; i++)
            list_push(ctx->arena, &operands, expr_input(*test, i));
    }
    return bind_call(ctx, "in", operands, slot);
}

// An operand stands in for the whole only if no nested field changes its name.
static void replace_by_operand(Expr **slot, Expr *operand) {
    if (type_equal((*slot)->type, operand->type))
        *slot = operand;
}

static void simplify_case(Ctx *ctx, Expr **slot) {
    Expr *expr = *slot, *otherwise = expr_input(expr, expr->inputs.count - 1);
    ExprList kept = {0};
    for (size_t i = 0; i + 1 < expr->inputs.count; i += 2) {
        Expr *condition = expr_input(expr, i);
        if (expr_is_boolean(condition, true)) {
            otherwise = expr_input(expr, i + 1);
            break;
        }
        if (condition->kind != EXPR_LITERAL)
            list_extend(ctx->arena, &kept, ((ExprList){expr->inputs.items + i, 2, 2}));
    }
    list_push(ctx->arena, &kept, otherwise);
    expr->inputs = kept;
    if (kept.count == 1)
        replace_by_operand(slot, otherwise);
}

static void simplify_coalesce(Ctx *ctx, Expr **slot) {
    Expr *expr = *slot;
    ExprList kept = {0};
    FOR_EACH (input, expr->inputs) {
        if (!expr_is_null(*input))
            list_push(ctx->arena, &kept, *input);
        if (!(*input)->nullable)
            break;
    }
    if (kept.count > 0)
        expr->inputs = kept;
    if (expr->inputs.count == 1)
        replace_by_operand(slot, expr_input(expr, 0));
}

// Later rules and the sources look for the literal on the right.
static Status simplify_comparison(Ctx *ctx, Expr **slot) {
    Expr *left = expr_input(*slot, 0), *right = expr_input(*slot, 1);
    Role role = expr_role(*slot);
    if (left->kind == EXPR_LITERAL && right->kind != EXPR_LITERAL) {
        TRY(build_test(ctx, role_mirrored(role), right, left, slot));
        left = expr_input(*slot, 0);
        right = expr_input(*slot, 1);
    }
    if (role == ROLE_NULL_SAFE_EQUAL && left->kind == EXPR_COLUMN && expr_equal(left, right))
        *slot = expr_boolean(ctx, true);
    else if (role == ROLE_NULL_SAFE_EQUAL && expr_is_null(right))
        return build_test(ctx, ROLE_IS_NULL, left, NULL, slot);
    return OK;
}

static bool has_null_argument(const Expr *call) {
    if (call->call.function->flags & (HANDLES_NULLS | GENERATOR | NEVER_NULL))
        return false;
    FOR_EACH (input, call->inputs)
        if (expr_is_null(*input))
            return true;
    return false;
}

static Status simplify_call(Ctx *ctx, Expr **slot) {
    Expr *call = *slot;
    Role role = expr_role(call);
    if (has_null_argument(call))
        *slot = expr_null(ctx, call->type);
    else if (role == ROLE_NOT)
        return build_negation(ctx, expr_input(call, 0), slot);
    else if (role_is_comparison(role))
        return simplify_comparison(ctx, slot);
    else if (role == ROLE_IN && call->inputs.count == 2 &&
             !type_is_nested(expr_input(call, 0)->type))
        return build_test(ctx, ROLE_EQUAL, expr_input(call, 0), expr_input(call, 1), slot);
    else if ((role == ROLE_IS_NULL || role == ROLE_IS_NOT_NULL) && !expr_input(call, 0)->nullable)
        *slot = expr_boolean(ctx, role == ROLE_IS_NOT_NULL);
    else if (role == ROLE_CAST)
        replace_by_operand(slot, expr_input(call, 0));
    return OK;
}

static void simplify_aggregate(Expr *aggregate) {
    Role role = expr_role(aggregate);
    CallInfo *call = &aggregate->call;
    if (call->has_filter &&
        expr_is_boolean(expr_input(aggregate, aggregate->inputs.count - 1), true)) {
        call->has_filter = false;
        aggregate->inputs.count--;
    }
    if (role == ROLE_MIN || role == ROLE_MAX)
        call->distinct = false;
}

// The comparison of a null-aware join keeps its form, and is simplified only on the inside.
static bool is_pinned(const Plan *plan, Expr *const *slot) {
    return plan && plan->kind == PLAN_JOIN && plan->join.null_aware && slot == plan->exprs.items;
}

static Status simplify(Rewriter *rewriter, Expr **slot) {
    Ctx *ctx = rewriter->ctx;
    Expr *expr = *slot;
    if (is_pinned(rewriter->plan, slot))
        return OK;
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR)
        simplify_connective(ctx, slot);
    else if (expr->kind == EXPR_CASE)
        simplify_case(ctx, slot);
    else if (expr->kind == EXPR_COALESCE)
        simplify_coalesce(ctx, slot);
    else if (expr->kind == EXPR_AGGREGATE)
        simplify_aggregate(expr);
    if (*slot != expr || expr->kind == EXPR_LITERAL || expr->kind == EXPR_LAMBDA)
        return OK;
    if (has_only_literals(expr) && expr_is_foldable(expr))
        fold(ctx, slot);
    if ((*slot)->kind == EXPR_OR)
        return gather_alternatives(ctx, slot);
    return (*slot)->kind == EXPR_CALL ? simplify_call(ctx, slot) : OK;
}

// Conditions are lists of conjuncts, with no AND at the top of any and no TRUE among them.
static Status split_conjuncts(Rewriter *rewriter, Plan **slot) {
    Plan *plan = *slot;
    if (plan->kind == PLAN_JOIN && plan->join.lateral) // where ON TRUE differs from no ON
        return OK;
    ExprList conjuncts = {0};
    FOR_EACH (condition, plan->exprs)
        if (is_pinned(plan, condition))
            list_push(rewriter->ctx->arena, &conjuncts, *condition);
        else if (!expr_is_boolean(*condition, true))
            expr_split_conjuncts(rewriter->ctx->arena, *condition, &conjuncts);
    // Decorrelation leaves `a = a` where it puts a column in the place of the outer one.
    for (size_t i = plan->kind == PLAN_JOIN && plan->join.null_aware; i < conjuncts.count; i++) {
        Expr **test = &conjuncts.items[i];
        if (expr_role(*test) == ROLE_EQUAL &&
            expr_equal(expr_input(*test, 0), expr_input(*test, 1)))
            TRY(build_test(rewriter->ctx, ROLE_IS_NOT_NULL, expr_input(*test, 0), NULL, test));
    }
    plan->exprs = conjuncts;
    if (plan->kind == PLAN_FILTER && conjuncts.count == 0)
        *slot = plan_input(plan);
    return OK;
}

const Rule rule_simplify = {"simplify", .plans = BIT(PLAN_FILTER) | BIT(PLAN_JOIN),
                            .on_plan = split_conjuncts, .on_expr = simplify};
