// Puts one local folder in the place of another with a single rename.
#pragma once

#include "base/context.h"

typedef struct {
    const char *staged; // need not exist; it is left with the old tree
    const char *live;   // likewise
    NameList removed;   // the folders in `live`, or itself, whose files are not to be carried over
    bool skips_sync;
} Swap;

// If it cannot be done here, `live` is as it was and `obstacle` says why.
Status swap_folders(Ctx *ctx, const Swap *swap, const char **obstacle);
