// Drops every column that nothing reads, and the operators that were there only to compute one.
//
// Ids are unique in the query and the walk goes from the top down, so one set of the columns read
// so far serves the whole plan.
#include "optimizer/build.h"
#include "optimizer/properties.h"
#include "optimizer/rule.h"

typedef struct {
    Ctx *ctx;
    Map needed;     // columns
    Map references; // a PlanList for each shared definition
} Pruner;

static void need(Pruner *pruner, ColumnId id) { *map_slot_id(&pruner->needed, id) = pruner; }

static bool is_needed(const Pruner *pruner, ColumnId id) {
    return map_get_id(&pruner->needed, id) != NULL;
}

static void need_columns(Pruner *pruner, ColumnList columns) {
    FOR_EACH (column, columns)
        need(pruner, column->id);
}

static void need_operands(Pruner *pruner, ExprList exprs) {
    FOR_EACH (expr, exprs)
        if ((*expr)->kind == EXPR_COLUMN)
            need(pruner, (*expr)->column);
        else
            need_operands(pruner, (*expr)->inputs);
}

static IndexList needed_positions(const Pruner *pruner, ColumnList columns, size_t always) {
    IndexList positions = {0};
    for (size_t i = 0; i < columns.count; i++)
        if (i < always || is_needed(pruner, columns.items[i].id))
            list_push(pruner->ctx->arena, &positions, i);
    return positions;
}

static ColumnList pick_columns(Ctx *ctx, ColumnList columns, IndexList positions) {
    if (positions.count == columns.count)
        return columns;
    ColumnList picked = {0};
    FOR_EACH (position, positions)
        list_push(ctx->arena, &picked, columns.items[*position]);
    return picked;
}

// For the nodes with an expression for each column, or several rows of them.
static void prune_computed(Pruner *pruner, Plan *plan) {
    Ctx *ctx = pruner->ctx;
    size_t width = plan->output.count;
    size_t always = plan->kind == PLAN_AGGREGATE ? plan->key_count : 0;
    IndexList positions = needed_positions(pruner, plan->output, always);
    if (positions.count == 0 && plan->kind == PLAN_EXPAND) // its width says how many rows it makes
        list_push(ctx->arena, &positions, 0);
    if (positions.count == width)
        return;
    ExprList exprs = {0};
    for (size_t row = 0; row < plan->exprs.count; row += width)
        FOR_EACH (position, positions)
            list_push(ctx->arena, &exprs, plan->exprs.items[row + *position]);
    plan->exprs = exprs;
    plan->output = pick_columns(ctx, plan->output, positions);
}

static void prune_values(Ctx *ctx, Plan *values, IndexList positions) {
    if (positions.count == values->output.count)
        return;
    values->values = list_clone(ctx->arena, values->values);
    FOR_EACH (batch, values->values) {
        Batch narrow = batch_new(ctx->arena, positions.count, batch->count, batch);
        for (size_t i = 0; i < positions.count; i++)
            narrow.columns[i] = batch->columns[positions.items[i]];
        *batch = narrow;
    }
    values->output = pick_columns(ctx, values->output, positions);
}

static void prune_window(Pruner *pruner, Plan *window) {
    Ctx *ctx = pruner->ctx;
    ColumnList added = plan_added_columns(window);
    IndexList positions = needed_positions(pruner, added, 0);
    size_t first = window->exprs.count - added.count;
    for (size_t i = 0; i < positions.count; i++)
        window->exprs.items[first + i] = window->exprs.items[first + positions.items[i]];
    window->exprs.count = first + positions.count;
    window->output = list_clone(ctx->arena, plan_input(window)->output);
    list_extend(ctx->arena, &window->output, pick_columns(ctx, added, positions));
}

static bool needs_any(const Pruner *pruner, ColumnList columns) {
    FOR_EACH (column, columns)
        if (is_needed(pruner, column->id))
            return true;
    return false;
}

// Whether the node gives each row of its first input once, and adds nothing that is read.
static bool is_pointless(const Pruner *pruner, const Plan *plan) {
    if (plan->kind == PLAN_WINDOW || plan_is_join(plan, JOIN_MARK))
        return !needs_any(pruner, plan_added_columns(plan));
    if (plan->kind != PLAN_JOIN || needs_any(pruner, plan_right(plan)->output))
        return false;
    if (plan->join.kind == JOIN_INNER)
        return plan->exprs.count == 0 && plan_has_one_row(plan_right(plan));
    return plan->join.kind == JOIN_SINGLE ||
           (plan->join.kind == JOIN_LEFT && join_matches_once(pruner->ctx, plan));
}

static Status prune(Pruner *pruner, Plan **slot);

// For an input whose columns are taken by position.
static Status prune_to(Pruner *pruner, Plan **slot, ColumnList columns) {
    need_columns(pruner, columns);
    TRY(prune(pruner, slot));
    *slot = plan_with_output(pruner->ctx, *slot, columns);
    return OK;
}

static Status prune_union(Pruner *pruner, Plan *plan) {
    Ctx *ctx = pruner->ctx;
    IndexList positions = needed_positions(pruner, plan->output, 0);
    plan->output = pick_columns(ctx, plan->output, positions);
    FOR_EACH (input, plan->inputs)
        TRY(prune_to(pruner, input, pick_columns(ctx, (*input)->output, positions)));
    return OK;
}

// The definition keeps the columns that any of its references needs.
static Status prune_with(Pruner *pruner, Plan **slot) {
    Ctx *ctx = pruner->ctx;
    Plan *with = *slot;
    PlanList references = {0};
    *map_slot_id(&pruner->references, with->shared.id) = &references;
    TRY(prune(pruner, &with->inputs.items[1]));
    if (references.count == 0) {
        *slot = plan_right(with);
        return OK;
    }
    IndexList positions = {0};
    for (size_t i = 0; i < plan_left(with)->output.count; i++) {
        bool is_read = false;
        FOR_EACH (reference, references)
            is_read |= is_needed(pruner, (*reference)->output.items[i].id);
        if (is_read)
            list_push(ctx->arena, &positions, i);
    }
    FOR_EACH (reference, references)
        (*reference)->output = pick_columns(ctx, (*reference)->output, positions);
    return prune_to(pruner, &with->inputs.items[0],
                    pick_columns(ctx, plan_left(with)->output, positions));
}

static void prune_node(Pruner *pruner, Plan *plan) {
    Ctx *ctx = pruner->ctx;
    if (plan->kind == PLAN_PROJECT || plan->kind == PLAN_AGGREGATE || plan->kind == PLAN_EXPAND)
        prune_computed(pruner, plan);
    else if (plan->kind == PLAN_WINDOW)
        prune_window(pruner, plan);
    else if (plan->kind == PLAN_VALUES)
        prune_values(ctx, plan, needed_positions(pruner, plan->output, 0));
    else if (plan->kind == PLAN_SCAN)
        plan->output = pick_columns(ctx, plan->output, needed_positions(pruner, plan->output, 0));
    PlanList *references =
        plan->kind == PLAN_REFERENCE ? map_get_id(&pruner->references, plan->shared.id) : NULL;
    if (references)
        list_push(ctx->arena, references, plan);
}

static Status prune(Pruner *pruner, Plan **slot) {
    TRY(check_limits(pruner->ctx));
    while (is_pointless(pruner, *slot))
        *slot = plan_input(*slot);
    Plan *plan = *slot;
    if (plan->kind == PLAN_UNION)
        return prune_union(pruner, plan);
    if (plan->kind == PLAN_WITH) {
        TRY(prune_with(pruner, slot));
        plan_refresh_output(pruner->ctx, *slot);
        return OK;
    }
    prune_node(pruner, plan);
    if (plan->kind == PLAN_AGGREGATE && plan->output.count == 0) {
        *slot = plan_one_row(pruner->ctx);
        return OK;
    }
    need_operands(pruner, plan->exprs);
    bool is_positional = plan->kind == PLAN_RECURSIVE || plan->kind == PLAN_WRITE;
    FOR_EACH (input, plan->inputs)
        TRY(is_positional ? prune_to(pruner, input, (*input)->output) : prune(pruner, input));
    plan_refresh_output(pruner->ctx, plan);
    return OK;
}

static Status prune_columns(Ctx *ctx, UNUSED Estimator *estimator, Plan **root) {
    TRY(prune_to(&(Pruner){ctx, {ctx->arena}, {ctx->arena}}, root, (*root)->output));
    return rewrite_plan(&(Rewriter){ctx}, root); // references lost columns after their parents
}

const Rule rule_prune_columns = {"prune_columns", .run = prune_columns};
