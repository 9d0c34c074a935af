// Runs a physical plan in stages, on the workers of a cluster: see docs/cluster.md.
#pragma once

#include "exec/execution.h"
#include "sources/source.h"

typedef struct RayCluster RayCluster;

// Reaches the cluster that `firesteel.cluster` names, or starts it. `out` is NULL if that is not
// set, and otherwise lives in ctx->arena and must be freed, even after a failure. `memory_limit` is
// the one that the engine was given, or 0, and holds for each task unless a setting says otherwise.
Status ray_cluster_new(Ctx *ctx, size_t memory_limit, RayCluster **out);
void ray_cluster_free(RayCluster *cluster);

typedef struct {
    RayCluster *ray; // or NULL
    ThreadPool *threads;
    SourceCache *sources;
} Cluster;

// Puts an operator on top that runs the plan in stages, unless there is no cluster or the query is
// too small to be worth one. With `is_explained`, a run keeps what cluster_explain shows.
Status cluster_plan(Ctx *ctx, Cluster cluster, bool is_explained, Operator **root);
// Adds nothing without a cluster. Before a run, the stages are those that the estimates call for.
Status cluster_explain(Ctx *ctx, Cluster cluster, Operator *root, Text *out);

// A worker's whole life: runs the fragments that come through the socket, until that closes.
typedef struct {
    void *host;
    // Makes an engine with the driver's settings.
    Status (*start)(Ctx *ctx, void *host, SettingList settings, Cluster *out);
    // Each task has a context of its own, in the session of that name.
    Ctx *(*begin_task)(void *host, const char *session);
    void (*end_task)(void *host);
} WorkerHost;

Status cluster_work(Ctx *ctx, WorkerHost host, int socket);
