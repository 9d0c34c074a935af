// SET, RESET and SET TIME ZONE.
#include "base/secrets.h"
#include "session/commands/command.h"
#include "sql/parser.h"
#include "types/datetime/time_zone.h"

static const char time_zone_key[] = "spark.sql.session.timeZone";

static bool looks_secret(Arena *arena, const char *text) {
    return text_names_secret(text) || strstr(name_lower(arena, text), "url");
}

static const char *redacted(Ctx *ctx, Setting pair) {
    bool hidden = looks_secret(ctx->arena, pair.key) || looks_secret(ctx->arena, pair.value);
    return hidden ? REDACTED : pair.value;
}

SettingList pairs_shown(Ctx *ctx, SettingList pairs) {
    pairs = pairs_sorted(ctx->arena, pairs);
    FOR_EACH (pair, pairs)
        pair->value = redacted(ctx, *pair);
    return pairs;
}

static const char *shown_value(Ctx *ctx, const char *key) {
    const char *value = settings_get(ctx->settings, key);
    return value ? redacted(ctx, (Setting){key, value}) : "<undefined>";
}

static void add_key_and_value(Command *command) {
    command_add_column(command, "key", &type_string, false);
    command_add_column(command, "value", &type_string, false);
}

static NameList keys_that_are_set(Ctx *ctx) {
    NameList keys = LIST_OF(ctx->arena, NameList, time_zone_key);
    FOR_EACH (entry, ctx->settings->entries)
        if (strcmp(entry->key, time_zone_key) != 0)
            list_push(ctx->arena, &keys, entry->key);
    return names_sorted(keys);
}

static Status set_and_show(Command *command, const char *key, const char *value) {
    Str variable = STR("hivevar:");
    size_t prefix = str_starts_with(str_of(key), variable) ? variable.length : 0;
    TRY(query_set_setting(command->query, key + prefix, value));
    add_key_and_value(command);
    // Spark repeats any value here, but a shell's output often ends in a log.
    bool is_credential =
        (strstr(key, "fs.s3a.") || strstr(key, ".catalog.")) && text_names_secret(key);
    ADD_ROW(command, key, is_credential ? REDACTED : value);
    return OK;
}

static Status set_key(Command *command, Setting setting) {
    Ctx *ctx = command->ctx;

    NameList parts;
    const char *variable =
        sql_parse_name(ctx, setting.key, &parts) == OK ? variable_name_of(ctx, parts) : NULL;
    if (variable && temporary_find(ctx, command->query->session->variables, variable))
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNSUPPORTED_FEATURE__SET_VARIABLE_USING_SET,
                        "`%s` is a variable. Use SET VARIABLE.", variable);
    return set_and_show(command, setting.key, setting.value);
}

Status command_set(Command *command) {
    Ctx *ctx = command->ctx;
    Setting setting = command->asked->setting;
    if (setting.value)
        return set_key(command, setting);
    NameList keys =
        setting.key ? LIST_OF(ctx->arena, NameList, setting.key) : keys_that_are_set(ctx);
    add_key_and_value(command);
    FOR_EACH (key, keys)
        ADD_ROW(command, *key, shown_value(ctx, *key));
    return OK;
}

Status command_show_settings(Command *command) {
    NameList keys = setting_keys(command->ctx->arena);
    add_key_and_value(command);
    command_add_column(command, "meaning", &type_string, false);
    command_add_column(command, "Since version", &type_string, false);
    FOR_EACH (key, keys)
        ADD_ROW(command, *key, shown_value(command->ctx, *key), "", "");
    return OK;
}

Status command_reset(Command *command) {
    Query *query = command->query;
    const char *key = command->asked->setting.key;
    if (!key) {
        session_reset_settings(query->session);
        return OK;
    }
    TRY(query_unset_setting(query, key));
    const char *initial = settings_explicit(query->session->engine->settings, key);
    return initial ? query_set_setting(query, key, initial) : OK;
}

static Status zone_of_interval(Ctx *ctx, const Vector *interval, Origin origin, const char **out) {
    enum { MOST_SECONDS = 18 * 3600 };
    int64_t micros = INT64_MAX;
    if (interval->type->kind == TYPE_DAY_TIME) {
        micros = (int64_t)vector_integer(interval, 0);
    } else if (interval->type->kind == TYPE_INTERVAL) {
        const Interval *parts = interval->data;
        micros = parts->months == 0 && parts->days == 0 ? parts->microseconds : micros;
    }
    int64_t seconds = micros / MICROS_PER_SECOND;
    if (micros % MICROS_PER_SECOND != 0 || seconds < -MOST_SECONDS || seconds > MOST_SECONDS)
        return raise_at(ctx, origin, E_INVALID_INTERVAL_FORMAT__TIMEZONE_INTERVAL_OUT_OF_RANGE,
                        "A time zone's offset must be whole seconds, from -18 to +18 hours.");
    Text zone = {ctx->arena};
    text_add_zone_offset(&zone, (int32_t)seconds);
    *out = seconds == 0 ? "Z" : text_finish(&zone);
    return OK;
}

Status command_set_time_zone(Command *command) {
    Ctx *ctx = command->ctx;
    const char *zone = ctx->settings->machine_time_zone;
    FOR_EACH (expr, command->spec->exprs) {
        const Vector *value;
        TRY(command_evaluate(command, *expr, &value));
        if (value->type->kind == TYPE_STRING && vector_is_valid(value, 0))
            zone = str_copy(ctx->arena, vector_string(value, 0));
        else
            TRY(zone_of_interval(ctx, value, (*expr)->origin, &zone));
    }
    return set_and_show(command, time_zone_key, zone);
}
