// Reads records. Each Kafka partition is a morsel, and one of Spark's partitions.
#include "sources/kafka/client.h"

#include <inttypes.h>

enum { KEY, VALUE, TOPIC, PARTITION, OFFSET, TIMESTAMP, TIMESTAMP_TYPE, HEADERS };
enum { MOST_BATCH_BYTES = 8 << 20 };

typedef struct {
    TableSource source;
    SettingList options;
    Kafka *kafka; // NULL for a batch query, which finds its offsets when it is scanned
    KafkaOffsets starts, ends;
    int64_t patience; // for the next record, in milliseconds
} Topics;

typedef struct {
    Topics topics;
    ScanRequest request;
} Reading;

typedef struct {
    rd_kafka_topic_t *topic; // NULL between morsels
    KafkaOffset next;
    int64_t end;
    uint32_t morsel;
} Reader;

// ---- Planning

static Status find_batch_range(Ctx *ctx, Topics *topics) {
    SettingList options = topics->options;
    if (str_equal_ignoring_case(options_get_text(options, "startingOffsets", ""), STR("latest")))
        return raise_bad_option(ctx, "starting offset can't be latest for batch queries on Kafka.");
    if (str_equal_ignoring_case(options_get_text(options, "endingOffsets", ""), STR("earliest")))
        return raise_bad_option(ctx, "ending offset can't be earliest for batch queries on Kafka.");
    TRY(kafka_connect(ctx, options, false, &topics->kafka));
    TRY(kafka_chosen_offsets(ctx, topics->kafka, options, true, KAFKA_EARLIEST, &topics->starts));
    return kafka_chosen_offsets(ctx, topics->kafka, options, false, KAFKA_LATEST, &topics->ends);
}

static Status find_ends(Ctx *ctx, const Topics *topics, int64_t which, KafkaOffsets *out) {
    *out = list_clone(ctx->arena, topics->ends);
    FOR_EACH (offset, *out)
        offset->offset = which;
    return kafka_look_up(ctx, topics->kafka, *out);
}

// Leaves a start for each end, and only what the cluster still has between them.
static Status narrow_to_available(Ctx *ctx, Topics *topics) {
    KafkaOffsets earliest, latest;
    TRY(find_ends(ctx, topics, KAFKA_EARLIEST, &earliest));
    TRY(find_ends(ctx, topics, KAFKA_LATEST, &latest));
    for (size_t i = 0; i < earliest.count; i++) {
        KafkaOffset *first = &earliest.items[i], *last = &latest.items[i];
        const KafkaOffset *given = kafka_offset_find(topics->starts, *first);
        int64_t start = given ? given->offset : 0, end = topics->ends.items[i].offset;
        if (start > end || (start < end && (start < first->offset || end > last->offset)))
            TRY(kafka_report_loss(ctx, topics->options, *first,
                                  arena_printf(ctx->arena,
                                               "has the offsets from %" PRId64 " to %" PRId64
                                               ", and was to be read from %" PRId64 " to %" PRId64,
                                               first->offset, last->offset, start, end)));
        first->offset = MAX(first->offset, start);
        last->offset = MIN(last->offset, end);
    }
    topics->starts = earliest;
    topics->ends = latest;
    return OK;
}

static Status count_partitions(Task *task, size_t *morsel_count) {
    Topics *topics = &((Reading *)task->shared)->topics;
    if (!topics->kafka)
        TRY(find_batch_range(task->ctx, topics));
    *morsel_count = topics->ends.count;
    return narrow_to_available(task->ctx, topics);
}

// ---- Records

static void append_bytes(Arena *arena, Vector *vector, const void *bytes, size_t size) {
    if (bytes)
        vector_append_string(arena, vector, (Str){bytes, size});
    else
        vector_append_null(arena, vector);
}

static void append_headers(Arena *arena, Vector *lists, const rd_kafka_message_t *record) {
    rd_kafka_headers_t *headers;
    Vector *pairs = lists->children[0];
    Span span = {(uint32_t)pairs->count};
    const char *name;
    const void *value;
    size_t size;
    if (rd.rd_kafka_message_headers(record, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        for (; !rd.rd_kafka_header_get_all(headers, span.length, &name, &value, &size);
             span.length++) {
            vector_append_string(arena, pairs->children[0], str_of(name));
            append_bytes(arena, pairs->children[1], value, size);
            vector_grow(arena, pairs, 1);
        }
    }
    if (span.length > 0)
        vector_append_span(arena, lists, span);
    else
        vector_append_null(arena, lists);
}

// A column that is not wanted is NULL.
static void append_record(Arena *arena, Vector **columns, const rd_kafka_message_t *record) {
    rd_kafka_timestamp_type_t kind;
    int64_t time = rd.rd_kafka_message_timestamp(record, &kind);
    if (columns[KEY])
        append_bytes(arena, columns[KEY], record->key, record->key_len);
    if (columns[VALUE])
        append_bytes(arena, columns[VALUE], record->payload, record->len);
    if (columns[OFFSET])
        vector_append_integer(arena, columns[OFFSET], record->offset);
    if (columns[TIMESTAMP])
        vector_append_integer(arena, columns[TIMESTAMP], (int128_t)time * 1000);
    if (columns[TIMESTAMP_TYPE]) // Java counts them from -1
        vector_append_integer(arena, columns[TIMESTAMP_TYPE], (int)kind - 1);
    if (columns[HEADERS])
        append_headers(arena, columns[HEADERS], record);
}

// ---- Morsels

static void stop_reading(Task *task) {
    Reader *reader = task->local;
    if (!reader->topic)
        return;
    rd.rd_kafka_consume_stop(reader->topic, reader->next.partition);
    rd.rd_kafka_topic_destroy(reader->topic);
    reader->topic = NULL;
}

static Status open_reader(Task *task) {
    task->local = NEW(task->ctx->arena, Reader);
    return OK;
}

static Status begin_partition(Task *task, size_t morsel) {
    const Topics *topics = &((Reading *)task->shared)->topics;
    Reader *reader = task->local;
    stop_reading(task);
    *reader = (Reader){NULL, topics->starts.items[morsel], topics->ends.items[morsel].offset,
                       (uint32_t)morsel};
    if (reader->next.offset >= reader->end)
        return OK;
    reader->topic = rd.rd_kafka_topic_new(topics->kafka->handle, reader->next.topic, NULL);
    if (reader->topic &&
        rd.rd_kafka_consume_start(reader->topic, reader->next.partition, reader->next.offset) == 0)
        return OK;
    return raise_kafka(task->ctx, topics->kafka, "begin to read a partition",
                       rd.rd_kafka_last_error());
}

static Status wait_for_record(Task *task, const Topics *topics, rd_kafka_message_t **out) {
    const Reader *reader = task->local;
    for (int64_t waited = 0;; waited += KAFKA_WAIT_MILLISECONDS) {
        *out = rd.rd_kafka_consume(reader->topic, reader->next.partition, KAFKA_WAIT_MILLISECONDS);
        rd_kafka_resp_err_t error = *out ? (*out)->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
        if (!error || (error == RD_KAFKA_RESP_ERR__PARTITION_EOF && (*out)->offset >= reader->end))
            return OK;
        if (*out)
            rd.rd_kafka_message_destroy(*out);
        bool may_pass =
            error == RD_KAFKA_RESP_ERR__TIMED_OUT || error == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        if (!may_pass || waited >= topics->patience || *job_stopping(task->job))
            return raise_kafka(task->ctx, topics->kafka,
                               arena_printf(task->scratch, "read the offset %" PRId64 " of %s-%d",
                                            reader->next.offset, reader->next.topic,
                                            reader->next.partition),
                               error);
        TRY(check_limits(task->ctx));
    }
}

// Offsets have gaps, where a transaction ends or the log was compacted.
static Status next_records(Task *task, Batch *out) {
    const Reading *reading = task->shared;
    const ScanRequest *request = &reading->request;
    Reader *reader = task->local;
    Arena *arena = task->scratch;
    Vector *columns[HEADERS + 1] = {0};
    FOR_EACH (column, request->output)
        columns[column_find(request->plan->scan.columns, column->id)] =
            vector_new(arena, column->type, 0);
    size_t count = 0;
    for (size_t size = 0, most = job_batch_rows(task->job);
         reader->next.offset < reader->end && count < most && size < MOST_BATCH_BYTES;) {
        rd_kafka_message_t *record;
        TRY(wait_for_record(task, &reading->topics, &record));
        if (record->offset < reader->end) {
            append_record(arena, columns, record);
            size += record->len + record->key_len;
            count++;
        }
        reader->next.offset = MIN(record->offset, reader->end) + 1;
        rd.rd_kafka_message_destroy(record);
    }
    if (reader->next.offset >= reader->end)
        stop_reading(task);
    columns[TOPIC] = vector_repeat(
        arena, literal_string(arena, &type_string, str_of(reader->next.topic)), 0, count);
    columns[PARTITION] =
        vector_repeat(arena, literal_integer(arena, &type_int, reader->next.partition), 0, count);
    *out = batch_new(arena, request->output.count, count, NULL);
    out->partition = reader->morsel;
    for (size_t i = 0; i < out->width; i++)
        out->columns[i] =
            columns[column_find(request->plan->scan.columns, request->output.items[i].id)];
    return OK;
}

// ---- Tables

static Status start_scan(Ctx *ctx, TableSource *source, const ScanRequest *request, Source *out) {
    static const SourceOps ops = {count_partitions, open_reader, begin_partition, next_records,
                                  stop_reading};
    *out = (Source){&ops, NEW(ctx->arena, Reading, *(Topics *)source, *request)};
    return OK;
}

Status kafka_range(Ctx *ctx, Kafka *kafka, SettingList options, KafkaOffsets starts,
                   KafkaOffsets ends, TableSource **out) {
    static const TableSourceOps ops = {"kafka", .scan = start_scan};
    Arena *arena = ctx->arena;
    FieldList fields =
        LIST_OF(arena, FieldList, {"key", &type_binary, true}, {"value", &type_binary, true},
                {"topic", &type_string, true}, {"partition", &type_int, true},
                {"offset", &type_bigint, true}, {"timestamp", &type_timestamp, true},
                {"timestampType", &type_int, true});
    bool has_headers = false;
    TRY(options_get_flag(ctx, options, "includeHeaders", &has_headers));
    FieldList pair =
        LIST_OF(arena, FieldList, {"key", &type_string, true}, {"value", &type_binary, true});
    if (has_headers)
        list_push(arena, &fields,
                  {"headers", type_array(arena, type_struct(arena, pair), true), true});
    Topics *topics = NEW(arena, Topics, {&ops, type_struct(arena, fields)}, options, kafka, starts,
                         ends, 120000);
    *out = &topics->source;
    return options_get_integer(ctx, options, "kafkaConsumer.pollTimeoutMs", &topics->patience);
}

Status kafka_open(Ctx *ctx, const SourceOptions *options, TableSource **out) {
    if (options->schema)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "Kafka source has a fixed schema and cannot be set with a custom one.");
    TRY(kafka_check_subscription(ctx, options->options));
    TRY(kafka_properties(ctx, options->options, false, &(SettingList){0}));
    return kafka_range(ctx, NULL, options->options, (KafkaOffsets){0}, (KafkaOffsets){0}, out);
}
