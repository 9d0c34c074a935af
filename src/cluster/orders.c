// The operators that decide where rows come: sorts, limits and the repartitions that users ask for.
#include "cluster/driver.h"

// Each task keeps only the rows that could be among the first of all.
static void keep_candidates(Driver *driver, Operator *self, Branch *branch) {
    ColumnList columns = branch->output; // the last step needs the keys again
    branch_add(driver, branch, self);
    branch->output = columns;
    FOR_EACH (task, branch->tasks) {
        (*task)->output = columns;
        *map_slot_id(&driver->owners, (uintptr_t)*task) = NULL;
    }
    branch->may_differ = true;
    branch->rows = self->estimated_rows * (double)branch->tasks.count;
}

Status distribute_sort(Driver *driver, Operator *self, Branch *branch) {
    Exchange *exchange;
    if (branch->tasks.count > 1 && self->plan->sort.limit >= 0) {
        keep_candidates(driver, self, branch);
        TRY(branch_gather(driver, branch));
    } else if (branch->tasks.count > 1) {
        TRY(stage_spread(driver, branch, (Spreading){ROUTE_WHOLE, self->exprs}, &exchange));
        size_t count = task_count_for(driver, exchange->size);
        if (count > 1 && self->exprs.count > 0)
            TRY(exchange_by_range(driver, exchange, self->exprs, count, &exchange));
        *branch = exchange_read(driver, exchange, exchange_group(driver, exchange, NULL));
    }
    branch_add(driver, branch, self);
    branch->numbering = NUMBERING_NONE;
    branch->may_differ |= self->plan->sort.limit >= 0;
    return OK;
}

Status distribute_limit(Driver *driver, Operator *self, Branch *branch) {
    LimitInfo limit = self->plan->limit;
    int64_t wanted;
    if (branch->tasks.count > 1 && limit.count >= 0 &&
        !__builtin_add_overflow(limit.offset, limit.count, &wanted)) {
        Exchange *exchange;
        keep_candidates(driver, self, branch);
        FOR_EACH (task, branch->tasks)
            (*task)->limit = (LimitInfo){0, wanted, limit.from_end};
        Spreading spreading = {ROUTE_WHOLE, .enough_rows = limit.from_end ? 0 : (uint64_t)wanted};
        TRY(stage_spread(driver, branch, spreading, &exchange));
        *branch = exchange_read_all(driver, exchange);
    }
    TRY(branch_gather(driver, branch));
    branch_add(driver, branch, self);
    branch->may_differ = true;
    return OK;
}

// ---- Repartitions

// Each task numbers its own rows as local mode would, and the next stage collects each partition.
static Status number_rows(Driver *driver, Operator *self, Branch *branch) {
    RepartitionInfo info = self->plan->repartition;
    Exchange *exchange;
    if (info.spread == SPREAD_ROUND_ROBIN) {
        TRY(branch_settle_partitions(driver, branch));
        branch->may_differ = true;
    }
    size_t count = bucket_count_for(driver, branch, size_of_rows(branch->output, branch->rows));
    branch_add(driver, branch, self);
    branch->numbering = NUMBERING_SPLIT;
    branch->partition_count = info.partitions;
    TRY(stage_spread(driver, branch,
                     (Spreading){ROUTE_PARTITION, .bucket_count = MIN(count, info.partitions)},
                     &exchange));
    *branch = exchange_read_partitions(driver, exchange, 0, 0);
    return OK;
}

// Ranges and adaptive partitions depend on all the rows, so a few are left to the operator itself.
static Status spread_by_size(Driver *driver, Operator *self, Branch *branch) {
    RepartitionInfo info = self->plan->repartition;
    Exchange *exchange;
    ExprList sampled = info.spread == SPREAD_RANGE ? self->exprs : (ExprList){0};
    TRY(stage_spread(driver, branch, (Spreading){ROUTE_WHOLE, sampled}, &exchange));
    if (exchange->size <= SMALL_EXCHANGE_BYTES) {
        *branch = exchange_read_all(driver, exchange);
        branch_add(driver, branch, self);
        branch->partition_count = 0;
        branch->may_differ = true;
    } else if (info.spread == SPREAD_RANGE) {
        size_t count = info.adapts ? task_count_for(driver, exchange->size) : info.partitions;
        TRY(exchange_by_range(driver, exchange, self->exprs, count, &exchange));
        *branch = exchange_read_partitions(driver, exchange, 0, 0);
    } else {
        *branch = exchange_read_in_order(driver, exchange);
        if (self->exprs.count > 0)
            TRY(branch_hash(driver, branch, self->exprs, false));
    }
    return OK;
}

Status distribute_repartition(Driver *driver, Operator *self, Branch *branch) {
    RepartitionInfo info = self->plan->repartition;
    Exchange *exchange;
    if (info.spread != SPREAD_COALESCE)
        return (info.adapts || info.spread == SPREAD_RANGE ? spread_by_size
                                                           : number_rows)(driver, self, branch);
    if (branch->tasks.count == 1) {
        branch_add(driver, branch, self);
        branch->partition_count = 0;
        return OK;
    }
    TRY(stage_spread(driver, branch, (Spreading){ROUTE_WHOLE}, &exchange));
    *branch = exchange_read_partitions(driver, exchange, info.partitions, 0);
    return OK;
}
