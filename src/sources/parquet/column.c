#include "sources/parquet/column.h"

#include "base/thread.h"
#include "sources/parquet/codes.h"
#include "sources/parquet/nulls.h"
#include "sources/parquet/page_index.h"
#include "sources/parquet/plain.h"
#include "sources/parquet/transcode.h"

typedef struct {
    PageHeader header;
    int64_t start, end; // its entries among the chunk's
    bool is_loaded;
    bool is_coded;
    // With NULLs: for each entry and for the end, how many values come before. Otherwise NULL.
    const uint32_t *ranks;
    RleDecoder codes;
    PlainDecoder values;
    Buffer memory, transcoded, rank_memory, definitions, repetitions;
} Page;

typedef struct {
    PageHeader header; // its `kind` says whether the chunk has one
    bool is_loaded;
    Vector entries; // NULL is added as the last one when a page first needs it
    Buffer memory, converted, validity;
} Dictionary;

struct ColumnReader {
    PageSource *source;
    ParquetField leaf;
    const ColumnChunk *chunk;
    PageFinder finder;
    PageCursor cursor; // unset until the first read
    Page page;
    Dictionary dictionary;
    // For column_read_entries.
    bool keeps_levels;
    size_t next_entry; // in the page
    int64_t rows_begun;
};

static void column_reader_free(void *object) {
    Page *page = &((ColumnReader *)object)->page;
    Dictionary *dictionary = &((ColumnReader *)object)->dictionary;
    Buffer *buffers[] = {&page->memory,          &page->transcoded,    &page->rank_memory,
                         &page->definitions,     &page->repetitions,   &dictionary->memory,
                         &dictionary->converted, &dictionary->validity};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    page_finder_free(&((ColumnReader *)object)->finder);
}

ColumnReader *column_reader_new(Arena *arena, PageSource *source, const ParquetField *leaf) {
    ColumnReader *reader = NEW(arena, ColumnReader, .source = source, .leaf = *leaf);
    arena_defer(arena, column_reader_free, reader);
    return reader;
}

void column_start(ColumnReader *reader, const RowGroup *group) {
    reader->chunk = &group->chunks[reader->leaf.column];
    if (reader->source->started)
        list_push(reader->source->ctx->arena, reader->source->started,
                  (FileRange){reader->chunk->start,
                              MIN(reader->chunk->size, INT64_MAX / 2) + PAGE_LOOKAHEAD});
    page_finder_start(&reader->finder, group, reader->chunk);
    reader->cursor.source = NULL;
    reader->page.start = reader->page.end = reader->rows_begun = 0;
    reader->next_entry = 0;
    reader->dictionary.header.kind = PAGE_INDEX;
    reader->dictionary.is_loaded = false;
}

static Status rebase(const ColumnReader *reader, void *values, size_t count) {
    PageSource *source = reader->source;
    Calendar *calendar = calendar_of(&source->options.calendars, reader->leaf.element);
    if (likely(calendar->mode == REBASE_CORRECTED))
        return OK;
    return calendar_read(source->ctx, calendar, reader->leaf.element->name,
                         &(Vector){.type = reader->leaf.type, .count = count, .data = values});
}

static Status decode_values(const ColumnReader *reader, PlainDecoder *decoder, Picks picks,
                            void *out) {
    if (!plain_decode(decoder, &reader->leaf, picks, out))
        return raise_damaged(reader->source, "a value is damaged or out of range");
    return OK;
}

// ---- The dictionary

static Status load_dictionary(ColumnReader *reader) {
    Dictionary *dictionary = &reader->dictionary;
    PageSource *source = reader->source;
    if (dictionary->header.kind != PAGE_DICTIONARY || reader->leaf.type->kind == TYPE_BOOLEAN)
        return raise_damaged(source, "a column has codes but no dictionary");
    size_t count = dictionary->header.value_count, width = layout_width(reader->leaf.type->layout);
    Str bytes;
    TRY(page_load(&reader->cursor, &dictionary->header, &dictionary->memory, &bytes));
    TRY(transcode_to_plain(source, reader->leaf.element, VALUES_PLAIN, count, NULL, &bytes));
    char *values = dictionary->memory.data;
    if (reader->leaf.conversion != CONVERT_NOTHING) {
        int64_t start = clock_nanoseconds();
        TRY(buffer_reserve(source->ctx, &dictionary->converted, (count + 1) * width, 0));
        values = dictionary->converted.data;
        TRY(decode_values(reader, &(PlainDecoder){bytes}, (Picks){.count = count}, values));
        source->loading_nanoseconds += clock_nanoseconds() - start;
    }
    memset(values + count * width, 0, width);
    dictionary->entries = (Vector){.type = reader->leaf.type,
                                   .count = count,
                                   .data = values,
                                   .identity = vector_new_identity()};
    dictionary->is_loaded = true;
    return rebase(reader, values, count);
}

static Status add_null_entry(ColumnReader *reader) {
    Dictionary *dictionary = &reader->dictionary;
    Vector *entries = &dictionary->entries;
    size_t size = bitmap_words(entries->count + 1) * sizeof(uint64_t);
    TRY(buffer_reserve(reader->source->ctx, &dictionary->validity, size, 0));
    entries->validity = memset(dictionary->validity.data, 0xFF, size);
    bitmap_clear(entries->validity, entries->count++);
    entries->identity = vector_new_identity();
    return OK;
}

// ---- Pages

static size_t page_entry_count(const Page *page) { return (size_t)(page->end - page->start); }

static Status next_data_page(ColumnReader *reader) {
    Page *page = &reader->page;
    if (!reader->cursor.source)
        TRY(page_cursor_start(reader->source, reader->chunk, &reader->cursor));
    do {
        TRY(page_next_header(&reader->cursor, &page->header));
        if (page->header.kind == PAGE_DICTIONARY && page->end == 0)
            reader->dictionary.header = page->header;
    } while ((page->header.kind != PAGE_DATA && page->header.kind != PAGE_DATA_V2) ||
             page->header.value_count == 0);
    page->start = page->end;
    page->end += (int64_t)page->header.value_count;
    page->is_loaded = false;
    if (page->end > reader->chunk->value_count)
        return raise_damaged(reader->source, "a column has too few or too many values");
    return OK;
}

// Takes one kind of levels off the front of a page's bytes.
static Status take_levels(const ColumnReader *reader, Str *bytes, bool is_definitions,
                          RleDecoder *out) {
    const PageHeader *header = &reader->page.header;
    uint8_t highest = is_definitions ? reader->leaf.definition : reader->leaf.repetition;
    size_t start = 0, end = is_definitions ? header->definition_size : header->repetition_size;
    ValueEncoding encoding =
        is_definitions ? header->definition_encoding : header->repetition_encoding;
    bool is_bit_packed = header->kind == PAGE_DATA && encoding == VALUES_BIT_PACKED;
    if (is_bit_packed) {
        end = (header->value_count * bits_for(highest) + 7) / 8;
    } else if (header->kind == PAGE_DATA && highest > 0) {
        if (encoding != VALUES_RLE)
            return raise_damaged(reader->source, "a page's levels have an unknown encoding");
        start = sizeof(uint32_t);
        end = start + load_32(bytes->data);
    }
    if (end > bytes->length)
        return raise_damaged(reader->source, "a page's levels are longer than the page");
    *out = rle_decoder(str_slice(*bytes, start, end), bits_for(highest));
    if (highest == 0)
        out->run_end = header->value_count; // zeros that are not stored
    else if (is_bit_packed)
        *out = rle_adopt_bit_packed((uint8_t *)bytes->data, header->value_count, bits_for(highest));
    *bytes = str_slice(*bytes, end, bytes->length);
    return OK;
}

// Leaves the levels in the page's rank memory, and as bytes in `kept` if the reader keeps them.
static Status unpack_levels(ColumnReader *reader, RleDecoder decoder, Buffer *kept) {
    Ctx *ctx = reader->source->ctx;
    Page *page = &reader->page;
    size_t count = page_entry_count(page);
    TRY(buffer_reserve(ctx, &page->rank_memory, (count + UNPACK_SLACK) * sizeof(uint32_t), 0));
    uint32_t *restrict levels = page->rank_memory.data;
    if (!rle_read(&decoder, 0, count, levels))
        return raise_damaged(reader->source, "a page's levels are damaged");
    if (!reader->keeps_levels)
        return OK;
    TRY(buffer_reserve(ctx, kept, count, 0));
    uint8_t *restrict bytes = kept->data;
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)levels[i];
    return OK;
}

static Status load_levels(ColumnReader *reader, Str *bytes, size_t *value_count) {
    Page *page = &reader->page;
    size_t count = page_entry_count(page);
    uint32_t defined = reader->leaf.definition;
    RleDecoder repetitions, definitions;
    TRY(take_levels(reader, bytes, false, &repetitions));
    TRY(take_levels(reader, bytes, true, &definitions));
    page->ranks = NULL;
    *value_count = count;
    if (reader->keeps_levels)
        TRY(unpack_levels(reader, repetitions, &page->repetitions));
    else if (rle_is_constant(definitions, count, defined))
        return OK;
    TRY(unpack_levels(reader, definitions, &page->definitions));
    uint32_t *ranks = page->rank_memory.data;
    nulls_rank_levels(ranks, count, defined);
    *value_count = ranks[count];
    page->ranks = ranks[count] < count ? ranks : NULL;
    return OK;
}

static Status load_page(ColumnReader *reader) {
    Page *page = &reader->page;
    Str bytes;
    size_t value_count;
    TRY(page_load(&reader->cursor, &page->header, &page->memory, &bytes));
    TRY(load_levels(reader, &bytes, &value_count));
    page->is_loaded = true;
    page->is_coded = value_count > 0 && encoding_uses_dictionary(page->header.encoding);
    if (!page->is_coded) {
        page->values = (PlainDecoder){bytes};
        return transcode_to_plain(reader->source, reader->leaf.element, page->header.encoding,
                                  value_count, &page->transcoded, &page->values.bytes);
    }
    if (bytes.length == 0 || (uint8_t)bytes.data[0] > 32)
        return raise_damaged(reader->source, "a page's codes are damaged");
    page->codes = rle_decoder(str_slice(bytes, 1, bytes.length), (uint8_t)bytes.data[0]);
    if (!reader->dictionary.is_loaded)
        TRY(load_dictionary(reader));
    return page->ranks && !reader->dictionary.entries.validity ? add_null_entry(reader) : OK;
}

// ---- Reading within a page

static Status read_codes(ColumnReader *reader, Arena *arena, Picks values, size_t count,
                         const uint8_t *is_valid, const Vector **out) {
    uint32_t *codes = RAW_ARRAY(arena, uint32_t, count + UNPACK_SLACK);
    uint32_t null_code = (uint32_t)reader->dictionary.header.value_count;
    if (values.count > 0 && (!codes_unpack(&reader->page.codes, arena, values, codes) ||
                             codes_highest(codes, values.count) >= null_code))
        return raise_damaged(reader->source, "a page's codes are damaged");
    if (is_valid)
        nulls_set_codes(codes, is_valid, count, null_code);
    *out = vector_dictionary(arena, &reader->dictionary.entries, codes, count);
    return OK;
}

static Status read_part(ColumnReader *reader, Arena *arena, Picks entries, VectorList *parts) {
    Page *page = &reader->page;
    uint8_t *is_valid = page->ranks ? RAW_ARRAY(arena, uint8_t, entries.count) : NULL;
    Picks values =
        page->ranks ? nulls_locate_values(arena, page->ranks, entries, is_valid) : entries;
    const Vector *part;
    if (page->is_coded) {
        TRY(read_codes(reader, arena, values, entries.count, is_valid, &part));
    } else {
        size_t width = layout_width(reader->leaf.type->layout);
        char *data = arena_allocate(arena, entries.count * width);
        TRY(decode_values(reader, &page->values, values, data));
        TRY(rebase(reader, data, values.count));
        memset(data + values.count * width, 0, (entries.count - values.count) * width);
        Vector *flat = vector_wrap(arena, reader->leaf.type, data, entries.count);
        flat->validity = is_valid ? nulls_pack_flags(arena, is_valid, entries.count) : NULL;
        part = flat;
    }
    list_push(arena, parts, part);
    return OK;
}

// ---- Reading across pages

// The next page takes this one's memory, so strings that were just read from it are copied.
static Status turn_page(ColumnReader *reader, Arena *arena, VectorList *parts) {
    if (parts->count > 0 && reader->page.is_loaded && !reader->page.is_coded &&
        reader->leaf.conversion == CONVERT_VIEW)
        parts->items[parts->count - 1] = vector_copy(arena, parts->items[parts->count - 1]);
    return next_data_page(reader);
}

static const Vector *join_parts(const ColumnReader *reader, Arena *arena, VectorList parts) {
    if (parts.count == 1)
        return parts.items[0];
    size_t count = 0;
    FOR_EACH (part, parts) {
        if ((*part)->encoding != ENCODING_DICTIONARY)
            return vector_concatenate(arena, reader->leaf.type, parts);
        count += (*part)->count;
    }
    uint32_t *codes = RAW_ARRAY(arena, uint32_t, count), *next = codes;
    FOR_EACH (part, parts)
        next = mempcpy(next, (*part)->data, (*part)->count * sizeof *codes);
    return vector_dictionary(arena, &reader->dictionary.entries, codes, count);
}

static size_t count_rows_below(Selection rows, int64_t limit) {
    size_t low = 0, high = rows.count;
    if (selection_row(rows, high - 1) < limit)
        return high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (selection_row(rows, middle) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Status column_read(ColumnReader *reader, Arena *arena, int64_t first, Selection rows,
                   const Vector **out) {
    Page *page = &reader->page;
    VectorList parts = {0};
    for (size_t done = 0; done < rows.count;) {
        for (int64_t row = first + selection_row(rows, done); row >= page->end;) {
            TRY(page_finder_leap(&reader->finder, &reader->cursor, row, &page->end));
            TRY(turn_page(reader, arena, &parts));
        }
        if (!page->is_loaded)
            TRY(load_page(reader));
        Picks picks = {rows.rows ? rows.rows + done : NULL,
                       (uint32_t)(first - page->start) + (rows.rows ? 0 : (uint32_t)done),
                       count_rows_below(rows, page->end - first) - done};
        TRY(read_part(reader, arena, picks, &parts));
        done += picks.count;
    }
    *out = join_parts(reader, arena, parts);
    return OK;
}

// Moves to where row `row` begins, or to the end of the page.
static size_t pass_rows(ColumnReader *reader, int64_t row) {
    const uint8_t *repetitions = reader->page.repetitions.data;
    size_t entry = reader->next_entry, count = page_entry_count(&reader->page);
    int64_t begun = reader->rows_begun;
    for (; entry < count && begun + (repetitions[entry] == 0) <= row; entry++)
        begun += repetitions[entry] == 0;
    reader->rows_begun = begun;
    return reader->next_entry = entry;
}

Status column_read_entries(ColumnReader *reader, Arena *arena, int64_t first, size_t count,
                           Entries *out) {
    Page *page = &reader->page;
    int64_t end = first + (int64_t)count;
    VectorList parts = {0};
    *out = (Entries){{arena}, {arena}};
    reader->keeps_levels = true;
    do {
        if (reader->next_entry == page_entry_count(page)) {
            // Entries that a leap passed are not counted.
            if (page->end >= reader->chunk->value_count ||
                page_finder_is_past_end(&reader->finder, &reader->cursor))
                break;
            TRY(page_finder_leap(&reader->finder, &reader->cursor, first, &reader->rows_begun));
            TRY(turn_page(reader, arena, &parts));
            TRY(load_page(reader));
            TRY(check_limits(reader->source->ctx));
            reader->next_entry = 0;
        }
        size_t from = pass_rows(reader, first), to = pass_rows(reader, end);
        if (from == to)
            continue;
        text_append(&out->definitions, (Str){(char *)page->definitions.data + from, to - from});
        text_append(&out->repetitions, (Str){(char *)page->repetitions.data + from, to - from});
        TRY(read_part(reader, arena, (Picks){NULL, (uint32_t)from, to - from}, &parts));
    } while (reader->next_entry == page_entry_count(page));
    if (reader->rows_begun != end)
        return raise_damaged(reader->source, "a column has too few rows");
    out->values = join_parts(reader, arena, parts);
    return OK;
}
