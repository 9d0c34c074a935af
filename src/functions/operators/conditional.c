// Functions that choose between values. Those that must not evaluate every argument are rewritten
// to CASE or COALESCE, which the evaluator does itself.
#include "functions/coercion.h"
#include "functions/operators/comparison.h"
#include "functions/operators/operands.h"
#include "functions/row.h"
#include "vector/selection.h"

// ---- NaN

INLINE bool isnan_row(Row row) {
    return put_bool(row, !arg_is_null(row, 0) && isnan(arg_real(row, 0)));
}
KERNEL(is_nan, map_reals, isnan_row)

// ---- Naming a value

static Status with_value(Call *call) {
    const Vector *result;
    TRY(call->run_lambda(call, 1, call->arguments, selection_range(call->scratch, 0, call->count),
                         call->count, &result));
    call->result = (Vector *)result;
    return OK;
}

// ---- greatest and least

static bool wants_greatest(const Call *call) {
    return strcmp(call->function->names, "greatest") == 0;
}

INLINE bool greater_int_row(Row row) { return put_int(row, MAX(arg_int(row, 0), arg_int(row, 1))); }
INLINE bool lesser_int_row(Row row) { return put_int(row, MIN(arg_int(row, 0), arg_int(row, 1))); }

INLINE bool greater_real_row(Row row) {
    double a = arg_real(row, 0), b = arg_real(row, 1);
    return put_real(row, (b > a) | (b != b) ? b : a);
}

INLINE bool lesser_real_row(Row row) {
    double a = arg_real(row, 0), b = arg_real(row, 1);
    return put_real(row, (b < a) | (a != a) ? b : a);
}

SIMD_KERNEL(greater_ints, map_ints, greater_int_row)
SIMD_KERNEL(lesser_ints, map_ints, lesser_int_row)
SIMD_KERNEL(greater_reals, map_reals, greater_real_row)
SIMD_KERNEL(lesser_reals, map_reals, lesser_real_row)

// For numbers without NULLs: the better of two, again and again.
static Status extreme_by_pairs(Call *call, Kernel *better) {
    const Vector *pair[2] = {call->arguments[0]};
    Call step = *call;
    step.arguments = pair;
    step.argument_count = 2;
    for (size_t i = 1; i < call->argument_count; i++) {
        pair[1] = call->arguments[i];
        if (i > 1)
            step.result = vector_new(call->scratch, call->type, call->count);
        TRY(better(&step));
        pair[0] = step.result;
    }
    call->result = step.result;
    return OK;
}

// The argument that wins each row: the first of the best, or the first of all where all are NULL.
static const uint32_t *extreme_winners(const Call *call) {
    RowComparator *compare = comparator_for(call->type);
    bool greatest = wants_greatest(call);
    uint32_t *winners = NEW_ARRAY(call->scratch, uint32_t, call->count);
    for (uint32_t argument = 1; argument < call->argument_count; argument++) {
        const Vector *rival = call->arguments[argument];
        for (size_t i = 0; i < call->count; i++) {
            const Vector *best = call->arguments[winners[i]];
            if (vector_is_valid(rival, i) &&
                (!vector_is_valid(best, i) ||
                 (greatest ? compare(rival, i, best, i) : compare(best, i, rival, i)) > 0))
                winners[i] = argument;
        }
    }
    return winners;
}

static Status extreme(Call *call) {
    bool dense = true, greatest = wants_greatest(call);
    for (size_t i = 0; i < call->argument_count; i++)
        dense &= !call->arguments[i]->validity;
    if (dense && layout_is_integer(call->type->layout))
        return extreme_by_pairs(call, greatest ? greater_ints : lesser_ints);
    if (dense && type_is_floating(call->type))
        return extreme_by_pairs(call, greatest ? greater_reals : lesser_reals);
    const uint32_t *winners = extreme_winners(call);
    for (size_t argument = 0; argument < call->argument_count; argument++) {
        uint32_t *rows = selection_buffer(call->scratch, call->count);
        size_t count = 0;
        for (uint32_t i = 0; i < call->count; i++) {
            rows[count] = i;
            count += winners[i] == argument;
        }
        if (count > 0)
            vector_scatter(call->scratch, call->result,
                           vector_take(call->scratch, call->arguments[argument], rows, count),
                           rows);
    }
    return OK;
}

static Status bind_extreme(Binding *binding) {
    Ctx *ctx = binding->ctx;
    TypeList types = {0};
    for (size_t i = 0; i < binding->count; i++) {
        list_push(ctx->arena, &types, binding->arguments[i].type);
        binding->nullable &= binding->arguments[i].nullable;
    }
    binding->result = coerce_wider_without_strings(ctx, types.items, types.count);
    if (!binding->result)
        return coerce_raise_different(ctx, binding->name, types);
    operands_cast(binding, binding->result);
    return binding_require_order(binding, binding->result);
}

#define EXTREME(name, ...)                                                                         \
    {.names = name,                                                                                \
     .signature = "(expr1 strict string, expr2 strict string, more strict string...) -> string",   \
     .flags = HANDLES_NULLS | NEVER_FAILS,                                                         \
     .bind = bind_extreme,                                                                         \
     .kernel = extreme,                                                                            \
     __VA_ARGS__},                                                                                 \
    {                                                                                              \
        .names = name, .signature = "(expr1 any, expr2 any, more any...) -> ?",                    \
        .flags = HANDLES_NULLS | NEVER_FAILS, .bind = bind_extreme, .kernel = extreme              \
    }

const Function conditional_functions[] = {
    {.names = "when case",
     .signature = "(condition boolean, result any, otherwise any = null) -> ?",
     .rewrite = "CASE WHEN condition THEN result ELSE otherwise END",
     .doc = "`CASE WHEN condition THEN result ... [ELSE otherwise] END`: the result after the "
            "first condition that holds.",
     .example = {"CASE WHEN 1 > 2 THEN 'ash' WHEN 2 > 1 THEN 'ember' END", "ember"}},
    {.names = "if",
     .signature = "(condition boolean, result any, otherwise any) -> ?",
     .rewrite = "CASE WHEN condition THEN result ELSE otherwise END",
     .label = "(IF($*))",
     .doc = "`result` where `condition` is TRUE, else `otherwise`.",
     .example = {"if(NULL, 'lit', 'out')", "out"}},
    {.names = "coalesce",
     .signature = "(expr any, more any...) -> ?",
     .rewrite = "coalesce(expr, more)",
     .doc = "The first argument that is not NULL. Those after it are not evaluated.",
     .example = {"coalesce(NULL, 4, 1 div 0)", "4"}},
    {.names = "nvl ifnull",
     .signature = "(expr any, fallback any) -> ?",
     .rewrite = "coalesce(expr, fallback)",
     .doc = "`expr`, or `fallback` where it is NULL.",
     .example = {"nvl(NULL, 'spare')", "spare"}},
    {.names = "nvl2",
     .signature = "(expr any, present any, absent any) -> ?",
     .rewrite = "CASE WHEN expr IS NOT NULL THEN present ELSE absent END",
     .doc = "`present` where `expr` has a value, else `absent`.",
     .example = {"nvl2(0, 'yes', 'no')", "yes"}},
    {.names = "nullif",
     .signature = "(expr any, unwanted any) -> ?",
     .rewrite = "CASE WHEN expr = unwanted THEN NULL ELSE expr END",
     .doc = "`expr`, or NULL where it equals `unwanted`.",
     .example = {"nullif('flint', '')", "flint"}},
    {.names = "nullifzero",
     .signature = "(expr any) -> ?",
     .rewrite = "CASE WHEN expr = 0 THEN NULL ELSE expr END",
     .doc = "`expr`, or NULL where it is zero.",
     .example = {"nullifzero(0.0) IS NULL", "true"}},
    {.names = "zeroifnull",
     .signature = "(expr any) -> ?",
     .rewrite = "coalesce(expr, 0)",
     .doc = "`expr`, or zero where it is NULL.",
     .example = {"zeroifnull(NULL) + 3", "3"}},
    {.names = "with_value",
     .signature = "(value T, body lambda(T) -> U) -> U",
     .flags = HANDLES_NULLS | NEVER_FAILS | INTERNAL,
     .kernel = with_value},
    {.names = "isnan",
     .signature = "(expr floating) -> boolean",
     .flags = HANDLES_NULLS | NEVER_NULL | NEVER_FAILS,
     .kernel = is_nan,
     .doc = "Whether `expr` is NaN. NULL is not.",
     .example = {"isnan(sqrt(-1))", "true"}},
    {.names = "nanvl",
     .signature = "(expr floating, fallback floating|void) -> ?",
     .rewrite = "CASE WHEN isnan(expr) THEN fallback ELSE expr END",
     .doc = "`expr`, or `fallback` where it is NaN.",
     .example = {"nanvl(sqrt(-1), 0)", "0.0"}},
    EXTREME("greatest", .doc = "The largest of the arguments, passing over NULLs.",
            .example = {"greatest(4, NULL, 11, 7)", "11"}),
    EXTREME("least", .doc = "The smallest of the arguments, passing over NULLs.",
            .example = {"least('steel', NULL, 'flint')", "flint"}),
    {0},
};
