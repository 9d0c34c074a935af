#include "substrait/consume/consumer.h"
#include "substrait/dialect.h"

static Expr *subquery_new(Ctx *ctx, SubqueryKind kind, Plan *plan, ExprList inputs) {
    static const char *const labels[] = {"scalarsubquery()", "exists()", "in(listquery())"};
    return NEW(ctx->arena, Expr, .kind = EXPR_SUBQUERY,
               .type = kind == SUBQUERY_SCALAR ? plan->output.items[0].type : &type_boolean,
               .nullable = kind != SUBQUERY_EXISTS, .inputs = inputs, .label = labels[kind],
               .subquery = {kind, plan});
}

static Expr *exists(Ctx *ctx, Plan *plan) {
    return subquery_new(ctx, SUBQUERY_EXISTS, plan, (ExprList){0});
}

// Where both the test and its opposite are FALSE in Spark, the standard's is NULL.
static Status give_third_value(Ctx *ctx, Expr **test) {
    Expr *opposite = expr_copy(ctx, *test);
    if (expr_role(opposite) == ROLE_NOT)
        opposite = expr_input(opposite, 0);
    else
        TRY(negate(ctx, &opposite));
    *test = expr_case(ctx, EXPRS(ctx, *test, expr_boolean(ctx, true), opposite,
                                 expr_boolean(ctx, false), expr_null(ctx, &type_boolean)));
    return check_limits(ctx);
}

Status settle_memberships(Ctx *ctx, Expr **slot, bool is_condition) {
    return visit_valued_memberships(ctx, slot, is_condition, give_third_value);
}

static Status consume_rows(const Scope *scope, Proto *relation, size_t width, Rows *out) {
    TRY(consume_relation(scope->consumer, scope, relation, out));
    return width == out->fields.count && width > 0
               ? OK
               : raise_invalid(scope->consumer, "a subquery has %zu fields, where %zu are needed.",
                               out->fields.count, MAX(width, 1));
}

static Status build_in(const Scope *scope, ExprList needles, Proto *haystack, Expr **out) {
    Ctx *ctx = scope->consumer->ctx;
    Rows rows;
    TRY(consume_rows(scope, haystack, needles.count, &rows));
    ExprList members = exprs_of_columns(ctx, rows.fields);
    for (size_t i = 0; i < needles.count; i++) {
        ExprList pair = EXPRS(ctx, needles.items[i], members.items[i]);
        TRY(unify(ctx, "in_predicate", pair));
        TRY(require_key(scope->consumer, pair.items[0]));
        needles.items[i] = pair.items[0];
        members.items[i] = pair.items[1];
    }
    rows_compute(ctx, &rows, members);
    *out = subquery_new(ctx, SUBQUERY_IN, fields_plan(ctx, rows), needles);
    return OK;
}

// As in SQL, a row with a NULL in it repeats no other.
static Status build_unique(Consumer *consumer, Plan *plan, Expr **out) {
    Ctx *ctx = consumer->ctx;
    ExprList keys = exprs_of_columns(ctx, plan->output),
             tests = exprs_of_columns(ctx, plan->output);
    FOR_EACH (test, tests) {
        TRY(require_key(consumer, *test));
        TRY(bind_call(ctx, "isnotnull", EXPRS(ctx, *test), test));
    }
    Expr *count, *repeats;
    TRY(bind_call(ctx, "count", EXPRS(ctx, expr_boolean(ctx, true)), &count));
    Column copies = column_new("copies", count->type, false);
    ColumnList output = list_clone(ctx->arena, plan->output);
    list_push(ctx->arena, &keys, count);
    list_push(ctx->arena, &output, copies);
    plan = plan_aggregate(ctx, plan_filter(ctx, plan, tests), keys, keys.count - 1, output);
    TRY(build_comparison(ctx, ">", expr_column(ctx, copies), expr_integer(ctx, count->type, 1),
                         &repeats));
    *out = exists(ctx, plan_filter(ctx, plan, EXPRS(ctx, repeats)));
    return negate(ctx, out);
}

static Status consume_set_predicate(const Scope *scope, Proto *message, Expr **out) {
    Consumer *consumer = scope->consumer;
    int32_t operation = get_SetPredicate_predicate_op(message);
    if (operation != PredicateOp_EXISTS && operation != PredicateOp_UNIQUE)
        return raise_unknown_value(consumer, "PredicateOp", operation);
    Rows rows;
    TRY(consume_relation(consumer, scope, get_SetPredicate_tuples(message), &rows));
    if (operation == PredicateOp_UNIQUE)
        return build_unique(consumer, fields_plan(consumer->ctx, rows), out);
    *out = exists(consumer->ctx, rows.plan);
    return OK;
}

// TRUE if the comparison holds for some row; else NULL if it is NULL for some; else FALSE.
static Status build_any(const Scope *scope, const char *symbol, Expr *left, Proto *right,
                        Expr **out) {
    Ctx *ctx = scope->consumer->ctx;
    if (strcmp(symbol, "=") == 0)
        return build_in(scope, EXPRS(ctx, left), right, out);
    Rows rows;
    Expr *holds, *is_unknown;
    TRY(consume_rows(scope, right, 1, &rows));
    TRY(settle_memberships(ctx, &left, false));
    TRY(build_comparison(ctx, symbol, left, expr_column(ctx, rows.fields.items[0]), &holds));
    *out = exists(ctx, plan_filter(ctx, rows.plan, EXPRS(ctx, holds)));
    if (!holds->nullable)
        return OK;
    Expr *second = expr_copy(ctx, *out);
    ExprList tests = second->subquery.plan->exprs;
    TRY(bind_call(ctx, "isnull", EXPRS(ctx, tests.items[0]), &is_unknown));
    tests.items[0] = is_unknown;
    *out = expr_case(ctx, EXPRS(ctx, *out, expr_boolean(ctx, true), second,
                                expr_null(ctx, &type_boolean), expr_boolean(ctx, false)));
    return OK;
}

static Status consume_set_comparison(const Scope *scope, Proto *message, Expr **out) {
    static const struct {
        const char *symbol, *opposite;
    } comparisons[] = {
        [ComparisonOp_EQ] = {"=", "!="}, [ComparisonOp_NE] = {"!=", "="},
        [ComparisonOp_LT] = {"<", ">="}, [ComparisonOp_GT] = {">", "<="},
        [ComparisonOp_LE] = {"<=", ">"}, [ComparisonOp_GE] = {">=", "<"},
    };
    int32_t reduction = get_SetComparison_reduction_op(message);
    int32_t comparison = get_SetComparison_comparison_op(message);
    if (reduction != ReductionOp_ANY && reduction != ReductionOp_ALL)
        return raise_unknown_value(scope->consumer, "ReductionOp", reduction);
    if (comparison < ComparisonOp_EQ || comparison > ComparisonOp_GE)
        return raise_unknown_value(scope->consumer, "ComparisonOp", comparison);
    Expr *left;
    TRY(consume_operand(scope, get_SetComparison_left(message), &left));
    Proto *right = get_SetComparison_right(message);
    if (reduction == ReductionOp_ANY)
        return build_any(scope, comparisons[comparison].symbol, left, right, out);
    TRY(build_any(scope, comparisons[comparison].opposite, left, right, out));
    return negate(scope->consumer->ctx, out);
}

Status consume_subquery(const Scope *scope, Proto *message, Expr **out) {
    Ctx *ctx = scope->consumer->ctx;
    if (scope->lambda)
        return raise_not_built(ctx, "A subquery inside a lambda");
    Proto *part;
    if ((part = get_Subquery_scalar(message))) {
        Rows rows;
        TRY(consume_rows(scope, get_ScalarSubquery_input(part), 1, &rows));
        *out = subquery_new(ctx, SUBQUERY_SCALAR, fields_plan(ctx, rows), (ExprList){0});
        return OK;
    }
    if ((part = get_Subquery_in_predicate(message))) {
        ExprList needles = {0};
        TRY(consume_operands(scope, get_InPredicate_needles(part), &needles));
        return build_in(scope, needles, get_InPredicate_haystack(part), out);
    }
    if ((part = get_Subquery_set_predicate(message)))
        return consume_set_predicate(scope, part, out);
    if ((part = get_Subquery_set_comparison(message)))
        return consume_set_comparison(scope, part, out);
    return raise_unknown(scope->consumer, message, "subquery");
}
