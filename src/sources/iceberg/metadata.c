#include "sources/iceberg/metadata.h"

#include "sources/iceberg/document.h"
#include "storage/storage.h"
#include "types/number_text.h"

enum { LATEST_FORMAT_VERSION = 3 };

// ---- Finding

const IcebergSchema *iceberg_find_schema(const IcebergMetadata *metadata, int64_t id) {
    FOR_EACH (schema, metadata->schemas)
        if (schema->id == id)
            return schema;
    return NULL;
}

const IcebergSpec *iceberg_find_spec(const IcebergMetadata *metadata, int64_t id) {
    FOR_EACH (spec, metadata->specs)
        if (spec->id == id)
            return spec;
    return NULL;
}

const IcebergSnapshot *iceberg_find_snapshot(const IcebergMetadata *metadata, int64_t id) {
    for (size_t i = metadata->snapshots.count; i-- > 0;) // the latest are the most wanted
        if (metadata->snapshots.items[i].id == id)
            return &metadata->snapshots.items[i];
    return NULL;
}

const IcebergReference *iceberg_find_reference(const IcebergMetadata *metadata, const char *name) {
    FOR_EACH (reference, metadata->references)
        if (strcmp(reference->name, name) == 0)
            return reference;
    return NULL;
}

const IcebergSnapshot *iceberg_branch_head(const IcebergMetadata *metadata, const char *name) {
    const IcebergReference *reference = iceberg_find_reference(metadata, name);
    return reference ? iceberg_find_snapshot(metadata, reference->snapshot_id) : NULL;
}

const IcebergSnapshot *iceberg_snapshot_at(const IcebergMetadata *metadata, int64_t milliseconds) {
    JsonList log = member_items(metadata->document, "snapshot-log");
    int64_t id = NO_SNAPSHOT;
    FOR_EACH (entry, log)
        if (json_member_integer(*entry, "timestamp-ms", INT64_MAX) <= milliseconds)
            id = json_member_integer(*entry, "snapshot-id", NO_SNAPSHOT);
    return iceberg_find_snapshot(metadata, id);
}

const IcebergField *iceberg_find_field(const IcebergMetadata *metadata, int32_t id) {
    const IcebergField *field = iceberg_field_of_id(&metadata->schema->root, id);
    for (size_t i = metadata->schemas.count; !field && i-- > 0;)
        field = iceberg_field_of_id(&metadata->schemas.items[i].root, id);
    return field;
}

const char *iceberg_property(const IcebergMetadata *metadata, const char *key,
                             const char *otherwise) {
    FOR_EACH (property, metadata->properties)
        if (strcmp(property->key, key) == 0)
            return property->value;
    return otherwise;
}

int64_t iceberg_integer_property(const IcebergMetadata *metadata, const char *key,
                                 int64_t otherwise) {
    int64_t value;
    return integer_parse(str_of(iceberg_property(metadata, key, "")), &value) ? value : otherwise;
}

// ---- Partitioning

const char *iceberg_spec_fields_json(Arena *arena, IcebergPartitionFieldList fields) {
    NameList items = {0};
    FOR_EACH (field, fields)
        list_push(arena, &items,
                  arena_printf(
                      arena, "{\"name\":%s,\"transform\":%s,\"source-id\":%d,\"field-id\":%d}",
                      document_string(arena, field->name),
                      document_string(arena, field->transform.text), field->source_id, field->id));
    return document_array(arena, items);
}

bool iceberg_spec_is_unpartitioned(const IcebergSpec *spec) {
    FOR_EACH (field, spec->fields)
        if (field->transform.kind != TRANSFORM_VOID)
            return false;
    return true;
}

// ---- Parsing. Each part gives false if it is malformed.

static bool parse_schemas(Arena *arena, IcebergMetadata *metadata) {
    JsonList schemas = member_items(metadata->document, "schemas");
    const Json *only = json_member(metadata->document, "schema");
    if (schemas.count == 0)
        schemas = (JsonList){&only, 1};
    FOR_EACH (json, schemas) {
        IcebergSchema schema;
        if (!iceberg_schema_parse(arena, *json, &schema))
            return false;
        list_push(arena, &metadata->schemas, schema);
    }
    metadata->schema =
        iceberg_find_schema(metadata, json_member_integer(metadata->document, "current-schema-id",
                                                          metadata->schemas.items[0].id));
    return metadata->schema != NULL;
}

static void settle_type(Arena *arena, const IcebergMetadata *metadata,
                        IcebergPartitionField *field) {
    const IcebergField *source = iceberg_find_field(metadata, field->source_id);
    const Type *type = !source ? NULL
                       : iceberg_field_is(source, "uuid")
                           ? &type_binary
                           : iceberg_primitive_type(arena, source->kind);
    field->type = type ? iceberg_transform_type(field->transform, type) : NULL;
    field->source = field->type ? source : NULL;
}

static bool parse_spec(Arena *arena, IcebergMetadata *metadata, int64_t id, JsonList fields) {
    IcebergSpec spec = {(int32_t)id};
    FOR_EACH (json, fields) {
        const char *transform = json_member_text(arena, *json, "transform");
        JsonList sources = member_items(*json, "source-ids");
        IcebergPartitionField field = {
            (int32_t)json_member_integer(*json, "field-id",
                                         FIRST_PARTITION_FIELD_ID + (int64_t)spec.fields.count),
            (int32_t)json_member_integer(*json, "source-id", -1),
            json_member_text(arena, *json, "name")};
        if (!transform || !field.name || (field.source_id < 0 && sources.count == 0))
            return false;
        field.transform = iceberg_transform_parse(transform);
        settle_type(arena, metadata, &field);
        metadata->last_partition_id = MAX(metadata->last_partition_id, field.id);
        list_push(arena, &spec.fields, field);
    }
    list_push(arena, &metadata->specs, spec);
    return true;
}

static bool parse_specs(Arena *arena, IcebergMetadata *metadata) {
    const Json *document = metadata->document;
    JsonList specs = member_items(document, "partition-specs");
    if (specs.count == 0 &&
        !parse_spec(arena, metadata, 0, member_items(document, "partition-spec")))
        return false;
    FOR_EACH (json, specs)
        if (!parse_spec(arena, metadata, json_member_integer(*json, "spec-id", 0),
                        member_items(*json, "fields")))
            return false;
    metadata->spec =
        iceberg_find_spec(metadata, json_member_integer(document, "default-spec-id", 0));
    return metadata->spec != NULL;
}

static bool parse_snapshots(Arena *arena, IcebergMetadata *metadata) {
    JsonList snapshots = member_items(metadata->document, "snapshots");
    FOR_EACH (json, snapshots) {
        IcebergSnapshot snapshot = {json_member_integer(*json, "snapshot-id", NO_SNAPSHOT),
                                    json_member_integer(*json, "parent-snapshot-id", NO_SNAPSHOT),
                                    json_member_integer(*json, "sequence-number", 0),
                                    json_member_integer(*json, "timestamp-ms", 0),
                                    (int32_t)json_member_integer(*json, "schema-id", -1),
                                    json_member_text(arena, *json, "manifest-list"),
                                    document_names(arena, member_items(*json, "manifests")),
                                    *json};
        if (snapshot.id == NO_SNAPSHOT ||
            (!snapshot.manifest_list && !json_member(*json, "manifests")))
            return false;
        list_push(arena, &metadata->snapshots, snapshot);
    }
    return true;
}

static bool parse_references(Arena *arena, IcebergMetadata *metadata) {
    JsonList references = member_items(metadata->document, "refs");
    FOR_EACH (json, references) {
        const char *type = json_member_text(arena, *json, "type");
        list_push(arena, &metadata->references,
                  (IcebergReference){str_copy(arena, (*json)->key),
                                     json_member_integer(*json, "snapshot-id", NO_SNAPSHOT),
                                     type && name_equal_ignoring_case(type, "branch"), *json});
    }
    int64_t current = json_member_integer(metadata->document, "current-snapshot-id", NO_SNAPSHOT);
    if (current != NO_SNAPSHOT && !iceberg_find_reference(metadata, MAIN_BRANCH))
        list_push(arena, &metadata->references, (IcebergReference){MAIN_BRANCH, current, true});
    FOR_EACH (reference, metadata->references)
        if (!iceberg_find_snapshot(metadata, reference->snapshot_id))
            return false;
    return true;
}

Status iceberg_metadata_parse(Ctx *ctx, Arena *arena, const Json *document, const char *path,
                              const IcebergMetadata **out) {
    IcebergMetadata *metadata = NEW(
        arena, IcebergMetadata, document, name_copy(arena, path),
        json_member_integer(document, "format-version", 0),
        json_member_text(arena, document, "table-uuid"),
        json_member_text(arena, document, "location"),
        json_member_integer(document, "last-sequence-number", 0),
        (int32_t)json_member_integer(document, "last-column-id", -1),
        (int32_t)json_member_integer(document, "last-partition-id", FIRST_PARTITION_FIELD_ID - 1),
        member_pairs(arena, document, "properties"));
    *out = metadata;
    if (metadata->version > LATEST_FORMAT_VERSION)
        return raise_not_built(ctx, "Version %lld of the Iceberg format",
                               (long long)metadata->version);
    const char *part = metadata->version < 1 || !metadata->location ? "version or location"
                       : !parse_schemas(arena, metadata)            ? "schemas"
                       : !parse_specs(arena, metadata)              ? "partition specs"
                       : !parse_snapshots(arena, metadata)          ? "snapshots"
                       : !parse_references(arena, metadata)         ? "references"
                                                                    : NULL;
    if (part)
        return raise_unreadable(
            ctx, path ? path : "of a new table",
            arena_printf(ctx->arena, "this Iceberg metadata is damaged in its %s", part));
    if (iceberg_property(metadata, "encryption.key-id", NULL))
        return raise_not_built(ctx, "An encrypted Iceberg table");
    return OK;
}
