// What the files of this folder share.
#pragma once

#include "sources/delta/delta.h"
#include "sources/delta/properties.h"
#include "sources/delta/protocol.h"

#define CLUSTERING_DOMAIN "delta.clustering"

// ---- table.c

// Fills in all that follows from the state's protocol and metadata. It has no files.
Status delta_table_new(Ctx *ctx, const LakeTable *model, DeltaTable state, LakeTable **out);
ColumnMapping mapping_of(SettingList properties);

// ---- definition.c

Status delta_evolve(Ctx *ctx, const LakeTable *table, const Type *schema, LakeTable **out);

// ---- statistics.c

void delta_describe_file(Ctx *ctx, Arena *arena, const LakeTable *table, const LakeFile *file,
                         IndexList fields, PartStatistics *out);
Status delta_print_statistics(Ctx *ctx, const LakeTable *table, const WrittenFile *file, Text *out);
// The same bounds, for a file some of whose rows are deleted.
const char *delta_loosen_statistics(Ctx *ctx, const char *statistics, size_t row_count);

// ---- deletion_vectors.c

// NULL for one that is in the log itself.
Status deletion_vector_path(Ctx *ctx, const char *root, const DeletionVector *vector,
                            const char **out);
Status delta_find_deleted(Ctx *ctx, const LakeTable *table, const LakeFile *file, RowSet *rows);
// One for the `skipped` of each file, all in one new file.
Status deletion_vectors_write(Ctx *ctx, const char *root, LakeFileList files, DeletionVector *out);

// ---- change_feed.c

Status delta_view_changes(Ctx *ctx, const LakeTable *table, Plan **out);

// ---- write.c

Status delta_prepare_write(Ctx *ctx, const LakeTable *table, bool is_change_data, Plan **rows,
                           DataWrite *write);
Status delta_commit(Ctx *ctx, const LakeTable *table, const LakeChange *change);
// Copies of the files, as the actions that remove them now.
DeltaFileList delta_removals(Ctx *ctx, DeltaFileList files, bool changes_data);
// Those of `files` that lie in a partition that one of `others` does.
Status delta_files_sharing_partitions(Ctx *ctx, const LakeTable *table, DeltaFileList files,
                                      DeltaFileList others, DeltaFileList *out);

// ---- commit.c

Status delta_has_applied(Ctx *ctx, const LakeTable *table, SettingList options, bool *out);
// Whether the error says for sure that a commit was not made.
bool error_is_refusal(const Error *error);
