// The options of a write, and the tail of its files.
#include "sources/orc/write/encoder.h"

#include "base/version.h"
#include "encoding/protobuf.h"
#include "encoding/varint.h"
#include "formats/calendar.h"
#include "sources/files/schemas.h"
#include "types/number_text.h"
#include "types/type_json.h"

enum { WRITER_VERSION = 6 }; // the first for any writer but Java's
enum { LEAST_GROUP_ROWS = 1000, LEAST_CHUNK_SIZE = 64 };

const TimeZone *orc_machine_zone(Ctx *ctx) {
    const TimeZone *zone = time_zone_find(ctx->arena, str_of(ctx->settings->machine_time_zone));
    return zone ? zone : &time_zone_utc;
}

// ---- Options

static Status choose_codec(Ctx *ctx, SettingList options, size_t *out, const char **extension) {
    static const char *const names[] = {"none", "zlib", "snappy", "lzo", "lz4", "zstd", "brotli"};
    const char *name = options_get(options, "compression");
    name = name ? name : options_get(options, "orc.compress");
    name = name ? name : setting_text(ctx, "spark.sql.orc.compression.codec");
    name = name_equal_ignoring_case(name, "uncompressed") ? "none" : name;
    for (*out = 0; *out < COUNT_OF(names); ++*out)
        if (name_equal_ignoring_case(name, names[*out])) {
            *extension = *out > 0 ? arena_printf(ctx->arena, ".%s.orc", names[*out]) : ".orc";
            return OK;
        }
    return raise_as(
        ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_CODEC_NOT_AVAILABLE__WITH_AVAILABLE_CODECS_SUGGESTION,
        "ORC has no codec `%s`. Use none, zstd, snappy, zlib, lz4, lzo or brotli.", name);
}

static Status get_bounded(Ctx *ctx, SettingList options, const char *key, int least, int most,
                          int64_t *out) {
    TRY(options_get_integer(ctx, options, key, out));
    return *out >= least && *out <= most
               ? OK
               : raise_bad_option(ctx, "The option `%s` must be from %d to %d.", key, least, most);
}

static Status get_share(Ctx *ctx, SettingList options, const char *key, const char *usual,
                        double *out) {
    return double_parse(options_get_text(options, key, usual), out) && *out >= 0 && *out <= 1
               ? OK
               : raise_bad_option(ctx, "The option `%s` must be from 0 to 1.", key);
}

static Status read_options(Ctx *ctx, SettingList options, OrcLayout *layout) {
    TRY(options_refuse(ctx, options, "orc.encrypt", ""));
    TRY(options_refuse(ctx, options, "orc.mask", ""));
    TRY(options_refuse(ctx, options, "orc.write.format", "0.12"));
    TRY(options_refuse(ctx, options, "orc.proleptic.gregorian", "true"));
    TRY(options_get_flag(ctx, options, "orc.create.index", &layout->has_index));
    TRY(get_bounded(ctx, options, "orc.compress.size", LEAST_CHUNK_SIZE, ORC_MOST_CHUNK_SIZE,
                    &layout->chunk_size));
    TRY(get_bounded(ctx, options, "orc.compression.zstd.level", -100, 22, &layout->level));
    TRY(get_bounded(ctx, options, "orc.row.index.stride", 0, INT32_MAX, &layout->group_rows));
    layout->has_index &= layout->group_rows > 0;
    if (!layout->has_index)
        layout->group_rows = INT32_MAX;
    if (layout->group_rows < LEAST_GROUP_ROWS)
        return raise_bad_option(ctx, "The option `orc.row.index.stride` must be 0, or at least %d.",
                                LEAST_GROUP_ROWS);
    TRY(get_share(ctx, options, "orc.bloom.filter.fpp", "0.01", &layout->false_share));
    if (layout->false_share == 0 || layout->false_share == 1)
        return raise_bad_option(ctx, "The option `orc.bloom.filter.fpp` cannot be 0 or 1.");
    return OK;
}

// ---- Columns

static OrcKind kind_of(const Type *type) {
    static const OrcKind kinds[] = {[TYPE_BOOLEAN] = ORC_BOOLEAN, [TYPE_TINYINT] = ORC_BYTE,
                                    [TYPE_SMALLINT] = ORC_SHORT,  [TYPE_INT] = ORC_INT,
                                    [TYPE_BIGINT] = ORC_LONG,     [TYPE_FLOAT] = ORC_FLOAT,
                                    [TYPE_DOUBLE] = ORC_DOUBLE,   [TYPE_DECIMAL] = ORC_DECIMAL,
                                    [TYPE_STRING] = ORC_STRING,   [TYPE_BINARY] = ORC_BINARY,
                                    [TYPE_DATE] = ORC_DATE,       [TYPE_TIMESTAMP] = ORC_TIMESTAMP,
                                    [TYPE_ARRAY] = ORC_LIST,      [TYPE_MAP] = ORC_MAP,
                                    [TYPE_STRUCT] = ORC_STRUCT};
    return kinds[orc_stored_type(type)->kind];
}

// Whether an option that lists columns, with commas between them, has this one or `*`.
static bool is_listed(SettingList options, const char *key, const char *path) {
    const char *list = options_get(options, key);
    for (const char *end; list; list = *end ? end + 1 : NULL) {
        end = strchrnul(list, ',');
        Str name = str_trim_blanks((Str){list, (size_t)(end - list)});
        if (str_equal(name, STR("*")) || (*path && str_equal_ignoring_case(name, str_of(path))))
            return true;
    }
    return false;
}

// What is asked for a column holds for those inside it too.
static void add_columns(Arena *arena, SettingList options, OrcLayout *layout, OutputColumn outer,
                        const Type *type, const char *path) {
    OutputColumn column = {
        kind_of(type), type,
        .has_filter = outer.has_filter || is_listed(options, "orc.bloom.filter.columns", path),
        .may_have_dictionary =
            outer.may_have_dictionary && !is_listed(options, "orc.column.encoding.direct", path)};
    size_t number = layout->columns.count;
    list_push(arena, &layout->columns, column);
    FOR_EACH (field, type->fields) {
        const char *name = type->kind == TYPE_STRUCT     ? field->name
                           : type->kind == TYPE_ARRAY    ? "_elem"
                           : field == type->fields.items ? "_key"
                                                         : "_value";
        list_push(arena, &layout->columns.items[number].children, layout->columns.count);
        add_columns(arena, options, layout, column, field->type,
                    *path ? arena_printf(arena, "%s.%s", path, name) : name);
    }
    layout->columns.items[number].has_filter &=
        layout->has_index && orc_kind_has_filter(column.kind);
}

static Status prepare(Ctx *ctx, SettingList options, FileLayout *file) {
    OrcLayout *layout = NEW(ctx->arena, OrcLayout, .chunk_size = 256 << 10, .group_rows = 10000,
                            .level = 3, .has_index = true, .zone = orc_machine_zone(ctx));
    double threshold;
    options = options_with_settings(ctx, options, "orc.");
    TRY(orc_check_fields(ctx, file->schema->fields));
    TRY(check_no_empty_struct(ctx, "ORC", file->schema));
    TRY(choose_codec(ctx, options, &layout->codec, &file->extension));
    TRY(read_options(ctx, options, layout));
    TRY(get_share(ctx, options, "orc.dictionary.key.threshold", "0.8", &threshold));
    add_columns(ctx->arena, options, layout, (OutputColumn){.may_have_dictionary = threshold > 0},
                file->schema, "");
    file->header = ORC_MAGIC;
    file->prepared = layout;
    return OK;
}

// ---- The tail

void orc_put_chunk(Text *out, Str bytes, bool is_compressed) {
    uint32_t header = (uint32_t)bytes.length << 1 | !is_compressed;
    text_append(out, (Str){(const char *)&header, ORC_CHUNK_HEADER_SIZE});
    text_append(out, bytes);
}

// Gives its size. A tail is small, so its chunks are stored as they are.
static int64_t put_section(Text *out, const OrcLayout *layout, Str bytes) {
    size_t start = out->length, step = (size_t)layout->chunk_size;
    if (orc_codecs[layout->codec] == CODEC_NONE)
        text_append(out, bytes);
    else
        for (size_t at = 0; at < bytes.length; at += step)
            orc_put_chunk(out, str_slice(bytes, at, MIN(at + step, bytes.length)), false);
    return (int64_t)(out->length - start);
}

static void put_pair(Text *out, uint32_t number, const char *key, const char *value) {
    PROTO_NESTED (out, number) {
        proto_put_name(out, PAIR_KEY, key);
        proto_put_name(out, PAIR_VALUE, value);
    }
}

static void put_type(Text *out, const OutputColumn *column) {
    const Type *type = column->type;
    proto_put_int64(out, NODE_KIND, column->kind);
    if (column->children.count > 0)
        PROTO_NESTED (out, NODE_CHILDREN)
            FOR_EACH (child, column->children)
                varint_put(out, *child);
    for (size_t i = 0; column->kind == ORC_STRUCT && i < type->fields.count; i++)
        proto_put_name(out, NODE_NAMES, type->fields.items[i].name);
    if (column->kind == ORC_DECIMAL) {
        proto_put_int64(out, NODE_PRECISION, type->precision);
        proto_put_int64(out, NODE_SCALE, type->scale);
    }
    if (orc_stored_type(type) != type)
        put_pair(out, NODE_ATTRIBUTES, ORC_SPARK_TYPE_KEY, type_json_name(out->arena, type));
}

static void put_stripe(Text *out, const EncodedBlock *block) {
    const StripeSummary *stripe = block->summary;
    proto_put_int64(out, STRIPE_OFFSET, block->offset);
    proto_put_int64(out, STRIPE_INDEX_SIZE, stripe->index_size);
    proto_put_int64(out, STRIPE_DATA_SIZE, stripe->data_size);
    proto_put_int64(out, STRIPE_FOOTER_SIZE, stripe->directory_size);
    proto_put_int64(out, STRIPE_ROWS, stripe->row_count);
}

// Of the given stripes together.
static void put_statistics(Text *out, uint32_t number, const OrcLayout *layout,
                           EncodedBlockList blocks) {
    for (size_t i = 0; i < layout->columns.count; i++) {
        OrcSummary summary = {0};
        FOR_EACH (block, blocks)
            summary =
                orc_summary_merge(summary, ((const StripeSummary *)block->summary)->columns[i]);
        PROTO_NESTED (out, number)
            orc_statistics_write(out, layout->columns.items[i].kind, summary);
    }
}

static void put_footer(Text *out, const OrcLayout *layout, EncodedBlockList blocks) {
    int64_t size = (int64_t)ORC_MAGIC.length, rows = 0;
    proto_put_int64(out, FOOTER_HEADER_SIZE, size);
    FOR_EACH (block, blocks) {
        size += (int64_t)block->bytes.length;
        rows += ((const StripeSummary *)block->summary)->row_count;
        PROTO_NESTED (out, FOOTER_STRIPES)
            put_stripe(out, block);
    }
    proto_put_int64(out, FOOTER_CONTENT_SIZE, size);
    FOR_EACH (column, layout->columns)
        PROTO_NESTED (out, FOOTER_TYPES)
            put_type(out, column);
    put_pair(out, FOOTER_METADATA, SPARK_VERSION_KEY.data, SPARK_VERSION);
    proto_put_int64(out, FOOTER_ROWS, rows);
    put_statistics(out, FOOTER_STATISTICS, layout, blocks);
    proto_put_int64(out, FOOTER_GROUP_ROWS, layout->has_index ? layout->group_rows : 0);
    proto_put_int64(out, FOOTER_WRITER, ORC_WRITER_UNREGISTERED);
    proto_put_int64(out, FOOTER_CALENDAR, ORC_CALENDAR_PROLEPTIC);
    proto_put_name(out, FOOTER_SOFTWARE, "Firesteel " FIRESTEEL_VERSION);
}

static void add_footer(Text *out, const FileLayout *file, EncodedBlockList blocks) {
    const OrcLayout *layout = file->prepared;
    Text metadata = {out->arena}, footer = {out->arena};
    FOR_EACH (block, blocks)
        PROTO_NESTED (&metadata, LIST_ITEMS)
            put_statistics(&metadata, LIST_ITEMS, layout, (EncodedBlockList){block, 1, 1});
    put_footer(&footer, layout, blocks);
    int64_t metadata_size = put_section(out, layout, text_str(&metadata));
    int64_t footer_size = put_section(out, layout, text_str(&footer));
    size_t start = out->length;
    proto_put_int64(out, POSTSCRIPT_FOOTER_SIZE, footer_size);
    proto_put_int64(out, POSTSCRIPT_CODEC, (int64_t)layout->codec);
    proto_put_int64(out, POSTSCRIPT_CHUNK_SIZE, layout->chunk_size);
    proto_put_packed(out, POSTSCRIPT_VERSION, STR("\x00\x0c"));
    proto_put_int64(out, POSTSCRIPT_METADATA_SIZE, metadata_size);
    proto_put_int64(out, POSTSCRIPT_WRITER_VERSION, WRITER_VERSION);
    proto_put_bytes(out, POSTSCRIPT_MAGIC, ORC_MAGIC);
    text_push(out, (char)(out->length - start));
}

const FileEncoder orc_encoder = {
    .prepare = prepare, .encode = orc_encode_stripe, .add_footer = add_footer};
