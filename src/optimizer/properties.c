#include "optimizer/properties.h"

#include "optimizer/build.h"

// ---- Statistics

TableStatistics scan_statistics(Ctx *ctx, const Plan *scan) {
    TableSource *source = scan->scan.source;
    TableStatistics statistics = {0};
    if (source->ops->table_statistics &&
        source->ops->table_statistics(ctx, source, &statistics) == OK)
        return statistics;
    return (TableStatistics){0};
}

ColumnStatistics scan_column_statistics(Ctx *ctx, const Plan *scan, ColumnId id) {
    TableSource *source = scan->scan.source;
    size_t field = (size_t)column_find(scan->scan.columns, id);
    ColumnStatistics statistics = {.null_count = -1};
    if (source->ops->column_statistics &&
        source->ops->column_statistics(ctx, source, field, &statistics) == OK)
        return statistics;
    return (ColumnStatistics){.null_count = -1};
}

// ---- NULLs

static bool passes_null_on(const Expr *expr) {
    Role role = expr_role(expr);
    if (role_is_comparison(role))
        return role != ROLE_NULL_SAFE_EQUAL;
    return expr->kind == EXPR_CALL && !(expr->call.function->flags & HANDLES_NULLS);
}

bool expr_is_null_when(const Expr *expr, ColumnList nulls) {
    if (expr->kind == EXPR_COLUMN)
        return columns_have(nulls, expr->column);
    Role role = expr_role(expr);
    if (role == ROLE_IN || role == ROLE_CAST || role == ROLE_NOT)
        return expr_is_null_when(expr_input(expr, 0), nulls);
    if (passes_null_on(expr))
        FOR_EACH (input, expr->inputs)
            if (expr_is_null_when(*input, nulls))
                return true;
    return false;
}

bool condition_rejects_nulls(const Expr *condition, ColumnList columns) {
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR) {
        size_t rejecting = 0;
        FOR_EACH (input, condition->inputs)
            rejecting += condition_rejects_nulls(*input, columns);
        return rejecting >= (condition->kind == EXPR_AND ? 1 : condition->inputs.count);
    }
    if (expr_role(condition) == ROLE_IS_NOT_NULL)
        return expr_is_null_when(expr_input(condition, 0), columns);
    return expr_is_null_when(condition, columns);
}

const Plan *column_origin(const Plan *plan, ColumnId id, const Expr **expr) {
    *expr = NULL;
    switch (plan->kind) {
    case PLAN_PROJECT:
    case PLAN_AGGREGATE: {
        ptrdiff_t index = column_find(plan->output, id);
        if (index < 0 || plan->exprs.items[index]->kind == EXPR_AGGREGATE)
            return NULL;
        *expr = expr_is_column(plan->exprs.items[index], id) ? NULL : plan->exprs.items[index];
        return plan_input(plan);
    }
    case PLAN_WITH: return plan_right(plan);
    case PLAN_EXPAND:
    case PLAN_UNION:
    case PLAN_RECURSIVE: return NULL;
    default:
        FOR_EACH (input, plan->inputs)
            if (columns_have((*input)->output, id))
                return *input;
        return NULL;
    }
}

bool conjuncts_reject_null(ExprList conjuncts, ColumnId id) {
    FOR_EACH (conjunct, conjuncts)
        if (condition_rejects_nulls(*conjunct, (ColumnList){&(Column){.id = id}, 1, 1}))
            return true;
    return false;
}

static bool values_are_never_null(const Plan *values, size_t index) {
    FOR_EACH (batch, values->values)
        if (vector_may_have_nulls(batch->columns[index]))
            return false;
    return true;
}

bool column_is_never_null(Ctx *ctx, const Plan *plan, ColumnId id) {
    for (;;) {
        ptrdiff_t index = column_find(plan->output, id);
        if (index < 0)
            return false;
        if (!plan->output.items[index].nullable)
            return true;
        if (plan->kind == PLAN_SCAN)
            return scan_column_statistics(ctx, plan, id).null_count == 0;
        if (plan->kind == PLAN_VALUES)
            return values_are_never_null(plan, (size_t)index);
        if (plan->kind == PLAN_FILTER || plan_is_join(plan, JOIN_INNER) ||
            plan_is_join(plan, JOIN_SEMI))
            if (conjuncts_reject_null(plan->exprs, id))
                return true;
        const Expr *expr;
        const Plan *input = column_origin(plan, id, &expr);
        if (!input || (expr && expr->kind != EXPR_COLUMN))
            return false;
        if (plan->kind == PLAN_JOIN && join_pads(plan->join.kind, input == plan_right(plan)))
            return false;
        plan = input;
        id = expr ? expr->column : id;
    }
}

bool expr_is_never_null(Ctx *ctx, const Plan *input, const Expr *expr) {
    return !expr->nullable ||
           (expr->kind == EXPR_COLUMN && column_is_never_null(ctx, input, expr->column));
}

// ---- Row counts

static bool keeps_row_count(const Plan *plan) {
    return plan->kind == PLAN_PROJECT || plan->kind == PLAN_WINDOW ||
           plan->kind == PLAN_REPARTITION || (plan->kind == PLAN_SORT && plan->sort.limit < 0) ||
           plan_is_join(plan, JOIN_MARK) || plan_is_join(plan, JOIN_SINGLE);
}

static bool only_drops_rows(const Plan *plan) {
    return plan->kind == PLAN_FILTER || plan->kind == PLAN_LIMIT || plan->kind == PLAN_SORT ||
           plan_is_join(plan, JOIN_SEMI) || plan_is_join(plan, JOIN_ANTI);
}

static bool is_global_aggregate(const Plan *plan) {
    return plan->kind == PLAN_AGGREGATE && plan->key_count == 0;
}

bool plan_is_empty(const Plan *plan) {
    return plan->kind == PLAN_VALUES && values_row_count(plan) == 0;
}

bool plan_has_one_row(const Plan *plan) {
    while (keeps_row_count(plan))
        plan = plan_input(plan);
    return is_global_aggregate(plan) || (plan->kind == PLAN_VALUES && values_row_count(plan) == 1);
}

bool plan_has_at_most(const Plan *plan, int64_t rows) {
    for (;; plan = plan_input(plan)) {
        if (plan->kind == PLAN_VALUES)
            return (int64_t)values_row_count(plan) <= rows;
        if (is_global_aggregate(plan))
            return rows >= 1;
        if (plan->kind == PLAN_LIMIT && plan->limit.count >= 0 && plan->limit.count <= rows)
            return true;
        if (!keeps_row_count(plan) && !only_drops_rows(plan) && plan->kind != PLAN_AGGREGATE)
            return false;
    }
}

// Whether no two rows agree on all these columns.
bool plan_is_unique_on(Ctx *ctx, const Plan *plan, ColumnList columns) {
    if (plan_has_at_most(plan, 1))
        return true;
    for (; keeps_row_count(plan) || only_drops_rows(plan); plan = plan_input(plan)) {
        if (plan->kind != PLAN_PROJECT)
            continue;
        ColumnList below = {0};
        for (size_t i = 0; i < plan->exprs.count; i++)
            if (plan->exprs.items[i]->kind == EXPR_COLUMN &&
                columns_have(columns, plan->output.items[i].id))
                list_push(ctx->arena, &below, column_for(plan->exprs.items[i]));
        columns = below;
    }
    if (plan->kind == PLAN_RANGE)
        return plan->output.count == 1 && columns_have(columns, plan->output.items[0].id);
    if (plan->kind != PLAN_AGGREGATE)
        return false;
    for (size_t i = 0; i < plan->key_count; i++) {
        const Expr *key = plan->exprs.items[i];
        bool covered = false; // the same key may be there twice
        for (size_t j = 0; j < plan->key_count; j++)
            covered |= columns_have(columns, plan->output.items[j].id) &&
                       expr_equal(key, plan->exprs.items[j]);
        if (!covered)
            return false;
    }
    return true;
}

bool plan_is_ordered(const Plan *plan) {
    while (plan->kind != PLAN_SORT) {
        if (plan->kind == PLAN_WITH)
            plan = plan_right(plan);
        else if (plan_is_join(plan, JOIN_INNER) && plan->exprs.count > 0)
            return false; // Spark keeps order only in the joins that subqueries become
        else if (plan->kind == PLAN_JOIN || plan->kind == PLAN_GENERATE ||
                 plan->kind == PLAN_PROJECT || only_drops_rows(plan))
            plan = plan_input(plan);
        else
            return false;
    }
    return true;
}

void expand_unchanged_columns(Ctx *ctx, const Plan *expand, ColumnList *columns, ExprList *values) {
    size_t width = expand->output.count;
    for (size_t i = 0; i < width; i++) {
        bool same_in_all = true;
        for (size_t j = i + width; j < expand->exprs.count; j += width)
            same_in_all &= expr_equal(expand->exprs.items[i], expand->exprs.items[j]);
        if (same_in_all) {
            list_push(ctx->arena, columns, expand->output.items[i]);
            list_push(ctx->arena, values, expand->exprs.items[i]);
        }
    }
}

// ---- Join keys

static bool belongs_to(const Expr *expr, const Plan *side) {
    return expr_reads_only(expr, side->output) && expr_reads_any(expr, side->output);
}

bool join_key_of(const Plan *join, const Expr *conjunct, KeyPair *out) {
    Role role = expr_role(conjunct);
    if ((role != ROLE_EQUAL && role != ROLE_NULL_SAFE_EQUAL) || !expr_is_deterministic(conjunct))
        return false;
    for (size_t first = 0; first < 2; first++) {
        *out = (KeyPair){expr_input(conjunct, first), expr_input(conjunct, 1 - first),
                         role == ROLE_NULL_SAFE_EQUAL};
        if (belongs_to(out->left, plan_left(join)) && belongs_to(out->right, plan_right(join)))
            return true;
    }
    return false;
}

bool join_matches_once(Ctx *ctx, const Plan *join) {
    ColumnList keys = {0};
    KeyPair key;
    FOR_EACH (conjunct, join->exprs)
        if (join_key_of(join, *conjunct, &key) && key.right->kind == EXPR_COLUMN)
            list_push(ctx->arena, &keys, column_for(key.right));
    return plan_is_unique_on(ctx, plan_right(join), keys);
}

bool type_has_exact_equality(const Type *type) {
    return !type_is_floating(type) && !type_is_nested(type) && !type_has_collation(type);
}
