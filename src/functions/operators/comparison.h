// What IN shares with the comparison operators.
#pragma once

#include "functions/function.h"

// Sets one flag for each row of two flat vectors of one type. A NULL row's flag means nothing.
Status compare_equal(const Call *call, const Vector *a, const Vector *b, uint8_t *flags);

// Casts every argument to `common`. But where all except `subject` are literals that its own type
// holds exactly, it is they that change, so that a column is compared as it is stored.
Status comparison_cast(Binding *binding, size_t subject, const Type *common);
