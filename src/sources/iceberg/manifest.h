// Manifests, which list a snapshot's files, and the manifest lists that list those.
#pragma once

#include "sources/iceberg/catalogs/catalog.h"
#include "sources/iceberg/record.h"

enum { STATUS_EXISTING, STATUS_ADDED, STATUS_DELETED, STATUS_COUNT };
enum { CONTENT_DATA, CONTENT_POSITIONS, CONTENT_EQUALITIES, CONTENT_COUNT };
enum { DELETED_PATH_ID = 2147483546, DELETED_ROW_ID = 2147483545 }; // in position delete files

// An entry of a manifest. A number may be ABSENT where the specification lets it be null.
typedef struct {
    int64_t status, snapshot_id, sequence, file_sequence;
    int64_t content, spec_id;
    const char *path, *format;
    VectorList partition;
    int64_t record_count, size, block_size;
    IcebergItems column_sizes, value_counts, null_counts, nan_counts, lower_bounds, upper_bounds;
    IcebergItems split_offsets, equality_ids;
    Str key_metadata;
    int64_t sort_order_id, first_row_id;
    const char *referenced_path;          // the one data file that it deletes from
    int64_t content_offset, content_size; // of a deletion vector
} IcebergFile;

typedef LIST(IcebergFile) IcebergFileList;

static inline bool iceberg_file_is(const IcebergFile *file, const char *format) {
    return name_equal_ignoring_case(file->format, format);
}

// Of the values that a manifest's files have for one partition field.
typedef struct {
    int64_t contains_null, contains_nan;
    Str lower, upper;
} IcebergSummary;

typedef struct {
    const char *path;
    int64_t length, spec_id;
    int64_t has_deletes; // rather than data files
    int64_t sequence, least_sequence, snapshot_id;
    int64_t file_counts[STATUS_COUNT], row_counts[STATUS_COUNT];
    LIST(IcebergSummary) summaries;
    Str key_metadata;
} IcebergManifest;

typedef LIST(IcebergManifest) IcebergManifestList;

extern const IcebergRecord iceberg_entry_record, iceberg_file_record;

// The snapshot may be NULL, which has none.
Status iceberg_manifests_read(Ctx *ctx, const IcebergTable *table, const IcebergSnapshot *snapshot,
                              IcebergManifestList *out);
// Brings them into the cache on all threads, since each may be a round trip.
Status iceberg_manifests_fetch(Ctx *ctx, const IcebergTable *table, IcebergManifestList manifests);
// Adds its entries, deleted ones too, with all that they inherit filled in.
Status iceberg_manifest_read(Ctx *ctx, const IcebergTable *table, const IcebergManifest *manifest,
                             IcebergFileList *out);

// The files are of one spec, and are all data or all deletes. Those that are added inherit their
// sequence number, which is left ABSENT in `out` too.
Status iceberg_manifest_write(Ctx *ctx, const IcebergMetadata *metadata, const char *path,
                              int64_t snapshot_id, IcebergFileList files, IcebergManifest *out);
Status iceberg_manifests_write(Ctx *ctx, const IcebergMetadata *metadata,
                               const IcebergSnapshot *snapshot, IcebergManifestList manifests);

// A file's count for a field, or -1; and its bound, whose data is NULL if there is none.
int64_t iceberg_count_of(IcebergItems counts, int32_t id);
Str iceberg_bound_of(IcebergItems bounds, int32_t id);
// Equal for the files of one partition of one spec.
Str iceberg_partition_key(Arena *arena, const IcebergFile *file);
