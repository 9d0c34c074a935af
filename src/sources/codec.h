// How scans and writes travel to the workers of a cluster. Each encoding begins with a name, from
// wire_put_name, by which codec.c finds its decoder.
#pragma once

#include "sources/source.h"
#include "vector/wire.h"

typedef LIST(Str) StrList;

// Each task writes files that nobody can see yet, and reports them. The driver commits those of one
// attempt at each task, once all are done. `shared` is that of the write's own sink, which then
// never runs.
typedef struct WriteCodec {
    // What the tasks need. It may prepare a place for their files.
    Status (*encode)(Ctx *ctx, void *shared, Text *out);
    // With a report from each task, in order.
    Status (*commit)(Ctx *ctx, void *shared, StrList reports);
} WriteCodec;

// What TableSourceOps.encode wrote.
Status source_decode(Wire *wire, SourceCache *cache, TableSource **out);
// What WriteCodec.encode wrote. Finishing the sink fills `report` in. The first task has Spark's
// first partition.
Status write_decode(Wire *wire, bool is_first, Text *report, Sink *out);
