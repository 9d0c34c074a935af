// The hll_ functions. An estimate depends on the order of the values, so the aggregates see them
// in order, and give what Spark gives for one partition.
#include "functions/sketches/hll.h"

enum { DEFAULT_LOG_K = 12 };

typedef struct {
    int log_k; // of a state that has seen nothing
    bool allows_sizes;
} Request;

static Status read_sketch(Call *call, Arena *arena, Str bytes, Hll *out) {
    return hll_read(arena, bytes, out)
               ? OK
               : raise_not_a_sketch(call->ctx, E_HLL_INVALID_INPUT_SKETCH_BUFFER, "HLL");
}

static Status check_sizes(Call *call, const Hll *a, const Hll *b, bool may_differ) {
    return may_differ || a->log_k == b->log_k
               ? OK
               : raise_error(call->ctx, E_HLL_UNION_DIFFERENT_LG_K,
                             "One sketch has an lgConfigK of %d and another of %d. To unite them, "
                             "pass TRUE as the last argument.",
                             a->log_k, b->log_k);
}

// ---- Aggregates

static Status add_values(Call *call, States states) {
    const Request *request = call->bound;
    const ItemHash *hashes = sketch_hash_items(call->scratch, call->arguments[0]);
    for (size_t i = 0; i < call->count; i++) {
        Hll *sketch = state_at(states, i);
        if (unlikely(sketch->log_k == 0))
            *sketch = hll_new(call->heap, request->log_k);
        hll_add(call->heap, sketch, hashes[i]);
    }
    return OK;
}

static bool unite(Call *call, void *into, const void *from) {
    const Request *request = call->bound;
    const Hll *other = from;
    Hll *sketch = into;
    if (other->log_k == 0)
        return true;
    if (sketch->log_k == 0)
        *sketch = hll_new(call->heap, other->log_k);
    if (check_sizes(call, sketch, other, request->allows_sizes) != OK)
        return false;
    hll_merge(call->heap, sketch, other);
    return true;
}

static Status add_sketches(Call *call, States states) {
    for (size_t i = 0; i < call->count; i++) {
        ArenaMark mark = arena_mark(call->scratch);
        Hll other;
        TRY(read_sketch(call, call->scratch, vector_string(call->arguments[0], i), &other));
        if (!unite(call, state_at(states, i), &other))
            return FAILED;
        arena_rewind(call->scratch, mark);
    }
    return OK;
}

static Status merge(Call *call, States into, States from) {
    return merge_states(call, into, from, unite);
}

static Status save(UNUSED Call *call, const void *state, Text *out) {
    if (((const Hll *)state)->log_k != 0)
        hll_write(state, out);
    return OK;
}

static Status load(Call *call, Str saved, void *state) {
    return saved.length > 0 ? read_sketch(call, call->heap, saved, state) : OK;
}

static Status write_result(Call *call, const void *state, Text *out) {
    const Request *request = call->bound;
    Hll sketch = *(const Hll *)state;
    if (sketch.log_k == 0)
        sketch = hll_new(call->scratch, request->log_k);
    return save(call, &sketch, out);
}

static Status finish(Call *call, States states) {
    return sketch_finish_with(call, states, write_result);
}

static Status bind_values(Binding *binding) {
    int32_t log_k;
    TRY(sketch_bind_size(binding, 1, E_HLL_K_MUST_BE_CONSTANT, &log_k));
    if (log_k < HLL_LEAST_LOG_K || log_k > HLL_MOST_LOG_K)
        return raise_error(binding->ctx, E_HLL_INVALID_LG_K,
                           "The lgConfigK of `%s` must be from %d to %d, not %d.", binding->name,
                           HLL_LEAST_LOG_K, HLL_MOST_LOG_K, log_k);
    sketch_bind_item(binding);
    binding->data = NEW(binding->ctx->arena, Request, log_k);
    binding->count = 1;
    return OK;
}

static Status bind_sketches(Binding *binding) {
    int32_t allows_sizes;
    TRY(sketch_bind_size(binding, 1, E_DATATYPE_MISMATCH__NON_FOLDABLE_INPUT, &allows_sizes));
    binding->data = NEW(binding->ctx->arena, Request, DEFAULT_LOG_K, allows_sizes);
    binding->count = 1;
    return OK;
}

// ---- Scalars

static bool estimate_row(Row row) {
    Call *call = row.call;
    ArenaMark mark = arena_mark(call->scratch);
    Hll sketch;
    if (read_sketch(call, call->scratch, arg_str(row, 0), &sketch) != OK)
        return false;
    double estimate = hll_estimate(&sketch);
    arena_rewind(call->scratch, mark);
    return put_estimate(row, estimate);
}

static bool union_row(Row row) {
    Call *call = row.call;
    Hll first, second;
    if (read_sketch(call, call->scratch, arg_str(row, 0), &first) != OK ||
        read_sketch(call, call->scratch, arg_str(row, 1), &second) != OK ||
        check_sizes(call, &first, &second, arg_bool(row, 2)) != OK)
        return false;
    Hll both = hll_new(call->scratch, MIN(first.log_k, second.log_k));
    const Hll *parts[] = {&first, &second};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (both.mode == HLL_LIST && both.count == 0 && parts[i]->log_k == both.log_k)
            both = *parts[i];
        else
            hll_merge(call->scratch, &both, parts[i]);
    hll_write(&both, row_text(row));
    return put_text(row);
}

KERNEL(estimate, map_rows, estimate_row)
KERNEL(union_of_two, map_rows, union_row)

static const AggregateOps values_ops = {sizeof(Hll), add_values, merge, finish, save, load, true},
                          sketches_ops = {sizeof(Hll), add_sketches, merge, finish,
                                          save,        load,         true};

const Function hll_functions[] = {
    {.names = "hll_sketch_agg",
     .signature = "(expr strict int|bigint|string|binary, lgConfigK strict int = 12) -> binary",
     .flags = NEVER_NULL | ORDER_SENSITIVE,
     .bind = bind_values,
     .aggregate = &values_ops,
     .doc = "An HLL sketch of the distinct values, with up to 2^`lgConfigK` registers.",
     .example = {"hll_sketch_estimate(hll_sketch_agg(x)) FROM VALUES (7), (9), (7) AS t(x)", "2"}},
    {.names = "hll_union_agg",
     .signature =
         "(sketch strict binary, allowDifferentLgConfigK strict boolean = false) -> binary",
     .flags = NEVER_NULL | ORDER_SENSITIVE,
     .bind = bind_sketches,
     .aggregate = &sketches_ops,
     .doc = "The union of HLL sketches.",
     .example = {"hll_sketch_estimate(hll_union_agg(s)) FROM (SELECT hll_sketch_agg(id) s FROM "
                 "range(6) GROUP BY id % 2)",
                 "6"}},
    {.names = "hll_sketch_estimate",
     .signature = "(sketch strict binary) -> bigint",
     .kernel = estimate,
     .doc = "About how many distinct values an HLL sketch has seen.",
     .example = {"hll_sketch_estimate(hll_sketch_agg(id)) FROM range(5)", "5"}},
    {.names = "hll_union",
     .signature = "(first strict binary, second strict binary, allowDifferentLgConfigK strict "
                  "boolean = false) -> binary",
     .kernel = union_of_two,
     .doc = "The union of two HLL sketches.",
     .example = {"hll_sketch_estimate(hll_union(hll_sketch_agg(id), hll_sketch_agg(id + 2))) FROM "
                 "range(5)",
                 "7"}},
    {0},
};
