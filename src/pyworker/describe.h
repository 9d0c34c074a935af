// A task as a worker reads it.
#pragma once

#include "pyworker/task.h"

// `input` is a STRUCT.
Status task_describe(Ctx *ctx, const PythonTask *task, const Type *input, Text *out);
