// count_min_sketch, in the format that Spark's CountMinSketch.readFrom takes. The state is a table
// of 64-bit counters, with a row for each hash function.
#include "encoding/bytes.h"
#include "functions/hash/murmur3.h"
#include "functions/math/generators.h"
#include "functions/sketches/common.h"

enum { FORMAT_VERSION = 1, MOST_DEPTH = 64 }; // a confidence below 1 needs at most 53 rows

typedef struct {
    BlockShape shape;
    int32_t depth, width;
    uint64_t multipliers[MOST_DEPTH];
} Dimensions;

INLINE bool count_integer(Row row, void *state) {
    const Dimensions *table = row.call->bound;
    uint64_t *counters = (uint64_t *)block_open(row.call, state);
    for (int32_t i = 0; counters && i < table->depth; i++, counters += table->width) {
        uint64_t hash = table->multipliers[i] * (uint64_t)arg_int64(row, 0);
        counters[((hash + (hash >> 32)) & INT32_MAX) % (uint32_t)table->width]++;
    }
    return counters != NULL;
}

INLINE bool count_bytes(Row row, void *state) {
    const Dimensions *table = row.call->bound;
    uint64_t *counters = (uint64_t *)block_open(row.call, state);
    uint32_t hash = murmur3(arg_str(row, 0), 0), step = murmur3(arg_str(row, 0), hash);
    for (int32_t i = 0; counters && i < table->depth; i++, counters += table->width, hash += step)
        counters[__builtin_abs((int32_t)hash % table->width)]++;
    return counters != NULL;
}

static Status count_min_update(Call *call, States states) {
    return call->types[0]->layout == LAYOUT_STRING
               ? update_states(call, states, count_bytes, SHAPE_ANY)
               : update_states(call, states, count_integer, SHAPE_INT64);
}

static void add_counters(uint8_t *into, const uint8_t *from, size_t size) {
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)into)[i] += ((const uint64_t *)from)[i];
}

static Status count_min_merge(Call *call, States into, States from) {
    return blocks_merge(call, into, from, add_counters);
}

static Status count_min_write(Call *call, const void *state, Text *out) {
    const Dimensions *table = call->bound;
    Block block = *(const Block *)state;
    const uint64_t *counters = (const uint64_t *)block_open(call, &block);
    out->capacity = table->shape.size + sizeof *table;
    if (!counters || !(out->data = call_reserve_bytes(call, out->capacity)))
        return FAILED;
    uint64_t total = 0;
    for (int32_t i = 0; i < table->width; i++)
        total += counters[i];
    sketch_write_big_endian(out, FORMAT_VERSION, 4);
    sketch_write_big_endian(out, total, 8);
    sketch_write_big_endian(out, (uint64_t)table->depth, 4);
    sketch_write_big_endian(out, (uint64_t)table->width, 4);
    for (int32_t i = 0; i < table->depth; i++)
        sketch_write_big_endian(out, table->multipliers[i], 8);
    for (size_t i = 0; i < table->shape.size / sizeof *counters; i++)
        sketch_write_big_endian(out, counters[i], 8);
    return OK;
}

static Status count_min_finish(Call *call, States states) {
    return sketch_finish_with(call, states, count_min_write);
}

// Tables of one size may differ in width or seed, and their counters must then not be added up.
static Status count_min_save(Call *call, const void *state, Text *out) {
    const Dimensions *table = call->bound;
    bytes_put_size(out, (size_t)table->width);
    bytes_put_size(out, table->multipliers[0]);
    return block_save(call, state, out);
}

static Status count_min_load(Call *call, Str saved, void *state) {
    const Dimensions *table = call->bound;
    ByteReader in = {saved};
    if (bytes_take_size(&in) != (size_t)table->width ||
        bytes_take_size(&in) != table->multipliers[0])
        return raise_foreign_state(call);
    return block_load(call, in.rest, state);
}

static Status bind_count_min(Binding *binding) {
    Ctx *ctx = binding->ctx;
    const Vector *given[4];
    for (size_t i = 1; i < COUNT_OF(given); i++) {
        TRY(binding_constant(binding, i, &given[i]));
        if (!vector_is_valid(given[i], 0))
            return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_NULL,
                               "Argument %zu of `count_min_sketch` cannot be NULL.", i + 1);
    }
    double epsilon = vector_double(given[1], 0), confidence = vector_double(given[2], 0);
    if (!(epsilon > 2.0 / INT32_MAX && isfinite(epsilon) && confidence > 0 && confidence < 1))
        return raise_error(ctx, E_DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                           "`count_min_sketch` needs an epsilon over 1e-9, and a confidence "
                           "between 0 and 1.");
    Dimensions *table = NEW(ctx->arena, Dimensions, .width = (int32_t)ceil(2 / epsilon),
                            .depth = (int32_t)ceil(-log1p(-confidence) / log(2)));
    table->shape.size = sizeof(uint64_t) * (size_t)table->depth * (size_t)table->width;
    JavaRandom random = java_random_new((int32_t)vector_integer(given[3], 0));
    for (int32_t i = 0; i < table->depth; i++)
        do
            table->multipliers[i] = java_random_bits(&random, 31);
        while (table->multipliers[i] == INT32_MAX);
    sketch_bind_item(binding);
    binding->data = table;
    binding->count = 1;
    return OK;
}

static const AggregateOps count_min_ops = {sizeof(Block),    count_min_update, count_min_merge,
                                           count_min_finish, count_min_save,   count_min_load,
                                           .is_large = true};

const Function count_min_functions[] = {
    {.names = "count_min_sketch",
     .signature = "(column strict integral|string|binary, epsilon const strict double, confidence "
                  "const strict double, seed const strict int|bigint) -> binary",
     .flags = NEVER_NULL | NAMED_ARGUMENTS,
     .bind = bind_count_min,
     .aggregate = &count_min_ops,
     .doc = "A count-min sketch of how often each value occurs, in Spark's format.",
     .example = {"length(count_min_sketch(x, 0.5D, 0.5D, 1)) FROM VALUES (7), (9) AS t(x)", "60"}},
    {0},
};
