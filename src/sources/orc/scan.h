// Reads ORC files for a file table: these are the operations of a FileFormat.
#pragma once

#include "sources/files/table.h"

Status orc_cut(Ctx *ctx, const FileTable *table, FilePiece split, FilePieceList *out);
Status orc_scan_open(Task *task, const FileScan *request, void **out);
Status orc_scan_begin(void *reader, const FilePiece *piece);
Status orc_scan_next(void *reader, Task *task, Batch *out);
void orc_scan_close(void *reader);
Status orc_read_sample(Ctx *ctx, const FileTable *table, const FileInfo *file, IndexList fields,
                       size_t about_rows, Batch *out);
