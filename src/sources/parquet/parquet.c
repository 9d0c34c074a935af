// Parquet as a file format: its schema and statistics, and the table of all its operations.
#include "sources/files/schemas.h"
#include "sources/formats.h"
#include "sources/parquet/chunk_statistics.h"
#include "sources/parquet/scan.h"
#include "sources/parquet/write/encoder.h"
#include "types/type_json.h"

#include <stdlib.h>

static Status check_options(Ctx *ctx, FileTable *table) {
    return read_options_parse(ctx, table->options, &(ReadOptions){0});
}

// Spark leaves its own schema in the footer, which tells what Parquet's cannot: intervals,
// collations and column metadata.
static Status read_file_schema(Ctx *ctx, const FileTable *table, const FileInfo *file,
                               const Type **out) {
    Footer *footer;
    TRY(footer_get(ctx, table->cache, file, &footer));
    if (footer->spark_schema.length > 0 &&
        type_from_json(ctx, ctx->arena, footer->spark_schema, out) == OK &&
        (*out)->kind == TYPE_STRUCT)
        return OK;
    return parquet_infer_type(ctx, &footer->root, out);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const TableFile *)a)->info.path, ((const TableFile *)b)->info.path);
}

// Spark goes through the files by path here, in whatever order they were named.
static Status infer_schema(Ctx *ctx, const FileTable *table, const Type **out) {
    FileTable sorted = *table;
    sorted.files = list_clone(ctx->arena, table->files);
    if (sorted.files.count > 1)
        qsort(sorted.files.items, sorted.files.count, sizeof(TableFile), compare_paths);
    return file_schemas_merge(ctx, &sorted, "spark.sql.parquet.mergeSchema", read_file_schema, out);
}

static Status count_rows(Ctx *ctx, const FileTable *table, const FileInfo *file,
                         TableStatistics *out) {
    Footer *footer;
    TRY(footer_get(ctx, table->cache, file, &footer));
    *out = (TableStatistics){(double)footer->row_count, true};
    return OK;
}

static Status column_statistics(Ctx *ctx, const FileTable *table, const FileInfo *file,
                                size_t field, ColumnStatistics *out) {
    Footer *footer;
    TRY(footer_get(ctx, table->cache, file, &footer));
    const Field *wanted = &table->data_fields.items[field];
    const ParquetField *found = parquet_find_child(ctx, &footer->root, wanted, field);
    const Vector *fill = found ? NULL : file_table_fill(table, field);
    if (!fill)
        return footer_statistics(ctx, footer, found, wanted->type, out);
    *out = (ColumnStatistics){.null_count = 0, .distinct_count = 1};
    return OK;
}

const FileFormat parquet_format = {
    .name = "parquet",
    .takes_filters = true,
    .prunes_fields = true,
    .encoder = &parquet_encoder,
    .prepare = check_options,
    .infer_schema = infer_schema,
    .count_rows = count_rows,
    .column_statistics = column_statistics,
    .read_sample = parquet_read_sample,
    .cut = parquet_cut,
    .open = parquet_scan_open,
    .begin = parquet_scan_begin,
    .next = parquet_scan_next,
    .close = parquet_scan_close,
    .row_indexes = parquet_scan_row_indexes,
};
