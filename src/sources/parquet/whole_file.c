#include "sources/parquet/whole_file.h"

#include "sources/parquet/field_reader.h"
#include "sources/parquet/write/encoder.h"

typedef struct {
    PageSource *source;
    Arena *scratch;
    LIST(FieldReader *) readers;
    BatchVisitor *visit;
    void *argument;
} Reading;

static Status read_group(const Reading *reading, const RowGroup *group) {
    Ctx *ctx = reading->source->ctx;
    Arena *scratch = reading->scratch;
    FOR_EACH (reader, reading->readers)
        field_reader_start(*reader, group);
    for (int64_t first = 0; first < group->row_count; first += BATCH_ROWS) {
        TRY(check_limits(ctx));
        arena_reset(scratch);
        Selection rows = {NULL, (size_t)MIN(group->row_count - first, BATCH_ROWS)};
        Batch batch = batch_new(scratch, reading->readers.count, rows.count, NULL);
        for (size_t i = 0; i < batch.width; i++) {
            TRY(field_read(reading->readers.items[i], scratch, first, rows, &batch.columns[i]));
            batch.columns[i] = vector_flatten(scratch, batch.columns[i]);
        }
        TRY(reading->visit(ctx, scratch, &batch, reading->argument));
    }
    return OK;
}

static Status read_groups(Reading *reading, Arena *arena, FieldList fields, VectorList fills) {
    FileTable table = {.data_fields = fields, .fills = fills};
    for (size_t i = 0; i < fields.count; i++) {
        const ParquetField *found;
        FieldReader *reader;
        TRY(field_reader_new(arena, reading->source, &table, i, &found, &reader));
        list_push(arena, &reading->readers, reader);
    }
    FOR_EACH (group, reading->source->footer->groups)
        TRY(read_group(reading, group));
    return OK;
}

Status parquet_read_file(Ctx *ctx, SourceCache *cache, const FileInfo *file, FieldList fields,
                         BatchVisitor *visit, void *argument) {
    return parquet_read_filled_file(ctx, cache, file, fields, (VectorList){0}, visit, argument);
}

Status parquet_read_filled_file(Ctx *ctx, SourceCache *cache, const FileInfo *file,
                                FieldList fields, VectorList fills, BatchVisitor *visit,
                                void *argument) {
    Footer *footer;
    AUTO(PageSource) source = {0};
    TRY(footer_get(ctx, cache, file, &footer));
    TRY(page_source_open(ctx, footer, (ReadOptions){.verifies_own_files = true}, &source));
    Arena *arena = arena_create(ctx->pool);
    Reading reading = {&source, arena_create(ctx->pool), .visit = visit, .argument = argument};
    Status status = read_groups(&reading, arena, fields, fills);
    arena_release(reading.scratch);
    arena_release(arena);
    return status;
}

Status parquet_prepare_standard(Ctx *ctx, SettingList options, FileLayout *layout) {
    static const Setting standard[] = {
        {"spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED"},
        {"spark.sql.parquet.fieldId.write.enabled", "true"},
        {"spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"},
        {"spark.sql.parquet.writeLegacyFormat", "false"},
    };
    const Settings *own = ctx->settings;
    Settings *settings = settings_copy(ctx->arena, own);
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        TRY(settings_set(ctx, ctx->arena, settings, standard[i].key, standard[i].value));
    ctx->settings = settings;
    Status status = parquet_encoder.prepare(ctx, options, layout);
    ctx->settings = own;
    return status;
}

Status parquet_encode_file(Ctx *ctx, const Type *schema, BatchList rows, Text *out) {
    FileLayout layout = {schema};
    EncodedBlockList blocks = {0};
    TRY(parquet_prepare_standard(ctx, (SettingList){0}, &layout));
    text_append(out, layout.header);
    FOR_EACH (batch, rows) {
        EncodedBlock block;
        TRY(parquet_encoder.encode(ctx, ctx->arena, &layout, (BatchList){batch, 1, 1}, &block));
        block.offset = (int64_t)out->length;
        text_append(out, block.bytes);
        list_push(ctx->arena, &blocks, block);
    }
    Text footer = {ctx->arena};
    parquet_add_footer(&footer, &layout, blocks);
    text_append(out, text_str(&footer));
    return OK;
}
