// Picks the entry that a call means, and puts its arguments in the order of that one's parameters.
#pragma once

#include "eval/bind.h"
#include "functions/match.h"

typedef struct {
    Expr *value;     // NULL for a lambda that is not resolved yet
    size_t position; // in the request
    bool defaulted;
} Slot;

typedef struct {
    const Function *function;
    Signature signature;
    LIST(Slot) slots;
    Match match; // one argument for each slot
} Overload;

// `name` is the request's, in lower case.
Status overload_resolve(Ctx *ctx, const CallRequest *request, const char *name, Overload *out);
