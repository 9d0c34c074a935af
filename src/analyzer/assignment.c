#include "analyzer/assignment.h"

#include "analyzer/scope.h"
#include "catalog/columns.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/row.h"
#include "types/utf8.h"

// The second argument tells calls with different data apart.
static Expr *call_of(Ctx *ctx, size_t which, Expr *value, const Type *type, const char *detail,
                     const void *bound) {
    const Function *function = &assignment_functions[which];
    return NEW(ctx->arena, Expr, .kind = EXPR_CALL, .type = type, .nullable = value->nullable,
               .inputs = LIST_OF(ctx->arena, ExprList, value, build_string(ctx, detail)),
               .label = value->label,
               .call = {.function = function, .name = function->names, .bound = bound});
}

static Vector *vector_with_own_children(Arena *arena, const Vector *vector) {
    Vector *copy = arena_copy(arena, vector, sizeof *vector);
    copy->children =
        arena_copy(arena, vector->children, vector->type->fields.count * sizeof *vector->children);
    copy->identity = 0;
    return copy;
}

// ---- Lengths

static Status fit_string(Call *call, const Type *declared, bool checks, View *view) {
    Str text = view_str(view);
    size_t count = utf8_count(text), limit = (size_t)declared->length;
    if (count > limit && checks) {
        for (; count > limit && text.data[text.length - 1] == ' '; count--)
            text.length--;
        if (count > limit)
            return raise_as(call->ctx, EXCEPTION_RUNTIME, E_EXCEED_LIMIT_LENGTH,
                            "A string of %zu characters does not fit in %s.", count,
                            type_sql(call->scratch, declared));
        *view = view_of(text);
    } else if (count < limit && declared->string_kind == STRING_CHAR) {
        char *padded = call_reserve_bytes(call, text.length + limit - count);
        if (!padded)
            return FAILED;
        copy_bytes(padded, text.data, text.length);
        memset(padded + text.length, ' ', limit - count);
        *view = view_of((Str){padded, text.length + limit - count});
    }
    return OK;
}

// In place. `parent` is the struct that the vector is a field of, if it is one.
static Status fit_strings(Call *call, const Type *declared, bool checks, const Vector *parent,
                          Vector *vector) {
    for (size_t row = 0; parent && parent->validity && row < vector->count; row++)
        if (!vector_is_valid(parent, row))
            vector_set_null(call->scratch, vector, row);
    for (size_t i = 0; i < declared->fields.count; i++)
        if (type_has_length(type_child(declared, i)))
            TRY(fit_strings(call, type_child(declared, i), checks,
                            declared->kind == TYPE_STRUCT ? vector : NULL, vector->children[i]));
    for (size_t row = 0; declared->kind == TYPE_STRING && row < vector->count; row++)
        if (vector_is_valid(vector, row))
            TRY(fit_string(call, declared, checks, (View *)vector->data + row));
    return OK;
}

static Status fit_lengths(Call *call, bool checks) {
    call->result = vector_copy(call->scratch, call->arguments[0]); // only the elements in use
    return fit_strings(call, call->bound, checks, NULL, call->result);
}

KERNEL(check_lengths, fit_lengths, true)
KERNEL(pad_chars, fit_lengths, false)

Expr *pad_declared_chars(Ctx *ctx, Expr *value, const Type *declared) {
    return type_has_string_kind(declared, STRING_CHAR)
               ? call_of(ctx, ASSIGNMENT_PAD, value, value->type, type_name(ctx->arena, declared),
                         declared)
               : value;
}

// ---- Fields by name

static size_t source_position(const Ctx *ctx, const Type *type, const Type *ordered, size_t index) {
    if (type->kind != TYPE_STRUCT)
        return index;
    return (size_t)(field_named(ctx, type->fields, ordered->fields.items[index].name) -
                    type->fields.items);
}

static Vector *vector_in_order(Call *call, const Vector *vector, const Type *ordered) {
    Vector *copy = vector_with_own_children(call->scratch, vector);
    copy->type = ordered;
    for (size_t i = 0; type_is_nested(ordered) && i < ordered->fields.count; i++) {
        size_t from = source_position(call->ctx, vector->type, ordered, i);
        copy->children[i] = vector_in_order(call, vector->children[from], type_child(ordered, i));
    }
    return copy;
}

static Status order_fields(Call *call) {
    call->result = vector_in_order(call, call->arguments[0], call->type);
    return OK;
}

// ---- Types

typedef struct {
    Ctx *ctx;
    const char *column;
    bool by_name;
    bool (*allows)(const Type *from, const Type *to);
} Assignment;

static bool allows_legacy(const Type *from, const Type *to) {
    return cast_is_allowed(from, to, MODE_LEGACY);
}

static bool allows_ansi_cast(const Type *from, const Type *to) {
    return coerce_is_assignable(from, to) || cast_is_allowed(from, to, MODE_ANSI);
}

static Status check_struct_fields(const Assignment *assignment, FieldList given, FieldList wanted) {
    Ctx *ctx = assignment->ctx;
    Condition condition = E_UNNAMED;
    if (given.count != wanted.count)
        condition = given.count > wanted.count
                        ? E_INCOMPATIBLE_DATA_FOR_TABLE__EXTRA_STRUCT_FIELDS
                        : E_INCOMPATIBLE_DATA_FOR_TABLE__STRUCT_MISSING_FIELDS;
    FOR_EACH (field, wanted)
        if (assignment->by_name && !field_named(ctx, given, field->name))
            condition = E_INCOMPATIBLE_DATA_FOR_TABLE__CANNOT_FIND_DATA;
    if (condition == E_UNNAMED)
        return OK;
    return raise_as(ctx, EXCEPTION_ANALYSIS, condition, "The column `%s` needs %s, and not %s.",
                    assignment->column, type_sql(ctx->arena, type_struct(ctx->arena, wanted)),
                    type_sql(ctx->arena, type_struct(ctx->arena, given)));
}

// `ordered` is `from` with its fields in the order of `to`.
static Status check_type(const Assignment *assignment, const Type *from, const Type *to,
                         const Type **ordered) {
    Ctx *ctx = assignment->ctx;
    *ordered = from;
    if (from->kind != to->kind || !type_is_nested(to)) {
        if (assignment->allows(from, to))
            return OK;
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_INCOMPATIBLE_DATA_FOR_TABLE__CANNOT_SAFELY_CAST,
                        "The column `%s` needs %s, and %s cannot be stored as that without a CAST.",
                        assignment->column, type_sql(ctx->arena, to), type_sql(ctx->arena, from));
    }
    if (to->kind == TYPE_STRUCT)
        TRY(check_struct_fields(assignment, from->fields, to->fields));
    Type *changed = arena_copy(ctx->arena, from, sizeof *from);
    changed->fields = (FieldList){0};
    for (size_t i = 0; i < to->fields.count; i++) {
        Field field =
            from->fields.items[assignment->by_name ? source_position(ctx, from, to, i) : i];
        TRY(check_type(assignment, field.type, type_child(to, i), &field.type));
        list_push(ctx->arena, &changed->fields, field);
    }
    *ordered = changed;
    return OK;
}

static Status narrow_number(Call *call) {
    Ctx *ctx = call->ctx;
    const Vector *result;
    if (cast_vector(ctx, call->scratch, call->arguments[0], call->type, MODE_ANSI, &result) == OK) {
        call->result = (Vector *)result;
        return OK;
    }
    if (ctx->error.exception != EXCEPTION_ARITHMETIC)
        return FAILED;
    return raise_error(ctx, E_CAST_OVERFLOW_IN_TABLE_INSERT,
                       "A value of type %s does not fit in `%s`, which is %s.",
                       type_sql(call->scratch, call->types[0]), (const char *)call->bound,
                       type_sql(call->scratch, call->type));
}

static Status convert(const Assignment *assignment, const Type *to, Expr **value) {
    Ctx *ctx = assignment->ctx;
    const Type *from = (*value)->type;
    EvalMode mode = assignment->allows == allows_legacy ? MODE_LEGACY : MODE_ANSI;
    bool may_overflow = type_is_numeric(from) && !coerce_is_lossless(from, to) &&
                        (type_is_integral(to) || to->kind == TYPE_DECIMAL);
    if (mode != MODE_ANSI || !may_overflow)
        return build_cast(ctx, *value, to, mode, value);
    *value = call_of(ctx, ASSIGNMENT_NARROW, *value, to, assignment->column, assignment->column);
    return OK;
}

Status assign_to_column(Ctx *ctx, Expr *value, const Field *column, AssignmentRules rules,
                        Expr **out) {
    const char *policy = setting_text(ctx, "spark.sql.storeAssignmentPolicy");
    Assignment assignment = {ctx, column->name, rules & ASSIGN_BY_NAME,
                             strcmp(policy, "ANSI") == 0     ? coerce_is_assignable
                             : strcmp(policy, "STRICT") == 0 ? coerce_is_lossless
                                                             : allows_legacy};
    if (rules & ASSIGN_ANY_CAST && assignment.allows == coerce_is_assignable)
        assignment.allows = allows_ansi_cast;
    const Type *to = type_as_nullable(ctx->arena, type_without_lengths(ctx->arena, column->type));
    const Type *ordered;
    TRY(check_type(&assignment, value->type, to, &ordered));
    if (!type_equal(ordered, value->type))
        value =
            call_of(ctx, ASSIGNMENT_ORDER, value, ordered, type_name(ctx->arena, ordered), NULL);
    TRY(convert(&assignment, to, &value));
    *out = type_has_length(column->type)
               ? call_of(ctx, ASSIGNMENT_CHECK, value, value->type,
                         type_name(ctx->arena, column->type), column->type)
               : value;
    return OK;
}

static const Type *with_field_names(Arena *arena, const Type *type, const Type *named) {
    if (type->kind != TYPE_STRUCT || named->kind != TYPE_STRUCT ||
        type->fields.count != named->fields.count)
        return type;
    FieldList fields = list_clone(arena, type->fields);
    for (size_t i = 0; i < fields.count; i++) {
        fields.items[i].name = named->fields.items[i].name;
        fields.items[i].type = with_field_names(arena, type_child(type, i), type_child(named, i));
    }
    return type_struct(arena, fields);
}

static const Field *field_spelled(const Type *type, const char *name) {
    FOR_EACH (field, type->fields)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

static bool same_but_for_order(const Type *a, const Type *b) {
    if (a->kind != b->kind || !type_is_nested(a))
        return type_same(a, b);
    bool same = a->fields.count == b->fields.count;
    for (size_t i = 0; same && i < b->fields.count; i++) {
        const Field *field = a->kind == TYPE_STRUCT ? field_spelled(a, b->fields.items[i].name)
                                                    : &a->fields.items[i];
        same = field && same_but_for_order(field->type, type_child(b, i));
    }
    return same;
}

bool listed_column_needs_cast(Arena *arena, const Type *type, const Field *column) {
    return !same_but_for_order(with_field_names(arena, type, column->type),
                               type_without_lengths(arena, column->type));
}

Status assign_to_listed_column(Ctx *ctx, Expr *value, const Field *column, Expr **out) {
    const Type *renamed = with_field_names(ctx->arena, value->type, column->type);
    if (renamed != value->type)
        TRY(build_cast(ctx, value, renamed, MODE_ANSI, &value));
    return assign_to_column(ctx, value, column, ASSIGN_BY_NAME, out);
}

const Function assignment_functions[] = {
    [ASSIGNMENT_PAD] = {"pad_chars", .flags = NEVER_FAILS, .kernel = pad_chars},
    [ASSIGNMENT_CHECK] = {"check_lengths", .kernel = check_lengths},
    [ASSIGNMENT_ORDER] = {"order_fields", .flags = NEVER_FAILS, .kernel = order_fields},
    [ASSIGNMENT_NARROW] = {"narrow_number", .kernel = narrow_number},
};
