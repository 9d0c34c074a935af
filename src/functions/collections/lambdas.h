// What the functions that take a lambda share.
#pragma once

#include "functions/collections/lists.h"

#define LAMBDA_VARIABLE_LABEL "namedlambdavariable()" // any parameter, in a generated column name

// For a collection and then a lambda: the result is NULL only where the collection is.
Status bind_higher_order(Binding *binding);

// Frees what a lambda that runs step by step has allocated since `mark`. A constant is worked out
// in the query's own arena, which is never rewound.
static inline void call_rewind(Call *call, ArenaMark mark) {
    if (call->scratch != call->ctx->arena)
        arena_rewind(call->scratch, mark);
}
