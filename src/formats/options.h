// The options of readers and writers. As in Spark, one that nobody knows is ignored.
#pragma once

#include "base/settings.h"

// A value as a C string. CSV's characters and separator may be U+0000, which they have other
// spellings for. NULL if any other value holds it.
const char *option_spell(Arena *arena, const char *key, Str value);
// The last value of a key, in any letter case, or NULL.
const char *options_get(SettingList options, const char *key);
// Reads `true` or `false`, and leaves `out` alone if the key is absent.
Status options_get_flag(Ctx *ctx, SettingList options, const char *key, bool *out);
// The same for a whole number.
Status options_get_integer(Ctx *ctx, SettingList options, const char *key, int64_t *out);
Str options_get_text(SettingList options, const char *key, const char *otherwise);
// For an option that Spark honours and we do not. It may be absent, or be one of the `harmless`
// values, which are separated by spaces and match in any letter case.
Status options_refuse(Ctx *ctx, SettingList options, const char *key, const char *harmless);
// The options, after the settings whose keys begin with `family`, with or without `spark.hadoop.`.
SettingList options_with_settings(Ctx *ctx, SettingList options, const char *family);

#define raise_bad_option(ctx, ...) raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, __VA_ARGS__)
