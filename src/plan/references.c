// Which columns an expression or a plan reads from outside itself.
#include "plan/plan.h"

// The columns that the nodes around an expression supply, innermost first.
typedef struct Scope {
    const Plan *plan;
    size_t input_count; // how many of its inputs are visible
    const struct Scope *outer;
} Scope;

// Is called for each column that no scope supplies, and returns whether to go on.
typedef struct Visitor Visitor;

struct Visitor {
    bool (*visit)(Visitor *visitor, const Expr *column);
    Arena *arena;
    ColumnList columns;
};

static bool scope_has(const Scope *scope, ColumnId id) {
    for (; scope; scope = scope->outer) {
        const Plan *plan = scope->plan;
        if (plan->kind == PLAN_SCAN && columns_have(plan->scan.columns, id))
            return true;
        for (size_t i = 0; i < scope->input_count; i++)
            if (columns_have(plan->inputs.items[i]->output, id))
                return true;
    }
    return false;
}

static bool visit_plan(Visitor *visitor, const Plan *plan, const Scope *outer);

static bool visit_expr(Visitor *visitor, const Expr *expr, const Scope *scope) {
    if (expr->kind == EXPR_COLUMN)
        return scope_has(scope, expr->column) || visitor->visit(visitor, expr);
    FOR_EACH (input, expr->inputs)
        if (!visit_expr(visitor, *input, scope))
            return false;
    return expr->kind != EXPR_SUBQUERY || visit_plan(visitor, expr->subquery.plan, scope);
}

static bool visit_plan(Visitor *visitor, const Plan *plan, const Scope *outer) {
    bool lateral = plan->kind == PLAN_JOIN && plan->join.lateral;
    for (size_t i = 0; i < plan->inputs.count; i++)
        if (!visit_plan(visitor, plan->inputs.items[i], lateral ? &(Scope){plan, i, outer} : outer))
            return false;
    Scope scope = {plan, plan->inputs.count, outer};
    FOR_EACH (expr, plan->exprs)
        if (!visit_expr(visitor, *expr, &scope))
            return false;
    return true;
}

static bool collect(Visitor *visitor, const Expr *column) {
    if (!columns_have(visitor->columns, column->column))
        list_push(visitor->arena, &visitor->columns, column_for(column));
    return true;
}

static bool is_listed(Visitor *visitor, const Expr *column) {
    return columns_have(visitor->columns, column->column);
}

static bool is_unlisted(Visitor *visitor, const Expr *column) {
    return !is_listed(visitor, column);
}

void expr_collect_columns(Arena *arena, const Expr *expr, ColumnList *columns) {
    Visitor visitor = {collect, arena, *columns};
    visit_expr(&visitor, expr, NULL);
    *columns = visitor.columns;
}

bool expr_reads_only(const Expr *expr, ColumnList columns) {
    return visit_expr(&(Visitor){is_listed, NULL, columns}, expr, NULL);
}

bool expr_reads_any(const Expr *expr, ColumnList columns) {
    return !visit_expr(&(Visitor){is_unlisted, NULL, columns}, expr, NULL);
}

void plan_collect_outer_columns(Arena *arena, const Plan *plan, ColumnList *columns) {
    Visitor visitor = {collect, arena, *columns};
    visit_plan(&visitor, plan, NULL);
    *columns = visitor.columns;
}

bool plan_reads_any(const Plan *plan, ColumnList outer) {
    return !visit_plan(&(Visitor){is_unlisted, NULL, outer}, plan, NULL);
}
