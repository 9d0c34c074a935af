// The seam between the driver and whatever runs its tasks. A runner serves one query. It places
// tasks, tries them again when their machine fails, and keeps their pieces; it reads none of them.
#pragma once

#include "cluster/fragment.h"

typedef struct Runner Runner;

typedef struct {
    Str fragment;
    LIST(uint64_t) inputs; // the pieces of the store that it reads
    uint64_t first_piece, piece_count;
} Assignment;

struct Runner {
    PieceStore pieces; // first, so that its functions can find the rest
    size_t slots;      // tasks that can run at once
    size_t memory;     // that each may use
    // Tasks are numbered from zero through the whole query.
    Status (*submit)(Ctx *ctx, Runner *runner, const Assignment *assignment);
    // Waits for any task, and fails if that one did. The outcome is put in `arena`.
    Status (*wait)(Ctx *ctx, Runner *runner, Arena *arena, uint64_t *task, Str *outcome);
    // Says that these pieces will not be read again.
    Status (*forget)(Ctx *ctx, Runner *runner, uint64_t first_piece, uint64_t count);
    // Cancels the tasks that are left, and drops all pieces.
    void (*close)(Runner *runner);
};

// Runs one task after another on this engine's threads, from their bytes and through real pieces.
// It is how the tests reach all that a cluster does, without one.
Runner *in_process_runner(Ctx *ctx, Workplace workplace, size_t slots);

// ---- Ray, through python/firesteel/cluster

typedef struct RayCluster RayCluster;

// `stopping` may be NULL.
Status ray_runner(Ctx *ctx, RayCluster *cluster, const atomic_bool *stopping, Runner **out);
