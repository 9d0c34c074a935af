// Follows Parquet's VariantShredding.md.
#include "sources/parquet/shredding.h"

#include "vector/variants.h"

// A group's child, in the file and as it was read. Both are NULL if there is no such child.
typedef struct {
    const ParquetField *field;
    const Vector *values;
} Part;

// A group of `value` and `typed_value`, or the like groups of an array or an object inside that.
typedef struct Shred Shred;

struct Shred {
    Str name;
    Part group, plain, typed;
    LIST(Shred) inner;
};

typedef struct {
    const PageSource *source;
    Str metadata;
    VariantBuilder builder;
} Assembly;

static Status raise_misshapen(const PageSource *source) {
    return raise_damaged(source, "a variant's columns are not laid out as Parquet says");
}

static Part part_child(Part group, size_t index) {
    return (Part){&group.field->children.items[index], group.values->children[index]};
}

static Part part_named(Part group, const char *name) {
    for (size_t i = 0; i < group.field->children.count; i++)
        if (strcmp(group.field->children.items[i].element->name, name) == 0)
            return part_child(group, i);
    return (Part){0};
}

static bool part_has_value(Part part, size_t row) {
    return part.values && vector_is_valid(part.values, row);
}

static bool is_bytes(Part part) {
    return part.values && part.values->type->layout == LAYOUT_STRING;
}

static Status shred_open(const PageSource *source, Arena *arena, Part group, Shred *out) {
    if (group.values->type->kind != TYPE_STRUCT)
        return raise_misshapen(source);
    *out = (Shred){str_of(group.field->element->name), group, part_named(group, "value"),
                   part_named(group, "typed_value")};
    const ParquetField *typed = out->typed.field;
    if ((out->plain.field && !is_bytes(out->plain)) || (typed && typed->shape > SHAPE_LIST))
        return raise_misshapen(source);
    for (size_t i = 0; typed && i < typed->children.count; i++) {
        Shred inner;
        TRY(shred_open(source, arena, part_child(out->typed, i), &inner));
        list_push(arena, &out->inner, inner);
    }
    return OK;
}

static bool shred_has_value(const Shred *shred, size_t row) {
    return part_has_value(shred->group, row) &&
           (part_has_value(shred->typed, row) || part_has_value(shred->plain, row));
}

// ---- Putting one value together

static void add_leaf(VariantBuilder *builder, Part leaf, size_t row) {
    const Vector *values = leaf.values;
    VariantKind kind = VARIANT_INTEGER;
    int64_t unit = 1;
    switch (values->type->kind) {
    case TYPE_FLOAT: variant_add_float(builder, ((const float *)values->data)[row]); return;
    case TYPE_DOUBLE: variant_add_double(builder, ((const double *)values->data)[row]); return;
    case TYPE_DECIMAL:
        variant_add_decimal(builder, vector_integer(values, row), values->type->scale);
        return;
    case TYPE_STRING:
    case TYPE_BINARY: {
        Str bytes = vector_string(values, row);
        LogicalKind logical = leaf.field->element->logical.kind;
        kind = logical == LOGICAL_UUID && bytes.length == 16 ? VARIANT_UUID
               : leaf.field->type->kind == TYPE_STRING       ? VARIANT_STRING
                                                             : VARIANT_BINARY;
        variant_add_bytes(builder, kind, bytes);
        return;
    }
    case TYPE_BOOLEAN: kind = VARIANT_BOOLEAN; break;
    case TYPE_DATE: kind = VARIANT_DATE; break;
    case TYPE_TIME: kind = VARIANT_TIME, unit = NANOS_PER_MICRO; break;
    case TYPE_TIMESTAMP: kind = VARIANT_TIMESTAMP; break;
    case TYPE_TIMESTAMP_NTZ: kind = VARIANT_TIMESTAMP_NTZ; break;
    default: break;
    }
    variant_add_integer(builder, kind, (int64_t)vector_integer(values, row) / unit);
}

static Status open_plain(const Assembly *assembly, const Shred *shred, size_t row,
                         VariantNode *out) {
    Variant variant = {vector_string(shred->plain.values, row), assembly->metadata};
    return variant_open(assembly->source->ctx, variant, out);
}

static Status add_value(Assembly *assembly, const Shred *shred, size_t row);

static Status add_array(Assembly *assembly, const Shred *shred, size_t row) {
    VariantContainer array = variant_begin(&assembly->builder);
    Span span = vector_span(shred->typed.values, row);
    for (size_t i = span.start; i < span.start + span.length; i++) {
        variant_begin_element(&assembly->builder);
        TRY(add_value(assembly, shred->inner.items, i));
    }
    variant_end_array(&assembly->builder, array);
    return OK;
}

// The members that were not shredded are an object in `value`.
static Status add_object(Assembly *assembly, const Shred *shred, size_t row) {
    Ctx *ctx = assembly->source->ctx;
    VariantBuilder *builder = &assembly->builder;
    VariantContainer object = variant_begin(builder);
    FOR_EACH (member, shred->inner) {
        if (shred_has_value(member, row)) {
            variant_begin_member(builder, member->name);
            TRY(add_value(assembly, member, row));
        }
    }
    if (part_has_value(shred->plain, row)) {
        VariantNode rest;
        TRY(open_plain(assembly, shred, row, &rest));
        if (rest.kind != VARIANT_OBJECT)
            return raise_misshapen(assembly->source);
        TRY(variant_add_items(ctx, builder, &rest));
    }
    return variant_end_object(builder, object) ? OK : raise_duplicate_variant_key(ctx, builder);
}

static Status add_value(Assembly *assembly, const Shred *shred, size_t row) {
    if (!shred_has_value(shred, row)) {
        variant_add_null(&assembly->builder);
        return OK;
    }
    if (!part_has_value(shred->typed, row)) {
        VariantNode node;
        TRY(open_plain(assembly, shred, row, &node));
        return variant_add_node(assembly->source->ctx, &assembly->builder, &node);
    }
    switch (shred->typed.field->shape) {
    case SHAPE_LIST: return add_array(assembly, shred, row);
    case SHAPE_STRUCT: return add_object(assembly, shred, row);
    default: add_leaf(&assembly->builder, shred->typed, row); return OK;
    }
}

static Status name_the_file(const PageSource *source) {
    const Error *error = &source->ctx->error;
    if (error->condition != E_MALFORMED_VARIANT && error->condition != E_VARIANT_DUPLICATE_KEY &&
        error->condition != E_UNKNOWN_PRIMITIVE_TYPE_IN_VARIANT)
        return FAILED;
    return raise_damaged(source, "a variant is malformed");
}

Status variant_unshred(const PageSource *source, Arena *arena, const ParquetField *field,
                       const Vector *parts, const Vector **out) {
    Shred root;
    TRY(shred_open(source, arena, (Part){field, parts}, &root));
    Part metadata = part_named(root.group, "metadata");
    Vector *variants = vector_new(arena, &type_variant, parts->count);
    variants->validity = parts->validity;
    *out = variants;
    Assembly assembly = {source, .builder = variant_builder(arena, false)};
    for (size_t row = 0; row < parts->count; row++) {
        if (!vector_is_valid(parts, row))
            continue;
        if (!is_bytes(metadata) || !part_has_value(metadata, row))
            return raise_misshapen(source);
        Variant variant = {.metadata = assembly.metadata = vector_string(metadata.values, row)};
        if (!part_has_value(root.typed, row) && part_has_value(root.plain, row))
            variant.value = vector_string(root.plain.values, row);
        else if (add_value(&assembly, &root, row) != OK)
            return name_the_file(source);
        else if (!variant_finish(&assembly.builder, arena, &variant))
            return raise_variant_too_large(source->ctx);
        vector_set_variant(variants, row, variant);
    }
    return OK;
}
