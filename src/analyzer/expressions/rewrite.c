// The functions that are defined by a piece of SQL, such as nullif, and other SQL of our own.
#include "analyzer/expressions/call.h"
#include "functions/registry.h"
#include "functions/signature.h"
#include "sql/parser.h"

static bool spec_aggregates(Ctx *ctx, const SpecExpr *spec) {
    if (spec->kind == SPEC_EXPR_CALL && !spec->call.is_operator) {
        FunctionList overloads = registry_find(ctx->functions, spec->call.name.parts.items[0]);
        if (overloads.count > 0 && overloads.items[0]->aggregate)
            return true;
    }
    FOR_EACH (input, spec->inputs)
        if (spec_aggregates(ctx, *input))
            return true;
    return false;
}

// The text of a template is not the user's, so nothing should point into it.
static void forget_origins(SpecExpr *spec) {
    spec->origin = (Origin){0};
    FOR_EACH (input, spec->inputs)
        forget_origins(*input);
}

// Nor do the user's settings, such as reserved keywords, apply to it.
static Status parse_template(Ctx *ctx, const char *text, SpecExpr **out) {
    const Settings *settings = ctx->settings;
    ctx->settings = &(Settings){.ansi = settings->ansi, .time_zone = settings->time_zone};
    Status status = sql_parse_expression(ctx, text, out);
    ctx->settings = settings;
    if (status == OK)
        forget_origins(*out);
    return status;
}

bool function_aggregates(Ctx *ctx, const Function *function) {
    SpecExpr *body;
    return function->aggregate ||
           (function->rewrite && parse_template(ctx, function->rewrite, &body) == OK &&
            spec_aggregates(ctx, body));
}

Status resolve_template(const Scope *outer, const char *text, NamedList arguments, Expr **out) {
    Ctx *ctx = outer->ctx;
    SpecExpr *body;
    TRY(parse_template(ctx, text, &body));
    Parameters parameters = {0};
    FOR_EACH (argument, arguments) {
        Column name = {.id = parameters.names.count, .name = argument->name};
        list_push(ctx->arena, &parameters.names, attribute_new(ctx, name, (NameList){0}));
        list_push(ctx->arena, &parameters.values, argument->value);
    }
    // It means the built-in functions, whatever the session defines.
    Environment environment = {.database = outer->analyzer->environment->database};
    Analyzer analyzer = *outer->analyzer;
    analyzer.environment = &environment;
    Scope scope = *outer;
    scope.analyzer = &analyzer;
    scope.parameters = &parameters;
    scope.generator = outer->generator ? body : NULL;
    return resolve_expr(&scope, body, out);
}

enum { LARGEST_REPEATED_ARGUMENT = 256 };

// A rewrite may name its first argument twice. `rand() BETWEEN a AND b` must still draw one number,
// and nullif(nullif(...)) must not double in size at every level.
static const char *rewrite_text(Ctx *ctx, const Expr *call, const Signature *signature) {
    const Function *function = call->call.function;
    if (call->inputs.count == 0 || function->flags & GENERATOR)
        return function->rewrite;
    const Expr *first = expr_input(call, 0);
    if ((expr_is_deterministic(first) && expr_size(first) <= LARGEST_REPEATED_ARGUMENT) ||
        function_aggregates(ctx, function))
        return function->rewrite;
    const char *name = signature->parameters.items[0].name;
    return arena_printf(ctx->arena, "with_value(`%s`, `%s` -> %s)", name, name, function->rewrite);
}

Status expand_rewrite(const Scope *outer, const Expr *call, Modifiers modifiers, Expr **out) {
    Ctx *ctx = outer->ctx;
    const Function *function = call->call.function;
    Signature signature;
    TRY(signature_parse(ctx, function->signature, &signature));
    NamedList arguments = {0};
    for (size_t i = 0; i < call->inputs.count && i < signature.parameters.count; i++)
        list_push(ctx->arena, &arguments,
                  (Named){expr_input(call, i), signature.parameters.items[i].name});
    Scope scope = *outer;
    scope.modifiers = modifiers;
    scope.in_rewrite = true;
    TRY(resolve_template(&scope, rewrite_text(ctx, call, &signature), arguments, out));
    if (call->type->kind != TYPE_VOID && !type_same(call->type, (*out)->type))
        *out = bind_implicit_cast(ctx, *out, call->type);
    (*out)->nullable |= (function->flags & (ALWAYS_NULLABLE | TRY_MODE)) != 0;
    (*out)->label = call->label;
    (*out)->origin = call->origin;
    return OK;
}

Status build_call(const Analyzer *analyzer, const char *name, ExprList arguments, Expr **out) {
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, NULL);
    TRY(bind_call(analyzer->ctx, name, arguments, out));
    return expr_is_rewrite(*out) ? expand_rewrite(&scope, *out, (Modifiers){0}, out) : OK;
}
