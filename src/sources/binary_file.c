// The binaryFile format: a row for each file, with its bytes.
#include "sources/formats.h"

typedef enum { FIELD_PATH, FIELD_MODIFIED, FIELD_LENGTH, FIELD_CONTENT } BinaryField;

static const Field fields[] = {{"path", &type_string, true},
                               {"modificationTime", &type_timestamp, true},
                               {"length", &type_bigint, true},
                               {"content", &type_binary, true}};

// COUNT_OF(fields) if it is none of them.
static BinaryField field_of(const Field *field) {
    BinaryField found = 0;
    while (found < COUNT_OF(fields) && (strcmp(fields[found].name, field->name) != 0 ||
                                        fields[found].type->kind != field->type->kind))
        found++;
    return found;
}

static Status infer_schema(Ctx *ctx, const FileTable *table UNUSED, const Type **out) {
    *out = type_struct(ctx->arena, (FieldList){arena_copy(ctx->arena, fields, sizeof fields),
                                               COUNT_OF(fields), COUNT_OF(fields)});
    return OK;
}

static Status check_fields(Ctx *ctx, const FileTable *table) {
    FOR_EACH (field, table->data_fields)
        if (field_of(field) == COUNT_OF(fields))
            return raise_unsupported_column(ctx, "binaryFile", field);
    return OK;
}

static Status count_rows(Ctx *ctx UNUSED, const FileTable *table UNUSED,
                         const FileInfo *file UNUSED, TableStatistics *out) {
    *out = (TableStatistics){1, true};
    return OK;
}

static bool is_splittable(const FileTable *table UNUSED, const FileInfo *file UNUSED) {
    return false;
}

typedef struct {
    const FileScan *request;
    const FileInfo *file; // NULL once its row is given
    Buffer content;
} Scan;

static Status scan_open(Task *task, const FileScan *request, void **out) {
    *out = NEW(task->ctx->arena, Scan, request);
    return OK;
}

static Status scan_begin(void *state, const FilePiece *piece) {
    ((Scan *)state)->file = &piece->file->info;
    return OK;
}

static Status read_content(Ctx *ctx, const FileInfo *listed, Buffer *memory, View *out) {
    AUTO(File) file = {0};
    int64_t most = setting_integer(ctx, "spark.sql.sources.binaryFile.maxLength");
    if (listed->size > MIN(most, VIEW_MAX_LENGTH))
        return raise_unreadable(ctx, listed->path,
                                "it is longer than spark.sql.sources.binaryFile.maxLength");
    TRY(file_open_listed(ctx, listed, &file));
    TRY(buffer_reserve(ctx, memory, (size_t)listed->size, 0));
    TRY(file_read(ctx, &file, 0, (size_t)listed->size, memory->data));
    *out = view_of((Str){memory->data, (size_t)listed->size});
    return OK;
}

static Status scan_next(void *state, Task *task, Batch *out) {
    Scan *scan = state;
    const FileInfo *file = scan->file;
    scan->file = NULL;
    *out = batch_new(task->scratch, scan->request->output.count, file != NULL, NULL);
    for (size_t i = 0; file && i < out->width; i++) {
        const Field *field =
            &scan->request->table->data_fields.items[scan->request->output.items[i]];
        Vector *value = vector_new(task->scratch, field->type, 1);
        out->columns[i] = value;
        switch (field_of(field)) {
        case FIELD_PATH:
            *(View *)value->data = view_of(str_of(path_uri(task->ctx, file->path)));
            break;
        case FIELD_MODIFIED: // Hadoop knows it to the millisecond
            vector_set_integer(value, 0, file->modified / 1000000 * 1000);
            break;
        case FIELD_LENGTH: vector_set_integer(value, 0, file->size); break;
        case FIELD_CONTENT: TRY(read_content(task->ctx, file, &scan->content, value->data)); break;
        }
    }
    return OK;
}

static void scan_close(void *state) { buffer_free(&((Scan *)state)->content); }

const FileFormat binary_file_format = {
    .name = "binaryFile",
    .infer_schema = infer_schema,
    .check_fields = check_fields,
    .count_rows = count_rows,
    .is_splittable = is_splittable,
    .open = scan_open,
    .begin = scan_begin,
    .next = scan_next,
    .close = scan_close,
};
