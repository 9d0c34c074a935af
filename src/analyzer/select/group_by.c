// GROUP BY: keys by expression, alias or position, GROUP BY ALL, and grouping sets.
#include "analyzer/relations.h"
#include "analyzer/select/select.h"

enum { MOST_GROUPING_SETS = 1 << 16 };

typedef struct {
    Select *select;
    Scope scope; // for the keys
    ExprList keys;
} Grouping;

// ---- Keys. One that is a whole item shares its expression, so the two match even if it is random.

static Status add_key(Grouping *grouping, Expr *key, Condition if_aggregate, size_t *position) {
    Ctx *ctx = grouping->scope.ctx;
    const Select *select = grouping->select;
    if (aggregation_is_read_by(&select->aggregation, key))
        return raise_at(ctx, key->origin, if_aggregate,
                        "Cannot group by \"%s\", which holds an aggregate.", key->label);
    if (select_item_is_read_by(select, key))
        return raise_at(ctx, key->origin, E_UNSUPPORTED_FEATURE__LATERAL_COLUMN_ALIAS_IN_GROUP_BY,
                        "Cannot group by \"%s\", which reads an alias of the select list.",
                        key->label);
    if (select_window_is_read_by(select, key))
        return raise_at(ctx, key->origin, E_UNSUPPORTED_EXPR_FOR_OPERATOR,
                        "Cannot group by \"%s\", which holds a window function.", key->label);
    FOR_EACH (generator,
              select->generators) // it runs on the groups, so the key is all that it gives
        if (expr_reads_any(key, generator->columns))
            key = generator->call;
    ptrdiff_t known = key_position(grouping->keys, key);
    *position = known >= 0 ? (size_t)known : grouping->keys.count;
    if (known < 0)
        list_push(ctx->arena, &grouping->keys, key);
    return OK;
}

static Status add_ordinal(Grouping *grouping, const SpecExpr *spec, int64_t ordinal,
                          size_t *position) {
    Ctx *ctx = grouping->scope.ctx;
    ItemList items = grouping->select->items;
    if (grouping->select->has_star)
        return raise_at(ctx, spec->origin, E_STAR_GROUP_BY_POS,
                        "GROUP BY cannot use positions when the select list has a star.");
    if (ordinal < 1 || ordinal > (int64_t)items.count)
        return raise_at(ctx, spec->origin, E_GROUP_BY_POS_OUT_OF_RANGE,
                        "GROUP BY %lld is outside the select list, which has %zu items.",
                        (long long)ordinal, items.count);
    return add_key(grouping, items.items[ordinal - 1].value, E_GROUP_BY_POS_AGGREGATE, position);
}

// The item that a key is: a DataFrame's keys are its first items, and SQL may give an item's name.
static const Item *find_item(const Grouping *grouping, const SpecExpr *spec, const Expr *key) {
    const SpecExpr *plain = spec->kind == SPEC_EXPR_ALIAS ? spec_expr_input(spec, 0) : spec;
    NameList name = spec->kind == SPEC_EXPR_COLUMN ? spec->reference.name.parts : (NameList){0};
    FOR_EACH (item, grouping->select->items)
        if (item->spec == plain ||
            (name.count == 1 && key->kind != EXPR_COLUMN && key->label == item->value->label))
            return item;
    return NULL;
}

static Status resolve_key(Grouping *grouping, const SpecExpr *spec, IndexList *positions) {
    Ctx *ctx = grouping->scope.ctx;
    int64_t ordinal;
    size_t position = 0;
    if (spec_is_ordinal(ctx, spec, "spark.sql.groupByOrdinal", &ordinal)) {
        TRY(add_ordinal(grouping, spec, ordinal, &position));
        list_push(ctx->arena, positions, position);
        return OK;
    }
    Expr *key;
    TRY(resolve_expr(&grouping->scope, spec, &key));
    const Item *item = find_item(grouping, spec, key);
    TRY(add_key(grouping, item ? item->value : key, E_GROUP_BY_AGGREGATE, &position));
    list_push(ctx->arena, positions, position);
    return OK;
}

static bool item_aggregates(const Select *select, const Item *item) {
    return aggregation_is_read_by(&select->aggregation, item->value);
}

static bool reads_input_outside_aggregates(const Select *select, const Item *item) {
    return expr_reads_any(item->value, select->scope.input->plan->output);
}

static Status group_by_all(Grouping *grouping) {
    const Select *select = grouping->select;
    bool needs_keys = false;
    FOR_EACH (item, select->items) {
        if (item_aggregates(select, item))
            needs_keys |= reads_input_outside_aggregates(select, item);
        else if (!select_window_is_read_by(select, item->value))
            TRY(add_key(grouping, item->value, E_GROUP_BY_AGGREGATE, &(size_t){0}));
    }
    if (needs_keys && grouping->keys.count == 0)
        return raise_error(
            grouping->scope.ctx, E_UNRESOLVED_ALL_IN_GROUP_BY,
            "GROUP BY ALL finds no keys, though columns are used outside aggregates. "
            "Name the keys.");
    return OK;
}

static Status means_all(const Grouping *grouping, const Spec *spec, bool *out) {
    Ctx *ctx = grouping->scope.ctx;
    *out = false;
    if (!spec->aggregate.by_all)
        return OK;
    Match column;
    Expr *alias;
    TRY(match_attribute(ctx, grouping->scope.input->attributes,
                        LIST_OF(ctx->arena, NameList, "all"), &column));
    TRY(select_find_alias(&grouping->scope, "all", &alias));
    *out = !column.attribute && !alias;
    return OK;
}

// ---- Grouping sets

static Status check_set_count(Ctx *ctx, size_t count) {
    return count <= MOST_GROUPING_SETS
               ? OK
               : raise_error(ctx, E_GROUPING_SIZE_LIMIT_EXCEEDED,
                             "GROUP BY may make at most %d grouping sets.", MOST_GROUPING_SETS);
}

static IndexList set_union(Ctx *ctx, IndexList a, IndexList b) {
    IndexList both = list_clone(ctx->arena, a);
    list_extend(ctx->arena, &both, b);
    return both;
}

// Each set of `sets`, joined with each of `more`.
static Status multiply_sets(Ctx *ctx, GroupingSets *sets, GroupingSets more) {
    TRY(check_set_count(ctx, sets->count * more.count));
    GroupingSets product = {0};
    FOR_EACH (a, *sets)
        FOR_EACH (b, more)
            list_push(ctx->arena, &product, set_union(ctx, *a, *b));
    *sets = product;
    return OK;
}

static GroupingSets only_empty_set(Ctx *ctx) { return LIST_OF(ctx->arena, GroupingSets, {0}); }

// Adds the sets that one element of GROUP BY, or of GROUPING SETS, stands for.
static Status resolve_sets(Grouping *grouping, const SpecExpr *spec, GroupingSets *out) {
    Ctx *ctx = grouping->scope.ctx;
    TRY(check_limits(ctx));
    if (spec->kind == SPEC_EXPR_ROW) {
        IndexList set = {0};
        FOR_EACH (key, spec->inputs)
            TRY(resolve_key(grouping, *key, &set));
        list_push(ctx->arena, out, set);
        return OK;
    }
    if (spec->kind == SPEC_EXPR_GROUPING_SETS)
        FOR_EACH (key, spec->listed_keys)
            TRY(resolve_key(grouping, *key, &(IndexList){0}));
    GroupingSets parts = {0}, sets = only_empty_set(ctx);
    FOR_EACH (part, spec->inputs)
        TRY(resolve_sets(grouping, *part, &parts));
    if (spec->kind == SPEC_EXPR_GROUPING_SETS) {
        sets = parts;
    } else if (spec->kind == SPEC_EXPR_CUBE) {
        FOR_EACH (part, parts)
            TRY(multiply_sets(ctx, &sets, LIST_OF(ctx->arena, GroupingSets, *part, {0})));
    } else {
        GroupingSets prefixes = sets;
        for (size_t i = 0; i < parts.count; i++)
            list_push(ctx->arena, &prefixes, set_union(ctx, prefixes.items[i], parts.items[i]));
        sets = (GroupingSets){0};
        for (size_t i = prefixes.count; i-- > 0;)
            list_push(ctx->arena, &sets, prefixes.items[i]);
    }
    list_extend(ctx->arena, out, sets);
    return OK;
}

static Status resolve_keys(Grouping *grouping, SpecExprList specs, GroupingSets *sets) {
    Ctx *ctx = grouping->scope.ctx;
    bool has_sets = false;
    FOR_EACH (spec, specs)
        has_sets |= spec_is_grouping_analytics(*spec);
    *sets = has_sets ? only_empty_set(ctx) : (GroupingSets){0};
    FOR_EACH (spec, specs) {
        GroupingSets more =
            spec_is_grouping_analytics(*spec) ? (GroupingSets){0} : only_empty_set(ctx);
        if (spec_is_grouping_analytics(*spec))
            TRY(resolve_sets(grouping, *spec, &more));
        else
            TRY(resolve_key(grouping, *spec, &more.items[0]));
        TRY(multiply_sets(ctx, sets, more));
    }
    return OK;
}

// ---- |> AGGREGATE

// Its keys are also its first items, and a position counts the columns of the input.
static Status add_pipe_keys(Grouping *grouping, SpecExprList specs) {
    Ctx *ctx = grouping->scope.ctx;
    Select *select = grouping->select;
    AttributeList columns = grouping->scope.input->attributes;
    FOR_EACH (spec, specs) {
        int64_t ordinal;
        if (!spec_is_ordinal(ctx, *spec, "spark.sql.groupByOrdinal", &ordinal)) {
            TRY(select_add(select, *spec));
        } else if (ordinal < 1 || ordinal > (int64_t)columns.count) {
            return raise_at(ctx, (*spec)->origin, E_GROUP_BY_POS_OUT_OF_RANGE,
                            "GROUP BY %lld is outside the input, which has %zu columns.",
                            (long long)ordinal, columns.count);
        } else {
            const Attribute *column = columns.items[ordinal - 1];
            select_add_named(select, (Named){expr_column(ctx, column->column), NULL, column});
        }
    }
    FOR_EACH (item, select->items)
        TRY(add_key(grouping, item->value, E_GROUP_BY_AGGREGATE, &(size_t){0}));
    return OK;
}

static Status check_pipe_items(const Select *select, size_t first) {
    for (size_t i = first; i < select->items.count; i++) {
        const Item *item = &select->items.items[i];
        if (!item_aggregates(select, item))
            return raise_at(select->scope.ctx, item->value->origin,
                            E_PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION,
                            "\"%s\" holds no aggregate, so it belongs after GROUP BY.",
                            item->value->label);
    }
    return OK;
}

// ---- The relation

static Status analyze_grouped(const Analyzer *analyzer, const Spec *spec, const SpecExpr *having,
                              Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Select *select = select_new(analyzer, input);
    Grouping grouping = {select, scope_of(analyzer, CLAUSE_GROUP_BY, input)};
    grouping.scope.select = select;

    SpecExprList keys = {spec->exprs.items, spec->aggregate.key_count};
    bool is_pipe = spec->pipe == SPEC_PIPE_AGGREGATE, by_all;
    FOR_EACH (key, keys) // first, because the select list may name it `window`
        if (spec_is_time_window(*key))
            TRY(resolve_expr(&grouping.scope, *key, &(Expr *){0}));
    if (is_pipe)
        TRY(add_pipe_keys(&grouping, keys));
    size_t key_items = select->items.count;
    for (size_t i = keys.count; i < spec->exprs.count; i++)
        TRY(select_add(select, spec->exprs.items[i]));

    GroupingSets sets = {0};
    TRY(means_all(&grouping, spec, &by_all));
    if (is_pipe)
        TRY(check_pipe_items(select, key_items));
    else if (by_all)
        TRY(group_by_all(&grouping));
    else
        TRY(resolve_keys(&grouping, keys, &sets));
    TRY(merge_sessions(select, grouping.keys));
    TRY(aggregation_build(ctx, &select->aggregation, grouping.keys, sets.count > 0 ? &sets : NULL));
    return select_finish(select, having, out);
}

Status analyze_aggregate(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    return analyze_grouped(analyzer, spec, NULL, out);
}

// HAVING comes before the select list's windows, so it is analysed with the aggregate.
Status analyze_having(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    return analyze_grouped(analyzer, spec_input(spec), spec->exprs.items[0], out);
}
