// Writes the page index and the footer. The field numbers are those of parquet.thrift.
#include "base/version.h"
#include "encoding/thrift.h"
#include "sources/parquet/write/encoder.h"

// ---- The page index, which lies between the last row group and the footer

typedef struct {
    FileRange bounds, offsets;
} PageIndexPlace;

static void write_offset_index(Text *out, PageLocationList pages, int64_t group_offset) {
    ThriftWriter writer = {out};
    thrift_begin_struct(&writer, 0);
    thrift_begin_list(&writer, 1, THRIFT_STRUCT, pages.count);
    FOR_EACH (page, pages) {
        thrift_begin_struct(&writer, 0);
        thrift_write_i64(&writer, 1, group_offset + page->offset);
        thrift_write_i32(&writer, 2, (int32_t)page->size);
        thrift_write_i64(&writer, 3, page->first_row);
        thrift_end_struct(&writer);
    }
    thrift_end_struct(&writer);
}

// Returns a place for each chunk. As the specification asks, all the bounds come first.
static const PageIndexPlace *add_page_index(Text *out, size_t width, EncodedBlockList blocks) {
    if (blocks.count == 0)
        return NULL;
    PageIndexPlace *places = NEW_ARRAY(out->arena, PageIndexPlace, blocks.count * width);
    const EncodedBlock *last = &blocks.items[blocks.count - 1];
    int64_t origin = last->offset + (int64_t)last->bytes.length - (int64_t)out->length;
    for (int is_offsets = 0; is_offsets < 2; is_offsets++) {
        for (size_t i = 0; i < blocks.count * width; i++) {
            const EncodedBlock *block = &blocks.items[i / width];
            const ChunkSummary *chunk = &((const GroupSummary *)block->summary)->chunks[i % width];
            int64_t start = (int64_t)out->length;
            if (is_offsets)
                write_offset_index(out, chunk->pages, block->offset);
            else
                text_append(out, chunk->column_index);
            *(is_offsets ? &places[i].offsets : &places[i].bounds) =
                (FileRange){origin + start, (int64_t)out->length - start};
        }
    }
    return places;
}

// ---- The footer

static void write_logical_type(ThriftWriter *writer, LogicalType type) {
    thrift_begin_struct(writer, 10);
    thrift_begin_struct(writer, type.kind);
    if (type.kind == LOGICAL_DECIMAL) {
        thrift_write_i32(writer, 1, type.scale);
        thrift_write_i32(writer, 2, type.precision);
    } else if (type.kind == LOGICAL_INTEGER) {
        thrift_write_byte(writer, 1, (int8_t)type.bits);
        thrift_write_bool(writer, 2, true);
    } else if (type.kind == LOGICAL_VARIANT) {
        thrift_write_byte(writer, 1, 1); // the version
    } else if (type.resolution != 0) {
        thrift_write_bool(writer, 1, type.is_utc);
        thrift_write_empty_member(writer, 2, type.resolution);
    }
    thrift_end_struct(writer);
    thrift_end_struct(writer);
}

// For older readers.
static void write_converted_type(ThriftWriter *writer, LogicalType type) {
    for (int number = 0; number < CONVERTED_TYPE_COUNT; number++) {
        const LogicalType *known = &parquet_converted_types[number];
        if (known->kind == type.kind && known->bits == type.bits && !known->is_unsigned &&
            known->resolution == type.resolution && known->is_utc == type.is_utc) {
            thrift_write_i32(writer, 6, number);
            break;
        }
    }
    if (type.kind == LOGICAL_DECIMAL) {
        thrift_write_i32(writer, 7, type.scale);
        thrift_write_i32(writer, 8, type.precision);
    }
}

static void write_element(ThriftWriter *writer, const SchemaElement *element, bool is_root) {
    thrift_begin_struct(writer, 0);
    if (element->is_leaf)
        thrift_write_i32(writer, 1, element->physical);
    if (element->physical == PHYSICAL_FIXED_BYTES)
        thrift_write_i32(writer, 2, element->length);
    if (!is_root)
        thrift_write_i32(writer, 3, element->repetition);
    thrift_write_binary(writer, 4, str_of(element->name));
    if (!element->is_leaf)
        thrift_write_i32(writer, 5, (int32_t)element->child_count);
    if (element->logical.kind != LOGICAL_NONE)
        write_converted_type(writer, element->logical);
    if (element->id.is_set)
        thrift_write_i32(writer, 9, element->id.number);
    if (element->logical.kind != LOGICAL_NONE)
        write_logical_type(writer, element->logical);
    thrift_end_struct(writer);
}

static void write_statistics(ThriftWriter *writer, const ChunkSummary *chunk) {
    thrift_begin_struct(writer, 12);
    thrift_write_i64(writer, 3, chunk->null_count);
    if (chunk->distinct_count > 0)
        thrift_write_i64(writer, 4, chunk->distinct_count);
    if (chunk->minimum.data && chunk->maximum.data) {
        thrift_write_binary(writer, 5, chunk->maximum);
        thrift_write_binary(writer, 6, chunk->minimum);
    }
    thrift_end_struct(writer);
}

static void write_range(ThriftWriter *writer, int id, FileRange range) {
    if (range.size > 0) {
        thrift_write_i64(writer, id, range.offset);
        thrift_write_i32(writer, id + 1, (int32_t)range.size);
    }
}

static void write_chunk(ThriftWriter *writer, const OutputLeaf *leaf, const ChunkSummary *chunk,
                        Codec codec, const EncodedBlock *block, const PageIndexPlace *index) {
    static const ValueEncoding encodings[] = {VALUES_PLAIN, VALUES_RLE, VALUES_RLE_DICTIONARY};
    bool has_dictionary = chunk->dictionary_size > 0;
    int64_t offset = block->offset + chunk->offset;
    thrift_begin_struct(writer, 0);
    thrift_write_i64(writer, 2, 0);
    thrift_begin_struct(writer, 3);
    thrift_write_i32(writer, 1, leaf->element.physical);
    thrift_begin_list(writer, 2, THRIFT_I32, 2 + has_dictionary);
    for (int i = 0; i < 2 + has_dictionary; i++)
        thrift_write_i32(writer, 0, encodings[i]);
    thrift_begin_list(writer, 3, THRIFT_BINARY, leaf->path.count);
    FOR_EACH (name, leaf->path)
        thrift_write_binary(writer, 0, str_of(*name));
    thrift_write_i32(writer, 4, parquet_codec_number(codec));
    thrift_write_i64(writer, 5, chunk->value_count);
    thrift_write_i64(writer, 6, chunk->size);
    thrift_write_i64(writer, 7, chunk->stored_size);
    thrift_write_i64(writer, 9, offset + chunk->dictionary_size);
    if (has_dictionary)
        thrift_write_i64(writer, 11, offset);
    write_statistics(writer, chunk);
    if (chunk->bloom_filter.size > 0) {
        const GroupSummary *group = block->summary;
        thrift_write_i64(writer, 14,
                         block->offset + group->stored_size + chunk->bloom_filter.offset);
        thrift_write_i32(writer, 15, (int32_t)chunk->bloom_filter.size);
    }
    thrift_end_struct(writer);
    write_range(writer, 4, index->offsets);
    write_range(writer, 6, index->bounds);
    thrift_end_struct(writer);
}

static void write_row_group(ThriftWriter *writer, const ParquetLayout *layout,
                            const EncodedBlock *block, const PageIndexPlace *indexes) {
    const GroupSummary *group = block->summary;
    int64_t size = 0;
    thrift_begin_struct(writer, 0);
    thrift_begin_list(writer, 1, THRIFT_STRUCT, layout->leaves.count);
    for (size_t i = 0; i < layout->leaves.count; i++) {
        write_chunk(writer, &layout->leaves.items[i], &group->chunks[i], layout->options.codec,
                    block, &indexes[i]);
        size += group->chunks[i].size;
    }
    thrift_write_i64(writer, 2, size);
    thrift_write_i64(writer, 3, group->row_count);
    thrift_write_i64(writer, 5, block->offset);
    thrift_write_i64(writer, 6, group->stored_size);
    thrift_end_struct(writer);
}

static void write_property(ThriftWriter *writer, Str key, Str value) {
    thrift_begin_struct(writer, 0);
    thrift_write_binary(writer, 1, key);
    thrift_write_binary(writer, 2, value);
    thrift_end_struct(writer);
}

static void write_properties(ThriftWriter *writer, const ParquetLayout *layout) {
    const Calendars *calendars = &layout->options.calendars;
    bool has_julian = calendars->plain.mode == REBASE_LEGACY;
    bool has_julian_int96 = calendars->int96.mode == REBASE_LEGACY;
    bool has_zone = has_julian || has_julian_int96;
    thrift_begin_list(writer, 5, THRIFT_STRUCT, 2u + has_julian + has_julian_int96 + has_zone);
    // Readers take this to mean that dates and times are in the proleptic Gregorian calendar.
    write_property(writer, SPARK_VERSION_KEY, STR(SPARK_VERSION));
    write_property(writer, SPARK_SCHEMA_KEY, layout->spark_schema);
    if (has_julian)
        write_property(writer, SPARK_JULIAN_KEY, STR(""));
    if (has_julian_int96)
        write_property(writer, SPARK_JULIAN_INT96_KEY, STR(""));
    if (has_zone)
        write_property(writer, SPARK_ZONE_KEY, calendars->plain.zone_id);
}

void parquet_add_footer(Text *out, const FileLayout *file, EncodedBlockList blocks) {
    const ParquetLayout *layout = file->prepared;
    size_t width = layout->leaves.count;
    const PageIndexPlace *indexes = add_page_index(out, width, blocks);
    size_t start = out->length;
    int64_t row_count = 0;
    FOR_EACH (block, blocks)
        row_count += ((const GroupSummary *)block->summary)->row_count;
    ThriftWriter writer = {out};
    thrift_begin_struct(&writer, 0);
    thrift_write_i32(&writer, 1, 1); // the version
    thrift_begin_list(&writer, 2, THRIFT_STRUCT, layout->elements.count);
    FOR_EACH (element, layout->elements)
        write_element(&writer, element, element == layout->elements.items);
    thrift_write_i64(&writer, 3, row_count);
    thrift_begin_list(&writer, 4, THRIFT_STRUCT, blocks.count);
    for (size_t i = 0; i < blocks.count; i++)
        write_row_group(&writer, layout, &blocks.items[i], indexes + i * width);
    write_properties(&writer, layout);
    thrift_write_binary(&writer, 6, STR(OUR_WRITER FIRESTEEL_VERSION));
    thrift_begin_list(&writer, 7, THRIFT_STRUCT, layout->leaves.count);
    for (size_t i = 0; i < layout->leaves.count; i++)
        thrift_write_empty_member(&writer, 0, 1); // the bounds follow each type's own order
    thrift_end_struct(&writer);
    uint32_t size = (uint32_t)(out->length - start);
    text_append(out, (Str){(const char *)&size, sizeof size});
    text_append(out, PARQUET_MAGIC);
}
