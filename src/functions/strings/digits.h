// A number as decimal digits, for the functions that lay numbers out.
#pragma once

#include "base/text.h"

enum { DIGITS_CAPACITY = 40 };

// 0.digits * 10^point, with no zero at either end of `digits`. Zero has none, and a point of 0.
typedef struct {
    char digits[DIGITS_CAPACITY];
    int count, point;
    bool is_negative;
} Digits;

Digits digits_of_decimal(int128_t value, int scale);
// The fewest that name a finite value.
Digits digits_of_double(double value);

// Zero beyond either end.
INLINE char digits_at(const Digits *number, int64_t index) {
    return index >= 0 && index < number->count ? number->digits[index] : '0';
}

// Whether what follows the first `kept` digits is exactly a half.
INLINE bool digits_tie_at(const Digits *number, int64_t kept) {
    return kept + 1 == number->count && digits_at(number, kept) == '5';
}

// To `kept` significant digits, which may be none or fewer.
void digits_round(Digits *number, int64_t kept, bool ties_go_up);

// Appends those from `start` to `end`, with a comma before each last `group` of them, if not zero.
void text_add_digits(Text *text, const Digits *number, int64_t start, int64_t end, int64_t group);
