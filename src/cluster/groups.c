// The operators that need equal keys in one task: aggregates and windows.
#include "cluster/driver.h"
#include "optimizer/split_aggregate.h"

static bool keys_are_together(const Branch *branch, ExprList keys) {
    FOR_EACH (column, branch->hashed_by) {
        bool is_key = false;
        FOR_EACH (key, keys)
            is_key |= expr_is_column(*key, column->id);
        if (!is_key)
            return false;
    }
    return branch->tasks.count == 1 || branch->hashed_by.count > 0;
}

static Status bring_keys_together(Driver *driver, Branch *branch, ExprList keys,
                                  bool ignores_order) {
    if (keys_are_together(branch, keys))
        return OK;
    return keys.count > 0 && exprs_are_deterministic(keys)
               ? branch_hash(driver, branch, keys, ignores_order)
               : branch_gather(driver, branch);
}

// ---- Aggregates

// Counts, extremes and exact sums do not depend on the order of the rows.
static bool is_repeatable(const Plan *aggregate) {
    FOR_EACH (call, aggregate_calls(aggregate))
        if (expr_role(*call) == ROLE_NONE || type_is_floating((*call)->type))
            return false;
    return true;
}

static bool is_worth_two_steps(const Driver *driver, const Operator *self, const Branch *branch) {
    const double least_reduction = 1.25;
    return !self->needs_order && aggregate_has_steps(self->plan) &&
           (driver->is_forced || self->estimated_rows * least_reduction <= branch->rows ||
            self->plan->key_count == 0);
}

static Plan *node_over(Arena *arena, const Plan *node, Plan *input) {
    Plan *copy = arena_copy(arena, node, sizeof *node);
    copy->inputs = LIST_OF(arena, PlanList, input);
    return copy;
}

static void add_step(Arena *arena, Branch *branch, const Plan *step) {
    branch->tasks = list_clone(arena, branch->tasks);
    FOR_EACH (task, branch->tasks)
        *task = node_over(arena, step, *task);
    branch->output = step->output;
}

static Status aggregate_in_two_steps(Driver *driver, Operator *self, Branch *branch) {
    Arena *arena = driver->ctx->arena;
    AggregateSteps steps;
    TRY(aggregate_in_steps(driver->ctx, self->plan, false, &steps));
    add_step(arena, branch, steps.partial);
    branch->rows = MIN(branch->rows, self->estimated_rows * (double)branch->tasks.count);
    branch->hashed_by = (ColumnList){0};
    TRY(bring_keys_together(driver, branch, aggregate_keys(steps.final), true));
    add_step(arena, branch, steps.final);
    FOR_EACH (task, branch->tasks)
        *map_slot_id(&driver->owners, (uintptr_t)*task) = self;
    add_step(arena, branch, steps.result);
    branch->hashed_by = (ColumnList){self->output.items, self->plan->key_count};
    return OK;
}

Status distribute_aggregate(Driver *driver, Operator *self, Branch *branch) {
    ExprList keys = {self->exprs.items, self->plan->key_count};
    if (!keys_are_together(branch, keys) && is_worth_two_steps(driver, self, branch)) {
        TRY(aggregate_in_two_steps(driver, self, branch));
    } else {
        TRY(bring_keys_together(driver, branch, keys, !self->needs_order));
        branch_add(driver, branch, self);
    }
    branch->numbering = NUMBERING_NONE;
    branch->may_differ |= !is_repeatable(self->plan);
    return OK;
}

// ---- Windows

Status distribute_window(Driver *driver, Operator *self, Branch *branch) {
    TRY(bring_keys_together(
        driver, branch, (ExprList){self->exprs.items, self->plan->window.partition_count}, false));
    branch_add(driver, branch, self);
    branch->numbering = NUMBERING_NONE;
    branch->may_differ = true; // where rows tie
    return OK;
}
