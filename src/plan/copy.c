// Deep copies of plans and expressions.
#include "base/hash.h"
#include "plan/plan.h"

typedef struct {
    Ctx *ctx;
    Map fresh_ids; // by the id in the original
    bool failed;   // a limit was passed, so part of the plan was not copied
    bool checks_limits;
} Copier;

static uint64_t current_id(const Copier *copier, uint64_t id) {
    void *fresh = map_get_id(&copier->fresh_ids, id);
    return fresh ? (uintptr_t)fresh : id;
}

static uint64_t renew_id(Copier *copier, uint64_t id) {
    uint64_t fresh = column_new_id();
    *map_slot_id(&copier->fresh_ids, id) = (void *)(uintptr_t)fresh;
    return fresh;
}

static Plan *copy_plan(Copier *copier, const Plan *plan);

static Expr *copy_expr(Copier *copier, const Expr *expr) {
    Arena *arena = copier->ctx->arena;
    Expr *copy = arena_copy(arena, expr, sizeof *expr);
    if (expr->kind == EXPR_COLUMN && copier->fresh_ids.count > 0)
        copy->column = current_id(copier, expr->column);
    copy->inputs = expr->inputs.count > 0 ? list_clone(arena, expr->inputs) : (ExprList){0};
    FOR_EACH (input, copy->inputs)
        *input = copy_expr(copier, *input);
    if (expr->kind == EXPR_SUBQUERY)
        copy->subquery.plan = copy_plan(copier, expr->subquery.plan);
    return copy;
}

// Whether the node makes output column `index`, as opposed to passing it on.
static bool defines_column(const Plan *plan, size_t index) {
    switch (plan->kind) {
    case PLAN_PROJECT:
    case PLAN_AGGREGATE: {
        const Expr *expr = plan->exprs.items[index];
        return expr->kind != EXPR_COLUMN || expr->column != plan->output.items[index].id;
    }
    case PLAN_EXPAND: return !columns_have(plan_input(plan)->output, plan->output.items[index].id);
    case PLAN_WINDOW:
    case PLAN_GENERATE: return index >= plan_input(plan)->output.count;
    case PLAN_JOIN: return plan->join.kind == JOIN_MARK && index + 1 == plan->output.count;
    case PLAN_MERGE:
    case PLAN_VALUES:
    case PLAN_RANGE:
    case PLAN_UNION:
    case PLAN_RECURSIVE:
    case PLAN_EXTENSION:
    case PLAN_REFERENCE: return true;
    default: return false;
    }
}

static Plan *copy_plan(Copier *copier, const Plan *plan) {
    Arena *arena = copier->ctx->arena;
    Plan *copy = arena_copy(arena, plan, sizeof *plan);
    copier->failed = copier->failed || (copier->checks_limits && check_limits(copier->ctx) != OK);
    if (copier->failed)
        return copy;
    if (plan->kind == PLAN_WITH || plan->kind == PLAN_RECURSIVE)
        copy->shared.id = renew_id(copier, plan->shared.id);
    if (plan->kind == PLAN_REFERENCE)
        copy->shared.id = current_id(copier, plan->shared.id);
    if (plan->kind == PLAN_SCAN) {
        copy->scan.columns = list_clone(arena, plan->scan.columns);
        FOR_EACH (column, copy->scan.columns)
            column->id = renew_id(copier, column->id);
    }
    copy->inputs = list_clone(arena, plan->inputs);
    FOR_EACH (input, copy->inputs)
        *input = copy_plan(copier, *input);
    copy->exprs = list_clone(arena, plan->exprs);
    FOR_EACH (expr, copy->exprs)
        *expr = copy_expr(copier, *expr);
    copy->output = list_clone(arena, plan->output);
    for (size_t i = 0; i < copy->output.count; i++) {
        ColumnId *id = &copy->output.items[i].id;
        *id = defines_column(plan, i) ? renew_id(copier, *id) : current_id(copier, *id);
    }
    return copy;
}

Expr *expr_copy(Ctx *ctx, const Expr *expr) {
    return copy_expr(&(Copier){ctx, {ctx->arena}}, expr);
}

ExprList exprs_copy(Ctx *ctx, ExprList exprs) {
    ExprList copies = list_clone(ctx->arena, exprs);
    FOR_EACH (expr, copies)
        *expr = expr_copy(ctx, *expr);
    return copies;
}

Status plan_copy(Ctx *ctx, const Plan *plan, Plan **out) {
    Copier copier = {ctx, {ctx->arena}, .checks_limits = true};
    *out = copy_plan(&copier, plan);
    return copier.failed ? FAILED : OK;
}
