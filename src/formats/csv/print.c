// Rows as CSV, quoted and escaped where Spark's univocity writer does it.
#include "formats/csv/csv_format.h"
#include "types/utf8.h"

typedef struct Part Part;

// How one type is printed.
struct Part {
    ScalarPrinter *print; // NULL for a nested type
    Part *children;
};

// What a byte may be the start of.
enum { MAY_NEED_QUOTES = 1, MAY_NEED_ESCAPE = 2 };

struct CsvPrinter {
    CsvDialect dialect;
    Spelling spelling;
    const Type *schema;
    Part root;
    bool names_nulls; // inside nested values
    Str quote, escape, escape_escape, comment, line_end;
    uint8_t kinds[256];
};

static Status plan_part(CsvPrinter *printer, const Type *type, Part *out) {
    Ctx *ctx = printer->spelling.ctx;
    if (!type_is_nested(type)) {
        TRY(scalar_printer_find(&printer->spelling, type, &out->print));
        return out->print ? OK : raise_unsupported_type(ctx, "CSV", type);
    }
    out->children = NEW_ARRAY(ctx->arena, Part, type->fields.count);
    for (size_t i = 0; i < type->fields.count; i++)
        TRY(plan_part(printer, type_child(type, i), &out->children[i]));
    return OK;
}

static Str character_text(Arena *arena, uint32_t point) {
    Text text = {arena};
    utf8_append(&text, point);
    return text_str(&text);
}

Status csv_printer_new(Ctx *ctx, const Type *schema, SettingList options, CsvPrinter **out) {
    CsvPrinter *printer = *out = NEW(ctx->arena, CsvPrinter, .schema = schema);
    const CsvDialect *dialect = &printer->dialect;
    TRY(csv_dialect_read(ctx, options, true, &printer->dialect));
    TRY(spelling_open(ctx, options, FOR_FORMATTING, &printer->spelling));
    printer->names_nulls = options_get(options, "nullValue") != NULL;
    printer->quote = character_text(ctx->arena, dialect->quote);
    printer->escape = character_text(ctx->arena, dialect->escape);
    printer->escape_escape =
        dialect->escape_escape ? character_text(ctx->arena, dialect->escape_escape) : STR("");
    printer->comment = character_text(ctx->arena, dialect->comment ? dialect->comment : '#');
    Str line_end = options_get_text(options, "lineSep", "\n");
    printer->line_end = line_end.length == 1 ? str_of(str_copy(ctx->arena, line_end)) : STR("\n");
    Str triggers[] = {dialect->separator, printer->quote, printer->line_end, STR("\n"), STR("\r")};
    for (size_t i = 0; i < COUNT_OF(triggers); i++)
        printer->kinds[(uint8_t)triggers[i].data[0]] |= MAY_NEED_QUOTES;
    printer->kinds[(uint8_t)printer->quote.data[0]] |= MAY_NEED_ESCAPE;
    printer->kinds[(uint8_t)printer->escape.data[0]] |= MAY_NEED_ESCAPE;
    return plan_part(printer, schema, &printer->root);
}

// ---- Values

static void print_part(const CsvPrinter *printer, const Part *part, const Vector *vector,
                       size_t row, Text *out);

static void print_member(const CsvPrinter *printer, const Part *parent, const Vector *vector,
                         size_t child, size_t row, Str lead, Text *out) {
    bool is_valid = vector_is_valid(vector->children[child], row);
    if (is_valid || printer->names_nulls)
        text_append(out, lead);
    if (is_valid)
        print_part(printer, &parent->children[child], vector->children[child], row, out);
    else
        text_append(out, printer->dialect.null_value);
}

static void print_part(const CsvPrinter *printer, const Part *part, const Vector *vector,
                       size_t row, Text *out) {
    if (part->print) {
        part->print(&printer->spelling, vector, row, out);
        return;
    }
    TypeKind kind = vector->type->kind;
    Span span = kind == TYPE_STRUCT ? (Span){0, (uint32_t)vector->type->fields.count}
                                    : vector_span(vector, row);
    text_push(out, kind == TYPE_ARRAY ? '[' : '{');
    for (size_t i = span.start; i < span.start + span.length; i++) {
        if (i > span.start)
            text_push(out, ',');
        print_member(printer, part, vector, kind == TYPE_STRUCT ? i : 0,
                     kind == TYPE_STRUCT ? row : i, i > span.start ? STR(" ") : STR(""), out);
        if (kind == TYPE_MAP) {
            text_add(out, " ->");
            print_member(printer, part, vector, 1, i, STR(" "), out);
        }
    }
    text_push(out, kind == TYPE_ARRAY ? ']' : '}');
}

// ---- Quoting. A value is printed in place, and then changed there if it has to be.

static Str trim(const CsvDialect *dialect, Str text) {
    while (dialect->trims_leading && text.length > 0 && (uint8_t)text.data[0] <= ' ')
        text = str_from(text, 1);
    while (dialect->trims_trailing && text.length > 0 && (uint8_t)text.data[text.length - 1] <= ' ')
        text.length--;
    return text;
}

// Trailing blanks count, although they are about to go.
static bool needs_quotes(const CsvPrinter *printer, Str text) {
    for (size_t at = 0; at < text.length; at++) {
        if (likely(!(printer->kinds[(uint8_t)text.data[at]] & MAY_NEED_QUOTES)))
            continue;
        Str rest = str_from(text, at);
        if (text.data[at] == '\n' || text.data[at] == '\r' ||
            str_starts_with(rest, printer->dialect.separator) ||
            str_starts_with(rest, printer->line_end) ||
            (str_starts_with(rest, printer->quote) && (at == 0 || printer->dialect.escapes_quotes)))
            return true;
    }
    return false;
}

// `text` may be the end of `out`, which has room for all of this.
static void add_quoted(const CsvPrinter *printer, Str text, Text *out) {
    text_append(out, printer->quote);
    size_t done = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (likely(!(printer->kinds[(uint8_t)text.data[at]] & MAY_NEED_ESCAPE)))
            continue;
        Str rest = str_from(text, at);
        text_append(out, str_slice(text, done, at));
        done = at;
        if (str_starts_with(rest, printer->quote))
            text_append(out, printer->escape);
        else if (str_starts_with(rest, printer->escape))
            text_append(out, printer->escape_escape);
    }
    text_append(out, str_from(text, done));
    text_append(out, printer->quote);
}

// The value is what `out` has gained since `start`. A stand-in is the text for NULL or for nothing.
static void finish_value(const CsvPrinter *printer, bool is_first, bool is_stand_in, size_t start,
                         Text *out) {
    const CsvDialect *dialect = &printer->dialect;
    Str whole = str_slice(text_str(out), start, out->length), text = trim(dialect, whole);
    Str untrimmed = {text.data, (size_t)(whole.data + whole.length - text.data)};
    if (text.length == 0 && !is_stand_in) {
        out->length = start;
        text_append(out, dialect->empty_value);
        finish_value(printer, is_first, true, start, out);
        return;
    }
    bool is_quoted_already = is_stand_in && text.length >= 2 * printer->quote.length &&
                             str_starts_with(text, printer->quote) &&
                             str_ends_with(text, printer->quote);
    size_t from = (size_t)(text.data - whole.data) + start;
    if (!is_quoted_already && (dialect->quotes_all || needs_quotes(printer, untrimmed) ||
                               (is_first && str_starts_with(whole, printer->comment)))) {
        size_t quoted = out->length;
        text_room(out, (UTF8_MAX_WIDTH + 1) * (text.length + 2));
        add_quoted(printer, (Str){out->data + from, text.length}, out);
        text.length = out->length - quoted;
        from = quoted;
    }
    if (from > start)
        memmove(out->data + start, out->data + from, text.length);
    out->length = start + text.length;
}

void csv_printer_add(const CsvPrinter *printer, const Vector *const *columns, size_t row,
                     Text *out) {
    for (size_t i = 0; i < printer->schema->fields.count; i++) {
        if (i > 0)
            text_append(out, printer->dialect.separator);
        size_t start = out->length;
        bool is_valid = vector_is_valid(columns[i], row);
        if (is_valid)
            print_part(printer, &printer->root.children[i], columns[i], row, out);
        else
            text_append(out, printer->dialect.null_value);
        finish_value(printer, i == 0, !is_valid, start, out);
    }
}

void csv_printer_add_header(const CsvPrinter *printer, Text *out) {
    for (size_t i = 0; printer->dialect.has_header && i < printer->schema->fields.count; i++) {
        if (i > 0)
            text_append(out, printer->dialect.separator);
        size_t start = out->length;
        text_add(out, printer->schema->fields.items[i].name);
        finish_value(printer, i == 0, false, start, out);
    }
}
