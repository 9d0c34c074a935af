// Exact percentiles.
#include "base/settings.h"
#include "functions/aggregates/distribution.h"

#include <stdlib.h>

typedef struct {
    Fractions fractions;
    size_t value_at;
    bool is_weighted, is_discrete, descending;
    bool rounds_down; // the legacy percentile_disc
} Request;

typedef struct {
    double value;
    int64_t weight; // once sorted, the total up to and including this one
} Weighted;

static int compare_weighted(const void *a, const void *b) {
    return double_compare(((const Weighted *)a)->value, ((const Weighted *)b)->value);
}

// The value at a place from 0, in a list with each repeated by its weight.
static double value_at(const Weighted *sorted, size_t count, int64_t place) {
    size_t low = 0;
    for (size_t high = count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (sorted[middle].weight <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return sorted[low].value;
}

static double find_percentile(const Request *request, const Weighted *sorted, size_t count,
                              double fraction) {
    double total = (double)sorted[count - 1].weight, position = (total - 1) * fraction;
    if (request->is_discrete)
        return value_at(sorted, count,
                        (int64_t)(request->rounds_down ? position : ceil(total * fraction) - 1));
    double below = floor(position), above = ceil(position);
    double lower = value_at(sorted, count, (int64_t)below),
           upper = value_at(sorted, count, (int64_t)above);
    return lower == upper ? lower : (above - position) * lower + (position - below) * upper;
}

static Status sort_group(Call *call, const double *values, Span span, Weighted *sorted,
                         size_t *out) {
    const Request *request = call->bound;
    const int64_t *weights = request->is_weighted ? call->arguments[2]->data : NULL;
    size_t count = 0;
    for (size_t i = span.start; i < span.start + span.length; i++) {
        sorted[count] = (Weighted){values[i], weights ? weights[i] : 1};
        if (sorted[count].weight < 0)
            return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT,
                            E_NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION,
                            "A frequency of `percentile` is negative.");
        count += sorted[count].weight > 0 && vector_is_valid(call->arguments[request->value_at], i);
    }
    qsort(sorted, count, sizeof *sorted, compare_weighted);
    for (size_t i = 0; request->descending && i < count / 2; i++) {
        Weighted first = sorted[i];
        sorted[i] = sorted[count - 1 - i];
        sorted[count - 1 - i] = first;
    }
    for (size_t i = 1; i < count; i++)
        if (__builtin_add_overflow(sorted[i].weight, sorted[i - 1].weight, &sorted[i].weight))
            return raise_error(call->ctx, E_ARITHMETIC_OVERFLOW,
                               "The frequencies of `percentile` add up to too much.");
    *out = count;
    return OK;
}

static Status percentile_finish(Call *call, States states) {
    const Request *request = call->bound;
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    const Vector *column = call->arguments[request->value_at];
    const double *values = distribution_values(call->scratch, column);
    Weighted *sorted = arena_reserve(call->ctx, call->scratch, column->count * sizeof *sorted);
    double *results = RAW_ARRAY(call->scratch, double, request->fractions.count);
    if (!sorted)
        return FAILED;
    call->result = vector_new(call->scratch, call->type, 0);
    for (size_t group = 0, count; group < call->count; group++) {
        TRY(sort_group(call, values, spans[group], sorted, &count));
        for (size_t i = 0; count > 0 && i < request->fractions.count; i++)
            results[i] = find_percentile(request, sorted, count, request->fractions.items[i]);
        fractions_append(call, request->fractions, count > 0 ? results : NULL);
    }
    return OK;
}

static const AggregateOps percentile_ops = COLLECTION_OPS(percentile_finish);

static const Type *result_for(const Type *type) {
    return type->kind == TYPE_YEAR_MONTH ? &type_year_month
           : type->kind == TYPE_DAY_TIME ? &type_day_time
                                         : &type_double;
}

static Status bind_percentile(Binding *binding) {
    Request *request =
        NEW(binding->ctx->arena, Request, .is_weighted = !binding->arguments[2].defaulted);
    binding->data = request;
    TRY(fractions_bind(binding, 1, result_for(binding->arguments[0].type), &request->fractions));
    binding->arguments[2].type = &type_bigint;
    binding->count = request->is_weighted ? 3 : 1;
    return OK;
}

static Status bind_median(Binding *binding) {
    static const double half = 0.5;
    static const Request request = {{&half, 1}};
    binding->data = &request;
    binding->result = result_for(binding->arguments[0].type);
    return OK;
}

static Status bind_within_group(Binding *binding) {
    Ctx *ctx = binding->ctx;
    if (binding->distinct || binding->order_count != 1)
        return raise_error(
            ctx,
            binding->distinct           ? E_INVALID_WITHIN_GROUP_EXPRESSION__DISTINCT_UNSUPPORTED
            : binding->order_count == 0 ? E_INVALID_WITHIN_GROUP_EXPRESSION__WITHIN_GROUP_MISSING
                                        : E_INVALID_WITHIN_GROUP_EXPRESSION__WRONG_NUM_ORDERINGS,
            "`%s` needs WITHIN GROUP with one sort key, and takes no DISTINCT.", binding->name);
    Argument *key = &binding->arguments[1];
    if (key->type->kind == TYPE_STRING || key->type->kind == TYPE_VOID)
        key->type = &type_double;
    if (!type_is_numeric(key->type) && result_for(key->type) == &type_double)
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "`%s` orders numbers or intervals, not %s.", binding->name,
                           type_sql(ctx->arena, key->type));
    Request *request =
        NEW(ctx->arena, Request, .value_at = 1,
            .is_discrete = strcmp(binding->name, "percentile_disc") == 0,
            .descending = key->order.descending,
            .rounds_down = setting_flag(ctx, "spark.sql.legacy.percentileDiscCalculation"));
    binding->data = request;
    return fractions_bind(binding, 0, result_for(key->type), &request->fractions);
}

#define VALUES " FROM VALUES (10), (20), (40) AS t(x)"

const Function percentile_functions[] = {
    {.names = "percentile",
     .signature = "(col numeric|year_month|day_time, percentage const double|array<double>, "
                  "frequency integral = 1) -> ?",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_percentile,
     .aggregate = &percentile_ops,
     .doc = "The value at `percentage` of the way through the sorted values, interpolated. Each "
            "counts `frequency` times.",
     .example = {"percentile(x, 0.75)" VALUES, "30.0"}},
    {.names = "median",
     .signature = "(col numeric|year_month|day_time) -> ?",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_median,
     .aggregate = &percentile_ops,
     .doc = "The middle value, or the mean of the middle two.",
     .example = {"median(x)" VALUES, "20.0"}},
    {.names = "percentile_cont",
     .signature = "(percentage const double|array<double>) -> ?",
     .flags = ALWAYS_NULLABLE | WITHIN_GROUP,
     .bind = bind_within_group,
     .aggregate = &percentile_ops,
     .doc = "As `percentile`, of the key of WITHIN GROUP.",
     .example = {"percentile_cont(0.75) WITHIN GROUP (ORDER BY x)" VALUES, "30.0"}},
    {.names = "percentile_disc",
     .signature = "(percentage const double|array<double>) -> ?",
     .flags = ALWAYS_NULLABLE | WITHIN_GROUP,
     .bind = bind_within_group,
     .aggregate = &percentile_ops,
     .doc =
         "The first key of WITHIN GROUP that at least `percentage` of the keys do not come after.",
     .example = {"percentile_disc(0.75) WITHIN GROUP (ORDER BY x)" VALUES, "40.0"}},
    {0},
};
