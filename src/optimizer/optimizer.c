#include "optimizer/optimizer.h"

#include "base/extensions.h"
#include "base/settings.h"
#include "optimizer/rule.h"
#include "plan/print.h"
#include "plan/verify.h"

static const Rule *const rules[] = {
    &rule_expand_merge,
    // With subqueries still in place. Filters go down first, so that what decorrelation takes as
    // the outer side of a subquery is already small.
    &rule_inline_single_use,
    &rule_inline_correlated,
    &rule_chain_python,
    &rule_merge_projects,
    &rule_share_rounded_sums,
    &rule_simplify,
    &rule_factor_disjunctions,
    &rule_push_filters,
    &rule_decorrelate,
    // Take work away.
    &rule_inline_shared,
    &rule_share_rounded_sums,
    &rule_eliminate_renames,
    &rule_push_filters,
    &rule_reduce_outer_joins,
    &rule_filter_shared,
    &rule_simplify,
    &rule_unwrap_casts,
    &rule_push_filters,
    &rule_infer_predicates,
    &rule_eliminate_filters,
    &rule_propagate_empty,
    &rule_eliminate_limits,
    &rule_eliminate_sorts,
    &rule_chain_python,
    &rule_share_subplans,
    &rule_prune_columns,
    &rule_merge_projects,
    &rule_push_limits,
    &rule_share_subexpressions,
    &rule_aggregate_from_statistics,
    &rule_single_distinct,
    // Choose by cost.
    &rule_choose_build_side,
    &rule_aggregate_before_expand,
    &rule_deduplicate_members,
    &rule_order_joins,
    &rule_aggregate_before_join,
    &rule_drop_null_keys,
    // Finish.
    &rule_filter_aggregates,
    &rule_prune_columns,
    &rule_merge_projects,
    &rule_order_groups,
    &rule_extract_python,
    &rule_build_scans,
};

typedef struct {
    bool all;
    const char *names; // separated by commas, or NULL
} Exclusions;

static Exclusions exclusions_of(const Ctx *ctx) {
    return (Exclusions){!setting_flag(ctx, "firesteel.optimizer.enabled"),
                        settings_get(ctx->settings, "spark.sql.optimizer.excludedRules")};
}

static bool is_excluded(Exclusions exclusions, const char *name) {
    for (const char *rest = exclusions.names; rest && *rest;) {
        size_t length = strcspn(rest, ",");
        if (str_equal(str_trim((Str){rest, length}), str_of(name)))
            return true;
        rest += length + (rest[length] == ',');
    }
    return exclusions.all;
}

bool rule_is_enabled(const Ctx *ctx, const char *name) {
    return !is_excluded(exclusions_of(ctx), name);
}

static Status apply_rule(Ctx *ctx, Estimator *estimator, const Rule *rule, Plan **plan) {
    Rewriter rewriter = {ctx, rule->plans, rule->before, rule->on_plan, rule->on_expr, estimator};
    TRY(rule->run ? rule->run(ctx, estimator, plan) : rewrite_plan(&rewriter, plan));
#ifndef NDEBUG
    TRY(plan_verify(ctx, *plan, rule->name));
#endif
    return OK;
}

// `shown` is the plan as the trace last had it.
static Status trace_rule(Ctx *ctx, Text *trace, const char *name, const Plan *plan, Text *shown) {
    Text now = {ctx->arena};
    TRY(plan_print(ctx, &now, plan));
    if (str_equal(text_str(&now), text_str(shown))) {
        text_printf(trace, "-- %s: no change\n", name);
        return OK;
    }
    text_printf(trace, "-- %s\n", name);
    text_append(trace, text_str(&now));
    *shown = now;
    return OK;
}

// Rules keep the order of the result's columns, but not what they are called.
static void restore_names(Ctx *ctx, Plan *plan, ColumnList names) {
    ColumnList output = list_clone(ctx->arena, names);
    for (size_t i = 0; i < output.count; i++)
        output.items[i].id = plan->output.items[i].id;
    plan->output = output;
}

NameList logical_rule_names(Arena *arena) {
    NameList names = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        list_push(arena, &names, rules[i]->name);
    return names;
}

// Those of plug-ins that come just before the built-in rule at `position`.
static Status apply_extensions(Ctx *ctx, size_t position, Plan **plan, Text *trace, Text *shown) {
    ExtensionList extensions = extensions_at(ctx, EXTENSION_LOGICAL_RULE);
    FOR_EACH (extension, extensions) {
        const ExtensionRule *rule = extension->definition;
        if (rule->position != position || !rule_is_enabled(ctx, extension->name))
            continue;
        TRY(rule->apply(ctx, rule, plan));
        if (trace)
            TRY(trace_rule(ctx, trace, extension->name, *plan, shown));
    }
    return OK;
}

Status optimize(Ctx *ctx, Plan **plan, Text *trace) {
    ColumnList names = (*plan)->output;
    // The copy gives every node one parent, however its builder put the plan together.
    TRY(plan_copy(ctx, *plan, plan));
    Text shown = {ctx->arena};
    if (trace)
        TRY(plan_print(ctx, &shown, *plan));
#ifndef NDEBUG
    TRY(plan_verify(ctx, *plan, "analysis"));
#endif
    Estimator *estimator = estimator_new(ctx);
    Exclusions exclusions = exclusions_of(ctx);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        TRY(apply_extensions(ctx, i, plan, trace, &shown));
        if (!rules[i]->required && is_excluded(exclusions, rules[i]->name))
            continue;
        TRY(apply_rule(ctx, estimator, rules[i], plan));
        if (trace)
            TRY(trace_rule(ctx, trace, rules[i]->name, *plan, &shown));
    }
    restore_names(ctx, *plan, names);
    return OK;
}
