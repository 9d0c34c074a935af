#include "sources/kafka/client.h"

#include <stdio.h>

struct KafkaLibrary rd;

static Library library = {"librdkafka.so.1", KAFKA_FUNCTIONS(LIBRARY_NAME), &rd};

Status raise_kafka(Ctx *ctx, Kafka *kafka, const char *doing, rd_kafka_resp_err_t error) {
    LOCKED(&kafka->mutex);
    return raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED, "Kafka: cannot %s: %s.%s%s", doing,
                    rd.rd_kafka_err2str(error),
                    *kafka->last_complaint ? " The last problem was: " : "", kafka->last_complaint);
}

static void note_complaint(const rd_kafka_t *handle, int level, UNUSED const char *facility,
                           const char *text) {
    enum { LEVEL_OF_ERRORS = 3 };
    Kafka *kafka = handle ? rd.rd_kafka_opaque(handle) : NULL;
    if (!kafka || level > LEVEL_OF_ERRORS)
        return;
    LOCKED(&kafka->mutex);
    snprintf(kafka->last_complaint, sizeof kafka->last_complaint, "%s", text);
}

static void note_delivery(UNUSED rd_kafka_t *handle, const rd_kafka_message_t *record,
                          void *kafka) {
    if (record->err)
        atomic_compare_exchange_strong(&((Kafka *)kafka)->undelivered, &(int){0}, record->err);
}

static void disconnect(void *kafka) { rd.rd_kafka_destroy(((Kafka *)kafka)->handle); }

Status kafka_connect(Ctx *ctx, SettingList options, bool produces, Kafka **out) {
    Kafka *kafka = *out =
        NEW(ctx->arena, Kafka, .timeout = 60000, .mutex = PTHREAD_MUTEX_INITIALIZER);
    SettingList properties;
    TRY(kafka_properties(ctx, options, produces, &properties));
    TRY(options_get_integer(ctx, options, "kafka.default.api.timeout.ms", &kafka->timeout));
    TRY(library_load(ctx, &library, "Kafka"));
    char problem[512] = "";
    rd_kafka_conf_t *conf = rd.rd_kafka_conf_new();
    rd.rd_kafka_conf_set_opaque(conf, kafka);
    rd.rd_kafka_conf_set_log_cb(conf, note_complaint);
    if (produces)
        rd.rd_kafka_conf_set_dr_msg_cb(conf, note_delivery);
    bool is_valid = true;
    FOR_EACH (property, properties)
        is_valid = is_valid && rd.rd_kafka_conf_set(conf, property->key, property->value, problem,
                                                    sizeof problem) == RD_KAFKA_CONF_OK;
    if (is_valid)
        kafka->handle = rd.rd_kafka_new(produces ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf,
                                        problem, sizeof problem);
    if (!kafka->handle) {
        rd.rd_kafka_conf_destroy(conf);
        return raise_bad_option(ctx, "Kafka: the options are not valid: %s.", problem);
    }
    arena_defer(ctx->arena, disconnect, kafka);
    return OK;
}
