// Comparing strings under a collation, named as in Type.collation (never NULL here).
#pragma once

#include "base/context.h"

// Checks a name as a user wrote it. `out` is NULL for UTF8_BINARY.
Status collation_resolve(Ctx *ctx, const char *name, const char **out);
int collation_compare(const char *collation, Str a, Str b);
// Appends bytes that order and equal as `text` does under the collation.
void collation_append_key(Text *key, const char *collation, Str text);
