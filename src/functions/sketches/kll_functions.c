// The kll_ functions. An entry's `variant` is the type of the sketch's values, and an aggregate's
// `bound` is its k, or zero to take that of the first sketch.
#include "functions/sketches/kll.h"

enum { DEFAULT_K = 200 };

static const Type *value_type(const Call *call) { return call->function->variant; }

static Status raise_invalid(Call *call) {
    return raise_not_a_sketch(call->ctx, E_KLL_INVALID_INPUT_SKETCH_BUFFER, "KLL");
}

static Status read_sketch(Call *call, Arena *arena, Str bytes, Kll *out) {
    return kll_read(arena, bytes, value_type(call), out) ? OK : raise_invalid(call);
}

// ---- Aggregates

static uint32_t k_or(const Call *call, uint32_t otherwise) {
    uint32_t k = *(const uint32_t *)call->bound;
    return k > 0 ? k : otherwise;
}

INLINE bool add_item(Call *call, Kll *sketch, int64_t item) {
    if (unlikely(sketch->k == 0))
        *sketch = kll_new(call->heap, k_or(call, DEFAULT_K));
    kll_add(call->heap, sketch, item);
    return true;
}

INLINE bool add_integer(Row row, void *state) {
    return add_item(row.call, state, arg_int64(row, 0));
}

INLINE bool add_real(Row row, void *state) {
    return isnan(arg_double(row, 0)) || add_item(row.call, state, kll_item_of(arg_double(row, 0)));
}

static Status add_values(Call *call, States states) {
    return value_type(call) == &type_bigint ? update_states(call, states, add_integer, SHAPE_INT64)
                                            : update_states(call, states, add_real, SHAPE_DOUBLE);
}

static bool merge_one(Call *call, void *into, const void *from) {
    const Kll *other = from;
    Kll *sketch = into;
    if (other->k == 0)
        return true;
    if (sketch->k == 0)
        *sketch = kll_new(call->heap, k_or(call, other->k));
    return kll_merge(call->heap, sketch, other) || raise_invalid(call) == OK;
}

static Status add_sketches(Call *call, States states) {
    for (size_t i = 0; i < call->count; i++) {
        ArenaMark mark = arena_mark(call->scratch);
        Kll other;
        TRY(read_sketch(call, call->scratch, vector_string(call->arguments[0], i), &other));
        if (!merge_one(call, state_at(states, i), &other))
            return FAILED;
        arena_rewind(call->scratch, mark);
    }
    return OK;
}

static Status merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_one);
}

static Status save(Call *call, const void *state, Text *out) {
    if (((const Kll *)state)->k != 0)
        kll_write(state, value_type(call), out);
    return OK;
}

static Status load(Call *call, Str saved, void *state) {
    return saved.length > 0 ? read_sketch(call, call->heap, saved, state) : OK;
}

// Where k is known, Spark ends by merging into an empty sketch, which turns the first level round.
static Status write_result(Call *call, const void *state, Text *out) {
    const Kll *sketch = state;
    if (sketch->k != 0 && k_or(call, 0) == 0)
        return save(call, sketch, out);
    Kll result = kll_new(call->scratch, k_or(call, DEFAULT_K));
    if (sketch->k != 0 && !kll_merge(call->scratch, &result, sketch))
        return raise_invalid(call);
    return save(call, &result, out);
}

static Status finish(Call *call, States states) {
    return sketch_finish_with(call, states, write_result);
}

static Status bind_k(Binding *binding) {
    Ctx *ctx = binding->ctx;
    int128_t k = binding->arguments[0].type->kind == TYPE_BINARY ? 0 : DEFAULT_K;
    if (binding->count > 1) {
        const Vector *given;
        TRY(binding_constant(binding, 1, &given));
        if (!vector_is_valid(given, 0))
            return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_NULL,
                               "The k of `%s` cannot be NULL.", binding->name);
        k = vector_integer(given, 0);
        if (k < KLL_LEAST_K || k > KLL_MOST_K)
            return raise_error(ctx, E_DATATYPE_MISMATCH__TYPE_CHECK_FAILURE_WITH_HINT,
                               "The k of `%s` must be from %d to %d.", binding->name, KLL_LEAST_K,
                               KLL_MOST_K);
    }
    sketch_bind_item(binding);
    binding->data = NEW(ctx->arena, uint32_t, (uint32_t)k);
    binding->count = 1;
    return OK;
}

// ---- Scalars

static bool read_argument(Row row, size_t at, Kll *out) {
    return read_sketch(row.call, row.call->scratch, arg_str(row, at), out) == OK;
}

static bool total_row(Row row) {
    Kll sketch;
    return read_argument(row, 0, &sketch) && put_int64(row, (int64_t)sketch.total);
}

static bool describe_row(Row row) {
    Kll sketch;
    if (!read_argument(row, 0, &sketch))
        return false;
    Text text = {row.call->scratch};
    kll_describe(&sketch, value_type(row.call), &text);
    return put_view(row, text_str(&text));
}

static bool merge_row(Row row) {
    Kll first, second;
    if (!read_argument(row, 0, &first) || !read_argument(row, 1, &second))
        return false;
    if (!kll_merge(row.call->scratch, &first, &second))
        return raise_invalid(row.call) == OK;
    kll_write(&first, value_type(row.call), row_text(row));
    return put_text(row);
}

// Appends the answer for one row of `asked`, in which NULL counts as zero.
typedef Status Question(Call *call, KllRanks ranks, const Vector *asked, size_t at, Vector *out);

static Status quantile_at(Call *call, KllRanks ranks, const Vector *asked, size_t at, Vector *out) {
    double fraction = vector_is_valid(asked, at) ? vector_double(asked, at) : 0;
    if (!(fraction >= 0 && fraction <= 1))
        return raise_as(call->ctx, EXCEPTION_RUNTIME, E_KLL_SKETCH_INVALID_QUANTILE_RANGE,
                        "The rank of a quantile must be from 0 to 1.");
    double total = (double)ranks.items[ranks.count - 1].rank, rank = fraction * total;
    if (total <= 1e7) // so that 0.07 of 100 is the seventh
        rank = round(rank * 1e7) / 1e7;
    size_t i = 0;
    while (i + 1 < ranks.count && (double)ranks.items[i].rank < rank)
        i++;
    if (value_type(call) == &type_bigint)
        vector_append_integer(call->scratch, out, ranks.items[i].item);
    else
        vector_append_double(call->scratch, out, kll_real_of(ranks.items[i].item));
    return OK;
}

static Status rank_at(Call *call, KllRanks ranks, const Vector *asked, size_t at, Vector *out) {
    if (type_is_floating(asked->type) && vector_is_valid(asked, at) &&
        isnan(vector_double(asked, at)))
        return raise_as(call->ctx, EXCEPTION_RUNTIME, E_KLL_INVALID_INPUT_SKETCH_BUFFER,
                        "NaN has no rank.");
    int64_t item = !vector_is_valid(asked, at)        ? 0
                   : value_type(call) == &type_bigint ? (int64_t)vector_integer(asked, at)
                                                      : kll_item_of(vector_double(asked, at) + 0.0);
    uint64_t rank = 0;
    for (size_t i = 0; i < ranks.count && ranks.items[i].item <= item; i++)
        rank = ranks.items[i].rank;
    vector_append_double(call->scratch, out,
                         (double)rank / (double)ranks.items[ranks.count - 1].rank);
    return OK;
}

static Status read_ranks(Call *call, size_t row, KllRanks *out) {
    Kll sketch;
    TRY(read_sketch(call, call->scratch, vector_string(call->arguments[0], row), &sketch));
    if (sketch.total == 0)
        return raise_as(call->ctx, EXCEPTION_RUNTIME, E_KLL_INVALID_INPUT_SKETCH_BUFFER,
                        "An empty KLL sketch has no ranks or quantiles.");
    *out = kll_ranks(call->scratch, &sketch);
    return OK;
}

static Status answer_row(Call *call, size_t row, Question *question, Vector *out) {
    const Vector *asked = call->arguments[1];
    Span span = {(uint32_t)row, 1};
    if (asked->type->kind == TYPE_ARRAY) {
        span = vector_span(asked, row);
        vector_append_span(call->scratch, out,
                           (Span){(uint32_t)out->children[0]->count, span.length});
        asked = asked->children[0];
        out = out->children[0];
    }
    KllRanks ranks = {0};
    if (span.length > 0)
        TRY(read_ranks(call, row, &ranks));
    for (size_t i = 0; i < span.length; i++)
        TRY(question(call, ranks, asked, span.start + i, out));
    return OK;
}

static Status answer(Call *call, Question *question) {
    Vector *out = vector_new(call->scratch, call->type, 0);
    for (size_t row = 0; row < call->count; row++)
        if (vector_is_valid(call->result, row))
            TRY(answer_row(call, row, question, out));
        else
            vector_append_null(call->scratch, out);
    call->result = out;
    return OK;
}

KERNEL(total, map_rows, total_row)
KERNEL(describe, map_rows, describe_row)
KERNEL(merge_two, map_rows, merge_row)
KERNEL(quantile, answer, quantile_at)
KERNEL(rank, answer, rank_at)

static const AggregateOps values_ops = {sizeof(Kll), add_values, merge, finish, save, load, true},
                          sketches_ops = {sizeof(Kll), add_sketches, merge, finish,
                                          save,        load,         true};

// ---- The table

#define SKETCH(type) "kll_sketch_agg_" #type "(" #type "(id))"
#define ENTRY(name, type, signature_, ...)                                                         \
    {                                                                                              \
        .names = "kll_" name "_" #type, .signature = signature_, .variant = &type_##type,          \
        __VA_ARGS__                                                                                \
    }
#define AGGREGATE(ops) .flags = NEVER_NULL | ORDER_SENSITIVE, .bind = bind_k, .aggregate = &ops
#define EXAMPLE(name, type, arguments, result)                                                     \
    .example = {"kll_" name "_" #type "(" arguments ") FROM range(5)", result}

// clang-format off
#define FUNCTIONS(type, values, median)                                                            \
    ENTRY("sketch_agg", type, "(expr strict " values ", k const strict int?) -> binary",           \
          AGGREGATE(values_ops),                                                                   \
          .doc = "A KLL sketch of the values, for quantiles. A greater `k` is more exact.",        \
          EXAMPLE("sketch_get_n", type, SKETCH(type), "5")),                                       \
    ENTRY("merge_agg", type, "(sketch strict binary, k const strict int?) -> binary",              \
          AGGREGATE(sketches_ops), .doc = "The merger of KLL sketches.",                           \
          .example = {"kll_sketch_get_n_" #type "(kll_merge_agg_" #type "(s)) FROM (SELECT "       \
                      SKETCH(type) " s FROM range(5) GROUP BY id % 2)", "5"}),                     \
    ENTRY("sketch_merge", type, "(first binary, second binary) -> binary", .kernel = merge_two,    \
          .doc = "The merger of two KLL sketches.",                                                \
          EXAMPLE("sketch_get_n", type,                                                            \
                  "kll_sketch_merge_" #type "(" SKETCH(type) ", " SKETCH(type) ")", "10")),        \
    ENTRY("sketch_get_n", type, "(sketch binary) -> bigint", .kernel = total,                      \
          .doc = "How many values a KLL sketch has seen.",                                         \
          EXAMPLE("sketch_get_n", type, SKETCH(type), "5")),                                       \
    ENTRY("sketch_to_string", type, "(sketch binary) -> text", .kernel = describe,                 \
          .doc = "A summary of a KLL sketch, for people to read.",                                 \
          .example = {"kll_sketch_to_string_" #type "(" SKETCH(type) ") LIKE '%Summary%' "         \
                      "FROM range(5)", "true"}),                                                   \
    ENTRY("sketch_get_quantile", type, "(sketch binary, rank const double) -> " #type,             \
          .kernel = quantile, .doc = "About the value at `rank`, from 0 to 1, or at each one.",    \
          EXAMPLE("sketch_get_quantile", type, SKETCH(type) ", 0.5", median)),                     \
    ENTRY("sketch_get_quantile", type,                                                             \
          "(sketch binary, rank const array<double>) -> array<" #type " not null>",                \
          .kernel = quantile),                                                                     \
    ENTRY("sketch_get_rank", type, "(sketch binary, quantile const " #type ") -> double",          \
          .kernel = rank, .doc = "About what share of the values is at most `quantile`.",          \
          EXAMPLE("sketch_get_rank", type, SKETCH(type) ", 1", "0.4")),                            \
    ENTRY("sketch_get_rank", type,                                                                 \
          "(sketch binary, quantile const array<" #type ">) -> array<double not null>",            \
          .kernel = rank)
// clang-format on

const Function kll_functions[] = {
    FUNCTIONS(bigint, "integral", "2"),
    FUNCTIONS(float, "float", "2.0"),
    FUNCTIONS(double, "floating", "2.0"),
    {0},
};
