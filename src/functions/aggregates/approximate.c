// approx_percentile and histogram_numeric. Each keeps the summary that Spark does, and fills it in
// the same steps, so that it gives what Spark gives for one partition.
#include "functions/aggregates/digest.h"
#include "functions/aggregates/distribution.h"
#include "functions/math/generators.h"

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

// ---- Greenwald and Khanna's quantile summary, which carries the number of its values

typedef struct {
    double value;
    int64_t gap;   // from the least rank of the sample before to this one's
    int64_t slack; // how much greater its rank may be
} Sample;

typedef struct {
    DigestRule rule;
    Fractions fractions;
    double error;
} QuantileRule;

// The most that a sample's gap and slack may add up to, among so many values.
static double widest_sample(const DigestRule *rule, uint64_t total) {
    return 2 * ((const QuantileRule *)rule)->error * (double)total;
}

// From the top down, folds a sample into the one after it while the error allows. The least stays.
static Summary compress_samples(const DigestRule *rule, Summary summary) {
    Sample *samples = summary.parts;
    double threshold = widest_sample(rule, summary.carried);
    if (summary.count < 3)
        return summary;
    size_t head = summary.count - 1;
    for (size_t i = head - 1; i >= 1; i--)
        if ((double)(samples[i].gap + samples[head].gap + samples[head].slack) < threshold)
            samples[head].gap += samples[i].gap;
        else
            samples[--head] = samples[i];
    samples[--head] = samples[0];
    return (Summary){samples + head, summary.count - head, summary.carried};
}

static Summary add_samples(const DigestRule *rule, Summary summary, double *values, size_t count,
                           void *room) {
    const Sample *samples = summary.parts;
    Sample *merged = room;
    size_t old = 0, length = 0;
    if (count == 0)
        return summary;
    distribution_sort(values, count);
    for (size_t i = 0; i < count; i++) {
        while (old < summary.count && samples[old].value <= values[i])
            merged[length++] = samples[old++];
        bool is_extreme = length == 0 || (old == summary.count && i + 1 == count);
        int64_t slack = (int64_t)widest_sample(rule, ++summary.carried);
        merged[length++] = (Sample){values[i], 1, is_extreme ? 0 : slack};
    }
    while (old < summary.count)
        merged[length++] = samples[old++];
    return compress_samples(rule, (Summary){merged, length, summary.carried});
}

// A sample that falls among those of the other side gains that side's doubt about ranks.
static Summary combine_samples(const DigestRule *rule, Summary first, Summary second, void *room) {
    const Summary sides[] = {first, second};
    const Sample *firsts = first.parts, *seconds = second.parts;
    Sample *merged = room;
    size_t taken[] = {0, 0}, count = first.count + second.count;
    for (size_t i = 0; i < count; i++) {
        bool side =
            taken[0] == first.count ||
            (taken[1] < second.count &&
             (seconds[taken[1]].value <= firsts[taken[0]].value || isnan(firsts[taken[0]].value)));
        merged[i] = (side ? seconds : firsts)[taken[side]++];
        if (taken[!side] > 0 && taken[!side] < sides[!side].count)
            merged[i].slack += (int64_t)widest_sample(rule, sides[!side].carried);
    }
    return compress_samples(rule, (Summary){merged, count, first.carried + second.carried});
}

static double find_quantile(Summary summary, double error, double fraction) {
    const Sample *samples = summary.parts;
    if (fraction <= error)
        return samples[0].value;
    int64_t allowed = 0, rank = (int64_t)ceil(fraction * (double)summary.carried), least = 0;
    for (size_t i = 0; i < summary.count; i++)
        allowed = MAX(allowed, (samples[i].gap + samples[i].slack) / 2);
    for (size_t i = 0; fraction < 1 - error && i < summary.count; i++) {
        least += samples[i].gap;
        if (least + samples[i].slack - allowed <= rank && rank <= least + allowed)
            return samples[i].value;
    }
    return samples[summary.count - 1].value;
}

static void give_quantiles(Call *call, Summary summary) {
    const QuantileRule *rule = call->bound;
    double *results = RAW_ARRAY(call->scratch, double, rule->fractions.count);
    for (size_t i = 0; summary.count > 0 && i < rule->fractions.count; i++)
        results[i] = find_quantile(summary, rule->error, rule->fractions.items[i]);
    fractions_append(call, rule->fractions, summary.count > 0 ? results : NULL);
}

static Status bind_quantiles(Binding *binding) {
    size_t accuracy;
    TRY(read_count(binding, 2, "accuracy", 1, &accuracy));
    QuantileRule *rule = NEW(binding->ctx->arena, QuantileRule,
                             {sizeof(Sample), add_samples, combine_samples, give_quantiles},
                             .error = 1 / (double)accuracy);
    TRY(fractions_bind(binding, 1, binding->arguments[0].type, &rule->fractions));
    binding->data = rule;
    binding->count = 1;
    return OK;
}

// ---- Ben-Haim and Tom-Tov's histogram, which carries the state of its random numbers

typedef struct {
    double x, y;
} Bin;

typedef struct {
    DigestRule rule;
    size_t limit;
} HistogramRule;

typedef struct {
    Bin *bins;
    size_t count;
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
}

static Summary trim_bins(const DigestRule *rule, Histogram *histogram) {
    while (histogram->count > ((const HistogramRule *)rule)->limit)
        merge_nearest_bins(histogram);
    return (Summary){histogram->bins, histogram->count, histogram->random.state};
}

static Summary add_bins(const DigestRule *rule, Summary summary, double *values, size_t count,
                        void *room) {
    enum { SEED = 31183 };
    Histogram histogram = {room, summary.count,
                           summary.count > 0 ? (JavaRandom){summary.carried}
                                             : java_random_new(SEED)};
    copy_bytes(room, summary.parts, summary.count * sizeof(Bin));
    for (size_t i = 0; i < count; i++) {
        trim_bins(rule, &histogram);
        histogram_add(&histogram, values[i]);
    }
    return trim_bins(rule, &histogram);
}

static Summary combine_bins(const DigestRule *rule, Summary first, Summary second, void *room) {
    const Bin *firsts = first.parts, *seconds = second.parts;
    Histogram histogram = {room, 0, {first.carried}};
    for (size_t i = 0, j = 0; i < first.count || j < second.count;) {
        bool takes_second = i == first.count || (j < second.count && seconds[j].x < firsts[i].x);
        histogram.bins[histogram.count++] = takes_second ? seconds[j++] : firsts[i++];
    }
    return trim_bins(rule, &histogram);
}

static void give_bins(Call *call, Summary summary) {
    Arena *scratch = call->scratch;
    const Bin *bins = summary.parts;
    Vector *structs = call->result->children[0];
    for (size_t i = 0; i < summary.count; i++) {
        distribution_append(scratch, structs->children[0], bins[i].x);
        vector_append_double(scratch, structs->children[1], bins[i].y);
    }
    Span span = {(uint32_t)vector_grow(scratch, structs, summary.count), (uint32_t)summary.count};
    if (summary.count > 0)
        vector_append_span(scratch, call->result, span);
    else
        vector_append_null(scratch, call->result);
}

static Status bind_histogram(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    HistogramRule *rule =
        NEW(arena, HistogramRule, {sizeof(Bin), add_bins, combine_bins, give_bins});
    TRY(read_count(binding, 1, "number of bins", 2, &rule->limit));
    FieldList fields = LIST_OF(arena, FieldList, {"x", binding->arguments[0].type, true},
                               {"y", &type_double, true});
    binding->result = type_array(arena, type_struct(arena, fields), true);
    binding->data = rule;
    binding->count = 1;
    return OK;
}

#define MEASURABLE "numeric|date|any_timestamp|year_month|day_time"

const Function approximate_functions[] = {
    {.names = "approx_percentile percentile_approx",
     .signature = "(col " MEASURABLE
                  ", percentage const double|array<double>, accuracy const integral = 10000) -> ?",
     .flags = ALWAYS_NULLABLE,
     .bind = bind_quantiles,
     .aggregate = &digest_ops,
     .doc = "A value whose rank is within 1 / `accuracy` of `percentage`.",
     .example = {"approx_percentile(x, 0.5) FROM VALUES (10), (20), (40) AS t(x)", "20"}},
    {.names = "histogram_numeric",
     .signature = "(expr " MEASURABLE ", nb const int) -> ?",
     .flags = ALWAYS_NULLABLE | ORDER_SENSITIVE,
     .bind = bind_histogram,
     .aggregate = &digest_ops,
     .doc = "Up to `nb` bins of unequal width: the centre `x` and the height `y` of each.",
     .example = {"histogram_numeric(x, 2) FROM VALUES (10), (20), (90) AS t(x)",
                 "[{15, 2.0}, {90, 1.0}]"}},
    {0},
};
