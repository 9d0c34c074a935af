// A checkpoint has the actions of a commit as Parquet columns. They go through JSON both ways, so
// that one parser and one printer serve for both.
#include "base/thread.h"
#include "formats/columns.h"
#include "formats/json/json_format.h"
#include "sources/delta/log.h"
#include "sources/delta/properties.h"
#include "sources/parquet/footer.h"
#include "sources/parquet/whole_file.h"
#include "sql/parser.h"
#include "storage/whole_files.h"

// ---- Reading

typedef struct {
    ActionParser parser;
    const Type *type;
    JsonPrinter *printer;
    Ctx *keeper; // its arena takes the actions
} Reading;

static Status parse_rows(Ctx *ctx, Arena *scratch, const Batch *batch, void *argument) {
    const Reading *reading = argument;
    Vector *rows = vector_wrap(scratch, reading->type, NULL, batch->count);
    rows->children = (Vector **)batch->columns;
    Text lines = {scratch};
    for (size_t row = 0; row < batch->count; row++) {
        TRY(json_printer_add(reading->printer, ctx, rows, row, &lines));
        text_push(&lines, '\n');
    }
    if (delta_parse_actions(reading->keeper, &reading->parser, text_str(&lines)) == OK)
        return OK;
    ctx->error = reading->keeper->error;
    return FAILED;
}

static Status read_parquet(Ctx *ctx, SourceCache *cache, const FileInfo *file, Reading *reading) {
    Footer *footer;
    TRY(footer_get(ctx, cache, file, &footer));
    TRY(parquet_infer_type(ctx, &footer->root, &reading->type));
    SettingList options =
        LIST_OF(ctx->arena, SettingList, {"ignoreNullFields", "true"}, {"timeZone", "UTC"});
    TRY(json_printer_new(ctx, reading->type, options, &reading->printer));
    return parquet_read_file(ctx, cache, file, reading->type->fields, parse_rows, reading);
}

Status delta_read_log_file(Ctx *ctx, SourceCache *cache, const char *root, const FileInfo *file,
                           DeltaActions *out) {
    Ctx passing = *ctx;
    passing.arena = arena_create(ctx->pool);
    Reading reading = {{root, file->path, arena_create(ctx->pool), out}, .keeper = ctx};
    Str text = {0};
    Status status = str_ends_with(str_of(file->path), STR(".json"))
                        ? storage_read_whole(&passing, file, &text)
                        : read_parquet(&passing, cache, file, &reading);
    if (status == OK)
        status = delta_parse_actions(ctx, &reading.parser, text);
    else
        ctx->error = passing.error;
    arena_release(reading.parser.scratch);
    arena_release(passing.arena);
    return status;
}

// ---- Writing

#define PAIRS "MAP<STRING, STRING>"
#define FILE_FIELDS                                                                                \
    "path STRING, partitionValues " PAIRS ", size BIGINT, dataChange BOOLEAN, deletionVector "     \
    "STRUCT<storageType STRING, pathOrInlineDv STRING, offset INT, sizeInBytes INT, cardinality "  \
    "BIGINT>"

static const char checkpoint_schema[] =
    "txn STRUCT<appId STRING, version BIGINT, lastUpdated BIGINT>, "
    "add STRUCT<" FILE_FIELDS ", modificationTime BIGINT, stats STRING, tags " PAIRS ">, "
    "remove STRUCT<" FILE_FIELDS ", deletionTimestamp BIGINT, extendedFileMetadata BOOLEAN>, "
    "metaData STRUCT<id STRING, name STRING, description STRING, "
    "format STRUCT<provider STRING, options " PAIRS ">, schemaString STRING, "
    "partitionColumns ARRAY<STRING>, configuration " PAIRS ", createdTime BIGINT>, "
    "protocol STRUCT<minReaderVersion INT, minWriterVersion INT, readerFeatures ARRAY<STRING>, "
    "writerFeatures ARRAY<STRING>>, "
    "domainMetadata STRUCT<domain STRING, configuration STRING, removed BOOLEAN>";

static DeltaFileList files_since(Arena *arena, DeltaFileList files, int64_t time) {
    DeltaFileList kept = {0};
    FOR_EACH (file, files) {
        DeltaFile *copy = arena_copy(arena, *file, sizeof **file);
        copy->changes_data = false;
        if (copy->time >= time)
            list_push(arena, &kept, copy);
    }
    return kept;
}

static Status actions_to_keep(Ctx *ctx, const DeltaActions *state, int64_t now, DeltaActions *out) {
    int64_t retention;
    TRY(property_duration(ctx, state->metadata->configuration, PROPERTY_FILE_RETENTION,
                          &retention));
    *out = (DeltaActions){.protocol = state->protocol,
                          .metadata = state->metadata,
                          .added = files_since(ctx->arena, state->added, INT64_MIN),
                          .removed = files_since(ctx->arena, state->removed, now - retention),
                          .progress = state->progress};
    FOR_EACH (domain, state->domains)
        if (domain->value)
            list_push(ctx->arena, &out->domains, *domain);
    return OK;
}

static Status encode_lines(Ctx *ctx, Str lines, Text *out, int64_t *count) {
    enum { GROUP_ROWS = 32768 };
    const Type *type;
    JsonParser *parser;
    BatchList groups = {0};
    TRY(sql_parse_schema(ctx, checkpoint_schema, &type));
    TRY(json_parser_new(ctx, type, LIST_OF(ctx->arena, SettingList, {"mode", "FAILFAST"}),
                        JSON_FROM_VALUE, &parser));
    while (lines.length > 0) {
        Vector *rows = column_new_empty(ctx->arena, type, 64);
        while (lines.length > 0 && rows->count < GROUP_ROWS) {
            size_t end =
                (size_t)((const char *)memchr(lines.data, '\n', lines.length) - lines.data);
            TRY(json_parser_add(parser, ctx->arena, str_slice(lines, 0, end), rows));
            lines = str_slice(lines, end + 1, lines.length);
        }
        column_finish(rows);
        *count += (int64_t)rows->count;
        list_push(ctx->arena, &groups,
                  (Batch){rows->count, type->fields.count, (const Vector **)rows->children});
        TRY(check_limits(ctx));
    }
    return parquet_encode_file(ctx, type, groups, out);
}

// All from the newest checkpoint that has expired stays, so that each later version can be read.
static Status remove_expired(Ctx *ctx, const DeltaLog *log, SettingList properties, int64_t now) {
    int64_t retention, kept = 0;
    bool cleans = true;
    TRY(options_get_flag(ctx, properties, "delta.enableExpiredLogCleanup", &cleans));
    TRY(property_duration(ctx, properties, PROPERTY_LOG_RETENTION, &retention));
    FOR_EACH (checkpoint, log->checkpoints) {
        const LogCommit *commit = delta_listed_commit(log, checkpoint->version);
        if (cleans && commit && commit->time < (now - retention) / MILLIS_PER_DAY * MILLIS_PER_DAY)
            kept = checkpoint->version;
    }
    FileInfoList expired = {0};
    FOR_EACH (entry, log->entries) {
        int64_t version = delta_version_of_name(path_name(entry->path));
        if (version >= 0 && version < kept && entry->kind == ENTRY_FILE)
            list_push(ctx->arena, &expired, *entry);
    }
    return storage_remove_files(ctx, expired);
}

Status delta_write_checkpoint(Ctx *ctx, SourceCache *cache, const char *root, int64_t version) {
    int64_t now = clock_epoch_microseconds() / 1000, count = 0;
    DeltaLog log;
    const DeltaSnapshot *snapshot;
    DeltaActions actions;
    Text lines = {ctx->arena}, bytes = {ctx->arena}, hint = {ctx->arena};
    TRY(delta_list_log(ctx, cache, root, &log));
    TRY(delta_snapshot(ctx, &log, version, &snapshot));
    TRY(actions_to_keep(ctx, &snapshot->state, now, &actions));
    delta_print_actions(&lines, &actions);
    TRY(encode_lines(ctx, text_str(&lines), &bytes, &count));
    bool was_made;
    TRY(storage_put_new(ctx, delta_log_path(ctx, root, version, ".checkpoint.parquet"),
                        text_str(&bytes), &was_made));
    if (!was_made)
        return OK;
    text_push(&hint, '{');
    json_put_integer(&hint, "version", version);
    json_put_integer(&hint, "size", count);
    text_add(&hint, "}\n");
    TRY(storage_put(ctx, path_join(ctx, root, DELTA_LOG_FOLDER "/_last_checkpoint"),
                    text_str(&hint)));
    return remove_expired(ctx, &log, actions.metadata->configuration, now);
}
