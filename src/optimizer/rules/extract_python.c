// Moves calls of Python functions into generators below the nodes that hold them. As in Spark, a
// call is then made for every row, even one in a branch of CASE.
#include "eval/python.h"
#include "optimizer/build.h"
#include "optimizer/rule.h"

// Calls that go to a worker together.
typedef struct {
    ColumnList available;
    ExprList calls;
    ColumnList results;
} Round;

static bool is_ready(const Round *round, const Expr *expr) {
    if (!expr_runs_python(expr) || expr->call.function->flags & GENERATOR)
        return false;
    return !exprs_have_flag(expr->inputs, RUNS_PYTHON) && expr_reads_only(expr, round->available);
}

// A function over an iterator needs a worker to itself.
static bool goes_alone(const Expr *call) { return python_task_of(call)->unit != PYTHON_ANY_ROWS; }

static void take_ready_calls(Ctx *ctx, Round *round, Expr **slot) {
    Expr *expr = *slot;
    if (!is_ready(round, expr)) {
        if (expr->kind != EXPR_LAMBDA)
            FOR_EACH (input, expr->inputs)
                take_ready_calls(ctx, round, input);
        return;
    }
    ptrdiff_t at = exprs_find(round->calls, expr);
    if (at < 0) {
        if (round->calls.count > 0 && (goes_alone(expr) || goes_alone(round->calls.items[0])))
            return;
        at = (ptrdiff_t)round->calls.count;
        list_push(ctx->arena, &round->calls, expr);
        list_push(ctx->arena, &round->results, column_for(expr));
    }
    *slot = expr_column(ctx, round->results.items[at]);
}

static Plan *plan_round(Ctx *ctx, const Round *round, Plan *input) {
    const PythonTask *first = python_task_of(round->calls.items[0]);
    PythonTask *task = NEW(ctx->arena, PythonTask, first->action, .unit = first->unit);
    ExprList arguments = {0};
    FieldList results = {0};
    FOR_EACH (call, round->calls) {
        list_extend(ctx->arena, &task->uses, python_task_of(*call)->uses);
        list_extend(ctx->arena, &results, python_task_of(*call)->result->fields);
        list_extend(ctx->arena, &arguments, (*call)->inputs);
    }
    task->result = type_struct(ctx->arena, results);
    Plan *plan = plan_unary(ctx, PLAN_GENERATE, input);
    plan->exprs = LIST_OF(ctx->arena, ExprList, python_generator(ctx, task, arguments));
    plan->estimated_rows = input->estimated_rows;
    list_extend(ctx->arena, &plan->output, round->results);
    return plan;
}

static void extract_into(Ctx *ctx, ExprList exprs, Plan **input) {
    for (;;) {
        Round round = {(*input)->output};
        FOR_EACH (expr, exprs)
            take_ready_calls(ctx, &round, expr);
        if (round.calls.count == 0)
            return;
        *input = plan_round(ctx, &round, *input);
    }
}

// Python sees only the rows that pass a filter's other conjuncts.
static void filter_first(Ctx *ctx, Plan *filter) {
    ExprList early = {0}, late = {0};
    FOR_EACH (conjunct, filter->exprs) {
        bool may_lead = late.count == 0 || expr_is_deterministic(*conjunct);
        ExprList *list = may_lead && !expr_has_flag(*conjunct, RUNS_PYTHON) ? &early : &late;
        list_push(ctx->arena, list, *conjunct);
    }
    filter->inputs.items[0] = plan_filter(ctx, plan_input(filter), early);
    filter->exprs = late;
}

static Status extract_python(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    Plan *plan = *slot;
    if (!exprs_have_flag(plan->exprs, RUNS_PYTHON))
        return OK;
    ColumnList output = plan->output;
    if (plan->kind == PLAN_FILTER)
        filter_first(ctx, plan);
    FOR_EACH (input, plan->inputs)
        extract_into(ctx, plan->exprs, input);
    plan_refresh_output(ctx, plan);
    *slot = plan_with_output(ctx, plan, output);
    return OK;
}

const Rule rule_extract_python = {"extract_python", true, .on_plan = extract_python};
