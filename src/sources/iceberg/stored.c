// Where a column's values are found: under its id, under its mapped names, or in a partition.
#include "sources/iceberg/document.h"
#include "sources/iceberg/view.h"
#include "sources/lake/stored_fields.h"

static NameList mapped_names(Arena *arena, JsonList mappings, int32_t id) {
    FOR_EACH (mapping, mappings) {
        NameList names = json_member_integer(*mapping, "field-id", -1) == id
                             ? document_names(arena, member_items(*mapping, "names"))
                             : mapped_names(arena, member_items(*mapping, "fields"), id);
        if (names.count > 0)
            return names;
    }
    return (NameList){0};
}

static Status add_storage(Ctx *ctx, JsonList mappings, const IcebergField *field, Field *stored) {
    Arena *arena = ctx->arena;
    if (field->children.count > 0) {
        Type *type = arena_copy(arena, stored->type, sizeof *type);
        type->fields = list_clone(arena, type->fields);
        for (size_t i = 0; i < type->fields.count; i++) {
            if (field->children.items[i].initial_default)
                return raise_not_built(ctx, "A default for a nested field, as `%s` has,",
                                       field->children.items[i].name);
            TRY(add_storage(ctx, mappings, &field->children.items[i], &type->fields.items[i]));
        }
        stored->type = type;
    }
    // With no mapping at all, a file without ids is read by name rather than as NULLs.
    NameList names = mappings.count > 0 ? mapped_names(arena, mappings, field->id)
                                        : LIST_OF(arena, NameList, field->name);
    *stored = field_stored_as(arena, *stored, (FieldStorage){true, field->id, names});
    return OK;
}

Status iceberg_stored_field(Ctx *ctx, const IcebergMetadata *metadata, const IcebergField *field,
                            Field *out) {
    const char *text = metadata ? iceberg_property(metadata, NAME_MAPPING_PROPERTY, "[]") : "[]";
    const Json *mapping;
    TRY(json_parse(ctx, ctx->arena, str_of(text), &mapping));
    *out = (Field){field->name, .nullable = !field->required};
    TRY(iceberg_field_type(ctx, field, &out->type));
    if (field->id >= 0)
        return add_storage(ctx, mapping->items, field, out);
    for (size_t i = 0; i < field->children.count; i++)
        TRY(add_storage(ctx, mapping->items, &field->children.items[i],
                        &out->type->fields.items[i]));
    return OK;
}

static bool is_identity_of(const IcebergPartitionField *partition, const IcebergField *field) {
    return partition->source && partition->source_id == field->id &&
           partition->transform.kind == TRANSFORM_IDENTITY && !iceberg_field_is(field, "uuid");
}

const Vector *iceberg_identity_value(const IcebergMetadata *metadata, const IcebergFile *file,
                                     const IcebergField *field) {
    IcebergPartitionFieldList partitions = iceberg_find_spec(metadata, file->spec_id)->fields;
    FOR_EACH (partition, partitions)
        if (is_identity_of(partition, field))
            return file->partition.items[partition - partitions.items];
    return NULL;
}

NameList iceberg_identity_columns(Arena *arena, const IcebergMetadata *metadata) {
    NameList names = {0};
    FOR_EACH (partition, metadata->spec->fields)
        FOR_EACH (field, metadata->schema->root.children)
            if (is_identity_of(partition, field))
                list_push(arena, &names, field->name);
    return names;
}
