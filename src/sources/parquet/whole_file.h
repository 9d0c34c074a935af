// Reads and writes a Parquet file on one thread and outside any query, as table formats do with
// their own records.
#pragma once

#include "sources/files/table.h"
#include "sources/write/encoder.h"

// The batch is flat, and goes with `scratch` after the call.
typedef Status BatchVisitor(Ctx *ctx, Arena *scratch, const Batch *batch, void *argument);

// The fields may be stored ones: see lake/stored_fields.h. Rows come in the order of the file.
Status parquet_read_file(Ctx *ctx, SourceCache *cache, const FileInfo *file, FieldList fields,
                         BatchVisitor *visit, void *argument);
// With `fills` as in SourceOptions.
Status parquet_read_filled_file(Ctx *ctx, SourceCache *cache, const FileInfo *file,
                                FieldList fields, VectorList fills, BatchVisitor *visit,
                                void *argument);
// As the encoder's `prepare`, but with ids, and in the layout and calendar of Parquet's
// specification whatever the session's settings are.
Status parquet_prepare_standard(Ctx *ctx, SettingList options, FileLayout *layout);
// The batches are flat. Each is a row group.
Status parquet_encode_file(Ctx *ctx, const Type *schema, BatchList rows, Text *out);
