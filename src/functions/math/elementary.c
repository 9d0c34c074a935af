// Functions of doubles: roots, powers, logarithms and trigonometry.
#include "functions/math/strict_math.h"
#include "functions/row.h"

#include "functions/integer_results.h"
#include <float.h>

// ---- One argument

// An entry's `variant`. The result is NULL at or below `floor`, which is NaN if there is none.
typedef struct {
    double (*function)(double);
    double floor;
} Elementary;

INLINE bool elementary_row(Row row) {
    const Elementary *elementary = row.call->function->variant;
    double x = arg_double(row, 0);
    return x <= elementary->floor ? put_null(row) : put_double(row, elementary->function(x));
}

KERNEL(elementary, map_rows, elementary_row)

// These are Spark's formulas, which are not the most accurate ones.
static double cotangent(double x) { return 1 / tan(x); }
static double secant(double x) { return 1 / cos(x); }
static double cosecant(double x) { return 1 / sin(x); }
static double binary_log(double x) { return strict_log(x) / M_LN2; }
static double area_tanh(double x) { return 0.5 * (strict_log1p(x) - strict_log1p(-x)); }

static double area_cosh(double x) {
    return x >= sqrt(DBL_MAX) ? M_LN2 + strict_log(x) : strict_log(x + sqrt(x * x - 1));
}

static double area_sinh(double x) {
    return fabs(x) >= sqrt(DBL_MAX) ? copysign(M_LN2 + strict_log(fabs(x)), x)
                                    : strict_log(x + sqrt(x * x + 1));
}

INLINE bool sqrt_row(Row row) { return put_double(row, sqrt(arg_double(row, 0))); }
INLINE bool degrees_row(Row row) { return put_double(row, arg_double(row, 0) * (180 / M_PI)); }
INLINE bool radians_row(Row row) { return put_double(row, arg_double(row, 0) * (M_PI / 180)); }

INLINE bool sign_row(Row row) {
    double x = arg_double(row, 0);
    return put_double(row, x > 0 ? 1 : x < 0 ? -1 : x);
}

INLINE bool interval_sign_row(Row row) { return put_double(row, COMPARE(arg_int(row, 0), 0)); }

SIMD_KERNEL(square_root, map_dense, sqrt_row, SHAPE_DOUBLE)
KERNEL(degrees, map_dense, degrees_row, SHAPE_DOUBLE)
KERNEL(radians, map_dense, radians_row, SHAPE_DOUBLE)
KERNEL(real_sign, map_dense, sign_row, SHAPE_DOUBLE)
KERNEL(interval_sign, map_ints, interval_sign_row)

static Status sign(Call *call) {
    return call->types[0]->kind == TYPE_DOUBLE ? real_sign(call) : interval_sign(call);
}

INLINE bool factorial_row(Row row) {
    int64_t n = arg_int32(row, 0), product = 1;
    if (n < 0 || n > 20)
        return put_null(row);
    while (n > 1)
        product *= n--;
    return put_int64(row, product);
}

KERNEL(factorial, map_rows, factorial_row)

// ---- Several arguments

INLINE bool power_row(Row row) {
    return put_double(row, strict_pow(arg_double(row, 0), arg_double(row, 1)));
}
INLINE bool hypot_row(Row row) {
    return put_double(row, strict_hypot(arg_double(row, 0), arg_double(row, 1)));
}

INLINE bool atan2_row(Row row) { // adding zero makes -0.0 positive
    return put_double(row, strict_atan2(arg_double(row, 0) + 0.0, arg_double(row, 1) + 0.0));
}

INLINE bool logarithm_row(Row row) {
    double base = arg_double(row, 0), x = arg_double(row, 1);
    return base <= 0 || x <= 0 ? put_null(row) : put_double(row, strict_log(x) / strict_log(base));
}

KERNEL(power, map_rows, power_row)
KERNEL(hypotenuse, map_rows, hypot_row)
KERNEL(angle, map_rows, atan2_row)
KERNEL(logarithm, map_rows, logarithm_row)

INLINE double arg_measure(Row row, size_t at) {
    return row.shape == SHAPE_DOUBLE ? arg_double(row, at) : (double)arg_int(row, at);
}

INLINE bool width_bucket_row(Row row) {
    double value = arg_measure(row, 0), from = arg_measure(row, 1), to = arg_measure(row, 2);
    int64_t buckets = arg_int64(row, 3);
    if (buckets <= 0 || buckets == INT64_MAX || isnan(value) || from == to || !isfinite(from) ||
        !isfinite(to))
        return put_null(row);
    if (from < to ? value < from : value > from)
        return put_int64(row, 0);
    if (from < to ? value >= to : value <= to)
        return put_int64(row, buckets + 1);
    double place = (double)buckets * fabs(value - from) / fabs(to - from);
    return put_int64(row, (int64_t)((uint64_t)double_to_long(place) + 1));
}

static Status width_bucket(Call *call) {
    switch (call->types[0]->layout) {
    case LAYOUT_INT32: return map_shaped(call, width_bucket_row, SHAPE_INT32);
    case LAYOUT_INT64: return map_shaped(call, width_bucket_row, SHAPE_INT64);
    default: return map_shaped(call, width_bucket_row, SHAPE_DOUBLE);
    }
}

static Status bind_constant(Binding *binding) {
    binding->value = literal_double(binding->ctx->arena, &type_double,
                                    *(const double *)binding->function->variant);
    return OK;
}

// ---- The table

enum { PURE = NEVER_FAILS | ALWAYS_NULLABLE };

#define OF_DOUBLE(name, label_, kernel_)                                                           \
    .names = name, .signature = "(expr double) -> double", .flags = PURE, .kernel = kernel_,       \
    .label = label_
#define ABOVE(floor, name, label, function)                                                        \
    OF_DOUBLE(name, label, elementary), .variant = &(const Elementary) { function, floor }
#define TOTAL(name, label, function) ABOVE(NAN, name, label, function)

const Function elementary_functions[] = {
    {.names = "e",
     .signature = "() -> double",
     .bind = bind_constant,
     .variant = &(const double){M_E},
     .label = "E()",
     .doc = "The base of natural logarithms.",
     .example = {"round(e(), 3)", "2.718"}},
    {.names = "pi",
     .signature = "() -> double",
     .bind = bind_constant,
     .variant = &(const double){M_PI},
     .label = "PI()",
     .doc = "A circle's circumference over its diameter.",
     .example = {"round(pi(), 4)", "3.1416"}},
    {OF_DOUBLE("sqrt", "SQRT($1)", square_root),
     .doc = "The square root; NaN for a negative number.", .example = {"sqrt(2.25)", "1.5"}},
    {TOTAL("cbrt", "CBRT($1)", strict_cbrt), .doc = "The cube root.",
     .example = {"cbrt(-125)", "-5.0"}},
    {TOTAL("exp", "EXP($1)", strict_exp), .doc = "e to the power of `expr`.",
     .example = {"exp(2)", "7.38905609893065"}},
    {TOTAL("expm1", "EXPM1($1)", strict_expm1), .doc = "`exp(expr) - 1`, accurate near zero.",
     .example = {"expm1(1e-20)", "1.0E-20"}},
    {ABOVE(0, "ln", NULL, strict_log),
     .doc = "The natural logarithm; NULL unless `expr` is positive.",
     .example = {"ln(e())", "1.0"}},
    {.names = "log",
     .signature = "(base double, expr double) -> double",
     .flags = PURE,
     .kernel = logarithm,
     .label = "LOG($*)",
     .doc = "The logarithm to `base`, or else the natural one; NULL unless both are positive.",
     .example = {"log(2, 1024)", "10.0"}},
    {ABOVE(0, "log", "LOG(E(), $1)", strict_log)},
    {ABOVE(0, "log2", "LOG2($1)", binary_log),
     .doc = "The logarithm to base 2; NULL unless `expr` is positive.",
     .example = {"log2(0.25)", "-2.0"}},
    {ABOVE(0, "log10", "LOG10($1)", strict_log10),
     .doc = "The logarithm to base 10; NULL unless `expr` is positive.",
     .example = {"log10(1000)", "3.0"}},
    {ABOVE(-1, "log1p", "LOG1P($1)", strict_log1p), .doc = "`ln(1 + expr)`, accurate near zero.",
     .example = {"log1p(1e-20)", "1.0E-20"}},
    {.names = "pow",
     .signature = "(base double, exponent double) -> double",
     .flags = NEVER_FAILS,
     .kernel = power,
     .doc = "`base` to the power of `exponent`.",
     .example = {"pow(3, 4)", "81.0"}},
    {.names = "power",
     .signature = "(base double, exponent double) -> double",
     .flags = NEVER_FAILS,
     .kernel = power,
     .label = "POWER($*)",
     .doc = "The same as `pow`.",
     .example = {"power(16, -0.5)", "0.25"}},
    {.names = "hypot",
     .signature = "(x double, y double) -> double",
     .flags = NEVER_FAILS,
     .kernel = hypotenuse,
     .label = "HYPOT($*)",
     .doc = "The distance of the point (`x`, `y`) from the origin.",
     .example = {"hypot(5, 12)", "13.0"}},
    {TOTAL("sin", "SIN($1)", sin), .doc = "The sine of an angle in radians.",
     .example = {"sin(pi() / 2)", "1.0"}},
    {TOTAL("cos", "COS($1)", cos), .doc = "The cosine of an angle in radians.",
     .example = {"cos(pi())", "-1.0"}},
    {TOTAL("tan", "TAN($1)", tan), .doc = "The tangent of an angle in radians.",
     .example = {"round(tan(1), 4)", "1.5574"}},
    {TOTAL("cot", "COT($1)", cotangent), .doc = "`1 / tan(expr)`.",
     .example = {"cot(0)", "Infinity"}},
    {TOTAL("sec", "SEC($1)", secant), .doc = "`1 / cos(expr)`.", .example = {"sec(pi())", "-1.0"}},
    {TOTAL("csc", "CSC($1)", cosecant), .doc = "`1 / sin(expr)`.",
     .example = {"csc(pi() / 2)", "1.0"}},
    {TOTAL("asin", "ASIN($1)", strict_asin), .doc = "The angle, in radians, whose sine is `expr`.",
     .example = {"degrees(asin(1))", "90.0"}},
    {TOTAL("acos", "ACOS($1)", strict_acos),
     .doc = "The angle, in radians, whose cosine is `expr`.",
     .example = {"degrees(acos(-1))", "180.0"}},
    {TOTAL("atan", "ATAN($1)", strict_atan),
     .doc = "The angle, in radians, whose tangent is `expr`.",
     .example = {"degrees(atan(1))", "45.0"}},
    {.names = "atan2",
     .signature = "(y double, x double) -> double",
     .flags = NEVER_FAILS,
     .kernel = angle,
     .label = "ATAN2($*)",
     .doc = "The angle, in radians, from the x axis to the point (`x`, `y`).",
     .example = {"degrees(atan2(1, -1))", "135.0"}},
    {TOTAL("sinh", "SINH($1)", strict_sinh), .doc = "The hyperbolic sine.",
     .example = {"round(sinh(1), 4)", "1.1752"}},
    {TOTAL("cosh", "COSH($1)", strict_cosh), .doc = "The hyperbolic cosine.",
     .example = {"round(cosh(1), 4)", "1.5431"}},
    {TOTAL("tanh", "TANH($1)", strict_tanh), .doc = "The hyperbolic tangent.",
     .example = {"tanh(50)", "1.0"}},
    {TOTAL("asinh", "ASINH($1)", area_sinh), .doc = "The inverse of `sinh`.",
     .example = {"round(asinh(1), 4)", "0.8814"}},
    {TOTAL("acosh", "ACOSH($1)", area_cosh), .doc = "The inverse of `cosh`; NaN below 1.",
     .example = {"round(acosh(2), 3)", "1.317"}},
    {TOTAL("atanh", "ATANH($1)", area_tanh), .doc = "The inverse of `tanh`.",
     .example = {"atanh(1)", "Infinity"}},
    {OF_DOUBLE("degrees", "DEGREES($1)", degrees), .doc = "An angle in radians, as degrees.",
     .example = {"degrees(pi() / 4)", "45.0"}},
    {OF_DOUBLE("radians", "RADIANS($1)", radians), .doc = "An angle in degrees, as radians.",
     .example = {"radians(360) / pi()", "2.0"}},
    {TOTAL("rint", NULL, rint),
     .doc = "The nearest whole number, as a DOUBLE. A tie goes to the even one.",
     .example = {"rint(4.5)", "4.0"}},
    {.names = "sign",
     .signature = "(expr double|year_month|day_time) -> double",
     .flags = PURE,
     .kernel = sign,
     .doc = "-1, 0 or 1, as `expr` is negative, zero or positive.",
     .example = {"sign(-0.3)", "-1.0"}},
    {.names = "signum",
     .signature = "(expr double|year_month|day_time) -> double",
     .flags = PURE,
     .kernel = sign,
     .label = "SIGNUM($1)",
     .doc = "The same as `sign`.",
     .example = {"signum(INTERVAL 3 DAYS)", "1.0"}},
    {.names = "factorial",
     .signature = "(expr int) -> bigint",
     .flags = PURE,
     .kernel = factorial,
     .doc = "The product of the numbers from 1 to `expr`; NULL outside 0 to 20.",
     .example = {"factorial(6)", "720"}},
    {.names = "width_bucket",
     .signature = "(value double, start double, stop double, buckets bigint) -> bigint",
     .flags = PURE,
     .kernel = width_bucket,
     .doc = "Which of `buckets` equal parts of the range holds `value`, from 1. Before the range "
            "it is 0, and after it `buckets + 1`.",
     .example = {"width_bucket(35, 0, 100, 10)", "4"}},
    {.names = "width_bucket",
     .signature = "(value strict year_month, start strict year_month, stop strict year_month, "
                  "buckets bigint) -> bigint",
     .flags = PURE,
     .kernel = width_bucket},
    {.names = "width_bucket",
     .signature = "(value strict day_time, start strict day_time, stop strict day_time, buckets "
                  "bigint) -> bigint",
     .flags = PURE,
     .kernel = width_bucket},
    {0},
};
