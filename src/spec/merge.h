// DELETE, UPDATE and MERGE. The first two are a MERGE of one WHEN MATCHED clause and no source.
#pragma once

#include "plan/merge.h"
#include "spec/spec.h"

typedef struct {
    SpecExpr *column, *value;
} SpecAssignment;

typedef struct {
    MergeCase when;
    MergeAction action;
    SpecExpr *condition; // or NULL
    bool is_star;
    LIST(SpecAssignment) assignments;
    SpecExprList values; // of an INSERT that lists no columns
} SpecMergeClause;

struct SpecMerge {
    LIST(SpecMergeClause) clauses;
    bool evolves_schema;
};

// A SPEC_MERGE without clauses. `source` and `condition` may be NULL.
Spec *spec_merge(Arena *arena, Spec *target, Spec *source, SpecExpr *condition);
