// One run of a streaming query, a batch at a time. Whoever drives it supplies the thread, the
// clock, and a context for each trigger. After a failure it can only be freed.
#pragma once

#include "streaming/checkpoint.h"
#include "streaming/sinks/sink.h"

typedef enum { TRIGGER_INTERVAL, TRIGGER_ONCE, TRIGGER_AVAILABLE_NOW } TriggerKind;

// How long each part of the last trigger took, in nanoseconds.
typedef struct {
    int64_t began, latest_offset, write_ahead, get_batch, add_batch, commit;
} Timings;

typedef struct {
    Ctx *ctx; // lasts as long as the stream
    const char *name, *run_id;
    TriggerKind trigger;
    Dataflow *flow;
    StreamSink *sink;
    Checkpoint *checkpoint; // NULL if it is not to outlive the run
    StreamPosition position;
    bool has_fixed_ends;
    // For progress.
    Timings timings;
    int64_t earlier_trigger; // when the one before began, in milliseconds; or 0
    Meter output;
} Stream;

// The caller has set the fields up to the sink. `checkpoint` is a resolved path, or NULL.
Status stream_open(Stream *stream, const char *checkpoint);
// `batch` has its context and time. This fills in the rest, and says whether there is work to do.
Status stream_plan_batch(Stream *stream, MicroBatch *batch, bool *has_work);
Status stream_run_batch(Stream *stream, const MicroBatch *batch);
void stream_close(Stream *stream);              // tells the sources
bool stream_has_new_rows(const Stream *stream); // in the batch that was planned

// Spark's JSON for a batch that has run, or for a trigger that found no work. `observed` is a JSON
// object, or NULL.
const char *stream_progress(const Stream *stream, const MicroBatch *batch, bool has_run,
                            const char *observed);
void json_add_time(Text *out, int64_t milliseconds); // "2024-07-01T09:35:00.000Z"
