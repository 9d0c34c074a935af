// Physical rules. Each is shown every operator, inputs first, and may replace it.
#pragma once

#include "exec/operator.h"

typedef struct {
    const char *name;
    bool required;
    Status (*apply)(Ctx *ctx, Operator **slot);
} PhysicalRule;

extern const PhysicalRule rule_rewrite_repartitions, rule_push_runtime_filters, rule_limit_ranks,
    rule_add_exchanges, rule_enforce_barriers, rule_coalesce_batches, rule_check_physical_plan;
