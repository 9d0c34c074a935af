// A column that only renames another takes that one's id, so that the rules that follow see one
// column where there were two, and can look through the project.
#include "optimizer/build.h"
#include "optimizer/rule.h"

static Status rename_use(Rewriter *rewriter, Expr **slot) {
    Expr *use = *slot;
    const Expr *source = use->kind == EXPR_COLUMN ? map_get_id(rewriter->state, use->column) : NULL;
    if (source) {
        use->column = source->column;
        use->label = source->label;
    }
    return OK;
}

static Status rename_outputs(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *plan = *slot;
    Map taken = {ctx->arena};
    plan->output = list_clone(ctx->arena, plan->output);
    FOR_EACH (column, plan->output) { // first those that were passed on under the id that has gone
        const Expr *source = map_get_id(rewriter->state, column->id);
        if (source) {
            column->id = source->column;
            column->name = source->label;
        }
        *map_slot_id(&taken, column->id) = plan;
    }
    for (size_t i = 0; i < plan->output.count && plan->kind != PLAN_EXPAND; i++) {
        Column *column = &plan->output.items[i];
        Expr *source = plan->exprs.items[i];
        if (source->kind != EXPR_COLUMN || !type_equal(source->type, column->type))
            continue;
        const Expr *earlier = map_get_id(rewriter->state, column->id); // the column is there twice
        if (!earlier && map_get_id(&taken, source->column))
            continue;
        *map_slot_id(rewriter->state, column->id) = *map_slot_id(&taken, source->column) = source;
        column->id = source->column;
        column->name = source->label;
    }
    return OK;
}

static Status eliminate_renames(Ctx *ctx, UNUSED Estimator *estimator, Plan **root) {
    Map sources = {ctx->arena};
    return rewrite_plan(&(Rewriter){ctx, BIT(PLAN_PROJECT) | BIT(PLAN_AGGREGATE) | BIT(PLAN_EXPAND),
                                    .on_plan = rename_outputs, .on_expr = rename_use,
                                    .state = &sources},
                        root);
}

const Rule rule_eliminate_renames = {"eliminate_renames", .run = eliminate_renames};
