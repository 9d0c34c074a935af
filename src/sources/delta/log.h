// The files in _delta_log, and the state of the table that they add up to.
#pragma once

#include "sources/delta/actions.h"
#include "sources/source_cache.h"

#define DELTA_LOG_FOLDER "_delta_log"

typedef struct {
    int64_t version;
    FileInfo file;
    int64_t time; // the file's, made later than the one before if need be
} LogCommit;

typedef struct {
    int64_t version;
    FileInfoList parts; // all of them
} LogCheckpoint;

// One listing. The lists are in order of version.
typedef struct {
    const char *root;
    SourceCache *cache;
    FileInfoList entries;
    LIST(LogCommit) commits;
    LIST(LogCheckpoint) checkpoints;
    int64_t latest; // -1 when there is no table
} DeltaLog;

Status delta_list_log(Ctx *ctx, SourceCache *cache, const char *root, DeltaLog *out);
// The version that a file's name begins with, or -1.
int64_t delta_version_of_name(const char *name);
const char *delta_log_path(Ctx *ctx, const char *root, int64_t version, const char *suffix);
// The first version that can still be put together, or -1.
int64_t delta_earliest_version(const DeltaLog *log);
// It may be newer than the listing. The actions are shared with other threads.
Status delta_read_commit(Ctx *ctx, const DeltaLog *log, int64_t version, const DeltaActions **out);

// ---- Snapshots, which are shared with other threads too

typedef struct {
    int64_t version;
    DeltaActions state; // `added` has the table's files, and `removed` those that it once had
} DeltaSnapshot;

Status delta_snapshot(Ctx *ctx, const DeltaLog *log, int64_t version, const DeltaSnapshot **out);
// What tells a file with some deleted rows from the same file with others.
Str delta_file_key(Arena *arena, const DeltaFile *file);

// ---- Time

// Puts the times that the commits state in place of their files', if the table says to.
Status delta_settle_times(Ctx *ctx, DeltaLog *log, const DeltaMetadata *latest);
// The last listed commit at or before a time in microseconds, or NULL.
const LogCommit *delta_commit_at(const DeltaLog *log, int64_t micros);
// The first version at or after a time that an option gives. Fails if that is past `latest`.
Status delta_version_since(Ctx *ctx, const DeltaLog *log, const char *time, int64_t latest,
                           int64_t *out);
const LogCommit *delta_listed_commit(const DeltaLog *log, int64_t version); // or NULL
// The commitInfo; an empty object if there is none.
const Json *delta_commit_info(Ctx *ctx, const DeltaActions *commit);

// ---- Checkpoints

// Adds the actions of a commit, a part of a checkpoint or a sidecar.
Status delta_read_log_file(Ctx *ctx, SourceCache *cache, const char *root, const FileInfo *file,
                           DeltaActions *out);
// Also removes what it makes needless, once that is older than the table keeps its log.
Status delta_write_checkpoint(Ctx *ctx, SourceCache *cache, const char *root, int64_t version);
