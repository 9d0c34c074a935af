// Moves calls of Python functions into generators below the nodes that hold them. As in Spark, a
// call is then made for every row, even one in a branch of CASE.
#include "eval/python.h"
#include "optimizer/build.h"
#include "optimizer/rule.h"

// Calls that go to a worker together.
typedef struct {
    ColumnList available;
    ExprList calls;
    PythonUseList uses; // one for each call
    ColumnList results; // likewise
} Round;

static bool is_ready(const Round *round, const Expr *expr) {
    if (!expr_runs_python(expr) || expr->call.function->flags & GENERATOR)
        return false;
    if (python_is_chained(expr))
        return is_ready(round, expr_input(expr, 0));
    return !exprs_have_flag(expr->inputs, RUNS_PYTHON) && expr_reads_only(expr, round->available);
}

// A function over an iterator needs a worker to itself.
static bool goes_alone(const Expr *call) { return python_task_of(call)->unit != PYTHON_ANY_ROWS; }

static size_t find_or_add(Ctx *ctx, Round *round, Expr *call) {
    ptrdiff_t found = exprs_find(round->calls, call);
    if (found >= 0)
        return (size_t)found;
    PythonUse use = python_task_of(call)->uses.items[0];
    use.is_hidden = true;
    if (python_is_chained(call)) {
        use.source = find_or_add(ctx, round, call->inputs.items[0]) + 1;
        use.keywords = (NameList){0};
    }
    list_push(ctx->arena, &round->calls, call);
    list_push(ctx->arena, &round->uses, use);
    list_push(ctx->arena, &round->results, column_for(call));
    return round->calls.count - 1;
}

static void take_ready_calls(Ctx *ctx, Round *round, Expr **slot) {
    Expr *expr = *slot;
    if (!is_ready(round, expr)) {
        if (expr->kind != EXPR_LAMBDA)
            FOR_EACH (input, expr->inputs)
                take_ready_calls(ctx, round, input);
        return;
    }
    if (round->calls.count > 0 && (goes_alone(expr) || goes_alone(round->calls.items[0])) &&
        !expr_equal(expr, round->calls.items[0]))
        return;
    size_t at = find_or_add(ctx, round, expr);
    round->uses.items[at].is_hidden = false;
    *slot = expr_column(ctx, round->results.items[at]);
}

static Plan *plan_round(Ctx *ctx, const Round *round, Plan *input) {
    const PythonTask *first = python_task_of(round->calls.items[0]);
    PythonTask *task = NEW(ctx->arena, PythonTask, first->action, round->uses, .unit = first->unit);
    Plan *plan = plan_unary(ctx, PLAN_GENERATE, input);
    ExprList arguments = {0};
    FieldList results = {0};
    for (size_t i = 0; i < round->calls.count; i++) {
        const Expr *call = round->calls.items[i];
        if (!round->uses.items[i].source)
            list_extend(ctx->arena, &arguments, call->inputs);
        if (round->uses.items[i].is_hidden)
            continue;
        list_extend(ctx->arena, &results, python_task_of(call)->result->fields);
        list_push(ctx->arena, &plan->output, round->results.items[i]);
    }
    task->result = type_struct(ctx->arena, results);
    plan->exprs = LIST_OF(ctx->arena, ExprList, python_generator(ctx, task, arguments));
    plan->estimated_rows = input->estimated_rows;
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
