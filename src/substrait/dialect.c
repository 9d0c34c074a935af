#include "substrait/dialect.h"

#include "base/settings.h"

Status settings_for_substrait(Ctx *ctx, bool ansi, const Settings **out) {
    const Setting fixed[] = {
        {"spark.sql.ansi.enabled", ansi ? "true" : "false"},
        {"spark.sql.decimalOperations.allowPrecisionLoss", "true"},
        {"spark.sql.timeType.enabled", "true"},
    };
    Settings *settings = settings_copy(ctx->arena, ctx->settings);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        TRY(settings_set(ctx, ctx->arena, settings, fixed[i].key, fixed[i].value));
    *out = settings;
    return OK;
}

Status visit_valued_memberships(Ctx *ctx, Expr **slot, bool is_condition, MembershipVisit *visit) {
    Expr *expr = *slot, *test = expr_role(expr) == ROLE_NOT ? expr_input(expr, 0) : expr;
    bool is_membership = test->kind == EXPR_SUBQUERY && test->subquery.kind == SUBQUERY_IN;
    bool is_connective = expr->kind == EXPR_AND || expr->kind == EXPR_OR;
    ExprList inputs = is_membership ? test->inputs : expr->inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        bool is_when = expr->kind == EXPR_CASE && i % 2 == 0 && i + 1 < inputs.count;
        TRY(visit_valued_memberships(ctx, &inputs.items[i],
                                     is_when || (is_condition && is_connective), visit));
    }
    return is_membership && !is_condition ? visit(ctx, slot) : OK;
}
