// Warns where Spark's defaults are likely to misread a file. The rows stay Spark's.
#include "base/warning.h"
#include "encoding/byte_search.h"
#include "sources/csv/shape.h"
#include "sources/csv/table.h"

enum { HEAD_BYTES = 8 << 10 };

static const char *separator_word(char separator) {
    return separator == ';' ? "semicolons" : separator == '\t' ? "tabs" : "vertical bars";
}

Status csv_doubt_head(Ctx *ctx, const CsvTable *table, const char *path, Str head) {
    const CsvDialect *dialect = &table->dialect;
    if (table->is_detected || head.length == 0 || dialect->separator.length > 1 ||
        dialect->quote != '"' || table->text.line_end.length > 0 || charset_of_head(head))
        return OK;
    size_t first_end = stops_find((Stops){'\n', '\r', '\r'}, head, 0);
    if (table->spans_lines && str_ends_with(head, STR("\r\n")) && head.data[first_end] == '\n')
        TRY(warn(ctx,
                 "%s has lines that end in \\r\\n, but its first line break is a lone \\n, so each "
                 "\\r stays in the last value. Set the option lineSep, or autoDetect=true.",
                 path));
    const char *end = head.length > HEAD_BYTES ? memrchr(head.data, '\n', HEAD_BYTES) : NULL;
    head.length = end ? (size_t)(end + 1 - head.data) : head.length;
    bool is_chosen = options_get(table->options, "sep") || options_get(table->options, "delimiter");
    CsvShape shape;
    TRY(csv_shape_find(ctx, head, is_chosen ? dialect->separator.data[0] : 0, dialect->comment,
                       &shape));
    if (!is_chosen && shape.separator != ',')
        TRY(warn(ctx,
                 "%s seems to be separated by %s, but is split at commas. Set the option sep=%s, "
                 "or autoDetect=true.",
                 path, separator_word(shape.separator),
                 csv_separator_name(ctx->arena, shape.separator)));
    if (shape.has_title && !shape.lacks_header)
        TRY(warn(ctx,
                 "%s seems to have a title above its header, which is read as part of the table. "
                 "Set the option skipRows=%lld, or autoDetect=true.",
                 path, (long long)(table->skipped_lines + (int64_t)shape.title_lines)));
    return OK;
}

Status csv_doubt_quotes(Ctx *ctx, const CsvTable *table, const char *path, QuoteSigns signs) {
    bool doubles_quotes = table->dialect.escape == table->dialect.quote;
    if (table->dialect.quote == 0)
        return OK;
    if (signs & SAW_DOUBLED_QUOTE)
        TRY(warn(ctx,
                 "%s has doubled quotes (\"\") inside quoted values, as spreadsheets write them, "
                 "but is read with another escape. Set the option escape='\"', or autoDetect=true.",
                 path));
    else if (signs & SAW_STRAY_QUOTE && !options_get(table->options, "unescapedQuoteHandling"))
        TRY(warn(ctx,
                 "%s has text after a closing quote, so some values may be split wrongly. Check "
                 "the options sep, quote and escape, or choose an unescapedQuoteHandling.",
                 path));
    if (!(signs & SAW_OPEN_QUOTE))
        return OK;
    const char *backslash =
        doubles_quotes ? "" : " If a value ends in a backslash, set the option escape='\"'.";
    if (table->spans_lines)
        return warn(ctx, "%s has a quote that is never closed, so the rest of it is one value.%s",
                    path, backslash);
    return warn(ctx,
                "%s has a line break inside quotes, which splits its record in two. Set the option "
                "multiLine=true, or autoDetect=true.%s",
                path, backslash);
}
