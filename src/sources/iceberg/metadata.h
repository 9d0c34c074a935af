// One version of a table's metadata: its schemas, partitioning, snapshots and references.
#pragma once

#include "sources/iceberg/schema.h"
#include "sources/iceberg/transform.h"

#define MAIN_BRANCH "main"
#define NAME_MAPPING_PROPERTY "schema.name-mapping.default"
enum { NO_SNAPSHOT = -1, FIRST_PARTITION_FIELD_ID = 1000 };

typedef struct {
    int32_t id, source_id;
    const char *name;
    IcebergTransform transform;
    // These are NULL if the source is gone from every schema, or the transform is unknown.
    const IcebergField *source;
    const Type *type; // of its values. A UUID's are BINARY.
} IcebergPartitionField;

typedef LIST(IcebergPartitionField) IcebergPartitionFieldList;

typedef struct {
    int32_t id;
    IcebergPartitionFieldList fields;
} IcebergSpec;

typedef struct {
    int64_t id, parent_id, sequence, timestamp_ms;
    int32_t schema_id; // or -1
    const char *manifest_list;
    NameList manifests; // early tables have these in place of a list
    const Json *json;
} IcebergSnapshot;

typedef struct {
    const char *name;
    int64_t snapshot_id;
    bool is_branch;
    const Json *json; // NULL for a main branch that is only implied
} IcebergReference;

typedef struct {
    const Json *document;
    const char *path; // of its file; NULL if there is none yet
    int64_t version;  // of the format
    const char *uuid, *location;
    int64_t last_sequence;
    int32_t last_column_id, last_partition_id;
    SettingList properties;
    LIST(IcebergSchema) schemas;
    LIST(IcebergSpec) specs;
    LIST(IcebergSnapshot) snapshots;
    LIST(IcebergReference) references;
    const IcebergSchema *schema; // the current ones
    const IcebergSpec *spec;
} IcebergMetadata;

// The result borrows from `document`, and the rest of it is in `arena`.
Status iceberg_metadata_parse(Ctx *ctx, Arena *arena, const Json *document, const char *path,
                              const IcebergMetadata **out);
const char *iceberg_spec_fields_json(Arena *arena, IcebergPartitionFieldList fields);
bool iceberg_spec_is_unpartitioned(const IcebergSpec *spec);

// As far as can be told: one that was dropped and made again is another.
static inline bool iceberg_same_table(const IcebergMetadata *a, const IcebergMetadata *b) {
    return !a->uuid || !b->uuid || strcmp(a->uuid, b->uuid) == 0;
}

// Each gives NULL if there is none.
const IcebergSchema *iceberg_find_schema(const IcebergMetadata *metadata, int64_t id);
const IcebergSpec *iceberg_find_spec(const IcebergMetadata *metadata, int64_t id);
const IcebergSnapshot *iceberg_find_snapshot(const IcebergMetadata *metadata, int64_t id);
const IcebergReference *iceberg_find_reference(const IcebergMetadata *metadata, const char *name);
const IcebergSnapshot *iceberg_branch_head(const IcebergMetadata *metadata, const char *name);
const IcebergSnapshot *iceberg_snapshot_at(const IcebergMetadata *metadata, int64_t milliseconds);
// In the latest schema that has it.
const IcebergField *iceberg_find_field(const IcebergMetadata *metadata, int32_t id);
const char *iceberg_property(const IcebergMetadata *metadata, const char *key,
                             const char *otherwise);
// Also `otherwise` if it is not a whole number.
int64_t iceberg_integer_property(const IcebergMetadata *metadata, const char *key,
                                 int64_t otherwise);
