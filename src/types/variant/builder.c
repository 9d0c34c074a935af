#include "types/variant/format.h"

#include <stdlib.h>

// The bytes that a count or an offset needs.
static size_t width_of(size_t number) {
    return 1u + (number > 0xff) + (number > 0xffff) + (number > 0xffffff);
}

INLINE char *store_size(char *to, size_t number, size_t width) {
    for (size_t i = 0; i < width; i++)
        *to++ = (char)(number >> 8 * i);
    return to;
}

// ---- Scalars

static void add_primitive(VariantBuilder *builder, Primitive primitive, const void *bytes) {
    text_push(&builder->value, (char)(primitive << 2 | BASIC_PRIMITIVE));
    text_append(&builder->value, (Str){bytes, primitives[primitive].size});
}

void variant_add_null(VariantBuilder *builder) { add_primitive(builder, PRIMITIVE_NULL, ""); }

static Primitive integer_primitive(VariantKind kind, int64_t value) {
    switch (kind) {
    case VARIANT_BOOLEAN: return value ? PRIMITIVE_TRUE : PRIMITIVE_FALSE;
    case VARIANT_DATE: return PRIMITIVE_DATE;
    case VARIANT_TIME: return PRIMITIVE_TIME;
    case VARIANT_TIMESTAMP: return PRIMITIVE_TIMESTAMP;
    case VARIANT_TIMESTAMP_NTZ: return PRIMITIVE_TIMESTAMP_NTZ;
    case VARIANT_TIMESTAMP_NANOS: return PRIMITIVE_TIMESTAMP_NANOS;
    case VARIANT_TIMESTAMP_NTZ_NANOS: return PRIMITIVE_TIMESTAMP_NTZ_NANOS;
    default:
        return PRIMITIVE_INT8 + (value != (int8_t)value) + (value != (int16_t)value) +
               (value != (int32_t)value);
    }
}

void variant_add_integer(VariantBuilder *builder, VariantKind kind, int64_t value) {
    add_primitive(builder, integer_primitive(kind, value), &value);
}

void variant_add_float(VariantBuilder *builder, float value) {
    add_primitive(builder, PRIMITIVE_FLOAT, &value);
}

void variant_add_double(VariantBuilder *builder, double value) {
    add_primitive(builder, PRIMITIVE_DOUBLE, &value);
}

void variant_add_decimal(VariantBuilder *builder, int128_t value, int scale) {
    Primitive primitive = PRIMITIVE_DECIMAL4;
    while (primitive < PRIMITIVE_DECIMAL16 && (scale > primitives[primitive].digits ||
                                               !decimal_fits(value, primitives[primitive].digits)))
        primitive++;
    char bytes[1 + sizeof value] = {(char)scale};
    memcpy(bytes + 1, &value, sizeof value);
    add_primitive(builder, primitive, bytes);
}

void variant_add_bytes(VariantBuilder *builder, VariantKind kind, Str bytes) {
    if (kind == VARIANT_UUID) {
        add_primitive(builder, PRIMITIVE_UUID, bytes.data);
        return;
    }
    if (kind == VARIANT_STRING && bytes.length <= LONGEST_SHORT_STRING)
        text_push(&builder->value, (char)(bytes.length << 2 | BASIC_SHORT_STRING));
    else
        add_primitive(builder, kind == VARIANT_STRING ? PRIMITIVE_STRING : PRIMITIVE_BINARY,
                      &bytes.length);
    text_append(&builder->value, bytes);
}

// ---- Keys

static Str key_at(const VariantBuilder *builder, size_t id) {
    const uint32_t *ends = builder->key_ends.items;
    return str_slice(text_str(&builder->keys), id > 0 ? ends[id - 1] : 0, ends[id]);
}

static uint32_t *key_slot(VariantBuilder *builder, Str key) {
    for (uint64_t hash = hash_bytes(key);; hash++) {
        uint32_t *slot = &builder->slots.items[hash & (builder->slots.count - 1)];
        if (*slot == 0 || str_equal(key_at(builder, *slot - 1), key))
            return slot;
    }
}

static void grow_slots(VariantBuilder *builder) {
    size_t count = MAX(4 * builder->slots.count, 64);
    builder->slots.items = list_make_room(builder->arena, builder->slots.items, 0,
                                          &builder->slots.capacity, count, sizeof(uint32_t));
    builder->slots.count = count;
    memset(builder->slots.items, 0, count * sizeof(uint32_t));
    for (uint32_t id = 0; id < builder->key_ends.count; id++)
        *key_slot(builder, key_at(builder, id)) = id + 1;
}

static uint32_t key_id(VariantBuilder *builder, Str key) {
    if (2 * builder->key_ends.count >= builder->slots.count)
        grow_slots(builder);
    uint32_t *slot = key_slot(builder, key);
    if (*slot == 0) {
        text_append(&builder->keys, key);
        list_push(builder->arena, &builder->key_ends, (uint32_t)builder->keys.length);
        *slot = (uint32_t)builder->key_ends.count;
    }
    return *slot - 1;
}

// ---- Arrays and objects

void variant_begin_element(VariantBuilder *builder) {
    list_push(builder->arena, &builder->entries,
              (VariantEntry){.offset = (uint32_t)builder->value.length});
}

void variant_begin_member(VariantBuilder *builder, Str key) {
    variant_begin_element(builder);
    builder->entries.items[builder->entries.count - 1].id = key_id(builder, key);
}

// Puts the header before the items, and closes the container. An array has no ids.
static void insert_header(VariantBuilder *builder, VariantContainer container, size_t id_width) {
    const VariantEntry *entries = builder->entries.items;
    size_t first = container.first_entry, end = builder->entries.count, count = end - first;
    size_t size = builder->value.length - container.first_byte, offset_width = width_of(size);
    size_t is_large = count > 255, count_width = is_large ? 4 : 1;
    size_t header_size = 1 + count_width + count * id_width + (count + 1) * offset_width;
    char *to = text_room(&builder->value, header_size) - size;
    memmove(to + header_size, to, size);
    size_t details = (id_width ? is_large << 2 | (id_width - 1) : is_large) << 2;
    *to++ = (char)((details | (offset_width - 1)) << 2 | (id_width ? BASIC_OBJECT : BASIC_ARRAY));
    to = store_size(to, count, count_width);
    for (size_t i = first; i < end; i++)
        to = store_size(to, entries[i].id, id_width);
    for (size_t i = first; i < end; i++)
        to = store_size(to, entries[i].offset - container.first_byte, offset_width);
    store_size(to, size, offset_width);
    builder->value.length += header_size;
    builder->entries.count = first;
}

void variant_end_array(VariantBuilder *builder, VariantContainer array) {
    insert_header(builder, array, 0);
}

static int compare_keys(const void *a, const void *b) {
    return variant_key_compare(((const VariantEntry *)a)->key, ((const VariantEntry *)b)->key);
}

static void sort_by_key(VariantEntry *members, size_t count) {
    if (count > 16) {
        qsort(members, count, sizeof *members, compare_keys);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        VariantEntry moved = members[i];
        size_t at = i;
        for (; at > 0 && compare_keys(&moved, &members[at - 1]) < 0; at--)
            members[at] = members[at - 1];
        members[at] = moved;
    }
}

static int compare_offsets(const void *a, const void *b) {
    return COMPARE(((const VariantEntry *)a)->offset, ((const VariantEntry *)b)->offset);
}

// Removes each member whose key comes again later, and its bytes. Returns how many are left.
static size_t keep_last_of_each_key(VariantBuilder *builder, VariantEntry *members, size_t count) {
    qsort(members, count, sizeof *members, compare_offsets);
    size_t *last = RAW_ARRAY(builder->arena, size_t, builder->key_ends.count);
    for (size_t i = 0; i < count; i++)
        last[members[i].id] = i;
    size_t kept = 0, to = members[0].offset;
    for (size_t i = 0; i < count; i++) {
        if (last[members[i].id] != i)
            continue;
        size_t end = i + 1 < count ? members[i + 1].offset : builder->value.length;
        size_t size = end - members[i].offset;
        memmove(builder->value.data + to, builder->value.data + members[i].offset, size);
        members[kept++] = (VariantEntry){members[i].key, members[i].id, (uint32_t)to};
        to += size;
    }
    builder->value.length = to;
    sort_by_key(members, kept);
    return kept;
}

bool variant_end_object(VariantBuilder *builder, VariantContainer object) {
    size_t count = builder->entries.count - object.first_entry, highest_id = 0;
    VariantEntry *members = count > 0 ? builder->entries.items + object.first_entry : NULL;
    for (size_t i = 0; i < count; i++) {
        members[i].key = key_at(builder, members[i].id);
        highest_id = MAX(highest_id, members[i].id);
    }
    sort_by_key(members, count);
    for (size_t i = 1; i < count; i++) {
        if (likely(members[i - 1].id != members[i].id))
            continue;
        if (!builder->allows_duplicate_keys) {
            builder->problem = arena_printf(builder->arena, "an object has the key '%.*s' twice",
                                            STR_ARGUMENTS(members[i].key));
            return false;
        }
        count = keep_last_of_each_key(builder, members, count);
    }
    builder->entries.count = object.first_entry + count;
    insert_header(builder, object, width_of(highest_id));
    return true;
}

Status raise_duplicate_variant_key(Ctx *ctx, const VariantBuilder *builder) {
    return raise_error(ctx, E_VARIANT_DUPLICATE_KEY, "Cannot build a variant: %s.",
                       builder->problem);
}

Status variant_add_items(Ctx *ctx, VariantBuilder *builder, const VariantNode *container) {
    TRY(check_limits(ctx));
    for (size_t i = 0; i < container->count; i++) {
        if (builder->value.length > VARIANT_MAX_BYTES) // items may overlap, so a copy can be huge
            return raise_variant_too_large(ctx);
        if (container->kind == VARIANT_OBJECT) {
            Str key;
            TRY(variant_key(ctx, container, i, &key));
            variant_begin_member(builder, key);
        } else {
            variant_begin_element(builder);
        }
        VariantNode item;
        TRY(variant_item(ctx, container, i, &item));
        TRY(variant_add_node(ctx, builder, &item));
    }
    return OK;
}

Status variant_add_node(Ctx *ctx, VariantBuilder *builder, const VariantNode *node) {
    if (node->kind < VARIANT_ARRAY) {
        text_append(&builder->value, node->encoded.value);
        return OK;
    }
    VariantContainer container = variant_begin(builder);
    TRY(variant_add_items(ctx, builder, node));
    if (node->kind == VARIANT_ARRAY)
        variant_end_array(builder, container);
    else if (!variant_end_object(builder, container))
        return raise_duplicate_variant_key(ctx, builder);
    return OK;
}

// ---- Finishing

void variant_discard(VariantBuilder *builder) {
    builder->value.length = builder->keys.length = 0;
    builder->entries.count = builder->key_ends.count = builder->slots.count = 0;
}

static Str write_metadata(const VariantBuilder *builder, Arena *arena) {
    size_t count = builder->key_ends.count, width = width_of(MAX(count, builder->keys.length));
    size_t size = 1 + (count + 2) * width + builder->keys.length;
    char *start = arena_bytes(arena, size), *to = start;
    *to++ = (char)(VARIANT_VERSION | (width - 1) << 6);
    to = store_size(store_size(to, count, width), 0, width);
    FOR_EACH (end, builder->key_ends)
        to = store_size(to, *end, width);
    copy_bytes(to, builder->keys.data, builder->keys.length);
    return (Str){start, size};
}

bool variant_finish(VariantBuilder *builder, Arena *arena, Variant *out) {
    Str value = text_str(&builder->value);
    out->metadata = write_metadata(builder, arena);
    variant_discard(builder);
    if (MAX(value.length, out->metadata.length) > VARIANT_MAX_BYTES) {
        builder->problem = "it is larger than 128 MiB";
        return false;
    }
    out->value =
        (Str){memcpy(arena_bytes(arena, value.length), value.data, value.length), value.length};
    return true;
}

Status raise_variant_too_large(Ctx *ctx) {
    return raise_error(ctx, E_VARIANT_SIZE_LIMIT, "Cannot build a variant larger than 128 MiB.");
}
