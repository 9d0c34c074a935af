#include "analyzer/select/new_nulls.h"

static bool has_any(NewNulls nulls) { return nulls.itself || nulls.inside; }

void note_new_nulls(Ctx *ctx, Map *columns, ColumnId id, NewNulls nulls) {
    columns->arena = ctx->arena;
    if (has_any(nulls))
        *map_slot_id(columns, id) = arena_copy(ctx->arena, &nulls, sizeof nulls);
}

// ---- Lambdas and subqueries, in which NULLs are not followed but expected everywhere

static void expect_nulls_in_plan(Ctx *ctx, Plan *plan);

static void expect_nulls(Ctx *ctx, Expr *expr) {
    if (expr->kind == EXPR_LITERAL)
        return;
    expr->nullable = true;
    expr->type = type_as_nullable(ctx->arena, expr->type);
    FOR_EACH (input, expr->inputs)
        expect_nulls(ctx, *input);
    if (expr->kind == EXPR_SUBQUERY)
        expect_nulls_in_plan(ctx, expr->subquery.plan);
}

static void expect_nulls_in_plan(Ctx *ctx, Plan *plan) {
    if (plan->inputs.count == 0)
        return;
    FOR_EACH (input, plan->inputs)
        expect_nulls_in_plan(ctx, *input);
    FOR_EACH (expr, plan->exprs)
        expect_nulls(ctx, *expr);
    plan->output = list_clone(ctx->arena, plan->output);
    FOR_EACH (column, plan->output) {
        column->nullable = true;
        column->type = type_as_nullable(ctx->arena, column->type);
    }
}

static NewNulls admit_to_subquery(Ctx *ctx, const Map *columns, const Expr *subquery) {
    ColumnList outer = {0};
    plan_collect_outer_columns(ctx->arena, subquery->subquery.plan, &outer);
    FOR_EACH (column, outer) {
        if (!map_get_id(columns, column->id))
            continue;
        expect_nulls_in_plan(ctx, subquery->subquery.plan);
        return (NewNulls){subquery->subquery.kind != SUBQUERY_EXISTS, true};
    }
    return (NewNulls){0};
}

// ---- Other expressions

static bool all_are_nullable(ExprList exprs) {
    FOR_EACH (expr, exprs)
        if (!(*expr)->nullable)
            return false;
    return true;
}

// A function may take a NULL out of a container. One that sees NULLs may put them into one.
static NewNulls passed_by_call(const Expr *call, const Expr *input, NewNulls nulls) {
    unsigned flags = call->call.function->flags;
    bool may_wrap = flags & HANDLES_NULLS || input->kind == EXPR_LAMBDA;
    return (NewNulls){!(flags & NEVER_NULL), nulls.inside || may_wrap};
}

// What the new NULLs of one input mean for the expression.
static NewNulls passed_on(const Expr *expr, size_t input, NewNulls nulls) {
    if (expr_is_call(expr))
        return passed_by_call(expr, expr_input(expr, input), nulls);
    if (expr->kind == EXPR_CASE && input % 2 == 0 && input + 1 < expr->inputs.count)
        return (NewNulls){0};
    nulls.itself &= expr->kind != EXPR_COALESCE || all_are_nullable(expr->inputs);
    return nulls;
}

// Only the fields that did get NULLs are nullable, as in Spark.
static const Type *type_of_named_struct(Arena *arena, const Expr *call) {
    FieldList fields = list_clone(arena, call->type->fields);
    for (size_t i = 0; i < fields.count; i++) {
        const Expr *value = expr_input(call, 2 * i + 1);
        fields.items[i].type = value->type;
        fields.items[i].nullable = value->nullable;
    }
    return type_struct(arena, fields);
}

static NewNulls admit_to_inputs(Ctx *ctx, const Map *columns, const Expr *expr) {
    NewNulls *given = NEW_ARRAY(ctx->arena, NewNulls, expr->inputs.count), all = {0};
    bool reaches_lambdas = false;
    for (size_t i = 0; i < expr->inputs.count; i++) {
        given[i] = admit_new_nulls(ctx, columns, expr_input(expr, i));
        reaches_lambdas |= has_any(given[i]);
    }
    for (size_t i = 0; i < expr->inputs.count; i++) {
        if (reaches_lambdas && expr_input(expr, i)->kind == EXPR_LAMBDA)
            expect_nulls(ctx, expr_input(expr, i));
        NewNulls passed = has_any(given[i]) ? passed_on(expr, i, given[i]) : (NewNulls){0};
        all = (NewNulls){all.itself || passed.itself, all.inside || passed.inside};
    }
    return all;
}

NewNulls admit_new_nulls(Ctx *ctx, const Map *columns, Expr *expr) {
    if (columns->count == 0)
        return (NewNulls){0};
    const NewNulls *noted = expr->kind == EXPR_COLUMN ? map_get_id(columns, expr->column) : NULL;
    NewNulls nulls = noted ? *noted : admit_to_inputs(ctx, columns, expr);
    if (expr->kind == EXPR_SUBQUERY) {
        NewNulls read = admit_to_subquery(ctx, columns, expr);
        nulls = (NewNulls){nulls.itself || read.itself, read.inside};
    }
    nulls.inside &= type_is_nested(expr->type);
    expr->nullable |= nulls.itself;
    if (nulls.inside)
        expr->type = expr->kind == EXPR_CALL && strcmp(expr->call.name, "named_struct") == 0
                         ? type_of_named_struct(ctx->arena, expr)
                         : type_as_nullable(ctx->arena, expr->type);
    return nulls;
}
