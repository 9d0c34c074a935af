// The hash join, which is also the nested-loop join: with no keys, every row is a candidate.
#pragma once

#include "exec/operator.h"

typedef struct {
    Expr *build, *probe;
    bool null_safe;
    FilterSlot slot;
} JoinKey;

// The `details` of a join: its condition taken apart, in terms of the build and probe sides.
typedef struct {
    JoinKind kind;
    size_t build_input; // 0 or 1
    LIST(JoinKey) keys;
    ExprList residual;
    // Under IN: its comparison is either the only key, or `comparison`, which is tried on pairs.
    bool null_aware;
    Expr *comparison;
    // Whether a side's rows can reach the output without a match.
    bool keeps_probe_rows, keeps_build_rows;
} JoinPlan;

JoinPlan *join_plan(Ctx *ctx, const Operator *self);
