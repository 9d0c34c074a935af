// A table's field may have been renamed since a file was written, so it is found there by an id or
// by other names. A stored field has those in its metadata.
#pragma once

#include "types/type.h"

typedef struct {
    bool has_id;
    int32_t id;     // decides, unless the file has no ids
    NameList names; // the first is the one to write; with none, that is the field's own
} FieldStorage;

// Replaces the metadata. An array's element and a map's key and value may be given ids too.
Field field_stored_as(Arena *arena, Field field, FieldStorage storage);
// False if it is not a stored field.
bool field_storage(Ctx *ctx, const Field *field, FieldStorage *out);
// The type to give the Parquet writer.
const Type *stored_type_as_written(Ctx *ctx, const Type *stored);
// Only those of its struct fields, at any depth, that `narrow` has.
const Type *stored_type_narrowed(Arena *arena, const Type *stored, const Type *narrow);
