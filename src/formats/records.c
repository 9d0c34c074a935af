#include "formats/records.h"

enum { MOST_BYTES_SHOWN = 200 };

Status record_policy_read(Ctx *ctx, SettingList options, const Type *schema, RecordPolicy *out) {
    Str mode = options_get_text(options, "mode", "PERMISSIVE");
    const char *name = options_get(options, "columnNameOfCorruptRecord");
    *out = (RecordPolicy){
        .mode = str_equal_ignoring_case(mode, STR("FAILFAST"))        ? PARSE_FAIL_FAST
                : str_equal_ignoring_case(mode, STR("DROPMALFORMED")) ? PARSE_DROP_MALFORMED
                                                                      : PARSE_PERMISSIVE,
        .corrupt_name = name ? name : setting_text(ctx, "spark.sql.columnNameOfCorruptRecord"),
        .corrupt_field = -1};
    if (!schema || schema->kind != TYPE_STRUCT)
        return OK;
    FOR_EACH (field, schema->fields) {
        if (strcmp(field->name, out->corrupt_name) != 0)
            continue;
        if (field->type->kind != TYPE_STRING)
            return raise_error(ctx, E_INVALID_CORRUPT_RECORD_TYPE,
                               "`%s` holds malformed records, so it must be a STRING.",
                               field->name);
        out->corrupt_field = field - schema->fields.items;
    }
    return OK;
}

Status record_variant_field(Ctx *ctx, SettingList options, const Type *schema,
                            const RecordPolicy *policy, ptrdiff_t *out) {
    const char *name = options_get(options, "singleVariantColumn");
    *out = -1;
    if (!name || schema->kind != TYPE_STRUCT)
        return OK;
    FOR_EACH (field, schema->fields)
        if (field->type->kind == TYPE_VARIANT && strcmp(field->name, name) == 0)
            *out = field - schema->fields.items;
    if (*out >= 0 && schema->fields.count == 1 + (size_t)(policy->corrupt_field >= 0))
        return OK;
    return raise_error(ctx, E_INVALID_SINGLE_VARIANT_COLUMN,
                       "With the option singleVariantColumn, the schema is `%s` VARIANT, and "
                       "perhaps the column for malformed records.",
                       name);
}

Status raise_malformed_record(Ctx *ctx, Str record, const char *problem) {
    return raise_as(ctx, EXCEPTION_SPARK, E_MALFORMED_RECORD_IN_PARSING__WITHOUT_SUGGESTION,
                    "The record '%.*s%s' is malformed: %s. With the option mode=PERMISSIVE, what "
                    "cannot be read is NULL.",
                    (int)MIN(record.length, MOST_BYTES_SHOWN), record.data ? record.data : "",
                    record.length > MOST_BYTES_SHOWN ? "..." : "", problem);
}

Status record_reject(Ctx *ctx, const RecordPolicy *policy, Str record, const char *problem,
                     Vector *column) {
    size_t row = column->count - 1;
    if (policy->mode == PARSE_FAIL_FAST)
        return raise_malformed_record(ctx, record, problem);
    if (policy->mode == PARSE_DROP_MALFORMED) {
        column_drop_last(column);
    } else if (column->type->kind == TYPE_STRUCT) {
        column_set_valid(column, row);
        if (policy->corrupt_field >= 0 && record.data)
            column_set_string(column->children[policy->corrupt_field], row, record);
    }
    return OK;
}
