// Fragments on their way to a worker, and outcomes and errors on their way back.
#include "cluster/coder.h"
#include "cluster/fragment.h"
#include "pyworker/process.h"
#include "storage/storage.h"

// Enums and aggregates' states travel as they are, so both sides must be the same release.
static const char format[] = "Firesteel " FIRESTEEL_VERSION " fragment 1";

// ---- Fragments

static void code_route(Coder *coder, Route *route) {
    CODE_BELOW(coder, route->kind, ROUTE_PARTITION + 1);
    CODE(coder, route->bucket_count);
    CODE(coder, route->width);
    CODE_LIST(coder, route->orders);
    FOR_EACH (order, route->orders) {
        CODE(coder, order->descending);
        CODE(coder, order->nulls_last);
    }
    CODE_AS(coder, vector, route->bounds);
    CODE(coder, route->partition_count);
    CODE(coder, route->keeps_order);
}

static void code_fragment(Coder *coder, Fragment *fragment) {
    code_plan(coder, &fragment->plan);
    CODE_LIST(coder, fragment->filters);
    FOR_EACH (filter, fragment->filters) {
        code_id(coder, &filter->column);
        code_plan(coder, &filter->keys);
    }
    CODE_AS(coder, str, fragment->write);
    CODE(coder, fragment->is_first);
    CODE(coder, fragment->partition_offset);
    code_route(coder, &fragment->target.route);
    CODE(coder, fragment->target.first_piece);
    CODE_AS(coder, name, fragment->target.folder);
}

static Status put_artifacts(Ctx *ctx, bool runs_python, Text *out) {
    PythonArtifactList artifacts = {0};
    if (runs_python && ctx->python)
        TRY(python_artifacts(ctx, &artifacts, &(const char *){0}));
    wire_put(out, artifacts.count);
    FOR_EACH (artifact, artifacts) {
        AUTO(File) file = {0};
        TRY(file_open(ctx, artifact->path, &file));
        size_t size = (size_t)file.info.size;
        wire_put_name(out, artifact->name);
        wire_put(out, size);
        TRY(file_read(ctx, &file, 0, size, text_room(out, size)));
        out->length += size;
    }
    return OK;
}

static Status take_artifacts(Wire *wire) {
    for (size_t count = wire_take(wire); count > 0; count--) {
        const char *name = wire_take_text(wire);
        Str contents = wire_take_str(wire);
        TRY(wire_check(wire));
        TRY(python_add_artifact(wire->ctx, name, contents));
    }
    return wire_check(wire);
}

Status fragment_encode(Ctx *ctx, const char *session, const Fragment *fragment, Text *out,
                       PlanList *plans) {
    Coder coder = {ctx, out};
    wire_put_name(out, format);
    wire_put_name(out, session);
    code_settings(&coder, (Settings *)ctx->settings);
    CODE(&coder, ctx->started_at);
    code_fragment(&coder, (Fragment *)fragment);
    TRY(coder_check(&coder));
    TRY(put_artifacts(ctx, coder.runs_python, out));
    uint64_t checksum = hash_bytes(text_str(out));
    text_append(out, (Str){(const char *)&checksum, sizeof checksum});
    *plans = coder.plans;
    return OK;
}

static Status open_fragment(Ctx *ctx, Str bytes, Wire *wire, const char **session) {
    size_t length = bytes.length - MIN(bytes.length, sizeof(uint64_t));
    *wire = (Wire){ctx, {bytes.data, length}};
    const char *found = wire_take_text(wire);
    TRY(wire_check(wire));
    if (strcmp(found, format) != 0)
        return raise_as(
            ctx, EXCEPTION_SPARK, E_UNNAMED,
            "The driver sent '%s', but this worker reads '%s'. Install the same release "
            "on every node.",
            found, format);
    wire_require(wire, hash_bytes((Str){bytes.data, length}) == load_64(bytes.data + length));
    *session = wire_take_text(wire);
    return wire_check(wire);
}

Status fragment_session(Ctx *ctx, Str bytes, const char **out) {
    return open_fragment(ctx, bytes, &(Wire){0}, out);
}

// ---- Outcomes

static void outcome_encode(const Outcome *outcome, PlanList plans, Text *out) {
    Map numbers = {out->arena};
    for (size_t i = 0; i < plans.count; i++)
        *map_slot_id(&numbers, (uintptr_t)plans.items[i]) = (void *)(uintptr_t)i;
    shuffle_output_encode(&outcome->output, out);
    wire_put_str(out, outcome->report);
    wire_put(out, outcome->measurements.count);
    FOR_EACH (measurement, outcome->measurements) {
        wire_put(out, (uintptr_t)map_get_id(&numbers, (uintptr_t)measurement->plan));
        wire_put(out, measurement->rows);
        wire_put(out, measurement->bytes);
        wire_put(out, measurement->spilled);
        wire_put(out, measurement->nanoseconds);
    }
}

Status outcome_decode(Ctx *ctx, Str bytes, PlanList plans, Outcome *out) {
    Wire wire = {ctx, bytes};
    *out = (Outcome){shuffle_output_decode(&wire)};
    Str report = wire_take_str(&wire);
    out->report = (Str){str_copy(ctx->arena, report), report.length};
    for (size_t count = wire_take_count(&wire); count > 0 && !wire.is_damaged; count--) {
        Measurement measurement = {plans.items[wire_take_below(&wire, plans.count)]};
        measurement.rows = wire_take(&wire);
        measurement.bytes = wire_take(&wire);
        measurement.spilled = wire_take(&wire);
        measurement.nanoseconds = wire_take(&wire);
        list_push(ctx->arena, &out->measurements, measurement);
    }
    return wire_check(&wire);
}

Status fragment_serve(Ctx *ctx, Workplace workplace, Str bytes, Text *out) {
    Wire wire;
    TRY(open_fragment(ctx, bytes, &wire, &(const char *){0}));
    Coder coder = {ctx, .in = &wire, .sources = workplace.sources, .pieces = workplace.pieces};
    Settings *settings = NEW_ARRAY(ctx->arena, Settings, 1);
    code_settings(&coder, settings);
    CODE(&coder, ctx->started_at);
    TRY(coder_check(&coder));
    ctx->settings = settings;
    Fragment fragment = {0};
    code_fragment(&coder, &fragment);
    TRY(coder_check(&coder));
    TRY(take_artifacts(&wire));

    Job *job = job_new(ctx, workplace.threads, true);
    Outcome outcome;
    Status status = fragment_run(job, &fragment, workplace.pieces, &outcome);
    if (status == OK)
        outcome_encode(&outcome, coder.plans, out);
    else
        ctx->error = job_context(job)->error;
    job_free(job);
    return status;
}

// ---- Errors

void error_encode(const Error *error, Text *out) {
    wire_put_name(out, condition_name(error->condition, (char[CONDITION_NAME_SIZE]){0}));
    wire_put(out, error->exception);
    wire_put_name(out, error->message);
    wire_put_name(out, error->origin.text);
    wire_put(out, error->origin.start);
    wire_put(out, error->origin.length);
}

Status raise_encoded(Ctx *ctx, Str bytes) {
    Wire wire = {ctx, bytes};
    Condition condition = condition_find(wire_take_name(&wire));
    Exception exception = (Exception)wire_take_below(&wire, EXCEPTION_UPGRADE + 1);
    const char *message = wire_take_text(&wire);
    Origin origin = {wire_take_name(&wire)};
    size_t end = origin.text ? strlen(origin.text) + 1 : UINT32_MAX;
    origin.start = (uint32_t)wire_take_below(&wire, end);
    origin.length = (uint32_t)wire_take_below(&wire, end - origin.start);
    TRY(wire_check(&wire));
    error_set_as(ctx, exception, condition, "%s", message);
    return error_locate(ctx, origin);
}
