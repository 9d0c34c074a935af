#include "types/variant/format.h"

static Status raise_malformed(Ctx *ctx, const char *problem) {
    return raise_error(ctx, E_MALFORMED_VARIANT, "A variant is malformed: %s.", problem);
}

static Status raise_cut_short(Ctx *ctx) { return raise_malformed(ctx, "its value is cut short"); }

INLINE size_t load_size(const char *bytes, size_t width) {
    size_t number = (uint8_t)bytes[0];
    for (size_t i = 1; i < width; i++)
        number |= (size_t)(uint8_t)bytes[i] << 8 * i;
    return number;
}

static int64_t load_signed(const char *bytes, size_t width) {
    size_t spare = 64 - 8 * width;
    return (int64_t)(load_size(bytes, width) << spare) >> spare;
}

// Ends the node's value after `size` bytes, if it has as many.
INLINE Status end_at(Ctx *ctx, VariantNode *node, size_t size) {
    if (unlikely(size > node->encoded.value.length))
        return raise_cut_short(ctx);
    node->encoded.value.length = size;
    return OK;
}

static Status open_bytes(Ctx *ctx, VariantNode *node, size_t start, size_t length) {
    node->bytes = (Str){node->encoded.value.data + start, length};
    return end_at(ctx, node, start + length);
}

static Decimal decimal_of(int128_t value, int scale) {
    int digits = decimal_digits(value);
    return (Decimal){value, MAX(digits, scale), scale};
}

static Status open_decimal(Ctx *ctx, VariantNode *node, Primitive primitive, const char *bytes) {
    int scale = (uint8_t)bytes[0], digits = primitives[primitive].digits;
    int128_t value;
    if (primitive == PRIMITIVE_DECIMAL16)
        memcpy(&value, bytes + 1, sizeof value);
    else
        value = load_signed(bytes + 1, primitives[primitive].size - 1u);
    if (scale > digits || !decimal_fits(value, digits))
        return raise_malformed(ctx, "a decimal has too many digits");
    node->decimal = decimal_of(value, scale);
    return OK;
}

static Status open_primitive(Ctx *ctx, VariantNode *node, Primitive primitive) {
    if (primitive >= COUNT_OF(primitives))
        return raise_error(ctx, E_UNKNOWN_PRIMITIVE_TYPE_IN_VARIANT,
                           "A variant holds a value of the unknown type %u.", primitive);
    const char *bytes = node->encoded.value.data + 1;
    size_t size = primitives[primitive].size;
    if (size >= node->encoded.value.length)
        return raise_cut_short(ctx);
    switch (node->kind = primitives[primitive].kind) {
    case VARIANT_STRING:
    case VARIANT_BINARY: return open_bytes(ctx, node, 1 + size, load_32(bytes));
    case VARIANT_UUID: return open_bytes(ctx, node, 1, size);
    case VARIANT_DECIMAL: TRY(open_decimal(ctx, node, primitive, bytes)); break;
    case VARIANT_DOUBLE: memcpy(&node->real, bytes, size); break;
    case VARIANT_FLOAT: node->real = *(float *)memcpy(&(float){0}, bytes, sizeof(float)); break;
    default: node->integer = size > 0 ? load_signed(bytes, size) : primitive == PRIMITIVE_TRUE;
    }
    if (node->kind == VARIANT_TIME && (node->integer < 0 || node->integer >= MICROS_PER_DAY))
        return raise_malformed(ctx, "a time lies outside the day");
    return end_at(ctx, node, 1 + size);
}

static Status open_container(Ctx *ctx, VariantNode *node, bool is_object, unsigned details) {
    Str value = node->encoded.value;
    node->kind = is_object ? VARIANT_OBJECT : VARIANT_ARRAY;
    node->offset_width = (details & 3) + 1;
    node->id_width = is_object ? (details >> 2 & 3) + 1 : 0;
    size_t ids = details & (is_object ? 16 : 4) ? 1 + 4 : 1 + 1;
    if (ids > value.length)
        return raise_cut_short(ctx);
    node->count = load_size(value.data + 1, ids - 1);
    size_t offsets = ids + node->count * node->id_width;
    size_t items = offsets + (node->count + 1) * node->offset_width;
    if (items > value.length)
        return raise_cut_short(ctx);
    node->ids = value.data + ids;
    node->offsets = value.data + offsets;
    node->items = (Str){value.data + items,
                        load_size(value.data + items - node->offset_width, node->offset_width)};
    return end_at(ctx, node, items + node->items.length);
}

static Status open_value(Ctx *ctx, Variant variant, VariantNode *out) {
    if (variant.value.length == 0)
        return raise_cut_short(ctx);
    unsigned basic = variant.value.data[0] & 3, details = (uint8_t)variant.value.data[0] >> 2;
    out->encoded = variant;
    switch (basic) {
    case BASIC_PRIMITIVE: return open_primitive(ctx, out, details);
    case BASIC_SHORT_STRING: out->kind = VARIANT_STRING; return open_bytes(ctx, out, 1, details);
    default: return open_container(ctx, out, basic == BASIC_OBJECT, details);
    }
}

Status variant_open(Ctx *ctx, Variant variant, VariantNode *out) {
    if (variant.metadata.length == 0 || (variant.metadata.data[0] & 15) != VARIANT_VERSION)
        return raise_malformed(ctx, "its metadata is not of version 1");
    if (MAX(variant.value.length, variant.metadata.length) > VARIANT_MAX_BYTES)
        return raise_error(ctx, E_VARIANT_CONSTRUCTOR_SIZE_LIMIT,
                           "A variant is larger than the limit of 128 MiB.");
    return open_value(ctx, variant, out);
}

Status variant_item(Ctx *ctx, const VariantNode *parent, size_t index, VariantNode *out) {
    size_t offset = load_size(parent->offsets + index * parent->offset_width, parent->offset_width);
    if (offset > parent->items.length)
        return raise_cut_short(ctx);
    Str value = str_from(parent->items, offset);
    return open_value(ctx, (Variant){value, parent->encoded.metadata}, out);
}

Status variant_key(Ctx *ctx, const VariantNode *object, size_t index, Str *out) {
    Str metadata = object->encoded.metadata;
    size_t id = load_size(object->ids + index * object->id_width, object->id_width);
    size_t width = ((uint8_t)metadata.data[0] >> 6) + 1u;
    size_t count = width < metadata.length ? load_size(metadata.data + 1, width) : 0;
    size_t names = 1 + (count + 2) * width;
    if (id >= count || names > metadata.length)
        return raise_malformed(ctx, "its metadata lacks a key");
    size_t start = names + load_size(metadata.data + 1 + (id + 1) * width, width);
    size_t end = names + load_size(metadata.data + 1 + (id + 2) * width, width);
    if (start > end || end > metadata.length)
        return raise_malformed(ctx, "a key lies outside its metadata");
    *out = str_slice(metadata, start, end);
    return OK;
}

// Surrogates put the characters of four bytes before those from U+E000, which begin with EE or EF.
static unsigned utf16_rank(char byte) { return (uint8_t)byte | ((byte & 0xfe) == 0xee) << 8; }

int variant_key_compare(Str a, Str b) {
    for (size_t i = 0; i < MIN(a.length, b.length); i++)
        if (a.data[i] != b.data[i])
            return COMPARE(utf16_rank(a.data[i]), utf16_rank(b.data[i]));
    return COMPARE(a.length, b.length);
}

// As in Spark, a small object is searched from end to end, so its keys need not be in order.
Status variant_find(Ctx *ctx, const VariantNode *object, Str key, size_t *out) {
    bool is_small = object->count < 32;
    for (size_t low = 0, high = object->count; low < high;) {
        *out = is_small ? low : (low + high) / 2;
        Str other;
        TRY(variant_key(ctx, object, *out, &other));
        if (str_equal(other, key))
            return OK;
        if (is_small || variant_key_compare(other, key) < 0)
            low = *out + 1;
        else
            high = *out;
    }
    *out = object->count;
    return OK;
}

Decimal variant_decimal_trimmed(Decimal decimal) {
    for (; decimal.scale > 0 && decimal.value % 10 == 0; decimal.scale--)
        decimal.value /= 10;
    return decimal_of(decimal.value, decimal.scale);
}
