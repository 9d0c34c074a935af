// A lake table as a file table.
#include "sources/files/input_files.h"
#include "sources/formats.h"
#include "sources/lake/lake_files.h"

const LakeTable *source_lake(const TableSource *source) {
    return source_is_files(source) ? ((const FileTable *)source)->lake : NULL;
}

bool lakes_skip_alike(const LakeTable *a, const LakeTable *b) {
    if (!a || !b)
        return a == b;
    bool same = a->version == b->version;
    for (size_t i = 0; same && i < a->files.count; i++)
        same = a->files.items[i].entry == b->files.items[i].entry &&
               a->files.items[i].skipped == b->files.items[i].skipped;
    return same;
}

// ---- Deleted rows

typedef struct {
    const LakeTable *table;
    IndexList files;
    RowSet *sets;
} Finding;

static Status find_skipped(Task *task, void *argument, size_t index) {
    const Finding *finding = argument;
    size_t file = finding->files.items[index];
    return lake_skipped_rows(task->ctx, finding->table, &finding->table->files.items[file],
                             &finding->sets[file]);
}

Status lake_find_skipped(Task *task, const LakeTable *table, const bool *is_wanted, RowSet **out) {
    Arena *arena = task->ctx->arena;
    Finding finding = {table, .sets = *out = NEW_ARRAY(arena, RowSet, table->files.count)};
    for (size_t i = 0; i < table->files.count; i++)
        if (is_wanted[i] && !lake_file_is_whole(&table->files.items[i]))
            list_push(arena, &finding.files, i);
    return finding.files.count > 0 ? job_parallel(task, finding.files.count, find_skipped, &finding)
                                   : OK;
}

// ---- Statistics

static bool has_only_whole_files(const LakeTable *table) {
    FOR_EACH (file, table->files)
        if (!lake_file_is_whole(file))
            return false;
    return true;
}

static Status table_statistics(Ctx *ctx, TableSource *source, TableStatistics *out) {
    const LakeTable *table = source_lake(source);
    *out = (TableStatistics){.row_count_is_exact = true};
    FOR_EACH (file, table->files) {
        if (file->row_count < 0) {
            TRY(file_table_statistics(ctx, source, out));
            out->row_count_is_exact = false;
            return OK;
        }
        int64_t skipped =
            file->skipped ? (int64_t)row_set_count(*file->skipped) : file->deleted_count;
        out->row_count += (double)MAX(file->row_count - MAX(skipped, 0), 0);
        out->row_count_is_exact &= skipped >= 0;
    }
    return OK;
}

// The footers know how many distinct values there are, which a log does not.
static Status column_statistics(Ctx *ctx, TableSource *source, size_t field,
                                ColumnStatistics *out) {
    TRY(file_table_column_statistics(ctx, source, field, out));
    if (!has_only_whole_files(source_lake(source))) {
        out->bounds_are_exact = false;
        out->null_count = out->null_count == 0 ? 0 : -1;
    }
    return OK;
}

// ---- Opening

static void place_fields(Ctx *ctx, const LakeTable *lake, FileTable *table) {
    FieldList fields = lake->schema->fields;
    FieldPlace *places = NEW_ARRAY(ctx->arena, FieldPlace, fields.count);
    FOR_EACH (name, lake->partition_columns) {
        ptrdiff_t index = fields_find(ctx, fields, *name);
        places[index] = (FieldPlace){true, table->partition_fields.count};
        list_push(ctx->arena, &table->partition_fields, fields.items[index]);
    }
    for (size_t i = 0; i < fields.count; i++) {
        if (places[i].is_partition)
            continue;
        places[i].index = table->data_fields.count;
        list_push(ctx->arena, &table->data_fields, lake->stored->fields.items[i]);
        list_push(ctx->arena, &table->fills, i < lake->fills.count ? lake->fills.items[i] : NULL);
    }
    table->places = places;
}

Status lake_source(Ctx *ctx, const LakeTable *lake, TableSource **out) {
    FileTable *table;
    TRY(file_table_new(ctx, lake->cache, &parquet_format, lake->options, &table));
    table->ops.format = lake->format->name;
    table->ops.table_statistics = table_statistics;
    table->ops.column_statistics = column_statistics;
    table->source.schema = lake->schema;
    table->source.partition_columns = lake->partition_columns;
    table->lake = lake;
    table->partitions = lake->partitions;
    place_fields(ctx, lake, table);
    FOR_EACH (file, lake->files)
        list_push(ctx->arena, &table->files, (TableFile){lake_file_info(file), file->partition});
    *out = &table->source;
    return parquet_format.prepare(ctx, table);
}

Status lake_plan(Ctx *ctx, const LakeTable *table, const char *name, Plan **out) {
    *out = NULL;
    if (table->format->view)
        TRY(table->format->view(ctx, table, out));
    if (*out)
        return OK;
    TableSource *source;
    TRY(lake_source(ctx, table, &source));
    *out = source_plan(ctx, source, name);
    return OK;
}
