// Lists the databases, the tables and the settings.
#include "session/clients/clients.h"

#include "session/commands/targets.h"
#include "types/utf8.h"

#include <stdlib.h>

// After a mismatch only the last % takes more, so the time is never more than quadratic.
bool listing_matches(const char *pattern, const char *name) {
    const char *after_wildcard = NULL, *retry = NULL;
    while (pattern && *name) {
        bool is_escaped = pattern[0] == '\\' && pattern[1];
        if (*pattern == '%') {
            after_wildcard = ++pattern;
            retry = name;
        } else if (*pattern == '_') {
            pattern++;
            while (utf8_is_continuation(*++name))
                continue;
        } else if (ascii_lower(pattern[is_escaped]) == ascii_lower(*name)) {
            pattern += 1 + is_escaped;
            name++;
        } else if (after_wildcard) {
            pattern = after_wildcard;
            name = ++retry;
        } else {
            return false;
        }
    }
    return !pattern || pattern[strspn(pattern, "%")] == '\0';
}

NameList listed_kinds(Arena *arena) {
    return LIST_OF(arena, NameList, "SYSTEM TABLE", "TABLE", "TEMPORARY VIEW", "VIEW");
}

const char *query_current_database(const Query *query) { return query->environment.database; }

SettingList query_list_settings(Query *query) {
    return pairs_shown(&query->ctx, query->ctx.settings->entries);
}

Status query_list_databases(Query *query, const char *pattern, NameList *out) {
    Ctx *ctx = &query->ctx;
    NameList names;
    TRY(database_names(ctx, query_catalog(query), &names));
    if (names_find(ctx, names, SYSTEM_DATABASE) < 0)
        list_push(ctx->arena, &names, SYSTEM_DATABASE);
    if (temporary_names(ctx, query->session->engine->global_views).count > 0)
        list_push(ctx->arena, &names, global_database(ctx));
    *out = (NameList){0};
    FOR_EACH (name, names)
        if (listing_matches(pattern, *name))
            list_push(ctx->arena, out, *name);
    names_sorted(*out);
    return OK;
}

static void list_table(Ctx *ctx, const Table *table, const char *kind, const char *pattern,
                       ListedTableList *out) {
    if (listing_matches(pattern, table->name.name))
        list_push(ctx->arena, out, {table->name.name, kind, schema_as_read(ctx, table->schema)});
}

static void list_views(Ctx *ctx, TemporarySet *views, const char *pattern, ListedTableList *out) {
    NameList names = views ? temporary_names(ctx, views) : (NameList){0};
    FOR_EACH (name, names) {
        const TempView *view = temporary_find(ctx, views, *name);
        if (view)
            list_table(ctx, &view->definition,
                       view_is_system(view) ? "SYSTEM TABLE" : "TEMPORARY VIEW", pattern, out);
    }
}

static int compare_listed(const void *left, const void *right) {
    const ListedTable *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->kind, b->kind);
}

Status query_list_tables(Query *query, const char *database, const char *pattern,
                         ListedTableList *out) {
    Ctx *ctx = &query->ctx;
    TableList tables;
    *out = (ListedTableList){0};
    TRY(table_list(ctx, query_catalog(query), database, &tables));
    FOR_EACH (table, tables)
        list_table(ctx, *table, table_is_view(*table) ? "VIEW" : "TABLE", pattern, out);
    list_views(ctx, query_shared_views(query, database), pattern, out);
    if (catalog_names_match(ctx, database, query->environment.database))
        list_views(ctx, query->session->views, pattern, out);
    if (out->count > 1)
        qsort(out->items, out->count, sizeof *out->items, compare_listed);
    return OK;
}
