// Numbers as unsigned integers that order and equal as Spark's values do.
#pragma once

#include "base/core.h"

#include <math.h>

INLINE uint64_t ordered_bits_of_integer(int64_t value) { return (uint64_t)value ^ BIT(63); }

INLINE uint64_t ordered_bits_of_double(double value) {
    value = isnan(value) ? (double)NAN : value + 0.0; // one NaN, and no -0.0
    uint64_t bits = load_64(&value);
    return bits >> 63 ? ~bits : bits | BIT(63);
}
