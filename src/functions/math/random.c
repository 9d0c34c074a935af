// Random values. With a seed they are Spark's: each partition has a generator, seeded with the sum
// of the seed and its number, whose draws go to the rows in order.
#include "base/uuid.h"
#include "functions/cast.h"
#include "functions/math/generators.h"
#include "functions/row.h"

typedef struct {
    int64_t seed;
    size_t length; // of a random string
} Settled;

typedef struct {
    XorShift xorshift;
    Twister twister;
    bool started;
} Stream;

static Status prepare_stream(Call *call) {
    call->state = NEW_ARRAY(call->ctx->arena, Stream, 1);
    return OK;
}

static Kernel draw_uuids;

// Seeds the generator at the start of a partition; without a seed, only once.
static void stream_begin_batch(Call *call) {
    Stream *stream = call->state;
    bool seeded = call->function->flags & READS_POSITION;
    if (seeded ? call->first_row > 0 : stream->started)
        return;
    const Settled *settled = call->bound;
    int64_t seed = seeded ? (int64_t)((uint64_t)settled->seed + call->partition) : random_seed();
    if (call->function->kernel == draw_uuids)
        twister_seed(&stream->twister, seed);
    stream->xorshift = xorshift_new(seed);
    stream->started = true;
}

// ---- Kernels

INLINE Status map_draws(Call *call, RowFunction *function) {
    stream_begin_batch(call);
    return map_rows(call, function);
}

INLINE XorShift *row_generator(Row row) { return &((Stream *)row.call->state)->xorshift; }

INLINE bool rand_row(Row row) { return put_double(row, xorshift_double(row_generator(row))); }
INLINE bool randn_row(Row row) { return put_double(row, xorshift_gaussian(row_generator(row))); }

INLINE bool randstr_row(Row row) {
    size_t length = ((const Settled *)row.call->bound)->length;
    char *text = row_bytes(row, length);
    if (!text)
        return false;
    for (size_t i = 0; i < length; i++) {
        int pick = (int32_t)xorshift_bits(row_generator(row), 32) % 62;
        text[i] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"[pick < 0 ? -pick
                                                                                            : pick];
    }
    return put_view(row, (Str){text, length});
}

// Version 4, variant 1.
INLINE bool uuid_row(Row row) {

    Twister *twister = &((Stream *)row.call->state)->twister;
    uint64_t halves[2];
    halves[0] = __builtin_bswap64((twister_next(twister) & ~UINT64_C(0xf000)) | 0x4000);
    halves[1] = __builtin_bswap64((twister_next(twister) | BIT(63)) & ~BIT(62));
    char text[UUID_TEXT_LENGTH];
    uuid_write(text, (const char *)halves);
    return put_str(row, (Str){text, sizeof text});
}

KERNEL(draw_fractions, map_draws, rand_row)
KERNEL(draw_gaussians, map_draws, randn_row)
KERNEL(draw_strings, map_draws, randstr_row)
KERNEL(draw_uuids, map_draws, uuid_row)

static Status draw_between(Call *call) {
    stream_begin_batch(call);
    const double *low = call->arguments[0]->data, *high = call->arguments[1]->data;
    Vector *drawn = vector_new(call->scratch, &type_double, call->count);
    drawn->validity = call->result->validity;
    for (size_t i = 0; i < call->count; i++)
        ((double *)drawn->data)[i] =
            low[i] + (high[i] - low[i]) * xorshift_double(&((Stream *)call->state)->xorshift);
    const Vector *result;
    TRY(cast_vector(call->ctx, call->scratch, drawn, call->type, call->mode, &result));
    call->result = (Vector *)result;
    return OK;
}

// ---- Binding

static Status settle(Binding *binding, Settled settled) {
    if (binding->function->flags & READS_POSITION) {
        const Argument *seed = &binding->arguments[binding->count - 1];
        if (!seed->foldable)
            return raise_error(binding->ctx, E_SEED_EXPRESSION_IS_UNFOLDABLE,
                               "The seed of `%s` must be a constant, and %s is not.", binding->name,
                               seed->label);
        TRY(binding_integer(binding, binding->count - 1, &settled.seed));
        binding->count--;
    }
    binding->data = arena_copy(binding->ctx->arena, &settled, sizeof settled);
    return OK;
}

static Status bind_seed(Binding *binding) { return settle(binding, (Settled){0}); }

static Status bind_length(Binding *binding) {
    int64_t length;
    TRY(binding_integer(binding, 0, &length));
    if (length < 0)
        return raise_as(binding->ctx, EXCEPTION_RUNTIME, E_INVALID_PARAMETER_VALUE__LENGTH,
                        "The length of `randstr` cannot be negative, but is %d.", (int)length);
    return settle(binding, (Settled){.length = (size_t)length});
}

static const Type *uniform_type(const Type *a, const Type *b) {
    if (a->kind == TYPE_DECIMAL && b->kind == TYPE_DECIMAL)
        return a->precision - a->scale >= b->precision - b->scale && a->scale >= b->scale ? a : b;
    if (type_is_floating(a) != type_is_floating(b))
        return type_is_floating(a) ? a : b;
    return a->kind > b->kind ? a : b;
}

static Status bind_range(Binding *binding) {
    Argument *low = &binding->arguments[0], *high = &binding->arguments[1];
    binding->result = uniform_type(low->type, high->type);
    low->type = high->type = &type_double;
    return bind_seed(binding);
}

// ---- The table. Only a seeded call needs to know where its rows are.

#define DRAWS(bind_, kernel_) .bind = bind_, .prepare = prepare_stream, .kernel = kernel_

enum {
    UNSEEDED = NONDETERMINISTIC | HANDLES_NULLS | NEVER_NULL | NEVER_FAILS,
    SEEDED = UNSEEDED | READS_POSITION,
};

const Function random_functions[] = {
    {.names = "rand random",
     .signature = "() -> double",
     .flags = UNSEEDED,
     DRAWS(bind_seed, draw_fractions),
     .label = "rand()",
     .doc = "A random number from 0 up to, but not including, 1.",
     .example = {"rand(1)", "0.6363787615254752"}},
    {.names = "rand random",
     .signature = "(seed strict int|bigint) -> double",
     .flags = SEEDED,
     DRAWS(bind_seed, draw_fractions),
     .label = "rand($1)"},
    {.names = "randn",
     .signature = "() -> double",
     .flags = UNSEEDED,
     DRAWS(bind_seed, draw_gaussians),
     .doc = "A random number from the standard normal distribution.",
     .example = {"randn(1)", "1.6845611254444919"}},
    {.names = "randn",
     .signature = "(seed strict int|bigint) -> double",
     .flags = SEEDED,
     DRAWS(bind_seed, draw_gaussians)},
    {.names = "uniform",
     .signature = "(min const strict numeric, max const strict numeric) -> ?",
     .flags = NONDETERMINISTIC,
     DRAWS(bind_range, draw_between),
     .doc = "A random number from `min` to `max`, in the wider of their types.",
     .example = {"uniform(0, 100, 1)", "63"}},
    {.names = "uniform",
     .signature =
         "(min const strict numeric, max const strict numeric, seed const strict int|bigint) -> ?",
     .flags = NONDETERMINISTIC | READS_POSITION,
     DRAWS(bind_range, draw_between)},
    {.names = "randstr",
     .signature = "(length const int) -> text",
     .flags = UNSEEDED,
     DRAWS(bind_length, draw_strings),
     .doc = "`length` random digits and ASCII letters.",
     .example = {"randstr(8, 1)", "fYxVfArn"}},
    {.names = "randstr",
     .signature = "(length const int, seed const strict int|bigint) -> text",
     .flags = SEEDED,
     DRAWS(bind_length, draw_strings)},
    {.names = "uuid",
     .signature = "() -> text",
     .flags = UNSEEDED,
     DRAWS(bind_seed, draw_uuids),
     .doc = "A random UUID, as 36 characters.",
     .example = {"uuid(1)", "1ced31d7-59ef-4bbc-aaf6-d506ef49e4d2"}},
    {.names = "uuid",
     .signature = "(seed strict int|bigint) -> text",
     .flags = SEEDED,
     DRAWS(bind_seed, draw_uuids),
     .label = "uuid()"},
    {0},
};
