// DataFrame.summary and describe, and cov, corr and approxQuantile. Each is one aggregate.
#include "analyzer/relations.h"
#include "analyzer/select/select.h"
#include "types/number_text.h"

static Expr *double_literal(Ctx *ctx, double value) {
    return expr_literal(ctx, literal_double(ctx->arena, &type_double, value));
}

static Status finish_aggregate(Select *select, Resolved **out) {
    Ctx *ctx = select->scope.ctx;
    TRY(aggregation_build(ctx, &select->aggregation, (ExprList){0}, NULL));
    TRY(select_finish(select, NULL, out));
    resolved_seal(*out);
    return OK;
}

// ---- summary

// How to compute a statistic of `value`, which is `number` where it must be one.
typedef struct {
    const char *sql;
    double fraction; // of a percentile
    bool is_percentile;
} Formula;

static Status find_formula(Ctx *ctx, const char *statistic, Formula *out) {
    static const char *const formulas[][2] = {
        {"count", "count(value)"},
        {"count_distinct", "count(DISTINCT value)"},
        {"approx_count_distinct", "approx_count_distinct(value)"},
        {"mean", "avg(number)"},
        {"stddev", "stddev_samp(number)"},
        {"min", "min(value)"},
        {"max", "max(value)"},
    };
    *out = (Formula){0};
    for (size_t i = 0; i < COUNT_OF(formulas); i++)
        if (name_equal_ignoring_case(statistic, formulas[i][0]))
            out->sql = formulas[i][1];
    Str text = str_of(statistic);
    double percent;
    if (str_ends_with(text, STR("%")) &&
        double_parse(str_slice(text, 0, text.length - 1), &percent) && percent >= 0 &&
        percent <= 100)
        *out = (Formula){"approx_percentile(number, fraction)", percent / 100, true};
    return out->sql
               ? OK
               : raise_as(
                     ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNRECOGNIZED_STATISTIC,
                     "'%s' is not a statistic. There are count, count_distinct, "
                     "approx_count_distinct, mean, stddev, min, max and percentiles such as 25%%.",
                     statistic);
}

// Spark's percentile of a decimal has the digits of a DOUBLE, written without an exponent: 2.50 is
// 2.5, 7 is 7.0, and 0.0001 is 0.00010 since the DOUBLE is 1.0E-4.
static Status print_with_double_digits(const Scope *scope, Expr **decimal) {
    return resolve_template(
        scope,
        "IF(contains(string(double(value)), 'E'), "
        "regexp_replace(regexp_replace(string(value), '([.][0-9]*[1-9])0+$|[.]0+$', '$1'), "
        "'^(-?0[.]000+[1-9])$', '$10'), string(double(value)))",
        LIST_OF(scope->ctx->arena, NamedList, {*decimal, "value"}), decimal);
}

static Status add_cell(Select *select, Formula formula, Column column) {
    Ctx *ctx = select->scope.ctx;
    Expr *value = expr_column(ctx, column), *number = value, *cell;
    if (column.type->kind == TYPE_STRING)
        TRY(build_cast(ctx, value, &type_double, MODE_TRY, &number));
    NamedList arguments = LIST_OF(ctx->arena, NamedList, {value, "value"}, {number, "number"},
                                  {double_literal(ctx, formula.fraction), "fraction"});
    TRY(resolve_template(&select->scope, formula.sql, arguments, &cell));
    if (formula.is_percentile && column.type->kind == TYPE_DECIMAL)
        TRY(print_with_double_digits(&select->scope, &cell));
    TRY(build_cast(ctx, cell, &type_string, MODE_ANSI, &cell));
    select_add_named(select, (Named){cell, column.name});
    return OK;
}

// The cells are computed side by side in one row, which is then cut into one for each statistic.
Status analyze_summary(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input, *cells;
    TRY(analyze(analyzer, spec_input(spec), &input));
    ColumnList columns = {0},
               output = LIST_OF(ctx->arena, ColumnList, column_new("summary", &type_string, true));
    FOR_EACH (attribute, input->attributes) {
        Column column = (*attribute)->column;
        if (!type_is_numeric(column.type) && column.type->kind != TYPE_STRING)
            continue;
        list_push(ctx->arena, &columns, column);
        list_push(ctx->arena, &output, column_new(column.name, &type_string, true));
    }
    Select *select = select_new(analyzer, input);
    FOR_EACH (statistic, spec->names) {
        Formula formula;
        TRY(find_formula(ctx, *statistic, &formula));
        select_add_named(select, (Named){build_string(ctx, *statistic), "summary"});
        FOR_EACH (column, columns)
            TRY(add_cell(select, formula, *column));
    }
    TRY(finish_aggregate(select, &cells));
    Plan *row = resolved_plan(ctx, cells);
    *out = resolved_new(ctx, plan_expand(ctx, row, exprs_of_columns(ctx, row->output), output));
    return OK;
}

// ---- cov, corr and approxQuantile

static Status build_quantiles(const Scope *scope, const SpecStatistic *spec, ExprList columns,
                              Expr **out) {
    Ctx *ctx = scope->ctx;
    ExprList fractions = {0}, results = {0};
    FOR_EACH (probability, spec->probabilities)
        list_push(ctx->arena, &fractions, double_literal(ctx, *probability));
    Expr *wanted;
    TRY(build_call(scope->analyzer, "array", fractions, &wanted));
    double accuracy =
        spec->relative_error > 1.0 / INT32_MAX ? 1 / MIN(spec->relative_error, 1) : INT32_MAX;
    FOR_EACH (column, columns) {
        NamedList arguments =
            LIST_OF(ctx->arena, NamedList, {*column, "value"}, {wanted, "fractions"},
                    {expr_integer(ctx, &type_int, (int64_t)accuracy), "accuracy"});
        Expr *result;
        TRY(resolve_template(scope,
                             "coalesce(approx_percentile(double(value), fractions, accuracy) "
                             "FILTER (WHERE NOT isnan(double(value))), array())",
                             arguments, &result));
        list_push(ctx->arena, &results, result);
    }
    return build_call(scope->analyzer, "array", results, out);
}

Status analyze_statistic(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    // NULL counts as zero in the first two.
    static const struct {
        const char *name, *sql;
    } statistics[] = {
        [STATISTIC_COVARIANCE] = {"cov",
                                  "nvl(covar_samp(nvl(double(x), 0D), nvl(double(y), 0D)), 0D)"},
        [STATISTIC_CORRELATION] =
            {"corr", "nvl(corr(nvl(double(x), 0D), nvl(double(y), 0D)), double('NaN'))"},
        [STATISTIC_QUANTILES] = {"approx_quantile"},
    };
    Ctx *ctx = analyzer->ctx;
    const char *name = statistics[spec->statistic.kind].name,
               *sql = statistics[spec->statistic.kind].sql;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Select *select = select_new(analyzer, input);
    ExprList columns = {0};
    TRY(resolve_list(&select->scope, spec->exprs, &columns));
    FOR_EACH (column, columns)
        if (!type_is_numeric((*column)->type))
            return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                            "%s needs numbers, and `%s` has the type %s.", name, (*column)->label,
                            type_sql(ctx->arena, (*column)->type));
    Expr *result;
    if (sql)
        TRY(resolve_template(
            &select->scope, sql,
            LIST_OF(ctx->arena, NamedList, {columns.items[0], "x"}, {columns.items[1], "y"}),
            &result));
    else
        TRY(build_quantiles(&select->scope, &spec->statistic, columns, &result));
    select_add_named(select, (Named){result, name});
    return finish_aggregate(select, out);
}
