// Turns expressions into one worker's nodes.
#include "eval/node.h"

typedef struct {
    Evaluator *evaluator;
    ColumnList input;
    Map positions; // from a column's id to its place in `input`
    Map nodes;     // by hash
} Compiler;

// Called on the largest expressions that read just one column.
static void allow_peeling(Ctx *ctx, Node *node) {
    ExprKind kind = node->expr->kind;
    if (node->position < 0 || node->peel || kind == EXPR_COLUMN || kind == EXPR_LAMBDA)
        return;
    node->peel = NEW(ctx->arena, Peel, .arena = arena_create_owned(ctx->pool, ctx->arena));
}

static ptrdiff_t combine_positions(ptrdiff_t a, ptrdiff_t b) {
    if (a == READS_NO_COLUMN || b == READS_NO_COLUMN)
        return a == READS_NO_COLUMN ? b : a;
    return a == b ? a : READS_MORE;
}

static Status locate_column(Compiler *compiler, Node *node) {
    const Column *column = map_get_id(&compiler->positions, node->expr->column);
    if (!column)
        return raise_error(compiler->evaluator->ctx, E_INTERNAL_ERROR,
                           "The column %s is not in the operator's input.", node->expr->label);
    node->position = column - compiler->input.items;
    return OK;
}

static Status finish_node(Compiler *compiler, Node *node) {
    Ctx *ctx = compiler->evaluator->ctx;
    const Expr *expr = node->expr;
    switch (expr->kind) {
    case EXPR_COLUMN: return locate_column(compiler, node);
    case EXPR_VARIABLE: node->position = READS_MORE; return OK;
    case EXPR_CALL:
        if (!expr->call.function->kernel)
            break;
        if (expr->call.function->flags & (NONDETERMINISTIC | READS_POSITION | RUNS_PYTHON))
            node->position = READS_MORE;
        node->needs_guard |=
            (expr->call.function->flags & (NEVER_FAILS | NONDETERMINISTIC)) != NEVER_FAILS;
        return call_init(ctx, compiler->evaluator->scratch, expr, &node->call);
    case EXPR_AGGREGATE:
    case EXPR_WINDOW:
    case EXPR_SUBQUERY: break;
    default: return OK;
    }
    return raise_at(ctx, expr->origin, E_INTERNAL_ERROR, "%s cannot be evaluated row by row.",
                    expr->label ? expr->label : "The expression");
}

static Status compile(Compiler *compiler, const Expr *expr, Node **out) {
    Ctx *ctx = compiler->evaluator->ctx;
    TRY(check_limits(ctx));
    if (expr->kind == EXPR_SORT_KEY)
        expr = expr_input(expr, 0);
    uint64_t hash = expr_hash(expr);
    for (*out = map_get_id(&compiler->nodes, hash); *out; *out = (*out)->same_hash)
        if (expr_equal((*out)->expr, expr))
            return OK;
    Node *node = NEW(ctx->arena, Node, .evaluator = compiler->evaluator, .expr = expr,
                     .inputs = NEW_ARRAY(ctx->arena, Node *, expr->inputs.count),
                     .position = READS_NO_COLUMN);
    for (size_t i = 0; i < expr->inputs.count; i++) {
        TRY(compile(compiler, expr_input(expr, i), &node->inputs[i]));
        node->position = combine_positions(node->position, node->inputs[i]->position);
        node->needs_guard |= node->inputs[i]->needs_guard;
    }
    TRY(finish_node(compiler, node));
    for (size_t i = 0; node->position == READS_MORE && i < expr->inputs.count; i++)
        allow_peeling(ctx, node->inputs[i]);
    if (node->position != READS_MORE || expr_is_deterministic(expr)) {
        void **slot = map_slot_id(&compiler->nodes, hash);
        node->same_hash = *slot;
        *slot = node;
    }
    *out = node;
    return OK;
}

Status evaluator_new(Ctx *ctx, Arena *scratch, ExprList exprs, ColumnList input, Evaluator **out) {
    Evaluator *evaluator =
        NEW(ctx->arena, Evaluator, .ctx = ctx, .scratch = scratch,
            .roots = NEW_ARRAY(ctx->arena, Node *, exprs.count), .root_count = exprs.count);
    Compiler compiler = {evaluator, input, {ctx->arena}, {ctx->arena}};
    FOR_EACH (column, input)
        *map_slot_id(&compiler.positions, column->id) = column;
    for (size_t i = 0; i < exprs.count; i++) {
        TRY(compile(&compiler, exprs.items[i], &evaluator->roots[i]));
        allow_peeling(ctx, evaluator->roots[i]);
    }
    *out = evaluator;
    return OK;
}
