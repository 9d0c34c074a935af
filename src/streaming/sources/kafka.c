// The records of Kafka topics. An offset has the next record of each partition.
#include "streaming/sources/source.h"

#include "sources/kafka/kafka.h"

typedef struct {
    StreamSource source;
    SettingList options;
    Kafka *kafka;
    Arena *arena;
    const char *last; // the offset at which to stop, or NULL
    int64_t most_records, least_records, longest_delay;
    int64_t advanced_at;
} KafkaStream;

static Status find_origin(StreamSource *source, const MicroBatch *batch, const char **out) {
    Ctx *ctx = batch->ctx;
    const KafkaStream *self = (KafkaStream *)source;
    KafkaOffsets offsets;
    TRY(kafka_chosen_offsets(ctx, self->kafka, self->options, true, KAFKA_LATEST, &offsets));
    *out = kafka_offsets_print(ctx->arena, offsets);
    return OK;
}

static Status find_latest(const KafkaStream *self, Ctx *ctx, KafkaOffsets *out) {
    return self->last ? kafka_offsets_parse(ctx, self->last, out)
                      : kafka_ends(ctx, self->kafka, self->options, KAFKA_LATEST, out);
}

static Status fix_latest(StreamSource *source, const MicroBatch *batch, UNUSED const char *start) {
    KafkaStream *self = (KafkaStream *)source;
    KafkaOffsets latest;
    TRY(find_latest(self, batch->ctx, &latest));
    self->last = kafka_offsets_print(self->arena, latest);
    return OK;
}

static Status parse_start(const KafkaStream *self, Ctx *ctx, Range range, KafkaOffsets *out) {
    const char *start = range.start ? range.start : self->source.origin;
    return kafka_offsets_parse(ctx, start ? start : "", out);
}

static int64_t backlog_of(KafkaOffsets starts, KafkaOffset end) {
    const KafkaOffset *start = kafka_offset_find(starts, end);
    return MAX(end.offset - MAX(start ? start->offset : 0, 0), 0);
}

// Each partition gets its share of the limit, and at least one record.
static void limit_ends(KafkaOffsets starts, KafkaOffsets ends, double fraction) {
    FOR_EACH (end, ends) {
        int64_t backlog = backlog_of(starts, *end), share = (int64_t)((double)backlog * fraction);
        end->offset -= backlog - MIN(MAX(share, 1), backlog);
    }
}

static Status advance_offsets(StreamSource *source, const MicroBatch *batch, bool takes_all,
                              Range *range) {
    KafkaStream *self = (KafkaStream *)source;
    Ctx *ctx = batch->ctx;
    KafkaOffsets starts, ends;
    TRY(parse_start(self, ctx, *range, &starts));
    TRY(find_latest(self, ctx, &ends));
    range->latest = kafka_offsets_print(ctx->arena, ends);
    FOR_EACH (start, starts)
        if (!kafka_offset_find(ends, *start))
            TRY(kafka_report_loss(ctx, self->options, *start, "is gone"));
    double backlog = 0;
    FOR_EACH (end, ends)
        backlog += (double)backlog_of(starts, *end);
    if (self->advanced_at == 0)
        self->advanced_at = batch->time;
    if (!takes_all && !self->last && backlog < (double)self->least_records &&
        batch->time - self->advanced_at < self->longest_delay)
        return OK;
    self->advanced_at = batch->time;
    if (!takes_all && backlog > (double)self->most_records)
        limit_ends(starts, ends, (double)self->most_records / backlog);
    range->end = kafka_offsets_print(ctx->arena, ends);
    return OK;
}

static Status read_records(StreamSource *source, const MicroBatch *batch, Range range,
                           TableSource **out) {
    const KafkaStream *self = (KafkaStream *)source;
    KafkaOffsets starts, ends;
    TRY(parse_start(self, batch->ctx, range, &starts));
    TRY(kafka_offsets_parse(batch->ctx, range.end, &ends));
    return kafka_range(batch->ctx, self->kafka, self->options, starts, ends, out);
}

Status kafka_stream_open(Ctx *ctx, const StreamMark *mark, UNUSED const Type *schema,
                         StreamSource **out) {
    static const StreamSourceOps ops = {find_origin, fix_latest, advance_offsets, read_records};
    SettingList options = mark->source.options;
    KafkaStream *self = NEW(ctx->arena, KafkaStream, {&ops, "kafka"}, options, .arena = ctx->arena,
                            .most_records = INT64_MAX, .longest_delay = 15 * 60 * 1000);
    if (options_get(options, "endingOffsets") || options_get(options, "endingTimestamp") ||
        options_get(options, "endingOffsetsByTimestamp"))
        return raise_bad_option(ctx,
                                "An ending offset or timestamp is not valid in streaming queries.");
    TRY(option_at_least(ctx, options, "maxOffsetsPerTrigger", 1, &self->most_records));
    TRY(option_at_least(ctx, options, "minOffsetsPerTrigger", 0, &self->least_records));
    TRY(option_duration(ctx, options, "maxTriggerDelay", 1, &self->longest_delay));
    const char *topics = options_get(options, "subscribe"),
               *pattern = options_get(options, "subscribePattern");
    self->source.description = arena_printf(ctx->arena, "KafkaV2[%s[%s]]",
                                            topics    ? "Subscribe"
                                            : pattern ? "SubscribePattern"
                                                      : "Assign",
                                            topics    ? topics
                                            : pattern ? pattern
                                                      : options_get(options, "assign"));
    *out = &self->source;
    return kafka_connect(ctx, options, false, &self->kafka);
}
