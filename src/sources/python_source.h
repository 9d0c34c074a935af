// Data sources that are written in Python.
#pragma once

#include "pyworker/task.h"
#include "sources/source.h"

// Starts the JSON options of a task: {"options":{...}, and the caller adds the rest.
Text python_source_options(Ctx *ctx, SettingList options, NameList paths);
// `state` is what the action open_source gave.
TableSource *python_source_new(Ctx *ctx, const PythonFunction *function, const Type *schema,
                               Str state);
