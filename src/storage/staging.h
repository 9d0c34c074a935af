// Changes a folder so that it holds the old files or the new ones, whenever the process may die.
//
// New local files wait in a hidden folder beside it. The old files that stay are linked in among
// them, and one rename swaps the two trees. Where that cannot be done, as on S3, the change is made
// in steps, and no old file goes until every new one is in place.
#pragma once

#include "storage/storage.h"
#include "vector/wire.h"

#include <pthread.h>

typedef struct {
    const char *target;
    const char *folder; // files are created under this as they are to lie under the target
    bool skips_sync;
    // For local files.
    const char *holder; // the hidden folder around `folder`, which is locked while it is in use
    int holder_lock;
    pthread_mutex_t mutex;
    bool is_attempt; // one attempt at a task of a cluster, inside the driver's holder
} Staging;

typedef LIST(File *) FileList;

typedef struct {
    FileList added;
    NameList removed;   // folders, relative to the target; "" is all that it holds
    const char *marker; // the name of an empty file that says the change is whole, or NULL
} FolderChange;

// Touches nothing yet. Whatever is not committed goes with ctx->arena. `id` is unique.
Status staging_new(Ctx *ctx, const char *target, const char *id, bool skips_sync, Staging **out);
// Any thread may call these two. The caller still closes the file, but only after the commit.
Status staging_create(Ctx *ctx, Staging *staging, const char *path, File *out);
Status staging_finish(Ctx *ctx, const Staging *staging, File *file);
Status staging_commit(Ctx *ctx, Staging *staging, const FolderChange *change);

// ---- On a cluster. Each attempt at a task stages its files apart, and hands them to the driver.

Status staging_encode(Ctx *ctx, Staging *staging, Text *out);
Staging *staging_decode(Wire *wire);
// After staging_finish. The file is no longer this process's to discard.
void staging_hand_over(const Staging *attempt, File *file, Text *out);
// Makes it as if it had been staged here.
Status staging_take_over(Wire *wire, Staging *staging, File *out);
