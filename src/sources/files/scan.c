// Scans a file table: prunes its partitions, splits its files as Spark does, and drives the format.
#include "base/cpu.h"
#include "eval/evaluator.h"
#include "sources/files/share.h"
#include "sources/lake/lake_files.h"
#include "sources/lake/stored_fields.h"

#include <stdlib.h>

typedef struct {
    FileScan data;
    LIST(FieldPlace) output; // a data field's index here is its position in the format's batches
    ColumnList partition_columns;
    ExprList partition_conjuncts;
    RuntimeFilterList partition_filters;
    LakeFilter filter; // over all the columns
    FilePieceList splits;
    FilePieceList *cut_splits; // the morsels of each split
    FilePieceList morsels;
} TableScan;

typedef struct {
    void *reader;
    const FilePiece *piece; // NULL when the rest of it is passed over
} Worker;

// ---- Filters

typedef enum { READS_DATA = 1, READS_PARTITIONS = 2, READS_POSITIONS = 4 } Reads;

static unsigned find_reads(const FileTable *table, ColumnList columns, const Expr *expr) {
    ptrdiff_t field = expr->kind == EXPR_COLUMN ? column_find(columns, expr->column) : -1;
    if (field >= 0 && table->places[field].position)
        return READS_POSITIONS;
    if (field >= 0)
        return table->places[field].is_partition ? READS_PARTITIONS : READS_DATA;
    unsigned reads = 0;
    FOR_EACH (input, expr->inputs)
        reads |= find_reads(table, columns, *input);
    return reads;
}

Status file_table_offer_filters(UNUSED Ctx *ctx, const Plan *scan, ExprList conjuncts,
                                Pushdown *answers) {
    const FileTable *table = (const FileTable *)scan->scan.source;
    bool has_refused = false;
    for (size_t i = 0; i < conjuncts.count; i++) {
        unsigned reads = find_reads(table, scan->scan.columns, conjuncts.items[i]);
        bool fits =
            reads == READS_PARTITIONS || (reads == READS_DATA && table->format->takes_filters);
        if (fits && !(has_refused && expr_can_fail(conjuncts.items[i])))
            answers[i] = PUSHDOWN_EXACT;
        else
            has_refused = true;
    }
    return OK;
}

bool file_table_offer_fields(Ctx *ctx, const Plan *scan, size_t field) {
    const FileTable *table = (const FileTable *)scan->scan.source;
    return !table->places[field].is_partition &&
           !file_table_fill(table, table->places[field].index) &&
           setting_flag(ctx, "spark.sql.optimizer.nestedSchemaPruning.enabled");
}

// Gives a flag for each file.
static Status prune_files(Task *task, const TableScan *scan, bool **out) {
    const FileTable *table = scan->data.table;
    const Batch *partitions = &table->partitions;
    Selection rows = {NULL, partitions->count};
    if (scan->partition_conjuncts.count > 0 && rows.count > 0) {
        Evaluator *evaluator;
        TRY(evaluator_new(task->ctx, task->scratch, scan->partition_conjuncts,
                          scan->partition_columns, &evaluator));
        TRY(evaluator_filter(evaluator, partitions, &rows));
    }
    FOR_EACH (filter, scan->partition_filters) {
        const Vector *values =
            partitions->columns[column_find(scan->partition_columns, filter->column)];
        if (filter->filter->active && rows.count > 0)
            rows = key_filter_select(task->scratch, filter->filter, rows,
                                     vector_select(task->scratch, values, rows));
    }
    bool *is_kept = NEW_ARRAY(task->scratch, bool, partitions->count);
    for (size_t i = 0; i < rows.count; i++)
        is_kept[selection_row(rows, i)] = true;
    *out = RAW_ARRAY(task->ctx->arena, bool, table->files.count);
    for (size_t i = 0; i < table->files.count; i++)
        (*out)[i] = is_kept[table->files.items[i].partition];
    return table->lake ? lake_prune(task->ctx, table->lake, &scan->filter, *out) : OK;
}

// ---- Spark's partitions

static int64_t least_partition_count(const Ctx *ctx) {
    if (settings_get(ctx->settings, "spark.sql.files.minPartitionNum"))
        return setting_integer(ctx, "spark.sql.files.minPartitionNum");
    if (settings_get(ctx->settings, "spark.sql.leafNodeDefaultParallelism"))
        return setting_integer(ctx, "spark.sql.leafNodeDefaultParallelism");
    return (int64_t)cpu_count();
}

static int compare_splits(const void *first, const void *second) {
    const FilePiece *a = first, *b = second;
    int longer_first = COMPARE(b->end - b->start, a->end - a->start);
    return longer_first != 0 ? longer_first : COMPARE(a->index, b->index);
}

// Spark cuts files into splits of a target size, and packs them, longest first, into partitions.
// That decides the order of a table's rows.
static FilePieceList split_files(Ctx *ctx, const FileTable *table, const bool *is_wanted) {
    int64_t open_cost = setting_integer(ctx, "spark.sql.files.openCostInBytes"), total = 0;
    int64_t most = MAX(setting_integer(ctx, "spark.sql.files.maxPartitionBytes"), 1);
    open_cost = MIN(MAX(open_cost, 0), INT32_MAX);
    FOR_EACH (file, table->files)
        if (is_wanted[file - table->files.items] && file->info.size > 0)
            total += file->info.size + open_cost;
    int64_t share = total / least_partition_count(ctx);
    int64_t target = MAX(MIN(most, MAX(open_cost, share)), 1);

    FilePieceList splits = {0};
    FOR_EACH (file, table->files) {
        int64_t size = is_wanted[file - table->files.items] ? file->info.size : 0;
        bool whole =
            table->format->is_splittable && !table->format->is_splittable(table, &file->info);
        for (int64_t start = 0, step = whole ? size : target; start < size; start += step)
            list_push(ctx->arena, &splits,
                      (FilePiece){file, start, MIN(start + step, size), .index = splits.count});
    }
    if (splits.count > 1)
        qsort(splits.items, splits.count, sizeof(FilePiece), compare_splits);
    uint32_t partition = 0;
    int64_t filled = 0;
    FOR_EACH (split, splits) {
        if (filled > 0 && filled + split->end - split->start > target) {
            partition++;
            filled = 0;
        }
        filled += split->end - split->start + open_cost;
        split->partition = partition;
        split->split_start = split->start;
        split->split_length = split->end - split->start;
    }
    return splits;
}

static Status find_skipped_rows(Task *task, TableScan *scan, const bool *is_wanted) {
    const FileTable *table = scan->data.table;
    RowSet *sets;
    TRY(lake_find_skipped(task, table->lake, is_wanted, &sets));
    FOR_EACH (split, scan->splits) {
        const RowSet *rows = &sets[split->file - table->files.items];
        split->skipped = rows->bits ? rows : NULL;
    }
    return OK;
}

static Status cut_split(Task *task, void *argument, size_t index) {
    TableScan *scan = argument;
    const FileTable *table = scan->data.table;
    Ctx *ctx = task->ctx;
    if (table->format->cut(ctx, table, scan->splits.items[index], &scan->cut_splits[index]) == OK ||
        file_table_ignores_error(ctx, table))
        return OK;
    // Spark keeps that condition for inferring a schema.
    if (ctx->error.condition == E_FAILED_READ_FILE__CANNOT_READ_FILE_FOOTER)
        ctx->error.condition = E_FAILED_READ_FILE__NO_HINT;
    return FAILED;
}

// Each stretch reads the dictionaries again, so there are only as many as keep the workers busy.
static FilePieceList divide_pieces(Arena *arena, FilePieceList pieces, size_t workers) {
    enum { MORSELS_PER_WORKER = 8, LEAST_ROWS = 128 * 1024 };
    int64_t total = 0;
    FOR_EACH (piece, pieces)
        total += MIN(piece->end_row, INT32_MAX);
    int64_t most = MAX(total / (int64_t)(MORSELS_PER_WORKER * workers), LEAST_ROWS);
    FilePieceList divided = {0};
    FOR_EACH (piece, pieces) {
        bool is_divisible = workers > 1 && path_is_local(piece->file->info.path);
        int64_t count = is_divisible ? MAX(MIN(piece->end_row, INT32_MAX) / most, 1) : 1;
        for (int64_t i = 0, step = piece->end_row / count; i < count; i++) {
            list_push(arena, &divided, *piece);
            divided.items[divided.count - 1].first_row = i * step;
            divided.items[divided.count - 1].end_row =
                i + 1 < count ? (i + 1) * step : piece->end_row;
        }
    }
    return divided;
}

// ---- The source

Status file_scan_splits(Task *task, Source source, FilePieceList *out) {
    TableScan *scan = source.shared;
    const FileTable *table = scan->data.table;
    bool *is_wanted;
    TRY(prune_files(task, scan, &is_wanted));
    scan->splits = table->share ? (FilePieceList){0} : split_files(task->ctx, table, is_wanted);
    if (table->share)
        FOR_EACH (split, table->share->splits)
            if (is_wanted[split->file - table->files.items])
                list_push(task->ctx->arena, &scan->splits, *split);
    *out = scan->splits;
    return table->lake ? find_skipped_rows(task, scan, is_wanted) : OK;
}

static Status scan_start(Task *task, size_t *morsel_count) {
    TableScan *scan = task->shared;
    Arena *arena = task->ctx->arena;
    TRY(file_scan_splits(task, (Source){.shared = scan}, &scan->morsels));
    if (scan->data.table->format->cut) {
        scan->cut_splits = NEW_ARRAY(arena, FilePieceList, scan->splits.count);
        TRY(job_parallel(task, scan->splits.count, cut_split, scan));
        scan->morsels = (FilePieceList){0};
        for (size_t i = 0; i < scan->splits.count; i++)
            list_extend(arena, &scan->morsels, scan->cut_splits[i]);
        scan->morsels = divide_pieces(arena, scan->morsels, job_workers(task->job));
    }
    *morsel_count = scan->morsels.count;
    return OK;
}

static Status scan_open(Task *task) {
    const TableScan *scan = task->shared;
    Worker *worker = task->local = NEW_ARRAY(task->ctx->arena, Worker, 1);
    return scan->data.table->format->open(task, &scan->data, &worker->reader);
}

static Status abandon_piece(Task *task) {
    const TableScan *scan = task->shared;
    Worker *worker = task->local;
    Error *error = &task->ctx->error;
    worker->piece = NULL;
    // Spark reports a record that it cannot convert as its file's failure, though not as one to
    // ignore.
    if (error->condition == E_AVRO_INCOMPATIBLE_READ_TYPE ||
        (error->condition >= E_MALFORMED_CSV_RECORD &&
         error->condition <= E_MALFORMED_RECORD_IN_PARSING__WITHOUT_SUGGESTION))
        return raise_error(task->ctx, E_FAILED_READ_FILE__NO_HINT, "%s",
                           error_describe(task->ctx->arena, error));
    return file_table_ignores_error(task->ctx, scan->data.table) ? OK : FAILED;
}

static Status scan_begin_morsel(Task *task, size_t morsel) {
    const TableScan *scan = task->shared;
    Worker *worker = task->local;
    worker->piece = &scan->morsels.items[morsel];
    if (scan->data.table->format->begin(worker->reader, worker->piece) != OK)
        return abandon_piece(task);
    return OK;
}

static const Vector *positions(Task *task, Position position, size_t count) {
    const Worker *worker = task->local;
    const FilePiece *piece = worker->piece;
    if (position == POSITION_ROW) {
        Vector *rows = vector_new(task->scratch, &type_bigint, count);
        ((const TableScan *)task->shared)
            ->data.table->format->row_indexes(worker->reader, count, rows->data);
        return rows;
    }
    int64_t bytes = position == POSITION_BLOCK_START ? piece->split_start : piece->split_length;
    return vector_repeat(task->scratch, literal_integer(task->scratch, &type_bigint, bytes), 0,
                         count);
}

static Status scan_next(Task *task, Batch *out) {
    const TableScan *scan = task->shared;
    const FileTable *table = scan->data.table;
    const Worker *worker = task->local;
    const FilePiece *piece = worker->piece;
    Batch data = {0};
    out->count = 0;
    if (piece && table->format->next(worker->reader, task, &data) != OK)
        return abandon_piece(task);
    if (data.count == 0)
        return OK;
    *out = batch_new(task->scratch, scan->output.count, data.count, NULL);
    out->partition = piece->partition;
    for (size_t i = 0; i < out->width; i++) {
        FieldPlace place = scan->output.items[i];
        if (place.is_partition)
            out->columns[i] = vector_repeat(task->scratch, table->partitions.columns[place.index],
                                            piece->file->partition, data.count);
        else
            out->columns[i] = place.position ? positions(task, place.position, data.count)
                                             : data.columns[place.index];
    }
    return OK;
}

static void scan_close(Task *task) {
    const TableScan *scan = task->shared;
    const Worker *worker = task->local;
    if (worker->reader)
        scan->data.table->format->close(worker->reader);
}

static const SourceOps scan_ops = {.start = scan_start,
                                   .open = scan_open,
                                   .begin_morsel = scan_begin_morsel,
                                   .next = scan_next,
                                   .close = scan_close};

static ColumnList columns_of_place(Arena *arena, const FileTable *table, ColumnList all,
                                   bool is_partition) {
    size_t count = (is_partition ? table->partition_fields : table->data_fields).count;
    ColumnList columns = {NEW_ARRAY(arena, Column, count), count, count};
    for (size_t i = 0; i < all.count; i++)
        if (table->places[i].is_partition == is_partition && !table->places[i].position)
            columns.items[table->places[i].index] = all.items[i];
    return columns;
}

// The table as one scan sees it, without the nested fields that nothing reads.
static const FileTable *narrow_table(Arena *arena, const FileTable *table, ColumnList data) {
    FileTable *narrow = arena_copy(arena, table, sizeof *table);
    narrow->data_fields = list_clone(arena, table->data_fields);
    for (size_t i = 0; i < data.count; i++)
        if (type_is_nested(narrow->data_fields.items[i].type))
            narrow->data_fields.items[i].type =
                stored_type_narrowed(arena, table->data_fields.items[i].type, data.items[i].type);
    return narrow;
}

Status file_table_scan(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out) {
    const FileTable *table = (const FileTable *)source;
    Arena *arena = ctx->arena;
    ColumnList columns = request->plan->scan.columns;
    TableScan *scan =
        NEW(arena, TableScan, .data = {table, columns_of_place(arena, table, columns, false)},
            .partition_columns = columns_of_place(arena, table, columns, true),
            .filter = {columns, request->plan->exprs, request->runtime_filters});
    if (table->format->prunes_fields)
        scan->data.table = narrow_table(arena, table, scan->data.columns);
    FOR_EACH (column, request->output) {
        FieldPlace place = table->places[column_find(columns, column->id)];
        if (!place.is_partition && !place.position) {
            list_push(arena, &scan->data.output, place.index);
            place.index = scan->data.output.count - 1;
        }
        list_push(arena, &scan->output, place);
    }
    FOR_EACH (conjunct, request->plan->exprs) {
        bool reads_data = find_reads(table, columns, *conjunct) & READS_DATA;
        list_push(arena, reads_data ? &scan->data.conjuncts : &scan->partition_conjuncts,
                  *conjunct);
    }
    FOR_EACH (filter, request->runtime_filters) {
        if (table->places[column_find(columns, filter->column)].position)
            continue;
        bool reads_data = column_find(scan->data.columns, filter->column) >= 0;
        list_push(arena, reads_data ? &scan->data.runtime_filters : &scan->partition_filters,
                  *filter);
    }
    *out = (Source){&scan_ops, scan};
    return OK;
}
