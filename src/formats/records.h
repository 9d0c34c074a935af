// What the parsers of records share: Spark's parse modes, and finding a struct's field by name.
#pragma once

#include "base/hash.h"
#include "formats/columns.h"
#include "formats/options.h"

typedef enum { PARSE_PERMISSIVE, PARSE_DROP_MALFORMED, PARSE_FAIL_FAST } ParseMode;

// What becomes of a record that is malformed or does not fit the schema.
typedef struct {
    ParseMode mode;
    const char *corrupt_name;
    ptrdiff_t corrupt_field; // the field that gets the record's text, or -1
} RecordPolicy;

// `schema` is what is read: any type, or NULL while it is being inferred.
Status record_policy_read(Ctx *ctx, SettingList options, const Type *schema, RecordPolicy *out);
// Applies the policy to the last row of `column`, which holds whatever could be read of `record`.
// A record without data has no text to show. `problem` completes "... is malformed: ".
Status record_reject(Ctx *ctx, const RecordPolicy *policy, Str record, const char *problem,
                     Vector *column);
Status raise_malformed_record(Ctx *ctx, Str record, const char *problem);

#define RECORD_DOES_NOT_FIT "a value does not fit the schema"

// Names match exactly. Of two fields with one name, the later is found.
typedef struct {
    size_t count;
    View *names;
    Map positions; // each plus one; only for a wide struct
} FieldIndex;

#define NO_FIELD SIZE_MAX

// The field at `hidden`, unless that is -1, is never found.
FieldIndex field_index_new(Arena *arena, const Type *type, ptrdiff_t hidden);

INLINE size_t field_index_find(const FieldIndex *index, Str name, size_t likely_field) {
    View view = view_of(name);
    if (likely_field < index->count && view_equal(index->names[likely_field], view))
        return likely_field;
    if (index->positions.count > 0)
        return (size_t)map_get(&index->positions, name) - 1;
    for (size_t i = 0; i < index->count; i++)
        if (view_equal(index->names[i], view))
            return i;
    return NO_FIELD;
}
