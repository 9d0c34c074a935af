// A stream's checkpoint is a folder of files in the form of frames.h:
//
//     metadata     the query's id, and the shape of its sources and state
//     origins      where each source began
//     offsets/N    the ranges of batch N, written before it runs
//     commits/N    written once the sink has it: where to go on from, and all state or its changes
#pragma once

#include "streaming/dataflow.h"

typedef struct Checkpoint Checkpoint;

// Where a stream stands. Times are in milliseconds.
typedef struct {
    const char *query_id;
    bool has_origins;
    int64_t batch;                        // the next to commit
    int64_t watermark, earlier_watermark; // for that batch
    bool owes_batch;                      // it is to run even with no new rows
    bool is_planned;                      // the inlets have its ranges, and this is its time:
    int64_t time;
} StreamPosition;

// Locks it for as long as ctx->arena lasts, and restores the position and the dataflow. It changes
// no file. `position` keeps its id if the checkpoint is new.
Status checkpoint_open(Ctx *ctx, const char *path, Dataflow *flow, StreamPosition *position,
                       Checkpoint **out);
// Before any of the others.
Status checkpoint_begin(Ctx *ctx, Checkpoint *checkpoint);
Status checkpoint_write_origins(Ctx *ctx, const Checkpoint *checkpoint);
Status checkpoint_write_ahead(Ctx *ctx, const Checkpoint *checkpoint);
// The position and the inlets' offsets have moved past the batch.
Status checkpoint_commit(Ctx *ctx, Checkpoint *checkpoint);
