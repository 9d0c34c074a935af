// What database clients ask beyond queries. Flight SQL and ADBC share it.
#pragma once

#include "session/session.h"

// ---- Listings. In a pattern, % stands for anything, _ for any one character, and \ escapes.
// Letter case does not count, and NULL matches all.

bool listing_matches(const char *pattern, const char *name);

typedef struct {
    const char *name;
    const char *kind;   // one of listed_kinds
    const Type *schema; // a STRUCT
} ListedTable;

typedef LIST(ListedTable) ListedTableList;

NameList listed_kinds(Arena *arena); // sorted
// Both are in order of name. The databases include that of the system tables, and that of global
// temporary views if there are any. The session's own views are listed in its current database.
Status query_list_databases(Query *query, const char *pattern, NameList *out);
Status query_list_tables(Query *query, const char *database, const char *pattern,
                         ListedTableList *out);
const char *query_current_database(const Query *query);
SettingList query_list_settings(Query *query); // those that are set, with secrets hidden

// ---- Changes

// After a command has been prepared: the rows that it inserted, updated or deleted. It may read the
// command's result.
Status query_rows_changed(Query *query, int64_t *out);

typedef enum { INGEST_FAIL, INGEST_APPEND, INGEST_REPLACE } IngestRule;

typedef struct {
    const char *catalog, *database; // or NULL
    const char *table;
    bool is_temporary; // it is then a view, which keeps the query's arena
    bool may_create;
    IngestRule if_exists;
} Ingest;

// Puts the rows in a table, matching columns by name, as query_prepare does a command.
Status query_ingest(Query *query, const Ingest *ingest, Spec *rows);
