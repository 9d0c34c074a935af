#include "session/tables/lake.h"

#include "plan/rewrite.h"
#include "session/commands/definitions.h"
#include "sources/delta/delta.h"
#include "sources/delta/properties.h"
#include "sources/delta/protocol.h"
#include "sources/files/details.h"
#include "sources/iceberg/view.h"

#include <inttypes.h>

// Spark shows the protocol among the properties.
static void add_protocol(Ctx *ctx, const DeltaProtocol *protocol, SettingList *properties) {
    Arena *arena = ctx->arena;
    pairs_set(arena, properties, PROPERTY_READER_VERSION,
              arena_printf(arena, "%" PRId64, protocol->reader_version));
    pairs_set(arena, properties, PROPERTY_WRITER_VERSION,
              arena_printf(arena, "%" PRId64, protocol->writer_version));
    FOR_EACH (feature, protocol->writer_features)
        pairs_set(arena, properties, arena_printf(arena, PREFIX_FEATURE "%s", *feature),
                  "supported");
}

static void add_clustering(Ctx *ctx, ColumnPaths columns, SettingList *properties) {
    Text json = {ctx->arena};
    FOR_EACH (path, columns) {
        text_push(&json, path == columns.items ? '[' : ',');
        json_write_names(&json, *path);
    }
    text_push(&json, ']');
    pairs_set(ctx->arena, properties, PROPERTY_CLUSTERING,
              columns.count > 0 ? text_finish(&json) : NULL);
}

static void take_definition(Ctx *ctx, const LakeTable *lake, Table *table) {
    table->lake = lake;
    table->schema = lake->schema;
    table->comment = lake->comment;
    table->partition_columns = lake->partition_columns;
    table->properties = list_clone(ctx->arena, lake->properties);
    if (lake->format != &delta_format)
        return;
    add_protocol(ctx, delta_of(lake)->protocol, &table->properties);
    add_clustering(ctx, delta_clustering(ctx, lake), &table->properties);
}

Table *table_of_lake(Ctx *ctx, FullName name, const LakeTable *lake) {
    Table *table = NEW(ctx->arena, Table, name, .format = lake->format->name,
                       .location = lake->location, .is_external = true);
    take_definition(ctx, lake, table);
    return table;
}

Status table_open_lake(Query *query, Table *table, SettingList options) {
    const LakeFormat *format = lake_format_named(table->format);
    LakeTable *lake;
    if (table->iceberg) { // its catalog has given it its definition
        options = list_clone(query->ctx.arena, options);
        list_extend(query->ctx.arena, &options, table->options);
        TRY(iceberg_lake(&query->ctx, table->iceberg, options, &lake));
        table->lake = lake;
        table->schema = lake->schema;
        return OK;
    }
    if (!format)
        return OK;
    TRY(format->open(&query->ctx, query->environment.sources, table->location, options, &lake));
    take_definition(&query->ctx, lake, table);
    return OK;
}

bool name_is_delta_path(NameList name) {
    return name.count == 2 && lake_format_named(name.items[0]) == &delta_format &&
           strchr(name.items[1], '/');
}

Status table_at_path(Query *query, NameList name, Table **out) {
    Ctx *ctx = &query->ctx;
    *out = NULL;
    if (!name_is_delta_path(name))
        return OK;
    LakeTable *lake;
    TRY(delta_open(ctx, query->environment.sources, name.items[1], (SettingList){0}, &lake));
    if (lake->version >= 0)
        *out = table_of_lake(ctx, (FullName){delta_format.name, lake->location}, lake);
    return OK;
}

// ---- Views

static const Type *first_fields(Arena *arena, const Type *schema, size_t count) {
    count = MIN(count, schema->fields.count);
    return type_struct(arena, (FieldList){schema->fields.items, count, count});
}

// Columns that were added since stay out of sight.
static Status scan_latest(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    ScanInfo *scan = &(*slot)->scan;
    const LakeTable *old = source_lake(scan->source);
    LakeTable *latest;
    if (!old || old->is_view)
        return OK;
    TRY(lake_latest(ctx, old, &latest));
    size_t width = old->schema->fields.count;
    latest = lake_with_files(ctx->arena, latest, latest->files);
    latest->is_narrowed = latest->schema->fields.count > width;
    latest->schema = first_fields(ctx->arena, latest->schema, width);
    bool fits = type_equal(latest->schema, old->schema);
    FOR_EACH (name, latest->partition_columns)
        fits &= fields_find(ctx, old->schema->fields, *name) >= 0;
    if (!fits)
        return raise_error(
            ctx, E_DELTA_SCHEMA_CHANGE_SINCE_ANALYSIS,
            "The schema of %s has changed since a view of it was made. Make the view again.",
            scan->name);
    bool has_details = ((const FileTable *)scan->source)->has_details;
    TRY(lake_source(ctx, latest, &scan->source));
    scan->source = has_details ? source_with_details(ctx->arena, scan->source) : scan->source;
    return OK;
}

static bool reads_lake(const Plan *plan);

static bool expr_reads_lake(const Expr *expr) {
    FOR_EACH (input, expr->inputs)
        if (expr_reads_lake(*input))
            return true;
    return expr->kind == EXPR_SUBQUERY && reads_lake(expr->subquery.plan);
}

// The walker would change the plan, which other threads may be reading.
static bool reads_lake(const Plan *plan) {
    if (stack_is_low())
        return true; // and copying it will fail
    FOR_EACH (input, plan->inputs)
        if (reads_lake(*input))
            return true;
    FOR_EACH (expr, plan->exprs)
        if (expr_reads_lake(*expr))
            return true;
    return plan->kind == PLAN_SCAN && source_lake(plan->scan.source);
}

Status plan_with_latest_lakes(Ctx *ctx, const Plan *plan, const Plan **out, bool *has_any) {
    Plan *copy;
    *out = plan;
    if (!reads_lake(plan))
        return OK;
    *has_any = true;
    TRY(plan_copy(ctx, plan, &copy));
    TRY(rewrite_plan(&(Rewriter){ctx, BIT(PLAN_SCAN), .on_plan = scan_latest}, &copy));
    *out = copy;
    return OK;
}
