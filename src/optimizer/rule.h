// What a logical rule is, and the rules. optimizer.c has their order.
#pragma once

#include "optimizer/cost/estimate.h"
#include "plan/rewrite.h"

// A rule is either steps for the shared walker, whose `state` is then the query's Estimator, or a
// `run` that walks the plan in its own way.
typedef struct {
    const char *name;
    bool required; // the executor cannot run a plan without it
    uint64_t plans;
    PlanStep *before, *on_plan;
    ExprStep *on_expr;
    Status (*run)(Ctx *ctx, Estimator *estimator, Plan **root);
} Rule;

extern const Rule rule_aggregate_before_expand, rule_aggregate_before_join,
    rule_aggregate_from_statistics, rule_build_scans, rule_chain_python, rule_choose_build_side,
    rule_decorrelate, rule_deduplicate_members, rule_drop_null_keys, rule_eliminate_filters,
    rule_eliminate_limits, rule_eliminate_renames, rule_eliminate_sorts, rule_expand_merge,
    rule_extract_python, rule_factor_disjunctions, rule_filter_aggregates, rule_filter_shared,
    rule_infer_predicates, rule_inline_correlated, rule_inline_shared, rule_inline_single_use,
    rule_merge_projects, rule_order_groups, rule_order_joins, rule_propagate_empty,
    rule_prune_columns, rule_push_filters, rule_push_limits, rule_reduce_outer_joins,
    rule_share_rounded_sums, rule_share_subexpressions, rule_share_subplans, rule_simplify,
    rule_single_distinct, rule_unwrap_casts;

// For rules that build on others.
Status push_conjuncts(Ctx *ctx, Plan **slot, ExprList conjuncts); // filters, as deep as can be
// Estimates the plan, with the help of samples, if it has a join.
Status estimate_for_joins(Estimator *estimator, Plan **root);
Status order_joins(Ctx *ctx, Estimator *estimator, Plan **root);
