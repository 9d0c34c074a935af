// Finds what a name or a read stands for: a CTE, a view, a table or files.
#include "analyzer/python_source.h"
#include "analyzer/relations.h"
#include "catalog/external.h"
#include "eval/evaluator.h"
#include "sources/lake/lake.h"
#include "storage/s3/granted.h"
#include "types/datetime/text.h"

static Status read_files(const Analyzer *analyzer, const Spec *spec, const SourceOptions *options,
                         Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const Environment *environment = analyzer->environment;
    const PythonFunction *python =
        environment->find_source ? environment->find_source(environment, options->format) : NULL;
    bool has_log = !python && lake_format_named(options->format); // so each action sees its latest
    bool is_kept = !python && !has_log && spec->kind == SPEC_READ && spec->plan_id.present &&
                   environment->open_source;
    if (!is_kept)
        note_fleeting(analyzer);
    if (python)
        return read_python_source(ctx, python, options, out);
    if (has_log) {
        LakeTable *table;
        Plan *plan;
        TRY(lake_open(ctx, environment->sources, options, &table));
        TRY(lake_plan(ctx, table, table->location, &plan));
        *out = resolved_new(ctx, plan);
        return OK;
    }
    TableSource *source;
    if (is_kept)
        TRY(environment->open_source(environment, spec, options, &source));
    else
        TRY(source_open(ctx, environment->sources, options, &source));
    const char *name = options->paths.count > 0 ? options->paths.items[0] : options->format;
    *out = resolved_new(ctx, source_plan(ctx, source, name));
    return OK;
}

// By its short name or by Spark's long one; NULL if it is not one.
static const char *file_format_named(const char *name) {
    static const char *const formats[] = {"parquet", "csv", "json",       "text", "orc",
                                          "avro",    "xml", "binaryFile", "arrow"};
    Str package = STR("org.apache.spark.sql.");
    name += str_starts_with(str_of(name), package) ? package.length : 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (name_equal_ignoring_case(name, formats[i]))
            return formats[i];
    return lake_format_named(name) ? name : NULL;
}

static Status raise_unknown_table(const Analyzer *analyzer, NameList name) {
    Ctx *ctx = analyzer->ctx;
    const Environment *environment = analyzer->environment;
    NameList nearest = {0};
    if (environment->relation_names)
        nearest = names_nearest(ctx->arena, name.items[name.count - 1],
                                environment->relation_names(ctx, environment), 1);
    return raise_error(
        ctx, E_TABLE_OR_VIEW_NOT_FOUND, "There is no table or view named %s.%s",
        name_quoted(ctx, name),
        nearest.count > 0 ? arena_printf(ctx->arena, " Did you mean `%s`?", nearest.items[0]) : "");
}

// A DataFrame passed to spark.sql, or else a CTE.
static Status find_local_relation(const Analyzer *analyzer, const char *name, Resolved **out) {
    TRY(reference_cte(analyzer, name, out));
    FOR_EACH (reference, analyzer->references) {
        if (*out || (*reference)->kind != SPEC_ALIAS ||
            !names_match(analyzer->ctx, (*reference)->named.name, name))
            continue;
        Analyzer inner = *analyzer;
        inner.references = (SpecList){0};
        return analyze(&inner, *reference, out);
    }
    return OK;
}

// As a STRING, which says the same in any time zone.
static Status evaluate_moment(const Analyzer *analyzer, const SpecExpr *spec, const char **out) {
    Ctx *ctx = analyzer->ctx;
    Scope scope = scope_of(analyzer, CLAUSE_OTHER, NULL);
    Expr *expr;
    const Vector *value = NULL;
    TRY(resolve_expr(&scope, spec, &expr));
    if (!expr_is_foldable(expr))
        return raise_at(ctx, spec->origin,
                        expr_is_deterministic(expr)
                            ? E_INVALID_TIME_TRAVEL_TIMESTAMP_EXPR__UNEVALUABLE
                            : E_INVALID_TIME_TRAVEL_TIMESTAMP_EXPR__NON_DETERMINISTIC,
                        "The time \"%s\" must be a constant.", expr->label);
    TypeKind kind = expr->type->kind;
    if (kind == TYPE_STRING || kind == TYPE_DATE || type_is_timestamp(expr->type)) {
        TRY(build_cast(ctx, expr, &type_timestamp, MODE_TRY, &expr));
        TRY(evaluate_constant(ctx, expr, &value));
    }
    if (!value || !vector_is_valid(value, 0))
        return raise_at(ctx, spec->origin, E_INVALID_TIME_TRAVEL_TIMESTAMP_EXPR__INPUT,
                        "\"%s\" is not a timestamp.", expr->label);
    Text text = {ctx->arena};
    text_add_timestamp(&text, local_from_micros((int64_t)vector_integer(value, 0)));
    text_push(&text, 'Z');
    *out = text_finish(&text);
    return OK;
}

static bool options_travel(SettingList options) {
    return options_get(options, OPTION_VERSION) || options_get(options, OPTION_TIMESTAMP);
}

static Status table_options(const Analyzer *analyzer, const SpecTable *table, SettingList *out) {
    Ctx *ctx = analyzer->ctx;
    *out = table->options;
    if (!table->version && !table->timestamp)
        return OK;
    if (options_travel(table->options))
        return raise_error(ctx, E_MULTIPLE_TIME_TRAVEL_SPEC,
                           "A table travels by AS OF or by an option, and not both.");
    Setting option = {table->version ? OPTION_VERSION : OPTION_TIMESTAMP};
    if (table->timestamp) {
        TRY(evaluate_moment(analyzer, table->timestamp, &option.value));
    } else {
        Scope scope = scope_of(analyzer, CLAUSE_OTHER, NULL);
        Expr *expr;
        const Vector *value;
        TRY(resolve_expr(&scope, table->version, &expr));
        TRY(evaluate_constant(ctx, expr, &value));
        option.value = literal_label(ctx, value);
    }
    *out = list_clone(ctx->arena, table->options);
    list_push(ctx->arena, out, option);
    return OK;
}

Status analyze_table(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const Environment *environment = analyzer->environment;
    NameList name;
    TRY(resolve_name(analyzer, spec->table.name, &name));
    SettingList options;
    TRY(table_options(analyzer, &spec->table, &options));
    *out = NULL;
    if (name.count == 1)
        TRY(find_local_relation(analyzer, name.items[0], out));
    Relation relation = {0};
    if (!*out && environment->find_relation)
        TRY(environment->find_relation(
            ctx, environment,
            (Lookup){name, analyzer->database, analyzer->visible_temporaries, options}, &relation));
    if ((*out || relation.name.count > 0) && !relation.has_history && options_travel(options))
        return raise_error(ctx, E_UNSUPPORTED_FEATURE__TIME_TRAVEL,
                           "%s has no history to travel in.", name_quoted(ctx, name));
    if (*out)
        return OK;
    if (relation.name.count > 0) {
        Plan *plan;
        if (environment->lineage && (spec->table.options.count == 0 || !spec->digest))
            environment->lineage->open = relation.digest; // however its name was spelled
        TRY(relation.sql ? expand_view(analyzer, &relation, &plan)
                         : plan_copy(ctx, relation.plan, &plan));
        *out = resolved_new(ctx, plan);
        resolved_qualify(ctx, *out, relation.name);
        return OK;
    }
    if (name.count == 2 && name_equal_ignoring_case(name.items[0], "jdbc"))
        return raise_error(ctx, E_UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY,
                           "Only files can be queried by their format and path.");
    const char *format = name.count == 2 ? file_format_named(name.items[0]) : NULL;
    if (!format || !setting_flag(ctx, "spark.sql.runSQLOnFiles"))
        return raise_unknown_table(analyzer, name);
    if (!*name.items[1])
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_INVALID_EMPTY_LOCATION,
                        "A path cannot be empty.");
    if (!lake_format_named(format) && (spec->table.version || spec->table.timestamp))
        return raise_error(ctx, E_UNSUPPORTED_FEATURE__TIME_TRAVEL,
                           "%s has no history to travel in.", name_quoted(ctx, name));
    SourceOptions files = {format, {name.items + 1, 1, 1}, options};
    return read_files(analyzer, spec, &files, out);
}

Status source_options_of(Ctx *ctx, const SpecRead *read, SourceOptions *out) {
    *out = (SourceOptions){read->format ? read->format
                                        : setting_text(ctx, "spark.sql.sources.default"),
                           read->paths, read->options};
    TRY(resolve_type(ctx, read->schema, &out->schema));
    if (out->schema && out->schema->kind != TYPE_STRUCT)
        return raise_error(ctx, E_INVALID_SCHEMA__NON_STRUCT_TYPE,
                           "The schema to read with must be a struct, not %s.",
                           type_sql(ctx->arena, out->schema));
    return OK;
}

Status analyze_read(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    SourceOptions options;
    TRY(source_options_of(analyzer->ctx, &spec->read, &options));
    const char *path =
        options.paths.count == 1 ? options.paths.items[0] : options_get(options.options, "path");
    if (lake_format_named(options.format) != &iceberg_format || !path || strchr(path, '/') ||
        options.schema)
        return read_files(analyzer, spec, &options, out);
    Arena *arena = analyzer->ctx->arena;
    Spec *table = spec_table(arena, iceberg_name_of_path(arena, path));
    table->table.options = options.options;
    return analyze_table(analyzer, table, out);
}
