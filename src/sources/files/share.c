#include "sources/files/share.h"

#include "base/hash.h"
#include "sources/formats.h"
#include "sources/lake/row_set.h"
#include "sources/source_cache.h"
#include "task/job.h"

#include <math.h>

enum { SMALLEST_CUT = 64 << 10 }; // so that a header is never cut

// ---- Dividing

static void free_job(void *job) { job_free(job); }

static Status list_splits(Ctx *ctx, const Plan *scan, FilePieceList *out) {
    const FileTable *table = (const FileTable *)scan->scan.source;
    Source source;
    TRY(file_table_scan(ctx, scan->scan.source, &(ScanRequest){scan}, &source));
    Job *job = job_new(ctx, source_cache_threads(table->cache), false);
    arena_defer(ctx->arena, free_job, job); // the splits are in its arenas
    Task task = job_task(job, NULL);
    if (file_scan_splits(&task, source, out) == OK)
        return OK;
    ctx->error = task.ctx->error;
    return FAILED;
}

// Each file gets a row of partition values to itself.
static TableSource *share_of(Arena *arena, const FileTable *whole, FilePieceList splits) {
    FileTable *table = arena_copy(arena, whole, sizeof *whole);
    uint32_t *rows = selection_buffer(arena, splits.count);
    Map copies = {arena};
    table->files = (TableFileList){NEW_ARRAY(arena, TableFile, splits.count)};
    FOR_EACH (split, splits) {
        void **copy = map_slot_id(&copies, (uintptr_t)split->file);
        if (!*copy) {
            size_t index = table->files.count++;
            rows[index] = (uint32_t)split->file->partition;
            table->files.items[index] = (TableFile){split->file->info, index};
            *copy = &table->files.items[index];
        }
        split->file = *copy;
    }
    table->partitions = batch_take(arena, &whole->partitions, rows, table->files.count);
    table->lake = NULL;
    table->share = NEW(arena, FileShare, splits);
    return &table->source;
}

typedef struct {
    Arena *arena;
    const FileTable *table;
    double read_share; // of the files' bytes
    FilePieceList splits;
    int64_t size;
    SourceShareList shares;
} Division;

static void add_split(Division *division, FilePiece split) {
    list_push(division->arena, &division->splits, split);
    division->size += split.end - split.start;
}

static void end_share(Division *division) {
    FilePieceList splits = division->splits;
    list_push(division->arena, &division->shares,
              {share_of(division->arena, division->table, splits),
               (double)division->size * division->read_share,
               splits.count > 0 ? splits.items[splits.count - 1].partition + 1 : 0});
    division->splits = (FilePieceList){0};
    division->size = 0;
}

static bool can_cut(const FileTable *table, const FilePiece *split) {
    const FileFormat *format = table->format;
    return format->cut &&
           (!format->is_splittable || format->is_splittable(table, &split->file->info));
}

// A format takes the row groups or lines that start, or are centred, in the bytes that it is given.
static void divide_splits(Division *division, FilePieceList splits, int64_t total, int64_t count,
                          bool whole_partitions) {
    int64_t done = 0;
    FOR_EACH (next, splits) {
        FilePiece split = *next;
        bool may_end =
            next == splits.items || !whole_partitions || next[-1].partition != split.partition;
        for (;;) {
            int64_t shares = (int64_t)division->shares.count + 1, length = split.end - split.start;
            int64_t room = shares < count ? total / count * shares - done : INT64_MAX;
            if (!whole_partitions && room >= SMALLEST_CUT && room <= length - SMALLEST_CUT &&
                can_cut(division->table, &split)) {
                FilePiece head = split;
                head.end = split.start += room;
                add_split(division, head);
                done += room;
            } else if (!may_end || division->splits.count == 0 || room >= length / 2) {
                break;
            }
            end_share(division);
        }
        add_split(division, split);
        done += split.end - split.start;
    }
    end_share(division);
}

Status file_table_divide(Ctx *ctx, const Plan *scan, ShareRequest request, SourceShareList *out) {
    const FileTable *table = (const FileTable *)scan->scan.source;
    bool detects = false; // what it finds depends on all the files
    FilePieceList splits;
    TRY(options_get_flag(ctx, table->options, "autoDetect", &detects));
    if (detects)
        return OK;
    TRY(list_splits(ctx, scan, &splits));
    int64_t total = 0;
    FOR_EACH (split, splits)
        total += split->end - split->start;
    Division division = {ctx->arena, table, 1};
    if (table->format->prunes_fields)
        division.read_share =
            MIN((double)(scan->output.count + 1) / (double)(table->data_fields.count + 1), 1);
    double size = (double)total * division.read_share, slots = (double)request.count;
    double count = MIN(ceil(size / (double)request.largest_size / slots) * slots,
                       size / (double)request.smallest_size);
    divide_splits(&division, splits, total, (int64_t)MAX(count, 1), request.whole_partitions);
    *out = division.shares;
    return OK;
}

// ---- Encoding

static void put_split(Text *out, const FileTable *table, const FilePiece *split) {
    wire_put(out, (uint64_t)(split->file - table->files.items));
    wire_put(out, (uint64_t)split->start);
    wire_put(out, (uint64_t)split->end);
    wire_put(out, split->partition);
    wire_put(out, (uint64_t)split->split_start);
    wire_put(out, (uint64_t)split->split_length);
    Text skipped = {out->arena};
    if (split->skipped)
        row_set_encode(&skipped, *split->skipped);
    wire_put(out, split->skipped ? split->skipped->size : 0);
    wire_put_str(out, text_str(&skipped));
}

Status file_share_encode(UNUSED Ctx *ctx, const TableSource *share, Text *out) {
    const FileTable *table = (const FileTable *)share;
    wire_put_name(out, "files");
    wire_put_name(out, table->format->name);
    wire_put_settings(out, table->options);
    wire_put_type(out, share->schema);
    wire_put_fields(out, table->data_fields);
    wire_put_fields(out, table->partition_fields);
    for (size_t i = 0; i < share->schema->fields.count; i++) {
        wire_put(out, table->places[i].is_partition);
        wire_put(out, table->places[i].index);
        wire_put(out, table->places[i].position);
    }
    wire_put(out, table->ignores_corrupt_files);
    wire_put(out, table->ignores_missing_files);
    wire_put(out, table->fills.count);
    FOR_EACH (fill, table->fills)
        wire_put_vector(out, *fill);
    wire_put_batch(out, &table->partitions);
    FOR_EACH (file, table->files) {
        wire_put_name(out, file->info.path);
        wire_put(out, (uint64_t)file->info.size);
        wire_put(out, (uint64_t)file->info.modified);
        wire_put(out, file->info.version);
    }
    wire_put(out, table->share->splits.count);
    FOR_EACH (split, table->share->splits)
        put_split(out, table, split);
    return OK;
}

// ---- Decoding

static void take_fields(Wire *wire, FileTable *table) {
    table->source.schema = wire_take_type(wire);
    table->data_fields = wire_take_fields(wire);
    table->partition_fields = wire_take_fields(wire);
    size_t count = table->source.schema->fields.count;
    FieldPlace *places = NEW_ARRAY(wire->ctx->arena, FieldPlace, count);
    for (FieldPlace *place = places; place < places + count; place++) {
        place->is_partition = wire_take_flag(wire);
        place->index = wire_take(wire);
        place->position = (Position)wire_take_below(wire, POSITION_ROW + 1);
        FieldList fields = place->is_partition ? table->partition_fields : table->data_fields;
        wire_require(wire, place->position || place->index < fields.count);
    }
    table->places = places;
}

static void take_files(Wire *wire, FileTable *table) {
    table->partitions = wire_take_batch(wire);
    wire_require(wire, table->partitions.width == table->partition_fields.count);
    while (table->files.count < table->partitions.count && !wire->is_damaged) {
        FileInfo file = {wire_take_text(wire), ENTRY_FILE};
        file.size = (int64_t)wire_take_below(wire, INT64_MAX);
        file.modified = (int64_t)wire_take(wire);
        file.version = wire_take(wire);
        list_push(wire->ctx->arena, &table->files, {file, table->files.count});
    }
}

static Status take_split(Wire *wire, const FileTable *table, FilePiece *split) {
    size_t file = wire_take_below(wire, table->files.count);
    TRY(wire_check(wire));
    *split = (FilePiece){&table->files.items[file]};
    uint64_t limit = (uint64_t)split->file->info.size + 1;
    split->start = (int64_t)wire_take_below(wire, limit);
    split->end = (int64_t)wire_take_below(wire, limit);
    split->partition = (uint32_t)wire_take_below(wire, UINT32_MAX);
    split->split_start = (int64_t)wire_take_below(wire, limit);
    split->split_length = (int64_t)wire_take_below(wire, limit);
    size_t rows = wire_take_below(wire, INT64_MAX);
    Str skipped = wire_take_str(wire);
    if (skipped.length > 0) {
        RowSet *set = NEW_ARRAY(wire->ctx->arena, RowSet, 1);
        TRY(row_set_new(wire->ctx, rows, set));
        wire_require(wire, row_set_decode(skipped, *set));
        split->skipped = set;
    }
    return OK;
}

Status file_share_decode(Wire *wire, SourceCache *cache, TableSource **out) {
    Ctx *ctx = wire->ctx;
    const char *name = wire_take_text(wire);
    SettingList options = wire_take_settings(wire);
    const FileFormat *format;
    FileTable *table;
    TRY(wire_check(wire));
    TRY(file_format_find(ctx, name, &format));
    TRY(file_table_new(ctx, cache, format, options, &table));
    take_fields(wire, table);
    table->ignores_corrupt_files = wire_take_flag(wire);
    table->ignores_missing_files = wire_take_flag(wire);
    for (size_t count = wire_take_count(wire); count > 0; count--)
        list_push(ctx->arena, &table->fills, wire_take_vector(wire));
    take_files(wire, table);
    TRY(wire_check(wire));
    if (format->prepare) // first, since it may move the files that the splits point to
        TRY(format->prepare(ctx, table));
    wire_require(wire, table->files.count == table->partitions.count);
    size_t count = wire_take_count(wire);
    FilePieceList splits = {NEW_ARRAY(ctx->arena, FilePiece, count), count, count};
    FOR_EACH (split, splits)
        TRY(take_split(wire, table, split));
    TRY(wire_check(wire));
    table->share = NEW(ctx->arena, FileShare, splits);
    *out = &table->source;
    return format->check_fields ? format->check_fields(ctx, table) : OK;
}
