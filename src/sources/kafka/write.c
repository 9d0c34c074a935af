// Writes rows as records, in order. The write succeeds once the cluster has taken all of them.
#include "sources/kafka/client.h"

#include "eval/bind.h"
#include "sources/files/table.h"

enum { TOPIC, KEY, VALUE, HEADERS, PARTITION, WIDTH };

static Status check_delivered(Ctx *ctx, Kafka *kafka) {
    int error = kafka->undelivered;
    return error ? raise_kafka(ctx, kafka, "deliver a record", error) : check_limits(ctx);
}

static Str bytes_or_null(const Vector *vector, size_t row) {
    return vector_is_valid(vector, row) ? vector_string(vector, row) : (Str){0};
}

static rd_kafka_headers_t *headers_of(const Vector *lists, size_t row) {
    Span span = vector_is_valid(lists, row) ? vector_span(lists, row) : (Span){0};
    rd_kafka_headers_t *headers = span.length > 0 ? rd.rd_kafka_headers_new(span.length) : NULL;
    const Vector *pairs = lists->children[0];
    for (size_t i = span.start; i < (size_t)span.start + span.length; i++) {
        if (!vector_is_valid(pairs, i))
            continue;
        Str name = bytes_or_null(pairs->children[0], i),
            value = bytes_or_null(pairs->children[1], i);
        rd.rd_kafka_header_add(headers, name.data ? name.data : "", (ssize_t)name.length,
                               value.data, (ssize_t)value.length);
    }
    return headers;
}

static rd_kafka_resp_err_t offer_record(Kafka *kafka, const char *topic,
                                        const Vector *const *columns, size_t row) {
    Str key = bytes_or_null(columns[KEY], row), value = bytes_or_null(columns[VALUE], row);
    int32_t partition = vector_is_valid(columns[PARTITION], row)
                            ? ((const int32_t *)columns[PARTITION]->data)[row]
                            : RD_KAFKA_PARTITION_UA;
    rd_kafka_headers_t *headers = headers_of(columns[HEADERS], row);
    rd_kafka_resp_err_t error = rd.rd_kafka_producev(
        kafka->handle, RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_PARTITION(partition),
        RD_KAFKA_V_KEY(key.data, key.length), RD_KAFKA_V_VALUE((void *)value.data, value.length),
        RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);
    if (error && headers)
        rd.rd_kafka_headers_destroy(headers);
    return error;
}

static Status send_rows(Task *task, const Batch *in) {
    Kafka *kafka = task->shared;
    const Vector *columns[WIDTH];
    for (size_t i = 0; i < WIDTH; i++)
        columns[i] = vector_flatten(task->scratch, in->columns[i]);
    Text topic = {task->scratch};
    for (size_t row = 0; row < in->count;) {
        if (!vector_is_valid(columns[TOPIC], row))
            return raise_as(task->ctx, EXCEPTION_SPARK, E_UNNAMED,
                            "null topic present in the data. Use the topic option for setting a "
                            "default topic.");
        topic.length = 0;
        text_append(&topic, vector_string(columns[TOPIC], row));
        rd_kafka_resp_err_t error = offer_record(kafka, text_finish(&topic), columns, row);
        if (!error) {
            row++;
            continue;
        }
        if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            return raise_kafka(task->ctx, kafka, "send a record", error);
        rd.rd_kafka_poll(kafka->handle, 1);
        TRY(check_delivered(task->ctx, kafka));
    }
    rd.rd_kafka_poll(kafka->handle, 0);
    return check_delivered(task->ctx, kafka);
}

static Status wait_for_delivery(Task *task, UNUSED void *const *locals, UNUSED size_t local_count) {
    Kafka *kafka = task->shared;
    while (rd.rd_kafka_flush(kafka->handle, KAFKA_WAIT_MILLISECONDS) ==
           RD_KAFKA_RESP_ERR__TIMED_OUT)
        TRY(check_delivered(task->ctx, kafka));
    return check_delivered(task->ctx, kafka);
}

// ---- Planning

// NULL of the type if the rows have no such column. A STRING will do for a BINARY.
static Status find_part(Ctx *ctx, const Plan *input, const char *name, const Type *type,
                        bool is_required, Expr **out) {
    ptrdiff_t index = fields_find(ctx, plan_schema(ctx, input)->fields, name);
    if (index < 0 && is_required)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED, "Required attribute '%s' not found%s.",
                        name, type == &type_string ? ", nor the option of that name" : "");
    *out = index < 0 ? expr_null(ctx, type) : expr_column(ctx, input->output.items[index]);
    if (type_same((*out)->type, type) ||
        (type->layout == LAYOUT_STRING && (*out)->type->kind == TYPE_STRING))
        return OK;
    return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED, "The %s attribute must be of type %s%s.",
                    name, type == &type_binary ? "STRING or " : "", type_sql(ctx->arena, type));
}

Status kafka_write_plan(Ctx *ctx, Kafka *kafka, const WriteOptions *options, Plan *input,
                        Plan **out) {
    static const SinkOps ops = {.consume = send_rows, .finish = wait_for_delivery};
    Arena *arena = ctx->arena;
    if (options->mode != WRITE_APPEND && options->mode != WRITE_ERROR_IF_EXISTS)
        return raise_as(ctx, EXCEPTION_ANALYSIS, E_UNNAMED,
                        "Kafka allows only the save modes Append and ErrorIfExists.");
    const char *topic = options_get(options->options, "topic");
    FieldList pair =
        LIST_OF(arena, FieldList, {"key", &type_string, true}, {"value", &type_binary, true});
    Expr *parts[WIDTH + 1];
    if (topic)
        parts[TOPIC] = expr_literal(ctx, literal_string(arena, &type_string, str_of(topic)));
    else
        TRY(find_part(ctx, input, "topic", &type_string, true, &parts[TOPIC]));
    TRY(find_part(ctx, input, "key", &type_binary, false, &parts[KEY]));
    TRY(find_part(ctx, input, "value", &type_binary, true, &parts[VALUE]));
    TRY(find_part(ctx, input, "headers", type_array(arena, type_struct(arena, pair), true), false,
                  &parts[HEADERS]));
    TRY(find_part(ctx, input, "partition", &type_int, false, &parts[PARTITION]));
    // Whatever reads a row's position gets the rows one after another, in order.
    TRY(bind_call(ctx, "monotonically_increasing_id", (ExprList){0}, &parts[WIDTH]));
    ExprList values = {0};
    ColumnList columns = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        list_push(arena, &values, parts[i]);
        list_push(arena, &columns, column_new(parts[i]->label, parts[i]->type, true));
    }
    if (!kafka)
        TRY(kafka_connect(ctx, options->options, true, &kafka));
    *out = NEW(arena, Plan, .kind = PLAN_WRITE,
               .inputs = LIST_OF(arena, PlanList, plan_project(ctx, input, values, columns)),
               .write = {"kafka", {&ops, kafka}});
    return OK;
}
