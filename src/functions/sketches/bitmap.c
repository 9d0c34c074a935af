// The aggregates that make and combine bitmaps of one bucket.
#include "functions/operators/operands.h"
#include "functions/sketches/common.h"

enum { BITMAP_BYTES = 4096 };

static const BlockShape all_clear = {BITMAP_BYTES, 0}, all_set = {BITMAP_BYTES, 0xff};

static void or_bytes(uint8_t *into, const uint8_t *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        into[i] |= from[i];
}

// A short bitmap ends in zeros.
static void and_bytes(uint8_t *into, const uint8_t *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        into[i] &= from[i];
    memset(into + size, 0, BITMAP_BYTES - size);
}

static BlockMerger *merger_of(const Call *call) {
    return call->bound == &all_set ? and_bytes : or_bytes;
}

INLINE bool set_bit(Row row, void *state) {
    int64_t position = arg_int64(row, 0);
    if (unlikely(position < 0 || position >= 8 * BITMAP_BYTES))
        return raise_as(row.call->ctx, EXCEPTION_ARRAY_INDEX, E_INVALID_BITMAP_POSITION,
                        "A bitmap has no bit %lld: they go from 0 to %d.", (long long)position,
                        8 * BITMAP_BYTES - 1) == OK;
    uint8_t *bytes = block_open(row.call, state);
    if (bytes)
        bytes[position / 8] |= (uint8_t)BIT(position % 8);
    return bytes != NULL;
}

INLINE bool combine_bitmap(Row row, void *state) {
    Str other = arg_str(row, 0);
    uint8_t *bytes = block_open(row.call, state);
    if (bytes)
        merger_of(row.call)(bytes, (const uint8_t *)other.data, MIN(other.length, BITMAP_BYTES));
    return bytes != NULL;
}

static Status bitmap_update(Call *call, States states) {
    return call->types[0]->kind == TYPE_BINARY
               ? update_states(call, states, combine_bitmap, SHAPE_ANY)
               : update_states(call, states, set_bit, SHAPE_INT64);
}

static Status bitmap_merge(Call *call, States into, States from) {
    return blocks_merge(call, into, from, merger_of(call));
}

static Status bind_bitmap(Binding *binding) {
    const Argument *argument = binding->arguments;
    binding->data = binding->function->variant;
    return argument->type->kind == TYPE_BINARY && argument->given->kind != TYPE_BINARY
               ? raise_operand_type(binding, argument->given, "\"BINARY\"")
               : OK;
}

static const AggregateOps bitmap_ops = {sizeof(Block),   bitmap_update, bitmap_merge,
                                        sketch_finish,   block_save,    block_load,
                                        .is_large = true};

#define BITMAP(name, parameter, start)                                                             \
    .names = name, .signature = "(" parameter ") -> binary", .flags = NEVER_NULL,                  \
    .bind = bind_bitmap, .aggregate = &bitmap_ops, .variant = &start

const Function bitmap_functions[] = {
    {BITMAP("bitmap_construct_agg", "position bigint", all_clear),
     .doc = "A bitmap of 4,096 bytes with the bit at each `position` set.",
     .example = {"bitmap_count(bitmap_construct_agg(x)) FROM VALUES (7), (9), (7) AS t(x)", "2"}},
    {BITMAP("bitmap_or_agg", "bitmap binary", all_clear),
     .doc = "The bits that are set in some bitmap.",
     .example = {"bitmap_count(bitmap_or_agg(x)) FROM VALUES (X'03'), (X'06') AS t(x)", "3"}},
    {BITMAP("bitmap_and_agg", "bitmap binary", all_set),
     .doc = "The bits that are set in every bitmap.",
     .example = {"bitmap_count(bitmap_and_agg(x)) FROM VALUES (X'03'), (X'06') AS t(x)", "1"}},
    {0},
};
