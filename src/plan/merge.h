// PLAN_MERGE: the changes that a DELETE, an UPDATE or a MERGE makes to a table, as rows.
//
// The first input is the table, whose last two columns are each row's file and its place there.
// Only MERGE has a second, the source. The expressions are the condition that matches rows, and
// then for each clause its own condition and, unless it deletes, a value for each field of
// `schema`.
#pragma once

#include "plan/plan.h"

typedef enum { WHEN_MATCHED, WHEN_NOT_MATCHED, WHEN_NOT_MATCHED_BY_SOURCE } MergeCase;

// A row that is matched but left alone is given too, since it may not be matched twice.
typedef enum { MERGE_KEEP, MERGE_DELETE, MERGE_UPDATE, MERGE_INSERT } MergeAction;

typedef struct {
    MergeCase when;
    MergeAction action;
} MergeClause;

struct MergeInfo {
    LIST(MergeClause) clauses;
    const Type *schema; // the table's, with any fields that the command adds
};

// The output: a MergeAction as a TINYINT, the two that locate the old row, and the new row.
enum { MERGE_ACTION, MERGE_FILE, MERGE_ROW, MERGE_FIRST_VALUE };
