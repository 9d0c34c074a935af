#include "storage/s3/granted.h"

#include "storage/storage.h"

#define BUCKET_PREFIX "fs.s3a.bucket."

Status bucket_grant(Ctx *ctx, const char *path, SettingList values) {
    if (values.count == 0 || path_is_local(path) || path_is_web(path))
        return OK;
    const char *bucket = strstr(path, "://") + strlen("://");
    Settings *settings = settings_copy(ctx->arena, ctx->settings);
    FOR_EACH (value, values)
        TRY(settings_set(ctx, ctx->arena, settings,
                         arena_printf(ctx->arena, BUCKET_PREFIX "%.*s.%s",
                                      (int)strcspn(bucket, "/"), bucket, value->key),
                         value->value));
    ctx->settings = settings;
    return OK;
}

void settings_restore(Ctx *ctx, const Settings *earlier) {
    SettingList entries = ctx->settings->entries;
    Settings *kept = NULL;
    FOR_EACH (entry, entries) {
        if (!name_starts_with(entry->key, BUCKET_PREFIX))
            continue;
        kept = kept ? kept : settings_copy(ctx->arena, earlier);
        settings_unset(kept, entry->key);
        list_push(ctx->arena, &kept->entries, *entry);
    }
    ctx->settings = kept ? kept : earlier;
}
