// count. The executor has already left out the rows with a NULL argument.
#include "functions/aggregate.h"

INLINE bool count_row(UNUSED Row row, void *state) {
    ++*(int64_t *)state;
    return true;
}

static Status count_update(Call *call, States states) {
    if (!states.groups) {
        *(int64_t *)states.base += (int64_t)call->count;
        return OK;
    }
    for (size_t run = 0, start = 0; run < states.run_count; start = states.run_ends[run++])
        *(int64_t *)state_at(states, states.rows[start]) += (int64_t)(states.run_ends[run] - start);
    return states.run_count > 0 ? OK : update_states(call, states, count_row, SHAPE_ANY);
}

INLINE bool add_counts(UNUSED Call *call, void *into, const void *from) {
    *(int64_t *)into += *(const int64_t *)from;
    return true;
}

INLINE bool count_result(Row row, void *state) { return put_int64(row, *(int64_t *)state); }

static Status count_merge(Call *call, States into, States from) {
    return merge_states(call, into, from, add_counts);
}

static Status count_finish(Call *call, States states) {
    return finish_states(call, states, count_result, SHAPE_ANY);
}

static const AggregateOps count_ops = {sizeof(int64_t), count_update, count_merge, count_finish};

const Function count_functions[] = {
    {.names = "count",
     .signature = "(expr any...) -> bigint",
     .flags = NEVER_NULL | NEVER_FAILS | TAKES_NARROW,
     .role = ROLE_COUNT,
     .aggregate = &count_ops,
     .doc = "The number of rows in which no `expr` is NULL; `count(*)` counts them all.",
     .example = {"count(x) FROM VALUES (7), (NULL), (9) AS t(x)", "2"}},
    {.names = "count_if",
     .signature = "(expr boolean) -> bigint",
     .rewrite = "count(nullif(expr, false))",
     .doc = "The number of rows in which `expr` is true.",
     .example = {"count_if(x > 7) FROM VALUES (7), (9) AS t(x)", "1"}},
    {0},
};
