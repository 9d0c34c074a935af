// hash and xxhash64. Each value that is not NULL is hashed with the result so far as its seed.
#include "functions/hash/value_hash.h"

#include "base/settings.h"
#include "functions/hash/murmur3.h"
#include "functions/row.h"
#include "vector/selection.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SPARK_SEED = 42 };

// Row rows[i] of some vector goes into the result at slots[i].
typedef struct {
    const uint32_t *rows, *slots;
    size_t count;
} Targets;

typedef struct {
    Arena *scratch;
    uint64_t *states;
    bool is_murmur;
} Hasher;

typedef uint64_t Algorithm(Str bytes, uint64_t seed);

INLINE uint64_t by_murmur3(Str bytes, uint64_t seed) { return murmur3(bytes, (uint32_t)seed); }
INLINE uint64_t by_xxhash(Str bytes, uint64_t seed) {
    return XXH64(bytes.data, bytes.length, seed);
}

#define BYTES_OF(Value, value) ((Str){(const char *)&(Value){value}, sizeof(Value)})

// The fewest big-endian bytes that keep the sign, as from BigInteger.toByteArray.
INLINE uint64_t hash_wide(int128_t value, uint64_t seed, Algorithm *algorithm) {
    char bytes[sizeof value];
    size_t start = sizeof bytes;
    for (bool last = false; !last; value >>= 8) {
        bytes[--start] = (char)value;
        last = value == (int8_t)value;
    }
    return algorithm((Str){bytes + start, sizeof bytes - start}, seed);
}

// Adding zero makes -0.0 positive.
INLINE uint64_t hash_value(const void *data, size_t row, Layout layout, uint64_t seed,
                           Algorithm *algorithm) {
    switch (layout) {
    case LAYOUT_INT8: return algorithm(BYTES_OF(int32_t, ((const int8_t *)data)[row]), seed);
    case LAYOUT_INT16: return algorithm(BYTES_OF(int32_t, ((const int16_t *)data)[row]), seed);
    case LAYOUT_INT32: return algorithm(BYTES_OF(int32_t, ((const int32_t *)data)[row]), seed);
    case LAYOUT_INT64: return algorithm(BYTES_OF(int64_t, ((const int64_t *)data)[row]), seed);
    case LAYOUT_INT128: return hash_wide(((const int128_t *)data)[row], seed, algorithm);
    case LAYOUT_FLOAT: {
        float value = ((const float *)data)[row];
        return algorithm(BYTES_OF(float, isnan(value) ? NAN : value + 0.0F), seed);
    }
    case LAYOUT_DOUBLE: {
        double value = ((const double *)data)[row];
        return algorithm(BYTES_OF(double, isnan(value) ? NAN : value + 0.0), seed);
    }
    case LAYOUT_INTERVAL: {
        Interval value = ((const Interval *)data)[row];
        seed = algorithm(BYTES_OF(int64_t, value.microseconds), seed);
        seed = algorithm(BYTES_OF(int32_t, value.days), seed);
        return algorithm(BYTES_OF(int32_t, value.months), seed);
    }
    default: return algorithm(view_str((const View *)data + row), seed);
    }
}

INLINE void hash_values(const Hasher *hasher, const void *data, Targets targets, Layout layout) {
    uint64_t *states = hasher->states;
    if (hasher->is_murmur)
        for (size_t i = 0; i < targets.count; i++)
            states[targets.slots[i]] =
                hash_value(data, targets.rows[i], layout, states[targets.slots[i]], by_murmur3);
    else
        for (size_t i = 0; i < targets.count; i++)
            states[targets.slots[i]] =
                hash_value(data, targets.rows[i], layout, states[targets.slots[i]], by_xxhash);
}

static Targets valid_targets(Arena *arena, const Vector *vector, Targets targets) {
    if (!vector->validity)
        return targets;
    uint32_t *rows = selection_buffer(arena, targets.count),
             *slots = selection_buffer(arena, targets.count);
    size_t count = 0;
    for (size_t i = 0; i < targets.count; i++) {
        rows[count] = targets.rows[i];
        slots[count] = targets.slots[i];
        count += bitmap_get(vector->validity, targets.rows[i]);
    }
    return (Targets){rows, slots, count};
}

static void hash_vector(const Hasher *hasher, const Vector *vector, Targets targets);

static void hash_children(const Hasher *hasher, const Vector *vector, Targets targets) {
    ArenaMark mark = arena_mark(hasher->scratch);
    for (size_t i = 0; i < vector->type->fields.count; i++)
        hash_vector(hasher, vector->children[i], targets);
    arena_rewind(hasher->scratch, mark);
}

// The first element of every list, then the second of those that have one, and so on.
static void hash_lists(const Hasher *hasher, const Vector *vector, Targets targets) {
    size_t count = targets.count, size = count * sizeof(uint32_t);
    uint32_t *lists = arena_copy(hasher->scratch, targets.rows, size);
    uint32_t *slots = arena_copy(hasher->scratch, targets.slots, size);
    uint32_t *elements = selection_buffer(hasher->scratch, count);
    for (uint32_t position = 0; count > 0; position++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            Span span = vector_span(vector, lists[i]);
            lists[kept] = lists[i];
            slots[kept] = slots[i];
            elements[kept] = span.start + position;
            kept += position < span.length;
        }
        count = kept;
        hash_children(hasher, vector, (Targets){elements, slots, count});
    }
}

static void hash_vector(const Hasher *hasher, const Vector *vector, Targets targets) {
    targets = valid_targets(hasher->scratch, vector, targets);
    const void *data = vector->data;
    switch (vector->type->layout) {
    case LAYOUT_INT8: hash_values(hasher, data, targets, LAYOUT_INT8); break;
    case LAYOUT_INT16: hash_values(hasher, data, targets, LAYOUT_INT16); break;
    case LAYOUT_INT32: hash_values(hasher, data, targets, LAYOUT_INT32); break;
    case LAYOUT_INT64: hash_values(hasher, data, targets, LAYOUT_INT64); break;
    case LAYOUT_INT128: hash_values(hasher, data, targets, LAYOUT_INT128); break;
    case LAYOUT_FLOAT: hash_values(hasher, data, targets, LAYOUT_FLOAT); break;
    case LAYOUT_DOUBLE: hash_values(hasher, data, targets, LAYOUT_DOUBLE); break;
    case LAYOUT_INTERVAL: hash_values(hasher, data, targets, LAYOUT_INTERVAL); break;
    case LAYOUT_STRING: hash_values(hasher, data, targets, LAYOUT_STRING); break;
    case LAYOUT_LIST: hash_lists(hasher, vector, targets); break;
    case LAYOUT_STRUCT: hash_children(hasher, vector, targets); break;
    }
}

static void hash_columns(const Hasher *hasher, const Vector *const *columns, size_t width,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        hasher->states[i] = SPARK_SEED;
    const uint32_t *all = selection_range(hasher->scratch, 0, count);
    for (size_t i = 0; i < width; i++)
        hash_vector(hasher, columns[i], (Targets){all, all, count});
}

const uint64_t *vector_xxhash64(Arena *scratch, const Vector *vector) {
    Hasher hasher = {scratch, RAW_ARRAY(scratch, uint64_t, vector->count)};
    hash_columns(&hasher, &vector, 1, vector->count);
    return hasher.states;
}

static Status hash_arguments(Call *call) {
    size_t count = call->count;
    bool is_murmur = call->type->kind == TYPE_INT;
    Hasher hasher = {call->scratch,
                     is_murmur ? RAW_ARRAY(call->scratch, uint64_t, count) : call->result->data,
                     is_murmur};
    hash_columns(&hasher, call->arguments, call->argument_count, count);
    for (size_t i = 0; is_murmur && i < count; i++)
        ((uint32_t *)call->result->data)[i] = (uint32_t)hasher.states[i];
    return OK;
}

static Status bind_hash(Binding *binding) {
    Ctx *ctx = binding->ctx;
    for (size_t i = 0; i < binding->count; i++) {
        const Type *type = binding->arguments[i].type;
        if (type_contains(type, TYPE_MAP) &&
            !setting_flag(ctx, "spark.sql.legacy.allowHashOnMapType"))
            return raise_error(ctx, E_DATATYPE_MISMATCH__HASH_MAP_TYPE,
                               "`%s` cannot take a map, since equal maps may differ in order.",
                               binding->name);
        if (type_contains(type, TYPE_VARIANT))
            return raise_error(ctx, E_DATATYPE_MISMATCH__HASH_VARIANT_TYPE,
                               "`%s` cannot take a variant.", binding->name);
    }
    return OK;
}

const Function value_hash_functions[] = {
    {.names = "hash",
     .signature = "(expr any, more any...) -> int",
     .flags = HANDLES_NULLS | NEVER_NULL | NEVER_FAILS,
     .bind = bind_hash,
     .kernel = hash_arguments,
     .doc = "The 32-bit Murmur3 hash of the arguments: the one that Spark partitions by.",
     .example = {"hash(1)", "-559580957"}},
    {.names = "xxhash64",
     .signature = "(expr any, more any...) -> bigint",
     .flags = HANDLES_NULLS | NEVER_NULL | NEVER_FAILS,
     .bind = bind_hash,
     .kernel = hash_arguments,
     .doc = "The 64-bit xxHash of the arguments, with the seed 42.",
     .example = {"xxhash64(1)", "-6698625589789238999"}},
    {0},
};
