// Follows Parquet's VariantEncoding.md and VariantShredding.md.
#include "sources/parquet/shredding.h"

#include <stdlib.h>

enum { BASIC_PRIMITIVE, BASIC_SHORT_STRING, BASIC_OBJECT, BASIC_ARRAY };
enum { LONGEST_SHORT_STRING = 63 };

typedef enum {
    PRIMITIVE_NULL,
    PRIMITIVE_TRUE,
    PRIMITIVE_FALSE,
    PRIMITIVE_INT8, // and the three wider ones
    PRIMITIVE_DOUBLE = 7,
    PRIMITIVE_DECIMAL4, // and the two wider ones
    PRIMITIVE_DATE = 11,
    PRIMITIVE_TIMESTAMP,
    PRIMITIVE_TIMESTAMP_NTZ,
    PRIMITIVE_FLOAT,
    PRIMITIVE_BINARY,
    PRIMITIVE_STRING,
    PRIMITIVE_TIME,
    PRIMITIVE_UUID = 20,
} Primitive;

// A group's child, in the file and as it was read. Both are NULL if there is no such child.
typedef struct {
    const ParquetField *field;
    const Vector *values;
} Part;

typedef struct {
    Str name;
    size_t id, offset;
} Member;

typedef LIST(Member) MemberList;

typedef struct {
    Arena *arena;
    Str metadata;
    Text out;
    bool failed;
} Builder;

static Part part_child(Part group, size_t index) {
    return (Part){&group.field->children.items[index], group.values->children[index]};
}

static Part part_named(Part group, const char *name) {
    for (size_t i = 0; group.field->shape != SHAPE_LIST && i < group.field->children.count; i++)
        if (strcmp(group.field->children.items[i].element->name, name) == 0)
            return part_child(group, i);
    return (Part){0};
}

static bool part_has_value(Part part, size_t row) {
    return part.values && vector_is_valid(part.values, row);
}

static Str part_bytes(Builder *builder, Part part, size_t row) {
    bool is_bytes = part_has_value(part, row) && part.values->type->layout == LAYOUT_STRING;
    builder->failed |= !is_bytes;
    return is_bytes ? vector_string(part.values, row) : STR("");
}

// ---- Reading the unshredded parts

static size_t read_number(Builder *builder, Str bytes, size_t at, size_t width) {
    uint32_t number = 0;
    builder->failed |= at + width > bytes.length;
    if (!builder->failed)
        memcpy(&number, bytes.data + at, width);
    return number;
}

static size_t key_number_width(Builder *builder) {
    return (read_number(builder, builder->metadata, 0, 1) >> 6) + 1;
}

static size_t key_count(Builder *builder) {
    return read_number(builder, builder->metadata, 1, key_number_width(builder));
}

static Str key_name(Builder *builder, size_t id) {
    Str metadata = builder->metadata;
    size_t width = key_number_width(builder), count = key_count(builder);
    size_t names = 1 + (count + 2) * width;
    size_t start = names + read_number(builder, metadata, 1 + (id + 1) * width, width);
    size_t end = names + read_number(builder, metadata, 1 + (id + 2) * width, width);
    builder->failed |= id >= count || start > end || end > metadata.length;
    return builder->failed ? STR("") : str_slice(metadata, start, end);
}

// A shredded field's name is in the metadata too.
static size_t key_id(Builder *builder, Str name) {
    size_t id = 0;
    while (!str_equal(key_name(builder, id), name) && !builder->failed)
        id++;
    return id;
}

// Copies the fields of an object that were not shredded, as one block.
static void add_residual_members(Builder *builder, Str object, MemberList *members) {
    size_t header = read_number(builder, object, 0, 1);
    size_t offset_width = (header >> 2 & 3) + 1, id_width = (header >> 4 & 3) + 1;
    size_t count_width = header & 64 ? 4 : 1, count = read_number(builder, object, 1, count_width);
    size_t ids = 1 + count_width, offsets = ids + count * id_width;
    size_t data = offsets + (count + 1) * offset_width;
    builder->failed |= (header & 3) != BASIC_OBJECT || data > object.length;
    for (size_t i = 0; i < count && !builder->failed; i++) {
        size_t id = read_number(builder, object, ids + i * id_width, id_width);
        size_t offset = read_number(builder, object, offsets + i * offset_width, offset_width);
        list_push(builder->arena, members, (Member){key_name(builder, id), id, offset});
    }
    if (!builder->failed)
        text_append(&builder->out, str_slice(object, data, object.length));
}

// ---- Writing

static void add_number(Text *out, int128_t number, size_t width) {
    text_append(out, (Str){(const char *)&number, width});
}

static void add_primitive(Text *out, Primitive primitive, const void *bytes, size_t size) {
    text_push(out, (char)(primitive << 2 | BASIC_PRIMITIVE));
    text_append(out, (Str){bytes, size});
}

static void add_bytes(Text *out, Part leaf, Str bytes) {
    bool is_string = leaf.values->type->kind == TYPE_STRING;
    if (leaf.field->element->logical.kind == LOGICAL_UUID)
        add_primitive(out, PRIMITIVE_UUID, NULL, 0);
    else if (is_string && bytes.length <= LONGEST_SHORT_STRING)
        text_push(out, (char)(bytes.length << 2 | BASIC_SHORT_STRING));
    else
        add_primitive(out, is_string ? PRIMITIVE_STRING : PRIMITIVE_BINARY, &bytes.length, 4);
    text_append(out, bytes);
}

static void add_leaf(Builder *builder, Part leaf, size_t row) {
    Text *out = &builder->out;
    const Type *type = leaf.values->type;
    size_t width = layout_width(type->layout);
    const char *value = (const char *)leaf.values->data + row * width;
    switch (type->kind) {
    case TYPE_BOOLEAN:
        add_primitive(out, *value ? PRIMITIVE_TRUE : PRIMITIVE_FALSE, NULL, 0);
        break;
    case TYPE_FLOAT: add_primitive(out, PRIMITIVE_FLOAT, value, width); break;
    case TYPE_DOUBLE: add_primitive(out, PRIMITIVE_DOUBLE, value, width); break;
    case TYPE_DATE: add_primitive(out, PRIMITIVE_DATE, value, width); break;
    case TYPE_TIMESTAMP: add_primitive(out, PRIMITIVE_TIMESTAMP, value, width); break;
    case TYPE_TIMESTAMP_NTZ: add_primitive(out, PRIMITIVE_TIMESTAMP_NTZ, value, width); break;
    case TYPE_TIME:
        add_primitive(out, PRIMITIVE_TIME, &(int64_t){(int64_t)load_64(value) / 1000}, width);
        break;
    case TYPE_DECIMAL: {
        unsigned size_class = (type->precision > 9) + (type->precision > DECIMAL_64_PRECISION);
        add_primitive(out, PRIMITIVE_DECIMAL4 + size_class, &type->scale, 1);
        add_number(out, vector_integer(leaf.values, row), 4u << size_class);
        break;
    }
    case TYPE_STRING:
    case TYPE_BINARY: add_bytes(out, leaf, vector_string(leaf.values, row)); break;
    default: add_primitive(out, PRIMITIVE_INT8 + type->layout, value, width);
    }
}

static size_t width_of(size_t number) { return MAX((bits_for((uint32_t)number) + 7) / 8, 1); }

// Puts an object's or array's header before its values, which were written from `start` on.
static void insert_header(Builder *builder, size_t start, MemberList members, bool is_object) {
    size_t size = builder->out.length - start, offset_width = width_of(size);
    size_t id_width = is_object ? width_of(key_count(builder)) : 0, is_large = members.count > 255;
    size_t details = is_object ? is_large << 4 | (id_width - 1) << 2 : is_large << 2;
    Text header = {builder->arena};
    text_push(&header, (char)((details | (offset_width - 1)) << 2 |
                              (is_object ? BASIC_OBJECT : BASIC_ARRAY)));
    add_number(&header, members.count, is_large ? 4 : 1);
    FOR_EACH (member, members)
        add_number(&header, member->id, id_width);
    FOR_EACH (member, members)
        add_number(&header, member->offset, offset_width);
    add_number(&header, size, offset_width);
    char *values = text_room(&builder->out, header.length) - size;
    memmove(values + header.length, values, size);
    memcpy(values, header.data, header.length);
    builder->out.length += header.length;
}

static bool add_value(Builder *builder, Part group, size_t row);

static void add_value_or_null(Builder *builder, Part group, size_t row) {
    if (!add_value(builder, group, row))
        add_primitive(&builder->out, PRIMITIVE_NULL, NULL, 0);
}

static void add_array(Builder *builder, Part list, size_t row) {
    size_t start = builder->out.length;
    Span span = vector_span(list.values, row);
    MemberList elements = {0};
    for (size_t i = span.start; i < span.start + span.length; i++) {
        list_push(builder->arena, &elements, (Member){.offset = builder->out.length - start});
        add_value_or_null(builder, part_child(list, 0), i);
    }
    insert_header(builder, start, elements, false);
}

static int compare_members(const void *a, const void *b) {
    return str_compare(((const Member *)a)->name, ((const Member *)b)->name);
}

static void add_object(Builder *builder, Part fields, Part residual, size_t row) {
    size_t start = builder->out.length;
    MemberList members = {0};
    if (part_has_value(residual, row))
        add_residual_members(builder, part_bytes(builder, residual, row), &members);
    for (size_t i = 0; i < fields.field->children.count; i++) {
        Part field = part_child(fields, i);
        Member member = {str_of(field.field->element->name), .offset = builder->out.length - start};
        if (!add_value(builder, field, row))
            continue;
        member.id = key_id(builder, member.name);
        list_push(builder->arena, &members, member);
    }
    if (members.count > 1)
        qsort(members.items, members.count, sizeof(Member), compare_members);
    for (size_t i = 1; i < members.count; i++)
        builder->failed |= str_equal(members.items[i - 1].name, members.items[i].name);
    insert_header(builder, start, members, true);
}

// Writes what a group of `value` and `typed_value` holds. False if it holds nothing.
static bool add_value(Builder *builder, Part group, size_t row) {
    builder->failed |= group.field->shape == SHAPE_LEAF;
    if (builder->failed || !part_has_value(group, row))
        return false;
    Part plain = part_named(group, "value"), typed = part_named(group, "typed_value");
    if (!part_has_value(typed, row)) {
        if (part_has_value(plain, row))
            text_append(&builder->out, part_bytes(builder, plain, row));
        return part_has_value(plain, row);
    }
    switch (typed.field->shape) {
    case SHAPE_LEAF: add_leaf(builder, typed, row); break;
    case SHAPE_LIST: add_array(builder, typed, row); break;
    case SHAPE_STRUCT: add_object(builder, typed, plain, row); break;
    default: builder->failed = true;
    }
    return true;
}

Status variant_unshred(const PageSource *source, Arena *arena, const ParquetField *field,
                       const Vector *parts, const Vector **out) {
    Part group = {field, parts};
    Part metadata = part_named(group, "metadata"), plain = part_named(group, "value");
    bool is_shredded = part_named(group, "typed_value").field != NULL;
    Vector *variants = vector_new(arena, &type_variant, parts->count);
    View *values = variants->children[0]->data, *dictionaries = variants->children[1]->data;
    variants->validity = parts->validity;
    Builder builder = {arena, .out = {arena}};
    for (size_t row = 0; row < parts->count && !builder.failed; row++) {
        if (!vector_is_valid(parts, row))
            continue;
        builder.metadata = part_bytes(&builder, metadata, row);
        dictionaries[row] = view_of(builder.metadata);
        if (!is_shredded && part_has_value(plain, row)) {
            values[row] = view_of(part_bytes(&builder, plain, row));
            continue;
        }
        builder.out.length = 0;
        add_value_or_null(&builder, group, row);
        values[row] = view_copy(arena, view_of(text_str(&builder.out)));
    }
    *out = variants;
    return builder.failed ? raise_damaged(source, "a variant is malformed") : OK;
}
