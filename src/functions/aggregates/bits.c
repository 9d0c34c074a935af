// bit_and, bit_or and bit_xor.
#include "functions/aggregate.h"
#include "vector/integers.h"

typedef struct {
    int64_t bits;
    bool is_set;
} Bits;

INLINE bool fold_bits(Bits *state, int64_t value, char operation) {
    state->bits = !state->is_set     ? value
                  : operation == '&' ? state->bits & value
                  : operation == '|' ? state->bits | value
                                     : state->bits ^ value;
    return state->is_set = true;
}

static char operation_of(const Call *call) { return *(const char *)call->function->variant; }

INLINE bool and_row(Row row, void *state) { return fold_bits(state, arg_int64(row, 0), '&'); }
INLINE bool or_row(Row row, void *state) { return fold_bits(state, arg_int64(row, 0), '|'); }
INLINE bool xor_row(Row row, void *state) { return fold_bits(state, arg_int64(row, 0), '^'); }

static Status bits_update(Call *call, States states) {
    call->arguments[0] =
        vector_wrap(call->scratch, &type_bigint,
                    vector_widen_integers(call->scratch, call->arguments[0]), call->count);
    switch (operation_of(call)) {
    case '&': return update_small_states(call, states, and_row, SHAPE_INT64, sizeof(Bits));
    case '|': return update_small_states(call, states, or_row, SHAPE_INT64, sizeof(Bits));
    default: return update_small_states(call, states, xor_row, SHAPE_INT64, sizeof(Bits));
    }
}

INLINE bool merge_bits(Call *call, void *into, const void *from) {
    const Bits *other = from;
    return !other->is_set || fold_bits(into, other->bits, operation_of(call));
}

static Status bits_merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_bits);
}

INLINE bool bits_result(Row row, void *state) {
    const Bits *folded = state;
    return folded->is_set ? put_int(row, folded->bits) : put_null(row);
}

static Status bits_finish(Call *call, States states) {
    return finish_states(call, states, bits_result, (Shape)call->type->layout);
}

static const AggregateOps bits_ops = {sizeof(Bits), bits_update, bits_merge, bits_finish};

#define FOLD(name, operation, result, text)                                                        \
    {                                                                                              \
        .names = name, .signature = "(expr strict integral) -> $1",                                \
        .flags = ALWAYS_NULLABLE | NEVER_FAILS, .aggregate = &bits_ops, .variant = operation,      \
        .doc = text, .example = {                                                                  \
            name "(x) FROM VALUES (12), (10) AS t(x)",                                             \
            result                                                                                 \
        }                                                                                          \
    }

const Function bit_aggregate_functions[] = {
    FOLD("bit_and", "&", "8", "The bits that are set in every value."),
    FOLD("bit_or", "|", "14", "The bits that are set in some value."),
    FOLD("bit_xor", "^", "6", "The bits that are set in an odd number of the values."),
    {0},
};
