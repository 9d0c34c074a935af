// dropDuplicates and limit, which let a row through or not by what they have seen before.
#include "streaming/operators/stateful.h"

// ---- dropDuplicates. Its state is keys alone.

typedef struct {
    Stateful stateful;
    ColumnList columns;
    IndexList keys;
    ptrdiff_t time;
    bool is_within, forgets;
    int64_t memory; // how long after its row's time a key is kept, in microseconds
} Deduplication;

// Within a watermark, a row without a time counts as the oldest, or its key would be kept for good.
static int64_t expiry_of(const Deduplication *self, const Batch *rows, size_t row) {
    int64_t expiry = self->forgets ? event_time_at(rows->columns[self->time], row) : NEVER;
    if (self->is_within && expiry == NEVER)
        expiry = 0;
    return __builtin_add_overflow(expiry, self->memory, &expiry) ? NEVER : expiry;
}

static Status run_deduplication(Stateful *stateful, const MicroBatch *batch, PlanList inputs,
                                Plan **out) {
    const Deduplication *self = (Deduplication *)stateful;
    StateStore *store = stateful->stores.items[0];
    Ctx *ctx = batch->ctx;
    Batch rows;
    TRY(batch_collect(batch, plan_keep_columns(ctx, inputs.items[0], self->columns), &rows));
    Selection on_time = rows_on_time(ctx, stateful, &rows, self->time);
    const View *keys = rows_keys(ctx, &rows, self->keys);
    uint32_t *firsts = selection_buffer(ctx->arena, on_time.count);
    size_t count = 0;
    for (size_t i = 0; i < on_time.count; i++) {
        uint32_t row = on_time.rows[i];
        if (state_find(store, view_str(&keys[row])))
            continue;
        TRY(state_add(ctx, store, view_str(&keys[row]), STR(""), expiry_of(self, &rows, row)));
        firsts[count++] = row;
    }
    stateful->counts.updated = (int64_t)count;
    stateful->counts.removed = (int64_t)state_remove_expired(store, stateful->evicts_by);
    *out = rows_plan(ctx, self->columns, batch_take(ctx->arena, &rows, firsts, count));
    return OK;
}

Status deduplicate_operator(Ctx *ctx, const Plan *mark, EventTimeList times, Stateful **out) {
    bool is_within = plan_mark(mark)->within_watermark;
    Deduplication *self =
        NEW(ctx->arena, Deduplication, .columns = mark->output, .is_within = is_within);
    TRY(find_event_time(ctx, self->columns, times, &self->time));
    if (is_within && self->time < 0)
        return raise_not_streamable(ctx, "dropDuplicatesWithinWatermark is not supported on "
                                         "streaming DataFrames/DataSets without watermark.");
    ColumnList keys = {0};
    FOR_EACH (key, mark->exprs) {
        ptrdiff_t position = column_find(self->columns, (*key)->column);
        list_push(ctx->arena, &self->keys, (size_t)position);
        list_push(ctx->arena, &keys, self->columns.items[position]);
        self->forgets |= is_within || position == self->time;
    }
    TRY(check_state_keys(ctx, keys));
    if (is_within)
        self->memory = event_time_of(times, self->columns.items[self->time].id)->delay * 1000;
    self->stateful =
        (Stateful){is_within ? "dedupeWithinWatermark" : "dedupe", columns_signature(ctx, keys),
                   "()", run_deduplication, WAKES_BY_WATERMARK};
    list_push(ctx->arena, &self->stateful.stores, state_new(ctx));
    *out = &self->stateful;
    return OK;
}

// ---- Limit. Its state is one count.

typedef struct {
    Stateful stateful;
    const Plan *plan;
} Limit;

static Status run_limit(Stateful *stateful, const MicroBatch *batch, PlanList inputs, Plan **out) {
    const Plan *limit = ((Limit *)stateful)->plan;
    StateStore *store = stateful->stores.items[0];
    Ctx *ctx = batch->ctx;
    StateEntry *entry = store->newest;
    int64_t given = entry ? bytes_take_integer(&(ByteReader){entry_value(entry)}) : 0;
    int64_t room = given >= 0 && given < limit->limit.count ? limit->limit.count - given : 0;
    Batch rows;
    TRY(batch_collect(
        batch, plan_limit(ctx, plan_keep_columns(ctx, inputs.items[0], limit->output), 0, room),
        &rows));
    *out = rows_plan(ctx, limit->output, rows);
    if (entry)
        state_remove(store, entry);
    Text value = {ctx->arena};
    bytes_put_integer(&value, given + (int64_t)rows.count);
    stateful->counts.updated = rows.count > 0;
    return state_add(ctx, store, STR(""), text_str(&value), NEVER);
}

Stateful *limit_operator(Ctx *ctx, const Plan *limit) {
    Limit *self = NEW(ctx->arena, Limit, {"globalLimit", "()", "(bigint)", run_limit}, limit);
    list_push(ctx->arena, &self->stateful.stores, state_new(ctx));
    return &self->stateful;
}
