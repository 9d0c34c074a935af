// The logical and the physical joins. The optimizer picks the algorithm for all of them.
#include "base/settings.h"
#include "substrait/consume/calls.h"

typedef struct {
    JoinKind kind;
    bool is_mirrored; // it is that kind of join of the right input with the left
} Form;

static const Form forms[] = {
    [JoinType_INNER] = {JOIN_INNER},        [JoinType_OUTER] = {JOIN_FULL},
    [JoinType_LEFT] = {JOIN_LEFT},          [JoinType_RIGHT] = {JOIN_RIGHT},
    [JoinType_LEFT_SEMI] = {JOIN_SEMI},     [JoinType_RIGHT_SEMI] = {JOIN_SEMI, true},
    [JoinType_LEFT_ANTI] = {JOIN_ANTI},     [JoinType_RIGHT_ANTI] = {JOIN_ANTI, true},
    [JoinType_LEFT_SINGLE] = {JOIN_SINGLE}, [JoinType_RIGHT_SINGLE] = {JOIN_SINGLE, true},
    [JoinType_LEFT_MARK] = {JOIN_MARK},     [JoinType_RIGHT_MARK] = {JOIN_MARK, true},
};

typedef struct {
    int32_t type; // a JoinType
    Proto *left, *right, *expression, *post_filter;
    ProtoList keys, left_keys, right_keys;
    bool is_lateral;
} Join;

static int32_t logical_type(int32_t physical) {
    switch (physical) {
    case PhysicalJoinType_RIGHT_SEMI: return JoinType_RIGHT_SEMI;
    case PhysicalJoinType_LEFT_ANTI: return JoinType_LEFT_ANTI;
    case PhysicalJoinType_RIGHT_ANTI: return JoinType_RIGHT_ANTI;
    case PhysicalJoinType_LEFT_SINGLE: return JoinType_LEFT_SINGLE;
    default: return physical;
    }
}

static Status consume_key(const Site *site, const Rows sides[2], Proto *left, Proto *right,
                          Proto *comparison, Expr **out) {
    Consumer *consumer = site->consumer;
    Scope left_scope = scope_over(site, &sides[0]), right_scope = scope_over(site, &sides[1]);
    Expr *a, *b;
    TRY(consume_reference(&left_scope, left, &a));
    TRY(consume_reference(&right_scope, right, &b));
    if (proto_has(comparison, KeyComparison_custom_function_reference))
        return consume_call(&(Invocation){&left_scope, comparison,
                                          get_KeyComparison_custom_function_reference(comparison),
                                          .arguments = EXPRS(consumer->ctx, a, b)},
                            out);
    int32_t test = comparison ? get_KeyComparison_simple(comparison) : KeyTest_EQ;
    if (test != KeyTest_EQ && test != KeyTest_IS_NOT_DISTINCT_FROM && test != KeyTest_MIGHT_EQUAL)
        return raise_unknown_value(consumer, "KeyTest", test);
    Ctx *ctx = consumer->ctx;
    TRY(build_comparison(ctx, test == KeyTest_IS_NOT_DISTINCT_FROM ? "<=>" : "=", a, b, out));
    if (test == KeyTest_MIGHT_EQUAL) // a NULL matches anything
        *out = expr_coalesce(ctx, EXPRS(ctx, *out, expr_boolean(ctx, true)));
    return OK;
}

static Status consume_keys(const Site *site, const Join *join, const Rows sides[2],
                           ExprList *conjuncts) {
    Expr *test;
    if (join->left_keys.count != join->right_keys.count)
        return raise_invalid(site->consumer, "the sides of a join have unequal numbers of keys.");
    for (size_t i = 0; i < join->left_keys.count; i++) {
        TRY(consume_key(site, sides, join->left_keys.items[i], join->right_keys.items[i], NULL,
                        &test));
        list_push(site->consumer->arena, conjuncts, test);
    }
    FOR_EACH (key, join->keys) {
        TRY(consume_key(site, sides, get_JoinKey_left(*key), get_JoinKey_right(*key),
                        get_JoinKey_comparison(*key), &test));
        TRY(require_boolean(site->consumer->ctx, test));
        list_push(site->consumer->arena, conjuncts, test);
    }
    return OK;
}

// The mark is NULL where no row matches, and the condition is NULL for some.
static Status mark_unknowns(Ctx *ctx, Plan *join) {
    Expr *condition = expr_and(ctx, join->exprs);
    TRY(settle_memberships(ctx, &condition, false));
    if (!condition->nullable)
        return OK;
    join->exprs = EXPRS(ctx, condition);
    join->join.null_aware = true;
    plan_added_columns(join).items->nullable = true;
    return OK;
}

// As the join gives them, which may have made them nullable.
static ColumnList joined_fields(Ctx *ctx, const Plan *plan, Form form, const Rows sides[2]) {
    ColumnList fields = {0};
    for (size_t side = 0; side < 2; side++) {
        bool is_first = side == form.is_mirrored;
        if (!is_first && !join_outputs_right(form.kind))
            continue;
        FOR_EACH (field, sides[side].fields) {
            list_push(ctx->arena, &fields, *field);
            fields.items[fields.count - 1].nullable |=
                is_first ? join_pads_left(form.kind) : join_pads_right(form.kind);
        }
    }
    list_extend(ctx->arena, &fields, plan_added_columns(plan));
    return fields;
}

static Status build_join(const Site *site, const Join *join, Rows *out) {
    Consumer *consumer = site->consumer;
    Ctx *ctx = consumer->ctx;
    if (join->type < JoinType_INNER || join->type > JoinType_RIGHT_MARK)
        return raise_unknown_value(consumer, "JoinType", join->type);
    Form form = forms[join->type];
    if (join->is_lateral && (form.is_mirrored || join_pads_left(form.kind)))
        return raise_invalid(consumer, "a lateral join cannot keep the rows of its right side.");
    Rows sides[2];
    TRY(consume_relation(consumer, site->outer, join->left, &sides[0]));
    Scope scope = scope_over(site, &sides[0]);
    TRY(consume_relation(consumer, join->is_lateral ? &scope : site->outer, join->right,
                         &sides[1]));
    scope.inputs[1] = &sides[1];
    scope.fields = list_clone(ctx->arena, scope.fields);
    list_extend(ctx->arena, &scope.fields, sides[1].fields);

    ExprList conjuncts = {0}, after = {0};
    TRY(consume_keys(site, join, sides, &conjuncts));
    if (join->expression)
        TRY(consume_condition(&scope, join->expression, &conjuncts));
    bool is_in_match =
        strcmp(setting_text(ctx, "firesteel.substrait.postJoinFilter"), "inMatch") == 0;
    if (join->post_filter && is_in_match)
        TRY(consume_condition(&scope, join->post_filter, &conjuncts));
    Plan *plan = plan_join(ctx, form.kind, sides[form.is_mirrored].plan,
                           sides[!form.is_mirrored].plan, conjuncts);
    plan->join.lateral = join->is_lateral;
    if (form.kind == JOIN_MARK)
        TRY(mark_unknowns(ctx, plan));

    *out = (Rows){plan, joined_fields(ctx, plan, form, sides)};
    scope = scope_over(site, out);
    if (join->post_filter && !is_in_match)
        TRY(consume_condition(&scope, join->post_filter, &after));
    out->plan = plan_filter(ctx, plan, after);
    return OK;
}

Status consume_cross(const Site *site, Rows *out) {
    Proto *message = site->message;
    return build_join(
        site, &(Join){JoinType_INNER, get_CrossRel_left(message), get_CrossRel_right(message)},
        out);
}

static Status consume_logical(const Site *site, bool is_lateral, Rows *out) {
    Proto *message = site->message;
    Join join = {get_JoinRel_type(message),
                 get_JoinRel_left(message),
                 get_JoinRel_right(message),
                 get_JoinRel_expression(message),
                 get_JoinRel_post_join_filter(message),
                 .is_lateral = is_lateral};
    return build_join(site, &join, out);
}

Status consume_join(const Site *site, Rows *out) { return consume_logical(site, false, out); }
Status consume_lateral_join(const Site *site, Rows *out) {
    return consume_logical(site, true, out);
}

#define KEYED_JOIN(Message, message)                                                               \
    (Join) {                                                                                       \
        logical_type(get_##Message##_type(message)), get_##Message##_left(message),                \
            get_##Message##_right(message), get_##Message##_residual_expression(message),          \
            get_##Message##_post_join_filter(message), get_##Message##_keys(message),              \
            get_##Message##_left_keys(message), get_##Message##_right_keys(message)                \
    }

Status consume_hash_join(const Site *site, Rows *out) {
    return build_join(site, &KEYED_JOIN(HashJoinRel, site->message), out);
}

Status consume_merge_join(const Site *site, Rows *out) {
    return build_join(site, &KEYED_JOIN(MergeJoinRel, site->message), out);
}

Status consume_nested_loop_join(const Site *site, Rows *out) {
    Proto *message = site->message;
    Join join = {logical_type(get_NestedLoopJoinRel_type(message)),
                 get_NestedLoopJoinRel_left(message), get_NestedLoopJoinRel_right(message),
                 get_NestedLoopJoinRel_expression(message)};
    return build_join(site, &join, out);
}
