#include "storage/allowed.h"

#include "base/settings.h"
#include "storage/storage.h"

#include <limits.h>
#include <stdlib.h>

// Follows the links in as much of the path as exists.
static const char *real_path(Ctx *ctx, const char *path) {
    char real[PATH_MAX];
    const char *existing = path;
    while (!realpath(existing, real)) {
        if (path_is_root(existing) || !strchr(existing, '/'))
            return path;
        existing = path_parent(ctx, existing);
    }
    return path_join(ctx, name_copy(ctx->arena, real), path_within(path, existing));
}

// A server takes dots in a URL's path, escaped or not, as a way out of the folder.
static bool url_may_climb(const char *rest) {
    return strstr(rest, "..") || strcasestr(rest, "%2e") || strchr(rest, '\\');
}

static bool entry_allows(Ctx *ctx, Str entry, const char *place) {
    while (entry.length > 1 && entry.data[entry.length - 1] == '/')
        entry.length--;
    if (entry.length == 0)
        return false;
    if (*place == '/')
        return *entry.data == '/' &&
               path_within(place, real_path(ctx, str_copy(ctx->arena, entry)));
    if (!str_starts_with(str_of(place), entry))
        return false;
    const char *rest = place + entry.length;
    return (!*rest || *rest == '/' || *rest == '?') && !url_may_climb(rest);
}

Status allowed_check(Ctx *ctx, const char *place) {
    const char *list = ctx->settings ? settings_get(ctx->settings, "firesteel.allowedPaths") : NULL;
    if (!list)
        return OK;
    const char *real = *place == '/' ? real_path(ctx, place) : place;
    const char *warehouse = settings_explicit(ctx->settings, "spark.sql.warehouse.dir");
    if (warehouse && entry_allows(ctx, str_of(warehouse), real))
        return OK;
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (entry_allows(ctx, (Str){list, length}, real))
            return OK;
    }
    return raise_error(ctx, E_FORBIDDEN_OPERATION,
                       "%.*s is not among this server's firesteel.allowedPaths.",
                       (int)strcspn(place, "?"), place);
}
