// Variance and its relatives, by Welford's updates and Chan's merges. The operations are in the
// order that Spark does them, so that the last digits agree. That includes a last merge into an
// empty state, which turns an infinite sum into NaN.
#include "functions/aggregate.h"
#include "types/decimal.h"

typedef struct {
    double count, mean;
    double m2, m3, m4; // sums of powers of the distance from the mean
} Moments;

typedef struct {
    double count, x_mean, y_mean;
    double xy, xx, yy;
} CoMoments;

typedef enum {
    POPULATION_VARIANCE,
    SAMPLE_VARIANCE,
    POPULATION_DEVIATION,
    SAMPLE_DEVIATION,
    SKEWNESS,
    KURTOSIS,
    POPULATION_COVARIANCE,
    SAMPLE_COVARIANCE,
    CORRELATION,
    SLOPE,
    INTERCEPT,
    DETERMINATION,
    SXX,
    SYY,
    SXY,
} Statistic;

static Statistic statistic_of(const Call *call) {
    return *(const Statistic *)call->function->variant;
}

INLINE bool add_value(Row row, void *state) {
    Moments *m = state;
    double delta = arg_double(row, 0) - m->mean, share = delta / ++m->count;
    m->mean += share;
    m->m2 += delta * (delta - share);
    m->m3 = m->m3 - 3 * share * m->m2 + delta * (delta * delta - share * share);
    m->m4 = m->m4 - 4 * share * m->m3 - 6 * (share * share) * m->m2 +
            delta * (delta * (delta * delta) - share * (share * share));
    return true;
}

static Moments combine_moments(Moments a, Moments b) {
    double m = a.count, n = b.count, delta = b.mean - a.mean, share = delta / MAX(m + n, 1);
    return (Moments){
        m + n, a.mean + share * n, a.m2 + b.m2 + delta * share * m * n,
        a.m3 + b.m3 + share * share * delta * m * n * (m - n) + 3 * share * (m * b.m2 - n * a.m2),
        a.m4 + b.m4 + share * share * share * delta * m * n * (m * m - m * n + n * n) +
            6 * share * share * (m * m * b.m2 + n * n * a.m2) + 4 * share * (m * b.m3 - n * a.m3)};
}

INLINE bool merge_moments(UNUSED Call *call, void *into, const void *from) {
    Moments *total = into, other = *(const Moments *)from;
    if (other.count > 0)
        *total = total->count > 0 ? combine_moments(*total, other) : other;
    return true;
}

INLINE bool put_quotient(Row row, double dividend, double divisor) {
    return divisor != 0
               ? put_double(row, dividend / divisor)
               : row_fail(row, E_DIVIDE_BY_ZERO, "Division by zero: the values do not vary.");
}

INLINE bool moments_result(Row row, void *state) {
    Moments m = combine_moments((Moments){0}, *(const Moments *)state);
    Statistic statistic = statistic_of(row.call);
    double divisor = m.count - (statistic == SAMPLE_VARIANCE || statistic == SAMPLE_DEVIATION);
    if (divisor <= 0 || (statistic >= SKEWNESS && m.m2 == 0))
        return put_null(row);
    switch (statistic) {
    case SKEWNESS: return put_quotient(row, sqrt(m.count) * m.m3, sqrt(m.m2 * m.m2 * m.m2));
    case KURTOSIS: return put_double(row, m.count * m.m4 / (m.m2 * m.m2) - 3);
    default:
        return put_double(row,
                          statistic <= SAMPLE_VARIANCE ? m.m2 / divisor : sqrt(m.m2 / divisor));
    }
}

// The regr_ functions take y first.
INLINE bool add_pair(Row row, void *state, size_t x_at) {
    CoMoments *m = state;
    double x = arg_double(row, x_at), y = arg_double(row, 1 - x_at), dx = x - m->x_mean,
           dy = y - m->y_mean;
    m->count++;
    m->x_mean += dx / m->count;
    m->y_mean += dy / m->count;
    m->xy += dx * (y - m->y_mean);
    m->xx += dx * (x - m->x_mean);
    m->yy += dy * (y - m->y_mean);
    return true;
}

INLINE bool add_x_first(Row row, void *state) { return add_pair(row, state, 0); }
INLINE bool add_y_first(Row row, void *state) { return add_pair(row, state, 1); }

static CoMoments combine_comoments(CoMoments a, CoMoments b) {
    double m = a.count, n = b.count, dx = b.x_mean - a.x_mean, dy = b.y_mean - a.y_mean;
    double x_share = dx / MAX(m + n, 1), y_share = dy / MAX(m + n, 1);
    return (CoMoments){m + n,
                       a.x_mean + x_share * n,
                       a.y_mean + y_share * n,
                       a.xy + b.xy + dx * y_share * m * n,
                       a.xx + b.xx + dx * x_share * m * n,
                       a.yy + b.yy + dy * y_share * m * n};
}

INLINE bool merge_comoments(UNUSED Call *call, void *into, const void *from) {
    CoMoments *total = into, other = *(const CoMoments *)from;
    if (other.count > 0)
        *total = total->count > 0 ? combine_comoments(*total, other) : other;
    return true;
}

INLINE bool comoments_result(Row row, void *state) {
    CoMoments m = combine_comoments((CoMoments){0}, *(const CoMoments *)state);
    Statistic statistic = statistic_of(row.call);
    bool is_sample = statistic == SAMPLE_COVARIANCE || statistic == CORRELATION;
    if (m.count <= is_sample || (statistic >= SLOPE && statistic <= DETERMINATION && m.xx == 0))
        return put_null(row);
    double correlation = m.xy / sqrt(m.xx * m.yy);
    switch (statistic) {
    case CORRELATION: return put_quotient(row, m.xy, sqrt(m.xx * m.yy));
    case SLOPE: return put_double(row, m.xy / m.xx);
    case INTERCEPT: return put_double(row, m.y_mean - m.xy / m.xx * m.x_mean);
    case DETERMINATION: return put_double(row, m.yy == 0 ? 1 : correlation * correlation);
    case SXX: return put_double(row, m.xx);
    case SYY: return put_double(row, m.yy);
    case SXY: return put_double(row, m.xy);
    default: return put_double(row, m.xy / (m.count - is_sample));
    }
}

static Status moments_update(Call *call, States states) {
    return update_small_states(call, states, add_value, SHAPE_DOUBLE, sizeof(Moments));
}
static Status moments_merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_moments);
}
static Status moments_finish(Call *call, States states) {
    return finish_states(call, states, moments_result, SHAPE_DOUBLE);
}

static Status comoments_update(Call *call, States states) {
    Statistic statistic = statistic_of(call);
    return statistic >= SLOPE && statistic != SXY
               ? update_small_states(call, states, add_y_first, SHAPE_DOUBLE, sizeof(CoMoments))
               : update_small_states(call, states, add_x_first, SHAPE_DOUBLE, sizeof(CoMoments));
}

static Status comoments_merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_comoments);
}
static Status comoments_finish(Call *call, States states) {
    return finish_states(call, states, comoments_result, SHAPE_DOUBLE);
}

static const AggregateOps moments_ops = {sizeof(Moments), moments_update, moments_merge,
                                         moments_finish};
static const AggregateOps comoments_ops = {sizeof(CoMoments), comoments_update, comoments_merge,
                                           comoments_finish};

static Status bind_pair_mean(Binding *binding) {
    const Type *type = binding->arguments[strcmp(binding->name, "regr_avgx") == 0].type;
    if (type->kind == TYPE_DECIMAL)
        binding->result =
            decimal_type_bounded(binding->ctx->arena, type->precision + 4, type->scale + 4);
    return OK;
}

#define OF_ONE(function_names, statistic, name, result, text)                                      \
    {                                                                                              \
        .names = function_names, .signature = "(expr double) -> double", .flags = ALWAYS_NULLABLE, \
        .aggregate = &moments_ops, .variant = &(const Statistic){statistic}, .doc = text,          \
        .example = {                                                                               \
            name "(x) FROM VALUES (1), (3) AS t(x)",                                               \
            result                                                                                 \
        }                                                                                          \
    }
#define PAIRS "(y, x) FROM VALUES (1, 2), (5, 4) AS t(y, x)"
#define OF_TWO(name, statistic, result, text)                                                      \
    {                                                                                              \
        .names = name, .signature = "(y double, x double) -> double", .flags = ALWAYS_NULLABLE,    \
        .aggregate = &comoments_ops, .variant = &(const Statistic){statistic}, .doc = text,        \
        .example = {                                                                               \
            name PAIRS,                                                                            \
            result                                                                                 \
        }                                                                                          \
    }

const Function moment_functions[] = {
    OF_ONE("var_pop", POPULATION_VARIANCE, "var_pop", "1.0", "The population variance."),
    OF_ONE("var_samp variance", SAMPLE_VARIANCE, "var_samp", "2.0", "The sample variance."),
    OF_ONE("stddev_pop", POPULATION_DEVIATION, "stddev_pop", "1.0",
           "The population standard deviation."),
    OF_ONE("stddev_samp stddev std", SAMPLE_DEVIATION, "stddev_samp", "1.4142135623730951",
           "The sample standard deviation."),
    OF_ONE("skewness", SKEWNESS, "skewness", "0.0",
           "How lopsided the values are: their third standardized moment."),
    OF_ONE("kurtosis", KURTOSIS, "kurtosis", "-2.0",
           "How heavy the tails are: the fourth standardized moment, less 3."),
    OF_TWO("covar_pop", POPULATION_COVARIANCE, "2.0", "The population covariance."),
    OF_TWO("covar_samp", SAMPLE_COVARIANCE, "4.0", "The sample covariance."),
    OF_TWO("corr", CORRELATION, "1.0", "Pearson's correlation coefficient."),
    OF_TWO("regr_slope", SLOPE, "2.0", "The slope of the least-squares line of `y` on `x`."),
    OF_TWO("regr_intercept", INTERCEPT, "-3.0",
           "Where the least-squares line of `y` on `x` meets the y axis."),
    OF_TWO("regr_r2", DETERMINATION, "1.0",
           "The share of the variance of `y` that the least-squares line explains."),
    OF_TWO("regr_sxx", SXX, "2.0",
           "The sum of the squared distances of `x` from its mean, over complete pairs."),
    OF_TWO("regr_syy", SYY, "8.0",
           "The sum of the squared distances of `y` from its mean, over complete pairs."),
    OF_TWO("regr_sxy", SXY, "4.0",
           "The sum of the products of the distances of `x` and `y` from their means."),
    {.names = "regr_count",
     .signature = "(y numeric, x numeric) -> bigint",
     .rewrite = "count(y, x)",
     .doc = "The number of pairs in which neither is NULL.",
     .example = {"regr_count" PAIRS, "2"}},
    {.names = "regr_avgx",
     .signature = "(y numeric, x numeric) -> double",
     .bind = bind_pair_mean,
     .rewrite = "avg(CASE WHEN y IS NOT NULL THEN x END)",
     .doc = "The mean of `x` over complete pairs.",
     .example = {"regr_avgx" PAIRS, "3.0"}},
    {.names = "regr_avgy",
     .signature = "(y numeric, x numeric) -> double",
     .bind = bind_pair_mean,
     .rewrite = "avg(CASE WHEN x IS NOT NULL THEN y END)",
     .doc = "The mean of `y` over complete pairs.",
     .example = {"regr_avgy" PAIRS, "3.0"}},
    {0},
};
