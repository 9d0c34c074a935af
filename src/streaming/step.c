// Turns a dataflow into the bounded plan of one batch.
#include "plan/rewrite.h"
#include "sources/files/details.h"
#include "sources/files/input_files.h"
#include "sources/lake/lake.h"
#include "streaming/dataflow.h"

// ---- Watermarks. A join holds rows back, so the operators after it get an earlier one.

static int64_t input_watermark(const Node *node, int64_t origin);

static int64_t output_watermark(const Node *node, int64_t origin) {
    if (node->watermark)
        return origin;
    return input_watermark(node, origin) - (node->stateful ? node->stateful->lag : 0);
}

static int64_t input_watermark(const Node *node, int64_t origin) {
    int64_t least = INT64_MAX;
    FOR_EACH (input, node->inputs)
        if ((*input)->has_watermark) {
            int64_t own = output_watermark(*input, origin);
            least = MIN(least, own);
        }
    return least == INT64_MAX ? 0 : MAX(least, 0);
}

bool dataflow_wakes(const Dataflow *flow, int64_t from, int64_t to) {
    FOR_EACH (node, flow->stateful)
        if ((*node)->stateful->waking == WAKES_BY_WATERMARK &&
            input_watermark(*node, to) > input_watermark(*node, from))
            return true;
    return false;
}

int64_t dataflow_next_alarm(const Dataflow *flow) {
    int64_t first = NEVER;
    FOR_EACH (node, flow->stateful) {
        const Stateful *stateful = (*node)->stateful;
        const StateEntry *entry = state_first_to_expire(stateful->stores.items[0], first);
        if (stateful->waking == WAKES_BY_CLOCK && entry)
            first = entry->expiry;
    }
    return first;
}

// ---- Plans

// The column of `scan` that stands for one of the scan that was analysed.
static Status find_column(Ctx *ctx, const Plan *analysed, Column wanted, Plan *scan, Column *out) {
    const TableSource *source = analysed->scan.source;
    ColumnList columns = analysed->scan.columns;
    size_t from_end = columns.count - (size_t)column_find(columns, wanted.id);
    if (source_is_files(source) && ((const FileTable *)source)->has_details &&
        from_end <= DETAIL_COUNT) {
        *out = scan_add_detail(ctx, scan, (FileDetail)(DETAIL_COUNT - from_end));
        return OK;
    }
    FieldList fields = scan->scan.source->schema->fields;
    ptrdiff_t index = (ptrdiff_t)(columns.count - from_end);
    if ((size_t)index >= fields.count || strcmp(fields.items[index].name, wanted.name) != 0)
        index = fields_find(ctx, fields, wanted.name);
    if (index < 0 || !type_same(fields.items[index].type, wanted.type))
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                        "The source no longer has the column `%s` of type %s. Restart the query.",
                        wanted.name, type_sql(ctx->arena, wanted.type));
    *out = scan->scan.columns.items[index];
    return OK;
}

// Reads another table in place of the one that was analysed. `meter` may be NULL.
static Status scan_instead(Ctx *ctx, const Plan *analysed, TableSource *table, Meter *meter,
                           Plan **out) {
    Plan *scan = source_plan(ctx, table, analysed->scan.name);
    ExprList values = {0};
    FOR_EACH (wanted, analysed->output) {
        Column column;
        TRY(find_column(ctx, analysed, *wanted, scan, &column));
        list_push(ctx->arena, &values, expr_column(ctx, column));
    }
    *out = plan_project(ctx, meter ? meter_plan(ctx, meter, scan, NULL) : scan, values,
                        analysed->output);
    return OK;
}

static Status read_inlet(Ctx *ctx, const Node *node, Plan **out) {
    Inlet *inlet = node->inlet;
    *out = plan_empty(ctx, node->plan->output);
    return inlet->table
               ? scan_instead(ctx, plan_input(node->plan), inlet->table, &inlet->meter, out)
               : OK;
}

static Status scan_latest_version(Rewriter *rewriter, Plan **slot) {
    const LakeTable *table = source_lake((*slot)->scan.source);
    LakeTable *latest;
    TableSource *source;
    if (!table)
        return OK;
    TRY(lake_latest(rewriter->ctx, table, &latest));
    TRY(lake_source(rewriter->ctx, latest, &source));
    return scan_instead(rewriter->ctx, *slot, source, NULL, slot);
}

// As in Spark, each batch sees the latest version of a table with a log, and the same plain files.
static Status read_static(Ctx *ctx, const Plan *plan, Plan **out) {
    Plan *copy;
    TRY(plan_copy(ctx, plan, &copy));
    TRY(rewrite_plan(&(Rewriter){ctx, BIT(PLAN_SCAN), .on_plan = scan_latest_version}, &copy));
    *out = plan_project(ctx, copy, exprs_of_columns(ctx, copy->output), plan->output);
    return OK;
}

// And so does a subquery.
static Status refresh_subqueries(Ctx *ctx, ExprList *exprs) {
    Rewriter rewriter = {ctx, BIT(PLAN_SCAN), .on_plan = scan_latest_version};
    *exprs = list_clone(ctx->arena, *exprs);
    FOR_EACH (expr, *exprs) {
        if (!expr_contains(*expr, EXPR_SUBQUERY))
            continue;
        *expr = expr_copy(ctx, *expr);
        TRY(rewrite_expr(&rewriter, expr));
    }
    return OK;
}

static Status run_stateful(const Node *node, const MicroBatch *batch, PlanList inputs, Plan **out) {
    Stateful *stateful = node->stateful;
    stateful->late_by = input_watermark(node, batch->earlier_watermark) * 1000;
    stateful->evicts_by = input_watermark(node, batch->watermark) * 1000;
    int64_t began = clock_nanoseconds();
    TRY(stateful->run(stateful, batch, inputs, out));
    stateful->counts.nanoseconds = clock_nanoseconds() - began;
    return OK;
}

// The result keeps the ids of the columns, and shares nodes and expressions with the dataflow.
static Status bound_plan(const Node *node, const MicroBatch *batch, Plan **out) {
    Ctx *ctx = batch->ctx;
    TRY(check_limits(ctx));
    if (node->inlet)
        return read_inlet(ctx, node, out);
    if (!node->streams)
        return read_static(ctx, node->plan, out);
    PlanList inputs = {RAW_ARRAY(ctx->arena, Plan *, node->inputs.count), node->inputs.count,
                       node->inputs.count};
    for (size_t i = 0; i < inputs.count; i++)
        TRY(bound_plan(node->inputs.items[i], batch, &inputs.items[i]));
    if (node->stateful)
        return run_stateful(node, batch, inputs, out);
    if (node->watermark) {
        *out =
            meter_plan(ctx, &node->watermark->meter, inputs.items[0], node->plan->exprs.items[0]);
        return OK;
    }
    // Observed rows are read twice unless they have all the columns, and would be counted twice.
    if (node->plan->kind == PLAN_TAG && node->plan->exprs.count < node->plan->output.count) {
        Batch rows;
        TRY(batch_collect(batch, inputs.items[0], &rows));
        inputs.items[0] = rows_plan(ctx, inputs.items[0]->output, rows);
    }
    *out = arena_copy(ctx->arena, node->plan, sizeof *node->plan);
    (*out)->inputs = inputs;
    return refresh_subqueries(ctx, &(*out)->exprs);
}

Status dataflow_step(Dataflow *flow, const MicroBatch *batch, Plan **out) {
    TRY(bound_plan(flow->root, batch, out));
    return plan_copy(batch->ctx, *out, out);
}
