// What the processes of a cluster read from each other. A fragment's body is behind a checksum.
#include "../fuzz.h"

#include "cluster/fragment.h"

// Damage is an internal error here, so only a crash or a changed value is a finding.
FUZZ_TARGET(wire) {
    Ctx *ctx = query_context(query);
    Plan *plan = plan_one_row(ctx);
    size_t choice = fuzz_choose(&input, 4);
    Status ended UNUSED = choice == 1
                              ? outcome_decode(ctx, input, (PlanList){&plan, 1}, &(Outcome){0})
                          : choice == 2 ? raise_encoded(ctx, input)
                          : choice == 3 ? fragment_session(ctx, input, &(const char *){0})
                                        : OK;
    const Vector *vector = choice == 0 ? wire_take_vector(&(Wire){ctx, input}) : NULL;
    if (!vector || vector->count > BATCH_ROWS)
        return;
    Text once = {ctx->arena}, twice = {ctx->arena};
    wire_put_vector(&once, vector);
    vector = wire_take_vector(&(Wire){ctx, text_str(&once)});
    FUZZ_CHECK(vector);
    wire_put_vector(&twice, vector);
    FUZZ_CHECK(once.length == twice.length);
}
