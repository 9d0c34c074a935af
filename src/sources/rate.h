// The rows of the rate sources: rising values, each with a timestamp.
#pragma once

#include "sources/source.h"

typedef struct {
    int64_t first, end; // the values
    int64_t first_time; // in milliseconds, as is the next
    double time_per_value;
    size_t partitions; // which take the values in turn
} RateRows;

static inline bool format_is_rate(const char *format) {
    return name_equal_ignoring_case(format, "rate") ||
           name_equal_ignoring_case(format, "rate-micro-batch");
}

TableSource *rate_table(Ctx *ctx, RateRows rows);
