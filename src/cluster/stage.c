// Runs the tasks of one stage, and waits for them all.
#include "cluster/driver.h"
#include "plan/print.h"
#include "sources/codec.h"

#include <inttypes.h>

typedef struct {
    Driver *driver;
    const Branch *branch;
    Fragment *fragments;
    Outcome *outcomes;
    int64_t began;
} Run;

static Run run_new(Driver *driver, const Branch *branch) {
    Arena *arena = driver->ctx->arena;
    size_t count = branch->tasks.count;
    Run run = {driver, branch, NEW_ARRAY(arena, Fragment, count), NEW_ARRAY(arena, Outcome, count),
               clock_nanoseconds()};
    for (size_t i = 0; i < count; i++)
        run.fragments[i] =
            (Fragment){plan_with_output(driver->ctx, branch->tasks.items[i], branch->output),
                       branch->filters, .is_first = i == 0};
    driver->stage_count++;
    return run;
}

static void add_measurements(Driver *driver, MeasurementList measurements) {
    FOR_EACH (measurement, measurements) {
        Operator *owner = map_get_id(&driver->owners, (uintptr_t)measurement->plan);
        if (!owner)
            continue;
        owner->metrics.rows += measurement->rows;
        owner->metrics.bytes += measurement->bytes;
        owner->metrics.spilled += measurement->spilled;
        owner->metrics.nanoseconds += measurement->nanoseconds;
    }
}

// ---- Tasks

static Status submit(Driver *driver, Arena *scratch, const Fragment *fragment, PlanList *plans) {
    Text bytes = {scratch};
    TRY(fragment_encode(driver->ctx, driver->session, fragment, &bytes, plans));
    Assignment task = {text_str(&bytes), .first_piece = fragment->target.first_piece,
                       .piece_count = driver->folder ? 0 : fragment->target.route.bucket_count};
    FOR_EACH (plan, *plans) {
        const ShuffleRead *read =
            (*plan)->kind == PLAN_SCAN ? shuffle_read_of((*plan)->scan.source) : NULL;
        for (size_t i = 0; read && !driver->folder && i < read->pieces.count; i++)
            list_push(scratch, &task.inputs, read->pieces.items[i].id);
    }
    driver->task_count++;
    return driver->runner->submit(driver->ctx, driver->runner, &task);
}

static Status run_remotely(Run *run, Arena *scratch, size_t first, size_t end) {
    Driver *driver = run->driver;
    Ctx *ctx = driver->ctx;
    uint64_t first_number = driver->task_count;
    PlanList *plans = NEW_ARRAY(ctx->arena, PlanList, end - first);
    driver->progress->morsels += end - first;
    for (size_t i = first; i < end; i++) {
        TRY(submit(driver, scratch, &run->fragments[i], &plans[i - first]));
        arena_reset(scratch);
    }
    for (size_t left = end - first; left > 0; left--) {
        uint64_t task;
        Str bytes;
        if (*job_stopping(driver->job))
            return raise_error(ctx, E_OPERATION_CANCELED, "The operation was canceled.");
        TRY(driver->runner->wait(ctx, driver->runner, scratch, &task, &bytes));
        task -= first_number;
        TRY(wire_check(&(Wire){ctx, .is_damaged = task >= end - first}));
        TRY(outcome_decode(ctx, bytes, plans[task], &run->outcomes[first + task]));
        add_measurements(driver, run->outcomes[first + task].measurements);
        driver->progress->morsels_done++;
        arena_reset(scratch);
    }
    return OK;
}

static Status run_tasks(Run *run, size_t first, size_t end) {
    Driver *driver = run->driver;
    if (run->branch->obstacle) {
        TRY(fragment_run(driver->job, run->fragments, &driver->runner->pieces, run->outcomes));
        add_measurements(driver, run->outcomes->measurements);
        return OK;
    }
    Arena *scratch = arena_create(driver->ctx->pool);
    Status status = run_remotely(run, scratch, first, end);
    arena_release(scratch);
    return status;
}

// A small exchange stays, since a task that reads one may be copied into others.
static Status forget_inputs(Driver *driver, const Branch *branch) {
    FOR_EACH (read, branch->exchanges) {
        const Exchange *exchange = *read;
        if (!exchange->is_held && exchange->size > SMALL_EXCHANGE_BYTES)
            TRY(driver->runner->forget(driver->ctx, driver->runner, exchange->first_piece,
                                       exchange->source.tasks.count * exchange->bucket_count));
    }
    return OK;
}

// ---- The text

static Status describe_stage(const Run *run, const char *destination, const Exchange *exchange) {
    Driver *driver = run->driver;
    const Branch *branch = run->branch;
    Text *out = driver->text;
    if (!out)
        return OK;
    text_printf(out, "%sStage %zu: ", driver->stage_count > 1 ? "\n" : "", driver->stage_count);
    if (branch->obstacle)
        text_printf(out, "on the driver, because of %s", branch->obstacle);
    else
        text_printf(out, "%zu task%s", branch->tasks.count, branch->tasks.count == 1 ? "" : "s");
    text_printf(out, "; %s", destination);
    if (branch->filters.count > 0)
        text_printf(out, "; %zu run-time filter%s from later stages", branch->filters.count,
                    branch->filters.count == 1 ? "" : "s");
    if (driver->job) {
        uint64_t stored = 0;
        for (size_t i = 0; i < branch->tasks.count; i++)
            FOR_EACH (piece, run->outcomes[i].output.pieces)
                stored += piece->stored_size;
        text_printf(out, " (time=%.3fms", (double)(clock_nanoseconds() - run->began) / 1e6);
        if (exchange)
            text_printf(out, " rows=%.0f bytes=%.0f compressed=%" PRIu64, exchange->rows,
                        exchange->size, stored);
        text_push(out, ')');
    }
    text_push(out, '\n');
    Operator *root;
    TRY(plan_physically(driver->ctx, run->fragments->plan, NULL, &root));
    return operator_print(driver->ctx, out, root, false);
}

static const char *describe_route(Ctx *ctx, Spreading spreading) {
    static const char *const ways[] = {
        [ROUTE_HASH] = "hash", [ROUTE_RANGE] = "range", [ROUTE_PARTITION] = "partition"};
    if (spreading.kind == ROUTE_WHOLE)
        return spreading.keys.count > 0 ? "kept whole and sampled" : "kept whole";
    Text text = {ctx->arena};
    text_printf(&text, "into %zu buckets by %s", spreading.bucket_count, ways[spreading.kind]);
    if (spreading.keys.count > 0) {
        text_add(&text, " [");
        expr_print_list(ctx, &text, spreading.keys);
        text_push(&text, ']');
    }
    return text_finish(&text);
}

// ---- Stages that end in a shuffle

static void route_fragments(Run *run, Spreading spreading, Exchange *exchange) {
    Driver *driver = run->driver;
    Ctx *ctx = driver->ctx;
    Route *route = &exchange->route;
    *route = (Route){spreading.kind,
                     exchange->bucket_count,
                     run->branch->output.count,
                     .bounds = spreading.bounds,
                     .partition_count = run->branch->partition_count,
                     .keeps_order = !spreading.ignores_order};
    ExprList keys = {0};
    ColumnList columns = {0};
    FOR_EACH (key, spreading.keys) {
        bool is_sorted = (*key)->kind == EXPR_SORT_KEY;
        Expr *value = is_sorted ? expr_input(*key, 0) : *key;
        list_push(ctx->arena, &route->orders, is_sorted ? (*key)->order : (SortOrder){0});
        list_push(ctx->arena, &keys, value);
        list_push(ctx->arena, &columns, column_new("key", value->type, true));
    }
    for (size_t i = 0; i < run->branch->tasks.count; i++) {
        Fragment *fragment = &run->fragments[i];
        if (keys.count > 0)
            fragment->plan = plan_append(ctx, fragment->plan, keys, columns);
        fragment->target = (ShuffleTarget){*route, driver->piece_count, driver->folder};
        driver->piece_count += exchange->bucket_count;
    }
}

static void imagine_outputs(Run *run, size_t bucket_count) {
    const Branch *branch = run->branch;
    double rows = branch->rows / (double)(branch->tasks.count * bucket_count) + 1;
    Piece piece = {.rows = (uint64_t)MIN(rows, 1e15),
                   .size = (uint64_t)MIN(size_of_rows(branch->output, rows), 1e18)};
    for (size_t i = 0; i < branch->tasks.count; i++) {
        run->outcomes[i].output.partition_end = MAX(branch->partition_count, branch->tasks.count);
        for (size_t j = 0; j < bucket_count; j++)
            list_push(run->driver->ctx->arena, &run->outcomes[i].output.pieces, piece);
    }
}

static Status add_outputs(Run *run, size_t first, size_t end, Exchange *exchange) {
    for (size_t i = first; i < end; i++) {
        ShuffleOutput *output = &exchange->outputs[i];
        *output = run->outcomes[i].output;
        TRY(wire_check(&(Wire){run->driver->ctx,
                               .is_damaged = output->pieces.count != exchange->bucket_count}));
        FOR_EACH (piece, output->pieces) {
            exchange->rows += (double)piece->rows;
            exchange->size += (double)piece->size;
            if (!run->branch->may_differ)
                piece->attempt = 0;
        }
    }
    return OK;
}

Status stage_spread(Driver *driver, const Branch *branch, Spreading spreading, Exchange **out) {
    Arena *arena = driver->ctx->arena;
    size_t count = branch->tasks.count;
    Run run = run_new(driver, branch);
    Exchange *exchange = *out =
        NEW(arena, Exchange, *branch, driver->stage_count, MAX(spreading.bucket_count, 1),
            .outputs = NEW_ARRAY(arena, ShuffleOutput, count), .first_piece = driver->piece_count);
    route_fragments(&run, spreading, exchange);
    if (!driver->job)
        imagine_outputs(&run, exchange->bucket_count);
    // Under a limit the tasks run in growing waves, as the first may well be enough.
    double enough = spreading.enough_rows > 0 ? (double)spreading.enough_rows : INFINITY;
    for (size_t first = 0, end; first < count && exchange->rows < enough; first = end) {
        end = spreading.enough_rows > 0 ? MIN(4 * first + 1, count) : count;
        if (driver->job)
            TRY(run_tasks(&run, first, end));
        TRY(add_outputs(&run, first, end, exchange));
    }
    if (driver->job)
        TRY(forget_inputs(driver, branch));
    return describe_stage(&run, driver->text ? describe_route(driver->ctx, spreading) : NULL,
                          exchange);
}

// ---- Last stages

Status stage_write(Driver *driver, const Branch *branch, const WriteInfo *write) {
    Ctx *ctx = driver->ctx;
    Run run = run_new(driver, branch);
    if (driver->job) {
        Text encoded = {ctx->arena};
        StrList reports = {0};
        TRY(write->codec->encode(ctx, write->sink.shared, &encoded));
        for (size_t i = 0; i < branch->tasks.count; i++) {
            run.fragments[i].write = text_str(&encoded);
            run.fragments[i].partition_offset =
                branch->numbering == NUMBERING_NONE ? (uint32_t)i : 0;
        }
        TRY(run_tasks(&run, 0, branch->tasks.count));
        for (size_t i = 0; i < branch->tasks.count; i++)
            list_push(ctx->arena, &reports, run.outcomes[i].report);
        TRY(write->codec->commit(ctx, write->sink.shared, reports));
    }
    return describe_stage(&run, arena_printf(ctx->arena, "written as %s", write->description),
                          NULL);
}

Status stage_deliver(Driver *driver, const Branch *branch, Stage *into) {
    Run run = run_new(driver, branch);
    MeasurementList measurements = {0};
    if (driver->job)
        TRY(fragment_run_into(driver->job, run.fragments, into, &measurements));
    add_measurements(driver, measurements);
    return describe_stage(&run, "to the client", NULL);
}
