// Select lists, and withColumn.
#include "analyzer/select.h"
#include "analyzer/relations.h"
#include "base/hash.h"
#include "eval/bind.h"

Select *select_new(const Analyzer *analyzer, Resolved *input) {
    Select *select = NEW(analyzer->ctx->arena, Select, .input = input, .aggregation = {input},
                         .scope = scope_of(analyzer, CLAUSE_SELECT, input));
    select->scope.aggregation = &select->aggregation;
    select->scope.select = select;
    return select;
}

// ---- Items

static const Attribute *computed_attribute(Ctx *ctx, const char *name, const Expr *value,
                                           const char *metadata) {
    Column column = column_new(name, value->type, value->nullable);
    column.metadata = metadata;
    return attribute_new(ctx, column, (NameList){0});
}

// A DataFrame's cast is named by a rule of its own, and so is not marked.
static bool has_generated_name(const SpecExpr *spec, Named named) {
    bool is_named_cast = expr_role(named.value) == ROLE_CAST &&
                         expr_input(named.value, 0)->kind == EXPR_COLUMN &&
                         strcmp(named.name, expr_input(named.value, 0)->label) == 0;
    return named.name == named.value->label && !is_named_cast && spec->kind != SPEC_EXPR_COLUMN &&
           spec->kind != SPEC_EXPR_LITERAL && spec->kind != SPEC_EXPR_EXTRACT &&
           (spec->kind != SPEC_EXPR_CAST || spec->origin.text);
}

void select_add_named(Select *select, Named named) {
    Ctx *ctx = select->scope.ctx;
    list_push(ctx->arena, &select->items,
              (Item){named.value, named.attribute
                                      ? named.attribute
                                      : computed_attribute(ctx, named.name, named.value, NULL)});
}

static Status add_generator(Select *select, const SpecExpr *spec, const char *name,
                            NameList aliases) {
    Ctx *ctx = select->scope.ctx;
    GeneratorCall generator;
    TRY(resolve_generator(&select->scope, spec, name, aliases, E_UDTF_ALIAS_NUMBER_MISMATCH,
                          &generator));
    if (select_item_is_read_by(select, generator.call))
        return raise_at(ctx, spec->origin, E_UNSUPPORTED_FEATURE__LATERAL_COLUMN_ALIAS_IN_GENERATOR,
                        "\"%s\" cannot read an alias of its own select list.",
                        generator.call->label);
    list_push(ctx->arena, &select->generators, generator);
    FOR_EACH (column, generator.columns)
        list_push(ctx->arena, &select->items,
                  (Item){expr_column(ctx, *column), attribute_new(ctx, *column, (NameList){0}),
                         .is_generated = true});
    return OK;
}

// That of the function whose result it is, if the function has any.
static const char *function_metadata(const Select *select, const Expr *value) {
    const Expr *call = value->kind == EXPR_CALL ? value : NULL;
    if (value->kind == EXPR_COLUMN)
        call = map_get_id(&select->aggregation.columns, value->column);
    FOR_EACH (window, select->windows)
        if (value->kind == EXPR_COLUMN && window->column.id == value->column)
            call = window->call;
    return call ? call->call.function->metadata : NULL;
}

static Status add_expression(Select *select, const SpecExpr *spec, const SpecAlias *alias) {
    Ctx *ctx = select->scope.ctx;
    Named named;
    TRY(resolve_named(&select->scope, spec, &named));
    if (alias && alias->names.count != 1)
        return raise_at(ctx, spec->origin, E_MULTI_ALIAS_WITHOUT_GENERATOR,
                        "\"%s\" is not a generator, so it takes only one name.",
                        named.value->label);
    const char *own = function_metadata(select, named.value);
    if (alias) {
        const char *inherited =
            named.attribute && !own ? metadata_when_renamed(named.attribute->column) : own;
        named.attribute = computed_attribute(ctx, alias->names.items[0], named.value,
                                             alias->metadata ? alias->metadata : inherited);
    } else if (has_generated_name(spec, named)) {
        named.attribute =
            computed_attribute(ctx, named.name, named.value, own ? own : GENERATED_NAME_METADATA);
    }
    select_add_named(select, named);
    Item *item = &select->items.items[select->items.count - 1];
    item->spec = spec;
    // A field such as s.f is an alias too, of its own name.
    item->is_alias = alias || (spec->kind == SPEC_EXPR_COLUMN && named.value->kind != EXPR_COLUMN);
    return OK;
}

Status select_add(Select *select, const SpecExpr *spec) {
    Ctx *ctx = select->scope.ctx;
    const SpecAlias *alias = NULL;
    TRY(spec_unwrap_text(ctx, spec, &spec));
    while (spec->kind == SPEC_EXPR_ALIAS) {
        alias = alias ? alias : &spec->alias;
        TRY(spec_unwrap_text(ctx, spec_expr_input(spec, 0), &spec));
    }
    if (spec_is_star(spec) && !alias) {
        NamedList columns = {0};
        TRY(expand_star(&select->scope, spec, &columns));
        FOR_EACH (column, columns)
            select_add_named(select, *column);
        select->has_star = true;
        return OK;
    }
    const char *generator;
    TRY(find_generator(select->scope.analyzer, spec, &generator));
    return generator ? add_generator(select, spec, generator, alias ? alias->names : (NameList){0})
                     : add_expression(select, spec, alias);
}

// ---- Aliases

static Status find_lateral_alias(const Scope *scope, const char *name, Expr **out) {
    Ctx *ctx = scope->ctx;
    FOR_EACH (item, scope->select->items) {
        Column column = item->attribute->column;
        if (!(item->is_alias || item->is_generated) || !names_match(ctx, column.name, name))
            continue;
        if (*out)
            return raise_error(ctx, E_AMBIGUOUS_LATERAL_COLUMN_ALIAS,
                               "Several earlier items of the select list are named `%s`.", name);
        *out = expr_column(ctx, column);
        item->is_read = item->is_alias;
        if (item->is_alias)
            (*out)->label = arena_printf(ctx->arena, "lateralAliasReference(%s)", name);
    }
    return OK;
}

Status select_find_alias(const Scope *scope, const char *name, Expr **out) {
    Ctx *ctx = scope->ctx;
    *out = NULL;
    if (scope->clause != CLAUSE_GROUP_BY)
        return setting_flag(ctx, "spark.sql.lateralColumnAlias.enableImplicitResolution")
                   ? find_lateral_alias(scope, name, out)
                   : OK;
    if (!setting_flag(ctx, "spark.sql.groupByAliases"))
        return OK;
    FOR_EACH (item, scope->select->items)
        if (!*out && names_match(ctx, item->attribute->column.name, name))
            *out = expr_copy(ctx, item->value);
    return OK;
}

static bool item_is_read_by(const Item *item, const Expr *expr) {
    Column column = item->attribute->column;
    return expr_reads_any(expr, (ColumnList){&column, 1, 1});
}

bool select_item_is_read_by(const Select *select, const Expr *expr) {
    FOR_EACH (item, select->items)
        if (item->is_read && item_is_read_by(item, expr))
            return true;
    return false;
}

// ---- Above the aggregate

static Status raise_ungrouped(Ctx *ctx, const Aggregation *aggregation, const Expr *part) {
    if (part->kind == EXPR_SUBQUERY && part->subquery.kind == SUBQUERY_SCALAR)
        return raise_at(
            ctx, part->origin, E_SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION,
            "A correlated scalar subquery must be a group key, or inside an aggregate.");
    if (aggregation->plan->key_count == 0)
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

static bool item_is_plain(const Item *item) {
    return item->value->kind == EXPR_COLUMN && item->value->column == item->attribute->column.id;
}

static Status rewrite_item(Select *select, Item *item) {
    Ctx *ctx = select->scope.ctx;
    bool was_plain = item_is_plain(item);
    TRY(rewrite_grouped(select, &item->value));
    Column column = item->attribute->column;
    column.id = was_plain ? item->value->column : column.id;
    column.nullable = item->value->nullable;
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

static Status rewrite_all(Select *select) {
    FOR_EACH (item, select->items)
        TRY(rewrite_item(select, item));
    FOR_EACH (generator, select->generators)
        TRY(rewrite_grouped(select, &generator->call));
    FOR_EACH (window, select->windows) {
        TRY(rewrite_grouped(select, &window->call));
        FOR_EACH (key, window->keys)
            TRY(rewrite_grouped(select, key));
    }
    return OK;
}

// ---- The plan

// Computes an item ahead of the final projection, after any that it reads.
static Status compute_item(Select *select, Item *item, Plan **plan) {
    Ctx *ctx = select->scope.ctx;
    if (item->is_computed || item_is_plain(item))
        return OK;
    TRY(check_limits(ctx));
    for (Item *earlier = select->items.items; earlier < item; earlier++)
        if (earlier->is_read && !earlier->is_computed && item_is_read_by(earlier, item->value))
            TRY(compute_item(select, earlier, plan));
    TRY(plan_expose_for(ctx, *plan, item->value));
    TRY(plan_add_column(ctx, plan, item->value, item->attribute->column));
    item->value = expr_column(ctx, item->attribute->column);
    item->is_computed = true;
    return OK;
}

bool select_window_is_read_by(const Select *select, const Expr *expr) {
    FOR_EACH (window, select->windows)
        if (expr_reads_any(expr, (ColumnList){&window->column, 1, 1}))
            return true;
    return false;
}

// Spark then puts a projection above HAVING, past which ORDER BY cannot add aggregates.
static bool needs_unselected(const Select *select, const Expr *condition) {
    FOR_EACH (column, select->aggregation.plan->output) {
        ColumnList one = {column, 1, 1};
        bool is_selected = false;
        FOR_EACH (item, select->items)
            is_selected |= expr_reads_any(item->value, one);
        if (!is_selected && expr_reads_any(condition, one))
            return true;
    }
    return false;
}

static Status apply_having(Select *select, const SpecExpr *spec, Plan **plan, bool *closes) {
    Ctx *ctx = select->scope.ctx;
    Resolved *aliases = NEW(ctx->arena, Resolved, .plan = *plan);
    FOR_EACH (item, select->items) {
        if (item->is_read && select->windows.count > 0)
            return raise_error(
                ctx,
                E_UNSUPPORTED_FEATURE__LATERAL_COLUMN_ALIAS_IN_AGGREGATE_WITH_WINDOW_AND_HAVING,
                "With both HAVING and a window function, the select list cannot read its own "
                "alias `%s`.",
                item->attribute->column.name);
        if (!item->is_generated && !select_window_is_read_by(select, item->value))
            list_push(ctx->arena, &aliases->attributes, item->attribute);
    }
    Scope scope = scope_of(select->scope.analyzer, CLAUSE_HAVING, aliases);
    scope.aggregation = &select->aggregation;
    Expr *condition;
    TRY(resolve_above(&scope, spec, &condition));
    TRY(build_cast(ctx, condition, &type_boolean, session_mode(ctx), &condition));
    *closes = needs_unselected(select, condition);
    FOR_EACH (item, select->items)
        if (item_is_read_by(item, condition))
            TRY(compute_item(select, item, plan));
    return build_filter(ctx, *plan, condition, plan);
}

static Status build_generators_and_windows(Select *select, Plan **plan) {
    Ctx *ctx = select->scope.ctx;
    FOR_EACH (generator, select->generators)
        *plan = build_generate(ctx, *plan, generator);
    if (select->windows.count > 0)
        TRY(refuse_recursive(ctx, select->input, "a window function"));
    build_windows(ctx, select->windows, plan);
    return OK;
}

static Resolved *project_items(const Select *select, Plan *input) {
    Ctx *ctx = select->scope.ctx;
    Plan *project = plan_project(ctx, input, (ExprList){0}, (ColumnList){0});
    Resolved *result = resolved_over(ctx, select->input, project);
    result->attributes = (AttributeList){0};
    Map seen = {ctx->arena};
    FOR_EACH (item, select->items) {
        list_push(ctx->arena, &result->attributes, item->attribute);
        void **slot = map_slot_id(&seen, item->attribute->column.id);
        if (!*slot) {
            list_push(ctx->arena, &project->exprs, item->value);
            list_push(ctx->arena, &project->output, item->attribute->column);
        }
        *slot = project;
    }
    return result;
}

Status select_finish(Select *select, const SpecExpr *having, Resolved **out) {
    Ctx *ctx = select->scope.ctx;
    Aggregation *aggregation = &select->aggregation;
    Plan *plan = select->input->plan;
    if (aggregation->plan) {
        TRY(check_aggregate_place(select));
        TRY(rewrite_all(select));
        plan = aggregation->plan;
    }
    bool is_closed = false;
    if (having)
        TRY(apply_having(select, having, &plan, &is_closed));
    TRY(build_generators_and_windows(select, &plan));
    FOR_EACH (item, select->items)
        if (item->is_read)
            TRY(compute_item(select, item, &plan));

    *out = project_items(select, plan);
    (*out)->below = select->input;
    if (aggregation->plan) {
        resolved_seal(*out);
        (*out)->below = aggregation_visible_keys(ctx, aggregation);
        if (!is_closed && select->windows.count == 0 && select->generators.count == 0)
            (*out)->aggregation = aggregation;
    }
    return OK;
}

static bool select_aggregates(const Select *select) {
    return select->aggregation.calls.count > 0 || select->aggregation.grouping_calls.count > 0;
}

// With an aggregate in it, a select list is an aggregate without keys.
static Status finish_projection(Select *select, const Spec *spec, Resolved **out) {
    Ctx *ctx = select->scope.ctx;
    if (select->aggregation.calls.count > 0 && spec->pipe != SPEC_PIPE_NONE)
        return raise_error(ctx, E_PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION,
                           "After |>, the aggregate \"%s\" needs the AGGREGATE operator.",
                           select->aggregation.calls.items[0].call->label);
    if (select_aggregates(select))
        TRY(aggregation_build(ctx, &select->aggregation, (ExprList){0}, NULL));
    return select_finish(select, NULL, out);
}

// SELECT a, FROM t parses, as the columns `a` and `FROM AS t` of no table.
static Status explain_trailing_comma(Ctx *ctx, const Spec *spec) {
    const SpecExpr *last = spec->exprs.items[spec->exprs.count - 1];
    last = last->kind == SPEC_EXPR_ALIAS ? spec_expr_input(last, 0) : last;
    NameList name = last->kind == SPEC_EXPR_COLUMN ? last->reference.name.parts : (NameList){0};
    if (spec_input(spec)->kind == SPEC_ONE_ROW && spec->exprs.count > 1 && name.count == 1 &&
        name_equal_ignoring_case(name.items[0], "from"))
        return raise_at(ctx, last->origin, E_TRAILING_COMMA_IN_SELECT,
                        "There is a comma before FROM.");
    return FAILED;
}

Status analyze_project(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Select *select = select_new(analyzer, input);
    FOR_EACH (item, spec->exprs)
        if (select_add(select, *item) != OK)
            return explain_trailing_comma(analyzer->ctx, spec);
    return finish_projection(select, spec, out);
}

// ---- withColumn

// Puts each new column in the place of those of its name, or else last.
static Status place_new_columns(const Select *select, bool must_replace, AttributeList *out) {
    Ctx *ctx = select->scope.ctx;
    const Resolved *input = select->input;
    *out = input->attributes; // pushing leaves the input's part of the list as it is
    bool is_copy = false;
    FOR_EACH (item, select->items) {
        const Attribute *added = item->attribute;
        bool replaced = false;
        for (size_t i = 0; i < out->count; i++) {
            const Attribute *old = out->items[i];
            if (old->name_hash != added->name_hash ||
                !names_match(ctx, old->column.name, added->column.name))
                continue;
            if (i >= input->attributes.count || old != input->attributes.items[i])
                return raise_error(ctx, E_COLUMN_ALREADY_EXISTS, "The column `%s` is given twice.",
                                   added->column.name);
            if (replaced && must_replace)
                return raise_error(ctx, E_AMBIGUOUS_REFERENCE, "Several columns are named `%s`.",
                                   added->column.name);
            *out = is_copy ? *out : list_clone(ctx->arena, *out);
            out->items[i] = added;
            is_copy = replaced = true;
        }
        if (!replaced && must_replace)
            return raise_unresolved_column(ctx, LIST_OF(ctx->arena, NameList, added->column.name),
                                           input->attributes);
        if (!replaced)
            list_push(ctx->arena, out, added);
    }
    return OK;
}

// The general way, which restates every column.
static Status project_with_columns(Select *select, const Spec *spec, AttributeList attributes,
                                   Resolved **out) {
    Ctx *ctx = select->scope.ctx;
    ItemList added = select->items;
    select->items = (ItemList){0};
    FOR_EACH (attribute, attributes) {
        Item item = {expr_column(ctx, (*attribute)->column), *attribute};
        FOR_EACH (candidate, added)
            item = candidate->attribute == *attribute ? *candidate : item;
        list_push(ctx->arena, &select->items, item);
    }
    return finish_projection(select, spec, out);
}

Status analyze_with_columns(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    Select *select = select_new(analyzer, input);
    FOR_EACH (item, spec->exprs)
        TRY(select_add(select, *item));
    AttributeList attributes;
    TRY(place_new_columns(select, spec->pipe == SPEC_PIPE_SET, &attributes));
    if (select_aggregates(select))
        return project_with_columns(select, spec, attributes, out);

    Plan *plan = input->plan;
    TRY(build_generators_and_windows(select, &plan));
    Item *only = select->items.count == 1 && plan == input->plan ? select->items.items : NULL;
    if (only && !plan_can_absorb(ctx, plan, only->value)) {
        // Start from the visible columns, so that replaced ones do not pile up along a chain.
        plan = plan_keep_columns(ctx, plan, resolved_columns(ctx, input));
        list_push(ctx->arena, &plan->exprs, only->value);
        list_push(ctx->arena, &plan->output, only->attribute->column);
    } else {
        FOR_EACH (item, select->items)
            if (!item_is_plain(item))
                TRY(plan_add_column(ctx, &plan, item->value, item->attribute->column));
    }
    *out = resolved_over(ctx, input, plan);
    (*out)->attributes = attributes;
    (*out)->below = input;
    return OK;
}
