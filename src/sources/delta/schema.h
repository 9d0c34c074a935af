// The schema in a Delta log, whose fields keep much in their metadata.
#pragma once

#include "types/metadata.h"
#include "types/type.h"

#define KEY_ID "delta.columnMapping.id"
#define KEY_PHYSICAL_NAME "delta.columnMapping.physicalName"
#define KEY_GENERATED "delta.generationExpression"
#define KEY_IDENTITY "delta.identity.start"
#define KEY_INVARIANT "delta.invariants"
#define KEY_TYPE_CHANGES "delta.typeChanges"

typedef enum { MAPPING_NONE, MAPPING_NAME, MAPPING_ID } ColumnMapping;

bool schema_has_key(Ctx *ctx, const Type *schema, const char *key); // at any depth
const char *physical_name(Ctx *ctx, ColumnMapping mapping, const Field *field);
// Without Delta's own metadata.
const Type *schema_for_queries(Ctx *ctx, const Type *schema);
// See lake/stored_fields.h. Only MAPPING_ID gives the fields ids.
const Type *schema_as_stored(Ctx *ctx, ColumnMapping mapping, const Type *schema);
// Gives an id and a physical name to each field that has none.
const Type *schema_assign_ids(Ctx *ctx, const Type *schema, bool keeps_names, int64_t *last_id);
// `wanted`, with what `schema` knows of the fields that they share.
const Type *schema_evolved(Ctx *ctx, const Type *schema, const Type *wanted);
// Whether Delta can hold the types, and the files the names.
Status schema_check(Ctx *ctx, ColumnMapping mapping, const Type *schema);
// Whether files of one type may be read as the other.
bool type_widens_to(const Type *from, const Type *to);
