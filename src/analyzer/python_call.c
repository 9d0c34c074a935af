// Calls of scalar and aggregate Python functions.
#include "analyzer/python.h"

#include "eval/python.h"

static Status check_keyword(Ctx *ctx, NameList earlier, const char *keyword) {
    FOR_EACH (other, earlier) {
        if (*other && !keyword)
            return raise_error(ctx, E_UNEXPECTED_POSITIONAL_ARGUMENT,
                               "An argument without a name follows the one named `%s`.", *other);
        if (*other && strcmp(*other, keyword) == 0)
            return raise_error(
                ctx, E_DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT__DOUBLE_NAMED_ARGUMENT_REFERENCE,
                "The parameter `%s` is given two values.", keyword);
    }
    return OK;
}

Status add_python_keyword(Ctx *ctx, const SpecExpr *spec, NameList *keywords) {
    const char *keyword = spec->kind == SPEC_EXPR_NAMED_ARGUMENT ? spec->text : NULL;
    TRY(check_keyword(ctx, *keywords, keyword));
    list_push(ctx->arena, keywords, keyword);
    return OK;
}

Status resolve_python_argument(const Scope *scope, const SpecExpr *spec, ExprList *values,
                               NameList *keywords) {
    SpecExpr *value = without_keyword(spec);
    TRY(resolve_list(scope, (SpecExprList){&value, 1, 1}, values));
    while (keywords->count < values->count)
        TRY(add_python_keyword(scope->ctx, spec, keywords));
    return OK;
}

static const char *call_label(Ctx *ctx, const char *name, ExprList values, NameList keywords) {
    Text label = {ctx->arena};
    text_printf(&label, "%s(", name);
    for (size_t i = 0; i < values.count; i++) {
        text_add(&label, i > 0 ? ", " : "");
        if (keywords.items[i])
            text_printf(&label, "%s => ", keywords.items[i]);
        text_add(&label, values.items[i]->label);
    }
    text_push(&label, ')');
    return text_finish(&label);
}

Status resolve_python_call(const Scope *scope, const PythonFunction *function, const SpecExpr *spec,
                           Expr **out) {
    Ctx *ctx = scope->ctx;
    if (python_gives_table(function))
        return raise_error(ctx, E_NOT_A_SCALAR_FUNCTION,
                           "`%s` is a table function, so it belongs in FROM.", function->name);
    Scope inner = *scope;
    if (python_aggregates(function)) {
        inner.modifiers = (Modifiers){0};
        inner.in_aggregate |= !scope->modifiers.window;
    }
    ExprList values = {0};
    NameList keywords = {0};
    FOR_EACH (argument, spec->inputs)
        TRY(resolve_python_argument(&inner, *argument, &values, &keywords));
    if (python_aggregates(function) && values.count == 0)
        return raise_error(ctx, E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION, "`%s` needs an argument.",
                           function->name);
    *out = python_call(ctx, function, keywords, values);
    (*out)->label = call_label(ctx, function->name, values, keywords);
    (*out)->origin = spec->origin;
    return OK;
}

Status find_python_function(const Analyzer *analyzer, const SpecExpr *call,
                            const PythonFunction **out) {
    *out = call->call.python;
    if (*out || call->call.is_operator)
        return OK;
    NameList parts;
    SqlFunction defined;
    TRY(resolve_name(analyzer, call->call.name, &parts));
    TRY(find_sql_function(analyzer, parts, true, &defined));
    *out = defined.python;
    return OK;
}

Status blame_analysis(Ctx *ctx, Condition condition, const char *preface) {
    if (ctx->error.exception != EXCEPTION_PYTHON)
        return FAILED;
    const char *traceback = name_copy(ctx->arena, ctx->error.message);
    return raise_as(ctx, EXCEPTION_ANALYSIS, condition, "%s: %s", preface, traceback);
}
