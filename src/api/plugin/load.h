// Loading plug-ins, which only an engine that is starting does.
#pragma once

#include "base/extensions.h"

// An EngineOptions.extend. It loads the shared objects of `firesteel.plugins`, and then `linked`,
// which is NULL or a list of firesteel_plugin pointers that ends with NULL.
Status plugins_load(Ctx *ctx, Extensions *extensions, const void *linked);
