// Views that are kept as SQL, which is analysed anew for each use.
#include "analyzer/relations.h"
#include "functions/coercion.h"
#include "sources/source.h"
#include "sql/parser.h"
#include "storage/s3/granted.h"

Analyzer analyzer_for_stored(const Analyzer *analyzer, const Expansion *expansion,
                             const char *database, const NameList *visible_temporaries) {
    return (Analyzer){.ctx = analyzer->ctx,
                      .environment = analyzer->environment,
                      .statement = analyzer->statement,
                      .expansion = expansion,
                      .database = database ? database : analyzer->database,
                      .visible_temporaries = visible_temporaries};
}

bool expansion_includes(const Expansion *expansion, const char *name) {
    for (; expansion; expansion = expansion->outer)
        if (name_equal_ignoring_case(expansion->name, name))
            return true;
    return false;
}

// The column of the view's query for a field: of several with its name, the next one in turn.
static Status find_view_column(Ctx *ctx, const Relation *view, ColumnList columns, size_t field,
                               Expr **out) {
    if (view->query_columns.count == 0 && field < columns.count) {
        *out = expr_column(ctx, columns.items[field]);
        return OK;
    }
    const char *name = view->query_columns.count > 0 ? view->query_columns.items[field]
                                                     : view->schema->fields.items[field].name;
    size_t turn = 0, expected = 0, found = 0;
    for (size_t i = 0; i < view->query_columns.count; i++) {
        turn += i < field && names_match(ctx, view->query_columns.items[i], name);
        expected += names_match(ctx, view->query_columns.items[i], name);
    }
    FOR_EACH (column, columns)
        if (names_match(ctx, column->name, name) && found++ == turn)
            *out = expr_column(ctx, *column);
    if (found != expected || found == 0)
        return raise_error(ctx, E_INCOMPATIBLE_VIEW_SCHEMA_CHANGE,
                           "The query of the view %s now has %zu columns named `%s`. Create the "
                           "view again.",
                           name_quoted(ctx, view->name), found, name);
    return OK;
}

static Status fit_view_schema(Ctx *ctx, const Relation *view, Plan **plan) {
    ExprList values = {0};
    ColumnList output = {0};
    for (size_t i = 0; i < view->schema->fields.count; i++) {
        const Field *field = &view->schema->fields.items[i];
        Expr *value = NULL;
        TRY(find_view_column(ctx, view, (*plan)->output, i, &value));
        bool needs_cast = !view->follows_types && !type_same(value->type, field->type);
        if (needs_cast && !view->compensates && !coerce_is_lossless(value->type, field->type))
            return raise_error(ctx, E_CANNOT_UP_CAST_DATATYPE,
                               "The column `%s` of the view %s is %s, but its query now gives %s.",
                               field->name, name_quoted(ctx, view->name),
                               type_sql(ctx->arena, field->type),
                               type_sql(ctx->arena, value->type));
        if (needs_cast)
            TRY(build_cast(ctx, value, field->type, MODE_ANSI, &value));
        Column column = column_new(field->name, value->type, value->nullable);
        column.metadata = field->metadata;
        list_push(ctx->arena, &values, value);
        list_push(ctx->arena, &output, column);
    }
    *plan = plan_project(ctx, *plan, values, output);
    return OK;
}

static Status analyze_view_query(const Analyzer *analyzer, const Relation *view, Plan **out) {
    Ctx *ctx = analyzer->ctx;
    Spec *query;
    Resolved *resolved;
    TRY(sql_parse_statement(ctx, view->sql, (SpecExprList){0}, &query));
    TRY(analyze(analyzer, query, &resolved));
    *out = resolved_plan(ctx, resolved);
    return view->schema
               ? fit_view_schema(ctx, view, out)
               : check_distinct_columns(ctx, field_names(ctx, plan_schema(ctx, *out)->fields));
}

Status expand_view(const Analyzer *analyzer, const Relation *view, Plan **out) {
    Ctx *ctx = analyzer->ctx;
    Expansion expansion = {name_quoted(ctx, view->name), analyzer->expansion};
    if (expansion_includes(expansion.outer, expansion.name))
        return raise_error(ctx, E_RECURSIVE_VIEW, "The view %s reads itself.", expansion.name);
    int64_t depth = 0, deepest = setting_integer(ctx, "spark.sql.view.maxNestedViewDepth");
    for (const Expansion *level = &expansion; level; level = level->outer)
        if (++depth > deepest)
            return raise_error(ctx, E_VIEW_EXCEED_MAX_NESTED_DEPTH,
                               "The view %s is nested more than %lld views deep.", expansion.name,
                               (long long)deepest);
    Analyzer inner =
        analyzer_for_stored(analyzer, &expansion, view->database, view->visible_temporaries);
    inner.collation = view->collation;
    const Settings *settings = ctx->settings;
    ctx->settings = view->settings ? view->settings : settings;
    Status status = analyze_view_query(&inner, view, out);
    settings_restore(ctx, settings);
    return status;
}
