// Where the catalog is kept: named definitions in SQLite, and a folder for the tables' files.
// docs/catalog.md describes the format.
#pragma once

#include "base/settings.h"

struct SourceCache;
typedef struct Catalog Catalog; // safe between threads, and between processes

// Touches nothing until it is first used. Without a warehouse, the definitions are kept in memory
// and the files in a private temporary folder, which goes with the catalog.
Catalog *catalog_new(MemoryPool *pool, const char *warehouse, struct SourceCache *sources);
struct SourceCache *catalog_sources(const Catalog *catalog); // for the catalogs beside it
void catalog_free(Catalog *catalog);
bool catalog_lasts(const Catalog *catalog);
Status catalog_folder(Ctx *ctx, Catalog *catalog, const char **out);

// ---- Changes

// Excludes every other change to the catalog, so it must not span the running of a query. Unless
// it is committed, it is undone when it goes out of scope, along with its moves of folders; or
// by whoever next opens or changes the catalog, if the process dies.
typedef struct {
    Ctx *ctx;
    Catalog *catalog;  // NULL unless it is open
    SettingList moves; // from the key to the value
    NameList discarded;
    const char *id; // in the journal, once it has moved a folder
} Transaction;

Status transaction_begin(Ctx *ctx, Catalog *catalog, Transaction *out);
Status transaction_commit(Transaction *transaction);
void Transaction_cleanup(Transaction *transaction);
// Each does nothing if the folder is missing.
Status transaction_move_folder(Transaction *transaction, const char *from, const char *to);
Status transaction_remove_folder(Transaction *transaction, const char *folder);
Status transaction_empty_folder(Transaction *transaction, const char *folder);

// ---- Definitions, as text

typedef struct {
    const char *kind, *parent;
    const char *name; // NULL, where that is allowed, for all under the parent
} StoreKey;

// Names and definitions, in order of name.
Status store_read(Ctx *ctx, Catalog *catalog, StoreKey key, SettingList *out);
Status store_write(Transaction *transaction, StoreKey key, const char *definition);
Status store_delete(Transaction *transaction, StoreKey key);
