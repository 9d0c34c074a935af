// Values of VARIANT columns. Each is tried as one kind after another, and as in Spark a column
// never goes back to a kind that has failed in it.
#include "vector/variants.h"
#include "formats/csv/csv_format.h"

static bool add_decimal(VariantBuilder *builder, Str text) {
    char digits[GROUPED_NUMBER_SIZE];
    Decimal decimal;
    if (decimal_parse_exact(number_ungroup(text, digits), &decimal) != DECIMAL_PARSED)
        return false;
    variant_add_decimal(builder, decimal.value, decimal.scale);
    return true;
}

static bool add_as(CsvGuesser *guesser, VariantBuilder *builder, VariantKind kind, Str text) {
    Spelling *spelling = &guesser->spelling;
    int64_t value = 0;
    bool fits, truth;
    switch (kind) {
    case VARIANT_DECIMAL: return add_decimal(builder, text);
    case VARIANT_STRING: variant_add_bytes(builder, kind, text); return true;
    case VARIANT_INTEGER: fits = integer_parse(text, &value); break;
    case VARIANT_DATE: fits = csv_guess_date(guesser, text, &value); break;
    case VARIANT_TIMESTAMP: fits = spelling_parse_timestamp(spelling, text, &value); break;
    case VARIANT_TIMESTAMP_NTZ:
        fits = guesser->prefers_ntz && spelling_parse_timestamp_ntz(spelling, text, &value);
        break;
    default: fits = boolean_parse_strictly(text, &truth); value = truth;
    }
    if (fits)
        variant_add_integer(builder, kind, value);
    return fits;
}

static void add_value(CsvParser *parser, VariantBuilder *builder, size_t field, Str text) {
    static const VariantKind kinds[] = {VARIANT_INTEGER,       VARIANT_DECIMAL,   VARIANT_DATE,
                                        VARIANT_TIMESTAMP_NTZ, VARIANT_TIMESTAMP, VARIANT_BOOLEAN,
                                        VARIANT_STRING};
    while (parser->failed_kinds.count <= field)
        list_push(parser->ctx->arena, &parser->failed_kinds, 0);
    size_t *failed = &parser->failed_kinds.items[field];
    if (csv_is_null(&parser->dialect, text))
        variant_add_null(builder);
    else
        while (!add_as(&parser->guesser, builder, kinds[*failed], text))
            ++*failed;
}

static void finish_row(CsvParser *parser, VariantBuilder *builder, const CsvColumn *column,
                       Vector *out, size_t row, uint32_t *faults) {
    Variant variant;
    if (variant_finish(builder, parser->arena, &variant)) {
        vector_set_variant(out, row, variant);
    } else {
        column_clear(out, row);
        faults[row] = (uint32_t)column->field + 1;
    }
}

void csv_convert_variants(CsvParser *parser, const CsvColumn *column, const CsvRecords *records,
                          Vector *out, uint32_t *faults) {
    VariantBuilder builder = variant_builder(parser->arena, false);
    for (size_t row = 0; row < records->count; row++) {
        const CsvRecord *record = &records->items[row];
        if (column->field >= record->width || !record->line.data) {
            bitmap_clear(out->validity, row);
            continue;
        }
        add_value(parser, &builder, column->field, csv_value(records, record, column->field));
        finish_row(parser, &builder, column, out, row, faults);
    }
}

void csv_convert_to_objects(CsvParser *parser, const CsvColumn *column, const CsvRecords *records,
                            Vector *out, uint32_t *faults) {
    VariantBuilder builder = variant_builder(parser->arena, true);
    NameList header = parser->header;
    Text key = {parser->arena};
    for (size_t row = 0; row < records->count; row++) {
        const CsvRecord *record = &records->items[row];
        if (!record->line.data) {
            bitmap_clear(out->validity, row);
            continue;
        }
        VariantContainer object = variant_begin(&builder);
        size_t width = header.count > 0 ? header.count : record->width;
        faults[row] = record->width == width ? 0 : CSV_WRONG_WIDTH;
        for (size_t field = 0; field < MIN(width, record->width); field++) {
            key.length = 0;
            text_add(&key, header.count > 0 ? header.items[field] : "_c");
            if (header.count == 0)
                text_add_integer(&key, (int64_t)field);
            variant_begin_member(&builder, text_str(&key));
            add_value(parser, &builder, field, csv_value(records, record, field));
        }
        variant_end_object(&builder, object);
        finish_row(parser, &builder, column, out, row, faults);
    }
}
