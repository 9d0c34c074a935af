// Reads each partition with a binary COPY. A worker keeps one connection for all of its partitions.
#include "sources/postgres/decode.h"
#include "sources/postgres/table.h"

enum { MOST_BATCH_BYTES = 16 << 20 };

#define COPY_SIGNATURE STR("PGCOPY\n\377\r\n\0")

typedef struct {
    Client client;
    uint32_t partition;
    bool is_at_start, is_reading;
} Reader;

static Status scan_start(Task *task, size_t *morsel_count) {
    const ScanRequest *request = task->shared;
    *morsel_count = MAX(postgres_table(request->plan)->partitions.count, 1);
    return OK;
}

static Status scan_open(Task *task) {
    task->local = NEW_ARRAY(task->ctx->arena, Reader, 1);
    return OK;
}

static Status scan_begin_morsel(Task *task, size_t morsel) {
    Ctx *ctx = task->ctx;
    const ScanRequest *request = task->shared;
    const PostgresTable *table = postgres_table(request->plan);
    Reader *reader = task->local;
    if (reader->is_reading)
        Client_cleanup(&reader->client);
    if (!reader->client.handle)
        TRY(client_open(ctx, &table->server, &reader->client));
    *reader = (Reader){reader->client, (uint32_t)morsel, true, true};
    const char *query = postgres_query(
        ctx, request, table->partitions.count > 0 ? table->partitions.items[morsel] : NULL);
    return client_run(ctx, &reader->client,
                      arena_printf(ctx->arena, "COPY (%s) TO STDOUT (FORMAT binary)", query));
}

static void skip_header(CopyInput *input) {
    input->failed = !str_starts_with(input->rest, COPY_SIGNATURE);
    if (!input->failed)
        input->rest = str_slice(input->rest, COPY_SIGNATURE.length, input->rest.length);
    copy_take_integer(input, 4); // flags
    copy_take_value(input);      // extensions
}

// Each message holds one row. `values` has `stride` places for each column.
static Status split_row(Task *task, Str message, Str *values, size_t stride, size_t *count) {
    Reader *reader = task->local;
    size_t width = ((const ScanRequest *)task->shared)->output.count;
    CopyInput input = {{arena_copy(task->scratch, message.data, message.length), message.length}};
    if (reader->is_at_start)
        skip_header(&input);
    reader->is_at_start = false;
    int64_t given = copy_take_integer(&input, 2);
    if (given == -1)
        return OK;
    for (size_t i = 0; i < width; i++)
        values[i * stride + *count] = copy_take_value(&input);
    ++*count;
    if (input.failed || given != (int64_t)width || input.rest.length > 0)
        return raise_error(task->ctx, E_FAILED_JDBC__UNCLASSIFIED,
                           "PostgreSQL sent a damaged row.");
    return OK;
}

static Status scan_next(Task *task, Batch *out) {
    ColumnList columns = ((const ScanRequest *)task->shared)->output;
    Reader *reader = task->local;
    size_t most = job_batch_rows(task->job), count = 0;
    Str *values = RAW_ARRAY(task->scratch, Str, columns.count * most), message;
    for (size_t bytes = 0; reader->is_reading && count < most && bytes < MOST_BATCH_BYTES;
         bytes += message.length) {
        TRY(client_copy_read(task->ctx, &reader->client, &message));
        reader->is_reading = message.data != NULL;
        if (reader->is_reading)
            TRY(split_row(task, message, values, most, &count));
    }
    *out = batch_new(task->scratch, columns.count, count, NULL);
    out->partition = reader->partition;
    for (size_t i = 0; i < columns.count; i++)
        TRY(postgres_decode(task->ctx, task->scratch, columns.items[i].name, columns.items[i].type,
                            values + i * most, count, (Vector **)&out->columns[i]));
    return OK;
}

static void scan_close(Task *task) { Client_cleanup(&((Reader *)task->local)->client); }

Status postgres_scan(Ctx *ctx, UNUSED TableSource *source, const ScanRequest *request,
                     Source *out) {
    static const SourceOps ops = {.start = scan_start,
                                  .open = scan_open,
                                  .begin_morsel = scan_begin_morsel,
                                  .next = scan_next,
                                  .close = scan_close};
    *out = (Source){&ops, arena_copy(ctx->arena, request, sizeof *request)};
    return OK;
}
