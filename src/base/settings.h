// A session's settings. Known keys, with their types and defaults, are listed in settings.def.
#pragma once

#include "base/context.h"

typedef struct {
    const char *key, *value;
} Setting;

typedef LIST(Setting) SettingList;

struct Settings {
    SettingList entries; // the keys that were set
    // What planning reads all the time, kept in step with the entries.
    bool ansi;
    bool case_sensitive;
    const char *time_zone;
    const char *machine_time_zone; // the default
};

Settings *settings_new(Arena *arena);
Settings *settings_copy(Arena *arena, const Settings *settings);
// Checks the value of a known key against its type, and refuses one that the engine would not
// honour. Any other key may hold anything.
Status settings_set(Ctx *ctx, Arena *arena, Settings *settings, const char *key, const char *value);
void settings_unset(Settings *settings, const char *key);
const char *settings_explicit(const Settings *settings, const char *key); // NULL if not set
const char *settings_get(const Settings *settings, const char *key);      // else default, or NULL

// For keys in settings.def. These search, so read them when planning and not for each row.
const char *setting_text(const Ctx *ctx, const char *key); // a choice is spelled as it is listed
bool setting_flag(const Ctx *ctx, const char *key);
int64_t setting_integer(const Ctx *ctx, const char *key); // sizes in bytes; 0 if it has no value

bool setting_is_known(const char *key);
bool setting_is_static(const char *key); // only the server's command line may set it
Status setting_check_modifiable(Ctx *ctx, const char *key); // fails for a static key
NameList setting_keys(Arena *arena);                        // the known ones
// Whether two names of columns are one, as spark.sql.caseSensitive has it.
static inline bool settings_same_name(const Settings *settings, const char *a, const char *b) {
    return settings->case_sensitive ? strcmp(a, b) == 0 : name_equal_ignoring_case(a, b);
}

// Reads a count of bytes with an optional unit: 512, 64k, 4g, 10MB.
bool parse_byte_size(const char *text, int64_t *out);
// Reads a time such as 500ms or 7d, in milliseconds, which a bare number counts too.
bool parse_duration(const char *text, int64_t *out);
