// Powers of ten in binary, for reading and printing floating-point numbers.
#pragma once

#include "base/core.h"

enum { POWER_OF_TEN_LEAST = -297, POWER_OF_TEN_GREATEST = 324 };

// The leading 126 bits of 10^exponent, rounded down.
uint128_t power_of_ten_bits(int exponent);

// floor(log2(10^exponent)), which places those bits.
INLINE int power_of_ten_log2(int exponent) { return (int)(exponent * INT64_C(913124641741) >> 38); }

extern const uint64_t small_powers_of_ten[20]; // 1, 10, 100, ...
