// The aggregates that DataFrames and the pandas API call, and SQL does not list.
#include "functions/aggregates/rows.h"
#include "vector/selection.h"

// ---- Products

typedef struct {
    union {
        double real;
        int64_t integer;
    };
    bool has_value;
} Product;

INLINE bool multiply(Call *call, Product *product, Product factor) {
    if (!product->has_value)
        *product = factor;
    else if (factor.has_value && call->type->kind == TYPE_DOUBLE)
        product->real *= factor.real;
    else if (factor.has_value &&
             __builtin_mul_overflow(product->integer, factor.integer, &product->integer) &&
             call->mode == MODE_ANSI)
        return raise_error(call->ctx, E_ARITHMETIC_OVERFLOW, "The product overflows BIGINT.") == OK;
    return true;
}

// Either kind of value is 64 bits.
INLINE bool product_add_row(Row row, void *state) {
    Product factor = {.has_value = true};
    memcpy(&factor.integer, (const char *)arg_data(row, 0) + row.index * sizeof factor.integer,
           sizeof factor.integer);
    return multiply(row.call, state, factor);
}

INLINE bool product_merge_one(Call *call, void *into, const void *from) {
    return multiply(call, into, *(const Product *)from);
}

INLINE bool product_finish_row(Row row, void *state) {
    const Product *product = state;
    if (!product->has_value)
        return put_null(row);
    return row.call->type->kind == TYPE_DOUBLE ? put_double(row, product->real)
                                               : put_int64(row, product->integer);
}

static Status product_update(Call *call, States states) {
    return update_states(call, states, product_add_row, SHAPE_ANY);
}
static Status product_merge(Call *call, States into, States from) {
    return merge_states(call, into, from, product_merge_one);
}
static Status product_finish(Call *call, States states) {
    return finish_states(call, states, product_finish_row, SHAPE_ANY);
}

static Status bind_own_product(Binding *binding) {
    binding->result = binding->arguments[0].type =
        type_is_integral(binding->arguments[0].given) ? &type_bigint : &type_double;
    return OK;
}

// ---- The values that are common, in order

// How often a value must come, given how often the commonest does and how many there are.
typedef size_t Threshold(const Call *call, size_t most, size_t total);

static Status finish_common(Call *call, States states, Threshold *threshold) {
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    const Vector *values = call->arguments[0];
    const View *keys = vector_encode_keys(call->scratch, &values, NULL, 1, values->count);
    uint32_t *kept = selection_buffer(call->scratch, values->count), count = 0;
    for (size_t group = 0; group < call->count; group++) {
        const uint32_t *rows = span_sort(call->scratch, keys, spans[group]), first = count;
        size_t total = spans[group].length, most = 0;
        for (size_t start = 0, end; start < total; start = end) {
            end = run_end(keys, rows, start, total);
            most = MAX(most, end - start);
        }
        size_t least = threshold(call, most, total);
        for (size_t start = 0, end; start < total; start = end)
            if ((end = run_end(keys, rows, start, total)) - start >= least)
                kept[count++] = rows[start];
        ((Span *)call->result->data)[group] = (Span){first, count - first};
    }
    call->result->children[0] = (Vector *)vector_take(call->scratch, values, kept, count);
    return OK;
}

static size_t as_the_commonest(UNUSED const Call *call, size_t most, UNUSED size_t total) {
    return most;
}

static size_t by_support(const Call *call, UNUSED size_t most, size_t total) {
    return (size_t)ceil(*(const double *)call->bound * (double)total);
}

static Status modes_finish(Call *call, States states) {
    return finish_common(call, states, as_the_commonest);
}
static Status frequent_finish(Call *call, States states) {
    return finish_common(call, states, by_support);
}

static Status bind_support(Binding *binding) {
    const Vector *support;
    TRY(binding_constant(binding, --binding->count, &support));
    double share = vector_is_valid(support, 0) ? vector_double(support, 0) : 0;
    if (!(share >= 1e-4 && share <= 1))
        return raise_as(binding->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The support must be from 0.0001 to 1, not %g.", share);
    binding->data = NEW(binding->ctx->arena, double, share);
    return OK;
}

static const AggregateOps product_ops = {sizeof(Product), product_update, product_merge,
                                         product_finish},
                          modes_ops = COLLECTION_OPS(modes_finish),
                          frequent_ops = COLLECTION_OPS(frequent_finish);

const Function pandas_aggregate_functions[] = {
    {.names = "product",
     .signature = "(expr double) -> double",
     .flags = INTERNAL | ALWAYS_NULLABLE,
     .aggregate = &product_ops},
    {.names = "own_type_product",
     .signature = "(expr numeric) -> ?",
     .flags = INTERNAL | ALWAYS_NULLABLE,
     .bind = bind_own_product,
     .aggregate = &product_ops},
    {.names = "all_modes",
     .signature = "(expr T) -> array<T>",
     .flags = INTERNAL | HANDLES_NULLS | NEVER_NULL,
     .aggregate = &modes_ops},
    {.names = "frequent_items",
     .signature = "(expr T, support const double) -> array<T>",
     .flags = INTERNAL | HANDLES_NULLS | NEVER_NULL,
     .bind = bind_support,
     .aggregate = &frequent_ops},
    {.names = "pandas_product",
     .signature = "(expr numeric, skips_nulls const boolean) -> ?",
     .flags = INTERNAL,
     .rewrite =
         "IF(skips_nulls OR count(expr) = count(1), coalesce(own_type_product(expr), 1), NULL)"},
    {.names = "pandas_mode",
     .signature = "(expr any, skips_nulls const boolean) -> ?",
     .flags = INTERNAL,
     .rewrite = "all_modes(expr) FILTER (WHERE NOT skips_nulls OR expr IS NOT NULL)"},
    {.names = "pandas_var",
     .signature = "(expr double, ddof const int) -> double",
     .flags = INTERNAL,
     .rewrite = "try_divide(regr_sxx(expr, expr), count(expr) - ddof)"},
    {.names = "pandas_stddev",
     .signature = "(expr double, ddof const int) -> double",
     .flags = INTERNAL,
     .rewrite = "sqrt(pandas_var(expr, ddof))"},
    {.names = "pandas_covar",
     .signature = "(x double, y double, ddof const int) -> double",
     .flags = INTERNAL,
     .rewrite = "try_divide(regr_sxy(x, y), count(x, y) - ddof)"},
    {.names = "pandas_skew",
     .signature = "(x double) -> double",
     .flags = INTERNAL,
     .rewrite = "CASE WHEN count(x) < 3 THEN NULL WHEN regr_sxx(x, x) < 1e-14 THEN 0D "
                "ELSE skewness(x) * sqrt(count(x) * (count(x) - 1D)) / (count(x) - 2) END"},
    {.names = "pandas_kurt",
     .signature = "(x double) -> double",
     .flags = INTERNAL,
     .rewrite = "CASE WHEN count(x) < 4 THEN NULL WHEN regr_sxx(x, x) < 1e-14 THEN 0D "
                "ELSE (kurtosis(x) * (count(x) + 1) + 6) * (count(x) - 1) / (count(x) - 2) / "
                "(count(x) - 3) END"},
    {.names = "collect_top_k",
     .signature = "(expr any, k const int, takes_least const boolean) -> ?",
     .flags = INTERNAL,
     .rewrite = "slice(sort_array(collect_list(expr), takes_least), 1, k)"},
    {0},
};
