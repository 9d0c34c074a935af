// Turns the values of records into columns, and applies the parse mode.
#include "formats/csv/csv_format.h"
#include "formats/digits.h"

#include <math.h>

// ---- The commonest values

// Sets the row, or leaves it to the column's ScalarParser. The text is followed by padding.
typedef bool QuickParser(Str text, const Type *type, void *data, size_t row);

INLINE bool quick_nothing(Str text UNUSED, const Type *type UNUSED, void *data UNUSED,
                          size_t row UNUSED) {
    return false;
}

INLINE bool quick_int(Str text, const Type *type UNUSED, void *data, size_t row) {
    int64_t value;
    return digits_read_integer(text, &value) && (((int32_t *)data)[row] = (int32_t)value) == value;
}

INLINE bool quick_bigint(Str text, const Type *type UNUSED, void *data, size_t row) {
    return digits_read_integer(text, (int64_t *)data + row);
}

// Both operands are exact, so the one division rounds correctly.
INLINE bool quick_double(Str text, const Type *type UNUSED, void *data, size_t row) {
    FixedPoint number;
    if (!digits_read_fixed(text, &number) || number.digits > BIT(53))
        return false;
    double value =
        (double)(int64_t)number.digits / (double)(int64_t)small_powers_of_ten[number.scale];
    ((double *)data)[row] = number.is_negative ? -value : value;
    return true;
}

INLINE bool quick_decimal(Str text, const Type *type, void *data, size_t row) {
    FixedPoint number;
    if (!digits_read_fixed(text, &number) || number.scale > (size_t)type->scale)
        return false;
    size_t missing = (size_t)type->scale - number.scale;
    int64_t value = (int64_t)(number.digits * small_powers_of_ten[missing]);
    ((int64_t *)data)[row] = number.is_negative ? -value : value;
    return number.digits < small_powers_of_ten[(size_t)type->precision - missing];
}

INLINE bool quick_date(Str text, const Type *type UNUSED, void *data, size_t row) {
    return digits_read_date(text, (int32_t *)data + row);
}

// As view_of, but without branches on the length.
INLINE bool quick_string(Str text, const Type *type UNUSED, void *data, size_t row) {
    static const uint8_t masks[2 * VIEW_INLINE_LENGTH] = {[0 ... VIEW_INLINE_LENGTH - 1] = 0xff};
    const uint8_t *mask = masks + VIEW_INLINE_LENGTH - MIN(text.length, VIEW_INLINE_LENGTH);
    uint64_t prefix = load_32(text.data) & load_32(mask);
    uint64_t rest = load_64(text.data + 4) & load_64(mask + 4);
    ((View *)data)[row] =
        (View){.head = text.length | prefix << 32,
               .tail = text.length > VIEW_INLINE_LENGTH ? (uintptr_t)text.data : rest};
    return true;
}

// ---- All others

static bool parse_named_number(const CsvDialect *dialect, Str text, Vector *out, size_t row) {
    double value = str_equal(text, dialect->not_a_number)     ? NAN
                   : str_equal(text, dialect->infinity)       ? INFINITY
                   : str_equal(text, dialect->minus_infinity) ? -INFINITY
                                                              : 0;
    return value != 0 && (out->type->kind == TYPE_FLOAT ? COLUMN_SET(float, out, row, (float)value)
                                                        : COLUMN_SET(double, out, row, value));
}

// Spark reads 1,5 as NULL, or in a DECIMAL as 15.
static bool has_decimal_comma(Str text) {
    const char *comma = memrchr(text.data, ',', text.length);
    uint64_t digits;
    Str fraction =
        comma ? (Str){comma + 1, (size_t)(text.data + text.length - comma - 1)} : STR("");
    return comma && fraction.length != 3 && digits_read(fraction, &digits);
}

static bool parse_value(CsvParser *parser, const CsvColumn *column, Str text, Vector *out,
                        size_t row) {
    if (type_is_floating(out->type) && parse_named_number(&parser->dialect, text, out, row))
        return true;
    if (column->notation != NOTATION_SPARK)
        return notation_parse(column->notation, column->parse, column->spelling, text, out, row);
    if (type_is_numeric(out->type) && has_decimal_comma(text))
        parser->has_decimal_commas = column->schema;
    return column->parse(column->spelling, text, out, row);
}

NOINLINE static void convert_value(CsvParser *parser, const CsvColumn *column,
                                   const CsvRecord *record, Str text, Vector *out, size_t row,
                                   uint32_t *fault) {
    bool is_lost = column->field >= record->width;
    size_t size = layout_width(out->type->layout);
    memset((char *)out->data + row * size, 0, size);
    column_clear(out, row);
    if (!csv_is_null(&parser->dialect, text)) {
        if (parse_value(parser, column, text, out, row))
            return;
        is_lost = true;
        *fault = *fault ? *fault : (uint32_t)column->field + 1;
    }
    if (is_lost && column->fill && vector_is_valid(column->fill, 0)) {
        memcpy((char *)out->data + row * size, column->fill->data, size);
        column_set_valid(out, row);
    }
}

INLINE void convert_with(CsvParser *parser, const CsvColumn *column, const CsvRecords *given,
                         Vector *out, uint32_t *faults, QuickParser *quick) {
    // Copies, so that the compiler need not read them again after each store.
    const CsvDialect dialect = *given->dialect;
    const Type type = *out->type;
    CsvRecords records = *given;
    records.dialect = &dialect;
    const size_t field = column->field;
    void *data = out->data;
    for (size_t row = 0; row < records.count; row++) {
        Str text = csv_value(&records, &records.items[row], field);
        if (unlikely(csv_is_null(&dialect, text) || !quick(text, &type, data, row)))
            convert_value(parser, column, &records.items[row], text, out, row, &faults[row]);
    }
}

#define CONVERTER(name, quick)                                                                     \
    static void name(CsvParser *parser, const CsvColumn *column, const CsvRecords *records,        \
                     Vector *out, uint32_t *faults) {                                              \
        convert_with(parser, column, records, out, faults, quick);                                 \
    }

CONVERTER(convert_ints, quick_int)
CONVERTER(convert_bigints, quick_bigint)
CONVERTER(convert_doubles, quick_double)
CONVERTER(convert_decimals, quick_decimal)
CONVERTER(convert_dates, quick_date)
CONVERTER(convert_strings, quick_string)
CONVERTER(convert_others, quick_nothing)

static bool looks_like_number(Str text) {
    double value;
    return double_parse(text, &value) && isfinite(value);
}

static CsvConverter *converter_for(const CsvParser *parser, const Type *type) {
    const CsvDialect *dialect = &parser->dialect;
    switch (type->kind) {
    case TYPE_INT: return convert_ints;
    case TYPE_BIGINT: return convert_bigints;
    case TYPE_DOUBLE:
        return looks_like_number(dialect->not_a_number) || looks_like_number(dialect->infinity) ||
                       looks_like_number(dialect->minus_infinity)
                   ? convert_others
                   : convert_doubles;
    case TYPE_DECIMAL: return type->layout == LAYOUT_INT64 ? convert_decimals : convert_others;
    case TYPE_DATE: return parser->spelling.date ? convert_others : convert_dates;
    default: return type->layout == LAYOUT_STRING ? convert_strings : convert_others;
    }
}

// ---- The parser

// With `preferDate`, dates have a pattern by default. It shows only if the fallback is turned off.
static Status open_spelling(Ctx *ctx, SettingList options, Spelling *out) {
    static const char key[] = "spark.sql.legacy.csv.enableDateTimeParsingFallback";
    bool prefers_date = true;
    TRY(options_get_flag(ctx, options, "preferDate", &prefers_date));
    TRY(spelling_open(ctx, options, FOR_PARSING, out));
    spelling_default_fallback(out, setting_flag(ctx, key));
    bool is_chosen =
        setting_text(ctx, key) || options_get(options, "enableDateTimeParsingFallback");
    if (is_chosen && !out->falls_back && prefers_date && !options_get(options, "dateFormat")) {
        out->options = list_clone(ctx->arena, options);
        list_push(ctx->arena, &out->options, (Setting){"dateFormat", "yyyy-MM-dd"});
    }
    return OK;
}

Status csv_parser_new(Ctx *ctx, const Type *schema, SettingList options, CsvParser **out) {
    CsvParser *parser = *out =
        NEW(ctx->arena, CsvParser, .ctx = ctx, .schema = schema, .checks_width = true);
    TRY(csv_dialect_read(ctx, options, false, &parser->dialect));
    TRY(open_spelling(ctx, options, &parser->spelling));
    TRY(record_policy_read(ctx, options, schema, &parser->policy));
    parser->width = schema->fields.count - (parser->policy.corrupt_field >= 0);
    if (type_contains(schema, TYPE_VARIANT))
        TRY(csv_guesser_open(ctx, &parser->dialect, options, &parser->guesser));
    return record_variant_field(ctx, options, schema, &parser->policy, &parser->variant_field);
}

Status csv_parser_add_column(CsvParser *parser, size_t field, Notation notation,
                             const Vector *fill) {
    ptrdiff_t corrupt = parser->policy.corrupt_field;
    CsvColumn column = {&parser->schema->fields.items[field],
                        field - (corrupt >= 0 && (ptrdiff_t)field > corrupt), .notation = notation,
                        .fill = fill};
    const Type *type = column.schema->type;
    if (type->kind == TYPE_VARIANT) {
        column.convert = parser->variant_field >= 0 ? csv_convert_to_objects : csv_convert_variants;
    } else if ((ptrdiff_t)field != corrupt) {
        column.spelling = &parser->spelling;
        if (notation >= NOTATION_DAY_FIRST) { // it is respelled as a cast reads it
            column.spelling = arena_copy(parser->ctx->arena, &parser->spelling, sizeof(Spelling));
            column.spelling->options = (SettingList){0};
            column.spelling->date = column.spelling->timestamp = column.spelling->timestamp_ntz =
                NULL;
        }
        TRY(scalar_parser_find(column.spelling, type, &column.parse));
        if (!column.parse)
            return raise_unsupported_type(parser->ctx, "CSV", type);
        column.convert = notation == NOTATION_COMMA ? convert_others : converter_for(parser, type);
    }
    list_push(parser->ctx->arena, &parser->columns, column);
    return OK;
}

static bool has_right_width(const CsvParser *parser, const CsvRecords *records,
                            const CsvRecord *record) {
    if (likely(record->width == parser->width) || !parser->is_lenient)
        return record->width == parser->width;
    for (size_t field = parser->width; field < record->width; field++)
        if (csv_value(records, record, field).length > 0)
            return false;
    return true;
}

static Status raise_fault(CsvParser *parser, const CsvRecords *records, const CsvRecord *record,
                          uint32_t fault) {
    Arena *arena = parser->ctx->arena;
    const char *problem =
        arena_printf(arena, "it has %u values, and the schema has %zu", record->width,
                     parser->header.count > 0 ? parser->header.count : parser->width);
    parser->fault = record->line.data;
    FOR_EACH (column, parser->columns) {
        if (!column->convert || column->field + 1 != fault)
            continue;
        Str text = csv_value(records, record, column->field);
        problem =
            arena_printf(arena, "'%.*s' in the column `%s` is not a valid %s", STR_ARGUMENTS(text),
                         column->schema->name, type_sql(arena, column->schema->type));
        if (!record->values)
            parser->fault =
                records->text + (uint32_t)(records->ends[record->first + fault - 2] + 1);
    }
    return raise_malformed_record(parser->ctx, record->line, problem);
}

static Str without_line_end(Str line) {
    line.length -= str_ends_with(line, STR("\n"));
    line.length -= str_ends_with(line, STR("\r"));
    return line;
}

static Status apply_mode(CsvParser *parser, const CsvRecords *records, const uint32_t *faults,
                         Vector *corrupt, Batch *batch) {
    uint32_t *kept = RAW_ARRAY(parser->arena, uint32_t, records->count);
    size_t count = 0;
    for (uint32_t row = 0; row < records->count; row++) {
        const CsvRecord *record = &records->items[row];
        if (!faults[row] || parser->policy.mode == PARSE_PERMISSIVE)
            kept[count++] = row;
        if (faults[row] && parser->policy.mode == PARSE_FAIL_FAST)
            return raise_fault(parser, records, record, faults[row]);
        if (faults[row] && corrupt && record->line.data)
            column_set_string(corrupt, row, without_line_end(record->line));
    }
    if (count < records->count)
        *batch = batch_take(parser->arena, batch, kept, count);
    return OK;
}

Status csv_parser_convert(CsvParser *parser, Arena *arena, const CsvRecords *records, Batch *out) {
    size_t count = records->count;
    uint32_t *faults = NEW_ARRAY(arena, uint32_t, count), any_fault = 0;
    Vector *corrupt = NULL;
    parser->arena = arena;
    for (size_t row = 0; parser->checks_width && parser->variant_field < 0 && row < count; row++)
        faults[row] = has_right_width(parser, records, &records->items[row]) ? 0 : CSV_WRONG_WIDTH;
    *out = batch_new(arena, parser->columns.count, count, NULL);
    for (size_t i = 0; i < out->width; i++) {
        const CsvColumn *column = &parser->columns.items[i];
        if (!column->convert) {
            out->columns[i] = corrupt = vector_nulls(arena, column->schema->type, count);
            continue;
        }
        Vector *vector = vector_new(arena, column->schema->type, count);
        vector_writable_validity(arena, vector);
        column->convert(parser, column, records, vector, faults);
        column_finish(vector);
        out->columns[i] = vector;
    }
    for (size_t row = 0; row < count; row++)
        any_fault |= faults[row];
    return any_fault ? apply_mode(parser, records, faults, corrupt, out) : OK;
}
