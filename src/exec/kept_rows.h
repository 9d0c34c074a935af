// The rows of a query, kept for later ones: what is behind a cached or checkpointed DataFrame.
// They stay in memory while a third of the pool is enough for everyone, and go to disk beyond that.
#pragma once

#include "plan/plan.h"

typedef struct KeptRows KeptRows;

// Puts a write on top of the plan, which fills them when it is run; then they must be sealed. They
// last as long as ctx->arena, or as anything else that retains their own.
KeptRows *kept_rows_new(Ctx *ctx, bool on_disk, Plan **plan);
void kept_rows_seal(KeptRows *rows);
Arena *kept_rows_arena(const KeptRows *rows);
// A scan of them, with the names and partitions that they had.
Plan *kept_rows_plan(Ctx *ctx, KeptRows *rows, const char *name);
