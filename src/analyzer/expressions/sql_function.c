// Functions defined in SQL. A call is replaced by the body, with the arguments put in.
#include "analyzer/relations.h"
#include "analyzer/select/select.h"
#include "eval/bind.h"
#include "functions/coercion.h"
#include "plan/rewrite.h"
#include "sql/parser.h"
#include "storage/s3/granted.h"

Status find_sql_function(const Analyzer *analyzer, NameList name, bool is_built_in,
                         SqlFunction *out) {
    const Environment *environment = analyzer->environment;
    *out = (SqlFunction){0};
    if (!environment->find_function)
        return OK;
    Lookup lookup = {name, analyzer->database, analyzer->visible_temporaries,
                     .only_temporary = is_built_in};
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

static bool has_named_arguments(SpecExprList specs) {
    return specs.count > 0 && specs.items[specs.count - 1]->kind == SPEC_EXPR_NAMED_ARGUMENT;
}

static Status resolve_default(const Analyzer *analyzer, const SqlFunction *function, size_t index,
                              bool by_name, Expr **out) {
    Ctx *ctx = analyzer->ctx;
    const char *text = index < function->defaults.count ? function->defaults.items[index] : NULL;
    if (!text)
        return raise_error(
            ctx, by_name ? E_REQUIRED_PARAMETER_NOT_FOUND : E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
            "%s needs a value for its parameter `%s`.", name_quoted(ctx, function->name),
            function->parameters.items[index].name);
    SpecExpr *spec;
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, NULL);
    TRY(sql_parse_expression(ctx, text, &spec));
    return resolve_expr(&scope, spec, out);
}

typedef struct {
    Parameters parameters;
    // An argument such as rand() must be drawn once, however often the body reads it, so a column
    // stands in for it there.
    ColumnList stand_ins;
    ExprList drawn;
} Arguments;

static void stand_in_for(Ctx *ctx, Arguments *arguments, Expr **value) {
    Column column = column_new((*value)->label, (*value)->type, (*value)->nullable);
    list_push(ctx->arena, &arguments->stand_ins, column);
    list_push(ctx->arena, &arguments->drawn, *value);
    *value = expr_column(ctx, column);
}

static Status bind_parameters(const Scope *scope, const Analyzer *inner,
                              const SqlFunction *function, SpecExprList specs,
                              Arguments *arguments) {
    Ctx *ctx = scope->ctx;
    Parameters *out = &arguments->parameters;
    size_t count = function->parameters.count;
    out->values = (ExprList){NEW_ARRAY(ctx->arena, Expr *, count), count, count};
    TRY(place_arguments(scope, function, specs, out->values));
    NameList qualifier = {function->name.items + function->name.count - 1, 1, 1};
    for (size_t i = 0; i < count; i++) {
        const Field *parameter = &function->parameters.items[i];
        Expr **value = &out->values.items[i];
        if (!*value)
            TRY(resolve_default(inner, function, i, has_named_arguments(specs), value));
        TRY(build_cast(ctx, *value, parameter->type, session_mode(ctx), value));
        if (!expr_is_deterministic(*value))
            stand_in_for(ctx, arguments, value);
        Column name = {.id = i, .name = parameter->name};
        list_push(ctx->arena, &out->names, attribute_new(ctx, name, qualifier));
    }
    return OK;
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

// As in Spark, a SELECT of one value without FROM is just that value.
static const SpecExpr *bare_value(const Spec *query) {
    if (query->kind != SPEC_PROJECT || spec_input(query)->kind != SPEC_ONE_ROW ||
        query->exprs.count != 1)
        return NULL;
    const SpecExpr *item = query->exprs.items[0];
    return item->kind == SPEC_EXPR_ALIAS ? spec_expr_input(item, 0) : item;
}

static Status resolve_scalar_body(const Analyzer *analyzer, const SqlFunction *function,
                                  void *out) {
    Ctx *ctx = analyzer->ctx;
    Expr **value = out;
    Spec *query = NULL;
    SpecExpr *parsed = NULL;
    TRY(function->body_is_query
            ? sql_parse_statement(ctx, function->body, (SpecExprList){0}, &query)
            : sql_parse_expression(ctx, function->body, &parsed));
    const SpecExpr *spec = query ? bare_value(query) : parsed;
    if (spec) {
        Scope scope = scope_of(analyzer, CLAUSE_OTHER, NULL);
        TRY(check_is_scalar(analyzer, spec));
        TRY(resolve_expr(&scope, spec, value));
    } else {
        Resolved *rows;
        TRY(analyze(analyzer, query, &rows));
        TRY(build_scalar_subquery(ctx, resolved_plan(ctx, rows), value));
    }
    return function->result ? build_cast(ctx, *value, function->result, session_mode(ctx), value)
                            : OK;
}

static Status analyze_table_body(const Analyzer *analyzer, const SqlFunction *function, void *out) {
    Ctx *ctx = analyzer->ctx;
    Spec *spec;
    Resolved *query;
    TRY(sql_parse_statement(ctx, function->body, (SpecExprList){0}, &spec));
    TRY(analyze(analyzer, spec, &query));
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

static Status expand(const Scope *scope, const SqlFunction *function, SpecExprList specs,
                     BodyResolver *resolve_body, Arguments *arguments, void *out) {
    Ctx *ctx = scope->ctx;
    const char *name = name_quoted(ctx, function->name);
    Expansion expansion = {arena_printf(ctx->arena, "%s()", name), scope->analyzer->expansion};
    if (expansion_includes(expansion.outer, expansion.name))
        return raise_error(ctx, E_CYCLIC_FUNCTION_REFERENCE, "%s calls itself.", name);
    Analyzer inner = analyzer_for_stored(scope->analyzer, &expansion, function->database,
                                         function->visible_temporaries);
    TRY(bind_parameters(scope, &inner, function, specs, arguments));
    inner.function_parameters = &arguments->parameters;

    const Settings *settings = ctx->settings;
    ctx->settings = function->settings ? function->settings : settings;
    Status status = resolve_body(&inner, function, out);
    settings_restore(ctx, settings);
    return status;
}

static Status give_lambda(const CallRequest *request, size_t index UNUSED, FieldList offered UNUSED,
                          size_t required UNUSED, Expr **out) {
    *out = request->resolver;
    return OK;
}

// Makes the body a lambda of the stand-in, and applies it to the value.
static Status apply_to_value(Ctx *ctx, Column stand_in, Expr *value, Expr **body) {
    ColumnList parameters = LIST_OF(ctx->arena, ColumnList, stand_in);
    Expr *variable = expr_column(ctx, stand_in);
    variable->kind = EXPR_VARIABLE;
    Substitution substitution =
        substitution_new(ctx, parameters, LIST_OF(ctx->arena, ExprList, variable));
    TRY(substitute_in_expr(ctx, &substitution, body));
    Expr *lambda = NEW(ctx->arena, Expr, .kind = EXPR_LAMBDA, .type = (*body)->type,
                       .nullable = (*body)->nullable, .label = (*body)->label,
                       .inputs = LIST_OF(ctx->arena, ExprList, *body), .parameters = parameters);
    return bind_request(ctx,
                        &(CallRequest){"with_value", LIST_OF(ctx->arena, ExprList, value, NULL),
                                       .resolve_lambda = give_lambda, .resolver = lambda},
                        body);
}

// A lambda cannot hold a subquery, and an aggregate cannot hold a draw. There, the stand-in becomes
// a column of the select list's input.
static Status draw_once(const Scope *scope, Column stand_in, Expr *value, Expr **body) {
    Ctx *ctx = scope->ctx;
    Plan **input = scope->select && !scope->in_lambda ? &scope->select->input->plan : NULL;
    bool has_subquery = expr_contains(*body, EXPR_SUBQUERY);
    if ((has_subquery || scope->in_aggregate) && input && expr_reads_only(value, (*input)->output))
        return plan_add_column(ctx, input, value, stand_in);
    return has_subquery ? raise_not_built(
                              ctx, "A random argument to a function with a subquery, in this place")
                        : apply_to_value(ctx, stand_in, value, body);
}

// The label tells the body's subquery from one that was written in the query, for which there are
// stricter rules.
static void label_call(Expr *call, const char *label) {
    call->label = label;
    if (expr_role(call) == ROLE_CAST)
        label_call(expr_input(call, 0), label);
}

Status expand_scalar_function(const Scope *scope, const SqlFunction *function,
                              SpecExprList arguments, Expr **out) {
    Ctx *ctx = scope->ctx;
    if (function->returns_table)
        return raise_error(ctx, E_NOT_A_SCALAR_FUNCTION,
                           "%s returns a table, so it belongs in FROM.",
                           name_quoted(ctx, function->name));
    Arguments bound = {0};
    TRY(expand(scope, function, arguments, resolve_scalar_body, &bound, out));
    for (size_t i = 0; i < bound.drawn.count; i++)
        TRY(draw_once(scope, bound.stand_ins.items[i], bound.drawn.items[i], out));
    ExprList shown = bound.parameters.values;
    if (scope->in_lambda && expr_contains(*out, EXPR_SUBQUERY))
        return raise_error(ctx, E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__HIGHER_ORDER_FUNCTION,
                           "%s holds a subquery, so it cannot be called in a lambda.",
                           name_quoted(ctx, function->name));
    (*out)->origin = (Origin){0};
    if (!has_named_arguments(arguments)) // then defaults are no part of the name
        shown.count = MIN(shown.count, arguments.count);
    label_call(*out, arena_printf(ctx->arena, "%s(%s)", name_dotted(ctx, function->name),
                                  labels_joined(ctx, shown)));
    return OK;
}

Status expand_table_function(const Scope *scope, const SqlFunction *function,
                             SpecExprList arguments, Resolved **out) {
    Ctx *ctx = scope->ctx;
    if (!function->returns_table)
        return raise_error(ctx, E_NOT_A_TABLE_FUNCTION, "%s does not return a table.",
                           name_quoted(ctx, function->name));
    Arguments bound = {0};
    TRY(expand(scope, function, arguments, analyze_table_body, &bound, out));
    if (bound.drawn.count > 0) {
        Plan *row = plan_project(ctx, plan_one_row(ctx), bound.drawn, bound.stand_ins);
        (*out)->plan = plan_join(ctx, JOIN_INNER, row, (*out)->plan, (ExprList){0});
        (*out)->plan->join.lateral = true;
    }
    resolved_qualify(ctx, *out, function->name);
    return OK;
}
