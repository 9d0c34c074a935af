// Users' Python functions, wherever they may stand.
#pragma once

#include "analyzer/relations.h"
#include "pyworker/task.h"

// ---- python_call.c

static inline SpecExpr *without_keyword(const SpecExpr *spec) {
    return spec->kind == SPEC_EXPR_NAMED_ARGUMENT ? spec_expr_input(spec, 0) : (SpecExpr *)spec;
}

// Adds the argument's keyword, or NULL, if it may follow those before it.
Status add_python_keyword(Ctx *ctx, const SpecExpr *spec, NameList *keywords);
// Adds the values, with stars expanded, and for each its keyword or NULL.
Status resolve_python_argument(const Scope *scope, const SpecExpr *spec, ExprList *values,
                               NameList *keywords);
// A scalar or aggregate call, which is not placed yet.
Status resolve_python_call(const Scope *scope, const PythonFunction *function, const SpecExpr *spec,
                           Expr **out);
// Fails. If the last error is one that Python raised, it becomes this analysis error.
Status blame_analysis(Ctx *ctx, Condition condition, const char *preface);
// The function that a call holds, or that the session has under its name; or NULL.
Status find_python_function(const Analyzer *analyzer, const SpecExpr *call,
                            const PythonFunction **out);

// ---- python_map.c

// The task's rows, after the input's columns.
Plan *plan_python(Ctx *ctx, Plan *input, const PythonTask *task, ExprList arguments);
// The same, without those columns.
Plan *plan_python_only(Ctx *ctx, Plan *input, const PythonTask *task, ExprList arguments);
Status build_whole_row(Ctx *ctx, const Resolved *input, Expr **out);
// A row for each group, in the order of the keys: those, and then an array of its `row`s.
Status plan_groups(Ctx *ctx, Plan *input, ExprList keys, Expr *row, Plan **out);

// ---- python_table.c

Status expand_python_table(const Scope *scope, const PythonFunction *function,
                           SpecExprList arguments, Resolved **out);
