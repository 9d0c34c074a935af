#include "base/context.h"

#include "base/thread.h"

Status check_limits(Ctx *ctx) {
    if (unlikely(stack_is_low()))
        return raise_error(ctx, E_FAILED_TO_PARSE_TOO_COMPLEX, "The input is nested too deeply.");
    if (unlikely(ctx->canceled && atomic_load_explicit(ctx->canceled, memory_order_relaxed)))
        return raise_error(ctx, E_OPERATION_CANCELED, "The operation was canceled.");
    size_t used = pool_used(ctx->pool), limit = pool_limit(ctx->pool);
    return unlikely(used > limit) ? raise_out_of_memory(ctx, used - limit) : OK;
}
