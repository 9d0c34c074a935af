#include "formats/options.h"

#include "types/number_text.h"

const char *options_get(SettingList options, const char *key) {
    const char *value = NULL;
    FOR_EACH (option, options)
        if (name_equal_ignoring_case(option->key, key))
            value = option->value;
    return value;
}

Status options_get_flag(Ctx *ctx, SettingList options, const char *key, bool *out) {
    const char *value = options_get(options, key);
    if (!value)
        return OK;
    *out = name_equal_ignoring_case(value, "true");
    if (!*out && !name_equal_ignoring_case(value, "false"))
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
    if (!value)
        return OK;
    for (size_t length; *harmless; harmless += length + (harmless[length] == ' ')) {
        length = strcspn(harmless, " ");
        if (str_equal_ignoring_case((Str){harmless, length}, str_of(value)))
            return OK;
    }
    return raise_not_built(ctx, "The value '%s' of the option `%s`", value, key);
}
