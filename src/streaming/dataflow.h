// A streaming plan, checked and made ready to be turned into one bounded plan after another.
#pragma once

#include "streaming/meter.h"
#include "streaming/operators/stateful.h"
#include "streaming/sources/source.h"

// A source, however many leaves read it.
typedef struct {
    StreamSource *source;
    uint64_t identity;
    char *offset; // where the last committed range ended; on the heap, or NULL
    // For the batch at hand.
    Range range;
    TableSource *table; // NULL for no rows
    Meter meter;
} Inlet;

void inlet_move_to(Inlet *inlet, const char *offset);

typedef struct {
    int64_t delay;
    int64_t value; // by its own rows alone, since the run began
    Meter meter;
} Watermark;

typedef struct Node Node;
typedef LIST(Node *) NodeList;

// The part of the plan that has a stream under it. Any other input is a node with no inputs.
struct Node {
    const Plan *plan;
    NodeList inputs;
    Inlet *inlet; // at most one of these three
    Watermark *watermark;
    Stateful *stateful;
    bool streams;
    bool has_watermark; // one reaches its output
    bool is_aggregated;
    const char *must_be_last; // the name of an operator under it whose rows may come late, or again
    EventTimeList times;
};

typedef struct {
    Node *root;
    OutputMode mode;
    LIST(Inlet *) inlets;
    LIST(Watermark *) watermarks;
    NodeList stateful;         // from the leaves up
    LIST(StateStore *) stores; // of the sources and the operators
} Dataflow;

// Raises Spark's errors for what a stream cannot do. `ctx` lasts as long as the result.
Status dataflow_new(Ctx *ctx, const Plan *plan, OutputMode mode, Dataflow **out);
// Runs the stateful operators over the inlets' tables, and gives the plan of the batch's output.
Status dataflow_step(Dataflow *flow, const MicroBatch *batch, Plan **out);
// Whether some operator has work to do without new rows, if the watermark moves like this.
bool dataflow_wakes(const Dataflow *flow, int64_t from, int64_t to);
// The first timeout that goes by the clock, or NEVER.
int64_t dataflow_next_alarm(const Dataflow *flow);

// ---- prepare.c

// A copy with CTEs inlined, filters where Spark puts them, and each STREAM_SESSIONS above its
// aggregate.
Status streaming_plan_prepare(Ctx *ctx, const Plan *plan, Plan **out);
