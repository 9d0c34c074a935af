// Parquet as a file format: its schema and statistics, and the table of all its operations.
#include "sources/formats.h"
#include "sources/parquet/chunk_statistics.h"
#include "sources/parquet/encoder.h"
#include "sources/parquet/scan.h"
#include "types/type_json.h"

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

// NULL if they do not merge.
static const Type *merge_types(Ctx *ctx, const Type *a, const Type *b) {
    if (a->kind == TYPE_DECIMAL && b->kind == TYPE_DECIMAL && a->scale == b->scale)
        return a->precision >= b->precision ? a : b;
    if (a->kind != b->kind || !type_is_nested(a))
        return type_same(a, b) ? a : NULL;
    Type *merged = arena_copy(ctx->arena, a, sizeof *a);
    merged->fields = list_clone(ctx->arena, a->fields);
    FOR_EACH (field, b->fields) {
        ptrdiff_t known = a->kind == TYPE_STRUCT ? fields_find(ctx, a->fields, field->name)
                                                 : field - b->fields.items;
        if (known < 0) {
            list_push(ctx->arena, &merged->fields, *field);
            continue;
        }
        const Type **type = &merged->fields.items[known].type;
        if (!(*type = merge_types(ctx, *type, field->type)))
            return NULL;
    }
    return merged;
}

static Status infer_schema(Ctx *ctx, const FileTable *table, const Type **out) {
    bool merges = setting_flag(ctx, "spark.sql.parquet.mergeSchema");
    TRY(options_get_flag(ctx, table->options, "mergeSchema", &merges));
    *out = NULL;
    for (size_t i = 0; i < table->files.count && (merges || !*out); i++) {
        const FileInfo *file = &table->files.items[i].info;
        const Type *own, *so_far = *out;
        if (read_file_schema(ctx, table, file, &own) != OK) {
            if (file_table_ignores_error(ctx, table))
                continue;
            return FAILED;
        }
        if (!(*out = so_far ? merge_types(ctx, so_far, own) : own))
            return raise_as(ctx, EXCEPTION_SPARK, E_CANNOT_MERGE_SCHEMAS,
                            "The schema of %s, %s, does not merge with %s.", file->path,
                            type_sql(ctx->arena, own), type_sql(ctx->arena, so_far));
    }
    return OK;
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
