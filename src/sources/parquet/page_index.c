// The field numbers here are those of parquet.thrift.
#include "sources/parquet/page_index.h"

#include "encoding/thrift.h"

static Status raise_bad_index(const PageSource *source) {
    return raise_damaged(source, "a page index is damaged");
}

static Status load_index(PageSource *source, Arena *arena, FileRange range, ThriftReader *out) {
    if (range.offset <= 0 || range.offset > source->footer->data_end - range.size)
        return raise_bad_index(source);
    uint8_t *bytes = arena_reserve(source->ctx, arena, (size_t)range.size);
    if (!bytes)
        return FAILED;
    *out = (ThriftReader){bytes, bytes + range.size};
    return file_read(source->ctx, &source->file, range.offset, (size_t)range.size, bytes);
}

// ---- The ColumnIndex, which has a list for each property of the pages

enum { ONLY_NULLS = 1, MINIMUMS, MAXIMUMS, NULL_COUNTS = 5 };

static void read_property(ThriftReader *reader, int id, ThriftField item, PageSummary *page) {
    switch (id) {
    case ONLY_NULLS: page->has_only_nulls = thrift_read_listed_bool(reader, &item); break;
    case MINIMUMS: page->values.minimum = thrift_read_binary(reader, &item); break;
    case MAXIMUMS: page->values.maximum = thrift_read_binary(reader, &item); break;
    default: page->values.null_count = thrift_read_integer(reader, &item);
    }
}

Status page_summaries_read(PageSource *source, Arena *arena, const ColumnChunk *chunk,
                           PageSummaryList *out) {
    ThriftReader reader;
    TRY(load_index(source, arena, chunk->column_index, &reader));
    *out = (PageSummaryList){0};
    PageSummary unknown = {
        {.bounds_are_signed = chunk->values.bounds_are_signed, .null_count = -1}};
    for (ThriftField field = {0}, item; thrift_next_field(&reader, &field);) {
        if (field.id > MAXIMUMS && field.id != NULL_COUNTS)
            continue;
        size_t count = thrift_enter_list(&reader, &field, &item);
        if (!out->items) {
            if (!(out->items = arena_reserve(source->ctx, arena, (count + 1) * sizeof unknown)))
                return FAILED;
            while (out->count < count)
                out->items[out->count++] = unknown;
        }
        if (count != out->count)
            return raise_bad_index(source);
        FOR_EACH (page, *out)
            read_property(&reader, field.id, item, page);
    }
    return reader.failed ? raise_bad_index(source) : OK;
}

// ---- The OffsetIndex

static PageLocation read_location(ThriftReader *reader) {
    PageLocation page = {.first_row = -1};
    for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
        if (field.id == 1)
            page.offset = thrift_read_integer(reader, &field);
        else if (field.id == 2)
            page.size = thrift_read_size(reader, &field);
        else if (field.id == 3)
            page.first_row = thrift_read_integer(reader, &field);
    }
    return page;
}

Status page_locations_read(PageSource *source, Arena *arena, const RowGroup *group,
                           const ColumnChunk *chunk, PageLocationList *out) {
    ThriftReader reader;
    TRY(load_index(source, arena, chunk->offset_index, &reader));
    *out = (PageLocationList){0};
    PageLocation last = {.offset = chunk->start};
    for (ThriftField field = {0}; thrift_next_field(&reader, &field);) {
        for (size_t left = field.id == 1 ? thrift_enter_struct_list(&reader, &field) : 0; left > 0;
             left--) {
            PageLocation page = read_location(&reader);
            if (page.offset < last.offset || page.offset > source->footer->data_end ||
                page.first_row < last.first_row ||
                page.first_row > (out->count > 0 ? group->row_count : 0))
                return raise_bad_index(source);
            list_push(arena, out, last = page);
        }
    }
    return reader.failed || out->count == 0 ? raise_bad_index(source) : OK;
}

// ---- Leaping

enum { FAR_ROWS = 16384 }; // for fewer, stepping through headers costs less than the index

void page_finder_start(PageFinder *finder, const RowGroup *group, const ColumnChunk *chunk) {
    *finder = (PageFinder){group, chunk, .arena = finder->arena};
}

Status page_finder_leap(PageFinder *finder, PageCursor *cursor, int64_t row, int64_t *next_row) {
    PageSource *source = cursor->source;
    if (!source || row - *next_row < FAR_ROWS || finder->chunk->offset_index.size == 0 ||
        !source->options.uses_page_index)
        return OK;
    if (finder->places.count == 0) {
        if (!finder->arena)
            finder->arena = arena_create(source->ctx->pool);
        arena_reset(finder->arena);
        TRY(page_locations_read(source, finder->arena, finder->group, finder->chunk,
                                &finder->places));
    }
    const PageLocation *page = &finder->places.items[finder->places.count - 1];
    while (page->first_row > row)
        page--;
    if (page->offset > cursor->offset) {
        cursor->offset = page->offset;
        *next_row = page->first_row;
    }
    return OK;
}

bool page_finder_is_past_end(const PageFinder *finder, const PageCursor *cursor) {
    size_t count = finder->places.count;
    return count > 0 && cursor->offset > finder->places.items[count - 1].offset;
}

void page_finder_free(PageFinder *finder) { arena_release(finder->arena); }
