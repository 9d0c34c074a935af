// Running a cast outside an expression or inside another cast, and the errors of casts.
#include "base/settings.h"
#include "functions/cast/kernels.h"
#include "functions/variants/variants.h"

static bool needs_zones(const Type *from, const Type *to) {
    return type_contains(from, TYPE_TIMESTAMP) || type_contains(to, TYPE_TIMESTAMP) ||
           type_contains(to, TYPE_TIMESTAMP_NTZ) || to->kind == TYPE_DATE ||
           type_contains(from, TYPE_VARIANT);
}

static Status state_new(Ctx *ctx, Arena *arena, const Type *from, const Type *to, void **out) {
    CastState *state = NEW(arena, CastState, .style = PRINT_CAST);
    *out = state;
    return needs_zones(from, to) ? zones_open(ctx, arena, &state->zones) : OK;
}

Status cast_prepare(Call *call) {
    return state_new(call->ctx, call->ctx->arena, call->types[0], call->type, &call->state);
}

// Does for one cast what the evaluator does for a call. `call` has all but its argument and result.
static Status run_kernel(Call call, const Vector *argument, const Vector **out) {
    const Vector *not_constant = NULL;
    call.function = cast_function(argument->type, call.type);
    unsigned flags = call.function->flags;
    if (!(flags & TAKES_ENCODED)) {
        if (argument->encoding != ENCODING_NARROW || !(flags & TAKES_NARROW))
            argument = vector_flatten(call.scratch, argument);
        call.result = vector_new(call.scratch, call.type, argument->count);
        if (argument->validity)
            call.result->validity = arena_copy(call.scratch, argument->validity,
                                               bitmap_words(argument->count) * sizeof(uint64_t));
    }
    call.argument_count = 1;
    call.arguments = &argument;
    call.types = &argument->type;
    call.constants = &not_constant;
    call.count = argument->count;
    call.text = (Text){call.scratch};
    TRY(call.function->kernel(&call));
    *out = call.result;
    return OK;
}

Status cast_part(Call *call, const Vector *part, const Type *to, const Vector **out) {
    TRY(check_limits(call->ctx));
    Call inner = *call;
    inner.type = to;
    TRY(run_kernel(inner, part, out));
    *out = vector_flatten(call->scratch, *out);
    return OK;
}

Status cast_instead(Call *call, const Vector *stand_in, EvalMode mode) {
    Call inner = *call;
    inner.mode = mode;
    inner.bound = call->arguments[0];
    const Vector *result;
    TRY(run_kernel(inner, stand_in, &result));
    call->result = (Vector *)result;
    return OK;
}

Status cast_vector(Ctx *ctx, Arena *arena, const Vector *vector, const Type *to, EvalMode mode,
                   const Vector **out) {
    Call call = {.ctx = ctx, .mode = mode, .type = to, .scratch = arena};
    TRY(state_new(ctx, arena, vector->type, to, &call.state));
    return cast_part(&call, vector, to, out);
}

// ---- Printing

Status print_part(Call *call, const Vector *part, const Vector **out) {
    return part->type->kind == TYPE_VARIANT ? variants_print(call, part, out)
                                            : cast_part(call, part, &type_string, out);
}

static const Vector *with_nulls_spelled_out(Arena *arena, const Vector *strings) {
    if (!strings->validity)
        return strings;
    View *views = arena_copy(arena, strings->data, strings->count * sizeof(View));
    for (size_t i = 0; i < strings->count; i++)
        if (!vector_is_valid(strings, i))
            views[i] = view_of(STR("NULL"));
    return vector_wrap(arena, &type_string, views, strings->count);
}

Status print_vector(Ctx *ctx, Arena *arena, const Vector *vector, PrintStyle style,
                    const Vector **out) {
    bool plain_decimals = style == PRINT_SHOW || ctx->settings->ansi;
    Call call = {.ctx = ctx, .mode = plain_decimals ? MODE_ANSI : MODE_LEGACY, .scratch = arena};
    TRY(state_new(ctx, arena, vector->type, &type_string, &call.state));
    ((CastState *)call.state)->style = style;
    TRY(print_part(&call, vector, out));
    if (style == PRINT_SHOW)
        *out = with_nulls_spelled_out(arena, *out);
    return OK;
}

// ---- Errors

static Status raise_about_value(Call *call, size_t row, Exception exception, Condition condition,
                                const char *reason) {
    Ctx *ctx = call->ctx;
    const Vector *source = call->bound ? call->bound : call->arguments[0];
    const Vector *value =
        vector_flatten(call->scratch, vector_slice(call->scratch, source, row, 1));
    return raise_as(ctx, exception, condition,
                    "The value %.1000s of the type \"%s\" cannot be cast to \"%s\" because %s. Use "
                    "try_cast to get NULL instead.",
                    literal_sql(ctx, value), type_sql(call->scratch, source->type),
                    type_sql(call->scratch, call->type), reason);
}

Status raise_cast_malformed(Call *call, size_t row) {
    Exception exception = type_is_numeric(call->type)        ? EXCEPTION_NUMBER_FORMAT
                          : call->type->kind == TYPE_BOOLEAN ? EXCEPTION_RUNTIME
                                                             : EXCEPTION_DATE_TIME;
    return raise_about_value(call, row, exception, E_CAST_INVALID_INPUT, "it is malformed");
}

Status raise_cast_overflow(Call *call, size_t row) {
    return raise_about_value(call, row, EXCEPTION_ARITHMETIC, E_CAST_OVERFLOW,
                             "it is out of range");
}

Status raise_cast_precision(Call *call, size_t row) {
    return raise_about_value(call, row, EXCEPTION_ARITHMETIC,
                             E_NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION,
                             "it has too many digits");
}
