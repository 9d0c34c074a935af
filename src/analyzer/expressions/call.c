// Calls: finds the function, resolves its arguments, and hands the call to whatever computes it.
#include "analyzer/expressions/call.h"
#include "analyzer/expressions/file_columns.h"
#include "analyzer/expressions/schema_argument.h"
#include "analyzer/python.h"
#include "analyzer/select/select.h"
#include "functions/misc/input_file.h"
#include "functions/registry.h"

static Status raise_unsupported_clause(Ctx *ctx, const char *name, const char *clause) {
    return raise_as(ctx, EXCEPTION_ANALYSIS, E_INVALID_SQL_SYNTAX__FUNCTION_WITH_UNSUPPORTED_SYNTAX,
                    "`%s` does not take %s.", name, clause);
}

// ---- Arguments

static bool is_bare_star(const SpecExpr *spec) {
    const SpecReference *star = &spec->reference;
    return spec->kind == SPEC_EXPR_STAR && star->name.parts.count == 0 && !star->name.text &&
           star->excluded.count == 0;
}

// count(*) is count(1), and count(t.*) is refused because it would skip rows with a NULL.
static Status count_arguments(const Scope *scope, const SpecExpr *call, SpecExprList *arguments) {
    Ctx *ctx = scope->ctx;
    if (arguments->count == 0 && !setting_flag(ctx, "spark.sql.legacy.allowParameterlessCount"))
        return raise_error(ctx, E_WRONG_NUM_ARGS__WITH_SUGGESTION,
                           "`count` needs an argument. Did you mean count(*)?");
    const SpecExpr *first = arguments->count == 1 ? arguments->items[0] : NULL;
    if (!first || first->kind != SPEC_EXPR_STAR || call->call.distinct)
        return OK;
    if (is_bare_star(first))
        *arguments = LIST_OF(ctx->arena, SpecExprList, spec_int(ctx->arena, 1));
    if (first->reference.name.parts.count == 0 || !scope->input ||
        setting_flag(ctx, "spark.sql.legacy.allowStarWithSingleTableIdentifierInCount"))
        return OK;
    FOR_EACH (attribute, scope->input->attributes)
        if (qualifier_ends_with(ctx, (*attribute)->qualifier, first->reference.name.parts))
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                            "count(table.*) is not allowed. Write count(*), or name the columns.");
    return OK;
}

static const char *name_as_written(const SpecExpr *spec) {
    NameList names = spec->kind == SPEC_EXPR_ALIAS    ? spec->alias.names
                     : spec->kind == SPEC_EXPR_COLUMN ? spec->reference.name.parts
                                                      : (NameList){0};
    return names.count > 0 ? names.items[names.count - 1] : NULL;
}

static Status resolve_arguments(const Scope *scope, SpecExprList specs, CallRequest *request) {
    Arena *arena = scope->ctx->arena;
    LambdaResolver *resolver = request->resolver;
    NameList names = {0};
    bool has_names = false;
    FOR_EACH (item, specs) {
        const char *name = (*item)->kind == SPEC_EXPR_NAMED_ARGUMENT ? (*item)->text : NULL;
        SpecExpr *spec = name ? spec_expr_input(*item, 0) : *item;
        has_names |= name != NULL;
        NamedList values = {0};
        if (spec->kind == SPEC_EXPR_LAMBDA)
            list_push(arena, &values, (Named){0});
        else
            TRY(resolve_named_list(scope, (SpecExprList){&spec, 1, 1}, &values));
        FOR_EACH (value, values) { // a star gives several
            list_push(arena, &request->arguments, value->value);
            list_push(arena, &request->metadata, value->metadata);
            list_push(arena, &names, name);
            list_push(arena, &request->own_names, name_as_written(spec));
            list_push(arena, &resolver->lambdas, spec);
        }
    }
    request->parameters = has_names ? names.items : NULL;
    return OK;
}

static Status resolve_filter(const Scope *scope, const SpecExpr *spec, Expr **out) {
    Ctx *ctx = scope->ctx;

    TRY(resolve_expr(scope, spec, out));
    Condition fault = !expr_is_deterministic(*out) ? E_INVALID_AGGREGATE_FILTER__NON_DETERMINISTIC
                      : (*out)->type->kind != TYPE_BOOLEAN ? E_INVALID_AGGREGATE_FILTER__NOT_BOOLEAN
                      : aggregation_is_read_by(scope->aggregation, *out) && !scope->in_window
                          ? E_INVALID_AGGREGATE_FILTER__CONTAINS_AGGREGATE
                      : scope->select && select_window_is_read_by(scope->select, *out)
                          ? E_INVALID_AGGREGATE_FILTER__CONTAINS_WINDOW_FUNCTION
                          : E_UNNAMED;
    if (fault == E_UNNAMED)
        return OK;
    return raise_at(ctx, spec->origin, fault,
                    "FILTER needs a deterministic BOOLEAN with no aggregate or window function, "
                    "and \"%s\" is not one.",
                    (*out)->label);
}

static Status resolve_request(const Scope *scope, const SpecExpr *spec, CallRequest *request) {
    Ctx *ctx = scope->ctx;
    size_t count = spec_argument_count(spec);
    SpecExprList arguments = {spec->inputs.items, count, count};
    bool is_count = strcmp(request->name, "count") == 0;
    if (is_count)
        TRY(count_arguments(scope, spec, &arguments));
    TRY(resolve_arguments(scope, arguments, request));
    if (is_count && request->arguments.count == 0) { // where it is allowed, it counts nothing
        list_push(ctx->arena, &request->arguments, expr_null(ctx, &type_int));
        request->arguments.items[0]->label = "";
    }
    SpecExprList keys = {spec->inputs.items + count, spec->call.order_count};
    if (keys.count > 0)
        TRY(resolve_list(scope, keys, &request->within_group));
    if (spec->call.has_filter)
        TRY(resolve_filter(scope, spec->inputs.items[spec->inputs.count - 1], &request->filter));

    if (!spec->call.ignore_nulls || words_include("lead lag nth_value", str_of(request->name)))
        return OK;
    if (!words_include("first first_value last last_value any_value", str_of(request->name)))
        return raise_unsupported_clause(ctx, request->name, "IGNORE NULLS");
    request->arguments.count = MIN(request->arguments.count, 1);
    list_push(ctx->arena, &request->arguments, expr_boolean(ctx, true));
    request->parameters = NULL;
    return OK;
}

// ---- Built-in and registered functions

static Status place_generator(const Scope *scope, const SpecExpr *spec, const char *name) {
    if (spec == scope->generator)
        return OK;
    bool in_select = scope->clause == CLAUSE_SELECT || scope->clause == CLAUSE_GENERATOR;
    return raise_error(scope->ctx,
                       in_select ? E_UNSUPPORTED_GENERATOR__NESTED_IN_EXPRESSIONS
                                 : E_UNSUPPORTED_GENERATOR__OUTSIDE_SELECT,
                       "`%s` is a generator, so it must be a whole item of a select list.", name);
}

// Sends a bound call to the node that will compute it.
static Status place_call(const Scope *scope, const SpecExpr *spec, Expr *call, Expr **out) {
    Ctx *ctx = scope->ctx;
    Modifiers modifiers = scope->modifiers;
    if (call->kind == EXPR_WINDOW) {
        call->call.ignore_nulls = spec->call.ignore_nulls;
        if (!modifiers.window)
            return raise_error(ctx, E_WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE,
                               "\"%s\" is a window function, so it needs OVER.", call->label);
        return scope_add_window(scope, modifiers.window, call, out);
    }
    if (call->kind != EXPR_AGGREGATE) {
        *out = call;
        return OK;
    }
    call->call.distinct |= modifiers.distinct;
    if (modifiers.filter)
        aggregate_add_filter(ctx, call, expr_copy(ctx, modifiers.filter));
    return modifiers.window ? scope_add_window(scope, modifiers.window, call, out)
                            : scope_add_aggregate(scope, call, out);
}

// DISTINCT, FILTER and OVER pass to the aggregates in the rewrite, but show in its own label.
static Status expand_aggregate(const Scope *scope, CallRequest *request, Expr **out) {
    Ctx *ctx = scope->ctx;
    Modifiers modifiers = {request->distinct, request->filter, scope->modifiers.window};
    request->distinct = false;
    request->filter = NULL;
    Expr *call;
    TRY(bind_request(ctx, request, &call));
    if (modifiers.distinct)
        call->label = arena_printf(ctx->arena, "%s(DISTINCT %s)", request->name,
                                   labels_joined(ctx, request->arguments));
    if (modifiers.filter)
        call->label =
            arena_printf(ctx->arena, "%s FILTER (WHERE %s)", call->label, modifiers.filter->label);
    if (modifiers.window) {
        const char *over;
        TRY(window_label(scope, modifiers.window, &over));
        call->label = arena_printf(ctx->arena, "%s %s", call->label, over);
    }
    return expand_rewrite(scope, call, modifiers, out);
}

static Status call_function(const Scope *scope, const SpecExpr *spec, const char *name,
                            const Function *function, Expr **out) {
    Ctx *ctx = scope->ctx;
    if (function->flags & GENERATOR)
        TRY(place_generator(scope, spec, name));
    bool aggregates = function_aggregates(ctx, function);
    Scope inner = *scope;
    if (aggregates || function->window) {
        inner.modifiers = (Modifiers){0};
        inner.in_aggregate |= !scope->modifiers.window;
    }
    LambdaResolver resolver = {&inner};
    CallRequest request = {.name = name,
                           .origin = spec->origin,
                           .distinct = spec->call.distinct,
                           .resolve_lambda = resolve_lambda,
                           .resolver = &resolver};
    TRY(resolve_request(&inner, spec, &request));
    TRY(pad_compared_chars(scope, name, request.arguments));
    TRY(resolve_schema_argument(ctx, function, request.arguments));
    if (aggregates && function->rewrite)
        return expand_aggregate(scope, &request, out);
    Expr *call;
    TRY(bind_request(ctx, &request, &call));
    if (function->bind == bind_input_file)
        return resolve_input_file(scope, function, call, out);
    if (expr_is_rewrite(call))
        return expand_rewrite(scope, call, scope->modifiers, out);
    return place_call(scope, spec, call, out);
}

static const Function *find_built_in(Ctx *ctx, const char *name) {
    FunctionList overloads = registry_find(ctx->functions, name);
    return overloads.count > 0 ? overloads.items[0] : NULL;
}

// explode_outer is explode with the node's `outer` set.
static const char *without_outer_suffix(Ctx *ctx, const char *name) {
    Str text = str_of(name), suffix = STR("_outer");
    if (!str_ends_with(text, suffix) || find_built_in(ctx, name))
        return name;
    const char *plain = str_copy(ctx->arena, str_slice(text, 0, text.length - suffix.length));
    const Function *function = find_built_in(ctx, plain);
    return function && function->flags & GENERATOR ? plain : name;
}

Status find_generator(const Analyzer *analyzer, const SpecExpr *spec, const char **name) {
    Ctx *ctx = analyzer->ctx;
    *name = NULL;
    if (spec->kind != SPEC_EXPR_CALL || spec->call.is_operator || spec->call.python)
        return OK;
    NameList parts;
    TRY(resolve_name(analyzer, spec->call.name, &parts));
    const char *lower = name_lower(ctx->arena, parts.items[0]);
    const Function *function = find_built_in(ctx, without_outer_suffix(ctx, lower));
    if (parts.count == 1 && function && function->flags & GENERATOR)
        *name = lower;
    return OK;
}

Status call_takes_window(const Analyzer *analyzer, const SpecExpr *call, bool *out) {
    NameList parts;
    TRY(resolve_name(analyzer, call->call.name, &parts));
    const Function *function = find_built_in(analyzer->ctx, parts.items[0]);
    const PythonFunction *python;
    TRY(find_python_function(analyzer, call, &python));
    *out = python ? python_aggregates(python)
                  : function && (function->window || function_aggregates(analyzer->ctx, function));
    return OK;
}

static Status raise_unknown_function(Ctx *ctx, NameList parts) {
    if (parts.count > 3)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_IDENTIFIER_TOO_MANY_NAME_PARTS,
                        "%s has too many parts to name a function.", name_quoted(ctx, parts));
    NameList nearest = names_nearest(ctx->arena, parts.items[parts.count - 1],
                                     registry_names(ctx->arena, ctx->functions), 1);
    return raise_error(ctx, E_UNRESOLVED_ROUTINE,
                       "There is no function named %s. Did you mean `%s`?", name_quoted(ctx, parts),
                       nearest.count > 0 ? nearest.items[0] : "");
}

static Status refuse_clauses(Ctx *ctx, const SpecExpr *spec, const char *name) {
    const SpecCall *call = &spec->call;
    const char *clause = call->distinct          ? "DISTINCT"
                         : call->has_filter      ? "FILTER"
                         : call->order_count > 0 ? "WITHIN GROUP"
                         : call->ignore_nulls    ? "IGNORE NULLS"
                                                 : NULL;
    return clause ? raise_unsupported_clause(ctx, name, clause) : OK;
}

Status resolve_call(const Scope *scope, const SpecExpr *spec, Expr **out) {
    Ctx *ctx = scope->ctx;
    NameList parts;
    TRY(resolve_name(scope->analyzer, spec->call.name, &parts));
    const char *name = without_outer_suffix(ctx, name_lower(ctx->arena, parts.items[0]));
    const Function *function = parts.count == 1 ? find_built_in(ctx, name) : NULL;
    SqlFunction defined = {.python = spec->call.python};
    if (!spec->call.is_operator && !defined.python)
        TRY(find_sql_function(scope->analyzer, parts, function != NULL, &defined));
    if (defined.python) {
        TRY(refuse_clauses(ctx, spec, name));
        TRY(resolve_python_call(scope, defined.python, spec, out));
        return place_call(scope, spec, *out, out);
    }
    if (defined.name.count > 0) {
        TRY(refuse_clauses(ctx, spec, name));
        return expand_scalar_function(scope, &defined, spec->inputs, out);
    }
    if (parts.count == 1) {
        TRY(resolve_special_form(scope, name, spec, out));
        if (*out)
            return refuse_clauses(ctx, spec, name);
    }
    return function ? call_function(scope, spec, name, function, out)
                    : raise_unknown_function(ctx, parts);
}
