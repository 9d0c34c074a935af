#include "session/show.h"

#include "functions/cast.h"

#include <stdlib.h>
#include <unicode/utf8.h>

enum { LEAST_WIDTH = 3, REPLACEMENT_CHARACTER = 0xFFFD };

typedef struct {
    Str text;
    size_t width; // on a terminal, as Spark reckons it
} Cell;

typedef struct {
    Arena *arena;
    size_t columns, rows; // without the heading
    LIST(Cell) cells;     // row by row, the heading first
    bool has_more;
} Table;

static Cell table_cell(const Table *table, size_t line, size_t column) {
    return table->cells.items[line * table->columns + column];
}

// ---- Cells

static UChar32 next_character(Str text, size_t *position) {
    UChar32 character;
    U8_NEXT_OR_FFFD(text.data, *position, text.length, character);
    return character;
}

static bool is_full_width(UChar32 character) {
    static const UChar32 ranges[][2] = {{0x1100, 0x115F}, {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3},
                                        {0xF900, 0xFAFF}, {0xFE10, 0xFE19}, {0xFE30, 0xFE6F},
                                        {0xFF00, 0xFF60}, {0xFFE0, 0xFFE6}};
    for (size_t i = 0; i < COUNT_OF(ranges) && character >= ranges[i][0]; i++)
        if (character <= ranges[i][1])
            return true;
    return false;
}

// Spark measures a string in UTF-16 code units.
static size_t code_units(UChar32 character) { return character > 0xFFFF ? 2 : 1; }

// Spells out control characters and replaces what is not UTF-8. Counts the code units.
static Str escape_controls(Arena *arena, Str value, size_t *units) {
    Text out = {arena};
    for (size_t end = 0; end < value.length;) {
        size_t start = end;
        UChar32 character = next_character(value, &end);
        bool is_control = character >= '\a' && character <= '\r';
        if (is_control)
            text_append(&out, (Str){(char[]){'\\', "abtnvfr"[character - '\a']}, 2});
        else
            text_append(&out, character == REPLACEMENT_CHARACTER ? STR("\uFFFD")
                                                                 : str_slice(value, start, end));
        *units += code_units(character) + is_control;
    }
    return text_str(&out);
}

static Str cut_short(Arena *arena, Str text, size_t limit) {
    const char *ellipsis = limit > 3 ? "..." : "";
    size_t room = limit - strlen(ellipsis), end = 0;
    for (size_t next = 0, units; (units = code_units(next_character(text, &next))) <= room;) {
        room -= units;
        end = next;
    }
    Text out = {arena};
    text_append(&out, str_slice(text, 0, end));
    text_repeat(&out, '?', room); // half of a surrogate pair
    text_add(&out, ellipsis);
    return text_str(&out);
}

static void add_cell(Table *table, Str value, size_t truncate) {
    size_t units = 0;
    Cell cell = {escape_controls(table->arena, value, &units)};
    if (truncate > 0 && units > truncate)
        cell.text = cut_short(table->arena, cell.text, truncate);
    for (size_t position = 0; position < cell.text.length;) {
        UChar32 character = next_character(cell.text, &position);
        cell.width += code_units(character) + is_full_width(character);
    }
    list_push(table->arena, &table->cells, cell);
}

static Status add_rows(Ctx *ctx, Table *table, const Batch *batch, size_t truncate) {
    const Vector **printed = NEW_ARRAY(table->arena, const Vector *, batch->width);
    for (size_t i = 0; i < batch->width; i++)
        TRY(print_vector(ctx, table->arena, batch->columns[i], PRINT_SHOW, &printed[i]));
    for (size_t row = 0; row < batch->count; row++)
        for (size_t i = 0; i < batch->width; i++)
            add_cell(table, vector_string(printed[i], row), truncate);
    table->rows += batch->count;
    return check_limits(ctx);
}

static Status fill_table(Query *query, const ShowOptions *options, Table *table) {
    FieldList fields = query_schema(query)->fields;
    table->columns = fields.count;
    FOR_EACH (field, fields)
        add_cell(table, str_of(field->name), 0);
    while (!table->has_more) {
        Batch batch;
        TRY(query_next(query, &batch));
        if (batch.count == 0)
            break;
        size_t room = options->rows - table->rows;
        table->has_more = batch.count > room;
        batch = batch_slice(table->arena, &batch, 0, MIN(batch.count, room));
        if (batch.count > 0)
            TRY(add_rows(query_context(query), table, &batch, options->truncate));
    }
    return OK;
}

// ---- Layouts

static void write_padded(Text *out, Cell cell, size_t width, bool aligns_right) {
    text_repeat(out, ' ', aligns_right ? width - cell.width : 0);
    text_append(out, cell.text);
    text_repeat(out, ' ', aligns_right ? 0 : width - cell.width);
}

// Of every `step`th cell in a stretch.
static size_t widest_cell(const Table *table, size_t start, size_t end, size_t step) {
    size_t width = LEAST_WIDTH;
    for (size_t i = start; i < end; i += step)
        width = MAX(width, table->cells.items[i].width);
    return width;
}

static void write_rule(Text *out, const size_t *widths, size_t columns) {
    text_push(out, '+');
    for (size_t i = 0; i < columns; i++) {
        text_repeat(out, '+', i > 0);
        text_repeat(out, '-', widths[i]);
    }
    text_add(out, "+\n");
}

static void write_grid(Text *out, const Table *table, bool aligns_right) {
    size_t *widths = NEW_ARRAY(table->arena, size_t, table->columns);
    for (size_t i = 0; i < table->columns; i++)
        widths[i] = widest_cell(table, i, table->cells.count, table->columns);
    write_rule(out, widths, table->columns);
    for (size_t line = 0; line <= table->rows; line++) {
        text_push(out, '|');
        for (size_t i = 0; i < table->columns; i++) {
            text_repeat(out, '|', i > 0);
            write_padded(out, table_cell(table, line, i), widths[i], aligns_right);
        }
        text_add(out, "|\n");
        if (line == 0)
            write_rule(out, widths, table->columns);
    }
    write_rule(out, widths, table->columns);
}

static void write_records(Text *out, const Table *table) {
    size_t name_width = widest_cell(table, 0, table->columns, 1);
    size_t value_width = widest_cell(table, table->columns, table->cells.count, 1);
    for (size_t row = 0; row < table->rows; row++) {
        size_t end = out->length + name_width + value_width + 5;
        text_printf(out, "-RECORD %zu", row);
        text_repeat(out, '-', end - MIN(end, out->length));
        text_push(out, '\n');
        for (size_t i = 0; i < table->columns; i++) {
            text_add(out, i > 0 ? "\n " : " ");
            write_padded(out, table_cell(table, 0, i), name_width, false);
            text_add(out, " | ");
            write_padded(out, table_cell(table, row + 1, i), value_width, false);
            text_push(out, ' ');
        }
        text_push(out, '\n');
    }
}

typedef struct {
    UChar32 character;
    char name[12];
} Entity;

static int entity_compare(const void *a, const void *b) {
    return COMPARE(((const Entity *)a)->character, ((const Entity *)b)->character);
}

static void write_html_text(Text *out, Str text) {
    static const Entity entities[] = {
#define ENTITY(character, name) {character, name},
#include "session/html_entities.def"
    };
    for (size_t end = 0; end < text.length;) {
        size_t start = end;
        const Entity *entity = bsearch(&(Entity){next_character(text, &end)}, entities,
                                       COUNT_OF(entities), sizeof(Entity), entity_compare);
        if (entity)
            text_printf(out, "&%s;", entity->name);
        else
            text_append(out, str_slice(text, start, end));
    }
}

static void write_html(Text *out, const Table *table) {
    text_add(out, "<table border='1'>\n");
    for (size_t line = 0; line <= table->rows; line++) {
        const char *tag = line == 0 ? "th" : "td";
        text_printf(out, "<tr><%s>", tag);
        for (size_t i = 0; i < table->columns; i++) {
            if (i > 0)
                text_printf(out, "</%s><%s>", tag, tag);
            write_html_text(out, table_cell(table, line, i).text);
        }
        text_printf(out, "</%s></tr>\n", tag);
    }
    text_add(out, "</table>\n");
}

Status show_query(Query *query, const ShowOptions *options, Text *out) {
    Table table = {query_context(query)->arena};
    TRY(fill_table(query, options, &table));
    if (options->html)
        write_html(out, &table);
    else if (options->vertical)
        write_records(out, &table);
    else
        write_grid(out, &table, options->truncate > 0);
    if (options->vertical && table.rows == 0)
        text_add(out, "(0 rows)");
    else if (table.has_more)
        text_printf(out, "only showing top %zu %s%s", table.rows, table.rows == 1 ? "row" : "rows",
                    options->html ? "\n" : "");
    return OK;
}
