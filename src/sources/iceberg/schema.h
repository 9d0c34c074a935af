// Iceberg's schemas: trees of fields, each with an id that outlasts its name and its place.
#pragma once

#include "encoding/json.h"
#include "types/type.h"

typedef struct IcebergField IcebergField;
typedef LIST(IcebergField) IcebergFieldList;

struct IcebergField {
    int32_t id;
    const char *name, *doc;
    bool required;
    const char *kind;          // struct, list, map, or a primitive such as decimal(9, 2)
    IcebergFieldList children; // a list has its element, and a map its key and its value
    const Json *initial_default, *write_default; // or NULL
};

typedef struct {
    int32_t id;
    IcebergField root;
    JsonList identifiers; // the ids of the fields that identify a row
} IcebergSchema;

// A field, and the structs around it, outermost first.
typedef LIST(const IcebergField *) IcebergFieldPath;

static inline bool iceberg_field_is(const IcebergField *field, const char *kind) {
    return strcmp(field->kind, kind) == 0;
}

// False if it is malformed.
bool iceberg_schema_parse(Arena *arena, const Json *json, IcebergSchema *out);
const char *iceberg_schema_json(Arena *arena, const IcebergSchema *schema);

// It is empty if there is no such field, or a list or a map is around it.
IcebergFieldPath iceberg_path_of_id(Arena *arena, const IcebergField *root, int32_t id);
NameList iceberg_path_names(Arena *arena, IcebergFieldPath path);
// These two give NULL if there is none. Names follow the session's rule for letter case.
IcebergField *iceberg_child_named(const Ctx *ctx, const IcebergField *parent, const char *name);
const IcebergField *iceberg_field_of_id(const IcebergField *root, int32_t id);

// The type that Spark gives a primitive; NULL if it has none.
const Type *iceberg_primitive_type(Arena *arena, const char *kind);
// Whether files with a field of the one kind can be read as the other, by the format's promotions.
bool iceberg_kind_widens(Arena *arena, const char *narrow, const char *wide);
// As queries see it, with comments and defaults in the metadata.
Status iceberg_field_type(Ctx *ctx, const IcebergField *field, const Type **out);
// The other way. New ids follow `*last_id`, level by level. The field's own id is left alone.
Status iceberg_field_define(Ctx *ctx, const Field *field, int32_t *last_id, IcebergField *out);
