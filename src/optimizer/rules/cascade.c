#include "optimizer/rules/cascade.h"

#include "optimizer/build.h"
#include "optimizer/split_aggregate.h"

bool key_sets_are_nested(KeySets sets) {
    for (size_t i = 1; i < sets.count; i++)
        FOR_EACH (key, sets.items[i])
            if (!columns_have(sets.items[i - 1], key->id))
                return false;
    return true;
}

// One set's groups, which are computed once. `columns` are what the first set calls its output.
typedef struct {
    SharedInfo shared;
    Plan *definition;
    ColumnList columns;
} Level;

// Each reader has columns of its own, to which `exprs` are restated.
static Status read_level(Ctx *ctx, const Level *level, ExprList exprs, Plan **out) {
    *out = plan_reference(ctx, level->shared, columns_renewed(ctx, level->definition->output));
    Substitution own = substitution_new(ctx, level->columns, exprs_of_columns(ctx, (*out)->output));
    return substitute_in_list(ctx, &own, exprs);
}

// A constant key keeps a set of no keys from making a row out of none.
static Status group_level(Ctx *ctx, const Plan *first, const Level *finer, ColumnList keys,
                          Level *out) {
    ExprList exprs = exprs_of_columns(ctx, keys);
    out->columns = list_clone(ctx->arena, keys);
    if (keys.count == 0) {
        list_push(ctx->arena, &exprs, expr_boolean(ctx, true));
        list_push(ctx->arena, &out->columns, column_for(exprs.items[0]));
    }
    Plan *input, *groups = plan_aggregate(ctx, finer->definition, exprs, exprs.count,
                                          columns_renewed(ctx, out->columns));
    ExprList results = exprs_of_columns(ctx, groups->output);
    for (size_t i = first->key_count; i < first->output.count; i++) {
        Expr *result;
        TRY(aggregate_combine(ctx, first->exprs.items[i], first->output.items[i], groups, &result));
        list_push(ctx->arena, &results, result);
        list_push(ctx->arena, &out->columns, first->output.items[i]);
    }
    TRY(read_level(ctx, finer, groups->exprs, &input));
    groups->inputs.items[0] = input;
    out->definition = plan_project(ctx, groups, results, columns_renewed(ctx, out->columns));
    return OK;
}

Status cascade_expand(Ctx *ctx, Plan **slot, KeySets sets) {
    Plan *expand = *slot, *first = plan_input(expand);
    size_t width = expand->output.count;
    Level *levels = NEW_ARRAY(ctx->arena, Level, sets.count);
    levels[0] = (Level){.definition = first, .columns = first->output};
    Plan *all = *slot = plan_union(ctx, (PlanList){0}, expand->output);
    for (size_t i = 0; i < sets.count; i++) {
        if (i > 0)
            TRY(group_level(ctx, first, &levels[i - 1], sets.items[i], &levels[i]));
        levels[i].shared = (SharedInfo){column_new_id(), "grouping set", -1};
        ExprList projection = exprs_slice(expand->exprs, i * width, width);
        Plan *groups;
        TRY(read_level(ctx, &levels[i], projection, &groups));
        list_push(ctx->arena, &all->inputs,
                  plan_project(ctx, groups, projection, columns_renewed(ctx, expand->output)));
    }
    for (size_t i = sets.count; i-- > 0;)
        *slot = plan_with(ctx, levels[i].shared, levels[i].definition, *slot);
    return OK;
}
