// Rewrites that settle what a streaming plan means, before it is cut at its stateful nodes.
#include "eval/bind.h"
#include "eval/conditions.h"
#include "optimizer/rule.h"
#include "plan/rewrite.h"
#include "streaming/dataflow.h"

static bool is_mark(const Plan *plan, StreamMarkKind kind) {
    return plan_mark(plan) && plan_mark(plan)->kind == kind;
}

// ---- CTEs. The pieces of the plan run apart, so they cannot share one.

static Status inline_reference(Rewriter *rewriter, Plan **slot) {
    const Plan *with = rewriter->state;
    Plan *copy;
    if ((*slot)->shared.id != with->shared.id)
        return OK;
    TRY(plan_copy(rewriter->ctx, plan_left(with), &copy));
    *slot = plan_project(rewriter->ctx, copy, exprs_of_columns(rewriter->ctx, copy->output),
                         (*slot)->output);
    return OK;
}

static Status inline_definitions(Rewriter *rewriter, Plan **slot) {
    while ((*slot)->kind == PLAN_WITH && plan_is_streaming(*slot)) {
        Plan *with = *slot;
        *slot = plan_right(with);
        TRY(rewrite_plan(&(Rewriter){rewriter->ctx, BIT(PLAN_REFERENCE),
                                     .on_plan = inline_reference, .state = with},
                         slot));
    }
    return OK;
}

// ---- Marks

static Status settle_marks(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *plan = *slot, *input = plan_input(plan);
    if (plan->kind == PLAN_TAG && plan->tag->cache_id && plan_is_streaming(input))
        *slot = input;
    if (plan->kind != PLAN_AGGREGATE || !is_mark(input, STREAM_SESSIONS) ||
        plan_input(input)->kind == PLAN_AGGREGATE)
        return OK;
    ptrdiff_t key =
        exprs_find((ExprList){plan->exprs.items, plan->key_count}, input->exprs.items[0]);
    plan->inputs.items[0] = plan_input(input);
    *slot =
        plan_with_mark(ctx, plan, *plan_mark(input),
                       LIST_OF(ctx->arena, ExprList, expr_column(ctx, plan->output.items[key])));
    return OK;
}

// With a seed, each batch would get the same random values. Spark draws a new seed for each.
static Status settle_expr(Rewriter *rewriter, Expr **slot) {
    Ctx *ctx = rewriter->ctx;
    const Expr *expr = *slot;
    if (expr->kind == EXPR_SUBQUERY && plan_is_streaming(expr->subquery.plan))
        return raise_error(ctx, E_INVALID_SUBQUERY_EXPRESSION__STREAMING_QUERY,
                           "A streaming query is not allowed in a subquery expression.");
    if (expr->kind != EXPR_CALL || !(expr->call.function->flags & READS_POSITION) ||
        !expr->call.function->signature || !strstr(expr->call.function->signature, "seed"))
        return OK;
    ExprList arguments = list_clone(ctx->arena, expr->inputs);
    list_extend(ctx->arena, &arguments, expr->call.absorbed);
    arguments.count--;
    return bind_call(ctx, expr->call.name, arguments, slot);
}

// ---- Filters. One that does not read the event time goes under the watermark, as in Spark, so the
// rows that it drops do not move that.

// The columns whose being NULL makes it NULL.
static void add_needed_columns(Ctx *ctx, const Expr *expr, ColumnList *columns) {
    Role role = expr_role(expr);
    bool needs_all = expr->kind == EXPR_AND || role == ROLE_CAST ||
                     (role_is_comparison(role) && role != ROLE_NULL_SAFE_EQUAL) ||
                     expr_calls(expr, "+") || expr_calls(expr, "-");
    if (expr->kind == EXPR_COLUMN)
        expr_collect_columns(ctx->arena, expr, columns);
    for (size_t i = 0; needs_all && i < expr->inputs.count; i++)
        add_needed_columns(ctx, expr_input(expr, i), columns);
}

static Status drop_nulls(Ctx *ctx, ColumnList needed, Plan **input) {
    ExprList tests = {0};
    FOR_EACH (column, (*input)->output) {
        Expr *test;
        if (!column->nullable || !columns_have(needed, column->id))
            continue;
        TRY(build_test(ctx, ROLE_IS_NOT_NULL, expr_column(ctx, *column), NULL, &test));
        list_push(ctx->arena, &tests, test);
    }
    return plan_is_streaming(*input) ? push_conjuncts(ctx, input, tests) : OK;
}

// A row goes early if it has a NULL that keeps it out of every window, or from the matches that it
// needs.
static Status drop_hopeless_rows(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *plan = *slot;
    ColumnList needed = {0};
    if (plan->kind == PLAN_GENERATE) {
        if (expr_calls(plan->exprs.items[0], "window"))
            add_needed_columns(ctx, expr_input(plan->exprs.items[0], 0), &needed);
        return drop_nulls(ctx, needed, &plan->inputs.items[0]);
    }
    JoinKind kind = plan->join.kind;
    FOR_EACH (conjunct, plan->exprs)
        add_needed_columns(ctx, *conjunct, &needed);
    if (kind == JOIN_INNER || kind == JOIN_SEMI || kind == JOIN_RIGHT)
        TRY(drop_nulls(ctx, needed, &plan->inputs.items[0]));
    if (kind == JOIN_INNER || kind == JOIN_SEMI || kind == JOIN_LEFT)
        TRY(drop_nulls(ctx, needed, &plan->inputs.items[1]));
    return OK;
}

static Status push_under_watermark(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *mark = plan_input(*slot);
    if (!is_mark(mark, STREAM_WATERMARK))
        return OK;
    ColumnList time = LIST_OF(ctx->arena, ColumnList, column_for(mark->exprs.items[0]));
    ExprList moving = {0}, staying = {0};
    FOR_EACH (conjunct, (*slot)->exprs) {
        bool moves = exprs_are_deterministic(staying) && expr_is_deterministic(*conjunct) &&
                     !expr_reads_any(*conjunct, time);
        list_push(ctx->arena, moves ? &moving : &staying, *conjunct);
    }
    *slot = plan_filter(ctx, mark, staying);
    return push_conjuncts(ctx, &mark->inputs.items[0], moving);
}

Status streaming_plan_prepare(Ctx *ctx, const Plan *plan, Plan **out) {
    TRY(plan_copy(ctx, plan, out));
    TRY(rewrite_plan(&(Rewriter){ctx, BIT(PLAN_WITH), .before = inline_definitions}, out));
    TRY(rewrite_plan(&(Rewriter){ctx, BIT(PLAN_TAG) | BIT(PLAN_AGGREGATE), .on_plan = settle_marks,
                                 .on_expr = settle_expr},
                     out));
    TRY(push_conjuncts(ctx, out, (ExprList){0}));
    TRY(rewrite_plan(
        &(Rewriter){ctx, BIT(PLAN_JOIN) | BIT(PLAN_GENERATE), .before = drop_hopeless_rows}, out));
    return rewrite_plan(&(Rewriter){ctx, BIT(PLAN_FILTER), .before = push_under_watermark}, out);
}
