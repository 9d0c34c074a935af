// autoDetect, second half: how each column writes its numbers or dates.
#include "base/warning.h"
#include "sources/csv/table.h"

typedef LIST(NotationEvidence) EvidenceList;

static void reach_width(Arena *arena, EvidenceList *columns, size_t width) {
    while (columns->count < width)
        list_push(arena, columns, (NotationEvidence){0});
}

static void observe(Spelling *spelling, const CsvRecords *records, EvidenceList *columns) {
    for (size_t row = 0; row < records->count; row++)
        reach_width(spelling->ctx->arena, columns, records->items[row].width);
    for (size_t field = 0; field < columns->count; field++) {
        NotationEvidence *evidence = &columns->items[field];
        for (size_t row = 0; row < records->count && notation_is_open(evidence); row++) {
            Str text = csv_value(records, &records->items[row], field);
            if (text.length > 0 && !csv_is_null(records->dialect, text))
                notation_observe(evidence, spelling, text);
        }
    }
}

static bool looks_like_footer(const CsvRecords *records, size_t table_width) {
    const CsvRecord *last = &records->items[records->count - 1];
    Str label = csv_value(records, last, 0);
    return (last->width == 1 && table_width > 1) || str_equal_ignoring_case(label, STR("total")) ||
           str_equal_ignoring_case(label, STR("grand total")) ||
           str_equal_ignoring_case(label, STR("sum"));
}

// What was detected in one file is applied to all, so they must begin alike.
static Status pass_header(CsvReader *reader, Arena *arena) {
    NameList names = reader->table->header;
    CsvRecords header;
    TRY(csv_reader_next(reader, arena, 1, &header));
    for (size_t field = 0; header.count > 0 && field < names.count; field++)
        if (!str_equal_ignoring_case(csv_value(&header, header.items, field),
                                     str_of(names.items[field])))
            return raise_ambiguous(reader->text->ctx, reader->text->piece.file->info.path,
                                   "its header is not that of the other files. Read it apart "
                                   "from them.");
    return OK;
}

typedef struct {
    const CsvTable *table;
    EvidenceList columns;
} Survey;

static Status observe_piece(Task *task, void *argument, TextReader *text, void **findings) {
    const CsvTable *table = ((const Survey *)argument)->table;
    EvidenceList *columns = *findings = NEW_ARRAY(task->ctx->arena, EvidenceList, 1);
    AUTO(CsvReader) reader = {0};
    Spelling spelling;
    CsvRecords records;
    TRY(spelling_open(task->ctx, table->options, FOR_PARSING, &spelling));
    TRY(spelling_prepare(&spelling, TYPE_DATE));
    TRY(spelling_prepare(&spelling, TYPE_TIMESTAMP));
    csv_reader_begin(&reader, table, text);
    if (table->dialect.has_header && text->piece.start == 0)
        TRY(pass_header(&reader, task->scratch));
    bool has_footer = false;
    for (ArenaMark mark = arena_mark(task->scratch);; arena_rewind(task->scratch, mark)) {
        TRY(csv_reader_next(&reader, task->scratch, CSV_BATCH_ROWS, &records));
        if (records.count == 0)
            break;
        observe(&spelling, &records, columns);
        has_footer = looks_like_footer(&records, columns->count);
    }
    const FileInfo *file = &text->piece.file->info;
    if (has_footer && text->piece.end == file->size)
        return warn(task->ctx,
                    "The last row of %s looks like a total or a note, and is read as data. Filter "
                    "it out if it is one.",
                    file->path);
    return OK;
}

static Status merge_piece(Ctx *ctx, void *argument, void *findings) {
    EvidenceList *columns = &((Survey *)argument)->columns, *found = findings;
    reach_width(ctx->arena, columns, found->count);
    for (size_t i = 0; i < found->count; i++)
        notation_merge(&columns->items[i], &found->items[i]);
    return OK;
}

static void *keep_columns(Arena *arena, void *argument) {
    EvidenceList columns = list_clone(arena, ((const Survey *)argument)->columns);
    return arena_copy(arena, &columns, sizeof columns);
}

// ---- Choosing

// Of `first` and the notation after it, the one that some columns need and no column rules out.
static Notation custom_of(EvidenceList columns, Notation first) {
    bool needs_first = false, needs_second = false;
    FOR_EACH (column, columns) {
        needs_first |= notation_fits(column, first) && !notation_fits(column, first + 1);
        needs_second |= notation_fits(column, first + 1) && !notation_fits(column, first);
    }
    return needs_first == needs_second ? NOTATION_SPARK : first + needs_second;
}

static Status choose_number_notation(Ctx *ctx, const Survey *survey, const char *path,
                                     const Field *field, const NotationEvidence *column,
                                     Notation *out) {
    const char *given = options_get(survey->table->options, "decimalSeparator");
    if (given && strcmp(given, ".") != 0 && strcmp(given, ",") != 0)
        return raise_bad_option(ctx, "The option `decimalSeparator` must be '.' or ','.");
    *out = *(given ? given : "") == ',' || !notation_fits(column, NOTATION_POINT) ? NOTATION_COMMA
                                                                                  : NOTATION_POINT;
    if (!notation_fits(column, NOTATION_COMMA))
        *out = NOTATION_POINT;
    if (given || !*column->ambiguous || !notation_fits(column, NOTATION_POINT) ||
        !notation_fits(column, NOTATION_COMMA))
        return OK;
    // Where decimal commas are the custom, spreadsheets separate with semicolons.
    bool is_plain =
        !strchr(column->ambiguous, ',') && !str_equal(survey->table->dialect.separator, STR(";"));
    *out = custom_of(survey->columns, NOTATION_POINT);
    if (*out == NOTATION_SPARK && is_plain)
        *out = NOTATION_POINT;
    return *out != NOTATION_SPARK
               ? OK
               : raise_ambiguous(ctx, path,
                                 arena_printf(ctx->arena,
                                              "%s in the column `%s` may have a decimal mark or a "
                                              "thousands separator. Set the option "
                                              "decimalSeparator to '.' or ','.",
                                              column->ambiguous, field->name));
}

static Status choose_date_notation(Ctx *ctx, const Survey *survey, const char *path,
                                   const Field *field, const NotationEvidence *column,
                                   Notation *out) {
    *out = notation_fits(column, NOTATION_DAY_FIRST) ? NOTATION_DAY_FIRST : NOTATION_MONTH_FIRST;
    if (!*column->ambiguous || *out != NOTATION_DAY_FIRST ||
        !notation_fits(column, NOTATION_MONTH_FIRST))
        return OK;
    *out = custom_of(survey->columns, NOTATION_DAY_FIRST);
    bool has_times = column->fractional & BIT(NOTATION_DAY_FIRST);
    return *out != NOTATION_SPARK
               ? OK
               : raise_ambiguous(ctx, path,
                                 arena_printf(ctx->arena,
                                              "%s in the column `%s` may have the day or the month "
                                              "first. Set the option %s to a pattern such as %s.",
                                              column->ambiguous, field->name,
                                              has_times ? "timestampFormat" : "dateFormat",
                                              has_times ? "dd/MM/yyyy HH:mm" : "dd/MM/yyyy"));
}

// A field without a type takes the first that fits.
static Status choose_notation(Ctx *ctx, const Survey *survey, const char *path, const Field *field,
                              const NotationEvidence *column, Notation *out) {
    const Type *type = field->type;
    bool may_be_number = !type || type_is_numeric(type);
    bool may_be_moment = !type || type->kind == TYPE_DATE || type_is_timestamp(type);
    *out = NOTATION_SPARK;
    if (may_be_moment && notation_fits(column, NOTATION_PATTERN))
        *out = NOTATION_PATTERN;
    else if (may_be_number &&
             (notation_fits(column, NOTATION_POINT) || notation_fits(column, NOTATION_COMMA)))
        return choose_number_notation(ctx, survey, path, field, column, out);
    else if (may_be_moment && (notation_fits(column, NOTATION_DAY_FIRST) ||
                               notation_fits(column, NOTATION_MONTH_FIRST)))
        return choose_date_notation(ctx, survey, path, field, column, out);
    else if (type ? type->kind == TYPE_BOOLEAN : notation_fits(column, NOTATION_BOOLEAN))
        *out = NOTATION_BOOLEAN;
    else if (type && may_be_number)
        *out = MAX(custom_of(survey->columns, NOTATION_POINT), NOTATION_POINT);
    else if (!type && notation_fits(column, NOTATION_SHORT_YEAR))
        return warn(ctx,
                    "%s: the column `%s` is left as text, because dates with a two-digit year are "
                    "ambiguous. Set the option dateFormat to a pattern such as dd/MM/yy.",
                    path, field->name);
    else if (!type && column->text_count < MIN(column->data_count, NOTATION_TEXTS_COUNTED))
        return warn(
            ctx,
            "%s: the column `%s` is left as text, because %s. If that is a mistake, correct "
            "the file or give a schema.",
            path, field->name,
            column->text_count > 0
                ? arena_printf(ctx->arena, "'%s' is among its numbers or dates", column->spoiler)
                : "its numbers or dates are not all written in one way");
    return OK;
}

Status csv_detect_types(Ctx *ctx, const FileTable *files, CsvTable *table, FieldList *fields) {
    const TableFile *file = csv_leading_file(files, NULL);
    Survey survey = {table};
    EvidenceList *found;
    TRY(text_survey_once(ctx, files,
                         table->header.count > 0 ? "CSV headers and notations" : "CSV notations",
                         (TextSurvey){&table->text, &survey, observe_piece, merge_piece},
                         keep_columns, (void **)&found));
    survey.columns = list_clone(ctx->arena, *found);
    reach_width(ctx->arena, &survey.columns, fields->count);
    table->notations = NEW_ARRAY(ctx->arena, Notation, fields->count);
    for (size_t i = 0; file && i < fields->count; i++) {
        Field *field = &fields->items[i];
        const NotationEvidence *column = &survey.columns.items[i];
        TRY(choose_notation(ctx, &survey, file->info.path, field, column, &table->notations[i]));
        if (!field->type)
            field->type = notation_type(ctx, column, table->notations[i]);
    }
    // A spreadsheet pads its rows with columns that have neither names nor values.
    while (fields->count > 1 && table->header.count >= fields->count &&
           !*table->header.items[fields->count - 1] &&
           !survey.columns.items[fields->count - 1].has_values)
        fields->count--;
    return OK;
}
