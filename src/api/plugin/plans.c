// Logical plans and their expressions, as plug-ins read and build them.
#include "api/plugin/plugin.h"
#include "eval/bind.h"
#include "sql/parser.h"

static const Expr *expr_of(const firesteel_term *term) { return (const Expr *)term; }
static const firesteel_term *term_of(const Expr *expr) { return (const firesteel_term *)expr; }
static Plan *plan_of(const firesteel_node *node) { return (Plan *)node; }
static firesteel_node *node_of(Plan *plan) { return (firesteel_node *)plan; }

// ---- Terms

static bool is_plain_call(const Expr *expr) {
    const CallInfo *call = &expr->call;
    return call->absorbed.count == 0 && !call->distinct && !call->has_filter &&
           call->order_count == 0 && call->mode != MODE_TRY &&
           !(call->function->flags & RUNS_PYTHON);
}

const char *host_term_function(firesteel_scope *scope, const firesteel_term *term) {
    static const char *const operators[] = {[ROLE_EQUAL] = "=",
                                            [ROLE_NOT_EQUAL] = "!=",
                                            [ROLE_LESS] = "<",
                                            [ROLE_LESS_EQUAL] = "<=",
                                            [ROLE_GREATER] = ">",
                                            [ROLE_GREATER_EQUAL] = ">=",
                                            [ROLE_NOT] = "not",
                                            [ROLE_NULL_SAFE_EQUAL] = "<=>",
                                            [ROLE_IS_NULL] = "isnull",
                                            [ROLE_IN] = "in",
                                            [ROLE_IS_NOT_NULL] = "isnotnull",
                                            [ROLE_ADD] = "+",
                                            [ROLE_SUBTRACT] = "-",
                                            [ROLE_MULTIPLY] = "*",
                                            [ROLE_DIVIDE] = "/",
                                            [ROLE_CAST] = "cast",
                                            [ROLE_COUNT] = "count",
                                            [ROLE_SUM] = "sum",
                                            [ROLE_AVERAGE] = "avg",
                                            [ROLE_MIN] = "min",
                                            [ROLE_MAX] = "max"};
    const Expr *expr = expr_of(term);
    switch (expr->kind) {
    case EXPR_AND: return "and";
    case EXPR_OR: return "or";
    case EXPR_COALESCE: return "coalesce";
    case EXPR_SORT_KEY: return "order";
    case EXPR_CALL:
    case EXPR_AGGREGATE: break;
    default: return "";
    }
    Role role = expr_role(expr);
    if (!is_plain_call(expr))
        return "";
    if (role < COUNT_OF(operators) && operators[role])
        return operators[role];
    return expr->call.name ? name_lower(scope->scratch, expr->call.name) : "";
}

firesteel_terms host_term_inputs(const firesteel_term *term) {
    return terms_of(expr_of(term)->inputs);
}

const char *host_term_name(const firesteel_term *term) {
    return expr_of(term)->label ? expr_of(term)->label : "";
}

const char *host_term_type(firesteel_scope *scope, const firesteel_term *term) {
    return type_name(scope->scratch, expr_of(term)->type);
}

const firesteel_column *host_term_constant(const firesteel_term *term) {
    return expr_of(term)->kind == EXPR_LITERAL ? column_of(expr_of(term)->literal) : NULL;
}

unsigned host_term_order(const firesteel_term *term) {
    const Expr *key = expr_of(term);
    if (key->kind != EXPR_SORT_KEY)
        return 0;
    return (key->order.descending ? FIRESTEEL_DESCENDING : 0) |
           (key->order.nulls_last ? FIRESTEEL_NULLS_LAST : FIRESTEEL_NULLS_FIRST);
}

ptrdiff_t host_term_position(const firesteel_term *term, const firesteel_node *node) {
    const Expr *expr = expr_of(term);
    return expr->kind == EXPR_COLUMN ? column_find(plan_of(node)->output, expr->column) : -1;
}

int host_term_follows_from(const firesteel_term *term, const firesteel_node *node) {
    const Expr *expr = expr_of(term);
    return expr_is_deterministic(expr) && !expr_contains(expr, EXPR_SUBQUERY) &&
           expr_reads_only(expr, plan_of(node)->output);
}

// A NULL among them is what an earlier failure gave.
static Status take_terms(firesteel_scope *scope, firesteel_terms terms, ExprList *out) {
    *out = (ExprList){0};
    for (size_t i = 0; i < terms.count; i++) {
        if (!terms.items[i])
            return raise_in_plugin(scope, "A term is NULL.");
        list_push(scope->ctx->arena, out, expr_copy(scope->ctx, expr_of(terms.items[i])));
    }
    return OK;
}

static Status call_scalar(firesteel_scope *scope, const char *name, firesteel_terms arguments,
                          Expr **out) {
    Ctx *ctx = scope->ctx;
    ExprList inputs;
    TRY(take_terms(scope, arguments, &inputs));
    if (strcmp(name, "and") == 0 || strcmp(name, "or") == 0) {
        FOR_EACH (input, inputs)
            if ((*input)->type->kind != TYPE_BOOLEAN)
                return raise_in_plugin(scope, "`%s` takes only BOOLEANs.", name);
        *out = (*name == 'a' ? expr_and : expr_or)(ctx, inputs);
        return OK;
    }
    TRY(bind_call(ctx, name_lower(ctx->arena, name), inputs, out));
    bool is_call = (*out)->kind == EXPR_CALL;
    if ((*out)->kind == EXPR_AGGREGATE || (*out)->kind == EXPR_WINDOW ||
        (is_call && ((*out)->call.function->rewrite || (*out)->call.function->flags & GENERATOR)))
        return raise_in_plugin(scope, "A rule cannot call `%s`.", name);
    return OK;
}

const firesteel_term *host_term_call(firesteel_scope *scope, const char *name,
                                     firesteel_terms arguments) {
    Expr *call;
    return scope_code(scope, call_scalar(scope, name, arguments, &call)) ? NULL : term_of(call);
}

const firesteel_term *host_term_literal(firesteel_scope *scope, const firesteel_column *column) {
    Arena *arena = scope->ctx->arena;
    if (!column || vector_of(column)->count == 0) {
        host_fail(scope, "A literal has no row.");
        return NULL;
    }
    return term_of(
        expr_literal(scope->ctx, vector_copy(arena, vector_slice(arena, vector_of(column), 0, 1))));
}

const firesteel_term *host_term_declare(firesteel_scope *scope, const char *name,
                                        const char *type) {
    Ctx *ctx = scope->ctx;
    const Type *parsed;
    if (scope_code(scope, sql_parse_type(ctx, type, &parsed)))
        return NULL;
    return term_of(expr_column(ctx, column_new(name_copy(ctx->arena, name), parsed, true)));
}

// ---- Nodes

const char *host_node_kind(const firesteel_node *node) {
    static const char *const joins[] = {
        [JOIN_INNER] = "inner join", [JOIN_LEFT] = "left join", [JOIN_RIGHT] = "right join",
        [JOIN_FULL] = "full join",   [JOIN_SEMI] = "semi join", [JOIN_ANTI] = "anti join"};
    const Plan *plan = plan_of(node);
    switch (plan->kind) {
    case PLAN_SCAN: return "scan";
    case PLAN_PROJECT: return "project";
    case PLAN_FILTER: return "filter";
    case PLAN_AGGREGATE: return "aggregate";
    case PLAN_SORT: return "sort";
    case PLAN_LIMIT: return "limit";
    case PLAN_UNION: return "union";
    case PLAN_WINDOW: return "window";
    case PLAN_EXTENSION: return plan->extension.kind->name;
    case PLAN_JOIN:
        return plan->join.kind < COUNT_OF(joins) && !plan->join.lateral && !plan->join.null_aware
                   ? joins[plan->join.kind]
                   : "";
    default: return "";
    }
}

firesteel_node *host_node_input(const firesteel_node *node, size_t index) {
    PlanList inputs = plan_of(node)->inputs;
    return index < inputs.count ? node_of(inputs.items[index]) : NULL;
}

firesteel_terms host_node_terms(const firesteel_node *node) {
    return terms_of(plan_of(node)->exprs);
}

firesteel_terms host_node_columns(firesteel_scope *scope, const firesteel_node *node) {
    return terms_of(node ? exprs_of_columns(scope->ctx, plan_of(node)->output) : (ExprList){0});
}

const void *host_node_state(const firesteel_node *node) {
    return plan_of(node)->kind == PLAN_EXTENSION ? plan_of(node)->extension.state : NULL;
}

// The expressions of a new node over `input`.
static Status take_terms_over(firesteel_scope *scope, const firesteel_node *input,
                              firesteel_terms terms, ExprList *out) {
    if (!input)
        return raise_in_plugin(scope, "A node's input is NULL.");
    TRY(take_terms(scope, terms, out));
    FOR_EACH (expr, *out)
        if ((*expr)->kind == EXPR_AGGREGATE || (*expr)->kind == EXPR_WINDOW ||
            (*expr)->kind == EXPR_SORT_KEY || (*expr)->kind == EXPR_LAMBDA)
            return raise_in_plugin(scope, "\"%s\" is not a value of one row.", (*expr)->label);
    return OK;
}

static ColumnList columns_for(Ctx *ctx, ExprList exprs) {
    ColumnList columns = {0};
    FOR_EACH (expr, exprs)
        list_push(ctx->arena, &columns, column_for(*expr));
    return columns;
}

firesteel_node *host_node_project(firesteel_scope *scope, firesteel_node *input,
                                  firesteel_terms values) {
    ExprList exprs;
    if (scope_code(scope, take_terms_over(scope, input, values, &exprs)))
        return NULL;
    return node_of(plan_project(scope->ctx, plan_of(input), exprs, columns_for(scope->ctx, exprs)));
}

firesteel_node *host_node_filter(firesteel_scope *scope, firesteel_node *input,
                                 firesteel_terms conjuncts) {
    ExprList exprs;
    if (scope_code(scope, take_terms_over(scope, input, conjuncts, &exprs)))
        return NULL;
    return node_of(plan_filter(scope->ctx, plan_of(input), exprs));
}

const ExtensionKind *scope_node_kind(firesteel_scope *scope, const char *name) {
    const ExtensionKind *kind = extension_find(scope->ctx, EXTENSION_NODE, name);
    if (!kind)
        host_fail(scope, "No kind of node is named `%s`.", name);
    return scope->has_failed ? NULL : kind;
}

// Its columns share their ids with its inputs' only until the rule's replacement is copied.
firesteel_node *host_node_extension(firesteel_scope *scope, const char *kind, void *state,
                                    firesteel_node *const *inputs, firesteel_terms columns) {
    Ctx *ctx = scope->ctx;
    const ExtensionKind *found = scope_node_kind(scope, kind);
    PlanList plans = {0};
    ExprList exprs;
    if (!found || scope_code(scope, take_terms(scope, columns, &exprs)))
        return NULL;
    for (; inputs && *inputs; inputs++)
        list_push(ctx->arena, &plans, plan_of(*inputs));
    return node_of(plan_extension(ctx, found, state, plans, columns_for(ctx, exprs)));
}
