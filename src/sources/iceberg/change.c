#include "sources/iceberg/change.h"

#include "sources/iceberg/document.h"

#include <inttypes.h>

#define UPDATE(change, action, members, ...)                                                       \
    list_push((change)->ctx->arena, &(change)->updates,                                            \
              arena_printf((change)->ctx->arena, "{\"action\":\"" action "\"," members "}",        \
                           __VA_ARGS__))
#define REQUIRE(change, type, members, ...)                                                        \
    require(change, arena_printf((change)->ctx->arena, "{\"type\":\"" type "\"," members "}",      \
                                 __VA_ARGS__))

enum { LAST_ADDED = -1 }; // as an id: a server may number what is added in its own way

static void require(IcebergChange *change, const char *json) {
    FOR_EACH (known, change->requirements)
        if (strcmp(*known, json) == 0)
            return;
    list_push(change->ctx->arena, &change->requirements, json);
}

static const char *quoted(const IcebergChange *change, const char *text) {
    return document_string(change->ctx->arena, text);
}

static void require_schema(IcebergChange *change) {
    REQUIRE(change, "assert-current-schema-id", "\"current-schema-id\":%d",
            change->base->schema->id);
}

void change_set_schema(IcebergChange *change, const IcebergSchema *schema, int32_t last_column_id) {
    Arena *arena = change->ctx->arena;
    IcebergSchema numbered = *schema;
    int32_t highest = 0;
    require_schema(change);
    FOR_EACH (known, change->base->schemas) {
        numbered.id = known->id;
        highest = MAX(highest, known->id);
        if (strcmp(iceberg_schema_json(arena, known), iceberg_schema_json(arena, &numbered)) == 0) {
            UPDATE(change, "set-current-schema", "\"schema-id\":%d", known->id);
            return;
        }
    }
    numbered.id = highest + 1;
    REQUIRE(change, "assert-last-assigned-field-id", "\"last-assigned-field-id\":%d",
            change->base->last_column_id);
    UPDATE(change, "add-schema", "\"schema\":%s,\"last-column-id\":%d",
           iceberg_schema_json(arena, &numbered), last_column_id);
    UPDATE(change, "set-current-schema", "\"schema-id\":%d", LAST_ADDED);
}

void change_set_spec(IcebergChange *change, IcebergPartitionFieldList fields) {
    Arena *arena = change->ctx->arena;
    const char *json = iceberg_spec_fields_json(arena, fields);
    int32_t highest = 0;
    require_schema(change);
    REQUIRE(change, "assert-default-spec-id", "\"default-spec-id\":%d", change->base->spec->id);
    FOR_EACH (known, change->base->specs) {
        highest = MAX(highest, known->id);
        if (strcmp(iceberg_spec_fields_json(arena, known->fields), json) == 0) {
            UPDATE(change, "set-default-spec", "\"spec-id\":%d", known->id);
            return;
        }
    }
    REQUIRE(change, "assert-last-assigned-partition-id", "\"last-assigned-partition-id\":%d",
            change->base->last_partition_id);
    UPDATE(change, "add-spec", "\"spec\":{\"spec-id\":%d,\"fields\":%s}", highest + 1, json);
    UPDATE(change, "set-default-spec", "\"spec-id\":%d", LAST_ADDED);
}

static void add_no_order(IcebergChange *change) {
    UPDATE(change, "add-sort-order", "\"sort-order\":%s", "{\"order-id\":0,\"fields\":[]}");
    UPDATE(change, "set-default-sort-order", "\"sort-order-id\":%d", 0);
}

void change_clear_order(IcebergChange *change) {
    if (json_member_integer(change->base->document, "default-sort-order-id", 0) != 0)
        add_no_order(change);
}

static Status upgrade_format(IcebergChange *change, const char *version) {
    int64_t wanted = strlen(version) == 1 ? *version - '0' : 0;
    if (wanted == change->base->version)
        return OK;
    if (wanted < change->base->version)
        return raise_bad_option(change->ctx,
                                "The format-version is %" PRId64 ", and cannot become '%s'.",
                                change->base->version, version);
    if (wanted > 2)
        return raise_not_built(change->ctx, "Writing version %s of the Iceberg format", version);
    UPDATE(change, "upgrade-format-version", "\"format-version\":%" PRId64, wanted);
    return OK;
}

Status change_set_properties(IcebergChange *change, SettingList set, NameList removed) {
    Arena *arena = change->ctx->arena;
    SettingList kept = {0};
    FOR_EACH (property, set) {
        if (strcmp(property->key, "format-version") == 0)
            TRY(upgrade_format(change, property->value));
        else
            list_push(arena, &kept, *property);
    }
    if (kept.count > 0)
        UPDATE(change, "set-properties", "\"updates\":%s", document_pairs(arena, kept));
    if (removed.count > 0)
        UPDATE(change, "remove-properties", "\"removals\":%s", document_strings(arena, removed));
    return OK;
}

void change_set_location(IcebergChange *change, const char *location) {
    UPDATE(change, "set-location", "\"location\":%s", quoted(change, location));
}

void change_add_snapshot(IcebergChange *change, int64_t id, const char *json) {
    change->snapshot_id = id;
    UPDATE(change, "add-snapshot", "\"snapshot\":%s", json);
}

static const IcebergReference *require_reference(IcebergChange *change, const char *name) {
    const IcebergReference *old = iceberg_find_reference(change->base, name);
    REQUIRE(change, "assert-ref-snapshot-id", "\"ref\":%s,\"snapshot-id\":%s", quoted(change, name),
            old ? arena_printf(change->ctx->arena, "%" PRId64, old->snapshot_id) : "null");
    return old;
}

void change_set_reference(IcebergChange *change, const char *name, bool is_branch, int64_t id) {
    static const char *const keys[] = {"max-ref-age-ms", "max-snapshot-age-ms",
                                       "min-snapshots-to-keep"};
    const IcebergReference *old = require_reference(change, name);
    Text retention = {change->ctx->arena};
    for (size_t i = 0; old && i < COUNT_OF(keys); i++)
        if (json_member_integer(old->json, keys[i], 0) > 0)
            text_printf(&retention, ",\"%s\":%" PRId64, keys[i],
                        json_member_integer(old->json, keys[i], 0));
    UPDATE(change, "set-snapshot-ref",
           "\"ref-name\":%s,\"type\":\"%s\",\"snapshot-id\":%" PRId64 "%s", quoted(change, name),
           is_branch ? "branch" : "tag", id, text_finish(&retention));
}

void change_remove_reference(IcebergChange *change, const char *name) {
    if (require_reference(change, name))
        UPDATE(change, "remove-snapshot-ref", "\"ref-name\":%s", quoted(change, name));
}

NameList change_creating_updates(const IcebergChange *change) {
    Arena *arena = change->ctx->arena;
    const IcebergMetadata *base = change->base;
    IcebergChange *whole = &(IcebergChange){change->ctx, base};
    if (base->uuid)
        UPDATE(whole, "assign-uuid", "\"uuid\":%s", quoted(change, base->uuid));
    UPDATE(whole, "upgrade-format-version", "\"format-version\":%" PRId64, base->version);
    UPDATE(whole, "add-schema", "\"schema\":%s,\"last-column-id\":%d",
           iceberg_schema_json(arena, base->schema), base->last_column_id);
    UPDATE(whole, "set-current-schema", "\"schema-id\":%d", LAST_ADDED);
    UPDATE(whole, "add-spec", "\"spec\":{\"spec-id\":%d,\"fields\":%s}", base->spec->id,
           iceberg_spec_fields_json(arena, base->spec->fields));
    UPDATE(whole, "set-default-spec", "\"spec-id\":%d", LAST_ADDED);
    add_no_order(whole);
    change_set_location(whole, base->location);
    if (base->properties.count > 0)
        UPDATE(whole, "set-properties", "\"updates\":%s", document_pairs(arena, base->properties));
    return whole->updates;
}
