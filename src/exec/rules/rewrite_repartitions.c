// Drops a repartition whose partitions nobody can see, because the operator above it makes its own.
#include "exec/rules/rule.h"

static bool hides_partitions(const Operator *self) {
    if (self->needs_order)
        return false;
    if (self->kind == &operator_repartition)
        return self->plan->repartition.spread != SPREAD_COALESCE;
    return self->kind == &operator_aggregate || self->kind == &operator_top ||
           (self->kind == &operator_sort && !self->plan->sort.within_partitions);
}

static Status rewrite_repartitions(UNUSED Ctx *ctx, Operator **slot) {
    Operator *self = *slot;
    while (hides_partitions(self) && operator_input(self)->kind == &operator_repartition)
        self->inputs.items[0] = operator_input(operator_input(self));
    return OK;
}

const PhysicalRule rule_rewrite_repartitions = {"rewrite_repartitions", false,
                                                rewrite_repartitions};
