// JSON as a file format.
#include "formats/json/json_format.h"
#include "sources/documents/json_texts.h"
#include "sources/documents/record_scan.h"
#include "sources/formats.h"
#include "sources/text/writer.h"

// With autoDetect, what cannot be read is an error, unless the user chose a mode.
static SettingList failing_fast(Arena *arena, SettingList options) {
    SettingList all = LIST_OF(arena, SettingList, {"mode", "FAILFAST"});
    list_extend(arena, &all, options);
    return all;
}

// ---- Inferring

typedef struct {
    const JsonFiles *files;
    SettingList options;
    Sampler sampler;
    JsonInference *total;
} Survey;

static Status infer_block(JsonTexts *texts, Arena *scratch, Sampler *sampler,
                          JsonInference *inference) {
    for (JsonText text;;) {
        TRY(json_texts_take(texts, scratch, &text));
        if (!text.text.data)
            return OK;
        if (!sampler_takes(sampler))
            continue;
        Status status = text.problem
                            ? json_inference_add_malformed(inference, text.text, text.problem)
                            : json_inference_add(inference, text.decoded);
        TRY(json_texts_review(texts, &text, json_inference_reader(inference), status));
    }
}

static Status infer_piece(Task *task, void *argument, TextReader *reader, void **findings) {
    const Survey *survey = argument;
    JsonTexts texts = {reader, survey->files};
    Sampler sampler = survey->sampler;
    JsonInference *inference;
    TRY(json_inference_new(task->ctx, survey->options, &inference));
    for (;;) {
        TRY(json_texts_refill(&texts));
        if (texts.rest.length == 0)
            break;
        TRY(infer_block(&texts, task->scratch, &sampler, inference));
        arena_reset(task->scratch);
    }
    *findings = inference;
    return OK;
}

static Status merge_piece(Ctx *ctx UNUSED, void *survey, void *inference) {
    json_inference_merge(((Survey *)survey)->total, inference);
    return OK;
}

static void *keep_schema(Arena *arena, void *survey) {
    return (void *)type_copy(arena, json_inference_schema(((Survey *)survey)->total));
}

static Status infer_schema(Ctx *ctx, const FileTable *table, const Type **out) {
    if ((*out = single_variant_schema(ctx, table)) || table->files.count == 0)
        return OK;
    JsonFiles *files = (JsonFiles *)table->prepared;
    Survey survey = {files,
                     files->detects ? failing_fast(ctx->arena, table->options) : table->options};
    files->has_own_schema = true;
    TRY(sampler_open(ctx, survey.options, &survey.sampler));
    TRY(json_inference_new(ctx, survey.options, &survey.total));
    return text_survey_once(ctx, table, "JSON schema",
                            (TextSurvey){&survey.files->text, &survey, infer_piece, merge_piece},
                            keep_schema, (void **)out);
}

// ---- Reading

typedef struct {
    TextReader text;
    JsonTexts texts;
    RecordScan scan;
    JsonParser *parser;
    IndexList filled; // the columns that have a default; the record's last fields are their marks
} Reader;

static Status reader_open(Task *task, const FileScan *scan, void **out) {
    Ctx *ctx = task->ctx;
    const JsonFiles *files = scan->table->prepared;
    Reader *reader = *out = NEW(ctx->arena, Reader, {ctx, &files->text});
    TRY(record_scan_open(ctx, scan, &reader->scan));
    for (size_t i = 0; i < scan->output.count; i++)
        if (file_table_fill(scan->table, scan->output.items[i]))
            list_push(ctx->arena, &reader->filled, i);
    SettingList options = scan->table->options;
    RecordPolicy policy;
    TRY(record_policy_read(ctx, options, scan->table->source.schema, &policy));
    if (files->detects && !files->has_own_schema && policy.corrupt_field < 0)
        options = failing_fast(ctx->arena, options);
    TRY(json_parser_new(ctx, reader->scan.type, options, JSON_FROM_FILE, &reader->parser));
    reader->scan.type = json_parser_mark_keys(reader->parser, reader->scan.type, reader->filled);
    return OK;
}

static Status reader_begin(void *state, const FilePiece *piece) {
    Reader *reader = state;
    reader->texts = (JsonTexts){&reader->text, reader->scan.scan->table->prepared};
    reader->scan.records = NULL;
    return text_reader_begin(&reader->text, *piece);
}

// Stops at the end of the block, which the records borrow from.
static Status parse_texts(Reader *reader, size_t most_rows) {
    RecordScan *scan = &reader->scan;
    const JsonReader *parsed = json_parser_reader(reader->parser);
    for (JsonText text; scan->records->count < most_rows;) {
        TRY(json_texts_take(&reader->texts, scan->arena, &text));
        if (!text.text.data)
            break;
        Status status =
            text.problem
                ? json_parser_add_malformed(reader->parser, scan->arena, text.text, text.problem,
                                            scan->records)
                : json_parser_add(reader->parser, scan->arena, text.decoded, scan->records);
        TRY(json_texts_review(&reader->texts, &text, parsed, status));
        if (unlikely(parsed->problem) && scan->hides_malformed)
            TRY(json_texts_warn(
                &reader->texts,
                "has text that is not valid JSON, which is read as NULLs. Set the "
                "option mode=FAILFAST to see where, or mode=PERMISSIVE to accept it."));
    }
    return OK;
}

// A column's default stands in wherever a record does not have its key.
static void fill_defaults(const Reader *reader, Arena *arena, Batch *rows) {
    const FileScan *scan = reader->scan.scan;
    for (size_t i = 0; i < reader->filled.count; i++) {
        size_t column = reader->filled.items[i];
        const Vector *marks = rows->columns[rows->width - reader->filled.count + i];
        VectorList parts = LIST_OF(arena, VectorList, rows->columns[column],
                                   file_table_fill(scan->table, scan->output.items[column]));
        uint32_t *picks = RAW_ARRAY(arena, uint32_t, rows->count);
        for (size_t row = 0; row < rows->count; row++)
            picks[row] = (uint32_t)(vector_is_valid(marks, row) ? row : rows->count);
        const Vector *both = vector_concatenate(arena, rows->columns[column]->type, parts);
        rows->columns[column] = vector_take(arena, both, picks, rows->count);
    }
}

static Status reader_next(void *state, Task *task, Batch *out) {
    Reader *reader = state;
    while (record_scan_wants_more(&reader->scan, task)) {
        TRY(json_texts_refill(&reader->texts));
        if (reader->texts.rest.length == 0)
            break;
        TRY(parse_texts(reader, job_batch_rows(task->job)));
    }
    *out = record_scan_take(&reader->scan, task);
    if (out->count > 0)
        fill_defaults(reader, task->scratch, out);
    return OK;
}

static void reader_close(void *state) {
    Reader *reader = state;
    TextReader_cleanup(&reader->text);
    record_scan_close(&reader->scan);
}

// ---- Writing

typedef struct {
    const Type *schema;
    JsonPrinter *printer;
} Writer;

static Status print_rows(const void *state, Ctx *ctx, const Batch *rows, Str line_end, Text *out) {
    const Writer *writer = state;
    Vector records = batch_as_struct(rows, writer->schema);
    for (size_t row = 0; row < rows->count; row++) {
        TRY(json_printer_add(writer->printer, ctx, &records, row, out));
        text_append(out, line_end);
    }
    return OK;
}

static Status prepare_layout(Ctx *ctx, SettingList options, FileLayout *layout) {
    Writer *writer = NEW(ctx->arena, Writer, layout->schema);
    TRY(check_document_types(ctx, "json", layout->schema->fields));
    TRY(json_printer_new(ctx, layout->schema, options, &writer->printer));
    return text_prepare_layout(ctx, options, (TextPrinting){".json", print_rows, writer}, layout);
}

static const FileEncoder encoder = TEXT_ENCODER(prepare_layout);

const FileFormat json_format = {
    .name = "json",
    .encoder = &encoder,
    .prepare = json_files_prepare,
    .infer_schema = infer_schema,
    .check_fields = check_document_fields,
    .is_splittable = text_is_splittable,
    .cut = text_cut,
    .open = reader_open,
    .begin = reader_begin,
    .next = reader_next,
    .close = reader_close,
};
