#include "session/tables/lake.h"

#include "session/commands/definitions.h"
#include "sources/delta/delta.h"
#include "sources/delta/properties.h"
#include "sources/delta/protocol.h"
#include "sources/iceberg/view.h"

#include <inttypes.h>

// Spark shows the protocol among the properties.
static void add_protocol(Ctx *ctx, const DeltaProtocol *protocol, SettingList *properties) {
    Arena *arena = ctx->arena;
    pairs_set(arena, properties, PROPERTY_READER_VERSION,
              arena_printf(arena, "%" PRId64, protocol->reader_version));
    pairs_set(arena, properties, PROPERTY_WRITER_VERSION,
              arena_printf(arena, "%" PRId64, protocol->writer_version));
    FOR_EACH (feature, protocol->writer_features)
        pairs_set(arena, properties, arena_printf(arena, PREFIX_FEATURE "%s", *feature),
                  "supported");
}

static void add_clustering(Ctx *ctx, ColumnPaths columns, SettingList *properties) {
    Text json = {ctx->arena};
    FOR_EACH (path, columns) {
        text_push(&json, path == columns.items ? '[' : ',');
        json_write_names(&json, *path);
    }
    text_push(&json, ']');
    pairs_set(ctx->arena, properties, PROPERTY_CLUSTERING,
              columns.count > 0 ? text_finish(&json) : NULL);
}

static void take_definition(Ctx *ctx, const LakeTable *lake, Table *table) {
    table->lake = lake;
    table->schema = lake->schema;
    table->comment = lake->comment;
    table->partition_columns = lake->partition_columns;
    table->properties = list_clone(ctx->arena, lake->properties);
    if (lake->format != &delta_format)
        return;
    add_protocol(ctx, delta_of(lake)->protocol, &table->properties);
    add_clustering(ctx, delta_clustering(ctx, lake), &table->properties);
}

Table *table_of_lake(Ctx *ctx, FullName name, const LakeTable *lake) {
    Table *table = NEW(ctx->arena, Table, name, .format = lake->format->name,
                       .location = lake->location, .is_external = true);
    take_definition(ctx, lake, table);
    return table;
}

Status table_open_lake(Query *query, Table *table, SettingList options) {
    const LakeFormat *format = lake_format_named(table->format);
    LakeTable *lake;
    if (table->iceberg) { // its catalog has given it its definition
        options = list_clone(query->ctx.arena, options);
        list_extend(query->ctx.arena, &options, table->options);
        TRY(iceberg_lake(&query->ctx, table->iceberg, options, &lake));
        table->lake = lake;
        table->schema = lake->schema;
        return OK;
    }
    if (!format)
        return OK;
    TRY(format->open(&query->ctx, query->environment.sources, table->location, options, &lake));
    take_definition(&query->ctx, lake, table);
    return OK;
}

bool name_is_delta_path(NameList name) {
    return name.count == 2 && lake_format_named(name.items[0]) == &delta_format &&
           strchr(name.items[1], '/');
}

Status table_at_path(Query *query, NameList name, Table **out) {
    Ctx *ctx = &query->ctx;
    *out = NULL;
    if (!name_is_delta_path(name))
        return OK;
    LakeTable *lake;
    TRY(delta_open(ctx, query->environment.sources, name.items[1], (SettingList){0}, &lake));
    if (lake->version >= 0)
        *out = table_of_lake(ctx, (FullName){delta_format.name, lake->location}, lake);
    return OK;
}

// ---- Views
