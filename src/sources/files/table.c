// Opens a file table, and settles its schema.
#include "sources/files/table.h"

#include "base/hash.h"
#include "sources/files/share.h"
#include "sources/lake/lake_files.h"

ptrdiff_t fields_find(const Ctx *ctx, FieldList fields, const char *name) {
    FOR_EACH (field, fields)
        if (settings_same_name(ctx->settings, field->name, name))
            return field - fields.items;
    return -1;
}

Status fields_check_unique(Ctx *ctx, FieldList fields) {
    Map seen = {ctx->arena};
    FOR_EACH (field, fields) {
        const char *name =
            ctx->settings->case_sensitive ? field->name : name_lower(ctx->arena, field->name);
        void **slot = map_slot(&seen, str_of(name));
        if (*slot)
            return raise_error(ctx, E_COLUMN_ALREADY_EXISTS, "Two columns are named `%s`.", name);
        *slot = field;
    }
    return OK;
}

void file_piece_cut(Arena *arena, FilePiece split, int64_t size, FilePieceList *out) {
    for (int64_t end = split.end; split.start < end; split.start = split.end) {
        split.end = MIN(split.start + size, end);
        list_push(arena, out, split);
    }
}

Status raise_unsupported_column(Ctx *ctx, const char *format, const Field *field) {
    return raise_error(ctx, E_UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
                       "The %s format cannot hold the column `%s` of type \"%s\".", format,
                       field->name, type_sql(ctx->arena, field->type));
}

bool file_table_ignores_error(const Ctx *ctx, const FileTable *table) {
    switch (ctx->error.condition) {
    case E_FAILED_READ_FILE__FILE_NOT_EXIST: return table->ignores_missing_files;
    case E_FAILED_READ_FILE__CANNOT_READ_FILE_FOOTER:
    case E_FAILED_READ_FILE__NO_HINT: return table->ignores_corrupt_files;
    default: return false;
    }
}

static Status read_options(Ctx *ctx, FileTable *table, SettingList options) {
    FOR_EACH (option, options)
        list_push(
            ctx->arena, &table->options,
            (Setting){name_copy(ctx->arena, option->key), name_copy(ctx->arena, option->value)});
    table->ignores_corrupt_files = setting_flag(ctx, "spark.sql.files.ignoreCorruptFiles");
    table->ignores_missing_files = setting_flag(ctx, "spark.sql.files.ignoreMissingFiles");
    TRY(options_get_flag(ctx, options, "ignoreCorruptFiles", &table->ignores_corrupt_files));
    return options_get_flag(ctx, options, "ignoreMissingFiles", &table->ignores_missing_files);
}

// Partition columns come last, unless the files have a column of the same name for one to replace.
// With `keeps_replaced` that column stays a data field, which nothing reads, to hold its place.
static void place_fields(Ctx *ctx, FileTable *table, FieldList stated, bool keeps_order,
                         bool keeps_replaced) {
    FieldList fields = {0};
    VectorList fills = {0};
    LIST(FieldPlace) places = {0};
    FOR_EACH (field, stated) {
        ptrdiff_t partition = fields_find(ctx, table->partition_fields, field->name);
        if (partition < 0) {
            list_push(ctx->arena, &places, (FieldPlace){false, table->data_fields.count});
            list_push(ctx->arena, &table->data_fields, *field);
            list_push(ctx->arena, &fields, *field);
            if (table->fills.count > 0)
                list_push(ctx->arena, &fills, table->fills.items[field - stated.items]);
        } else if (keeps_order) {
            list_push(ctx->arena, &places, (FieldPlace){true, (size_t)partition});
            list_push(ctx->arena, &fields, table->partition_fields.items[partition]);
            if (keeps_replaced)
                list_push(ctx->arena, &table->data_fields, *field);
        }
    }
    for (size_t i = 0; i < table->partition_fields.count; i++) {
        list_push(ctx->arena, &table->source.partition_columns,
                  table->partition_fields.items[i].name);
        if (fields_find(ctx, fields, table->partition_fields.items[i].name) < 0) {
            list_push(ctx->arena, &places, (FieldPlace){true, i});
            list_push(ctx->arena, &fields, table->partition_fields.items[i]);
        }
    }
    table->fills = fills;
    table->places = places.items;
    table->source.schema = type_struct(ctx->arena, fields);
}

static bool file_table_equals(const TableSource *source, const TableSource *other) {
    const FileTable *a = (const FileTable *)source, *b = (const FileTable *)other;
    bool same = a->format == b->format && type_equal(source->schema, other->schema) &&
                a->files.count == b->files.count && a->options.count == b->options.count;
    for (size_t i = 0; same && i < a->files.count; i++)
        same = strcmp(a->files.items[i].info.path, b->files.items[i].info.path) == 0 &&
               file_is_unchanged(&a->files.items[i].info, &b->files.items[i].info);
    for (size_t i = 0; same && i < a->options.count; i++)
        same = strcmp(a->options.items[i].key, b->options.items[i].key) == 0 &&
               strcmp(a->options.items[i].value, b->options.items[i].value) == 0;
    return same && lakes_skip_alike(a->lake, b->lake);
}

Status file_table_new(Ctx *ctx, SourceCache *cache, const FileFormat *format, SettingList options,
                      FileTable **out) {
    FileTable *table = *out = NEW(ctx->arena, FileTable, .format = format, .cache = cache);
    table->ops = (TableSourceOps){
        .format = format->name,
        .table_statistics = file_table_statistics,
        .column_statistics = file_table_column_statistics,
        .read_sample = format->read_sample ? file_table_read_sample : NULL,
        .offer_filters = file_table_offer_filters,
        .offer_fields = format->prunes_fields ? file_table_offer_fields : NULL,
        .equals = file_table_equals,
        .scan = file_table_scan,
        .divide = file_table_divide,
        .encode = file_share_encode,
    };
    table->source.ops = &table->ops;
    return read_options(ctx, table, options);
}

static const SourceOptions *keep_options(Arena *arena, const FileTable *table,
                                         const SourceOptions *given) {
    SourceOptions *kept = NEW(arena, SourceOptions, table->format->name, .options = table->options,
                              .schema = given->schema ? type_copy(arena, given->schema) : NULL);
    FOR_EACH (path, given->paths)
        list_push(arena, &kept->paths, name_copy(arena, *path));
    return kept;
}

Status file_table_open(Ctx *ctx, SourceCache *cache, const FileFormat *format,
                       const SourceOptions *options, TableSource **out) {
    FileTable *table;
    TRY(file_table_new(ctx, cache, format, options->options, &table));
    table->fills = options->fills;
    table->opened_with = options->is_table ? NULL : keep_options(ctx->arena, table, options);
    TRY(file_table_discover(ctx, table, options));
    if (format->prepare)
        TRY(format->prepare(ctx, table));
    const Type *schema = options->schema;
    if (!schema)
        TRY(format->infer_schema(ctx, table, &schema));
    if (!schema)
        return raise_error(ctx, E_UNABLE_TO_INFER_SCHEMA,
                           "There is no %s file to take a schema from, so one must be given.",
                           format->name);
    TRY(fields_check_unique(ctx, schema->fields));
    // As in Spark, the folder of a file sink keeps the order of the schema that it is read with.
    bool is_logged = !table->lake && table->files.count > 0 &&
                     table->files.items[0].info.version == FILE_NEVER_CHANGES;
    place_fields(ctx, table, type_as_nullable(ctx->arena, schema)->fields,
                 !options->schema || is_logged, !options->schema && format->is_positional);
    *out = &table->source;
    return format->check_fields ? format->check_fields(ctx, table) : OK;
}
