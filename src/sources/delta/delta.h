// Delta Lake tables. docs/lakehouse/delta.md says what is built.
#pragma once

#include "sources/delta/log.h"
#include "sources/delta/schema.h"
#include "sources/lake/lake.h"

extern const LakeFormat delta_format;

// A LakeTable's `state`. Each file's `entry` is its DeltaFile.
typedef struct {
    DeltaLog log;
    const DeltaSnapshot *snapshot;
    // The snapshot's, or else those that the next commit will bring in.
    const DeltaProtocol *protocol;
    const DeltaMetadata *metadata;
    const char *clustering; // its domain's JSON, or NULL

    const Type *schema; // as the metadata has it
    ColumnMapping mapping;
} DeltaTable;

static inline const DeltaTable *delta_of(const LakeTable *table) { return table->state; }

// ---- Reading

// As the format's `open`. But where there is no table, it gives one without columns, whose version
// is -1, and which a commit creates.
Status delta_open(Ctx *ctx, SourceCache *cache, const char *location, SettingList options,
                  LakeTable **out);
// The same table, with other files of its log.
Status delta_with_files(Ctx *ctx, const LakeTable *table, DeltaFileList files, LakeTable **out);
// Whether files that were written under `metadata` keep all their values when read as the table's.
Status delta_can_read_files_of(Ctx *ctx, const LakeTable *table, const DeltaMetadata *metadata,
                               bool *out);
// The last version that an application committed with `txnAppId`, or -1.
int64_t delta_progress_of(const LakeTable *table, const char *application);
// Its log, with the times of its commits.
Status delta_timed_log(Ctx *ctx, const LakeTable *table, DeltaLog *out);

// ---- Defining. A table that these give has the definition that a commit to it will bring in.

typedef struct {
    const Type *schema; // with Delta's own metadata, and no CHAR or VARCHAR
    NameList partition_columns;
    SettingList properties;
    const char *description;
} DeltaDefinition;

typedef LIST(NameList) ColumnPaths;

DeltaDefinition delta_definition(const LakeTable *table);
// The files must still suit it, unless it `replaces` the table: then it has none.
Status delta_redefine(Ctx *ctx, const LakeTable *table, DeltaDefinition definition, bool replaces,
                      LakeTable **out);
Status delta_cluster_by(Ctx *ctx, const LakeTable *table, ColumnPaths columns, LakeTable **out);
ColumnPaths delta_clustering(Ctx *ctx, const LakeTable *table);

// ---- Changing

// Commits `actions`, with whatever the table's definition and the change's options add. Of the
// change it reads neither the files nor their rows.
Status delta_commit_actions(Ctx *ctx, const LakeTable *table, const LakeChange *change,
                            DeltaActions actions);
// The action for a file that is under the table's folder. `keys` has its partition values.
Status delta_file_new(Ctx *ctx, const LakeTable *table, const char *path, int64_t size,
                      const Batch *keys, DeltaFile **out);
// Makes the files and the definition of `past` the table's again. Gives what that changes.
Status delta_restore(Ctx *ctx, const LakeTable *table, const LakeTable *past, LakeChange change,
                     SettingList *metrics);
// Finds the files that no version needs which is younger than `retention` milliseconds.
Status delta_find_garbage(Ctx *ctx, const LakeTable *table, int64_t retention, FileInfoList *out);
