#pragma once

#include "plan/plan.h"

// A hash of what a plan computes, which the ids and names of its columns do not enter into.
// `of_source` gives that of a scan's rows.
Status plan_digest(Ctx *ctx, const Plan *plan,
                   uint64_t (*of_source)(Ctx *ctx, const ScanInfo *scan), uint64_t *out);
