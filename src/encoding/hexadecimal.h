#pragma once

#include "base/text.h"

// The value of a digit in either letter case, or -1.
static inline int hexadecimal_digit(int c) {
    if (ascii_is_digit(c))
        return c - '0';
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}
