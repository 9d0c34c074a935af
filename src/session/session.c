// Sessions, and their settings.
#include "base/thread.h"
#include "base/warning.h"
#include "session/extensions.h"
#include "session/reuse/cache.h"
#include "session/reuse/opened.h"
#include "session/reuse/recent.h"
#include "session/streaming/streams.h"
#include "types/datetime/time_zone.h"

#include <stdlib.h>

// It has no temporary objects yet.
static Session *session_of(Engine *engine, const char *database, const Settings *settings,
                           Arena *arena) {
    Session *session = heap_allocate(sizeof *session);
    *session = (Session){.engine = engine,
                         .references = 1,
                         .opened = opened_sources_new(),
                         .recent = recent_new(),
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .database = heap_string(database),
                         .settings = settings,
                         .settings_arena = arena_retain(arena)};
    session->warnings = warnings_new(engine->pool);
    session->states = session_states_new();
    return session;
}

Session *session_new(Engine *engine) {
    Session *session = session_of(engine, "", engine->settings, engine->arena);
    session->record = activity_add_session(engine->activity, session->warnings, NULL);
    session->views = temporary_set_new(engine->pool);
    session->functions = temporary_set_new(engine->pool);
    session->variables = temporary_set_new(engine->pool);
    session->checkpoints = temporary_set_new(engine->pool);
    session->sources = temporary_set_new(engine->pool);
    session->python = python_session_new(engine->python, engine->pool);
    return session;
}

Session *session_clone(Session *session) {
    Engine *engine = session->engine;
    LOCKED(&session->mutex);
    Session *clone =
        session_of(engine, session->database, session->settings, session->settings_arena);
    clone->record = activity_add_session(engine->activity, clone->warnings, session->record);
    clone->views = temporary_set_copy(engine->pool, session->views);
    clone->functions = temporary_set_copy(engine->pool, session->functions);
    clone->variables = temporary_set_copy(engine->pool, session->variables);
    clone->checkpoints = temporary_set_copy(engine->pool, session->checkpoints);
    clone->sources = temporary_set_copy(engine->pool, session->sources);
    clone->python = python_session_clone(session->python, engine->pool);
    return clone;
}

void session_retain(Session *session) { atomic_fetch_add(&session->references, 1); }

void session_release(Session *session) {
    if (atomic_fetch_sub(&session->references, 1) > 1)
        return;
    activity_remove_session(session->engine->activity, session->record);
    cache_remove_session(session->engine->cache, session);
    session_free_streams(session);
    recent_free(session->recent);
    opened_sources_free(session->opened);
    temporary_set_free(session->views);
    temporary_set_free(session->functions);
    temporary_set_free(session->variables);
    temporary_set_free(session->checkpoints);
    temporary_set_free(session->sources);
    python_session_free(session->python);
    warnings_free(session->warnings);
    session_states_free(session->states);
    free(session->database);
    arena_release(session->settings_arena);
    pthread_mutex_destroy(&session->mutex);
    free(session);
}

const char *session_database(Session *session, Arena *arena) {
    LOCKED(&session->mutex);
    return name_copy(arena, session->database);
}

void query_use_database(Query *query, const char *name) {
    Session *session = query->session;
    LOCKED(&session->mutex);
    free(session->database);
    session->database = heap_string(name);
    query->environment.database = name;
    session->revision++;
}

const Settings *session_settings(Session *session, Arena *arena) {
    LOCKED(&session->mutex);
    arena_depend_on(arena, session->settings_arena);
    return session->settings;
}

// The caller holds the mutex, and hands over a reference to the arena.
static void session_adopt_settings(Session *session, const Settings *settings, Arena *arena) {
    arena_release(session->settings_arena);
    session->settings = settings;
    session->settings_arena = arena;
    session->revision++;
}

void session_reset_settings(Session *session) {
    LOCKED(&session->mutex);
    Engine *engine = session->engine;
    session_adopt_settings(session, engine->settings, arena_retain(engine->arena));
}

Status settings_set_checked(Ctx *ctx, Arena *arena, Settings *settings, Setting setting) {
    // A slip in a key such as firesteel.allowedPaths would otherwise leave a server open.
    if (name_starts_with(setting.key, "firesteel.") && !setting_is_known(setting.key))
        return raise_error(ctx, E_SQL_CONF_NOT_FOUND, "Firesteel has no setting \"%s\".",
                           setting.key);
    if (strcmp(setting.key, "spark.sql.session.timeZone") == 0 &&
        !time_zone_find(ctx->arena, str_of(setting.value)))
        return raise_error(ctx, E_INVALID_CONF_VALUE__TIME_ZONE,
                           "The setting \"%s\" must be a time zone such as Europe/Paris or "
                           "+01:00, not '%s'.",
                           setting.key, setting.value);
    const ExtensionSetting *extension = extension_find(ctx, EXTENSION_SETTING, setting.key);
    if (extension)
        TRY(extension->check(ctx, extension, setting.value));
    return settings_set(ctx, arena, settings, setting.key, setting.value);
}

// A setting without a value is unset.
static Status session_change_setting(Ctx *ctx, Session *session, Setting setting) {
    LOCKED(&session->mutex);
    Arena *arena = arena_create(ctx->pool);
    Settings *settings = settings_copy(arena, session->settings);
    if (!setting.value) {
        settings_unset(settings, setting.key);
    } else if (settings_set_checked(ctx, arena, settings, setting) != OK) {
        arena_release(arena);
        return FAILED;
    }
    session_adopt_settings(session, settings, arena);
    return OK;
}

Status query_set_setting(Query *query, const char *key, const char *value) {
    // A client's builder repeats what the engine was started with, static keys included.
    const char *current = settings_explicit(query->ctx.settings, key);
    if (!current || strcmp(current, value) != 0)
        TRY(setting_check_modifiable(&query->ctx, key));
    return session_change_setting(&query->ctx, query->session, (Setting){key, value});
}

Status query_unset_setting(Query *query, const char *key) {
    TRY(setting_check_modifiable(&query->ctx, key));
    return session_change_setting(&query->ctx, query->session, (Setting){key, NULL});
}
