// Any aggregate function over the frames of a window. Rows with the same frame share one state.
//
// A frame that starts with its partition adds only its new rows to the state of the one before.
// Of the other frames, a short one adds up its rows, in order as Spark does, and a long one merges
// O(log n) states from a segment tree.
#pragma once

#include "exec/aggregate/calls.h"
#include "functions/window.h"
#include "plan/expr.h"

typedef struct {
    Call *call;
    const Vector *const *arguments; // all of the input, unsorted
    const uint32_t *rows;
    bool grows;
    size_t stride;
    Extent morsel; // whole partitions
    // The last frame, with its state if it grows, and its result if the next batch starts with it.
    Extent last;
    char *last_state;
    const Vector *last_result;
    char *tree;        // node i covers nodes 2i and 2i + 1; the morsel's rows are the leaves
    size_t first_node; // those before it are not built
    Arena *batch_heap; // for the states of frames that slide
} FrameAggregator;

FrameAggregator frame_aggregator_new(Call *call, const Vector *const *arguments,
                                     const uint32_t *rows, WindowFrame frame);
void FrameAggregator_cleanup(FrameAggregator *aggregator);
// The call's heap may be reset before this.
void frame_aggregator_begin(FrameAggregator *aggregator, Extent morsel);
// For the morsel's next `count` rows.
Status frame_aggregator_run(FrameAggregator *aggregator, const Extent *frames, size_t count,
                            const Vector **out);
