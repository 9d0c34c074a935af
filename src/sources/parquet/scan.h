// The scanning half of parquet_format. Each row group is a morsel.
#pragma once

#include "sources/files/table.h"

Status parquet_cut(Ctx *ctx, const FileTable *table, FilePiece split, FilePieceList *out);
Status parquet_scan_open(Task *task, const FileScan *request, void **out);
Status parquet_scan_begin(void *reader, const FilePiece *piece);
Status parquet_scan_next(void *reader, Task *task, Batch *out);
void parquet_scan_row_indexes(void *reader, size_t count, int64_t *out);
void parquet_scan_close(void *reader);
Status parquet_read_sample(Ctx *ctx, const FileTable *table, const FileInfo *file, IndexList fields,
                           size_t about_rows, Batch *out);
