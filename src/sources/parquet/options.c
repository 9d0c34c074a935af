#include "sources/parquet/options.h"

#include "types/number_text.h"

// ---- Reading

Status read_options_parse(Ctx *ctx, SettingList options, ReadOptions *out) {
    options = options_with_settings(ctx, options, "parquet.");
    *out = (ReadOptions){
        .uses_page_index = true, .uses_bloom_filters = true, .verifies_own_files = true};
    const char *zone = ctx->settings->machine_time_zone;
    const char *mode_key = "spark.sql.parquet.datetimeRebaseModeInRead";
    if (!settings_explicit(ctx->settings, mode_key))
        mode_key = "spark.sql.legacy.parquet.datetimeRebaseModeInRead";
    TRY(calendar_choose(ctx, options_get(options, "datetimeRebaseMode"), mode_key, zone,
                        &out->calendars.plain));
    TRY(calendar_choose(ctx, options_get(options, "int96RebaseMode"),
                        "spark.sql.parquet.int96RebaseModeInRead", zone, &out->calendars.int96));
    TRY(options_get_flag(ctx, options, "parquet.filter.columnindex.enabled",
                         &out->uses_page_index));
    TRY(options_get_flag(ctx, options, "parquet.filter.bloom.enabled", &out->uses_bloom_filters));
    const char *verifies = "parquet.page.verify-checksum.enabled";
    TRY(options_get_flag(ctx, options, verifies, &out->verifies_own_files));
    return options_get_flag(ctx, options, verifies, &out->verifies_other_files);
}

// ---- Writing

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

static Status get_size(Ctx *ctx, SettingList options, const char *key, int64_t *out) {
    TRY(options_get_integer(ctx, options, key, out));
    return *out > 0 ? OK : raise_bad_option(ctx, "The option `%s` must be positive.", key);
}

Status write_options_parse(Ctx *ctx, SettingList options, EncoderOptions *out) {
    options = options_with_settings(ctx, options, "parquet.");
    *out = (EncoderOptions){
        options,
        .page_bytes = 1 << 20,
        .page_entries = 20000,
        .dictionary_bytes = 1 << 20,
        .has_checksums = true,
        .has_field_ids = setting_flag(ctx, "spark.sql.parquet.fieldId.write.enabled"),
        .has_legacy_layout = setting_flag(ctx, "spark.sql.parquet.writeLegacyFormat")};
    const char *zone = ctx->settings->time_zone;
    TRY(calendar_choose(ctx, NULL, "spark.sql.parquet.datetimeRebaseModeInWrite", zone,
                        &out->calendars.plain));
    TRY(calendar_choose(ctx, NULL, "spark.sql.parquet.int96RebaseModeInWrite", zone,
                        &out->calendars.int96));
    TRY(choose_codec(ctx, options, &out->codec, &out->extension));
    TRY(get_size(ctx, options, "parquet.page.size", &out->page_bytes));
    TRY(get_size(ctx, options, "parquet.page.row.count.limit", &out->page_entries));
    TRY(get_size(ctx, options, "parquet.dictionary.page.size", &out->dictionary_bytes));
    TRY(options_get_flag(ctx, options, "parquet.page.write-checksum.enabled", &out->has_checksums));
    TRY(options_refuse(ctx, options, "parquet.writer.version", "v1 PARQUET_1_0"));
    TRY(options_refuse(ctx, options, "parquet.encryption.column.keys", ""));
    TRY(options_refuse(ctx, options, "parquet.encryption.uniform.key", ""));
    return options_refuse(ctx, options, "parquet.encryption.footer.key", "");
}

// The column's own form of the key, if that is given.
static const char *key_for(Ctx *ctx, SettingList options, const char *key, NameList path) {
    Text own = {ctx->arena};
    text_add(&own, key);
    FOR_EACH (name, path)
        text_printf(&own, "%c%s", name == path.items ? '#' : '.', *name);
    return options_get(options, text_finish(&own)) ? own.data : key;
}

Status column_options_parse(Ctx *ctx, const EncoderOptions *options, NameList path,
                            ColumnOptions *out) {
    SettingList all = options->properties;
    *out = (ColumnOptions){.has_dictionary = true, .bloom_bytes = 1 << 20};
    TRY(options_get_flag(ctx, all, key_for(ctx, all, "parquet.enable.dictionary", path),
                         &out->has_dictionary));
    TRY(options_get_integer(ctx, all, key_for(ctx, all, "parquet.bloom.filter.expected.ndv", path),
                            &out->expected_distinct));
    out->has_bloom_filter = out->expected_distinct > 0;
    TRY(options_get_flag(ctx, all, key_for(ctx, all, "parquet.bloom.filter.enabled", path),
                         &out->has_bloom_filter));
    TRY(get_size(ctx, all, "parquet.bloom.filter.max.bytes", &out->bloom_bytes));
    const char *key = key_for(ctx, all, "parquet.bloom.filter.fpp", path);
    double *share = &out->false_positive_share;
    if (!double_parse(options_get_text(all, key, "0.01"), share) || !(*share > 0 && *share < 1))
        return raise_bad_option(ctx, "The option `%s` must lie between 0 and 1.", key);
    return OK;
}
