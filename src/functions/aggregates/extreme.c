// min and max.
#include "functions/aggregate.h"

// ---- Numbers, held in the state

typedef struct {
    union {
        int64_t integer;
        double real;
    };
    bool is_set;
} SmallExtreme;

INLINE bool keep_integer(SmallExtreme *best, int64_t value, bool is_max) {
    bool wins = (!best->is_set) | (is_max ? value > best->integer : value < best->integer);
    best->integer = wins ? value : best->integer;
    return best->is_set = true;
}

INLINE bool keep_real(SmallExtreme *best, double value, bool is_max) {
    if (!best->is_set || double_compare(value, best->real) == (is_max ? 1 : -1))
        best->real = value;
    return best->is_set = true;
}

INLINE bool keep_number(Row row, void *state, bool is_max) {
    return row.shape >= SHAPE_FLOAT ? keep_real(state, arg_real(row, 0), is_max)
                                    : keep_integer(state, arg_int(row, 0), is_max);
}

INLINE bool keep_least(Row row, void *state) { return keep_number(row, state, false); }
INLINE bool keep_greatest(Row row, void *state) { return keep_number(row, state, true); }

static bool is_max(const Call *call) { return call->function->role == ROLE_MAX; }

// Calls `driver(..., shape)` with the shape of the call's type as a constant.
#define FOR_NUMBER_SHAPE(call, driver, ...)                                                        \
    switch ((call)->type->layout) {                                                                \
    case LAYOUT_INT8: return driver(__VA_ARGS__, SHAPE_INT8);                                      \
    case LAYOUT_INT16: return driver(__VA_ARGS__, SHAPE_INT16);                                    \
    case LAYOUT_INT32: return driver(__VA_ARGS__, SHAPE_INT32);                                    \
    case LAYOUT_INT64: return driver(__VA_ARGS__, SHAPE_INT64);                                    \
    case LAYOUT_FLOAT: return driver(__VA_ARGS__, SHAPE_FLOAT);                                    \
    default: return driver(__VA_ARGS__, SHAPE_DOUBLE);                                             \
    }

INLINE Status update_shaped(Call *call, States states, Shape shape) {
    return is_max(call)
               ? update_small_states(call, states, keep_greatest, shape, sizeof(SmallExtreme))
               : update_small_states(call, states, keep_least, shape, sizeof(SmallExtreme));
}

static Status small_update(Call *call,
                           States states){FOR_NUMBER_SHAPE(call, update_shaped, call, states)}

INLINE bool merge_small(Call *call, void *into, const void *from) {
    const SmallExtreme *other = from;
    return !other->is_set ||
           (type_is_floating(call->type) ? keep_real(into, other->real, is_max(call))
                                         : keep_integer(into, other->integer, is_max(call)));
}

static Status small_merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_small);
}

INLINE bool small_result(Row row, void *state) {
    const SmallExtreme *best = state;
    if (!best->is_set)
        return put_null(row);
    return row.shape >= SHAPE_FLOAT ? put_real(row, best->real) : put_int(row, best->integer);
}

static Status small_finish(Call *call, States states) {
    FOR_NUMBER_SHAPE(call, finish_states, call, states, small_result)
}

static const AggregateOps small_ops = {sizeof(SmallExtreme), small_update, small_merge,
                                       small_finish};

// ---- Other types, held as a row of a vector on the heap

typedef struct {
    const Vector *values;
    size_t row;
} HeldExtreme;

typedef struct {
    RowComparator *compare;
    int direction;
} Ordering;

static Ordering ordering_of(const Call *call) {
    return (Ordering){comparator_for(call->type), is_max(call) ? 1 : -1};
}

static void keep_held(Ordering ordering, HeldExtreme *best, HeldExtreme other) {
    if (!best->values ||
        ordering.direction * ordering.compare(other.values, other.row, best->values, best->row) > 0)
        *best = other;
}

// States point into the batch while it is read, and only its winners are then copied.
static Status held_update(Call *call, States states) {
    const Vector *values = call->arguments[0];
    Ordering ordering = ordering_of(call);
    for (size_t i = 0; i < call->count; i++)
        keep_held(ordering, state_at(states, i), (HeldExtreme){values, i});
    Vector *winners = NULL;
    for (size_t i = 0; i < call->count; i++) {
        HeldExtreme *best = state_at(states, i);
        if (best->values != values)
            continue;
        winners = winners ? winners : vector_new(call->heap, call->type, 0);
        vector_append_range(call->heap, winners, values, best->row, 1);
        *best = (HeldExtreme){winners, winners->count - 1};
    }
    return OK;
}

static Status held_merge(Call *call, States into, States from) {
    Ordering ordering = ordering_of(call);
    for (size_t i = 0; i < call->count; i++) {
        const HeldExtreme *other = state_at(from, i);
        if (other->values)
            keep_held(ordering, state_at(into, i), *other);
    }
    return OK;
}

static Status held_finish(Call *call, States states) {
    call->result = vector_new(call->scratch, call->type, 0);
    for (size_t i = 0; i < call->count; i++) {
        const HeldExtreme *best = state_at(states, i);
        if (best->values)
            vector_append_range(call->scratch, call->result, best->values, best->row, 1);
        else
            vector_append_null(call->scratch, call->result);
    }
    return OK;
}

static const AggregateOps held_ops = {sizeof(HeldExtreme), held_update, held_merge, held_finish};

static Status bind_extreme(Binding *binding) {
    const Type *type = binding->arguments[0].type;
    if (layout_is_integer(type->layout) || type_is_floating(type))
        return OK;
    Function *held = arena_copy(binding->ctx->arena, binding->function, sizeof *held);
    held->aggregate = &held_ops;
    binding->function = held;
    return OK;
}

const Function extreme_functions[] = {
    {.names = "min",
     .signature = "(expr orderable) -> $1",
     .flags = ALWAYS_NULLABLE | NEVER_FAILS,
     .role = ROLE_MIN,
     .bind = bind_extreme,
     .aggregate = &small_ops,
     .doc = "The least value that is not NULL.",
     .example = {"min(x) FROM VALUES (7), (NULL), (9) AS t(x)", "7"}},
    {.names = "max",
     .signature = "(expr orderable) -> $1",
     .flags = ALWAYS_NULLABLE | NEVER_FAILS,
     .role = ROLE_MAX,
     .bind = bind_extreme,
     .aggregate = &small_ops,
     .doc = "The greatest value that is not NULL.",
     .example = {"max(x) FROM VALUES (7), (NULL), (9) AS t(x)", "9"}},
    {0},
};
