// Checks a write against Spark's rules, and plans it.
#include "sources/write/writer.h"

#include "sources/files/partition_path.h"
#include "sources/formats.h"
#include "sources/kafka/kafka.h"
#include "sources/postgres/postgres.h"
#include "sources/write/sink.h"
#include "types/number_text.h"

WriteMode write_overwrite_mode(const Ctx *ctx, SettingList options) {
    const char *mode = options_get(options, "partitionOverwriteMode");
    mode = mode ? mode : setting_text(ctx, "spark.sql.sources.partitionOverwriteMode");
    return name_equal_ignoring_case(mode, "dynamic") ? WRITE_OVERWRITE_DYNAMIC : WRITE_OVERWRITE;
}

const char *partition_folder(Ctx *ctx, SettingList partition) {
    Text text = {ctx->arena};
    FOR_EACH (part, partition) {
        if (part > partition.items)
            text_push(&text, '/');
        partition_name_print(&text, part->key, str_of(part->value ? part->value : ""));
    }
    return text_finish(&text);
}

// Parts the input's columns into those that name folders and those that go in the files.
static Status split_columns(Ctx *ctx, const Type *schema, NameList names, WriteRequest *request) {
    FieldList all = schema->fields, partition = {0}, data = {0};
    TRY(fields_check_unique(ctx, all));
    FOR_EACH (name, names) {
        ptrdiff_t index = fields_find(ctx, all, *name);
        if (index < 0)
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                            "The partition column `%s` is not in %s.", *name,
                            type_name(ctx->arena, schema));
        const Type *type = all.items[index].type;
        if (type->layout >= LAYOUT_LIST || type->kind == TYPE_VOID || type->kind == TYPE_INTERVAL)
            return raise_error(ctx, E_INVALID_PARTITION_COLUMN_DATA_TYPE,
                               "The column `%s` cannot be a partition column, because it is %s.",
                               *name, type_sql(ctx->arena, type));
        list_push(ctx->arena, &request->partition_inputs, (size_t)index);
        list_push(ctx->arena, &partition, all.items[index]);
    }
    TRY(fields_check_unique(ctx, partition));
    for (size_t i = 0; i < all.count; i++) {
        if (fields_find(ctx, partition, all.items[i].name) < 0) {
            list_push(ctx->arena, &request->data_inputs, i);
            list_push(ctx->arena, &data, all.items[i]);
        }
    }
    if (data.count == 0 && partition.count > 0)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_ALL_PARTITION_COLUMNS_NOT_ALLOWED,
                        "At least one column must not be a partition column.");
    request->layout.schema = type_struct(ctx->arena, data);
    return OK;
}

Status write_row_limit(Ctx *ctx, SettingList options, size_t *out) {
    const char *text = options_get(options, "maxRecordsPerFile");
    int64_t limit = setting_integer(ctx, "spark.sql.files.maxRecordsPerFile");
    if (text && !integer_parse(str_of(text), &limit))
        return raise_as(ctx, EXCEPTION_NUMBER_FORMAT, E_UNNAMED,
                        "The option `maxRecordsPerFile` must be a whole number, not '%s'.", text);
    *out = limit > 0 ? (size_t)limit : SIZE_MAX;
    return OK;
}

// All but the target.
static Status prepare_request(Ctx *ctx, const WriteOptions *options, const Plan *input,
                              WriteRequest *request) {
    const FileFormat *format;
    TRY(file_format_find(ctx, options->format, &format));
    if (!format->encoder)
        return raise_not_built(ctx, "Writing the %s format", format->name);
    *request = (WriteRequest){
        .encoder = format->encoder, .format = format->name, .options = options->options};
    TRY(split_columns(ctx, plan_schema(ctx, input), options->partition_columns, request));
    TRY(write_row_limit(ctx, options->options, &request->most_file_rows));
    return format->encoder->prepare(ctx, options->options, &request->layout);
}

static Plan *plan_request(Ctx *ctx, const WriteRequest *request, Plan *input) {
    return NEW(ctx->arena, Plan, .kind = PLAN_WRITE, .inputs = LIST_OF(ctx->arena, PlanList, input),
               .write = {arena_printf(ctx->arena, "%s %s", request->format, request->target->path),
                         write_sink_new(ctx, request),
                         request->take_files ? NULL : &write_sink_codec});
}

Status write_plan(Ctx *ctx, const WriteOptions *options, Plan *input, Plan **out) {
    if (format_is_database(options->format))
        return postgres_write_plan(ctx, options, input, out);
    if (format_is_kafka(options->format))
        return kafka_write_plan(ctx, NULL, options, input, out);
    WriteRequest request;
    TRY(prepare_request(ctx, options, input, &request));
    NameList partition_columns = {0};
    FOR_EACH (name, options->partition_columns)
        list_push(ctx->arena, &partition_columns, name_copy(ctx->arena, *name));
    WriteTarget *target;
    TRY(write_target_new(ctx, options, partition_columns, &target));
    request.target = target;
    *out = target ? plan_request(ctx, &request, input) : NULL;
    return OK;
}

// ---- In place

typedef struct {
    Arena *arena; // the workers' own go with their job
    FileInfoList *files;
} Listing;

static Status list_files(UNUSED Ctx *ctx, const void *owner, FinishedFileList files) {
    const Listing *listing = owner;
    FOR_EACH (file, files)
        list_push(listing->arena, listing->files,
                  (FileInfo){name_copy(listing->arena, file->path), ENTRY_FILE, file->size});
    return OK;
}

Status write_plan_in_place(Ctx *ctx, const WriteOptions *options, bool keeps_schema, Plan *input,
                           FileInfoList *files, Plan **out) {
    WriteRequest request;
    TRY(prepare_request(ctx, options, input, &request));
    TRY(refuse_storage_options(ctx, options->path, options->options));
    Listing *listing = NEW(ctx->arena, Listing, arena_create_owned(ctx->pool, ctx->arena), files);
    *files = (FileInfoList){0};
    request.target = write_target_in_place(ctx, options->path, options->partition_columns);
    request.owner = listing;
    request.take_files = list_files;
    request.keeps_schema = keeps_schema;
    *out = plan_request(ctx, &request, input);
    return OK;
}
