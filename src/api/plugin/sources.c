// Plug-ins' sources and table functions.
#include "api/plugin/plugin.h"
#include "exec/operator.h"
#include "sql/parser.h"

typedef struct {
    ExtensionSource extension;
    TableSourceOps ops;
    firesteel_source given;
    Registrant registrant;
} PluginSource;

typedef struct {
    TableSource source;
    const PluginSource *plugin;
    firesteel_table_info info;
} PluginTable;

static const PluginTable *table_of(const Plan *scan) { return (PluginTable *)scan->scan.source; }

// ---- Offers

// All that the source has taken so far.
static firesteel_scan scan_so_far(Ctx *ctx, const Plan *plan) {
    const ScanBuilder *builder = plan->scan.builder;
    const SampleInfo *sample = builder->sample ? builder->sample : &(SampleInfo){0};
    Plan *node = NEW(ctx->arena, Plan, PLAN_SCAN, .output = plan->scan.columns, .scan = plan->scan);
    return (firesteel_scan){.size = sizeof(firesteel_scan),
                            .node = (firesteel_node *)node,
                            .has_sample = builder->sample != NULL,
                            .sample_lower = sample->lower,
                            .sample_upper = sample->upper,
                            .sample_seed = sample->seed,
                            .filters = terms_of(plan->exprs),
                            .has_aggregates =
                                builder->group_by.count + builder->aggregates.count > 0,
                            .keys = terms_of(builder->group_by),
                            .aggregates = terms_of(builder->aggregates),
                            .order = terms_of(builder->order),
                            .limit = plan->scan.limit};
}

static Pushdown make_offer(Ctx *ctx, const Plan *plan, firesteel_offer *offer,
                           const firesteel_scan *scan) {
    const PluginTable *table = table_of(plan);
    firesteel_scope scope = scope_for_planning(ctx, &table->plugin->registrant);
    int answer = offer ? offer(&scope, table->info.table, scan) : FIRESTEEL_REFUSED;
    return scope.has_failed            ? PUSHDOWN_REFUSED
           : answer == FIRESTEEL_EXACT ? PUSHDOWN_EXACT
           : answer == FIRESTEEL_HINT  ? PUSHDOWN_HINT
                                       : PUSHDOWN_REFUSED;
}

static bool offer_sample(Ctx *ctx, const Plan *plan, SampleInfo sample) {
    firesteel_scan scan = scan_so_far(ctx, plan);
    scan.has_sample = true;
    scan.sample_lower = sample.lower;
    scan.sample_upper = sample.upper;
    scan.sample_seed = sample.seed;
    return !sample.with_replacement &&
           make_offer(ctx, plan, table_of(plan)->plugin->given.offer_sample, &scan) ==
               PUSHDOWN_EXACT;
}

static Status offer_filters(Ctx *ctx, const Plan *plan, ExprList conjuncts, Pushdown *answers) {
    firesteel_scan scan = scan_so_far(ctx, plan);
    ExprList taken = list_clone(ctx->arena, plan->exprs);
    bool all_exact = true;
    for (size_t i = 0; i < conjuncts.count; i++) {
        list_push(ctx->arena, &taken, conjuncts.items[i]);
        scan.filters = terms_of(taken);
        if (all_exact || !expr_can_fail(conjuncts.items[i]))
            answers[i] = make_offer(ctx, plan, table_of(plan)->plugin->given.offer_filter, &scan);
        taken.count -= answers[i] == PUSHDOWN_REFUSED;
        all_exact &= answers[i] == PUSHDOWN_EXACT;
    }
    return OK;
}

static Pushdown offer_aggregates(Ctx *ctx, const Plan *plan, ExprList keys, ExprList aggregates) {
    firesteel_scan scan = scan_so_far(ctx, plan);
    scan.has_aggregates = true;
    scan.keys = terms_of(keys);
    scan.aggregates = terms_of(aggregates);
    return make_offer(ctx, plan, table_of(plan)->plugin->given.offer_aggregates, &scan);
}

static Pushdown offer_limit(Ctx *ctx, const Plan *plan, ExprList order, int64_t count) {
    firesteel_scan scan = scan_so_far(ctx, plan);
    scan.order = terms_of(order);
    scan.limit = count;
    return make_offer(ctx, plan, table_of(plan)->plugin->given.offer_limit, &scan);
}

static Status count_rows(UNUSED Ctx *ctx, TableSource *source, TableStatistics *out) {
    enum { GUESSED_ROWS = 100000 };
    double rows = ((PluginTable *)source)->info.rows;
    *out = (TableStatistics){.row_count = rows > 0 ? rows : GUESSED_ROWS};
    return OK;
}

// ---- Reading

typedef struct {
    const PluginTable *table;
    firesteel_scan scan;
    ColumnList output;
} Scan;

typedef struct {
    Arena *arena; // of the partition
    void *reader;
    uint32_t partition;
} Reader;

static Status scan_start(Task *task, size_t *morsel_count) {
    const Scan *scan = task->shared;
    const PluginSource *plugin = scan->table->plugin;
    firesteel_scope scope = scope_for_planning(task->ctx, &plugin->registrant);
    *morsel_count = 1;
    if (!plugin->given.partitions)
        return OK;
    return scope_outcome(&scope, plugin->given.partitions(&scope, scan->table->info.table,
                                                          &scan->scan, morsel_count));
}

static Status scan_open(Task *task) {
    task->local = NEW_ARRAY(task->ctx->arena, Reader, 1);
    return OK;
}

static void scan_close(Task *task) { arena_release(((Reader *)task->local)->arena); }

static Status scan_begin(Task *task, size_t morsel) {
    const Scan *scan = task->shared;
    const PluginSource *plugin = scan->table->plugin;
    Reader *reader = task->local;
    scan_close(task);
    *reader = (Reader){arena_create(task->ctx->pool), .partition = (uint32_t)morsel};
    firesteel_scope scope = scope_for_batch(task->ctx, &plugin->registrant, reader->arena);
    scope.may_defer = true;
    return scope_outcome(&scope, plugin->given.begin(&scope, scan->table->info.table, &scan->scan,
                                                     morsel, &reader->reader));
}

static Status scan_next(Task *task, Batch *out) {
    const Scan *scan = task->shared;
    const PluginSource *plugin = scan->table->plugin;
    const Reader *reader = task->local;
    size_t room = job_batch_rows(task->job);
    Batch all = batch_new(task->scratch, scan->output.count, room, NULL);
    for (size_t i = 0; i < all.width; i++)
        all.columns[i] = vector_zeroed(vector_new(task->scratch, scan->output.items[i].type, room));
    firesteel_scope scope = scope_for_batch(task->ctx, &plugin->registrant, task->scratch);
    firesteel_batch filled = batch_of(all.columns, all.width, room);
    TRY(scope_outcome(&scope, plugin->given.next(&scope, reader->reader, &filled)));
    if (filled.rows > room)
        return raise_in_plugin(&scope, "It gave %zu rows, with room for %zu.", filled.rows, room);
    all.partition = reader->partition;
    *out = batch_slice(task->scratch, &all, 0, filled.rows);
    for (size_t i = 0; i < all.width; i++)
        TRY(check_declared_nulls(&scope, &scan->output.items[i], out->columns[i]));
    return OK;
}

static Status scan_table(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out) {
    static const SourceOps ops = {.start = scan_start,
                                  .open = scan_open,
                                  .begin_morsel = scan_begin,
                                  .next = scan_next,
                                  .close = scan_close};
    Scan *scan = NEW(ctx->arena, Scan, (PluginTable *)source, scan_so_far(ctx, request->plan),
                     request->output);
    scan->scan.column_count = request->output.count;
    scan->scan.columns = columns_locate(ctx->arena, request->plan->scan.columns, request->output);
    *out = (Source){&ops, scan};
    return OK;
}

// ---- Opening

static firesteel_table_request request_of(Arena *arena, const SourceOptions *options,
                                          VectorList arguments) {
    NameList paths = list_clone(arena, options->paths);
    list_push(arena, &paths, NULL);
    firesteel_option *pairs = NEW_ARRAY(arena, firesteel_option, options->options.count + 1);
    for (size_t i = 0; i < options->options.count; i++)
        pairs[i] = (firesteel_option){name_lower(arena, options->options.items[i].key),
                                      options->options.items[i].value};
    return (firesteel_table_request){sizeof(firesteel_table_request), paths.items, pairs,
                                     options->schema ? type_sql(arena, options->schema) : NULL,
                                     batch_of(arguments.items, arguments.count, 1)};
}

static Status open_table(Ctx *ctx, const ExtensionSource *extension, const SourceOptions *options,
                         VectorList arguments, TableSource **out) {
    const PluginSource *plugin = (const PluginSource *)extension;
    PluginTable *table =
        NEW(ctx->arena, PluginTable, {&plugin->ops}, plugin, {sizeof(firesteel_table_info)});
    firesteel_scope scope = scope_for_planning(ctx, &plugin->registrant);
    firesteel_table_request request = request_of(ctx->arena, options, arguments);
    TRY(scope_outcome(&scope, plugin->given.open(&scope, &request, &table->info)));
    if (table->info.schema)
        TRY(sql_parse_schema(ctx, table->info.schema, &table->source.schema));
    const Type *schema = table->source.schema;
    if (!schema || schema->kind != TYPE_STRUCT)
        return raise_in_plugin(&scope, "It gave no list of columns for its schema.");
    if (options->schema && !type_same(options->schema, schema))
        return raise_in_plugin(&scope, "It has the schema %s, and not the one that was given.",
                               type_sql(ctx->arena, schema));
    *out = &table->source;
    return OK;
}

static Status register_source(firesteel_scope *scope, ExtensionPoint point,
                              const firesteel_source *source) {
    PluginSource *own = NEW(scope->arena, PluginSource, {open_table});
    firesteel_source *given = &own->given;
    TRY(registration_begin(scope, source, given, sizeof *given, &given->name, &own->registrant));
    if (!given->open || !given->begin || !given->next)
        return raise_in_plugin(scope, "`%s` needs `open`, `begin` and `next`.", given->name);
    if (point == EXTENSION_SOURCE && source_check_format(scope->ctx, given->name) == OK)
        return raise_in_plugin(scope, "There is already a format named `%s`.", given->name);
    own->registrant.data = given->data;
    own->ops = (TableSourceOps){.format = given->name,
                                .table_statistics = count_rows,
                                .offer_sample = offer_sample,
                                .offer_filters = offer_filters,
                                .offer_aggregates = offer_aggregates,
                                .offer_limit = offer_limit,
                                .scan = scan_table};
    return registration_add(scope, point, given->name, own);
}

int host_register_source(firesteel_scope *scope, const firesteel_source *source) {
    return scope_code(scope, register_source(scope, EXTENSION_SOURCE, source));
}

int host_register_table_function(firesteel_scope *scope, const firesteel_source *function) {
    return scope_code(scope, register_source(scope, EXTENSION_TABLE_FUNCTION, function));
}
