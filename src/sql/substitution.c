#include "sql/substitution.h"

#include "base/settings.h"

#include <stdlib.h>

// Values may hold references too, so this bounds both a cycle and how much a value can grow.
enum { MAX_NESTING = 16 };

// NULL leaves the reference as it is. A setting that is not there is empty, as in Spark.
static const char *variable_value(Ctx *ctx, const char *reference) {
    static const char *const prefixes[] = {"hivevar:", "hiveconf:", "spark:", "sparkconf:"};
    if (str_starts_with(str_of(reference), STR("env:")))
        return getenv(reference + strlen("env:"));
    const char *key = strchr(reference, ':') ? NULL : reference;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts_with(str_of(reference), str_of(prefixes[i])))
            key = reference + strlen(prefixes[i]);
    if (!key)
        return NULL;
    const char *value = settings_get(ctx->settings, key);
    return value ? value : "";
}

static Status substitute(Ctx *ctx, const char *text, size_t nesting, Text *out) {
    TRY(check_limits(ctx));
    if (nesting > MAX_NESTING)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The value of a ${variable} refers back to itself.");
    for (const char *open; (open = strstr(text, "${"));) {
        Str reference = {open + 2, strcspn(open + 2, "} \t\r\n")};
        const char *close = reference.data + reference.length;
        bool is_whole = *close == '}' && reference.length > 0;
        const char *value = is_whole ? variable_value(ctx, str_copy(ctx->arena, reference)) : NULL;
        text_append(out, (Str){text, (size_t)((value ? open : close) - text)});
        if (value)
            TRY(substitute(ctx, value, nesting + 1, out));
        text = value ? close + 1 : close;
    }
    text_add(out, text);
    return OK;
}

Status sql_substitute_variables(Ctx *ctx, const char *text, const char **out) {
    *out = text;
    if (!strstr(text, "${") || !setting_flag(ctx, "spark.sql.variable.substitute"))
        return OK;
    Text substituted = {ctx->arena};
    TRY(substitute(ctx, text, 0, &substituted));
    *out = text_finish(&substituted);
    return OK;
}
