#include "sources/source.h"

#include "base/extensions.h"
#include "base/secrets.h"
#include "sources/formats.h"
#include "sources/kafka/kafka.h"
#include "sources/lake/lake.h"
#include "sources/postgres/postgres.h"

static const FileFormat *const formats[] = {&arrow_format,   &avro_format, &binary_file_format,
                                            &csv_format,     &json_format, &orc_format,
                                            &parquet_format, &text_format, &xml_format};

static const FileFormat *format_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (name_equal_ignoring_case(name, formats[i]->name))
            return formats[i];
    return NULL;
}

bool format_is_files(const char *name) { return format_named(name) != NULL; }

Status source_check_format(Ctx *ctx, const char *format) {
    if (extension_find(ctx, EXTENSION_SOURCE, format))
        return raise_not_built(ctx, "Writing a plug-in's format, or a lasting table in one,");
    bool is_known = format_is_kafka(format) || format_named(format) || lake_format_named(format) ||
                    format_is_database(format);
    return is_known ? OK
                    : raise_as(ctx, EXCEPTION_SPARK, E_DATA_SOURCE_NOT_FOUND,
                               "There is no data source named `%s`.", format);
}

Status file_format_find(Ctx *ctx, const char *name, const FileFormat **out) {
    TRY(source_check_format(ctx, name));
    *out = format_named(name);
    return *out ? OK : raise_not_built(ctx, "The %s format", name_lower(ctx->arena, name));
}

Status refuse_storage_options(Ctx *ctx, const char *path, SettingList options) {
    FOR_EACH (option, options)
        if (!path_is_local(path) && name_starts_with(option->key, "fs.s3a."))
            return raise_not_built(
                ctx, "Giving `%s` as an option, rather than as a setting of the session,",
                option->key);
    return OK;
}

Status source_open(Ctx *ctx, SourceCache *cache, const SourceOptions *options, TableSource **out) {
    const ExtensionSource *extension = extension_find(ctx, EXTENSION_SOURCE, options->format);
    if (extension)
        return extension->open(ctx, extension, options, (VectorList){0}, out);
    if (format_is_database(options->format))
        return postgres_open(ctx, options, out);
    if (format_is_kafka(options->format))
        return kafka_open(ctx, options, out);
    if (lake_format_named(options->format)) {
        LakeTable *table;
        TRY(lake_open(ctx, cache, options, &table));
        return lake_source(ctx, table, out);
    }
    const FileFormat *format;
    TRY(file_format_find(ctx, options->format, &format));
    return file_table_open(ctx, cache, format, options, out);
}

Plan *source_plan(Ctx *ctx, TableSource *source, const char *name) {
    char *shown = name_copy(ctx->arena, source->name ? source->name : name);
    url_hide_secrets(shown);
    ColumnList columns = {0};
    FOR_EACH (field, source->schema->fields) {
        Column column = column_new(field->name, field->type, field->nullable);
        column.metadata = field->metadata;
        list_push(ctx->arena, &columns, column);
    }
    return NEW(ctx->arena, Plan, .kind = PLAN_SCAN, .output = list_clone(ctx->arena, columns),
               .scan = {.source = source, .name = shown, .columns = columns, .limit = -1});
}
