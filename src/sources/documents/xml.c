// XML as a file format. A file is one stream, so one thread reads it, in bounded memory.
#include "base/warning.h"
#include "formats/xml/xml_format.h"
#include "sources/documents/record_scan.h"
#include "sources/formats.h"
#include "sources/text/writer.h"
#include "types/number_text.h"
#include "types/scanner.h"

// An XML table's `prepared`.
typedef struct {
    TextOptions text;
    XmlOptions xml;
    bool has_line_records; // multiLine=false
} XmlFiles;

static Status check_row_tag(Ctx *ctx, SettingList options) {
    if (options_get(options, "rowTag"))
        return OK;
    return raise_error(
        ctx, E_XML_ROW_TAG_MISSING,
        "XML files need the option `rowTag`: the name of the element that is a row.");
}

static Status prepare(Ctx *ctx, FileTable *table) {
    XmlFiles *files = NEW_ARRAY(ctx->arena, XmlFiles, 1);
    bool spans_lines = true;
    table->prepared = files;
    TRY(check_row_tag(ctx, table->options));
    TRY(xml_options_read(ctx, table->options, FOR_PARSING, &files->xml));
    TRY(text_options_read(ctx, table, &files->text));
    TRY(options_get_flag(ctx, table->options, "multiLine", &spans_lines));
    files->has_line_records = !spans_lines;
    if (spans_lines)
        files->text =
            (TextOptions){files->text.charset, .is_one_piece = true, .detects_unicode = true};
    return OK;
}

// ---- Records

typedef struct {
    const XmlFiles *files;
    TextOptions options; // with the file's own encoding
    TextReader text;
    TextReader whole; // which holds the text of a malformed record: as in Spark, all of its file
    XmlScanner scanner;
    Str lines, line;
    bool has_ended;
} Records;

static Status records_open(Ctx *ctx, const XmlFiles *files, Records *records) {
    *records = (Records){files, .text = {ctx, &records->options}, .whole = {ctx, &records->options},
                         .scanner = {XML_SCAN_RECORD,
                                     files->has_line_records ? (Str){0} : files->xml.row_tag,
                                     files->xml.ignores_namespace, ctx}};
    return xml_scanner_open(&records->scanner);
}

static void records_close(Records *records) {
    TextReader_cleanup(&records->text);
    TextReader_cleanup(&records->whole);
    xml_scanner_close(&records->scanner);
}

// NULL unless the declaration that the text begins with names one that is not Unicode.
static const char *declared_encoding(Arena *arena, Str text) {
    const char *end =
        str_starts_with(text, STR("<?xml")) ? memchr(text.data, '>', text.length) : NULL;
    const char *key = end ? memmem(text.data, (size_t)(end - text.data), "encoding", 8) : NULL;
    if (!key)
        return NULL;
    Scanner in = {key + 8, end};
    while (scan_spaces(&in) || scan_char(&in, '=') || scan_char(&in, '"') || scan_char(&in, '\''))
        ;
    char *name = str_copy(arena, scan_rest(&in));
    name[strcspn(name, "\"'")] = 0;
    return scan_word(&in, STR("utf")) ? NULL : name;
}

static Status records_begin(Records *records, FilePiece piece) {
    Ctx *ctx = records->text.ctx;
    records->options = records->files->text;
    records->whole.block = (Str){0};
    records->has_ended = false;
    TRY(text_reader_begin(&records->text, piece));
    TRY(text_reader_next(&records->text, &records->lines));
    if (records->files->has_line_records)
        return OK;
    const char *declared = declared_encoding(ctx->arena, records->lines);
    if (declared && !records->text.transcoder) {
        TRY(charset_resolve(ctx, declared, &records->options.charset));
        TRY(text_reader_begin(&records->text, piece));
        TRY(text_reader_next(&records->text, &records->lines));
    }
    xml_scanner_restart(&records->scanner);
    xml_scanner_feed(&records->scanner, records->lines);
    return OK;
}

static Status next_line_record(Records *records, Arena *arena, XmlProgress *out) {
    do {
        if (records->lines.length == 0)
            TRY(text_reader_next(&records->text, &records->lines));
        *out = XML_ENDED;
        if (records->lines.length == 0)
            return OK;
        records->line = text_take_line(&records->options, &records->lines);
    } while (xml_is_blank(records->line));
    *out = xml_scan(&records->scanner, arena, records->line) ? XML_GOT_RECORD : XML_MALFORMED;
    return OK;
}

// Nothing is read after a flaw in a file's markup.
static Status records_next(Records *records, Arena *arena, XmlProgress *out) {
    if (records->files->has_line_records)
        return next_line_record(records, arena, out);
    *out = XML_ENDED;
    while (!records->has_ended &&
           (*out = xml_scanner_next(&records->scanner, arena)) == XML_NEEDS_INPUT) {
        TRY(text_reader_next(&records->text, &records->lines));
        xml_scanner_feed(&records->scanner, records->lines);
    }
    records->has_ended = *out != XML_GOT_RECORD;
    return OK;
}

static Status malformed_text(Records *records, Arena *arena, Str *out) {
    if (records->files->has_line_records) {
        *out = (Str){str_copy(arena, records->line), records->line.length};
        return OK;
    }
    *out = records->whole.block;
    if (out->data)
        return OK;
    TRY(text_reader_begin(&records->whole, records->text.piece));
    return text_reader_all(&records->whole, out);
}

static const char *records_place(const Records *records) {
    size_t line, column;
    if (records->files->has_line_records)
        return text_reader_place(&records->text, records->line.data);
    xml_scanner_place(&records->scanner, &line, &column);
    return arena_printf(records->text.ctx->arena, "%s, line %zu, column %zu",
                        records->text.piece.file->info.path, line, column);
}

static Status raise_malformed(const Records *records) {
    const char *problem = records->scanner.problem;
    return raise_as(records->text.ctx, EXCEPTION_SPARK,
                    E_MALFORMED_RECORD_IN_PARSING__WITHOUT_SUGGESTION,
                    "In %s: The XML is malformed: %s. With the option mode=PERMISSIVE, what cannot "
                    "be read is NULL.",
                    records_place(records), problem ? problem : RECORD_DOES_NOT_FIT);
}

// ---- Inferring

typedef struct {
    const FileTable *table;
    RecordPolicy policy;
    Sampler sampler;
    XmlInference *total;
} Survey;

static Status infer_records(Records *records, Arena *scratch, const Survey *survey,
                            XmlInference *inference) {
    Sampler sampler = survey->sampler;
    for (XmlProgress progress;; arena_reset(scratch)) {
        TRY(records_next(records, scratch, &progress));
        if (progress == XML_ENDED)
            return OK;
        if (progress == XML_MALFORMED && survey->policy.mode == PARSE_FAIL_FAST)
            return raise_malformed(records);
        if (progress == XML_MALFORMED)
            TRY(xml_inference_add_malformed(inference, STR(""), records->scanner.problem));
        else if (sampler_takes(&sampler))
            xml_inference_add(inference, scratch, records->scanner.nodes.items);
    }
}

static Status infer_piece(Task *task, void *argument, TextReader *reader, void **findings) {
    const Survey *survey = argument;
    Records *records = NEW_ARRAY(task->ctx->arena, Records, 1);
    XmlInference *inference;
    TRY(xml_inference_new(task->ctx, survey->table->options, &inference));
    TRY(records_open(task->ctx, survey->table->prepared, records));
    Status status = records_begin(records, reader->piece);
    if (status == OK)
        status = infer_records(records, task->scratch, survey, inference);
    records_close(records);
    *findings = inference;
    return status;
}

static Status merge_piece(Ctx *ctx UNUSED, void *survey, void *inference) {
    xml_inference_merge(((Survey *)survey)->total, inference);
    return OK;
}

static void *keep_schema(Arena *arena, void *survey) {
    return (void *)type_copy(arena, xml_inference_schema(((Survey *)survey)->total));
}

static Status infer_schema(Ctx *ctx, const FileTable *table, const Type **out) {
    if ((*out = single_variant_schema(ctx, table)) || table->files.count == 0)
        return OK;
    Survey survey = {table};
    TRY(record_policy_read(ctx, table->options, NULL, &survey.policy));
    TRY(sampler_open(ctx, table->options, &survey.sampler));
    TRY(xml_inference_new(ctx, table->options, &survey.total));
    return text_survey_once(ctx, table, "XML schema",
                            (TextSurvey){table->prepared, &survey, infer_piece, merge_piece},
                            keep_schema, (void **)out);
}

// ---- Reading

typedef struct {
    Records records;
    RecordScan scan;
    XmlParser *parser;
} Reader;

static Status reader_open(Task *task, const FileScan *scan, void **out) {
    Ctx *ctx = task->ctx;
    Reader *reader = *out = NEW_ARRAY(ctx->arena, Reader, 1);
    TRY(records_open(ctx, scan->table->prepared, &reader->records));
    TRY(record_scan_open(ctx, scan, &reader->scan));
    return xml_parser_new(ctx, reader->scan.type, scan->table->options, &reader->parser);
}

static Status reader_begin(void *state, const FilePiece *piece) {
    Reader *reader = state;
    reader->scan.records = NULL;
    return records_begin(&reader->records, *piece);
}

static Status reject(Reader *reader) {
    Records *records = &reader->records;
    Ctx *ctx = records->text.ctx;
    const RecordPolicy *policy = xml_parser_policy(reader->parser);
    Str text = {0};
    if (policy->mode == PARSE_FAIL_FAST)
        return raise_malformed(records);
    if (records->has_ended)
        TRY(warn(ctx,
                 "%s is not well-formed XML (%s), so the rest of the file is not read. Repair "
                 "it, or set the option mode=FAILFAST to stop there.",
                 records_place(records), records->scanner.problem));
    if (policy->mode == PARSE_PERMISSIVE && policy->corrupt_field >= 0)
        TRY(malformed_text(records, reader->scan.arena, &text));
    return record_reject(ctx, policy, text, RECORD_DOES_NOT_FIT, reader->scan.records);
}

static Status reader_next(void *state, Task *task, Batch *out) {
    enum { MOST_BATCH_BYTES = 8 << 20 };
    Reader *reader = state;
    RecordScan *scan = &reader->scan;
    bool wants_more = record_scan_wants_more(scan, task);
    size_t most_bytes = arena_size(scan->arena) + MOST_BATCH_BYTES;
    for (XmlProgress progress; wants_more && scan->records->count < job_batch_rows(task->job);) {
        TRY(records_next(&reader->records, scan->arena, &progress));
        bool fits = false;
        if (progress == XML_ENDED)
            break;
        if (progress == XML_GOT_RECORD)
            TRY(xml_parser_add(reader->parser, scan->arena, reader->records.scanner.nodes.items,
                               scan->records, &fits));
        else
            column_add(scan->arena, scan->records);
        if (!fits)
            TRY(reject(reader));
        wants_more = scan->records->count == 0 || arena_size(scan->arena) < most_bytes;
    }
    *out = record_scan_take(scan, task);
    return OK;
}

static void reader_close(void *state) {
    Reader *reader = state;
    records_close(&reader->records);
    record_scan_close(&reader->scan);
}

// ---- Writing

typedef struct {
    const Type *schema;
    XmlPrinter *printer;
    bool is_one_variant; // which is then the row's own content
} Writer;

static Status print_rows(const void *state, Ctx *ctx, const Batch *rows, Str line_end, Text *out) {
    const Writer *writer = state;
    Vector records = batch_as_struct(rows, writer->schema);
    for (size_t row = 0; row < rows->count; row++) {
        size_t start = out->length;
        TRY(xml_printer_add(writer->printer, ctx,
                            writer->is_one_variant ? rows->columns[0] : &records, row, 1, out));
        if (out->length > start && !str_ends_with(text_str(out), line_end))
            text_append(out, line_end);
    }
    return OK;
}

static Status prepare_layout(Ctx *ctx, SettingList options, FileLayout *layout) {
    Arena *arena = ctx->arena;
    FieldList fields = layout->schema->fields;
    const char *variant = options_get(options, "singleVariantColumn");
    Writer *writer = NEW(arena, Writer, layout->schema,
                         .is_one_variant = variant && fields.count == 1 &&
                                           strcmp(fields.items->name, variant) == 0 &&
                                           fields.items->type->kind == TYPE_VARIANT);
    Str root = options_get_text(options, "rootTag", "ROWS");
    Str declaration =
        options_get_text(options, "declaration",
                         arena_printf(arena, "version=\"1.0\" encoding=\"%s\" standalone=\"yes\"",
                                      options_get_text(options, "encoding", "UTF-8").data));
    TRY(check_row_tag(ctx, options));
    TRY(xml_check_tag(ctx, "rootTag", root));
    if (declaration.length > 0)
        TRY(xml_check_tag(ctx, "declaration", declaration));
    TRY(check_document_types(ctx, "xml", fields));
    TRY(xml_printer_new(ctx, writer->is_one_variant ? &type_variant : layout->schema, options,
                        &writer->printer));
    const char *header = declaration.length > 0
                             ? arena_printf(arena, "<?xml %s?>\n<%s>", declaration.data, root.data)
                             : arena_printf(arena, "<%s>", root.data);
    const char *footer = arena_printf(arena, "</%.*s>", (int)strcspn(root.data, " "), root.data);
    options = list_clone(arena, options);
    list_push(arena, &options, (Setting){"lineSep", "\n"});
    return text_prepare_layout(
        ctx, options, (TextPrinting){".xml", print_rows, writer, str_of(header), str_of(footer)},
        layout);
}

static const FileEncoder encoder = TEXT_ENCODER(prepare_layout);

const FileFormat xml_format = {
    .name = "xml",
    .encoder = &encoder,
    .prepare = prepare,
    .infer_schema = infer_schema,
    .check_fields = check_document_fields,
    .is_splittable = text_is_splittable,
    .cut = text_cut,
    .open = reader_open,
    .begin = reader_begin,
    .next = reader_next,
    .close = reader_close,
};
