// Lambdas, which are resolved once binding knows the types of their parameters.
#include "analyzer/expressions/call.h"

static Status declare_variables(Ctx *ctx, NameList names, FieldList offered, Parameters *parameters,
                                Expr *lambda) {
    for (size_t i = 0; i < names.count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++)
            if (names_match(ctx, names.items[earlier], names.items[i]))
                return raise_error(ctx, E_INVALID_LAMBDA_FUNCTION_CALL__DUPLICATE_ARG_NAMES,
                                   "A lambda has two parameters named `%s`.", names.items[i]);
        Column column =
            column_new(names.items[i], offered.items[i].type, offered.items[i].nullable);
        Expr *variable = expr_column(ctx, column);
        variable->kind = EXPR_VARIABLE;
        variable->label = "namedlambdavariable()";
        list_push(ctx->arena, &lambda->parameters, column);
        list_push(ctx->arena, &parameters->names, attribute_new(ctx, column, (NameList){0}));
        list_push(ctx->arena, &parameters->values, variable);
    }
    return OK;
}

Status resolve_lambda(const CallRequest *request, size_t index, FieldList offered, size_t required,
                      Expr **out) {
    const LambdaResolver *resolver = request->resolver;
    const SpecExpr *spec = resolver->lambdas.items[index];
    Scope scope = *resolver->scope;
    Ctx *ctx = scope.ctx;
    size_t count = spec->parameters.count;
    if (count < required || count > offered.count)
        return raise_at(ctx, spec->origin, E_INVALID_LAMBDA_FUNCTION_CALL__NUM_ARGS_MISMATCH,
                        "`%s` passes %zu values to its lambda, which takes %zu.", request->name,
                        count < required ? required : offered.count, count);
    Expr *lambda = NEW(ctx->arena, Expr, .kind = EXPR_LAMBDA, .origin = spec->origin);
    Parameters parameters = {.outer = scope.parameters};
    TRY(declare_variables(ctx, spec->parameters, offered, &parameters, lambda));
    scope.parameters = &parameters;
    scope.in_lambda = true;
    Expr *body;
    TRY(resolve_expr(&scope, spec_expr_input(spec, 0), &body));
    lambda->inputs = LIST_OF(ctx->arena, ExprList, body);
    lambda->type = body->type;
    lambda->nullable = body->nullable;
    lambda->label = arena_printf(ctx->arena, "lambdafunction(%s, %s)", body->label,
                                 labels_joined(ctx, parameters.values));
    *out = lambda;
    return OK;
}
