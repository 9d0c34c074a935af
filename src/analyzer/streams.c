#include "analyzer/streams.h"

#include "analyzer/python_source.h"
#include "analyzer/relations.h"
#include "base/hash.h"
#include "sources/formats.h"
#include "sources/rate.h"
#include "types/datetime/calendar.h"
#include "types/datetime/interval.h"

Plan *plan_with_mark(Ctx *ctx, Plan *input, StreamMark mark, ExprList exprs) {
    static const char *const names[] = {"stream", "watermark", "deduplicate", "sessions", "groups"};
    Plan *tag = plan_unary(ctx, PLAN_TAG, input);
    tag->exprs = exprs;
    tag->tag = NEW(ctx->arena, TagInfo, .name = names[mark.kind],
                   .mark = arena_copy(ctx->arena, &mark, sizeof mark));
    return tag;
}

// `definitions` are the CTEs that have no place in the plan yet.
static bool reaches_stream(const Plan *plan, PlanList definitions) {
    for (; !plan_mark(plan) && plan->inputs.count > 0; plan = plan_input(plan))
        for (size_t i = 1; i < plan->inputs.count; i++)
            if (reaches_stream(plan->inputs.items[i], definitions))
                return true;
    for (size_t i = 0; plan->kind == PLAN_REFERENCE && i < definitions.count; i++)
        if (definitions.items[i]->shared.id == plan->shared.id)
            return reaches_stream(plan_input(definitions.items[i]),
                                  (PlanList){definitions.items, i});
    return plan_mark(plan) != NULL;
}

bool plan_is_streaming(const Plan *plan) { return reaches_stream(plan, (PlanList){0}); }

bool reads_stream(const Analyzer *analyzer, const Plan *plan) {
    return reaches_stream(plan, analyzer->statement->definitions);
}

Status raise_stream_in_batch(Ctx *ctx) {
    return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                    "Queries with streaming sources must be executed with writeStream.start().");
}

Status interval_milliseconds(Ctx *ctx, const char *what, const char *text, int64_t *out) {
    Interval value;
    if (interval_parse(ctx, str_of(text), &value) != OK)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_CANNOT_PARSE_INTERVAL,
                        "The %s '%s' is not a duration such as '5 minutes'.", what, text);
    int128_t micros =
        ((int128_t)value.months * 31 + value.days) * MICROS_PER_DAY + value.microseconds;
    if (micros < 0 || micros > INT64_MAX / 2)
        return raise_bad_option(ctx, "The %s (%s) should not be %s.", what, text,
                                micros < 0 ? "negative" : "so long");
    *out = (int64_t)(micros / 1000);
    return OK;
}

// ---- Sources

static Status open_files(Ctx *ctx, SourceCache *cache, SourceOptions *options, TableSource **out) {
    const char *path =
        options->paths.count > 0 ? options->paths.items[0] : options_get(options->options, "path");
    if (!path || options->paths.count > 1)
        return raise_bad_option(ctx, "A stream of files needs exactly one 'path'.");
    options->paths = LIST_OF(ctx->arena, NameList, path);
    bool has_own_schema = name_equal_ignoring_case(options->format, "text") ||
                          name_equal_ignoring_case(options->format, "binaryFile");
    if (!options->schema && !has_own_schema &&
        !setting_flag(ctx, "spark.sql.streaming.schemaInference"))
        return raise_bad_option(ctx,
                                "Schema must be specified when creating a streaming source "
                                "DataFrame. Take it from a batch read of the same files, or set "
                                "spark.sql.streaming.schemaInference.");
    SourceOptions watching = *options;
    watching.options = list_clone(ctx->arena, options->options);
    list_push(ctx->arena, &watching.options, (Setting){FILES_MAY_BE_ABSENT_OPTION, "true"});
    *options = watching;
    TRY(source_open(ctx, cache, options, out));
    options->schema = (*out)->schema;
    return OK;
}

static Status open_built_in(const Analyzer *analyzer, SourceOptions *options, TableSource **out) {
    Ctx *ctx = analyzer->ctx;
    SourceCache *cache = analyzer->environment->sources;
    if (format_is_files(options->format))
        return open_files(ctx, cache, options, out);
    if (name_equal_ignoring_case(options->format, "socket"))
        return raise_not_built(ctx, "The socket source");
    if (format_is_rate(options->format)) {
        *out = rate_table(ctx, (RateRows){0});
        return options->schema ? raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNNAMED,
                                          "The %s source does not take a schema.", options->format)
                               : OK;
    }
    TRY(source_check_format(ctx, options->format));
    if (!name_equal_ignoring_case(options->format, "delta") &&
        !name_equal_ignoring_case(options->format, "kafka"))
        return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNNAMED,
                        "Data source %s does not support streamed reading.", options->format);
    return source_open(ctx, cache, options, out);
}

static Status read_stream(const Analyzer *analyzer, const Spec *spec, SourceOptions options,
                          Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const Environment *environment = analyzer->environment;
    StreamMark mark = {STREAM_SOURCE, .source = options};
    mark.identity = spec->plan_id.present ? hash_mix(spec->digest, (uint64_t)spec->plan_id.value)
                                          : column_new_id();
    if (environment->find_source)
        mark.python = environment->find_source(environment, options.format);
    note_fleeting(analyzer);
    if (mark.python) {
        TRY(read_python_source(ctx, mark.python, &options, out));
    } else {
        TableSource *source;
        TRY(open_built_in(analyzer, &mark.source, &source));
        const char *name = options.paths.count > 0 ? options.paths.items[0] : options.format;
        *out = resolved_new(ctx, source_plan(ctx, source, name));
    }
    (*out)->plan = plan_with_mark(ctx, (*out)->plan, mark, (ExprList){0});
    return OK;
}

static Status read_table_stream(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    const Environment *environment = analyzer->environment;
    const Spec *table = spec_input(spec);
    Lookup lookup = {.database = analyzer->database, analyzer->visible_temporaries};
    Relation relation = {0};
    TRY(resolve_name(analyzer, table->table.name, &lookup.parts));
    if (environment->find_relation)
        TRY(environment->find_relation(ctx, environment, lookup, &relation));
    if (!relation.stored) {
        TRY(analyze_table(analyzer, table, out));
        return reads_stream(analyzer, (*out)->plan)
                   ? OK
                   : raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                              "%s is neither a table that can be streamed nor a view of a stream.",
                              name_quoted(ctx, lookup.parts));
    }
    SourceOptions options = *relation.stored;
    options.options = list_clone(ctx->arena, options.options);
    list_extend(ctx->arena, &options.options, table->table.options);
    TRY(read_stream(analyzer, spec, options, out));
    resolved_qualify(ctx, *out, relation.name);
    return OK;
}

Status analyze_stream(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    if (spec_input(spec)->kind == SPEC_TABLE)
        return read_table_stream(analyzer, spec, out);
    SourceOptions options;
    TRY(source_options_of(analyzer->ctx, &spec_input(spec)->read, &options));
    return read_stream(analyzer, spec, options, out);
}

// ---- Watermarks

static bool holds_event_times(const Type *type) {
    bool is_window = type->kind == TYPE_STRUCT && type->fields.count == 2 &&
                     strcmp(type->fields.items[1].name, "end") == 0;
    return (is_window ? type_child(type, 1) : type)->kind == TYPE_TIMESTAMP;
}

Resolved *stateful_input(Ctx *ctx, const Resolved *input) {
    ColumnList columns = resolved_columns(ctx, input);
    Resolved *narrow = arena_copy(ctx->arena, input, sizeof *input);
    narrow->hidden = narrow->implicit = (AttributeList){0};
    FOR_EACH (attribute, input->hidden) {
        Column column = (*attribute)->column;
        bool is_shown = columns_have(columns, column.id);
        if (is_shown || !holds_event_times(column.type))
            list_push(ctx->arena, &narrow->hidden, *attribute);
        if (!is_shown && !holds_event_times(column.type))
            list_push(ctx->arena, &columns, column);
    }
    narrow->plan = plan_keep_columns(ctx, input->plan, columns);
    return narrow;
}

// It means nothing for a DataFrame that is not a stream.
Status analyze_watermark(const Analyzer *analyzer, const Spec *spec, Resolved **out) {
    Ctx *ctx = analyzer->ctx;
    StreamMark mark = {STREAM_WATERMARK};
    Resolved *input;
    TRY(analyze(analyzer, spec_input(spec), &input));
    TRY(interval_milliseconds(ctx, "delay threshold", spec->text, &mark.delay));
    *out = resolved_over(ctx, input, input->plan);
    if (!reads_stream(analyzer, input->plan))
        return OK;
    Scope scope = scope_of(analyzer, CLAUSE_GROUP_BY, input);
    Expr *time;
    TRY(resolve_expr(&scope, spec->exprs.items[0], &time));
    if (time->kind != EXPR_COLUMN || !holds_event_times(time->type))
        return raise_error(ctx, E_EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE,
                           "The event time `%s` must be a top-level column of type TIMESTAMP. It "
                           "is %s.",
                           time->label, type_sql(ctx->arena, time->type));
    (*out)->plan = plan_with_mark(ctx, input->plan, mark, LIST_OF(ctx->arena, ExprList, time));
    return OK;
}
