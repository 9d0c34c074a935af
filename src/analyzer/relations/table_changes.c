// table_changes(name, start, end): a table's change data feed, between two versions or two times.
#include "analyzer/relations.h"
#include "eval/evaluator.h"
#include "functions/cast.h"

Status analyze_table_changes(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    static const char *const keys[][2] = {{"startingVersion", "startingTimestamp"},
                                          {"endingVersion", "endingTimestamp"}};
    Ctx *ctx = analyzer->ctx;
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, NULL);
    ExprList arguments = {0};
    TRY(resolve_list(&scope, spec->exprs, &arguments));
    if (arguments.count < 2 || arguments.count > 3)
        return raise_error(ctx, E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
                           "`table_changes` takes a table's name, a start and maybe an end.");
    Spec *table = spec_leaf(ctx->arena, SPEC_TABLE);
    table->table.options = LIST_OF(ctx->arena, SettingList, {"readChangeFeed", "true"});
    for (size_t i = 0; i < arguments.count; i++) {
        const Expr *argument = arguments.items[i];
        const Vector *value = NULL;
        if (expr_is_foldable(argument))
            TRY(evaluate_constant(ctx, argument, &value));
        if (!value || !vector_is_valid(value, 0))
            return raise_at(ctx, argument->origin, E_NON_FOLDABLE_ARGUMENT,
                            "The arguments of `table_changes` must be constants, and not NULL.");
        TRY(print_vector(ctx, ctx->arena, value, PRINT_CAST, &value));
        const char *text = str_copy(ctx->arena, vector_string(value, 0));
        if (i == 0)
            table->table.name.text = text;
        else
            list_push(ctx->arena, &table->table.options,
                      (Setting){keys[i - 1][!type_is_integral(argument->type)], text});
    }
    TRY(analyze(analyzer, table, out));
    if (field_position(ctx, plan_schema(ctx, (*out)->plan), "_commit_version") < 0)
        return raise_error(ctx, E_DELTA_MISSING_DELTA_TABLE, "%s is not a Delta table.",
                           table->table.name.text);
    return OK;
}
