#include "sources/delta/schema.h"

#include "base/uuid.h"
#include "sources/delta/actions.h"
#include "sources/files/table.h"
#include "sources/lake/stored_fields.h"

#include <inttypes.h>

bool schema_has_key(Ctx *ctx, const Type *schema, const char *key) {
    FOR_EACH (field, schema->fields)
        if (json_member(metadata_parse(ctx, field->metadata), key) ||
            schema_has_key(ctx, field->type, key))
            return true;
    return false;
}

const char *physical_name(Ctx *ctx, ColumnMapping mapping, const Field *field) {
    const char *name = mapping ? metadata_get(ctx, field->metadata, KEY_PHYSICAL_NAME) : NULL;
    return name ? name : field->name;
}

typedef void FieldChange(Ctx *ctx, Field *field, void *argument);

// The fields of structs, each before those inside it.
static const Type *change_fields(Ctx *ctx, const Type *type, FieldChange *change, void *argument) {
    if (!type_is_nested(type))
        return type;
    Type *changed = arena_copy(ctx->arena, type, sizeof *type);
    changed->fields = list_clone(ctx->arena, type->fields);
    FOR_EACH (field, changed->fields) {
        if (type->kind == TYPE_STRUCT)
            change(ctx, field, argument);
        field->type = change_fields(ctx, field->type, change, argument);
    }
    return changed;
}

static void hide_own_keys(Ctx *ctx, Field *field, UNUSED void *argument) {
    const Json *metadata = metadata_parse(ctx, field->metadata);
    FOR_EACH (member, metadata->items)
        if (str_starts_with((*member)->key, STR("delta.")))
            field->metadata =
                metadata_set(ctx, field->metadata, str_copy(ctx->arena, (*member)->key), NULL);
}

const Type *schema_for_queries(Ctx *ctx, const Type *schema) {
    return change_fields(ctx, schema, hide_own_keys, NULL);
}

static void say_where_stored(Ctx *ctx, Field *field, void *argument) {
    ColumnMapping mapping = *(const ColumnMapping *)argument;
    int64_t id = json_member_integer(metadata_parse(ctx, field->metadata), KEY_ID, -1);
    FieldStorage storage = {mapping == MAPPING_ID && id >= 0, (int32_t)id,
                            LIST_OF(ctx->arena, NameList, physical_name(ctx, mapping, field))};
    field->metadata = mapping ? field_stored_as(ctx->arena, *field, storage).metadata : NULL;
}

const Type *schema_as_stored(Ctx *ctx, ColumnMapping mapping, const Type *schema) {
    return change_fields(ctx, type_as_nullable(ctx->arena, schema), say_where_stored, &mapping);
}

typedef struct {
    bool keeps_names;
    int64_t *last_id;
} Numbering;

static void assign_id(Ctx *ctx, Field *field, void *argument) {
    const Numbering *numbering = argument;
    if (metadata_get(ctx, field->metadata, KEY_PHYSICAL_NAME))
        return;
    Json id = {JSON_NUMBER,
               .text = str_of(arena_printf(ctx->arena, "%" PRId64, ++*numbering->last_id))};
    const char *name = numbering->keeps_names
                           ? field->name
                           : arena_printf(ctx->arena, "col-%s", uuid_new(ctx->arena));
    field->metadata = metadata_set(ctx, metadata_set_json(ctx, field->metadata, KEY_ID, &id),
                                   KEY_PHYSICAL_NAME, name);
}

const Type *schema_assign_ids(Ctx *ctx, const Type *schema, bool keeps_names, int64_t *last_id) {
    return change_fields(ctx, schema, assign_id, &(Numbering){keeps_names, last_id});
}

const Type *schema_evolved(Ctx *ctx, const Type *schema, const Type *wanted) {
    if (!type_is_nested(wanted) || schema->kind != wanted->kind)
        return wanted;
    Type *evolved = arena_copy(ctx->arena, wanted, sizeof *wanted);
    evolved->fields = list_clone(ctx->arena, wanted->fields);
    FOR_EACH (field, evolved->fields) {
        ptrdiff_t known = fields_find(ctx, schema->fields, field->name);
        if (known < 0)
            continue;
        const Type *type = schema_evolved(ctx, type_child(schema, (size_t)known), field->type);
        *field = schema->fields.items[known];
        field->type = type;
    }
    return evolved;
}

static Status check_names(Ctx *ctx, ColumnMapping mapping, FieldList fields) {
    FOR_EACH (field, fields) {
        if (!mapping && strpbrk(field->name, " ,;{}()\n\t="))
            return raise_error(ctx, E_DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES,
                               "The name `%s` has one of ' ,;{}()\\n\\t=', which needs the "
                               "property delta.columnMapping.mode = 'name'.",
                               field->name);
        for (const Field *other = fields.items; other < field; other++)
            if (name_equal_ignoring_case(other->name, field->name))
                return raise_error(ctx, E_DELTA_DUPLICATE_COLUMNS_FOUND,
                                   "Two columns are named `%s`.", field->name);
    }
    return OK;
}

Status schema_check(Ctx *ctx, ColumnMapping mapping, const Type *schema) {
    if (schema->kind == TYPE_STRUCT && schema->fields.count == 0)
        return raise_error(ctx, E_DELTA_EMPTY_DATA,
                           "A Delta table, and each struct in it, needs a column.");
    if (schema->kind == TYPE_STRUCT)
        TRY(check_names(ctx, mapping, schema->fields));
    FOR_EACH (field, schema->fields) {
        TypeKind kind = field->type->kind;
        if (kind == TYPE_TIME || (kind >= TYPE_YEAR_MONTH && kind <= TYPE_INTERVAL) ||
            field->type->collation)
            return raise_error(ctx, E_DELTA_UNSUPPORTED_DATA_TYPES,
                               "Delta cannot hold `%s`, which is %s.", field->name,
                               type_sql(ctx->arena, field->type));
        TRY(schema_check(ctx, mapping, field->type));
    }
    return OK;
}

bool type_widens_to(const Type *from, const Type *to) {
    if (to->kind == TYPE_DECIMAL && from->kind == TYPE_DECIMAL)
        return to->scale >= from->scale &&
               to->precision - to->scale >= from->precision - from->scale;
    if (to->kind == TYPE_DECIMAL)
        return type_is_integral(from) &&
               to->precision - to->scale >= (from->kind == TYPE_BIGINT ? 20 : 10);
    if (to->kind == TYPE_DOUBLE)
        return from->kind == TYPE_FLOAT || (type_is_integral(from) && from->kind != TYPE_BIGINT);
    return (type_is_integral(from) && type_is_integral(to) && from->kind < to->kind) ||
           (from->kind == TYPE_DATE && to->kind == TYPE_TIMESTAMP_NTZ);
}
