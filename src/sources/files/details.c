// What is the same all through a file becomes a partition column, in a copy of the table in which
// each file is a partition. So a filter on it skips files.
#include "sources/files/details.h"

static const struct {
    Field field;
    Position position;
} details[DETAIL_COUNT] = {
    {{"file_path", &type_string}},
    {{"file_name", &type_string}},
    {{"file_size", &type_bigint}},
    {{"file_block_start", &type_bigint}, POSITION_BLOCK_START},
    {{"file_block_length", &type_bigint}, POSITION_BLOCK_LENGTH},
    {{"file_modification_time", &type_timestamp}},
    {{"row_index", &type_bigint}, POSITION_ROW},
    {{"input_file_name", &type_string}},
    {{"file_number", &type_int}},
};

const char *detail_name(FileDetail detail) { return details[detail].field.name; }

size_t scan_metadata_width(const Plan *scan) {
    return DETAIL_ROW_INDEX + (((const FileTable *)scan->scan.source)->format->row_indexes != NULL);
}

// As java.net.URI quotes a path, which leaves characters beyond ASCII alone.
static Str quoted_path(Arena *arena, const char *prefix, const char *path) {
    Text text = {arena};
    text_add(&text, prefix);
    for (; *path; path++) {
        uint8_t byte = (uint8_t)*path;
        if (byte <= ' ' || byte == 0x7f || strchr("\"#%<>?[\\]^`{|}", byte))
            text_printf(&text, "%%%02X", byte);
        else
            text_push(&text, *path);
    }
    return text_str(&text);
}

static void append_detail(Arena *arena, Vector *values, FileDetail detail, const FileInfo *file) {
    const char *scheme = *file->path != '/' ? "" : detail == DETAIL_PATH ? "file:" : "file://";
    switch (detail) {
    case DETAIL_SIZE: vector_append_integer(arena, values, file->size); break;
    case DETAIL_FILE_NUMBER: vector_append_integer(arena, values, values->count); break;
    case DETAIL_MODIFIED: // Hadoop keeps milliseconds
        vector_append_integer(arena, values, file->modified / 1000000 * 1000);
        break;
    case DETAIL_NAME:
        vector_append_string(arena, values, quoted_path(arena, "", path_name(file->path)));
        break;
    default: vector_append_string(arena, values, quoted_path(arena, scheme, file->path));
    }
}

static void partition_by_file(Arena *arena, FileTable *table) {
    uint32_t *rows = selection_buffer(arena, table->files.count);
    table->files = list_clone(arena, table->files);
    for (size_t i = 0; i < table->files.count; i++) {
        rows[i] = (uint32_t)table->files.items[i].partition;
        table->files.items[i].partition = i;
    }
    Batch folders = table->partitions;
    table->partitions = batch_new(arena, folders.width + DETAIL_COUNT, table->files.count, NULL);
    table->partitions.width = folders.width;
    for (size_t i = 0; i < folders.width; i++)
        table->partitions.columns[i] =
            vector_take(arena, folders.columns[i], rows, table->files.count);
    table->partition_fields = list_clone(arena, table->partition_fields);
}

static FieldPlace add_partition_field(Arena *arena, FileTable *table, FileDetail detail) {
    Vector *values = vector_new(arena, details[detail].field.type, 0);
    FOR_EACH (file, table->files)
        append_detail(arena, values, detail, &file->info);
    table->partitions.columns[table->partitions.width] = values;
    list_push(arena, &table->partition_fields, details[detail].field);
    return (FieldPlace){true, table->partitions.width++};
}

TableSource *source_with_details(Arena *arena, const TableSource *source) {
    FileTable *table = arena_copy(arena, source, sizeof *table);
    FieldList fields = list_clone(arena, table->source.schema->fields);
    FieldPlace *places = NEW_ARRAY(arena, FieldPlace, fields.count + DETAIL_COUNT);
    copy_bytes(places, table->places, fields.count * sizeof *places);
    partition_by_file(arena, table);
    for (FileDetail detail = 0; detail < DETAIL_COUNT; detail++) {
        Field field = details[detail].field;
        Position position = details[detail].position;
        places[fields.count] = position ? (FieldPlace){.position = position}
                                        : add_partition_field(arena, table, detail);
        field.name = arena_printf(arena, "_metadata.%s", field.name);
        list_push(arena, &fields, field);
    }
    table->has_details = true;
    table->places = places;
    table->ops.read_sample = NULL; // a sample's rows have no positions
    table->source.ops = &table->ops;
    table->source.schema = type_struct(arena, fields);
    return &table->source;
}

static void add_details(Arena *arena, Plan *scan) {
    scan->scan.source = source_with_details(arena, scan->scan.source);
    scan->scan.columns = list_clone(arena, scan->scan.columns);
    FieldList fields = scan->scan.source->schema->fields;
    for (size_t i = fields.count - DETAIL_COUNT; i < fields.count; i++)
        list_push(arena, &scan->scan.columns,
                  column_new(fields.items[i].name, fields.items[i].type, false));
}

Column scan_add_detail(Ctx *ctx, Plan *scan, FileDetail detail) {
    if (!((const FileTable *)scan->scan.source)->has_details)
        add_details(ctx->arena, scan);
    Column column = scan->scan.columns.items[scan->scan.columns.count - DETAIL_COUNT + detail];
    if (column_find(scan->output, column.id) < 0) {
        scan->output = list_clone(ctx->arena, scan->output);
        list_push(ctx->arena, &scan->output, column);
    }
    return column;
}
