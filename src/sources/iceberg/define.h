// Defining a table, and changing its columns and its partitioning.
#pragma once

#include "sources/iceberg/catalogs/catalog.h"

// A partition field as a statement gives it.
typedef struct {
    NameList column;
    IcebergTransform transform;
    const char *name; // NULL for the usual one
} IcebergTerm;

typedef LIST(IcebergTerm) IcebergTermList;

// Fills in all but the properties and the location. The schema is a STRUCT.
Status iceberg_define(Ctx *ctx, const Type *schema, IcebergTermList terms, IcebergDefinition *out);
// Gives the table other columns and another partitioning, as REPLACE TABLE does.
Status change_redefine(IcebergChange *change, const Type *schema, IcebergTermList terms);
// Either may be NULL. A term without a transform may also be the name of the field to drop.
Status change_partitioning(IcebergChange *change, const IcebergTerm *dropped,
                           const IcebergTerm *added);
// As SQL spells it: days(t), bucket(8, id).
const char *iceberg_partition_sql(Ctx *ctx, const IcebergSchema *schema,
                                  const IcebergPartitionField *field);

// ---- Columns. A path goes through arrays and maps by `element`, `key` and `value`.

// A copy of the current schema, to change.
typedef struct {
    IcebergChange *change;
    IcebergSchema schema;
    int32_t last_id;
} SchemaDraft;

SchemaDraft draft_begin(IcebergChange *change);
// Checks it against the partitioning, and adds it to the change unless it is as it was.
Status draft_finish(SchemaDraft *draft);
Status draft_find(SchemaDraft *draft, NameList path, IcebergField **out);
Status draft_add(SchemaDraft *draft, NameList path, const Field *field);
Status draft_drop(SchemaDraft *draft, NameList path);
Status draft_rename(SchemaDraft *draft, NameList path, const char *name);
Status draft_widen(SchemaDraft *draft, IcebergField *field, const Type *type);
Status draft_move(SchemaDraft *draft, NameList path, const char *after); // NULL for first
