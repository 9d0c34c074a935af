// Queries, and the funnel that every statement goes through.
#include "base/log.h"
#include "base/secrets.h"
#include "base/thread.h"
#include "optimizer/optimizer.h"
#include "session/commands/command.h"
#include "session/deadline.h"
#include "session/reuse/recent.h"
#include "sources/write/writer.h"
#include "sql/parser.h"

#include <stdlib.h>

Status statement_advance(Query *query, Statement *statement, StatementStage goal) {
    Ctx *ctx = &query->ctx;
    const Spec *spec = statement->spec;
    for (; statement->stage < goal; statement->stage++) {
        switch (statement->stage) {
        case STAGE_WRITTEN:
            if (spec->kind == SPEC_SQL) {
                Spec *parsed;
                log_message(ctx->settings, LOG_DEBUG, "%s",
                            sql_without_secrets(ctx->arena, spec->text));
                TRY(sql_parse_statement(ctx, spec->text, spec->exprs, &parsed));
                parsed->plan_id = spec->plan_id;
                parsed->digest = spec->digest;
                statement->spec = spec = parsed;
            }
            break;
        case STAGE_PARSED:
            if (spec->kind == SPEC_COMMAND)
                TRY(command_run(query, spec, &statement->plan));
            else
                TRY(analyze_relation(ctx, &query->environment, spec, &statement->plan));
            break;
        case STAGE_ANALYZED:
            TRY(query_resolve_tags(query, !statement->is_explained, &statement->plan));
            TRY(optimize(ctx, &statement->plan, statement->trace));
            break;
        case STAGE_OPTIMIZED:
            TRY(plan_physically(ctx, statement->plan, statement->trace, &statement->physical));
            TRY(cluster_plan(ctx, engine_cluster(query->session->engine), statement->shows_stages,
                             &statement->physical));
            break;
        case STAGE_PLANNED:
            statement->tracker = query->tracker;
            tracker_begin_plan(query, statement->physical);
            TRY(execution_start(ctx, query->session->engine->threads, statement->physical, true,
                                &statement->execution));
            break;
        case STAGE_RUNNING: break;
        }
    }
    return OK;
}

Status statement_next(Statement *statement, Batch *out) {
    tracker_wait(statement->tracker, statement->execution);
    return execution_next(statement->execution, out);
}

void Statement_cleanup(Statement *statement) {
    if (statement->execution)
        execution_free(statement->execution);
    if (statement->tracker)
        tracker_end_plan(statement->tracker, statement->physical);
}

Query *query_new(Session *session) {
    Engine *engine = session->engine;
    session_retain(session);
    janitor_work_began(engine->janitor);
    // The query itself stays out of its arena, which a view may keep for much longer.
    Query *query = heap_allocate(sizeof *query);
    query->session = session;
    query->own_tracker.activity = engine->activity;
    query->tracker = &query->own_tracker;
    query->stamp = recent_stamp(session);
    query->ctx.arena = arena_create(engine->pool);
    query->ctx.pool = engine->pool;
    query->ctx.settings = session_settings(session, query->ctx.arena);
    query->ctx.functions = engine->functions;
    query->ctx.extensions = engine->extensions;
    query->ctx.states = session->states;
    query->ctx.warnings = session->warnings;
    query->ctx.python = session->python;
    query->ctx.canceled = &query->canceled;
    query->ctx.started_at = clock_epoch_microseconds();
    query->deadline =
        deadline_new(setting_integer(&query->ctx, "firesteel.query.timeout"), &query->canceled);
    query->environment = environment_of(query);
    return query;
}

void query_free(Query *query) {
    deadline_free(query->deadline);
    Statement_cleanup(&query->statement);
    tracker_close(query);
    arena_release(query->ctx.arena);
    recent_drop_stale(query->session);
    janitor_work_ended(query->session->engine->janitor);
    session_release(query->session);
    free(query);
}

Ctx *query_context(Query *query) { return &query->ctx; }

void query_cancel(Query *query) { atomic_store(&query->canceled, true); }

// To the engine, running out of time looks like any other cancellation.
static Status name_cause(Query *query, Status status) {
    Ctx *ctx = &query->ctx;
    if (status == OK || !deadline_has_passed(query->deadline) ||
        ctx->error.condition != E_OPERATION_CANCELED)
        return status;
    return raise_error(ctx, E_OPERATION_CANCELED,
                       "The query was stopped after the %s of firesteel.query.timeout.",
                       setting_text(ctx, "firesteel.query.timeout"));
}

static Status conclude_if_failed(Query *query, Status status) {
    if (name_cause(query, status) != OK)
        query_conclude(query, FAILED);
    return status;
}

Status query_prepare(Query *query, const Spec *spec) {
    Statement_cleanup(&query->statement);
    query->statement = (Statement){.spec = spec};
    tracker_describe(query, spec);
    TRY(conclude_if_failed(query, statement_advance(query, &query->statement, STAGE_ANALYZED)));
    query->schema = plan_schema(&query->ctx, query->statement.plan);
    if (query_was_command(query) && query->statement.plan->kind == PLAN_VALUES)
        query_conclude(query, OK);
    return OK;
}

Status query_prepare_schema(Query *query, const Spec *spec, size_t borrowed) {
    Statement parsed = {.spec = spec};
    TRY(name_cause(query, statement_advance(query, &parsed, STAGE_PARSED)));
    if (parsed.spec->kind == SPEC_COMMAND)
        return query_prepare(query, parsed.spec);
    return name_cause(query, recent_schema(query, parsed.spec, borrowed, &query->schema));
}

bool query_was_command(const Query *query) { return query->statement.spec->kind == SPEC_COMMAND; }

const Type *query_schema(const Query *query) { return query->schema; }

Status query_explain(Query *query, ExplainMode mode, const char **out) {
    Text text = {query->ctx.arena};
    TRY(explain_plan(query, query->statement.plan, mode, &text));
    *out = text_finish(&text);
    return OK;
}

Status query_next(Query *query, Batch *out) {
    TRY(conclude_if_failed(query, statement_advance(query, &query->statement, STAGE_RUNNING)));
    TRY(conclude_if_failed(query, statement_next(&query->statement, out)));
    query->tracker->record->rows_returned += out->count;
    if (out->count == 0)
        query_conclude(query, OK);
    return OK;
}

Status query_drain(Query *query) {
    for (Batch batch = {.count = 1}; batch.count > 0;)
        TRY(query_next(query, &batch));
    return OK;
}

Arena *query_batch_arena(const Query *query) {
    return execution_batch_arena(query->statement.execution);
}

static Status collect_rows(Query *query, Plan *plan, Batch *out) {
    Arena *arena = query->ctx.arena;
    Batch all = batch_new(arena, plan->output.count, 0, NULL);
    Vector **columns = RAW_ARRAY(arena, Vector *, all.width);
    for (size_t i = 0; i < all.width; i++)
        all.columns[i] = columns[i] = vector_new(arena, plan->output.items[i].type, 0);

    AUTO(Statement) statement = {.stage = STAGE_ANALYZED, .plan = plan};
    TRY(statement_advance(query, &statement, STAGE_RUNNING));
    for (;;) {
        Batch batch;
        TRY(check_limits(&query->ctx));
        TRY(statement_next(&statement, &batch));
        if (batch.count == 0)
            break;
        for (size_t i = 0; i < all.width; i++)
            vector_append_range(arena, columns[i], batch.columns[i], 0, batch.count);
        all.count += batch.count;
    }
    *out = all;
    return OK;
}

// Whoever hears that a write failed finds none of its files.
Status query_collect(Query *query, Plan *plan, Batch *out) {
    Sink sink = plan->kind == PLAN_WRITE ? plan->write.sink : (Sink){0};
    if (collect_rows(query, plan, out) == OK)
        return OK;
    write_discard(&query->ctx, sink);
    return FAILED;
}

Status query_keep_rows(Query *query, Plan *plan, bool on_disk, KeptRows **out) {
    *out = kept_rows_new(&query->ctx, on_disk, &plan);
    TRY(query_collect(query, plan, &(Batch){0}));
    kept_rows_seal(*out);
    return OK;
}
