// Takes the names of a table's columns from its first record, and their types from all the others.
#include "base/warning.h"
#include "sources/csv/table.h"

// Spark reads the longest file first.
static bool comes_before(const TableFile *a, const TableFile *b) {
    return a->info.size != b->info.size ? a->info.size > b->info.size : a < b;
}

const TableFile *csv_leading_file(const FileTable *files, const TableFile *after) {
    const TableFile *leading = NULL;
    FOR_EACH (file, files->files)
        if (file->info.size > 0 && (!after || comes_before(after, file)) &&
            (!leading || comes_before(file, leading)))
            leading = file;
    return leading;
}

// ---- Names

static Str name_key(Ctx *ctx, const char *name) {
    return str_of(ctx->settings->case_sensitive ? name : name_lower(ctx->arena, name));
}

FieldList csv_name_fields(Ctx *ctx, const CsvRecords *first) {
    FieldList fields = {0};
    Map uses = {ctx->arena};
    for (size_t i = 0; i < first->items->width; i++) {
        Str text = csv_value(first, first->items, i);
        bool is_named =
            first->dialect->has_header && text.length > 0 && !csv_is_null(first->dialect, text);
        const char *name = is_named ? str_copy(ctx->arena, text) : "";
        ++*(uintptr_t *)map_slot(&uses, name_key(ctx, name));
        list_push(ctx->arena, &fields, (Field){name, &type_string, true});
    }
    FOR_EACH (field, fields)
        if (!*field->name || (uintptr_t)map_get(&uses, name_key(ctx, field->name)) > 1)
            field->name = arena_printf(ctx->arena, "%s%td", *field->name ? field->name : "_c",
                                       field - fields.items);
    return fields;
}

typedef struct {
    CsvTable *table;
    const char *path;
    FieldList fields;
    Str first_line;
    CsvGuesser guesser;
    CsvGuess *guesses;
} Inference;

static Status read_names(Ctx *ctx, const TableFile *file, Inference *inference) {
    AUTO(TextReader) text = {ctx, &inference->table->text};
    AUTO(CsvReader) reader = {0};
    CsvRecords first;
    Arena *scratch = arena_create_owned(ctx->pool, ctx->arena);
    TRY(text_reader_begin(&text, text_whole_file(file)));
    csv_reader_begin(&reader, inference->table, &text);
    TRY(csv_reader_next(&reader, scratch, 1, &first));
    if (first.count > 0) {
        Str line = first.items->line;
        inference->path = file->info.path;
        inference->fields = csv_name_fields(ctx, &first);
        inference->first_line = (Str){str_copy(ctx->arena, line), line.length};
    }
    CsvTable *table = inference->table;
    for (size_t i = 0;
         table->is_detected && table->dialect.has_header && i < inference->fields.count; i++)
        list_push(ctx->arena, &table->header,
                  str_copy(ctx->arena, csv_value(&first, first.items, i)));
    return OK;
}

// ---- Types

static void drop_lines_like(Str line, CsvRecords *records) {
    size_t kept = 0;
    for (size_t row = 0; row < records->count; row++)
        if (!str_equal(records->items[row].line, line))
            records->items[kept++] = records->items[row];
    records->count = kept;
}

// Spark leaves out each file's first record with multiLine, and otherwise each line that is the
// same as the first file's header.
static Status guess_piece(Task *task, void *argument, TextReader *text, void **findings) {
    const Inference *inference = argument;
    const CsvTable *table = inference->table;
    size_t width = inference->fields.count;
    CsvGuess *guesses = *findings = NEW_ARRAY(task->ctx->arena, CsvGuess, width);
    CsvGuesser guesser;
    CsvRecords records;
    AUTO(CsvReader) reader = {0};
    TRY(csv_guesser_open(task->ctx, &table->dialect, table->options, &guesser));
    csv_reader_begin(&reader, table, text);
    if (table->dialect.has_header && table->spans_lines)
        TRY(csv_reader_next(&reader, task->scratch, 1, &records));
    for (ArenaMark mark = arena_mark(task->scratch);; arena_rewind(task->scratch, mark)) {
        TRY(csv_reader_next(&reader, task->scratch, CSV_BATCH_ROWS, &records));
        if (records.count == 0)
            return OK;
        if (table->dialect.has_header && !table->spans_lines)
            drop_lines_like(inference->first_line, &records);
        csv_guess_records(&guesser, &records, guesses, width);
    }
}

static Status merge_guesses(Ctx *ctx UNUSED, void *argument, void *findings) {
    Inference *inference = argument;
    for (size_t i = 0; i < inference->fields.count; i++)
        csv_guess_merge(&inference->guesser, &inference->guesses[i], (CsvGuess *)findings + i);
    return OK;
}

static void *keep_guesses(Arena *arena, void *argument) {
    const Inference *inference = argument;
    CsvGuess *kept = arena_copy(arena, inference->guesses, inference->fields.count * sizeof *kept);
    for (size_t i = 0; i < inference->fields.count; i++)
        kept[i].padded = name_copy(arena, kept[i].padded);
    return kept;
}

static Status infer_types(Ctx *ctx, const FileTable *files, Inference *inference) {
    const CsvTable *table = inference->table;
    CsvGuess *guesses;
    inference->guesses = NEW_ARRAY(ctx->arena, CsvGuess, inference->fields.count);
    TRY(csv_guesser_open(ctx, &table->dialect, table->options, &inference->guesser));
    TRY(text_survey_once(ctx, files, "CSV types",
                         (TextSurvey){&table->text, inference, guess_piece, merge_guesses},
                         keep_guesses, (void **)&guesses));
    FOR_EACH (field, inference->fields) {
        const CsvGuess *guess = &guesses[field - inference->fields.items];
        field->type = guess_type(ctx->arena, &guess->type, false);
        if (guess->padded && type_is_numeric(field->type))
            TRY(warn(
                ctx,
                "%s: inferSchema makes the column `%s` a number, which drops the leading zeros "
                "of values such as %s. Give a schema in which it is a STRING, or set the "
                "option autoDetect=true.",
                inference->path, field->name, guess->padded));
    }
    return OK;
}

Status csv_infer_schema(Ctx *ctx, const FileTable *files, const Type **out) {
    CsvTable *table = (CsvTable *)files->prepared;
    Inference inference = {table};
    const char *variant = options_get(table->options, "singleVariantColumn");
    *out = variant ? type_struct(ctx->arena,
                                 LIST_OF(ctx->arena, FieldList, {variant, &type_variant, true}))
                   : NULL;
    if (variant || files->files.count == 0)
        return OK;
    for (const TableFile *file = NULL; !inference.path && (file = csv_leading_file(files, file));)
        if (read_names(ctx, file, &inference) != OK && !file_table_ignores_error(ctx, files))
            return FAILED;
    bool infers_types = table->is_detected;
    TRY(options_get_flag(ctx, table->options, "inferSchema", &infers_types));
    if (inference.path && table->is_detected) {
        FOR_EACH (field, inference.fields)
            field->type = infers_types ? NULL : field->type;
        TRY(csv_detect_types(ctx, files, table, &inference.fields));
    } else if (inference.path && infers_types) {
        TRY(infer_types(ctx, files, &inference));
    }
    *out = type_struct(ctx->arena, inference.fields);
    return OK;
}
