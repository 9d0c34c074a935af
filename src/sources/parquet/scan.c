#include "sources/parquet/scan.h"

#include "base/hash.h"
#include "sources/parquet/row_filter.h"

// When filters keep few rows, up to this many batches' worth are read to fill one.
enum { MOST_BATCHES_IN_A_READ = 8 };
// A sample takes one row group in so many, and only its first rows, which a few pages hold.
enum { GROUPS_FOR_EACH_SAMPLED = 16, MOST_SAMPLED_GROUPS = 8, SAMPLED_SPAN = 16384 };

typedef struct {
    Ctx *ctx;
    size_t batch_rows;
    RowFilter *filter;
    Arena *read_arena; // the latest read's vectors, which may outlast one batch
    Arena *file_arena; // the current file's readers; NULL when no file is open
    ReadOptions options;
    PageSource source;
    int64_t end_row;       // of the morsel, in its row group
    const RowSet *deleted; // or NULL
    RowRangeList skipped;
    RowRange rows;     // what is left of the stretch that is being read
    double kept_share; // of recent reads
    Batch read;
    size_t handed_over;   // rows of `read`
    FileRangeList chunks; // those of the row group that may be read
    bool is_filtered;
    // For the latest row group that was read: each read that keeps a row counts for, others
    // against.
    int64_t density;
} ParquetScan;

Status parquet_cut(Ctx *ctx, const FileTable *table, FilePiece split, FilePieceList *out) {
    Footer *footer;
    TRY(footer_get(ctx, table->cache, &split.file->info, &footer));
    split.detail = footer;
    for (split.index = 0; split.index < footer->groups.count; split.index++) {
        int64_t middle = footer->groups.items[split.index].middle;
        split.end_row = footer->groups.items[split.index].row_count;
        if (middle >= split.start && middle < split.end)
            list_push(ctx->arena, out, split);
    }
    return OK;
}

Status parquet_scan_open(Task *task, const FileScan *request, void **out) {
    Ctx *ctx = task->ctx;
    ParquetScan *scan = *out =
        NEW(ctx->arena, ParquetScan, .ctx = ctx, .batch_rows = job_batch_rows(task->job),
            .read_arena = arena_create(ctx->pool), .kept_share = 1,
            .is_filtered = request->conjuncts.count + request->runtime_filters.count > 0);
    TRY(read_options_parse(ctx, request->table->options, &scan->options));
    return row_filter_new(ctx, scan->read_arena, request, &scan->filter);
}

static void close_file(ParquetScan *scan) {
    arena_release(scan->file_arena);
    scan->file_arena = NULL;
    PageSource_cleanup(&scan->source);
}

static Status open_file(ParquetScan *scan, const Footer *footer) {
    close_file(scan);
    TRY(page_source_open(scan->ctx, footer, scan->options, &scan->source));
    scan->source.started = &scan->chunks;
    scan->file_arena = arena_create(scan->ctx->pool);
    if (row_filter_open_file(scan->filter, scan->file_arena, &scan->source) == OK)
        return OK;
    close_file(scan);
    return FAILED;
}

// Under a filter most pages may never be needed, and the row group before is the best guide.
static Status plan_reads(ParquetScan *scan) {
    TRY(row_filter_skip_rows(scan->filter, &scan->skipped));
    file_expect(&scan->source.file, scan->chunks,
                !scan->is_filtered || (scan->density > 0 && scan->skipped.count == 0));
    scan->density = 0;
    return OK;
}

Status parquet_scan_begin(void *reader, const FilePiece *piece) {
    ParquetScan *scan = reader;
    const Footer *footer = piece->detail;
    if (!scan->file_arena || scan->source.footer != footer)
        TRY(open_file(scan, footer));
    const RowGroup *group = &footer->groups.items[piece->index];
    arena_reset(scan->read_arena);
    scan->chunks.count = 0;
    scan->deleted = piece->skipped;
    scan->end_row = row_filter_start_group(scan->filter, group) ? piece->end_row : piece->first_row;
    scan->rows = (RowRange){piece->first_row, piece->first_row};
    scan->skipped.count = scan->read.count = scan->handed_over = 0;
    return scan->end_row > piece->first_row ? plan_reads(scan) : OK;
}

// Aims a little short of a full batch, since overshooting leaves a tiny one.
static size_t rows_to_read(const ParquetScan *scan) {
    double batches = 0.9 / MAX(scan->kept_share, 0.9 / MOST_BATCHES_IN_A_READ);
    size_t rows = (size_t)(batches * (double)scan->batch_rows) / 64 * 64;
    return MIN(MAX(rows, scan->batch_rows), (size_t)(scan->rows.end - scan->rows.start));
}

Status parquet_scan_next(void *reader, Task *task, Batch *out) {
    ParquetScan *scan = reader;
    while (scan->handed_over == scan->read.count) {
        out->count = 0;
        if (scan->rows.start == scan->rows.end)
            scan->rows = next_unskipped(scan->skipped, (RowRange){scan->rows.end, scan->end_row});
        if (scan->rows.start == scan->rows.end)
            return OK;
        TRY(check_limits(scan->ctx));
        arena_reset(scan->read_arena);
        size_t count = rows_to_read(scan);
        TRY(row_filter_read(scan->filter, scan->rows.start, count, scan->deleted, &scan->read));
        scan->kept_share = (scan->kept_share + (double)scan->read.count / (double)count) / 2;
        scan->density += scan->read.count > 0 ? 1 : -1;
        scan->rows.start += (int64_t)count;
        scan->handed_over = 0;
    }
    size_t count = MIN(scan->read.count - scan->handed_over, scan->batch_rows);
    *out = count == scan->read.count
               ? scan->read
               : batch_slice(task->scratch, &scan->read, scan->handed_over, count);
    scan->handed_over += count;
    return OK;
}

void parquet_scan_row_indexes(void *reader, size_t count, int64_t *out) {
    const ParquetScan *scan = reader;
    row_filter_locate(scan->filter, scan->handed_over - count, count, out);
}

void parquet_scan_close(void *reader) {
    ParquetScan *scan = reader;
    close_file(scan);
    arena_release(scan->read_arena);
}

// ---- Sampling

// One row from each of equal stretches, at an offset that no pattern in the data is likely to
// share.
static Selection sampled_rows(Arena *arena, const RowGroup *group, size_t wanted) {
    size_t span = (size_t)MIN(group->row_count, SAMPLED_SPAN);
    size_t count = MIN(span, wanted), stride = span / count;
    uint32_t *rows = selection_buffer(arena, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(i * span / count + (hash_integer(i) >> 32) % stride);
    return (Selection){rows, count};
}

static Status sample_groups(PageSource *source, Arena *arena, const FileTable *table,
                            IndexList fields, size_t about_rows, Batch *out) {
    Ctx *ctx = source->ctx;
    const Footer *footer = source->footer;
    FieldReader **readers = NEW_ARRAY(arena, FieldReader *, fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        const Field *wanted = &table->data_fields.items[fields.items[i]];
        const ParquetField *field;
        TRY(field_reader_new(arena, source, table, fields.items[i], &field, &readers[i]));
        out->columns[i] = vector_new(ctx->arena, wanted->type, 0);
    }
    size_t count = footer->groups.count, least = table->files.count > 1 ? 1 : 2;
    size_t sampled =
        MIN(MAX(count / GROUPS_FOR_EACH_SAMPLED, MIN(count, least)), MOST_SAMPLED_GROUPS);
    for (size_t g = 0; g < sampled; g++) {
        const RowGroup *group = &footer->groups.items[(2 * g + 1) * count / (2 * sampled)];
        Selection rows = sampled_rows(arena, group, about_rows / sampled);
        for (size_t i = 0; i < fields.count; i++) {
            const Vector *values;
            field_reader_start(readers[i], group);
            TRY(field_read(readers[i], arena, 0, rows, &values));
            vector_append_range(ctx->arena, (Vector *)out->columns[i], values, 0, rows.count);
        }
        out->count += rows.count;
    }
    return OK;
}

Status parquet_read_sample(Ctx *ctx, const FileTable *table, const FileInfo *file, IndexList fields,
                           size_t about_rows, Batch *out) {
    Footer *footer;
    TRY(footer_get(ctx, table->cache, file, &footer));
    AUTO(PageSource) source = {0};
    ReadOptions options;
    TRY(read_options_parse(ctx, table->options, &options));
    // The scan may never meet the values that a sample does.
    options.calendars.plain.mode = options.calendars.int96.mode = REBASE_CORRECTED;
    TRY(page_source_open(ctx, footer, options, &source));
    *out = batch_new(ctx->arena, fields.count, 0, NULL);
    Arena *arena = arena_create(ctx->pool);
    Status status = sample_groups(&source, arena, table, fields, about_rows, out);
    arena_release(arena);
    return status;
}
