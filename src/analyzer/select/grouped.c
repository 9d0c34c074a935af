// Restates what lies above an aggregate in terms of the aggregate's output.
#include "analyzer/relations.h"
#include "analyzer/select/select.h"
#include "eval/bind.h"
#include "plan/rewrite.h"

// ---- Expressions

// Above the aggregate, an argument of grouping() may have found the key's own column.
static ptrdiff_t grouping_position(const Aggregation *aggregation, const Expr *argument) {
    ColumnList columns = {aggregation->plan->output.items, aggregation->keys.count};
    ptrdiff_t position =
        argument->kind == EXPR_COLUMN ? column_find(columns, argument->column) : -1;
    return position >= 0 ? position : key_position(aggregation->keys, argument);
}

static Status lower_grouping_call(Ctx *ctx, const Aggregation *aggregation,
                                  const GroupingCall *call, Expr **out) {
    if (!aggregation->has_sets)
        return raise_no_grouping_sets(ctx);
    ExprList keys = aggregation->keys;
    *out = expr_column(ctx, aggregation->plan->output.items[keys.count]);
    if (call->is_id) {
        bool matches = call->arguments.count == 0 || call->arguments.count == keys.count;
        for (size_t i = 0; matches && i < call->arguments.count; i++)
            matches = grouping_position(aggregation, call->arguments.items[i]) == (ptrdiff_t)i;
        return matches ? OK
                       : raise_error(ctx, E_GROUPING_ID_COLUMN_MISMATCH,
                                     "%s must list exactly the group keys: %s.", call->column.name,
                                     labels_joined(ctx, keys));
    }
    ptrdiff_t position = grouping_position(aggregation, call->arguments.items[0]);
    if (position < 0)
        return raise_error(ctx, E_GROUPING_COLUMN_MISMATCH,
                           "The argument of %s is not among the group keys: %s.", call->column.name,
                           labels_joined(ctx, keys));
    Expr *bit = expr_integer(ctx, &type_bigint, (int64_t)BIT(keys.count - 1 - (size_t)position));
    Expr *masked, *is_present;
    TRY(bind_call(ctx, "&", LIST_OF(ctx->arena, ExprList, *out, bit), &masked));
    TRY(bind_call(ctx, "=",
                  LIST_OF(ctx->arena, ExprList, masked, expr_integer(ctx, &type_bigint, 0)),
                  &is_present));
    *out = expr_case(ctx,
                     LIST_OF(ctx->arena, ExprList, is_present, expr_integer(ctx, &type_tinyint, 0),
                             expr_integer(ctx, &type_tinyint, 1)));
    return OK;
}

// A subquery may read the keys that are plain columns.
static Status rewrite_subquery(Ctx *ctx, const Aggregation *aggregation, Expr *subquery,
                               const Expr **ungrouped) {
    ColumnList read = {0}, keys = {0};
    ExprList replacements = {0};
    plan_collect_outer_columns(ctx->arena, subquery->subquery.plan, &read);
    FOR_EACH (column, read) {
        if (!columns_have(aggregation->input_columns, column->id))
            continue;
        ptrdiff_t position = key_position(aggregation->keys, expr_column(ctx, *column));
        if (position < 0) {
            *ungrouped = subquery;
            return OK;
        }
        list_push(ctx->arena, &keys, *column);
        list_push(ctx->arena, &replacements,
                  expr_column(ctx, aggregation->plan->output.items[position]));
    }
    Substitution substitution = substitution_new(ctx, keys, replacements);
    return substitute_in_plan(ctx, &substitution, &subquery->subquery.plan);
}

static Status rewrite_part(Ctx *ctx, const Aggregation *aggregation, Expr **slot,
                           const Expr **ungrouped) {
    Expr *expr = *slot;
    ptrdiff_t position = key_position(aggregation->keys, expr);
    // A constant stays one, unless grouping sets can make it NULL.
    if (position >= 0 && (aggregation->has_sets || !expr_is_foldable(expr))) {
        *slot = expr_column(ctx, aggregation->plan->output.items[position]);
        if (expr->type->kind == TYPE_MAP) // equal maps may list their entries in any order
            TRY(bind_call(ctx, "map_sort", LIST_OF(ctx->arena, ExprList, *slot), slot));
        (*slot)->label = expr->label;
        return OK;
    }
    if (expr->kind == EXPR_COLUMN) {
        FOR_EACH (call, aggregation->grouping_calls)
            if (call->column.id == expr->column)
                return lower_grouping_call(ctx, aggregation, call, slot);
        if (!*ungrouped && columns_have(aggregation->input_columns, expr->column))
            *ungrouped = expr;
        return OK;
    }
    FOR_EACH (input, expr->inputs)
        TRY(rewrite_part(ctx, aggregation, input, ungrouped));
    return expr->kind == EXPR_SUBQUERY ? rewrite_subquery(ctx, aggregation, expr, ungrouped) : OK;
}

Status aggregation_rewrite(Ctx *ctx, const Aggregation *aggregation, Expr **expr,
                           const Expr **ungrouped) {
    *ungrouped = NULL;
    Origin origin = (*expr)->origin;
    if (rewrite_part(ctx, aggregation, expr, ungrouped) != OK)
        return error_locate(ctx, origin);
    admit_new_nulls(ctx, &aggregation->new_nulls, *expr);
    return OK;
}

// ---- The select list

static Status raise_ungrouped(Ctx *ctx, const Aggregation *aggregation, const Expr *part) {
    if (part->kind == EXPR_SUBQUERY && part->subquery.kind == SUBQUERY_SCALAR)
        return raise_at(
            ctx, part->origin, E_SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION,
            "A correlated scalar subquery must be a group key, or inside an aggregate.");
    if (aggregation->keys.count == 0 && !aggregation->has_sets)
        return raise_at(ctx, part->origin, E_MISSING_GROUP_BY,
                        "\"%s\" is outside every aggregate, and there is no GROUP BY.",
                        part->label);
    return raise_at(ctx, part->origin, E_MISSING_AGGREGATION,
                    "\"%s\" is neither a group key nor inside an aggregate. Add it to GROUP BY, or "
                    "use any_value(%s).",
                    part->label, part->label);
}

// Spark refuses these even where they read only keys.
static const Expr *find_correlated_scalar(const Aggregation *aggregation, const Expr *expr) {
    if (expr->kind == EXPR_SUBQUERY && expr->subquery.kind == SUBQUERY_SCALAR &&
        expr_reads_any(expr, aggregation->input_columns) &&
        str_starts_with(str_of(expr->label), STR("scalarsubquery(")))
        return expr;
    const Expr *found = NULL;
    FOR_EACH (input, expr->inputs)
        found = found ? found : find_correlated_scalar(aggregation, *input);
    return found;
}

static Status rewrite_grouped(Select *select, Expr **expr) {
    Ctx *ctx = select->scope.ctx;
    const Expr *ungrouped;
    TRY(aggregation_rewrite(ctx, &select->aggregation, expr, &ungrouped));
    ungrouped = ungrouped ? ungrouped : find_correlated_scalar(&select->aggregation, *expr);
    return ungrouped ? raise_ungrouped(ctx, &select->aggregation, ungrouped) : OK;
}

// Tells whatever reads the column, and is rewritten later, of any new NULLs in it.
static void update_column(Select *select, Column *column, const Type *type, bool nullable) {
    NewNulls nulls = {nullable && !column->nullable, !type_equal(type, column->type)};
    if (select->aggregation.has_sets)
        note_new_nulls(select->scope.ctx, &select->aggregation.new_nulls, column->id, nulls);
    column->type = type;
    column->nullable = nullable;
}

static Status rewrite_generator(Select *select, GeneratorCall *generator) {
    TRY(rewrite_grouped(select, &generator->call));
    const Field *element = &generator->call->type->fields.items[0];
    for (size_t i = 0; i < generator->columns.count; i++) {
        const Field *field = &element->type->fields.items[i];
        Column *column = &generator->columns.items[i];
        update_column(select, column, field->type, column->nullable || field->nullable);
    }
    return OK;
}

static Status rewrite_window(Select *select, WindowCall *window) {
    TRY(rewrite_grouped(select, &window->call));
    FOR_EACH (key, window->keys)
        TRY(rewrite_grouped(select, key));
    update_column(select, &window->column, window->call->type, window->call->nullable);
    return OK;
}

static Status rewrite_item(Select *select, Item *item) {
    Ctx *ctx = select->scope.ctx;
    bool was_plain = item_is_plain(item);
    TRY(rewrite_grouped(select, &item->value));
    Column column = item->attribute->column;
    column.id = was_plain ? item->value->column : column.id;
    update_column(select, &column, item->value->type, item->value->nullable);
    item->attribute = attribute_with_column(ctx, item->attribute, column);
    return OK;
}

static Status check_aggregate_place(const Select *select) {
    Ctx *ctx = select->scope.ctx;
    const Correlation *correlation = select->scope.analyzer->correlation;
    TRY(refuse_recursive(ctx, select->input, "an aggregate"));
    if (select->aggregation.has_sets)
        TRY(refuse_correlated(ctx, select->input, "the input of grouping sets"));
    FOR_EACH (item, select->items)
        if (correlation && select->windows.count == 0 &&
            expr_reads_any(item->value, correlation->references))
            return raise_at(
                ctx, item->value->origin,
                E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__CORRELATED_REFERENCE,
                "The select list of an aggregating subquery cannot read outer columns.");
    return OK;
}

// Each may read only what comes before it here.
Status select_rewrite_grouped(Select *select) {
    TRY(check_aggregate_place(select));
    FOR_EACH (generator, select->generators)
        TRY(rewrite_generator(select, generator));
    FOR_EACH (window, select->windows)
        TRY(rewrite_window(select, window));
    FOR_EACH (item, select->items)
        TRY(rewrite_item(select, item));
    return OK;
}
