// Gathers parallel input into one ordered stream for the operators that need that: those with
// first(), collect_list(), a seeded random number or a row id.
#include "exec/rules/rule.h"

static Status add_exchanges(Ctx *ctx, Operator **slot) {
    if ((*slot)->needs_order)
        FOR_EACH (input, (*slot)->inputs)
            if (!(*input)->properties.serial)
                *input = operator_over(ctx, &operator_gather, *input);
    return OK;
}

const PhysicalRule rule_add_exchanges = {"add_exchanges", true, add_exchanges};
