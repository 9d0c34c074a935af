// Running DELETE, UPDATE and MERGE.
//
// The query runs once, and gives the place of each row that goes and the values of each that comes.
// The places become a set for each file. What stays of a file is then just a scan that skips those
// rows, and what went is a scan that skips all the others, so no join runs twice.
#include "analyzer/lake_rows.h"
#include "eval/bind.h"
#include "session/commands/lake/lake.h"
#include "spec/merge.h"

enum { ACTION_COUNT = MERGE_INSERT + 1 };
enum { SMALL_REWRITE_BYTES = 32 << 20 }; // makes one file, however many there were

typedef struct {
    RowSet by_action[MERGE_INSERT]; // without bits until a row of the file is met
} Marks;

typedef struct {
    Command *command;
    Ctx *ctx;
    const LakeTable *table;
    const Plan *merge;
    Marks *marks; // for each file
    int64_t counts[ACTION_COUNT];
    KeptRows *rows;         // the query's, if some are new
    LakeFileList rewritten; // with the rows that go as `skipped`
    bool cuts_files;        // so that the files that go do not tell which rows did
    LakeChange *change;
} Changes;

static Plan *columns_from(Ctx *ctx, Plan *plan, size_t first, size_t count) {
    return plan_keep_columns(
        ctx, plan,
        list_clone(ctx->arena, ((ColumnList){plan->output.items + first, count, count})));
}

// ---- Marking the rows that go

// One DELETE without a condition means the same however often a row is matched.
static bool allows_many_matches(const Plan *merge) {
    const Expr *const *condition = (const Expr *const *)merge->exprs.items + 1;
    FOR_EACH (clause, merge->merge->clauses) {
        if (clause->when == WHEN_MATCHED)
            return clause->action == MERGE_DELETE && (*condition)->kind == EXPR_LITERAL;
        condition += 1 + (clause->action == MERGE_DELETE ? 0 : merge->merge->schema->fields.count);
    }
    return true;
}

static Status start_marks(Changes *changes, size_t file) {
    int64_t size;
    TRY(lake_count_rows(changes->ctx, changes->table, &changes->table->files.items[file], &size));
    for (size_t i = 0; i < MERGE_INSERT; i++)
        TRY(row_set_new(changes->ctx, (size_t)size, &changes->marks[file].by_action[i]));
    return OK;
}

// The set for MERGE_KEEP has every row that was met.
static Status mark_batch(Changes *changes, Arena *scratch, const Batch *batch, bool allows_many) {
    const int8_t *actions = vector_flatten(scratch, batch->columns[MERGE_ACTION])->data;
    const int32_t *files = vector_flatten(scratch, batch->columns[MERGE_FILE])->data;
    const int64_t *rows = vector_flatten(scratch, batch->columns[MERGE_ROW])->data;
    for (size_t i = 0; i < batch->count; i++) {
        MergeAction action = (MergeAction)actions[i];
        if (action != MERGE_INSERT) {
            RowSet *sets = changes->marks[files[i]].by_action;
            if (!sets->bits)
                TRY(start_marks(changes, (size_t)files[i]));
            if (bitmap_get(sets[MERGE_KEEP].bits, (size_t)rows[i])) {
                if (allows_many)
                    continue;
                return raise_error(
                    changes->ctx, changes->table->format->many_matches,
                    "Several rows of the source match one row of the target, so the result of "
                    "MERGE would be ambiguous. Remove the duplicates from the source.");
            }
            bitmap_set(sets[MERGE_KEEP].bits, (size_t)rows[i]);
            bitmap_set(sets[action].bits, (size_t)rows[i]);
        }
        changes->counts[action]++;
    }
    return OK;
}

static Status mark_rows(Changes *changes, Plan *plan) {
    Ctx *ctx = changes->ctx;
    Arena *scratch = arena_create_owned(ctx->pool, ctx->arena);
    bool allows_many = allows_many_matches(changes->merge);
    changes->marks = NEW_ARRAY(ctx->arena, Marks, changes->table->files.count);
    AUTO(Statement)
    statement = {.stage = STAGE_ANALYZED, .plan = columns_from(ctx, plan, 0, MERGE_FIRST_VALUE)};
    TRY(statement_advance(changes->command->query, &statement, STAGE_RUNNING));
    for (;;) {
        Batch batch;
        TRY(statement_next(&statement, &batch));
        if (batch.count == 0)
            return OK;
        arena_reset(scratch);
        TRY(mark_batch(changes, scratch, &batch, allows_many));
    }
}

static Status sort_files(Changes *changes) {
    Ctx *ctx = changes->ctx;
    const LakeTable *table = changes->table;
    for (size_t i = 0; i < table->files.count; i++) {
        const RowSet *sets = changes->marks[i].by_action;
        if (row_set_count(sets[MERGE_DELETE]) + row_set_count(sets[MERGE_UPDATE]) == 0)
            continue;
        LakeFile file = table->files.items[i];
        RowSet *gone = NEW_ARRAY(ctx->arena, RowSet, 1);
        TRY(lake_skipped_rows(ctx, table, &file, gone));
        row_set_add_all(*gone, sets[MERGE_DELETE]);
        row_set_add_all(*gone, sets[MERGE_UPDATE]);
        bool has_rest = row_set_count(*gone) < gone->size,
             is_trimmed = has_rest && table->marks_deletions;
        changes->cuts_files |= has_rest;
        if (!is_trimmed)
            list_push(ctx->arena, &changes->change->removed, file);
        file.skipped = gone;
        if (has_rest)
            list_push(ctx->arena, is_trimmed ? &changes->change->trimmed : &changes->rewritten,
                      file);
    }
    return OK;
}

// ---- The rows to write

static Plan *union_of(Ctx *ctx, PlanList parts) {
    if (parts.count == 1)
        return parts.items[0];
    return plan_union(ctx, parts, columns_of_schema(ctx, plan_schema(ctx, parts.items[0])));
}

static Status new_rows(const Changes *changes, const char *comparison, MergeAction action,
                       Plan **out) {
    Ctx *ctx = changes->ctx;
    Plan *all = kept_rows_plan(ctx, changes->rows, "changes");
    Expr *test;
    TRY(bind_call(ctx, comparison,
                  LIST_OF(ctx->arena, ExprList, expr_column(ctx, all->output.items[MERGE_ACTION]),
                          expr_integer(ctx, &type_tinyint, action)),
                  &test));
    *out = columns_from(ctx, plan_filter(ctx, all, LIST_OF(ctx->arena, ExprList, test)),
                        MERGE_FIRST_VALUE, all->output.count - MERGE_FIRST_VALUE);
    return OK;
}

// It uses the marks up.
static Status old_rows(const Changes *changes, MergeAction action, Plan **out) {
    LakeFileList files = {0};
    for (size_t i = 0; i < changes->table->files.count; i++) {
        LakeFile file = changes->table->files.items[i];
        file.skipped = &changes->marks[i].by_action[action];
        if (row_set_count(*file.skipped) == 0)
            continue;
        row_set_invert(*file.skipped);
        list_push(changes->ctx->arena, &files, file);
    }
    return lake_scan(changes->ctx, changes->table, files, out);
}

static void add_changed(Ctx *ctx, PlanList *parts, Plan *rows, const char *type) {
    ExprList values = exprs_of_columns(ctx, rows->output);
    ColumnList output = list_clone(ctx->arena, rows->output);
    list_push(ctx->arena, &values,
              expr_literal(ctx, literal_string(ctx->arena, &type_string, str_of(type))));
    list_push(ctx->arena, &output, column_new(CHANGE_TYPE_COLUMN, &type_string, false));
    list_push(ctx->arena, parts, plan_project(ctx, rows, values, output));
}

static bool needs_change_data(const Changes *changes) {
    return changes->table->records_changes &&
           (changes->cuts_files || changes->counts[MERGE_UPDATE] > 0);
}

// `inserted` may be NULL.
static Status write_change_data(const Changes *changes, Plan *inserted) {
    Ctx *ctx = changes->ctx;
    PlanList parts = {0};
    Plan *rows;
    TRY(old_rows(changes, MERGE_DELETE, &rows));
    add_changed(ctx, &parts, rows, "delete");
    if (changes->counts[MERGE_UPDATE] > 0) {
        TRY(old_rows(changes, MERGE_UPDATE, &rows));
        add_changed(ctx, &parts, rows, "update_preimage");
        TRY(new_rows(changes, "=", MERGE_UPDATE, &rows));
        add_changed(ctx, &parts, rows, "update_postimage");
    }
    if (inserted)
        add_changed(ctx, &parts, inserted, "insert");
    int64_t count = changes->counts[MERGE_DELETE] + changes->counts[MERGE_UPDATE] +
                    changes->counts[MERGE_INSERT];
    FileWrite write = {.is_change_data = true,
                       .joins_partitions = count < SMALL_REWRITE_BYTES / 32};
    return lake_write_files(changes->command, changes->table, union_of(ctx, parts), write,
                            &changes->change->change_data);
}

static Status write_data(const Changes *changes) {
    Ctx *ctx = changes->ctx;
    PlanList parts = {0};
    Plan *rows;
    if (changes->rewritten.count > 0) {
        TRY(lake_scan(ctx, changes->table, changes->rewritten, &rows));
        list_push(ctx->arena, &parts, rows);
    }
    int64_t count = changes->counts[MERGE_UPDATE] + changes->counts[MERGE_INSERT];
    if (count > 0) {
        TRY(new_rows(changes, ">=", MERGE_UPDATE, &rows));
        list_push(ctx->arena, &parts, rows);
    }
    int64_t guessed_bytes =
        count * (int64_t)(sizeof(int64_t) * changes->table->schema->fields.count);
    FileWrite write = {.joins_partitions = totals_of_listed(changes->rewritten).bytes <
                                           SMALL_REWRITE_BYTES - guessed_bytes};
    return parts.count == 0
               ? OK
               : lake_write_files(changes->command, changes->table, union_of(ctx, parts), write,
                                  &changes->change->added);
}

// ---- Finding the changes

// A row of the table matters if it meets those parts of the condition that are about it alone.
static Status find_read_rows(Changes *changes, Plan **plan, Plan *scan) {
    Ctx *ctx = changes->ctx;
    LakeFilter *read = NEW(ctx->arena, LakeFilter, scan->scan.columns);
    ExprList conjuncts = {0};
    changes->change->read = read;
    FOR_EACH (clause, changes->merge->merge->clauses)
        if (clause->when == WHEN_NOT_MATCHED_BY_SOURCE)
            return OK;
    size_t scans;
    TRY(count_scans_of(ctx, plan, changes->table, &scans));
    expr_split_conjuncts(ctx->arena, changes->merge->exprs.items[0], &conjuncts);
    FOR_EACH (conjunct, conjuncts)
        if (scans == 1 && expr_is_deterministic(*conjunct) &&
            expr_reads_only(*conjunct, read->columns))
            list_push(ctx->arena, &read->conjuncts, *conjunct);
    return OK;
}

static Status analyze_changes(Changes *changes, const Spec *spec, Plan **out) {
    Ctx *ctx = changes->ctx;
    TRY(analyze_relation(ctx, &changes->command->query->environment, spec, out));
    const Plan *merge = *out;
    while (merge->kind != PLAN_MERGE) // under the definitions of its CTEs
        merge = merge->inputs.items[merge->inputs.count - 1];
    Plan *scan = plan_input(merge);
    while (scan->kind != PLAN_SCAN)
        scan = plan_input(scan);
    const LakeTable *table = changes->table = source_lake(scan->scan.source);
    changes->merge = merge;
    if (merge->merge->schema != table->schema) {
        LakeTable *evolved;
        TRY(table->format->evolve(ctx, table, merge->merge->schema, &evolved));
        changes->table = evolved;
    }
    return find_read_rows(changes, out, scan);
}

static Status find_changes(Changes *changes, Plan *plan) {
    bool has_new_rows = false;
    FOR_EACH (clause, changes->merge->merge->clauses)
        has_new_rows |= clause->action != MERGE_DELETE;
    if (has_new_rows) {
        TRY(query_keep_rows(changes->command->query, plan, false, &changes->rows));
        plan = kept_rows_plan(changes->ctx, changes->rows, "changes");
    }
    TRY(mark_rows(changes, plan));
    return sort_files(changes);
}

// ---- What is told of them

static void add_count(Command *command, const char *name, int64_t count) {
    vector_append_integer(command->ctx->arena,
                          command_add_column(command, name, &type_bigint, true), count);
}

static void report(const Changes *changes) {
    Ctx *ctx = changes->ctx;
    LakeChange *change = changes->change;
    bool is_merge = change->operation == LAKE_MERGE;
    int64_t deleted = changes->counts[MERGE_DELETE], updated = changes->counts[MERGE_UPDATE],
            inserted = changes->counts[MERGE_INSERT];
    FileTotals added = totals_of_written(change->added),
               removed = totals_of_listed(change->removed);
    const struct {
        const char *plain, *of_merge; // either may be NULL
        int64_t value;
    } metrics[] = {
        {change->operation == LAKE_DELETE ? "numDeletedRows" : NULL, "numTargetRowsDeleted",
         deleted},
        {change->operation == LAKE_UPDATE ? "numUpdatedRows" : NULL, "numTargetRowsUpdated",
         updated},
        {NULL, "numTargetRowsInserted", inserted},
        {NULL, "numOutputRows", added.rows},
        {"numCopiedRows", "numTargetRowsCopied", added.rows - updated - inserted},
        {"numAddedFiles", "numTargetFilesAdded", added.files},
        {"numAddedBytes", "numTargetBytesAdded", added.bytes},
        {"numRemovedFiles", "numTargetFilesRemoved", removed.files},
        {"numRemovedBytes", "numTargetBytesRemoved", removed.bytes},
        {"numAddedChangeFiles", "numTargetChangeFilesAdded", (int64_t)change->change_data.count},
        {"numDeletionVectorsAdded", "numTargetDeletionVectorsAdded",
         (int64_t)change->trimmed.count},
        {"executionTimeMs", "executionTimeMs",
         (clock_epoch_microseconds() - ctx->started_at) / 1000},
    };
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (is_merge || metrics[i].plain)
            add_metric(ctx, change, is_merge ? metrics[i].of_merge : metrics[i].plain,
                       metrics[i].value);
    if (!changes->table->format->counts_rows)
        return;
    add_count(changes->command, "num_affected_rows", deleted + updated + inserted);
    if (is_merge) {
        add_count(changes->command, "num_updated_rows", updated);
        add_count(changes->command, "num_deleted_rows", deleted);
        add_count(changes->command, "num_inserted_rows", inserted);
    }
}

static void describe(const Changes *changes) {
    Ctx *ctx = changes->ctx;
    const Plan *merge = changes->merge;
    LakeChange *change = changes->change;
    bool deletes = merge->merge->clauses.items[0].action == MERGE_DELETE;
    change->operation = merge->inputs.count > 1 ? LAKE_MERGE : deletes ? LAKE_DELETE : LAKE_UPDATE;
    change->label = merge->inputs.count > 1 ? "MERGE" : deletes ? "DELETE" : "UPDATE";
    NameList predicate = LIST_OF(ctx->arena, NameList, merge->exprs.items[0]->label);
    list_push(ctx->arena, &change->parameters,
              (Setting){"predicate", json_of_names(ctx, predicate)});
}

// ---- Entry points

Status command_change_rows(Command *command) {
    Ctx *ctx = command->ctx;
    Changes changes = {command, ctx, .change = &(LakeChange){.records_progress = true}};
    Plan *plan, *inserted = NULL;
    bool is_applied = false;
    TRY(analyze_changes(&changes, spec_input(command->spec), &plan));
    describe(&changes);
    if (changes.table->format->has_applied)
        TRY(changes.table->format->has_applied(ctx, changes.table, (SettingList){0}, &is_applied));
    if (!is_applied) {
        TRY(find_changes(&changes, plan));
        TRY(write_data(&changes));
    }
    if (changes.counts[MERGE_INSERT] > 0)
        TRY(new_rows(&changes, "=", MERGE_INSERT, &inserted));
    if (needs_change_data(&changes))
        TRY(write_change_data(&changes, inserted));
    report(&changes);
    return is_applied ? OK : lake_commit(command, changes.table, changes.change);
}

Status lake_replace_rows(Command *command, const LakeTable *table, SpecExpr *condition, Plan *rows,
                         LakeChange *change) {
    Ctx *ctx = command->ctx;
    Changes changes = {command, ctx, .change = change};
    Plan *plan;
    TRY(lake_scan(ctx, table, table->files, &plan));
    Spec *deletion = spec_merge(ctx->arena, spec_plan(ctx->arena, plan), NULL, condition);
    list_push(ctx->arena, &deletion->merge->clauses, (SpecMergeClause){WHEN_MATCHED, MERGE_DELETE});
    TRY(analyze_changes(&changes, deletion, &plan));
    changes.table = table;
    TRY(find_changes(&changes, plan));
    KeptRows *kept = NULL;
    if (needs_change_data(&changes)) { // they are written twice, and must be the same both times
        TRY(query_keep_rows(command->query, rows, false, &kept));
        rows = kept_rows_plan(ctx, kept, "rows");
    }
    TRY(lake_write_files(command, table, rows,
                         (FileWrite){change->options, .must_match = condition}, &change->added));
    TRY(write_data(&changes));
    return kept ? write_change_data(&changes, kept_rows_plan(ctx, kept, "rows")) : OK;
}
