#include "sources/statistics.h"

static bool is_all_null(const PartStatistics *part) {
    return part->column.null_count == part->row_count;
}

static bool has_integer_bounds(const ColumnStatistics *column) {
    return column->minimum && column->maximum && layout_is_integer(column->minimum->type->layout);
}

// ---- Merging

static double expected_distinct(double domain, double draws) {
    return -domain * expm1(-draws / domain);
}

// Finds how many equally likely values would show `distinct` of themselves in `rows` draws.
static double extrapolate_distinct(double distinct, double rows, double all_rows) {
    double low = distinct, high = 1e15;
    for (int step = 0; step < 30; step++) {
        double middle = sqrt(low * high);
        *(expected_distinct(middle, rows) < distinct ? &low : &high) = middle;
    }
    return MAX(distinct, expected_distinct(low, all_rows));
}

static double merge_distinct(PartStatisticsList parts, const ColumnStatistics *whole) {
    double distinct = 0, rows = 0, known = 0, all_rows = 0;
    FOR_EACH (part, parts) {
        double values = (double)(part->row_count - MAX(part->column.null_count, 0));
        all_rows += values;
        if (part->column.distinct_count > 0 && values > 0) {
            distinct += MIN(part->column.distinct_count, values);
            rows += values;
            known++;
        }
    }
    if (known == 0)
        return 0;
    double estimate = whole->ascending || parts.count == 1
                          ? distinct / rows * all_rows
                          : extrapolate_distinct(distinct / known, rows / known, all_rows);
    if (!has_integer_bounds(whole))
        return estimate;
    double range = (double)(vector_integer(whole->maximum, 0) - vector_integer(whole->minimum, 0));
    return MIN(estimate, range + 1);
}

// The bound that lies further in `direction`; an unknown one could lie anywhere.
static const Vector *outer_bound(const Vector *a, const Vector *b, int direction) {
    if (!a || !b)
        return NULL;
    return vector_compare(a, 0, b, 0) * direction >= 0 ? a : b;
}

ColumnStatistics statistics_merge(PartStatisticsList parts) {
    ColumnStatistics whole = {0};
    int64_t null_count = 0;
    size_t merged = 0;
    bool rises = true;
    FOR_EACH (part, parts) {
        const ColumnStatistics *next = &part->column;
        null_count = null_count < 0 || next->null_count < 0 ? -1 : null_count + next->null_count;
        if (is_all_null(part))
            continue;
        if (merged++ == 0) {
            whole = *next;
            continue;
        }
        rises &= whole.maximum && next->minimum &&
                 vector_compare(whole.maximum, 0, next->minimum, 0) <= 0;
        whole.minimum = outer_bound(whole.minimum, next->minimum, -1);
        whole.maximum = outer_bound(whole.maximum, next->maximum, 1);
        whole.bounds_are_exact &= next->bounds_are_exact;
        whole.ascending = rises && whole.minimum && whole.maximum &&
                          vector_compare(whole.minimum, 0, whole.maximum, 0) < 0;
    }
    whole.null_count = null_count;
    whole.distinct_count = merge_distinct(parts, &whole);
    return whole;
}

// ---- Judging

// Sets of the ways in which a value can compare with a literal.
enum { BELOW = 1, EQUAL = 2, ABOVE = 4, ANY_ORDER = 7 };

static unsigned accepted_orders(Role role) {
    switch (role) {
    case ROLE_EQUAL: return EQUAL;
    case ROLE_NOT_EQUAL: return BELOW | ABOVE;
    case ROLE_LESS: return BELOW;
    case ROLE_LESS_EQUAL: return BELOW | EQUAL;
    case ROLE_GREATER: return ABOVE;
    case ROLE_GREATER_EQUAL: return ABOVE | EQUAL;
    default: return 0;
    }
}

static unsigned mirror_orders(unsigned orders) {
    return (orders & EQUAL) | (orders & BELOW ? ABOVE : 0) | (orders & ABOVE ? BELOW : 0);
}

static bool is_comparable(const Vector *bound, const Vector *literal) {
    const Type *type = literal->type;
    return bound && bound->type->kind == type->kind && bound->type->layout == type->layout &&
           bound->type->scale == type->scale && !type->collation;
}

static unsigned possible_orders(const ColumnStatistics *column, const Expr *other) {
    if (other->kind != EXPR_LITERAL || !vector_is_valid(other->literal, 0))
        return ANY_ORDER;
    const Vector *value = other->literal, *low = column->minimum, *high = column->maximum;
    int low_order = is_comparable(low, value) ? vector_compare(low, 0, value, 0) : -1;
    int high_order = is_comparable(high, value) ? vector_compare(high, 0, value, 0) : 1;
    return (low_order < 0 ? BELOW : 0) | (low_order <= 0 && high_order >= 0 ? EQUAL : 0) |
           (high_order > 0 ? ABOVE : 0);
}

static Verdict judge_comparison(const PartStatistics *part, const Expr *other, unsigned accepted) {
    unsigned possible = possible_orders(&part->column, other);
    if (is_all_null(part) || !(possible & accepted))
        return PASSES_NONE;
    return part->column.null_count == 0 && !(possible & ~accepted) ? PASSES_ALL : PASSES_SOME;
}

static Verdict judge_prefix(const PartStatistics *part, const Expr *prefix) {
    unsigned possible = possible_orders(&part->column, prefix);
    if (possible == ABOVE &&
        str_starts_with(vector_string(part->column.minimum, 0), vector_string(prefix->literal, 0)))
        return PASSES_SOME;
    return possible & EQUAL ? PASSES_SOME : PASSES_NONE;
}

// By what its pattern begins with, before any wildcard or escape.
static Verdict judge_like(const PartStatistics *part, const Expr *pattern) {
    if (pattern->kind != EXPR_LITERAL || !vector_is_valid(pattern->literal, 0))
        return PASSES_SOME;
    Str text = vector_string(pattern->literal, 0);
    size_t length = 0; // only ASCII, since invalid UTF-8 may match other characters
    while (length < text.length && (int8_t)text.data[length] > 0 &&
           !strchr("%_\\", text.data[length]))
        length++;
    View prefix = view_of(str_slice(text, 0, length));
    return judge_prefix(part, &(Expr){EXPR_LITERAL, .literal = &(Vector){
                                                        pattern->type, ENCODING_FLAT, 1, &prefix}});
}

static const PartStatistics *statistics_of(const Expr *expr, ColumnList columns,
                                           const PartStatistics *statistics) {
    ptrdiff_t index = expr->kind == EXPR_COLUMN ? column_find(columns, expr->column) : -1;
    return index >= 0 ? &statistics[index] : NULL;
}

static Verdict judge_call(const Expr *call, ColumnList columns, const PartStatistics *statistics) {
    Role role = expr_role(call);
    unsigned accepted = accepted_orders(role);
    const PartStatistics *part = statistics_of(expr_input(call, 0), columns, statistics);
    if (accepted && part)
        return judge_comparison(part, expr_input(call, 1), accepted);
    if (accepted && (part = statistics_of(expr_input(call, 1), columns, statistics)))
        return judge_comparison(part, expr_input(call, 0), mirror_orders(accepted));
    if (!part)
        return PASSES_SOME;
    Verdict is_null = is_all_null(part)              ? PASSES_ALL
                      : part->column.null_count == 0 ? PASSES_NONE
                                                     : PASSES_SOME;
    Verdict is_listed = PASSES_NONE;
    switch (role) {
    case ROLE_IS_NULL: return is_null;
    case ROLE_IS_NOT_NULL: return PASSES_ALL - is_null;
    case ROLE_STARTS_WITH: return judge_prefix(part, expr_input(call, 1));
    case ROLE_LIKE: return judge_like(part, expr_input(call, 1));
    case ROLE_IN:
        for (size_t i = 1; i < call->inputs.count && is_listed == PASSES_NONE; i++)
            is_listed = judge_comparison(part, expr_input(call, i), EQUAL);
        return is_listed;
    default: return PASSES_SOME;
    }
}

Verdict statistics_judge(const Expr *condition, ColumnList columns,
                         const PartStatistics *statistics) {
    if (condition->kind == EXPR_CALL && condition->inputs.count > 0)
        return judge_call(condition, columns, statistics);
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR)
        return PASSES_SOME;
    bool is_and = condition->kind == EXPR_AND;
    Verdict verdict = is_and ? PASSES_ALL : PASSES_NONE;
    FOR_EACH (input, condition->inputs) {
        Verdict next = statistics_judge(*input, columns, statistics);
        verdict = is_and ? MIN(verdict, next) : MAX(verdict, next);
    }
    return verdict;
}

bool statistics_overlap_keys(const PartStatistics *statistics, const KeyFilter *filter) {
    const ColumnStatistics *column = &statistics->column;
    if (filter->keeps_nulls && column->null_count != 0)
        return true;
    if (!has_integer_bounds(column))
        return !is_all_null(statistics);
    return key_filter_overlaps(filter, (int64_t)vector_integer(column->minimum, 0),
                               (int64_t)vector_integer(column->maximum, 0));
}

// ---- Conditions in the forms that indexes can answer

bool condition_lists_values(Arena *arena, const Expr *condition, VectorList *values) {
    if (condition->kind == EXPR_OR) {
        FOR_EACH (input, condition->inputs)
            if (!condition_lists_values(arena, *input, values))
                return false;
        return true;
    }
    Role role = condition->kind == EXPR_CALL ? expr_role(condition) : ROLE_NONE;
    if (role != ROLE_EQUAL && role != ROLE_NULL_SAFE_EQUAL && role != ROLE_IN)
        return false;
    size_t column = role != ROLE_IN && expr_input(condition, 1)->kind == EXPR_COLUMN;
    for (size_t i = 0; i < condition->inputs.count; i++) {
        const Expr *input = expr_input(condition, i);
        if (input->kind != (i == column ? EXPR_COLUMN : EXPR_LITERAL))
            return false;
        if (i != column)
            list_push(arena, values, input->literal);
    }
    return true;
}

static bool is_field_path(const Expr *expr) {
    while (expr->kind == EXPR_CALL && expr_role(expr) == ROLE_GET_FIELD)
        expr = expr_input(expr, 0);
    return expr->kind == EXPR_COLUMN;
}

Expr *condition_without_path(Arena *arena, const Expr *expr, ColumnId column, const Expr **path) {
    if (is_field_path(expr)) {
        if (*path && !expr_equal(*path, expr))
            return NULL;
        *path = expr;
        return NEW(arena, Expr, .kind = EXPR_COLUMN, .type = expr->type, .column = column);
    }
    Expr *copy = arena_copy(arena, expr, sizeof *expr);
    copy->inputs = list_clone(arena, expr->inputs);
    FOR_EACH (input, copy->inputs)
        if (!(*input = condition_without_path(arena, *input, column, path)))
            return NULL;
    return copy;
}
