#include "sources/files/log.h"

#include "base/url.h"
#include "encoding/json.h"
#include "storage/whole_files.h"
#include "types/number_text.h"

#include <inttypes.h>

#define VERSION "v1"

enum { COMPACT_INTERVAL = 10, KEPT_BATCHES = 100 };

typedef struct {
    FileInfo file;
    int64_t batch;
    bool is_compact;
} LogFile;

typedef struct {
    const char *folder;
    LIST(LogFile) files;
    int64_t latest, compacted; // or -1
} Log;

Status file_log_exists(Ctx *ctx, const char *folder, bool *out) {
    FileInfo found;
    TRY(storage_inspect(ctx, path_join(ctx, folder, FILE_LOG_FOLDER), &found));
    *out = found.kind == ENTRY_FOLDER;
    return OK;
}

static Status list_log(Ctx *ctx, const char *folder, Log *out) {
    *out = (Log){path_join(ctx, folder, FILE_LOG_FOLDER), .latest = -1, .compacted = -1};
    FileInfoList entries = {0};
    TRY(storage_list_if_any(ctx, out->folder, &entries));
    FOR_EACH (entry, entries) {
        const char *name = path_name(entry->path);
        size_t digits = strspn(name, "0123456789");
        LogFile file = {*entry, .is_compact = strcmp(name + digits, ".compact") == 0};
        if ((name[digits] && !file.is_compact) || digits > 18 ||
            !integer_parse((Str){name, digits}, &file.batch))
            continue;
        list_push(ctx->arena, &out->files, file);
        out->latest = MAX(out->latest, file.batch);
        if (file.is_compact)
            out->compacted = MAX(out->compacted, file.batch);
    }
    return OK;
}

Status file_log_latest(Ctx *ctx, const char *folder, int64_t *batch) {
    Log log;
    TRY(list_log(ctx, folder, &log));
    *batch = log.latest;
    return OK;
}

// Appends the entries of all batches, each after a line break. A listing may miss a file that is
// made while it runs, so they are found by name.
static Status read_entries(Ctx *ctx, const Log *log, Text *out) {
    for (int64_t batch = MAX(log->compacted, 0); batch <= log->latest; batch++) {
        FileInfo file;
        Str text;
        const char *path = arena_printf(ctx->arena, "%s/%" PRId64, log->folder, batch);
        TRY(storage_inspect(ctx, path, &file));
        if (file.kind != ENTRY_FILE || batch == log->compacted)
            TRY(storage_inspect(ctx, arena_printf(ctx->arena, "%s.compact", path), &file));
        if (file.kind != ENTRY_FILE)
            return raise_unreadable(ctx, path, "the log of the folder's files lacks it");
        TRY(storage_read_whole(ctx, &file, &text));
        if (!str_equal(text, STR(VERSION)) && !str_starts_with(text, STR(VERSION "\n")))
            return raise_unreadable(ctx, file.path, "it is not a log of version 1");
        if (str_ends_with(str_of(file.path), STR(".compact")))
            out->length = 0;
        text.length -= str_ends_with(text, STR("\n"));
        text_append(out, str_slice(text, STR(VERSION).length, text.length));
        TRY(check_limits(ctx));
    }
    return OK;
}

// ---- Reading

// If the folder was moved or copied, the file is where its partition folders put it in the new one.
static const char *path_under(Ctx *ctx, const char *folder, const char *path) {
    const char *start = path_name(path);
    while (start > path) {
        const char *before = memrchr(path, '/', (size_t)(start - 1 - path));
        if (!before || !memchr(before, '=', (size_t)(start - before)))
            break;
        start = before + 1;
    }
    const char *own = strstr(path, folder + path_root_length(folder));
    own = own ? path_within(own, folder + path_root_length(folder)) : NULL;
    return path_join(ctx, folder, own && own >= start ? own : start);
}

static Status parse_entry(Ctx *ctx, const char *folder, Str line, FileInfoList *out) {
    const Json *entry;
    FileInfo file = {.kind = ENTRY_FILE, .version = FILE_NEVER_CHANGES};
    bool is_json = json_parse(ctx, ctx->arena, line, &entry) == OK;
    const Json *path = is_json ? json_member(entry, "path") : NULL;
    const Json *size = is_json ? json_member(entry, "size") : NULL;
    const Json *time = is_json ? json_member(entry, "modificationTime") : NULL;
    if (!json_is(path, JSON_STRING) || !size || !integer_parse(size->text, &file.size) ||
        file.size < 0 || !time || !integer_parse(time->text, &file.modified) ||
        __builtin_mul_overflow(file.modified, 1000000, &file.modified))
        return raise_unreadable(ctx, path_join(ctx, folder, FILE_LOG_FOLDER),
                                "an entry is damaged");
    const Json *action = json_member(entry, "action");
    if (action && !str_equal(action->text, STR("add")))
        return OK;
    TRY(path_resolve(ctx, path_under(ctx, folder, url_decode_path(ctx->arena, path->text)),
                     &file.path));
    list_push(ctx->arena, out, file);
    return check_limits(ctx);
}

Status file_log_read(Ctx *ctx, const char *folder, FileInfoList *out) {
    Log log;
    Text entries = {ctx->arena};
    TRY(list_log(ctx, folder, &log));
    TRY(read_entries(ctx, &log, &entries));
    for (Str rest = text_str(&entries); rest.length > 0;) {
        const char *end = memchr(rest.data + 1, '\n', rest.length - 1);
        size_t length = end ? (size_t)(end - rest.data) : rest.length;
        TRY(parse_entry(ctx, folder, str_slice(rest, 1, length), out));
        rest = str_slice(rest, length, rest.length);
    }
    return OK;
}

// ---- Writing

static void add_entry(Ctx *ctx, Text *out, const FileInfo *file) {
    text_printf(out, "\n{\"path\":\"%s", path_is_local(file->path) ? "file://" : "");
    url_encode(out, file->path, "/:=");
    text_printf(out,
                "\",\"size\":%" PRId64 ",\"isDir\":false,\"modificationTime\":%" PRId64
                ",\"blockReplication\":1,\"blockSize\":33554432,\"action\":\"add\"}",
                file->size, ctx->started_at / 1000);
}

static Status remove_old_files(Ctx *ctx, const Log *log, int64_t batch) {
    FileInfoList old = {0};
    FOR_EACH (file, log->files)
        if (file->batch < batch - KEPT_BATCHES)
            list_push(ctx->arena, &old, file->file);
    return old.count > 0 ? storage_remove_files(ctx, old) : OK;
}

Status file_log_add(Ctx *ctx, const char *folder, int64_t batch, FileInfoList files) {
    bool compacts = (batch + 1) % COMPACT_INTERVAL == 0, was_made;
    Log log = {0};
    Text entries = {ctx->arena}, text = {ctx->arena};
    if (compacts) {
        TRY(list_log(ctx, folder, &log));
        TRY(read_entries(ctx, &log, &entries));
    }
    text_add(&text, VERSION);
    text_append(&text, text_str(&entries));
    FOR_EACH (file, files)
        add_entry(ctx, &text, file);
    const char *path = arena_printf(ctx->arena, "%s/" FILE_LOG_FOLDER "/%" PRId64 "%s", folder,
                                    batch, compacts ? ".compact" : "");
    TRY(storage_put_new(ctx, path, text_str(&text), &was_made));
    if (!was_made)
        return raise_error(ctx, E_CONCURRENT_STREAM_LOG_UPDATE,
                           "Another query has written %s. Two queries cannot share a folder.",
                           path);
    return remove_old_files(ctx, &log, batch);
}
