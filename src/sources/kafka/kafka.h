// Kafka topics, under Spark's format("kafka") and its options.
#pragma once

#include "sources/write/writer.h"

typedef struct Kafka Kafka; // a connection to a cluster; safe between threads

static inline bool format_is_kafka(const char *format) {
    return format && name_equal_ignoring_case(format, "kafka");
}

// It checks the `kafka.` options, and waits for nothing. It goes with ctx->arena.
Status kafka_connect(Ctx *ctx, SettingList options, bool produces, Kafka **out);

// ---- Offsets

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t offset;
} KafkaOffset;

typedef LIST(KafkaOffset) KafkaOffsets; // in order of topic and partition

enum { KAFKA_LATEST = -1, KAFKA_EARLIEST = -2 };

// One end of each partition that the options subscribe to.
Status kafka_ends(Ctx *ctx, Kafka *kafka, SettingList options, int64_t which, KafkaOffsets *out);
// Where the options say to start, or to end; or else the end that `otherwise` names.
Status kafka_chosen_offsets(Ctx *ctx, Kafka *kafka, SettingList options, bool is_start,
                            int64_t otherwise, KafkaOffsets *out);
const KafkaOffset *kafka_offset_find(KafkaOffsets offsets, KafkaOffset partition); // or NULL
// As Spark's JSON: {"topic":{"0":23,"1":45}}
Status kafka_offsets_parse(Ctx *ctx, const char *json, KafkaOffsets *out);
const char *kafka_offsets_print(Arena *arena, KafkaOffsets offsets);
// Fails, or only warns if `failOnDataLoss` is off.
Status kafka_report_loss(Ctx *ctx, SettingList options, KafkaOffset partition, const char *problem);

// ---- Reading and writing

// It connects only when it is scanned.
Status kafka_open(Ctx *ctx, const SourceOptions *options, TableSource **out);
// The records before each of `ends`. A partition that `starts` lacks is read from its beginning.
Status kafka_range(Ctx *ctx, Kafka *kafka, SettingList options, KafkaOffsets starts,
                   KafkaOffsets ends, TableSource **out);
// As write_plan. `kafka` is NULL for a connection of its own.
Status kafka_write_plan(Ctx *ctx, Kafka *kafka, const WriteOptions *options, Plan *input,
                        Plan **out);
