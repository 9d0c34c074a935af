// A file's schema as Spark sees it: lists and maps recognised, and each leaf given a type.
#pragma once

#include "sources/parquet/format.h"
#include "types/type.h"

// How a stored value becomes one of the leaf's type.
typedef enum {
    CONVERT_NOTHING,
    CONVERT_INT32, // to a narrower or a wider integer
    CONVERT_UNSIGNED,
    CONVERT_THOUSANDFOLD, // a time in a coarser unit than ours
    CONVERT_INT32_MILLIONFOLD,
    CONVERT_THOUSANDTH,
    CONVERT_INT96,
    CONVERT_FLOAT16,
    CONVERT_BIG_ENDIAN, // a decimal
    CONVERT_VIEW,
} Conversion;

typedef enum { SHAPE_LEAF, SHAPE_STRUCT, SHAPE_LIST, SHAPE_MAP, SHAPE_VARIANT } FieldShape;

typedef struct ParquetField ParquetField;
typedef LIST(ParquetField) ParquetFieldList;

struct ParquetField {
    const SchemaElement *element;
    FieldShape shape;
    const char *problem; // why it cannot be read, or NULL
    // A value is not NULL from this definition level up. A list or map has entries from the next.
    uint8_t definition;
    uint8_t repetition; // the lists and maps around it, itself included
    ParquetFieldList children;
    // Leaves only.
    size_t column;
    const Type *type;
    Conversion conversion;
};

// False if the elements do not form a tree that is shallow enough to read.
bool parquet_schema_build(Arena *arena, SchemaElementList elements, ParquetField *root,
                          size_t *column_count);
// The type that Spark infers for a field, under the session's settings.
Status parquet_infer_type(Ctx *ctx, const ParquetField *field, const Type **out);
// The id in a field's metadata.
FieldId field_id_of(Ctx *ctx, const Field *field);
// The id to find it by, which it has only if the settings say so.
FieldId field_id_to_read(Ctx *ctx, const Field *field);
// The child with that id, or else of the same name, which is tried first at `likely_index`; or
// NULL.
const ParquetField *parquet_find_child(Ctx *ctx, const ParquetField *group, const Field *wanted,
                                       size_t likely_index);
Status raise_illegal_field(Ctx *ctx, const ParquetField *field);
