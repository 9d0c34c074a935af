// The text of a view or a function, with what decides its meaning.
#include "session/tables/tables.h"

const char *view_schema_mode(const Ctx *ctx, const Table *view) {
    if (setting_flag(ctx, "spark.sql.legacy.viewSchemaBindingMode"))
        return view->schema_mode;
    return setting_flag(ctx, "spark.sql.legacy.viewSchemaCompensation") ? "COMPENSATION"
                                                                        : "BINDING";
}

// The rest say how to run a query and not what it means, and stay with whoever runs it.
static bool setting_is_captured(const char *key) {
    static const char *const exceptions[] = {"adaptive.",  "codegen.", "execution.",
                                             "optimizer.", "shuffle.", "view."};
    static const char prefix[] = "spark.sql.";
    if (!name_starts_with(key, "spark.sql.") || !setting_is_known(key) || setting_is_static(key))
        return false;
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (str_starts_with(str_of(key + strlen(prefix)), str_of(exceptions[i])))
            return false;
    return true;
}

StoredSql stored_sql_new(Query *query, const char *text) {
    Ctx *ctx = &query->ctx;
    StoredSql sql = {.text = text, .database = query->environment.database};
    FOR_EACH (entry, ctx->settings->entries)
        if (setting_is_captured(entry->key))
            list_push(ctx->arena, &sql.settings, *entry);
    pairs_set(ctx->arena, &sql.settings, "spark.sql.session.timeZone", ctx->settings->time_zone);
    pairs_set(ctx->arena, &sql.settings, "spark.sql.ansi.enabled",
              ctx->settings->ansi ? "true" : "false");
    return sql;
}

Status stored_sql_settings(Ctx *ctx, const StoredSql *sql, const Settings **out) {
    *out = ctx->settings;
    if (setting_flag(ctx, "spark.sql.legacy.useCurrentConfigsForView"))
        return OK;
    Settings *settings = settings_copy(ctx->arena, ctx->settings);
    FOR_EACH (entry, ctx->settings->entries)
        if (setting_is_captured(entry->key))
            settings_unset(settings, entry->key);
    FOR_EACH (entry, sql->settings)
        TRY(settings_set_checked(ctx, ctx->arena, settings, *entry));
    *out = settings;
    return OK;
}
