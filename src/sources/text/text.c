// The text format: one string column, with a row for each line or for each file.
#include "sources/formats.h"
#include "sources/text/reader.h"
#include "sources/text/writer.h"

static Status check_schema(Ctx *ctx, FieldList fields) {
    FOR_EACH (field, fields)
        if (field->type->kind != TYPE_STRING)
            return raise_unsupported_column(ctx, "text", field);
    if (fields.count > 1)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The text format has a single column, not %zu.", fields.count);
    return OK;
}

// ---- Reading. As in Spark, the bytes are not decoded.

static Status prepare(Ctx *ctx, FileTable *table) {
    TextOptions given;
    TRY(text_options_read(ctx, table, &given));
    bool is_whole = false;
    TRY(options_get_flag(ctx, table->options, "wholetext", &is_whole));
    table->prepared = NEW(ctx->arena, TextOptions, .line_end = given.line_end,
                          .is_one_piece = is_whole, .keeps_mark = is_whole);
    return OK;
}

static Status infer_schema(Ctx *ctx, const FileTable *table UNUSED, const Type **out) {
    *out = type_struct(ctx->arena, LIST_OF(ctx->arena, FieldList, {"value", &type_string, true}));
    return OK;
}

static Status check_fields(Ctx *ctx, const FileTable *table) {
    return check_schema(ctx, table->data_fields);
}

typedef struct {
    TextReader text;
    const Type *type; // NULL if the rows are only counted
    Str lines;
} LineReader;

static Status reader_open(Task *task, const FileScan *scan, void **out) {
    *out = NEW(task->ctx->arena, LineReader, {task->ctx, scan->table->prepared},
               scan->output.count > 0 ? scan->table->data_fields.items[0].type : NULL);
    return OK;
}

static Status reader_begin(void *state, const FilePiece *piece) {
    LineReader *reader = state;
    reader->lines = (Str){0};
    return text_reader_begin(&reader->text, *piece);
}

static Status reader_next(void *state, Task *task, Batch *out) {
    LineReader *reader = state;
    const TextOptions *options = reader->text.options;
    if (reader->lines.length == 0)
        TRY(options->is_one_piece ? text_reader_all(&reader->text, &reader->lines)
                                  : text_reader_next(&reader->text, &reader->lines));
    size_t most = job_batch_rows(task->job), count = 0;
    View *values = RAW_ARRAY(task->scratch, View, most);
    if (options->is_one_piece && reader->lines.length > 0) {
        values[count++] = view_of(reader->lines);
        reader->lines.length = 0;
    }
    while (count < most && reader->lines.length > 0)
        values[count++] = view_of(text_take_line(options, &reader->lines));
    *out = batch_new(task->scratch, reader->type != NULL, count, NULL);
    if (reader->type)
        out->columns[0] = vector_wrap(task->scratch, reader->type, values, count);
    return OK;
}

static void reader_close(void *state) { TextReader_cleanup(&((LineReader *)state)->text); }

// ---- Writing

static Status print_lines(const void *printer UNUSED, Ctx *ctx UNUSED, const Batch *rows,
                          Str line_end, Text *out) {
    for (size_t row = 0; row < rows->count; row++) {
        if (vector_is_valid(rows->columns[0], row))
            text_append(out, vector_string(rows->columns[0], row));
        text_append(out, line_end);
    }
    return OK;
}

static Status prepare_layout(Ctx *ctx, SettingList options, FileLayout *layout) {
    TRY(check_schema(ctx, layout->schema->fields));
    options = list_clone(ctx->arena, options);
    list_push(ctx->arena, &options, (Setting){"encoding", "UTF-8"});
    return text_prepare_layout(ctx, options, (TextPrinting){".txt", print_lines}, layout);
}

static const FileEncoder encoder = TEXT_ENCODER(prepare_layout);

const FileFormat text_format = {
    .name = "text",
    .encoder = &encoder,
    .prepare = prepare,
    .infer_schema = infer_schema,
    .check_fields = check_fields,
    .is_splittable = text_is_splittable,
    .cut = text_cut,
    .open = reader_open,
    .begin = reader_begin,
    .next = reader_next,
    .close = reader_close,
};
