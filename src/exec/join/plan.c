// Splits a join's condition into keys and the rest.
#include "exec/join/join.h"

static bool reads_side(const Expr *expr, ColumnList side) {
    return expr_contains(expr, EXPR_COLUMN) && expr_reads_only(expr, side);
}

static bool add_key(Ctx *ctx, JoinPlan *join, const Operator *self, const Expr *conjunct) {
    Role role = expr_role(conjunct);
    if ((role != ROLE_EQUAL && role != ROLE_NULL_SAFE_EQUAL) || !expr_is_deterministic(conjunct))
        return false;
    ColumnList build = self->inputs.items[join->build_input]->output;
    ColumnList probe = self->inputs.items[1 - join->build_input]->output;
    for (size_t first = 0; first < 2; first++) {
        JoinKey key = {expr_input(conjunct, first), expr_input(conjunct, 1 - first),
                       role == ROLE_NULL_SAFE_EQUAL};
        if (reads_side(key.build, build) && reads_side(key.probe, probe) &&
            type_same(key.build->type, key.probe->type)) {
            list_push(ctx->arena, &join->keys, key);
            return true;
        }
    }
    return false;
}

JoinPlan *join_plan(Ctx *ctx, const Operator *self) {
    JoinInfo info = self->plan->join;
    bool build_left = info.build_left && !info.null_aware;
    bool keeps_left = info.kind != JOIN_INNER && info.kind != JOIN_RIGHT && info.kind != JOIN_SEMI;
    bool keeps_right = info.kind == JOIN_RIGHT || info.kind == JOIN_FULL;
    JoinPlan *join = NEW(ctx->arena, JoinPlan, .kind = info.kind, .build_input = !build_left,
                         .null_aware = info.null_aware,
                         .keeps_probe_rows = build_left ? keeps_right : keeps_left,
                         .keeps_build_rows = build_left ? keeps_left : keeps_right);
    for (size_t i = 0; i < self->exprs.count; i++) {
        Expr *conjunct = self->exprs.items[i];
        if (i == 0 && info.null_aware &&
            (self->exprs.count > 1 || !add_key(ctx, join, self, conjunct)))
            join->comparison = conjunct;
        else if ((i > 0 || !info.null_aware) && !add_key(ctx, join, self, conjunct))
            list_push(ctx->arena, &join->residual, conjunct);
    }
    return join;
}
