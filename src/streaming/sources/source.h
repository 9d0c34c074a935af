// A source of a stream. It cuts its rows into ranges, and can read any range again until the batch
// that had it is committed.
#pragma once

#include "streaming/batch.h"
#include "streaming/state.h"

typedef struct StreamSource StreamSource;

// An offset is JSON, as progress shows it. What a source puts here is in the batch's arena.
typedef struct {
    const char *start;  // NULL in a query's first range
    const char *end;    // NULL, or the same as the start, when there is nothing new
    Str detail;         // whatever else reading it takes; it is written ahead with the offsets
    const char *latest; // optional: where the rows end for now, whatever the limits
} Range;

// All but `advance` and `read` are optional.
typedef struct {
    // Gives a new query's `origin`.
    Status (*choose_origin)(StreamSource *self, const MicroBatch *batch, const char **out);
    // From now on it goes no further than the rows that are there now.
    Status (*fix_end)(StreamSource *self, const MicroBatch *batch, const char *start);
    // Fills in the range's end and detail. With `takes_all`, it ignores its limit for one batch.
    Status (*advance)(StreamSource *self, const MicroBatch *batch, bool takes_all, Range *range);
    // The table has at least the columns that were analysed, by name. It may be NULL for no rows.
    // This is also the time to change `store`.
    Status (*read)(StreamSource *self, const MicroBatch *batch, Range range, TableSource **out);
    // The range will not be read again.
    Status (*release)(StreamSource *self, const MicroBatch *batch, Range range);
    void (*stop)(StreamSource *self, Ctx *ctx); // when the run is over
} StreamSourceOps;

struct StreamSource {
    const StreamSourceOps *ops;
    const char *kind; // a checkpoint suits only the same kind
    const char *description;
    const char *origin; // where the query began; kept in the checkpoint
    StateStore *store;  // kept in the checkpoint too; may be NULL
};

// These check the options, and touch nothing. `ctx` lasts as long as the source, and `schema` is
// the one that was analysed.
typedef Status SourceOpener(Ctx *ctx, const StreamMark *mark, const Type *schema,
                            StreamSource **out);
SourceOpener stream_source_open; // of any kind
SourceOpener delta_stream_open, file_stream_open, kafka_stream_open, rate_stream_open,
    python_stream_open;

// Reads a member of an offset, or the offset itself if `key` is NULL.
Status offset_integer(Ctx *ctx, const char *offset, const char *key, int64_t *out);
// An option that must be a whole number of at least `least`. `out` is left alone if it is absent.
Status option_at_least(Ctx *ctx, SettingList options, const char *key, int64_t least, int64_t *out);
Status option_byte_size(Ctx *ctx, SettingList options, const char *key, int64_t *out); // likewise
// Likewise for a time such as 7d or 30s, in milliseconds. A bare number counts `unit`s of those.
Status option_duration(Ctx *ctx, SettingList options, const char *key, int64_t unit, int64_t *out);
