// Progress as JSON, in the shape that Spark's clients parse.
#include "encoding/json_object.h"
#include "streaming/stream.h"
#include "types/datetime/calendar.h"
#include "types/datetime/text.h"

#include <inttypes.h>

void json_add_time(Text *out, int64_t milliseconds) {
    int64_t of_day = floor_modulo(milliseconds, MICROS_PER_DAY / 1000);
    text_push(out, '"');
    text_add_date(out, floor_divide(milliseconds, MICROS_PER_DAY / 1000));
    text_printf(out, "T%02d:%02d:%02d.%03dZ\"", (int)(of_day / 3600000), (int)(of_day / 60000 % 60),
                (int)(of_day / 1000 % 60), (int)(of_day % 1000));
}

static void add_text(Text *out, const char *key, const char *value) {
    json_write_key(out, key);
    json_write_name(out, value);
}

static void add_time(Text *out, const char *key, int64_t milliseconds) {
    json_write_key(out, key);
    json_add_time(out, milliseconds);
}

static void add_duration(Text *out, const char *key, int64_t nanoseconds) {
    json_put_integer(out, key, nanoseconds / 1000000);
}

// In seconds: since the trigger before, and of this one.
typedef struct {
    double waited, took;
} Spans;

static void add_rates(Text *out, int64_t rows, Spans spans) {
    json_put_integer(out, "numInputRows", rows);
    const double seconds[] = {spans.waited, spans.took};
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        int64_t tenths = seconds[i] > 0 ? (int64_t)((double)rows * 10 / seconds[i]) : 0;
        json_put_integer(out, i == 0 ? "inputRowsPerSecond" : "processedRowsPerSecond",
                         tenths / 10);
        text_printf(out, ".%d", (int)(tenths % 10));
    }
}

static void add_durations(Text *out, Timings timings, int64_t total, bool has_run) {
    add_duration(out, "batchDuration", total);
    text_add(out, ",\"durationMs\":{");
    if (has_run) {
        add_duration(out, "addBatch", timings.add_batch);
        add_duration(out, "commitOffsets", timings.commit);
        add_duration(out, "getBatch", timings.get_batch);
        add_duration(out, "queryPlanning", 0); // it is part of addBatch
        add_duration(out, "walCommit", timings.write_ahead);
    }
    add_duration(out, "latestOffset", timings.latest_offset);
    add_duration(out, "triggerExecution", total);
    text_push(out, '}');
}

static void add_event_times(Text *out, const Dataflow *flow, int64_t watermark) {
    text_add(out, ",\"eventTime\":{");
    FOR_EACH (each, flow->watermarks) {
        const Meter *meter = &(*each)->meter;
        if (meter->time_count == 0)
            continue;
        add_time(out, "avg", (int64_t)(meter->time_sum / (double)meter->time_count));
        add_time(out, "max", meter->latest);
        add_time(out, "min", meter->earliest);
        break;
    }
    if (flow->watermarks.count > 0)
        add_time(out, "watermark", watermark);
    text_push(out, '}');
}

static void add_operator(Text *out, const Stateful *stateful, int64_t commit) {
    size_t rows = 0, size = 0;
    FOR_EACH (store, stateful->stores) {
        rows += (*store)->count;
        size += (*store)->size + (*store)->buckets.capacity + (*store)->heap.capacity;
    }
    text_push(out, '{');
    add_text(out, "operatorName", stateful->name);
    json_put_integer(out, "numRowsTotal", (int64_t)rows);
    json_put_integer(out, "numRowsUpdated", stateful->counts.updated);
    add_duration(out, "allUpdatesTimeMs", stateful->counts.nanoseconds);
    json_put_integer(out, "numRowsRemoved", stateful->counts.removed);
    add_duration(out, "allRemovalsTimeMs", 0); // it is part of the time for updates
    add_duration(out, "commitTimeMs", commit);
    json_put_integer(out, "memoryUsedBytes", (int64_t)size);
    json_put_integer(out, "numRowsDroppedByWatermark", stateful->counts.dropped);
    json_put_integer(out, "numShufflePartitions", 1);
    json_put_integer(out, "numStateStoreInstances", (int64_t)stateful->stores.count);
    text_add(out, ",\"customMetrics\":{}}");
}

static int64_t add_sources(Text *out, const Dataflow *flow, Spans spans) {
    int64_t rows = 0;
    text_add(out, ",\"sources\":[");
    FOR_EACH (each, flow->inlets) {
        const Inlet *inlet = *each;
        text_add(out, each == flow->inlets.items ? "{" : ",{");
        add_text(out, "description", inlet->source->description);
        add_text(out, "startOffset", inlet->range.start);
        add_text(out, "endOffset", inlet->range.end);
        add_text(out, "latestOffset", inlet->range.latest);
        add_rates(out, inlet->meter.rows, spans);
        text_add(out, ",\"metrics\":{}}");
        rows += inlet->meter.rows;
    }
    text_push(out, ']');
    return rows;
}

const char *stream_progress(const Stream *stream, const MicroBatch *batch, bool has_run,
                            const char *observed) {
    const Dataflow *flow = stream->flow;
    int64_t total = clock_nanoseconds() - stream->timings.began;
    Spans spans = {stream->earlier_trigger ? (double)(batch->time - stream->earlier_trigger) / 1e3
                                           : 0,
                   (double)total / 1e9};
    Text text = {batch->ctx->arena}, *out = &text;
    text_push(out, '{');
    add_text(out, "id", batch->query_id);
    add_text(out, "runId", stream->run_id);
    add_text(out, "name", stream->name);
    add_time(out, "timestamp", batch->time);
    json_put_integer(out, "batchId", batch->id);
    add_durations(out, stream->timings, total, has_run);
    add_event_times(out, flow, batch->watermark);
    text_add(out, ",\"stateOperators\":[");
    for (size_t i = flow->stateful.count; i-- > 0;) {
        add_operator(out, flow->stateful.items[i]->stateful, stream->timings.commit);
        text_repeat(out, ',', i > 0);
    }
    text_push(out, ']');
    add_rates(out, add_sources(out, flow, spans), spans);
    text_add(out, ",\"sink\":{");
    add_text(out, "description", stream->sink->description);
    json_put_integer(out, "numOutputRows",
                     stream->sink->counts_rows || !has_run ? stream->output.rows : -1);
    text_printf(out, ",\"metrics\":{}},\"observedMetrics\":%s}", observed ? observed : "{}");
    return text_finish(out);
}
