// The last rule: every operator gets the input that it needs.
#include "exec/rules/rule.h"

static Status check_physical_plan(Ctx *ctx, Operator **slot) {
    const Operator *self = *slot;
    const char *fault = NULL;
    FOR_EACH (input, self->inputs) {
        if (self->needs_order && !(*input)->properties.serial)
            fault = "needs its input in order";
        if (self->properties.emits_at_end && (*input)->properties.unbounded)
            fault = "waits for the end of an endless input";
    }
    if (self->kind == &operator_join && self->plan->join.lateral)
        fault = "is still correlated";
    if (fault)
        return raise_error(ctx, E_INTERNAL_ERROR, "The plan's %s %s.", self->kind->name, fault);
    return OK;
}

const PhysicalRule rule_check_physical_plan = {"check_physical_plan", true, check_physical_plan};
