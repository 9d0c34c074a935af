// Tells a window that only ranks how many places of each partition the filter above it keeps.
#include "exec/rules/rule.h"
#include "exec/window/leaders.h"

// The last rank that the conjunct lets through; 0 if it is no such bound on that column.
static int128_t last_rank_of(const Expr *conjunct, ColumnId rank) {
    Role role = expr_role(conjunct);
    bool is_turned = role == ROLE_GREATER || role == ROLE_GREATER_EQUAL;
    if (!is_turned && role != ROLE_EQUAL && role != ROLE_LESS && role != ROLE_LESS_EQUAL)
        return 0;
    const Expr *column = expr_input(conjunct, is_turned), *bound = expr_input(conjunct, !is_turned);
    if (!expr_is_column(column, rank) || bound->kind != EXPR_LITERAL || expr_is_null(bound))
        return 0;
    return vector_integer(bound->literal, 0) - (role == ROLE_LESS || role == ROLE_GREATER);
}

// These depend only on the rows before.
static bool are_ranks(Expr *const *calls, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Role role = expr_role(calls[i]);
        if (role != ROLE_ROW_NUMBER && role != ROLE_RANK && role != ROLE_DENSE_RANK)
            return false;
    }
    return true;
}

static Status limit_ranks(Ctx *ctx, Operator **slot) {
    const Operator *filter = *slot;
    if (filter->kind != &operator_filter || filter->needs_order ||
        operator_input(filter)->kind != &operator_window)
        return OK;
    Operator *window = operator_input(filter);
    ColumnList ranks = plan_added_columns(window->plan);
    Expr *const *calls = window->exprs.items + window->exprs.count - ranks.count;
    if (window->plan->window.order_count == 0 || !are_ranks(calls, ranks.count))
        return OK;
    FOR_EACH (conjunct, filter->exprs) {
        for (size_t i = 0; i < ranks.count; i++) {
            int128_t last = last_rank_of(*conjunct, ranks.items[i].id);
            if (last > 0 && last <= LARGEST_RANK_LIMIT)
                window->details = NEW(ctx->arena, RankLimit, (size_t)last,
                                      expr_role(calls[i]) == ROLE_DENSE_RANK);
        }
    }
    return OK;
}

const PhysicalRule rule_limit_ranks = {"limit_ranks", false, limit_ranks};
