// Avro as a file format: its options, its schema and its scan.
#include "sources/avro/avro.h"

#include "formats/columns.h"
#include "sources/avro/blocks.h"
#include "sources/formats.h"
#include "storage/whole_files.h"

enum { MOST_BLOCKS_IN_A_BATCH = 16 };

typedef struct {
    AvroOptions options;      // but each scan takes its calendar from its own settings
    const AvroSchema *wanted; // NULL for each file's own
} AvroTable;

// ---- The table

Status avro_given_schema(Ctx *ctx, SettingList options, Str *out) {
    const char *json = options_get(options, "avroSchema");
    const char *path = options_get(options, "avroSchemaUrl");
    *out = json ? str_of(json) : (Str){0};
    if (json || !path)
        return OK;
    FileInfo file;
    TRY(path_resolve(ctx, path, &path));
    TRY(storage_inspect(ctx, path, &file));
    if (file.kind != ENTRY_FILE)
        return raise_error(ctx, E_PATH_NOT_FOUND, "There is no Avro schema at %s.", path);
    return storage_read_whole(ctx, &file, out);
}

Status avro_check_fields(Ctx *ctx, FieldList fields) {
    FOR_EACH (field, fields)
        if (type_contains(field->type, TYPE_VARIANT) || type_contains(field->type, TYPE_INTERVAL) ||
            type_contains(field->type, TYPE_TIME))
            return raise_unsupported_column(ctx, "Avro", field);
    return OK;
}

static Status drop_other_extensions(Ctx *ctx, FileTable *table) {
    SettingList options = options_with_settings(ctx, table->options, "avro.");
    bool drops = false;
    TRY(options_get_flag(ctx, options, "avro.mapred.ignore.inputs.without.extension", &drops));
    bool keeps = !drops;
    TRY(options_get_flag(ctx, options, "ignoreExtension", &keeps));
    size_t kept = 0;
    FOR_EACH (file, table->files)
        if (keeps || str_ends_with(str_of(file->info.path), STR(".avro")))
            table->files.items[kept++] = *file;
    table->files.count = kept;
    return OK;
}

static Status prepare(Ctx *ctx, FileTable *table) {
    AvroTable *own = NEW_ARRAY(ctx->arena, AvroTable, 1);
    Str json;
    table->prepared = own;
    TRY(avro_options_parse(ctx, table->options, true, &own->options));
    TRY(avro_given_schema(ctx, table->options, &json));
    if (json.data)
        TRY(avro_schema_parse(ctx, json, &own->wanted));
    return drop_other_extensions(ctx, table);
}

static Status parse_own_schema(const AvroBlocks *blocks, const AvroSchema **out) {
    Str json = str_of(avro_metadata(blocks->header.metadata, "avro.schema"));
    return avro_schema_parse(blocks->ctx, json, out) == OK ? OK : avro_blocks_blame(blocks);
}

static Status infer_schema(Ctx *ctx, const FileTable *table, const Type **out) {
    const AvroTable *own = table->prepared;
    const AvroSchema *schema = own->wanted;
    AUTO(AvroBlocks) blocks = {ctx};
    for (size_t i = 0; !schema && i < table->files.count; i++) {
        const FileInfo *file = &table->files.items[i].info;
        if (file->size == 0 ||
            (avro_blocks_open(&blocks, file) == OK && parse_own_schema(&blocks, &schema) == OK))
            continue;
        if (!file_table_ignores_error(ctx, table))
            return FAILED;
        schema = NULL;
    }
    Field root = {0};
    if (schema)
        TRY(avro_schema_to_type(ctx, schema, &own->options, &root));
    *out = root.type;
    if (root.type && root.type->kind != TYPE_STRUCT)
        return raise_avro(ctx, "The rows of a table are Avro records, not %s.",
                          type_sql(ctx->arena, root.type));
    return OK;
}

static Status check_fields(Ctx *ctx, const FileTable *table) {
    return avro_check_fields(ctx, table->data_fields);
}

// A guess from the first block.
static Status count_rows(Ctx *ctx, UNUSED const FileTable *table, const FileInfo *file,
                         TableStatistics *out) {
    AUTO(AvroBlocks) blocks = {ctx};
    AvroBlock block = {0};
    TRY(avro_blocks_open(&blocks, file));
    if (avro_blocks_remain(&blocks))
        TRY(avro_blocks_peek(&blocks, &block));
    double count =
        (double)(file->size - blocks.first_block) / (double)(block.size + AVRO_SYNC_SIZE);
    *out = (TableStatistics){MIN(count * (double)block.row_count, 1e15)};
    return OK;
}

static Status cut(Ctx *ctx, UNUSED const FileTable *table, FilePiece split, FilePieceList *out) {
    int64_t size = path_is_local(split.file->info.path) ? FILE_PIECE_BYTES : 4 * FILE_PIECE_BYTES;
    file_piece_cut(ctx->arena, split, size, out);
    return OK;
}

// ---- The scan

typedef struct {
    const FileScan *scan;
    AvroBlocks blocks;
    const TableFile *file; // the one that is open
    const Type *type;      // a STRUCT of the fields that are decoded
    Map decoders;          // by schema and calendar, which most files share
    const AvroDecoder *decoder;
    Buffer memory[MOST_BLOCKS_IN_A_BATCH];
    AvroInput rows; // what is left of the current block
    size_t row_count;
} AvroScan;

static bool decodes_all_fields(const FileScan *scan) {
    return ((const AvroTable *)scan->table->prepared)->options.matches_by_position;
}

static Status scan_open(Task *task, const FileScan *request, void **out) {
    Arena *arena = task->ctx->arena;
    FieldList all = request->table->data_fields, wanted = {0};
    FOR_EACH (index, request->output)
        list_push(arena, &wanted, all.items[*index]);
    *out = NEW(arena, AvroScan, request, {task->ctx}, .decoders = {arena},
               .type = type_struct(arena, decodes_all_fields(request) ? all : wanted));
    return OK;
}

// Options decide the calendar only of a file that Spark did not write.
static Calendar calendar_of_file(SettingList metadata, Calendar calendar) {
    const char *version = avro_metadata(metadata, SPARK_VERSION_KEY.data);
    const char *zone = avro_metadata(metadata, SPARK_ZONE_KEY.data);
    if (version)
        calendar.mode =
            strcmp(version, "3.0.0") < 0 || avro_metadata(metadata, SPARK_JULIAN_KEY.data)
                ? REBASE_LEGACY
                : REBASE_CORRECTED;
    calendar.zone_id = zone ? str_of(zone) : calendar.zone_id;
    return calendar;
}

static Status choose_decoder(AvroScan *scan) {
    Ctx *ctx = scan->blocks.ctx;
    const AvroTable *own = scan->scan->table->prepared;
    SettingList metadata = scan->blocks.header.metadata;
    AvroOptions options;
    TRY(avro_options_parse(ctx, scan->scan->table->options, true, &options));
    Calendar *calendar = &options.calendar;
    *calendar = calendar_of_file(metadata, *calendar);
    Str key = str_of(arena_printf(scan->blocks.arena, "%d %s %s", calendar->mode,
                                  calendar->zone_id.data, avro_metadata(metadata, "avro.schema")));
    if ((scan->decoder = map_get(&scan->decoders, key)))
        return OK;
    const AvroSchema *written;
    calendar->zone_id.data = str_copy(ctx->arena, calendar->zone_id);
    TRY(parse_own_schema(&scan->blocks, &written));
    TRY(avro_decoder_new(ctx, written, own->wanted ? own->wanted : written, scan->type, &options,
                         &scan->decoder));
    *map_slot(&scan->decoders, key) = (void *)scan->decoder;
    return OK;
}

static Status scan_begin(void *reader, const FilePiece *piece) {
    AvroScan *scan = reader;
    if (scan->file != piece->file) {
        scan->file = NULL;
        TRY(avro_blocks_open(&scan->blocks, &piece->file->info));
        TRY(choose_decoder(scan));
        scan->file = piece->file;
    }
    scan->row_count = 0;
    FileRange range = {piece->start, piece->end - piece->start};
    file_expect(&scan->blocks.file, (FileRangeList){&range, 1, 1}, true);
    return avro_blocks_restrict(&scan->blocks, piece->start, piece->end);
}

static Status decode(AvroScan *scan, Arena *arena, Vector *records, size_t count) {
    scan->rows.arena = arena;
    scan->row_count -= count;
    if (avro_decode_rows(scan->decoder, &scan->rows, records, count) != OK)
        return avro_blocks_blame(&scan->blocks);
    if (scan->row_count == 0 && scan->rows.at != scan->rows.end)
        return raise_unreadable(scan->blocks.ctx, scan->file->info.path,
                                "a block has more bytes than its rows take");
    return OK;
}

// Strings point into their blocks, each of which has its own memory for as long as the batch lasts.
// A block that outlasts a batch is always the first.
static Status fill_batch(AvroScan *scan, Arena *arena, Vector *records, size_t most) {
    if (scan->row_count > 0)
        TRY(decode(scan, arena, records, MIN(scan->row_count, most)));
    for (size_t slot = 0; scan->row_count == 0 && avro_blocks_remain(&scan->blocks);) {
        AvroBlock block;
        Str bytes;
        TRY(check_limits(scan->blocks.ctx));
        TRY(avro_blocks_peek(&scan->blocks, &block));
        slot = records->count > 0 ? slot + 1 : 0;
        if (records->count > 0 &&
            (records->count + block.row_count > most || slot == MOST_BLOCKS_IN_A_BATCH))
            break;
        TRY(avro_blocks_take(&scan->blocks, block, &scan->memory[slot], &bytes));
        scan->rows = avro_input(scan->blocks.ctx, arena, bytes);
        scan->row_count = block.row_count;
        TRY(decode(scan, arena, records, MIN(block.row_count, most)));
    }
    return OK;
}

static Status scan_next(void *reader, Task *task, Batch *out) {
    AvroScan *scan = reader;
    IndexList output = scan->scan->output;
    size_t most = job_batch_rows(task->job);
    Vector *records = column_new_empty(task->scratch, scan->type, most);
    TRY(fill_batch(scan, task->scratch, records, most));
    column_finish(records);
    *out = batch_new(task->scratch, output.count, records->count, NULL);
    for (size_t i = 0; i < output.count; i++)
        out->columns[i] = records->children[decodes_all_fields(scan->scan) ? output.items[i] : i];
    return OK;
}

static void scan_close(void *reader) {
    AvroScan *scan = reader;
    AvroBlocks_cleanup(&scan->blocks);
    for (size_t i = 0; i < MOST_BLOCKS_IN_A_BATCH; i++)
        buffer_free(&scan->memory[i]);
}

const FileFormat avro_format = {
    .name = "avro",
    .encoder = &avro_file_encoder,
    .prepare = prepare,
    .infer_schema = infer_schema,
    .check_fields = check_fields,
    .count_rows = count_rows,
    .cut = cut,
    .open = scan_open,
    .begin = scan_begin,
    .next = scan_next,
    .close = scan_close,
};
