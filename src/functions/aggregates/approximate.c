// approx_percentile and histogram_numeric. Each replays a group's values through the summary that
// Spark uses, so that it gives what Spark gives for one partition.
#include "functions/aggregates/distribution.h"
#include "functions/math/generators.h"

// ---- Greenwald and Khanna's quantile summary

enum { BUFFERED_VALUES = 50000, COMPRESSED_SAMPLES = 10000 };

typedef struct {
    double value;
    int64_t gap;   // from the least rank of the sample before to this one's
    int64_t slack; // how much greater its rank may be
} Sample;

typedef struct {
    double error;
    int64_t total;
    Sample *samples, *spare;
    size_t count;
} Summary;

typedef struct {
    Fractions fractions;
    double error;
} Request;

static void summary_insert(Summary *summary, const double *sorted, size_t count) {
    Sample *merged = summary->spare;
    size_t old = 0, length = 0;
    for (size_t i = 0; i < count; i++) {
        while (old < summary->count && summary->samples[old].value <= sorted[i])
            merged[length++] = summary->samples[old++];
        summary->total++;
        bool is_extreme = length == 0 || (old == summary->count && i + 1 == count);
        merged[length++] = (Sample){
            sorted[i], 1, is_extreme ? 0 : (int64_t)(2 * summary->error * (double)summary->total)};
    }
    while (old < summary->count)
        merged[length++] = summary->samples[old++];
    summary->spare = summary->samples;
    summary->samples = merged;
    summary->count = length;
}

// From the top down, folds a sample into the one after it while the error allows. The least stays.
static void summary_compress(Summary *summary) {
    Sample *samples = summary->samples;
    double threshold = 2 * summary->error * (double)summary->total;
    if (summary->count < 3)
        return;
    size_t head = summary->count - 1;
    for (size_t i = head - 1; i >= 1; i--)
        if ((double)(samples[i].gap + samples[head].gap + samples[head].slack) < threshold)
            samples[head].gap += samples[i].gap;
        else
            samples[--head] = samples[i];
    memmove(samples + 1, samples + head, (summary->count - head) * sizeof *samples);
    summary->count -= head - 1;
}

static double summary_query(const Summary *summary, double fraction) {
    const Sample *samples = summary->samples;
    if (fraction <= summary->error)
        return samples[0].value;
    int64_t allowed = 0, rank = (int64_t)ceil(fraction * (double)summary->total), least = 0;
    for (size_t i = 0; i < summary->count; i++)
        allowed = MAX(allowed, (samples[i].gap + samples[i].slack) / 2);
    for (size_t i = 0; fraction < 1 - summary->error && i < summary->count; i++) {
        least += samples[i].gap;
        if (least + samples[i].slack - allowed <= rank && rank <= least + allowed)
            return samples[i].value;
    }
    return samples[summary->count - 1].value;
}

static void summarize(Summary *summary, double *values, size_t count) {
    summary->count = 0;
    summary->total = 0;
    for (size_t done = 0; done < count; done += BUFFERED_VALUES) {
        size_t step = MIN(count - done, BUFFERED_VALUES);
        distribution_sort(values + done, step);
        summary_insert(summary, values + done, step);
        if (summary->count >= COMPRESSED_SAMPLES || done + step == count)
            summary_compress(summary);
    }
}

static Status quantiles_finish(Call *call, States states) {
    const Request *request = call->bound;
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    size_t count = call->arguments[0]->count;
    double *values = (double *)distribution_values(call->scratch, call->arguments[0]);
    double *results = RAW_ARRAY(call->scratch, double, request->fractions.count);
    Sample *room = arena_reserve(call->ctx, call->scratch, 2 * count * sizeof *room);
    if (!room)
        return FAILED;
    Summary summary = {request->error, .samples = room, .spare = room + count};
    call->result = vector_new(call->scratch, call->type, 0);
    for (size_t group = 0; group < call->count; group++) {
        summarize(&summary, values + spans[group].start, spans[group].length);
        for (size_t i = 0; summary.count > 0 && i < request->fractions.count; i++)
            results[i] = summary_query(&summary, request->fractions.items[i]);
        fractions_append(call, request->fractions, summary.count > 0 ? results : NULL);
    }
    return OK;
}

// Reads an argument that must be an INT of at least `least`.
static Status read_count(Binding *binding, size_t at, const char *what, int least, size_t *out) {
    const Vector *given;
    TRY(binding_constant(binding, at, &given));
    if (!vector_is_valid(given, 0))
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_NULL,
                           "The %s of `%s` cannot be NULL.", what, binding->name);
    if (vector_integer(given, 0) < least || vector_integer(given, 0) > INT32_MAX)
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                           "The %s of `%s` must be from %d to %d.", what, binding->name, least,
                           INT32_MAX);
    *out = (size_t)vector_integer(given, 0);
    return OK;
}

static Status bind_quantiles(Binding *binding) {
    size_t accuracy;
    TRY(read_count(binding, 2, "accuracy", 1, &accuracy));
    Request *request = NEW(binding->ctx->arena, Request, .error = 1 / (double)accuracy);
    TRY(fractions_bind(binding, 1, binding->arguments[0].type, &request->fractions));
    binding->data = request;
    binding->count = 1;
    return OK;
}

// ---- Ben-Haim and Tom-Tov's histogram

typedef struct {
    double x, y;
} Bin;

typedef struct {
    Bin *bins;
    size_t count, limit;
    JavaRandom random; // breaks ties
} Histogram;

static void merge_nearest_bins(Histogram *histogram) {
    Bin *bins = histogram->bins;
    size_t nearest = 0, ties = 1;
    for (size_t i = 1; i + 1 < histogram->count; i++) {
        double gap = bins[i + 1].x - bins[i].x, least = bins[nearest + 1].x - bins[nearest].x;
        ties = gap < least ? 1 : ties + (gap == least);
        if (gap < least ||
            (gap == least && java_random_double(&histogram->random) <= 1 / (double)ties))
            nearest = i;
    }
    Bin *pair = bins + nearest;
    double height = pair[0].y + pair[1].y;
    pair[0] = (Bin){pair[0].x * (pair[0].y / height) + pair[1].x / height * pair[1].y, height};
    memmove(pair + 1, pair + 2, (--histogram->count - nearest - 1) * sizeof *pair);
}

static void histogram_add(Histogram *histogram, double value) {
    Bin *bins = histogram->bins;
    size_t at = 0;
    for (size_t high = histogram->count; at < high;) {
        size_t middle = (at + high) / 2;
        if (bins[middle].x < value)
            at = middle + 1;
        else
            high = middle;
    }
    if (at < histogram->count && bins[at].x == value) {
        bins[at].y++;
        return;
    }
    memmove(bins + at + 1, bins + at, (histogram->count++ - at) * sizeof *bins);
    bins[at] = (Bin){value, 1};
    if (histogram->count > histogram->limit)
        merge_nearest_bins(histogram);
}

static Status histogram_finish(Call *call, States states) {
    enum { SEED = 31183 };
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    Arena *scratch = call->scratch;
    const double *values = distribution_values(scratch, call->arguments[0]);
    size_t limit = *(const size_t *)call->bound;
    Bin *bins = RAW_ARRAY(scratch, Bin, MIN(limit, call->arguments[0]->count) + 1);
    Vector *structs = call->result->children[0];
    for (size_t group = 0; group < call->count; group++) {
        Histogram histogram = {bins, 0, limit, java_random_new(SEED)};
        for (size_t i = 0; i < spans[group].length; i++)
            histogram_add(&histogram, values[spans[group].start + i]);
        for (size_t i = 0; i < histogram.count; i++) {
            distribution_append(scratch, structs->children[0], bins[i].x);
            vector_append_double(scratch, structs->children[1], bins[i].y);
        }
        ((Span *)call->result->data)[group] = (Span){
            (uint32_t)vector_grow(scratch, structs, histogram.count), (uint32_t)histogram.count};
        if (histogram.count == 0)
            vector_set_null(scratch, call->result, group);
    }
    return OK;
}

static Status bind_histogram(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    size_t *limit = NEW_ARRAY(arena, size_t, 1);
    TRY(read_count(binding, 1, "number of bins", 2, limit));
    FieldList fields = LIST_OF(arena, FieldList, {"x", binding->arguments[0].type, true},
                               {"y", &type_double, true});
    binding->result = type_array(arena, type_struct(arena, fields), true);
    binding->data = limit;
    binding->count = 1;
    return OK;
}

static const AggregateOps quantiles_ops = COLLECTION_OPS(quantiles_finish),
                          histogram_ops = COLLECTION_OPS(histogram_finish);

#define MEASURABLE "numeric|date|any_timestamp|year_month|day_time"

const Function approximate_functions[] = {
    {.names = "approx_percentile percentile_approx",
     .signature = "(col " MEASURABLE
                  ", percentage const double|array<double>, accuracy const integral = 10000) -> ?",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_quantiles,
     .aggregate = &quantiles_ops,
     .doc = "A value whose rank is within 1 / `accuracy` of `percentage`.",
     .example = {"approx_percentile(x, 0.5) FROM VALUES (10), (20), (40) AS t(x)", "20"}},
    {.names = "histogram_numeric",
     .signature = "(expr " MEASURABLE ", nb const int) -> ?",
     .flags = ALWAYS_NULLABLE | ORDER_SENSITIVE,
     .bind = bind_histogram,
     .aggregate = &histogram_ops,
     .doc = "Up to `nb` bins of unequal width: the centre `x` and the height `y` of each.",
     .example = {"histogram_numeric(x, 2) FROM VALUES (10), (20), (90) AS t(x)",
                 "[{15, 2.0}, {90, 1.0}]"}},
    {0},
};
