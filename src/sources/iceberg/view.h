// An Iceberg table as a lake table: one snapshot of it, with the schema to read it by.
#pragma once

#include "sources/iceberg/listing.h"

// Names a metadata table, such as `snapshots`, to read in place of the rows.
#define OPTION_METADATA_TABLE "firesteel.metadataTable"

typedef struct {
    const IcebergTable *table;
    const IcebergMetadata *metadata; // the table's, as it will be after `pending`
    const IcebergChange *pending;    // of its definition, for the next commit to make; or NULL
    bool is_replaced;                // that commit also leaves out all the rows that it had
    const IcebergSchema *schema;
    const IcebergSnapshot *snapshot; // NULL if it has no rows
    const char *branch;              // NULL if it is of the past, and so cannot be written
    const IcebergListing *listing;
} IcebergView;

extern const LakeFormat iceberg_format;

static inline const IcebergView *iceberg_view(const LakeTable *lake) { return lake->state; }

// At the version that the options ask for.
Status iceberg_lake(Ctx *ctx, const IcebergTable *table, SettingList options, LakeTable **out);
// Likewise, but with a change of its definition that the next commit makes too.
Status iceberg_lake_changed(Ctx *ctx, const IcebergTable *table, SettingList options,
                            const IcebergChange *pending, bool is_replaced, LakeTable **out);
// What may follow a table's name, such as `files` or `branch_audit`, as an option. It has no key if
// it is nothing of the kind.
Setting iceberg_selector(Arena *arena, const char *name);
// The columns that the current spec takes as they are.
NameList iceberg_identity_columns(Arena *arena, const IcebergMetadata *metadata);

// ---- The format's parts

// With its id and the names that it has in files without ids, at every depth. Without
// `metadata`, those are its own.
Status iceberg_stored_field(Ctx *ctx, const IcebergMetadata *metadata, const IcebergField *field,
                            Field *out);
// A file's value for a column that it is partitioned by; NULL if it is not.
const Vector *iceberg_identity_value(const IcebergMetadata *metadata, const IcebergFile *file,
                                     const IcebergField *field);
Status iceberg_find_deleted(Ctx *ctx, const LakeTable *lake, const LakeFile *file, RowSet *rows);
bool iceberg_is_metadata_table(const char *name);
Status iceberg_metadata_table(Ctx *ctx, const LakeTable *lake, Plan **out);
Status iceberg_check_writable(Ctx *ctx, const LakeTable *lake);
Status iceberg_prepare_write(Ctx *ctx, const LakeTable *lake, bool is_change_data, Plan **rows,
                             DataWrite *write);
// Where the table's new data or metadata files go, as its manifests are to spell it.
const char *iceberg_folder(Ctx *ctx, const IcebergMetadata *metadata, const char *kind);
Status iceberg_describe_written(Ctx *ctx, const IcebergMetadata *metadata,
                                const WrittenFile *written, IcebergFile *out);
Status iceberg_evolve(Ctx *ctx, const LakeTable *lake, const Type *schema, LakeTable **out);
Status iceberg_has_applied(Ctx *ctx, const LakeTable *lake, SettingList options, bool *out);
// Fails if the commits that led to `latest` changed rows that the change depends on.
Status iceberg_check_conflicts(Ctx *ctx, const LakeTable *lake, const LakeChange *change,
                               const IcebergMetadata *metadata, const IcebergListing *latest);
Status iceberg_commit_rows(Ctx *ctx, const LakeTable *lake, const LakeChange *change);

#define raise_iceberg_conflict(ctx, table, cause)                                                  \
    raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,                                                      \
             "Found conflicting files or changes in %s: a concurrent commit %s. Nothing was "      \
             "committed, so the command can be run again.",                                        \
             iceberg_name_text(ctx, (table)->catalog, (table)->name), cause)
