// Chooses the order and the build sides of each run of joins, by cost.
#include "optimizer/build.h"
#include "optimizer/cost/join_graph.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

// The member from the side's largest relation, where a run-time filter does the most good.
static const KeyMember *member_in(const JoinGraph *graph, const KeyClass *class, RelationSet side) {
    const KeyMember *chosen = NULL;
    const Relation *relations = graph->relations.items;
    FOR_EACH (member, class->members)
        if (side & ~graph->attached & BIT(member->relation) &&
            (!chosen || relations[member->relation].cost > relations[chosen->relation].cost))
            chosen = member;
    return chosen;
}

static Status add_equalities(const JoinGraph *graph, const JoinTree *tree, ExprList *conjuncts) {
    Ctx *ctx = graph->ctx;
    FOR_EACH (class, graph->classes) {
        const KeyMember *left = member_in(graph, class, tree->left->relations);
        const KeyMember *right = member_in(graph, class, tree->right->relations);
        if (!left || !right)
            continue;
        Expr *equal;
        TRY(build_test(ctx, ROLE_EQUAL, expr_column(ctx, left->column),
                       expr_column(ctx, right->column), &equal));
        list_push(ctx->arena, conjuncts, equal);
    }
    return OK;
}

static void take_predicates(JoinGraph *graph, RelationSet set, ExprList *conjuncts) {
    FOR_EACH (predicate, graph->predicates)
        if (predicate->conjunct && set_contains(set, predicate->relations)) {
            list_push(graph->ctx->arena, conjuncts, predicate->conjunct);
            predicate->conjunct = NULL;
        }
}

static Status assemble(Estimator *estimator, JoinGraph *graph, const JoinTree *tree, Plan **out) {
    Ctx *ctx = graph->ctx;
    if (!tree->left) {
        *out = graph->relations.items[first_relation(tree->relations)].plan;
        return OK;
    }
    Plan *left, *right;
    TRY(assemble(estimator, graph, tree->left, &left));
    TRY(assemble(estimator, graph, tree->right, &right));
    Plan *join = tree->right->left
                     ? NULL
                     : graph->relations.items[first_relation(tree->right->relations)].attachment;
    ExprList above = {0};
    if (join) {
        join->inputs.items[0] = left;
        plan_refresh_output(ctx, join);
        take_predicates(graph, tree->relations, &above);
        join->join.build_left = tree->build_left;
    } else {
        join = tree->build_left ? plan_join(ctx, JOIN_INNER, right, left, (ExprList){0})
                                : plan_join(ctx, JOIN_INNER, left, right, (ExprList){0});
        TRY(add_equalities(graph, tree, &join->exprs));
        take_predicates(graph, tree->relations, &join->exprs);
    }
    estimate_node(estimator, join);
    *out = plan_filter(ctx, join, above);
    (*out)->estimated_rows = tree->rows;
    return OK;
}

// `within_run` is whether the parent will take this node into its own graph.
static Status order_below(Estimator *estimator, Plan **slot, bool within_run) {
    Ctx *ctx = estimator->ctx;
    TRY(check_limits(ctx));
    Plan *plan = *slot;
    bool in_run = join_graph_includes(plan) && (within_run || !plan_is_ordered(plan));
    for (size_t i = 0; i < plan->inputs.count; i++) {
        bool is_attached = plan->kind == PLAN_JOIN && plan->join.kind != JOIN_INNER &&
                           i == (plan->join.kind != JOIN_RIGHT);
        TRY(order_below(estimator, &plan->inputs.items[i], in_run && !is_attached));
    }
    estimate_node(estimator, plan);
    if (!in_run || within_run)
        return OK;
    ColumnList output = plan->output;
    JoinGraph graph;
    const JoinTree *tree;
    TRY(join_graph_build(estimator, plan, &graph));
    TRY(join_search(&graph, &tree));
    TRY(assemble(estimator, &graph, tree, slot));
    *slot = plan_with_output(ctx, *slot, output);
    (*slot)->estimated_rows = tree->rows;
    return OK;
}

Status order_joins(UNUSED Ctx *ctx, Estimator *estimator, Plan **root) {
    TRY(estimate_for_joins(estimator, root));
    return estimator->may_sample ? order_below(estimator, root, false) : OK;
}

const Rule rule_order_joins = {"order_joins", .run = order_joins};
