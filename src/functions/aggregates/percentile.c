// Exact percentiles.
#include "base/hash.h"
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
    int64_t weight;
} Weighted;

// A place from 0 in the sorted list that has each value repeated by its weight.
typedef struct {
    int64_t place;
    double *value;
} Wanted;

// Values that fill the places from `first_place` on, in any order.
typedef struct {
    Weighted *items;
    size_t count;
    int64_t first_place;
} Stretch;

// Splits off the values below the pivot, and perhaps those equal to it. NaN is the greatest.
static Stretch take_front(Stretch *rest, double pivot, bool takes_equal) {
    Stretch front = {rest->items, 0, rest->first_place};
    int64_t weight = 0;
    for (size_t i = 0; i < rest->count; i++) {
        Weighted item = front.items[i];
        bool is_taken = takes_equal ? item.value <= pivot : item.value < pivot;
        is_taken |= isnan(pivot) && (takes_equal || !isnan(item.value));
        front.items[i] = front.items[front.count];
        front.items[front.count] = item;
        front.count += is_taken;
        weight += item.weight & -(int64_t)is_taken;
    }
    *rest =
        (Stretch){front.items + front.count, rest->count - front.count, front.first_place + weight};
    return front;
}

// A quicksort that leaves alone every stretch with no wanted place. `wanted` rises.
static Status select_values(Ctx *ctx, Stretch rest, const Wanted *wanted, const Wanted *end) {
    while (wanted < end) {
        if (rest.count > BATCH_ROWS)
            TRY(check_limits(ctx));
        double pivot = rest.items[(hash_integer(rest.count) >> 32) % rest.count].value;
        Stretch lower = take_front(&rest, pivot, false);
        const Wanted *first = wanted;
        while (wanted < end && wanted->place < rest.first_place)
            wanted++;
        TRY(select_values(ctx, lower, first, wanted));
        if (wanted < end)
            take_front(&rest, pivot, true);
        for (; wanted < end && wanted->place < rest.first_place; wanted++)
            *wanted->value = pivot;
    }
    return OK;
}

static int compare_places(const void *a, const void *b) {
    return COMPARE(((const Wanted *)a)->place, ((const Wanted *)b)->place);
}

// The place of the value at or before a percentile, or with `is_upper`, at or after it.
static int64_t place_of(const Request *request, int64_t total, double fraction, bool is_upper) {
    double position = ((double)total - 1) * fraction;
    if (request->is_discrete && !request->rounds_down)
        position = ceil((double)total * fraction) - 1;
    position = is_upper && !request->is_discrete ? ceil(position) : floor(position);
    int64_t place = position >= (double)(total - 1) ? total - 1 : (int64_t)MAX(position, 0);
    return request->descending ? total - 1 - place : place;
}

static Status find_percentiles(Call *call, Stretch values, int64_t total, double *results) {
    const Request *request = call->bound;
    Fractions fractions = request->fractions;
    ArenaMark mark = arena_mark(call->scratch);
    double *bounds = RAW_ARRAY(call->scratch, double, 2 * fractions.count);
    Wanted *wanted = RAW_ARRAY(call->scratch, Wanted, 2 * fractions.count);
    for (size_t i = 0; i < 2 * fractions.count; i++)
        wanted[i] = (Wanted){place_of(request, total, fractions.items[i / 2], i % 2), &bounds[i]};
    qsort(wanted, 2 * fractions.count, sizeof *wanted, compare_places);
    TRY(select_values(call->ctx, values, wanted, wanted + 2 * fractions.count));
    for (size_t i = 0; i < fractions.count; i++) {
        double position = ((double)total - 1) * fractions.items[i];
        double lower = bounds[2 * i], upper = bounds[2 * i + 1];
        results[i] =
            lower == upper || request->is_discrete
                ? lower
                : (ceil(position) - position) * lower + (position - floor(position)) * upper;
    }
    arena_rewind(call->scratch, mark);
    return OK;
}

// Fills `group` with the values that count, and adds up their weights.
static Status weigh_group(Call *call, const double *values, Span span, Stretch *group,
                          int64_t *total) {
    const Request *request = call->bound;
    const int64_t *weights = request->is_weighted ? call->arguments[2]->data : NULL;
    for (size_t i = span.start; i < span.start + span.length; i++) {
        int64_t weight = weights ? weights[i] : 1;
        if (weight < 0)
            return raise_as(call->ctx, EXCEPTION_ILLEGAL_ARGUMENT,
                            E_NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION,
                            "A frequency of `percentile` is negative.");
        if (weight == 0 || !vector_is_valid(call->arguments[request->value_at], i))
            continue;
        group->items[group->count++] = (Weighted){values[i], weight};
        if (__builtin_add_overflow(*total, weight, total))
            return raise_error(call->ctx, E_ARITHMETIC_OVERFLOW,
                               "The frequencies of `percentile` add up to too much.");
    }
    return OK;
}

static Status percentile_finish(Call *call, States states) {
    const Request *request = call->bound;
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    const Vector *column = call->arguments[request->value_at];
    const double *values = distribution_values(call->scratch, column);
    Weighted *room = arena_reserve(call->ctx, call->scratch, column->count * sizeof *room);
    double *results = RAW_ARRAY(call->scratch, double, request->fractions.count);
    if (!room)
        return FAILED;
    call->result = vector_new(call->scratch, call->type, 0);
    for (size_t i = 0; i < call->count; i++) {
        Stretch group = {room};
        int64_t total = 0;
        TRY(weigh_group(call, values, spans[i], &group, &total));
        if (total > 0)
            TRY(find_percentiles(call, group, total, results));
        fractions_append(call, request->fractions, total > 0 ? results : NULL);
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
