// The operator that stands on top of a plan that is to run in stages.
#include "base/uuid.h"
#include "base/warning.h"
#include "cluster/driver.h"
#include "storage/storage.h"
#include "types/number_text.h"

#include <inttypes.h>

enum { MOST_ATTEMPTS = 4 };

typedef struct {
    Cluster cluster;
    bool is_explained, has_run;
    Text text; // in an arena of its own, since another thread fills it
} Stages;

static size_t in_process_slots(const Ctx *ctx) {
    enum { MOST_SLOTS = 1024 };
    int64_t slots = setting_integer(ctx, "firesteel.cluster.inProcessWorkers");
    return (size_t)MIN(MAX(slots, 0), MOST_SLOTS);
}

// ---- One attempt at the query

static void Driver_cleanup(Driver *driver) {
    if (driver->runner)
        driver->runner->close(driver->runner);
    Ctx tidying = *driver->ctx;
    tidying.canceled = NULL;
    Status removed UNUSED = driver->folder ? storage_remove(&tidying, driver->folder) : OK;
}

static Status read_sizes(Ctx *ctx, Driver *driver) {
    const double most = 0x1p60;
    driver->is_forced = setting_flag(ctx, "firesteel.cluster.always");
    double smallest = (double)setting_integer(ctx, "firesteel.cluster.task.minBytes");
    double largest = (double)setting_integer(ctx, "firesteel.cluster.task.maxBytes");
    driver->smallest_task = driver->is_forced ? 1 : fmin(fmax(smallest, 1), most);
    driver->largest_task = fmin(fmax(largest, driver->smallest_task), most);
    driver->least_skewed_size =
        setting_flag(ctx, "spark.sql.adaptive.skewJoin.enabled")
            ? (double)setting_integer(ctx,
                                      "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes")
            : (double)INFINITY;
    const char *factor = setting_text(ctx, "spark.sql.adaptive.skewJoin.skewedPartitionFactor");
    if (!double_parse(str_of(factor), &driver->skew_factor))
        return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED,
                        "The setting skewedPartitionFactor must be a number, not '%s'.", factor);
    return OK;
}

static Status driver_start(Driver *driver, Cluster cluster) {
    Ctx *ctx = driver->ctx;
    driver->owners = driver->definitions = driver->build_keys = (Map){ctx->arena};
    TRY(read_sizes(ctx, driver));
    driver->session = arena_printf(ctx->arena, "%" PRId64, warnings_audience(ctx));
    const char *folder = setting_text(ctx, "firesteel.shuffle.dir");
    if (folder && driver->job) {
        TRY(path_resolve(ctx, folder, &folder));
        driver->folder =
            path_join(ctx, folder, arena_printf(ctx->arena, "shuffle-%s", uuid_new(ctx->arena)));
    }
    Runner *runner;
    if (in_process_slots(ctx) > 0)
        runner = in_process_runner(ctx, (Workplace){cluster.threads, cluster.sources},
                                   in_process_slots(ctx));
    else
        TRY(ray_runner(ctx, cluster.ray, driver->job ? job_stopping(driver->job) : NULL, &runner));
    driver->runner = runner;
    return OK;
}

// `is_delivering` is set once rows may have left, after which there can be no other attempt.
static Status run_stages(Driver start, Cluster cluster, Operator *plan, Stage *into,
                         bool *is_delivering) {
    AUTO(Driver) driver = start;
    Branch branch;
    TRY(driver_start(&driver, cluster));
    TRY(distribute(&driver, plan, false, &branch));
    if (branch.tasks.count == 0) // a write, which is done
        return OK;
    TRY(branch_bring_to_driver(&driver, &branch, "the result"));
    *is_delivering = true;
    return stage_deliver(&driver, &branch, into);
}

// ---- The operator

static const char *find_sql_in(ExprList exprs, const char *sql) {
    const char *found = NULL;
    for (size_t i = 0; i < exprs.count && !found; i++) {
        const char *own = exprs.items[i]->origin.text;
        found = own && strcmp(own, sql) == 0 ? own : find_sql_in(exprs.items[i]->inputs, sql);
    }
    return found;
}

// A worker's error comes with a copy of the SQL, which goes with the job. The plan's own lasts.
static const char *find_sql(const Operator *self, const char *sql) {
    const char *found = find_sql_in(self->exprs, sql);
    for (size_t i = 0; i < self->inputs.count && !found; i++)
        found = find_sql(self->inputs.items[i], sql);
    return found;
}

// Ray makes lost pieces again. Where it cannot, or they could differ, the query starts over.
static Status stages_run(Job *job, Operator *self, Stage *into) {
    Stages *stages = self->details;
    Ctx *ctx = job_context(job);
    stages->has_run = true;
    for (size_t attempt = 1;; attempt++) {
        bool is_delivering = false;
        stages->text.length = 0;
        Driver driver = {ctx, job, &self->metrics,
                         .text = stages->is_explained ? &stages->text : NULL};
        if (run_stages(driver, stages->cluster, operator_input(self), into, &is_delivering) == OK)
            return OK;
        Origin *origin = &ctx->error.origin;
        origin->text = origin->text ? find_sql(self, origin->text) : NULL;
        if (ctx->error.condition != E_SHUFFLE_OUTPUT_LOST || is_delivering ||
            attempt == MOST_ATTEMPTS)
            return FAILED;
    }
}

static const OperatorKind operator_stages = {"Stages", stages_run};

// What the leaves that workers could share would give them to do.
static double divisible_size(Ctx *ctx, const Operator *self) {
    bool divides = self->kind == &operator_range ||
                   (self->kind == &operator_scan && self->plan->scan.source->ops->divide);
    double size = divides ? size_of_rows(self->plan->output, leaf_rows(ctx, self)) : 0;
    FOR_EACH (input, self->inputs)
        size += divisible_size(ctx, *input);
    return size;
}

static bool has_cluster(const Ctx *ctx, Cluster cluster) {
    return cluster.ray || in_process_slots(ctx) > 0;
}

Status cluster_plan(Ctx *ctx, Cluster cluster, bool is_explained, Operator **root) {
    if (!has_cluster(ctx, cluster) || (*root)->properties.unbounded)
        return OK;
    if (!setting_flag(ctx, "firesteel.cluster.always") &&
        divisible_size(ctx, *root) <=
            (double)setting_integer(ctx, "firesteel.cluster.smallQueryBytes"))
        return OK;
    Arena *arena = arena_create_owned(ctx->pool, ctx->arena);
    *root = operator_over(ctx, &operator_stages, *root);
    (*root)->details = NEW(ctx->arena, Stages, cluster, is_explained, .text = {arena});
    return OK;
}

Status cluster_explain(Ctx *ctx, Cluster cluster, Operator *root, Text *out) {
    if (!has_cluster(ctx, cluster))
        return OK;
    text_add(out, "\n== Stages ==\n");
    if (root->kind != &operator_stages) {
        text_add(out, "None: workers could read too little of it, so it runs on the driver.\n");
        return OK;
    }
    Stages *stages = root->details;
    if (!stages->has_run)
        TRY(run_stages((Driver){ctx, .text = &stages->text}, cluster, operator_input(root), NULL,
                       &(bool){false}));
    text_append(out, text_str(&stages->text));
    return OK;
}
