// The processes that run users' Python code, and the files that a session gives them.
//
// An engine starts one interpreter, the host, when it first needs a worker. The host imports the
// slow libraries once and forks the workers. Each worker is reached through a socket, serves one
// session, and is killed by the host as soon as that socket closes.
#pragma once

#include "base/context.h"

typedef struct PythonHost PythonHost;

PythonHost *python_host_new(void);
// One that runs other code, which is handed each new socket through descriptor 3 in the same way.
PythonHost *python_host_running(const char *code);
void python_host_free(PythonHost *host); // after its sessions; ends every process
Status python_host_fork(Ctx *ctx, PythonHost *host, int *socket);

// A session's idle workers and its folder of artifacts. It is safe between threads.
PythonSession *python_session_new(PythonHost *host, MemoryPool *pool);
PythonSession *python_session_clone(PythonSession *session, MemoryPool *pool); // has its artifacts
void python_session_free(PythonSession *session);

Status python_check_enabled(Ctx *ctx);

// These use ctx->python. Give a worker back only while it waits for a task; otherwise close it.
Status python_worker_borrow(Ctx *ctx, int *socket);
void python_worker_return(Ctx *ctx, int socket);

// `name` is a client's: pyfiles/NAME, files/NAME, or archives/NAME with an optional #FOLDER.
Status python_add_artifact(Ctx *ctx, const char *name, Str contents);

typedef struct {
    const char *name; // as above, checked
    const char *path; // where its contents are
} PythonArtifact;

typedef LIST(PythonArtifact) PythonArtifactList;

// `folder`, where workers lay them out, is NULL while there is none.
Status python_artifacts(Ctx *ctx, PythonArtifactList *out, const char **folder);
