// Encodes a stripe a column at a time: its NULLs, its values and its indexes.
#include "base/warning.h"
#include "encoding/protobuf.h"
#include "sources/orc/write/stream.h"
#include "types/datetime/julian.h"

#include <stdlib.h>

enum { MOST_DICTIONARY_BYTES = 16 << 20 };

// ---- Values, none of which is NULL

static const int64_t *lengths_of(Arena *arena, const Vector *values) {
    int64_t *lengths = RAW_ARRAY(arena, int64_t, values->count);
    bool are_lists = values->type->layout == LAYOUT_LIST;
    for (size_t i = 0; i < values->count; i++)
        lengths[i] =
            are_lists ? vector_span(values, i).length : ((const View *)values->data)[i].length;
    return lengths;
}

static int compare_entries(const void *a, const void *b, void *entries) {
    return view_compare((const View *)entries + *(const uint32_t *)a,
                        (const View *)entries + *(const uint32_t *)b);
}

// The specification has a dictionary in order.
static Status add_dictionary(const ColumnEncoder *column, const Vector *coded) {
    Arena *arena = column->stripe->scratch;
    size_t count = coded->dictionary->count;
    uint32_t *order = selection_range(arena, 0, count), *ranks = RAW_ARRAY(arena, uint32_t, count);
    qsort_r(order, count, sizeof *order, compare_entries, coded->dictionary->data);
    for (uint32_t i = 0; i < count; i++)
        ranks[order[i]] = i;
    int64_t *codes = RAW_ARRAY(arena, int64_t, coded->count);
    for (size_t i = 0; i < coded->count; i++)
        codes[i] = ranks[((const uint32_t *)coded->data)[i]];
    TRY(orc_add_values(column, ORC_DATA, orc_write_unsigned, codes));
    const Vector *entries = vector_take(arena, coded->dictionary, order, count);
    Text lengths = {arena}, bytes = {arena};
    orc_write_unsigned(&lengths, lengths_of(arena, entries), 0, count);
    orc_write_strings(&bytes, entries, 0, count);
    TRY(orc_add_stream(column, ORC_LENGTH, text_str(&lengths), NULL));
    return orc_add_stream(column, ORC_DICTIONARY_DATA, text_str(&bytes), NULL);
}

static Status add_decimals(const ColumnEncoder *column, const Vector *values) {
    int64_t *scales = RAW_ARRAY(column->stripe->scratch, int64_t, values->count);
    for (size_t i = 0; i < values->count; i++)
        scales[i] = values->type->scale;
    TRY(orc_add_values(column, ORC_DATA, orc_write_decimals, values));
    return orc_add_values(column, ORC_SECONDARY, orc_write_signed, scales);
}

// Up to eight zeros are dropped, and the lowest three bits say one less than how many.
static int64_t encode_nanos(int64_t micros) {
    int zeros = 3;
    for (; micros > 0 && zeros < 8 && micros % 10 == 0; micros /= 10)
        zeros++;
    return micros > 0 ? micros << 3 | (zeros - 1) : 0;
}

// Replaces the values with what the wall clock showed, which is what their bounds are of.
static Status add_timestamps(const ColumnEncoder *column, const Vector **values) {
    const StripeEncoder *stripe = column->stripe;
    const TimeZone *zone = stripe->layout->zone;
    size_t count = (*values)->count;
    Vector *clocks = vector_new(stripe->scratch, &type_timestamp, count);
    int64_t *seconds = RAW_ARRAY(stripe->scratch, int64_t, count),
            *nanos = RAW_ARRAY(stripe->scratch, int64_t, count), epoch;
    bool fits = timestamp_from_date(zone, ORC_EPOCH_DAY, &epoch), loses_second = false;
    for (size_t i = 0; i < count && fits; i++) {
        int64_t micros = ((const int64_t *)(*values)->data)[i],
                *clock = (int64_t *)clocks->data + i;
        fits = !__builtin_add_overflow(micros, time_zone_offset(zone, micros) * MICROS_PER_SECOND,
                                       clock) &&
               !__builtin_sub_overflow(*clock, julian_zone_offset(zone, micros) * MICROS_PER_SECOND,
                                       &micros);
        int64_t whole = floor_divide(micros, MICROS_PER_SECOND),
                fraction = floor_modulo(micros, MICROS_PER_SECOND);
        bool rounds_up = whole < 0 && fraction >= MICROS_PER_MILLI; // as readers expect
        if (unlikely(rounds_up && whole == -1)) {
            loses_second = true;
            *clock += MICROS_PER_SECOND;
        }
        seconds[i] = whole + rounds_up - epoch / MICROS_PER_SECOND;
        nanos[i] = encode_nanos(fraction);
    }
    if (!fits)
        return raise_error(stripe->ctx, E_ARITHMETIC_OVERFLOW,
                           "A timestamp is out of ORC's range.");
    if (loses_second)
        TRY(warn(
            stripe->ctx,
            "ORC cannot hold a timestamp inside the last second of 1969 UTC, so as in "
            "Spark it will be read a second later. Write it as TIMESTAMP_NTZ, or to Parquet."));
    *values = clocks;
    TRY(orc_add_values(column, ORC_DATA, orc_write_signed, seconds));
    return orc_add_values(column, ORC_SECONDARY, orc_write_unsigned, nanos);
}

// `values` may become a dictionary vector.
static Status add_data(const ColumnEncoder *column, const OutputColumn *own,
                       const Vector **values) {
    Arena *arena = column->stripe->scratch;
    switch (own->kind) {
    case ORC_STRUCT: return OK;
    case ORC_LIST:
    case ORC_MAP:
        return orc_add_values(column, ORC_LENGTH, orc_write_unsigned, lengths_of(arena, *values));
    case ORC_BOOLEAN: return orc_add_bits(column, ORC_DATA, (*values)->data);
    case ORC_BYTE: return orc_add_values(column, ORC_DATA, orc_write_bytes, (*values)->data);
    case ORC_FLOAT:
    case ORC_DOUBLE: return orc_add_values(column, ORC_DATA, orc_write_floating, *values);
    case ORC_DECIMAL: return add_decimals(column, *values);
    case ORC_TIMESTAMP: return add_timestamps(column, values);
    case ORC_STRING:
    case ORC_BINARY:
        if (own->kind == ORC_STRING && own->may_have_dictionary)
            *values = try_dictionary(arena, *values, MOST_DICTIONARY_BYTES);
        if ((*values)->dictionary)
            return add_dictionary(column, *values);
        TRY(orc_add_values(column, ORC_DATA, orc_write_strings, *values));
        return orc_add_values(column, ORC_LENGTH, orc_write_unsigned, lengths_of(arena, *values));
    default:
        return orc_add_values(column, ORC_DATA, orc_write_signed,
                              vector_widen_integers(arena, *values));
    }
}

// ---- Indexes

static OrcSummary summarize(Arena *arena, OrcKind kind, const Vector *values, size_t start,
                            size_t end) {
    OrcSummary summary = {(int64_t)(end - start)};
    for (size_t i = start; kind == ORC_BOOLEAN && i < end; i++)
        summary.sum += ((const uint8_t *)values->data)[i];
    for (size_t i = start; kind == ORC_FLOAT && i < end; i++)
        summary.sum += ((const float *)values->data)[i];
    for (size_t i = start; kind == ORC_DOUBLE && i < end; i++)
        summary.sum += ((const double *)values->data)[i];
    if (kind != ORC_BOOLEAN && kind != ORC_BINARY && !type_is_nested(values->type))
        summary.bounds = bounds_find(arena, values, start, end);
    return summary;
}

// `row_starts` count NULLs too.
static Status add_index(const ColumnEncoder *column, OrcKind kind, const Vector *values,
                        const size_t *row_starts) {
    StripeEncoder *stripe = column->stripe;
    OrcSummary *whole = &stripe->summaries[column->number];
    Text index = {stripe->scratch};
    for (size_t group = 0; group < stripe->group_count; group++) {
        OrcSummary summary = summarize(stripe->scratch, kind, values, column->starts[group],
                                       column->starts[group + 1]);
        summary.has_null = (size_t)summary.value_count < row_starts[group + 1] - row_starts[group];
        *whole = orc_summary_merge(*whole, summary);
        PROTO_NESTED (&index, LIST_ITEMS) {
            if (column->positions[group].length > 0)
                proto_put_packed(&index, INDEX_POSITIONS, text_str(&column->positions[group]));
            PROTO_NESTED (&index, INDEX_STATISTICS)
                orc_statistics_write(&index, kind, summary);
        }
    }
    if (whole->bounds.minimum)
        whole->bounds = (Bounds){vector_copy(stripe->ctx->arena, whole->bounds.minimum),
                                 vector_copy(stripe->ctx->arena, whole->bounds.maximum)};
    return stripe->layout->has_index ? orc_add_stream(column, ORC_ROW_INDEX, text_str(&index), NULL)
                                     : OK;
}

static Status add_filters(const ColumnEncoder *column, const Vector *values) {
    const StripeEncoder *stripe = column->stripe;
    Text filters = {stripe->scratch};
    for (size_t group = 0; group < stripe->group_count; group++) {
        size_t start = column->starts[group], count = column->starts[group + 1] - start;
        PROTO_NESTED (&filters, LIST_ITEMS)
            orc_filter_write(&filters, stripe->scratch,
                             vector_slice(stripe->scratch, values, start, count),
                             stripe->layout->false_share);
    }
    return orc_add_stream(column, ORC_BLOOM_FILTER, text_str(&filters), NULL);
}

// ---- Columns

// Adds which rows are NULL, and leaves the column with only the others.
static Status add_presence(ColumnEncoder *column, const Vector **values) {
    const StripeEncoder *stripe = column->stripe;
    const Vector *all = *values;
    uint8_t *flags = RAW_ARRAY(stripe->scratch, uint8_t, all->count);
    size_t *starts = NEW_ARRAY(stripe->scratch, size_t, stripe->group_count + 1), count = 0;
    uint32_t *rows = selection_buffer(stripe->scratch, all->count);
    for (size_t group = 0; group < stripe->group_count; starts[++group] = count)
        for (size_t row = column->starts[group]; row < column->starts[group + 1]; row++) {
            rows[count] = (uint32_t)row;
            count += flags[row] = bitmap_get(all->validity, row);
        }
    if (count == all->count)
        return OK;
    TRY(orc_add_bits(column, ORC_PRESENT, flags));
    column->starts = starts;
    *values = vector_take(stripe->scratch, all, rows, count);
    return OK;
}

static void add_encoding(Text *out, const OutputColumn *own, const Vector *values) {
    OrcKind kind = own->kind;
    bool has_runs = kind != ORC_STRUCT && kind != ORC_BOOLEAN && kind != ORC_BYTE &&
                    kind != ORC_FLOAT && kind != ORC_DOUBLE;
    PROTO_NESTED (out, DIRECTORY_ENCODINGS) {
        proto_put_int64(out, ENCODING_KIND,
                        (has_runs ? ORC_HAS_RUNS_V2 : 0) |
                            (values->dictionary ? ORC_HAS_DICTIONARY : 0));
        if (values->dictionary)
            proto_put_int64(out, ENCODING_ENTRIES, (int64_t)values->dictionary->count);
        if (own->has_filter)
            proto_put_int64(out, ENCODING_BLOOM_VERSION, 1);
    }
}

// Gives the column's values without NULLs, and leaves it with where its row groups start in those.
static Status add_own_streams(ColumnEncoder *column, const Vector **values) {
    StripeEncoder *stripe = column->stripe;
    const OutputColumn *own = &stripe->layout->columns.items[column->number];
    const size_t *row_starts = column->starts;
    column->positions = NEW_ARRAY(stripe->scratch, Text, stripe->group_count);
    for (size_t group = 0; group < stripe->group_count; group++)
        column->positions[group].arena = stripe->scratch;
    if ((*values)->validity)
        TRY(add_presence(column, values));
    const Vector *stored = *values;
    TRY(add_data(column, own, &stored));
    add_encoding(&stripe->encodings, own, stored);
    TRY(add_index(column, own->kind, stored, row_starts));
    return own->has_filter ? add_filters(column, *values) : OK;
}

// The rows of the lists' children, in order. The column's starts become those among them.
static Status find_elements(ColumnEncoder *column, const Vector *lists, Selection *out) {
    const StripeEncoder *stripe = column->stripe;
    size_t *starts = NEW_ARRAY(stripe->scratch, size_t, stripe->group_count + 1), count = 0;
    for (size_t group = 0; group < stripe->group_count; starts[++group] = count)
        for (size_t row = column->starts[group]; row < column->starts[group + 1]; row++)
            count += vector_span(lists, row).length;
    uint32_t *rows = arena_reserve(stripe->ctx, stripe->scratch, (count + 1) * sizeof *rows);
    if (!rows)
        return FAILED;
    *out = (Selection){rows, count};
    for (size_t row = 0; row < lists->count; row++)
        for (Span span = vector_span(lists, row); span.length > 0; span.length--)
            *rows++ = span.start++;
    column->starts = starts;
    return OK;
}

static Status add_column(StripeEncoder *stripe, size_t number, const Vector *values,
                         const size_t *starts) {
    ColumnEncoder column = {stripe, number, starts};
    IndexList children = stripe->layout->columns.items[number].children;
    TRY(add_own_streams(&column, &values));
    Selection rows = {0};
    if (values->type->layout == LAYOUT_LIST)
        TRY(find_elements(&column, values, &rows));
    for (size_t i = 0; i < children.count; i++)
        TRY(add_column(stripe, children.items[i],
                       vector_select(stripe->scratch, values->children[i], rows), column.starts));
    return OK;
}

// ---- The stripe

static Status add_rows(StripeEncoder *stripe, Arena *arena, const Type *schema, BatchList rows,
                       size_t count) {
    size_t *starts = RAW_ARRAY(arena, size_t, stripe->group_count + 1);
    for (size_t group = 0; group <= stripe->group_count; group++)
        starts[group] = MIN(group * (size_t)stripe->layout->group_rows, count);
    const Vector *whole = &(Vector){.type = schema, .count = count};
    TRY(add_own_streams(&(ColumnEncoder){stripe, 0, starts}, &whole));
    for (size_t i = 0; i < schema->fields.count; i++) {
        VectorList parts = {0};
        arena_reset(stripe->scratch);
        FOR_EACH (batch, rows)
            list_push(stripe->scratch, &parts, batch->columns[i]);
        TRY(add_column(stripe, stripe->layout->columns.items->children.items[i],
                       vector_concatenate(stripe->scratch, type_child(schema, i), parts), starts));
    }
    return OK;
}

Status orc_encode_stripe(Ctx *ctx, Arena *arena, const FileLayout *file, BatchList rows,
                         EncodedBlock *out) {
    const OrcLayout *layout = file->prepared;
    AUTO(Compressor)
    compressor = {.has_level = orc_codecs[layout->codec] == CODEC_ZSTD,
                  .level = (int)layout->level};
    AUTO(Buffer) packed = {0};
    size_t count = 0;
    FOR_EACH (batch, rows)
        count += batch->count;
    StripeEncoder stripe = {
        ctx,         layout,  arena_create(ctx->pool),
        &compressor, &packed, (count - 1) / (size_t)layout->group_rows + 1,
        {arena},     {arena}, {arena},
        {arena},     {arena}, NEW_ARRAY(ctx->arena, OrcSummary, layout->columns.count)};
    Status status = add_rows(&stripe, arena, file->schema, rows, count);
    arena_release(stripe.scratch);
    TRY(status);
    Text *bytes = &stripe.indexes, *directory = &stripe.index_list;
    StripeSummary *summary =
        NEW(ctx->arena, StripeSummary, (int64_t)bytes->length, (int64_t)stripe.data.length,
            .row_count = (int64_t)count, .columns = stripe.summaries);
    text_append(directory, text_str(&stripe.data_list));
    text_append(directory, text_str(&stripe.encodings));
    proto_put_name(directory, DIRECTORY_ZONE, layout->zone->id);
    text_append(bytes, text_str(&stripe.data));
    TRY(orc_put_chunks(&stripe, bytes, text_str(directory), NULL));
    summary->directory_size = (int64_t)bytes->length - summary->index_size - summary->data_size;
    *out = (EncodedBlock){text_str(bytes), summary};
    return OK;
}
