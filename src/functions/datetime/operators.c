// + - * / and their relatives, for calls with a date, a time or an interval: which operation the
// operands' types mean, and what Spark calls its result.
#include "base/settings.h"
#include "functions/cast.h"
#include "functions/datetime/arithmetic_kernels.h"
#include "functions/datetime/common.h"
#include "functions/operators/operands.h"

// The bound form of a call. The kernel sees the operands after any swap.
typedef struct {
    Kernel *kernel;
    bool swapped;
    bool negated; // the second operand: subtracting an interval is adding its opposite
} Operation;

typedef struct {
    Binding *binding;
    Argument *first, *second;
    Operation *operation;
} Operands;

// ---- Running

// A string is read as a timestamp, and the result is printed again.
static Status run_on_text(Call *call, Kernel *kernel, const Vector *text, const Vector *step) {
    const Vector *timestamps, *printed;
    Vector *moved;
    TRY(cast_vector(call->ctx, call->scratch, text, &type_timestamp, call->mode, &timestamps));
    TRY(call_run_instead(call, kernel, timestamps, step, &type_timestamp, &moved));
    TRY(cast_vector(call->ctx, call->scratch, moved, call->type, call->mode, &printed));
    call->result = (Vector *)printed;
    return OK;
}

static Status run_operation(Call *call) {
    const Operation *operation = call->bound;
    const Vector *first = call->arguments[operation->swapped];
    const Vector *second = call->arguments[!operation->swapped];
    if (second->type->kind == TYPE_STRING) // a factor, cast here so that try_multiply covers that
        TRY(cast_vector(call->ctx, call->scratch, second, &type_double, call->mode, &second));
    if (operation->negated) {
        Vector *opposite;
        TRY(call_run_instead(call, interval_negate, second, NULL, second->type, &opposite));
        second = opposite;
    }
    if (first->type->kind == TYPE_STRING)
        return run_on_text(call, operation->kernel, first, second);
    return call_run_instead(call, operation->kernel, first, second, call->type, &call->result);
}

// ---- Binding

static Operands operands_open(Binding *binding, bool swapped) {
    Operation *operation = NEW(binding->ctx->arena, Operation, .swapped = swapped);
    binding->data = operation;
    return (Operands){binding, &binding->arguments[swapped], &binding->arguments[!swapped],
                      operation};
}

static TypeKind kind_of(const Argument *argument) { return argument->given->kind; }
static bool is_interval(TypeKind kind) { return kind >= TYPE_YEAR_MONTH && kind <= TYPE_INTERVAL; }
static bool is_moment(TypeKind kind) { return kind >= TYPE_DATE && kind <= TYPE_TIMESTAMP_NTZ; }

// `label` has a %s for each operand. The try_ functions keep their own names.
static Status settle(Operands operands, Kernel *kernel, const Type *result, const char *label) {
    Binding *binding = operands.binding;
    operands.operation->kernel = kernel;
    binding->result = result;
    binding->nullable |= kernel == time_plus_day_time || kernel == time_minus_time;
    if (binding->mode != MODE_TRY)
        binding->label =
            arena_printf(binding->ctx->arena, label, operands.first->label, operands.second->label);
    return OK;
}

static Status raise_unexpected(Operands operands, const Argument *culprit, const char *wanted) {
    Ctx *ctx = operands.binding->ctx;
    return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                       "Here `%s` needs %s, but \"%s\" has the type \"%s\".",
                       operands.binding->name, wanted, culprit->label,
                       type_sql(ctx->arena, culprit->given));
}

static Status raise_no_operation(Operands operands) {
    return kind_of(operands.first) == kind_of(operands.second)
               ? raise_operand_type(operands.binding, operands.first->given, "numbers or intervals")
               : raise_operands_differ(operands.binding);
}

static Status bind_two_intervals(Operands operands, Kernel *kernel, const char *label) {
    const Type *a = operands.first->given, *b = operands.second->given;
    a = a->kind == TYPE_VOID ? b : a;
    b = b->kind == TYPE_VOID ? a : b;
    if (a->kind != b->kind || !is_interval(a->kind))
        return raise_no_operation(operands);
    if (a->kind != TYPE_INTERVAL)
        a = type_interval_of(operands.binding->ctx->arena, MIN(a->first_unit, b->first_unit),
                             MAX(a->last_unit, b->last_unit));
    operands_cast(operands.binding, a);
    return settle(operands, kernel, a, label);
}

// Counting days cannot fail, which frees the optimizer to move the call.
static Status settle_in_days(Operands operands, Kernel *kernel, bool subtract, const char *label) {
    static const Function infallible[] = {
        {.names = "+",
         .flags = NEVER_FAILS | INTERNAL,
         .prepare = clock_prepare,
         .kernel = run_operation},
        {.names = "-",
         .flags = NEVER_FAILS | INTERNAL,
         .prepare = clock_prepare,
         .kernel = run_operation},
    };
    if (operands.binding->mode != MODE_TRY)
        operands.binding->function = &infallible[subtract];
    return settle(operands, kernel, &type_date, label);
}

static Status bind_date_and_days(Operands operands, bool subtract) {
    TypeKind days = kind_of(operands.second);
    if (days < TYPE_TINYINT || days > TYPE_INT)
        return raise_unexpected(operands, operands.second, "a TINYINT, SMALLINT or INT");
    operands.second->type = &type_int;
    return subtract ? settle_in_days(operands, date_minus_days, true, "date_sub(%s, %s)")
                    : settle_in_days(operands, date_plus_days, false, "date_add(%s, %s)");
}

// The second operand is an interval, or NULL, which is taken for a day-time one.
static Status bind_shift(Operands operands, bool subtract) {
    if (kind_of(operands.second) == TYPE_VOID)
        operands.second->type = &type_day_time;
    const Type *moment = operands.first->given, *step = operands.second->type;
    const char *label = subtract ? "%s - %s" : "%s + %s";
    operands.operation->negated = subtract;
    if (moment->kind == TYPE_DATE && step->kind != TYPE_DAY_TIME)
        return settle(operands, step->kind == TYPE_INTERVAL ? date_plus_interval : date_plus_months,
                      moment, label);
    if (moment->kind == TYPE_DATE && step->last_unit == UNIT_DAY)
        return settle_in_days(operands, date_plus_day_interval, subtract,
                              subtract ? "date_add(%s, (- extractansiintervaldays(%s)))"
                                       : "date_add(%s, extractansiintervaldays(%s))");
    if (moment->kind == TYPE_TIME && step->kind == TYPE_DAY_TIME)
        return settle(operands, time_plus_day_time,
                      step->last_unit == UNIT_SECOND ? &type_time : moment, label);
    if (step->kind == TYPE_YEAR_MONTH)
        return type_is_timestamp(moment) ? settle(operands, timestamp_plus_months, moment, label)
                                         : raise_no_operation(operands);
    if (moment->kind == TYPE_DATE)
        moment = operands.first->type = &type_timestamp;
    if (!type_is_timestamp(moment) && moment->kind != TYPE_STRING)
        return raise_unexpected(operands, operands.first, "a date or a timestamp");
    operands.binding->nullable |= moment->kind == TYPE_STRING;
    return settle(operands,
                  step->kind == TYPE_INTERVAL ? timestamp_plus_interval : timestamp_plus_day_time,
                  moment, label);
}

// How far to the left an operand of + belongs: 1 + date is date + 1.
static int leftness(TypeKind kind) {
    return kind == TYPE_VOID ? 0 : is_interval(kind) ? 1 : kind == TYPE_DATE ? 3 : 2;
}

static Status bind_add(Binding *binding) {
    TypeKind left = kind_of(&binding->arguments[0]), right = kind_of(&binding->arguments[1]);
    if (is_interval(left) && is_interval(right) && left != right)
        return bind_shift(operands_open(binding, right == TYPE_YEAR_MONTH), false);
    if (leftness(left) <= 1 && leftness(right) <= 1)
        return bind_two_intervals(operands_open(binding, false), interval_plus_interval,
                                  "(%s + %s)");
    Operands operands = operands_open(binding, leftness(left) < leftness(right));
    TypeKind second = kind_of(operands.second);
    if (second == TYPE_VOID || is_interval(second))
        return bind_shift(operands, false);
    return kind_of(operands.first) == TYPE_DATE ? bind_date_and_days(operands, false)
                                                : raise_no_operation(operands);
}

// Asks for both operands as `type`, though a timestamp of either kind is left as it is.
static Status bind_difference(Operands operands, const Type *type, Kernel *kernel,
                              IntervalUnit first, IntervalUnit last) {
    Ctx *ctx = operands.binding->ctx;
    for (Argument *argument = operands.first; argument <= operands.second; argument++) {
        TypeKind kind = kind_of(argument);
        bool reads_text =
            ctx->settings->ansi || (type->kind == TYPE_DATE && argument == operands.first);
        if (kind == type->kind || (type_is_timestamp(type) && type_is_timestamp(argument->given)))
            continue;
        if (kind != TYPE_VOID && !(kind == TYPE_STRING && reads_text) &&
            !(kind == TYPE_DATE && type_is_timestamp(type)))
            return raise_unexpected(operands, argument, type_sql(ctx->arena, type));
        argument->type = type;
    }
    if (type->kind == TYPE_TIME)
        return settle(operands, kernel, type_interval_of(ctx->arena, first, last), "%s - %s");
    bool calendar = setting_flag(ctx, "spark.sql.legacy.interval.enabled");
    return settle(operands, kernel,
                  calendar ? &type_interval : type_interval_of(ctx->arena, first, last),
                  "(%s - %s)");
}

static Status bind_subtract(Binding *binding) {
    Operands operands = operands_open(binding, false);
    const Type *a = operands.first->given, *b = operands.second->given;
    if (is_interval(b->kind))
        return a->kind == b->kind || a->kind == TYPE_VOID
                   ? bind_two_intervals(operands, interval_minus_interval, "(%s - %s)")
                   : bind_shift(operands, true);
    if (type_is_timestamp(a) || type_is_timestamp(b))
        return bind_difference(operands, type_is_timestamp(a) ? a : b, timestamp_minus_timestamp,
                               UNIT_DAY, UNIT_SECOND);
    if (b->kind == TYPE_DATE ||
        (a->kind == TYPE_DATE && (b->kind == TYPE_VOID || b->kind == TYPE_STRING)))
        return bind_difference(operands, &type_date, date_minus_date, UNIT_DAY, UNIT_DAY);
    if (a->kind == TYPE_DATE)
        return bind_date_and_days(operands, true);
    if (is_moment(a->kind) || is_moment(b->kind))
        return bind_difference(operands, &type_time, time_minus_time, UNIT_HOUR, UNIT_SECOND);
    return bind_two_intervals(operands, interval_minus_interval, "(%s - %s)");
}

static Status bind_scaling(Operands operands, Kernel *kernel, const char *label,
                           const char *calendar_label) {
    TypeKind kind = kind_of(operands.first);
    const Type *number = operands.second->given;
    if (!is_interval(kind))
        return raise_no_operation(operands);
    if (!type_is_numeric(number) && number->kind != TYPE_STRING && number->kind != TYPE_VOID)
        return raise_unexpected(operands, operands.second, "a number");
    if (kind == TYPE_INTERVAL) {
        operands.second->type = &type_double;
        operands.binding->nullable = true;
        return settle(operands, kernel, &type_interval, calendar_label);
    }
    operands.binding->nullable |= number->kind == TYPE_STRING;
    if (number->kind != TYPE_DECIMAL && number->kind != TYPE_STRING)
        operands.second->type = type_is_integral(number) ? &type_bigint : &type_double;
    return settle(operands, kernel, kind == TYPE_YEAR_MONTH ? &type_year_month : &type_day_time,
                  label);
}

static Status bind_multiply(Binding *binding) {
    return bind_scaling(operands_open(binding, !is_interval(kind_of(&binding->arguments[0]))),
                        interval_times_number, "(%s * %s)", "multiply_interval(%s, %s)");
}

static Status bind_divide(Binding *binding) {
    return bind_scaling(operands_open(binding, false), interval_over_number, "(%s / %s)",
                        "divide_interval(%s, %s)");
}

static Status bind_quotient(Binding *binding) {
    TRY(bind_two_intervals(operands_open(binding, false), interval_quotient, "(%s div %s)"));
    if (binding->result->kind == TYPE_INTERVAL)
        return raise_operand_type(binding, binding->result, "year-month or day-time intervals");
    binding->result = &type_bigint;
    return OK;
}

// The numeric overloads come first, and have the documentation.
#define BINARY(name, binder, extra_flags)                                                          \
    {                                                                                              \
        .names = name, .signature = "(expr1 any, expr2 any) -> ?", .flags = extra_flags,           \
        .bind = binder, .prepare = clock_prepare, .kernel = run_operation                          \
    }

const Function datetime_operator_functions[] = {
    BINARY("+", bind_add, 0),
    BINARY("-", bind_subtract, 0),
    BINARY("*", bind_multiply, 0),
    BINARY("/", bind_divide, 0),
    BINARY("div", bind_quotient, ALWAYS_NULLABLE),
    BINARY("try_add", bind_add, TRY_MODE),
    BINARY("try_subtract", bind_subtract, TRY_MODE),
    BINARY("try_multiply", bind_multiply, TRY_MODE),
    BINARY("try_divide", bind_divide, TRY_MODE),
    {.names = "-",
     .signature = "(expr any_interval) -> $1",
     .kernel = interval_negate,
     .label = "(- $1)"},
    {.names = "negative", .signature = "(expr any_interval) -> $1", .kernel = interval_negate},
    {.names = "abs", .signature = "(expr day_time|year_month) -> $1", .kernel = interval_abs},
    {0},
};
