// Schema evolution.
#include "sources/iceberg/define.h"
#include "sources/iceberg/document.h"
#include "sources/iceberg/view.h"
#include "types/number_text.h"

#define raise_unsupported_change(ctx, ...)                                                         \
    raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "Unsupported table change: " __VA_ARGS__)

static void own_children(Arena *arena, IcebergField *parent) {
    parent->children = list_clone(arena, parent->children);
    FOR_EACH (field, parent->children)
        own_children(arena, field);
}

SchemaDraft draft_begin(IcebergChange *change) {
    SchemaDraft draft = {change, *change->base->schema, change->base->last_column_id};
    own_children(change->ctx->arena, &draft.schema.root);
    return draft;
}

static Status check_kept(const SchemaDraft *draft, int64_t id, const char *role) {
    const IcebergField *old = iceberg_field_of_id(&draft->change->base->schema->root, (int32_t)id);
    if (old && !iceberg_field_of_id(&draft->schema.root, old->id))
        return raise_unsupported_change(draft->change->ctx, "the table is %s by `%s`.", role,
                                        old->name);
    return OK;
}

static Status check_uses(const SchemaDraft *draft) {
    Ctx *ctx = draft->change->ctx;
    const IcebergMetadata *base = draft->change->base;
    FOR_EACH (partition, base->spec->fields) {
        if (partition->transform.kind == TRANSFORM_VOID)
            continue;
        TRY(check_kept(draft, partition->source_id, "partitioned"));
        FOR_EACH (field, draft->schema.root.children)
            if (strcmp(field->name, partition->name) == 0 && field->id != partition->source_id)
                return raise_unsupported_change(ctx, "`%s` is the name of a partition field.",
                                                field->name);
    }
    JsonList orders = member_items(base->document, "sort-orders");
    FOR_EACH (order, orders) {
        JsonList keys = member_items(*order, "fields");
        if (json_member_integer(*order, "order-id", 0) ==
            json_member_integer(base->document, "default-sort-order-id", 0))
            FOR_EACH (key, keys)
                TRY(check_kept(draft, json_member_integer(*key, "source-id", -1), "sorted"));
    }
    FOR_EACH (identifier, draft->schema.identifiers) {
        int64_t id = -1;
        TRY(integer_parse((*identifier)->text, &id) ? check_kept(draft, id, "identified") : OK);
        const IcebergField *field = iceberg_field_of_id(&draft->schema.root, (int32_t)id);
        if (field && !field->required)
            return raise_unsupported_change(ctx, "`%s` identifies rows, so it cannot be NULL.",
                                            field->name);
    }
    return OK;
}

// Such as `a.b`, where a name may have dots of its own; NULL if there is none.
static const IcebergField *field_spelled(const IcebergField *parent, const char *path) {
    FOR_EACH (field, parent->children) {
        if (!name_starts_with(path, field->name))
            continue;
        const char *rest = path + strlen(field->name);
        const IcebergField *found = !*rest         ? field
                                    : *rest == '.' ? field_spelled(field, rest + 1)
                                                   : NULL;
        if (found)
            return found;
    }
    return NULL;
}

// NULL if there is none.
static const char *spelling_of_id(Arena *arena, const IcebergField *parent, int32_t id) {
    FOR_EACH (field, parent->children) {
        if (field->id == id)
            return field->name;
        const char *rest = spelling_of_id(arena, field, id);
        if (rest)
            return arena_printf(arena, "%s.%s", field->name, rest);
    }
    return NULL;
}

// The properties that name a column are renamed and dropped with it.
static Status move_properties(const SchemaDraft *draft, const char *prefix) {
    Arena *arena = draft->change->ctx->arena;
    const IcebergMetadata *base = draft->change->base;
    SettingList moved = {0};
    NameList removed = {0};
    FOR_EACH (property, base->properties) {
        if (!name_starts_with(property->key, prefix))
            continue;
        const char *before = property->key + strlen(prefix);
        const IcebergField *field = field_spelled(&base->schema->root, before);
        const char *after = field ? spelling_of_id(arena, &draft->schema.root, field->id) : before;
        if (after && strcmp(after, before) == 0)
            continue;
        list_push(arena, &removed, property->key);
        if (after)
            list_push(arena, &moved,
                      (Setting){arena_printf(arena, "%s%s", prefix, after), property->value});
    }
    return change_set_properties(draft->change, moved, removed);
}

Status draft_finish(SchemaDraft *draft) {
    Arena *arena = draft->change->ctx->arena;
    TRY(check_uses(draft));
    if (strcmp(iceberg_schema_json(arena, &draft->schema),
               iceberg_schema_json(arena, draft->change->base->schema)) != 0)
        change_set_schema(draft->change, &draft->schema, draft->last_id);
    TRY(move_properties(draft, "write.parquet.bloom-filter-enabled.column."));
    TRY(move_properties(draft, "write.parquet.stats-enabled.column."));
    return move_properties(draft, "write.metadata.metrics.column.");
}

Status draft_find(SchemaDraft *draft, NameList path, IcebergField **out) {
    Ctx *ctx = draft->change->ctx;
    *out = &draft->schema.root;
    FOR_EACH (name, path) {
        NameList known = {0};
        FOR_EACH (field, (*out)->children)
            list_push(ctx->arena, &known, field->name);
        if ((*out = iceberg_child_named(ctx, *out, *name)))
            continue;
        known = names_nearest(ctx->arena, *name, known, 1);
        return raise_error(ctx, E_UNRESOLVED_COLUMN__WITH_SUGGESTION,
                           "The table has no column or field `%s`. Did you mean `%s`?", *name,
                           known.count > 0 ? known.items[0] : "");
    }
    return OK;
}

// A map's keys must stay as they are, or two might become one.
static Status find_parent(SchemaDraft *draft, NameList path, IcebergField **out) {
    Ctx *ctx = draft->change->ctx;
    for (size_t count = 0; count < path.count; count++) {
        TRY(draft_find(draft, (NameList){path.items, count}, out));
        if (iceberg_field_is(*out, "map") && name_equal_ignoring_case(path.items[count], "key"))
            return raise_unsupported_change(ctx, "the keys of `%s` cannot change.", (*out)->name);
    }
    return iceberg_field_is(*out, "struct")
               ? OK
               : raise_error(ctx, E_INVALID_FIELD_NAME, "`%s` is not a struct.", (*out)->name);
}

static Status check_name_is_free(Ctx *ctx, const IcebergField *parent, const char *name,
                                 const IcebergField *self) {
    const IcebergField *found = iceberg_child_named(ctx, parent, name);
    return found && found != self
               ? raise_error(ctx, E_FIELD_ALREADY_EXISTS, "There is already a field `%s`.", name)
               : OK;
}

static Status add_child(SchemaDraft *draft, IcebergField *parent, const Field *field) {
    Ctx *ctx = draft->change->ctx;
    IcebergField added = {.id = ++draft->last_id};
    TRY(iceberg_field_define(ctx, field, &draft->last_id, &added));
    list_push(ctx->arena, &parent->children, added);
    return OK;
}

Status draft_add(SchemaDraft *draft, NameList path, const Field *field) {
    Ctx *ctx = draft->change->ctx;
    IcebergField *parent = NULL;
    TRY(find_parent(draft, path, &parent));
    TRY(check_name_is_free(ctx, parent, field->name, NULL));
    if (!field->nullable)
        return raise_unsupported_change(ctx, "the added column `%s` cannot be NOT NULL.",
                                        field->name);
    return add_child(draft, parent, field);
}

// Gives the field's place.
static Status find_member(SchemaDraft *draft, NameList path, IcebergField **parent, size_t *out) {
    IcebergField *field;
    TRY(draft_find(draft, path, &field));
    TRY(find_parent(draft, path, parent));
    *out = (size_t)(field - (*parent)->children.items);
    return OK;
}

static IcebergField take_out(IcebergFieldList *fields, size_t at) {
    IcebergField field = fields->items[at];
    memmove(fields->items + at, fields->items + at + 1, (--fields->count - at) * sizeof field);
    return field;
}

Status draft_drop(SchemaDraft *draft, NameList path) {
    IcebergField *parent = NULL;
    size_t at;
    TRY(find_member(draft, path, &parent, &at));
    if (parent->children.count == 1)
        return raise_unsupported_change(draft->change->ctx, "`%s` is the only field that is left.",
                                        parent->children.items[0].name);
    take_out(&parent->children, at);
    return OK;
}

Status draft_rename(SchemaDraft *draft, NameList path, const char *name) {
    IcebergField *parent = NULL;
    size_t at;
    TRY(find_member(draft, path, &parent, &at));
    TRY(check_name_is_free(draft->change->ctx, parent, name, &parent->children.items[at]));
    parent->children.items[at].name = name;
    return OK;
}

Status draft_move(SchemaDraft *draft, NameList path, const char *after) {
    IcebergField *parent = NULL, *before = NULL;
    size_t at;
    TRY(find_member(draft, path, &parent, &at));
    IcebergFieldList *fields = &parent->children;
    IcebergField moved = take_out(fields, at);
    if (after && !(before = iceberg_child_named(draft->change->ctx, parent, after)))
        return raise_error(draft->change->ctx, E_FIELD_NOT_FOUND,
                           "There is no other field `%s` to put `%s` after.", after, moved.name);
    at = before ? (size_t)(before - fields->items) + 1 : 0;
    memmove(fields->items + at + 1, fields->items + at, (fields->count++ - at) * sizeof moved);
    fields->items[at] = moved;
    return OK;
}

Status draft_widen(SchemaDraft *draft, IcebergField *field, const Type *type) {
    Ctx *ctx = draft->change->ctx;
    IcebergField wanted = {0};
    TRY(iceberg_field_define(ctx, &(Field){field->name, type}, &(int32_t){0}, &wanted));
    const Type *from = iceberg_primitive_type(ctx->arena, field->kind);
    const Type *to = iceberg_primitive_type(ctx->arena, wanted.kind);
    if (from && to && type_equal(from, to))
        return OK;
    if (!iceberg_kind_widens(ctx->arena, field->kind, wanted.kind))
        return raise_unsupported_change(ctx, "`%s` is %s, and cannot become %s.", field->name,
                                        field->kind, wanted.kind);
    field->kind = wanted.kind;
    return OK;
}

// ---- Following a write

static Status grow_into(SchemaDraft *draft, IcebergField *parent, const Type *type) {
    if (!type_is_nested(type) || parent->children.count == 0)
        return draft_widen(draft, parent, type);
    for (size_t i = 0; i < type->fields.count; i++) {
        Field wanted = type->fields.items[i];
        IcebergField *field = type->kind == TYPE_STRUCT
                                  ? iceberg_child_named(draft->change->ctx, parent, wanted.name)
                                  : &parent->children.items[MIN(i, parent->children.count - 1)];
        wanted.nullable = true;
        TRY(field ? grow_into(draft, field, wanted.type) : add_child(draft, parent, &wanted));
    }
    return OK;
}

Status iceberg_evolve(Ctx *ctx, const LakeTable *lake, const Type *schema, LakeTable **out) {
    const IcebergView *view = iceberg_view(lake);
    if (view->pending)
        return raise_not_built(ctx, "Changing an Iceberg table's columns twice in one command");
    IcebergChange change = {ctx, view->metadata};
    SchemaDraft draft = draft_begin(&change);
    TRY(grow_into(&draft, &draft.schema.root, schema));
    TRY(draft_finish(&draft));
    return iceberg_lake_changed(ctx, view->table, lake->options, &change, false, out);
}
