// = != < <= > >= and <=>. Spark's order is total, so all of them come from "equal" and "less".
#include "functions/operators/comparison.h"

#include "base/settings.h"
#include "functions/cast.h"
#include "functions/operators/operands.h"
#include "functions/row.h"
#include "types/decimal.h"

// ---- Kernels

INLINE bool equal_int_row(Row row) { return put_bool(row, arg_int(row, 0) == arg_int(row, 1)); }
INLINE bool less_int_row(Row row) { return put_bool(row, arg_int(row, 0) < arg_int(row, 1)); }

INLINE bool equal_real_row(Row row) {
    double a = arg_real(row, 0), b = arg_real(row, 1);
    return put_bool(row, (a == b) | ((a != a) & (b != b)));
}

INLINE bool less_real_row(Row row) {
    double a = arg_real(row, 0), b = arg_real(row, 1);
    return put_bool(row, !(a >= b) & (a == a));
}

INLINE bool equal_wide_row(Row row) {
    return put_bool(row, arg_decimal(row, 0) == arg_decimal(row, 1));
}

INLINE bool less_wide_row(Row row) {
    return put_bool(row, arg_decimal(row, 0) < arg_decimal(row, 1));
}

// Whether two strings are equal is often unpredictable, so only long look-alikes take a branch.
INLINE bool equal_string_row(Row row) {
    View a = *arg_view(row, 0), b = *arg_view(row, 1);
    uint64_t heads_differ = a.head ^ b.head;
    if (unlikely((heads_differ | (a.length <= VIEW_INLINE_LENGTH)) == 0))
        return put_bool(row, view_equal(a, b));
    return put_bool(row, (heads_differ | (a.tail ^ b.tail)) == 0);
}

INLINE bool less_string_row(Row row) {
    return put_bool(row, view_compare(arg_view(row, 0), arg_view(row, 1)) < 0);
}

INLINE int compare_row(Row row) {
    RowComparator *const *comparator = row.call->bound;
    return (*comparator)(arg_vector(row, 0), row.index, arg_vector(row, 1), row.index);
}

INLINE bool equal_any_row(Row row) { return put_bool(row, compare_row(row) == 0); }
INLINE bool less_any_row(Row row) { return put_bool(row, compare_row(row) < 0); }

SIMD_KERNEL(equal_ints, map_ints, equal_int_row)
SIMD_KERNEL(less_ints, map_ints, less_int_row)
SIMD_KERNEL(equal_reals, map_reals, equal_real_row)
SIMD_KERNEL(less_reals, map_reals, less_real_row)
KERNEL(equal_wide, map_rows, equal_wide_row)
KERNEL(less_wide, map_rows, less_wide_row)
KERNEL(equal_strings, map_dense, equal_string_row, SHAPE_ANY)
KERNEL(less_strings, map_rows, less_string_row)
KERNEL(equal_any, map_rows, equal_any_row)
KERNEL(less_any, map_rows, less_any_row)

typedef struct {
    Kernel *ints, *reals, *wide, *strings, *any;
} Relation;

static const Relation equal = {equal_ints, equal_reals, equal_wide, equal_strings, equal_any};
static const Relation less = {less_ints, less_reals, less_wide, less_strings, less_any};

static Kernel *relation_kernel(const Relation *relation, const Type *type) {
    if (layout_is_integer(type->layout))
        return relation->ints;
    if (type_is_floating(type))
        return relation->reals;
    if (type->layout == LAYOUT_INT128)
        return relation->wide;
    return type->layout == LAYOUT_STRING && !type->collation ? relation->strings : relation->any;
}

static void narrow_both(Arena *arena, const Vector *pair[2]) {
    const int64_t *first = decimal_narrow_values(arena, pair[0]);
    const int64_t *second = first ? decimal_narrow_values(arena, pair[1]) : NULL;
    if (!second)
        return;
    pair[0] = vector_wrap(arena, &type_bigint, first, pair[0]->count);
    pair[1] = vector_wrap(arena, &type_bigint, second, pair[1]->count);
}

// Rows that are NULL in `result` already may be skipped.
static Status relate(const Call *call, const Relation *relation, const Vector *a, const Vector *b,
                     Vector *result) {
    const Vector *pair[2] = {a, b};
    if (a->type->layout == LAYOUT_INT128)
        narrow_both(call->scratch, pair);
    const Type *type = pair[0]->type;
    Kernel *kernel = relation_kernel(relation, type);
    RowComparator *comparator = kernel == relation->any ? comparator_for(type) : NULL;
    return kernel(&(Call){.ctx = call->ctx,
                          .bound = &comparator,
                          .argument_count = 2,
                          .types = (const Type *[]){type, type},
                          .count = call->count,
                          .arguments = pair,
                          .result = result});
}

Status compare_equal(const Call *call, const Vector *a, const Vector *b, uint8_t *flags) {
    Vector result = {&type_boolean, .count = call->count, .data = flags,
                     .validity = a->validity ? a->validity : b->validity};
    if (a->validity && b->validity) {
        result.validity = RAW_ARRAY(call->scratch, uint64_t, bitmap_words(call->count));
        for (size_t i = 0; i < bitmap_words(call->count); i++)
            result.validity[i] = a->validity[i] & b->validity[i];
    }
    return relate(call, &equal, a, b, &result);
}

static void flags_negate(uint8_t *flags, size_t count) {
    for (size_t i = 0; i < count; i++)
        flags[i] ^= 1;
}

static Status compare(Call *call) {
    Role role = call->function->role;
    bool equality = role == ROLE_EQUAL || role == ROLE_NOT_EQUAL;
    bool swapped = role == ROLE_GREATER || role == ROLE_LESS_EQUAL;
    TRY(relate(call, equality ? &equal : &less, call->arguments[swapped], call->arguments[!swapped],
               call->result));
    if (role == ROLE_NOT_EQUAL || role == ROLE_LESS_EQUAL || role == ROLE_GREATER_EQUAL)
        flags_negate(call->result->data, call->count);
    return OK;
}

static Status compare_null_safe(Call *call) {
    const Vector *a = call->arguments[0], *b = call->arguments[1];
    uint8_t *flags = call->result->data;
    TRY(compare_equal(call, a, b, flags));
    for (size_t i = 0; (a->validity || b->validity) && i < call->count; i++) {
        bool has_a = vector_is_valid(a, i), has_b = vector_is_valid(b, i);
        flags[i] = has_a && has_b ? flags[i] : has_a == has_b;
    }
    return OK;
}

// ---- Binding

static int scale_of(const Type *type) { return type->kind == TYPE_DECIMAL ? type->scale : 0; }

// NULL if `type` cannot hold it exactly.
static const Vector *literal_converted(Arena *arena, const Vector *literal, const Type *type) {
    if (!vector_is_valid(literal, 0))
        return literal_null(arena, type);
    if (!type_is_exact(literal->type))
        return NULL;
    int128_t value = vector_integer(literal, 0), converted;
    int from = scale_of(literal->type), to = scale_of(type);
    if (!decimal_rescale(value, from, to, ROUND_DOWN, &converted) ||
        decimal_compare(value, from, converted, to) != 0 ||
        (type->kind == TYPE_DECIMAL && !decimal_fits(converted, type->precision)))
        return NULL;
    const Vector *result = literal_integer(arena, type, converted);
    return vector_integer(result, 0) == converted ? result : NULL;
}

static Status literal_of(Binding *binding, size_t index, const Vector **out) {
    *out = binding->arguments[index].replacement;
    return *out ? OK : binding_constant(binding, index, out);
}

Status comparison_cast(Binding *binding, size_t subject, const Type *common) {
    Arena *arena = binding->ctx->arena;
    const Type *own = binding->arguments[subject].given;
    const Vector **converted = NEW_ARRAY(arena, const Vector *, binding->count);
    bool convertible = type_is_exact(own) && type_is_exact(common) &&
                       scale_of(common) >= scale_of(own) &&
                       !binding->arguments[subject].replacement;
    for (size_t i = 0; convertible && i < binding->count; i++) {
        if (i == subject)
            continue;
        const Vector *literal = NULL;
        if (binding->arguments[i].literal)
            TRY(literal_of(binding, i, &literal));
        converted[i] = literal ? literal_converted(arena, literal, own) : NULL;
        convertible = converted[i] != NULL;
    }
    operands_cast(binding, convertible ? own : common);
    for (size_t i = 0; convertible && i < binding->count; i++)
        binding->arguments[i].replacement = converted[i];
    return OK;
}

// Spark orders an integer against a decimal literal by rounding the literal: n > 1.5 is n > 1.
static Status bind_rounded_literal(Binding *binding, size_t index) {
    Ctx *ctx = binding->ctx;
    Role role = binding->function->role;
    const Vector *literal;
    TRY(binding_constant(binding, index, &literal));
    if (!vector_is_valid(literal, 0))
        return comparison_cast(binding, 1 - index, literal->type);
    int128_t value = vector_integer(literal, 0), whole;
    int scale = literal->type->scale;
    if (decimal_compare(value, scale, INT64_MAX, 0) > 0 ||
        decimal_compare(value, scale, INT64_MIN, 0) < 0) {
        bool first_is_less = (value > 0) == (index == 1);
        binding->value = literal_boolean(
            ctx->arena, first_is_less == (role == ROLE_LESS || role == ROLE_LESS_EQUAL));
        binding->label = literal_label(ctx, binding->value);
        return OK;
    }
    bool down = (role == ROLE_GREATER || role == ROLE_LESS_EQUAL) == (index == 1);
    decimal_rescale(value, scale, 0, down ? ROUND_FLOOR : ROUND_CEILING, &whole);
    Argument *argument = &binding->arguments[index];
    argument->replacement = literal_integer(ctx->arena, &type_bigint, whole);
    argument->label = literal_label(ctx, argument->replacement);
    return comparison_cast(binding, 1 - index, &type_bigint);
}

// Without ANSI a boolean equals a number. Spark shows a test against 1 or 0 as the boolean itself.
static Status bind_boolean_as_number(Binding *binding, size_t number) {
    Arena *arena = binding->ctx->arena;
    const Argument *argument = &binding->arguments[number];
    operands_cast(binding, argument->given);
    if (!argument->literal || strcmp(binding->name, "equal_null") == 0)
        return OK;
    const Vector *literal;
    TRY(binding_constant(binding, number, &literal));
    literal = literal_converted(arena, literal, &type_int);
    if (!literal || !vector_is_valid(literal, 0) || (uint128_t)vector_integer(literal, 0) > 1)
        return OK;
    const char *boolean = binding->arguments[1 - number].label;
    const char *test =
        vector_integer(literal, 0) ? boolean : arena_printf(arena, "(NOT %s)", boolean);
    Role role = binding->function->role;
    binding->label = role == ROLE_EQUAL ? test
                     : role == ROLE_NOT_EQUAL
                         ? arena_printf(arena, "(NOT %s)", test)
                         : arena_printf(arena, "((%s IS NOT NULL) AND %s)", boolean, test);
    return OK;
}

static Status bind_comparison(Binding *binding) {
    Role role = binding->function->role;
    bool equality = role == ROLE_EQUAL || role == ROLE_NOT_EQUAL || role == ROLE_NULL_SAFE_EQUAL;
    for (size_t i = 0; i < 2; i++) {
        const Argument *one = &binding->arguments[i], *other = &binding->arguments[1 - i];
        if (!equality && one->literal && one->given->kind == TYPE_DECIMAL &&
            type_is_integral(other->given))
            return bind_rounded_literal(binding, i);
        if (equality && !binding->ctx->settings->ansi && type_is_numeric(one->given) &&
            other->given->kind == TYPE_BOOLEAN)
            return bind_boolean_as_number(binding, i);
    }
    const Type *common;
    TRY(operands_common_type(binding, &common));
    TRY(binding_require_order(binding, common));
    return comparison_cast(binding, binding->arguments[0].literal, common);
}

// ---- The table

// Two strings have an overload of their own, so that the usual rules pick their collation.
#define COMPARISON(names_, role_, label_, flags_, kernel_, ...)                                    \
    {.names = names_,                                                                              \
     .signature = "(expr1 strict string, expr2 strict string) -> boolean",                         \
     .flags = NEVER_FAILS | flags_,                                                                \
     .role = role_,                                                                                \
     .kernel = kernel_,                                                                            \
     .label = label_,                                                                              \
     __VA_ARGS__},                                                                                 \
    {                                                                                              \
        .names = names_, .signature = "(expr1 any, expr2 any) -> boolean",                         \
        .flags = NEVER_FAILS | TAKES_NARROW | flags_, .role = role_, .bind = bind_comparison,      \
        .kernel = kernel_, .label = label_                                                         \
    }

const Function comparison_functions[] = {
    COMPARISON("= ==", ROLE_EQUAL, "($1 = $2)", 0, compare,
               .doc = "Whether the two are equal. NaN equals itself.",
               .example = {"7 = 7.0", "true"}),
    COMPARISON("!= <>", ROLE_NOT_EQUAL, "(NOT ($1 = $2))", 0, compare,
               .doc = "Whether the two differ.", .example = {"'flint' != 'steel'", "true"}),
    COMPARISON("<", ROLE_LESS, "($1 < $2)", 0, compare,
               .doc = "Whether `expr1` sorts before `expr2`.",
               .example = {"'ash' < 'ember'", "true"}),
    COMPARISON("<=", ROLE_LESS_EQUAL, "($1 <= $2)", 0, compare,
               .doc = "Whether `expr1` sorts before `expr2` or equals it.",
               .example = {"4 <= 4", "true"}),
    COMPARISON(">", ROLE_GREATER, "($1 > $2)", 0, compare,
               .doc = "Whether `expr1` sorts after `expr2`. NaN is the greatest number.",
               .example = {"double('NaN') > 1e300", "true"}),
    COMPARISON(">=", ROLE_GREATER_EQUAL, "($1 >= $2)", 0, compare,
               .doc = "Whether `expr1` sorts after `expr2` or equals it.",
               .example = {"3 >= 4", "false"}),
    COMPARISON("<=>", ROLE_NULL_SAFE_EQUAL, "($1 <=> $2)", HANDLES_NULLS | NEVER_NULL,
               compare_null_safe,
               .doc = "Like `=`, but two NULLs are equal, and the result is never NULL.",
               .example = {"5 <=> NULL", "false"}),
    COMPARISON("equal_null", ROLE_NULL_SAFE_EQUAL, NULL, HANDLES_NULLS | NEVER_NULL,
               compare_null_safe, .doc = "The function form of `<=>`.",
               .example = {"equal_null(NULL, NULL)", "true"}),
    {0},
};
