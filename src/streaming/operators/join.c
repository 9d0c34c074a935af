// The join of two streams. Each side keeps its rows by their keys, with a first byte that says
// whether the row has had a match. The ordinary join pairs the new rows of each side with the new
// and the stored rows of the other. A row that never matched comes out when it is evicted.
#include "base/hash.h"
#include "eval/bind.h"
#include "plan/print.h"
#include "streaming/operators/time_bounds.h"

enum { LEFT, RIGHT };

typedef struct {
    ColumnList columns;
    ExprList keys;
    Expr *may_match; // what the condition asks of this side alone
    bool is_preserved;
    ptrdiff_t time;
    // Where a row's expiry is, among its columns and then its keys; and when it is evicted.
    TimeBound expiry;
    StateStore *store;
} Side;

typedef struct {
    Stateful stateful;
    const Plan *plan;
    ExprList conjuncts;
    Side sides[2];
} Join;

// One side's part in a batch.
typedef struct {
    Side *side;
    Batch fresh; // the new rows that may match: their columns, then their keys
    const View *keys;
    LIST(StateEntry *) recalled;
    Batch rows; // those of `recalled`, then the new ones
    bool *is_matched;
    Batch unmatched; // to be given with NULLs
} Turn;

// ---- Gathering

static Status read_fresh(Join *self, const MicroBatch *batch, Plan *input, Turn *turn) {
    Ctx *ctx = batch->ctx;
    const Side *side = turn->side;
    ExprList values = exprs_of_columns(ctx, side->columns);
    ColumnList output = list_clone(ctx->arena, side->columns);
    IndexList keys = {0};
    for (size_t i = 0; i <= side->keys.count; i++) {
        Expr *value = i < side->keys.count ? side->keys.items[i] : side->may_match;
        list_push(ctx->arena, &keys, values.count);
        list_push(ctx->arena, &values, value);
        list_push(ctx->arena, &output, column_new("key", value->type, true));
    }
    Batch rows;
    TRY(batch_collect(batch, plan_project(ctx, input, values, output), &rows));
    const uint8_t *may_match =
        vector_true_flags(ctx->arena, rows.columns[keys.items[--keys.count]]);
    Selection on_time = rows_on_time(ctx, &self->stateful, &rows, side->time);
    uint32_t *hopeful = selection_buffer(ctx->arena, on_time.count);
    uint32_t *hopeless = selection_buffer(ctx->arena, on_time.count);
    size_t count = 0;
    for (size_t i = 0; i < on_time.count; i++) {
        hopeful[count] = hopeless[i - count] = on_time.rows[i];
        count += may_match[on_time.rows[i]];
    }
    turn->unmatched = rows_new(ctx, side->columns);
    if (side->is_preserved)
        rows_append(ctx, &turn->unmatched, &rows, hopeless, on_time.count - count);
    turn->fresh = batch_take(ctx->arena, &rows, hopeful, count);
    turn->keys = rows_keys(ctx, &turn->fresh, keys);
    return OK;
}

static bool entry_is_matched(const StateEntry *entry) {
    return entry->value_size > 0 && entry_value(entry).data[0];
}

static Status append_entry(Ctx *ctx, Batch *rows, const StateEntry *entry) {
    Str value = entry_value(entry);
    return rows_append_saved(ctx, rows, str_slice(value, MIN(value.length, 1), value.length));
}

// Brings back the stored rows that have the key of one of the other side's new rows.
static Status recall(Ctx *ctx, Turn *turn, const Turn *other) {
    Map seen = {ctx->arena};
    turn->rows = rows_new(ctx, turn->side->columns);
    for (size_t row = 0; row < other->fresh.count; row++) {
        StateEntry *entry = state_find(turn->side->store, view_str(&other->keys[row]));
        void **first = entry ? map_slot_id(&seen, (uintptr_t)entry) : NULL;
        if (!first || *first)
            continue;
        for (*first = entry; entry; entry = state_find_next(entry)) {
            list_push(ctx->arena, &turn->recalled, entry);
            TRY(append_entry(ctx, &turn->rows, entry));
        }
    }
    rows_append(ctx, &turn->rows, &turn->fresh, NULL, turn->fresh.count);
    turn->is_matched = NEW_ARRAY(ctx->arena, bool, turn->rows.count);
    return OK;
}

// ---- Matching

// Some of the turn's rows, with their numbers as a last column.
static Plan *numbered_rows(Ctx *ctx, const Turn *turn, size_t start, size_t end, Column number) {
    ColumnList columns = list_clone(ctx->arena, turn->side->columns);
    Batch rows = batch_new(ctx->arena, columns.count + 1, end - start, NULL);
    for (size_t i = 0; i < columns.count; i++)
        rows.columns[i] = vector_slice(ctx->arena, turn->rows.columns[i], start, rows.count);
    rows.columns[columns.count] = vector_wrap(
        ctx->arena, &type_int, selection_range(ctx->arena, start, rows.count), rows.count);
    list_push(ctx->arena, &columns, number);
    return rows_plan(ctx, columns, rows);
}

// Gives the numbers of the left and the right row of each new pair.
static Status find_pairs(const Join *self, const MicroBatch *batch, const Turn *turns, Batch *out) {
    Ctx *ctx = batch->ctx;
    ColumnList numbers = LIST_OF(ctx->arena, ColumnList, column_new("left", &type_int, false),
                                 column_new("right", &type_int, false));
    size_t old_left = turns[LEFT].recalled.count, all_left = turns[LEFT].rows.count;
    size_t old_right = turns[RIGHT].recalled.count, all_right = turns[RIGHT].rows.count;
    const size_t parts[][4] = {{old_left, all_left, 0, all_right},
                               {0, old_left, old_right, all_right}};
    *out = rows_new(ctx, numbers);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const size_t *part = parts[i];
        if (part[0] == part[1] || part[2] == part[3])
            continue;
        Plan *join =
            plan_join(ctx, JOIN_INNER,
                      numbered_rows(ctx, &turns[LEFT], part[0], part[1], numbers.items[LEFT]),
                      numbered_rows(ctx, &turns[RIGHT], part[2], part[3], numbers.items[RIGHT]),
                      self->conjuncts);
        Batch pairs;
        TRY(batch_collect(batch, plan_keep_columns(ctx, join, numbers), &pairs));
        rows_append(ctx, out, &pairs, NULL, pairs.count);
    }
    return OK;
}

// ---- Remembering

static Status mark_recalled(Ctx *ctx, const Turn *turn, bool forgets_matched) {
    Text value = {ctx->arena};
    for (size_t row = 0; row < turn->recalled.count; row++) {
        StateEntry *entry = turn->recalled.items[row];
        if (!turn->is_matched[row] || entry_is_matched(entry))
            continue;
        state_remove(turn->side->store, entry);
        if (forgets_matched)
            continue;
        value.length = 0;
        text_append(&value, entry_value(entry));
        value.data[0] = 1;
        TRY(state_add(ctx, turn->side->store, entry_key(entry), text_str(&value), entry->expiry));
    }
    return OK;
}

static Status remember(Ctx *ctx, Join *self, const Turn *turn, bool forgets_matched) {
    const Side *side = turn->side;
    if (side->is_preserved || forgets_matched)
        TRY(mark_recalled(ctx, turn, forgets_matched));
    Text value = {ctx->arena};
    for (size_t i = 0, row = turn->recalled.count; i < turn->fresh.count; i++, row++) {
        if (forgets_matched && turn->is_matched[row])
            continue;
        value.length = 0;
        text_push(&value, turn->is_matched[row]);
        row_save(&value, &turn->rows, row);
        ptrdiff_t time = side->expiry.column;
        TRY(state_add(ctx, side->store, view_str(&turn->keys[i]), text_str(&value),
                      time < 0 ? NEVER : event_time_at(turn->fresh.columns[time], i)));
        self->stateful.counts.updated++;
    }
    return OK;
}

static Status evict(Ctx *ctx, Join *self, Turn *turn) {
    const Side *side = turn->side;
    int64_t by;
    if (side->expiry.column < 0 ||
        __builtin_add_overflow(self->stateful.evicts_by, side->expiry.offset * 1000, &by))
        return OK;
    for (StateEntry *entry; (entry = state_first_to_expire(side->store, by));) {
        state_remove(side->store, entry);
        self->stateful.counts.removed++;
        if (side->is_preserved && !entry_is_matched(entry))
            TRY(append_entry(ctx, &turn->unmatched, entry));
    }
    return OK;
}

// ---- A batch

static void append_nulls(Ctx *ctx, Batch *rows, size_t count) {
    for (size_t i = 0; i < rows->width; i++)
        for (size_t row = 0; row < count; row++)
            vector_append_null(ctx->arena, (Vector *)rows->columns[i]);
    rows->count += count;
}

// The pairs, the left rows with no match, and the right ones.
static Batch joined_rows(Ctx *ctx, const Join *self, const Turn *turns, const Batch *pairs) {
    Batch all = rows_new(ctx, self->plan->output);
    size_t left_width = self->sides[LEFT].columns.count;
    Batch parts[] = {{0, left_width, all.columns},
                     {0, all.width - left_width, all.columns + left_width}};
    for (size_t i = LEFT; i <= RIGHT; i++)
        rows_append(ctx, &parts[i], &turns[i].rows, pairs->columns[i]->data, pairs->count);
    for (size_t i = LEFT; i <= RIGHT; i++) {
        rows_append(ctx, &parts[i], &turns[i].unmatched, NULL, turns[i].unmatched.count);
        append_nulls(ctx, &parts[!i], turns[i].unmatched.count);
    }
    all.count = parts[LEFT].count;
    return all;
}

static Batch matched_rows(Ctx *ctx, const Turn *turn) {
    Selection matched = selection_of_flags(ctx->arena, (Selection){NULL, turn->rows.count},
                                           (const uint8_t *)turn->is_matched);
    Batch rows = rows_new(ctx, turn->side->columns);
    rows_append(ctx, &rows, &turn->rows, matched.rows, matched.count);
    return rows;
}

static Status run_join(Stateful *stateful, const MicroBatch *batch, PlanList inputs, Plan **out) {
    Join *self = (Join *)stateful;
    Ctx *ctx = batch->ctx;
    bool is_semi = self->plan->join.kind == JOIN_SEMI;
    Turn turns[] = {{&self->sides[LEFT]}, {&self->sides[RIGHT]}};
    for (size_t i = LEFT; i <= RIGHT; i++)
        TRY(read_fresh(self, batch, inputs.items[i], &turns[i]));
    for (size_t i = LEFT; i <= RIGHT; i++)
        TRY(recall(ctx, &turns[i], &turns[!i]));
    Batch pairs;
    TRY(find_pairs(self, batch, turns, &pairs));
    for (size_t i = LEFT; i <= RIGHT; i++) {
        const uint32_t *rows = pairs.columns[i]->data;
        for (size_t pair = 0; pair < pairs.count; pair++)
            turns[i].is_matched[rows[pair]] = true;
        TRY(remember(ctx, self, &turns[i], is_semi && i == LEFT));
        TRY(evict(ctx, self, &turns[i]));
    }
    *out = rows_plan(ctx, self->plan->output,
                     is_semi ? matched_rows(ctx, &turns[LEFT])
                             : joined_rows(ctx, self, turns, &pairs));
    return OK;
}

// ---- Planning

static bool reads_side(const Expr *expr, const Side *side) {
    return expr_reads_only(expr, side->columns) && expr_reads_any(expr, side->columns);
}

static Status add_key(Ctx *ctx, Join *self, const Expr *test) {
    Role role = expr_role(test);
    if (role != ROLE_EQUAL && role != ROLE_NULL_SAFE_EQUAL)
        return OK;
    size_t left = !reads_side(expr_input(test, 0), &self->sides[LEFT]);
    ExprList pair = LIST_OF(ctx->arena, ExprList, expr_input(test, left), expr_input(test, !left));
    if (!reads_side(pair.items[LEFT], &self->sides[LEFT]) ||
        !reads_side(pair.items[RIGHT], &self->sides[RIGHT]))
        return OK;
    TRY(bind_common_type(ctx, "=", pair));
    for (size_t i = LEFT; i <= RIGHT; i++)
        list_push(ctx->arena, &self->sides[i].keys, pair.items[i]);
    return OK;
}

static Expr *own_tests(Ctx *ctx, ExprList conjuncts, const Side *side) {
    ExprList tests = {0};
    FOR_EACH (conjunct, conjuncts)
        if (expr_is_deterministic(*conjunct) && expr_reads_only(*conjunct, side->columns))
            list_push(ctx->arena, &tests, *conjunct);
    return expr_and(ctx, tests);
}

static ptrdiff_t find_timed_key(const Join *self, EventTimeList times) {
    for (size_t i = LEFT; i <= RIGHT; i++)
        FOR_EACH (key, self->sides[i].keys)
            if ((*key)->kind == EXPR_COLUMN && event_time_of(times, (*key)->column))
                return key - self->sides[i].keys.items;
    return -1;
}

static Status plan_eviction(Ctx *ctx, Join *self, EventTimeList times) {
    JoinKind kind = self->plan->join.kind;
    ptrdiff_t key = find_timed_key(self, times);
    for (size_t i = LEFT; i <= RIGHT; i++) {
        Side *side = &self->sides[i];
        side->expiry = key >= 0 ? (TimeBound){(ptrdiff_t)side->columns.count + key}
                                : find_time_bound(ctx, self->conjuncts, side->columns, times);
        if (side->expiry.column < 0 && kind != JOIN_INNER && i == (kind == JOIN_RIGHT))
            return raise_not_streamable(
                ctx,
                "Stream-stream %s join between two streaming DataFrame/Datasets is not "
                "supported without a watermark in the join keys, or a watermark on the nullable "
                "side and an appropriate range condition.",
                kind == JOIN_SEMI   ? "LeftSemi"
                : kind == JOIN_FULL ? "FullOuter"
                : kind == JOIN_LEFT ? "LeftOuter"
                                    : "RightOuter");
        if (key < 0 && side->time < 0)
            side->expiry.column = -1;
        if (side->expiry.column >= 0) {
            self->stateful.waking = WAKES_BY_WATERMARK;
            self->stateful.lag = MAX(self->stateful.lag, -side->expiry.offset);
        }
    }
    return OK;
}

Status join_operator(Ctx *ctx, const Plan *join, EventTimeList times, Stateful **out) {
    Join *self = NEW(ctx->arena, Join, {"symmetricHashJoin", .run = run_join}, join);
    JoinKind kind = join->join.kind;
    FOR_EACH (conjunct, join->exprs)
        expr_split_conjuncts(ctx->arena, *conjunct, &self->conjuncts);
    for (size_t i = LEFT; i <= RIGHT; i++) {
        Side *side = &self->sides[i];
        *side = (Side){join->inputs.items[i]->output, .store = state_new(ctx),
                       .is_preserved = i == LEFT ? join_pads_right(kind) : join_pads_left(kind)};
        list_push(ctx->arena, &self->stateful.stores, side->store);
        TRY(find_event_time(ctx, side->columns, times, &side->time));
        side->may_match = own_tests(ctx, self->conjuncts, side);
    }
    FOR_EACH (conjunct, self->conjuncts)
        TRY(add_key(ctx, self, *conjunct));
    ColumnList keys = {0};
    FOR_EACH (key, self->sides[LEFT].keys)
        list_push(ctx->arena, &keys, column_for(*key));
    if (keys.count == 0)
        return raise_not_streamable(
            ctx, "Stream-stream join without equality predicate is not supported.");
    TRY(check_state_keys(ctx, keys));
    self->stateful.key_types = columns_signature(ctx, keys);
    self->stateful.value_types =
        arena_printf(ctx->arena, "%s %s join %s", columns_signature(ctx, self->sides[LEFT].columns),
                     join_kind_name(kind), columns_signature(ctx, self->sides[RIGHT].columns));
    *out = &self->stateful;
    return plan_eviction(ctx, self, times);
}
