// Aggregate states that keep rows of the arguments: one of them, or all.
#pragma once

#include "functions/aggregate.h"

// ---- One row, whose first argument is the result. The call's `bound` is a PickRule.

typedef struct {
    size_t key;    // the argument that rows are compared by; those in which it is NULL are skipped
    int direction; // 1 for the greatest, -1 for the least, and 0 to compare nothing
    bool takes_later; // of rows that tie
    bool takes_nulls; // with no direction: a NULL is picked like any value
} PickRule;

extern const AggregateOps pick_ops;

// ---- All rows, in order

typedef struct {
    const struct Piece *last;
    size_t count;
} Collection;

Status collection_update(Call *call, States states);
Status collection_merge(Call *call, States into, States from);
Status collection_save(Call *call, const void *state, Text *out);
Status collection_load(Call *call, Str saved, void *state);

// For `finish`: points call->arguments at the rows of all the states, and gives each one's Span.
Status collection_gather(Call *call, States states, const Span **spans);

#define COLLECTION_OPS(finish)                                                                     \
    {                                                                                              \
        sizeof(Collection), collection_update, collection_merge, finish, collection_save,          \
            collection_load                                                                        \
    }

// The rows of `span`, in the order of their keys. Ties keep their order.
uint32_t *span_sort(Arena *arena, const View *keys, Span span);

// ---- Saving

// Appends some rows of flat vectors, one for each of the call's arguments.
void rows_save(const Call *call, const Vector *const *columns, Span rows, Text *out);
Status rows_load(Call *call, Str saved, Batch *out); // onto the heap

// Where the run of equal keys that begins at `start` ends, among `count` sorted rows.
static inline size_t run_end(const View *keys, const uint32_t *rows, size_t start, size_t count) {
    size_t end = start + 1;
    while (end < count && view_equal(keys[rows[end]], keys[rows[start]]))
        end++;
    return end;
}
