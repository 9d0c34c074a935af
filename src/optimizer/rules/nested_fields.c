#include "optimizer/rules/nested_fields.h"

#include "optimizer/build.h"
#include "sources/source.h"

// What is read of a value. The tree has the shape of the value's type.
typedef struct Use {
    const Type *type;
    bool is_read;
    struct Use *children;
} Use;

typedef struct {
    Ctx *ctx;
    Map uses; // of the columns that may be narrowed
} Narrower;

static Use use_new(Arena *arena, const Type *type) {
    size_t count = type_is_nested(type) ? type->fields.count : 0;
    Use use = {type, .children = count > 0 ? RAW_ARRAY(arena, Use, count) : NULL};
    for (size_t i = 0; i < count; i++)
        use.children[i] = use_new(arena, type_child(type, i));
    return use;
}

static void read_whole(Use *use) {
    if (!use)
        return;
    use->is_read = true;
    for (size_t i = 0; use->children && i < use->type->fields.count; i++)
        read_whole(&use->children[i]);
}

// ---- Steps into a nested value

typedef enum { STEP_NONE, STEP_FIELD, STEP_FIELD_OF_EACH, STEP_ELEMENT, STEP_MAP_VALUE } Step;

static Step step_of(const Expr *expr) {
    if (expr->kind != EXPR_CALL)
        return STEP_NONE;
    const char *name = expr->call.function->names;
    return expr_role(expr) == ROLE_GET_FIELD      ? STEP_FIELD
           : strcmp(name, "get_array_field") == 0 ? STEP_FIELD_OF_EACH
           : strcmp(name, "get_array_item") == 0  ? STEP_ELEMENT
           : strcmp(name, "get_map_value") == 0   ? STEP_MAP_VALUE
                                                  : STEP_NONE;
}

// The part of a scan's column that the expression picks, which is marked as read; or NULL.
static Use *follow(const Narrower *narrower, const Expr *expr) {
    Step step = step_of(expr);
    Use *use = expr->kind == EXPR_COLUMN ? map_get_id(&narrower->uses, expr->column)
               : step != STEP_NONE       ? follow(narrower, expr_input(expr, 0))
                                         : NULL;
    if (!use)
        return NULL;
    if (step == STEP_FIELD_OF_EACH) {
        Use *field = &use->children->children[expr_field_index(expr)];
        use->children->is_read = field->is_read = true;
        return NEW(narrower->ctx->arena, Use, expr->type, true, field);
    }
    if (step != STEP_NONE)
        use = &use->children[step == STEP_FIELD ? expr_field_index(expr) : step == STEP_MAP_VALUE];
    use->is_read = true;
    return use;
}

// ---- Finding what is read

static void note_expr(const Narrower *narrower, const Expr *expr, bool is_read_whole) {
    Use *use = follow(narrower, expr);
    if (is_read_whole)
        read_whole(use);
    Role role = expr_role(expr);
    bool looks_inside =
        step_of(expr) != STEP_NONE || role == ROLE_IS_NULL || role == ROLE_IS_NOT_NULL;
    for (size_t i = 0; i < expr->inputs.count; i++)
        note_expr(narrower, expr_input(expr, i), i > 0 || !looks_inside);
}

static void note_columns(const Narrower *narrower, ColumnList columns) {
    FOR_EACH (column, columns)
        read_whole(map_get_id(&narrower->uses, column->id));
}

static Status note_plan(Rewriter *rewriter, Plan **slot) {
    static const uint64_t reads_by_expressions =
        BIT(PLAN_PROJECT) | BIT(PLAN_FILTER) | BIT(PLAN_JOIN) | BIT(PLAN_AGGREGATE) |
        BIT(PLAN_EXPAND) | BIT(PLAN_WINDOW) | BIT(PLAN_SORT) | BIT(PLAN_LIMIT) |
        BIT(PLAN_GENERATE) | BIT(PLAN_SAMPLE) | BIT(PLAN_REPARTITION);
    const Narrower *narrower = rewriter->state;
    const Plan *plan = *slot;
    for (size_t i = 0; i < plan->exprs.count; i++) {
        const Expr *expr = plan->exprs.items[i];
        if (plan->kind != PLAN_PROJECT || !expr_is_column(expr, plan->output.items[i].id))
            note_expr(narrower, expr, true);
    }
    if (!(reads_by_expressions & BIT(plan->kind)))
        FOR_EACH (input, plan->inputs)
            note_columns(narrower, (*input)->output);
    return OK;
}

// Works the narrowed types out. A struct keeps some field, which tells where it is NULL.
static void narrow(Arena *arena, Use *use) {
    if (!use->children)
        return;
    FieldList all = use->type->fields, kept = {0};
    bool has_any = false;
    for (size_t i = 0; i < all.count; i++)
        has_any |= use->children[i].is_read |= use->type->kind != TYPE_STRUCT;
    use->children->is_read |= !has_any;
    if (use->type->kind == TYPE_MAP)
        read_whole(use->children);
    for (size_t i = 0; i < all.count; i++) {
        if (!use->children[i].is_read)
            continue;
        narrow(arena, &use->children[i]);
        list_push(arena, &kept, all.items[i]);
        kept.items[kept.count - 1].type = use->children[i].type;
    }
    Type *type = arena_copy(arena, use->type, sizeof *type);
    type->fields = kept;
    use->type = type;
}

// ---- Changing the plan to match

static void renumber_field(Ctx *ctx, Expr *step, const Use *parent) {
    int64_t position = 0;
    for (size_t i = 0; i < expr_field_index(step); i++)
        position += parent->children[i].is_read;
    step->inputs.items[1] = expr_integer(ctx, &type_int, position);
}

// Outer steps go first, because following one needs the old positions of those inside it.
static void retype_expr(const Narrower *narrower, Expr *expr) {
    Ctx *ctx = narrower->ctx;
    const Use *use = follow(narrower, expr);
    Step step = use ? step_of(expr) : STEP_NONE;
    if (step == STEP_FIELD_OF_EACH) {
        expr->type =
            type_array(ctx->arena, use->children->type, expr->type->fields.items->nullable);
        renumber_field(ctx, expr, follow(narrower, expr_input(expr, 0))->children);
    } else if (use) {
        expr->type = use->type;
    }
    if (step == STEP_FIELD)
        renumber_field(ctx, expr, follow(narrower, expr_input(expr, 0)));
    FOR_EACH (input, expr->inputs)
        retype_expr(narrower, *input);
}

static void retype_columns(const Narrower *narrower, ColumnList *columns) {
    *columns = list_clone(narrower->ctx->arena, *columns);
    FOR_EACH (column, *columns) {
        const Use *use = map_get_id(&narrower->uses, column->id);
        column->type = use ? use->type : column->type;
    }
}

static Status retype_plan(Rewriter *rewriter, Plan **slot) {
    Plan *plan = *slot;
    FOR_EACH (expr, plan->exprs)
        retype_expr(rewriter->state, *expr);
    retype_columns(rewriter->state, &plan->output);
    if (plan->kind == PLAN_SCAN)
        retype_columns(rewriter->state, &plan->scan.columns);
    return OK;
}

Status prune_nested_fields(Ctx *ctx, PlanList scans, Plan **root) {
    Narrower narrower = {ctx, {ctx->arena}};
    LIST(Use *) uses = {0};
    FOR_EACH (scan, scans) {
        const TableSource *source = (*scan)->scan.source;
        for (size_t i = 0; source->ops->offer_fields && i < source->schema->fields.count; i++) {
            Column column = (*scan)->scan.columns.items[i];
            if (!type_contains(column.type, TYPE_STRUCT) ||
                !source->ops->offer_fields(ctx, *scan, i))
                continue;
            Use use = use_new(ctx->arena, column.type);
            list_push(ctx->arena, &uses, arena_copy(ctx->arena, &use, sizeof use));
            *map_slot_id(&narrower.uses, column.id) = uses.items[uses.count - 1];
        }
    }
    if (uses.count == 0)
        return OK;
    note_columns(&narrower, (*root)->output);
    TRY(rewrite_plan(&(Rewriter){ctx, .on_plan = note_plan, .state = &narrower}, root));
    FOR_EACH (use, uses)
        narrow(ctx->arena, *use);
    return rewrite_plan(&(Rewriter){ctx, .on_plan = retype_plan, .state = &narrower}, root);
}
