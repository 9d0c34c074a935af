// The operator's list of the places that queries may use: firesteel.allowedPaths.
#pragma once

#include "base/context.h"

// Fails unless there is no list, or the place is an entry or lies under one. The place is a
// resolved path, whose links are followed, or a URL. The warehouse counts as an entry.
Status allowed_check(Ctx *ctx, const char *place);
