// One task's share of a file table: a table of just its files, with an explicit list of pieces that
// keep the partitions that they have in the whole.
#pragma once

#include "sources/files/table.h"
#include "vector/wire.h"

typedef struct FileShare {
    FilePieceList splits;
} FileShare;

Status file_table_divide(Ctx *ctx, const Plan *scan, ShareRequest request, SourceShareList *out);
Status file_share_encode(Ctx *ctx, const TableSource *share, Text *out);
Status file_share_decode(Wire *wire, SourceCache *cache, TableSource **out);

// scan.c: Spark's splits of the files that the scan has to read, in order.
Status file_scan_splits(Task *task, Source scan, FilePieceList *out);
