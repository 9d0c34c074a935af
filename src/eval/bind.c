#include "eval/bind.h"

#include "base/settings.h"
#include "eval/collation_precedence.h"
#include "eval/evaluator.h"
#include "eval/label.h"
#include "eval/overload.h"
#include "eval/recipe.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/operators/structs.h"
#include "types/collation.h"
#include "types/datetime/text.h"

EvalMode session_mode(const Ctx *ctx) { return ctx->settings->ansi ? MODE_ANSI : MODE_LEGACY; }

static const char *zone_for(const Ctx *ctx, const Function *function) {
    return function->prepare ? ctx->settings->time_zone : NULL;
}

// ---- Casts and fields

static Expr *cast_new(Ctx *ctx, Expr *value, const Type *to, EvalMode mode) {
    const Type *from = value->type;
    const Function *function = cast_function(from, to);
    return NEW(ctx->arena, Expr, .kind = EXPR_CALL, .type = to,
               .nullable = value->nullable || cast_may_give_null(from, to, mode),
               .inputs = LIST_OF(ctx->arena, ExprList, value), .label = value->label,
               .origin = value->origin,
               .call = {function, "cast", .mode = mode, .time_zone = zone_for(ctx, function)});
}

Status bind_cast(Ctx *ctx, Expr *value, const Type *to, EvalMode mode, Expr **out) {
    to = type_without_lengths(ctx->arena, to);
    const char *target = type_sql(ctx->arena, to);
    TRY(time_type_check(ctx, to));
    if (!cast_is_allowed(value->type, to, mode))
        return raise_cast_not_allowed(ctx, value->type, to, mode);
    *out = cast_new(ctx, value, mode == MODE_TRY ? type_as_nullable(ctx->arena, to) : to, mode);
    if (!type_is_nested(to)) // Spark shows no cast to a nested type
        (*out)->label =
            arena_printf(ctx->arena, "%s(%s AS %s)", mode == MODE_TRY ? "TRY_CAST" : "CAST",
                         expr_label(value), target);
    return OK;
}

static bool literal_changes_collation(const Expr *value, const Type *to) {
    return value->kind == EXPR_LITERAL && value->type->kind == TYPE_STRING &&
           to->kind == TYPE_STRING && to->string_kind == STRING_PLAIN &&
           !collations_agree(value->type, to);
}

Expr *bind_implicit_cast(Ctx *ctx, Expr *value, const Type *to) {
    if (literal_changes_collation(value, to))
        return expr_literal(ctx, vector_retype(ctx->arena, value->literal, to));
    if (type_equal(value->type, to))
        return value;
    if (value->kind != EXPR_LITERAL || value->type->kind != TYPE_VOID)
        return cast_new(ctx, value, to, session_mode(ctx));
    Expr *null = expr_null(ctx, to);
    null->label = value->label;
    null->origin = value->origin;
    return null;
}

Status bind_common_type(Ctx *ctx, const char *what, ExprList values) {
    TypeList types = {0};
    FOR_EACH (value, values)
        list_push(ctx->arena, &types, (*value)->type);
    TRY(collations_unify(ctx, what, values, types));
    const Type *common = coerce_wider(ctx, types.items, types.count);
    if (!common)
        return coerce_raise_different(ctx, what, types);
    FOR_EACH (value, values)
        *value = bind_implicit_cast(ctx, *value, common);
    return OK;
}

Expr *bind_get_field(Ctx *ctx, Expr *value, size_t index) {
    const Field *field = &value->type->fields.items[index];
    Expr *position = expr_integer(ctx, &type_int, (int64_t)index);
    return NEW(ctx->arena, Expr, .kind = EXPR_CALL, .type = field->type,
               .nullable = value->nullable || field->nullable,
               .inputs = LIST_OF(ctx->arena, ExprList, value, position),
               .label = arena_printf(ctx->arena, "%s.%s", expr_label(value), field->name),
               .origin = value->origin,
               .call = {.function = &get_field_function, .name = "get_field"});
}

// ---- Calls

static Status check_clauses(Ctx *ctx, const CallRequest *request, const char *name,
                            const Function *function) {
    bool aggregates = function->aggregate != NULL;
    const char *clause = request->distinct && !aggregates ? "DISTINCT"
                         : request->filter && !aggregates ? "FILTER"
                         : request->within_group.count > 0 && !(function->flags & WITHIN_GROUP)
                             ? "WITHIN GROUP"
                             : NULL;
    return clause ? raise_as(ctx, EXCEPTION_ANALYSIS,
                             E_INVALID_SQL_SYNTAX__FUNCTION_WITH_UNSUPPORTED_SYNTAX,
                             "`%s` does not take %s.", name, clause)
                  : OK;
}

// Where a lambda is expected, any other expression is the body of one that ignores its parameters.
static Expr *lambda_around(Ctx *ctx, Expr *body, FieldList offered, size_t required) {
    Expr *lambda = NEW(ctx->arena, Expr, .kind = EXPR_LAMBDA, .origin = body->origin,
                       .inputs = LIST_OF(ctx->arena, ExprList, body));
    Text label = {ctx->arena};
    text_printf(&label, "lambdafunction(%s", expr_label(body));
    for (size_t i = 0; i < required; i++) {
        const Field *field = &offered.items[i];
        list_push(ctx->arena, &lambda->parameters,
                  column_new(field->name, field->type, field->nullable));
        text_add(&label, ", namedlambdavariable()");
    }
    text_push(&label, ')');
    lambda->label = text_finish(&label);
    return lambda;
}

static Status bind_lambda(Ctx *ctx, const CallRequest *request, Overload *overload, size_t index) {
    MatchedArgument *argument = &overload->match.arguments[index];
    Slot *slot = &overload->slots.items[index];
    const Pattern *pattern = argument->parameter->pattern;
    FieldList offered = match_lambda_parameters(&overload->match, pattern);
    size_t required = 1;
    while (required < offered.count && !pattern->parts.items[required]->optional)
        required++;
    if (slot->value)
        slot->value = lambda_around(ctx, slot->value, offered, required);
    else
        TRY(request->resolve_lambda(request, slot->position, offered, required, &slot->value));
    const Expr *body = expr_input(slot->value, 0);
    slot->value->type = body->type;
    slot->value->nullable = body->nullable;
    argument->type = match_lambda_body(&overload->match, argument->parameter, body->type);
    if (!argument->type)
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "The lambda function `%s` of `%s` cannot give \"%s\".",
                           argument->parameter->name, request->name,
                           type_sql(ctx->arena, body->type));
    return OK;
}

typedef struct {
    Binding binding; // first, so that `fold` can find the rest
    ExprList values; // one for each argument, before any cast
    Recipe *recipe;  // NULL for a function with no `bind`
} OpenBinding;

static Status fold_argument(Binding *binding, size_t index, const Vector **out) {
    Ctx *ctx = binding->ctx;
    const OpenBinding *open = (OpenBinding *)binding;
    const Expr *value =
        bind_implicit_cast(ctx, open->values.items[index], binding->arguments[index].type);
    if (value->kind == EXPR_LITERAL)
        *out = value->literal;
    else
        TRY(evaluate_constant(ctx, value, out));
    if (open->recipe)
        list_push(ctx->arena, &open->recipe->constants, {index, *out});
    return OK;
}

static const char *own_name(const Expr *value) {
    if (value->kind == EXPR_COLUMN)
        return value->label;
    bool of_array = value->kind == EXPR_CALL && strcmp(value->call.name, "get_array_field") == 0;
    if (expr_role(value) != ROLE_GET_FIELD && !of_array)
        return NULL;
    const Type *parent = expr_input(value, 0)->type;
    return (of_array ? type_child(parent, 0) : parent)->fields.items[expr_field_index(value)].name;
}

static Argument *add_argument(OpenBinding *open, Expr *value, const Type *type) {
    Argument *argument = &open->binding.arguments[open->binding.count++];
    *argument = (Argument){.type = type,
                           .given = value->type,
                           .nullable = value->nullable,
                           .foldable = value->kind != EXPR_LAMBDA && expr_is_foldable(value),
                           .literal = value->kind == EXPR_LITERAL,
                           .label = expr_label(value),
                           .name = own_name(value)};
    if (!type_equal(value->type, type))
        argument->nullable |=
            cast_may_give_null(value->type, type, session_mode(open->binding.ctx));
    list_push(open->binding.ctx->arena, &open->values, value);
    return argument;
}

static Status add_arguments(Ctx *ctx, const CallRequest *request, Overload *overload,
                            OpenBinding *open) {
    for (size_t i = 0; i < overload->slots.count; i++) {
        const MatchedArgument *matched = &overload->match.arguments[i];
        const Slot *slot = &overload->slots.items[i];
        if (!matched->given)
            TRY(bind_lambda(ctx, request, overload, i));
        bool is_recollated = literal_changes_collation(slot->value, matched->type);
        Expr *value =
            is_recollated ? bind_implicit_cast(ctx, slot->value, matched->type) : slot->value;
        Argument *argument = add_argument(open, value, matched->type);
        if (matched->given) // with the collation that won
            argument->given = matched->given;
        argument->defaulted = slot->defaulted;
        if (!slot->defaulted && slot->position < request->own_names.count &&
            request->own_names.items[slot->position])
            argument->name = request->own_names.items[slot->position];
        if (!slot->defaulted && slot->position < request->metadata.count)
            argument->metadata = request->metadata.items[slot->position];
        if (matched->parameter->constant && !argument->foldable)
            return raise_error(ctx, E_DATATYPE_MISMATCH__NON_FOLDABLE_INPUT,
                               "The argument `%s` of `%s` must be a constant.",
                               matched->parameter->name, open->binding.name);
    }
    FOR_EACH (key, request->within_group) {
        Expr *value = expr_input(*key, 0);
        add_argument(open, value, value->type)->order = (*key)->order;
    }
    return OK;
}

static bool result_is_nullable(const Binding *binding) {
    unsigned flags = binding->function->flags;
    if (flags & (NEVER_NULL | ALWAYS_NULLABLE | TRY_MODE))
        return !(flags & NEVER_NULL);
    for (size_t i = 0; i < binding->count; i++)
        if (binding->arguments[i].nullable)
            return true;
    return false;
}

// In ANSI mode a string that meets an integer is read as one, even if it is then divided as a
// DOUBLE. The try_ operators forgive a string that is not a number.
static Expr *string_operand(const Binding *binding, size_t index, Expr *value) {
    Ctx *ctx = binding->ctx;
    EvalMode mode = binding->mode == MODE_TRY ? MODE_TRY : session_mode(ctx);
    const Type *type = binding->arguments[index].type;
    const Argument *other = &binding->arguments[binding->count == 2 ? 1 - index : index];
    if (ctx->settings->ansi && type_is_integral(other->given) && other->type->kind == TYPE_DOUBLE)
        value = cast_new(ctx, value, &type_bigint, mode);
    return cast_new(ctx, value, type, mode);
}

static Expr *finished_input(const OpenBinding *open, size_t index) {
    Ctx *ctx = open->binding.ctx;
    const Argument *argument = &open->binding.arguments[index];
    Expr *value = open->values.items[index];
    if (argument->replacement) {
        Expr *replacement = expr_literal(ctx, argument->replacement);
        replacement->origin = value->origin;
        return replacement;
    }
    if (open->binding.function->flags & TAKES_NARROW && value->type->kind == TYPE_STRING &&
        type_is_numeric(argument->type))
        return string_operand(&open->binding, index, value);
    if (value->kind != EXPR_LAMBDA)
        return bind_implicit_cast(ctx, value, argument->type);
    Expr *body = bind_implicit_cast(ctx, expr_input(value, 0), argument->type);
    value->inputs.items[0] = body;
    value->type = body->type;
    value->nullable = body->nullable;
    return value;
}

static Expr *finished_call(Ctx *ctx, const CallRequest *request, const OpenBinding *open) {
    const Binding *binding = &open->binding;
    const Function *function = binding->function;
    if (binding->value)
        return expr_literal(ctx, binding->value);
    Expr *call =
        NEW(ctx->arena, Expr,
            .kind = function->aggregate ? EXPR_AGGREGATE
                    : function->window  ? EXPR_WINDOW
                                        : EXPR_CALL,
            .type = binding->result, .nullable = binding->nullable,
            .call = {function, binding->name, binding->data, .mode = binding->mode,
                     .time_zone = zone_for(ctx, function), .distinct = request->distinct,
                     .has_filter = request->filter != NULL, .order_count = binding->order_count});
    if (open->recipe && (binding->data || function != open->recipe->binding.function))
        call->call.recipe = open->recipe;
    for (size_t i = binding->count; binding->data && i < open->values.count; i++)
        if (binding->arguments[i].foldable)
            list_push(ctx->arena, &call->call.absorbed, open->values.items[i]);
    size_t first_key = binding->count - binding->order_count;
    for (size_t i = 0; i < binding->count; i++) {
        Expr *input = finished_input(open, i);
        // A cast that `bind` asked for may bring NULLs in.
        if (input->nullable && !(function->flags & (HANDLES_NULLS | NEVER_NULL)) &&
            function->kernel && input->kind != EXPR_LAMBDA)
            call->nullable = true;
        if (i >= first_key)
            input = expr_sort_key(ctx, input, request->within_group.items[i - first_key]->order);
        list_push(ctx->arena, &call->inputs, input);
    }
    if (request->filter)
        list_push(ctx->arena, &call->inputs, request->filter);
    return call;
}

// IN stops at its first match, which shows when a later member would raise. But in a test of rows,
// Spark works the constant members out beforehand.
static Status expand_fallible_in(Ctx *ctx, Expr **in) {
    Expr *value = expr_input(*in, 0);
    bool fallible = false, constant = expr_is_foldable(value);
    for (size_t i = 2; i < (*in)->inputs.count; i++) {
        const Expr *member = expr_input(*in, i);
        fallible |= expr_can_fail(member) && (constant || !expr_is_foldable(member));
    }
    if (!fallible || !expr_is_deterministic(value))
        return OK;
    ExprList tests = {0};
    for (size_t i = 1; i < (*in)->inputs.count; i++) {
        Expr *test;
        TRY(bind_call(ctx, "=",
                      LIST_OF(ctx->arena, ExprList, expr_copy(ctx, value), expr_input(*in, i)),
                      &test));
        list_push(ctx->arena, &tests, test);
    }
    *in = expr_or(ctx, tests);
    return OK;
}

static Status bind_unlocated(Ctx *ctx, const CallRequest *request, Expr **out) {
    const char *name = name_lower(ctx->arena, request->name);
    Overload overload;
    TRY(overload_resolve(ctx, request, name, &overload));
    const Function *function = overload.function;
    TRY(check_clauses(ctx, request, name, function));
    size_t order_count = request->within_group.count;
    OpenBinding open = {
        {.ctx = ctx,
         .function = function,
         .name = name,
         .arguments = RAW_ARRAY(ctx->arena, Argument, overload.slots.count + order_count),
         .order_count = order_count,
         .distinct = request->distinct,
         .mode = function->flags & TRY_MODE ? MODE_TRY : session_mode(ctx),
         .fold = fold_argument}};
    Binding *binding = &open.binding;
    TRY(add_arguments(ctx, request, &overload, &open));
    TRY(collations_check_call(binding));
    const Pattern *result = overload.signature.result;
    binding->result = result ? match_result(&overload.match, result) : &type_void;
    binding->nullable = result_is_nullable(binding);
    if (function->bind) {
        open.recipe = recipe_new(binding);
        TRY(function->bind(binding));
    }
    if (binding->result->kind == TYPE_TIME)
        TRY(time_type_check(ctx, binding->result));
    *out = finished_call(ctx, request, &open);
    if (function->role == ROLE_IN)
        TRY(expand_fallible_in(ctx, out));
    (*out)->label = bound_call_label(ctx, request, &overload, binding);
    (*out)->origin = request->origin;
    return OK;
}

Status bind_request(Ctx *ctx, const CallRequest *request, Expr **out) {
    return bind_unlocated(ctx, request, out) == OK ? OK : error_locate(ctx, request->origin);
}

Status bind_call(Ctx *ctx, const char *name, ExprList arguments, Expr **out) {
    return bind_request(ctx, &(CallRequest){name, arguments}, out);
}
