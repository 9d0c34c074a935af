// The theta_ functions. An aggregate's `bound` is the most hashes that it keeps.
#include "functions/sketches/theta.h"

enum { LEAST_LOG_K = 4, MOST_LOG_K = 26 };

static Status read_sketch(Call *call, Arena *arena, Str bytes, Theta *out) {
    return theta_read(arena, bytes, out)
               ? OK
               : raise_not_a_sketch(call->ctx, E_THETA_INVALID_INPUT_SKETCH_BUFFER, "theta");
}

static Status check_size(Ctx *ctx, int32_t log_k) {
    return log_k >= LEAST_LOG_K && log_k <= MOST_LOG_K
               ? OK
               : raise_error(ctx, E_THETA_INVALID_LG_NOM_ENTRIES,
                             "The lgNomEntries of a theta sketch must be from %d to %d, not %d.",
                             LEAST_LOG_K, MOST_LOG_K, log_k);
}

// ---- Aggregates

typedef struct {
    Theta sketch;
    bool has_input; // until then, an intersection stands for everything
} State;

static size_t limit_of(const Call *call) {
    return call->bound ? *(const size_t *)call->bound : SIZE_MAX;
}

static bool intersects(const Call *call) { return !call->bound; }

static Status add_values(Call *call, States states) {
    const ItemHash *hashes = sketch_hash_items(call->scratch, call->arguments[0]);
    size_t limit = limit_of(call);
    for (size_t i = 0; i < call->count; i++) {
        State *state = state_at(states, i);
        theta_add(call->heap, &state->sketch, hashes[i], limit);
        state->has_input = true;
    }
    return OK;
}

static bool combine(Call *call, void *into, const void *from) {
    const State *other = from;
    State *state = into;
    if (!other->has_input)
        return true;
    if (!intersects(call)) {
        theta_unite(call->heap, &state->sketch, &other->sketch, limit_of(call));
    } else if (state->has_input) {
        theta_intersect(&state->sketch, &other->sketch);
    } else {
        state->sketch = other->sketch;
        state->sketch.hashes = list_clone(call->heap, other->sketch.hashes);
    }
    return state->has_input = true;
}

static Status add_sketches(Call *call, States states) {
    for (size_t i = 0; i < call->count; i++) {
        ArenaMark mark = arena_mark(call->scratch);
        State other = {.has_input = true};
        TRY(read_sketch(call, call->scratch, vector_string(call->arguments[0], i), &other.sketch));
        combine(call, state_at(states, i), &other);
        arena_rewind(call->scratch, mark);
    }
    return OK;
}

static Status merge(Call *call, States into, States from) {
    return merge_states(call, into, from, combine);
}

static Status write_result(Call *call, const void *data, Text *out) {
    const State *state = data;
    if (intersects(call) && !state->has_input)
        return raise_as(call->ctx, EXCEPTION_SPARK, E_UNNAMED,
                        "The intersection of no sketches is not defined.");
    Theta settled = state->sketch;
    settled.hashes = list_clone(call->scratch, state->sketch.hashes);
    theta_settle(&settled, limit_of(call));
    theta_write(&settled, out);
    return OK;
}

static Status finish(Call *call, States states) {
    return sketch_finish_with(call, states, write_result);
}

static Status save(Call *call, const void *state, Text *out) {
    return ((const State *)state)->has_input ? write_result(call, state, out) : OK;
}

static Status load(Call *call, Str saved, void *data) {
    State *state = data;
    state->has_input = saved.length > 0;
    return state->has_input ? read_sketch(call, call->heap, saved, &state->sketch) : OK;
}

static Status bind_sized(Binding *binding) {
    int32_t log_k;
    TRY(sketch_bind_size(binding, 1, E_THETA_LG_NOM_ENTRIES_MUST_BE_CONSTANT, &log_k));
    TRY(check_size(binding->ctx, log_k));
    sketch_bind_item(binding);
    binding->data = NEW(binding->ctx->arena, size_t, BIT(log_k));
    binding->count = 1;
    return OK;
}

// ---- Scalars

static bool read_argument(Row row, size_t at, Theta *out) {
    return read_sketch(row.call, row.call->scratch, arg_str(row, at), out) == OK;
}

static bool estimate_row(Row row) {
    ArenaMark mark = arena_mark(row.call->scratch);
    Theta sketch;
    if (!read_argument(row, 0, &sketch))
        return false;
    double estimate = theta_estimate(&sketch);
    arena_rewind(row.call->scratch, mark);
    return put_estimate(row, estimate);
}

static bool set_operation_row(Row row) {
    char operation = *(const char *)row.call->function->variant;
    Theta first, second;
    if ((operation == '|' && check_size(row.call->ctx, arg_int32(row, 2)) != OK) ||
        !read_argument(row, 0, &first) || !read_argument(row, 1, &second))
        return false;
    if (operation == '|') {
        theta_unite(row.call->scratch, &first, &second, BIT(arg_int32(row, 2)));
        theta_settle(&first, BIT(arg_int32(row, 2)));
    } else {
        (operation == '&' ? theta_intersect : theta_subtract)(&first, &second);
    }
    theta_write(&first, row_text(row));
    return put_text(row);
}

KERNEL(estimate, map_rows, estimate_row)
KERNEL(set_operation, map_rows, set_operation_row)

static const AggregateOps values_ops = {sizeof(State), add_values, merge, finish, save, load, true},
                          sketches_ops = {sizeof(State), add_sketches, merge, finish,
                                          save,          load,         true};

#define OF_GROUPS(name)                                                                            \
    "theta_sketch_estimate(" name                                                                  \
    "(s)) FROM (SELECT theta_sketch_agg(id % 3) s FROM range(5) GROUP BY id < 3)"
#define OF_TWO(name, operation, more, result)                                                      \
    .names = name, .signature = "(first strict binary, second strict binary" more ") -> binary",   \
    .kernel = set_operation, .variant = operation,                                                 \
    .example = {"theta_sketch_estimate(" name                                                      \
                "(theta_sketch_agg(id), theta_sketch_agg(id + 2))) FROM range(5)",                 \
                result}

const Function theta_functions[] = {
    {.names = "theta_sketch_agg",
     .signature = "(expr strict array<int>|array<bigint>|binary|double|float|int|bigint|string, "
                  "lgNomEntries strict int = 12) -> binary",
     .flags = NEVER_NULL,
     .bind = bind_sized,
     .aggregate = &values_ops,
     .doc = "A theta sketch of the distinct values, which keeps up to 2^`lgNomEntries` hashes.",
     .example = {"theta_sketch_estimate(theta_sketch_agg(x)) FROM VALUES (7), (9), (7) AS t(x)",
                 "2"}},
    {.names = "theta_union_agg",
     .signature = "(sketch strict binary, lgNomEntries strict int = 12) -> binary",
     .flags = NEVER_NULL,
     .bind = bind_sized,
     .aggregate = &sketches_ops,
     .doc = "The union of theta sketches.",
     .example = {OF_GROUPS("theta_union_agg"), "3"}},
    {.names = "theta_intersection_agg",
     .signature = "(sketch strict binary) -> binary",
     .flags = NEVER_NULL,
     .aggregate = &sketches_ops,
     .doc = "The intersection of theta sketches.",
     .example = {OF_GROUPS("theta_intersection_agg"), "2"}},
    {.names = "theta_sketch_estimate",
     .signature = "(sketch strict binary) -> bigint",
     .kernel = estimate,
     .doc = "About how many distinct values a theta sketch stands for.",
     .example = {"theta_sketch_estimate(theta_sketch_agg(id)) FROM range(5)", "5"}},
    {OF_TWO("theta_union", "|", ", lgNomEntries strict int = 12", "7"),
     .doc = "The union of two theta sketches."},
    {OF_TWO("theta_intersection", "&", "", "3"), .doc = "The intersection of two theta sketches."},
    {OF_TWO("theta_difference", "-", "", "2"),
     .doc = "A theta sketch of what is in `first` and not in `second`."},
    {0},
};
