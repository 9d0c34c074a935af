// Common table expressions.
//
// One that reads nothing from around it is analysed once, and each use is a PLAN_REFERENCE until
// the whole plan shows how many there are. Any other is analysed again for each use. So is a
// recursive one, since it may have no end but the LIMIT above each use.
#include "analyzer/relations.h"
#include "eval/bind.h"
#include "plan/rewrite.h"

typedef enum {
    CTE_DEFINING,  // a recursive one, outside the place where it may be read
    CTE_RECURSING, // inside the last input of its union
    CTE_SHARED,
    CTE_DEPENDENT,
} CteState;

struct Cte {
    const Spec *definition;
    bool may_recurse;
    CteState state;
    Analyzer analyzer; // of the definition
    SharedInfo shared;
    ColumnList columns;
    size_t self_reads;
    Cte *outer;
};

static const char *cte_name(const Cte *cte) { return cte->definition->named.name; }

static Cte *find_cte(const Ctx *ctx, Cte *cte, const char *name) {
    while (cte && !names_match(ctx, cte_name(cte), name))
        cte = cte->outer;
    return cte;
}

static Plan *new_reference(Ctx *ctx, const Cte *cte) {
    return plan_reference(ctx, cte->shared, columns_renewed(ctx, cte->columns));
}

// ---- Recursion

// What the definition is, under its column names and its own CTEs.
static const Spec *definition_body(const Spec *definition) {
    const Spec *body = spec_input(definition);
    while (body->kind == SPEC_TO_DF || body->kind == SPEC_WITH)
        body = body->inputs.items[body->inputs.count - 1];
    return body;
}

Cte *find_recursion(const Analyzer *analyzer, const Spec *union_spec) {
    Cte *cte = analyzer->ctes;
    while (cte && !(cte->state == CTE_DEFINING && definition_body(cte->definition) == union_spec))
        cte = cte->outer;
    return cte;
}

Status refuse_recursive(Ctx *ctx, const Resolved *resolved, const char *what) {
    return resolved->is_recursive
               ? raise_error(ctx, E_INVALID_RECURSIVE_REFERENCE__PLACE,
                             "A recursive CTE cannot read itself under %s.", what)
               : OK;
}

// The step must give the anchor's types, or narrower ones.
static Status fit_step(Ctx *ctx, const Cte *cte, Plan **step) {
    ColumnList columns = (*step)->output, output = {0};
    if (columns.count != cte->columns.count)
        return raise_error(ctx, E_NUM_COLUMNS_MISMATCH,
                           "The anchor of `%s` has %zu columns, and its recursive part %zu.",
                           cte_name(cte), cte->columns.count, columns.count);
    ExprList values = exprs_of_columns(ctx, columns);
    for (size_t i = 0; i < columns.count; i++) {
        const Type *types[] = {cte->columns.items[i].type, columns.items[i].type};
        const Type *common = common_type_by_position(ctx, types);
        if (!common || !type_same(common, types[0]))
            return raise_as(ctx, EXCEPTION_SPARK, E_CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE,
                            "Column %zu of `%s` is %s in the anchor, but %s in the recursive part.",
                            i + 1, cte_name(cte), type_sql(ctx->arena, types[0]),
                            type_sql(ctx->arena, types[1]));
        values.items[i] = bind_implicit_cast(ctx, values.items[i], types[0]);
        list_push(ctx->arena, &output, column_new(columns.items[i].name, types[0], true));
    }
    *step = plan_project(ctx, *step, values, output);
    return OK;
}

static Status build_recursion(const Analyzer *analyzer, const Cte *cte, Plan *anchor, Plan *step,
                              Plan **out) {
    Ctx *ctx = analyzer->ctx;
    if (!definition_body(cte->definition)->set.all)
        return raise_error(ctx, E_UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE,
                           "The recursive CTE `%s` must use UNION ALL.", cte_name(cte));
    Plan *recursion = new_reference(ctx, cte);
    for (size_t i = 0; i < MIN(anchor->output.count, step->output.count); i++)
        recursion->output.items[i].nullable =
            anchor->output.items[i].nullable || step->output.items[i].nullable;
    TRY(fit_step(ctx, cte, &step));
    recursion->kind = PLAN_RECURSIVE;
    recursion->inputs = LIST_OF(ctx->arena, PlanList, anchor, step);
    int64_t levels = cte->definition->named.recursion_limit;
    recursion->shared.level_limit =
        levels != 0 ? levels : setting_integer(ctx, "spark.sql.cteRecursionLevelLimit");
    recursion->shared.row_limit =
        analyzer->is_limited ? -1 : setting_integer(ctx, "spark.sql.cteRecursionRowLimit");
    *out = recursion;
    return OK;
}

Status analyze_recursion(const Analyzer *analyzer, Cte *cte, const Resolved *anchor,
                         Resolved **step, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const Spec *body = definition_body(cte->definition), *renaming = spec_input(cte->definition);
    cte->shared = (SharedInfo){column_new_id(), cte_name(cte), -1};
    cte->columns = list_clone(ctx->arena, anchor->plan->output);
    for (size_t i = 0; i < cte->columns.count; i++) {
        Column *column = &cte->columns.items[i];
        column->nullable = true;
        column->type = type_as_nullable(ctx->arena, column->type);
        if (renaming->kind == SPEC_TO_DF && i < renaming->names.count)
            column->name = renaming->names.items[i];
    }
    cte->self_reads = 0;
    cte->state = CTE_RECURSING;
    TRY(analyze(analyzer, body->inputs.items[body->inputs.count - 1], step));
    cte->state = CTE_DEFINING;
    if (cte->self_reads == 0)
        return OK;
    analyzer->statement->recursive_reads -= cte->self_reads; // from above, it is a plain relation
    Plan *plan;
    TRY(build_recursion(analyzer, cte, anchor->plan, resolved_plan(ctx, *step), &plan));
    *step = NULL;
    *out = resolved_new(ctx, plan);
    return OK;
}

// ---- Definitions and their uses

// `recurses` says whether the definition turned out to read itself.
static Status analyze_definition(const Cte *cte, bool is_limited, Resolved **out, bool *recurses) {
    Analyzer analyzer = cte->analyzer;
    Cte self = {cte->definition, .state = CTE_DEFINING, .outer = analyzer.ctes};
    analyzer.ctes = cte->may_recurse ? &self : analyzer.ctes;
    analyzer.is_nested = true;
    analyzer.is_limited = is_limited;
    TRY(analyze(&analyzer, spec_input(cte->definition), out));
    *recurses = self.self_reads > 0;
    return OK;
}

Status reference_cte(const Analyzer *analyzer, const char *name, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Cte *cte = find_cte(ctx, analyzer->ctes, name);
    *out = NULL;
    if (!cte)
        return OK;
    if (cte->state == CTE_DEFINING)
        return raise_error(ctx, E_INVALID_RECURSIVE_CTE,
                           "`%s` may read itself only in the last part of a UNION ALL.", name);
    if (cte->state == CTE_RECURSING) {
        cte->self_reads++;
        analyzer->statement->recursive_reads++;
    }
    if (cte->state == CTE_DEPENDENT)
        TRY(analyze_definition(cte, analyzer->is_limited, out, &(bool){0}));
    else
        *out = resolved_new(ctx, new_reference(ctx, cte));
    resolved_qualify(ctx, *out, LIST_OF(ctx->arena, NameList, name));
    return OK;
}

static Status define_cte(Cte *cte) {
    Ctx *ctx = cte->analyzer.ctx;
    Statement *statement = cte->analyzer.statement;
    Resolved *resolved;
    bool recurses;
    TRY(analyze_definition(cte, false, &resolved, &recurses));
    Plan *plan = resolved_plan(ctx, resolved);
    ColumnList outer = {0};
    plan_collect_outer_columns(ctx->arena, plan, &outer);
    if (outer.count > 0 || resolved->is_recursive || recurses || statement->has_no_plan) {
        cte->state = CTE_DEPENDENT;
        return OK;
    }
    cte->state = CTE_SHARED;
    cte->shared = (SharedInfo){column_new_id(), cte_name(cte), -1};
    cte->columns = plan->output;
    list_push(ctx->arena, &statement->definitions,
              NEW(ctx->arena, Plan, .kind = PLAN_WITH, .shared = cte->shared,
                  .inputs = LIST_OF(ctx->arena, PlanList, plan)));
    return OK;
}

static bool hides_finished_cte(const Analyzer *analyzer, const Cte *cte) {
    const Cte *hidden = find_cte(analyzer->ctx, analyzer->ctes, cte_name(cte));
    return hidden && hidden->state != CTE_DEFINING && hidden->state != CTE_RECURSING;
}

// Under the LEGACY policy, the definitions of a nested WITH do not see the enclosing ones, which
// its body prefers.
Status analyze_with(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const char *policy = setting_text(ctx, "spark.sql.legacy.ctePrecedencePolicy");
    bool is_legacy = name_equal_ignoring_case(policy, "LEGACY");
    if (is_legacy && spec->recursive)
        return raise_error(
            ctx, E_RECURSIVE_CTE_IN_LEGACY_MODE,
            "WITH RECURSIVE cannot be used while spark.sql.legacy.ctePrecedencePolicy is LEGACY.");
    bool outer_wins = is_legacy && analyzer->is_nested;
    Analyzer inner = *analyzer, defining = *analyzer;
    defining.ctes = outer_wins ? NULL : analyzer->ctes;
    for (size_t i = 0; i + 1 < spec->inputs.count; i++) {
        Cte *cte =
            NEW(ctx->arena, Cte, .definition = spec->inputs.items[i],
                .may_recurse = spec->recursive, .analyzer = defining, .outer = defining.ctes);
        bool hides = hides_finished_cte(analyzer, cte);
        if (hides && name_equal_ignoring_case(policy, "EXCEPTION"))
            return raise_at(ctx, cte->definition->origin, E_AMBIGUOUS_ALIAS_IN_NESTED_CTE,
                            "An enclosing WITH defines `%s` too.", cte_name(cte));
        TRY(define_cte(cte));
        defining.ctes = cte;
        if (!hides || !outer_wins) {
            Cte *visible = arena_copy(ctx->arena, cte, sizeof *cte);
            visible->outer = inner.ctes;
            inner.ctes = visible;
        }
    }
    Resolved *body;
    TRY(analyze(&inner, spec->inputs.items[spec->inputs.count - 1], &body));
    *out = resolved_over(ctx, body, body->plan);
    (*out)->aggregation = body->aggregation;
    return OK;
}

// ---- Attaching

static Status note_reference(Rewriter *rewriter, Plan **slot) {
    Arena *arena = rewriter->ctx->arena;
    void **uses = map_slot_id(rewriter->state, (*slot)->shared.id);
    *uses = *uses ? *uses : NEW(arena, PlanList);
    list_push(arena, (PlanList *)*uses, *slot);
    return OK;
}

Status attach_definitions(Ctx *ctx, const Statement *statement, Plan **plan) {
    if (statement->definitions.count == 0)
        return OK;
    Map uses_by_id = {ctx->arena};
    Rewriter finder = {ctx, BIT(PLAN_REFERENCE), .on_plan = note_reference, .state = &uses_by_id};
    TRY(rewrite_plan(&finder, plan));
    // A definition reads only earlier ones, so going backwards has seen all the uses of each.
    for (size_t i = statement->definitions.count; i-- > 0;) {
        Plan *with = statement->definitions.items[i];
        const PlanList *uses = map_get_id(&uses_by_id, with->shared.id);
        if (!uses)
            continue;
        TRY(rewrite_plan(&finder, &with->inputs.items[0]));
        Plan *definition = plan_input(with), *use = uses->items[0];
        if (uses->count == 1) {
            *use = *plan_project(ctx, definition, exprs_of_columns(ctx, definition->output),
                                 use->output);
        } else {
            list_push(ctx->arena, &with->inputs, *plan);
            plan_refresh_output(ctx, with);
            *plan = with;
        }
    }
    return OK;
}
