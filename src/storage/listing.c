#include "storage/listing.h"

#include "base/hash.h"

#include <fnmatch.h>

enum { MAX_ALTERNATIVES = 1 << 16 };

static const char special_characters[] = "*?[]{}\\";

bool glob_is_pattern(const char *path) { return strpbrk(path, special_characters) != NULL; }

const char *glob_escape(Arena *arena, const char *path) {
    Text pattern = {arena};
    for (; *path; path++) {
        if (strchr(special_characters, *path))
            text_push(&pattern, '\\');
        text_push(&pattern, *path);
    }
    return text_finish(&pattern);
}

// The first of `wanted` that is neither escaped nor inside braces, or NULL.
static const char *find_outer(const char *text, const char *wanted) {
    for (size_t depth = 0; *text; text++) {
        if (*text == '\\' && text[1])
            text++;
        else if (depth == 0 && strchr(wanted, *text))
            return text;
        else if (*text == '{')
            depth++;
        else if (*text == '}' && depth > 0)
            depth--;
    }
    return NULL;
}

// Spells out each choice in braces, which leaves patterns that fnmatch understands.
static Status expand_braces(Ctx *ctx, const char *pattern, NameList *out) {
    TRY(check_limits(ctx));
    const char *open = find_outer(pattern, "{");
    if (!open) {
        list_push(ctx->arena, out, pattern);
        return OK;
    }
    const char *close = find_outer(open + 1, "}");
    if (!close || out->count > MAX_ALTERNATIVES)
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, "The pattern %s has %s.",
                        pattern, close ? "too many choices" : "an unclosed brace");
    for (const char *start = open + 1; start <= close;) {
        const char *end = find_outer(start, ",}");
        const char *choice = arena_printf(ctx->arena, "%.*s%.*s%s", (int)(open - pattern), pattern,
                                          (int)(end - start), start, close + 1);
        TRY(expand_braces(ctx, choice, out));
        start = end + 1;
    }
    return OK;
}

Status glob_match(Ctx *ctx, const char *pattern, const char *name, bool *out) {
    NameList choices = {0};
    TRY(expand_braces(ctx, pattern, &choices));
    *out = false;
    FOR_EACH (choice, choices)
        *out |= fnmatch(*choice, name, 0) == 0;
    return OK;
}

// Matches the parts of `rest` beneath `place`.
static Status expand_parts(Ctx *ctx, FileInfo place, const char *rest, FileInfoList *out) {
    TRY(check_limits(ctx));
    rest += strspn(rest, "/");
    if (!*rest && place.kind != ENTRY_MISSING)
        list_push(ctx->arena, out, place);
    if (!*rest || place.kind != ENTRY_FOLDER)
        return OK;
    size_t length = strcspn(rest, "/");
    const char *part = str_copy(ctx->arena, (Str){rest, length});
    if (!glob_is_pattern(part)) {
        TRY(storage_inspect(ctx, path_join(ctx, place.path, part), &place));
        return expand_parts(ctx, place, rest + length, out);
    }
    FileInfoList entries = {0};
    TRY(storage_list(ctx, place.path, &entries));
    FOR_EACH (entry, entries)
        if (fnmatch(part, path_name(entry->path), 0) == 0)
            TRY(expand_parts(ctx, *entry, rest + length, out));
    return OK;
}

// Hadoop takes such choices for patterns of their own, so what two of them match is listed twice.
static bool has_choice_of_paths(const char *pattern) {
    for (const char *open = find_outer(pattern, "{"), *close;
         open && (close = find_outer(open + 1, "}")); open = find_outer(close + 1, "{"))
        if (memchr(open, '/', (size_t)(close - open)))
            return true;
    return false;
}

Status glob_expand(Ctx *ctx, const char *pattern, FileInfoList *out) {
    NameList choices = {0};
    FileInfoList matches = {0};
    TRY(expand_braces(ctx, pattern, &choices));
    FOR_EACH (choice, choices) {
        const char *start = *choice; // the deepest place that is spelled out
        while (glob_is_pattern(start) && !path_is_root(start))
            start = path_parent(ctx, start);
        FileInfo place;
        TRY(storage_inspect(ctx, start, &place));
        TRY(expand_parts(ctx, place, *choice + strlen(start), &matches));
    }
    Map seen = {ctx->arena};
    bool repeats = has_choice_of_paths(pattern);
    FOR_EACH (match, matches) {
        void **first = map_slot(&seen, str_of(match->path));
        if (!*first || repeats)
            list_push(ctx->arena, out, *match);
        *first = match;
    }
    return OK;
}

bool name_is_hidden(const char *name) {
    return (name[0] == '_' && !strchr(name, '=')) || name[0] == '.' ||
           str_ends_with(str_of(name), STR("._COPYING_"));
}

static bool has_hidden_part(Ctx *ctx, const char *relative) {
    for (char *rest = name_copy(ctx->arena, relative); rest;)
        if (name_is_hidden(strsep(&rest, "/")))
            return true;
    return false;
}

Status storage_list_data(Ctx *ctx, const char *folder, bool descend, FileInfoList *out) {
    TRY(check_limits(ctx));
    FileInfoList entries = {0};
    TRY((descend && storage_lists_files(folder) ? storage_list_files : storage_list)(ctx, folder,
                                                                                     &entries));
    FOR_EACH (entry, entries) {
        if (has_hidden_part(ctx, path_within(entry->path, folder)))
            continue;
        if (entry->kind == ENTRY_FILE)
            list_push(ctx->arena, out, *entry);
        else if (descend)
            TRY(storage_list_data(ctx, entry->path, true, out));
    }
    return OK;
}
