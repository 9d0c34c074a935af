#include "sources/python_source.h"

#include "base/settings.h"
#include "encoding/json_object.h"
#include "types/type_json.h"

typedef struct {
    TableSource source;
    const PythonFunction *function;
    Str state;
} PythonSource;

Text python_source_options(Ctx *ctx, SettingList options, NameList paths) {
    Text text = {ctx->arena}, listed = {ctx->arena};
    text_add(&text, "{\"options\":{");
    FOR_EACH (option, options)
        json_put_name(&text, option->key, option->value);
    json_write_names(&listed, paths);
    if (paths.count == 1)
        json_put_name(&text, "path", paths.items[0]);
    else if (paths.count > 1)
        json_put_name(&text, "paths", text_finish(&listed));
    text_push(&text, '}');
    return text;
}

// ---- Filters

// A conjunct as one of the classes in pyspark.sql.datasource.
typedef struct {
    const char *kind;
    bool negated;
    NameList path;
    VectorList constants;
} Filter;

static bool find_path(Arena *arena, const Plan *scan, const Expr *expr, NameList *path) {
    if (expr->kind == EXPR_COLUMN) {
        ptrdiff_t field = column_find(scan->scan.columns, expr->column);
        if (field >= 0)
            list_push(arena, path, scan->scan.source->schema->fields.items[field].name);
        return field >= 0;
    }
    if (expr_role(expr) != ROLE_GET_FIELD || !find_path(arena, scan, expr_input(expr, 0), path))
        return false;
    size_t field = (size_t)vector_integer(expr_input(expr, 1)->literal, 0);
    list_push(arena, path, expr_input(expr, 0)->type->fields.items[field].name);
    return true;
}

static const char *filter_kind(const Expr *test) {
    switch (expr_role(test)) {
    case ROLE_EQUAL:
    case ROLE_NOT_EQUAL: return "EqualTo";
    case ROLE_LESS: return "LessThan";
    case ROLE_LESS_EQUAL: return "LessThanOrEqual";
    case ROLE_GREATER: return "GreaterThan";
    case ROLE_GREATER_EQUAL: return "GreaterThanOrEqual";
    case ROLE_NULL_SAFE_EQUAL: return "EqualNullSafe";
    case ROLE_IS_NULL: return "IsNull";
    case ROLE_IS_NOT_NULL: return "IsNotNull";
    case ROLE_IN: return "In";
    case ROLE_STARTS_WITH: return "StringStartsWith";
    case ROLE_LIKE: return "Like";
    default: break;
    }
    const char *name = test->kind == EXPR_CALL && test->call.name ? test->call.name : "";
    return strcmp(name, "endswith") == 0   ? "StringEndsWith"
           : strcmp(name, "contains") == 0 ? "StringContains"
                                           : NULL;
}

// A pattern whose only wildcards are at its ends is a simpler test.
static bool simplify_like(Arena *arena, Filter *filter) {
    const Vector **constant = filter->constants.items;
    if (filter->constants.count > 1 && !str_equal(vector_string(constant[1], 0), STR("\\")))
        return false;
    Str pattern = vector_string(constant[0], 0);
    bool open_start = str_starts_with(pattern, STR("%"));
    bool open_end = pattern.length > 1 && str_ends_with(pattern, STR("%"));
    Str text = str_slice(pattern, open_start, pattern.length - open_end);
    filter->kind = open_start ? (open_end ? "StringContains" : "StringEndsWith")
                              : (open_end ? "StringStartsWith" : "EqualTo");
    filter->constants = LIST_OF(arena, VectorList, literal_string(arena, &type_string, text));
    return text.length > 0 && strcspn(str_copy(arena, text), "%_\\") == text.length;
}

static bool make_filter(Arena *arena, const Plan *scan, const Expr *test, Filter *out) {
    bool negated = expr_role(test) == ROLE_NOT;
    test = negated ? expr_input(test, 0) : test;
    *out = (Filter){filter_kind(test), negated != (expr_role(test) == ROLE_NOT_EQUAL)};
    if (!out->kind || !find_path(arena, scan, expr_input(test, 0), &out->path) ||
        type_has_collation(expr_input(test, 0)->type))
        return false;
    for (size_t i = 1; i < test->inputs.count; i++) {
        if (expr_input(test, i)->kind != EXPR_LITERAL)
            return false;
        list_push(arena, &out->constants, expr_input(test, i)->literal);
    }
    return expr_role(test) != ROLE_LIKE || simplify_like(arena, out);
}

static Status offer_filters(Ctx *ctx, const Plan *scan, ExprList conjuncts, Pushdown *answers) {
    if (!setting_flag(ctx, "spark.sql.python.filterPushdown.enabled"))
        return OK;
    for (size_t i = 0; i < conjuncts.count; i++)
        if (make_filter(ctx->arena, scan, conjuncts.items[i], &(Filter){0}))
            answers[i] = PUSHDOWN_HINT;
    return OK;
}

// Their constants become the columns of one row.
static Batch describe_filters(Arena *arena, const Plan *scan, Text *out) {
    VectorList constants = {0};
    text_add(out, ",\"filters\":[");
    FOR_EACH (conjunct, scan->exprs) {
        Filter filter;
        if (!make_filter(arena, scan, *conjunct, &filter))
            continue;
        json_separate(out);
        text_printf(
            out, "{\"kind\":\"%s\",\"negated\":%d,\"start\":%zu,\"end\":%zu,\"path\":", filter.kind,
            filter.negated, constants.count, constants.count + filter.constants.count);
        json_write_names(out, filter.path);
        text_push(out, '}');
        list_extend(arena, &constants, filter.constants);
    }
    text_push(out, ']');
    return (Batch){1, constants.count, constants.items};
}

// ---- Reading. Each of the reader's partitions is a morsel.

typedef struct {
    ScanRequest request;
    PythonTask *task;
} Reading;

typedef struct {
    PythonRunner *runner;
    uint32_t partition;
} Reader;

static Status plan_read(Task *task, size_t *morsel_count) {
    Reading *reading = task->shared;
    Ctx *ctx = task->ctx;
    const Plan *scan = reading->request.plan;
    const PythonSource *source = (const PythonSource *)scan->scan.source;
    Text options = {ctx->arena};
    text_add(&options, "{\"schema\":");
    TRY(type_to_json(ctx, &options, source->source.schema));
    Batch constants = describe_filters(ctx->arena, scan, &options);
    text_push(&options, '}');
    reading->task = python_task_new(ctx->arena, "read", source->function, (NameList){0});
    reading->task->result = source->source.schema;
    PythonTask question = {"plan_read", reading->task->uses, .options = text_finish(&options),
                           .state = source->state};
    const Json *partitions;
    TRY(python_ask(ctx, &question, &constants, &partitions, &reading->task->state));
    *morsel_count = partitions->items.count;
    return OK;
}

static Status open_reader(Task *task) {
    const Reading *reading = task->shared;
    Reader *reader = task->local = NEW(task->ctx->arena, Reader);
    return python_open(task->ctx, reading->task, (TypeList){0}, job_stopping(task->job),
                       &reader->runner);
}

static Status begin_partition(Task *task, size_t morsel) {
    Reader *reader = task->local;
    reader->partition = (uint32_t)morsel;
    return python_begin(reader->runner, reader->partition);
}

static Status next_rows(Task *task, Batch *out) {
    const ScanRequest *request = &((const Reading *)task->shared)->request;
    Reader *reader = task->local;
    Batch all;
    TRY(python_step(reader->runner, NULL, &all));
    *out = batch_new(task->scratch, request->output.count, all.count, NULL);
    out->partition = reader->partition;
    for (size_t i = 0; all.count > 0 && i < out->width; i++)
        out->columns[i] =
            all.columns[column_find(request->plan->scan.columns, request->output.items[i].id)];
    return OK;
}

static void close_reader(Task *task) { python_close(((Reader *)task->local)->runner); }

static Status start_scan(Ctx *ctx, UNUSED TableSource *source, const ScanRequest *request,
                         Source *out) {
    static const SourceOps ops = {plan_read, open_reader, begin_partition, next_rows, close_reader};
    *out = (Source){&ops, NEW(ctx->arena, Reading, *request)};
    return OK;
}

TableSource *python_source_new(Ctx *ctx, const PythonFunction *function, const Type *schema,
                               Str state) {
    static const TableSourceOps ops = {"python", .offer_filters = offer_filters,
                                       .scan = start_scan};
    return &NEW(ctx->arena, PythonSource, {&ops, schema}, function, state)->source;
}
