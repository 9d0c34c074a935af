#include "base/settings.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum { FLAG, INTEGER, COUNT, BYTES, DURATION, TEXT, CHOICE } ValueType;
typedef enum { ENGINE, CLIENT, HINT, FIXED, STATIC, CLUSTER } Use;

typedef struct {
    Str key;
    const char *fallback;
    Use use;
    ValueType type;
    const char *const *choices;
} Definition;

static const Definition definitions[] = {
#define ONE_OF(...)                                                                                \
    CHOICE, (const char *const[]) { __VA_ARGS__, NULL }
#define SETTING(key, fallback, type, use) {{key, sizeof(key) - 1}, fallback, use, type},
#include "base/settings.def"
};

static const char time_zone_key[] = "spark.sql.session.timeZone";

static const Definition *definition_find(const char *key) {
    Str wanted = str_of(key);
    for (size_t i = 0; i < COUNT_OF(definitions); i++)
        if (str_equal(definitions[i].key, wanted))
            return &definitions[i];
    return NULL;
}

// ---- Values

static bool spells(const char *value, const char *word) {
    return str_equal_ignoring_case(str_trim(str_of(value)), str_of(word));
}

// Reads a leading integer, and leaves what follows it in `unit`.
static bool parse_quantity(const char *text, int64_t *out, Str *unit) {
    Str rest = str_trim(str_of(text));
    bool negative = str_starts_with(rest, STR("-"));
    size_t first = negative || str_starts_with(rest, STR("+")), end = first;
    int64_t value = 0;
    for (; end < rest.length && ascii_is_digit(rest.data[end]); end++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, rest.data[end] - '0', &value))
            return false;
    *out = negative ? -value : value;
    *unit = str_from(rest, end);
    return end > first;
}

bool parse_byte_size(const char *text, int64_t *out) {
    static const char prefixes[] = "kmgtp";
    Str unit;
    if (!parse_quantity(text, out, &unit))
        return false;
    if (unit.length > 0 && ascii_lower(unit.data[unit.length - 1]) == 'b')
        unit.length--;
    if (unit.length == 0)
        return true;
    const char *prefix = unit.length == 1 ? strchr(prefixes, ascii_lower(unit.data[0])) : NULL;
    return prefix && !__builtin_mul_overflow(*out, INT64_C(1) << 10 * (prefix - prefixes + 1), out);
}

bool parse_duration(const char *text, int64_t *out) {
    static const struct {
        const char *name;
        int64_t milliseconds;
    } units[] = {{"", 1},        {"ms", 1},      {"s", 1000},    {"m", 60000},
                 {"min", 60000}, {"h", 3600000}, {"d", 86400000}};
    Str unit;
    if (!parse_quantity(text, out, &unit))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (str_equal_ignoring_case(unit, str_of(units[i].name)))
            return !__builtin_mul_overflow(*out, units[i].milliseconds, out);
    return false;
}

static const char *choice_find(const Definition *definition, const char *value) {
    for (const char *const *choice = definition->choices; *choice; choice++)
        if (spells(value, *choice))
            return *choice;
    return NULL;
}

static Status raise_invalid(Ctx *ctx, Condition condition, const Definition *definition,
                            const char *value, const char *expected) {
    return raise_error(ctx, condition, "The setting \"%s\" must be %s, not '%s'.",
                       definition->key.data, expected, value);
}

static Status raise_unknown_choice(Ctx *ctx, const Definition *definition, const char *value) {
    Text expected = {ctx->arena};
    for (const char *const *choice = definition->choices; *choice; choice++)
        text_printf(&expected, "%s%s", choice == definition->choices ? "one of " : ", ", *choice);
    return raise_invalid(ctx, E_INVALID_CONF_VALUE__OUT_OF_RANGE_OF_OPTIONS, definition, value,
                         text_finish(&expected));
}

static Status check_type(Ctx *ctx, const Definition *definition, const char *value) {
    const Condition mismatch = E_INVALID_CONF_VALUE__TYPE_MISMATCH;
    int64_t number;
    Str unit;
    switch (definition->type) {
    case FLAG:
        if (!spells(value, "true") && !spells(value, "false"))
            return raise_invalid(ctx, mismatch, definition, value, "true or false");
        break;
    case INTEGER:
    case COUNT:
        if (!parse_quantity(value, &number, &unit) || unit.length > 0)
            return raise_invalid(ctx, mismatch, definition, value, "an integer");
        if (definition->type == COUNT && (number <= 0 || number > INT32_MAX))
            return raise_invalid(ctx, E_INVALID_CONF_VALUE__REQUIREMENT, definition, value,
                                 "from 1 to 2147483647");
        break;
    case BYTES:
        if (!parse_byte_size(value, &number))
            return raise_invalid(ctx, mismatch, definition, value, "a size such as 64m");
        break;
    case DURATION:
        if (!parse_duration(value, &number))
            return raise_invalid(ctx, mismatch, definition, value, "a time such as 500ms or 2s");
        break;
    case CHOICE:
        if (!choice_find(definition, value))
            return raise_unknown_choice(ctx, definition, value);
        break;
    case TEXT: break;
    }
    return OK;
}

static Status check_value(Ctx *ctx, const Definition *definition, const char *value) {
    TRY(check_type(ctx, definition, value));
    if (definition->use != FIXED)
        return OK;
    const char *fallback = definition->fallback;
    if (fallback && (definition->type == TEXT ? !strcmp(value, fallback) : spells(value, fallback)))
        return OK;
    return raise_not_built(ctx, "Setting \"%s\" to '%s'", definition->key.data, value);
}

// ---- The machine's time zone, looked for where the JVM looks

static const char *zone_from_path(const char *path) {
    static const char folder[] = "zoneinfo/";
    const char *found = strstr(path, folder);
    return found ? found + strlen(folder) : NULL;
}

static const char *machine_time_zone(Arena *arena) {
    const char *variable = getenv("TZ");
    if (variable && *variable == ':')
        variable++;
    if (variable && *variable && *variable != '/')
        return name_copy(arena, variable);

    char text[PATH_MAX] = "";
    const char *path = variable && *variable ? variable : "/etc/localtime";
    const char *zone = zone_from_path(path);
    if (!zone && readlink(path, text, sizeof text - 1) > 0)
        zone = zone_from_path(text);
    FILE *file = zone ? NULL : fopen("/etc/timezone", "re");
    if (file) {
        zone = fgets(text, sizeof text, file);
        fclose(file);
    }
    Str name = str_trim(str_of(zone ? zone : ""));
    return name.length > 0 ? str_copy(arena, name) : "UTC";
}

// ---- A session's settings

static void settings_refresh(Settings *settings) {
    const char *zone = settings_explicit(settings, time_zone_key);
    settings->time_zone = zone ? zone : settings->machine_time_zone;
    settings->ansi = spells(settings_get(settings, "spark.sql.ansi.enabled"), "true");
    settings->case_sensitive = spells(settings_get(settings, "spark.sql.caseSensitive"), "true");
}

Settings *settings_new(Arena *arena) {
    Settings *settings = NEW(arena, Settings, .machine_time_zone = machine_time_zone(arena));
    settings_refresh(settings);
    return settings;
}

Settings *settings_copy(Arena *arena, const Settings *settings) {
    Settings *copy =
        NEW(arena, Settings, .machine_time_zone = name_copy(arena, settings->machine_time_zone));
    FOR_EACH (entry, settings->entries)
        list_push(arena, &copy->entries,
                  (Setting){name_copy(arena, entry->key), name_copy(arena, entry->value)});
    settings_refresh(copy);
    return copy;
}

static Setting *entry_find(const Settings *settings, const char *key) {
    FOR_EACH (entry, settings->entries)
        if (strcmp(entry->key, key) == 0)
            return entry;
    return NULL;
}

Status settings_set(Ctx *ctx, Arena *arena, Settings *settings, const char *key,
                    const char *value) {
    const Definition *definition = definition_find(key);
    if (definition)
        TRY(check_value(ctx, definition, value));
    Setting *entry = entry_find(settings, key);
    if (entry)
        entry->value = name_copy(arena, value);
    else
        list_push(arena, &settings->entries,
                  (Setting){name_copy(arena, key), name_copy(arena, value)});
    settings_refresh(settings);
    return OK;
}

void settings_unset(Settings *settings, const char *key) {
    Setting *entry = entry_find(settings, key);
    if (!entry)
        return;
    *entry = settings->entries.items[--settings->entries.count];
    settings_refresh(settings);
}

const char *settings_explicit(const Settings *settings, const char *key) {
    const Setting *entry = entry_find(settings, key);
    return entry ? entry->value : NULL;
}

const char *settings_get(const Settings *settings, const char *key) {
    const char *value = settings_explicit(settings, key);
    if (value)
        return value;
    if (strcmp(key, time_zone_key) == 0)
        return settings->time_zone;
    const Definition *definition = definition_find(key);
    return definition ? definition->fallback : NULL;
}

// ---- Known keys

const char *setting_text(const Ctx *ctx, const char *key) {
    const Definition *definition = definition_find(key);
    const char *value = settings_get(ctx->settings, key);
    bool is_choice = value && definition && definition->type == CHOICE;
    return is_choice ? choice_find(definition, value) : value;
}

bool setting_flag(const Ctx *ctx, const char *key) {
    const char *value = settings_get(ctx->settings, key);
    return value && spells(value, "true");
}

int64_t setting_integer(const Ctx *ctx, const char *key) {
    const char *value = settings_get(ctx->settings, key);
    const Definition *definition = definition_find(key);
    bool is_duration = definition && definition->type == DURATION;
    int64_t number;
    return value && (is_duration ? parse_duration : parse_byte_size)(value, &number) ? number : 0;
}

bool setting_is_known(const char *key) { return definition_find(key) != NULL; }

bool setting_is_static(const char *key) {
    const Definition *definition = definition_find(key);
    return definition && (definition->use == STATIC || definition->use == CLUSTER);
}

Status setting_check_modifiable(Ctx *ctx, const char *key) {
    if (!setting_is_static(key))
        return OK;
    bool is_sql = definition_find(key)->use == STATIC;
    return raise_as(ctx, EXCEPTION_ANALYSIS,
                    is_sql ? E_CANNOT_MODIFY_STATIC_CONFIG : E_CANNOT_MODIFY_CONFIG,
                    "The setting \"%s\" can only be given when the engine starts.", key);
}

NameList setting_keys(Arena *arena) {
    NameList keys = {0};
    for (size_t i = 0; i < COUNT_OF(definitions); i++)
        list_push(arena, &keys, definitions[i].key.data);
    return keys;
}
