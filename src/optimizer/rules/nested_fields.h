// Narrows the structs that scans give to the fields that the plan reads.
#pragma once

#include "plan/plan.h"

// `scans` are those in the plan. Each source is asked first.
Status prune_nested_fields(Ctx *ctx, PlanList scans, Plan **root);
