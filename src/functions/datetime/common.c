#include "functions/datetime/common.h"

Status clock_prepare(Call *call) {
    call->state = NEW_ARRAY(call->ctx->arena, Clock, 1);
    return zones_open(call->ctx, call->ctx->arena, call_zones(call));
}

const TimeZone *call_find_zone(Call *call, size_t at, Str id) {
    const TimeZone *zone = zones_find(call_zones(call), id);
    if (!zone && raise_invalid_time_zone(call->ctx, id) != OK)
        return NULL;
    if (call->constants[at])
        ((Clock *)call->state)->constant_zones[at] = zone;
    return zone;
}

Status raise_out_of_range(Call *call) {
    return raise_as(call->ctx, EXCEPTION_ARITHMETIC, E_UNNAMED,
                    "The result overflows the range of \"%s\".",
                    type_sql(call->scratch, call->type));
}

Status call_run_instead(const Call *call, Kernel *kernel, const Vector *first, const Vector *second,
                        const Type *type, Vector **out) {
    const Vector *arguments[] = {first, second};
    Call inner = *call;
    inner.argument_count = second ? 2 : 1;
    inner.arguments = arguments;
    inner.types = (const Type *[]){first->type, second ? second->type : NULL};
    inner.constants = (const Vector *[]){NULL, NULL};
    inner.type = type;
    inner.text = (Text){call->scratch};
    inner.result = vector_new(call->scratch, type, call->count);
    const Vector *masks[] = {call->result, first, second};
    for (size_t i = 0; i <= inner.argument_count; i++) {
        if (!masks[i]->validity)
            continue;
        uint64_t *validity = vector_writable_validity(call->scratch, inner.result);
        for (size_t word = 0; word < bitmap_words(call->count); word++)
            validity[word] &= masks[i]->validity[word];
    }
    TRY(kernel(&inner));
    *out = inner.result;
    return OK;
}

TimeUnit time_unit_named(Str name) {
    static const char *const names[] = {"microsecond", "millisecond", "second", "minute",  "hour",
                                        "day",         "week",        "month",  "quarter", "year"};
    TimeUnit unit = 0;
    while (unit < TIME_UNIT_UNKNOWN && !str_equal_ignoring_case(name, str_of(names[unit])))
        unit++;
    return unit;
}
