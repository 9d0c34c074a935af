// Substrait's arithmetic on integers and decimals.
#include "functions/standard/exact.h"

#include "functions/integer_results.h"
#include "functions/operators/decimal_arithmetic.h"
#include "functions/standard/options.h"
#include "types/decimal.h"

static bool raise_overflow(Row row) {
    return row_raise(row, E_ARITHMETIC_OVERFLOW, "The result of `%s` does not fit in a %s.",
                     row.call->function->names, type_sql(row.call->scratch, row.call->type));
}

INLINE bool raises_on_overflow(const Call *call) {
    Choice choice = call_choice(call, OPTION_OVERFLOW);
    return choice != CHOICE_SILENT && choice != CHOICE_SATURATE;
}

INLINE bool raises_on_zero(const Call *call) {
    Choice choice = call_choice(call, OPTION_DIVISION_BY_ZERO);
    return choice == NO_CHOICE || choice == CHOICE_ERROR;
}

static bool divide_by_zero(Row row) {
    return raises_on_zero(row.call) ? row_raise(row, E_DIVIDE_BY_ZERO, "Division by zero.")
                                    : put_null(row);
}

// ---- Integers

// `wrapped` has the low bits of a result that is too large.
static bool put_overflowed(Row row, bool is_negative, uint64_t wrapped) {
    if (raises_on_overflow(row.call))
        return raise_overflow(row);
    int64_t greatest = INT64_MAX >> (64 - 8 * layout_width(row.call->type->layout));
    return put_int(row, row_chose(row, OPTION_OVERFLOW, CHOICE_SILENT) ? (int64_t)wrapped
                        : is_negative                                  ? -greatest - 1
                                                                       : greatest);
}

INLINE bool put_exact(Row row, int128_t value) {
    return likely(value == shape_wrap(row.shape, (uint64_t)value))
               ? put_int(row, (int64_t)value)
               : put_overflowed(row, value < 0, (uint64_t)value);
}

INLINE int128_t arg_wide(Row row, size_t at) { return arg_int(row, at); }

INLINE bool add_row(Row row) { return put_exact(row, arg_wide(row, 0) + arg_int(row, 1)); }
INLINE bool subtract_row(Row row) { return put_exact(row, arg_wide(row, 0) - arg_int(row, 1)); }
INLINE bool multiply_row(Row row) { return put_exact(row, arg_wide(row, 0) * arg_int(row, 1)); }
INLINE bool negate_row(Row row) { return put_exact(row, -arg_wide(row, 0)); }
INLINE bool abs_row(Row row) { return put_exact(row, MAX(arg_wide(row, 0), -arg_wide(row, 0))); }
INLINE bool sign_row(Row row) { return put_int(row, COMPARE(arg_int(row, 0), 0)); }

INLINE bool divide_row(Row row) {
    int64_t divisor = arg_int(row, 1);
    return divisor == 0    ? divide_by_zero(row)
           : divisor == -1 ? negate_row(row)
                           : put_int(row, arg_int(row, 0) / divisor);
}

INLINE bool modulus_row(Row row) {
    int64_t divisor = arg_int(row, 1);
    if (divisor == 0)
        return put_domain_error(row, CHOICE_ERROR);
    int64_t rest = divisor == -1 ? 0 : arg_int(row, 0) % divisor;
    bool floors = row_chose(row, OPTION_DIVISION_TYPE, CHOICE_FLOOR);
    return put_int(row, floors && rest != 0 && (rest ^ divisor) < 0 ? rest + divisor : rest);
}

// A negative exponent gives the whole part, as a division does.
static bool power_row(Row row) {
    int64_t base = arg_int64(row, 0), exponent = arg_int64(row, 1), result = 1;
    bool is_negative = base < 0 && exponent % 2 != 0, overflows = false;
    if (exponent < 0 && base == 0)
        return divide_by_zero(row);
    if (exponent < 0)
        return put_int64(row, base < -1 || base > 1 ? 0 : is_negative ? -1 : 1);
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 != 0)
            overflows |= __builtin_mul_overflow(result, base, &result);
        if (exponent > 1)
            overflows |= __builtin_mul_overflow(base, base, &base);
    }
    return overflows ? put_overflowed(row, is_negative, (uint64_t)result) : put_int64(row, result);
}

enum { LARGEST_FACTORIAL = 33 }; // that has 38 digits or fewer

static int128_t factorial_of(int128_t number) {
    int128_t product = 1;
    for (; number > 1; number--)
        product *= number;
    return product;
}

INLINE bool factorial_row(Row row) {
    int64_t number = arg_int(row, 0);
    return number < 0                   ? put_domain_error(row, CHOICE_ERROR)
           : number > LARGEST_FACTORIAL ? put_overflowed(row, false, 0)
                                        : put_exact(row, factorial_of(number));
}

// Unlike Java's, these shift every bit out when the distance is the width or more.
INLINE bool shift_row(Row row) {
    const char *form = row.call->function->variant;
    int32_t distance = arg_int32(row, 1), width = row.shape == SHAPE_INT32 ? 32 : 64;
    int64_t value = arg_int(row, 0);
    if (distance < 0)
        return put_domain_error(row, CHOICE_ERROR);
    if (*form == 's')
        return put_int(row, value >> MIN(distance, 63));
    uint64_t bits = (uint64_t)value & UINT64_MAX >> (64 - width);
    return put_int(row, distance >= width ? 0
                        : *form == 'l'    ? (int64_t)(bits << distance)
                                          : (int64_t)(bits >> distance));
}

KERNEL(add_ints, map_to_ints, add_row)
KERNEL(subtract_ints, map_to_ints, subtract_row)
KERNEL(multiply_ints, map_to_ints, multiply_row)
KERNEL(divide_ints, map_to_ints, divide_row)
KERNEL(modulus_ints, map_to_ints, modulus_row)
KERNEL(negate_ints, map_to_ints, negate_row)
KERNEL(abs_ints, map_to_ints, abs_row)
KERNEL(sign_ints, map_to_ints, sign_row)
KERNEL(power_ints, map_rows, power_row)
KERNEL(factorial_ints, map_to_ints, factorial_row)
KERNEL(shift_ints, map_to_ints, shift_row)

// ---- Decimals

typedef struct {
    Role role;
    Kernel *raising; // Spark's kernel, which works to any result type
    bool (*apply)(int128_t a, int a_scale, int128_t b, int b_scale, int scale, int128_t *out);
} DecimalOperation;

static int whole_digits(Role role, const Type *a, const Type *b) {
    int a_whole = a->precision - a->scale, b_whole = b->precision - b->scale;
    return role == ROLE_DIVIDE     ? a_whole + b->precision
           : role == ROLE_MULTIPLY ? a_whole + b_whole + 1
                                   : MAX(a_whole, b_whole) + 1;
}

const Type *standard_decimal_type(Arena *arena, Role role, const Type *a, const Type *b) {
    int scale = role == ROLE_DIVIDE     ? MAX(6, a->scale + b->precision + 1)
                : role == ROLE_MULTIPLY ? a->scale + b->scale
                                        : MAX(a->scale, b->scale);
    return decimal_type_adjusted(arena, whole_digits(role, a, b) + scale, scale);
}

static bool decimal_row(Row row) {
    const Call *call = row.call;
    const DecimalOperation *operation = call->function->variant;
    int128_t a = arg_decimal(row, 0), b = arg_decimal(row, 1), result;
    int a_scale = call->types[0]->scale, b_scale = call->types[1]->scale;
    if (operation->role == ROLE_DIVIDE && b == 0)
        return divide_by_zero(row);
    b = operation->role == ROLE_SUBTRACT ? -b : b;
    if (operation->apply(a, a_scale, b, b_scale, call->type->scale, &result) &&
        decimal_fits(result, call->type->precision))
        return put_decimal(row, result);
    if (raises_on_overflow(call))
        return raise_overflow(row);
    bool is_negative = operation->apply == decimal_add
                           ? decimal_compare(a, a_scale, -b, b_scale) < 0
                           : (a < 0) != (b < 0);
    int128_t greatest = decimal_powers[call->type->precision] - 1;
    return put_decimal(row, is_negative ? -greatest : greatest);
}

static Status operate_on_decimals(Call *call) {
    const DecimalOperation *operation = call->function->variant;
    return raises_on_overflow(call) && raises_on_zero(call) ? operation->raising(call)
                                                            : map_rows(call, decimal_row);
}

static Status bind_decimals(Binding *binding) {
    TRY(bind_options(binding));
    const Options *options = binding->data;
    Role role = ((const DecimalOperation *)binding->function->variant)->role;
    const Type *a = binding->arguments[0].type, *b = binding->arguments[1].type;
    Arena *arena = binding->ctx->arena;
    binding->result =
        options->has_scale
            ? decimal_type_bounded(arena, whole_digits(role, a, b) + options->scale, options->scale)
            : standard_decimal_type(arena, role, a, b);
    binding->nullable |= role == ROLE_DIVIDE;
    return OK;
}

static Status bind_whole_decimals(Binding *binding) {
    TRY(bind_options(binding));
    int precision = binding->count == 1 ? DECIMAL_MAX_PRECISION : 1;
    for (size_t i = 0; i < binding->count; i++) {
        if (binding->arguments[i].type->scale != 0)
            return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                               "`%s` takes only decimals whose scale is 0.", binding->name);
        precision = MAX(precision, binding->arguments[i].type->precision);
    }
    binding->result = type_decimal(binding->ctx->arena, precision, 0);
    return OK;
}

static bool bitwise_row(Row row) {
    char symbol = *(const char *)row.call->function->variant;
    int128_t a = arg_decimal(row, 0), b = arg_decimal(row, 1);
    int128_t result = symbol == '&' ? a & b : symbol == '|' ? a | b : a ^ b;
    return decimal_fits(result, row.call->type->precision) ? put_decimal(row, result)
                                                           : raise_overflow(row);
}

static bool decimal_factorial_row(Row row) {
    int128_t number = arg_decimal(row, 0);
    return number < 0                   ? put_domain_error(row, CHOICE_ERROR)
           : number > LARGEST_FACTORIAL ? raise_overflow(row)
                                        : put_decimal(row, factorial_of(number));
}

KERNEL(bitwise_decimals, map_rows, bitwise_row)
KERNEL(factorial_decimals, map_rows, decimal_factorial_row)

#define UNARY "x strict integral"
#define BINARY "x strict T:integral, y strict T"
#define DECIMALS "x strict decimal, y strict decimal"
#define INTEGERS(name, parameters, flags, function, ...)                                           \
    {                                                                                              \
        STANDARD(name, parameters, "$1", flags), .bind = bind_options, .kernel = function,         \
                                                 __VA_ARGS__                                       \
    }
#define SHIFT(name, form)                                                                          \
    INTEGERS(name, "x strict int|bigint, y int", 0, shift_ints, .variant = form)
#define ARITHMETIC(name, ...)                                                                      \
    {                                                                                              \
        STANDARD(name, DECIMALS, "?", TAKES_NARROW),                                               \
            .bind = bind_decimals, .kernel = operate_on_decimals,                                  \
            .variant = &(const DecimalOperation){__VA_ARGS__},                                     \
    }
#define BITWISE(name, symbol)                                                                      \
    {                                                                                              \
        STANDARD(name, DECIMALS, "?", 0), .bind = bind_whole_decimals, .kernel = bitwise_decimals, \
                                          .variant = symbol                                        \
    }

const Function standard_exact_functions[] = {
    INTEGERS("add", BINARY, 0, add_ints),
    INTEGERS("subtract", BINARY, 0, subtract_ints),
    INTEGERS("multiply", BINARY, 0, multiply_ints),
    INTEGERS("divide", BINARY, ALWAYS_NULLABLE, divide_ints),
    INTEGERS("modulus", BINARY, ALWAYS_NULLABLE, modulus_ints),
    INTEGERS("negate", UNARY, 0, negate_ints),
    INTEGERS("abs", UNARY, 0, abs_ints),
    INTEGERS("sign", UNARY, NEVER_FAILS, sign_ints),
    INTEGERS("factorial", UNARY, 0, factorial_ints),
    INTEGERS("power", "x strict bigint, y strict bigint", 0, power_ints),
    SHIFT("shift_left", "left"),
    SHIFT("shift_right", "signed"),
    SHIFT("shift_right_unsigned", "unsigned"),
    ARITHMETIC("add", ROLE_ADD, add_decimals, decimal_add),
    ARITHMETIC("subtract", ROLE_SUBTRACT, subtract_decimals, decimal_add),
    ARITHMETIC("multiply", ROLE_MULTIPLY, multiply_decimals, decimal_multiply),
    ARITHMETIC("divide", ROLE_DIVIDE, divide_decimals, decimal_divide),
    BITWISE("bitwise_and", "&"),
    BITWISE("bitwise_or", "|"),
    BITWISE("bitwise_xor", "^"),
    {STANDARD("factorial", "x strict decimal", "?", 0), .bind = bind_whole_decimals,
     .kernel = factorial_decimals},
    {0},
};
