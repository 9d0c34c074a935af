// The text of EXPLAIN.
#include "base/thread.h"
#include "plan/print.h"
#include "session/state.h"

static void add_heading(Text *out, const char *title) {
    text_printf(out, "%s== %s ==\n", out->length > 0 ? "\n" : "", title);
}

static Status explain_analysis(Ctx *ctx, const Plan *plan, Text *out) {
    add_heading(out, "Analyzed Logical Plan");
    FOR_EACH (column, plan->output)
        text_printf(out, "%s%s: %s", column == plan->output.items ? "" : ", ", column->name,
                    type_name(ctx->arena, column->type));
    text_push(out, '\n');
    return plan_print(ctx, out, plan);
}

// Takes the statement to `goal`, under a heading if its rules are being traced.
static Status explain_rules(Query *query, Statement *statement, StatementStage goal,
                            const char *title) {
    if (statement->trace)
        add_heading(statement->trace, title);
    return statement_advance(query, statement, goal);
}

static Status explain_run(Query *query, Statement *statement, Text *out) {
    int64_t start = clock_nanoseconds();
    size_t rows = 0;
    Batch batch;
    TRY(statement_advance(query, statement, STAGE_RUNNING));
    do {
        TRY(statement_next(statement, &batch));
        rows += batch.count;
    } while (batch.count > 0);
    double milliseconds = (double)(clock_nanoseconds() - start) / 1e6;
    TRY(operator_print(&query->ctx, out, statement->physical, true));
    TRY(cluster_explain(&query->ctx, engine_cluster(query->session->engine), statement->physical,
                        out));
    text_printf(out, "\n%zu row%s in %.1f ms\n", rows, rows == 1 ? "" : "s", milliseconds);
    return OK;
}

Status explain_plan(Query *query, const Plan *plan, ExplainMode mode, Text *out) {
    Ctx *ctx = &query->ctx;
    AUTO(Statement)
    statement = {.stage = STAGE_ANALYZED,
                 .trace = mode == EXPLAIN_VERBOSE ? out : NULL,
                 .shows_stages = true,
                 .is_explained = mode != EXPLAIN_ANALYZE};
    TRY(plan_copy(ctx, plan, &statement.plan));
    if (mode == EXPLAIN_EXTENDED || mode == EXPLAIN_VERBOSE)
        TRY(explain_analysis(ctx, statement.plan, out));

    TRY(explain_rules(query, &statement, STAGE_OPTIMIZED, "Logical Rules"));
    add_heading(out, "Optimized Logical Plan");
    TRY(plan_print(ctx, out, statement.plan));

    TRY(explain_rules(query, &statement, STAGE_PLANNED, "Physical Rules"));
    add_heading(out, "Physical Plan");
    if (mode == EXPLAIN_ANALYZE)
        return explain_run(query, &statement, out);
    TRY(operator_print(ctx, out, statement.physical, false));
    return cluster_explain(ctx, engine_cluster(query->session->engine), statement.physical, out);
}
