#include "substrait/consume/calls.h"

#include "eval/aggregate_steps.h"
#include "functions/coercion.h"
#include "functions/datetime/common.h"
#include "plan/rewrite.h"
#include "substrait/dialect.h"
#include "types/type_json.h"

Status raise_arguments(const Invocation *call) {
    Text types = {call->ctx->arena};
    FOR_EACH (value, call->arguments)
        text_printf(&types, "%s%s", types.length > 0 ? ", " : "",
                    *value ? type_name(types.arena, (*value)->type) : "lambda");
    return raise_not_built(call->ctx, "The Substrait function %s(%s)", call->name,
                           text_finish(&types));
}

// ---- Options

Status choose(Invocation *call, Option option, const char *choices) {
    FOR_EACH (message, call->preferences) {
        NameList words = get_FunctionOption_preference(*message);
        if (!name_equal_ignoring_case(get_FunctionOption_name(*message), option_name(option)) ||
            words.count == 0)
            continue;
        Choice choice = NO_CHOICE;
        for (size_t i = 0; i < words.count && choice == NO_CHOICE; i++)
            choice = choice_among(choices, words.items[i]);
        if (choice == NO_CHOICE)
            return raise_not_built(call->ctx, "The option %s:%s of this call of `%s`",
                                   option_name(option), words.items[0], call->name);
        call->options.choices[option] = (uint8_t)choice;
    }
    return OK;
}

static Status choose_options(Invocation *call, uint64_t options) {
    FOR_EACH (message, call->preferences) {
        const char *name = get_FunctionOption_name(*message);
        Option option = NO_OPTION + 1;
        while (option < OPTION_COUNT &&
               !(options & BIT(option) && name_equal_ignoring_case(name, option_name(option))))
            option++;
        if (option == OPTION_COUNT)
            return raise_not_built(call->ctx, "The option %s of `%s`", name, call->name);
        TRY(choose(call, option, option_choices(option)));
    }
    return OK;
}

static Status choose_enumeration(Invocation *call, size_t position, const char *word) {
    const StandardFunction *function = call->function;
    Option option = function && position < COUNT_OF(function->enumerations)
                        ? function->enumerations[position]
                        : NO_OPTION;
    Choice choice = option ? choice_among(option_choices(option), word) : NO_CHOICE;
    if (choice == NO_CHOICE)
        return raise_not_built(call->ctx, "The argument %s of `%s`", word, call->name);
    call->options.choices[option] = (uint8_t)choice;
    return OK;
}

// ---- Arguments

static bool takes_state(const Invocation *call) {
    return call->phase == Phase_INTERMEDIATE_TO_INTERMEDIATE ||
           call->phase == Phase_INTERMEDIATE_TO_RESULT;
}

static Status add_value(Invocation *call, Proto *message) {
    Proto *lambda = get_Expression_lambda(message);
    Expr *value = NULL;
    if (!lambda)
        TRY(consume_operand(call->scope, message, &value));
    if (value && call->place)
        TRY(settle_memberships(call->ctx, &value, false));
    if (value && takes_state(call) && !call->state) {
        call->state = value;
        return OK;
    }
    list_push(call->ctx->arena, &call->arguments, value);
    list_push(call->ctx->arena, &call->lambdas, lambda);
    return OK;
}

static Status read_arguments(Invocation *call) {
    size_t enumerations = 0;
    FOR_EACH (value, call->retired_arguments)
        TRY(add_value(call, *value));
    FOR_EACH (message, call->argument_messages) {
        if (proto_has(*message, FunctionArgument_enum)) {
            TRY(choose_enumeration(call, enumerations++, get_FunctionArgument_enum(*message)));
        } else if (proto_has(*message, FunctionArgument_type) && takes_state(call)) {
            const Type *type;
            TRY(consume_type(call->consumer, get_FunctionArgument_type(*message), &type));
            list_push(call->ctx->arena, &call->arguments,
                      expr_column(call->ctx, column_new("input", type, true)));
            list_push(call->ctx->arena, &call->lambdas, NULL);
        } else if (proto_has(*message, FunctionArgument_value)) {
            TRY(add_value(call, get_FunctionArgument_value(*message)));
        } else {
            return raise_unknown(call->consumer, *message, "argument");
        }
    }
    return takes_state(call) && !call->state
               ? raise_invalid(call->consumer, "`%s` is given no intermediate value.", call->name)
               : OK;
}

// ---- Binding

Status bind_standard(Ctx *ctx, const char *name, ExprList arguments, Options options, Expr **out) {
    arguments = list_clone(ctx->arena, arguments);
    list_push(ctx->arena, &arguments, expr_literal(ctx, options_literal(ctx->arena, options)));
    return bind_call(ctx, arena_printf(ctx->arena, "standard.%s", name), arguments, out);
}

static Status resolve_lambda(const CallRequest *request, size_t index, FieldList offered,
                             size_t required, Expr **out) {
    const Invocation *call = request->resolver;
    Ctx *ctx = call->ctx;
    Proto *lambda = call->lambdas.items[index];
    size_t count = get_StructType_types(get_Lambda_parameters(lambda)).count;
    ColumnList parameters = {0};
    for (size_t i = 0; i < MIN(MAX(count, required), offered.count); i++)
        list_push(
            ctx->arena, &parameters,
            column_new(offered.items[i].name, offered.items[i].type, offered.items[i].nullable));
    ExprList variables = exprs_of_columns(ctx, parameters);
    FOR_EACH (variable, variables)
        (*variable)->kind = EXPR_VARIABLE;
    Expr *body;
    TRY(consume_lambda_body(call->scope, lambda, variables, &body));
    *out = NEW(ctx->arena, Expr, .kind = EXPR_LAMBDA, .inputs = EXPRS(ctx, body),
               .label = arena_printf(ctx->arena, "lambdafunction(%s)", body->label),
               .parameters = parameters);
    return OK;
}

Status bind_target(Invocation *call, const char *name, ExprList arguments, Expr **out) {
    CallRequest request = {name,
                           arguments,
                           .distinct = call->invocation == Invocation_DISTINCT,
                           .within_group = call->sorts,
                           .filter = call->filter ? expr_copy(call->ctx, call->filter) : NULL,
                           .resolve_lambda = resolve_lambda,
                           .resolver = call};
    return bind_request(call->ctx, &request, out);
}

Status build_target(Invocation *call, Expr **out) {
    TRY(bind_target(call, call->function->target, call->arguments, out));
    return call->function->result ? convert(call->ctx, call->function->result, out) : OK;
}

Status build_as_given(Invocation *call, Expr **out) {
    return bind_standard(call->ctx, call->name, call->arguments, call->options, out);
}

Status build_own(Invocation *call, Expr **out) {
    const StandardFunction *function = call->function;
    for (size_t i = call->arguments.count; i < function->most; i++)
        list_push(call->ctx->arena, &call->arguments,
                  expr_integer(call->ctx, &type_int, function->defaults[i - function->fewest]));
    return build_as_given(call, out);
}

Status place_whole(Invocation *call, Expr *whole, Expr **out) {
    Ctx *ctx = call->ctx;
    if (whole->kind != EXPR_AGGREGATE && whole->kind != EXPR_WINDOW)
        return raise_not_built(ctx, "`%s` as an aggregate or a window function", call->name);
    if (!call->state && !gives_state(call))
        return call->place(call, whole, out);
    if (whole->kind == EXPR_WINDOW || whole->call.distinct)
        return raise_not_built(ctx, "Computing this call of `%s` in phases", call->name);
    if (!call->state)
        return call->place(call, aggregate_step(ctx, STEP_PARTIAL, whole, NULL), out);
    Expr *state = call->state;
    if (state->type->kind != TYPE_BINARY)
        return raise_invalid(call->consumer, "the intermediate value of `%s` is not binary.",
                             call->name);
    if (call->filter)
        state = expr_case(ctx, EXPRS(ctx, call->filter, state, expr_null(ctx, state->type)));
    StepKind kind = gives_state(call) ? STEP_MERGE : STEP_FINAL;
    return call->place(call, aggregate_step(ctx, kind, whole, state), out);
}

// ---- Spark's functions

// The analyzer expands it, over columns that stand for the arguments.
static Status expand_rewrite(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    ColumnList columns = {0};
    SpecExprList specs = {0};
    FOR_EACH (value, call->arguments) {
        if (!*value)
            return raise_arguments(call);
        const char *name = position_name(ctx->arena, columns.count);
        list_push(ctx->arena, &columns, column_new(name, (*value)->type, (*value)->nullable));
        list_push(ctx->arena, &specs,
                  (*value)->kind == EXPR_LITERAL ? spec_literal(ctx->arena, (*value)->literal)
                                                 : spec_column(ctx->arena, name));
    }
    TRY(analyze_expression(ctx, call->consumer->environment,
                           spec_operator(ctx->arena, call->name, specs), columns, out));
    Substitution substitution = substitution_new(ctx, columns, call->arguments);
    return substitute_in_expr(ctx, &substitution, out);
}

// The arguments are a value, and a type in the JSON form that Spark has for it.
static Status build_spark_cast(Invocation *call, Expr **out) {
    Ctx *ctx = call->ctx;
    const Expr *text = call->arguments.count == 2 ? argument(call, 1) : NULL;
    if (!text || !argument(call, 0) || text->kind != EXPR_LITERAL || text->nullable ||
        text->type->kind != TYPE_STRING)
        return raise_arguments(call);
    const Type *type;
    TRY(type_from_json(ctx, ctx->arena, vector_string(text->literal, 0), &type));
    Expr *value = argument(call, 0);
    if (coerce_same_structure(value->type, type) && type_is_nested(type)) {
        *out = bind_implicit_cast(ctx, value, type_as_nullable(ctx->arena, type));
        return OK;
    }
    return bind_cast(ctx, value, type_as_nullable(ctx->arena, type),
                     strcmp(call->name, "try_cast") == 0 ? MODE_TRY : session_mode(ctx), out);
}

static Status build_spark(Invocation *call, Expr **out) {
    if (!call->place && words_include("cast try_cast", str_of(call->name)))
        return build_spark_cast(call, out);
    const Expr *schema = call->arguments.count > 1 ? argument(call, 1) : NULL;
    if (!call->place && schema && schema->type->kind == TYPE_STRING &&
        words_include(RECORD_PARSERS, str_of(call->name)))
        return expand_rewrite(call, out);
    TRY(bind_target(call, call->name, call->arguments, out));
    if (has_chosen(call, OPTION_IGNORE_NULLS, CHOICE_TRUE)) {
        if ((*out)->kind != EXPR_WINDOW || (*out)->inputs.count == 0)
            return raise_not_built(call->ctx, "The option ignore_nulls of `%s`", call->name);
        (*out)->call.ignore_nulls = true;
    }
    if (call->place)
        return place_whole(call, *out, out);
    if ((*out)->kind == EXPR_LITERAL)
        return OK;
    if ((*out)->kind == EXPR_AGGREGATE || (*out)->kind == EXPR_WINDOW ||
        ((*out)->kind == EXPR_CALL && (*out)->call.function->flags & GENERATOR))
        return raise_invalid(call->consumer, "`%s` is not a scalar function.", call->name);
    return (*out)->kind == EXPR_CALL && (*out)->call.function->rewrite ? expand_rewrite(call, out)
                                                                       : OK;
}

static Status consume_spark(Invocation *call, Expr **out) {
    TRY(choose_options(call, HAS(ANSI) | HAS(IGNORE_NULLS)));
    TRY(read_arguments(call));
    const Settings *settings = call->ctx->settings;
    if (has_chosen(call, OPTION_ANSI, CHOICE_FALSE))
        call->ctx->settings = call->consumer->legacy_settings;
    Status status = build_spark(call, out);
    call->ctx->settings = settings;
    return status;
}

// ---- Standard functions

// Producers name the standard extensions in many ways, and some not at all. No two of them give one
// name two meanings for the same arguments.
static bool is_standard(const char *extension) {
    if (!extension || !*extension || strstr(extension, "/substrait-io/substrait/") ||
        name_starts_with(extension, STANDARD_URN_PREFIX))
        return true;
    const char *slash = strrchr(extension, '/'), *file = slash ? slash + 1 : extension;
    Str stem = {file, strcspn(file, ".")};
    return str_starts_with(stem, STR("functions_")) &&
           words_include("aggregate_approx aggregate_decimal_output aggregate_generic arithmetic "
                         "arithmetic_decimal boolean comparison datetime list logarithmic rounding "
                         "rounding_decimal set string",
                         str_slice(stem, STR("functions_").length, stem.length));
}

static const StandardFunction *find_in(const StandardFunction *table, const char *name) {
    while (table->names && !words_include(table->names, str_of(name)))
        table++;
    return table->names ? table : NULL;
}

static const StandardFunction *find_scalar(const char *name) {
    const StandardFunction *const tables[] = {standard_conditions, standard_numbers, standard_texts,
                                              standard_times};
    const StandardFunction *found = NULL;
    for (size_t i = 0; i < COUNT_OF(tables) && !found; i++)
        found = find_in(tables[i], name);
    return found;
}

static Status consume_standard(Invocation *call, Expr **out) {
    const StandardFunction *function = call->function =
        call->place ? find_in(standard_aggregates, call->name) : find_scalar(call->name);
    if (!function)
        return raise_not_built(call->ctx, "The standard %s function `%s`",
                               call->place ? "aggregate or window" : "scalar", call->name);
    TRY(choose_options(call, function->options));
    TRY(read_arguments(call));
    bool suits = call->arguments.count <= function->most &&
                 (call->state || call->arguments.count >= function->fewest);
    FOR_EACH (lambda, call->lambdas)
        suits &= !*lambda || function->build == build_target;
    return suits ? function->build(call, out) : raise_arguments(call);
}

// ---- The declared type

int decimal_places(Invocation *call, const Type *derived, int places) {
    const Type *declared = call->declared;
    if (declared && !type_same(declared, derived))
        call->consumer->has_own_decimal_rules = true;
    if (!call->consumer->has_own_decimal_rules)
        return derived->scale;
    places = MAX(places, derived->scale);
    return declared && declared->kind == TYPE_DECIMAL ? MAX(places, declared->scale) : places;
}

// A decimal is not cut down to a type that its producer estimated. DuckDB declares a comparison to
// have the type of its operands.
static Status conform(Invocation *call, Expr **out) {
    const Type *declared = call->declared, *type = (*out)->type;
    if (!declared || type->kind == TYPE_BOOLEAN)
        return OK;
    if (declared->kind != TYPE_DECIMAL || type->kind != TYPE_DECIMAL)
        return convert(call->ctx, declared, out);
    call->consumer->has_own_decimal_rules |= !type_same(declared, type);
    return OK;
}

Status consume_call(Invocation *call, Expr **out) {
    Consumer *consumer = call->consumer = call->scope->consumer;
    call->ctx = consumer->ctx;
    const Declared *declared = map_get_id(&consumer->functions, call->reference);
    if (!call->message)
        return raise_unknown(consumer, NULL, "function");
    if (!declared)
        return raise_invalid(consumer, "no function has the anchor %u.", call->reference);
    if (call->phase < 0 || call->phase > Phase_INTERMEDIATE_TO_RESULT)
        return raise_unknown_value(consumer, "Phase", call->phase);
    if (call->invocation < 0 || call->invocation > Invocation_DISTINCT)
        return raise_unknown_value(consumer, "Invocation", call->invocation);
    call->name = name_lower(consumer->arena, declared->name);
    if (takes_state(call) && call->invocation == Invocation_DISTINCT) // the values are gone by then
        return raise_not_built(call->ctx, "DISTINCT in a later phase of `%s`", call->name);
    if (call->output_type)
        TRY(consume_type(consumer, call->output_type, &call->declared));
    if (declared->extension && strcmp(declared->extension, SPARK_URN) == 0)
        TRY(consume_spark(call, out));
    else if (is_standard(declared->extension))
        TRY(consume_standard(call, out));
    else
        return raise_not_built(call->ctx, "The function `%s` of the extension %s", declared->name,
                               declared->extension);
    return conform(call, out);
}

Status consume_scalar_call(const Scope *scope, Proto *message, Expr **out) {
    return consume_call(
        &(Invocation){scope, message, get_ScalarFunction_function_reference(message),
                      get_ScalarFunction_args(message), get_ScalarFunction_arguments(message),
                      get_ScalarFunction_options(message), get_ScalarFunction_output_type(message)},
        out);
}
