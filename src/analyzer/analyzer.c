#include "analyzer/relations.h"
#include "base/hash.h"
#include "sql/parser.h"

static Analysis analyze_node;

static Status analyze_sql(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Spec *parsed;
    TRY(sql_parse_statement(analyzer->ctx, spec->text, spec->exprs, &parsed));
    parsed->plan_id = spec->plan_id;
    return analyze_node(analyzer, parsed, out); // as one relation with the text
}

static Status analyze_one_row(const Analyzer *analyzer, const Spec *spec UNUSED, Resolved **out) {
    *out = resolved_new(analyzer->ctx, plan_one_row(analyzer->ctx));
    return OK;
}

static Status analyze_plan(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Plan *plan;
    TRY(plan_copy(analyzer->ctx, spec->plan, &plan));
    *out = resolved_new(analyzer->ctx, plan);
    return OK;
}

static Status analyze_alias(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    NameList qualifier = list_clone(ctx->arena, spec->named.qualifier);
    list_push(ctx->arena, &qualifier, spec->named.name);
    *out = resolved_over(ctx, input, input->plan);
    resolved_qualify(ctx, *out, qualifier);
    return OK;
}

static Status analyze_pipe(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    *out = resolved_over(analyzer->ctx, input, input->plan);
    (*out)->below = NULL;
    return OK;
}

static Status analyze_with_relations(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Arena *arena = analyzer->ctx->arena;
    Analyzer inner = *analyzer;
    inner.references = list_clone(arena, analyzer->references);
    for (size_t i = 1; i < spec->inputs.count; i++)
        list_push(arena, &inner.references, spec->inputs.items[i]);
    Resolved *root;
    TRY(analyze(&inner, spec_input(spec), &root));
    *out = resolved_over(analyzer->ctx, root, root->plan);
    (*out)->aggregation = root->aggregation;
    return OK;
}

static Status analyze_command(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    const Environment *environment = analyzer->environment;
    if (!environment->run_command)
        return raise_not_built(analyzer->ctx, "A command in this place");
    Plan *plan;
    TRY(environment->run_command(analyzer->ctx, environment, spec, &plan));
    *out = resolved_new(analyzer->ctx, plan);
    return OK;
}

static Analysis *const analyses[] = {
    [SPEC_SQL] = analyze_sql,
    [SPEC_ONE_ROW] = analyze_one_row,
    [SPEC_TABLE] = analyze_table,
    [SPEC_READ] = analyze_read,
    [SPEC_LOCAL] = analyze_local,
    [SPEC_RANGE] = analyze_range,
    [SPEC_VALUES] = analyze_values,
    [SPEC_TABLE_FUNCTION] = analyze_table_function,
    [SPEC_PROJECT] = analyze_project,
    [SPEC_FILTER] = analyze_filter,
    [SPEC_AGGREGATE] = analyze_aggregate,
    [SPEC_HAVING] = analyze_having,
    [SPEC_DISTINCT] = analyze_distinct,
    [SPEC_SORT] = analyze_sort,
    [SPEC_LIMIT] = analyze_limit,
    [SPEC_OFFSET] = analyze_limit,
    [SPEC_TAIL] = analyze_limit,
    [SPEC_JOIN] = analyze_join,
    [SPEC_UNION] = analyze_union,
    [SPEC_INTERSECT] = analyze_intersect_except,
    [SPEC_EXCEPT] = analyze_intersect_except,
    [SPEC_ALIAS] = analyze_alias,
    [SPEC_TO_DF] = analyze_to_df,
    [SPEC_WITH] = analyze_with,
    [SPEC_GENERATE] = analyze_lateral_view,
    [SPEC_PIVOT] = analyze_pivot,
    [SPEC_UNPIVOT] = analyze_unpivot,
    [SPEC_SAMPLE] = analyze_sample,
    [SPEC_REPARTITION] = analyze_repartition,
    [SPEC_HINT] = analyze_hint,
    [SPEC_PIPE] = analyze_pipe,
    [SPEC_WITH_COLUMNS] = analyze_with_columns,
    [SPEC_RENAME] = analyze_rename,
    [SPEC_DROP] = analyze_drop,
    [SPEC_TO_SCHEMA] = analyze_to_schema,
    [SPEC_DEDUPLICATE] = analyze_deduplicate,
    [SPEC_FILL_NULLS] = analyze_fill_nulls,
    [SPEC_DROP_NULLS] = analyze_drop_nulls,
    [SPEC_REPLACE] = analyze_replace,
    [SPEC_SUMMARY] = analyze_summary,
    [SPEC_STATISTIC] = analyze_statistic,
    [SPEC_TRANSPOSE] = analyze_transpose,
    [SPEC_PLAN] = analyze_plan,
    [SPEC_OBSERVE] = analyze_observe,
    [SPEC_AS_OF_JOIN] = analyze_as_of_join,
    [SPEC_PYTHON_MAP] = analyze_python_map,
    [SPEC_WITH_RELATIONS] = analyze_with_relations,
    [SPEC_STREAM] = analyze_stream,
    [SPEC_WATERMARK] = analyze_watermark,
    [SPEC_DEDUPLICATE_RECENT] = analyze_deduplicate,
    [SPEC_MERGE] = analyze_merge,
    [SPEC_COMMAND] = analyze_command,
};

static size_t outer_reads(const Analyzer *analyzer) {
    return analyzer->correlation ? analyzer->correlation->references.count : 0;
}

static Status analyze_node(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    TRY(check_limits(analyzer->ctx));
    size_t outer_reads_before = outer_reads(analyzer);
    size_t recursive_reads_before = analyzer->statement->recursive_reads;
    if (analyses[spec->kind](analyzer, spec, out) != OK)
        return error_locate(analyzer->ctx, spec->origin);
    (*out)->plan_id = spec->plan_id;
    (*out)->is_correlated = outer_reads(analyzer) > outer_reads_before;
    (*out)->is_recursive = analyzer->statement->recursive_reads > recursive_reads_before;
    return OK;
}

Status analyze(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    TRY(take_up_known(analyzer, spec, out));
    if (*out)
        return OK;
    Lineage *lineage = analyzer->environment->lineage;
    if (!lineage)
        return analyze_node(analyzer, spec, out);
    uint64_t outer = lineage->open;
    lineage->open = spec->digest;
    TRY(analyze_node(analyzer, spec, out));
    *lineage = (Lineage){hash_mix(outer, lineage->open), lineage->open};
    tag_if_cached(analyzer, spec, *out);
    return OK;
}

static Analyzer analyzer_new(Ctx *ctx, const Environment *environment) {
    return (Analyzer){.ctx = ctx,
                      .environment = environment,
                      .statement = NEW(ctx->arena, Statement),
                      .database = environment->database,
                      .collation = environment->collation};
}

Status analyze_relation(Ctx *ctx, const Environment *environment, const Spec *spec, Plan **out) {
    Analyzer analyzer = analyzer_new(ctx, environment);
    Resolved *resolved;
    TRY(analyze(&analyzer, spec, &resolved));
    *out = resolved_plan(ctx, resolved);
    TRY(attach_definitions(ctx, analyzer.statement, out));
    return apply_analyzer_rules(ctx, out);
}

Status analyze_schema(Ctx *ctx, const Environment *environment, const Spec *spec,
                      KnownRelation known, const Resolved **reusable, const Type **out) {
    Analyzer analyzer = analyzer_new(ctx, environment);
    analyzer.statement->known = known;
    Resolved *resolved;
    TRY(analyze(&analyzer, spec, &resolved));
    *reusable = resolved->aggregation ? NULL : resolved; // what is above may add to that
    *out = plan_schema(ctx, resolved_plan(ctx, resolved));
    return OK;
}

void note_fleeting(const Analyzer *analyzer) {
    if (analyzer->environment->is_fleeting)
        *analyzer->environment->is_fleeting = true;
}

Status collect_first_rows(const Analyzer *analyzer, const Spec *owner, Spec *query, int64_t most,
                          Batch *out) {
    Ctx *ctx = analyzer->ctx;
    const Environment *environment = analyzer->environment;
    if (!environment->collect)
        return raise_not_built(ctx, "A relation whose columns depend on its rows, in this place,");
    Spec *whole = spec_unary(ctx->arena, SPEC_WITH_RELATIONS, query, (SpecExprList){0});
    list_extend(ctx->arena, &whole->inputs, analyzer->references);
    Plan *plan;
    TRY(analyze_relation(ctx, environment, whole, &plan));
    Expr *key = expr_sort_key(ctx, expr_column(ctx, plan->output.items[0]), (SortOrder){0});
    plan = plan_sort(ctx, plan, LIST_OF(ctx->arena, ExprList, key));
    return environment->collect(environment, owner, plan_limit(ctx, plan, 0, most), out);
}

Status analyze_expression(Ctx *ctx, const Environment *environment, const SpecExpr *spec,
                          ColumnList columns, Expr **out) {
    Analyzer analyzer = analyzer_new(ctx, environment);
    Scope scope = scope_of(&analyzer, CLAUSE_SELECT, resolved_new(ctx, plan_empty(ctx, columns)));
    analyzer.statement->has_no_plan = true;
    return resolve_expr(&scope, spec, out);
}

Status analyze_function(Ctx *ctx, const Environment *environment, const SqlFunction *function,
                        const Type **result, bool *is_deterministic) {
    Analyzer analyzer = analyzer_new(ctx, environment);
    ColumnList columns = {0};
    SpecExprList arguments = {0};
    FOR_EACH (parameter, function->parameters) {
        list_push(ctx->arena, &columns, column_new(parameter->name, parameter->type, true));
        list_push(ctx->arena, &arguments, spec_column(ctx->arena, parameter->name));
    }
    Scope scope = scope_of(&analyzer, CLAUSE_SELECT, resolved_new(ctx, plan_empty(ctx, columns)));
    if (function->returns_table) {
        Resolved *rows;
        TRY(expand_table_function(&scope, function, arguments, &rows));
        *result = plan_schema(ctx, resolved_plan(ctx, rows));
        *is_deterministic = !plan_has_flag(rows->plan, NONDETERMINISTIC);
    } else {
        Expr *value;
        TRY(expand_scalar_function(&scope, function, arguments, &value));
        *result = value->type;
        *is_deterministic = expr_is_deterministic(value);
    }
    return OK;
}
