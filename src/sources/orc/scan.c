// A morsel is some of a stripe's row groups. The columns that filters need are read first, and the
// others only for batches in which some row passes.
#include "sources/orc/scan.h"

#include "eval/evaluator.h"
#include "sources/orc/column.h"
#include "sources/orc/pruning.h"

enum { SAMPLED_PLACES = 4 };

// The given fields of one file after another.
typedef struct {
    const FileTable *table;
    IndexList fields;
    OrcInput input;
    OrcDirectory directory;
    Arena *file_arena; // NULL when no file is open
    OrcColumn **columns;
} Reader;

typedef struct {
    Reader reader;
    const FileScan *request;
    size_t batch_rows;
    OrcPruner *pruner;
    Arena *arena; // the latest batch's
    // These refer to the reader's fields.
    ColumnList names;
    IndexList output, tested, keyed;
    Evaluator *evaluator;
    const OrcFooter *footer; // the one that the pruner has
    int64_t row, end_row, group_end;
    Verdict stripe_verdict, verdict;
} OrcScan;

// ---- Files and stripes

static void reader_init(Ctx *ctx, const FileTable *table, Reader *out) {
    *out = (Reader){table, .input = {ctx}};
    out->directory = (OrcDirectory){&out->input, table->prepared, arena_create(ctx->pool)};
}

static void Reader_cleanup(Reader *reader) {
    arena_release(reader->file_arena);
    arena_release(reader->directory.arena);
    OrcInput_cleanup(&reader->input);
}

static Status open_file(Reader *reader, const OrcFooter *footer) {
    arena_release(reader->file_arena);
    Arena *arena = reader->file_arena = arena_create(reader->input.ctx->pool);
    reader->columns = NULL;
    TRY(orc_input_open(&reader->input, footer));
    OrcColumn **columns = RAW_ARRAY(arena, OrcColumn *, reader->fields.count);
    for (size_t i = 0; i < reader->fields.count; i++)
        TRY(orc_column_new(arena, &reader->directory, reader->table, reader->fields.items[i],
                           &columns[i]));
    reader->columns = columns;
    return OK;
}

static Status open_stripe(Reader *reader, const OrcFooter *footer, const OrcStripe *stripe,
                          bool reads_all) {
    FileRangeList streams = {0};
    if (!reader->columns || reader->input.footer != footer)
        TRY(open_file(reader, footer));
    if (reader->fields.count == 0)
        return OK;
    TRY(orc_directory_read(&reader->directory, stripe));
    for (size_t i = 0; i < reader->fields.count; i++)
        TRY(orc_column_start(reader->columns[i], &streams));
    file_expect(&reader->input.file, streams, reads_all);
    return OK;
}

// ---- The scan

// As in Spark, a stripe belongs to the split in which it begins.
Status orc_cut(Ctx *ctx, const FileTable *table, FilePiece split, FilePieceList *out) {
    const OrcFooter *footer;
    TRY(orc_footer_get(ctx, table, &split.file->info, &footer));
    split.detail = footer;
    for (split.index = 0; split.index < footer->stripes.count; split.index++) {
        const OrcStripe *stripe = &footer->stripes.items[split.index];
        split.end_row = stripe->row_count;
        if (stripe->offset >= split.start && stripe->offset < split.end)
            list_push(ctx->arena, out, split);
    }
    return OK;
}

static void use_column(OrcScan *scan, ColumnId id, IndexList *uses) {
    Arena *arena = scan->reader.input.ctx->arena;
    if (column_find(scan->names, id) < 0) {
        size_t field = (size_t)column_find(scan->request->columns, id);
        list_push(arena, &scan->names, scan->request->columns.items[field]);
        list_push(arena, &scan->reader.fields, field);
    }
    list_push(arena, uses, (size_t)column_find(scan->names, id));
}

Status orc_scan_open(Task *task, const FileScan *request, void **out) {
    Ctx *ctx = task->ctx;
    OrcScan *scan = *out =
        NEW(ctx->arena, OrcScan, .request = request, .batch_rows = job_batch_rows(task->job),
            .pruner = orc_pruner_new(ctx, request), .arena = arena_create(ctx->pool));
    reader_init(ctx, request->table, &scan->reader);
    ColumnList tested = {0};
    FOR_EACH (conjunct, request->conjuncts)
        expr_collect_columns(ctx->arena, *conjunct, &tested);
    FOR_EACH (column, tested)
        use_column(scan, column->id, &scan->tested);
    FOR_EACH (filter, request->runtime_filters)
        use_column(scan, filter->column, &scan->keyed);
    FOR_EACH (field, request->output)
        use_column(scan, request->columns.items[*field].id, &scan->output);
    return evaluator_new(ctx, scan->arena, request->conjuncts, scan->names, &scan->evaluator);
}

// A row group belongs to the morsel in which it begins.
Status orc_scan_begin(void *reader, const FilePiece *piece) {
    OrcScan *scan = reader;
    const OrcFooter *footer = piece->detail;
    const OrcStripe *stripe = &footer->stripes.items[piece->index];
    size_t group_rows = (size_t)orc_group_rows(footer, stripe);
    scan->row = scan->group_end = (int64_t)round_up((size_t)piece->first_row, group_rows);
    scan->end_row = MIN((int64_t)round_up((size_t)piece->end_row, group_rows), stripe->row_count);
    if (scan->footer != footer) {
        scan->footer = NULL;
        TRY(orc_pruner_open_file(scan->pruner, footer));
        scan->footer = footer;
    }
    arena_reset(scan->arena);
    scan->stripe_verdict = orc_judge_stripe(scan->pruner, scan->arena, stripe);
    if (scan->stripe_verdict == PASSES_NONE)
        scan->row = scan->end_row;
    bool reads_all = scan->stripe_verdict == PASSES_ALL && scan->keyed.count == 0;
    return scan->row < scan->end_row ? open_stripe(&scan->reader, footer, stripe, reads_all) : OK;
}

static Status enter_group(OrcScan *scan) {
    OrcDirectory *directory = &scan->reader.directory;
    scan->verdict = scan->stripe_verdict;
    scan->group_end = scan->end_row;
    if (scan->reader.fields.count == 0 || (scan->verdict == PASSES_ALL && scan->keyed.count == 0))
        return OK;
    scan->group_end = MIN(scan->row + directory->group_rows, scan->end_row);
    TRY(orc_judge_group(scan->pruner, scan->arena, directory,
                        (size_t)(scan->row / directory->group_rows), &scan->verdict));
    if (scan->verdict == PASSES_NONE)
        scan->row = scan->group_end;
    return OK;
}

static Status fetch(OrcScan *scan, Batch *read, size_t index) {
    return read->columns[index] ? OK
                                : orc_column_read(scan->reader.columns[index], scan->arena,
                                                  scan->row, read->count, &read->columns[index]);
}

static Status filter_rows(OrcScan *scan, Batch *read, Selection *rows) {
    for (size_t i = 0; i < scan->keyed.count && rows->count > 0; i++) {
        const KeyFilter *keys = scan->request->runtime_filters.items[i].filter;
        if (!keys->active)
            continue;
        TRY(fetch(scan, read, scan->keyed.items[i]));
        *rows = key_filter_select(
            scan->arena, keys, *rows,
            vector_select(scan->arena, read->columns[scan->keyed.items[i]], *rows));
    }
    if (scan->verdict == PASSES_ALL || rows->count == 0)
        return OK;
    FOR_EACH (index, scan->tested)
        TRY(fetch(scan, read, *index));
    return evaluator_filter(scan->evaluator, read, rows);
}

static Status read_batch(OrcScan *scan, size_t count, Batch *out) {
    Batch read = {count, scan->names.count,
                  NEW_ARRAY(scan->arena, const Vector *, scan->names.count)};
    Selection rows = {NULL, count};
    TRY(filter_rows(scan, &read, &rows));
    if (rows.count == count)
        rows.rows = NULL;
    *out = batch_new(scan->arena, scan->output.count, rows.count, NULL);
    for (size_t i = 0; i < out->width && rows.count > 0; i++) {
        TRY(fetch(scan, &read, scan->output.items[i]));
        out->columns[i] = vector_select(scan->arena, read.columns[scan->output.items[i]], rows);
    }
    scan->row += (int64_t)count;
    return OK;
}

Status orc_scan_next(void *reader, Task *task, Batch *out) {
    OrcScan *scan = reader;
    for (out->count = 0; out->count == 0 && scan->row < scan->end_row;) {
        TRY(check_limits(task->ctx));
        arena_reset(scan->arena);
        TRY(scan->row == scan->group_end
                ? enter_group(scan)
                : read_batch(scan, MIN((size_t)(scan->group_end - scan->row), scan->batch_rows),
                             out));
    }
    return OK;
}

void orc_scan_close(void *reader) {
    OrcScan *scan = reader;
    Reader_cleanup(&scan->reader);
    arena_release(scan->arena);
}

// ---- Sampling

// The first rows of a few row groups, spread through the file.
Status orc_read_sample(Ctx *ctx, const FileTable *table, const FileInfo *file, IndexList fields,
                       size_t about_rows, Batch *out) {
    const OrcFooter *footer;
    TRY(orc_footer_get(ctx, table, file, &footer));
    AUTO(Reader) reader;
    reader_init(ctx, table, &reader);
    reader.fields = fields;
    *out = batch_new(ctx->arena, fields.count, 0, NULL);
    for (size_t i = 0; i < fields.count; i++)
        out->columns[i] = vector_new(ctx->arena, table->data_fields.items[fields.items[i]].type, 0);
    size_t places =
        footer->row_count > (int64_t)about_rows ? SAMPLED_PLACES : MIN(footer->stripes.count, 1);
    for (size_t place = 0; place < places; place++) {
        size_t at = place * footer->stripes.count;
        const OrcStripe *stripe = &footer->stripes.items[at / places];
        int64_t first = stripe->row_count * (int64_t)(at % places) / (int64_t)places;
        first -= first % orc_group_rows(footer, stripe);
        size_t count = MIN((size_t)(stripe->row_count - first), about_rows / places);
        TRY(open_stripe(&reader, footer, stripe, false));
        for (size_t i = 0; i < fields.count; i++) {
            const Vector *values;
            TRY(orc_column_read(reader.columns[i], reader.file_arena, first, count, &values));
            vector_append_range(ctx->arena, (Vector *)out->columns[i], values, 0, count);
        }
        out->count += count;
    }
    return OK;
}
