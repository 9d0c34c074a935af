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

Status same_bits(Call *call) {
    call->result = vector_retype(call->scratch, call->arguments[0], call->type);
    return OK;
}
