// A join whose build side does not fit in memory: both sides are divided by a hash of their keys,
// again and again, and each pair of pieces is joined alone.
#include "exec/join/state.h"
#include "exec/spill/buckets.h"
#include "exec/spill/paged.h"

typedef struct {
    Join whole;
    SortKeys probe_keys;
    Stage *into;
} Division;

// Under IN, one NULL key bears on the probe rows of every piece.
static Status look_for_null_key(Job *job, Join *join, const Store *build) {
    Task task = job_task(job, NULL);
    for (size_t i = 0; i < build->batches.count && !join->has_null_key; i++) {
        Batch batch;
        arena_reset(task.scratch);
        TRY(check_limits(task.ctx));
        TRY(store_batch(&task, build, i, &batch));
        for (size_t row = 0; row < batch.count; row++)
            join->has_null_key |= !vector_is_valid(batch.columns[*join->build_keys.positions], row);
    }
    return OK;
}

static Status join_in_paged_memory(Job *job, const Join *whole, Store *build, const Store *probe,
                                   Stage *into) {
    AUTO(Paged) paged = {0};
    TRY(paged_open(job, &paged));
    Status status = join_piece(job, whole, paged.pool, build, probe, into);
    Store_cleanup(build); // after a failure, it may have rows in that memory
    return status;
}

// Without a store of them, the probe rows come straight from their operator.
static Status divide_probe_rows(Job *job, const Division *division, Store *probe,
                                Buckets *buckets) {
    const Join *join = &division->whole;
    if (probe)
        return buckets_fill(job, buckets, probe);
    FOR_EACH (key, join->plan->keys)
        key->slot.filter = (KeyFilter){0};
    return operator_run_extended(job, join->self, join_probe_side(join),
                                 division->probe_keys.extras, buckets_sink(buckets));
}

static Status divide(Job *job, const Division *division, Store *build, Store *probe,
                     unsigned round) {
    const Join *whole = &division->whole;
    Metrics *metrics = &whole->self->metrics;
    size_t count = store_piece_count(build), row_count = build->row_count;
    HashCriterion by_build = {whole->build_keys.positions, whole->build_keys.width, round};
    HashCriterion by_probe = {division->probe_keys.positions, by_build.width, round};
    AUTO(Buckets) builds = buckets_new(job, count, choose_by_hash, &by_build, metrics);
    AUTO(Buckets) probes = buckets_new(job, count, choose_by_hash, &by_probe, metrics);
    TRY(buckets_fill(job, &builds, build));
    TRY(divide_probe_rows(job, division, probe, &probes));
    for (size_t i = 0; i < count && !stage_sink(division->into)->satisfied; i++) {
        build = &builds.stores[i];
        probe = &probes.stores[i];
        if (probe->row_count == 0 && !whole->plan->keeps_build_rows)
            continue;
        TRY(store_claim_memory(build)
                ? join_piece(job, whole, build->pool, build, probe, division->into)
            : bucket_is_indivisible(build, row_count)
                ? join_in_paged_memory(job, whole, build, probe, division->into)
                : divide(job, division, build, probe, round + 1));
        Store_cleanup(build);
        Store_cleanup(probe);
    }
    return OK;
}

Status join_in_pieces(Job *job, const Join *whole, Store *build, Stage *into) {
    if (store_claim_memory(build))
        return join_piece(job, whole, build->pool, build, NULL, into);
    if (whole->plan->keys.count == 0)
        return join_in_paged_memory(job, whole, build, NULL, into);
    Arena *arena = job_context(job)->arena;
    ExprList keys = {0};
    FOR_EACH (key, whole->plan->keys)
        list_push(arena, &keys, key->probe);
    Division division = {*whole, sort_keys_locate(arena, keys, join_probe_side(whole)->output),
                         into};
    if (whole->plan->null_aware && !whole->plan->comparison)
        TRY(look_for_null_key(job, &division.whole, build));
    return divide(job, &division, build, NULL, 0);
}
