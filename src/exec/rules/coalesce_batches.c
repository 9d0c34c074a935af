// Puts tiny batches together between an operator that may leave few rows in each, and one that has
// a cost for every batch.
#include "exec/rules/rule.h"

static bool may_thin_batches(const Operator *self) {
    if (self->kind == &operator_scan)
        return self->exprs.count > 0 || self->runtime_filters.count > 0;
    return self->kind == &operator_filter || self->kind == &operator_join;
}

static Status coalesce_batches(Ctx *ctx, Operator **slot) {
    Operator *self = *slot;
    if (self->kind != &operator_join && self->kind != &operator_aggregate &&
        self->kind != &operator_sort && self->kind != &operator_window)
        return OK;
    FOR_EACH (input, self->inputs) {
        Operator **place = input;
        while ((*place)->kind == &operator_project && !(*place)->needs_order)
            place = &(*place)->inputs.items[0];
        if (may_thin_batches(*place))
            *place = operator_over(ctx, &operator_coalesce, *place);
    }
    return OK;
}

const PhysicalRule rule_coalesce_batches = {"coalesce_batches", false, coalesce_batches};
