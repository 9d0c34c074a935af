#include "catalog/names.h"

#include "sources/iceberg/catalogs/catalog.h"

#include <stdlib.h>

bool catalog_names_match(const Ctx *ctx, const char *a, const char *b) {
    return settings_same_name(ctx->settings, a, b);
}

const char *name_folded(Ctx *ctx, const char *name) {
    return ctx->settings->case_sensitive ? name : name_lower(ctx->arena, name);
}

ptrdiff_t names_find(const Ctx *ctx, NameList names, const char *name) {
    FOR_EACH (candidate, names)
        if (catalog_names_match(ctx, *candidate, name))
            return candidate - names.items;
    return -1;
}

const char *names_repeated(const Ctx *ctx, NameList names) {
    FOR_EACH (name, names)
        if (names_find(ctx, names, *name) < name - names.items)
            return *name;
    return NULL;
}

NameList names_sorted(NameList names) {
    names_sort(names);
    return names;
}

const char *names_joined(Ctx *ctx, NameList names, const char *separator) {
    return names_join(ctx->arena, names, separator);
}

// ---- Other catalogs

// The built-in one's name may be given a class that only adds to it.
static bool catalog_is_external(Ctx *ctx, const char *name) {
    const char *key = arena_printf(ctx->arena, CATALOG_SETTING_PREFIX "%s", name);
    const char *plugin = strchr(name, '.') ? NULL : settings_explicit(ctx->settings, key);
    return plugin &&
           (strcmp(name, CATALOG_NAME) != 0 || strcmp(plugin, ICEBERG_CATALOG_CLASS) == 0);
}

static NameList database_parts(Ctx *ctx, const char *database) {
    NameList parts = {0};
    if (!database_is_external(database))
        return LIST_OF(ctx->arena, NameList, CATALOG_NAME, database);
    for (const char *at = database; *at == '`'; at += *at == '.') {
        Text part = {ctx->arena};
        for (at++; *at && (*at != '`' || *++at == '`'); at++)
            text_push(&part, *at);
        list_push(ctx->arena, &parts, text_finish(&part));
    }
    return parts;
}

static const char *database_of_parts(Ctx *ctx, const char *catalog, NameList namespace) {
    NameList parts = LIST_OF(ctx->arena, NameList, catalog);
    list_extend(ctx->arena, &parts, namespace);
    FOR_EACH (part, parts)
        *part = name_in_backticks(ctx, *part);
    return names_joined(ctx, parts, ".");
}

const char *database_catalog(Ctx *ctx, const char *database) {
    return database_parts(ctx, database).items[0];
}

NameList database_namespace(Ctx *ctx, const char *database) {
    NameList parts = database_parts(ctx, database);
    return (NameList){parts.items + 1, parts.count - 1};
}

NameList catalog_names(Ctx *ctx) {
    Str prefix = STR(CATALOG_SETTING_PREFIX);
    NameList names = LIST_OF(ctx->arena, NameList, CATALOG_NAME);
    FOR_EACH (entry, ctx->settings->entries)
        if (str_starts_with(str_of(entry->key), prefix) &&
            !strchr(entry->key + prefix.length, '.') &&
            strcmp(entry->key + prefix.length, CATALOG_NAME) != 0)
            list_push(ctx->arena, &names, entry->key + prefix.length);
    return names_sorted(names);
}

const char *catalog_first_database(Ctx *ctx, const char *catalog) {
    if (!catalog_is_external(ctx, catalog))
        return catalog_names_match(ctx, catalog, CATALOG_NAME) ? DEFAULT_DATABASE : NULL;
    const char *key =
        arena_printf(ctx->arena, CATALOG_SETTING_PREFIX "%s.default-namespace", catalog);
    NameList namespace = {0};
    for (char *rest = name_copy(ctx->arena, settings_explicit(ctx->settings, key)); rest;)
        list_push(ctx->arena, &namespace, strsep(&rest, "."));
    return database_of_parts(ctx, catalog, namespace);
}

const char *external_database_of(Ctx *ctx, NameList parts, const char *current_database) {
    if (catalog_is_external(ctx, parts.items[0]))
        return database_of_parts(ctx, parts.items[0], (NameList){parts.items + 1, parts.count - 1});
    if (!database_is_external(current_database) ||
        catalog_names_match(ctx, parts.items[0], CATALOG_NAME) ||
        catalog_names_match(ctx, parts.items[0], setting_text(ctx, "spark.sql.globalTempDatabase")))
        return NULL;
    return database_of_parts(ctx, database_catalog(ctx, current_database), parts);
}

FullName external_name_of(Ctx *ctx, NameList parts, const char *current_database) {
    FullName name = {NULL, parts.items[parts.count - 1]};
    if (parts.count == 1)
        name.database = database_is_external(current_database) ? current_database : NULL;
    else if (parts.count == 2 && strchr(name.name, '/')) // a format and a path
        name.database =
            name_equal_ignoring_case(parts.items[0], "iceberg") ? DATABASE_OF_PATHS : NULL;
    else
        name.database =
            external_database_of(ctx, (NameList){parts.items, parts.count - 1}, current_database);
    return name;
}

// ---- Whole names

static NameList without_catalog(const Ctx *ctx, NameList parts) {
    bool has_catalog = catalog_names_match(ctx, parts.items[0], CATALOG_NAME);
    return (NameList){parts.items + has_catalog, parts.count - has_catalog};
}

static Status raise_nested_database(Ctx *ctx, NameList parts) {
    return raise_error(ctx, E_REQUIRES_SINGLE_PART_NAMESPACE,
                       "In %s a database's name has exactly one part, which `%s` does not give.",
                       CATALOG_NAME, names_joined(ctx, parts, "."));
}

Status full_name_of(Ctx *ctx, NameList parts, const char *current_database, FullName *out) {
    NameList local = without_catalog(ctx, parts);
    *out = external_name_of(ctx, parts, current_database);
    if (out->database)
        return OK;
    if (parts.count > 1 && local.count != 2)
        return raise_nested_database(ctx, parts);
    out->database = parts.count > 1 ? name_folded(ctx, local.items[0]) : current_database;
    out->name = name_folded(ctx, parts.items[parts.count - 1]);
    return OK;
}

Status database_name_of(Ctx *ctx, NameList parts, const char *current_database, const char **out) {
    NameList local = without_catalog(ctx, parts);
    if ((*out = external_database_of(ctx, parts, current_database)))
        return OK;
    if (local.count > 1)
        return raise_error(ctx, E_SCHEMA_NOT_FOUND,
                           "There is no database `%s`: a database's name has one part.",
                           names_joined(ctx, local, "."));
    *out = local.count == 1 ? name_folded(ctx, local.items[0]) : NULL;
    return OK;
}

NameList full_name_parts(Ctx *ctx, FullName name) {
    NameList parts = database_parts(ctx, name.database);
    if (name.name)
        list_push(ctx->arena, &parts, name.name);
    return parts;
}

const char *full_name_text(Ctx *ctx, FullName name) {
    if (!name.database)
        return name_in_backticks(ctx, name.name);
    return arena_printf(ctx->arena, "%s.%s",
                        database_is_external(name.database) ? name.database
                                                            : name_in_backticks(ctx, name.database),
                        name_in_backticks(ctx, name.name));
}

const char *full_name_dotted(Ctx *ctx, FullName name) {
    return names_joined(ctx, full_name_parts(ctx, name), ".");
}

const char *name_in_backticks(Ctx *ctx, const char *name) {
    Text text = {ctx->arena};
    text_push(&text, '`');
    for (; *name; name++)
        text_repeat(&text, *name, *name == '`' ? 2 : 1);
    text_push(&text, '`');
    return text_finish(&text);
}

static bool is_word(const char *name) {
    const char *end = name;
    while (ascii_is_word(*end))
        end++;
    return end > name && *end == '\0';
}

const char *name_as_sql(Ctx *ctx, const char *name) {
    return is_word(name) && !ascii_is_digit(*name) ? name : name_in_backticks(ctx, name);
}

const char *path_as_sql(Ctx *ctx, NameList parts) {
    parts = list_clone(ctx->arena, parts);
    FOR_EACH (part, parts)
        *part = name_as_sql(ctx, *part);
    return names_joined(ctx, parts, ".");
}

const char *string_as_sql(Ctx *ctx, const char *text) {
    Text sql = {ctx->arena};
    text_push(&sql, '\'');
    for (; *text; text++) {
        text_repeat(&sql, '\\', *text == '\'' || *text == '\\');
        text_push(&sql, *text);
    }
    text_push(&sql, '\'');
    return text_finish(&sql);
}

Status name_check_storable(Ctx *ctx, const char *name) {
    if (!is_word(name))
        return raise_error(ctx, E_INVALID_SCHEMA_OR_RELATION_NAME,
                           "The name of a database, table or view has only letters, digits and "
                           "underscores, unlike `%s`.",
                           name);
    return OK;
}

const char *pairs_get(SettingList pairs, const char *key) {
    FOR_EACH (pair, pairs)
        if (strcmp(pair->key, key) == 0)
            return pair->value;
    return NULL;
}

void pairs_set(Arena *arena, SettingList *pairs, const char *key, const char *value) {
    SettingList changed = {0};
    bool is_new = true;
    FOR_EACH (pair, *pairs) {
        bool matches = strcmp(pair->key, key) == 0;
        is_new &= !matches;
        if (!matches || value)
            list_push(arena, &changed, matches ? (Setting){key, value} : *pair);
    }
    if (is_new && value)
        list_push(arena, &changed, (Setting){key, value});
    *pairs = changed;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const Setting *)a)->key, ((const Setting *)b)->key);
}

SettingList pairs_sorted(Arena *arena, SettingList pairs) {
    pairs = list_clone(arena, pairs);
    if (pairs.count > 1)
        qsort(pairs.items, pairs.count, sizeof *pairs.items, compare_keys);
    return pairs;
}
