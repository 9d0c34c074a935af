// Writes ORC files. Each block of rows that the writer hands over becomes a stripe.
#pragma once

#include "sources/orc/statistics.h"
#include "sources/write/encoder.h"

extern const FileEncoder orc_encoder;

typedef struct {
    OrcKind kind;
    const Type *type;
    IndexList children; // their numbers
    bool has_filter, may_have_dictionary;
} OutputColumn;

// A FileLayout's `prepared`.
typedef struct {
    LIST(OutputColumn) columns; // by number; the first is the row
    size_t codec;               // by its number in a postscript
    int64_t chunk_size, group_rows, level;
    bool has_index;
    double false_share;
    const TimeZone *zone;
} OrcLayout;

// An EncodedBlock's `summary`.
typedef struct {
    int64_t index_size, data_size, directory_size, row_count;
    OrcSummary *columns;
} StripeSummary;

// As in Java, one that is not known is UTC.
const TimeZone *orc_machine_zone(Ctx *ctx);
void orc_put_chunk(Text *out, Str bytes, bool is_compressed);
Status orc_encode_stripe(Ctx *ctx, Arena *arena, const FileLayout *file, BatchList rows,
                         EncodedBlock *out);
