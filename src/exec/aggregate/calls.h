// Calling aggregate functions, for grouping and for windows.
#pragma once

#include "functions/aggregate.h"
#include "vector/selection.h"

// Gives a state of `size` bytes its place in a block, which grows to `*block_size`.
size_t aggregate_place_state(size_t size, size_t *block_size);
// The size that keeps every state aligned when blocks lie end to end.
size_t aggregate_block_stride(size_t block_size, bool has_wide_state);

// The states of the selected rows.
States states_select(Arena *arena, States states, Selection rows);

// Adds `count` rows of `arguments`, in any encoding, leaving out those that the function skips.
Status aggregate_update(Call *call, const Vector *const *arguments, size_t count, States states);
Status aggregate_merge(Call *call, size_t count, States into, States from);
Status aggregate_finish(Call *call, size_t count, States states, const Vector **out);
