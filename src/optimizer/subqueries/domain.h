// Removes the correlation from a plan, after Neumann and Kemper's "Unnesting Arbitrary Queries".
//
// The domain is the set of values that the outer columns take. Joining it to the correlated plan
// runs that plan once for each of them, and that join can be pushed down, operator by operator,
// until nothing below it is correlated. Where equalities give every outer column a counterpart in
// the plan, the counterparts stand in for the domain and there is no join at all.
#pragma once

#include "plan/plan.h"

typedef struct {
    Ctx *ctx;
    ColumnList columns; // the outer columns that the plan reads
    const Plan *outer;  // where they come from
    SharedInfo shared;  // of the PLAN_WITH that must define `outer`; zeroed if nothing reads it
    bool drops_empty_groups; // as older Sparks did, wrongly, for an aggregate with no keys
} Domain;

// Makes the plan give its rows for all values of the domain. It keeps its columns, and gains
// `carriers`, which say which value a row belongs to.
Status domain_push(Domain *domain, Plan **slot, ColumnList *carriers);

// ---- lift.c

// Takes the conjuncts that read `outer` columns out of the plan, as far as they can be applied to
// its result instead. The plan gains the columns that they need.
Status lift_correlated_conjuncts(Ctx *ctx, Plan **slot, ColumnList outer, bool takes_subqueries,
                                 ExprList *conjuncts);

// ---- global_aggregate.c

// An aggregate with no keys gives a row even for no input, but a group of no rows does not exist.
// This adds `keys` to the aggregate, left-joins it to `left`, and puts that row back: the result
// has the columns of `left` and those that the aggregate had.
Status join_global_aggregate(Ctx *ctx, Plan *left, Plan *aggregate, ColumnList keys,
                             ExprList conjuncts, Plan **out);
