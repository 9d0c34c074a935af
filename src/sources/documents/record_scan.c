#include "sources/documents/record_scan.h"

#include "types/number_text.h"

Status record_scan_open(Ctx *ctx, const FileScan *scan, RecordScan *out) {
    const FileTable *table = scan->table;
    FieldList fields = {0};
    FOR_EACH (field, scan->output)
        list_push(ctx->arena, &fields, table->data_fields.items[*field]);
    RecordPolicy policy;
    TRY(record_policy_read(ctx, table->options, type_struct(ctx->arena, fields), &policy));
    if (policy.corrupt_field >= 0 && fields.count == 1)
        return raise_error(ctx, E_UNSUPPORTED_FEATURE__QUERY_ONLY_CORRUPT_RECORD_COLUMN,
                           "A query cannot read only `%s` from files, as no field would be parsed. "
                           "Select another column too, or cache the table first. If it is the only "
                           "column, no record could be read: try the option multiLine=true.",
                           policy.corrupt_name);
    const Type *variant = single_variant_schema(ctx, table);
    if (variant && fields_find(ctx, fields, variant->fields.items->name) < 0)
        list_extend(ctx->arena, &fields, variant->fields);
    *out = (RecordScan){scan, type_struct(ctx->arena, fields), arena_create(ctx->pool),
                        .hides_malformed =
                            policy.corrupt_field < 0 && !options_get(table->options, "mode")};
    return OK;
}

void record_scan_close(RecordScan *scan) { arena_release(scan->arena); }

bool record_scan_wants_more(RecordScan *scan, const Task *task) {
    if (scan->records && scan->given < scan->records->count)
        return false;
    arena_reset(scan->arena);
    scan->records = column_new_empty(scan->arena, scan->type, job_batch_rows(task->job));
    scan->given = 0;
    return true;
}

Batch record_scan_take(RecordScan *scan, Task *task) {
    Vector *records = scan->records;
    if (scan->given == 0)
        column_finish(records);
    Batch all = {records->count, scan->type->fields.count, (const Vector **)records->children};
    size_t start = scan->given, count = MIN(all.count - start, job_batch_rows(task->job));
    scan->given += count;
    return count == all.count ? all : batch_slice(task->scratch, &all, start, count);
}

Status sampler_open(Ctx *ctx, SettingList options, Sampler *out) {
    *out = (Sampler){0};
    if (!double_parse(options_get_text(options, "samplingRatio", "1"), &out->ratio) ||
        !(out->ratio > 0))
        return raise_bad_option(ctx, "The option `samplingRatio` must be a number above 0.");
    return OK;
}

const Type *single_variant_schema(Ctx *ctx, const FileTable *table) {
    const char *name = options_get(table->options, "singleVariantColumn");
    return name ? type_struct(ctx->arena,
                              LIST_OF(ctx->arena, FieldList, {name, &type_variant, true}))
                : NULL;
}

Status check_document_types(Ctx *ctx, const char *format, FieldList fields) {
    FOR_EACH (field, fields)
        if (type_contains(field->type, TYPE_INTERVAL) || type_contains(field->type, TYPE_TIME))
            return raise_unsupported_column(ctx, format, field);
    return OK;
}

Status check_document_fields(Ctx *ctx, const FileTable *table) {
    RecordPolicy policy;
    TRY(record_policy_read(ctx, table->options, type_struct(ctx->arena, table->data_fields),
                           &policy));
    return check_document_types(ctx, table->format->name, table->data_fields);
}

Vector batch_as_struct(const Batch *rows, const Type *schema) {
    return (Vector){schema, ENCODING_FLAT, rows->count, .children = (Vector **)rows->columns};
}
