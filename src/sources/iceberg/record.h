// C structs as the records of manifests. One list of a struct's members serves to read it, to write
// it, and to show it in a metadata table.
#pragma once

#include "sources/iceberg/metadata.h"

#define ABSENT INT64_MIN // for a number that a record lacks

// A list or a map, where it lies in the vectors of its file. `values` is NULL if it is absent.
typedef struct {
    const Vector *keys, *values;
    Span span;
} IcebergItems;

// Each comment says how the struct holds it.
typedef enum {
    HOLDS_FLAG, // these three as an int64_t
    HOLDS_INT,
    HOLDS_LONG,
    HOLDS_TEXT,  // a C string, or NULL
    HOLDS_BYTES, // a Str, whose data may be NULL
    HOLDS_INTS,  // these four as IcebergItems; the last two are maps from field ids
    HOLDS_LONGS,
    HOLDS_COUNTS,
    HOLDS_BOUNDS,
    HOLDS_PARTITION, // a VectorList: a literal for each field of the spec
    HOLDS_RECORD,    // in more members of the same struct
    HOLDS_RECORDS,   // a LIST of other structs
} IcebergHolding;

// Where a record is: in a file of the format's first or second version, or in a metadata table.
typedef enum { FORM_FIRST, FORM_SECOND, FORM_SHOWN } IcebergForm;

typedef struct IcebergRecord IcebergRecord;

typedef struct {
    int32_t id;
    const char *name;
    const char *use; // for each form, whether it is Required, Optional, or not there: "-RO"
    IcebergHolding holding;
    size_t offset;
    int32_t inner_id; // of an element or a key; a value has the next
    const IcebergRecord *inner;
} IcebergMember;

struct IcebergRecord {
    const IcebergMember *members;
    size_t count;
    size_t size; // of the struct
};

// Fills in a zeroed struct for each row of a flat STRUCT vector, whose fields have Avro's ids.
// False if a member is of the wrong type, or one that every version requires is missing.
bool iceberg_records_read(Arena *arena, const IcebergRecord *record, const IcebergSpec *spec,
                          const Vector *rows, void *out);
// Adds a row to a STRUCT vector. Fields that are not named after a member are left alone.
void iceberg_record_append(Arena *arena, const IcebergRecord *record, const void *object,
                           Vector *rows);
// Adds a literal, or NULL if there is none, converting between the types of one kind of layout.
void iceberg_append_literal(Arena *arena, Vector *column, const Vector *literal);

const char *iceberg_record_avro_schema(Arena *arena, const IcebergRecord *record, const char *name,
                                       IcebergForm form, const IcebergSpec *spec);
// The fields of a metadata table. `partition` is a STRUCT, or NULL to leave that one out.
FieldList iceberg_record_fields(Arena *arena, const IcebergRecord *record, const Type *partition);
