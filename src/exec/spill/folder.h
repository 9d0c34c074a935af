#pragma once

#include "base/context.h"

const char *spill_folder(Ctx *ctx); // spark.local.dir, or the system's temporary folder
