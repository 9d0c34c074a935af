// Aggregate functions, and the drivers that make their steps from functions of one row.
//
// A state starts as zero bytes, is aligned to its size up to 16, and may be moved with memcpy.
// Whatever it points to is in call->heap. The executor handles DISTINCT and FILTER.
#pragma once

#include "functions/row.h"

// Which state each row of a call belongs to.
typedef struct {
    char *base;
    size_t stride;
    const uint32_t *groups; // NULL when every row belongs to the state at `base`
    // When a batch has few groups, its rows are also listed group by group, so that a driver can
    // keep a state in registers. Run i is rows[run_ends[i - 1]] up to rows[run_ends[i]].
    const uint32_t *rows, *run_ends;
    size_t run_count;
} States;

INLINE void *state_at(States states, size_t row) {
    return states.base + (states.groups ? states.groups[row] * states.stride : 0);
}

struct AggregateOps {
    size_t state_size;
    // Adds call->arguments. Unless the function HANDLES_NULLS, no argument is NULL in any row.
    Status (*update)(Call *call, States states);
    // Adds call->count states into others. They are taken in order, since one that is added to
    // may be added from next. `from` holds later rows, is left as it was, and its heap outlives
    // `into`.
    Status (*merge)(Call *call, States into, States from);
    // Fills in call->result. The states stay usable, since a window finishes them again and again.
    Status (*finish)(Call *call, States states);
    // Only for states that hold pointers: to and from bytes that can leave the process.
    Status (*save)(Call *call, const void *state, Text *out);
    Status (*load)(Call *call, Str saved, void *state);
    bool is_large; // merging copies a lot, so a window grows one state instead
};

// For a `load` whose bytes `save` cannot have written.
static inline Status raise_foreign_state(const Call *call) {
    return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                    "A saved state is of another aggregate, or of one with other parameters.");
}

typedef bool StateFunction(Row row, void *state);
typedef bool MergeFunction(Call *call, void *into, const void *from);

INLINE Status update_states(Call *call, States states, StateFunction *function, Shape shape) {
    Columns columns = call_columns(call);
    for (size_t i = 0, count = call->count; i < count; i++)
        if (unlikely(!function((Row){call, columns, i, shape, false}, state_at(states, i))))
            return FAILED;
    return OK;
}

enum { SMALL_STATE_SIZE = 48 };

// update_states for cheap functions with a state of at most SMALL_STATE_SIZE bytes, which it copies
// into registers for as long as the rows belong to one group.
INLINE Status update_small_states(Call *call, States states, StateFunction *function, Shape shape,
                                  size_t size) {
    if (states.groups && states.run_count == 0)
        return update_states(call, states, function, shape);
    Columns columns = call_columns(call);
    _Alignas(16) char state[SMALL_STATE_SIZE];
    bool fine = true;
    if (!states.groups) {
        memcpy(state, states.base, size);
        for (size_t i = 0, count = call->count; i < count && fine; i++)
            fine = function((Row){call, columns, i, shape, false}, state);
        memcpy(states.base, state, size);
    }
    for (size_t run = 0, i = 0; run < states.run_count && fine; run++) {
        void *home = state_at(states, states.rows[i]);
        memcpy(state, home, size);
        for (size_t end = states.run_ends[run]; i < end && fine; i++)
            fine = function((Row){call, columns, states.rows[i], shape, false}, state);
        memcpy(home, state, size);
    }
    return fine ? OK : FAILED;
}

INLINE Status merge_states(Call *call, States into, States from, MergeFunction *function) {
    for (size_t i = 0, count = call->count; i < count; i++)
        if (unlikely(!function(call, state_at(into, i), state_at(from, i))))
            return FAILED;
    return OK;
}

// The function ends with a `put_` call, as a scalar one does.
INLINE Status finish_states(Call *call, States states, StateFunction *function, Shape shape) {
    Columns columns = {.result = call->result->data};
    for (size_t i = 0, count = call->count; i < count; i++)
        if (unlikely(!function((Row){call, columns, i, shape, false}, state_at(states, i))))
            return FAILED;
    return OK;
}
