// Rows on their way between plans and state.
#pragma once

#include "plan/plan.h"
#include "streaming/state.h"
#include "vector/saved_rows.h"

// No rows yet. These are for appending to, in ctx->arena.
Batch rows_new(Ctx *ctx, ColumnList columns);
void rows_append(Ctx *ctx, Batch *rows, const Batch *from, const uint32_t *picked, size_t count);
Status rows_append_saved(Ctx *ctx, Batch *rows, Str saved);

// For each row, bytes that are equal when the values in these columns are.
const View *rows_keys(Ctx *ctx, const Batch *rows, IndexList columns);
Plan *rows_plan(Ctx *ctx, ColumnList columns, Batch rows);
// The types of the columns, for telling whether saved rows suit them.
const char *columns_signature(Ctx *ctx, ColumnList columns);

// The microseconds of a flat TIMESTAMP, or of the end of a window; NEVER for NULL.
INLINE int64_t event_time_at(const Vector *times, size_t row) {
    const Vector *ends = times->type->kind == TYPE_STRUCT ? times->children[1] : times;
    bool is_there = vector_is_valid(times, row) && vector_is_valid(ends, row);
    return is_there ? ((const int64_t *)ends->data)[row] : NEVER;
}
