// What a session keeps for Python: idle workers, and artifacts.
#include "pyworker/process.h"

#include "base/settings.h"
#include "base/thread.h"
#include "storage/storage.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_IDLE_WORKERS = 64 };

struct PythonSession {
    PythonHost *host;
    pthread_mutex_t mutex; // guards what follows
    Arena *arena;
    const char *folder; // is removed with the arena, which clones keep too
    PythonArtifactList artifacts;
    int idle[MOST_IDLE_WORKERS];
    size_t idle_count;
};

PythonSession *python_session_new(PythonHost *host, MemoryPool *pool) {
    Arena *arena = arena_create(pool);
    return NEW(arena, PythonSession, host, PTHREAD_MUTEX_INITIALIZER, arena);
}

PythonSession *python_session_clone(PythonSession *session, MemoryPool *pool) {
    PythonSession *clone = python_session_new(session->host, pool);
    LOCKED(&session->mutex);
    arena_depend_on(clone->arena, session->arena);
    list_extend(clone->arena, &clone->artifacts, session->artifacts);
    return clone;
}

void python_session_free(PythonSession *session) {
    while (session->idle_count > 0)
        close(session->idle[--session->idle_count]);
    pthread_mutex_destroy(&session->mutex);
    arena_release(session->arena);
}

// ---- Workers

static int take_idle(PythonSession *session) {
    LOCKED(&session->mutex);
    while (session->idle_count > 0) {
        struct pollfd worker = {session->idle[--session->idle_count], POLLIN};
        if (poll(&worker, 1, 0) == 0) // it has nothing to say unless it has died
            return worker.fd;
        close(worker.fd);
    }
    return -1;
}

Status python_check_enabled(Ctx *ctx) {
    if (ctx->python && setting_flag(ctx, "firesteel.python.enabled"))
        return OK;
    return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNNAMED,
                    "This engine runs no Python code, because firesteel.python.enabled is false.");
}

Status python_worker_borrow(Ctx *ctx, int *socket) {
    TRY(python_check_enabled(ctx));
    *socket = take_idle(ctx->python);
    return *socket >= 0 ? OK : python_host_fork(ctx, ctx->python->host, socket);
}

void python_worker_return(Ctx *ctx, int socket) {
    PythonSession *session = ctx->python;
    LOCKED(&session->mutex);
    if (session->idle_count < MOST_IDLE_WORKERS)
        session->idle[session->idle_count++] = socket;
    else
        close(socket);
}

// ---- Artifacts

static bool is_plain_part(Str part) {
    return part.length > 0 && !str_equal(part, STR(".")) && !str_equal(part, STR(".."));
}

// Whether neither the name nor an archive's folder can lead anywhere but down.
static bool stays_inside(const char *name) {
    for (;; name++) {
        Str part = {name, strcspn(name, "/#")};
        if (!is_plain_part(part))
            return false;
        name += part.length;
        if (*name == '\0')
            return true;
    }
}

static Status check_name(Ctx *ctx, const char *name) {
    static const char *const kinds[] = {"pyfiles/", "files/", "archives/"};
    if (!stays_inside(name))
        return raise_error(ctx, E_INVALID_ARTIFACT_PATH,
                           "The artifact name '%s' must be a relative path with no . or .. in it.",
                           name);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (name_starts_with(name, kinds[i]))
            return OK;
    return raise_as(ctx, EXCEPTION_UNSUPPORTED, E_UNNAMED,
                    "The artifact '%s' is not a Python file, a plain file or an archive.", name);
}

static Status make_folder(Ctx *ctx, PythonSession *session) {
    if (session->folder)
        return OK;
    const char *temporary = getenv("TMPDIR");
    char *folder = arena_printf(session->arena, "%s/firesteel-artifacts-XXXXXX",
                                temporary && *temporary == '/' ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "Cannot make the folder %s: %s.", folder,
                        strerror(errno));
    storage_remove_with_arena(&(Ctx){session->arena, ctx->pool}, folder);
    session->folder = folder;
    return OK;
}

static Status check_unchanged(Ctx *ctx, const PythonArtifact *artifact, Str contents) {
    AUTO(File) file = {0};
    AUTO(Buffer) stored = {0};
    TRY(file_open(ctx, artifact->path, &file));
    TRY(buffer_reserve(ctx, &stored, (size_t)file.info.size + 1, 0));
    TRY(file_read(ctx, &file, 0, (size_t)file.info.size, stored.data));
    if (str_equal(contents, (Str){stored.data, (size_t)file.info.size}))
        return OK;
    return raise_error(ctx, E_ARTIFACT_ALREADY_EXISTS,
                       "The session has another artifact named '%s'.", artifact->name);
}

// The contents are stored under a number. Only workers give them their names.
Status python_add_artifact(Ctx *ctx, const char *name, Str contents) {
    TRY(python_check_enabled(ctx));
    TRY(check_name(ctx, name));
    PythonSession *session = ctx->python;
    LOCKED(&session->mutex);
    FOR_EACH (artifact, session->artifacts)
        if (strcmp(artifact->name, name) == 0)
            return check_unchanged(ctx, artifact, contents);
    TRY(make_folder(ctx, session));
    const char *path =
        arena_printf(session->arena, "%s/%zu", session->folder, session->artifacts.count);
    AUTO(File) file = {0};
    TRY(storage_remove(ctx, path)); // what a failed upload left
    TRY(file_create(ctx, path, &file));
    TRY(file_append(ctx, &file, contents));
    list_push(session->arena, &session->artifacts, {name_copy(session->arena, name), path});
    return OK;
}

Status python_artifacts(Ctx *ctx, PythonArtifactList *out, const char **folder) {
    PythonSession *session = ctx->python;
    LOCKED(&session->mutex);
    if (session->artifacts.count > 0)
        TRY(make_folder(ctx, session));
    *out = list_clone(ctx->arena, session->artifacts);
    *folder = session->folder;
    return OK;
}
