// The names of things in the catalog, and the pairs of keys and values that describe them.
#pragma once

#include "base/settings.h"

#define CATALOG_NAME "spark_catalog"
#define DEFAULT_DATABASE "default"

// Of a table, a view or a function. Both parts are folded. A temporary one has no database.
typedef struct {
    const char *database, *name;
} FullName;

// These follow the session's rule for letter case.
bool catalog_names_match(const Ctx *ctx, const char *a, const char *b);
const char *name_folded(Ctx *ctx, const char *name);                    // as the catalog keeps it
ptrdiff_t names_find(const Ctx *ctx, NameList names, const char *name); // or -1
const char *names_repeated(const Ctx *ctx, NameList names);             // or NULL

NameList names_sorted(NameList names); // in place
const char *names_joined(Ctx *ctx, NameList names, const char *separator);

// A database of a catalog that settings set up is known by its whole name, with each part in
// backticks and nothing folded: `lake`.`sales`.`eu`. With one part, it is the catalog's root.
static inline bool database_is_external(const char *name) { return name && *name == '`'; }
#define DATABASE_OF_PATHS "`iceberg`/" // whose tables are named by their folders

const char *database_catalog(Ctx *ctx, const char *database);
NameList database_namespace(Ctx *ctx, const char *database);
NameList catalog_names(Ctx *ctx); // all of them, in order
// The database that a catalog begins in; NULL if there is no such catalog.
const char *catalog_first_database(Ctx *ctx, const char *catalog);
// These two give no database if the name means something in the built-in catalog.
const char *external_database_of(Ctx *ctx, NameList parts, const char *current_database);
FullName external_name_of(Ctx *ctx, NameList parts, const char *current_database);

// Completes t, db.t or catalog.db.t.
Status full_name_of(Ctx *ctx, NameList parts, const char *current_database, FullName *out);
// Reads db or catalog.db. `out` is NULL for the built-in catalog's name alone.
Status database_name_of(Ctx *ctx, NameList parts, const char *current_database, const char **out);
NameList full_name_parts(Ctx *ctx, FullName name);     // with the catalog's
const char *full_name_text(Ctx *ctx, FullName name);   // `db`.`t`
const char *full_name_dotted(Ctx *ctx, FullName name); // spark_catalog.db.t

const char *name_in_backticks(Ctx *ctx, const char *name);
const char *name_as_sql(Ctx *ctx, const char *name); // in backticks if it needs them
const char *path_as_sql(Ctx *ctx, NameList parts);
const char *string_as_sql(Ctx *ctx, const char *text);

// Databases and tables become folders, so their names are only ASCII letters, digits and _.
Status name_check_storable(Ctx *ctx, const char *name);

// Keys are exact. Setting a key keeps its place, and a NULL value removes it.
const char *pairs_get(SettingList pairs, const char *key);
void pairs_set(Arena *arena, SettingList *pairs, const char *key, const char *value);
SettingList pairs_sorted(Arena *arena, SettingList pairs);
