#include "sources/csv/shape.h"

#include "formats/notation.h"
#include "sources/csv/table.h"

enum { MOST_RECORDS = 100, MOST_TITLE_RECORDS = 20 };

typedef struct {
    size_t width, filled;
    size_t reach;  // the width without the empty values at its end
    uint64_t data; // a bit for each of the first values that is a number or a date
    Str line;
} Outline;

typedef struct {
    Outline items[MOST_RECORDS]; // those that are not blank
    size_t count;
    Str head;
} Outlines;

static Outline outline_of(const CsvRecords *records, const CsvRecord *record) {
    Outline outline = {record->width, .line = record->line};
    for (size_t field = 0; field < record->width; field++) {
        Str value = csv_value(records, record, field);
        if (value.length == 0)
            continue;
        outline.filled++;
        outline.reach = field + 1;
        if (field < 64 && notation_is_data(value))
            outline.data |= BIT(field);
    }
    return outline;
}

static Status outline_head(Ctx *ctx, char separator, uint32_t comment, Outlines *out) {
    CsvDialect dialect = {{&separator, 1},
                          '"',
                          '"',
                          .comment = comment,
                          .trims_leading = true,
                          .trims_trailing = true,
                          .most_columns = INT32_MAX,
                          .most_characters = -1};
    CsvScanner scanner = {ctx, &dialect, {STR("\r\n"), true, true}, true, out->head, true};
    CsvRecords records;
    Arena *arena = arena_create(ctx->pool);
    Status status = csv_scanner_next(&scanner, arena, MOST_RECORDS, &records);
    out->count = 0;
    for (size_t row = 0; status == OK && row < records.count; row++) {
        out->items[out->count] = outline_of(&records, &records.items[row]);
        out->count += out->items[out->count].filled > 0;
    }
    csv_scanner_free(&scanner);
    arena_release(arena);
    return status;
}

// The commonest width or reach over one, and of two the greater. Returns how many have it.
static size_t find_commonest(const Outlines *rows, bool of_reach, size_t *out) {
    size_t most = 0;
    *out = 1;
    for (size_t i = 0; i < rows->count && most <= rows->count / 2; i++) {
        size_t size = of_reach ? rows->items[i].reach : rows->items[i].width, count = 0;
        for (size_t k = 0; size > 1 && k < rows->count; k++)
            count += (of_reach ? rows->items[k].reach : rows->items[k].width) == size;
        if (count > most || (count == most && size > *out)) {
            most = count;
            *out = size;
        }
    }
    return most;
}

static size_t count_lines(const char *start, const char *end) {
    size_t count = 0;
    for (Str text = {start, (size_t)(end - start)}; text.length > 0; count++)
        text_take_line(&(TextOptions){0}, &text);
    return count;
}

static bool is_set_apart(const Outlines *rows, size_t row) {
    Str line = rows->items[row].line;
    return row + 1 < rows->count &&
           count_lines(line.data + line.length, rows->items[row + 1].line.data) > 1;
}

// Returns the first record of the table.
static size_t pass_title(const Outlines *rows, size_t width, CsvShape *shape) {
    size_t reach, row = 0;
    find_commonest(rows, true, &reach);
    for (; row + 1 < rows->count; row++) {
        const Outline *title = &rows->items[row];
        bool is_remark =
            title->width != width && (title->line.data[0] == '#' ||
                                      (is_set_apart(rows, row) && !is_set_apart(rows, row + 1) &&
                                       !title[1].data && title[1].width == width));
        if (title->reach >= reach && !is_remark)
            break;
        shape->is_title_unsure |=
            title->filled > 1 && 2 * title->filled > reach && !title->data && !is_remark;
        shape->is_title_unsure &= !is_set_apart(rows, row);
    }
    return row;
}

static void judge_header(const Outlines *rows, size_t first, CsvShape *shape) {
    const Outline *header = &rows->items[first];
    uint64_t below = 0, always = UINT64_MAX;
    for (size_t row = first + 1; row < rows->count; row++) {
        below |= rows->items[row].data;
        always &= row > first + 1 ? rows->items[row].data : UINT64_MAX;
    }
    // A header may have a few numbers, such as years, if it has a word above some others.
    shape->lacks_header = header->data && (header->data & below) == below;
    shape->has_late_header = first + 3 < rows->count && always && !header->data &&
                             !header[1].data && header[1].filled == header[1].width;
}

static CsvShape judge(const Outlines *rows, char separator) {
    CsvShape shape = {separator};
    if (rows->count == 0)
        return shape;
    size_t width, wide = 0;
    shape.agreeing = find_commonest(rows, false, &width);
    size_t first = pass_title(rows, width, &shape);
    for (size_t row = first; row < rows->count; row++)
        wide += rows->items[row].width > 1;
    if (2 * wide <= rows->count - first || first > MOST_TITLE_RECORDS || (wide < 2 && first > 2)) {
        shape = (CsvShape){separator};
        first = 0;
    }
    shape.title_lines = count_lines(rows->head.data, rows->items[first].line.data);
    shape.has_title = first > 0;
    judge_header(rows, first, &shape);
    return shape;
}

static bool commas_are_in_numbers(Str head) {
    for (size_t at = 1; at + 1 < head.length; at++)
        if (head.data[at] == ',' &&
            !(ascii_is_digit(head.data[at - 1]) && ascii_is_digit(head.data[at + 1])))
            return false;
    return true;
}

Status csv_shape_find(Ctx *ctx, Str head, char separator, uint32_t comment, CsvShape *out) {
    const char given[] = {separator, '\0'}, *candidates = separator ? given : ",;|\t";
    Outlines rows = {.head = head};
    for (const char *candidate = candidates; *candidate; candidate++) {
        bool is_first = candidate == candidates;
        if (!is_first && !memchr(head.data, *candidate, head.length))
            continue;
        TRY(outline_head(ctx, *candidate, comment, &rows));
        CsvShape shape = judge(&rows, *candidate);
        bool is_tie = !is_first && shape.agreeing > 0 && shape.agreeing == out->agreeing;
        if (is_tie && *candidate != '\t' && !(out->separator == ',' && commas_are_in_numbers(head)))
            out->rival = *candidate;
        else if (is_first || is_tie || shape.agreeing > out->agreeing)
            *out = shape;
    }
    return OK;
}

const char *csv_separator_name(Arena *arena, char separator) {
    return separator == '\t' ? "'\\t'" : arena_printf(arena, "'%c'", separator);
}
