#include "catalog/external.h"

#include "sources/iceberg/define.h"
#include "sources/iceberg/document.h"

#include <inttypes.h>

Status external_locate(Ctx *ctx, Catalog *catalog, FullName name, ExternalPlace *out) {
    if (strcmp(name.database, DATABASE_OF_PATHS) == 0)
        return iceberg_catalog_around(ctx, catalog_sources(catalog), name.name, &out->catalog,
                                      &out->name);
    out->name = (IcebergName){database_namespace(ctx, name.database), name.name};
    return iceberg_catalog_open(ctx, catalog_sources(catalog), database_catalog(ctx, name.database),
                                &out->catalog);
}

SpecName iceberg_name_of_path(Arena *arena, const char *path) {
    return strchr(path, '/') ? (SpecName){LIST_OF(arena, NameList, iceberg_format.name, path)}
                             : (SpecName){.text = path};
}

static const char *take_pair(Ctx *ctx, SettingList *pairs, const char *key) {
    const char *value = pairs_get(*pairs, key);
    pairs_set(ctx->arena, pairs, key, NULL);
    return value;
}

// ---- Databases

Status external_database_find(Ctx *ctx, Catalog *catalog, const char *name, Database **out) {
    ExternalPlace place;
    SettingList *properties;
    *out = NULL;
    TRY(external_locate(ctx, catalog, (FullName){name}, &place));
    TRY(place.catalog->ops->find_namespace(ctx, place.catalog, place.name.namespace, &properties));
    if (!properties)
        return OK;
    *out = NEW(ctx->arena, Database, name);
    (*out)->comment = take_pair(ctx, properties, "comment");
    (*out)->location = take_pair(ctx, properties, "location");
    (*out)->owner = take_pair(ctx, properties, "owner");
    (*out)->properties = *properties;
    return OK;
}

Status external_database_list(Ctx *ctx, Catalog *catalog, const char *parent, NameList *out) {
    ExternalPlace place;
    *out = (NameList){0};
    TRY(external_locate(ctx, catalog, (FullName){parent}, &place));
    TRY(place.catalog->ops->list_namespaces(ctx, place.catalog, place.name.namespace, out));
    names_sorted(*out);
    FOR_EACH (name, *out)
        *name = arena_printf(ctx->arena, "%s.%s", parent, name_in_backticks(ctx, *name));
    return OK;
}

// ---- Tables

Status external_table_names(Ctx *ctx, Catalog *catalog, const char *database, NameList *out) {
    ExternalPlace place;
    *out = (NameList){0};
    TRY(external_locate(ctx, catalog, (FullName){database}, &place));
    TRY(place.catalog->ops->list_tables(ctx, place.catalog, place.name.namespace, out));
    names_sorted(*out);
    return OK;
}

// With those that Spark makes up from the metadata.
static SettingList shown_properties(Ctx *ctx, const IcebergMetadata *metadata) {
    Arena *arena = ctx->arena;
    const IcebergSnapshot *snapshot = iceberg_branch_head(metadata, MAIN_BRANCH);
    SettingList pairs = metadata->properties;
    pairs_set(arena, &pairs, "comment", NULL);
    pairs_set(arena, &pairs, "owner", NULL);
    pairs_set(arena, &pairs, "current-snapshot-id",
              snapshot ? arena_printf(arena, "%" PRId64, snapshot->id) : "none");
    pairs_set(arena, &pairs, "format",
              arena_printf(arena, "iceberg/%s",
                           iceberg_property(metadata, "write.format.default", "parquet")));
    pairs_set(arena, &pairs, "format-version", arena_printf(arena, "%" PRId64, metadata->version));
    return pairs;
}

static Status describe_table(Ctx *ctx, const IcebergTable *iceberg, Table *table) {
    const IcebergMetadata *metadata = iceberg->metadata;
    table->iceberg = iceberg;
    table->format = iceberg_format.name;
    table->location = metadata->location;
    table->comment = iceberg_property(metadata, "comment", NULL);
    table->properties = shown_properties(ctx, metadata);
    if (options_get(table->options, OPTION_METADATA_TABLE)) {
        LakeTable *lake;
        Plan *rows;
        TRY(iceberg_lake(ctx, iceberg, table->options, &lake));
        TRY(lake_plan(ctx, lake, table->name.name, &rows));
        table->schema = plan_schema(ctx, rows);
        return OK;
    }
    table->partition_columns = iceberg_identity_columns(ctx->arena, metadata);
    FOR_EACH (field, metadata->spec->fields)
        if (field->transform.kind != TRANSFORM_VOID)
            list_push(ctx->arena, &table->partitioning,
                      iceberg_partition_sql(ctx, metadata->schema, field));
    return iceberg_field_type(ctx, &metadata->schema->root, &table->schema);
}

Status external_table_find(Ctx *ctx, Catalog *catalog, FullName name, Table **out) {
    ExternalPlace place;
    IcebergTable *found = NULL;
    SettingList options = {0};
    *out = NULL;
    TRY(external_locate(ctx, catalog, name, &place));
    const IcebergCatalogOps *ops = place.catalog->ops;
    NameList around = place.name.namespace;
    Setting selector = iceberg_selector(ctx->arena, name.name);
    // That reading comes first, since some servers refuse the longer namespace of the other.
    if (selector.key && around.count > 0) {
        IcebergName shorter = {{around.items, around.count - 1}, around.items[around.count - 1]};
        TRY(ops->load_table(ctx, place.catalog, shorter, &found));
    }
    if (found)
        list_push(ctx->arena, &options, selector);
    else
        TRY(ops->load_table(ctx, place.catalog, place.name, &found));
    if (!found)
        return OK;
    *out = NEW(ctx->arena, Table, name, .options = options);
    return describe_table(ctx, found, *out);
}
