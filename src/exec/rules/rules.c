// The physical rules, in order.
#include "base/extensions.h"
#include "exec/planner.h"
#include "exec/rules/rule.h"
#include "optimizer/optimizer.h"

static const PhysicalRule *const rules[] = {
    &rule_rewrite_repartitions, &rule_push_runtime_filters, &rule_limit_ranks,
    &rule_add_exchanges,        &rule_enforce_barriers,     &rule_coalesce_batches,
    &rule_check_physical_plan,
};

static Status apply_everywhere(Ctx *ctx, const PhysicalRule *rule, Operator **slot) {
    TRY(check_limits(ctx));
    FOR_EACH (input, (*slot)->inputs)
        TRY(apply_everywhere(ctx, rule, input));
    TRY(rule->apply(ctx, slot));
    operator_derive_properties(*slot);
    return OK;
}

// `before` is the plan as last shown.
static Status trace_step(Ctx *ctx, Text *trace, const char *name, const Operator *root,
                         Str *before) {
    Text plan = {ctx->arena};
    TRY(operator_print(ctx, &plan, root, false));
    if (str_equal(*before, text_str(&plan)))
        text_printf(trace, "== %s: no change ==\n", name);
    else
        text_printf(trace, "== %s ==\n%s", name, text_finish(&plan));
    *before = text_str(&plan);
    return OK;
}

NameList physical_rule_names(Arena *arena) {
    NameList names = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        list_push(arena, &names, rules[i]->name);
    return names;
}

// Those of plug-ins that come just before the built-in rule at `position`.
static Status apply_extensions(Ctx *ctx, size_t position, Operator **root, Text *trace,
                               Str *shown) {
    ExtensionList extensions = extensions_at(ctx, EXTENSION_PHYSICAL_RULE);
    FOR_EACH (extension, extensions) {
        const ExtensionRule *rule = extension->definition;
        if (rule->position != position || !rule_is_enabled(ctx, extension->name))
            continue;
        TRY(rule->apply(ctx, rule, root));
        if (trace)
            TRY(trace_step(ctx, trace, extension->name, *root, shown));
    }
    return OK;
}

Status plan_physically(Ctx *ctx, Plan *plan, Text *trace, Operator **out) {
    TRY(operators_from_plan(ctx, plan, out));
    Str shown = STR("");
    if (trace)
        TRY(trace_step(ctx, trace, "choose_operators", *out, &shown));
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        TRY(apply_extensions(ctx, i, out, trace, &shown));
        if (!rules[i]->required && !rule_is_enabled(ctx, rules[i]->name))
            continue;
        TRY(apply_everywhere(ctx, rules[i], out));
        if (trace)
            TRY(trace_step(ctx, trace, rules[i]->name, *out, &shown));
    }
    return OK;
}
