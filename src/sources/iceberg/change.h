// A change to a table's metadata, in the terms of the REST protocol whatever the catalog.
#pragma once

#include "sources/iceberg/metadata.h"

// `IcebergChange change = {ctx, base};`
typedef struct {
    Ctx *ctx;
    const IcebergMetadata *base;
    NameList requirements; // what must still be as it is in the base; each is JSON
    NameList updates;      // likewise
    int64_t snapshot_id;   // of the one that it adds, or 0
} IcebergChange;

// Each of these adds updates, and the requirements that they have.

// The id of the schema or the spec is chosen here: one that the table has had is used again.
void change_set_schema(IcebergChange *change, const IcebergSchema *schema, int32_t last_column_id);
void change_set_spec(IcebergChange *change, IcebergPartitionFieldList fields);
void change_clear_order(IcebergChange *change);
// `format-version` is no property, but upgrades the table.
Status change_set_properties(IcebergChange *change, SettingList set, NameList removed);
void change_set_location(IcebergChange *change, const char *location);
void change_add_snapshot(IcebergChange *change, int64_t id, const char *json);
// It keeps its retention settings.
void change_set_reference(IcebergChange *change, const char *name, bool is_branch, int64_t id);
void change_remove_reference(IcebergChange *change, const char *name);

// The updates that make the base out of nothing.
NameList change_creating_updates(const IcebergChange *change);
// The text of the next metadata file, for catalogs that do not make it themselves.
Status change_apply(const IcebergChange *change, const char **out);
