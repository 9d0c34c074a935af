// What the parsers of records share: Spark's parse modes.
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
// The field that the option singleVariantColumn gives each whole record to, or -1.
Status record_variant_field(Ctx *ctx, SettingList options, const Type *schema,
                            const RecordPolicy *policy, ptrdiff_t *out);
// Applies the policy to the last row of `column`, which holds whatever could be read of `record`.
// A record without data has no text to show. `problem` completes "... is malformed: ".
Status record_reject(Ctx *ctx, const RecordPolicy *policy, Str record, const char *problem,
                     Vector *column);
Status raise_malformed_record(Ctx *ctx, Str record, const char *problem);

#define RECORD_DOES_NOT_FIT "a value does not fit the schema"

#define NO_FIELD SIZE_MAX
