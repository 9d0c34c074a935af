// ORC as a file format: its options, schema and statistics, and the table of all its operations.
#include "sources/files/schemas.h"
#include "sources/formats.h"
#include "sources/orc/scan.h"
#include "sources/orc/stripe.h"
#include "sources/orc/write/encoder.h"

static Status prepare(Ctx *ctx, FileTable *table) {
    SettingList options = options_with_settings(ctx, table->options, "orc.");
    OrcReadOptions *own = NEW_ARRAY(ctx->arena, OrcReadOptions, 1);
    table->prepared = own;
    TRY(options_get_flag(ctx, options, "orc.force.positional.evolution",
                         &own->matches_by_position));
    TRY(options_refuse(ctx, options, "orc.force.positional.evolution.level", "1"));
    TRY(options_get_flag(ctx, options, "orc.proleptic.gregorian.default", &own->assumes_proleptic));
    own->zone = orc_machine_zone(ctx);
    return OK;
}

// Hive leaves empty files, and files without columns, for partitions that have no rows.
static Status read_file_schema(Ctx *ctx, const FileTable *table, const FileInfo *file,
                               const Type **out) {
    const OrcFooter *footer;
    *out = NULL;
    if (file->size == 0)
        return OK;
    TRY(orc_footer_get(ctx, table, file, &footer));
    return footer->root.children.count > 0 ? orc_infer_type(ctx, &footer->root, out) : OK;
}

static Status infer_schema(Ctx *ctx, const FileTable *table, const Type **out) {
    return file_schemas_merge(ctx, table, "spark.sql.orc.mergeSchema", read_file_schema, out);
}

static Status check_fields(Ctx *ctx, const FileTable *table) {
    return orc_check_fields(ctx, table->data_fields);
}

static Status count_rows(Ctx *ctx, const FileTable *table, const FileInfo *file,
                         TableStatistics *out) {
    const OrcFooter *footer;
    TRY(orc_footer_get(ctx, table, file, &footer));
    *out = (TableStatistics){(double)footer->row_count, true};
    return OK;
}

// The size of its dictionary in the first stripe, if it has one. The optimizer goes by the range of
// other types.
static Status count_distinct(Ctx *ctx, const OrcFooter *footer, const OrcNode *node, double *out) {
    AUTO(OrcInput) input = {ctx};
    TRY(orc_input_open(&input, footer));
    OrcDirectory directory = {&input, .arena = arena_create(ctx->pool)};
    Status status = orc_directory_read(&directory, footer->stripes.items);
    if (status == OK)
        *out = (double)directory.columns[node->column].entry_count;
    arena_release(directory.arena);
    return status;
}

// Those of the stripes are merged, since that also tells whether the values rise.
static Status column_statistics(Ctx *ctx, const FileTable *table, const FileInfo *file,
                                size_t field, ColumnStatistics *out) {
    const Type *type = table->data_fields.items[field].type;
    const OrcFooter *footer;
    const OrcNode *node;
    TRY(orc_footer_get(ctx, table, file, &footer));
    TRY(orc_find_column(ctx, table, footer, field, &node));
    if (!node && file_table_fill(table, field)) {
        *out = (ColumnStatistics){.null_count = 0, .distinct_count = 1};
        return OK;
    }
    PartStatisticsList parts = {0};
    FOR_EACH (stripe, footer->stripes) {
        Str message =
            node && stripe->statistics.count > 0 ? stripe->statistics.items[node->column] : STR("");
        list_push(ctx->arena, &parts,
                  orc_statistics_read(ctx->arena, footer, table->prepared, node, type, message,
                                      stripe->row_count));
    }
    if (node && type->kind == TYPE_STRING && parts.count > 0)
        TRY(count_distinct(ctx, footer, node, &parts.items->column.distinct_count));
    *out = statistics_merge(parts);
    return OK;
}

const FileFormat orc_format = {
    .name = "orc",
    .takes_filters = true,
    .prunes_fields = true,
    .encoder = &orc_encoder,
    .prepare = prepare,
    .infer_schema = infer_schema,
    .check_fields = check_fields,
    .count_rows = count_rows,
    .column_statistics = column_statistics,
    .read_sample = orc_read_sample,
    .cut = orc_cut,
    .open = orc_scan_open,
    .begin = orc_scan_begin,
    .next = orc_scan_next,
    .close = orc_scan_close,
};
