// SQL scripts: BEGIN ... END, with local variables, branches, loops and handlers.
#pragma once

#include "spec/spec.h"

typedef enum {
    STEP_STATEMENT, // statement
    STEP_BLOCK,     // label, steps, handlers
    STEP_CHOICE,    // IF or CASE: its steps are branches; `condition` is the x of CASE x, or NULL
    STEP_BRANCH,    // steps; the condition, or the value to compare with, or NULL for ELSE
    STEP_LOOP,      // label, steps; `condition` for WHILE, `until` for REPEAT, neither for LOOP
    STEP_FOR,       // label, steps, row_name; `statement` is the query
    STEP_LEAVE,     // target
    STEP_ITERATE,   // target
} StepKind;

typedef struct Step Step;
typedef LIST(Step *) StepList;

// In the order in which a block prefers them.
typedef enum { CATCH_CONDITION, CATCH_SQLSTATE, CATCH_NOT_FOUND, CATCH_EXCEPTION } CatchKind;

// An EXIT HANDLER, once for each thing that it catches.
typedef struct {
    CatchKind kind;
    const char *name; // of the condition or the SQLSTATE, in capitals; else ""
    const Step *action;
} ScriptHandler;

struct Step {
    StepKind kind;
    const char *label, *row_name; // may be NULL
    Spec *statement;
    SpecExpr *condition, *until;
    StepList steps;
    LIST(ScriptHandler) handlers;
    const Step *target;
};
