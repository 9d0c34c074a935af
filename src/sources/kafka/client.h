// librdkafka, which is loaded on first use, and what a connection holds.
#pragma once

#include "base/library.h"
#include "base/thread.h"
#include "sources/kafka/kafka.h"

#include <librdkafka/rdkafka.h>

// clang-format off
#define KAFKA_FUNCTIONS(X)                                                                         \
    X(rd_kafka_conf_destroy) X(rd_kafka_conf_new) X(rd_kafka_conf_set)                             \
    X(rd_kafka_conf_set_dr_msg_cb) X(rd_kafka_conf_set_log_cb) X(rd_kafka_conf_set_opaque)         \
    X(rd_kafka_consume) X(rd_kafka_consume_start) X(rd_kafka_consume_stop) X(rd_kafka_destroy)     \
    X(rd_kafka_err2str) X(rd_kafka_flush) X(rd_kafka_header_add) X(rd_kafka_header_get_all)        \
    X(rd_kafka_headers_destroy) X(rd_kafka_headers_new) X(rd_kafka_last_error)                     \
    X(rd_kafka_message_destroy) X(rd_kafka_message_headers) X(rd_kafka_message_timestamp)          \
    X(rd_kafka_metadata) X(rd_kafka_metadata_destroy) X(rd_kafka_new) X(rd_kafka_offsets_for_times)\
    X(rd_kafka_opaque) X(rd_kafka_poll) X(rd_kafka_producev) X(rd_kafka_topic_destroy)             \
    X(rd_kafka_topic_new) X(rd_kafka_topic_partition_list_add)                                     \
    X(rd_kafka_topic_partition_list_destroy) X(rd_kafka_topic_partition_list_new)
// clang-format on

extern struct KafkaLibrary { KAFKA_FUNCTIONS(LIBRARY_POINTER) } rd;

enum { KAFKA_WAIT_MILLISECONDS = 100 }; // between looks at whether the query is canceled

struct Kafka {
    rd_kafka_t *handle;
    int64_t timeout;          // for an answer about topics or offsets, in milliseconds
    atomic_int undelivered;   // the first error in delivering a record, or 0
    pthread_mutex_t mutex;    // over the next
    char last_complaint[400]; // of the library's, which says more than its error codes do
};

// `doing` is as in "Kafka: cannot ...".
Status raise_kafka(Ctx *ctx, Kafka *kafka, const char *doing, rd_kafka_resp_err_t error);
// Replaces each offset, which is a time or one of the two ends, with the offset there. A time after
// the last record gives KAFKA_LATEST.
Status kafka_look_up(Ctx *ctx, Kafka *kafka, KafkaOffsets offsets);
Status kafka_check_subscription(Ctx *ctx, SettingList options);

// ---- properties.c

// librdkafka's properties for the options, which have the names of the Java client's.
Status kafka_properties(Ctx *ctx, SettingList options, bool produces, SettingList *out);
