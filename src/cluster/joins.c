// Joins. The build side runs first. Its real size decides whether every task of the probe side gets
// all of it, or both sides are divided by their keys; and its keys filter the probe side's scans.
#include "cluster/driver.h"
#include "exec/join/join.h"
#include "optimizer/properties.h"

#include <stdlib.h>

// A hash table takes several times the size of its rows, and a task may hold a few.
enum { BROADCAST_SHARE_OF_MEMORY = 8 };

typedef struct {
    Driver *driver;
    Operator *self;
    const JoinPlan *plan;
    Operator *build_side, *probe_side;
    ExprList build_keys, probe_keys;
    bool can_copy_build; // no build row reaches the output on its own
    bool can_divide;
    Exchange *built; // NULL if the build side is so small that each task computes it
    Branch build;    // all of it, in one task
} Join;

static Join join_new(Driver *driver, Operator *self) {
    const JoinPlan *plan = self->details;
    Join join = {driver, self, plan, self->inputs.items[plan->build_input],
                 self->inputs.items[1 - plan->build_input]};
    FOR_EACH (key, plan->keys) {
        list_push(driver->ctx->arena, &join.build_keys, key->build);
        list_push(driver->ctx->arena, &join.probe_keys, key->probe);
    }
    join.can_copy_build =
        !plan->keeps_build_rows && !(plan->kind == JOIN_SEMI && plan->build_input == 0);
    join.can_divide = plan->keys.count > 0 && !plan->null_aware && !plan_is_ordered(self->plan);
    return join;
}

static double probe_size(const Join *join) {
    return size_of_rows(join->probe_side->output, join->probe_side->estimated_rows);
}

// Beyond Spark's threshold too, if the copies cost less than writing and reading the probe side.
static bool suits_broadcast(const Join *join, double size, size_t task_count) {
    const Driver *driver = join->driver;
    int64_t threshold = setting_integer(driver->ctx, "spark.sql.autoBroadcastJoinThreshold");
    if (!join->can_copy_build || threshold < 0)
        return false;
    return size <= (double)threshold ||
           (size <= (double)driver->runner->memory / BROADCAST_SHARE_OF_MEMORY &&
            size * (double)(task_count - 1) <= 2 * probe_size(join));
}

// ---- The build side

static Status divide_build(Join *join, const Branch *branch, double size) {
    size_t count = bucket_count_for(join->driver, branch, size + probe_size(join));
    return stage_spread(join->driver, branch,
                        (Spreading){ROUTE_HASH, join->build_keys, count, .ignores_order = true},
                        &join->built);
}

static bool is_worth_copying(const Driver *driver, const Branch *branch) {
    return branch->tasks.count == 1 && !branch->obstacle && !branch->may_differ &&
           branch->input_size <= MIN(driver->smallest_task, SMALL_EXCHANGE_BYTES);
}

static Status run_build(Join *join) {
    Driver *driver = join->driver;
    Branch branch;
    TRY(distribute(driver, join->build_side, false, &branch));
    join->build = branch;
    if (is_worth_copying(driver, &branch))
        return OK;
    double size = size_of_rows(branch.output, branch.rows);
    if (join->can_divide && !suits_broadcast(join, size, driver->runner->slots))
        TRY(divide_build(join, &branch, size));
    else
        TRY(stage_spread(driver, &branch, (Spreading){ROUTE_WHOLE}, &join->built));
    join->build = exchange_read_all(driver, join->built);
    return OK;
}

static double largest_table(Ctx *ctx, const Operator *self) {
    double rows = self->inputs.count == 0 ? leaf_rows(ctx, self) : 0;
    FOR_EACH (input, self->inputs)
        rows = fmax(rows, largest_table(ctx, *input));
    return rows;
}

// A side that has lost few of its rows would let nearly all of the other's through.
static bool is_selective(const Join *join) {
    const double most_share = 0.75, most_rows = 1 << 25;
    return join->driver->is_forced ||
           join->build.rows <=
               fmin(most_share * largest_table(join->driver->ctx, join->build_side), most_rows);
}

static void offer_keys(const Join *join) {
    Ctx *ctx = join->driver->ctx;
    FOR_EACH (key, join->plan->keys) {
        if (key->slot.reader_count == 0 || !is_selective(join))
            continue;
        Plan *keys = plan_project(
            ctx, join->build.tasks.items[0], LIST_OF(ctx->arena, ExprList, key->build),
            LIST_OF(ctx->arena, ColumnList, column_new("key", key->build->type, true)));
        keys->estimated_rows = join->build.rows;
        *map_slot_id(&join->driver->build_keys, (uintptr_t)&key->slot.filter) = keys;
    }
}

// ---- Joining

static Plan *join_node(const Join *join, Plan *build, Plan *probe) {
    Plan *inputs[2];
    inputs[join->plan->build_input] = build;
    inputs[1 - join->plan->build_input] = probe;
    return task_node(join->driver, join->self, (PlanList){inputs, 2});
}

// Within one task, the join hands its keys to the scans by itself.
static void drop_own_filters(const Join *join, Branch *branch) {
    RemoteFilterList kept = {0};
    FOR_EACH (filter, branch->filters) {
        bool is_own = false;
        FOR_EACH (key, join->plan->keys)
            is_own |= filter->slot == &key->slot.filter;
        if (!is_own)
            list_push(join->driver->ctx->arena, &kept, *filter);
    }
    branch->filters = kept;
}

static void broadcast(const Join *join, Branch *branch) {
    drop_own_filters(join, branch);
    branch->tasks = list_clone(join->driver->ctx->arena, branch->tasks);
    FOR_EACH (task, branch->tasks)
        *task = join_node(join, join->build.tasks.items[0], *task);
    branch_absorb(join->driver, branch, &join->build);
}

static int compare_sizes(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

// The size that a bucket's side must pass to count as skewed; and `typical`, that of most.
static double skew_threshold(const Driver *driver, const Exchange *side, double *typical) {
    size_t count = side->bucket_count;
    double *sizes = NEW_ARRAY(driver->ctx->arena, double, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = exchange_size(side, (Portion){i, i + 1, 0, side->source.tasks.count});
    qsort(sizes, count, sizeof *sizes, compare_sizes);
    *typical = sizes[(count - 1) / 2];
    return fmax(driver->skew_factor * *typical, driver->least_skewed_size);
}

// Cuts each skewed portion of `side` by the tasks that wrote it, and repeats the other side's.
static void split_skewed(const Driver *driver, const Exchange *side, PortionList *own,
                         PortionList *other) {
    Arena *arena = driver->ctx->arena;
    double typical, threshold = skew_threshold(driver, side, &typical);
    PortionList cut = {0}, repeated = {0};
    for (size_t i = 0; i < own->count; i++) {
        Portion whole = own->items[i];
        double size = exchange_size(side, whole),
               buckets = (double)(whole.bucket_end - whole.first_bucket);
        size_t tasks = whole.task_end - whole.first_task;
        size_t parts =
            size > threshold * buckets
                ? (size_t)MIN(ceil(size / MAX(typical, driver->smallest_task)), (double)tasks)
                : 1;
        for (size_t part = 0; part < parts; part++) {
            list_push(arena, &cut,
                      {whole.first_bucket, whole.bucket_end,
                       whole.first_task + part * tasks / parts,
                       whole.first_task + (part + 1) * tasks / parts});
            list_push(arena, &repeated, other->items[i]);
        }
    }
    *own = cut;
    *other = repeated;
}

static Status join_by_buckets(Join *join, Branch *branch) {
    Driver *driver = join->driver;
    Arena *arena = driver->ctx->arena;
    Exchange *probed;
    if (!join->built || join->built->route.kind != ROUTE_HASH) {
        Branch build = join->built ? exchange_read_in_order(driver, join->built) : join->build;
        FOR_EACH (exchange, build.exchanges) // the probe side's filters have yet to read them
            (*exchange)->is_held = true;
        TRY(divide_build(join, &build, build.input_size));
    }
    Spreading spreading = {ROUTE_HASH, join->probe_keys, join->built->bucket_count,
                           .ignores_order = true};
    TRY(stage_spread(driver, branch, spreading, &probed));

    PortionList probes = exchange_group(driver, probed, join->built);
    PortionList builds = list_clone(arena, probes);
    size_t group_count = probes.count;
    FOR_EACH (portion, builds)
        portion->task_end = join->built->source.tasks.count;
    if (join->can_copy_build)
        split_skewed(driver, probed, &probes, &builds);
    if (!join->plan->keeps_probe_rows && (join->plan->kind != JOIN_SEMI || !join->can_copy_build))
        split_skewed(driver, join->built, &builds, &probes);

    Branch build = exchange_read(driver, join->built, builds);
    *branch = exchange_read(driver, probed, probes);
    for (size_t i = 0; i < probes.count; i++)
        branch->tasks.items[i] = join_node(join, build.tasks.items[i], branch->tasks.items[i]);
    branch_absorb(driver, branch, &build);
    // A side that is padded with NULLs has those in every task.
    if (probes.count == group_count && join->plan->kind != JOIN_FULL)
        branch->hashed_by =
            plain_key_columns(arena, join->can_copy_build ? join->probe_keys : join->build_keys);
    return OK;
}

Status distribute_join(Driver *driver, Operator *self, bool shows_partitions, Branch *out) {
    Join join = join_new(driver, self);
    TRY(run_build(&join));
    offer_keys(&join);
    TRY(distribute(driver, join.probe_side, shows_partitions, out));
    double size = join.build.input_size;
    if (size > SMALL_EXCHANGE_BYTES)
        TRY(branch_send_to_workers(driver, out));
    bool fits_one_task = out->tasks.count == 1 && size <= SMALL_EXCHANGE_BYTES;
    if (join.can_divide && !fits_one_task && !suits_broadcast(&join, size, out->tasks.count)) {
        TRY(join_by_buckets(&join, out));
    } else {
        if (!join.can_copy_build)
            TRY(branch_gather(driver, out));
        broadcast(&join, out);
    }
    out->output = self->output;
    return OK;
}
