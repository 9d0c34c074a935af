// The row driver: a function is written for one row, and a `map_` function makes it a kernel.
//
//     INLINE bool sign_row(Row row) { return put_int(row, COMPARE(arg_int(row, 0), 0)); }
//     static Status sign(Call *call) { return map_ints(call, sign_row); }
//
// A row function returns what its last `put_` or `row_` call returned. Everything here is inlined,
// so the function and the shape are constants and each kernel gets its own loops.
#pragma once

#include "base/cpu.h"
#include "functions/function.h"

// What one compiled copy of a row function may assume. The first seven match Layout, and give the
// width that arg_int, put_int, arg_real and put_real use.
typedef enum {
    SHAPE_INT8,
    SHAPE_INT16,
    SHAPE_INT32,
    SHAPE_INT64,
    SHAPE_INT128,
    SHAPE_FLOAT,
    SHAPE_DOUBLE,
    SHAPE_BYTES, // characters are bytes: see map_characters
    SHAPE_ANY,
} Shape;

enum { ROW_CACHED_ARGUMENTS = 3 };

// Passed by value, so that the compiler can tell that storing a result moves no column.
typedef struct {
    const void *arguments[ROW_CACHED_ARGUMENTS];
    void *result;
} Columns;

typedef struct {
    Call *call;
    Columns columns;
    size_t index;
    Shape shape;
    bool trial; // in the vectorized first pass, where anything unusual just returns false
} Row;

typedef bool RowFunction(Row row);

// ---- Arguments

INLINE const void *arg_data(Row row, size_t at) {
    return at < ROW_CACHED_ARGUMENTS ? row.columns.arguments[at] : row.call->arguments[at]->data;
}

#define ARG(Value, row, at) (((const Value *)arg_data(row, at))[(row).index])

INLINE const Vector *arg_vector(Row row, size_t at) { return row.call->arguments[at]; }
INLINE bool arg_is_null(Row row, size_t at) {
    return !vector_is_valid(arg_vector(row, at), row.index);
}
INLINE bool arg_bool(Row row, size_t at) { return ARG(uint8_t, row, at); }
INLINE int32_t arg_int32(Row row, size_t at) { return ARG(int32_t, row, at); }
INLINE int64_t arg_int64(Row row, size_t at) { return ARG(int64_t, row, at); }
INLINE double arg_double(Row row, size_t at) { return ARG(double, row, at); }
INLINE Interval arg_interval(Row row, size_t at) { return ARG(Interval, row, at); }
INLINE Span arg_span(Row row, size_t at) { return ARG(Span, row, at); }
INLINE const View *arg_view(Row row, size_t at) { return &ARG(View, row, at); }
INLINE Str arg_str(Row row, size_t at) { return view_str(arg_view(row, at)); }

INLINE int64_t arg_int(Row row, size_t at) {
    switch (row.shape) {
    case SHAPE_INT8: return ARG(int8_t, row, at);
    case SHAPE_INT16: return ARG(int16_t, row, at);
    case SHAPE_INT32: return ARG(int32_t, row, at);
    default: return ARG(int64_t, row, at);
    }
}

INLINE double arg_real(Row row, size_t at) {
    return row.shape == SHAPE_FLOAT ? ARG(float, row, at) : ARG(double, row, at);
}

// The unscaled value, whichever way it is stored.
INLINE int128_t arg_decimal(Row row, size_t at) {
    const Vector *vector = arg_vector(row, at);
    bool wide = vector->type->layout == LAYOUT_INT128 && vector->encoding != ENCODING_NARROW;
    return wide ? ARG(int128_t, row, at) : ARG(int64_t, row, at);
}

// ---- Results

#define PUT(Value, row, value) (((Value *)(row).columns.result)[(row).index] = (value), true)

INLINE bool put_bool(Row row, bool value) { return PUT(uint8_t, row, value); }
INLINE bool put_int32(Row row, int32_t value) { return PUT(int32_t, row, value); }
INLINE bool put_int64(Row row, int64_t value) { return PUT(int64_t, row, value); }
INLINE bool put_double(Row row, double value) { return PUT(double, row, value); }
INLINE bool put_interval(Row row, Interval value) { return PUT(Interval, row, value); }
INLINE bool put_span(Row row, Span value) { return PUT(Span, row, value); }

// The value as the shape's width holds it.
INLINE int64_t shape_wrap(Shape shape, uint64_t value) {
    switch (shape) {
    case SHAPE_INT8: return (int8_t)value;
    case SHAPE_INT16: return (int16_t)value;
    case SHAPE_INT32: return (int32_t)value;
    default: return (int64_t)value;
    }
}

INLINE bool put_int(Row row, int64_t value) {
    switch (row.shape) {
    case SHAPE_INT8: return PUT(int8_t, row, (int8_t)value);
    case SHAPE_INT16: return PUT(int16_t, row, (int16_t)value);
    case SHAPE_INT32: return PUT(int32_t, row, (int32_t)value);
    default: return PUT(int64_t, row, value);
    }
}

INLINE bool put_real(Row row, double value) {
    return row.shape == SHAPE_FLOAT ? PUT(float, row, (float)value) : PUT(double, row, value);
}

// The caller has checked that it fits the result's precision.
INLINE bool put_decimal(Row row, int128_t value) {
    return row.call->type->layout == LAYOUT_INT128 ? PUT(int128_t, row, value)
                                                   : PUT(int64_t, row, (int64_t)value);
}

INLINE bool put_null(Row row) {
    if (row.trial)
        return false;
    vector_set_null(row.call->scratch, row.call->result, row.index);
    return true;
}

// No copy: the text must be part of an argument, in the scratch arena, or static.
INLINE bool put_view(Row row, Str value) { return PUT(View, row, view_of(value)); }

INLINE bool put_str(Row row, Str value) {
    return PUT(View, row, view_copy(row.call->scratch, view_of(value)));
}

// Room for a result whose size the data decides, to hand to put_view. NULL after an error, when the
// row function returns false.
char *call_reserve_bytes(Call *call, size_t size);
INLINE char *row_bytes(Row row, size_t size) { return call_reserve_bytes(row.call, size); }

// An empty builder, for a result whose size is not known in advance. End with put_text.
INLINE Text *row_text(Row row) {
    row.call->text.length = 0;
    return &row.call->text;
}

INLINE bool put_text(Row row) { return put_str(row, text_str(&row.call->text)); }

// ---- Failing. Each takes a condition and a printf message, which costs nothing unless raised.
//
//                   ANSI     legacy                     try_
//   row_fail        raises   NULL                       NULL
//   row_overflow    raises   keeps the value just put   NULL
//   row_raise       raises   raises                     NULL
//
// To raise in every mode, call raise_error and return false.

#define row_error_(row, ...) (!(row).trial && raise_error((row).call->ctx, __VA_ARGS__) == OK)
#define row_fail(row, ...)                                                                         \
    ((row).trial || (row).call->mode != MODE_ANSI ? put_null(row) : row_error_(row, __VA_ARGS__))
#define row_overflow(row, ...)                                                                     \
    ((!(row).trial && (row).call->mode == MODE_LEGACY) || row_fail(row, __VA_ARGS__))
#define row_raise(row, ...)                                                                        \
    ((row).trial || (row).call->mode == MODE_TRY ? put_null(row) : row_error_(row, __VA_ARGS__))

// ---- Drivers

INLINE Columns call_columns(const Call *call) {
    Columns columns = {.result = call->result ? call->result->data : NULL};
    for (size_t i = 0; i < ROW_CACHED_ARGUMENTS; i++)
        if (i < call->argument_count && call->arguments[i])
            columns.arguments[i] = call->arguments[i]->data;
    return columns;
}

// The rows from `base` to `base` + 63 that need computing.
INLINE uint64_t call_live_rows(const Call *call, size_t base) {
    const uint64_t *validity = call->result->validity;
    return bitmap_word_mask(base, call->count) & (validity ? validity[base / 64] : UINT64_MAX);
}

INLINE Status map_block(Call *call, RowFunction *function, Columns columns, Shape shape,
                        size_t base) {
    for (uint64_t live = call_live_rows(call, base); live != 0; live &= live - 1)
        if (unlikely(!function((Row){call, columns, base + __builtin_ctzll(live), shape, false})))
            return FAILED;
    return OK;
}

INLINE Status map_shaped(Call *call, RowFunction *function, Shape shape) {
    Columns columns = call_columns(call);
    for (size_t base = 0; base < call->count; base += 64)
        TRY(map_block(call, function, columns, shape, base));
    return OK;
}

// For any function: each row that is not NULL already, in order.
INLINE Status map_rows(Call *call, RowFunction *function) {
    return map_shaped(call, function, SHAPE_ANY);
}

// For cheap, pure functions of fixed-width values that accept any bits. NULL rows are computed too,
// which is cheaper than skipping them; a block where some row is unusual is done again with care.
// The fixed count of 64, the pragma and the `unsigned` are all needed for gcc to vectorize it.
INLINE Status map_dense(Call *call, RowFunction *function, Shape shape) {
    Columns columns = call_columns(call);
    size_t count = call->count;
    for (size_t base = 0; base < count; base += 64) {
        if (likely(base + 64 <= count)) {
            unsigned unusual = 0;
            INDEPENDENT_ITERATIONS
            for (size_t i = 0; i < 64; i++)
                unusual |= !function((Row){call, columns, base + i, shape, true});
            if (likely(!unusual))
                continue;
        }
        TRY(map_block(call, function, columns, shape, base));
    }
    return OK;
}

// map_dense at the width of the first argument.
INLINE Status map_ints(Call *call, RowFunction *function) {
    switch (call->types[0]->layout) {
    case LAYOUT_INT8: return map_dense(call, function, SHAPE_INT8);
    case LAYOUT_INT16: return map_dense(call, function, SHAPE_INT16);
    case LAYOUT_INT32: return map_dense(call, function, SHAPE_INT32);
    default: return map_dense(call, function, SHAPE_INT64);
    }
}

INLINE Status map_reals(Call *call, RowFunction *function) {
    return call->types[0]->layout == LAYOUT_FLOAT ? map_dense(call, function, SHAPE_FLOAT)
                                                  : map_dense(call, function, SHAPE_DOUBLE);
}

// Gives the first argument under the result's type, which has its layout.
Kernel same_bits;

// KERNEL(sign, map_ints, sign_row) defines the kernel `sign`.
#define KERNEL(name, driver, ...)                                                                  \
    static Status name(Call *call) { return driver(call, __VA_ARGS__); }

// The same with an AVX2 copy, for the few kernels whose loops vectorize and are hot.
#define SIMD_KERNEL(name, driver, ...)                                                             \
    INLINE Status name##_body(Call *call) { return driver(call, __VA_ARGS__); }                    \
    MULTIVERSION(Status, name, (Call * call), (call))
