#include "exec/aggregate/calls.h"

#include "vector/gather.h"

size_t aggregate_place_state(size_t size, size_t *block_size) {
    size_t offset = round_up(*block_size, size % 16 == 0 ? 16 : 8);
    *block_size = offset + size;
    return offset;
}

size_t aggregate_block_stride(size_t block_size, bool has_wide_state) {
    return round_up(block_size, has_wide_state ? 16 : 8);
}

States states_select(Arena *arena, States states, Selection rows) {
    if (!rows.rows || !states.groups)
        return states;
    uint32_t *groups = selection_buffer(arena, rows.count);
    gather_values(groups, states.groups, sizeof *groups, rows.rows, rows.count);
    return (States){states.base, states.stride, groups};
}

// The rows in which no argument is NULL. A WITHIN GROUP key may be.
static Selection complete_rows(const Call *call, size_t count) {
    Selection all = {NULL, count};
    uint8_t *flags = NULL;
    for (size_t i = 0; i < call->argument_count - call->order_count; i++) {
        const uint64_t *validity = call->arguments[i]->validity;
        if (validity && !flags)
            flags = memset(arena_allocate(call->scratch, count), 1, count);
        for (size_t row = 0; validity && row < count; row++)
            flags[row] &= bitmap_get(validity, row);
    }
    return flags ? selection_of_flags(call->scratch, all, flags) : all;
}

Status aggregate_update(Call *call, const Vector *const *arguments, size_t count, States states) {
    unsigned flags = call->function->flags;
    for (size_t i = 0; i < call->argument_count; i++) {
        bool stays = flags & TAKES_NARROW && arguments[i]->encoding == ENCODING_NARROW;
        call->arguments[i] = stays ? arguments[i] : vector_flatten(call->scratch, arguments[i]);
    }
    Selection rows = flags & HANDLES_NULLS ? (Selection){NULL, count} : complete_rows(call, count);
    for (size_t i = 0; i < call->argument_count; i++)
        call->arguments[i] = vector_select(call->scratch, call->arguments[i], rows);
    call->count = rows.count;
    call->result = NULL;
    if (rows.count == 0)
        return OK;
    return call->function->aggregate->update(call, states_select(call->scratch, states, rows));
}

Status aggregate_merge(Call *call, size_t count, States into, States from) {
    call->count = count;
    return call->function->aggregate->merge(call, into, from);
}

Status aggregate_finish(Call *call, size_t count, States states, const Vector **out) {
    call->count = count;
    call->result = vector_new(call->scratch, call->type, count);
    TRY(call->function->aggregate->finish(call, states));
    *out = call->result;
    return OK;
}
