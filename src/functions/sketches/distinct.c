// approx_count_distinct: HyperLogLog++ without its sparse form, as in Spark. A register is a byte.
#include "functions/hash/value_hash.h"
#include "functions/sketches/common.h"
#include "functions/sketches/hll.h"

enum { LEAST_PRECISION = 4, MOST_PRECISION = 30, NEIGHBOURS = 6 };

typedef struct {
    double linear_limit;
    int count;
    struct {
        double estimate, bias;
    } points[201];
} BiasTable;

static const BiasTable bias_tables[] = {
#include "functions/sketches/distinct_bias.def"
};

static int precision_of(const Call *call) {
    return __builtin_ctzll(((const BlockShape *)call->bound)->size);
}

static Status distinct_update(Call *call, States states) {
    const uint64_t *hashes =
        vector_xxhash64(call->scratch, sketch_collation_keys(call->scratch, call->arguments[0]));
    int precision = precision_of(call);
    for (size_t i = 0; i < call->count; i++) {
        uint8_t *registers = block_open(call, state_at(states, i));
        if (unlikely(!registers))
            return FAILED;
        uint8_t *slot = registers + (hashes[i] >> (64 - precision));
        uint8_t rank = (uint8_t)(__builtin_clzll(hashes[i] << precision | BIT(precision - 1)) + 1);
        *slot = MAX(*slot, rank);
    }
    return OK;
}

static void keep_greater(uint8_t *into, const uint8_t *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        into[i] = MAX(into[i], from[i]);
}

static Status distinct_merge(Call *call, States into, States from) {
    return blocks_merge(call, into, from, keep_greater);
}

// The mean bias of the nearest points. A few are out of order, so the search must be Java's.
static double bias_at(const BiasTable *table, double estimate) {
    int low = 0;
    for (int high = table->count - 1; low <= high;) {
        int middle = (low + high) / 2;
        if (table->points[middle].estimate < estimate)
            low = middle + 1;
        else
            high = middle - 1;
    }
    low = MAX(low - NEIGHBOURS + 1, 0);
    int high = MIN(low + NEIGHBOURS, table->count);
    for (; high < table->count && fabs(estimate - table->points[high].estimate) <
                                      fabs(estimate - table->points[low].estimate);
         high++)
        low++;
    double sum = 0;
    for (int i = low; i < high; i++)
        sum += table->points[i].bias;
    return sum / (high - low);
}

static double estimate_count(const uint8_t *registers, int precision) {
    double size = (double)BIT(precision), sum = 0, zeros = 0;
    for (size_t i = 0; i < BIT(precision); i++) {
        sum += 1 / (double)BIT(registers[i] % 64);
        zeros += registers[i] == 0;
    }
    size_t index = (size_t)(precision - LEAST_PRECISION);
    const BiasTable *table = index < COUNT_OF(bias_tables) ? &bias_tables[index] : NULL;
    double raw = hll_raw_estimate(precision, sum), linear = size * log(size / zeros);
    if (zeros > 0 && (raw <= 2.5 * size || (table && linear <= table->linear_limit)))
        return linear;
    return table && raw < 5 * size ? raw - bias_at(table, raw) : raw;
}

INLINE bool distinct_result(Row row, void *state) {
    const uint8_t *registers = ((const Block *)state)->bytes;
    return put_int64(row,
                     registers ? llround(estimate_count(registers, precision_of(row.call))) : 0);
}

static Status distinct_finish(Call *call, States states) {
    return finish_states(call, states, distinct_result, SHAPE_INT64);
}

static Status read_deviation(Binding *binding, double *out) {
    Argument *argument = &binding->arguments[1];
    TypeKind kind = argument->given->kind;
    const Vector *value = NULL;
    argument->type = &type_double;
    if (argument->literal && (kind == TYPE_DOUBLE || kind == TYPE_DECIMAL))
        TRY(binding_constant(binding, 1, &value));
    if (!value || !vector_is_valid(value, 0))
        return raise_as(binding->ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "The second argument of `%s` must be a DOUBLE literal.", binding->name);
    *out = vector_double(value, 0);
    return OK;
}

static Status bind_distinct(Binding *binding) {
    double deviation;
    TRY(read_deviation(binding, &deviation));
    double precision = ceil(2 * log(1.106 / deviation) / log(2));
    if (!(precision >= LEAST_PRECISION && precision <= MOST_PRECISION))
        return raise_error(binding->ctx, E_FAILED_FUNCTION_CALL,
                           "The relative deviation of `%s` must be from 0.00004 to 0.39.",
                           binding->name);
    if (type_contains(binding->arguments[0].type, TYPE_VARIANT))
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__HASH_VARIANT_TYPE,
                           "`%s` cannot take a variant.", binding->name);
    binding->data = NEW(binding->ctx->arena, BlockShape, .size = BIT((int)precision));
    binding->label =
        arena_printf(binding->ctx->arena, "%s(%s%s)", binding->name,
                     binding->distinct ? "DISTINCT " : "", binding->arguments[0].label);
    binding->count = 1;
    return OK;
}

static const AggregateOps distinct_ops = {sizeof(Block),   distinct_update, distinct_merge,
                                          distinct_finish, block_save,      block_load,
                                          .is_large = true};

const Function distinct_functions[] = {
    {.names = "approx_count_distinct",
     .signature = "(expr any, relativeSD any = 0.05) -> bigint",
     .flags = NEVER_NULL,
     .bind = bind_distinct,
     .aggregate = &distinct_ops,
     .doc = "About how many distinct values there are, by HyperLogLog++.",
     .example = {"approx_count_distinct(x) FROM VALUES (7), (9), (7) AS t(x)", "2"}},
    {0},
};
