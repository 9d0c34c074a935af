// Which collation wins when strings meet: an explicit COLLATE beats a column's, which beats a
// literal's. The strings of an array, and the keys of a map, count as the value's own.
#pragma once

#include "plan/expr.h"

// `out` is NULL for UTF8_BINARY. Raises if two of equal standing disagree.
Status collation_of_values(Ctx *ctx, const char *what, ExprList values, const char **out);
// `type`, with that collation on its strings.
const Type *type_with_collation(Arena *arena, const Type *type, const char *collation);
