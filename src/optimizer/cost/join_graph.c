#include "optimizer/cost/join_graph.h"

#include "optimizer/build.h"
#include "optimizer/cost/cost.h"
#include "optimizer/properties.h"

bool join_graph_includes(const Plan *plan) {
    while ((plan->kind == PLAN_FILTER && exprs_are_deterministic(plan->exprs)) ||
           (plan->kind == PLAN_PROJECT && project_only_picks(plan)))
        plan = plan_input(plan);
    return plan->kind == PLAN_JOIN && plan->join.kind != JOIN_FULL &&
           plan->join.kind != JOIN_SINGLE && exprs_are_deterministic(plan->exprs);
}

typedef struct {
    Estimator *estimator;
    JoinGraph *graph;
    Map owners;      // for each column, its relation's position plus one
    size_t reserved; // relations that the joins met so far will come to
} Builder;

static size_t add_relation(Builder *builder, Plan *plan) {
    JoinGraph *graph = builder->graph;
    list_push(graph->ctx->arena, &graph->relations,
              (Relation){plan, plan->estimated_rows, row_width(plan->output), cost_of_plan(plan)});
    FOR_EACH (column, plan->output)
        *map_slot_id(&builder->owners, column->id) = (void *)graph->relations.count;
    return graph->relations.count - 1;
}

static size_t owner_of(const Builder *builder, ColumnId id) {
    return (uintptr_t)map_get_id(&builder->owners, id) - 1;
}

static RelationSet relations_read(const Builder *builder, ExprList exprs) {
    RelationSet set = 0;
    FOR_EACH (expr, exprs)
        set |= (*expr)->kind == EXPR_COLUMN ? BIT(owner_of(builder, (*expr)->column))
                                            : relations_read(builder, (*expr)->inputs);
    return set;
}

// ---- Key classes

static bool filter_reaches_scan(const Plan *plan, ColumnId id) {
    while (plan->kind != PLAN_SCAN) {
        if (plan->kind == PLAN_UNION) {
            size_t index = (size_t)column_find(plan->output, id);
            plan = plan_input(plan);
            id = plan->output.items[index].id;
            continue;
        }
        const Expr *expr;
        bool lets_through = plan->kind != PLAN_LIMIT && plan->kind != PLAN_WINDOW;
        plan = column_origin(plan, id, &expr);
        if (!plan || !lets_through || (expr && expr->kind != EXPR_COLUMN))
            return false;
        id = expr ? expr->column : id;
    }
    return true;
}

static KeyClass *class_of(const JoinGraph *graph, ColumnId id) {
    FOR_EACH (class, graph->classes)
        FOR_EACH (member, class->members)
            if (member->column.id == id)
                return class;
    return NULL;
}

static void add_member(Builder *builder, KeyClass *class, const Expr *column) {
    size_t owner = owner_of(builder, column->column);
    const Plan *plan = builder->graph->relations.items[owner].plan;
    list_push(builder->graph->ctx->arena, &class->members,
              (KeyMember){owner, column_for(column),
                          estimate_column(builder->estimator, plan, column->column)});
    class->relations |= BIT(owner);
}

// Returns whether the classes now stand for `a = b`.
static bool equate(Builder *builder, const Expr *a, const Expr *b) {
    JoinGraph *graph = builder->graph;
    if (a->kind != EXPR_COLUMN || b->kind != EXPR_COLUMN || !type_equal(a->type, b->type))
        return false;
    KeyClass *of_a = class_of(graph, a->column), *of_b = class_of(graph, b->column);
    if (of_a && of_a == of_b)
        return true;
    if ((of_a ? of_a->relations : BIT(owner_of(builder, a->column))) &
        (of_b ? of_b->relations : BIT(owner_of(builder, b->column))))
        return false;
    if (of_a && of_b) {
        list_extend(graph->ctx->arena, &of_a->members, of_b->members);
        of_a->relations |= of_b->relations;
        *of_b = graph->classes.items[--graph->classes.count];
    } else if (of_a || of_b) {
        add_member(builder, of_a ? of_a : of_b, of_a ? b : a);
    } else if (graph->classes.count < MOST_KEY_CLASSES) {
        KeyClass class = {0};
        add_member(builder, &class, a);
        add_member(builder, &class, b);
        list_push(graph->ctx->arena, &graph->classes, class);
    } else {
        return false;
    }
    return true;
}

static void note_filtered_classes(JoinGraph *graph) {
    for (size_t i = 0; i < graph->classes.count; i++)
        FOR_EACH (member, graph->classes.items[i].members) {
            Relation *relation = &graph->relations.items[member->relation];
            if (layout_is_integer(member->column.type->layout) &&
                filter_reaches_scan(relation->plan, member->column.id))
                relation->filtered_classes |= BIT(i);
        }
}

// ---- Walking the run

static void add_conjunct(Builder *builder, const Plan *holder, Expr *conjunct, RelationSet below) {
    JoinGraph *graph = builder->graph;
    RelationSet read = relations_read(builder, (ExprList){&conjunct, 1, 1});
    Role role = expr_role(conjunct);
    if (role == ROLE_EQUAL && !(read & graph->attached) &&
        equate(builder, expr_input(conjunct, 0), expr_input(conjunct, 1)))
        return;
    if (expr_can_fail(conjunct)) // it waits for whatever may guard it
        FOR_EACH (earlier, graph->predicates)
            if (exprs_share_column(graph->ctx, earlier->conjunct, conjunct))
                read |= earlier->relations;
    KeyPair key;
    list_push(
        graph->ctx->arena, &graph->predicates,
        (Predicate){conjunct, read ? read : below,
                    estimate_selectivity(builder->estimator, holder, (ExprList){&conjunct, 1, 1}),
                    holder->kind == PLAN_JOIN && join_key_of(holder, conjunct, &key)});
}

static RelationSet attach(Builder *builder, Plan *join, RelationSet left) {
    JoinGraph *graph = builder->graph;
    size_t index = add_relation(builder, plan_right(join));
    if (join->join.kind == JOIN_MARK)
        *map_slot_id(&builder->owners, plan_added_columns(join).items[0].id) = (void *)(index + 1);
    Relation *relation = &graph->relations.items[index];
    relation->attachment = join;
    relation->needs = relations_read(builder, join->exprs) & ~BIT(index);
    if (relation->needs == 0)
        relation->needs = BIT(first_relation(left));
    relation->growth = join->estimated_rows / plan_left(join)->estimated_rows;
    KeyPair key;
    FOR_EACH (conjunct, join->exprs)
        if (join_key_of(join, *conjunct, &key)) {
            relation->has_keys = true;
            // It joins a class for the sake of run-time filters, and adds no equality to it.
            if (!key.null_safe && !join->join.null_aware && key.right->kind == EXPR_COLUMN &&
                !class_of(graph, key.right->column) &&
                !(relations_read(builder, (ExprList){&key.left, 1, 1}) & graph->attached))
                equate(builder, key.left, key.right);
        }
    graph->attached |= BIT(index);
    return BIT(index);
}

// The depth is bounded by MOST_RELATIONS, but for filters and projects, which are merged by now.
static RelationSet add_plan(Builder *builder, Plan *plan) {
    if (!join_graph_includes(plan) ||
        (plan->kind == PLAN_JOIN && builder->reserved == MOST_RELATIONS))
        return BIT(add_relation(builder, plan));
    builder->reserved += plan->kind == PLAN_JOIN;
    if (plan_is_join(plan, JOIN_RIGHT))
        join_make_left(builder->graph->ctx, plan);
    RelationSet set = add_plan(builder, plan_input(plan));
    if (plan->kind == PLAN_PROJECT)
        return set;
    if (plan->kind == PLAN_JOIN && plan->join.kind != JOIN_INNER)
        return set | attach(builder, plan, set);
    if (plan->kind == PLAN_JOIN)
        set |= add_plan(builder, plan_right(plan));
    FOR_EACH (conjunct, plan->exprs)
        add_conjunct(builder, plan, *conjunct, set);
    return set;
}

Status join_graph_build(Estimator *estimator, Plan *root, JoinGraph *out) {
    Ctx *ctx = estimator->ctx;
    *out = (JoinGraph){ctx};
    add_plan(&(Builder){estimator, out, {ctx->arena}, 1}, root);
    note_filtered_classes(out);
    return check_limits(ctx);
}
