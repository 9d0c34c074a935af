// The ways in which the next stage can read what one has left.
#include "cluster/driver.h"

#include <stdlib.h>

// Rows that are read from an exchange are about to be hashed or sorted, where a scan's pass by.
enum { EXCHANGE_WEIGHT = 2 };

double size_of_rows(ColumnList columns, double rows) {
    enum { STRING_BYTES = 24, NESTED_BYTES = 64 };
    size_t width = 1;
    FOR_EACH (column, columns)
        width += column->type->layout > LAYOUT_STRING    ? NESTED_BYTES
                 : column->type->layout == LAYOUT_STRING ? STRING_BYTES
                                                         : layout_width(column->type->layout);
    return rows * (double)width;
}

size_t task_count_for(const Driver *driver, double size) {
    enum { MOST_WAVES = 1 << 12 };
    double slots = (double)driver->runner->slots;
    double waves = MIN(ceil(size * EXCHANGE_WEIGHT / driver->largest_task / slots), MOST_WAVES);
    return (size_t)MAX(MIN(waves * slots, size / driver->smallest_task), 1);
}

// The number of tasks before is a floor, because it follows from real sizes.
size_t bucket_count_for(const Driver *driver, const Branch *branch, double size) {
    size_t slots = driver->runner->slots;
    size_t most = (size_t)setting_integer(driver->ctx, "spark.sql.shuffle.partitions");
    size_t count = MAX(task_count_for(driver, size), branch->tasks.count);
    return round_up(MIN(count, most), slots);
}

// ---- Portions

static Portion all_of(const Exchange *exchange) {
    return (Portion){0, exchange->bucket_count, 0, exchange->source.tasks.count};
}

double exchange_size(const Exchange *exchange, Portion portion) {
    double size = 0;
    for (size_t task = portion.first_task; task < portion.task_end; task++) {
        PieceList pieces = exchange->outputs[task].pieces; // none if it did not have to run
        for (size_t i = portion.first_bucket; i < MIN(portion.bucket_end, pieces.count); i++)
            size += (double)pieces.items[i].size;
    }
    return size;
}

// Where each of at most `wanted` runs of about equal size ends.
static IndexList cut_evenly(Arena *arena, const double *sizes, size_t count, size_t wanted) {
    double total = 0, done = 0;
    for (size_t i = 0; i < count; i++)
        total += sizes[i];
    IndexList ends = {0};
    for (size_t i = 0; i + 1 < count && ends.count + 1 < wanted; i++) {
        done += sizes[i];
        if (wanted >= count ||
            done + sizes[i + 1] / 2 > total * (double)(ends.count + 1) / (double)wanted)
            list_push(arena, &ends, i + 1);
    }
    list_push(arena, &ends, count);
    return ends;
}

PortionList exchange_group(const Driver *driver, const Exchange *exchange, const Exchange *other) {
    Arena *arena = driver->ctx->arena;
    size_t count = exchange->bucket_count, tasks = exchange->source.tasks.count;
    double *sizes = NEW_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] =
            exchange_size(exchange, (Portion){i, i + 1, 0, tasks}) +
            (other ? exchange_size(other, (Portion){i, i + 1, 0, other->source.tasks.count}) : 0);
    IndexList ends = cut_evenly(arena, sizes, count,
                                task_count_for(driver, exchange->size + (other ? other->size : 0)));
    PortionList portions = {0};
    for (size_t i = 0; i < ends.count; i++)
        list_push(arena, &portions, {i > 0 ? ends.items[i - 1] : 0, ends.items[i], 0, tasks});
    return portions;
}

// ---- Reading

static Branch branch_from(Driver *driver, Exchange *exchange) {
    const Branch *source = &exchange->source;
    bool keeps_partitions =
        exchange->route.kind == ROUTE_WHOLE || exchange->route.kind == ROUTE_PARTITION;
    bool is_numbered = keeps_partitions && source->numbering != NUMBERING_NONE;
    Branch branch = {.output = source->output,
                     .numbering = is_numbered ? NUMBERING_SPLIT : NUMBERING_NONE,
                     .partition_count = is_numbered ? source->partition_count : 0,
                     .input_size = exchange->size,
                     .rows = exchange->rows};
    list_push(driver->ctx->arena, &branch.exchanges, exchange);
    return branch;
}

static void add_pieces(Arena *arena, const Exchange *exchange, Portion portion, int64_t partition,
                       ShuffleRead *read) {
    for (size_t i = portion.first_bucket; i < portion.bucket_end; i++) {
        for (size_t task = portion.first_task; task < portion.task_end; task++) {
            PieceList pieces = exchange->outputs[task].pieces;
            if (i >= pieces.count || pieces.items[i].rows == 0)
                continue;
            list_push(arena, &read->pieces, pieces.items[i]);
            read->pieces.items[read->pieces.count - 1].partition = partition;
        }
    }
}

static void add_task(Driver *driver, const Exchange *exchange, ShuffleRead read, Branch *branch) {
    Ctx *ctx = driver->ctx;
    Plan *scan = NEW(ctx->arena, Plan, PLAN_SCAN, .output = branch->output);
    scan->scan =
        (ScanInfo){shuffle_source(ctx, &driver->runner->pieces, plan_schema(ctx, scan), read),
                   arena_printf(ctx->arena, "of stage %zu", exchange->stage), branch->output, -1,
                   NEW_ARRAY(ctx->arena, ScanBuilder, 1)};
    FOR_EACH (piece, read.pieces)
        scan->estimated_rows += (double)piece->rows;
    list_push(ctx->arena, &branch->tasks, scan);
}

// One task has every partition, whatever they meant before.
static Branch finished(Branch branch) {
    if (branch.tasks.count == 1) {
        branch.numbering = NUMBERING_WHOLE;
        branch.tasks.items[0]->scan.source->partition_count = branch.partition_count;
    }
    return branch;
}

Branch exchange_read(Driver *driver, Exchange *exchange, PortionList portions) {
    Branch branch = branch_from(driver, exchange);
    FOR_EACH (portion, portions) {
        ShuffleRead read = {0};
        add_pieces(driver->ctx->arena, exchange, *portion,
                   branch.numbering == NUMBERING_NONE ? 0 : -1, &read);
        add_task(driver, exchange, read, &branch);
    }
    return finished(branch);
}

Branch exchange_read_all(Driver *driver, Exchange *exchange) {
    return exchange_read(driver, exchange,
                         LIST_OF(driver->ctx->arena, PortionList, all_of(exchange)));
}

Branch exchange_read_in_order(Driver *driver, Exchange *exchange) {
    Arena *arena = driver->ctx->arena;
    size_t count = exchange->source.tasks.count, buckets = exchange->bucket_count;
    double *sizes = NEW_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = exchange_size(exchange, (Portion){0, buckets, i, i + 1});
    IndexList ends = cut_evenly(arena, sizes, count, task_count_for(driver, exchange->size));
    PortionList portions = {0};
    for (size_t i = 0; i < ends.count; i++)
        list_push(arena, &portions, {0, buckets, i > 0 ? ends.items[i - 1] : 0, ends.items[i]});
    return exchange_read(driver, exchange, portions);
}

// ---- Reading partition by partition

// Rows that have no partitions are given those of their buckets, or else of their tasks.
static size_t count_partitions(const Exchange *exchange) {
    const Branch *source = &exchange->source;
    if (exchange->route.kind == ROUTE_RANGE)
        return exchange->bucket_count;
    if (source->numbering == NUMBERING_NONE)
        return exchange->size <= SMALL_EXCHANGE_BYTES ? 1 : source->tasks.count;
    size_t count = MAX(source->partition_count, 1);
    for (size_t i = 0; i < source->tasks.count; i++)
        count = MAX(count, exchange->outputs[i].partition_end);
    return count;
}

// Adds the pieces that may hold some of the read's partitions.
static void add_partitions(Arena *arena, const Exchange *exchange, size_t count,
                           ShuffleRead *read) {
    size_t buckets = exchange->bucket_count;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        for (size_t task = 0; task < exchange->source.tasks.count; task++) {
            size_t first = exchange->outputs[task].first_partition;
            size_t last = exchange->outputs[task].partition_end - 1;
            int64_t given = -1;
            if (exchange->route.kind == ROUTE_PARTITION) {
                first = (bucket * count + buckets - 1) / buckets;
                last = ((bucket + 1) * count - 1) / buckets;
            } else if (exchange->route.kind == ROUTE_RANGE) {
                given = (int64_t)(first = last = bucket);
            } else if (exchange->source.numbering == NUMBERING_NONE) {
                given = (int64_t)(first = last = MIN(task, count - 1));
            }
            if (shuffle_coalesce(read, first) < read->partition_end &&
                shuffle_coalesce(read, last) >= read->first_partition)
                add_pieces(arena, exchange, (Portion){bucket, bucket + 1, task, task + 1}, given,
                           read);
        }
    }
}

Branch exchange_read_partitions(Driver *driver, Exchange *exchange, size_t coalesced,
                                size_t offset) {
    Arena *arena = driver->ctx->arena;
    size_t before = count_partitions(exchange), after = coalesced ? MIN(coalesced, before) : before;
    bool is_asked_for = exchange->route.kind == ROUTE_PARTITION;
    size_t tasks =
        MIN(is_asked_for ? exchange->bucket_count : task_count_for(driver, exchange->size), after);
    Branch branch = branch_from(driver, exchange);
    branch.numbering = NUMBERING_WHOLE;
    branch.partition_count = offset + after;
    for (size_t i = 0; i < tasks; i++) {
        ShuffleRead read = {.coalesced_from = after < before ? before : 0,
                            .coalesced_to = after,
                            .first_partition = (i * after + tasks - 1) / tasks,
                            .partition_end = ((i + 1) * after + tasks - 1) / tasks,
                            .partition_offset = offset,
                            .sorts_partitions = is_asked_for};
        add_partitions(arena, exchange, before, &read);
        add_task(driver, exchange, read, &branch);
        list_push(arena, &branch.partition_ends, offset + read.partition_end);
    }
    return finished(branch);
}

// ---- Moving branches

static Status move_to_one_task(Driver *driver, Branch *branch) {
    Exchange *exchange;
    TRY(stage_spread(driver, branch, (Spreading){ROUTE_WHOLE}, &exchange));
    *branch = exchange_read_all(driver, exchange);
    return OK;
}

Status branch_gather(Driver *driver, Branch *branch) {
    return branch->tasks.count == 1 ? OK : move_to_one_task(driver, branch);
}

Status branch_send_to_workers(Driver *driver, Branch *branch) {
    return branch->obstacle ? move_to_one_task(driver, branch) : OK;
}

// A task that reads little is not worth a trip to a worker.
Status branch_bring_to_driver(Driver *driver, Branch *branch, const char *obstacle) {
    if (branch->obstacle)
        return OK;
    if (branch->tasks.count > 1 || branch->input_size > driver->smallest_task) {
        Exchange *exchange;
        TRY(stage_spread(driver, branch, (Spreading){ROUTE_WHOLE}, &exchange));
        // The driver reads each piece once and whole, so any attempt will do.
        for (size_t i = 0; i < branch->tasks.count; i++)
            FOR_EACH (piece, exchange->outputs[i].pieces)
                piece->attempt = 0;
        *branch = exchange_read_all(driver, exchange);
    }
    branch->obstacle = obstacle;
    return OK;
}

Status branch_settle_partitions(Driver *driver, Branch *branch) {
    Exchange *exchange;
    if (branch->numbering == NUMBERING_WHOLE)
        return OK;
    TRY(stage_spread(driver, branch, (Spreading){ROUTE_WHOLE}, &exchange));
    *branch = exchange_read_partitions(driver, exchange, 0, 0);
    return OK;
}

ColumnList plain_key_columns(Arena *arena, ExprList keys) {
    ColumnList columns = {0};
    FOR_EACH (key, keys) {
        if ((*key)->kind != EXPR_COLUMN)
            return (ColumnList){0};
        list_push(arena, &columns, column_for(*key));
    }
    return columns;
}

Status branch_hash(Driver *driver, Branch *branch, ExprList keys, bool ignores_order) {
    Exchange *exchange;
    size_t count = bucket_count_for(driver, branch, size_of_rows(branch->output, branch->rows));
    TRY(stage_spread(driver, branch,
                     (Spreading){ROUTE_HASH, keys, count, .ignores_order = ignores_order},
                     &exchange));
    *branch = exchange_read(driver, exchange, exchange_group(driver, exchange, NULL));
    branch->hashed_by = plain_key_columns(driver->ctx->arena, keys);
    return OK;
}

// ---- Ranges

typedef struct {
    View key;
    double rows; // that it stands for
} Sample;

static int compare_samples(const void *a, const void *b) {
    return view_compare(&((const Sample *)a)->key, &((const Sample *)b)->key);
}

static const Vector *choose_bounds(Arena *arena, const Exchange *exchange, size_t bucket_count) {
    LIST(Sample) samples = {0};
    for (size_t i = 0; i < exchange->source.tasks.count; i++) {
        const ShuffleOutput *output = &exchange->outputs[i];
        for (size_t j = 0; output->samples && j < output->samples->count; j++)
            list_push(arena, &samples,
                      {((const View *)output->samples->data)[j],
                       (double)output->pieces.items->rows / (double)output->samples->count});
    }
    if (samples.count > 1)
        qsort(samples.items, samples.count, sizeof(Sample), compare_samples);
    Vector *bounds = vector_new(arena, &type_binary, 0);
    double done = 0;
    FOR_EACH (sample, samples) {
        if (bounds->count + 1 < bucket_count &&
            done >= exchange->rows * (double)(bounds->count + 1) / (double)bucket_count)
            vector_append_string(arena, bounds, view_str(&sample->key));
        done += sample->rows;
    }
    return bounds;
}

Status exchange_by_range(Driver *driver, Exchange *sampled, ExprList keys, size_t bucket_count,
                         Exchange **out) {
    Branch branch = exchange_read_in_order(driver, sampled);
    const Vector *bounds = choose_bounds(driver->ctx->arena, sampled, bucket_count);
    return stage_spread(driver, &branch, (Spreading){ROUTE_RANGE, keys, bucket_count, bounds}, out);
}
