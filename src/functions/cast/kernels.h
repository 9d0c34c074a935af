// What the cast kernels share. rules.c picks among them.
#pragma once

#include "functions/cast.h"
#include "functions/integer_results.h"
#include "types/datetime/time_zone.h"

// The Call.state of every cast, which a cast of a nested value shares with those of its parts.
typedef struct {
    Zones zones;
    const TimeZone *zone; // the one that the running kernel works in
    PrintStyle style;
} CastState;

INLINE Zones *cast_zones(const Call *call) { return &((CastState *)call->state)->zones; }

Status cast_prepare(Call *call);

#define CAST_ENTRY(function, extra_flags)                                                          \
    {                                                                                              \
        .names = "cast", .signature = "(expr any) -> ?", .flags = INTERNAL | (extra_flags),        \
        .role = ROLE_CAST, .prepare = cast_prepare, .kernel = function                             \
    }

// The address of an entry for `function`.
#define CAST_WITH(function)                                                                        \
    __extension__({                                                                                \
        static const Function entry_ = CAST_ENTRY(function, 0);                                    \
        &entry_;                                                                                   \
    })

// Each picks the entry for an allowed cast in its part of the matrix.
const Function *numeric_cast(const Type *from, const Type *to); // among numbers and booleans
const Function *temporal_cast(const Type *from, const Type *to);
const Function *parsing_cast(const Type *to);    // from STRING
const Function *printing_cast(const Type *from); // to STRING
extern const Function cast_retype, cast_to_null, cast_nested, cast_integer_to_binary;
extern const Function cast_widened; // casts to BIGINT or DOUBLE first

// Casts a part of the call's argument, in the call's mode. The result is flat.
Status cast_part(Call *call, const Vector *part, const Type *to, const Vector **out);
// The same to STRING, but a variant is shown as JSON.
Status print_part(Call *call, const Vector *part, const Vector **out);
// Finishes the call by casting `stand_in`, which has a row for each of the argument's. Errors still
// name the argument's values.
Status cast_instead(Call *call, const Vector *stand_in, EvalMode mode);
// The same nested values, with nothing in their children that a valid row does not use.
Vector *nested_without_spare_parts(Arena *arena, const Vector *nested);

// ---- Failing. Each raises about one row of the argument.

typedef Status CastError(Call *call, size_t row);
CastError raise_cast_malformed, raise_cast_overflow, raise_cast_precision;

// As row_fail and row_overflow.
INLINE bool cast_fails(Row row, CastError *raise) {
    return row.trial || row.call->mode != MODE_ANSI ? put_null(row)
                                                    : raise(row.call, row.index) == OK;
}

INLINE bool cast_wraps(Row row) {
    return (!row.trial && row.call->mode == MODE_LEGACY) || cast_fails(row, raise_cast_overflow);
}
