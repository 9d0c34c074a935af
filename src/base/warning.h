// Warnings: the engine gives Spark's answer, but has reason to think that it is not the one wanted.
#pragma once

#include "base/context.h"

// Remembers what a session has been told, so that it hears each thing once. Safe between threads.
Warnings *warnings_new(MemoryPool *pool);
void warnings_free(Warnings *warnings);

typedef struct {
    int64_t given_at; // microseconds since 1970
    const char *message;
} Warning;

typedef LIST(Warning) WarningList;

// Copies of the last hundred that it was told, the latest first.
WarningList warnings_latest(Warnings *warnings, Arena *arena);
// A number that differs between sessions.
int64_t warnings_audience(const Ctx *ctx);

// Writes to standard error, or fails or does nothing, as `firesteel.warnings` says. The text is
// whole sentences that name the cause and the remedy.
Status warn(Ctx *ctx, const char *format, ...) PRINTF(2, 3);
