// A row's score is the first word of its sort key, and a higher one sorts earlier. Each worker
// knows the best scores of each partition so far. It holds back the rows that reach them, and sifts
// those again now and then, since in data that comes worst first every row leads for a while.
#include "exec/window/leaders.h"

#include "exec/aggregate/groups.h"
#include "exec/keys.h"
#include "exec/spill/budget.h"

enum { SPARE_BATCHES = 32, TRIAL_BATCHES = 256, PREFETCH_ROWS = 16 };

typedef struct {
    RankLimit limit;
    SortKeys keys;
    size_t partition_count; // with none, a constant stands in as the key
    GroupLayout layout;     // a group's state is its best scores, the highest first
    Store *store;
} Leaders;

typedef struct {
    size_t worker;
    GroupTable table;
    Arena *arena;
    BatchList held; // each has two more columns: the group and the score
    size_t rows_seen, rows_held, next_sifting;
    bool has_given_up;
} Contest;

static void enter_score(uint64_t *best, RankLimit limit, uint64_t score) {
    size_t place = limit.count - 1;
    while (place > 0 && best[place - 1] < score)
        place--;
    if (limit.is_dense && place > 0 && best[place - 1] == score)
        return;
    for (size_t i = limit.count - 1; i > place; i--)
        best[i] = best[i - 1];
    best[place] = score;
}

static void enter_scores(uint64_t *states, RankLimit limit, const uint32_t *groups,
                         const uint64_t *scores, size_t count) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&states[groups[MIN(i + PREFETCH_ROWS, count - 1)] * limit.count]);
        uint64_t *best = &states[groups[i] * limit.count];
        if (scores[i] > best[limit.count - 1])
            enter_score(best, limit, scores[i]);
    }
}

static void hold_leaders(Task *task, Contest *contest, const Batch *batch) {
    size_t places = ((const Leaders *)task->shared)->limit.count;
    const uint32_t *groups = batch->columns[batch->width - 2]->data;
    const uint64_t *scores = batch->columns[batch->width - 1]->data;
    const uint64_t *last_places = (const uint64_t *)contest->table.states.data + places - 1;
    uint8_t *flags = RAW_ARRAY(task->scratch, uint8_t, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        flags[i] = scores[i] >= last_places[groups[i] * places];
    Selection kept = selection_of_flags(task->scratch, (Selection){NULL, batch->count}, flags);
    if (kept.count == 0)
        return;
    Batch rows = kept.rows ? batch_take(task->scratch, batch, kept.rows, kept.count) : *batch;
    list_push(contest->arena, &contest->held, batch_copy(contest->arena, &rows));
    contest->rows_held += kept.count;
}

// Returns the arena of what was held.
static Arena *start_holding(Task *task, Contest *contest) {
    Arena *before = contest->arena;
    contest->arena = arena_create(task->ctx->pool);
    contest->held = (BatchList){0};
    contest->rows_held = 0;
    return before;
}

static void sift(Task *task, Contest *contest) {
    BatchList held = contest->held;
    Arena *before = start_holding(task, contest);
    ArenaMark mark = arena_mark(task->scratch);
    FOR_EACH (batch, held) {
        hold_leaders(task, contest, batch);
        arena_rewind(task->scratch, mark);
    }
    arena_release(before);
    contest->next_sifting = 3 * contest->rows_held;
}

// Passes what is held on to the store, and the rest of the input with it.
static Status give_up(Task *task, Contest *contest) {
    contest->has_given_up = true;
    GroupTable_cleanup(&contest->table);
    FOR_EACH (batch, contest->held) {
        batch->width -= 2;
        TRY(check_limits(task->ctx));
        TRY(store_keep(task, ((const Leaders *)task->shared)->store, batch));
    }
    arena_release(start_holding(task, contest));
    return OK;
}

static Status score_rows(Task *task, Contest *contest, const Batch *in, Batch *out) {
    const Leaders *leaders = task->shared;
    Arena *scratch = task->scratch;
    size_t width = leaders->partition_count;
    Batch keys = batch_pick(scratch, in, leaders->keys.positions, width + 1);
    const Vector *key = keys.columns[width];
    if (width == 0)
        keys.columns[0] = vector_repeat(scratch, literal_boolean(scratch, true), 0, in->count);
    const uint32_t *groups;
    TRY(group_table_find(&contest->table, scratch, keys.columns, in->count, &groups));
    const uint64_t *scores =
        sort_scores(scratch, key_normalize(scratch, key), leaders->keys.orders[width]);
    enter_scores(contest->table.states.data, leaders->limit, groups, scores, in->count);
    *out = batch_new(scratch, in->width + 2, in->count, in);
    copy_bytes(out->columns, in->columns, in->width * sizeof *in->columns);
    out->columns[in->width] = vector_wrap(scratch, &type_int, groups, in->count);
    out->columns[in->width + 1] = vector_wrap(scratch, &type_bigint, scores, in->count);
    return OK;
}

static Status leaders_consume(Task *task, const Batch *in) {
    const Leaders *leaders = task->shared;
    Contest *contest = task->local;
    size_t size = contest->has_given_up
                      ? 0
                      : arena_size(contest->arena) + contest->table.states.capacity +
                            arena_size(contest->table.arena);
    if (budget_is_short(task, size, 2 * size))
        TRY(give_up(task, contest));
    if (contest->has_given_up)
        return store_keep(task, leaders->store, in);
    Batch scored;
    TRY(score_rows(task, contest, in, &scored));
    hold_leaders(task, contest, &scored);
    contest->rows_seen += in->count;
    size_t batch_rows = job_batch_rows(task->job);
    if (contest->rows_held < contest->next_sifting + SPARE_BATCHES * batch_rows)
        return OK;
    sift(task, contest);
    bool drops_few = contest->rows_seen > TRIAL_BATCHES * batch_rows &&
                     contest->rows_held > contest->rows_seen / 4 * 3;
    return drops_few || leaders->store->never_fits ? give_up(task, contest) : OK;
}

static Status leaders_open(Task *task) {
    const Leaders *leaders = task->shared;
    task->local = NEW(task->ctx->arena, Contest, task->worker,
                      group_table_new(task->ctx, &leaders->layout), arena_create(task->ctx->pool));
    return OK;
}

static void leaders_close(Task *task) {
    Contest *contest = task->local;
    GroupTable_cleanup(&contest->table);
    arena_release(contest->arena);
}

static Status end_contest(Task *task, void *contests, size_t index) {
    Contest *contest = ((Contest **)contests)[index];
    Task owner = *task;
    owner.worker = contest->worker; // the store keeps each worker's batches in order
    sift(&owner, contest);
    return give_up(&owner, contest);
}

static Status leaders_finish(Task *task, void *const *locals, size_t local_count) {
    TRY(job_parallel(task, local_count, end_contest, (void *)locals));
    store_seal(((const Leaders *)task->shared)->store);
    return OK;
}

Status store_fill_leaders(Job *job, Operator *self, SortKeys keys, TypeList types, Store *store) {
    static const SinkOps ops = {leaders_open, leaders_consume, .finish = leaders_finish,
                                .close = leaders_close};
    RankLimit limit = *(const RankLimit *)self->details;
    size_t width = self->plan->window.partition_count;
    Leaders leaders = {limit, keys, width, {.state_size = limit.count * sizeof(uint64_t)}, store};
    for (size_t i = 0; i < MAX(width, 1); i++)
        list_push(job_context(job)->arena, &leaders.layout.key_types,
                  width > 0 ? types.items[keys.positions[i]] : &type_boolean);
    return operator_run_extended(job, self, operator_input(self), keys.extras,
                                 (Sink){&ops, &leaders});
}
