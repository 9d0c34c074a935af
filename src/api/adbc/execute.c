#include "api/adbc/execute.h"

#include "session/clients/parameters.h"
#include "session/substrait.h"
#include "vector/arrow/c_data.h"

typedef struct {
    Execute *execute;
    const char *sql;
    Str plan;
    Ingest ingest;
    struct ArrowSchema *schema;
    size_t row_count;
    SpecList statements;
    Arena *parsed; // holds those; may be NULL
    Spec *spec;
} Work;

static Run *run_of(const Work *work) {
    Run *run = builder_run(work->execute->builder, work->execute->bound);
    if (work->parsed)
        arena_depend_on(query_context(run->query)->arena, work->parsed);
    return run;
}

static Arena *arena_of(const Work *work) { return work->execute->builder->ctx.arena; }

// Takes the last step, which gives the caller's stream if there is one.
static firesteel_error *finish(Work *work, RunStep *step) {
    AdbcStream *out = work->execute->out;
    return out ? run_to_stream(run_of(work), step, work, out) : run_once(run_of(work), step, work);
}

// ---- Parameters

static Status read_parameters(Query *query, const Work *work, SpecLocal *out) {
    Arena *arena = query_context(query)->arena;
    TRY(query_prepare(query, work->execute->bound->spec));
    FieldList fields = list_clone(arena, query_schema(query)->fields);
    for (size_t i = 0; work->execute->binds_by_position && i < fields.count; i++)
        fields.items[i].name = "";
    *out = (SpecLocal){type_struct(arena, fields)};
    for (;;) {
        Batch batch;
        TRY(query_next(query, &batch));
        if (batch.count == 0)
            return OK;
        list_push(arena, &out->batches, batch_copy(arena, &batch));
    }
}

// With no rows of values nothing runs, but the result still has its columns.
static Status bind_parameters(Query *query, void *argument) {
    Work *work = argument;
    Arena *arena = query_context(query)->arena;
    SpecLocal rows;
    StatementShape shape;
    TRY(read_parameters(query, work, &rows));
    TRY(query_parse_bound(query, work->sql, &rows, &work->statements));
    if (work->statements.count > 0)
        return OK;
    TRY(query_foresee(query, work->sql, &shape));
    work->execute->rows_affected = shape.is_update ? 0 : -1;
    list_push(arena, &work->statements, spec_leaf(arena, SPEC_LOCAL));
    work->statements.items[0]->local.type = shape.result;
    return OK;
}

// ---- SQL and Substrait

// Counting a command's rows may read its result, which then is not the caller's.
static Status count_or_drain(Query *query, Work *work, bool is_streamed) {
    int64_t changed;
    if (!query_was_command(query) || (is_streamed && query_schema(query)->fields.count > 0))
        return is_streamed ? OK : query_drain(query);
    TRY(query_rows_changed(query, &changed));
    work->execute->rows_affected = MAX(work->execute->rows_affected, 0) + changed;
    return OK;
}

static Status run_earlier(Query *query, void *argument) {
    Work *work = argument;
    TRY(query_prepare(query, work->spec));
    return count_or_drain(query, work, false);
}

static Status run_last(Query *query, void *argument) {
    Work *work = argument;
    TRY(query_prepare(query, work->spec));
    return count_or_drain(query, work, work->execute->out);
}

static Status describe(Query *query, void *argument) {
    Work *work = argument;
    Ctx *ctx = query_context(query);
    StatementShape shape;
    if (work->execute->bound && work->spec->kind != SPEC_COMMAND) {
        TRY(query_prepare(query, work->spec));
        return query_export_schema(query, work->schema);
    }
    TRY(query_foresee(query, work->sql, &shape));
    if (!shape.is_update && shape.result->fields.count == 0)
        return raise_misuse(ctx, "The statement's columns are unknown until values are bound.");
    return arrow_export_schema(ctx, shape.result, ctx->settings->time_zone, work->schema);
}

// Takes `step` with the last statement, and runs any before it unless only a schema is wanted.
static firesteel_error *bind_and_finish(Work *work, RunStep *step) {
    if (!work->execute->bound) {
        work->spec = spec_sql(arena_of(work), work->sql);
        return finish(work, step);
    }
    Run *binding = run_of(work);
    Arena *parsed = arena_retain(query_context(binding->query)->arena);
    firesteel_error *error = run_once(binding, bind_parameters, work);
    work->parsed = parsed;
    for (size_t i = 0; !error && i < work->statements.count; i++) {
        work->spec = work->statements.items[i];
        if (i + 1 == work->statements.count)
            error = finish(work, step);
        else if (!work->schema)
            error = run_once(run_of(work), run_earlier, work);
    }
    arena_release(parsed);
    return error;
}

firesteel_error *execute_sql(Execute *execute, const char *sql) {
    return bind_and_finish(&(Work){execute, name_copy(execute->builder->ctx.arena, sql)}, run_last);
}

firesteel_error *describe_sql(Execute *execute, const char *sql, struct ArrowSchema *out) {
    return bind_and_finish(&(Work){execute, sql, .schema = out}, describe);
}

static Status run_plan(Query *query, void *argument) {
    Work *work = argument;
    TRY(query_prepare_substrait(query, work->plan));
    return work->execute->out ? OK : query_drain(query);
}

firesteel_error *execute_substrait(Execute *execute, Str plan) {
    return execute->bound ? error_of_misuse("A Substrait plan takes no parameters.")
                          : finish(&(Work){execute, .plan = plan}, run_plan);
}

// ---- Bulk ingestion

// A temporary table keeps the caller's batches. This takes them all, and checks them.
static Status take_rows(Query *query, void *argument) {
    Work *work = argument;
    TRY(query_prepare(query, work->spec));
    for (Batch batch = {.count = 1}; batch.count > 0; work->row_count += batch.count)
        TRY(query_next(query, &batch));
    return OK;
}

static Status ingest_rows(Query *query, void *argument) {
    Work *work = argument;
    TRY(query_ingest(query, &work->ingest, work->spec));
    work->execute->rows_affected = (int64_t)work->row_count;
    return work->ingest.is_temporary ? OK
                                     : query_rows_changed(query, &work->execute->rows_affected);
}

firesteel_error *execute_ingest(Execute *execute, Ingest ingest) {
    Work work = {execute, .ingest = ingest, .spec = execute->bound->spec};
    work.ingest.table = name_copy(arena_of(&work), ingest.table); // a view keeps its name
    firesteel_error *error = ingest.is_temporary ? run_once(run_of(&work), take_rows, &work) : NULL;
    return error ? error : finish(&work, ingest_rows);
}
