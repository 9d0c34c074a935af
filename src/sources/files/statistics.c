// What the planner may ask of a file table. A file that cannot be read only makes the answers
// vaguer: the scan reports it, if its partition is wanted at all.
#include "sources/statistics.h"
#include "sources/files/table.h"

enum { MOST_FILES_ASKED = 128, MOST_FILES_SAMPLED = 4, SAMPLE_ROWS = 4096 };
enum { MOST_REMOTE_FILES_ASKED = 4 }; // each is a round trip
enum { GUESSED_FIELD_BYTES = 8 };

static size_t count_files_to_ask(const FileTable *table) {
    bool is_remote = table->files.count > 0 && !path_is_local(table->files.items[0].info.path);
    return MIN(table->files.count, is_remote ? MOST_REMOTE_FILES_ASKED : MOST_FILES_ASKED);
}

// The index-th of `count` files spread evenly through the table.
static const TableFile *spread_file(const FileTable *table, size_t index, size_t count) {
    return &table->files.items[index * table->files.count / count];
}

static Status forgive_unreadable(const Ctx *ctx) {
    Condition condition = ctx->error.condition;
    return condition >= E_FAILED_READ_FILE &&
                   condition <= E_FAILED_READ_FILE__UNSUPPORTED_FILE_SYSTEM
               ? OK
               : FAILED;
}

static Status count_file_rows(Ctx *ctx, const FileTable *table, const FileInfo *file,
                              TableStatistics *out) {
    double row_bytes = GUESSED_FIELD_BYTES * (double)MAX(table->data_fields.count, 1);
    TableStatistics guess = {(double)file->size / row_bytes, file->size == 0};
    *out = guess;
    if (file->size == 0 || !table->format->count_rows ||
        table->format->count_rows(ctx, table, file, out) == OK)
        return OK;
    *out = guess;
    return forgive_unreadable(ctx);
}

Status file_table_statistics(Ctx *ctx, TableSource *source, TableStatistics *out) {
    const FileTable *table = (const FileTable *)source;
    size_t asked = count_files_to_ask(table);
    *out = (TableStatistics){.row_count_is_exact = asked == table->files.count};
    for (size_t i = 0; i < asked; i++) {
        const FileInfo *file = &spread_file(table, i, asked)->info;
        TableStatistics part;
        FileInfo now = *file;
        TRY(count_file_rows(ctx, table, file, &part));
        if (path_is_local(file->path))
            TRY(storage_inspect(ctx, file->path, &now));
        out->row_count += part.row_count;
        out->row_count_is_exact &= part.row_count_is_exact && file_is_unchanged(&now, file);
    }
    if (asked < table->files.count)
        out->row_count *= (double)table->files.count / (double)asked;
    return OK;
}

static PartStatistics partition_statistics(Ctx *ctx, const Vector *values, size_t row,
                                           TableStatistics rows) {
    PartStatistics part = {(int64_t)rows.row_count, {.null_count = -1}};
    if (vector_is_valid(values, row)) {
        const Vector *value = vector_slice(ctx->arena, values, row, 1);
        part.column = (ColumnStatistics){value, value, rows.row_count_is_exact, 0, 1};
    } else if (rows.row_count_is_exact) {
        part.column.null_count = part.row_count;
    }
    return part;
}

static Status file_statistics(Ctx *ctx, const FileTable *table, const TableFile *file,
                              FieldPlace place, PartStatistics *out) {
    TableStatistics rows;
    TRY(count_file_rows(ctx, table, &file->info, &rows));
    if (!rows.row_count_is_exact) // so that it is not taken for an empty file
        rows.row_count = MAX(rows.row_count, 1);
    *out = (PartStatistics){(int64_t)rows.row_count, {.null_count = rows.row_count > 0 ? -1 : 0}};
    if (place.is_partition)
        *out = partition_statistics(ctx, table->partitions.columns[place.index], file->partition,
                                    rows);
    else if (out->row_count > 0 && table->format->column_statistics &&
             table->format->column_statistics(ctx, table, &file->info, place.index, &out->column) !=
                 OK)
        return forgive_unreadable(ctx);
    return OK;
}

Status file_table_column_statistics(Ctx *ctx, TableSource *source, size_t field,
                                    ColumnStatistics *out) {
    const FileTable *table = (const FileTable *)source;
    FieldPlace place = table->places[field];
    *out = (ColumnStatistics){0};
    if (place.position)
        return OK;
    size_t asked = count_files_to_ask(table);
    PartStatisticsList parts = {0};
    double rows = 0;
    for (size_t i = 0; i < asked; i++) {
        PartStatistics part;
        TRY(file_statistics(ctx, table, spread_file(table, i, asked), place, &part));
        list_push(ctx->arena, &parts, part);
        rows += (double)part.row_count;
    }
    *out = statistics_merge(parts);
    if (asked < table->files.count) {
        bool keeps_growing = out->ascending || out->distinct_count > rows / 2;
        double scale = keeps_growing ? (double)table->files.count / (double)asked : 1;
        *out = (ColumnStatistics){.null_count = -1,
                                  .distinct_count = out->distinct_count * scale,
                                  .ascending = out->ascending};
    }
    return OK;
}

static void append_sample(Ctx *ctx, const FileTable *table, const TableFile *file, IndexList fields,
                          const Batch *data, Batch *sample) {
    for (size_t i = 0, next_data = 0; i < fields.count; i++) {
        FieldPlace place = table->places[fields.items[i]];
        const Vector *values =
            place.is_partition ? vector_repeat(ctx->arena, table->partitions.columns[place.index],
                                               file->partition, data->count)
                               : data->columns[next_data++];
        vector_append_range(ctx->arena, (Vector *)sample->columns[i], values, 0, data->count);
    }
    sample->count += data->count;
}

Status file_table_read_sample(Ctx *ctx, TableSource *source, IndexList fields, Batch *out) {
    const FileTable *table = (const FileTable *)source;
    IndexList data_fields = {0};
    *out = batch_new(ctx->arena, fields.count, 0, NULL);
    for (size_t i = 0; i < fields.count; i++) {
        out->columns[i] = vector_new(ctx->arena, type_child(source->schema, fields.items[i]), 0);
        if (!table->places[fields.items[i]].is_partition)
            list_push(ctx->arena, &data_fields, table->places[fields.items[i]].index);
    }
    // Partition values cost nothing to read, and vary only from file to file.
    size_t most = data_fields.count > 0 ? MOST_FILES_SAMPLED : MOST_FILES_ASKED;
    size_t sampled = MIN(table->files.count, most);
    for (size_t i = 0; i < sampled; i++) {
        const TableFile *file = spread_file(table, i, sampled);
        Batch data;
        if (table->format->read_sample(ctx, table, &file->info, data_fields, SAMPLE_ROWS / sampled,
                                       &data) != OK)
            TRY(forgive_unreadable(ctx));
        else if (data.count > 0)
            append_sample(ctx, table, file, fields, &data, out);
    }
    return OK;
}
