#include "sources/delta/properties.h"

#include "types/datetime/interval.h"
#include "types/number_text.h"

#define FLAG "true false"

typedef enum { VALUE_TEXT, VALUE_CHOICE, VALUE_INTEGER, VALUE_COUNT, VALUE_DURATION } ValueKind;

// A choice leaves out what is not built.
static const struct {
    const char *key;
    ValueKind kind;
    const char *choices;
} known[] = {
    {PROPERTY_APPEND_ONLY, VALUE_CHOICE, FLAG},
    {PROPERTY_CHANGE_FEED, VALUE_CHOICE, FLAG},
    {PROPERTY_COMMIT_TIMES, VALUE_CHOICE, FLAG},
    {PROPERTY_DELETION_VECTORS, VALUE_CHOICE, FLAG},
    {PROPERTY_FILE_RETENTION, VALUE_DURATION},
    {PROPERTY_LOG_RETENTION, VALUE_DURATION},
    {PROPERTY_MAPPING, VALUE_CHOICE, "none name id"},
    {PROPERTY_READER_VERSION, VALUE_CHOICE, "1 2 3"},
    {PROPERTY_TYPE_WIDENING, VALUE_CHOICE, FLAG},
    {PROPERTY_WRITER_VERSION, VALUE_CHOICE, "1 2 3 4 5 6 7"},
    {"delta.checkpointInterval", VALUE_COUNT},
    {"delta.checkpointPolicy", VALUE_CHOICE, "classic v2"},
    {"delta.dataSkippingNumIndexedCols", VALUE_INTEGER},
    {"delta.dataSkippingStatsColumns", VALUE_TEXT},
    {"delta.enableExpiredLogCleanup", VALUE_CHOICE, FLAG},
    {"delta.isolationLevel", VALUE_CHOICE, "Serializable WriteSerializable"},
    {"delta.parquet.compression.codec", VALUE_CHOICE,
     "none uncompressed snappy gzip lz4 lz4_raw zstd"},
    // These tune other writers, and change no answer.
    {"delta.autoOptimize", VALUE_CHOICE, FLAG},
    {"delta.autoOptimize.autoCompact", VALUE_TEXT},
    {"delta.autoOptimize.optimizeWrite", VALUE_CHOICE, FLAG},
    {"delta.checkpoint.writeStatsAsJson", VALUE_CHOICE, FLAG},
    {"delta.checkpoint.writeStatsAsStruct", VALUE_CHOICE, FLAG},
    {"delta.checkpointRetentionDuration", VALUE_DURATION},
    {"delta.dataSkippingStringPrefixLength", VALUE_COUNT},
    {"delta.randomPrefixLength", VALUE_COUNT},
    {"delta.randomizeFilePrefixes", VALUE_CHOICE, FLAG},
    {"delta.setTransactionRetentionDuration", VALUE_DURATION},
    {"delta.targetFileSize", VALUE_TEXT},
    // These are not built.
    {"delta.compatibility.symlinkFormatManifest.enabled", VALUE_CHOICE, "false"},
    {"delta.enableIcebergCompatV1", VALUE_CHOICE, "false"},
    {"delta.enableIcebergCompatV2", VALUE_CHOICE, "false"},
    {"delta.enableRowTracking", VALUE_CHOICE, "false"},
    {"delta.enableVariantShredding", VALUE_CHOICE, "false"},
    {"delta.universalFormat.enabledFormats", VALUE_CHOICE, ""},
};

bool property_is_on(SettingList properties, const char *key) {
    return str_equal_ignoring_case(options_get_text(properties, key, ""), STR("true"));
}

int64_t property_integer(SettingList properties, const char *key, int64_t otherwise) {
    int64_t value;
    return integer_parse(options_get_text(properties, key, ""), &value) ? value : otherwise;
}

static Status parse_retention(Ctx *ctx, const char *key, Str text, int64_t *out) {
    Interval interval;
    if (interval_parse(ctx, text, &interval) != OK || interval.months != 0 || interval.days < 0 ||
        interval.microseconds < 0)
        return raise_bad_option(
            ctx, "`%s` must be a length of time in weeks or less, such as 'interval 7 days'.", key);
    *out = (int64_t)interval.days * MILLIS_PER_DAY + interval.microseconds / 1000;
    return OK;
}

Status property_duration(Ctx *ctx, SettingList properties, const char *key, int64_t *out) {
    const char *usual = strcmp(key, PROPERTY_LOG_RETENTION) == 0 ? "30 days" : "7 days";
    return parse_retention(ctx, key, options_get_text(properties, key, usual), out);
}

static bool has_prefix(const char *key, const char *prefix) {
    size_t length = strlen(prefix);
    return str_equal_ignoring_case((Str){key, strnlen(key, length)}, (Str){prefix, length});
}

void property_put(Arena *arena, SettingList *properties, const char *key, const char *value) {
    SettingList others = {0};
    FOR_EACH (pair, *properties)
        if (has_prefix(key, "delta.") ? !name_equal_ignoring_case(pair->key, key)
                                      : strcmp(pair->key, key) != 0)
            list_push(arena, &others, *pair);
    if (value)
        list_push(arena, &others, (Setting){key, value});
    *properties = others;
}

// Spells the value as the choices do.
static Status check_choice(Ctx *ctx, const char *choices, Setting *property) {
    for (char *rest = name_copy(ctx->arena, choices); rest;) {
        const char *choice = strsep(&rest, " ");
        if (name_equal_ignoring_case(choice, property->value)) {
            property->value = choice;
            return OK;
        }
    }
    if (!strchr(choices, ' '))
        return raise_not_built(ctx, "The table property `%s` = '%s'", property->key,
                               property->value);
    return raise_bad_option(ctx, "`%s` must be one of: %s.", property->key, choices);
}

static Status check_known(Ctx *ctx, Setting *property) {
    size_t i = 0;
    while (i < COUNT_OF(known) && !name_equal_ignoring_case(property->key, known[i].key))
        i++;
    if (i == COUNT_OF(known))
        return raise_error(ctx, E_DELTA_UNKNOWN_CONFIGURATION, "Delta has no property `%s`.",
                           property->key);
    property->key = known[i].key;
    int64_t number, least = known[i].kind == VALUE_COUNT ? 1 : -1;
    switch (known[i].kind) {
    case VALUE_TEXT: return OK;
    case VALUE_CHOICE: return check_choice(ctx, known[i].choices, property);
    case VALUE_DURATION:
        return parse_retention(ctx, property->key, str_of(property->value), &number);
    default:
        return integer_parse(str_of(property->value), &number) && number >= least &&
                       number <= INT32_MAX
                   ? OK
                   : raise_bad_option(ctx, "`%s` must be a whole number, at least %d.",
                                      property->key, (int)least);
    }
}

Status property_set(Ctx *ctx, SettingList *properties, Setting property) {
    if (name_equal_ignoring_case(property.key, PROPERTY_LAST_ID) ||
        (property.value && has_prefix(property.key, PREFIX_CONSTRAINT)))
        return raise_error(ctx, E_DELTA_CANNOT_MODIFY_TABLE_PROPERTY,
                           "The property `%s` cannot be set by hand.", property.key);
    if (property.value && has_prefix(property.key, PREFIX_FEATURE)) {
        property.key =
            arena_printf(ctx->arena, PREFIX_FEATURE "%s", property.key + strlen(PREFIX_FEATURE));
        TRY(check_choice(ctx, "supported enabled", &property));
    } else if (property.value && has_prefix(property.key, "delta.")) {
        TRY(check_known(ctx, &property));
    }
    property_put(ctx->arena, properties, property.key, property.value);
    return OK;
}

Status properties_by_default(Ctx *ctx, SettingList *out) {
    static const char prefix[] = "spark.databricks.delta.properties.defaults.";
    *out = (SettingList){0};
    FOR_EACH (entry, ctx->settings->entries)
        if (has_prefix(entry->key, prefix))
            TRY(property_set(
                ctx, out,
                (Setting){arena_printf(ctx->arena, "delta.%s", entry->key + strlen(prefix)),
                          entry->value}));
    return OK;
}
