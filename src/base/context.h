// The context that every fallible call takes. Each thread of a query has its own copy.
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <stdatomic.h>

typedef struct Settings Settings;
typedef struct Registry Registry;
typedef struct PythonSession PythonSession;
typedef struct Warnings Warnings;
typedef struct Extensions Extensions;
typedef struct SessionStates SessionStates;

struct Ctx {
    Arena *arena; // lasts as long as the query; never rewound
    MemoryPool *pool;
    const Settings *settings;     // as they were when the query began
    const Registry *functions;    // the session's view of the function registry
    const atomic_bool *canceled;  // may be NULL
    Warnings *warnings;           // may be NULL
    int64_t started_at;           // microseconds since 1970: what now() gives all through a query
    PythonSession *python;        // its workers and artifacts; NULL outside a session
    const Extensions *extensions; // see base/extensions.h; may be NULL
    SessionStates *states;        // likewise
    Error error;
};

// Fails when the stack is nearly used up, the pool is overdrawn, or the query was canceled. Call
// it in every recursion whose depth the input decides, and once for each batch.
Status check_limits(Ctx *ctx);
