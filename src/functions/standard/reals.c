// Substrait's functions of floating-point numbers. A FLOAT stays one.
#include "functions/standard/options.h"

typedef struct {
    double (*unary)(double);
    double (*binary)(double, double);
    bool is_logarithm; // an infinity from finite arguments is then the logarithm of zero
} RealFunction;

static bool put_log_of_zero(Row row, double result) {
    if (row_chose(row, OPTION_LOG_ZERO, CHOICE_ERROR))
        return row_raise(row, E_INVALID_PARAMETER_VALUE, "Zero has no logarithm.");
    return put_real(row, row_chose(row, OPTION_LOG_ZERO, CHOICE_NAN) ? NAN : result);
}

INLINE bool apply_row(Row row) {
    const RealFunction *function = row.call->function->variant;
    double x = arg_real(row, 0), y = function->binary ? arg_real(row, 1) : x;
    double result = function->binary ? function->binary(x, y) : function->unary(x);
    if (unlikely(isnan(result)) && !isnan(x) && !isnan(y))
        return put_domain_error(row, CHOICE_NAN);
    if (function->is_logarithm && unlikely(isinf(result)) && y <= 0)
        return put_log_of_zero(row, result);
    return put_real(row, result);
}

// The extension's IEEE is not IEEE 754, which gives what it calls LIMIT. That is the default.
INLINE bool divide_row(Row row) {
    double x = arg_real(row, 0), y = arg_real(row, 1), quotient = x / y;
    switch (y == 0 ? call_choice(row.call, OPTION_DIVISION_BY_ZERO) : NO_CHOICE) {
    case CHOICE_ERROR: return row_raise(row, E_DIVIDE_BY_ZERO, "Division by zero.");
    case CHOICE_NULL: return put_null(row);
    case CHOICE_IEEE:
    case CHOICE_NAN: return put_real(row, isinf(x) ? x : NAN);
    default: return isnan(quotient) ? put_domain_error(row, CHOICE_NAN) : put_real(row, quotient);
    }
}

INLINE bool is_nan_row(Row row) { return put_bool(row, isnan(arg_real(row, 0))); }
INLINE bool is_finite_row(Row row) { return put_bool(row, isfinite(arg_real(row, 0))); }
INLINE bool is_infinite_row(Row row) { return put_bool(row, isinf(arg_real(row, 0)) != 0); }

INLINE Status map_floating(Call *call, RowFunction *function) {
    return call->types[0]->layout == LAYOUT_FLOAT ? map_shaped(call, function, SHAPE_FLOAT)
                                                  : map_shaped(call, function, SHAPE_DOUBLE);
}

KERNEL(apply, map_floating, apply_row)
KERNEL(divide, map_floating, divide_row)
KERNEL(is_nan, map_reals, is_nan_row)
KERNEL(is_finite, map_reals, is_finite_row)
KERNEL(is_infinite, map_reals, is_infinite_row)

static double radians(double angle) { return angle * (M_PI / 180); }
static double degrees(double angle) { return angle * (180 / M_PI); }
static double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

static double log_to_base(double base, double x) {
    return base == 10 ? log10(x) : base == 2 ? log2(x) : log(x) / log(base);
}

// Any other number is computed as a DOUBLE.
static Status bind_reals(Binding *binding) {
    TRY(bind_options(binding));
    const Type *type = &type_float;
    for (size_t i = 0; i < binding->count; i++)
        type = binding->arguments[i].given->kind == TYPE_FLOAT ? type : &type_double;
    for (size_t i = 0; i < binding->count; i++)
        binding->arguments[i].type = type;
    binding->result = type;
    Choice choice = ((const Options *)binding->data)->choices[OPTION_DOMAIN_ERROR];
    binding->nullable |= choice == CHOICE_NULL || choice == CHOICE_NONE;
    return OK;
}

#define REAL(name, parameters, ...)                                                                \
    {                                                                                              \
        STANDARD(name, parameters, "?", 0), .bind = bind_reals, .kernel = apply,                   \
                                            .variant = &(const RealFunction){__VA_ARGS__},         \
    }
#define UNARY(name, ...) REAL(name, "x strict numeric", __VA_ARGS__)
#define BINARY(name, ...) REAL(name, "x strict numeric, y strict numeric", NULL, __VA_ARGS__)
#define TEST(function)                                                                             \
    {                                                                                              \
        STANDARD(#function, "x floating", "boolean", NEVER_FAILS), .bind = bind_options,           \
                                                                   .kernel = function              \
    }

const Function standard_real_functions[] = {
    UNARY("acos", acos),
    UNARY("acosh", acosh),
    UNARY("asin", asin),
    UNARY("asinh", asinh),
    UNARY("atan", atan),
    UNARY("atanh", atanh),
    UNARY("ceil", ceil),
    UNARY("cos", cos),
    UNARY("cosh", cosh),
    UNARY("degrees", degrees),
    UNARY("exp", exp),
    UNARY("floor", floor),
    UNARY("ln", log, .is_logarithm = true),
    UNARY("log10", log10, .is_logarithm = true),
    UNARY("log1p", log1p, .is_logarithm = true),
    UNARY("log2", log2, .is_logarithm = true),
    UNARY("radians", radians),
    UNARY("sign", sign),
    UNARY("sin", sin),
    UNARY("sinh", sinh),
    UNARY("sqrt", sqrt),
    UNARY("tan", tan),
    UNARY("tanh", tanh),
    BINARY("atan2", atan2),
    BINARY("logb", log_to_base, .is_logarithm = true),
    BINARY("power", pow),
    {STANDARD("divide", "x strict numeric, y strict numeric", "?", ALWAYS_NULLABLE),
     .bind = bind_reals, .kernel = divide},
    TEST(is_finite),
    TEST(is_infinite),
    TEST(is_nan),
    {0},
};
