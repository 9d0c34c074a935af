// Comparing strings under a collation, named as in Type.collation (never NULL here).
#pragma once

#include "types/type.h"

// Checks a name as a user wrote it. `out` is NULL for UTF8_BINARY.
Status collation_resolve(Ctx *ctx, const char *name, const char **out);
int collation_compare(const char *collation, Str a, Str b);
// Appends bytes that order and equal as `text` does under the collation.
void collation_append_key(Text *key, const char *collation, Str text);

// What strings of two columns with different collations give when they are joined. Such a string
// can be shown, but not compared or stored.
#define COLLATION_INDETERMINATE "null"

static inline bool collation_is_indeterminate(const char *collation) {
    return collation && strcmp(collation, COLLATION_INDETERMINATE) == 0;
}

bool type_has_indeterminate_collation(const Type *type); // itself, or at any depth
// Raises `condition` about `what`, if it has.
Status collation_require_known(Ctx *ctx, Condition condition, const char *what, const Type *type);
// Whether the strings at each place have one collation. The types need not have one shape.
bool collations_agree(const Type *a, const Type *b);
