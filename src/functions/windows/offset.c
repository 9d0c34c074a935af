// The window functions that give another row's value.
#include "functions/coercion.h"
#include "functions/window.h"
#include "vector/selection.h"

// The position of the value that is `steps` past `from`, or before it if negative, where 0 is
// `from` itself; -1 if that is outside `within`. Under IGNORE NULLS only values are counted.
static int64_t step_from(const WindowRows *rows, int64_t from, int64_t steps, Extent within) {
    int64_t position = from + steps;
    if (rows->present) {
        int64_t at =
            (int64_t)positions_before(rows->present, rows->present_count, (size_t)from) + steps;
        position = at >= 0 && at < (int64_t)rows->present_count ? (int64_t)rows->present[at] : -1;
    }
    return position >= within.start && position < within.end ? position : -1;
}

// Gives the first argument at each of `positions`, and where that is -1, the row's own `fallback`.
static Status pick_values(Call *call, const WindowRows *rows, const int64_t *positions,
                          const Vector *fallback) {
    Arena *scratch = call->scratch;
    uint32_t *places[2], *sources[2];
    size_t counts[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        places[side] = selection_buffer(scratch, call->count);
        sources[side] = selection_buffer(scratch, call->count);
    }
    for (uint32_t i = 0; i < call->count; i++) {
        bool is_missing = positions[i] < 0;
        places[is_missing][counts[is_missing]] = i;
        sources[is_missing][counts[is_missing]++] =
            rows->rows[is_missing ? rows->first + i : positions[i]];
    }
    vector_scatter(scratch, call->result,
                   vector_take(scratch, call->arguments[0], sources[0], counts[0]), places[0]);
    vector_scatter(scratch, call->result,
                   fallback ? vector_take(scratch, fallback, sources[1], counts[1])
                            : vector_nulls(scratch, call->type, counts[1]),
                   places[1]);
    return OK;
}

static Status shift(Call *call, const WindowRows *rows) {
    int64_t steps = *(const int64_t *)call->bound,
            *positions = RAW_ARRAY(call->scratch, int64_t, call->count);
    for (size_t i = 0; i < call->count; i++) {
        int64_t own = rows->first + (int64_t)i, after = steps > 0;
        positions[i] =
            steps == 0 ? own : step_from(rows, own + after, steps - after, rows->partitions[i]);
    }
    return pick_values(call, rows, positions, call->arguments[2]);
}

static Status nth_value(Call *call, const WindowRows *rows) {
    int64_t place = *(const int64_t *)call->bound,
            *positions = RAW_ARRAY(call->scratch, int64_t, call->count);
    for (size_t i = 0; i < call->count; i++)
        positions[i] = step_from(rows, rows->frames[i].start, place - 1, rows->frames[i]);
    return pick_values(call, rows, positions, NULL);
}

static const WindowOps shift_ops = {.evaluate = shift}, nth_value_ops = {.evaluate = nth_value};

static Status read_offset(Binding *binding, int64_t *out) {
    const Vector *offset;
    TRY(binding_constant(binding, 1, &offset));
    if (!vector_is_valid(offset, 0))
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_NULL,
                           "The offset of `%s` cannot be NULL.", binding->name);
    *out = (int64_t)vector_integer(offset, 0);
    return OK;
}

static Status bind_shift(Binding *binding) {
    int64_t steps;
    TRY(read_offset(binding, &steps));
    Argument *arguments = binding->arguments;
    binding->data =
        NEW(binding->ctx->arena, int64_t, strcmp(binding->name, "lag") == 0 ? -steps : steps);
    if (!type_same(arguments[2].type, arguments[0].type) &&
        !coerce_is_implicit(binding->ctx, arguments[2].type, arguments[0].type))
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "The default of `%s` must have the type of its input, %s.",
                           binding->name, type_sql(binding->ctx->arena, arguments[0].type));
    binding->nullable = arguments[0].nullable || arguments[2].nullable;
    if (!type_equal(arguments[0].type, arguments[2].type) && arguments[2].type->kind != TYPE_VOID)
        binding->result = type_as_nullable(binding->ctx->arena, arguments[0].type);
    arguments[2].type = binding->result;
    return OK;
}

static Status bind_nth_value(Binding *binding) {
    int64_t place;
    TRY(read_offset(binding, &place));
    if (place <= 0)
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                           "The offset of `nth_value` must be positive.");
    binding->data = NEW(binding->ctx->arena, int64_t, place);
    return OK;
}

const Function offset_functions[] = {
    {.names = "lag",
     .signature = "(input any, offset const int = 1, default any = null) -> $1",
     .flags = HANDLES_NULLS | NEVER_FAILS,
     .bind = bind_shift,
     .window = &shift_ops,
     .doc = "`input` from `offset` rows earlier in the partition, or `default` if there is no such "
            "row.",
     .example = {"lag(x, 1, 0) OVER (ORDER BY x) FROM VALUES (7) AS t(x)", "0"}},
    {.names = "lead",
     .signature = "(input any, offset const int = 1, default any = null) -> $1",
     .flags = HANDLES_NULLS | NEVER_FAILS,
     .bind = bind_shift,
     .window = &shift_ops,
     .doc =
         "`input` from `offset` rows later in the partition, or `default` if there is no such row.",
     .example = {"lead(x) OVER (ORDER BY x) FROM VALUES (7) AS t(x)", "NULL"}},
    {.names = "nth_value",
     .signature = "(input any, offset const int) -> $1",
     .flags = HANDLES_NULLS | ALWAYS_NULLABLE | NEVER_FAILS,
     .bind = bind_nth_value,
     .window = &nth_value_ops,
     .doc = "`input` from the frame's row number `offset`, counting from 1.",
     .example = {"nth_value(x, 1) OVER (ORDER BY x) FROM VALUES (7) AS t(x)", "7"}},
    {0},
};
