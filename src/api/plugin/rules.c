// Plug-ins' rules: their order among the built-in ones, and applying them.
#include "api/plugin/plugin.h"
#include "exec/operator.h"
#include "optimizer/optimizer.h"
#include "plan/rewrite.h"
#include "plan/verify.h"

typedef struct PluginRule PluginRule;

struct PluginRule {
    ExtensionRule rule;
    firesteel_rule given;
    Registrant registrant;
    // While it is being placed.
    enum { UNSEEN, OPEN, PLACED } mark;
    size_t earliest, latest; // the positions that it may have
};

static const ExtensionPoint phases[] = {[FIRESTEEL_ANALYZER] = EXTENSION_ANALYZER_RULE,
                                        [FIRESTEEL_LOGICAL] = EXTENSION_LOGICAL_RULE,
                                        [FIRESTEEL_PHYSICAL] = EXTENSION_PHYSICAL_RULE};

// ---- Applying

static bool have_same_types(ColumnList a, ColumnList b) {
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!type_same(a.items[i].type, b.items[i].type))
            return false;
    return a.count == b.count;
}

typedef struct {
    const PluginRule *rule;
    bool has_replaced;
} Walk;

// The copy gives every node one parent and every column an id of its own, whatever the rule did.
static Status show_node(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Walk *walk = rewriter->state;
    firesteel_scope scope = scope_for_planning(ctx, &walk->rule->registrant);
    firesteel_node *node = (firesteel_node *)*slot, *replacement = NULL;
    TRY(scope_outcome(&scope, walk->rule->given.on_node(&scope, node, &replacement)));
    if (!replacement || replacement == node)
        return OK;
    Plan *copy;
    TRY(plan_copy(ctx, (Plan *)replacement, &copy));
    if (!have_same_types(copy->output, (*slot)->output))
        return raise_in_plugin(&scope, "Its replacement for a node has other columns.");
    *slot = plan_project(ctx, copy, exprs_of_columns(ctx, copy->output), (*slot)->output);
    walk->has_replaced = true;
    return OK;
}

static Status apply_to_plan(Ctx *ctx, const ExtensionRule *rule, void *root) {
    Walk walk = {(const PluginRule *)rule};
    Rewriter rewriter = {ctx, ~(BIT(PLAN_WRITE) | BIT(PLAN_TAG)), .on_plan = show_node,
                         .state = &walk};
    TRY(rewrite_plan(&rewriter, root));
    return walk.has_replaced ? plan_verify(ctx, *(Plan **)root, walk.rule->given.name) : OK;
}

static Status show_operator(Ctx *ctx, const PluginRule *rule, Operator **slot) {
    TRY(check_limits(ctx));
    FOR_EACH (input, (*slot)->inputs)
        TRY(show_operator(ctx, rule, input));
    operator_derive_properties(*slot);
    firesteel_scope scope = scope_for_planning(ctx, &rule->registrant);
    firesteel_operator *replacement = NULL;
    TRY(scope_outcome(&scope,
                      rule->given.on_operator(&scope, (firesteel_operator *)*slot, &replacement)));
    if (replacement && !columns_identical(((Operator *)replacement)->output, (*slot)->output))
        return raise_in_plugin(&scope, "Its replacement for an operator has other columns.");
    if (replacement)
        *slot = (Operator *)replacement;
    return OK;
}

static Status apply_to_operators(Ctx *ctx, const ExtensionRule *rule, void *root) {
    return show_operator(ctx, (const PluginRule *)rule, root);
}

// ---- Registering

static NameList built_in_rules(Arena *arena, int phase) {
    return phase == FIRESTEEL_LOGICAL    ? logical_rule_names(arena)
           : phase == FIRESTEEL_PHYSICAL ? physical_rule_names(arena)
                                         : (NameList){0};
}

// Where the name is first or last; -1 if nowhere.
static ptrdiff_t find_run(NameList rules, const char *name, bool last) {
    ptrdiff_t found = -1;
    for (size_t i = 0; name && i < rules.count; i++)
        if (strcmp(rules.items[i], name) == 0 && (last || found < 0))
            found = (ptrdiff_t)i;
    return found;
}

static Status register_rule(firesteel_scope *scope, const firesteel_rule *rule) {
    PluginRule *own = NEW_ARRAY(scope->arena, PluginRule, 1);
    firesteel_rule *given = &own->given;
    TRY(registration_begin(scope, rule, given, sizeof *given, &given->name, &own->registrant));
    bool is_physical = given->phase == FIRESTEEL_PHYSICAL;
    if ((size_t)given->phase >= COUNT_OF(phases) ||
        (is_physical ? !given->on_operator : !given->on_node))
        return raise_in_plugin(scope, "`%s` needs a phase, and that phase's callback.",
                               given->name);
    if (find_run(built_in_rules(scope->arena, given->phase), given->name, false) >= 0)
        return raise_in_plugin(scope, "There is a built-in rule named `%s`.", given->name);
    given->before = name_copy(scope->arena, given->before);
    given->after = name_copy(scope->arena, given->after);
    own->registrant.data = given->data;
    own->rule.apply = is_physical ? apply_to_operators : apply_to_plan;
    return registration_add(scope, phases[given->phase], given->name, own);
}

int host_register_rule(firesteel_scope *scope, const firesteel_rule *rule) {
    return scope_code(scope, register_rule(scope, rule));
}

// ---- Placing. A rule's position is that of the built-in rule before which it runs.

typedef struct {
    Ctx *ctx;
    ExtensionPoint point;
    NameList built_in;
    ExtensionList registered, ordered;
} Placer;

static PluginRule *rule_of(const Extension *extension) {
    return (PluginRule *)extension->definition;
}

static bool names_rule(const char *name, const PluginRule *rule) {
    return name && strcmp(name, rule->given.name) == 0;
}

static bool must_precede(const PluginRule *first, const PluginRule *second) {
    return names_rule(first->given.before, second) || names_rule(second->given.after, first);
}

static Status check_known(const Placer *placer, const PluginRule *rule, const char *name) {
    if (!name || find_run(placer->built_in, name, false) >= 0 ||
        extension_find(placer->ctx, placer->point, name))
        return OK;
    return raise_misuse(placer->ctx,
                        "The rule `%s` of the plug-in %s is placed by `%s`, which is no rule of "
                        "its phase.",
                        rule->given.name, rule->registrant.plugin, name);
}

static Status raise_cycle(const Placer *placer, const PluginRule *rule) {
    return raise_misuse(placer->ctx,
                        "The rule `%s` of the plug-in %s has no place: it is in a cycle of rules "
                        "that must each run before the next.",
                        rule->given.name, rule->registrant.plugin);
}

// Lists the rule after all that must precede it.
static Status order_rule(Placer *placer, const Extension *extension) {
    PluginRule *rule = rule_of(extension);
    if (rule->mark != UNSEEN)
        return rule->mark == OPEN ? raise_cycle(placer, rule) : OK;
    TRY(check_known(placer, rule, rule->given.before));
    TRY(check_known(placer, rule, rule->given.after));
    rule->mark = OPEN;
    rule->earliest = (size_t)(find_run(placer->built_in, rule->given.after, true) + 1);
    FOR_EACH (other, placer->registered) {
        if (!must_precede(rule_of(other), rule))
            continue;
        TRY(order_rule(placer, other));
        rule->earliest = MAX(rule->earliest, rule_of(other)->earliest);
    }
    rule->mark = PLACED;
    list_push(placer->ctx->arena, &placer->ordered, *extension);
    return OK;
}

// One that is to run just after a built-in rule, directly or not, waits for no other.
static size_t wanted_position(const PluginRule *rule) {
    return rule->given.after && rule->earliest > 0 ? MIN(rule->earliest, rule->latest)
                                                   : rule->latest;
}

// The last built-in rule finishes the plan, so nothing may follow it.
static void find_latest_positions(Placer *placer) {
    for (size_t i = placer->ordered.count; i-- > 0;) {
        PluginRule *rule = rule_of(&placer->ordered.items[i]);
        ptrdiff_t before = find_run(placer->built_in, rule->given.before, false);
        rule->latest = before >= 0 ? (size_t)before : MAX(placer->built_in.count, 1) - 1;
        FOR_EACH (other, placer->ordered)
            if (must_precede(rule, rule_of(other)))
                rule->latest = MIN(rule->latest, wanted_position(rule_of(other)));
    }
}

static Status place_rule(const Placer *placer, PluginRule *rule) {
    size_t after = (size_t)(find_run(placer->built_in, rule->given.after, true) + 1);
    size_t position = rule->given.after ? after : rule->latest;
    if (after > 0 && after == placer->built_in.count)
        return raise_misuse(placer->ctx,
                            "The rule `%s` of the plug-in %s cannot run after `%s`, "
                            "which is always the last.",
                            rule->given.name, rule->registrant.plugin, rule->given.after);
    FOR_EACH (other, placer->ordered)
        if (must_precede(rule_of(other), rule))
            position = MAX(position, rule_of(other)->rule.position);
    rule->rule.position = position;
    return position <= rule->latest ? OK : raise_cycle(placer, rule);
}

Status rules_place(Ctx *ctx, Extensions *extensions) {
    for (int phase = 0; phase < (int)COUNT_OF(phases); phase++) {
        ExtensionList *rules = &extensions->lists[phases[phase]];
        Placer placer = {ctx, phases[phase], built_in_rules(ctx->arena, phase), *rules};
        FOR_EACH (rule, *rules)
            TRY(order_rule(&placer, rule));
        find_latest_positions(&placer);
        FOR_EACH (rule, placer.ordered)
            TRY(place_rule(&placer, rule_of(rule)));
        *rules = placer.ordered;
    }
    return OK;
}
