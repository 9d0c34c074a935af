#include "functions/strings/digits.h"

#include "types/decimal.h"
#include "types/number_text.h"

#include <math.h>

static void drop_trailing_zeros(Digits *number) {
    while (number->count > 0 && number->digits[number->count - 1] == '0')
        number->count--;
    if (number->count == 0)
        number->point = 0;
}

Digits digits_of_decimal(int128_t value, int scale) {
    char text[DECIMAL_TEXT_SIZE];
    int count = (int)decimal_print(text, value < 0 ? -value : value, 0);
    Digits number = {.count = count, .point = count - scale, .is_negative = value < 0};
    memcpy(number.digits, text, sizeof number.digits);
    drop_trailing_zeros(&number);
    return number;
}

Digits digits_of_double(double value) {
    ShortestDecimal shortest = value == 0 ? (ShortestDecimal){0} : double_shortest(value);
    Digits number = digits_of_decimal(shortest.digits, -shortest.exponent);
    number.is_negative = signbit(value);
    return number;
}

void digits_round(Digits *number, int64_t kept, bool ties_go_up) {
    if (kept >= number->count)
        return;
    bool goes_up = digits_tie_at(number, kept) ? ties_go_up : digits_at(number, kept) >= '5';
    number->count = (int)MAX(kept, 0);
    if (!goes_up) {
        drop_trailing_zeros(number);
        return;
    }
    while (number->count > 0 && number->digits[number->count - 1] == '9')
        number->count--;
    if (number->count == 0) {
        number->digits[number->count++] = '0';
        number->point++;
    }
    number->digits[number->count - 1]++;
}

void text_add_digits(Text *text, const Digits *number, int64_t start, int64_t end, int64_t group) {
    if (end <= start)
        return;
    char *out = text_room(text, 2 * (size_t)(end - start));
    int64_t until_comma = group > 0 ? (end - start - 1) % group + 1 : INT64_MAX;
    for (int64_t index = start; index < end; index++, until_comma--) {
        if (until_comma == 0) {
            *out++ = ',';
            until_comma = group;
        }
        *out++ = digits_at(number, index);
    }
    text->length = (size_t)(out - text->data);
}
