// Substrait's rules for the types of decimal arithmetic.
#pragma once

#include "functions/function.h"

// `role` is that of + - * or /. A remainder has Spark's type.
const Type *standard_decimal_type(Arena *arena, Role role, const Type *a, const Type *b);
