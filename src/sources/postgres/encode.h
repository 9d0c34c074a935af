// Rows in the text form of COPY, which PostgreSQL reads into a column of any fitting type.
#pragma once

#include "types/datetime/time_zone.h"
#include "vector/vector.h"

// Timestamps are spelled in `zone`, with its offset. The result is in `arena`.
Status postgres_encode(Ctx *ctx, Arena *arena, const TimeZone *zone, const Batch *batch, Str *out);
