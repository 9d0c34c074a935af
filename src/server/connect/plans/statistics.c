// The relations of DataFrame.na and DataFrame.stat.
#include "server/connect/plans/translate.h"

// These messages name a column by text that may have dots and backticks.
static SpecExpr *column_named(Arena *arena, const char *text) {
    SpecExpr *column = spec_expr_new(arena, SPEC_EXPR_COLUMN, (SpecExprList){0});
    column->reference.name.text = text;
    return column;
}

static SpecExprList columns_named(Arena *arena, NameList names) {
    SpecExprList columns = {0};
    FOR_EACH (name, names)
        list_push(arena, &columns,
                  strcmp(*name, "*") == 0 ? spec_star(arena) : column_named(arena, *name));
    return columns;
}

// ---- Missing values

Status translate_fill(Translator *translator, Proto *fill, Spec **out) {
    TRY(translate_above(translator, SPEC_FILL_NULLS, get_NAFill_input(fill), out));
    Spec *spec = *out;
    spec->names = get_NAFill_cols(fill);
    TRY(translate_each(translator, translate_literal, get_NAFill_values(fill), &spec->exprs));
    if (spec->exprs.count == 0 || (spec->exprs.count > 1 && spec->exprs.count != spec->names.count))
        return raise_invalid_plan(translator, "fillna needs one value, or one for each column");
    return OK;
}

Status translate_drop_nulls(Translator *translator, Proto *drop, Spec **out) {
    Arena *arena = translator->arena;
    TRY(translate_above(translator, SPEC_DROP_NULLS, get_NADrop_input(drop), out));
    (*out)->names = get_NADrop_cols(drop);
    if (proto_has(drop, NADrop_min_non_nulls))
        (*out)->exprs = EXPRS(spec_int(arena, get_NADrop_min_non_nulls(drop)));
    return OK;
}

Status translate_replace(Translator *translator, Proto *replace, Spec **out) {
    TRY(translate_above(translator, SPEC_REPLACE, get_NAReplace_input(replace), out));
    (*out)->names = get_NAReplace_cols(replace);
    ProtoList pairs = get_NAReplace_replacements(replace);
    FOR_EACH (pair, pairs) {
        ProtoList values = LIST_OF(translator->arena, ProtoList, get_Replacement_old_value(*pair),
                                   get_Replacement_new_value(*pair));
        TRY(translate_each(translator, translate_literal, values, &(*out)->exprs));
    }
    return OK;
}

// ---- Summaries

Status translate_summary(Translator *translator, Proto *summary, Spec **out) {
    TRY(translate_above(translator, SPEC_SUMMARY, get_StatSummary_input(summary), out));
    (*out)->names = get_StatSummary_statistics(summary);
    if ((*out)->names.count == 0)
        (*out)->names = LIST_OF(translator->arena, NameList, "count", "mean", "stddev", "min",
                                "25%", "50%", "75%", "max");
    return OK;
}

Status translate_describe(Translator *translator, Proto *describe, Spec **out) {
    Arena *arena = translator->arena;
    TRY(translate_above(translator, SPEC_SUMMARY, get_StatDescribe_input(describe), out));
    (*out)->names = LIST_OF(arena, NameList, "count", "mean", "stddev", "min", "max");
    SpecExprList columns = columns_named(arena, get_StatDescribe_cols(describe));
    if (columns.count > 0)
        (*out)->inputs.items[0] = spec_unary(arena, SPEC_PROJECT, spec_input(*out), columns);
    return OK;
}

static Status translate_pair(Translator *translator, StatisticKind kind, Proto *input,
                             const char *first, const char *second, Spec **out) {
    Arena *arena = translator->arena;
    TRY(translate_above(translator, SPEC_STATISTIC, input, out));
    (*out)->statistic.kind = kind;
    (*out)->exprs = EXPRS(column_named(arena, first), column_named(arena, second));
    return OK;
}

Status translate_covariance(Translator *translator, Proto *cov, Spec **out) {
    return translate_pair(translator, STATISTIC_COVARIANCE, get_StatCov_input(cov),
                          get_StatCov_col1(cov), get_StatCov_col2(cov), out);
}

Status translate_correlation(Translator *translator, Proto *corr, Spec **out) {
    if (proto_has(corr, StatCorr_method) && strcmp(get_StatCorr_method(corr), "pearson") != 0)
        return raise_invalid_plan(translator, "the only method of correlation is pearson");
    return translate_pair(translator, STATISTIC_CORRELATION, get_StatCorr_input(corr),
                          get_StatCorr_col1(corr), get_StatCorr_col2(corr), out);
}

Status translate_quantiles(Translator *translator, Proto *message, Spec **out) {
    TRY(translate_above(translator, SPEC_STATISTIC, get_StatApproxQuantile_input(message), out));
    SpecStatistic *statistic = &(*out)->statistic;
    *statistic = (SpecStatistic){STATISTIC_QUANTILES,
                                 .relative_error = get_StatApproxQuantile_relative_error(message)};
    Str packed = get_StatApproxQuantile_probabilities(message);
    if (packed.length % sizeof(double) != 0 || !(statistic->relative_error >= 0))
        return raise_invalid_plan(translator, "the arguments of approxQuantile are malformed");
    statistic->probabilities.items = arena_copy(translator->arena, packed.data, packed.length);
    statistic->probabilities.count = packed.length / sizeof(double);
    (*out)->exprs = columns_named(translator->arena, get_StatApproxQuantile_cols(message));
    return OK;
}

// ---- Those that are other relations put together

static SpecExpr *category_of(Arena *arena, const char *column) {
    return spec_operator(arena, "coalesce",
                         EXPRS(spec_cast(arena, column_named(arena, column), &type_string),
                               spec_string(arena, "null")));
}

// A pivot that counts, with zero where there is no row.
Status translate_crosstab(Translator *translator, Proto *crosstab, Spec **out) {
    Arena *arena = translator->arena;
    const char *down = get_StatCrosstab_col1(crosstab), *across = get_StatCrosstab_col2(crosstab);
    Spec *pivot;
    TRY(translate_above(translator, SPEC_PIVOT, get_StatCrosstab_input(crosstab), &pivot));
    pivot->pivot = (SpecPivot){
        .has_keys = true,
        .keys = EXPRS(spec_alias(arena, category_of(arena, down),
                                 arena_printf(arena, "%s_%s", down, across))),
        .column = spec_operator(arena, "replace",
                                EXPRS(category_of(arena, across), spec_string(arena, "`"))),
        .aggregates = EXPRS(spec_operator(arena, "count", EXPRS(spec_int(arena, 1)))),
    };
    *out = spec_unary(arena, SPEC_FILL_NULLS, pivot, EXPRS(spec_int(arena, 0)));
    return OK;
}

// A filter that draws a number for every row, and compares it with the fraction of its stratum.
Status translate_sample_by(Translator *translator, Proto *sample, Spec **out) {
    Arena *arena = translator->arena;
    TRY(translate_above(translator, SPEC_FILTER, get_StatSampleBy_input(sample), out));
    SpecExpr *column;
    TRY(translate_expression(translator, get_StatSampleBy_col(sample), &column));
    SpecExprList branches = {0}, seed = {0};
    ProtoList strata = get_StatSampleBy_fractions(sample);
    FOR_EACH (stratum, strata) {
        SpecExpr *value;
        TRY(translate_literal(translator, get_Fraction_stratum(*stratum), &value));
        double fraction = get_Fraction_fraction(*stratum);
        if (!(fraction >= 0 && fraction <= 1))
            return raise_as(translator->ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                            "A fraction to sample is %g, and must be between 0 and 1.", fraction);
        list_extend(arena, &branches,
                    EXPRS(spec_operator(arena, "<=>", EXPRS(column, value)),
                          spec_literal(arena, literal_double(arena, &type_double, fraction))));
    }
    if (proto_has(sample, StatSampleBy_seed))
        seed = EXPRS(spec_literal(
            arena, literal_integer(arena, &type_bigint, get_StatSampleBy_seed(sample))));
    SpecExpr *limit =
        branches.count > 0 ? spec_expr_new(arena, SPEC_EXPR_CASE, branches) : spec_int(arena, 0);
    (*out)->exprs =
        EXPRS(spec_operator(arena, "<", EXPRS(spec_operator(arena, "rand", seed), limit)));
    return OK;
}

Status translate_frequent_items(Translator *translator, Proto *message, Spec **out) {
    Arena *arena = translator->arena;
    TRY(translate_above(translator, SPEC_PROJECT, get_StatFreqItems_input(message), out));
    double share =
        proto_has(message, StatFreqItems_support) ? get_StatFreqItems_support(message) : 0.01;
    SpecExpr *support = spec_literal(arena, literal_double(arena, &type_double, share));
    NameList names = get_StatFreqItems_cols(message);
    FOR_EACH (name, names)
        list_push(arena, &(*out)->exprs,
                  spec_alias(arena,
                             spec_operator(arena, "frequent_items",
                                           EXPRS(column_named(arena, *name), support)),
                             arena_printf(arena, "%s_freqItems", *name)));
    return OK;
}
