#include "sources/parquet/row_filter.h"

#include "base/thread.h"
#include "eval/evaluator.h"
#include "sources/parquet/chunk_statistics.h"
#include "sources/parquet/codes.h"
#include "sources/parquet/nulls.h"
#include "vector/gather.h"

// Working on a dictionary pays when it is tiny, or when each entry stands for this many rows. For
// keys the bar is lower, since looking a flag up is cheaper than looking the value up.
enum { SMALL_DICTIONARY = 256, ROWS_FOR_EACH_ENTRY = 4, ROWS_FOR_EACH_KEY = 1 };
// A key filter that keeps this much of a row group's first rows is not tried on the rest.
enum { KEY_TRIAL_ROWS = 4096, KEY_TRIAL_PERCENT = 85 };
// Reads between measurements: none at first, and more and more as the order settles.
enum { FIRST_MEASURED_ROUNDS = 3, LONGEST_MEASURING_PAUSE = 128 };

typedef struct {
    size_t index; // among the table's data fields
    const ParquetField *field;
    FieldReader *reader;
    bool is_output;
    // During a read.
    size_t last_step;     // the position of the last test that needs it
    const Vector *values; // for the rows that are left; NULL until needed
} ScanColumn;

// One test: a key filter, a conjunct, or all the conjuncts on one column that cannot fail.
typedef struct {
    IndexList inputs; // among the scan's columns
    ExprList conjuncts;
    Evaluator *evaluator;
    const KeyFilter *keys;
    bool can_fail; // so it stays after the conjuncts that may guard it
    // As measured when it came first: nanoseconds for a row, and the share of rows kept.
    double cost, kept_share;
    size_t measured_at;
    bool is_proven; // a key filter that passed its latest trial
    // For the current row group.
    bool is_needed;
    size_t rows_seen, rows_kept;
    uint64_t flagged_identity; // the dictionary that `flags` has a verdict for each entry of
    Buffer flags;
} Step;

struct RowFilter {
    Ctx *ctx;
    Arena *arena;
    const FileScan *scan;
    PageSource *source;
    const RowGroup *group;
    LIST(ScanColumn) columns;
    ColumnList names;   // one for each of `columns`
    IndexList output;   // among `columns`
    LIST(Step *) steps; // in the best order known; those that can fail come last
    size_t movable_count;
    size_t measurements, reads_until_measurement;
    // During a read.
    int64_t first;
    size_t count;
    Selection rows;
};

// ---- Setting up

static size_t use_column(RowFilter *filter, ColumnId id) {
    ptrdiff_t known = column_find(filter->names, id);
    if (known >= 0)
        return (size_t)known;
    size_t index = (size_t)column_find(filter->scan->columns, id);
    list_push(filter->ctx->arena, &filter->names, filter->scan->columns.items[index]);
    list_push(filter->ctx->arena, &filter->columns, (ScanColumn){.index = index});
    return filter->columns.count - 1;
}

static void free_flags(void *step) { buffer_free(&((Step *)step)->flags); }

static Step *add_step(RowFilter *filter, IndexList inputs) {
    Step *step = NEW(filter->ctx->arena, Step, .inputs = inputs);
    arena_defer(filter->ctx->arena, free_flags, step);
    list_push(filter->ctx->arena, &filter->steps, step);
    return step;
}

static void add_conjunct(RowFilter *filter, Expr *conjunct, bool can_fail) {
    Arena *arena = filter->ctx->arena;
    ColumnList read = {0};
    IndexList inputs = {0};
    expr_collect_columns(arena, conjunct, &read);
    FOR_EACH (column, read)
        list_push(arena, &inputs, use_column(filter, column->id));
    Step *step = NULL;
    FOR_EACH (other, filter->steps)
        if (!can_fail && !(*other)->keys && inputs.count == 1 && (*other)->inputs.count == 1 &&
            (*other)->inputs.items[0] == inputs.items[0])
            step = *other;
    step = step ? step : add_step(filter, inputs);
    step->can_fail = can_fail;
    list_push(arena, &step->conjuncts, conjunct);
}

Status row_filter_new(Ctx *ctx, Arena *arena, const FileScan *scan, RowFilter **out) {
    RowFilter *filter = *out = NEW(ctx->arena, RowFilter, .ctx = ctx, .arena = arena, .scan = scan);
    FOR_EACH (field, scan->output) {
        size_t column = use_column(filter, scan->columns.items[*field].id);
        filter->columns.items[column].is_output = true;
        list_push(ctx->arena, &filter->output, column);
    }
    FOR_EACH (conjunct, scan->conjuncts)
        if (!expr_can_fail(*conjunct))
            add_conjunct(filter, *conjunct, false);
    FOR_EACH (keys, scan->runtime_filters)
        add_step(filter, LIST_OF(ctx->arena, IndexList, use_column(filter, keys->column)))->keys =
            keys->filter;
    filter->movable_count = filter->steps.count;
    FOR_EACH (conjunct, scan->conjuncts)
        if (expr_can_fail(*conjunct))
            add_conjunct(filter, *conjunct, true);
    FOR_EACH (step, filter->steps) {
        ColumnList inputs = {0};
        FOR_EACH (input, (*step)->inputs)
            list_push(ctx->arena, &inputs, filter->names.items[*input]);
        if (!(*step)->keys)
            TRY(evaluator_new(ctx, arena, (*step)->conjuncts, inputs, &(*step)->evaluator));
    }
    return OK;
}

Status row_filter_open_file(RowFilter *filter, Arena *file_arena, PageSource *source) {
    filter->source = source;
    FOR_EACH (column, filter->columns)
        TRY(field_reader_new(file_arena, source, filter->scan->table, column->index, &column->field,
                             &column->reader));
    return OK;
}

static Verdict judge_step(const RowFilter *filter, const Step *step, PartStatistics *statistics) {
    if (step->keys && !step->keys->active)
        return PASSES_ALL;
    FOR_EACH (input, step->inputs) {
        const ScanColumn *column = &filter->columns.items[*input];
        if (!column->field && file_table_fill(filter->scan->table, column->index))
            return PASSES_SOME;
        statistics[*input] =
            row_group_statistics(filter->arena, filter->source->footer, filter->group,
                                 column->field, filter->names.items[*input].type);
    }
    if (step->keys)
        return statistics_overlap_keys(&statistics[step->inputs.items[0]], step->keys)
                   ? PASSES_SOME
                   : PASSES_NONE;
    return statistics_judge(&(Expr){.kind = EXPR_AND, .inputs = step->conjuncts}, filter->names,
                            statistics);
}

bool row_filter_start_group(RowFilter *filter, const RowGroup *group) {
    filter->group = group;
    PartStatistics *statistics = NEW_ARRAY(filter->arena, PartStatistics, filter->columns.count);
    FOR_EACH (step, filter->steps) {
        Verdict verdict = judge_step(filter, *step, statistics);
        if (verdict == PASSES_NONE)
            return false;
        (*step)->is_needed = verdict == PASSES_SOME;
        (*step)->rows_seen = (*step)->rows_kept = 0;
    }
    FOR_EACH (column, filter->columns)
        field_reader_start(column->reader, group);
    return true;
}

Status row_filter_skip_rows(RowFilter *filter, RowRangeList *skipped) {
    FOR_EACH (slot, filter->steps) {
        const Step *step = *slot;
        if (!step->is_needed || step->inputs.count != 1)
            continue;
        size_t input = step->inputs.items[0];
        ColumnTest test = {filter->names.items[input], filter->columns.items[input].field,
                           step->conjuncts, step->keys};
        TRY(skip_rows(filter->source, filter->arena, filter->group, test, skipped));
    }
    return OK;
}

// ---- Testing rows

static Status fetch_column(RowFilter *filter, ScanColumn *column) {
    if (column->values)
        return OK;
    return field_read(column->reader, filter->arena, filter->first, filter->rows, &column->values);
}

// Whether the dictionary is small beside the rows that the group is likely to bring here.
static bool codes_pay(const RowFilter *filter, const Vector *values, int rows_for_each_entry) {
    if (values->encoding != ENCODING_DICTIONARY)
        return false;
    double rows = (double)filter->group->row_count * (double)values->count / (double)filter->count;
    return values->dictionary->count <= SMALL_DICTIONARY ||
           (double)values->dictionary->count * rows_for_each_entry <= rows;
}

// A column in the form that expressions and operators are fastest on.
static Status present_column(RowFilter *filter, size_t index, const Vector **out) {
    ScanColumn *column = &filter->columns.items[index];
    TRY(fetch_column(filter, column));
    const Vector *values = column->values;
    if (values->encoding == ENCODING_DICTIONARY &&
        (values->type->layout != LAYOUT_STRING || !codes_pay(filter, values, ROWS_FOR_EACH_ENTRY)))
        column->values = nulls_flatten_codes(filter->arena, values);
    *out = column->values;
    return OK;
}

static Status flag_entries(RowFilter *filter, Step *step, const Vector *dictionary) {
    Vector entries = *dictionary;
    entries.identity = 0;
    TRY(buffer_reserve(filter->ctx, &step->flags, entries.count, 0));
    step->flagged_identity = dictionary->identity;
    if (step->keys) {
        key_filter_test(step->keys, &entries, step->flags.data);
        return OK;
    }
    Selection kept = {NULL, entries.count};
    TRY(evaluator_filter(step->evaluator, &(Batch){entries.count, 1, (const Vector *[]){&entries}},
                         &kept));
    uint8_t *flags = memset(step->flags.data, 0, entries.count);
    for (size_t i = 0; i < kept.count; i++)
        flags[selection_row(kept, i)] = 1;
    return OK;
}

// Tests each entry of the column's dictionary, if there is one and that pays.
static Status try_flags(RowFilter *filter, Step *step, const Vector *values, bool *has_flags) {
    *has_flags =
        step->inputs.count == 1 && !step->can_fail && values->encoding == ENCODING_DICTIONARY;
    if (!*has_flags || step->flagged_identity == values->dictionary->identity)
        return OK;
    // A key filter that has not proved itself may be dropped before most entries are met.
    bool is_proven = step->keys && step->is_proven;
    *has_flags = codes_pay(filter, values, is_proven ? ROWS_FOR_EACH_KEY : ROWS_FOR_EACH_ENTRY);
    if (*has_flags) {
        int64_t start = clock_nanoseconds();
        TRY(flag_entries(filter, step, values->dictionary));
        filter->source->loading_nanoseconds += clock_nanoseconds() - start;
    }
    return OK;
}

// Which of the rows that are left pass, by their places among those.
static Status test_rows(RowFilter *filter, Step *step, Selection *kept) {
    ScanColumn *first = &filter->columns.items[step->inputs.items[0]];
    bool has_flags;
    TRY(fetch_column(filter, first));
    TRY(try_flags(filter, step, first->values, &has_flags));
    *kept = (Selection){NULL, filter->rows.count};
    if (has_flags) {
        uint8_t *flags = RAW_ARRAY(filter->arena, uint8_t, kept->count);
        codes_look_up(step->flags.data, first->values->dictionary->count, first->values->data,
                      kept->count, flags);
        *kept = selection_of_flags(filter->arena, *kept, flags);
        return OK;
    }
    Batch batch = batch_new(filter->arena, step->inputs.count, kept->count, NULL);
    for (size_t i = 0; i < batch.width; i++)
        TRY(present_column(filter, step->inputs.items[i], &batch.columns[i]));
    if (!step->keys)
        return evaluator_filter(step->evaluator, &batch, kept);
    *kept = key_filter_select(filter->arena, step->keys, *kept, batch.columns[0]);
    return OK;
}

static void narrow_rows(RowFilter *filter, Selection kept, size_t position) {
    if (kept.count == filter->rows.count)
        return;
    FOR_EACH (column, filter->columns) {
        bool is_needed = kept.count > 0 && (column->is_output || column->last_step > position);
        if (column->values)
            column->values = is_needed ? vector_select(filter->arena, column->values, kept) : NULL;
    }
    if (filter->rows.rows && kept.count > 0) {
        uint32_t *rows = selection_buffer(filter->arena, kept.count);
        gather_values(rows, filter->rows.rows, sizeof *rows, kept.rows, kept.count);
        kept.rows = rows;
    }
    filter->rows = kept;
}

static Status run_step(RowFilter *filter, Step *step, size_t position) {
    Selection kept;
    TRY(test_rows(filter, step, &kept));
    step->rows_seen += filter->rows.count;
    step->rows_kept += kept.count;
    if (step->keys && step->rows_seen >= KEY_TRIAL_ROWS)
        step->is_needed = step->is_proven =
            step->rows_kept * 100 < step->rows_seen * KEY_TRIAL_PERCENT;
    narrow_rows(filter, kept, position);
    return OK;
}

// ---- Ordering the tests

// What it costs to be rid of one row.
static double step_rank(const Step *step) { return step->cost / (1.001 - step->kept_share); }

static void sort_steps(RowFilter *filter) {
    Step **steps = filter->steps.items;
    for (size_t i = 1; i < filter->movable_count; i++) {
        Step *step = steps[i];
        size_t place = i;
        for (; place > 0 && step_rank(steps[place - 1]) > step_rank(step); place--)
            steps[place] = steps[place - 1];
        steps[place] = step;
    }
}

// Now and then, brings the test that was measured least lately to the front, where it sees all
// rows, so that the tests are compared on equal terms.
static bool promote_step(RowFilter *filter) {
    if (filter->movable_count < 2 || filter->reads_until_measurement-- > 0)
        return false;
    Step **steps = filter->steps.items;
    size_t round = filter->measurements++ / filter->movable_count, chosen = 0;
    size_t pause = round < FIRST_MEASURED_ROUNDS ? 0 : 4 * round;
    filter->reads_until_measurement = MIN(pause, LONGEST_MEASURING_PAUSE);
    for (size_t i = 0; i < filter->movable_count; i++)
        if (steps[i]->is_needed &&
            (!steps[chosen]->is_needed || steps[i]->measured_at < steps[chosen]->measured_at))
            chosen = i;
    Step *step = steps[chosen];
    memmove(steps + 1, steps, chosen * sizeof *steps);
    steps[0] = step;
    step->measured_at = filter->measurements;
    return step->is_needed;
}

// Loading pages is left out of the cost: some row of a page nearly always survives to need it.
static Status measure_step(RowFilter *filter, Step *step) {
    int64_t start = clock_nanoseconds() - filter->source->loading_nanoseconds;
    TRY(run_step(filter, step, 0));
    int64_t spent = clock_nanoseconds() - filter->source->loading_nanoseconds - start;
    double cost = (double)MAX(spent, 1) / (double)filter->count;
    double kept_share = (double)filter->rows.count / (double)filter->count;
    bool is_first = step->cost == 0;
    // Cold caches and other threads only ever add time, so the estimate falls fast and rises
    // slowly.
    step->cost = is_first ? cost : MIN(cost, step->cost * 1.1);
    step->kept_share += (kept_share - step->kept_share) * (is_first ? 1 : 0.25);
    return OK;
}

static Status run_steps(RowFilter *filter) {
    bool measures = promote_step(filter);
    for (size_t i = 0; i < filter->steps.count; i++)
        FOR_EACH (input, filter->steps.items[i]->inputs)
            filter->columns.items[*input].last_step = i;
    for (size_t i = 0; i < filter->steps.count && filter->rows.count > 0; i++) {
        Step *step = filter->steps.items[i];
        if (step->is_needed)
            TRY(measures && i == 0 ? measure_step(filter, step) : run_step(filter, step, i));
    }
    if (measures)
        sort_steps(filter);
    return OK;
}

static Selection unskipped_rows(const RowFilter *filter, const RowSet *skipped) {
    Selection all = {NULL, filter->count};
    size_t first = (size_t)(filter->group->first_row + filter->first);
    uint64_t any = 0;
    for (size_t i = first / 64; skipped && i < bitmap_words(first + all.count); i++)
        any |= skipped->bits[i];
    if (!any)
        return all;
    uint8_t *flags = RAW_ARRAY(filter->arena, uint8_t, all.count);
    for (size_t i = 0; i < all.count; i++)
        flags[i] = !bitmap_get(skipped->bits, first + i);
    return selection_of_flags(filter->arena, all, flags);
}

Status row_filter_read(RowFilter *filter, int64_t first, size_t count, const RowSet *skipped,
                       Batch *out) {
    filter->first = first;
    filter->count = count;
    filter->rows = unskipped_rows(filter, skipped);
    FOR_EACH (column, filter->columns)
        column->values = NULL;
    TRY(run_steps(filter));
    *out = batch_new(filter->arena, filter->output.count, filter->rows.count, NULL);
    for (size_t i = 0; i < out->width && out->count > 0; i++)
        TRY(present_column(filter, filter->output.items[i], &out->columns[i]));
    return OK;
}

void row_filter_locate(const RowFilter *filter, size_t start, size_t count, int64_t *out) {
    for (size_t i = 0; i < count; i++)
        out[i] = filter->group->first_row + filter->first + selection_row(filter->rows, start + i);
}
