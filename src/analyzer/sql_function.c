// Functions defined in SQL. A call is replaced by the body, with the arguments put in.
#include "analyzer/relations.h"
#include "eval/bind.h"
#include "functions/coercion.h"
#include "sql/parser.h"

Status find_sql_function(const Analyzer *analyzer, NameList name, bool is_built_in,
                         SqlFunction *out) {
    const Environment *environment = analyzer->environment;
    *out = (SqlFunction){0};
    if (!environment->find_function)
        return OK;
    Lookup lookup = {name, analyzer->database, analyzer->visible_temporaries, is_built_in};
    return environment->find_function(analyzer->ctx, environment, lookup, out);
}

static Status place_named_argument(Ctx *ctx, const SqlFunction *function, const char *name,
                                   Expr *value, ExprList values) {
    for (size_t i = 0; i < values.count; i++) {
        if (!names_match(ctx, function->parameters.items[i].name, name))
            continue;
        if (values.items[i])
            return raise_error(ctx,
                               E_DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT__BOTH_POSITIONAL_AND_NAMED,
                               "The parameter `%s` is given two values.", name);
        values.items[i] = value;
        return OK;
    }
    return raise_error(ctx, E_UNRECOGNIZED_PARAMETER_NAME, "%s has no parameter named `%s`.",
                       name_quoted(ctx, function->name), name);
}

// `values` has a place for each parameter, which stays NULL if no argument fills it.
static Status place_arguments(const Scope *scope, const SqlFunction *function, SpecExprList specs,
                              ExprList values) {
    Ctx *ctx = scope->ctx;
    ExprList positional = {0};
    size_t next = 0;
    for (; next < specs.count && specs.items[next]->kind != SPEC_EXPR_NAMED_ARGUMENT; next++) {
        if (specs.items[next]->kind == SPEC_EXPR_TABLE_ARGUMENT)
            return raise_error(ctx, E_TABLE_VALUED_ARGUMENTS_NOT_YET_IMPLEMENTED_FOR_SQL_FUNCTIONS,
                               "A function in SQL cannot take a table as an argument.");
        TRY(resolve_list(scope, (SpecExprList){specs.items + next, 1, 1}, &positional));
    }
    if (positional.count > values.count)
        return raise_error(ctx, E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
                           "%s takes %zu arguments, but was given %zu.",
                           name_quoted(ctx, function->name), values.count, positional.count);
    copy_bytes(values.items, positional.items, positional.count * sizeof *values.items);
    for (; next < specs.count; next++) {
        const SpecExpr *spec = specs.items[next];
        if (spec->kind != SPEC_EXPR_NAMED_ARGUMENT)
            return raise_error(ctx, E_UNEXPECTED_POSITIONAL_ARGUMENT,
                               "After a named argument, all must be named.");
        Expr *value;
        TRY(resolve_expr(scope, spec_expr_input(spec, 0), &value));
        TRY(place_named_argument(ctx, function, spec->text, value, values));
    }
    return OK;
}

static Status resolve_default(const Analyzer *analyzer, const SqlFunction *function, size_t index,
                              bool has_named_arguments, Expr **out) {
    Ctx *ctx = analyzer->ctx;
    const char *text = index < function->defaults.count ? function->defaults.items[index] : NULL;
    if (!text)
        return raise_error(ctx,
                           has_named_arguments ? E_REQUIRED_PARAMETER_NOT_FOUND
                                               : E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
                           "%s needs a value for its parameter `%s`.",
                           name_quoted(ctx, function->name),
                           function->parameters.items[index].name);
    SpecExpr *spec;
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, NULL);
    TRY(sql_parse_expression(ctx, text, &spec));
    return resolve_expr(&scope, spec, out);
}

static Status bind_parameters(const Scope *scope, const Analyzer *inner,
                              const SqlFunction *function, SpecExprList specs, Parameters *out) {
    Ctx *ctx = scope->ctx;
    size_t count = function->parameters.count;
    out->values = (ExprList){NEW_ARRAY(ctx->arena, Expr *, count), count, count};
    TRY(place_arguments(scope, function, specs, out->values));
    bool has_named =
        specs.count > 0 && specs.items[specs.count - 1]->kind == SPEC_EXPR_NAMED_ARGUMENT;
    NameList qualifier = {function->name.items + function->name.count - 1, 1, 1};
    for (size_t i = 0; i < count; i++) {
        const Field *parameter = &function->parameters.items[i];
        Expr **value = &out->values.items[i];
        if (!*value)
            TRY(resolve_default(inner, function, i, has_named, value));
        TRY(build_cast(ctx, *value, parameter->type, session_mode(ctx), value));
        Column name = {.id = i, .name = parameter->name};
        list_push(ctx->arena, &out->names, attribute_new(ctx, name, qualifier));
    }
    return OK;
}

static Status analyze_query_body(const Analyzer *analyzer, const char *text, Resolved **out) {
    Spec *spec;
    TRY(sql_parse_statement(analyzer->ctx, text, (SpecExprList){0}, &spec));
    return analyze(analyzer, spec, out);
}

static Status check_is_scalar(const Analyzer *analyzer, const SpecExpr *spec) {
    const char *generator;
    bool needs_rows = spec->kind == SPEC_EXPR_WINDOW;
    TRY(check_limits(analyzer->ctx));
    TRY(find_generator(analyzer, spec, &generator));
    if (spec->kind == SPEC_EXPR_CALL)
        TRY(call_takes_window(analyzer, spec, &needs_rows));
    if (needs_rows || generator)
        return raise_at(
            analyzer->ctx, spec->origin, E_USER_DEFINED_FUNCTIONS__CANNOT_CONTAIN_COMPLEX_FUNCTIONS,
            "A function's expression cannot aggregate, have a window or generate rows.");
    FOR_EACH (input, spec->inputs)
        TRY(check_is_scalar(analyzer, *input));
    return OK;
}

static Status resolve_scalar_body(const Analyzer *analyzer, const SqlFunction *function,
                                  void *out) {
    Ctx *ctx = analyzer->ctx;
    Expr **value = out;
    if (function->body_is_query) {
        Resolved *query;
        TRY(analyze_query_body(analyzer, function->body, &query));
        TRY(build_scalar_subquery(ctx, resolved_plan(ctx, query), value));
    } else {
        SpecExpr *spec;
        Scope scope = scope_of(analyzer, CLAUSE_OTHER, NULL);
        TRY(sql_parse_expression(ctx, function->body, &spec));
        TRY(check_is_scalar(analyzer, spec));
        TRY(resolve_expr(&scope, spec, value));
    }
    return function->result ? build_cast(ctx, *value, function->result, session_mode(ctx), value)
                            : OK;
}

static Status analyze_table_body(const Analyzer *analyzer, const SqlFunction *function, void *out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *query;
    TRY(analyze_query_body(analyzer, function->body, &query));
    Plan *plan = resolved_plan(ctx, query);
    if (function->result) {
        FieldList fields = function->result->fields;
        if (fields.count != plan->output.count)
            return raise_error(ctx, E_USER_DEFINED_FUNCTIONS__RETURN_COLUMN_COUNT_MISMATCH,
                               "%s declares %zu columns, but its query gives %zu.",
                               name_quoted(ctx, function->name), fields.count, plan->output.count);
        ExprList values = exprs_of_columns(ctx, plan->output);
        ColumnList output = {0};
        for (size_t i = 0; i < fields.count; i++) {
            Expr **value = &values.items[i];
            TRY(build_cast(ctx, *value, fields.items[i].type, session_mode(ctx), value));
            list_push(ctx->arena, &output,
                      column_new(fields.items[i].name, (*value)->type, (*value)->nullable));
        }
        plan = plan_project(ctx, plan, values, output);
    }
    *(Resolved **)out = resolved_new(ctx, plan);
    return OK;
}

typedef Status BodyResolver(const Analyzer *analyzer, const SqlFunction *function, void *out);

static Status expand(const Scope *scope, const SqlFunction *function, SpecExprList arguments,
                     BodyResolver *resolve_body, Parameters *parameters, void *out) {
    Ctx *ctx = scope->ctx;
    const char *name = name_quoted(ctx, function->name);
    Expansion expansion = {arena_printf(ctx->arena, "%s()", name), scope->analyzer->expansion};
    if (expansion_includes(expansion.outer, expansion.name))
        return raise_error(ctx, E_CYCLIC_FUNCTION_REFERENCE, "%s calls itself.", name);
    Analyzer inner = analyzer_for_stored(scope->analyzer, &expansion, function->database,
                                         function->visible_temporaries);
    TRY(bind_parameters(scope, &inner, function, arguments, parameters));
    inner.function_parameters = parameters;

    const Settings *settings = ctx->settings;
    ctx->settings = function->settings ? function->settings : settings;
    Status status = resolve_body(&inner, function, out);
    ctx->settings = settings;
    return status;
}

Status expand_scalar_function(const Scope *scope, const SqlFunction *function,
                              SpecExprList arguments, Expr **out) {
    Ctx *ctx = scope->ctx;
    if (function->returns_table)
        return raise_error(ctx, E_NOT_A_SCALAR_FUNCTION,
                           "%s returns a table, so it belongs in FROM.",
                           name_quoted(ctx, function->name));
    Parameters parameters = {0};
    TRY(expand(scope, function, arguments, resolve_scalar_body, &parameters, out));
    if (scope->in_lambda && expr_contains(*out, EXPR_SUBQUERY))
        return raise_error(ctx, E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__HIGHER_ORDER_FUNCTION,
                           "%s holds a subquery, so it cannot be called in a lambda.",
                           name_quoted(ctx, function->name));
    (*out)->nullable = true;
    (*out)->origin = (Origin){0};
    (*out)->label = arena_printf(ctx->arena, "%s(%s)", name_dotted(ctx, function->name),
                                 labels_joined(ctx, parameters.values));
    return OK;
}

Status expand_table_function(const Scope *scope, const SqlFunction *function,
                             SpecExprList arguments, Resolved **out) {
    Ctx *ctx = scope->ctx;
    if (!function->returns_table)
        return raise_error(ctx, E_NOT_A_TABLE_FUNCTION, "%s does not return a table.",
                           name_quoted(ctx, function->name));
    TRY(expand(scope, function, arguments, analyze_table_body, &(Parameters){0}, out));
    resolved_qualify(ctx, *out, function->name);
    return OK;
}
