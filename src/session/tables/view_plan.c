#include "session/tables/view_plan.h"

#include "eval/bind.h"
#include "functions/math/generators.h"
#include "functions/registry.h"
#include "plan/rewrite.h"
#include "session/tables/lake.h"
#include "session/tables/tables.h"
#include "sources/files/details.h"
#include "sources/files/input_files.h"
#include "sources/formats.h"

// A source with other columns is of no use to the plan, which then keeps its files.
static void replace_files(Ctx *ctx, ScanInfo *scan, TableSource *source) {
    if (((const FileTable *)scan->source)->has_details)
        source = source_with_details(ctx->arena, source);
    if (type_equal(source->schema, scan->source->schema))
        scan->source = source;
}

// ---- Tables

typedef struct {
    Query *query;
    const TempView *view;
} Use;

static const Type *first_fields(Arena *arena, const Type *schema, size_t count) {
    count = MIN(count, schema->fields.count);
    return type_struct(arena, (FieldList){schema->fields.items, count, count});
}

// Columns that were added since stay out of sight.
static Status reopen_lake(Ctx *ctx, const ScanInfo *scan, TableSource **out) {
    const LakeTable *old = source_lake(scan->source);
    LakeTable *latest;
    if (old->is_view)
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
    return lake_source(ctx, latest, out);
}

static Status reopen_table(Ctx *ctx, const Use *use, const ScanInfo *scan, TableSource **out) {
    FOR_EACH (read, use->view->tables_read) {
        Table *table;
        if (strcmp(full_name_dotted(ctx, (*read)->name), scan->name) != 0)
            continue;
        TRY(table_find(ctx, query_catalog(use->query), (*read)->name, &table));
        bool has_files = table && !table_is_view(table) && format_is_files(table->format);
        return has_files ? table_open_files(use->query, table, out) : OK;
    }
    return OK;
}

static Status scan_current(Rewriter *rewriter, Plan **slot) {
    Ctx *ctx = rewriter->ctx;
    const Use *use = rewriter->state;
    ScanInfo *scan = &(*slot)->scan;
    TableSource *source = NULL;
    if (source_lake(scan->source)) {
        use->query->reads.is_fleeting = true;
        TRY(reopen_lake(ctx, scan, &source));
    } else if (source_is_files(scan->source)) {
        TRY(reopen_table(ctx, use, scan, &source));
    }
    if (source)
        replace_files(ctx, scan, source);
    return OK;
}

static bool scans_lake(const Plan *plan) {
    return plan->kind == PLAN_SCAN && source_lake(plan->scan.source);
}

Status view_current_plan(Query *query, const TempView *view, const Plan **out) {
    Ctx *ctx = &query->ctx;
    Plan *copy;
    *out = view->plan;
    if (view->tables_read.count == 0 && !plan_may_have(view->plan, scans_lake))
        return OK;
    TRY(plan_copy(ctx, view->plan, &copy));
    TRY(rewrite_plan(
        &(Rewriter){ctx, BIT(PLAN_SCAN), .on_plan = scan_current, .state = &(Use){query, view}},
        &copy));
    *out = copy;
    return OK;
}

// ---- Paths

static Status relist_paths(Rewriter *rewriter, Plan **slot) {
    ScanInfo *scan = &(*slot)->scan;
    const FileTable *old = (const FileTable *)scan->source;
    if (!source_is_files(scan->source) || !old->opened_with)
        return OK;
    TableSource *source;
    TRY(source_open(rewriter->ctx, old->cache, old->opened_with, &source));
    replace_files(rewriter->ctx, scan, source);
    return scan->source != &old->source
               ? OK
               : raise_error(rewriter->ctx, E_INCOMPATIBLE_VIEW_SCHEMA_CHANGE,
                             "The files of %s now have other columns. Make the view again.",
                             scan->name);
}

Status plan_with_paths_relisted(Ctx *ctx, const Plan *plan, Plan **out) {
    TRY(plan_copy(ctx, plan, out));
    return rewrite_plan(&(Rewriter){ctx, BIT(PLAN_SCAN), .on_plan = relist_paths}, out);
}

// ---- Seeds

static bool lacks_seed(const Ctx *ctx, const Expr *expr) {
    if (expr->kind != EXPR_CALL ||
        (expr->call.function->flags & (NONDETERMINISTIC | READS_POSITION)) != NONDETERMINISTIC)
        return false;
    FunctionList overloads = registry_find(ctx->functions, expr->call.name);
    FOR_EACH (overload, overloads)
        if ((*overload)->flags & READS_POSITION)
            return overloads.items[0] == expr->call.function;
    return false;
}

static Status add_seed(Rewriter *rewriter, Expr **slot) {
    Ctx *ctx = rewriter->ctx;
    const Expr *call = *slot;
    if (!lacks_seed(ctx, call))
        return OK;
    ExprList arguments = list_clone(ctx->arena, call->inputs);
    list_push(ctx->arena, &arguments, expr_integer(ctx, &type_bigint, random_seed()));
    TRY(bind_call(ctx, call->call.name, arguments, slot));
    *slot = bind_implicit_cast(ctx, *slot, call->type); // `uniform` has widened its arguments
    return OK;
}

Status plan_fix_seeds(Ctx *ctx, Plan **plan) {
    return rewrite_plan(&(Rewriter){ctx, .on_expr = add_seed}, plan);
}
