#include "session/worker.h"

#include "session/state.h"

#include <stdlib.h>

typedef struct {
    EngineOptions options;
    Engine *engine;
    Session *session; // the latest task's, which keeps its Python workers and artifacts
    char *session_name;
    Query *query;
} Worker;

// It has the driver's plug-ins and allowed paths, but is no driver itself.
static Status start_engine(Ctx *ctx, void *host, SettingList settings, Cluster *out) {
    Worker *worker = host;
    FOR_EACH (setting, settings)
        if (strcmp(setting->key, "firesteel.cluster") != 0)
            list_push(ctx->arena, &worker->options.settings, *setting);
    TRY(engine_new(&worker->options, &ctx->error, &worker->engine));
    *out = engine_cluster(worker->engine);
    return OK;
}

static void leave_session(Worker *worker) {
    if (worker->session)
        session_release(worker->session);
    free(worker->session_name);
}

static Ctx *begin_task(void *host, const char *session) {
    Worker *worker = host;
    if (!worker->session || strcmp(worker->session_name, session) != 0) {
        leave_session(worker);
        worker->session = session_new(worker->engine);
        worker->session_name = heap_string(session);
    }
    worker->query = query_new(worker->session);
    return query_context(worker->query);
}

static void end_task(void *host) { query_free(((Worker *)host)->query); }

Status worker_serve(Ctx *ctx, EngineOptions options, int socket) {
    Worker worker = {options};
    Status status =
        cluster_work(ctx, (WorkerHost){&worker, start_engine, begin_task, end_task}, socket);
    leave_session(&worker);
    if (worker.engine)
        engine_free(worker.engine);
    return status;
}
