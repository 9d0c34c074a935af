// The optimizer relies on there being no NULL where a schema allows none, so rows that come from
// outside with their own schema are checked against it.
#pragma once

#include "vector/vector.h"

// At every depth of a flat vector.
Status vector_check_nulls(Ctx *ctx, const Field *field, const Vector *vector);
