// min and max. A number is held in the state; any other value is a picked row.
#include "functions/aggregates/rows.h"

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
    do {                                                                                           \
        switch ((call)->type->layout) {                                                            \
        case LAYOUT_INT8: return driver(__VA_ARGS__, SHAPE_INT8);                                  \
        case LAYOUT_INT16: return driver(__VA_ARGS__, SHAPE_INT16);                                \
        case LAYOUT_INT32: return driver(__VA_ARGS__, SHAPE_INT32);                                \
        case LAYOUT_INT64: return driver(__VA_ARGS__, SHAPE_INT64);                                \
        case LAYOUT_FLOAT: return driver(__VA_ARGS__, SHAPE_FLOAT);                                \
        default: return driver(__VA_ARGS__, SHAPE_DOUBLE);                                         \
        }                                                                                          \
    } while (0)

INLINE Status update_shaped(Call *call, States states, Shape shape) {
    return is_max(call)
               ? update_small_states(call, states, keep_greatest, shape, sizeof(SmallExtreme))
               : update_small_states(call, states, keep_least, shape, sizeof(SmallExtreme));
}

static Status small_update(Call *call, States states) {
    FOR_NUMBER_SHAPE(call, update_shaped, call, states);
}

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
    FOR_NUMBER_SHAPE(call, finish_states, call, states, small_result);
}

static const AggregateOps small_ops = {sizeof(SmallExtreme), small_update, small_merge,
                                       small_finish};

static Status bind_extreme(Binding *binding) {
    const Type *type = binding->arguments[0].type;
    if (layout_is_integer(type->layout) || type_is_floating(type))
        return OK;
    Function *held = binding_own_function(binding);
    held->aggregate = &pick_ops;
    binding->data =
        NEW(binding->ctx->arena, PickRule, .direction = held->role == ROLE_MAX ? 1 : -1);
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
    {.names = "bool_and every",
     .signature = "(expr boolean) -> boolean",
     .flags = ALWAYS_NULLABLE | NEVER_FAILS,
     .role = ROLE_MIN,
     .aggregate = &small_ops,
     .doc = "Whether every value that is not NULL is true.",
     .example = {"bool_and(x > 7) FROM VALUES (7), (9) AS t(x)", "false"}},
    {.names = "bool_or some any",
     .signature = "(expr boolean) -> boolean",
     .flags = ALWAYS_NULLABLE | NEVER_FAILS,
     .role = ROLE_MAX,
     .aggregate = &small_ops,
     .doc = "Whether some value is true.",
     .example = {"bool_or(x > 7) FROM VALUES (7), (9) AS t(x)", "true"}},
    {0},
};
