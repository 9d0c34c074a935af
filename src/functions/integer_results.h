// For row functions whose result is an integer of any width.
#pragma once

#include "functions/row.h"

// map_rows, with the shape of the result's layout.
INLINE Status map_to_ints(Call *call, RowFunction *function) {
    switch (call->type->layout) {
    case LAYOUT_INT8: return map_shaped(call, function, SHAPE_INT8);
    case LAYOUT_INT16: return map_shaped(call, function, SHAPE_INT16);
    case LAYOUT_INT32: return map_shaped(call, function, SHAPE_INT32);
    default: return map_shaped(call, function, SHAPE_INT64);
    }
}

// Java's (long) conversion, which saturates and takes NaN to 0.
INLINE int64_t double_to_long(double value) {
    return value >= 0x1p63    ? INT64_MAX
           : value <= -0x1p63 ? INT64_MIN
           : value == value   ? (int64_t)value
                              : 0;
}
