// Casts between any two types.
#pragma once

#include "functions/function.h"

// Whether CAST (or TRY_CAST, in MODE_TRY) is allowed at all.
bool cast_is_allowed(const Type *from, const Type *to, EvalMode mode);
// The error for a cast that is not, with any advice that Spark gives.
Status raise_cast_not_allowed(Ctx *ctx, const Type *from, const Type *to, EvalMode mode);
// The type with every CHAR and VARCHAR in it made a plain STRING, which is what values have.
const Type *type_without_lengths(Arena *arena, const Type *type);
// Whether a value that is not NULL can become NULL, or raise.
bool cast_may_give_null(const Type *from, const Type *to, EvalMode mode);
bool cast_may_fail(const Type *from, const Type *to, EvalMode mode);
// The entry, with ROLE_CAST, whose kernel casts its one argument to the call's type.
const Function *cast_function(const Type *from, const Type *to);

// Casts a vector in any encoding, for readers and other callers outside an expression.
Status cast_vector(Ctx *ctx, Arena *arena, const Vector *vector, const Type *to, EvalMode mode,
                   const Vector **out);

typedef enum {
    PRINT_CAST, // as CAST(... AS STRING)
    PRINT_SHOW, // as DataFrame.show(): NULL spelled out at any depth, binary in hexadecimal
} PrintStyle;

// Each value as a STRING, flat. With PRINT_SHOW no row is NULL.
Status print_vector(Ctx *ctx, Arena *arena, const Vector *vector, PrintStyle style,
                    const Vector **out);
// A literal as it appears in a generated column name (abc, DATE '2020-01-01'), and as SQL ('abc').
const char *literal_label(Ctx *ctx, const Vector *literal);
const char *literal_sql(Ctx *ctx, const Vector *literal);
