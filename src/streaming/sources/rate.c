// rate gives so many rows each second of the clock, and rate-micro-batch so many each batch.
#include "streaming/sources/source.h"

#include "sources/rate.h"

#include <inttypes.h>

enum { MOST_PARTITIONS = 1 << 20 };
static const int64_t latest_time = INT64_MAX / 2000; // in milliseconds

typedef struct {
    StreamSource source;
    int64_t rows, partitions;
    int64_t ramp_seconds;
    int64_t first_time, time_step;
    int64_t last; // the second, or the value, at which to stop
} Rate;

static Status raise_overflow(Ctx *ctx) {
    return raise_as(ctx, EXCEPTION_ARITHMETIC, E_UNNAMED,
                    "The rate source has run out of values or times. Lower its rate.");
}

// ---- By the clock. The origin is a time, and an offset is the seconds since.

static Status choose_now(UNUSED StreamSource *source, const MicroBatch *batch, const char **out) {
    *out = arena_printf(batch->ctx->arena, "%" PRId64, batch->time);
    return OK;
}

static Status seconds_passed(const Rate *self, const MicroBatch *batch, int64_t *out) {
    int64_t origin;
    TRY(offset_integer(batch->ctx, self->source.origin, NULL, &origin));
    *out = origin >= 0 && batch->time > origin ? (batch->time - origin) / 1000 : 0;
    return OK;
}

static Status fix_second(StreamSource *source, const MicroBatch *batch, UNUSED const char *start) {
    return seconds_passed((Rate *)source, batch, &((Rate *)source)->last);
}

static Status advance_clock(StreamSource *source, const MicroBatch *batch, bool takes_all,
                            Range *range) {
    const Rate *self = (Rate *)source;
    int64_t start = 0, end;
    if (range->start)
        TRY(offset_integer(batch->ctx, range->start, NULL, &start));
    TRY(seconds_passed(self, batch, &end));
    end = MAX(MIN(end, self->last), start);
    if (end > 0 || takes_all || self->last < INT64_MAX)
        range->end = arena_printf(batch->ctx->arena, "%" PRId64, end);
    return OK;
}

// The rate rises in even steps while it ramps up.
static int128_t value_at(const Rate *self, int64_t second) {
    int128_t ramped = MIN(second, self->ramp_seconds), step = self->rows / (self->ramp_seconds + 1);
    return ramped * (ramped + 1) / 2 * step + (second - ramped) * self->rows;
}

static Status read_seconds(StreamSource *source, const MicroBatch *batch, Range range,
                           TableSource **out) {
    const Rate *self = (Rate *)source;
    Ctx *ctx = batch->ctx;
    int64_t origin, start = 0, end;
    TRY(offset_integer(ctx, source->origin, NULL, &origin));
    if (range.start)
        TRY(offset_integer(ctx, range.start, NULL, &start));
    TRY(offset_integer(ctx, range.end, NULL, &end));
    if (start < 0 || start > end || end > INT32_MAX || value_at(self, end) > INT64_MAX)
        return raise_overflow(ctx);
    RateRows rows = {(int64_t)value_at(self, start), (int64_t)value_at(self, end),
                     origin + start * 1000, .partitions = (size_t)self->partitions};
    rows.time_per_value = (double)(end - start) * 1000 / (double)MAX(rows.end - rows.first, 1);
    *out = rate_table(ctx, rows);
    return OK;
}

static Status open_by_clock(Ctx *ctx, SettingList options, Rate *self) {
    static const StreamSourceOps ops = {choose_now, fix_second, advance_clock, read_seconds};
    TRY(option_at_least(ctx, options, "rowsPerSecond", 1, &self->rows));
    TRY(option_duration(ctx, options, "rampUpTime", 1000, &self->ramp_seconds));
    self->ramp_seconds /= 1000;
    self->source =
        (StreamSource){&ops, "rate",
                       arena_printf(ctx->arena,
                                    "RateStreamV2[rowsPerSecond=%" PRId64
                                    ", rampUpTimeSeconds=%" PRId64 ", numPartitions=%" PRId64 "]",
                                    self->rows, self->ramp_seconds, self->partitions)};
    return OK;
}

// ---- By the batch. An offset has the next value, and the time of the next batch.

static Status read_place(const Rate *self, Ctx *ctx, const char *offset, RateRows *out) {
    *out = (RateRows){.first_time = self->first_time, .partitions = (size_t)self->partitions};
    if (offset) {
        TRY(offset_integer(ctx, offset, "offset", &out->first));
        TRY(offset_integer(ctx, offset, "timestamp", &out->first_time));
    }
    bool fits = out->first >= 0 && out->first <= INT64_MAX - self->rows && out->first_time >= 0 &&
                out->first_time <= latest_time - self->time_step;
    return fits ? OK : raise_overflow(ctx);
}

static Status fix_one_batch(StreamSource *source, const MicroBatch *batch, const char *start) {
    Rate *self = (Rate *)source;
    RateRows place;
    TRY(read_place(self, batch->ctx, start, &place));
    self->last = place.first + self->rows;
    return OK;
}

static Status advance_batch(StreamSource *source, const MicroBatch *batch, UNUSED bool takes_all,
                            Range *range) {
    const Rate *self = (Rate *)source;
    RateRows place;
    TRY(read_place(self, batch->ctx, range->start, &place));
    if (place.first < self->last)
        range->end =
            arena_printf(batch->ctx->arena, "{\"offset\":%" PRId64 ",\"timestamp\":%" PRId64 "}",
                         place.first + self->rows, place.first_time + self->time_step);
    return OK;
}

static Status read_batch(StreamSource *source, const MicroBatch *batch, Range range,
                         TableSource **out) {
    RateRows rows;
    TRY(read_place((Rate *)source, batch->ctx, range.start, &rows));
    TRY(offset_integer(batch->ctx, range.end, "offset", &rows.end));
    rows.end = MAX(rows.end, rows.first);
    *out = rate_table(batch->ctx, rows);
    return OK;
}

static Status open_by_batch(Ctx *ctx, SettingList options, Rate *self) {
    static const StreamSourceOps ops = {NULL, fix_one_batch, advance_batch, read_batch};
    if (!options_get(options, "rowsPerBatch"))
        return raise_bad_option(ctx, "The option 'rowsPerBatch' must be given.");
    TRY(option_at_least(ctx, options, "rowsPerBatch", 1, &self->rows));
    TRY(option_at_least(ctx, options, "startTimestamp", 0, &self->first_time));
    TRY(option_at_least(ctx, options, "advanceMillisPerBatch", 0, &self->time_step));
    self->source = (StreamSource){
        &ops, "rate-micro-batch",
        arena_printf(ctx->arena,
                     "RatePerMicroBatchStream[rowsPerBatch=%" PRId64 ", numPartitions=%" PRId64
                     ", startTimestamp=%" PRId64 ", advanceMsPerBatch=%" PRId64 "]",
                     self->rows, self->partitions, self->first_time, self->time_step)};
    return OK;
}

Status rate_stream_open(Ctx *ctx, const StreamMark *mark, UNUSED const Type *schema,
                        StreamSource **out) {
    Rate *self = NEW(ctx->arena, Rate, .rows = 1, .time_step = 1000, .last = INT64_MAX,
                     .partitions = setting_integer(ctx, "spark.sql.leafNodeDefaultParallelism"));
    SettingList options = mark->source.options;
    TRY(option_at_least(ctx, options, "numPartitions", 1, &self->partitions));
    if (self->partitions > MOST_PARTITIONS)
        return raise_bad_option(ctx, "The option 'numPartitions' can be at most %d.",
                                MOST_PARTITIONS);
    self->partitions = MAX(self->partitions, 1);
    *out = &self->source;
    bool by_clock = name_equal_ignoring_case(mark->source.format, "rate");
    return (by_clock ? open_by_clock : open_by_batch)(ctx, options, self);
}
