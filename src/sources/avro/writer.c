#include "base/version.h"
#include "sources/avro/avro.h"
#include "sources/files/schemas.h"

typedef struct {
    AvroHeader header;
    const AvroSchema *schema;
    AvroOptions options;
    Compressor compressor; // only its level
} AvroLayout;

static Status choose_level(Ctx *ctx, Codec codec, Compressor *out) {
    const char *key = codec == CODEC_DEFLATE ? "spark.sql.avro.deflate.level"
                      : codec == CODEC_XZ    ? "spark.sql.avro.xz.level"
                      : codec == CODEC_ZSTD  ? "spark.sql.avro.zstandard.level"
                                             : NULL;
    int64_t level = key ? setting_integer(ctx, key) : 0;
    if (codec == CODEC_ZSTD ? level != (int32_t)level : level < -1 || level > 9)
        return raise_bad_option(ctx, "The setting %s is out of range.", key);
    *out = (Compressor){.has_level = codec == CODEC_ZSTD || level >= 0, .level = (int)level};
    return OK;
}

static Status choose_codec(Ctx *ctx, SettingList options, Codec *codec, const char **extension) {
    const char *name = options_get(options, "compression");
    name =
        name_lower(ctx->arena, name ? name : setting_text(ctx, "spark.sql.avro.compression.codec"));
    *codec = CODEC_NONE;
    *extension = ".avro";
    if (strcmp(name, "uncompressed") == 0)
        return OK;
    *extension = arena_printf(ctx->arena, ".%s.avro", name);
    if (avro_codec_find(name, codec) && *codec != CODEC_NONE)
        return OK;
    return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_CODEC_SHORT_NAME_NOT_FOUND,
                    "Avro has no codec `%s`. Use uncompressed, snappy, deflate, zstandard, bzip2 "
                    "or xz.",
                    name);
}

static SettingList spark_metadata(Arena *arena, const Calendar *calendar) {
    SettingList metadata = LIST_OF(arena, SettingList, {SPARK_VERSION_KEY.data, SPARK_VERSION});
    if (calendar->mode == REBASE_LEGACY) {
        list_push(arena, &metadata, (Setting){SPARK_JULIAN_KEY.data, ""});
        list_push(arena, &metadata, (Setting){SPARK_ZONE_KEY.data, calendar->zone_id.data});
    }
    return metadata;
}

static Status prepare(Ctx *ctx, SettingList options, FileLayout *file) {
    AvroLayout *layout = NEW_ARRAY(ctx->arena, AvroLayout, 1);
    const AvroEncoder *encoder;
    Codec codec;
    Str json;
    TRY(avro_check_fields(ctx, file->schema->fields));
    TRY(check_no_empty_struct(ctx, "Avro", file->schema));
    TRY(avro_options_parse(ctx, options, false, &layout->options));
    TRY(choose_codec(ctx, options, &codec, &file->extension));
    TRY(choose_level(ctx, codec, &layout->compressor));
    TRY(avro_given_schema(ctx, options, &json));
    if (!json.data)
        TRY(avro_schema_of_field(
            ctx,
            (Field){options_get_text(options, "recordName", "topLevelRecord").data, file->schema},
            options_get_text(options, "recordNamespace", "").data, &json));
    TRY(avro_schema_parse(ctx, json, &layout->schema));
    TRY(avro_encoder_new(ctx, file->schema, layout->schema, &layout->options, &encoder));
    layout->header = avro_header_new(ctx->arena, json,
                                     spark_metadata(ctx->arena, &layout->options.calendar), codec);
    Text header = {ctx->arena};
    avro_header_write(&layout->header, &header);
    file->header = text_str(&header);
    file->prepared = layout;
    return OK;
}

static Status encode(Ctx *ctx, Arena *arena, const FileLayout *file, BatchList rows,
                     EncodedBlock *out) {
    const AvroLayout *layout = file->prepared;
    const AvroEncoder *encoder;
    AUTO(Compressor) compressor = layout->compressor;
    Text text = {arena};
    TRY(avro_encoder_new(ctx, file->schema, layout->schema, &layout->options, &encoder));
    TRY(avro_blocks_write(ctx, &layout->header, encoder, &compressor, file->schema, rows, &text));
    out->bytes = text_str(&text);
    return OK;
}

const FileEncoder avro_file_encoder = {.prepare = prepare, .encode = encode};
