// Collects the aggregates of a query, and builds its aggregate node.
#include "analyzer/select/select.h"
#include "types/collation.h"

// ---- Collecting

static Status attach_call(Ctx *ctx, Aggregation *aggregation, const AggregateCall *call) {
    Plan *plan = aggregation->plan;
    TRY(plan_expose_for(ctx, plan_input(plan), call->call));
    list_push(ctx->arena, &plan->exprs, call->call);
    list_push(ctx->arena, &plan->output, call->column);
    return OK;
}

Status aggregation_add(Ctx *ctx, Aggregation *aggregation, Expr *call, Expr **out) {
    uint64_t hash = expr_hash(call);
    const AggregateCall *found = NULL;
    aggregation->hashes.arena = aggregation->columns.arena = ctx->arena;
    if (map_get_id(&aggregation->hashes, hash))
        FOR_EACH (known, aggregation->calls)
            if (known->hash == hash && expr_equal(known->call, call))
                found = known;
    if (!found) {
        list_push(ctx->arena, &aggregation->calls,
                  (AggregateCall){call, hash, column_new(call->label, call->type, call->nullable)});
        found = &aggregation->calls.items[aggregation->calls.count - 1];
        *map_slot_id(&aggregation->hashes, hash) = call;
        *map_slot_id(&aggregation->columns, found->column.id) = call;
        if (aggregation->plan)
            TRY(attach_call(ctx, aggregation, found));
    }
    *out = expr_column(ctx, found->column);
    (*out)->label = call->label;
    return OK;
}

void aggregate_add_filter(Ctx *ctx, Expr *call, Expr *condition) {
    if (call->call.has_filter) {
        Expr **filter = &call->inputs.items[call->inputs.count - 1];
        *filter = expr_and(ctx, LIST_OF(ctx->arena, ExprList, condition, *filter));
    } else {
        list_push(ctx->arena, &call->inputs, condition);
        call->call.has_filter = true;
    }
}

static bool is_aggregate_column(const Aggregation *aggregation, ColumnId id) {
    if (map_get_id(&aggregation->columns, id))
        return true;
    FOR_EACH (call, aggregation->grouping_calls)
        if (call->column.id == id)
            return true;
    return false;
}

bool aggregation_is_read_by(const Aggregation *aggregation, const Expr *expr) {
    if (!aggregation)
        return false;
    if (expr->kind == EXPR_COLUMN)
        return is_aggregate_column(aggregation, expr->column);
    FOR_EACH (input, expr->inputs)
        if (aggregation_is_read_by(aggregation, *input))
            return true;
    return false;
}

static Status raise_misplaced(const Scope *scope, const Expr *call) {
    static const Condition conditions[] = {
        [CLAUSE_WHERE] = E_INVALID_WHERE_CONDITION,
        [CLAUSE_GROUP_BY] = E_GROUP_BY_AGGREGATE,
        [CLAUSE_VALUES] = E_INVALID_INLINE_TABLE__CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE,
    };
    Condition condition = conditions[scope->clause];
    return raise_error(scope->ctx, condition ? condition : E_UNSUPPORTED_EXPR_FOR_OPERATOR,
                       "The aggregate \"%s\" cannot be used here.%s", call->label,
                       scope->clause == CLAUSE_WHERE ? " Did you mean HAVING?" : "");
}

// As in Spark, that includes the keys as grouping sets have left them.
static bool reads_only_input(Ctx *ctx, const Aggregation *aggregation, const Expr *call) {
    ColumnList columns = list_clone(ctx->arena, aggregation->input_columns);
    list_extend(ctx->arena, &columns, plan_input(aggregation->plan)->output);
    return expr_reads_only(call, columns);
}

static Status check_arguments(const Scope *scope, const Expr *call) {
    Ctx *ctx = scope->ctx;
    const Select *select = scope->select;
    if (aggregation_is_read_by(scope->aggregation, call))
        return raise_error(ctx, E_NESTED_AGGREGATE_FUNCTION,
                           "\"%s\" has an aggregate inside an aggregate.", call->label);
    if (select && select_item_is_read_by(select, call))
        return raise_error(ctx, E_UNSUPPORTED_FEATURE__LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC,
                           "The aggregate \"%s\" cannot read an alias of its own select list.",
                           call->label);
    if (select && select_window_is_read_by(select, call))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "\"%s\" has a window function inside an aggregate.", call->label);
    if (expr_has_flag(call, NONDETERMINISTIC) ||
        subqueries_have_flag(call->inputs, NONDETERMINISTIC))
        return raise_error(ctx, E_AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION,
                           "The arguments of \"%s\" must be deterministic.", call->label);
    if (scope->aggregation->plan && !reads_only_input(ctx, scope->aggregation, call))
        return raise_error(ctx, E_MISSING_ATTRIBUTES__RESOLVED_ATTRIBUTE_APPEAR_IN_OPERATION,
                           "\"%s\" aggregates a column of the result, not one of the input.",
                           call->label);
    return OK;
}

// An aggregate of outer columns alone is computed by the enclosing query.
static Status add_to_outer_query(const Scope *scope, Expr *call, Expr **out) {
    Ctx *ctx = scope->ctx;
    Correlation *correlation = scope->analyzer->correlation;
    if (!expr_reads_only(call, correlation->references))
        return raise_error(
            ctx,
            E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES,
            "\"%s\" aggregates columns of both a subquery and the query around it.", call->label);
    const Scope *outer = correlation->outer;
    if (scope->clause == CLAUSE_SELECT || !outer->aggregation)
        return raise_error(
            ctx, E_UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY__CORRELATED_REFERENCE,
            "\"%s\" aggregates outer columns, which only a condition under HAVING may.",
            call->label);
    if (outer->clause == CLAUSE_SELECT)
        return raise_misplaced(scope, call);
    TRY(aggregation_add(ctx, outer->aggregation, call, out));
    list_push(ctx->arena, &correlation->references,
              (Column){(*out)->column, call->label, call->type, call->nullable});
    return OK;
}

Status scope_add_aggregate(const Scope *scope, Expr *call, Expr **out) {
    const Correlation *correlation = scope->analyzer->correlation;
    if (correlation && expr_reads_any(call, correlation->references))
        return add_to_outer_query(scope, call, out);
    if (!scope->aggregation)
        return raise_misplaced(scope, call);
    TRY(check_arguments(scope, call));
    return aggregation_add(scope->ctx, scope->aggregation, call, out);
}

Status raise_no_grouping_sets(Ctx *ctx) {
    return raise_error(ctx, E_UNSUPPORTED_GROUPING_EXPRESSION,
                       "grouping() and grouping_id() need ROLLUP, CUBE or GROUPING SETS.");
}

Status resolve_grouping_call(const Scope *scope, ExprList arguments, bool is_id, Expr **out) {
    Ctx *ctx = scope->ctx;
    if (!scope->aggregation)
        return raise_no_grouping_sets(ctx);
    const char *label = arena_printf(ctx->arena, "%s(%s)", is_id ? "grouping_id" : "grouping",
                                     labels_joined(ctx, arguments));
    Column column = column_new(label, is_id ? &type_bigint : &type_tinyint, false);
    list_push(ctx->arena, &scope->aggregation->grouping_calls,
              (GroupingCall){arguments, is_id, column});
    *out = expr_column(ctx, column);
    return OK;
}

// ---- Keys

static bool same_text(Origin a, Origin b) {
    if (!a.text || !b.text)
        return false;
    const char *x = a.text + a.start, *x_end = x + a.length;
    const char *y = b.text + b.start, *y_end = y + b.length;
    for (;; x++, y++) {
        while (x < x_end && ascii_is_space(*x))
            x++;
        while (y < y_end && ascii_is_space(*y))
            y++;
        if (x == x_end || y == y_end || *x != *y)
            return x == x_end && y == y_end;
    }
}

// No two subqueries are equal as expressions, but as keys they match by their text.
static bool is_same_key(const Expr *key, const Expr *expr) {
    if (key->kind != expr->kind || key->inputs.count != expr->inputs.count)
        return false;
    return expr_equal(key, expr) ||
           (same_text(key->origin, expr->origin) && strcmp(key->label, expr->label) == 0 &&
            type_equal(key->type, expr->type) && expr_contains(key, EXPR_SUBQUERY));
}

ptrdiff_t key_position(ExprList keys, const Expr *expr) {
    for (size_t i = 0; i < keys.count; i++)
        if (is_same_key(keys.items[i], expr))
            return (ptrdiff_t)i;
    return -1;
}

// ---- Building

static Column key_column(const Aggregation *aggregation, const Expr *key) {
    ptrdiff_t index =
        key->kind == EXPR_COLUMN ? column_find(aggregation->input_columns, key->column) : -1;
    return index >= 0 ? aggregation->input_columns.items[index]
                      : column_new(key->label, key->type, key->nullable);
}

// A key's bit is set when the set leaves it out. The first key has the highest bit.
static int64_t grouping_id_of(IndexList set, size_t key_count) {
    uint64_t id = key_count == 64 ? UINT64_MAX : BIT(key_count) - 1;
    FOR_EACH (position, set)
        id &= ~BIT(key_count - 1 - *position);
    return (int64_t)id;
}

static bool has_repeated_set(Ctx *ctx, GroupingSets sets, size_t key_count) {
    Map seen = {ctx->arena};
    FOR_EACH (set, sets)
        *map_slot_id(&seen, (uint64_t)grouping_id_of(*set, key_count)) = &seen;
    return seen.count < sets.count;
}

// One copy of each row for each set, with the other keys NULL. Its columns are the new keys.
static Status build_expand(Ctx *ctx, const Aggregation *aggregation, GroupingSets sets,
                           Plan **out) {
    size_t key_count = aggregation->keys.count;
    if (key_count > 64)
        return raise_error(ctx, E_GROUPING_SIZE_LIMIT_EXCEEDED,
                           "Grouping sets may have at most 64 keys, and these have %zu.",
                           key_count);
    Plan *input = aggregation->input->plan;
    ColumnList values = {0}, output = {0};
    uint64_t omitted = 0; // by some set
    FOR_EACH (set, sets)
        omitted |= (uint64_t)grouping_id_of(*set, key_count);
    FOR_EACH (key, aggregation->keys) {
        Column value = key_column(aggregation, *key), key_or_null = value;
        if (!columns_have(input->output, value.id))
            TRY(plan_add_column(ctx, &input, expr_copy(ctx, *key), value));
        key_or_null.id = column_new_id();
        key_or_null.nullable |= (omitted & BIT(key_count - 1 - values.count)) != 0;
        list_push(ctx->arena, &values, value);
        list_push(ctx->arena, &output, key_or_null);
    }
    list_push(ctx->arena, &output, column_new("spark_grouping_id", &type_bigint, false));
    bool needs_position = has_repeated_set(ctx, sets, key_count);
    if (needs_position)
        list_push(ctx->arena, &output, column_new("grouping_position", &type_int, false));

    ExprList exprs = {0};
    for (size_t set = 0; set < sets.count; set++) {
        int64_t id = grouping_id_of(sets.items[set], key_count);
        for (size_t i = 0; i < key_count; i++)
            list_push(ctx->arena, &exprs,
                      (uint64_t)id & BIT(key_count - 1 - i) ? expr_null(ctx, values.items[i].type)
                                                            : expr_column(ctx, values.items[i]));
        list_push(ctx->arena, &exprs, expr_integer(ctx, &type_bigint, id));
        if (needs_position)
            list_push(ctx->arena, &exprs, expr_integer(ctx, &type_int, (int64_t)set));
    }
    *out = plan_expand(ctx, input, exprs, output);
    return OK;
}

// Spark calls Python only for groups, so without rows there is no result, as under a constant key.
static bool runs_only_python(const Aggregation *aggregation) {
    FOR_EACH (call, aggregation->calls)
        if (!(call->call->call.function->flags & RUNS_PYTHON))
            return false;
    return aggregation->calls.count > 0;
}

Status aggregation_build(Ctx *ctx, Aggregation *aggregation, ExprList keys,
                         const GroupingSets *sets) {
    Plan *input = aggregation->input->plan;
    aggregation->keys = keys;
    aggregation->has_sets = sets != NULL;
    aggregation->input_columns = list_clone(ctx->arena, input->output);
    FOR_EACH (hidden, aggregation->input->hidden)
        list_push(ctx->arena, &aggregation->input_columns, (*hidden)->column);
    ExprList exprs = {0};
    ColumnList output = {0};
    FOR_EACH (key, keys) {
        if (type_contains((*key)->type, TYPE_VARIANT))
            return raise_at(ctx, (*key)->origin, E_GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE,
                            "Cannot group by \"%s\", because a VARIANT has no order.",
                            (*key)->label);
        TRY(collation_require_known(ctx, E_INDETERMINATE_COLLATION, (*key)->label, (*key)->type));
        expr_collect_columns(ctx->arena, *key, &aggregation->key_reads);
        list_push(ctx->arena, &exprs, expr_copy(ctx, *key));
        list_push(ctx->arena, &output, key_column(aggregation, *key));
    }
    if (sets) {
        TRY(build_expand(ctx, aggregation, *sets, &input));
        exprs = exprs_of_columns(ctx, input->output);
        output = list_clone(ctx->arena, input->output);
        for (size_t i = 0; i < keys.count; i++)
            note_new_nulls(ctx, &aggregation->new_nulls, output.items[i].id,
                           (NewNulls){output.items[i].nullable && !keys.items[i]->nullable});
    }
    if (exprs.count == 0 && runs_only_python(aggregation)) {
        list_push(ctx->arena, &exprs, expr_boolean(ctx, true));
        list_push(ctx->arena, &output, column_for(exprs.items[0]));
    }
    aggregation->plan = plan_aggregate(ctx, input, exprs, exprs.count, output);
    FOR_EACH (call, aggregation->calls)
        TRY(attach_call(ctx, aggregation, call));
    return OK;
}

Resolved *aggregation_visible_keys(Ctx *ctx, const Aggregation *aggregation) {
    const Resolved *input = aggregation->input;
    Resolved *keys = NEW(ctx->arena, Resolved, .plan = aggregation->plan, .inputs = {input});
    for (size_t i = 0; i < aggregation->keys.count; i++) {
        const Expr *key = aggregation->keys.items[i];
        NameList qualifier = {0};
        FOR_EACH (attribute, input->attributes)
            if (expr_is_column(key, (*attribute)->column.id))
                qualifier = (*attribute)->qualifier;
        if (key->kind == EXPR_COLUMN || aggregation->has_sets)
            list_push(ctx->arena, &keys->attributes,
                      attribute_new(ctx, aggregation->plan->output.items[i], qualifier));
    }
    return keys;
}
