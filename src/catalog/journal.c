// The file is a run of strings that each end in a zero byte: the format's name, the transaction's
// id, and two paths for each move. A string that is cut off belongs to a move that was never made.
#include "catalog/journal.h"

#include "storage/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char format_name[] = "firesteel moves 1";

static const char *journal_path(Ctx *ctx, const char *warehouse) {
    return path_join(ctx, warehouse, ".firesteel-moves");
}

// Paths inside the warehouse are relative, so that it can be moved or copied.
static const char *path_stored(const char *warehouse, const char *path) {
    return path_within(path, warehouse) ? path_within(path, warehouse) : path;
}

static const char *path_restored(Ctx *ctx, const char *warehouse, const char *stored) {
    return path_is_local(stored) ? stored : path_join(ctx, warehouse, stored);
}

Status journal_write(Ctx *ctx, const char *warehouse, const char *id, SettingList moves) {
    const char *path = journal_path(ctx, warehouse);
    Setting move = moves.items[moves.count - 1];
    bool is_first = moves.count == 1;
    Text text = {ctx->arena};
    if (is_first)
        text_printf(&text, "%s%c%s%c", format_name, 0, id, 0);
    text_printf(&text, "%s%c%s%c", path_stored(warehouse, move.key), 0,
                path_stored(warehouse, move.value), 0);
    int file = open(
        path, O_WRONLY | O_CREAT | O_CLOEXEC | O_DSYNC | (is_first ? O_TRUNC : O_APPEND), 0666);
    errno = file < 0 ? errno : ENOSPC; // what a short write means
    bool is_written = file >= 0 && write(file, text.data, text.length) == (ssize_t)text.length;
    if (file >= 0)
        close(file);
    if (!is_written)
        return raise_error(ctx, E_TASK_WRITE_FAILED, "Cannot write %s: %s.", path, strerror(errno));
    return is_first ? storage_sync_folder(ctx, warehouse) : OK;
}

Status journal_read(Ctx *ctx, const char *warehouse, const char **id, SettingList *moves) {
    AUTO(File) file = {0};
    *id = NULL;
    *moves = (SettingList){0};
    if (file_open(ctx, journal_path(ctx, warehouse), &file) != OK)
        return ctx->error.condition == E_FAILED_READ_FILE__FILE_NOT_EXIST ? OK : FAILED;
    size_t size = (size_t)file.info.size;
    char *bytes = arena_reserve(ctx, ctx->arena, size + 1);
    if (!bytes)
        return FAILED;
    TRY(file_read(ctx, &file, 0, size, bytes));
    NameList strings = {0};
    for (char *at = bytes, *end; (end = memchr(at, 0, size - (size_t)(at - bytes))); at = end + 1)
        list_push(ctx->arena, &strings, at);
    if (strings.count > 0 && strcmp(strings.items[0], format_name) != 0)
        return raise_unreadable(ctx, file.info.path, "it is damaged, or from a newer release");
    *id = strings.count > 1 ? strings.items[1] : NULL;
    for (size_t i = 2; i + 1 < strings.count; i += 2)
        list_push(ctx->arena, moves,
                  (Setting){path_restored(ctx, warehouse, strings.items[i]),
                            path_restored(ctx, warehouse, strings.items[i + 1])});
    return OK;
}

Status journal_undo(Ctx *ctx, const char *warehouse, SettingList moves) {
    for (size_t i = moves.count; i-- > 0;) {
        const char *from = moves.items[i].key, *to = moves.items[i].value;
        // An empty folder may have been made in the place of one that was moved.
        if (access(to, F_OK) == 0 && (rmdir(from) == 0 || errno == ENOENT))
            TRY(storage_rename(ctx, to, from));
    }
    return storage_remove(ctx, journal_path(ctx, warehouse));
}
