// CONVERT TO DELTA.
#include "session/commands/delta/delta.h"
#include "sources/formats.h"

static Status open_parquet(Command *command, const char *path, const FileTable **out) {
    Ctx *ctx = command->ctx;
    SourceCache *cache = command->query->environment.sources;
    SourceOptions options = {
        parquet_format.name, LIST_OF(ctx->arena, NameList, path),
        LIST_OF(ctx->arena, SettingList, {"mergeSchema", "true"}, {"ignoreCorruptFiles", "false"})};
    TableSource *source;
    TRY(source_open(ctx, cache, &options, &source));
    FieldList fields = list_clone(ctx->arena, source->schema->fields), stated = {0};
    TRY(delta_declare_columns(command, NULL, &stated));
    if (!catalog_names_match(ctx, names_joined(ctx, field_names(ctx, stated), ","),
                             names_joined(ctx, source->partition_columns, ",")))
        return raise_invalid(
            ctx, "PARTITIONED BY must list the partition columns of %s with their types: (%s).",
            path, names_joined(ctx, source->partition_columns, ", "));
    FOR_EACH (field, stated)
        field_named(ctx, fields, field->name)->type = field->type;
    options.schema = type_struct(ctx->arena, fields);
    TRY(source_open(ctx, cache, &options, &source));
    *out = (const FileTable *)source;
    return OK;
}

Status command_convert_to_delta(Command *command) {
    Ctx *ctx = command->ctx;
    NameList name;
    LakeTable *table;
    const FileTable *files;
    TRY(command_resolve_name(command, command->asked->name, &name));
    if (name.count != 2 ||
        !(name_equal_ignoring_case(name.items[0], parquet_format.name) || name_is_delta_path(name)))
        return raise_not_built(ctx, "CONVERT TO DELTA of anything but parquet.`path`");
    TRY(delta_open(ctx, command->query->environment.sources, name.items[1], (SettingList){0},
                   &table));
    command_add_column(command, "converted", &type_string, true);
    ADD_ROW(command, arena_printf(ctx->arena, "delta.%s", name_in_backticks(ctx, table->location)));
    if (table->version >= 0)
        return OK;
    TRY(open_parquet(command, table->location, &files));
    DeltaDefinition definition = {files->source.schema, files->source.partition_columns};
    TRY(properties_by_default(ctx, &definition.properties));
    property_put(ctx->arena, &definition.properties, PROPERTY_MAPPING,
                 NULL); // the files have their own names
    TRY(delta_redefine(ctx, table, definition, true, &table));
    DeltaActions actions = {0};
    FOR_EACH (listed, files->files) {
        DeltaFile *file;
        Batch keys = batch_slice(ctx->arena, &files->partitions, listed->partition, 1);
        if (!path_within(listed->info.path, table->location))
            return raise_invalid(ctx, "CONVERT TO DELTA takes one folder, and %s is not in it.",
                                 listed->info.path);
        TRY(delta_file_new(ctx, table, listed->info.path, listed->info.size, &keys, &file));
        list_push(ctx->arena, &actions.added, file);
    }
    return delta_commit_actions(ctx, table, &(LakeChange){LAKE_OVERWRITE, .label = "CONVERT"},
                                actions);
}
