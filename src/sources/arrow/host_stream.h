// A table whose rows come from an Arrow stream of the host program.
#pragma once

#include "sources/source.h"

struct ArrowArrayStream;

// Moves the stream into ctx->arena, even on failure, and reads only its schema.
//
// With `keeps`, the first scan takes all of its batches, which stay where the host put them, and
// every scan reads them in parallel. Without, one scan reads it on one thread and releases each
// batch as it goes, and a second scan fails.
Status host_stream_open(Ctx *ctx, struct ArrowArrayStream *stream, bool keeps, TableSource **out);
