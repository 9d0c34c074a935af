#include "streaming/stream.h"

#include "base/uuid.h"

Status stream_open(Stream *stream, const char *checkpoint) {
    Ctx *ctx = stream->ctx;
    StreamPosition *position = &stream->position;
    position->query_id = uuid_new(ctx->arena);
    if (checkpoint)
        TRY(checkpoint_open(ctx, checkpoint, stream->flow, position, &stream->checkpoint));
    if (stream->sink->check_resume)
        TRY(stream->sink->check_resume(stream->sink, ctx, position->batch, position->is_planned));
    return checkpoint ? checkpoint_begin(ctx, stream->checkpoint) : OK;
}

// The nanoseconds since it was last called.
static int64_t lap(int64_t *since) {
    int64_t before = *since;
    *since = clock_nanoseconds();
    return *since - before;
}

// ---- Planning

static Status choose_origins(Stream *stream, const MicroBatch *batch) {
    FOR_EACH (inlet, stream->flow->inlets) {
        StreamSource *source = (*inlet)->source;
        const char *origin = NULL;
        if (source->ops->choose_origin)
            TRY(source->ops->choose_origin(source, batch, &origin));
        source->origin = name_copy(stream->ctx->arena, origin);
    }
    stream->position.has_origins = true;
    return stream->checkpoint ? checkpoint_write_origins(batch->ctx, stream->checkpoint) : OK;
}

static Status find_ranges(Stream *stream, const MicroBatch *batch) {
    bool fixes_ends = stream->trigger == TRIGGER_AVAILABLE_NOW && !stream->has_fixed_ends;
    stream->has_fixed_ends = true;
    FOR_EACH (inlet, stream->flow->inlets) {
        StreamSource *source = (*inlet)->source;
        Range *range = &(*inlet)->range;
        *range = (Range){name_copy(batch->ctx->arena, (*inlet)->offset)};
        if (fixes_ends && source->ops->fix_end)
            TRY(source->ops->fix_end(source, batch, range->start));
        TRY(source->ops->advance(source, batch, stream->trigger == TRIGGER_ONCE, range));
        range->end = range->end ? range->end : range->start;
    }
    return OK;
}

static bool range_is_empty(Range range) {
    return !range.end || (range.start && strcmp(range.start, range.end) == 0);
}

bool stream_has_new_rows(const Stream *stream) {
    FOR_EACH (inlet, stream->flow->inlets)
        if (!range_is_empty((*inlet)->range))
            return true;
    return false;
}

static void reset_counts(Stream *stream) {
    meter_reset(&stream->output);
    FOR_EACH (inlet, stream->flow->inlets)
        meter_reset(&(*inlet)->meter);
    FOR_EACH (watermark, stream->flow->watermarks)
        meter_reset(&(*watermark)->meter);
    FOR_EACH (node, stream->flow->stateful)
        (*node)->stateful->counts = (StatefulCounts){0};
}

Status stream_plan_batch(Stream *stream, MicroBatch *batch, bool *has_work) {
    Ctx *ctx = batch->ctx;
    StreamPosition *position = &stream->position;
    int64_t clock = clock_nanoseconds();
    stream->timings = (Timings){clock};
    reset_counts(stream);
    batch->query_id = position->query_id;
    batch->id = position->batch;
    batch->watermark = position->watermark;
    batch->earlier_watermark = position->earlier_watermark;
    *has_work = position->is_planned;
    if (position->is_planned) {
        batch->time = position->time;
        return OK;
    }
    if (!position->has_origins)
        TRY(choose_origins(stream, batch));
    TRY(find_ranges(stream, batch));
    stream->timings.latest_offset = lap(&clock);
    bool wakes = position->owes_batch || dataflow_next_alarm(stream->flow) < batch->time;
    *has_work = stream_has_new_rows(stream) ||
                (wakes && setting_flag(ctx, "spark.sql.streaming.noDataMicroBatches.enabled"));
    position->time = batch->time;
    if (*has_work && stream->checkpoint)
        TRY(checkpoint_write_ahead(ctx, stream->checkpoint));
    stream->timings.write_ahead = lap(&clock);
    return OK;
}

// ---- Running

static int64_t next_watermark(const Stream *stream) {
    bool takes_least =
        strcmp(setting_text(stream->ctx, "spark.sql.streaming.multipleWatermarkPolicy"), "min") ==
        0;
    int64_t chosen = 0;
    FOR_EACH (each, stream->flow->watermarks) {
        Watermark *watermark = *each;
        if (watermark->meter.time_count > 0)
            watermark->value = MAX(watermark->value, watermark->meter.latest - watermark->delay);
        if (each == stream->flow->watermarks.items || (watermark->value < chosen) == takes_least)
            chosen = watermark->value;
    }
    return MAX(chosen, stream->position.watermark);
}

static Status commit(Stream *stream, const MicroBatch *batch) {
    StreamPosition *position = &stream->position;
    position->watermark = next_watermark(stream);
    position->earlier_watermark = batch->watermark;
    position->owes_batch = stream->trigger != TRIGGER_ONCE &&
                           dataflow_wakes(stream->flow, batch->watermark, position->watermark);
    position->batch++;
    position->is_planned = false;
    FOR_EACH (inlet, stream->flow->inlets)
        inlet_move_to(*inlet, (*inlet)->range.end);
    if (stream->checkpoint)
        TRY(checkpoint_commit(batch->ctx, stream->checkpoint));
    FOR_EACH (store, stream->flow->stores)
        state_settle(*store);
    FOR_EACH (inlet, stream->flow->inlets) {
        StreamSource *source = (*inlet)->source;
        if (source->ops->release && !range_is_empty((*inlet)->range))
            TRY(source->ops->release(source, batch, (*inlet)->range));
    }
    return OK;
}

Status stream_run_batch(Stream *stream, const MicroBatch *batch) {
    Ctx *ctx = batch->ctx;
    int64_t clock = clock_nanoseconds();
    ctx->started_at = batch->time * 1000; // so that a batch that runs again has the same now()
    FOR_EACH (each, stream->flow->inlets) {
        Inlet *inlet = *each;
        inlet->table = NULL;
        if (!range_is_empty(inlet->range))
            TRY(inlet->source->ops->read(inlet->source, batch, inlet->range, &inlet->table));
    }
    stream->timings.get_batch = lap(&clock);
    Plan *rows;
    TRY(dataflow_step(stream->flow, batch, &rows));
    if (stream->sink->counts_rows)
        rows = meter_plan(ctx, &stream->output, rows, NULL);
    TRY(stream->sink->write(stream->sink, batch, rows));
    stream->timings.add_batch = lap(&clock);
    TRY(commit(stream, batch));
    stream->timings.commit = lap(&clock);
    return OK;
}

void stream_close(Stream *stream) {
    FOR_EACH (inlet, stream->flow->inlets)
        if ((*inlet)->source->ops->stop)
            (*inlet)->source->ops->stop((*inlet)->source, stream->ctx);
}
