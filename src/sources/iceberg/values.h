// Single values as Iceberg keeps them: as bytes in bounds, and as JSON in defaults.
#pragma once

#include "sources/iceberg/schema.h"
#include "vector/vector.h"

// A literal; NULL if there are no bytes, or they are no value of the type or of one that was
// widened to it.
const Vector *iceberg_value_decode(Arena *arena, const Type *type, Str bytes);
// A row of a flat vector, which is not NULL.
Str iceberg_value_encode(Arena *arena, const Vector *values, size_t row);
Status iceberg_value_of_json(Ctx *ctx, const IcebergField *field, const Json *json,
                             const Vector **out);

// The fewest big-endian bytes that hold a number in two's complement. They lie in `room`.
Str iceberg_decimal_bytes(int128_t value, char room[sizeof(int128_t)]);
