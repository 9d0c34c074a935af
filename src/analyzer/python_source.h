// Reading from and writing to a Python data source.
#pragma once

#include "analyzer/resolved.h"
#include "sources/write/writer.h"

Status read_python_source(Ctx *ctx, const PythonFunction *source, const SourceOptions *options,
                          Resolved **out);
// Runs the plan, and then has the source commit or abort.
Status write_python_source(Ctx *ctx, const Environment *environment, const PythonFunction *source,
                           const WriteOptions *options, Plan *input);
// The same for one batch of a stream, by its stream writer; or for no stream, with -1.
Status write_python_batch(Ctx *ctx, const Environment *environment, const PythonFunction *source,
                          const WriteOptions *options, int64_t batch, Plan *input);
