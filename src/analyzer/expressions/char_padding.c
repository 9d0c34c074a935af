// A CHAR column equals a string that differs from it only in trailing spaces. So in a comparison
// with a constant or another CHAR, the shorter is padded.
#include "analyzer/assignment.h"
#include "analyzer/scope.h"
#include "catalog/columns.h"
#include "eval/evaluator.h"
#include "types/utf8.h"

static const Column *column_in_view(const Scope *scope, ColumnId id) {
    if (scope->input)
        FOR_EACH (attribute, scope->input->attributes)
            if ((*attribute)->column.id == id)
                return &(*attribute)->column;
    const Correlation *correlation = scope->analyzer->correlation;
    return correlation && correlation->outer ? column_in_view(correlation->outer, id) : NULL;
}

// Zero unless the value is a CHAR column.
static Status declared_length(const Scope *scope, const Expr *value, size_t *out) {
    const Column *column = value->kind == EXPR_COLUMN ? column_in_view(scope, value->column) : NULL;
    Field field = {.type = value->type, .metadata = column ? column->metadata : NULL};
    TRY(field_as_declared(scope->ctx, &field));
    *out = field.type->string_kind == STRING_CHAR ? (size_t)field.type->length : 0;
    return OK;
}

static Status constant_length(Ctx *ctx, const Expr *value, size_t *out) {
    const Vector *constant;
    TRY(evaluate_constant(ctx, value, &constant));
    *out = vector_is_valid(constant, 0) ? utf8_count(vector_string(constant, 0)) : 0;
    return OK;
}

Status pad_compared_chars(const Scope *scope, const char *function, ExprList values) {
    Ctx *ctx = scope->ctx;
    if (!words_include("= == != < <= > >= <=> in", str_of(function)))
        return OK;
    size_t longest = 0, *lengths = NEW_ARRAY(ctx->arena, size_t, values.count);
    for (size_t i = 0; i < values.count; i++) {
        const Expr *value = values.items[i];
        if (!value || (value->type->kind != TYPE_STRING && value->type->kind != TYPE_VOID))
            return OK;
        TRY(declared_length(scope, value, &lengths[i]));
        if (lengths[i] == 0 && !expr_is_foldable(value))
            return OK;
        longest = MAX(longest, lengths[i]);
    }
    if (longest == 0)
        return OK;
    for (size_t i = 0; i < values.count; i++) {
        if (lengths[i] == 0)
            TRY(constant_length(ctx, values.items[i], &lengths[i]));
        longest = MAX(longest, lengths[i]);
    }
    const Type *padded = type_string_of(ctx->arena, STRING_CHAR, (int)longest, NULL);
    for (size_t i = 0; i < values.count; i++)
        if (lengths[i] < longest && values.items[i]->type->kind == TYPE_STRING)
            values.items[i] = pad_declared_chars(ctx, values.items[i], padded);
    return OK;
}
