// A gather would make the whole pipeline below it run on one thread. Where that pipeline does much
// work for few rows, a barrier lets it finish in parallel first.
#include "exec/rules/rule.h"

enum { LARGEST_BUFFERED_ROWS = 1 << 22 };

static bool discards_rows(const Operator *self) {
    while (self->kind == &operator_project)
        self = operator_input(self);
    return self->kind == &operator_filter || self->kind == &operator_join ||
           (self->kind == &operator_scan && self->exprs.count > 0);
}

static Status enforce_barriers(Ctx *ctx, Operator **slot) {
    if ((*slot)->kind != &operator_gather)
        return OK;
    Operator **input = &(*slot)->inputs.items[0];
    double rows = (*input)->estimated_rows;
    if (rows > 0 && rows <= LARGEST_BUFFERED_ROWS && discards_rows(*input))
        *input = operator_over(ctx, &operator_barrier, *input);
    return OK;
}

const PhysicalRule rule_enforce_barriers = {"enforce_barriers", false, enforce_barriers};
