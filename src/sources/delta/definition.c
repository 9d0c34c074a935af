// New definitions for a Delta table.
#include "base/uuid.h"
#include "sources/delta/internal.h"
#include "sources/files/table.h"
#include "types/metadata.h"
#include "types/type_json.h"

#include <inttypes.h>

DeltaDefinition delta_definition(const LakeTable *table) {
    return (DeltaDefinition){delta_of(table)->schema, table->partition_columns, table->properties,
                             table->comment};
}

static Status map_columns(Ctx *ctx, const LakeTable *table, bool replaces,
                          DeltaDefinition *definition) {
    ColumnMapping before = delta_of(table)->mapping, mapping = mapping_of(definition->properties);
    if (!replaces && mapping != before && (before != MAPPING_NONE || mapping != MAPPING_NAME))
        return raise_error(ctx, E_DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE,
                           "The column mapping of a table can only change from 'none' to 'name'.");
    if (mapping) {
        int64_t last_id = MIN(property_integer(table->properties, PROPERTY_LAST_ID, 0), INT32_MAX);
        definition->schema =
            schema_assign_ids(ctx, definition->schema, !replaces && !before, &last_id);
        property_put(ctx->arena, &definition->properties, PROPERTY_LAST_ID,
                     arena_printf(ctx->arena, "%" PRId64, last_id));
    }
    return schema_check(ctx, mapping, definition->schema);
}

static Status check_columns(Ctx *ctx, DeltaDefinition definition, const DeltaProtocol *protocol) {
    static const char *const reserved[] = {CHANGE_TYPE_COLUMN, "_commit_version",
                                           "_commit_timestamp"};
    FieldList fields = definition.schema->fields;
    if (definition.partition_columns.count >= fields.count)
        return raise_error(ctx, E_DELTA_CANNOT_USE_ALL_COLUMNS_FOR_PARTITION,
                           "At least one column must not be a partition column.");
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (property_is_on(definition.properties, PROPERTY_CHANGE_FEED) &&
            fields_find(ctx, fields, reserved[i]) >= 0)
            return raise_error(ctx, E_DELTA_TABLE_ALREADY_CONTAINS_CDC_COLUMNS,
                               "The change data feed keeps the name `%s` for itself.", reserved[i]);
    FOR_EACH (field, fields)
        if (metadata_get(ctx, field->metadata, "CURRENT_DEFAULT") &&
            !protocol_has(protocol, "allowColumnDefaults"))
            return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                            "A DEFAULT needs the table property '" PREFIX_FEATURE
                            "allowColumnDefaults' = 'supported'.");
    return OK;
}

Status delta_redefine(Ctx *ctx, const LakeTable *table, DeltaDefinition definition, bool replaces,
                      LakeTable **out) {
    DeltaTable state = *delta_of(table);
    const DeltaMetadata *old = state.metadata;
    Text schema = {ctx->arena};
    if (old)
        TRY(protocol_check_writable(ctx, table->location, state.protocol));
    TRY(map_columns(ctx, table, replaces, &definition));
    TRY(protocol_upgrade(ctx, definition.schema, &definition.properties, &state.protocol));
    TRY(check_columns(ctx, definition, state.protocol));
    TRY(type_to_json(ctx, &schema, definition.schema));
    DeltaMetadata *metadata =
        NEW(ctx->arena, DeltaMetadata, old ? old->id : uuid_new(ctx->arena), old ? old->name : NULL,
            definition.description, text_finish(&schema), definition.partition_columns,
            definition.properties, old ? old->created_at : ctx->started_at / 1000);
    state.metadata = metadata;
    state.clustering = replaces ? NULL : state.clustering;
    TRY(delta_table_new(ctx, table, state, out));
    metadata->partition_columns = (*out)->partition_columns; // as the schema spells them
    return replaces ? OK : delta_with_files(ctx, *out, state.snapshot->state.added, out);
}

Status delta_evolve(Ctx *ctx, const LakeTable *table, const Type *schema, LakeTable **out) {
    DeltaDefinition definition = delta_definition(table);
    definition.schema = schema_evolved(ctx, definition.schema, schema);
    return delta_redefine(ctx, table, definition, false, out);
}

// ---- Clustering, whose domain has the physical names

// False if there is no such field.
static bool translate_path(Ctx *ctx, const DeltaTable *state, bool to_physical, NameList *path) {
    const Type *type = state->schema;
    *path = list_clone(ctx->arena, *path);
    FOR_EACH (part, *path) {
        const Field *found = NULL;
        FOR_EACH (field, type->fields)
            if (name_equal_ignoring_case(
                    *part, to_physical ? field->name : physical_name(ctx, state->mapping, field)))
                found = field;
        if (!found || type->kind != TYPE_STRUCT)
            return false;
        *part = to_physical ? physical_name(ctx, state->mapping, found) : found->name;
        type = found->type;
    }
    return path->count > 0;
}

Status delta_cluster_by(Ctx *ctx, const LakeTable *table, ColumnPaths columns, LakeTable **out) {
    if (table->partition_columns.count > 0)
        return raise_error(ctx, E_DELTA_ALTER_TABLE_CLUSTER_BY_ON_PARTITIONED_TABLE_NOT_ALLOWED,
                           "A partitioned table cannot be clustered.");
    DeltaTable *state = arena_copy(ctx->arena, table->state, sizeof *state);
    Text json = {ctx->arena};
    text_add(&json, "{\"clusteringColumns\":[");
    FOR_EACH (column, columns) {
        NameList path = *column;
        if (!translate_path(ctx, state, true, &path))
            return raise_error(ctx, E_COLUMN_NOT_DEFINED_IN_TABLE,
                               "There is no column `%s` to cluster by.",
                               column->items[column->count - 1]);
        text_repeat(&json, ',', column > columns.items);
        json_write_names(&json, path);
    }
    text_add(&json, "],\"domainName\":\"" CLUSTERING_DOMAIN "\"}");
    state->clustering = text_finish(&json);
    SettingList wanted = LIST_OF(ctx->arena, SettingList, {PREFIX_FEATURE "clustering"},
                                 {PREFIX_FEATURE "domainMetadata"});
    TRY(protocol_upgrade(ctx, state->schema, &wanted, &state->protocol));
    *out = lake_with_files(ctx->arena, table, table->files);
    (*out)->state = state;
    return OK;
}

ColumnPaths delta_clustering(Ctx *ctx, const LakeTable *table) {
    const Json *listed =
        json_member(metadata_parse(ctx, delta_of(table)->clustering), "clusteringColumns");
    ColumnPaths columns = {0};
    for (size_t i = 0; listed && i < listed->items.count; i++) {
        NameList path = {0};
        FOR_EACH (part, listed->items.items[i]->items)
            list_push(ctx->arena, &path, str_copy(ctx->arena, (*part)->text));
        if (translate_path(ctx, delta_of(table), false, &path))
            list_push(ctx->arena, &columns, path);
    }
    return columns;
}
