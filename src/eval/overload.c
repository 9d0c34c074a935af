#include "eval/overload.h"

#include "eval/collation_precedence.h"
#include "functions/registry.h"
#include "types/number_text.h"

enum { SUGGESTION_COUNT = 3 };

static Status raise_unresolved(Ctx *ctx, const char *name) {
    NameList nearest = names_nearest(ctx->arena, name, registry_names(ctx->arena, ctx->functions),
                                     SUGGESTION_COUNT);
    Text hint = {ctx->arena};
    FOR_EACH (candidate, nearest)
        text_printf(&hint, "%s`%s`", hint.length == 0 ? " Did you mean " : " or ", *candidate);
    return raise_error(ctx, E_UNRESOLVED_ROUTINE, "There is no function named `%s`.%s%s", name,
                       text_finish(&hint), nearest.count > 0 ? "?" : "");
}

// ---- Putting arguments in their places

static const char *argument_name(const CallRequest *request, size_t index) {
    return request->parameters ? request->parameters[index] : NULL;
}

static bool has_names(const CallRequest *request) {
    for (size_t i = 0; i < request->arguments.count; i++)
        if (argument_name(request, i))
            return true;
    return false;
}

static Expr *default_value(Ctx *ctx, const char *written) {
    if (!written || strcmp(written, "null") == 0)
        return expr_null(ctx, &type_void);
    Str text = str_of(written);
    int64_t integer;
    double real;
    if (*written == '\'')
        return expr_literal(
            ctx, literal_string(ctx->arena, &type_string, str_slice(text, 1, text.length - 1)));
    if (integer_parse(text, &integer))
        return expr_integer(ctx, integer == (int32_t)integer ? &type_int : &type_bigint, integer);
    if (double_parse(text, &real))
        return expr_literal(ctx, literal_double(ctx->arena, &type_double, real));
    return expr_boolean(ctx, strcmp(written, "true") == 0);
}

static Status find_parameter(Ctx *ctx, const Signature *signature, const char *function,
                             const char *name, size_t *out) {
    Text known = {ctx->arena};
    for (*out = 0; *out < signature->parameters.count; ++*out) {
        const char *candidate = signature->parameters.items[*out].name;
        if (name_equal_ignoring_case(candidate, name))
            return OK;
        text_printf(&known, "%s`%s`", *out > 0 ? ", " : "", candidate);
    }
    return raise_error(ctx, E_UNRECOGNIZED_PARAMETER_NAME, "`%s` has no parameter `%s`. It has %s.",
                       function, name, text_finish(&known));
}

// Moves each named argument to its parameter's slot. Every slot starts out as defaulted.
static Status place_named(Ctx *ctx, const CallRequest *request, const char *name,
                          Overload *overload) {
    for (size_t i = 0; i < request->arguments.count; i++) {
        const char *written = argument_name(request, i);
        size_t index = i;
        if (written)
            TRY(find_parameter(ctx, &overload->signature, name, written, &index));
        else if (i > 0 && argument_name(request, i - 1))
            return raise_error(
                ctx, E_UNEXPECTED_POSITIONAL_ARGUMENT,
                "In the call of `%s`, a positional argument follows the named one `%s`.", name,
                argument_name(request, i - 1));
        Slot *slot = &overload->slots.items[index];
        if (!slot->defaulted)
            return raise_error(
                ctx,
                argument_name(request, slot->position)
                    ? E_DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT__DOUBLE_NAMED_ARGUMENT_REFERENCE
                    : E_DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT__BOTH_POSITIONAL_AND_NAMED,
                "The parameter `%s` of `%s` is given twice.", written, name);
        *slot = (Slot){request->arguments.items[i], i};
    }
    return OK;
}

static const Parameter *slot_parameter(const Signature *signature, size_t index) {
    return &signature->parameters.items[MIN(index, signature->parameters.count - 1)];
}

static Status fill_defaults(Ctx *ctx, const char *name, Overload *overload) {
    size_t count = 0;
    for (size_t i = 0; i < overload->slots.count; i++) {
        const Parameter *parameter = slot_parameter(&overload->signature, i);
        bool missing = overload->slots.items[i].defaulted;
        if (missing && i < overload->signature.required)
            return raise_error(ctx, E_REQUIRED_PARAMETER_NOT_FOUND,
                               "`%s` needs a value for its parameter `%s`.", name, parameter->name);
        if (!missing || parameter->default_text)
            count = i + 1;
    }
    overload->slots.count = count;
    for (size_t i = 0; i < count; i++)
        if (overload->slots.items[i].defaulted)
            overload->slots.items[i].value =
                default_value(ctx, slot_parameter(&overload->signature, i)->default_text);
    return OK;
}

static Status place_arguments(Ctx *ctx, const CallRequest *request, const char *name,
                              Overload *overload) {
    const Signature *signature = &overload->signature;
    size_t given = request->arguments.count;
    bool named = has_names(request);
    if (named && !(overload->function->flags & NAMED_ARGUMENTS))
        return raise_error(ctx, E_NAMED_PARAMETERS_NOT_SUPPORTED,
                           "`%s` takes its arguments by position, not by name.", name);
    for (size_t i = 0; i < given || i < signature->parameters.count; i++)
        list_push(ctx->arena, &overload->slots,
                  i < given && !named ? (Slot){request->arguments.items[i], i}
                                      : (Slot){.defaulted = true});
    if (named)
        TRY(place_named(ctx, request, name, overload));
    return fill_defaults(ctx, name, overload);
}

// ---- Matching types

static bool takes_lambda(const Signature *signature) {
    return slot_parameter(signature, SIZE_MAX)->pattern->kind == PATTERN_LAMBDA;
}

static Status match_overload(Ctx *ctx, const char *name, Overload *overload) {
    size_t count = overload->slots.count;
    Match *match = &overload->match;
    *match = (Match){ctx, NEW_ARRAY(ctx->arena, MatchedArgument, count), count};
    Expr **values = RAW_ARRAY(ctx->arena, Expr *, count);
    bool collated = false;
    for (size_t i = 0; i < count; i++) {
        const Parameter *parameter = slot_parameter(&overload->signature, i);
        const Expr *value = values[i] = overload->slots.items[i].value;
        match->arguments[i].parameter = parameter;
        if (parameter->pattern->kind == PATTERN_LAMBDA)
            continue;
        if (!value)
            return raise_error(
                ctx,
                takes_lambda(&overload->signature)
                    ? E_INVALID_LAMBDA_FUNCTION_CALL__PARAMETER_DOES_NOT_ACCEPT_LAMBDA_FUNCTION
                    : E_INVALID_LAMBDA_FUNCTION_CALL__NON_HIGHER_ORDER_FUNCTION,
                "Argument %zu of `%s` cannot be a lambda function.", i + 1, name);
        match->arguments[i].given = value->type;
        collated |= type_has_collation(value->type);
    }
    if (collated)
        TRY(collations_unify_arguments(name, overload->function, values, match));
    match_arguments(match);
    return OK;
}

static const char *given_types(Arena *arena, const Match *match) {
    Text text = {arena};
    for (size_t i = 0; i < match->count; i++)
        if (match->arguments[i].given)
            text_printf(&text, "%s\"%s\"", text.length > 0 ? ", " : "",
                        type_sql(arena, match->arguments[i].given));
    return text_finish(&text);
}

// Spark's condition depends on what kinds of argument failed to meet.
static Condition no_common_type_condition(const Match *match) {
    PatternKind first = match->arguments[0].parameter->pattern->kind;
    bool is_pair = match->arguments[match->culprit].parameter->pattern->kind == first;
    if (first == PATTERN_ARRAY)
        return is_pair ? E_DATATYPE_MISMATCH__BINARY_ARRAY_DIFF_TYPES
                       : E_DATATYPE_MISMATCH__ARRAY_FUNCTION_DIFF_TYPES;
    if (first == PATTERN_MAP)
        return is_pair ? E_DATATYPE_MISMATCH__MAP_ZIP_WITH_DIFF_TYPES
                       : E_DATATYPE_MISMATCH__MAP_FUNCTION_DIFF_TYPES;
    return E_DATATYPE_MISMATCH__DATA_DIFF_TYPES;
}

static Status raise_mismatch(Ctx *ctx, const char *name, const Match *match, bool overloaded) {
    const MatchedArgument *culprit = &match->arguments[match->culprit];
    const char *type = type_sql(ctx->arena, culprit->given);
    if (match->outcome == MATCH_NO_ORDER)
        return raise_error(ctx, E_DATATYPE_MISMATCH__INVALID_ORDERING_TYPE,
                           "`%s` must compare values, and the type \"%s\" has no order.", name,
                           type);
    if (match->outcome == MATCH_NO_COMMON_TYPE)
        return raise_error(ctx, no_common_type_condition(match),
                           "The arguments of `%s` have no common type: %s.", name,
                           given_types(ctx->arena, match));
    if (overloaded)
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "No form of `%s` takes (%s).", name, given_types(ctx->arena, match));
    return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                       "Argument %zu of `%s` must be %s, but its type is \"%s\".",
                       match->culprit + 1, name,
                       pattern_describe(ctx->arena, culprit->parameter->pattern), type);
}

// ---- Choosing

typedef struct {
    size_t fewest, most;
} Arity;

static Arity signature_arity(const Signature *signature) {
    return (Arity){signature->required,
                   signature->variadic ? SIZE_MAX : signature->parameters.count};
}

static Status raise_wrong_count(Ctx *ctx, const char *name, Arity arity, size_t given) {
    const char *range = arity.most == arity.fewest ? ""
                        : arity.most == SIZE_MAX   ? " or more"
                                                 : arena_printf(ctx->arena, " to %zu", arity.most);
    return raise_error(ctx, E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
                       "`%s` takes %zu%s argument%s, but was given %zu.", name, arity.fewest, range,
                       arity.most == 1 ? "" : "s", given);
}

static bool is_better(const Match *match, const Match *best) {
    bool works = match->outcome <= MATCH_WITH_CASTS;
    if (works || best->outcome <= MATCH_WITH_CASTS)
        return works && match->outcome < best->outcome;
    return match->culprit > best->culprit;
}

Status overload_resolve(Ctx *ctx, const CallRequest *request, const char *name, Overload *out) {
    FunctionList functions = registry_find(ctx->functions, name);
    if (functions.count == 0)
        return raise_unresolved(ctx, name);
    size_t given = request->arguments.count, tried = 0;
    Arity all = {SIZE_MAX, 0};
    bool raised = false;
    FOR_EACH (function, functions) {
        Overload overload = {*function};
        TRY(signature_parse(ctx, overload.function->signature, &overload.signature));
        Arity arity = signature_arity(&overload.signature);
        all = (Arity){MIN(all.fewest, arity.fewest), MAX(all.most, arity.most)};
        bool takes_names = overload.function->flags & NAMED_ARGUMENTS;
        // Among too many named arguments, one is unknown or repeated, which says more.
        bool ends_named =
            takes_names && given > 0 && argument_name(request, MIN(given - 1, arity.most));
        if ((given > arity.most && !ends_named) || (given < arity.fewest && !takes_names))
            continue;
        if (place_arguments(ctx, request, name, &overload) != OK ||
            match_overload(ctx, name, &overload) != OK) {
            raised = true; // it stands unless another overload works
            continue;
        }
        if (tried++ == 0 || is_better(&overload.match, &out->match))
            *out = overload;
        if (out->match.outcome == MATCH_EXACT)
            break;
    }
    if (tried > 0 && out->match.outcome <= MATCH_WITH_CASTS)
        return OK;
    if (raised)
        return FAILED;
    return tried > 0 ? raise_mismatch(ctx, name, &out->match, tried > 1)
                     : raise_wrong_count(ctx, name, all, given);
}
