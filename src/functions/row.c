#include "functions/row.h"

char *call_reserve_bytes(Call *call, size_t size) {
    if (size <= BATCH_ROWS)
        return arena_bytes(call->scratch, size);
    if (size <= VIEW_MAX_LENGTH)
        return arena_reserve(call->ctx, call->scratch, size);
    error_set_as(call->ctx, EXCEPTION_RUNTIME, E_EXCEED_LIMIT_LENGTH,
                 "A result of %zu bytes is over the limit of 2 GiB for one value.", size);
    return NULL;
}

// The bytes of a string longer than a view holds, ORed together in words.
INLINE uint64_t long_string_bits(const char *data, size_t length) {
    uint64_t bits = load_64(data + length - 8);
    for (size_t at = 0; at + 8 < length; at += 8)
        bits |= load_64(data + at);
    return bits;
}

static bool strings_are_ascii(const Vector *strings) {
    const View *views = strings->data;
    uint64_t bits = 0;
    for (size_t i = 0; i < strings->count; i++)
        bits |= views[i].length > VIEW_INLINE_LENGTH
                    ? long_string_bits(views[i].pointer, views[i].length)
                    : views[i].head | views[i].tail;
    return (bits & 0x8080808080808080) == 0;
}

bool call_is_ascii(const Call *call) {
    for (size_t i = 0; i < call->argument_count; i++) {
        const Vector *argument = call->constants[i] ? call->constants[i] : call->arguments[i];
        if (argument && argument->type->layout == LAYOUT_STRING && !strings_are_ascii(argument))
            return false;
    }
    return true;
}

Status same_bits(Call *call) {
    call->result = vector_retype(call->scratch, call->arguments[0], call->type);
    return OK;
}
