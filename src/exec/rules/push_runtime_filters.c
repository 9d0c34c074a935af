// Hands a join's build keys, and a top-N's threshold, to every scan that the key's column comes
// from. Rows that cannot matter above are then dropped before their other columns are decoded.
#include "exec/join/join.h"
#include "exec/rules/rule.h"

typedef struct {
    Ctx *ctx;
    FilterSlot *slot;
    // A join's filter drops every NULL, so it can also go into the side that an outer join pads.
    bool drops_nulls;
} Push;

static void push_column(const Push *push, Operator *self, ColumnId column);

// Looks through casts that only widen an integer.
static void push_expr(const Push *push, Operator *input, const Expr *expr) {
    while (expr_role(expr) == ROLE_CAST && type_is_integral(expr->type) &&
           type_is_integral(expr_input(expr, 0)->type) &&
           expr_input(expr, 0)->type->kind <= expr->type->kind)
        expr = expr_input(expr, 0);
    if (expr->kind == EXPR_COLUMN)
        push_column(push, input, expr->column);
}

static void push_into_join(const Push *push, Operator *self, ColumnId column) {
    const JoinPlan *join = self->details;
    if (join->kind != JOIN_INNER && !push->drops_nulls)
        return;
    size_t side = columns_have(operator_input(self)->output, column) ? 0 : 1;
    if (side == 1 && (!join_outputs_right(join->kind) || join->kind == JOIN_SINGLE))
        return;
    push_column(push, self->inputs.items[side], column);
    // Rows of the other side matter only through their matches, which have the same key.
    bool is_build = side == join->build_input;
    if (join->null_aware || (is_build ? join->keeps_probe_rows : join->keeps_build_rows))
        return;
    FOR_EACH (key, join->keys) {
        const Expr *own = is_build ? key->build : key->probe;
        if (expr_is_column(own, column) && !key->null_safe)
            push_expr(push, self->inputs.items[1 - side], is_build ? key->probe : key->build);
    }
}

static bool partitions_by(const Operator *window, ColumnId column) {
    for (size_t i = 0; i < window->plan->window.partition_count; i++)
        if (expr_is_column(window->exprs.items[i], column))
            return true;
    return false;
}

// A filter that is not deterministic, such as a stream's meter, must see all of its input.
static bool is_plain_filter(const Operator *self) {
    return self->kind == &operator_filter && exprs_are_deterministic(self->exprs);
}

static bool passes_rows_through(const Operator *self, ColumnId column) {
    return is_plain_filter(self) || self->kind == &operator_generate ||
           (self->kind == &operator_sort && self->plan->sort.limit < 0) ||
           (self->kind == &operator_window && partitions_by(self, column));
}

static void push_column(const Push *push, Operator *self, ColumnId column) {
    ptrdiff_t at = column_find(self->output, column);
    if (at < 0 || self->needs_order)
        return;
    if (self->kind == &operator_scan && self->plan->scan.limit < 0) {
        list_push(push->ctx->arena, &self->runtime_filters,
                  (RuntimeFilter){column, &push->slot->filter});
        push->slot->reader_count++;
    } else if (self->kind == &operator_project ||
               (self->kind == &operator_aggregate && (size_t)at < self->plan->key_count &&
                push->drops_nulls)) {
        push_expr(push, operator_input(self), self->exprs.items[at]);
    } else if (self->kind == &operator_union) {
        FOR_EACH (input, self->inputs)
            push_column(push, *input, (*input)->output.items[at].id);
    } else if (self->kind == &operator_join) {
        push_into_join(push, self, column);
    } else if (self->kind == &operator_with) {
        push_column(push, self->inputs.items[1], column);
    } else if (passes_rows_through(self, column)) {
        push_column(push, operator_input(self), column);
    }
}

static Status push_runtime_filters(Ctx *ctx, Operator **slot) {
    Operator *self = *slot;
    if (self->needs_order)
        return OK;
    if (self->kind == &operator_top && layout_is_integer(self->exprs.items[0]->type->layout))
        push_expr(&(Push){ctx, self->details}, operator_input(self),
                  expr_input(self->exprs.items[0], 0));
    if (self->kind != &operator_join)
        return OK;
    JoinPlan *join = self->details;
    if (join->keeps_probe_rows || join->null_aware)
        return OK;
    FOR_EACH (key, join->keys)
        if (!key->null_safe && layout_is_integer(key->probe->type->layout))
            push_expr(&(Push){ctx, &key->slot, true}, self->inputs.items[1 - join->build_input],
                      key->probe);
    return OK;
}

const PhysicalRule rule_push_runtime_filters = {"push_runtime_filters", false,
                                                push_runtime_filters};
