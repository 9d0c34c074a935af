// Probing: lists pairs of rows that may match, a batch at a time, and sifts them.
#include "eval/evaluator.h"
#include "exec/join/state.h"
#include "exec/keys.h"
#include "vector/gather.h"

typedef struct {
    uint32_t *probe, *build;
    size_t count;
} Pairs;

typedef struct {
    Evaluator *keys, *residual, *comparison;
    // The input batch, and how far through it we are. `begins` moves up as candidates are listed.
    const Batch *batch;
    const Vector **key_values;
    uint32_t *begins, *ends;
    uint8_t *matches;
    size_t next;
} Prober;

static Status probe_open(Task *task) {
    const Join *join = task->shared;
    Ctx *ctx = task->ctx;
    Prober *prober = task->local = NEW_ARRAY(ctx->arena, Prober, 1);
    ExprList keys = {0};
    FOR_EACH (key, join->plan->keys)
        list_push(ctx->arena, &keys, key->probe);
    ColumnList input = join_probe_side(join)->output;
    TRY(evaluator_new(ctx, task->scratch, keys, input, &prober->keys));
    if (join->plan->comparison)
        TRY(evaluator_new(ctx, task->scratch, (ExprList){&join->plan->comparison, 1}, join->paired,
                          &prober->comparison));
    return evaluator_new(ctx, task->scratch, join->plan->residual, join->paired, &prober->residual);
}

static Status begin_batch(Task *task, const Batch *in) {
    const Join *join = task->shared;
    Prober *prober = task->local;
    Arena *scratch = task->scratch;
    prober->batch = in;
    prober->next = 0;
    prober->key_values = RAW_ARRAY(scratch, const Vector *, join->index.key_count);
    prober->begins = selection_buffer(scratch, in->count);
    prober->ends = selection_buffer(scratch, in->count);
    prober->matches = NEW_ARRAY(scratch, uint8_t, in->count);
    TRY(evaluator_run(prober->keys, in, prober->key_values));
    for (size_t i = 0; i < join->index.key_count; i++)
        prober->key_values[i] = key_normalize(scratch, prober->key_values[i]);
    join_index_find(&join->index, scratch, prober->key_values, in->count, prober->begins,
                    prober->ends);
    return OK;
}

static Pairs pairs_new(Arena *arena, size_t room) {
    return (Pairs){selection_buffer(arena, room), selection_buffer(arena, room)};
}

// Listing writes places in the index, which this turns into rows.
static void look_up_rows(Arena *arena, const JoinIndex *index, Pairs *pairs) {
    if (!index->rows)
        return;
    uint32_t *rows = selection_buffer(arena, pairs->count);
    gather_values(rows, index->rows, sizeof *rows, pairs->build, pairs->count);
    pairs->build = rows;
}

// Most runs are short, so four pairs are written whatever the length, which saves a branch.
INLINE void list_run(Pairs *pairs, uint32_t row, uint32_t begin, uint32_t length) {
    uint32_t *probe = pairs->probe + pairs->count, *build = pairs->build + pairs->count;
    uint32_t done = 0;
    do {
        for (uint32_t i = 0; i < 4; i++) {
            (probe + done)[i] = row;
            (build + done)[i] = begin + done + i;
        }
        done += 4;
    } while (done < length);
    pairs->count += length;
}

// The next candidates, in order. With `pads`, a row with none counts as one, since it takes room.
static Pairs list_pairs(Task *task, bool pads) {
    const JoinIndex *index = &((const Join *)task->shared)->index;
    Prober *prober = task->local;
    size_t count = prober->batch->count, room = MAX(job_batch_rows(task->job), count),
           row = prober->next;
    Pairs pairs = pairs_new(task->scratch, room);
    uint32_t *begins = prober->begins;
    const uint32_t *ends = prober->ends;
    if (index->kind == INDEX_RANKED && !index->starts) {
        for (; row < count; row++) {
            pairs.probe[pairs.count] = (uint32_t)row;
            pairs.build[pairs.count] = begins[row];
            pairs.count += ends[row] - begins[row];
        }
    }
    for (; row < count && room > 0; row++) {
        uint32_t length = ends[row] - begins[row];
        if (unlikely(length > room)) {
            list_run(&pairs, (uint32_t)row, begins[row], (uint32_t)room);
            begins[row] += (uint32_t)room;
            break;
        }
        list_run(&pairs, (uint32_t)row, begins[row], length);
        room -= length + (pads & (length == 0));
    }
    prober->next = row;
    look_up_rows(task->scratch, index, &pairs);
    return pairs;
}

static void keep_pairs(Arena *arena, Pairs *pairs, Selection kept) {
    if (!kept.rows)
        return;
    Pairs all = *pairs;
    *pairs = pairs_new(arena, kept.count);
    pairs->count = kept.count;
    gather_values(pairs->probe, all.probe, sizeof *all.probe, kept.rows, kept.count);
    gather_values(pairs->build, all.build, sizeof *all.build, kept.rows, kept.count);
}

static bool is_every_row_once(const uint32_t *rows, size_t count) {
    unsigned differs = 0;
    for (uint32_t i = 0; i < count; i++)
        differs |= rows[i] ^ i;
    return !differs;
}

// Build columns are not copied: they are dictionaries, which the pairs' rows are the codes of.
static Batch pair_columns(Task *task, JoinColumnList columns, Pairs pairs) {
    const Join *join = task->shared;
    const Batch *in = ((const Prober *)task->local)->batch;
    Arena *scratch = task->scratch;
    Batch probe = batch_new(scratch, columns.count, in->count, in);
    probe.width = 0;
    FOR_EACH (column, columns)
        if (column->side == FROM_PROBE)
            probe.columns[probe.width++] = in->columns[column->position];
    if (pairs.count != in->count || !is_every_row_once(pairs.probe, pairs.count))
        probe = batch_take(scratch, &probe, pairs.probe, pairs.count);
    Batch out = batch_new(scratch, columns.count, pairs.count, in);
    for (size_t i = 0; i < columns.count; i++) {
        JoinColumn from = columns.items[i];
        const Vector *built = from.side == FROM_BUILD ? join->table.columns[from.position] : NULL;
        out.columns[i] = !built ? *probe.columns++
                         : built->count == 1
                             ? vector_repeat(scratch, built, 0, pairs.count)
                             : vector_dictionary(scratch, built, pairs.build, pairs.count);
    }
    return out;
}

// Leaves the pairs whose keys are equal and that pass the rest of the condition.
static Status sift_pairs(Task *task, Pairs *pairs) {
    const Join *join = task->shared;
    const Prober *prober = task->local;
    uint8_t *equal = NULL;
    for (size_t i = 0; i < join->index.key_count && pairs->count > 0; i++) {
        if (!join_index_must_compare(&join->index, i))
            continue;
        if (!equal)
            equal = memset(arena_allocate(task->scratch, pairs->count), 1, pairs->count);
        key_match(prober->key_values[i], pairs->probe, join->index.keys[i], pairs->build,
                  pairs->count, equal);
    }
    if (equal)
        keep_pairs(task->scratch, pairs,
                   selection_of_flags(task->scratch, (Selection){NULL, pairs->count}, equal));
    if (join->plan->residual.count == 0 || pairs->count == 0)
        return OK;
    Batch paired = pair_columns(task, join->paired_from, *pairs);
    Selection kept = {NULL, pairs->count};
    TRY(evaluator_filter(prober->residual, &paired, &kept));
    keep_pairs(task->scratch, pairs, kept);
    return OK;
}

// Spark runs a subquery with no condition apart from the join, and wraps its error.
static Status raise_too_many_rows(Task *task) {
    const Join *join = task->shared;
    return raise_as(task->ctx, join->self->exprs.count > 0 ? EXCEPTION_RUNTIME : EXCEPTION_SPARK,
                    E_SCALAR_SUBQUERY_TOO_MANY_ROWS,
                    "A subquery that is used as a value gave more than one row.");
}

static Status mark_build_rows(Task *task, Pairs pairs) {
    const Join *join = task->shared;
    _Atomic uint8_t *matches = join->matches;
    if (join->plan->kind == JOIN_SINGLE) {
        for (size_t i = 0; i < pairs.count; i++)
            if (atomic_exchange(&matches[pairs.build[i]], MATCH_FOUND) == MATCH_FOUND)
                return raise_too_many_rows(task);
        return OK;
    }
    // Reading first keeps the cache line shared between workers when it is already marked.
    for (size_t i = 0; i < pairs.count; i++)
        if (!atomic_load_explicit(&matches[pairs.build[i]], memory_order_relaxed))
            atomic_store_explicit(&matches[pairs.build[i]], MATCH_FOUND, memory_order_relaxed);
    return OK;
}

// Adds the finished probe rows from `first` on that have no match, each in its place.
static Status pad_pairs(Task *task, size_t first, Pairs *pairs) {
    const Join *join = task->shared;
    const Prober *prober = task->local;
    bool repeats = false;
    for (size_t i = 0; i < pairs->count; i++) {
        repeats |= prober->matches[pairs->probe[i]] == MATCH_FOUND;
        prober->matches[pairs->probe[i]] = MATCH_FOUND;
    }
    if (repeats && join->plan->kind == JOIN_SINGLE)
        return raise_too_many_rows(task);
    if (!memchr(prober->matches + first, MATCH_NONE, prober->next - first))
        return OK;
    Pairs padded = pairs_new(task->scratch, pairs->count + prober->next - first);
    for (size_t row = first, i = 0; row < prober->next || i < pairs->count; padded.count++) {
        while (row < prober->next && prober->matches[row] != MATCH_NONE)
            row++;
        bool pads = row < prober->next && (i == pairs->count || row < pairs->probe[i]);
        if (!pads && i == pairs->count)
            break;
        padded.probe[padded.count] = pads ? (uint32_t)row++ : pairs->probe[i];
        padded.build[padded.count] = pads ? (uint32_t)join->table.count : pairs->build[i++];
    }
    *pairs = padded;
    return OK;
}

static Status probe_for_pairs(Task *task, Batch *out) {
    const Join *join = task->shared;
    Prober *prober = task->local;
    size_t first = prober->next;
    Pairs pairs = list_pairs(task, join->plan->keeps_probe_rows);
    TRY(sift_pairs(task, &pairs));
    if (join->matches)
        TRY(mark_build_rows(task, pairs));
    if (join->plan->keeps_probe_rows)
        TRY(pad_pairs(task, first, &pairs));
    if (pairs.count > 0 && join_outputs_right(join->plan->kind))
        *out = pair_columns(task, join->output, pairs);
    if (prober->next < prober->batch->count)
        task->flow = FLOW_AGAIN;
    return OK;
}

// ---- Semi, anti and mark joins that probe with the left side: one match settles a row

static Status settle_rows(Task *task, Pairs pairs) {
    const Join *join = task->shared;
    const Prober *prober = task->local;
    TRY(sift_pairs(task, &pairs));
    const Vector *compared = NULL;
    if (prober->comparison) {
        Batch paired = pair_columns(task, join->paired_from, pairs);
        TRY(evaluator_run(prober->comparison, &paired, &compared));
        compared = vector_flatten(task->scratch, compared);
    }
    for (size_t i = 0; i < pairs.count; i++) {
        uint8_t *match = &prober->matches[pairs.probe[i]];
        if (compared && !vector_is_valid(compared, i))
            *match = *match == MATCH_FOUND ? MATCH_FOUND : MATCH_UNKNOWN;
        else if (!compared || ((const uint8_t *)compared->data)[i])
            *match = MATCH_FOUND;
    }
    return OK;
}

// Tries up to `quota` more candidates of each open row, and leaves those that are still open.
static Status try_candidates(Task *task, uint32_t *open, size_t *open_count, uint32_t quota) {
    const Join *join = task->shared;
    const Prober *prober = task->local;
    ArenaMark mark = arena_mark(task->scratch);
    for (size_t i = 0; i < *open_count;) {
        Pairs pairs = pairs_new(task->scratch, BATCH_ROWS);
        for (; i < *open_count && pairs.count + quota <= BATCH_ROWS; i++) {
            uint32_t row = open[i], length = MIN(prober->ends[row] - prober->begins[row], quota);
            list_run(&pairs, row, prober->begins[row], length);
            prober->begins[row] += length;
        }
        look_up_rows(task->scratch, &join->index, &pairs);
        TRY(settle_rows(task, pairs));
        TRY(check_limits(task->ctx));
        arena_rewind(task->scratch, mark);
    }
    size_t kept = 0;
    for (size_t i = 0; i < *open_count; i++) {
        uint32_t row = open[kept] = open[i];
        kept += (prober->matches[row] != MATCH_FOUND) & (prober->begins[row] < prober->ends[row]);
    }
    *open_count = kept;
    return OK;
}

static Status find_matches(Task *task) {
    const Join *join = task->shared;
    const Prober *prober = task->local;
    size_t count = prober->batch->count, open_count = 0;
    if (join->index.kind == INDEX_RANKED && join->index.key_count == 1 &&
        join->plan->residual.count == 0 && !prober->comparison) {
        for (size_t i = 0; i < count; i++)
            prober->matches[i] = prober->begins[i] < prober->ends[i];
        return OK;
    }
    uint32_t *open = selection_buffer(task->scratch, count);
    for (uint32_t row = 0; row < count; row++) {
        open[open_count] = row;
        open_count += prober->begins[row] < prober->ends[row];
    }
    for (uint32_t quota = 1; open_count > 0; quota = MIN(4 * quota, BATCH_ROWS))
        TRY(try_candidates(task, open, &open_count, quota));
    return OK;
}

// Where IN's comparison is the only key, a NULL on either side leaves a row with no match unknown.
static void note_null_keys(const Join *join, const Prober *prober) {
    for (size_t i = 0; join->has_build_rows && i < prober->batch->count; i++)
        if (prober->matches[i] == MATCH_NONE &&
            (join->has_null_key || !vector_is_valid(prober->key_values[0], i)))
            prober->matches[i] = MATCH_UNKNOWN;
}

static Status probe_for_existence(Task *task, const Batch *in, Batch *out) {
    const Join *join = task->shared;
    const Prober *prober = task->local;
    TRY(find_matches(task));
    if (join->plan->null_aware && !prober->comparison)
        note_null_keys(join, prober);
    *out = batch_new(task->scratch, join->output.count, in->count, in);
    for (size_t i = 0; i < out->width; i++) {
        JoinColumn from = join->output.items[i];
        out->columns[i] = from.side == FROM_MARK
                              ? join_marks(task->scratch, prober->matches, in->count)
                              : in->columns[from.position];
    }
    Selection rows = join_select_rows(task->scratch, join->plan->kind, prober->matches, in->count);
    if (rows.rows)
        *out = batch_take(task->scratch, out, rows.rows, rows.count);
    return OK;
}

// With equal keys and nothing else to test, whoever marked a run's first row marks the rest.
static void skip_marked_runs(const Join *join, const Prober *prober) {
    const JoinIndex *index = &join->index;
    if (index->kind != INDEX_RANKED || index->key_count > 1 || !index->starts ||
        join->plan->residual.count > 0)
        return;
    for (size_t i = 0; i < prober->batch->count; i++)
        if (prober->begins[i] < prober->ends[i] &&
            atomic_load_explicit(&join->matches[index->rows[prober->begins[i]]],
                                 memory_order_relaxed))
            prober->ends[i] = prober->begins[i];
}

static Status probe_push(Task *task, const Batch *in, Batch *out) {
    const Join *join = task->shared;
    Prober *prober = task->local;
    bool gives_pairs = join_outputs_right(join->plan->kind);
    if (!prober->batch) {
        TRY(begin_batch(task, in));
        if (!gives_pairs && join->matches)
            skip_marked_runs(join, prober);
    }
    TRY(gives_pairs || join->matches ? probe_for_pairs(task, out)
                                     : probe_for_existence(task, in, out));
    if (task->flow != FLOW_AGAIN)
        prober->batch = NULL;
    return OK;
}

const TransformOps join_probe_ops = {.open = probe_open, .push = probe_push};
