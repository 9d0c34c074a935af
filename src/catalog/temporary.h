// Objects that are never stored: a session's views, functions and variables, and global views.
#pragma once

#include "base/settings.h"

// The first member of each kind of object. An object is immutable, and lives in this arena.
typedef struct {
    Arena *arena;
    const char *name;
} Temporary;

typedef struct TemporarySet TemporarySet; // of one kind of object; safe between threads

TemporarySet *temporary_set_new(MemoryPool *pool);
TemporarySet *temporary_set_copy(MemoryPool *pool, TemporarySet *set);
void temporary_set_free(TemporarySet *set);

// Names match as ctx->settings says. What is found lasts as long as ctx->arena, even if dropped.
const void *temporary_find(Ctx *ctx, TemporarySet *set, const char *name);
NameList temporary_names(Ctx *ctx, TemporarySet *set); // sorted
// Retains the object's arena. False if the name is taken and is not to be replaced.
bool temporary_add(Ctx *ctx, TemporarySet *set, const Temporary *object, bool replace);
bool temporary_drop(Ctx *ctx, TemporarySet *set, const char *name); // false if there is none
