// What the resolution of calls is made of.
#pragma once

#include "analyzer/scope.h"
#include "eval/bind.h"

// ---- lambda.c

typedef struct {
    const Scope *scope;
    SpecExprList lambdas; // by the position of the argument
} LambdaResolver;

// For CallRequest.resolve_lambda, with a LambdaResolver as its `resolver`.
Status resolve_lambda(const CallRequest *request, size_t index, FieldList offered, size_t required,
                      Expr **out);

// ---- rewrite.c

static inline bool expr_is_rewrite(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->call.function->rewrite;
}
// Whether it is an aggregate, or a rewrite in terms of some.
bool function_aggregates(Ctx *ctx, const Function *function);
// The expression that a bound call stands for. `modifiers` go to the aggregates in it.
Status expand_rewrite(const Scope *outer, const Expr *call, Modifiers modifiers, Expr **out);
