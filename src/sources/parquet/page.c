// The field numbers here are those of parquet.thrift.
#include "sources/parquet/page.h"

#include "base/thread.h"
#include "encoding/snappy.h"
#include "encoding/thrift.h"
#include "sources/files/table.h"

#include <libdeflate.h>

enum { MAX_HEADER_SIZE = 64 << 20 }; // a header may hold two whole values as statistics

Status page_source_open(Ctx *ctx, const Footer *footer, ReadOptions options, PageSource *out) {
    if (footer->is_from_spark) {
        options.calendars.plain.mode = footer->has_julian_dates ? REBASE_LEGACY : REBASE_CORRECTED;
        options.calendars.int96.mode = footer->has_julian_int96 ? REBASE_LEGACY : REBASE_CORRECTED;
    }
    if (footer->zone.length > 0)
        options.calendars.plain.zone_id = options.calendars.int96.zone_id = footer->zone;
    *out = (PageSource){ctx, footer, options};
    return file_open_listed(ctx, &footer->file, &out->file);
}

void PageSource_cleanup(PageSource *source) {
    file_close(&source->file);
    buffer_free(&source->staging);
    compressor_free(&source->compressor);
}

Status page_cursor_start(PageSource *source, const ColumnChunk *chunk, PageCursor *out) {
    *out = (PageCursor){.source = source, .offset = chunk->start, .ahead_offset = -1};
    if (!parquet_codec_of(chunk->codec, &out->codec))
        return raise_not_built(source->ctx, "The compression codec number %d of the file %s",
                               chunk->codec, source->footer->file.path);
    return OK;
}

// Reads a DataPageHeader or a DictionaryPageHeader, which begin alike.
static void parse_details(ThriftReader *reader, PageHeader *header) {
    for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
        if (field.id == 1)
            header->value_count = (size_t)thrift_read_size(reader, &field);
        else if (field.id == 2)
            header->encoding = (ValueEncoding)thrift_read_size(reader, &field);
        else if (field.id == 3 && header->kind == PAGE_DATA)
            header->definition_encoding = (ValueEncoding)thrift_read_size(reader, &field);
        else if (field.id == 4 && header->kind == PAGE_DATA)
            header->repetition_encoding = (ValueEncoding)thrift_read_size(reader, &field);
    }
}

static void parse_v2_details(ThriftReader *reader, PageHeader *header) {
    for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
        switch (field.id) {
        case 1: header->value_count = (size_t)thrift_read_size(reader, &field); break;
        case 4: header->encoding = (ValueEncoding)thrift_read_size(reader, &field); break;
        case 5: header->definition_size = (size_t)thrift_read_size(reader, &field); break;
        case 6: header->repetition_size = (size_t)thrift_read_size(reader, &field); break;
        case 7: header->is_compressed = thrift_read_bool(reader, &field); break;
        default: break;
        }
    }
}

static bool parse_header(const uint8_t *bytes, size_t size, int64_t offset, PageHeader *header) {
    ThriftReader reader = {bytes, bytes + size};
    *header = (PageHeader){.kind = PAGE_INDEX, .is_compressed = true};
    for (ThriftField field = {0}; thrift_next_field(&reader, &field);) {
        switch (field.id) {
        case 1: header->kind = (PageKind)thrift_read_size(&reader, &field); break;
        case 2: header->size = (size_t)thrift_read_size(&reader, &field); break;
        case 3: header->stored_size = (size_t)thrift_read_size(&reader, &field); break;
        case 4:
            header->checksum = (uint32_t)thrift_read_integer(&reader, &field);
            header->has_checksum = true;
            break;
        case 5:
        case 7:
            thrift_enter_struct(&reader, &field);
            parse_details(&reader, header);
            break;
        case 8:
            thrift_enter_struct(&reader, &field);
            parse_v2_details(&reader, header);
            break;
        default: break;
        }
    }
    header->offset = offset + (reader.next - bytes);
    return !reader.failed;
}

// A header does not state its own length, so one that fails to parse may only be longer.
static Status read_header(PageCursor *cursor, size_t available, PageHeader *out) {
    PageSource *source = cursor->source;
    if (cursor->ahead_offset == cursor->offset &&
        parse_header(cursor->ahead, cursor->ahead_size, cursor->offset, out))
        return OK;
    for (size_t size = PAGE_LOOKAHEAD;; size *= 16) {
        size = MIN(size, available);
        TRY(buffer_reserve(source->ctx, &source->staging, size, 0));
        TRY(file_read(source->ctx, &source->file, cursor->offset, size, source->staging.data));
        if (parse_header(source->staging.data, size, cursor->offset, out))
            return OK;
        if (size == available)
            return raise_damaged(source, "a page header is damaged");
    }
}

Status page_next_header(PageCursor *cursor, PageHeader *out) {
    int64_t end = cursor->source->footer->data_end;
    if (cursor->offset <= 0 || cursor->offset >= end)
        return raise_damaged(cursor->source, "a column's pages lie outside the file");
    TRY(read_header(cursor, (size_t)MIN(end - cursor->offset, MAX_HEADER_SIZE), out));
    cursor->offset = out->offset + (int64_t)out->stored_size;
    if (cursor->offset > end ||
        out->definition_size + out->repetition_size > MIN(out->size, out->stored_size))
        return raise_damaged(cursor->source, "a page's size is wrong");
    return OK;
}

static Status read_body(PageCursor *cursor, const PageHeader *header, Buffer *memory, Str *out) {
    PageSource *source = cursor->source;
    int64_t end = header->offset + (int64_t)header->stored_size;
    size_t ahead = (size_t)MIN(source->footer->data_end - end, PAGE_LOOKAHEAD);
    TRY(buffer_reserve(source->ctx, memory, header->stored_size + PAGE_LOOKAHEAD, 0));
    TRY(file_read(source->ctx, &source->file, header->offset, header->stored_size + ahead,
                  memory->data));
    *out = (Str){memory->data, header->stored_size};
    if (end == cursor->offset) {
        memcpy(cursor->ahead, out->data + out->length, ahead);
        cursor->ahead_offset = end;
        cursor->ahead_size = ahead;
    }
    bool verifies = source->footer->is_ours ? source->options.verifies_own_files
                                            : source->options.verifies_other_files;
    if (verifies && header->has_checksum &&
        libdeflate_crc32(0, out->data, out->length) != header->checksum)
        return raise_damaged(source, "a page does not match its checksum");
    return OK;
}

static void swap_buffers(Buffer *a, Buffer *b) {
    Buffer first = *a;
    *a = *b;
    *b = first;
}

static Status load_body(PageCursor *cursor, const PageHeader *header, Buffer *memory, Str *out) {
    PageSource *source = cursor->source;
    size_t levels = header->definition_size + header->repetition_size;
    if (cursor->codec == CODEC_NONE || !header->is_compressed || header->stored_size == levels)
        return read_body(cursor, header, memory, out);
    // Dictionary codes seldom compress, and Snappy then stores them as they are.
    bool may_be_stored = cursor->codec == CODEC_SNAPPY && header->stored_size > header->size &&
                         header->kind != PAGE_DICTIONARY;
    Str stored;
    TRY(read_body(cursor, header, may_be_stored ? memory : &source->staging, &stored));
    Str packed = str_slice(stored, levels, stored.length);
    if (may_be_stored) {
        const char *values = snappy_find_stored(packed, header->size - levels);
        if (values) {
            char *start = (char *)memory->data + (values - stored.data) - levels;
            *out = (Str){memmove(start, stored.data, levels), header->size};
            return OK;
        }
        swap_buffers(memory, &source->staging);
    }
    TRY(buffer_reserve(source->ctx, memory, header->size + 1, 0));
    *out = (Str){memcpy(memory->data, stored.data, levels), header->size};
    if (!decompress_block(&source->compressor, cursor->codec, packed, (char *)memory->data + levels,
                          header->size - levels))
        return raise_damaged(source, "a page does not decompress");
    return OK;
}

Status page_load(PageCursor *cursor, const PageHeader *header, Buffer *memory, Str *out) {
    int64_t start = clock_nanoseconds();
    TRY(load_body(cursor, header, memory, out));
    cursor->source->loading_nanoseconds += clock_nanoseconds() - start;
    return OK;
}
