// Substrait plans, binary or JSON. A query is run too; a command is only translated.
#include "../fuzz.h"

#include "session/state.h"
#include "substrait/substrait.h"

FUZZ_TARGET(substrait) {
    Ctx *ctx = query_context(query);
    Spec *spec;
    if (fuzz_succeeded(ctx, substrait_consume(ctx, &query->environment, input, true, &spec)) &&
        spec->kind != SPEC_COMMAND)
        fuzz_run(query, spec);
}
