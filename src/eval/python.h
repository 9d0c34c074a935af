// Expressions that run Python tasks.
//
// Whatever gives rows is a generator, so that plans need no node of their own for Python. The
// optimizer's extract_python turns scalar calls into generators too, which get large batches and
// keep their workers. A call that it cannot move, as in a lambda, is run by its kernel.
#pragma once

#include "plan/expr.h"
#include "pyworker/task.h"

// A scalar or aggregate function. `keywords` is as in PythonUse. It has no label yet.
Expr *python_call(Ctx *ctx, const PythonFunction *function, NameList keywords, ExprList arguments);
// For a PLAN_GENERATE, whose new columns are the fields of the task's result.
Expr *python_generator(Ctx *ctx, const PythonTask *task, ExprList arguments);

// Whether the call would take that argument straight from Python. Spark converts nothing between
// two functions of one kind, so the outer one sees a number even if the inner declares a string.
bool python_chains(const Expr *call, const Expr *argument);

static inline bool python_is_chained(const Expr *call) {
    return call->inputs.count > 0 && python_chains(call, expr_input(call, 0));
}

// The function of such a call, which is in no registry.
const Function *python_entry(Arena *arena, unsigned flags, bool aggregates);

static inline bool expr_runs_python(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->call.function->flags & RUNS_PYTHON;
}

static inline const PythonTask *python_task_of(const Expr *call) { return call->call.bound; }
