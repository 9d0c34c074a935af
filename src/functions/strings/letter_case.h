// Changing the case of a column of strings.
#pragma once

#include "vector/vector.h"

typedef enum {
    CASE_LOWER,
    CASE_UPPER,
    CASE_FOLDED, // as UTF8_LCASE compares
} LetterCase;

// Fills `out` with a view for each row of the flat vector, by the rules of its collation's
// language.
Status strings_change_case(Ctx *ctx, Arena *arena, const Vector *strings, LetterCase to, View *out);
