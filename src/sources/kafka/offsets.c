// Which partitions the options subscribe to, and the offsets in them.
#include "sources/kafka/client.h"

#include "base/warning.h"
#include "encoding/json.h"
#include "types/number_text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <inttypes.h>
#include <pcre2.h>
#include <stdlib.h>
#include <unistd.h>

enum { ATTEMPT_MILLISECONDS = 2000 };

static int compare_partitions(const void *first, const void *second) {
    const KafkaOffset *a = first, *b = second;
    int order = strcmp(a->topic, b->topic);
    return order ? order : COMPARE(a->partition, b->partition);
}

// Drops any that is there twice.
static void sort_partitions(KafkaOffsets *offsets) {
    if (offsets->count == 0)
        return;
    qsort(offsets->items, offsets->count, sizeof(KafkaOffset), compare_partitions);
    size_t kept = 1;
    FOR_EACH (offset, *offsets)
        if (compare_partitions(offset, &offsets->items[kept - 1]) != 0)
            offsets->items[kept++] = *offset;
    offsets->count = kept;
}

const KafkaOffset *kafka_offset_find(KafkaOffsets offsets, KafkaOffset partition) {
    return offsets.count == 0 ? NULL
                              : bsearch(&partition, offsets.items, offsets.count, sizeof partition,
                                        compare_partitions);
}

Status kafka_report_loss(Ctx *ctx, SettingList options, KafkaOffset partition,
                         const char *problem) {
    bool fails = true;
    TRY(options_get_flag(ctx, options, "failOnDataLoss", &fails));
    const char *text =
        arena_printf(ctx->arena, "Some data may have been lost: the partition %s-%d %s.",
                     partition.topic, partition.partition, problem);
    return fails
               ? raise_as(ctx, EXCEPTION_SPARK, E_UNNAMED,
                          "%s To go on all the same, set the option failOnDataLoss to false.", text)
               : warn(ctx, "%s", text);
}

// ---- JSON

// Each topic has an object of offsets by partition, or with `is_list` an array of partitions.
static Status parse_partitions(Ctx *ctx, const char *json, bool is_list, KafkaOffsets *out) {
    const Json *topics;
    bool is_valid =
        json_parse(ctx, ctx->arena, str_of(json), &topics) == OK && json_is(topics, JSON_OBJECT);
    *out = (KafkaOffsets){0};
    for (size_t i = 0; is_valid && i < topics->items.count; i++) {
        const Json *topic = topics->items.items[i];
        is_valid = json_is(topic, is_list ? JSON_ARRAY : JSON_OBJECT);
        FOR_EACH (item, topic->items) {
            int64_t partition = 0, offset = 0;
            is_valid = is_valid &&
                       integer_parse(is_list ? (*item)->text : (*item)->key, &partition) &&
                       partition >= 0 && partition <= INT32_MAX &&
                       integer_parse((*item)->text, &offset) && offset >= KAFKA_EARLIEST;
            list_push(ctx->arena, out,
                      {str_copy(ctx->arena, topic->key), (int32_t)partition, offset});
        }
    }
    sort_partitions(out);
    return is_valid
               ? OK
               : raise_bad_option(
                     ctx, "Expected e.g. %s, got %s",
                     is_list ? "{\"topicA\":[0,1]}" : "{\"topicA\":{\"0\":23,\"1\":-1}}", json);
}

Status kafka_offsets_parse(Ctx *ctx, const char *json, KafkaOffsets *out) {
    return parse_partitions(ctx, json, false, out);
}

const char *kafka_offsets_print(Arena *arena, KafkaOffsets offsets) {
    Text text = {arena};
    FOR_EACH (offset, offsets) {
        bool is_first = offset == offsets.items,
             begins = is_first || strcmp(offset->topic, offset[-1].topic) != 0;
        text_add(&text, is_first ? "{" : begins ? "}," : ",");
        if (begins) {
            json_write_string(&text, str_of(offset->topic));
            text_add(&text, ":{");
        }
        text_printf(&text, "\"%d\":%" PRId64, offset->partition, offset->offset);
    }
    text_add(&text, offsets.count > 0 ? "}}" : "{}");
    return text_finish(&text);
}

// ---- Asking. A cluster is often between leaders, so a failure is tried again until the timeout.

static Status wait_to_retry(Ctx *ctx, Kafka *kafka, int64_t began, const char *doing,
                            rd_kafka_resp_err_t error) {
    bool is_final = error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
                    error == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION;
    if (is_final || (clock_nanoseconds() - began) / 1000000 >= kafka->timeout)
        return raise_kafka(ctx, kafka, doing, error);
    usleep(KAFKA_WAIT_MILLISECONDS * 1000);
    return check_limits(ctx);
}

static int attempt_time(const Kafka *kafka) {
    return (int)MAX(MIN(kafka->timeout, ATTEMPT_MILLISECONDS), 1);
}

static rd_kafka_resp_err_t try_looking_up(Kafka *kafka, KafkaOffsets offsets) {
    rd_kafka_topic_partition_list_t *list =
        rd.rd_kafka_topic_partition_list_new((int)offsets.count);
    FOR_EACH (offset, offsets)
        rd.rd_kafka_topic_partition_list_add(list, offset->topic, offset->partition)->offset =
            offset->offset;
    rd_kafka_resp_err_t error =
        rd.rd_kafka_offsets_for_times(kafka->handle, list, attempt_time(kafka));
    for (size_t i = 0; !error && i < offsets.count; i++)
        error = list->elems[i].err;
    for (size_t i = 0; !error && i < offsets.count; i++)
        offsets.items[i].offset = list->elems[i].offset;
    rd.rd_kafka_topic_partition_list_destroy(list);
    return error;
}

Status kafka_look_up(Ctx *ctx, Kafka *kafka, KafkaOffsets offsets) {
    int64_t began = clock_nanoseconds();
    for (rd_kafka_resp_err_t error; offsets.count > 0 && (error = try_looking_up(kafka, offsets));)
        TRY(wait_to_retry(ctx, kafka, began, "find the offsets of the partitions", error));
    return OK;
}

// ---- Subscriptions

Status kafka_check_subscription(Ctx *ctx, SettingList options) {
    const char *ways[] = {options_get(options, "subscribe"),
                          options_get(options, "subscribePattern"), options_get(options, "assign")};
    int given = 0;
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        given += !ways[i] ? 0 : ways[i][strspn(ways[i], ", ")] ? 1 : 2;
    return given == 1
               ? OK
               : raise_bad_option(ctx,
                                  "One of the following options must be specified for Kafka "
                                  "source, and not be empty: assign, subscribe, subscribePattern.");
}

static bool is_listed(const char *list, const char *topic) {
    for (size_t length; *(list += strspn(list, ", ")); list += length)
        if (str_equal((Str){list, length = strcspn(list, ", ")}, str_of(topic)))
            return true;
    return false;
}

static bool is_matched(const pcre2_code *pattern, const char *topic) {
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    bool found = match && strcmp(topic, "__consumer_offsets") != 0 &&
                 strcmp(topic, "__transaction_state") != 0 &&
                 pcre2_match(pattern, (PCRE2_SPTR)topic, strlen(topic), 0, 0, match, NULL) >= 0;
    pcre2_match_data_free(match);
    return found;
}

typedef pcre2_code *Pattern;

static void Pattern_cleanup(Pattern *pattern) { pcre2_code_free(*pattern); }

static Status list_partitions(Ctx *ctx, Kafka *kafka, SettingList options, KafkaOffsets *out) {
    const char *assigned = options_get(options, "assign"),
               *names = options_get(options, "subscribe");
    const char *source = options_get(options, "subscribePattern");
    if (assigned)
        return parse_partitions(ctx, assigned, true, out);
    AUTO(Pattern)
    pattern = source ? pcre2_compile((PCRE2_SPTR)source, strlen(source),
                                     PCRE2_ANCHORED | PCRE2_ENDANCHORED, &(int){0},
                                     &(PCRE2_SIZE){0}, NULL)
                     : NULL;
    if (source && !pattern)
        return raise_bad_option(ctx, "The subscribePattern '%s' is not a regular expression.",
                                source);
    const rd_kafka_metadata_t *cluster;
    int64_t began = clock_nanoseconds();
    for (rd_kafka_resp_err_t error;
         (error = rd.rd_kafka_metadata(kafka->handle, true, NULL, &cluster, attempt_time(kafka)));)
        TRY(wait_to_retry(ctx, kafka, began, "list the topics", error));
    *out = (KafkaOffsets){0};
    for (int i = 0; i < cluster->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *topic = &cluster->topics[i];
        if (!(names ? is_listed(names, topic->topic) : is_matched(pattern, topic->topic)))
            continue;
        const char *name = name_copy(ctx->arena, topic->topic);
        for (int j = 0; j < topic->partition_cnt; j++)
            list_push(ctx->arena, out, {name, topic->partitions[j].id});
    }
    rd.rd_kafka_metadata_destroy(cluster);
    sort_partitions(out);
    return names && out->count == 0
               ? raise_kafka(ctx, kafka, arena_printf(ctx->arena, "subscribe to %s", names),
                             RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
               : OK;
}

Status kafka_ends(Ctx *ctx, Kafka *kafka, SettingList options, int64_t which, KafkaOffsets *out) {
    TRY(list_partitions(ctx, kafka, options, out));
    FOR_EACH (offset, *out)
        offset->offset = which;
    return kafka_look_up(ctx, kafka, *out);
}

// ---- The options for each end

// Looks up those that are KAFKA_LATEST or KAFKA_EARLIEST.
static Status settle_ends(Ctx *ctx, Kafka *kafka, KafkaOffsets offsets) {
    KafkaOffsets open = {0};
    FOR_EACH (offset, offsets)
        if (offset->offset < 0)
            list_push(ctx->arena, &open, *offset);
    TRY(kafka_look_up(ctx, kafka, open));
    FOR_EACH (offset, offsets)
        if (offset->offset < 0)
            offset->offset = kafka_offset_find(open, *offset)->offset;
    return OK;
}

static Status take_from_json(Ctx *ctx, const char *json, KafkaOffsets partitions) {
    KafkaOffsets given;
    TRY(kafka_offsets_parse(ctx, json, &given));
    bool is_whole = given.count == partitions.count;
    for (size_t i = 0; is_whole && i < given.count; i++) {
        is_whole = compare_partitions(&given.items[i], &partitions.items[i]) == 0;
        partitions.items[i].offset = given.items[i].offset;
    }
    return is_whole ? OK
                    : raise_bad_option(
                          ctx, "%s must name each partition that is read, and no other.", json);
}

static Status look_up_times(Ctx *ctx, Kafka *kafka, SettingList options, bool is_start,
                            KafkaOffsets times) {
    Str strategy = options_get_text(options, "startingOffsetsByTimestampStrategy", "error");
    TRY(kafka_look_up(ctx, kafka, times));
    FOR_EACH (offset, times)
        if (offset->offset < 0 && is_start && !str_equal_ignoring_case(strategy, STR("latest")))
            return raise_bad_option(
                ctx, "No offset matched the starting timestamp in the partition %s-%d.",
                offset->topic, offset->partition);
    return OK;
}

Status kafka_chosen_offsets(Ctx *ctx, Kafka *kafka, SettingList options, bool is_start,
                            int64_t otherwise, KafkaOffsets *out) {
    const char *time_key = is_start ? "startingTimestamp" : "endingTimestamp";
    const char *times =
        options_get(options, is_start ? "startingOffsetsByTimestamp" : "endingOffsetsByTimestamp");
    const char *offsets = options_get(options, is_start ? "startingOffsets" : "endingOffsets");
    int64_t time = -1;
    TRY(options_get_integer(ctx, options, time_key, &time));
    if (offsets && name_equal_ignoring_case(offsets, "earliest"))
        otherwise = KAFKA_EARLIEST, offsets = NULL;
    else if (offsets && name_equal_ignoring_case(offsets, "latest"))
        otherwise = KAFKA_LATEST, offsets = NULL;
    TRY(list_partitions(ctx, kafka, options, out));
    FOR_EACH (offset, *out)
        offset->offset = time >= 0 ? time : otherwise;
    if (time < 0 && (times || offsets))
        TRY(take_from_json(ctx, times ? times : offsets, *out));
    if (time >= 0 || times)
        TRY(look_up_times(ctx, kafka, options, is_start, *out));
    return settle_ends(ctx, kafka, *out);
}
