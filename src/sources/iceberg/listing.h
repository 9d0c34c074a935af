// The live files of a snapshot, and which deletes apply to each data file.
#pragma once

#include "sources/iceberg/manifest.h"
#include "sources/lake/lake.h"

typedef LIST(const IcebergFile *) IcebergDeleteList;

typedef struct {
    const IcebergFile *file;
    const IcebergManifest *manifest;
    IcebergDeleteList deletes;
} IcebergEntry;

typedef struct {
    IcebergManifestList manifests;
    IcebergFileList *contents; // of each manifest, with the deleted entries
    LakeFileList files;        // each one's `entry` is an IcebergEntry
    const char *other_format;  // of some file that is not Parquet, or NULL
} IcebergListing;

static inline const IcebergEntry *iceberg_entry(const LakeFile *file) { return file->entry; }

// The snapshot may be NULL. The result is shared, and lasts as long as ctx->arena.
Status iceberg_listing_get(Ctx *ctx, const IcebergTable *table, const IcebergSnapshot *snapshot,
                           const IcebergListing **out);
