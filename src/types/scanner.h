// A cursor over a short text, for the readers of numbers, dates and intervals.
#pragma once

#include "base/text.h"

typedef struct {
    const char *next, *end;
} Scanner;

INLINE Scanner scanner_of(Str text) { return (Scanner){text.data, text.data + text.length}; }
INLINE bool scan_is_done(const Scanner *in) { return in->next == in->end; }
INLINE Str scan_rest(const Scanner *in) { return (Str){in->next, (size_t)(in->end - in->next)}; }
INLINE char scan_peek(const Scanner *in) { return in->next < in->end ? *in->next : 0; }

// Each of the following consumes what it names if that comes next, and says whether it did.

INLINE bool scan_char(Scanner *in, char c) {
    bool found = in->next < in->end && *in->next == c;
    in->next += found;
    return found;
}

// In any letter case.
static inline bool scan_word(Scanner *in, Str word) {
    bool found = scan_rest(in).length >= word.length &&
                 str_equal_ignoring_case((Str){in->next, word.length}, word);
    in->next += found ? word.length : 0;
    return found;
}

static inline bool scan_spaces(Scanner *in) {
    const char *start = in->next;
    while (ascii_is_space(scan_peek(in)))
        in->next++;
    return in->next > start;
}

// Consumes either sign, and is true for a minus.
INLINE bool scan_minus(Scanner *in) { return !scan_char(in, '+') && scan_char(in, '-'); }

// Up to `most` digits, which is at most 18. Returns how many there were.
INLINE int scan_digits(Scanner *in, int most, int64_t *value) {
    int count = 0;
    int64_t total = 0;
    for (; count < most && ascii_is_digit(scan_peek(in)); count++)
        total = 10 * total + (*in->next++ - '0');
    *value = total;
    return count;
}

// A whole run of digits, from `least` to `most` of them.
INLINE bool scan_number(Scanner *in, int least, int most, int64_t *value) {
    return scan_digits(in, most, value) >= least && !ascii_is_digit(scan_peek(in));
}

// All the digits after a decimal point, cut to millionths. Returns how many there were.
INLINE size_t scan_micros(Scanner *in, int64_t *micros) {
    const char *start = in->next;
    for (int count = scan_digits(in, 6, micros); count < 6; count++)
        *micros *= 10;
    while (ascii_is_digit(scan_peek(in)))
        in->next++;
    return (size_t)(in->next - start);
}
