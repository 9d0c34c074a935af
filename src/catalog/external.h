// The catalogs that settings set up, as catalog.c sees them. Each holds Iceberg tables.
#pragma once

#include "catalog/catalog.h"
#include "sources/iceberg/view.h"
#include "spec/spec.h"

// Where a database or a table of such a catalog is, or would be. A database has no `name.name`.
typedef struct {
    IcebergCatalog *catalog;
    IcebergName name;
} ExternalPlace;

Status external_locate(Ctx *ctx, Catalog *catalog, FullName name, ExternalPlace *out);

// What load() and save() are given in the format `iceberg` is a path only if it has a slash.
SpecName iceberg_name_of_path(Arena *arena, const char *path);

// These are as their namesakes in catalog.h.
Status external_database_find(Ctx *ctx, Catalog *catalog, const char *name, Database **out);
Status external_database_list(Ctx *ctx, Catalog *catalog, const char *parent, NameList *out);
// The name may go on past the table's, to a metadata table or a branch. `options` then says which.
Status external_table_find(Ctx *ctx, Catalog *catalog, FullName name, Table **out);
Status external_table_names(Ctx *ctx, Catalog *catalog, const char *database, NameList *out);
