#include "vector/arrow/convert.h"

#include "types/datetime/calendar.h"
#include "types/decimal.h"

void arrow_convert_booleans(const uint8_t *bits, size_t first, Vector *vector) {
    uint8_t *values = vector->data;
    for (size_t row = 0, bit = first, count = vector->count; row < count; row++, bit++)
        values[row] = bits[bit / 8] >> bit % 8 & 1;
}

INLINE int128_t load_integer(const char *bytes, size_t size, bool is_unsigned) {
    uint64_t bits = 0;
    unsigned spare = 64 - 8 * (unsigned)size;
    memcpy(&bits, bytes, size);
    return is_unsigned ? (int128_t)bits : (int64_t)(bits << spare) >> spare;
}

// Nanoseconds are rounded down.
INLINE bool convert_integers(ArrowIntegers stored, size_t size, const char *values,
                             Vector *vector) {
    size_t width = layout_width(vector->type->layout);
    int128_t most = width == sizeof(int128_t) ? UINT64_MAX : BIT(8 * width - 1) - 1;
    bool fits = true;
    for (size_t row = 0; row < vector->count; row++) {
        int128_t value = load_integer(values + row * size, size, stored.is_unsigned);
        value = stored.divisor > 1 ? floor_divide((int64_t)value, stored.divisor)
                                   : value * stored.multiplier;
        fits &= (value <= most && value >= -most - 1) || !vector_is_valid(vector, row);
        memcpy((char *)vector->data + row * width, &value, width);
    }
    return fits;
}

Status arrow_convert_integers(Ctx *ctx, ArrowIntegers stored, const char *values, Vector *vector) {
    bool fits = stored.size == 8   ? convert_integers(stored, 8, values, vector)
                : stored.size == 4 ? convert_integers(stored, 4, values, vector)
                                   : convert_integers(stored, stored.size, values, vector);
    return fits ? OK : raise_damaged_arrow(ctx, "a value is out of range for its type");
}

INLINE bool convert_decimals(size_t size, const char *values, Vector *vector) {
    bool is_wide = vector->type->layout == LAYOUT_INT128, all_fit = true;
    for (size_t row = 0; row < vector->count; row++, values += size) {
        int128_t parts[2] = {0};
        memcpy(parts, values, size);
        int128_t value = size == 4 ? (int32_t)parts[0] : size == 8 ? (int64_t)parts[0] : parts[0];
        bool fits = decimal_fits(value, vector->type->precision) &&
                    (size < sizeof parts || parts[1] == -(value < 0));
        all_fit &= fits || !vector_is_valid(vector, row);
        if (is_wide)
            ((int128_t *)vector->data)[row] = value;
        else
            ((int64_t *)vector->data)[row] = (int64_t)value;
    }
    return all_fit;
}

Status arrow_convert_decimals(Ctx *ctx, size_t size, const char *values, Vector *vector) {
    bool fit =
        size == 16 ? convert_decimals(16, values, vector) : convert_decimals(size, values, vector);
    return fit ? OK : raise_damaged_arrow(ctx, "a decimal has more digits than its type");
}

void arrow_copy_values(const char *values, Vector *vector) {
    copy_bytes(vector->data, values, vector->count * layout_width(vector->type->layout));
    for (size_t row = 0; vector->type->kind == TYPE_INTERVAL && row < vector->count; row++)
        ((Interval *)vector->data)[row].microseconds /= NANOS_PER_MICRO;
}

Status arrow_check_times(Ctx *ctx, const Vector *vector) {
    const uint64_t *times = vector->data;
    bool fit = true;
    for (size_t row = 0; vector->type->kind == TYPE_TIME && row < vector->count; row++)
        fit &= times[row] < (uint64_t)NANOS_PER_DAY || !vector_is_valid(vector, row);
    return fit ? OK : raise_damaged_arrow(ctx, "a time lies outside the day");
}
