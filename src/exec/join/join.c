// Runs a join: builds, probes, and then emits the build rows that were waiting on their matches.
#include "exec/join/state.h"
#include "exec/keys.h"
#include "exec/spill/paged.h"
#include "plan/print.h"

static void Join_cleanup(Join *join) {
    JoinIndex_cleanup(&join->index);
    Table_cleanup(&join->table);
    buffer_free(&join->match_memory);
}

static JoinColumnList locate_columns(Arena *arena, const Join *join, ColumnList columns) {
    JoinColumnList located = {0};
    FOR_EACH (column, columns) {
        ptrdiff_t probe = column_find(join_probe_side(join)->output, column->id);
        ptrdiff_t build = probe < 0 ? column_find(join_build_side(join)->output, column->id) : -1;
        list_push(arena, &located,
                  probe >= 0   ? (JoinColumn){FROM_PROBE, (size_t)probe}
                  : build >= 0 ? (JoinColumn){FROM_BUILD, (size_t)build}
                               : (JoinColumn){FROM_MARK});
    }
    return located;
}

static Join join_new(Arena *arena, Operator *self) {
    Join join = {self, self->details};
    ExprList keys = {0};
    FOR_EACH (key, join.plan->keys)
        list_push(arena, &keys, key->build);
    join.build_keys = sort_keys_locate(arena, keys, join_build_side(&join)->output);
    FOR_EACH (conjunct, join.plan->residual)
        expr_collect_columns(arena, *conjunct, &join.paired);
    if (join.plan->comparison)
        expr_collect_columns(arena, join.plan->comparison, &join.paired);
    join.output = locate_columns(arena, &join, self->output);
    join.paired_from = locate_columns(arena, &join, join.paired);
    return join;
}

static bool has_null(const Vector *vector) {
    for (size_t base = 0; vector->validity && base < vector->count; base += 64)
        if (~vector->validity[base / 64] & bitmap_word_mask(base, vector->count))
            return true;
    return false;
}

// Without the table's row of NULLs, a key that has no other needs no validity.
static const Vector *build_key(Join *join, size_t position) {
    Arena *arena = join->table.arena;
    const Vector *column = join->table.columns[position];
    Vector *key =
        vector_retype(arena, vector_slice(arena, column, 0, join->table.count), column->type);
    if (has_null(key))
        join->has_null_key = true;
    else
        key->validity = NULL;
    return key_normalize(arena, key);
}

static Status join_build(Job *job, Join *join, MemoryPool *pool, Store *store) {
    USING_POOL(job, pool);
    TIMED(&join->self->metrics);
    Task task = job_task(job, NULL);
    Arena *arena = task.ctx->arena;
    ColumnList input = join_build_side(join)->output;
    SortKeys located = join->build_keys;
    bool is_padded = join->plan->keeps_probe_rows && join_outputs_right(join->plan->kind);
    TRY(table_from_store(job, store, stored_types(arena, input, located.extras), is_padded,
                         &join->table));
    for (size_t i = 0; i < input.count; i++)
        join->table.columns[i]->identity = vector_new_identity();
    if (join->plan->keeps_build_rows ||
        (join->plan->kind == JOIN_SEMI && join->plan->build_input == 0)) {
        TRY(buffer_reserve(task.ctx, &join->match_memory, join->table.count, 0));
        join->matches = memset(join->match_memory.data, MATCH_NONE, join->table.count);
    }
    const Vector **keys = NEW_ARRAY(arena, const Vector *, located.width);
    for (size_t i = 0; i < located.width; i++)
        keys[i] = build_key(join, located.positions[i]);
    return join_index_build(&task, join->plan, keys, join->table.count, &join->index);
}

const Vector *join_marks(Arena *arena, const uint8_t *matches, size_t count) {
    Vector *marks = vector_new(arena, &type_boolean, count);
    for (size_t i = 0; i < count; i++) {
        ((uint8_t *)marks->data)[i] = matches[i] == MATCH_FOUND;
        if (matches[i] == MATCH_UNKNOWN)
            vector_set_null(arena, marks, i);
    }
    return marks;
}

Selection join_select_rows(Arena *arena, JoinKind kind, const uint8_t *matches, size_t count) {
    Selection all = {NULL, count};
    if (kind == JOIN_MARK)
        return all;
    uint8_t *flags = RAW_ARRAY(arena, uint8_t, count),
            wanted = kind == JOIN_SEMI ? MATCH_FOUND : MATCH_NONE;
    for (size_t i = 0; i < count; i++)
        flags[i] = matches[i] == wanted;
    return selection_of_flags(arena, all, flags);
}

// The build rows pass through this with their matches as a last column.
static Status select_build_rows(Task *task, const Batch *in, Batch *out) {
    const Join *join = task->shared;
    Arena *scratch = task->scratch;
    const uint8_t *matches = in->columns[in->width - 1]->data;
    Selection rows = join_select_rows(scratch, join->plan->kind, matches, in->count);
    *out = batch_new(scratch, join->output.count, rows.count, in);
    for (size_t i = 0; i < out->width; i++) {
        JoinColumn from = join->output.items[i];
        const Type *type = join->self->output.items[i].type;
        out->columns[i] = from.side == FROM_BUILD
                              ? vector_select(scratch, in->columns[from.position], rows)
                          : from.side == FROM_MARK
                              ? join_marks(scratch, matches, in->count)
                              : vector_repeat(scratch, literal_null(scratch, type), 0, rows.count);
    }
    return OK;
}

static Status emit_build_rows(Job *job, Join *join, Stage *into) {
    static const TransformOps ops = {.push = select_build_rows};
    const Table *table = &join->table;
    Batch rows = batch_new(table->arena, table->width + 1, table->count, NULL);
    for (size_t i = 0; i < table->width; i++)
        rows.columns[i] = table->columns[i];
    rows.columns[table->width] =
        vector_wrap(table->arena, &type_tinyint, join->match_memory.data, table->count);
    AUTO(Stage)
    stage = stage_of_transform(job, (Transform){&ops, join}, into, &join->self->metrics);
    return batches_run(job, (BatchList){&rows, 1}, NULL, &stage);
}

Status join_piece(Job *job, const Join *whole, MemoryPool *pool, Store *build, const Store *probe,
                  Stage *into) {
    if (build->row_count == 0 && !whole->plan->keeps_probe_rows)
        return OK;
    AUTO(Join) join = *whole;
    Operator *self = join.self;
    TRY(join_build(job, &join, pool, build));
    AUTO(Stage)
    stage = operator_stage(job, self, (Transform){&join_probe_ops, &join}, into);
    stage.in_order = probe && self->properties.serial;
    TRY(probe ? store_run(job, probe, NULL, &stage)
              : operator_run(job, join_probe_side(&join), &stage));
    return join.matches ? emit_build_rows(job, &join, into) : OK;
}

static Status join_run(Job *job, Operator *self, Stage *into) {
    Join join = join_new(job_context(job)->arena, self);
    AUTO(Store) build = store_new_spilling(job, &self->metrics);
    TRY(store_fill(job, self, join_build_side(&join), join.build_keys.extras, &build));
    join.has_build_rows = build.row_count > 0;
    return join_in_pieces(job, &join, &build, into);
}

static void join_derive(Operator *self) {
    const JoinPlan *join = self->details;
    self->properties = self->inputs.items[1 - join->build_input]->properties;
    self->properties.ordering = (ExprList){0};
    self->properties.serial &= join->build_input == 1 && !join->keeps_build_rows;
    self->properties.emits_at_end = join->build_input == 0 && !join_outputs_right(join->kind);
}

static void join_describe(Ctx *ctx, Text *out, const Operator *self) {
    const JoinPlan *join = self->details;
    text_printf(out, "%s, %s, build %s [", join_kind_name(join->kind),
                join->keys.count > 0 ? "hash" : "nested loop",
                join->build_input == 0 ? "left" : "right");
    expr_print_list(ctx, out, self->exprs);
    text_add(out, join->null_aware ? "] null-aware" : "]");
}

const OperatorKind operator_join = {"Join", join_run, join_derive, join_describe};
