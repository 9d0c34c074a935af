// Adds streams to a stripe. Runs end where row groups do, so a position in the row index never lies
// inside one, except among the bits of a byte.
#pragma once

#include "sources/orc/write/encoder.h"

typedef struct {
    Ctx *ctx;
    const OrcLayout *layout;
    Arena *scratch; // for one of the row's own columns
    Compressor *compressor;
    Buffer *packed;
    size_t group_count;
    Text indexes, data;
    Text index_list, data_list, encodings; // the parts of the stripe's footer
    OrcSummary *summaries;
} StripeEncoder;

typedef struct {
    StripeEncoder *stripe;
    size_t number;
    const size_t *starts; // the first value of each row group, and then the end
    Text *positions;      // for each row group
} ColumnEncoder;

// Adds the values from `start` to `end`.
typedef void OrcValueWriter(Text *out, const void *values, size_t start, size_t end);

// These make runs of an array: of int64_t, or of bytes.
OrcValueWriter orc_write_signed, orc_write_unsigned, orc_write_bytes;
// These take a flat Vector, and make no runs.
OrcValueWriter orc_write_floating, orc_write_strings, orc_write_decimals;

// These two note where each chunk ends, from offsets[1] on, if `offsets` is not NULL.
Status orc_put_chunks(StripeEncoder *stripe, Text *out, Str plain, size_t *offsets);
Status orc_add_stream(const ColumnEncoder *column, OrcStreamKind kind, Str plain, size_t *offsets);
// These add a stream, and each row group's position in it.
Status orc_add_values(const ColumnEncoder *column, OrcStreamKind kind, OrcValueWriter *write,
                      const void *values);
Status orc_add_bits(const ColumnEncoder *column, OrcStreamKind kind, const uint8_t *flags);
