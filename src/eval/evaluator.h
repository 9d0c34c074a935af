// Evaluates expressions over batches. An evaluator belongs to one worker.
#pragma once

#include "plan/expr.h"
#include "vector/selection.h"

typedef struct Evaluator Evaluator;

// Compiles `exprs` for batches whose columns are `input`, in ctx->arena. Results are put in
// `scratch`, which the caller rewinds between batches.
Status evaluator_new(Ctx *ctx, Arena *scratch, ExprList exprs, ColumnList input, Evaluator **out);

// One vector for each expression, in any encoding. What they have in common is computed once.
Status evaluator_run(Evaluator *evaluator, const Batch *batch, const Vector **results);
// One expression, for the selected rows: row i of the result belongs to the i-th of them. Columns
// that it does not read may be NULL pointers.
Status evaluator_run_one(Evaluator *evaluator, size_t index, const Batch *batch, Selection rows,
                         const Vector **out);
// Narrows `rows` to those for which every expression is TRUE, taking them in order.
Status evaluator_filter(Evaluator *evaluator, const Batch *batch, Selection *rows);

// The value of a foldable expression, as a literal in ctx->arena.
Status evaluate_constant(Ctx *ctx, const Expr *expr, const Vector **out);

// Sets a Call up for the function of `expr` and runs its `prepare`; for operators that call
// aggregate and window functions themselves. WITHIN GROUP keys count as arguments; FILTER does not.
Status call_init(Ctx *ctx, Arena *scratch, const Expr *expr, Call *call);
// Whether it was bound in another time zone than the query's, as in a view.
bool call_has_own_zone(const Ctx *ctx, const Expr *call);
