// The driver walks the physical plan from its leaves up, and keeps a Branch of tasks that have not
// run yet. An operator that can work on each task's rows alone is added to every task. Any other
// ends the stage: the tasks run and leave an Exchange, whose real size decides what comes next.
#pragma once

#include "base/hash.h"
#include "cluster/cluster.h"
#include "cluster/runner.h"

// Up to this size, rows whose partitions show are brought together, and so behave just as they do
// on one machine.
enum { SMALL_EXCHANGE_BYTES = 16 << 20 };

typedef struct {
    Ctx *ctx;
    Job *job; // NULL if nothing is to run, and estimates stand for sizes
    Metrics *progress;
    Runner *runner;
    bool is_forced;
    double smallest_task, largest_task; // in bytes read
    double skew_factor, least_skewed_size;
    const char *session;
    const char *folder; // of this query's pieces, or NULL for the runner's store
    uint64_t piece_count, task_count;
    size_t stage_count;
    Map owners;      // the Operator that each node of a task stands for
    Map definitions; // the Exchange of each shared subplan
    Map build_keys;  // a Plan for the KeyFilter of each join whose build side has run
    Text *text;      // gets a paragraph for each stage; may be NULL
} Driver;

// What Spark's partition numbers, which every batch carries, mean across the tasks.
typedef enum {
    NUMBERING_WHOLE, // they are local mode's, and each partition lies within one task
    NUMBERING_SPLIT, // they are local mode's
    NUMBERING_NONE,  // nothing
} Numbering;

typedef struct Exchange Exchange;

typedef struct {
    PlanList tasks; // their rows, in this order, are the branch's; each has at least its columns
    ColumnList output;
    const char *obstacle; // if set, there is one task, and this keeps it on the driver
    Numbering numbering;
    size_t partition_count;   // zero when unknown
    IndexList partition_ends; // for each task, with NUMBERING_WHOLE and more than one
    ColumnList hashed_by;     // rows that are equal in these are in one task; or none
    bool may_differ;          // a second run could give other rows
    double input_size;        // what the tasks read
    double rows;              // that they are expected to give
    RemoteFilterList filters;
    LIST(Exchange *) exchanges; // that they read
} Branch;

struct Exchange {
    Branch source;
    size_t stage, bucket_count;
    Route route;
    ShuffleOutput *outputs; // for each of the source's tasks
    uint64_t first_piece;
    double rows, size;
    bool is_held; // it will be read by more than the next stage that does so
};

// ---- stage.c

typedef struct {
    RouteKind kind;
    ExprList keys; // EXPR_SORT_KEYs, to sample or to route by range
    size_t bucket_count;
    const Vector *bounds;
    bool ignores_order;
    uint64_t enough_rows; // the later tasks need not run once there are this many; or 0
} Spreading;

Status stage_spread(Driver *driver, const Branch *branch, Spreading spreading, Exchange **out);
Status stage_write(Driver *driver, const Branch *branch, const WriteInfo *write);
// The last stage, whose one task runs on the driver.
Status stage_deliver(Driver *driver, const Branch *branch, Stage *into);

// ---- exchange.c

typedef struct {
    size_t first_bucket, bucket_end;
    size_t first_task, task_end;
} Portion;

typedef LIST(Portion) PortionList;

double size_of_rows(ColumnList columns, double rows);
// How many tasks suit that many bytes, and how many buckets suit rows that are only expected.
size_t task_count_for(const Driver *driver, double size);
size_t bucket_count_for(const Driver *driver, const Branch *branch, double size);

double exchange_size(const Exchange *exchange, Portion portion);
// Neighbouring buckets, in groups of about equal size. `other` has the same buckets, or is NULL.
PortionList exchange_group(const Driver *driver, const Exchange *exchange, const Exchange *other);
Branch exchange_read(Driver *driver, Exchange *exchange, PortionList portions);
Branch exchange_read_all(Driver *driver, Exchange *exchange);      // in one task
Branch exchange_read_in_order(Driver *driver, Exchange *exchange); // in as many as suit it
// With NUMBERING_WHOLE. `coalesced` is the most partitions that there may be, or zero.
Branch exchange_read_partitions(Driver *driver, Exchange *exchange, size_t coalesced,
                                size_t offset);

// Each of these ends the stage, unless the branch is as wanted already.
Status branch_gather(Driver *driver, Branch *branch);
Status branch_bring_to_driver(Driver *driver, Branch *branch, const char *obstacle);
Status branch_send_to_workers(Driver *driver, Branch *branch);
Status branch_settle_partitions(Driver *driver, Branch *branch); // NUMBERING_WHOLE
Status branch_hash(Driver *driver, Branch *branch, ExprList keys, bool ignores_order);
// For Branch.hashed_by: none, unless every key is a plain column.
ColumnList plain_key_columns(Arena *arena, ExprList keys);
// Spreads rows whose keys were sampled over ranges of them.
Status exchange_by_range(Driver *driver, Exchange *sampled, ExprList keys, size_t bucket_count,
                         Exchange **out);

// ---- distribute.c

// `shows_partitions` says that something above can see Spark's partitions.
Status distribute(Driver *driver, Operator *self, bool shows_partitions, Branch *out);
// A node that does what the operator does, over these inputs.
Plan *task_node(Driver *driver, Operator *self, PlanList inputs);
void branch_add(Driver *driver, Branch *branch, Operator *self); // to each task
// Takes on what the other's tasks depend on, once they have become part of the branch's.
void branch_absorb(Driver *driver, Branch *branch, const Branch *other);
// Brings the inputs into one task, and runs the operator there.
Status branch_combine(Driver *driver, Operator *self, Branch *inputs, const char *obstacle,
                      Branch *out);

double leaf_rows(Ctx *ctx, const Operator *leaf); // before any filter
Status distribute_leaf(Driver *driver, Operator *self, bool shows_partitions, Branch *out);
Status distribute_join(Driver *driver, Operator *self, bool shows_partitions, Branch *out);
// These are given their input's branch.
Status distribute_aggregate(Driver *driver, Operator *self, Branch *branch);
Status distribute_window(Driver *driver, Operator *self, Branch *branch);
Status distribute_sort(Driver *driver, Operator *self, Branch *branch);
Status distribute_limit(Driver *driver, Operator *self, Branch *branch);
Status distribute_repartition(Driver *driver, Operator *self, Branch *branch);
