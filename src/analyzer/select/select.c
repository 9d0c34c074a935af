// Select lists.
#include "analyzer/select/select.h"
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
              (Item){named.value, named.attribute ? named.attribute
                                                  : computed_attribute(ctx, named.name, named.value,
                                                                       named.metadata)});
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
        if (expr_is_column(value, window->column.id))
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
        const char *inherited = own ? own : named.metadata;
        named.attribute = computed_attribute(ctx, alias->names.items[0], named.value,
                                             alias->metadata ? alias->metadata : inherited);
    } else if (has_generated_name(spec, named)) {
        named.attribute =
            computed_attribute(ctx, named.name, named.value, own ? own : GENERATED_NAME_METADATA);
    }
    select_add_named(select, named);
    Item *item = &select->items.items[select->items.count - 1];
    item->spec = spec;
    // A field such as s.f is an alias too, of its own name, if s belongs to this query.
    item->is_alias = alias || (spec->kind == SPEC_EXPR_COLUMN && named.value->kind != EXPR_COLUMN &&
                               !named.is_foreign);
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

static Status find_earlier_item(const Scope *scope, const char *name, bool generated, Expr **out) {
    Ctx *ctx = scope->ctx;
    FOR_EACH (item, scope->select->items) {
        Column column = item->attribute->column;
        if (!(generated ? item->is_generated : item->is_alias) ||
            !names_match(ctx, column.name, name))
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
                   ? find_earlier_item(scope, name, false, out)
                   : OK;
    if (!setting_flag(ctx, "spark.sql.groupByAliases"))
        return OK;
    FOR_EACH (item, scope->select->items)
        if (!*out && names_match(ctx, item->attribute->column.name, name))
            *out = expr_copy(ctx, item->value);
    return OK;
}

Status select_find_generated(const Scope *scope, const char *name, Expr **out) {
    *out = NULL;
    return find_earlier_item(scope, name, true, out);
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

Status select_build_generators_and_windows(Select *select, Plan **plan) {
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
        TRY(select_rewrite_grouped(select));
        plan = aggregation->plan;
    }
    bool is_closed = false;
    if (having)
        TRY(apply_having(select, having, &plan, &is_closed));
    TRY(select_build_generators_and_windows(select, &plan));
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

Status select_finish_ungrouped(Select *select, const Spec *spec, Resolved **out) {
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
    return select_finish_ungrouped(select, spec, out);
}
