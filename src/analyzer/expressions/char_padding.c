// A CHAR column equals a string that differs from it only in trailing spaces. So in a comparison
// with a constant or another CHAR, the shorter is padded.
#include "analyzer/assignment.h"
#include "analyzer/scope.h"
#include "analyzer/select/select.h"
#include "catalog/columns.h"
#include "eval/evaluator.h"
#include "types/utf8.h"

static const Column *column_among(AttributeList attributes, ColumnId id) {
    FOR_EACH (attribute, attributes)
        if ((*attribute)->column.id == id)
            return &(*attribute)->column;
    return NULL;
}

static const Column *column_of_relation(const Resolved *relation, ColumnId id) {
    const Column *column = NULL;
    for (; relation && !column; relation = relation->below) {
        column = column_among(relation->attributes, id);
        if (!column)
            column = column_among(relation->hidden, id);
    }
    return column;
}

static const Column *column_in_view(const Scope *scope, ColumnId id) {
    const Column *column = column_of_relation(scope->input, id);
    if (!column && scope->aggregation)
        column = column_of_relation(scope->aggregation->input, id);
    if (column)
        return column;
    if (scope->select)
        FOR_EACH (item, scope->select->items)
            if (item->attribute->column.id == id)
                return &item->attribute->column;
    const Correlation *correlation = scope->analyzer->correlation;
    return correlation && correlation->outer ? column_in_view(correlation->outer, id) : NULL;
}

// NULL unless the value is a column with a CHAR in its type.
static Status declared_type(const Scope *scope, const Expr *value, const Type **out) {
    const Column *column = value->kind == EXPR_COLUMN ? column_in_view(scope, value->column) : NULL;
    Field field = {.type = value->type, .metadata = column ? column->metadata : NULL};
    TRY(field_as_declared(scope->ctx, &field));
    *out = type_has_string_kind(field.type, STRING_CHAR) ? field.type : NULL;
    return OK;
}

// Of two types with one shape. It has a CHAR only where both do.
static const Type *with_longer_chars(Arena *arena, const Type *a, const Type *b) {
    if (a->kind == TYPE_STRING) {
        if (a->string_kind != STRING_CHAR || b->string_kind != STRING_CHAR)
            return type_without_lengths(arena, a);
        return a->length >= b->length ? a : b;
    }
    if (!type_is_nested(a))
        return a;
    Type *longer = arena_copy(arena, a, sizeof *a);
    longer->fields = list_clone(arena, a->fields);
    for (size_t i = 0; i < a->fields.count; i++)
        longer->fields.items[i].type = with_longer_chars(arena, type_child(a, i), type_child(b, i));
    return longer;
}

static void pad_columns(Ctx *ctx, ExprList columns, const Type *const *declared) {
    const Type *longest = declared[0];
    for (size_t i = 1; i < columns.count; i++) {
        if (!type_same(columns.items[0]->type, columns.items[i]->type))
            return;
        longest = with_longer_chars(ctx->arena, longest, declared[i]);
    }
    for (size_t i = 0; i < columns.count; i++)
        if (type_is_nested(longest) || declared[i]->length < longest->length)
            columns.items[i] = pad_declared_chars(ctx, columns.items[i], longest);
}

static Status constant_length(Ctx *ctx, const Expr *value, size_t *out) {
    const Vector *constant;
    TRY(evaluate_constant(ctx, value, &constant));
    *out = vector_is_valid(constant, 0) ? utf8_count(vector_string(constant, 0)) : 0;
    return OK;
}

// Only if all the values but the one at `column` are constants of its type.
static Status pad_with_constants(Ctx *ctx, ExprList values, size_t column, size_t column_length) {
    for (size_t i = 0; i < values.count; i++) {
        const Expr *value = values.items[i];
        bool is_alike =
            value->type->kind == TYPE_VOID || type_same(value->type, values.items[column]->type);
        if (i != column && !(is_alike && expr_is_foldable(value)))
            return OK;
    }
    size_t longest = 0, *lengths = NEW_ARRAY(ctx->arena, size_t, values.count);
    lengths[column] = column_length;
    for (size_t i = 0; i < values.count; i++) {
        if (i != column)
            TRY(constant_length(ctx, values.items[i], &lengths[i]));
        longest = MAX(longest, lengths[i]);
    }
    const Type *padded = type_string_of(ctx->arena, STRING_CHAR, (int)longest, NULL);
    for (size_t i = 0; i < values.count; i++)
        if (lengths[i] < longest && values.items[i]->type->kind == TYPE_STRING)
            values.items[i] = pad_declared_chars(ctx, values.items[i], padded);
    return OK;
}

Status pad_compared_chars(const Scope *scope, const char *function, ExprList values) {
    Ctx *ctx = scope->ctx;
    if (scope->in_rewrite ||
        !words_include("= == != < <= > >= <=> equal_null in", str_of(function)))
        return OK;
    const Type **declared = NEW_ARRAY(ctx->arena, const Type *, values.count);
    size_t column_count = 0, column = 0;
    for (size_t i = 0; i < values.count; i++) {
        if (!values.items[i])
            return OK;
        TRY(declared_type(scope, values.items[i], &declared[i]));
        if (declared[i]) {
            column_count++;
            column = i;
        }
    }
    if (column_count > 1 && column_count == values.count)
        pad_columns(ctx, values, declared);
    bool is_in_list = column > 0 && strcmp(function, "in") == 0;
    if (column_count != 1 || is_in_list || declared[column]->kind != TYPE_STRING)
        return OK;
    return pad_with_constants(ctx, values, column, (size_t)declared[column]->length);
}
