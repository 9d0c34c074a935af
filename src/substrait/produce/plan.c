// A whole plan. It is the analysed one, so it holds for any data, and the consumer optimizes it.
#include "eval/bind.h"
#include "eval/conditions.h"
#include "eval/evaluator.h"
#include "functions/registry.h"
#include "plan/rewrite.h"
#include "substrait/dialect.h"
#include "substrait/produce/producer.h"
#include "substrait/substrait.h"

enum { SPECIFICATION_MINOR_VERSION = 101 };

// ---- Analysis that keeps the names of tables

static Status refuse_scan(Ctx *ctx, UNUSED TableSource *source, UNUSED const ScanRequest *request,
                          UNUSED Source *out) {
    return raise_not_built(ctx, "Writing a query whose columns depend on its rows as Substrait");
}

const TableSourceOps named_source_ops = {"named", .scan = refuse_scan};

typedef struct {
    Environment environment; // first, for find_named
    const Environment *session;
} Naming;

static Status find_named(Ctx *ctx, const Environment *environment, Lookup lookup, Relation *out) {
    const Environment *session = ((const Naming *)environment)->session;
    TRY(session->find_relation(ctx, session, lookup, out));
    if (!out->plan)
        return OK;
    if (lookup.options.count > 0)
        return raise_not_built(ctx, "Writing a table with options or a version as Substrait");
    NamedSource *named =
        NEW(ctx->arena, NamedSource, {&named_source_ops, plan_schema(ctx, out->plan)}, out->name);
    out->plan = source_plan(ctx, &named->source, name_quoted(ctx, out->name));
    return OK;
}

static Status refuse_command(Ctx *ctx, UNUSED const Environment *environment,
                             UNUSED const Spec *command, UNUSED Plan **out) {
    return raise_not_built(ctx, "Writing a command as Substrait");
}

static Status analyze_by_names(Ctx *ctx, const Environment *session, const Spec *spec, Plan **out) {
    Naming naming = {*session, session};
    naming.environment.find_relation = find_named;
    naming.environment.run_command = refuse_command;
    naming.environment.lineage = NULL;
    naming.environment.find_cached = NULL;
    Plan *analysed;
    TRY(analyze_relation(ctx, &naming.environment, spec, &analysed));
    return plan_copy(ctx, analysed, out);
}

// ---- Preparing it

// Constants are folded, but for those like now() that the run decides. NOT goes next to its IN.
static Status simplify(Rewriter *rewriter, Expr **slot) {
    Ctx *ctx = rewriter->ctx;
    Expr *expr = *slot;
    if (expr_role(expr) == ROLE_NOT && expr_input(expr, 0)->kind != EXPR_SUBQUERY &&
        expr_contains(expr, EXPR_SUBQUERY))
        return build_negation(ctx, expr_input(expr, 0), slot);
    if (expr->kind == EXPR_CALL && expr->call.function->flags & READS_POSITION &&
        !(expr->call.function->flags & NONDETERMINISTIC))
        return raise_not_built(ctx, "Writing \"%s\", which sees partitions, as Substrait",
                               expr->label);
    bool is_constant = expr->kind == EXPR_CALL && expr->inputs.count > 0;
    FOR_EACH (input, expr->inputs)
        is_constant &= (*input)->kind == EXPR_LITERAL;
    const Vector *value;
    if (is_constant && expr_is_foldable(expr) && evaluate_constant(ctx, expr, &value) == OK)
        *slot = expr_literal(ctx, value);
    return OK;
}

static Status make_false_for_null(Ctx *ctx, Expr **test) {
    *test = expr_case(ctx, LIST_OF(ctx->arena, ExprList, *test, expr_boolean(ctx, true),
                                   expr_boolean(ctx, false)));
    return OK;
}

// The filter at the top of an EXISTS, if all of its correlation is there, and is with `input`.
static const Plan *joinable_filter(Ctx *ctx, const Expr *test, const Plan *input) {
    if (test->kind != EXPR_SUBQUERY || test->subquery.kind != SUBQUERY_EXISTS)
        return NULL;
    const Plan *plan = test->subquery.plan;
    while (plan->kind == PLAN_PROJECT)
        plan = plan_input(plan);
    if (plan->kind != PLAN_FILTER || !exprs_are_deterministic(plan->exprs) ||
        plan_reads_any(plan_input(plan), input->output))
        return NULL;
    ColumnList both = list_clone(ctx->arena, input->output);
    list_extend(ctx->arena, &both, plan->output);
    FOR_EACH (conjunct, plan->exprs)
        if (expr_contains(*conjunct, EXPR_SUBQUERY) || !expr_reads_only(*conjunct, both))
            return NULL;
    return plan;
}

// More consumers understand a semi or an anti join than an outer reference.
static void join_simple_subqueries(Ctx *ctx, Plan **slot) {
    Plan *plan = plan_input(*slot);
    ExprList conjuncts = {0}, waiting = {0};
    FOR_EACH (condition, (*slot)->exprs)
        expr_split_conjuncts(ctx->arena, *condition, &conjuncts);
    FOR_EACH (conjunct, conjuncts) {
        bool is_negated = expr_role(*conjunct) == ROLE_NOT;
        const Plan *filter =
            joinable_filter(ctx, is_negated ? expr_input(*conjunct, 0) : *conjunct, plan);
        if (!filter) {
            list_push(ctx->arena, &waiting, *conjunct);
            continue;
        }
        plan = plan_join(ctx, is_negated ? JOIN_ANTI : JOIN_SEMI, plan_filter(ctx, plan, waiting),
                         plan_input(filter), filter->exprs);
        waiting = (ExprList){0};
    }
    *slot = plan_filter(ctx, plan, waiting);
}

static Status settle_subqueries(Rewriter *rewriter, Plan **slot) {
    bool are_conditions = (*slot)->kind == PLAN_FILTER || (*slot)->kind == PLAN_JOIN;
    FOR_EACH (expr, (*slot)->exprs)
        TRY(visit_valued_memberships(rewriter->ctx, expr, are_conditions, make_false_for_null));
    if ((*slot)->kind == PLAN_FILTER)
        join_simple_subqueries(rewriter->ctx, slot);
    return OK;
}

// ---- Writing it

static Status put_root(Producer *producer, const Plan *plan, const Type *schema, Text *out) {
    PROTO_NESTED (out, Plan_relations) {
        PROTO_NESTED (out, PlanRel_root) {
            PROTO_NESTED (out, RelRoot_input)
                TRY(produce_relation(producer, plan, plan->output, NULL, out));
            produce_names(schema, RelRoot_names, out);
        }
    }
    return OK;
}

Status substrait_produce(Ctx *ctx, const Environment *environment, const Spec *relation, Str *out) {
    Arena *arena = ctx->arena;
    Producer producer = {ctx,
                         arena,
                         registry_builtin(arena),
                         .functions = {arena},
                         .declarations = {arena},
                         .subtrees = {arena},
                         .definitions = {arena}};
    TRY(settings_for_substrait(ctx, false, &producer.modes[false]));
    TRY(settings_for_substrait(ctx, true, &producer.modes[true]));
    Plan *plan;
    TRY(analyze_by_names(ctx, environment, relation, &plan));
    const Type *schema = plan_schema(ctx, plan);
    TRY(rewrite_plan(&(Rewriter){ctx, .on_plan = settle_subqueries, .on_expr = simplify}, &plan));
    Text root = {arena}, whole = {arena};
    TRY(put_root(&producer, plan, schema, &root));

    PROTO_NESTED (&whole, Plan_version) {
        put_Version_minor_number(&whole, SPECIFICATION_MINOR_VERSION);
        put_Version_producer(&whole, "firesteel");
    }
    for (size_t i = 0; i < producer.urns.count; i++) {
        PROTO_NESTED (&whole, Plan_extension_urns) {
            put_ExtensionUrn_extension_urn_anchor(&whole, (uint32_t)i + 1);
            put_ExtensionUrn_urn(&whole, producer.urns.items[i]);
        }
    }
    text_append(&whole, text_str(&producer.declarations));
    text_append(&whole, text_str(&producer.subtrees));
    text_append(&whole, text_str(&root));
    *out = text_str(&whole);
    return check_limits(ctx);
}
