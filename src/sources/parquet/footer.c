// The field numbers here are those of parquet.thrift.
#include "sources/parquet/footer.h"

#include "encoding/thrift.h"
#include "formats/calendar.h"
#include "sources/files/schemas.h"
#include "sources/files/table.h"
#include "sources/source_cache.h"
#include "types/utf8.h"

enum { MAGIC_SIZE = 4, TRAILER_SIZE = 8 };

// ---- The schema

static void read_time_type(ThriftReader *reader, ThriftField *field, LogicalType *out) {
    if (field->id == 1) {
        out->is_utc = thrift_read_bool(reader, field);
    } else if (field->id == 2) {
        thrift_enter_struct(reader, field);
        for (ThriftField unit = {0}; thrift_next_field(reader, &unit);)
            out->resolution = (TimeResolution)unit.id;
    }
}

static LogicalType read_logical_type(ThriftReader *reader) {
    LogicalType type = {0};
    for (ThriftField member = {0}; thrift_next_field(reader, &member);) {
        type.kind = (LogicalKind)member.id;
        thrift_enter_struct(reader, &member);
        for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
            if (type.kind == LOGICAL_TIME || type.kind == LOGICAL_TIMESTAMP)
                read_time_type(reader, &field, &type);
            else if (type.kind == LOGICAL_DECIMAL && field.id == 1)
                type.scale = thrift_read_size(reader, &field);
            else if (type.kind == LOGICAL_DECIMAL && field.id == 2)
                type.precision = thrift_read_size(reader, &field);
            else if (type.kind == LOGICAL_INTEGER && field.id == 1)
                type.bits = (uint8_t)thrift_read_size(reader, &field);
            else if (type.kind == LOGICAL_INTEGER && field.id == 2)
                type.is_unsigned = !thrift_read_bool(reader, &field);
        }
    }
    return type;
}

static SchemaElement read_schema_element(ThriftReader *reader, Arena *arena) {
    SchemaElement element = {.name = ""};
    int64_t converted = -1, scale = 0, precision = 0;
    for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
        switch (field.id) {
        case 1:
            element.physical = (PhysicalType)thrift_read_size(reader, &field);
            element.is_leaf = true;
            break;
        case 2: element.length = (int32_t)thrift_read_integer(reader, &field); break;
        case 3: element.repetition = (Repetition)thrift_read_size(reader, &field); break;
        case 4:
            element.name =
                str_copy(arena, utf8_make_valid(arena, thrift_read_binary(reader, &field)));
            break;
        case 5: element.child_count = (size_t)thrift_read_size(reader, &field); break;
        case 6: converted = thrift_read_integer(reader, &field); break;
        case 7: scale = thrift_read_integer(reader, &field); break;
        case 8: precision = thrift_read_integer(reader, &field); break;
        case 9: element.id = (FieldId){true, (int32_t)thrift_read_integer(reader, &field)}; break;
        case 10:
            thrift_enter_struct(reader, &field);
            element.logical = read_logical_type(reader);
            break;
        default: break;
        }
    }
    element.is_leaf &= element.child_count == 0;
    if (element.logical.kind == LOGICAL_NONE && converted >= 0 &&
        converted < CONVERTED_TYPE_COUNT) {
        element.logical = parquet_converted_types[converted];
        element.logical.scale = (uint16_t)scale;
        element.logical.precision = (uint16_t)precision;
    }
    return element;
}

// ---- Row groups

static void read_statistics(ThriftReader *reader, ColumnChunk *chunk) {
    Str signed_minimum = {0}, signed_maximum = {0};
    for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
        switch (field.id) {
        case 1: signed_maximum = thrift_read_binary(reader, &field); break;
        case 2: signed_minimum = thrift_read_binary(reader, &field); break;
        case 3: chunk->values.null_count = thrift_read_integer(reader, &field); break;
        case 4: chunk->distinct_count = thrift_read_integer(reader, &field); break;
        case 5: chunk->values.maximum = thrift_read_binary(reader, &field); break;
        case 6: chunk->values.minimum = thrift_read_binary(reader, &field); break;
        default: break;
        }
    }
    if (!chunk->values.minimum.data && !chunk->values.maximum.data) {
        chunk->values.minimum = signed_minimum;
        chunk->values.maximum = signed_maximum;
        chunk->values.bounds_are_signed = true;
    }
}

// Returns the chunk's size in the file.
static int64_t read_column_metadata(ThriftReader *reader, ColumnChunk *chunk) {
    int64_t size = 0, dictionary = 0;
    for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
        switch (field.id) {
        case 4: chunk->codec = thrift_read_size(reader, &field); break;
        case 5: chunk->value_count = thrift_read_integer(reader, &field); break;
        case 7: chunk->size = size = thrift_read_integer(reader, &field); break;
        case 9: chunk->start = thrift_read_integer(reader, &field); break;
        case 11: dictionary = thrift_read_integer(reader, &field); break;
        case 12:
            thrift_enter_struct(reader, &field);
            read_statistics(reader, chunk);
            break;
        case 14: chunk->bloom_filter = thrift_read_integer(reader, &field); break;
        default: break;
        }
    }
    if (dictionary > 0 && (dictionary < chunk->start || chunk->start == 0))
        chunk->start = dictionary;
    if (chunk->values.null_count < 0 || chunk->values.null_count > chunk->value_count)
        chunk->values.null_count = -1;
    return size;
}

static void read_chunks(ThriftReader *reader, Footer *footer, RowGroup *group) {
    ColumnChunk *chunks = NEW_ARRAY(footer->arena, ColumnChunk, footer->column_count + 1);
    uint64_t size = 0;
    for (size_t i = 0; i < footer->column_count; i++) {
        chunks[i].values.null_count = -1;
        for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
            if (field.id == 3) {
                thrift_enter_struct(reader, &field);
                size += (uint64_t)read_column_metadata(reader, &chunks[i]);
            } else if (field.id >= 4 && field.id <= 7) {
                FileRange *index = field.id < 6 ? &chunks[i].offset_index : &chunks[i].column_index;
                if (field.id % 2 == 0)
                    index->offset = thrift_read_integer(reader, &field);
                else
                    index->size = thrift_read_size(reader, &field);
            }
        }
    }
    group->chunks = chunks;
    // Whatever the file claims, the middle must lie in one of its splits.
    group->middle = (int64_t)MIN((uint64_t)chunks[0].start + size / 2, (uint64_t)footer->data_end);
}

static bool read_row_group(ThriftReader *reader, Footer *footer) {
    RowGroup group = {.first_row = footer->row_count};
    for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
        if (field.id == 1) {
            if (thrift_enter_struct_list(reader, &field) != footer->column_count)
                return false;
            read_chunks(reader, footer, &group);
        } else if (field.id == 3) {
            group.row_count = thrift_read_integer(reader, &field);
        }
    }
    if (group.row_count > 0)
        list_push(footer->arena, &footer->groups, group);
    return group.chunks && group.row_count >= 0 &&
           !__builtin_add_overflow(footer->row_count, group.row_count, &footer->row_count);
}

// ---- The whole

static void read_property(ThriftReader *reader, Footer *footer) {
    Str key = {0}, value = {0};
    for (ThriftField field = {0}; thrift_next_field(reader, &field);)
        if (field.id == 1 || field.id == 2)
            *(field.id == 1 ? &key : &value) = thrift_read_binary(reader, &field);
    if (str_equal(key, SPARK_SCHEMA_KEY))
        footer->spark_schema = utf8_make_valid(footer->arena, value);
    if (str_equal(key, SPARK_ZONE_KEY))
        footer->zone = value;
    bool is_version = str_equal(key, SPARK_VERSION_KEY);
    footer->is_from_spark |= is_version;
    footer->has_julian_dates |=
        str_equal(key, SPARK_JULIAN_KEY) || (is_version && str_compare(value, STR("3.0.0")) < 0);
    footer->has_julian_int96 |= str_equal(key, SPARK_JULIAN_INT96_KEY) ||
                                (is_version && str_compare(value, STR("3.1.0")) < 0);
}

static bool read_file_metadata(ThriftReader *reader, Footer *footer) {
    for (ThriftField field = {0}; thrift_next_field(reader, &field);) {
        if (field.id == 6)
            footer->is_ours = str_starts_with(thrift_read_binary(reader, &field), STR(OUR_WRITER));
        if (field.id != 2 && field.id != 4 && field.id != 5)
            continue;
        size_t count = thrift_enter_struct_list(reader, &field);
        SchemaElementList elements = {0};
        for (size_t i = 0; i < count && !reader->failed; i++) {
            if (field.id == 2)
                list_push(footer->arena, &elements, read_schema_element(reader, footer->arena));
            else if (field.id == 5)
                read_property(reader, footer);
            else if (!footer->root.element || !read_row_group(reader, footer))
                return false;
        }
        FOR_EACH (element, elements)
            footer->has_field_ids |= element->id.is_set;
        if (field.id == 2 &&
            (footer->root.element ||
             !parquet_schema_build(footer->arena, elements, &footer->root, &footer->column_count)))
            return false;
    }
    return !reader->failed && footer->root.element;
}

static Status footer_load(Ctx *ctx, Arena *arena, const FileInfo *info, void **out) {
    AUTO(File) file = {0};
    TRY(file_open_listed(ctx, info, &file));
    char trailer[TRAILER_SIZE];
    if (info->size < MAGIC_SIZE + TRAILER_SIZE)
        return raise_bad_footer(ctx, info, "it is too short to be a Parquet file");
    TRY(file_read(ctx, &file, info->size - TRAILER_SIZE, TRAILER_SIZE, trailer));
    Str magic = {trailer + TRAILER_SIZE - MAGIC_SIZE, MAGIC_SIZE};
    if (str_equal(magic, STR("PARE")))
        return raise_not_built(ctx, "Reading the encrypted Parquet file %s", info->path);
    if (!str_equal(magic, PARQUET_MAGIC))
        return raise_bad_footer(ctx, info, "it is cut off, or is not a Parquet file");
    uint32_t size = load_32(trailer);
    Footer *footer = NEW(arena, Footer, .file = *info, .data_end = info->size - TRAILER_SIZE - size,
                         .mutex = PTHREAD_MUTEX_INITIALIZER, .arena = arena);
    footer->file.path = name_copy(arena, info->path);
    if (size == 0 || footer->data_end < MAGIC_SIZE)
        return raise_bad_footer(ctx, info, "its stated length does not fit the file");
    uint8_t *bytes = arena_reserve(ctx, arena, size);
    if (!bytes)
        return FAILED;
    TRY(file_read(ctx, &file, footer->data_end, size, bytes));
    if (!read_file_metadata(&(ThriftReader){bytes, bytes + size}, footer))
        return raise_bad_footer(ctx, info, "it is damaged");
    footer->statistics = NEW_ARRAY(arena, const ColumnStatistics *, footer->column_count);
    *out = footer;
    return check_limits(ctx);
}

Status footer_get(Ctx *ctx, SourceCache *cache, const FileInfo *file, Footer **out) {
    void *footer;
    TRY(source_cache_get(ctx, cache, file, footer_load, &footer));
    *out = footer;
    return OK;
}
