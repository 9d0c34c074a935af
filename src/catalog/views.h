// Temporary views by name: one set for each session, and one for the engine's global views.
#pragma once

#include "base/settings.h"
#include "plan/plan.h"

// Immutable, and in the arena of the query that made it.
typedef struct {
    Arena *arena;
    const char *name;
    bool is_global;
    const Type *schema; // a STRUCT
    const char *comment;
    // A view of a DataFrame or of files keeps its analysed plan. One defined in SQL keeps its text,
    // since Spark looks its names up anew for each use.
    const Plan *plan;
    const char *sql;
    NameList query_columns; // what the text called each field of the schema
    const Settings *settings;
    const char *database;
} TempView;

typedef LIST(const TempView *) TempViewList;
typedef struct ViewSet ViewSet; // safe between threads

ViewSet *view_set_new(MemoryPool *pool);
ViewSet *view_set_copy(MemoryPool *pool, ViewSet *set);
void view_set_free(ViewSet *set);

// Names match as ctx->settings says. What is found lasts as long as ctx->arena, even if dropped.
const TempView *view_set_find(Ctx *ctx, ViewSet *set, const char *name);
NameList view_set_names(Ctx *ctx, ViewSet *set);
// Retains the view's arena.
Status view_set_add(Ctx *ctx, ViewSet *set, const TempView *view, bool replace);
bool view_set_drop(Ctx *ctx, ViewSet *set, const char *name); // false if there is none

bool catalog_names_match(const Ctx *ctx, const char *a, const char *b);
