#include "plan/verify.h"

#include "base/hash.h"
#include "plan/print.h"

typedef struct {
    Ctx *ctx;
    Arena *scratch;
    const char *stage;
    Map seen;        // every node, by its address
    Map definitions; // the output of each shared plan, by its id
} Verifier;

typedef struct Scope {
    ColumnList columns;
    const struct Scope *outer;
} Scope;

static Status require(Verifier *verifier, const Plan *plan, bool holds, const char *fault) {
    if (holds)
        return OK;
    Text node = {verifier->ctx->arena};
    plan_print_node(verifier->ctx, &node, plan);
    return raise_error(verifier->ctx, E_INTERNAL_ERROR, "After %s, %s at: %s", verifier->stage,
                       fault, text_finish(&node));
}

static Status claim(Verifier *verifier, const Plan *plan, const void *node) {
    void **slot = map_slot_id(&verifier->seen, (uintptr_t)node);
    TRY(require(verifier, plan, *slot == NULL, "a node has two parents"));
    *slot = verifier;
    return OK;
}

// Nested fields may differ in name, and strings in their declared length.
static bool types_agree(const Type *a, const Type *b) {
    if (a->kind != b->kind || a->fields.count != b->fields.count)
        return false;
    for (size_t i = 0; i < a->fields.count; i++)
        if (!types_agree(type_child(a, i), type_child(b, i)))
            return false;
    return a->kind != TYPE_DECIMAL || (a->layout == b->layout && a->scale == b->scale);
}

static Status verify_column(Verifier *verifier, const Plan *plan, const Expr *expr,
                            const Scope *scope) {
    for (; scope; scope = scope->outer) {
        ptrdiff_t index = column_find(scope->columns, expr->column);
        if (index >= 0)
            return require(verifier, plan,
                           types_agree(scope->columns.items[index].type, expr->type),
                           "a column is read as another type");
    }
    return require(verifier, plan, false,
                   arena_printf(verifier->scratch, "no input has the column %s", expr->label));
}

static Status verify_plan(Verifier *verifier, const Plan *plan, const Scope *outer);

static Status verify_expr(Verifier *verifier, const Plan *plan, const Expr *expr,
                          const Scope *scope) {
    TRY(claim(verifier, plan, expr));
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_VARIABLE)
        return verify_column(verifier, plan, expr, scope);
    if (expr->kind == EXPR_LAMBDA)
        return verify_expr(verifier, plan, expr_input(expr, 0), &(Scope){expr->parameters, scope});
    FOR_EACH (input, expr->inputs) {
        TRY(require(verifier, plan,
                    (*input)->kind != EXPR_AGGREGATE && (*input)->kind != EXPR_WINDOW,
                    "an aggregate or window call is nested"));
        TRY(verify_expr(verifier, plan, *input, scope));
    }
    return expr->kind == EXPR_SUBQUERY ? verify_plan(verifier, expr->subquery.plan, scope) : OK;
}

static bool columns_line_up(ColumnList a, ColumnList b, bool by_id) {
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (by_id ? a.items[i].id != b.items[i].id : !types_agree(a.items[i].type, b.items[i].type))
            return false;
    return a.count == b.count;
}

static bool exprs_fill_output(const Plan *plan) {
    size_t width = plan->output.count, count = plan->exprs.count;
    if (plan->kind == PLAN_EXPAND ? width == 0 || count % width != 0 : count != width)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!types_agree(plan->exprs.items[i]->type, plan->output.items[i % width].type))
            return false;
    return true;
}

static bool output_is_right(Verifier *verifier, const Plan *plan) {
    switch (plan->kind) {
    case PLAN_PROJECT:
    case PLAN_AGGREGATE:
    case PLAN_EXPAND: return exprs_fill_output(plan);
    case PLAN_UNION:
    case PLAN_RECURSIVE:
        FOR_EACH (input, plan->inputs)
            if (!columns_line_up((*input)->output, plan->output, false))
                return false;
        return true;
    case PLAN_REFERENCE: {
        const ColumnList *definition = map_get_id(&verifier->definitions, plan->shared.id);
        return definition && columns_line_up(*definition, plan->output, false);
    }
    case PLAN_SCAN:
        FOR_EACH (column, plan->output)
            if (!columns_have(plan->scan.columns, column->id))
                return false;
        return true;
    case PLAN_VALUES:
        FOR_EACH (batch, plan->values)
            if (batch->width != plan->output.count)
                return false;
        return true;
    default: {
        Plan refreshed = *plan;
        plan_refresh_output(verifier->ctx, &refreshed);
        return columns_line_up(refreshed.output, plan->output, true);
    }
    }
}

static Status verify_join(Verifier *verifier, const Plan *join) {
    FOR_EACH (column, plan_right(join)->output)
        TRY(require(verifier, join, !columns_have(plan_left(join)->output, column->id),
                    "both sides have the same column"));
    return require(verifier, join, !join->join.null_aware || join->exprs.count > 0,
                   "a null-aware join has no comparison");
}

static Status verify_plan(Verifier *verifier, const Plan *plan, const Scope *outer) {
    TRY(check_limits(verifier->ctx));
    TRY(claim(verifier, plan, plan));
    if (plan->kind == PLAN_WITH || plan->kind == PLAN_RECURSIVE)
        *map_slot_id(&verifier->definitions, plan->shared.id) = &plan_left(plan)->output;
    bool is_join = plan->kind == PLAN_JOIN;
    Scope first = {plan->kind == PLAN_SCAN ? plan->scan.columns : (ColumnList){0}, outer};
    if (plan->inputs.count > 0)
        first.columns = plan_input(plan)->output;
    for (size_t i = 0; i < plan->inputs.count; i++)
        TRY(verify_plan(verifier, plan->inputs.items[i],
                        is_join && plan->join.lateral && i == 1 ? &first : outer));
    bool has_two_sides = is_join || (plan->kind == PLAN_MERGE && plan->inputs.count > 1);
    Scope both = {has_two_sides ? plan_right(plan)->output : (ColumnList){0}, &first};
    for (size_t i = 1; plan->kind == PLAN_EXTENSION && i < plan->inputs.count; i++)
        list_extend(verifier->scratch, &both.columns, plan->inputs.items[i]->output);
    FOR_EACH (expr, plan->exprs) {
        TRY(verify_expr(verifier, plan, *expr, &both));
        if (is_join || plan->kind == PLAN_FILTER || plan->kind == PLAN_SCAN)
            TRY(require(verifier, plan, (*expr)->type->kind == TYPE_BOOLEAN,
                        "a condition is not a BOOLEAN"));
    }
    if (is_join)
        TRY(verify_join(verifier, plan));
    return require(verifier, plan, output_is_right(verifier, plan),
                   "the output does not follow from the inputs");
}

Status plan_verify(Ctx *ctx, const Plan *plan, const char *stage) {
    Arena *scratch = arena_create(ctx->pool);
    Status status = verify_plan(&(Verifier){ctx, scratch, stage, {scratch}, {scratch}}, plan, NULL);
    arena_release(scratch);
    return status;
}
