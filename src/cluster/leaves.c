// Divides scans, ranges and literal rows among tasks.
#include "cluster/driver.h"

// A source that cannot say will raise its error when it is read.
double leaf_rows(Ctx *ctx, const Operator *leaf) {
    TableSource *source = leaf->kind == &operator_scan ? leaf->plan->scan.source : NULL;
    TableStatistics table;
    bool is_known = source && source->ops->table_statistics &&
                    source->ops->table_statistics(ctx, source, &table) == OK;
    return is_known ? table.row_count : leaf->estimated_rows;
}

static Plan *add_task(Driver *driver, Operator *self, Branch *branch) {
    Plan *node = task_node(driver, self, (PlanList){0});
    list_push(driver->ctx->arena, &branch->tasks, node);
    return node;
}

// Each task makes each filter for itself, which has to cost less than the scan.
static void add_remote_filters(Driver *driver, const Operator *self, Branch *branch) {
    FOR_EACH (filter, self->runtime_filters) {
        Plan *keys = map_get_id(&driver->build_keys, (uintptr_t)filter->filter);
        if (keys && (driver->is_forced || keys->estimated_rows * (double)branch->tasks.count <
                                              leaf_rows(driver->ctx, self)))
            list_push(driver->ctx->arena, &branch->filters, {filter->column, keys, filter->filter});
    }
}

static Status divide_scan(Driver *driver, Operator *self, bool shows_partitions, Branch *branch) {
    const TableSourceOps *ops = self->plan->scan.source->ops;
    ShareRequest request = {driver->runner->slots, (int64_t)driver->largest_task,
                            (int64_t)driver->smallest_task, shows_partitions};
    SourceShareList shares = {0};
    if (ops->divide)
        TRY(ops->divide(driver->ctx, self->plan, request, &shares));
    if (shares.count == 0) {
        add_task(driver, self, branch);
        branch->obstacle = arena_printf(driver->ctx->arena, "the %s scan", ops->format);
        branch->input_size = size_of_rows(self->output, self->estimated_rows);
    }
    FOR_EACH (share, shares) {
        add_task(driver, self, branch)->scan.source = share->source;
        list_push(driver->ctx->arena, &branch->partition_ends, share->partition_end);
        branch->input_size += share->size;
    }
    branch->numbering = shows_partitions ? NUMBERING_WHOLE : NUMBERING_SPLIT;
    add_remote_filters(driver, self, branch);
    return OK;
}

static void divide_range(Driver *driver, Operator *self, Branch *branch) {
    size_t partitions = MAX(self->plan->range.partitions, 1);
    branch->input_size = size_of_rows(self->output, self->estimated_rows);
    size_t count = MIN(task_count_for(driver, branch->input_size), partitions);
    for (size_t i = 0; i < count; i++) {
        RangeInfo *range = &add_task(driver, self, branch)->range;
        range->first_partition = i * partitions / count;
        range->partition_end = count > 1 ? (i + 1) * partitions / count : 0;
        list_push(driver->ctx->arena, &branch->partition_ends, range->partition_end);
    }
}

static void divide_values(Driver *driver, Operator *self, bool shows_partitions, Branch *branch) {
    Arena *arena = driver->ctx->arena;
    size_t rows = values_row_count(self->plan), done = 0;
    branch->input_size = size_of_rows(self->output, (double)rows);
    size_t count =
        shows_partitions ? 1 : MIN(task_count_for(driver, branch->input_size), MAX(rows, 1));
    branch->numbering = NUMBERING_SPLIT;
    for (size_t i = 0; i < count; i++)
        add_task(driver, self, branch)->values = (BatchList){0};
    FOR_EACH (batch, self->plan->values) {
        for (size_t start = 0, length; start < batch->count; start += length, done += length) {
            size_t task = done * count / rows, end = ((task + 1) * rows + count - 1) / count;
            length = MIN(batch->count - start, end - done);
            list_push(arena, &branch->tasks.items[task]->values,
                      batch_slice(arena, batch, start, length));
        }
    }
}

Status distribute_leaf(Driver *driver, Operator *self, bool shows_partitions, Branch *out) {
    *out = (Branch){.output = self->output};
    if (self->kind == &operator_scan)
        return divide_scan(driver, self, shows_partitions, out);
    if (self->kind == &operator_range)
        divide_range(driver, self, out);
    else if (self->kind == &operator_values)
        divide_values(driver, self, shows_partitions, out);
    else
        return branch_combine(driver, self, NULL, self->kind->name, out);
    return OK;
}
