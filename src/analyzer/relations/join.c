// Joins: ON, USING, NATURAL and LATERAL.
#include "analyzer/relations.h"
#include "eval/bind.h"

static const Attribute *padded(Ctx *ctx, const Attribute *attribute, bool is_padded) {
    if (!is_padded || attribute->column.nullable)
        return attribute;
    Column column = attribute->column;
    column.nullable = true;
    return attribute_with_column(ctx, attribute, column);
}

static void add_padded(Ctx *ctx, AttributeList *to, AttributeList from, bool is_padded) {
    FOR_EACH (attribute, from)
        list_push(ctx->arena, to, padded(ctx, *attribute, is_padded));
}

Resolved *join_sides(Ctx *ctx, JoinKind kind, const Resolved *left, const Resolved *right) {
    Resolved *join = NEW(ctx->arena, Resolved, .inputs = {left, right},
                         .plan = plan_join(ctx, kind, left->plan, right->plan, (ExprList){0}));
    add_padded(ctx, &join->attributes, left->attributes, join_pads_left(kind));
    add_padded(ctx, &join->hidden, left->hidden, join_pads_left(kind));
    if (join_outputs_right(kind)) {
        add_padded(ctx, &join->attributes, right->attributes, join_pads_right(kind));
        add_padded(ctx, &join->hidden, right->hidden, join_pads_right(kind));
    }
    return join;
}

Status resolve_join_condition(const Analyzer *analyzer, const SpecExpr *spec, const Resolved *left,
                              const Resolved *right, ExprList *conjuncts) {
    Ctx *ctx = analyzer->ctx;
    Scope scope = scope_of(analyzer, CLAUSE_JOIN, join_sides(ctx, JOIN_INNER, left, right));
    Expr *condition;
    TRY(resolve_expr(&scope, spec, &condition));
    if (condition->type->kind != TYPE_BOOLEAN)
        return raise_at(ctx, spec->origin, E_JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE,
                        "The join condition \"%s\" has the type %s, and must be a BOOLEAN.",
                        condition->label, type_sql(ctx->arena, condition->type));
    if (!expr_is_deterministic(condition) ||
        subqueries_have_flag((ExprList){&condition, 1}, NONDETERMINISTIC))
        return raise_at(ctx, spec->origin, E_INVALID_NON_DETERMINISTIC_EXPRESSIONS,
                        "The join condition \"%s\" must be deterministic.", condition->label);
    expr_split_conjuncts(ctx->arena, condition, conjuncts);
    return OK;
}

// ---- USING and NATURAL

static const Attribute *first_named(const Ctx *ctx, AttributeList attributes, const char *name) {
    FOR_EACH (attribute, attributes)
        if (names_match(ctx, (*attribute)->column.name, name))
            return *attribute;
    return NULL;
}

static const Attribute *first_spelled(AttributeList attributes, const char *name) {
    FOR_EACH (attribute, attributes)
        if (strcmp((*attribute)->column.name, name) == 0)
            return *attribute;
    return NULL;
}

// Spark pairs only the names that are in the same letter case, whatever the session's setting.
static NameList common_names(Ctx *ctx, const Resolved *left, const Resolved *right) {
    NameList names = {0};
    FOR_EACH (attribute, left->attributes) {
        const char *name = (*attribute)->column.name;
        if (first_spelled(left->attributes, name) == *attribute &&
            first_spelled(right->attributes, name))
            list_push(ctx->arena, &names, name);
    }
    return names;
}

static Status find_keys(Ctx *ctx, const Resolved *side, const char *which, NameList names,
                        AttributeList *keys) {
    FOR_EACH (name, names) {
        const Attribute *key = first_named(ctx, side->attributes, *name);
        if (!key)
            return raise_error(ctx, E_UNRESOLVED_USING_COLUMN_FOR_JOIN,
                               "The %s side of the join has no column `%s`.", which, *name);
        list_push(ctx->arena, keys, key);
    }
    return OK;
}

static Status merge_full_key(Ctx *ctx, Resolved *join, const Attribute *left,
                             const Attribute *right, const Attribute **out) {
    ExprList values = LIST_OF(ctx->arena, ExprList, expr_column(ctx, left->column),
                              expr_column(ctx, right->column));
    TRY(bind_common_type(ctx, "USING", values));
    Expr *merged = expr_coalesce(ctx, values);
    *out = attribute_new(ctx, column_new(left->column.name, merged->type, true), (NameList){0});
    return plan_add_column(ctx, &join->plan, merged, (*out)->column);
}

// Each key comes once, and first. The other side's copy can still be reached by its table's name.
static Status merge_keys(Ctx *ctx, JoinKind kind, AttributeList left_keys, AttributeList right_keys,
                         Resolved *join) {
    AttributeList attributes = {0}, hidden = {0};
    for (size_t i = 0; i < left_keys.count; i++) {
        const Attribute *left = padded(ctx, left_keys.items[i], join_pads_left(kind));
        const Attribute *right = padded(ctx, right_keys.items[i], join_pads_right(kind));
        const Attribute *key = kind == JOIN_RIGHT ? right : left;
        if (kind == JOIN_FULL)
            TRY(merge_full_key(ctx, join, left, right, &key));
        list_push(ctx->arena, &attributes, key);
        if (key != left)
            list_push(ctx->arena, &hidden, left);
        if (key != right && join_outputs_right(kind))
            list_push(ctx->arena, &hidden, right);
    }
    FOR_EACH (attribute, join->attributes) {
        ColumnId id = (*attribute)->column.id;
        if (!attributes_have(left_keys, id) && !attributes_have(right_keys, id))
            list_push(ctx->arena, &attributes, *attribute);
    }
    list_extend(ctx->arena, &hidden, join->hidden);
    join->attributes = attributes;
    join->hidden = hidden;
    return OK;
}

Status equate_named_columns(const Analyzer *analyzer, const Resolved *join, NameList names,
                            AttributeList keys[2], ExprList *conjuncts) {
    Ctx *ctx = analyzer->ctx;
    TRY(find_keys(ctx, join->inputs[0], "left", names, &keys[0]));
    TRY(find_keys(ctx, join->inputs[1], "right", names, &keys[1]));
    Scope scope = scope_of(analyzer, CLAUSE_JOIN,
                           join_sides(ctx, JOIN_INNER, join->inputs[0], join->inputs[1]));
    for (size_t i = 0; i < names.count; i++) {
        ExprList pair = LIST_OF(ctx->arena, ExprList, expr_column(ctx, keys[0].items[i]->column),
                                expr_column(ctx, keys[1].items[i]->column));
        Expr *equal;
        TRY(pad_compared_chars(&scope, "=", pair));
        TRY(build_call(analyzer, "=", pair, &equal));
        list_push(ctx->arena, conjuncts, equal);
    }
    return OK;
}

static Status join_using(const Analyzer *analyzer, const SpecJoin *spec, Resolved *join) {
    Ctx *ctx = analyzer->ctx;
    NameList names =
        spec->natural ? common_names(ctx, join->inputs[0], join->inputs[1]) : spec->using_columns;
    AttributeList keys[2] = {0};
    TRY(equate_named_columns(analyzer, join, names, keys, &join->plan->exprs));
    return merge_keys(ctx, spec->kind, keys[0], keys[1], join);
}

// ---- LATERAL

static Status analyze_lateral(const Analyzer *analyzer, const Spec *spec, const Resolved *left,
                              Resolved **out) {
    Scope outer = scope_of(analyzer, CLAUSE_JOIN, left);
    Correlation correlation = {.outer = &outer};
    Analyzer inner = *analyzer;
    inner.correlation = &correlation;
    TRY(analyze(&inner, spec, out));
    (*out)->is_correlated = false; // it cannot see past the left side
    return OK;
}

// A lateral generator with no condition needs no join: it can run over the left side. Spark
// does so even for a LEFT join, which then drops the rows that generate nothing.
static void run_generator_in_place(Ctx *ctx, Resolved *join) {
    Plan *plan = join->plan, *generate = plan_right(plan);
    if (plan->exprs.count > 0 || generate->kind != PLAN_GENERATE)
        return;
    const Plan *input = plan_input(generate);
    if (input->kind != PLAN_VALUES || input->output.count > 0 || values_row_count(input) != 1)
        return;
    generate->inputs.items[0] = plan_left(plan);

    generate->output = plan->output;
    plan_refresh_output(ctx, generate);
    join->plan = generate;
}

// ---- The relation

static Status check_sides(Ctx *ctx, JoinKind kind, const Resolved *left, const Resolved *right) {
    const Resolved *optional[] = {join_pads_left(kind) ? left : NULL,
                                  kind != JOIN_INNER && kind != JOIN_RIGHT ? right : NULL};
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        if (!optional[i])
            continue;
        TRY(refuse_correlated(ctx, optional[i], "the optional side of a join"));
        TRY(refuse_recursive(ctx, optional[i], "the optional side of a join"));
    }
    return OK;
}

Status analyze_join(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const SpecJoin *join = &spec->join;
    Resolved *left, *right;
    TRY(analyze(analyzer, spec->inputs.items[0], &left));
    if (join->lateral)
        TRY(analyze_lateral(analyzer, spec->inputs.items[1], left, &right));
    else
        TRY(analyze(analyzer, spec->inputs.items[1], &right));
    TRY(check_sides(ctx, join->kind, left, right));
    if (reads_stream(analyzer, right->plan) && reads_stream(analyzer, left->plan)) {
        left = stateful_input(ctx, left);
        right = stateful_input(ctx, right);
    }

    ExprList conjuncts = {0};
    if (spec->exprs.count > 0)
        TRY(resolve_join_condition(analyzer, spec->exprs.items[0], left, right, &conjuncts));
    *out = join_sides(ctx, join->kind, left, right);
    Plan *plan = (*out)->plan;
    plan->exprs = conjuncts;
    plan->join.lateral = join->lateral && plan_reads_any(right->plan, left->plan->output);
    if (join->natural || join->using_columns.count > 0)
        return join_using(analyzer, join, *out);
    if (join->lateral)
        run_generator_in_place(ctx, *out);
    return OK;
}
