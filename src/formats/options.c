#include "formats/options.h"

#include "types/number_text.h"

const char *option_spell(Arena *arena, const char *key, Str value) {
    const char *copy = str_copy(arena, value);
    if (strlen(copy) == value.length)
        return copy;
    if (value.length > 1)
        return NULL;
    if (words_include("quote escape charToEscapeQuoteEscaping comment", str_of(key)))
        return "";
    return words_include("sep delimiter", str_of(key)) ? "\\u0000" : NULL;
}

const char *options_get(SettingList options, const char *key) {
    const char *value = NULL;
    FOR_EACH (option, options)
        if (name_equal_ignoring_case(option->key, key))
            value = option->value;
    return value;
}

Status options_get_flag(Ctx *ctx, SettingList options, const char *key, bool *out) {
    const char *value = options_get(options, key);
    if (value && !boolean_parse_strictly(str_of(value), out))
        return raise_bad_option(ctx, "The option `%s` must be true or false, not '%s'.", key,
                                value);
    return OK;
}

Status options_get_integer(Ctx *ctx, SettingList options, const char *key, int64_t *out) {
    const char *value = options_get(options, key);
    if (value && !integer_parse(str_of(value), out))
        return raise_bad_option(ctx, "The option `%s` must be a whole number, not '%s'.", key,
                                value);
    return OK;
}

Str options_get_text(SettingList options, const char *key, const char *otherwise) {
    const char *value = options_get(options, key);
    return str_of(value ? value : otherwise);
}

Status options_refuse(Ctx *ctx, SettingList options, const char *key, const char *harmless) {
    const char *value = options_get(options, key);
    if (!value || words_include(harmless, str_of(value)))
        return OK;
    return raise_not_built(ctx, "The value '%s' of the option `%s`", value, key);
}

SettingList options_with_settings(Ctx *ctx, SettingList options, const char *family) {
    static const char *const prefixes[] = {"spark.hadoop.", ""};
    SettingList all = {0};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        FOR_EACH (setting, ctx->settings->entries)
            if (name_starts_with(setting->key, prefixes[i]) &&
                name_starts_with(setting->key + length, family))
                list_push(ctx->arena, &all, (Setting){setting->key + length, setting->value});
    }
    list_extend(ctx->arena, &all, options);
    return all;
}
