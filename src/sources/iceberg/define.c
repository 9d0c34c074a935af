// New tables, and partition evolution.
#include "sources/iceberg/define.h"

static const char *joined(Arena *arena, NameList path, bool as_sql) {
    Text text = {arena};
    FOR_EACH (name, path) {
        bool is_quoted = as_sql && (!**name || ascii_is_digit(**name));
        for (const char *c = *name; *c; c++)
            is_quoted |= as_sql && !ascii_is_word(*c);
        text_repeat(&text, '.', name > path.items);
        text_repeat(&text, '`', is_quoted);
        for (const char *c = *name; *c; c++)
            text_repeat(&text, *c, is_quoted && *c == '`' ? 2 : 1);
        text_repeat(&text, '`', is_quoted);
    }
    return text_finish(&text);
}

static const char *source_name(Arena *arena, const IcebergSchema *schema, int32_t id, bool as_sql) {
    return joined(arena, iceberg_path_names(arena, iceberg_path_of_id(arena, &schema->root, id)),
                  as_sql);
}

const char *iceberg_partition_sql(Ctx *ctx, const IcebergSchema *schema,
                                  const IcebergPartitionField *field) {
    IcebergTransform transform = field->transform;
    const char *source = source_name(ctx->arena, schema, field->source_id, true);
    if (transform.kind == TRANSFORM_IDENTITY)
        return source;
    if (transform.width > 0)
        return arena_printf(ctx->arena, "%.*s(%d, %s)", (int)strcspn(transform.text, "["),
                            transform.text, transform.width, source);
    return arena_printf(ctx->arena, "%s%s(%s)", transform.text,
                        transform.kind == TRANSFORM_UNKNOWN ? "" : "s", source);
}

// ---- Partition fields

typedef struct {
    Ctx *ctx;
    const IcebergMetadata *base; // NULL for a new table
    const IcebergSchema *schema;
    int32_t last_id;
    IcebergPartitionFieldList fields;
} SpecDraft;

static Status bind_term(Ctx *ctx, const IcebergSchema *schema, const IcebergTerm *term,
                        IcebergPartitionField *out) {
    const IcebergField *source = &schema->root;
    const char *written = joined(ctx->arena, term->column, true);
    FOR_EACH (name, term->column)
        if (!iceberg_field_is(source, "struct") ||
            !(source = iceberg_child_named(ctx, source, *name)))
            return raise_error(ctx, E_COLUMN_NOT_DEFINED_IN_TABLE,
                               "The partition column %s is not a column of the table.", written);
    const Type *type = iceberg_primitive_type(ctx->arena, source->kind);
    *out = (IcebergPartitionField){0, source->id, term->name, term->transform, source};
    if (!type || !iceberg_transform_type(term->transform, type))
        return raise_error(ctx, E_INVALID_PARTITION_COLUMN_DATA_TYPE,
                           "%s is %s, which cannot be partitioned by %s.", written, source->kind,
                           term->transform.text);
    return OK;
}

static bool computes_alike(const IcebergPartitionField *a, const IcebergPartitionField *b) {
    return a->source_id == b->source_id && a->transform.kind == b->transform.kind &&
           a->transform.width == b->transform.width;
}

static const char *usual_name(const SpecDraft *draft, const IcebergPartitionField *field,
                              bool tells_width) {
    Arena *arena = draft->ctx->arena;
    IcebergTransform transform = field->transform;
    const char *source = source_name(arena, draft->schema, field->source_id, false);
    if (transform.kind == TRANSFORM_IDENTITY)
        return source;
    const char *name = arena_printf(arena, "%s_%s", source,
                                    transform.kind == TRANSFORM_BUCKET     ? "bucket"
                                    : transform.kind == TRANSFORM_TRUNCATE ? "trunc"
                                                                           : transform.text);
    return tells_width && transform.width ? arena_printf(arena, "%s_%d", name, transform.width)
                                          : name;
}

// One that the table had before keeps its id. In the first version, ids go by position.
static const IcebergPartitionField *find_earlier(const SpecDraft *draft,
                                                 const IcebergPartitionField *field) {
    if (draft->base && draft->base->version > 1)
        FOR_EACH (spec, draft->base->specs)
            FOR_EACH (earlier, spec->fields)
                if (computes_alike(earlier, field) &&
                    (!field->name || strcmp(field->name, earlier->name) == 0))
                    return earlier;
    return NULL;
}

static Status add_term(SpecDraft *draft, const IcebergTerm *term, bool tells_width) {
    Ctx *ctx = draft->ctx;
    IcebergPartitionField field;
    TRY(bind_term(ctx, draft->schema, term, &field));
    const IcebergPartitionField *earlier = find_earlier(draft, &field);
    field.id = earlier ? earlier->id : ++draft->last_id;
    field.name = earlier      ? earlier->name
                 : field.name ? field.name
                              : usual_name(draft, &field, tells_width);
    const IcebergField *namesake = iceberg_child_named(ctx, &draft->schema->root, field.name);
    bool clashes =
        namesake && (namesake->id != field.source_id || field.transform.kind != TRANSFORM_IDENTITY);
    FOR_EACH (other, draft->fields) {
        if (other->transform.kind == TRANSFORM_VOID && strcmp(other->name, field.name) == 0)
            other->name = arena_printf(ctx->arena, "%s_%d", other->name, other->id);
        clashes |= computes_alike(other, &field) || strcmp(other->name, field.name) == 0;
    }
    if (clashes)
        return raise_bad_option(
            ctx, "The table has a partition field or a column like `%s` already.", field.name);
    list_push(ctx->arena, &draft->fields, field);
    return OK;
}

static Status add_terms(SpecDraft *draft, IcebergTermList terms) {
    FOR_EACH (term, terms)
        TRY(add_term(draft, term, false));
    return OK;
}

// In the first version of the format it stays, as one that is always NULL.
static void drop_field(SpecDraft *draft, size_t at) {
    IcebergPartitionFieldList *fields = &draft->fields;
    if (draft->base->version == 1)
        fields->items[at].transform = iceberg_transform_parse("void");
    else
        memmove(fields->items + at, fields->items + at + 1,
                (--fields->count - at) * sizeof *fields->items);
}

static Status drop_term(SpecDraft *draft, const IcebergTerm *term) {
    Ctx *ctx = draft->ctx;
    IcebergPartitionField wanted = {0};
    const char *name = joined(ctx->arena, term->column, false);
    bool is_bound = bind_term(ctx, draft->schema, term, &wanted) == OK;
    FOR_EACH (field, draft->fields) {
        if (is_bound
                ? computes_alike(field, &wanted)
                : term->transform.kind == TRANSFORM_IDENTITY && strcmp(field->name, name) == 0) {
            drop_field(draft, (size_t)(field - draft->fields.items));
            return OK;
        }
    }
    return raise_bad_option(ctx, "The table has no such partition field of `%s` to drop.", name);
}

static SpecDraft draft_of_base(const IcebergChange *change, const IcebergSchema *schema) {
    const IcebergMetadata *base = change->base;
    return (SpecDraft){change->ctx, base, schema, base->last_partition_id,
                       list_clone(change->ctx->arena, base->spec->fields)};
}

Status change_partitioning(IcebergChange *change, const IcebergTerm *dropped,
                           const IcebergTerm *added) {
    SpecDraft draft = draft_of_base(change, change->base->schema);
    if (dropped)
        TRY(drop_term(&draft, dropped));
    if (added)
        TRY(add_term(&draft, added, true));
    change_set_spec(change, draft.fields);
    return OK;
}

// ---- Whole tables

static Status define_schema(Ctx *ctx, const Type *type, int32_t *last_id, IcebergSchema *out) {
    *out = (IcebergSchema){.root.id = -1};
    return iceberg_field_define(ctx, &(Field){"", type}, last_id, &out->root);
}

Status iceberg_define(Ctx *ctx, const Type *schema, IcebergTermList terms, IcebergDefinition *out) {
    *out = (IcebergDefinition){0};
    TRY(define_schema(ctx, schema, &out->last_column_id, &out->schema));
    SpecDraft draft = {ctx, NULL, &out->schema, FIRST_PARTITION_FIELD_ID - 1};
    TRY(add_terms(&draft, terms));
    out->partitioning = draft.fields;
    return OK;
}

// A field of the same name keeps its id if the old files can be read as its type. So other branches
// keep their values, and a table that is replaced by its like each day does not gather schemas.
static void keep_ids(Arena *arena, const IcebergField *old, IcebergField *new) {
    new->id = old->id;
    FOR_EACH (field, new->children)
        FOR_EACH (earlier, old->children)
            if (strcmp(field->name, earlier->name) == 0 &&
                (iceberg_field_is(field, earlier->kind) ||
                 iceberg_kind_widens(arena, earlier->kind, field->kind)))
                keep_ids(arena, earlier, field);
}

static int32_t highest_id(const IcebergField *parent) {
    int32_t highest = parent->id;
    FOR_EACH (field, parent->children) {
        int32_t id = highest_id(field);
        highest = MAX(highest, id);
    }
    return highest;
}

Status change_redefine(IcebergChange *change, const Type *type, IcebergTermList terms) {
    const IcebergMetadata *base = change->base;
    IcebergSchema schema;
    TRY(define_schema(change->ctx, type, &(int32_t){base->last_column_id}, &schema));
    keep_ids(change->ctx->arena, &base->schema->root, &schema.root);
    SpecDraft draft = draft_of_base(change, &schema);
    for (size_t i = draft.fields.count; i-- > 0;)
        drop_field(&draft, i);
    TRY(add_terms(&draft, terms));
    int32_t highest = highest_id(&schema.root);
    change_set_schema(change, &schema, MAX(highest, base->last_column_id));
    change_set_spec(change, draft.fields);
    change_clear_order(change);
    return OK;
}
