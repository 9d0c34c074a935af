// Subplans that are computed once and read again: common table expressions, recursive ones too.
#include "exec/operators/shared.h"

#include <inttypes.h>

static void describe_name(UNUSED Ctx *ctx, Text *out, const Operator *self) {
    text_add(out, self->plan->shared.name ? self->plan->shared.name : "subplan");
}

static Status with_run(Job *job, Operator *self, Stage *into) {
    AUTO(Store) store = store_new_spilling(job, &self->metrics);
    TRY(store_fill(job, self, self->inputs.items[0], (ExprList){0}, &store));
    ((SharedRows *)self->details)->store = &store;
    return operator_run(job, self->inputs.items[1], into);
}

static void with_derive(Operator *self) { self->properties = self->inputs.items[1]->properties; }

const OperatorKind operator_with = {"With", with_run, with_derive, describe_name};

static Status reference_run(Job *job, Operator *self, Stage *into) {
    return store_run(job, ((const SharedRows *)self->details)->store, &self->metrics, into);
}

const OperatorKind operator_reference = {"Reference", reference_run, .describe = describe_name};

// Replaces the rows of one round with those of the next.
static Status run_round(Job *job, Operator *self, int64_t level, Store *round) {
    AUTO(Store) before = *round;
    FOR_EACH (batch, before.batches) // seeds add the partition, and Spark moves them on each round
        batch->partition = (uint32_t)(level - 1);
    *round = store_new_spilling(job, &self->metrics);
    ((SharedRows *)self->details)->store = &before;
    return store_fill(job, self, self->inputs.items[1], (ExprList){0}, round);
}

static Status recursive_run(Job *job, Operator *self, Stage *into) {
    Ctx *ctx = job_context(job);
    int64_t level_limit = self->plan->shared.level_limit, row_limit = self->plan->shared.row_limit;
    int64_t rows = 0;
    AUTO(Store) round = store_new_spilling(job, &self->metrics);
    TRY(store_fill(job, self, self->inputs.items[0], (ExprList){0}, &round));
    for (int64_t level = 1; round.row_count > 0; level++) {
        rows += (int64_t)round.row_count;
        if (row_limit >= 0 && rows > row_limit)
            return raise_error(ctx, E_RECURSION_ROW_LIMIT_EXCEEDED,
                               "The recursion has given more than %" PRId64
                               " rows. Add a LIMIT, or raise spark.sql.cteRecursionRowLimit.",
                               row_limit);
        TRY(store_run(job, &round, &self->metrics, into));
        if (stage_sink(into)->satisfied)
            break;
        if (level_limit >= 0 && level > level_limit)
            return raise_error(ctx, E_RECURSION_LEVEL_LIMIT_EXCEEDED,
                               "The recursion has not ended after %" PRId64
                               " levels. Raise the limit "
                               "with MAX RECURSION LEVEL or spark.sql.cteRecursionLevelLimit.",
                               level_limit);
        TRY(run_round(job, self, level, &round));
    }
    return OK;
}

static void recursive_derive(Operator *self) { self->properties = (Properties){0}; }

const OperatorKind operator_recursive = {"Recursive", recursive_run, recursive_derive,
                                         describe_name};
