// `_spark_metadata`: the log in which a streaming query lists the files that it has written to a
// folder. Each batch has a file in it, and every tenth of those lists all files so far.
#pragma once

#include "storage/storage.h"

#define FILE_LOG_FOLDER "_spark_metadata"

// All of these take the folder that has the log.
Status file_log_exists(Ctx *ctx, const char *folder, bool *out);
Status file_log_latest(Ctx *ctx, const char *folder, int64_t *batch);  // -1 for none
Status file_log_read(Ctx *ctx, const char *folder, FileInfoList *out); // adds the files
Status file_log_add(Ctx *ctx, const char *folder, int64_t batch, FileInfoList files);
