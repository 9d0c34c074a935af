// Spark's rules for implicit casts. They follow the session's ANSI setting.
#pragma once

#include "types/type.h"

// The type that all branches of a CASE, or all inputs of a UNION, are cast to; NULL if none.
const Type *coerce_wider(Ctx *ctx, const Type *const *types, size_t count);
// Raises DATATYPE_MISMATCH about the function or clause `what`.
Status coerce_raise_different(Ctx *ctx, const char *what, TypeList types);
// The same as coerce_wider, but a string never becomes another type, nor another type a string.
const Type *coerce_wider_without_strings(Ctx *ctx, const Type *const *types, size_t count);
// Stricter still: Spark's tightest common type, which widens no decimal.
const Type *coerce_tightest(Ctx *ctx, const Type *a, const Type *b);
// A context to pass to these, for the functions of collections, which ignore the ANSI setting.
Ctx *coerce_without_ansi(const Ctx *ctx);
// The type that both sides of =, < and the like are cast to; NULL if none.
const Type *coerce_for_comparison(Ctx *ctx, const Type *a, const Type *b);
// Whether they differ only in the names and nullability of nested fields.
bool coerce_same_structure(const Type *a, const Type *b);
// Whether an argument of type `from` may be passed where a function wants `to`.
bool coerce_is_implicit(const Ctx *ctx, const Type *from, const Type *to);
// Whether the cast loses nothing (Spark's up-cast).
bool coerce_is_lossless(const Type *from, const Type *to);
// Whether INSERT may store `from` in a column of type `to`, under the ANSI assignment policy.
bool coerce_is_assignable(const Type *from, const Type *to);
