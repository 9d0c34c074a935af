// Where a Delta table's data files go, and the actions that a change to them becomes.
#include "base/hash.h"
#include "base/thread.h"
#include "base/url.h"
#include "functions/cast.h"
#include "sources/delta/internal.h"
#include "sources/files/table.h"
#include "types/utf8.h"
#include "vector/compare.h"

// ---- Data files

Status delta_prepare_write(Ctx *ctx, const LakeTable *table, bool is_change_data,
                           UNUSED Plan **rows, DataWrite *write) {
    const DeltaTable *state = delta_of(table);
    TRY(protocol_check_writable(ctx, table->location, state->protocol));
    if (schema_has_key(ctx, state->schema, KEY_IDENTITY))
        return raise_not_built(ctx, "Writing a table with identity columns");
    FieldList all = schema_as_stored(ctx, state->mapping ? MAPPING_ID : MAPPING_NONE, state->schema)
                        ->fields,
              stored = {0};
    IndexList inputs = {0};
    FOR_EACH (input, write->stored_inputs) {
        if (all.items[*input].type->kind == TYPE_VOID) // so that it can be given a type later
            continue;
        list_push(ctx->arena, &stored, all.items[*input]);
        list_push(ctx->arena, &inputs, *input);
    }
    if (is_change_data) {
        list_push(ctx->arena, &stored, (Field){CHANGE_TYPE_COLUMN, &type_string, true});
        list_push(ctx->arena, &inputs, all.count);
        write->folder = path_join(ctx, table->location, "_change_data");
    }
    write->stored = type_struct(ctx->arena, stored);
    write->stored_inputs = inputs;
    write->key_names = (NameList){0};
    FOR_EACH (input, write->key_inputs)
        list_push(ctx->arena, &write->key_names,
                  physical_name(ctx, state->mapping, &state->schema->fields.items[*input]));
    const char *codec = options_get(table->properties, "delta.parquet.compression.codec");
    if (codec && !options_get(write->options, "compression")) {
        write->options = list_clone(ctx->arena, write->options);
        list_push(ctx->arena, &write->options, (Setting){"compression", codec});
    }
    return OK;
}

static Status partition_text(Ctx *ctx, const Vector *value, const char **out) {
    *out = NULL;
    if (!vector_is_valid(value, 0))
        return OK;
    Text text = {ctx->arena};
    if (value->type->kind == TYPE_TIMESTAMP) { // as the protocol has it: in UTC, with six digits
        int64_t micros = (int64_t)vector_integer(value, 0),
                fraction = (micros % 1000000 + 1000000) % 1000000;
        print_moment(&text, (int64_t)((uint64_t)micros - (uint64_t)fraction));
        text_printf(&text, ".%06dZ", (int)fraction);
    } else {
        TRY(cast_vector(ctx, ctx->arena, value, &type_string, MODE_ANSI, &value));
        text_append(&text, vector_string(vector_flatten(ctx->arena, value), 0));
    }
    Str bytes = text_str(&text);
    if (memchr(bytes.data, 0, bytes.length) || !utf8_is_valid(bytes))
        return raise_not_built(ctx, "A partition value that has a zero byte, or is not UTF-8,");
    *out = text.length > 0 ? text_finish(&text) : NULL;
    return OK;
}

Status delta_file_new(Ctx *ctx, const LakeTable *table, const char *path, int64_t size,
                      const Batch *keys, DeltaFile **out) {
    const DeltaTable *state = delta_of(table);
    Text uri = {ctx->arena};
    url_encode(&uri, path_within(path, table->location), "/=");
    DeltaFile *file = *out =
        NEW(ctx->arena, DeltaFile, text_finish(&uri), path, .size = size,
            .time = clock_epoch_microseconds() / 1000, .changes_data = true, .row_count = -1);
    for (size_t i = 0; i < keys->width; i++) {
        FieldList fields = state->schema->fields;
        const Field *field =
            &fields.items[fields_find(ctx, fields, table->partition_columns.items[i])];
        Setting value = {physical_name(ctx, state->mapping, field)};
        TRY(partition_text(ctx, keys->columns[i], &value.value));
        if (!value.value && !field->nullable)
            return raise_error(
                ctx, E_DELTA_NOT_NULL_CONSTRAINT_VIOLATED,
                "NOT NULL constraint violated for column: %s. An empty partition value is NULL.",
                field->name);
        list_push(ctx->arena, &file->partition_values, value);
    }
    return OK;
}

// ---- Actions

static Status add_written(Ctx *ctx, const LakeTable *table, WrittenFileList files,
                          bool has_statistics, bool changes_data, DeltaFileList *out) {
    FOR_EACH (written, files) {
        DeltaFile *file;
        Text statistics = {ctx->arena};
        TRY(delta_file_new(ctx, table, written->path, written->size, &written->keys, &file));
        if (has_statistics) {
            TRY(delta_print_statistics(ctx, table, written, &statistics));
            file->statistics = text_finish(&statistics);
        }
        file->changes_data = changes_data;
        list_push(ctx->arena, out, file);
    }
    return OK;
}

DeltaFileList delta_removals(Ctx *ctx, DeltaFileList files, bool changes_data) {
    DeltaFileList removals = {0};
    int64_t now = clock_epoch_microseconds() / 1000;
    FOR_EACH (file, files) {
        DeltaFile *removal = arena_copy(ctx->arena, *file, sizeof **file);
        removal->time = now;
        removal->changes_data = changes_data;
        removal->statistics = NULL;
        list_push(ctx->arena, &removals, removal);
    }
    return removals;
}

static Status add_trimmed(Ctx *ctx, const LakeTable *table, LakeFileList files,
                          DeltaFileList *out) {
    DeletionVector *vectors = NEW_ARRAY(ctx->arena, DeletionVector, files.count);
    if (files.count > 0)
        TRY(deletion_vectors_write(ctx, table->location, files, vectors));
    for (size_t i = 0; i < files.count; i++) {
        DeltaFile *file = arena_copy(ctx->arena, files.items[i].entry, sizeof *file);
        file->changes_data = true;
        file->deleted = &vectors[i];
        file->statistics =
            delta_loosen_statistics(ctx, file->statistics, files.items[i].skipped->size);
        list_push(ctx->arena, out, file);
    }
    return OK;
}

// One value has several spellings, so these are of the values and not of their text.
static Status partition_keys(Ctx *ctx, const LakeTable *table, DeltaFileList files,
                             const View **out) {
    LakeTable *part;
    TRY(delta_with_files(ctx, table, files, &part));
    *out = part->partitions.width == 0 || files.count == 0
               ? NEW_ARRAY(ctx->arena, View, files.count)
               : vector_encode_keys(ctx->arena, part->partitions.columns, NULL,
                                    part->partitions.width, files.count);
    return OK;
}

Status delta_files_sharing_partitions(Ctx *ctx, const LakeTable *table, DeltaFileList files,
                                      DeltaFileList others, DeltaFileList *out) {
    const View *keys;
    Map shared = {ctx->arena};
    TRY(partition_keys(ctx, table, others, &keys));
    for (size_t i = 0; i < others.count; i++)
        *map_slot(&shared, view_str(&keys[i])) = &shared;
    TRY(partition_keys(ctx, table, files, &keys));
    *out = (DeltaFileList){0};
    for (size_t i = 0; i < files.count; i++)
        if (map_get(&shared, view_str(&keys[i])))
            list_push(ctx->arena, out, files.items[i]);
    return OK;
}

static Status find_actions(Ctx *ctx, const LakeTable *table, const LakeChange *change,
                           DeltaActions *out) {
    bool changes_data = change->operation != LAKE_REARRANGE;
    DeltaFileList gone = {0};
    TRY(options_get_flag(ctx, change->options, "dataChange", &changes_data));
    TRY(add_written(ctx, table, change->added, true, changes_data, &out->added));
    TRY(add_written(ctx, table, change->change_data, false, false, &out->change_data));
    if (change->operation == LAKE_OVERWRITE_PARTITIONS) {
        // A table without partitions is replaced even by no rows.
        gone = list_clone(ctx->arena, delta_of(table)->snapshot->state.added);
        if (table->partition_columns.count > 0)
            TRY(delta_files_sharing_partitions(ctx, table, gone, out->added, &gone));
    }
    FOR_EACH (file, change->removed)
        list_push(ctx->arena, &gone, file->entry);
    FOR_EACH (file, change->trimmed)
        list_push(ctx->arena, &gone, file->entry);
    out->removed = delta_removals(ctx, gone, changes_data);
    return add_trimmed(ctx, table, change->trimmed, &out->added);
}

Status delta_commit(Ctx *ctx, const LakeTable *table, const LakeChange *change) {
    DeltaActions actions = {0};
    Status found = find_actions(ctx, table, change, &actions);
    if (found == OK && delta_commit_actions(ctx, table, change, actions) == OK)
        return OK;
    if (found != OK || error_is_refusal(&ctx->error)) {
        data_files_discard(ctx, change->added);
        data_files_discard(ctx, change->change_data);
    }
    return FAILED;
}
