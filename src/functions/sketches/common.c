#include "functions/sketches/common.h"

#include "functions/hash/murmur3.h"
#include "types/collation.h"
#include "types/collator.h"
#include <math.h>

// ---- Bytes

Str sketch_take(SketchReader *in, size_t size) {
    if (size > in->rest.length) {
        in->is_short = true;
        return STR("");
    }
    Str taken = {in->rest.data, size};
    in->rest = str_from(in->rest, size);
    return taken;
}

uint64_t sketch_read(SketchReader *in, size_t width) {
    Str bytes = sketch_take(in, width);
    uint64_t value = 0;
    copy_bytes(&value, bytes.data, bytes.length);
    return value;
}

double sketch_read_double(SketchReader *in) {
    uint64_t bits = sketch_read(in, sizeof bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void sketch_write(Text *out, uint64_t value, size_t width) {
    text_append(out, (Str){(const char *)&value, width});
}

void sketch_write_double(Text *out, double value) { sketch_write(out, load_64(&value), 8); }

void sketch_write_big_endian(Text *out, uint64_t value, size_t width) {
    sketch_write(out, __builtin_bswap64(value) >> 8 * (8 - width), width);
}

Status raise_not_a_sketch(Ctx *ctx, Condition condition, const char *kind) {
    return raise_as(ctx, EXCEPTION_RUNTIME, condition, "The bytes are not a valid %s sketch.",
                    kind);
}

// ---- Hashing

static const Vector *string_keys(Arena *arena, const Vector *strings) {
    const char *collation = strings->type->collation;
    bool is_terminated = collator_of(collation)->traits.kind == COLLATOR_ICU;
    Vector *keys = vector_new(arena, &type_binary, strings->count);
    keys->validity = strings->validity;
    Text key = {arena};
    for (size_t i = 0; i < strings->count; i++) {
        key.length = 0;
        collation_append_key(&key, collation, vector_string(strings, i));
        text_repeat(&key, '\0', is_terminated);
        ((View *)keys->data)[i] = view_copy(arena, view_of(text_str(&key)));
    }
    return keys;
}

const Vector *sketch_collation_keys(Arena *arena, const Vector *values) {
    if (!type_has_collation(values->type))
        return values;
    if (values->type->kind == TYPE_STRING)
        return string_keys(arena, values);
    Vector *keys = arena_copy(arena, values, sizeof *values);
    keys->children = NEW_ARRAY(arena, Vector *, values->type->fields.count);
    for (size_t i = 0; i < values->type->fields.count; i++)
        keys->children[i] = (Vector *)sketch_collation_keys(arena, values->children[i]);
    return keys;
}

INLINE uint64_t rotate(uint64_t word, int bits) { return word << bits | word >> (64 - bits); }

// MurmurHash3 of 128 bits, for x64.
INLINE ItemHash hash_item(Str bytes) {
    const uint64_t seed = 9001, c1 = 0x87c37b91114253d5, c2 = 0x4cf5ad432745937f;
    uint64_t a = seed, b = seed, tail[2] = {0};
    size_t at = 0;
    for (; at + 16 <= bytes.length; at += 16) {
        a ^= rotate(load_64(bytes.data + at) * c1, 31) * c2;
        a = (rotate(a, 27) + b) * 5 + 0x52dce729;
        b ^= rotate(load_64(bytes.data + at + 8) * c2, 33) * c1;
        b = (rotate(b, 31) + a) * 5 + 0x38495ab5;
    }
    copy_bytes(tail, bytes.data + at, bytes.length - at);
    a ^= rotate(tail[0] * c1, 31) * c2 ^ bytes.length;
    b ^= rotate(tail[1] * c2, 33) * c1 ^ bytes.length;
    a += b;
    b = murmur3_avalanche(b + a);
    a = murmur3_avalanche(a) + b;
    return (ItemHash){a, a + b, bytes.length == 0};
}

static void hash_strings(Arena *arena, const Vector *items, ItemHash *hashes) {
    const Vector *keys = sketch_collation_keys(arena, items);
    const char *collation = items->type->collation;
    for (size_t i = 0; i < items->count; i++)
        hashes[i] = hash_item(vector_string(keys, i));
    for (size_t i = 0; collation && i < items->count; i++)
        hashes[i].is_empty = collation_compare(collation, vector_string(items, i), STR("")) == 0;
}

// A NULL element counts as zero.
static void hash_arrays(Arena *arena, const Vector *items, ItemHash *hashes) {
    const Vector *elements = items->children[0];
    size_t width = layout_width(elements->type->layout);
    char *bytes = arena_copy(arena, elements->data, elements->count * width);
    for (size_t i = 0; elements->validity && i < elements->count; i++)
        if (!vector_is_valid(elements, i))
            memset(bytes + i * width, 0, width);
    for (size_t i = 0; i < items->count; i++) {
        Span span = vector_span(items, i);
        hashes[i] = hash_item((Str){bytes + span.start * width, span.length * width});
    }
}

const ItemHash *sketch_hash_items(Arena *arena, const Vector *items) {
    ItemHash *hashes = RAW_ARRAY(arena, ItemHash, items->count);
    switch (items->type->layout) {
    case LAYOUT_STRING: hash_strings(arena, items, hashes); break;
    case LAYOUT_LIST: hash_arrays(arena, items, hashes); break;
    case LAYOUT_DOUBLE:
        for (size_t i = 0; i < items->count; i++) {
            double value = ((const double *)items->data)[i];
            value = isnan(value) ? NAN : value + 0.0;
            hashes[i] = hash_item((Str){(const char *)&value, 8});
        }
        break;
    default:
        for (size_t i = 0; i < items->count; i++)
            hashes[i] = hash_item((Str){(const char *)items->data + 8 * i, 8});
    }
    return hashes;
}

void sketch_bind_item(Binding *binding) {
    const Type **type = &binding->arguments[0].type;
    *type = type_is_integral(*type) ? &type_bigint : type_is_floating(*type) ? &type_double : *type;
}

// ---- Aggregates

Status sketch_bind_size(Binding *binding, size_t at, Condition if_variable, int32_t *out) {
    if (!binding->arguments[at].foldable)
        return raise_error(binding->ctx, if_variable, "Argument %zu of `%s` must be a constant.",
                           at + 1, binding->name);
    int64_t size;
    TRY(binding_integer(binding, at, &size));
    *out = (int32_t)size;
    return OK;
}

Status sketch_finish_with(Call *call, States states, SketchWriter *write) {
    for (size_t i = 0; i < call->count; i++) {
        Text bytes = {call->scratch};
        TRY(write(call, state_at(states, i), &bytes));
        TRY(check_limits(call->ctx));
        ((View *)call->result->data)[i] = view_of(text_str(&bytes));
    }
    return OK;
}

Status sketch_finish(Call *call, States states) {
    return sketch_finish_with(call, states, call->function->aggregate->save);
}

uint8_t *block_create(Call *call, Block *block) {
    const BlockShape *shape = call->bound;
    block->bytes = arena_reserve(call->ctx, call->heap, shape->size);
    return block->bytes ? memset(block->bytes, shape->fill, shape->size) : NULL;
}

Status blocks_merge(Call *call, States into, States from, BlockMerger *merge) {
    const BlockShape *shape = call->bound;
    for (size_t i = 0; i < call->count; i++) {
        const Block *other = state_at(from, i);
        if (!other->bytes)
            continue;
        uint8_t *bytes = block_open(call, state_at(into, i));
        if (!bytes)
            return FAILED;
        merge(bytes, other->bytes, shape->size);
    }
    return OK;
}

Status block_save(Call *call, const void *state, Text *out) {
    const BlockShape *shape = call->bound;
    const Block *block = state;
    if (block->bytes)
        text_append(out, (Str){(const char *)block->bytes, shape->size});
    else
        text_repeat(out, (char)shape->fill, shape->size);
    return OK;
}

Status block_load(Call *call, Str saved, void *state) {
    const BlockShape *shape = call->bound;
    if (saved.length != shape->size)
        return raise_foreign_state(call);
    uint8_t *bytes = block_open(call, state);
    if (!bytes)
        return FAILED;
    memcpy(bytes, saved.data, saved.length);
    return OK;
}

// ---- Numbers

int sketch_compare_longs(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

bool put_estimate(Row row, double estimate) {
    return put_int64(row, estimate < 0x1p63 ? llround(estimate) : INT64_MAX);
}
