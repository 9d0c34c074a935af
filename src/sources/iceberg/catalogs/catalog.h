// Where Iceberg tables are found and committed: a REST server, or folders.
#pragma once

#include "sources/iceberg/change.h"

typedef struct IcebergCatalog IcebergCatalog;

typedef struct {
    NameList namespace;
    const char *name;
} IcebergName;

// A table as it was when it was loaded. It lasts as long as ctx->arena.
typedef struct IcebergTable {
    IcebergCatalog *catalog;
    IcebergName name;
    const IcebergMetadata *metadata;
    bool is_staged;      // it will exist after its first commit
    int64_t version;     // in a catalog of folders, the number of its metadata file
    SettingList storage; // how to reach its files, in Iceberg's keys; the last of a key counts
} IcebergTable;

typedef struct {
    IcebergSchema schema;
    int32_t last_column_id;
    IcebergPartitionFieldList partitioning;
    SettingList properties;
    const char *location; // or NULL
} IcebergDefinition;

typedef enum {
    COMMIT_DONE,
    COMMIT_REFUSED,   // nothing changed, and the error says why
    COMMIT_OVERTAKEN, // nothing changed, and it may be tried again on the latest version
    COMMIT_UNKNOWN,   // it may yet take effect; the error says why there is no answer
} IcebergOutcome;

typedef struct {
    // A `find` or a `load` gives NULL if there is no such thing. The root is the empty namespace.
    Status (*find_namespace)(Ctx *ctx, IcebergCatalog *catalog, NameList name, SettingList **out);
    // These two add the last parts of the names.
    Status (*list_namespaces)(Ctx *ctx, IcebergCatalog *catalog, NameList parent, NameList *out);
    Status (*list_tables)(Ctx *ctx, IcebergCatalog *catalog, NameList parent, NameList *out);
    Status (*create_namespace)(Ctx *ctx, IcebergCatalog *catalog, NameList name,
                               SettingList properties);
    Status (*alter_namespace)(Ctx *ctx, IcebergCatalog *catalog, NameList name, SettingList set,
                              NameList removed);
    Status (*drop_namespace)(Ctx *ctx, IcebergCatalog *catalog, NameList name); // an empty one

    Status (*load_table)(Ctx *ctx, IcebergCatalog *catalog, IcebergName name, IcebergTable **out);
    // The catalog may give the fields other ids.
    Status (*create_table)(Ctx *ctx, IcebergCatalog *catalog, IcebergName name,
                           const IcebergDefinition *definition, bool is_staged, IcebergTable **out);
    IcebergOutcome (*commit)(const IcebergTable *table, const IcebergChange *change);
    Status (*rename_table)(Ctx *ctx, const IcebergTable *table, IcebergName name);
    Status (*drop_table)(Ctx *ctx, const IcebergTable *table, bool purges);
} IcebergCatalogOps;

// The first member of each kind's own struct. It lasts as long as ctx->arena.
struct IcebergCatalog {
    const IcebergCatalogOps *ops;
    const char *name;
    SettingList options; // what follows spark.sql.catalog.NAME. in the settings' keys
    SourceCache *cache;
};

#define CATALOG_SETTING_PREFIX "spark.sql.catalog."
#define ICEBERG_CATALOG_CLASS "org.apache.iceberg.spark.SparkCatalog"

// Opens the one that the settings describe. It is not yet asked anything.
Status iceberg_catalog_open(Ctx *ctx, SourceCache *cache, const char *name, IcebergCatalog **out);
Status iceberg_rest_catalog(Ctx *ctx, IcebergCatalog common, IcebergCatalog **out);
// Its tables are in folders under the option `warehouse`.
Status iceberg_folder_catalog(Ctx *ctx, IcebergCatalog common, IcebergCatalog **out);
// The catalog and the name of the table in a folder. With the path of one metadata file instead,
// they load that version, which cannot be changed.
Status iceberg_catalog_around(Ctx *ctx, SourceCache *cache, const char *path,
                              IcebergCatalog **catalog, IcebergName *name);
// Lets the rest of the query reach the table's bucket in the way that its catalog says.
Status iceberg_grant_storage(Ctx *ctx, const IcebergTable *table, const char *location);
// Fails if it was dropped.
Status iceberg_reload(Ctx *ctx, const IcebergTable **table);

// Adds to `change`, whose base is the table's latest metadata, or refuses.
typedef Status ChangeMaker(IcebergChange *change, void *argument);
// Commits what `make` makes, and has it made again as often as another writer comes first.
// `may_be_done`, which is optional, tells whether a failed commit's files must be left alone.
Status iceberg_commit(Ctx *ctx, const IcebergTable *table, ChangeMaker *make, void *argument,
                      bool *may_be_done);

const char *iceberg_name_text(Ctx *ctx, const IcebergCatalog *catalog, IcebergName name);
Status raise_iceberg_table_exists(Ctx *ctx, const IcebergCatalog *catalog, IcebergName name);
