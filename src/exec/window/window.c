#include "exec/operator.h"

static Status window_run(Job *job, UNUSED Operator *self, UNUSED Stage *into) {
    return raise_not_built(job_context(job), "A window function");
}

const OperatorKind operator_window = {"Window", window_run, derive_single_partition};
