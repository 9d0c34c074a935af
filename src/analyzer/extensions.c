// The analyzer's part in what plug-ins define: table functions, and analyzer rules.
#include "base/extensions.h"
#include "analyzer/relations.h"
#include "analyzer/select/select.h"
#include "eval/evaluator.h"

Status expand_extension_table(const Scope *scope, const ExtensionSource *function, const char *name,
                              SpecExprList specs, Resolved **out) {
    Ctx *ctx = scope->ctx;
    ExprList arguments = {0};
    VectorList values = {0};
    TRY(resolve_list(scope, specs, &arguments));
    FOR_EACH (argument, arguments) {
        const Vector *value;
        if (!expr_is_foldable(*argument))
            return raise_at(ctx, (*argument)->origin, E_NON_FOLDABLE_ARGUMENT,
                            "The arguments of `%s` must be constants, and \"%s\" is not.", name,
                            (*argument)->label);
        TRY(evaluate_constant(ctx, *argument, &value));
        list_push(ctx->arena, &values, value);
    }
    TableSource *source;
    note_fleeting(scope->analyzer);
    TRY(function->open(ctx, function, &(SourceOptions){name}, values, &source));
    *out = resolved_new(ctx, source_plan(ctx, source, name));
    return OK;
}

Status apply_analyzer_rules(Ctx *ctx, Plan **plan) {
    ExtensionList rules = extensions_at(ctx, EXTENSION_ANALYZER_RULE);
    if (rules.count > 0) // so that every node has one parent
        TRY(plan_copy(ctx, *plan, plan));
    FOR_EACH (extension, rules) {
        const ExtensionRule *rule = extension->definition;
        TRY(rule->apply(ctx, rule, plan));
    }
    return OK;
}
