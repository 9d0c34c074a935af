// Guesses at how many rows each node gives, and at what its columns hold. A wrong guess can make a
// query slow but never wrong; properties.h has what is certain.
#pragma once

#include "base/hash.h"
#include "plan/plan.h"

typedef struct {
    Ctx *ctx;
    bool may_sample;    // set once a choice hangs on the estimates
    Map sampled;        // the fraction of a sample that passed, by the hash of the conjuncts
    Map shared;         // the PLAN_WITH of each definition
    Map shared_columns; // the estimate of each column of a definition, which many may ask for
} Estimator;

typedef struct {
    double distinct;
    double domain; // the distinct values that there would be without filters on other columns
    double null_fraction;
    bool has_range; // of a column that is stored as a number
    double low, high;
} ColumnEstimate;

Estimator *estimator_new(Ctx *ctx);

// Sets estimated_rows on every node.
Status estimate_tree(Estimator *estimator, Plan *plan);
// These rely on the estimated_rows of the nodes below.
void estimate_node(Estimator *estimator, Plan *plan);
ColumnEstimate estimate_column(Estimator *estimator, const Plan *plan, ColumnId id);
// An expression over the columns of the node's inputs.
ColumnEstimate estimate_operand(Estimator *estimator, const Plan *plan, const Expr *expr);
double estimate_scanned_rows(const Plan *plan); // by all of its leaves
// The rows that it would have without its filters.
double estimate_unfiltered_rows(const Plan *plan);

// How many of `distinct` values, spread over `rows`, are left when `kept` of the rows are.
double distinct_after_thinning(double distinct, double rows, double kept);
// One in this many pairs of rows match on two such columns.
double match_divisor(ColumnEstimate a, ColumnEstimate b);

// selectivity.c: the fraction of the rows, or pairs of rows, of the node's inputs that pass.
double estimate_selectivity(Estimator *estimator, const Plan *plan, ExprList conjuncts);
// Narrows the estimate of column `id` by the conjuncts that compare it with literals, and returns
// the fraction of the rows that they keep.
double narrow_estimate(ColumnEstimate *column, ColumnId id, ExprList conjuncts);
// A literal on the scale of ColumnEstimate's range, if it has a place there.
bool literal_position(const Vector *literal, double *out);
