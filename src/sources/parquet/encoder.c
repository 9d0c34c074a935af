// Lays a Spark schema out as Spark's own writer does, and writes the footer. The field numbers are
// those of parquet.thrift.
#include "sources/parquet/encoder.h"

#include "encoding/thrift.h"
#include "sources/source.h"
#include "types/type_json.h"

#include <math.h>

// Readers take this to mean that dates and times are in the proleptic Gregorian calendar.
#define SPARK_VERSION STR("4.1.2")

typedef struct {
    Codec codec;
    SchemaElementList elements;
    LIST(OutputLeaf) leaves;
    Str spark_schema;
} ParquetLayout;

typedef struct {
    int64_t row_count;
    ChunkSummary *chunks;
} GroupSummary;

// ---- The schema

static SchemaElement decimal_element(const Type *type) {
    return (SchemaElement){.physical = type->precision <= 9 ? PHYSICAL_INT32
                                       : type->precision <= DECIMAL_64_PRECISION
                                           ? PHYSICAL_INT64
                                           : PHYSICAL_FIXED_BYTES,
                           .length = (int32_t)ceil((type->precision * log2(10) + 1) / 8),
                           .logical = {LOGICAL_DECIMAL, type->precision, type->scale}};
}

static SchemaElement time_element(LogicalKind kind, TimeResolution resolution, bool is_utc) {
    return (SchemaElement){.physical = PHYSICAL_INT64,
                           .logical = {kind, .resolution = resolution, .is_utc = is_utc}};
}

static SchemaElement timestamp_element(const Ctx *ctx) {
    const char *form = setting_text(ctx, "spark.sql.parquet.outputTimestampType");
    if (name_equal_ignoring_case(form, "INT96"))
        return (SchemaElement){.physical = PHYSICAL_INT96};
    bool is_coarse = name_equal_ignoring_case(form, "TIMESTAMP_MILLIS");
    return time_element(LOGICAL_TIMESTAMP, is_coarse ? TIME_MILLISECONDS : TIME_MICROSECONDS, true);
}

static SchemaElement element_of(const Ctx *ctx, const Type *type) {
    static const SchemaElement plain[TYPE_VARIANT + 1] = {
        [TYPE_VOID] = {.physical = PHYSICAL_BOOLEAN, .logical = {LOGICAL_UNKNOWN}},
        [TYPE_BOOLEAN] = {.physical = PHYSICAL_BOOLEAN},
        [TYPE_TINYINT] = {.physical = PHYSICAL_INT32, .logical = {LOGICAL_INTEGER, .bits = 8}},
        [TYPE_SMALLINT] = {.physical = PHYSICAL_INT32, .logical = {LOGICAL_INTEGER, .bits = 16}},
        [TYPE_INT] = {.physical = PHYSICAL_INT32},
        [TYPE_BIGINT] = {.physical = PHYSICAL_INT64},
        [TYPE_FLOAT] = {.physical = PHYSICAL_FLOAT},
        [TYPE_DOUBLE] = {.physical = PHYSICAL_DOUBLE},
        [TYPE_STRING] = {.physical = PHYSICAL_BYTES, .logical = {LOGICAL_STRING}},
        [TYPE_BINARY] = {.physical = PHYSICAL_BYTES},
        [TYPE_DATE] = {.physical = PHYSICAL_INT32, .logical = {LOGICAL_DATE}},
        [TYPE_YEAR_MONTH] = {.physical = PHYSICAL_INT32},
        [TYPE_DAY_TIME] = {.physical = PHYSICAL_INT64},
        [TYPE_ARRAY] = {.logical = {LOGICAL_LIST}},
        [TYPE_MAP] = {.logical = {LOGICAL_MAP}},
        [TYPE_VARIANT] = {.logical = {LOGICAL_VARIANT}},
    };
    switch (type->kind) {
    case TYPE_DECIMAL: return decimal_element(type);
    case TYPE_TIME: return time_element(LOGICAL_TIME, TIME_MICROSECONDS, false);
    case TYPE_TIMESTAMP: return timestamp_element(ctx);
    case TYPE_TIMESTAMP_NTZ: return time_element(LOGICAL_TIMESTAMP, TIME_MICROSECONDS, false);
    default: return plain[type->kind];
    }
}

static Status add_field(Ctx *ctx, ParquetLayout *layout, OutputLeaf place, PathStep step,
                        const Type *type);

static Status add_children(Ctx *ctx, ParquetLayout *layout, OutputLeaf place, const Type *type) {
    TRY(check_limits(ctx));
    if (type->fields.count == 0)
        return raise_error(ctx, E_EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE,
                           "Parquet cannot hold a schema or a struct that has no fields.");
    for (size_t i = 0; i < type->fields.count; i++) {
        size_t child = type->kind == TYPE_VARIANT ? 1 - i : i; // the metadata goes first
        const Field *field = &type->fields.items[child];
        PathStep step = {field->name, field->nullable || field->type->kind == TYPE_VOID, child};
        if (type->kind == TYPE_ARRAY)
            step.name = "element";
        if (type->kind == TYPE_MAP)
            step.name = i == 0 ? "key" : "value";
        step.is_optional &= type->kind != TYPE_VARIANT && (type->kind != TYPE_MAP || i > 0);
        TRY(add_field(ctx, layout, place, step, field->type));
    }
    return OK;
}

// `place` has the steps, path and levels of the group that the field is in.
static Status add_field(Ctx *ctx, ParquetLayout *layout, OutputLeaf place, PathStep step,
                        const Type *type) {
    Arena *arena = ctx->arena;
    place.steps = list_clone(arena, place.steps);
    place.path = list_clone(arena, place.path);
    list_push(arena, &place.steps, step);
    list_push(arena, &place.path, step.name);
    if (type->kind == TYPE_INTERVAL)
        return raise_error(ctx, E_UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE,
                           "Parquet cannot hold the INTERVAL in the column `%s`.",
                           place.path.items[0]);
    place.definition += step.is_optional;
    place.type = type;
    place.element = element_of(ctx, type);
    place.element.name = step.name;
    place.element.repetition = step.is_optional ? REPETITION_OPTIONAL : REPETITION_REQUIRED;
    place.element.is_leaf = type->layout < LAYOUT_LIST;
    place.element.child_count = type->layout == LAYOUT_LIST ? 1 : type->fields.count;
    list_push(arena, &layout->elements, place.element);
    if (place.element.is_leaf) {
        list_push(arena, &layout->leaves, place);
        return OK;
    }
    if (type->layout == LAYOUT_LIST) {
        const char *name = type->kind == TYPE_ARRAY ? "list" : "key_value";
        list_push(arena, &layout->elements,
                  (SchemaElement){name, REPETITION_REPEATED, .child_count = type->fields.count});
        list_push(arena, &place.path, name);
        place.definition++;
        place.repetition++;
    }
    return add_children(ctx, layout, place, type);
}

static Status choose_codec(Ctx *ctx, SettingList options, Codec *codec, const char **extension) {
    static const struct {
        const char *name, *extension;
        Codec codec;
    } choices[] = {
        {"none", ".parquet", CODEC_NONE},
        {"uncompressed", ".parquet", CODEC_NONE},
        {"snappy", ".snappy.parquet", CODEC_SNAPPY},
        {"gzip", ".gz.parquet", CODEC_GZIP},
        {"brotli", ".br.parquet", CODEC_BROTLI},
        {"zstd", ".zstd.parquet", CODEC_ZSTD},
        {"lz4", ".lz4hadoop.parquet", CODEC_LZ4_HADOOP},
        {"lz4_raw", ".lz4raw.parquet", CODEC_LZ4_RAW},
    };
    const char *name = options_get(options, "compression");
    name = name ? name : options_get(options, "parquet.compression");
    name = name ? name : setting_text(ctx, "spark.sql.parquet.compression.codec");
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        *codec = choices[i].codec;
        *extension = choices[i].extension;
        if (name_equal_ignoring_case(name, choices[i].name))
            return OK;
    }
    return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT,
                    E_CODEC_NOT_AVAILABLE__WITH_AVAILABLE_CODECS_SUGGESTION,
                    "Parquet has no codec `%s`. Use none, snappy, gzip, brotli, zstd, lz4 or "
                    "lz4_raw.",
                    name);
}

static Status prepare(Ctx *ctx, SettingList options, FileLayout *file) {
    ParquetLayout *layout = NEW_ARRAY(ctx->arena, ParquetLayout, 1);
    TRY(choose_codec(ctx, options, &layout->codec, &file->extension));
    list_push(ctx->arena, &layout->elements,
              (SchemaElement){"spark_schema", .child_count = file->schema->fields.count});
    TRY(add_children(ctx, layout, (OutputLeaf){0}, file->schema));
    Text json = {ctx->arena};
    TRY(type_to_json(ctx, &json, file->schema));
    layout->spark_schema = text_str(&json);
    file->header = PARQUET_MAGIC;
    file->prepared = layout;
    return OK;
}

// ---- Row groups

static Status encode(Ctx *ctx, Arena *arena, const FileLayout *file, BatchList rows,
                     EncodedBlock *out) {
    const ParquetLayout *layout = file->prepared;
    GroupSummary *group = NEW(ctx->arena, GroupSummary,
                              .chunks = NEW_ARRAY(ctx->arena, ChunkSummary, layout->leaves.count));
    FOR_EACH (batch, rows)
        group->row_count += (int64_t)batch->count;
    AUTO(ChunkEncoder) encoder = {ctx, layout->codec, {arena}};
    for (size_t i = 0; i < layout->leaves.count; i++)
        TRY(chunk_encode(&encoder, &layout->leaves.items[i], rows, &group->chunks[i]));
    *out = (EncodedBlock){text_str(&encoder.out), group};
    return OK;
}

// ---- The footer

static void write_empty_member(ThriftWriter *writer, int id, int member) {
    thrift_begin_struct(writer, id);
    thrift_begin_struct(writer, member);
    thrift_end_struct(writer);
    thrift_end_struct(writer);
}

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
        write_empty_member(writer, 2, type.resolution);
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
    if (element->logical.kind != LOGICAL_NONE) {
        write_converted_type(writer, element->logical);
        write_logical_type(writer, element->logical);
    }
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

static void write_chunk(ThriftWriter *writer, const OutputLeaf *leaf, const ChunkSummary *chunk,
                        Codec codec, int64_t group_offset) {
    static const ValueEncoding encodings[] = {VALUES_PLAIN, VALUES_RLE, VALUES_RLE_DICTIONARY};
    bool has_dictionary = chunk->dictionary_size > 0;
    int64_t offset = group_offset + chunk->offset;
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
    thrift_end_struct(writer);
    thrift_end_struct(writer);
}

static void write_row_group(ThriftWriter *writer, const ParquetLayout *layout,
                            const EncodedBlock *block) {
    const GroupSummary *group = block->summary;
    int64_t size = 0;
    thrift_begin_struct(writer, 0);
    thrift_begin_list(writer, 1, THRIFT_STRUCT, layout->leaves.count);
    for (size_t i = 0; i < layout->leaves.count; i++) {
        write_chunk(writer, &layout->leaves.items[i], &group->chunks[i], layout->codec,
                    block->offset);
        size += group->chunks[i].size;
    }
    thrift_write_i64(writer, 2, size);
    thrift_write_i64(writer, 3, group->row_count);
    thrift_write_i64(writer, 5, block->offset);
    thrift_write_i64(writer, 6, (int64_t)block->bytes.length);
    thrift_end_struct(writer);
}

static void write_property(ThriftWriter *writer, Str key, Str value) {
    thrift_begin_struct(writer, 0);
    thrift_write_binary(writer, 1, key);
    thrift_write_binary(writer, 2, value);
    thrift_end_struct(writer);
}

static void add_footer(Text *out, const FileLayout *file, EncodedBlockList blocks) {
    const ParquetLayout *layout = file->prepared;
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
    FOR_EACH (block, blocks)
        write_row_group(&writer, layout, block);
    thrift_begin_list(&writer, 5, THRIFT_STRUCT, 2);
    write_property(&writer, SPARK_VERSION_KEY, SPARK_VERSION);
    write_property(&writer, SPARK_SCHEMA_KEY, layout->spark_schema);
    thrift_write_binary(&writer, 6, STR("firesteel version " FIRESTEEL_VERSION));
    thrift_begin_list(&writer, 7, THRIFT_STRUCT, layout->leaves.count);
    for (size_t i = 0; i < layout->leaves.count; i++)
        write_empty_member(&writer, 0, 1); // the bounds follow each type's own order
    thrift_end_struct(&writer);
    uint32_t size = (uint32_t)(out->length - start);
    text_append(out, (Str){(const char *)&size, sizeof size});
    text_append(out, PARQUET_MAGIC);
}

const FileEncoder parquet_encoder = {
    .prepare = prepare, .encode = encode, .add_footer = add_footer};
