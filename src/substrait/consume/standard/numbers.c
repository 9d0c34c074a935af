// The standard arithmetic, logarithmic and rounding functions. Where Spark's operator has the same
// meaning it is used, since the optimizer and the sources understand it.
#include "functions/standard/exact.h"
#include "substrait/consume/calls.h"
#include "types/decimal.h"

enum { QUOTIENT_PLACES = 12 };

static bool all_are(const Invocation *call, bool (*test)(const Type *)) {
    FOR_EACH (value, call->arguments)
        if (!test((*value)->type))
            return false;
    return true;
}

static bool raises_on_overflow(const Invocation *call) {
    return has_chosen(call, OPTION_OVERFLOW, NO_CHOICE) ||
           has_chosen(call, OPTION_OVERFLOW, CHOICE_ERROR);
}

static Status build_decimal_arithmetic(Invocation *call, Role role, Expr **out) {
    Ctx *ctx = call->ctx;
    FOR_EACH (value, call->arguments)
        TRY(convert(ctx, decimal_type_for(ctx->arena, (*value)->type), value));
    const Type *derived =
        standard_decimal_type(ctx->arena, role, argument(call, 0)->type, argument(call, 1)->type);
    int places = decimal_places(call, derived, role == ROLE_DIVIDE ? QUOTIENT_PLACES : 0);
    if (places == derived->scale && role != ROLE_DIVIDE && raises_on_overflow(call))
        return build_target(call, out);
    call->options.has_scale = places != derived->scale;
    call->options.scale = (uint8_t)places;
    return build_as_given(call, out);
}

static Status build_arithmetic(Invocation *call, Expr **out) {
    char symbol = *call->function->target;
    if (!all_are(call, type_is_numeric))
        return build_moment_arithmetic(call, out);
    if (call->arguments.count != 2)
        return raise_arguments(call);
    if (call->declared && type_is_floating(call->declared) && all_are(call, type_is_exact))
        FOR_EACH (value, call->arguments)
            TRY(convert(call->ctx, call->declared, value));
    if (all_are(call, type_is_exact) && !all_are(call, type_is_integral))
        return build_decimal_arithmetic(call,
                                        symbol == '/'   ? ROLE_DIVIDE
                                        : symbol == '*' ? ROLE_MULTIPLY
                                                        : ROLE_ADD,
                                        out);
    TRY(unify(call->ctx, call->name, call->arguments));
    bool is_sparks =
        symbol != '/' && (raises_on_overflow(call) || !all_are(call, type_is_integral));
    return is_sparks ? build_target(call, out) : build_as_given(call, out);
}

// For integers it is our own, and for other numbers Spark's.
static Status build_own_for_integers(Invocation *call, Expr **out) {
    if (all_are(call, type_is_integral)) {
        TRY(unify(call->ctx, call->name, call->arguments));
        return build_own(call, out);
    }
    TRY(choose(call, OPTION_DIVISION_TYPE, "TRUNCATE"));
    TRY(choose(call, OPTION_DOMAIN_ERROR, "ERROR"));
    return build_target(call, out);
}

static Status build_signed(Invocation *call, Expr **out) {
    return raises_on_overflow(call) ? build_target(call, out) : build_own_for_integers(call, out);
}

static Status build_bitwise(Invocation *call, Expr **out) {
    return all_are(call, type_is_integral) ? build_target(call, out) : build_own(call, out);
}

static Status build_power(Invocation *call, Expr **out) {
    uint8_t *choices = call->options.choices;
    choices[OPTION_DOMAIN_ERROR] = choices[OPTION_COMPLEX_RESULT];
    if (!all_are(call, type_is_integral))
        TRY(choose(call, OPTION_OVERFLOW, "SILENT"));
    return build_own(call, out);
}

static Status build_sqrt(Invocation *call, Expr **out) {
    if (argument(call, 0)->type->kind == TYPE_DECIMAL &&
        has_chosen(call, OPTION_DOMAIN_ERROR, NO_CHOICE))
        call->options.choices[OPTION_DOMAIN_ERROR] = CHOICE_ERROR;
    return build_own(call, out);
}

static Status build_whole_number(Invocation *call, Expr **out) {
    const Type *type = argument(call, 0)->type;
    *out = argument(call, 0);
    if (type->kind != TYPE_DECIMAL)
        return type_is_integral(type) ? OK : build_own(call, out);
    TRY(build_target(call, out));
    return convert(call->ctx,
                   decimal_type_bounded(call->ctx->arena, type->precision - type->scale + 1, 0),
                   out);
}

#define ARITHMETIC (HAS(OVERFLOW) | HAS(FLOAT_ROUNDING))
#define PARTIAL (HAS(FLOAT_ROUNDING) | HAS(DOMAIN_ERROR))

const StandardFunction standard_numbers[] = {
    {"add", build_arithmetic, 2, 3, "+", ARITHMETIC},
    {"subtract", build_arithmetic, 2, 3, "-", ARITHMETIC},
    {"multiply", build_arithmetic, 2, 2, "*", ARITHMETIC},
    {"divide", build_arithmetic, 2, 2, "/", HAS(OVERFLOW) | PARTIAL | HAS(DIVISION_BY_ZERO)},
    {"modulus", build_own_for_integers, 2, 2, "%",
     HAS(OVERFLOW) | HAS(DIVISION_TYPE) | HAS(DOMAIN_ERROR)},
    {"negate", build_signed, 1, 1, "negative", HAS(OVERFLOW)},
    {"abs", build_signed, 1, 1, "abs", HAS(OVERFLOW)},
    {"sign", build_own, 1, 1},
    {"factorial", build_own, 1, 1, .options = HAS(OVERFLOW)},
    {"power", build_power, 2, 2, .options = HAS(OVERFLOW) | HAS(COMPLEX_RESULT)},
    {"sqrt", build_sqrt, 1, 1, .options = PARTIAL},
    {"exp cos sin tan cosh sinh tanh atan asinh radians degrees", build_own, 1, 1,
     .options = HAS(FLOAT_ROUNDING)},
    {"acos asin acosh atanh", build_own, 1, 1, .options = PARTIAL},
    {"atan2", build_own, 2, 2, .options = PARTIAL},
    {"ln log10 log2 log1p", build_own, 1, 1, .options = PARTIAL | HAS(LOG_ZERO)},
    {"logb", build_own, 2, 2, .options = PARTIAL | HAS(LOG_ZERO)},
    {"ceil", build_whole_number, 1, 1, "ceil"},
    {"floor", build_whole_number, 1, 1, "floor"},
    {"round", build_own, 1, 2, .options = HAS(ROUNDING)},
    {"bitwise_not", build_target, 1, 1, "~"},
    {"bitwise_and", build_bitwise, 2, 2, "&"},
    {"bitwise_or", build_bitwise, 2, 2, "|"},
    {"bitwise_xor", build_bitwise, 2, 2, "^"},
    {"shift_left shift_right shift_right_unsigned", build_own, 2, 2},
    {0},
};
