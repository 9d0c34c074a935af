// Kafka topics. As in Spark, a batch that runs again is sent again.
#include "streaming/sinks/sink.h"

#include "sources/kafka/kafka.h"

typedef struct {
    StreamSink sink;
    WriteOptions options;
    Kafka *kafka;
} KafkaSink;

static Status send_batch(StreamSink *sink, const MicroBatch *batch, Plan *rows) {
    const KafkaSink *self = (KafkaSink *)sink;
    TRY(kafka_write_plan(batch->ctx, self->kafka, &self->options, rows, &rows));
    return batch_collect(batch, rows, &(Batch){0});
}

Status kafka_sink_open(Ctx *ctx, const WriteOptions *options, const Plan *rows, StreamSink **out) {
    KafkaSink *self =
        NEW(ctx->arena, KafkaSink, {"KafkaTable", send_batch, .counts_rows = true}, *options);
    self->options.mode = WRITE_APPEND;
    *out = &self->sink;
    TRY(kafka_connect(ctx, options->options, true, &self->kafka));
    return kafka_write_plan(ctx, self->kafka, &self->options, (Plan *)rows,
                            &(Plan *){0}); // as a check
}
