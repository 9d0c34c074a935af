// UNION, INTERSECT and EXCEPT. The last two become semi and anti joins.
#include "analyzer/relations.h"
#include "eval/bind.h"
#include "eval/conditions.h"
#include "functions/coercion.h"
#include "types/collation.h"

// ---- Common types

static Plan *cast_columns(Ctx *ctx, Plan *plan, TypeList types) {
    bool needs_casts = false;
    for (size_t i = 0; i < types.count; i++)
        needs_casts |= !type_equal(plan->output.items[i].type, types.items[i]);
    if (!needs_casts)
        return plan;
    ExprList values = exprs_of_columns(ctx, plan->output);
    ColumnList output = list_clone(ctx->arena, plan->output);
    for (size_t i = 0; i < types.count; i++) {
        Expr *value = values.items[i] = bind_implicit_cast(ctx, values.items[i], types.items[i]);
        if (value->kind != EXPR_COLUMN)
            output.items[i] = column_new(output.items[i].name, value->type, value->nullable);
    }
    return plan_project(ctx, plan, values, output);
}

// `a`, with each nested field nullable if its counterpart in `b` is.
static const Type *merge_nullability(Arena *arena, const Type *a, const Type *b) {
    if (!type_is_nested(a))
        return a;
    Type *merged = arena_copy(arena, a, sizeof *a);
    merged->fields = list_clone(arena, a->fields);
    for (size_t i = 0; i < a->fields.count; i++) {
        merged->fields.items[i].type = merge_nullability(arena, type_child(a, i), type_child(b, i));
        merged->fields.items[i].nullable |= b->fields.items[i].nullable;
    }
    return merged;
}

const Type *common_type_by_position(Ctx *ctx, const Type *const pair[2]) {
    const Type *common = coerce_wider(ctx, pair, 2);
    if (common || !coerce_same_structure(pair[0], pair[1]))
        return common;
    return merge_nullability(ctx->arena, pair[0], pair[1]);
}

static Status widen_plans(Ctx *ctx, SpecKind kind, Plan **left, Plan **right) {
    const char *what = kind == SPEC_UNION       ? "UNION"
                       : kind == SPEC_INTERSECT ? "INTERSECT"
                                                : "EXCEPT";
    ColumnList a = (*left)->output, b = (*right)->output;
    if (a.count != b.count)
        return raise_error(ctx, E_NUM_COLUMNS_MISMATCH,
                           "One side of %s has %zu columns, and the other %zu.", what, a.count,
                           b.count);
    TypeList types = {0};
    for (size_t i = 0; i < a.count; i++) {
        const Type *pair[] = {a.items[i].type, b.items[i].type};
        const Type *common = kind == SPEC_UNION ? common_type_by_position(ctx, pair)
                                                : coerce_wider(ctx, pair, COUNT_OF(pair));
        if (!common || !collations_agree(pair[0], pair[1]))
            return raise_error(ctx, E_INCOMPATIBLE_COLUMN_TYPE,
                               "Column %zu of %s is %s on one side and %s on the other.", i + 1,
                               what, type_sql(ctx->arena, pair[0]), type_sql(ctx->arena, pair[1]));
        list_push(ctx->arena, &types, common);
    }
    *left = cast_columns(ctx, *left, types);
    *right = cast_columns(ctx, *right, types);
    return OK;
}

// ---- unionByName

// The fields of `left`, then those that only `right` has, at every depth.
static const Type *merge_shapes(Ctx *ctx, const Type *left, const Type *right) {
    if (left->kind == TYPE_ARRAY && right->kind == TYPE_ARRAY)
        return type_array(ctx->arena, merge_shapes(ctx, type_child(left, 0), type_child(right, 0)),
                          true);
    if (left->kind != TYPE_STRUCT || right->kind != TYPE_STRUCT)
        return left;
    FieldList fields = list_clone(ctx->arena, left->fields);
    FOR_EACH (field, right->fields) {
        ptrdiff_t position = field_position(ctx, left, field->name);
        if (position < 0)
            list_push(ctx->arena, &fields, *field);
        else
            fields.items[position].type =
                merge_shapes(ctx, type_child(left, position), field->type);
    }
    return type_struct(ctx->arena, fields);
}

static Status require_fields(Ctx *ctx, const Type *type, const Type *shape, bool is_nested) {
    if (type->kind == TYPE_ARRAY && shape->kind == TYPE_ARRAY)
        return require_fields(ctx, type_child(type, 0), type_child(shape, 0), true);
    if (type->kind != TYPE_STRUCT || shape->kind != TYPE_STRUCT)
        return OK;
    FOR_EACH (field, shape->fields) {
        ptrdiff_t position = field_position(ctx, type, field->name);
        if (position < 0)
            return raise_as(ctx, EXCEPTION_ANALYSIS, is_nested ? E_FIELD_NOT_FOUND : E_UNNAMED,
                            "Only one side of the union has `%s`.", field->name);
        TRY(require_fields(ctx, type_child(type, position), field->type, true));
    }
    return OK;
}

static Status require_unique_names(Ctx *ctx, const Type *schema) {
    for (size_t i = 0; i < schema->fields.count; i++)
        if (field_position(ctx, schema, schema->fields.items[i].name) != (ptrdiff_t)i)
            return raise_error(ctx, E_COLUMN_ALREADY_EXISTS,
                               "One side of the union has two columns named `%s`.",
                               schema->fields.items[i].name);
    return OK;
}

static Status arrange_columns(Ctx *ctx, const Type *shape, Plan **plan) {
    const Type *schema = plan_schema(ctx, *plan);
    ExprList values = {0};
    ColumnList output = {0};
    FOR_EACH (field, shape->fields) {
        ptrdiff_t position = field_position(ctx, schema, field->name);
        Expr *value = expr_null(ctx, field->type);
        if (position >= 0)
            TRY(arrange_fields(ctx, expr_column(ctx, (*plan)->output.items[position]), field->type,
                               &value));
        Column column = column_new(field->name, value->type, value->nullable);
        column.metadata = field->metadata;
        list_push(ctx->arena, &values, value);
        list_push(ctx->arena, &output, column);
    }
    *plan = plan_project(ctx, *plan, values, output);
    return OK;
}

static Status match_by_name(Ctx *ctx, bool allow_missing, Plan **left, Plan **right) {
    const Type *left_schema = plan_schema(ctx, *left), *right_schema = plan_schema(ctx, *right);
    TRY(require_unique_names(ctx, left_schema));
    TRY(require_unique_names(ctx, right_schema));
    if (!allow_missing)
        TRY(require_fields(ctx, right_schema, left_schema, false));
    const Type *shape = merge_shapes(ctx, left_schema, right_schema);
    if (!allow_missing && shape->fields.count != left_schema->fields.count)
        return OK; // the counts differ, which the union reports
    if (allow_missing && !type_same(shape, left_schema))
        TRY(arrange_columns(ctx, shape, left));
    return arrange_columns(ctx, shape, right);
}

// ---- UNION

// A union on the left takes the new input itself, so that a chain makes one node.
static Status unite(Ctx *ctx, SpecSetOperation how, Plan **left, Plan *right) {
    if (how.by_name)
        TRY(match_by_name(ctx, how.allow_missing_columns, left, &right));
    TRY(widen_plans(ctx, SPEC_UNION, left, &right));
    if ((*left)->kind != PLAN_UNION)
        *left = plan_union(ctx, LIST_OF(ctx->arena, PlanList, *left),
                           columns_renewed(ctx, (*left)->output));
    Plan *plan = *left;
    list_push(ctx->arena, &plan->inputs, right);
    for (size_t i = 0; i < plan->output.count; i++)
        plan->output.items[i].nullable |= right->output.items[i].nullable;
    return OK;
}

// The first input's qualifiers carry over, as in Spark.
static Resolved *named_like(Ctx *ctx, Plan *plan, const Resolved *first) {
    Resolved *result = resolved_new(ctx, plan);
    for (size_t i = 0; i < first->attributes.count && i < plan->output.count; i++)
        result->attributes.items[i] =
            attribute_with_column(ctx, first->attributes.items[i], plan->output.items[i]);
    return result;
}

Status analyze_union(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Cte *recursion = find_recursion(analyzer, spec);
    Resolved *first;
    TRY(analyze(analyzer, spec_input(spec), &first));
    Plan *plan = resolved_plan(ctx, first);
    for (size_t i = 1; i < spec->inputs.count; i++) {
        Resolved *next;
        if (recursion && i + 1 == spec->inputs.count)
            TRY(analyze_recursion(analyzer, recursion, resolved_new(ctx, plan), &next, out));
        else
            TRY(analyze(analyzer, spec->inputs.items[i], &next));
        if (!next)
            return OK;
        TRY(unite(ctx, spec->set, &plan, resolved_plan(ctx, next)));
    }
    if (!spec->set.all) {
        TRY(check_set_columns(ctx, plan->output));
        plan = plan_distinct(ctx, plan);
    }
    *out = named_like(ctx, plan, first);
    return OK;
}

// ---- INTERSECT and EXCEPT

Status number_copies(Ctx *ctx, Plan **plan) {
    Expr *number;
    TRY(bind_call(ctx, "row_number", (ExprList){0}, &number));
    number->call.frame.end.kind = BOUND_CURRENT_ROW;
    Plan *window = plan_unary(ctx, PLAN_WINDOW, *plan);
    window->exprs = exprs_of_columns(ctx, window->output);
    window->window.partition_count = window->exprs.count;
    list_push(ctx->arena, &window->exprs, number);
    list_push(ctx->arena, &window->output, column_new("copy", number->type, false));
    *plan = window;
    return OK;
}

Status analyze_intersect_except(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    bool intersects = spec->kind == SPEC_INTERSECT;
    Resolved *first, *second;
    TRY(analyze(analyzer, spec->inputs.items[0], &first));
    TRY(analyze(analyzer, spec->inputs.items[1], &second));
    Plan *left = resolved_plan(ctx, first), *right = resolved_plan(ctx, second);
    TRY(widen_plans(ctx, spec->kind, &left, &right));
    TRY(check_set_columns(ctx, left->output));
    ColumnList columns = list_clone(ctx->arena, left->output);
    for (size_t i = 0; intersects && i < columns.count; i++)
        columns.items[i].nullable &= right->output.items[i].nullable;

    if (spec->set.all) {
        TRY(number_copies(ctx, &left));
        TRY(number_copies(ctx, &right));
    }
    ExprList conjuncts = {0};
    TRY(build_matches(ctx, left->output, right->output, &conjuncts));
    Plan *plan = plan_join(ctx, intersects ? JOIN_SEMI : JOIN_ANTI, left, right, conjuncts);
    plan = plan_keep_columns(ctx, spec->set.all ? plan : plan_distinct(ctx, plan), columns);
    *out = named_like(ctx, plan, first);
    (*out)->inputs[0] = first;
    return OK;
}
