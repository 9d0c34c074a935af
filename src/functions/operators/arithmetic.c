// The arithmetic operators on numbers: Spark's rules for the types of their operands and results.
#include "base/settings.h"
#include "functions/operators/arithmetic_kernels.h"
#include "functions/operators/operands.h"
#include "types/decimal.h"

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, QUOTIENT, REMAINDER, PMOD, NEGATE, ABS } Operation;

// Each operation's entry for calls that cannot raise. The `variant` of a public entry points here.
#define INFALLIBLE(name, role_, kernel_)                                                           \
    {                                                                                              \
        .names = name, .flags = NEVER_FAILS | TAKES_NARROW | INTERNAL, .role = role_,              \
        .kernel = kernel_                                                                          \
    }

static const Function infallible[] = {
    [ADD] = INFALLIBLE("+", ROLE_ADD, add_numbers),
    [SUBTRACT] = INFALLIBLE("-", ROLE_SUBTRACT, subtract_numbers),
    [MULTIPLY] = INFALLIBLE("*", ROLE_MULTIPLY, multiply_numbers),
    [DIVIDE] = INFALLIBLE("/", ROLE_DIVIDE, divide_numbers),
    [QUOTIENT] = INFALLIBLE("div", ROLE_NONE, quotient_numbers),
    [REMAINDER] = INFALLIBLE("%", ROLE_NONE, remainder_numbers),
    [PMOD] = INFALLIBLE("pmod", ROLE_NONE, pmod_numbers),
    [NEGATE] = INFALLIBLE("negative", ROLE_NONE, negate_numbers),
    [ABS] = INFALLIBLE("abs", ROLE_NONE, abs_numbers),
};

static Operation operation_of(const Binding *binding) {
    return (Operation)((const Function *)binding->function->variant - infallible);
}

static Status finish_binding(Binding *binding, bool can_fail) {
    if (!can_fail || binding->mode != MODE_ANSI)
        binding->function = binding->function->variant;
    return OK;
}

// ---- Decimals

typedef struct {
    int precision, scale;
} Digits;

static Digits quotient_digits(const Type *a, const Type *b, bool may_lose) {
    int whole = a->precision - a->scale + b->scale, scale = MAX(6, a->scale + b->precision + 1);
    if (may_lose)
        return (Digits){whole + scale, scale};
    whole = MIN(whole, DECIMAL_MAX_PRECISION);
    scale = MIN(scale, DECIMAL_MAX_PRECISION);
    int excess = whole + scale - DECIMAL_MAX_PRECISION;
    return excess > 0 ? (Digits){DECIMAL_MAX_PRECISION, scale - (excess / 2 + 1)}
                      : (Digits){whole + scale, scale};
}

// What the result needs, which may be more than a decimal has.
static Digits result_digits(Operation operation, const Type *a, const Type *b, bool may_lose) {
    int a_whole = a->precision - a->scale, b_whole = b->precision - b->scale;
    int scale = MAX(a->scale, b->scale);
    switch (operation) {
    case ADD:
    case SUBTRACT: return (Digits){MAX(a_whole, b_whole) + scale + 1, scale};
    case MULTIPLY: return (Digits){a->precision + b->precision + 1, a->scale + b->scale};
    case DIVIDE: return quotient_digits(a, b, may_lose);
    default: return (Digits){MIN(a_whole, b_whole) + scale, scale};
    }
}

// A constant that is added is given the other operand's scale now, rather than in every batch.
static void align_constants(Binding *binding, int scale) {
    for (Argument *argument = binding->arguments; argument < binding->arguments + 2; argument++) {
        int precision = argument->type->precision - argument->type->scale + scale;
        if (argument->foldable && precision <= DECIMAL_MAX_PRECISION)
            argument->type = type_decimal(binding->ctx->arena, precision, scale);
    }
}

static Status bind_decimals(Binding *binding, const Type *common) {
    Ctx *ctx = binding->ctx;
    for (size_t i = 0; i < 2; i++) {
        const Type *type = common;
        if (binding->arguments[i].given->kind != TYPE_VOID)
            TRY(operand_decimal_type(binding, i, &type));
        binding->arguments[i].type = type;
    }
    Operation operation = operation_of(binding);
    if (operation == QUOTIENT)
        return finish_binding(binding, true);
    bool may_lose = setting_flag(ctx, "spark.sql.decimalOperations.allowPrecisionLoss");
    Digits digits =
        result_digits(operation, binding->arguments[0].type, binding->arguments[1].type, may_lose);
    binding->result = may_lose ? decimal_type_adjusted(ctx->arena, digits.precision, digits.scale)
                               : decimal_type_bounded(ctx->arena, digits.precision, digits.scale);
    binding->nullable |= binding->mode != MODE_ANSI;
    if (operation == ADD || operation == SUBTRACT)
        align_constants(binding, digits.scale);
    return finish_binding(binding, operation >= DIVIDE || digits.precision > DECIMAL_MAX_PRECISION);
}

// ---- Binding

static Status has_positive_divisor(Binding *binding, bool *out) {
    const Vector *divisor;
    *out = binding->arguments[1].literal && type_is_numeric(binding->arguments[1].given);
    if (!*out)
        return OK;
    TRY(binding_constant(binding, 1, &divisor));
    *out = vector_is_valid(divisor, 0) &&
           (type_is_floating(divisor->type) ? vector_double(divisor, 0) > 0
                                            : vector_integer(divisor, 0) > 0);
    return OK;
}

static Status bind_binary(Binding *binding) {
    Operation operation = operation_of(binding);
    const Type *type;
    TRY(operands_arithmetic_type(binding, &type));
    if (type->kind == TYPE_VOID)
        type = operation == QUOTIENT ? &type_bigint : &type_double;
    if (!type_is_numeric(type))
        return raise_operand_type(binding, type, "numbers");
    if (operation == QUOTIENT && type_is_floating(type)) // Spark widens only integers for `div`
        return type_is_integral(binding->arguments[0].given) ||
                       type_is_integral(binding->arguments[1].given)
                   ? raise_operands_differ(binding)
                   : raise_operand_type(binding, type, "integers or decimals");
    if (type->kind == TYPE_DECIMAL &&
        (operation != DIVIDE || binding->arguments[0].given->kind != TYPE_VOID))
        return bind_decimals(binding, type);
    bool safe = type_is_floating(type);
    if (operation >= DIVIDE)
        TRY(has_positive_divisor(binding, &safe));
    binding->result = operation == DIVIDE     ? &type_double
                      : operation == QUOTIENT ? &type_bigint
                                              : type;
    operands_cast(binding, binding->result);
    return finish_binding(binding, !safe);
}

static Status bind_unary(Binding *binding) {
    const Type *type = binding->arguments[0].given;
    if (type->kind == TYPE_VOID || type->kind == TYPE_STRING)
        type = &type_double;
    if (!type_is_numeric(type))
        return raise_operand_type(binding, type, "a number or an interval");
    binding->result = binding->arguments[0].type = type;
    return finish_binding(binding, type_is_integral(type));
}

static Status identity(Call *call) {
    call->result = (Vector *)call->arguments[0];
    return OK;
}

// ---- The table. Calls with a date, a time or an interval belong to the date-time functions.

#define BINARY(operation, result)                                                                  \
    .signature = "(expr1 non_temporal, expr2 non_temporal) -> " result, .bind = bind_binary,       \
    .variant = &infallible[operation]
#define UNARY(operation)                                                                           \
    .signature = "(expr non_temporal) -> ?", .flags = TAKES_NARROW, .bind = bind_unary,            \
    .variant = &infallible[operation]

const Function arithmetic_functions[] = {
    {.names = "+",
     BINARY(ADD, "?"),
     .flags = TAKES_NARROW,
     .role = ROLE_ADD,
     .kernel = add_numbers,
     .label = "($1 + $2)",
     .doc = "The sum of the two.",
     .example = {"19 + 0.5", "19.5"}},
    {.names = "-",
     BINARY(SUBTRACT, "?"),
     .flags = TAKES_NARROW,
     .role = ROLE_SUBTRACT,
     .kernel = subtract_numbers,
     .label = "($1 - $2)",
     .doc = "`expr1` less `expr2`; before one operand, its opposite.",
     .example = {"4 - 9", "-5"}},
    {.names = "*",
     BINARY(MULTIPLY, "?"),
     .flags = TAKES_NARROW,
     .role = ROLE_MULTIPLY,
     .kernel = multiply_numbers,
     .label = "($1 * $2)",
     .doc = "The product of the two.",
     .example = {"1.5 * 1.5", "2.25"}},
    {.names = "/",
     BINARY(DIVIDE, "?"),
     .flags = TAKES_NARROW | ALWAYS_NULLABLE,
     .role = ROLE_DIVIDE,
     .kernel = divide_numbers,
     .label = "($1 / $2)",
     .doc = "`expr1` divided by `expr2`. Integers give a DOUBLE.",
     .example = {"7 / 4", "1.75"}},
    {.names = "div",
     BINARY(QUOTIENT, "bigint"),
     .flags = TAKES_NARROW | ALWAYS_NULLABLE,
     .kernel = quotient_numbers,
     .label = "($1 div $2)",
     .doc = "The whole part of `expr1 / expr2`.",
     .example = {"-7 div 2", "-3"}},
    {.names = "%",
     BINARY(REMAINDER, "?"),
     .flags = TAKES_NARROW | ALWAYS_NULLABLE,
     .kernel = remainder_numbers,
     .label = "($1 % $2)",
     .doc = "The remainder of `expr1 / expr2`, with the sign of `expr1`.",
     .example = {"-7 % 4", "-3"}},
    {.names = "mod",
     BINARY(REMAINDER, "?"),
     .flags = TAKES_NARROW | ALWAYS_NULLABLE,
     .kernel = remainder_numbers,
     .doc = "The function form of `%`.",
     .example = {"mod(7.5, 2)", "1.5"}},
    {.names = "pmod",
     BINARY(PMOD, "?"),
     .flags = TAKES_NARROW | ALWAYS_NULLABLE,
     .kernel = pmod_numbers,
     .doc = "The remainder of `expr1 / expr2`, never negative for a positive `expr2`.",
     .example = {"pmod(-7, 4)", "1"}},
    {.names = "try_add",
     BINARY(ADD, "?"),
     .flags = TAKES_NARROW | TRY_MODE,
     .kernel = add_numbers,
     .doc = "`expr1 + expr2`, or NULL on overflow.",
     .example = {"try_add(100Y, 100Y) IS NULL", "true"}},
    {.names = "try_subtract",
     BINARY(SUBTRACT, "?"),
     .flags = TAKES_NARROW | TRY_MODE,
     .kernel = subtract_numbers,
     .doc = "`expr1 - expr2`, or NULL on overflow.",
     .example = {"try_subtract(-100Y, 100Y) IS NULL", "true"}},
    {.names = "try_multiply",
     BINARY(MULTIPLY, "?"),
     .flags = TAKES_NARROW | TRY_MODE,
     .kernel = multiply_numbers,
     .doc = "`expr1 * expr2`, or NULL on overflow.",
     .example = {"try_multiply(65536, 65536) IS NULL", "true"}},
    {.names = "try_divide",
     BINARY(DIVIDE, "?"),
     .flags = TAKES_NARROW | TRY_MODE,
     .kernel = divide_numbers,
     .doc = "`expr1 / expr2`, or NULL on overflow or when `expr2` is zero.",
     .example = {"try_divide(9, 0) IS NULL", "true"}},
    {.names = "try_mod",
     BINARY(REMAINDER, "?"),
     .flags = TAKES_NARROW | TRY_MODE,
     .kernel = remainder_numbers,
     .doc = "`expr1 % expr2`, or NULL when `expr2` is zero.",
     .example = {"try_mod(9, 0) IS NULL", "true"}},
    {.names = "-", UNARY(NEGATE), .kernel = negate_numbers, .label = "(- $1)"},
    {.names = "negative",
     UNARY(NEGATE),
     .kernel = negate_numbers,
     .doc = "The opposite of `expr`.",
     .example = {"negative(2.5)", "-2.5"}},
    {.names = "abs",
     UNARY(ABS),
     .kernel = abs_numbers,
     .doc = "`expr` without its sign.",
     .example = {"abs(-2.5)", "2.5"}},
    {.names = "positive +",
     .signature = "(expr numeric|any_interval) -> $1",
     .flags = NEVER_FAILS | TAKES_NARROW,
     .kernel = identity,
     .label = "(+ $1)",
     .doc = "`expr` as it is.",
     .example = {"positive(-4)", "-4"}},
    {0},
};
