#include "base/warning.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/secrets.h"
#include "base/settings.h"
#include "base/thread.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_REMEMBERED = 10000, MOST_KEPT = 100 };

struct Warnings {
    pthread_mutex_t mutex;
    Map given; // by the hash of the message
    int64_t began;
    Warning latest[MOST_KEPT]; // a ring
    size_t count;
};

Warnings *warnings_new(MemoryPool *pool) {
    Arena *arena = arena_create(pool);
    return NEW(arena, Warnings, PTHREAD_MUTEX_INITIALIZER, {arena}, clock_nanoseconds());
}

void warnings_free(Warnings *warnings) {
    for (size_t i = 0; i < MOST_KEPT; i++)
        free((char *)warnings->latest[i].message);
    arena_release(warnings->given.arena);
}

WarningList warnings_latest(Warnings *warnings, Arena *arena) {
    WarningList copies = {0};
    LOCKED(&warnings->mutex);
    for (size_t age = 1; age <= MIN(warnings->count, MOST_KEPT); age++) {
        Warning warning = warnings->latest[(warnings->count - age) % MOST_KEPT];
        list_push(arena, &copies, {warning.given_at, name_copy(arena, warning.message)});
    }
    return copies;
}

int64_t warnings_audience(const Ctx *ctx) { return ctx->warnings ? ctx->warnings->began : 0; }

static bool is_news(Warnings *warnings, const char *message) {
    LOCKED(&warnings->mutex);
    uint64_t hash = hash_bytes(str_of(message));
    if (map_get_id(&warnings->given, hash))
        return false;
    if (warnings->given.count < MOST_REMEMBERED)
        *map_slot_id(&warnings->given, hash) = warnings;
    Warning *kept = &warnings->latest[warnings->count++ % MOST_KEPT];
    free((char *)kept->message);
    *kept = (Warning){clock_epoch_microseconds(), heap_string(message)};
    return true;
}

Status warn(Ctx *ctx, const char *format, ...) {
    char message[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    url_hide_secrets(message);
    const char *handling = setting_text(ctx, "firesteel.warnings");
    if (strcmp(handling, "error") == 0)
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                        "%s This is an error because firesteel.warnings is `error`.", message);
    if (strcmp(handling, "show") == 0 && (!ctx->warnings || is_news(ctx->warnings, message)))
        log_message(ctx->settings, LOG_WARN, "%s", message);
    return OK;
}
