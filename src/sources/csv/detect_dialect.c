// autoDetect, first half: the options that a table's files call for.
#include "base/warning.h"
#include "encoding/byte_search.h"
#include "sources/csv/shape.h"
#include "sources/csv/table.h"

Status raise_ambiguous(Ctx *ctx, const char *path, const char *question) {
    return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNABLE_TO_INFER_SCHEMA, "%s is ambiguous: %s", path,
                    question);
}

static void suggest(Ctx *ctx, CsvTable *table, const char *key, const char *value) {
    if (!options_get(table->options, key))
        list_push(ctx->arena, &table->options, (Setting){key, value});
}

// ---- The first lines

// Excel writes this line, and reads it.
static char declared_separator(Str head) {
    Str line = text_take_line(&(TextOptions){0}, &head);
    return line.length == 5 && str_starts_with(line, STR("sep=")) ? line.data[4] : 0;
}

static Status check_shape(Ctx *ctx, const CsvTable *table, const char *path, CsvShape shape) {
    Arena *arena = ctx->arena;
    if (shape.rival)
        return raise_ambiguous(ctx, path,
                               arena_printf(arena,
                                            "its separator may be %s or %s. Set the option `sep`.",
                                            csv_separator_name(arena, shape.separator),
                                            csv_separator_name(arena, shape.rival)));
    if (shape.has_title && (shape.is_title_unsure || shape.lacks_header) &&
        !options_get(table->options, "skipRows"))
        return raise_ambiguous(
            ctx, path,
            arena_printf(arena,
                         "what is above line %zu may be a title, or part of the table. Set the "
                         "option skipRows=%zu or skipRows=0, and `sep` if it is not %s.",
                         shape.title_lines + 1, shape.title_lines,
                         csv_separator_name(arena, shape.separator)));
    if (options_get(table->options, "header"))
        return OK;
    if (shape.lacks_header)
        return warn(ctx,
                    "%s is read as having no header, since its first row is like the others. Set "
                    "the option `header` to say which it is.",
                    path);
    if (shape.has_late_header)
        return warn(ctx,
                    "Line %zu of %s is read as the header, but the next row looks like one too. If "
                    "that is the header, set the option skipRows=%zu.",
                    shape.title_lines + 1, path, shape.title_lines + 1);
    return OK;
}

static Status detect_shape(Ctx *ctx, const TableFile *file, CsvTable *table) {
    AUTO(TextReader) reader = {ctx, &table->text};
    CsvDialect given;
    CsvShape shape;
    Str head;
    int64_t skipped = 0;
    TRY(csv_dialect_read(ctx, table->options, false, &given));
    TRY(options_get_integer(ctx, table->options, "skipRows", &skipped));
    TRY(text_reader_begin(&reader, text_whole_file(file)));
    TRY(text_reader_next(&reader, &head));
    if (head.length == 0)
        return OK;
    for (; skipped > 0 && head.length > 0; skipped--)
        text_take_line(&table->text, &head);
    bool is_chosen = options_get(table->options, "sep") || options_get(table->options, "delimiter");
    char declared = declared_separator(head);
    if (declared)
        text_take_line(&table->text, &head);
    TRY(csv_shape_find(ctx, head, is_chosen ? given.separator.data[0] : declared, given.comment,
                       &shape));
    shape.title_lines += declared != 0;
    TRY(check_shape(ctx, table, file->info.path, shape));
    if (!is_chosen)
        suggest(ctx, table, "sep", arena_printf(ctx->arena, "%c", shape.separator));
    suggest(ctx, table, "skipRows", arena_printf(ctx->arena, "%zu", shape.title_lines));
    suggest(ctx, table, "header", shape.lacks_header ? "false" : "true");
    return OK;
}

// ---- Quotes, which may first show their habits anywhere

typedef struct {
    CsvDialect dialect;
    size_t doubled, backslashed;
    bool span_lines;
} QuoteHabits;

static bool is_boundary(const CsvDialect *dialect, Str text, size_t at) {
    if (at >= text.length)
        return true;
    Str separator = dialect->separator;
    return text.data[at] == '\n' || text.data[at] == '\r' || text.data[at] == separator.data[0] ||
           text.data[at] == separator.data[separator.length - 1];
}

// Returns the position after the quoted value whose text begins at `at`.
static size_t pass_quoted(QuoteHabits *habits, Str text, size_t at) {
    char quote = (char)habits->dialect.quote;
    size_t before = habits->backslashed;
    for (; (at = stops_find((Stops){quote, '\n', '\r'}, text, at)) < text.length; at++) {
        bool is_pair = at + 1 < text.length && text.data[at + 1] == quote;
        if (text.data[at] != quote) {
            habits->span_lines = true;
        } else if (text.data[at - 1] == '\\' &&
                   (habits->backslashed > before ||
                    is_boundary(&habits->dialect, text, at + 1 + is_pair) == is_pair)) {
            habits->backslashed++;
        } else if (is_pair) {
            habits->doubled++;
            at++;
        } else {
            return at + 1;
        }
    }
    return at;
}

static Status watch_quotes(Task *task, void *argument, TextReader *reader, void **findings) {
    QuoteHabits *habits = *findings =
        NEW(task->ctx->arena, QuoteHabits, ((const QuoteHabits *)argument)->dialect);
    for (Str text; !reader->is_last;) {
        TRY(text_reader_next(reader, &text));
        const char *quote;
        for (size_t at = 0;
             at < text.length &&
             (quote = memchr(text.data + at, (int)habits->dialect.quote, text.length - at));) {
            size_t start = at = (size_t)(quote - text.data);
            while (start > 0 && text.data[start - 1] == ' ')
                start--;
            at = is_boundary(&habits->dialect, text, start - 1) ? pass_quoted(habits, text, at + 1)
                                                                : at + 1;
        }
    }
    return OK;
}

static Status merge_habits(Ctx *ctx UNUSED, void *argument, void *findings) {
    QuoteHabits *habits = argument, *found = findings;
    habits->doubled += found->doubled;
    habits->backslashed += found->backslashed;
    habits->span_lines |= found->span_lines;
    return OK;
}

static void *keep_habits(Arena *arena, void *habits) {
    return arena_copy(arena, habits, sizeof(QuoteHabits));
}

Status csv_detect_options(Ctx *ctx, const FileTable *files, CsvTable *table) {
    const TableFile *file = csv_leading_file(files, NULL);
    table->options = list_clone(ctx->arena, table->options);
    if (file)
        TRY(detect_shape(ctx, file, table));
    QuoteHabits total = {0}, *habits;
    TRY(csv_dialect_read(ctx, table->options, false, &total.dialect));
    TRY(text_survey_once(ctx, files, "CSV quotes",
                         (TextSurvey){&table->text, &total, watch_quotes, merge_habits},
                         keep_habits, (void **)&habits));
    const char *quote = options_get_text(table->options, "quote", "\"").data;
    suggest(ctx, table, "escape", habits->backslashed > habits->doubled ? "\\" : quote);
    suggest(ctx, table, "multiLine", habits->span_lines ? "true" : "false");
    suggest(ctx, table, "ignoreLeadingWhiteSpace", "true");
    suggest(ctx, table, "ignoreTrailingWhiteSpace", "true");
    suggest(ctx, table, "mode", "FAILFAST");
    return OK;
}
