// Operators and functions on the bits of integers.
#include "functions/operators/operands.h"

#include <limits.h>

INLINE int shape_bits(Shape shape) { return CHAR_BIT << shape; }

INLINE bool and_row(Row row) { return put_int(row, arg_int(row, 0) & arg_int(row, 1)); }
INLINE bool or_row(Row row) { return put_int(row, arg_int(row, 0) | arg_int(row, 1)); }
INLINE bool xor_row(Row row) { return put_int(row, arg_int(row, 0) ^ arg_int(row, 1)); }
INLINE bool invert_row(Row row) { return put_int(row, ~arg_int(row, 0)); }

// As in Java, only the low bits of the distance count.
INLINE int arg_distance(Row row) { return arg_int32(row, 1) & (shape_bits(row.shape) - 1); }

INLINE bool left_row(Row row) {
    return put_int(row, (int64_t)((uint64_t)arg_int(row, 0) << arg_distance(row)));
}
INLINE bool right_row(Row row) { return put_int(row, arg_int(row, 0) >> arg_distance(row)); }

INLINE bool right_unsigned_row(Row row) {
    uint64_t bits = (uint64_t)arg_int(row, 0) & UINT64_MAX >> (64 - shape_bits(row.shape));
    return put_int(row, (int64_t)(bits >> arg_distance(row)));
}

INLINE bool bit_count_row(Row row) {
    return put_int32(row, __builtin_popcountll((uint64_t)arg_int(row, 0)));
}

INLINE bool bit_get_row(Row row) {
    int position = arg_int32(row, 1), width = shape_bits(row.shape);
    if (position >= 0 && position < width)
        return PUT(int8_t, row, arg_int(row, 0) >> position & 1);
    return row_raise(row, E_INVALID_PARAMETER_VALUE__BIT_POSITION_RANGE,
                     "The bit position must be from 0 to %d, but is %d.", width - 1, position);
}

INLINE Status map_words(Call *call, RowFunction *function) {
    return call->type->layout == LAYOUT_INT32 ? map_dense(call, function, SHAPE_INT32)
                                              : map_dense(call, function, SHAPE_INT64);
}

KERNEL(bits_and, map_ints, and_row)
KERNEL(bits_or, map_ints, or_row)
KERNEL(bits_xor, map_ints, xor_row)
KERNEL(bits_invert, map_ints, invert_row)
SIMD_KERNEL(shift_left, map_words, left_row)
SIMD_KERNEL(shift_right, map_words, right_row)
SIMD_KERNEL(shift_right_unsigned, map_words, right_unsigned_row)
SIMD_KERNEL(bit_count, map_ints, bit_count_row)
KERNEL(bit_get, map_ints, bit_get_row)

static Status bind_bitwise(Binding *binding) {
    const Type *a = binding->arguments[0].given, *b = binding->arguments[1].given, *type;
    if (a->kind != b->kind && a->kind != TYPE_VOID && b->kind != TYPE_VOID &&
        (a->kind == TYPE_DECIMAL || b->kind == TYPE_DECIMAL))
        return raise_operands_differ(binding);
    TRY(operands_arithmetic_type(binding, &type));
    binding->result = type->kind == TYPE_VOID ? &type_int : type;
    operands_cast(binding, binding->result);
    return type_is_integral(binding->result) ? OK : raise_operand_type(binding, type, "integers");
}

// ---- Bitmaps of 4 KiB, for counting distinct numbers

enum { BITMAP_BITS = 4096 * CHAR_BIT };

INLINE bool bucket_number_row(Row row) {
    int64_t value = arg_int64(row, 0);
    return put_int64(row, value > 0 ? 1 + (value - 1) / BITMAP_BITS : value / BITMAP_BITS);
}

INLINE bool bit_position_row(Row row) {
    int64_t value = arg_int64(row, 0);
    return put_int64(row, value > 0 ? (value - 1) % BITMAP_BITS : -(value % BITMAP_BITS));
}

INLINE bool bitmap_count_row(Row row) {
    Str bitmap = arg_str(row, 0);
    int64_t count = 0;
    size_t at = 0;
    for (; at + 8 <= bitmap.length; at += 8)
        count += __builtin_popcountll(load_64(bitmap.data + at));
    for (; at < bitmap.length; at++)
        count += __builtin_popcount((uint8_t)bitmap.data[at]);
    return put_int64(row, count);
}

KERNEL(bucket_number, map_dense, bucket_number_row, SHAPE_INT64)
KERNEL(bit_position, map_dense, bit_position_row, SHAPE_INT64)
SIMD_KERNEL(bitmap_count, map_rows, bitmap_count_row)

// Unlike other functions, it refuses even an untyped NULL.
static Status bind_bitmap(Binding *binding) {
    const Type *type = binding->arguments[0].given;
    return type->kind == TYPE_BINARY ? OK : raise_operand_type(binding, type, "\"BINARY\"");
}

// ---- The table

#define BITWISE(symbol, kernel_)                                                                   \
    .names = symbol, .signature = "(expr1 any, expr2 any) -> ?", .flags = NEVER_FAILS,             \
    .bind = bind_bitwise, .kernel = kernel_, .label = "($1 $0 $2)"
#define SHIFT(name, kernel_)                                                                       \
    .names = name, .signature = "(expr int|bigint, distance int) -> $1", .flags = NEVER_FAILS,     \
    .kernel = kernel_

const Function bitwise_functions[] = {
    {BITWISE("&", bits_and), .doc = "The bits that are set in both integers.",
     .example = {"12 & 10", "8"}},
    {BITWISE("|", bits_or), .doc = "The bits that are set in either integer.",
     .example = {"12 | 10", "14"}},
    {BITWISE("^", bits_xor), .doc = "The bits that are set in just one of two integers.",
     .example = {"12 ^ 10", "6"}},
    {.names = "~",
     .signature = "(expr integral) -> $1",
     .flags = NEVER_FAILS,
     .kernel = bits_invert,
     .label = "~$1",
     .doc = "`expr` with every bit flipped.",
     .example = {"~12", "-13"}},
    {SHIFT("shiftleft", shift_left), .doc = "The bits of `expr` moved `distance` places up.",
     .example = {"shiftleft(3, 4)", "48"}},
    {SHIFT("shiftright", shift_right),
     .doc = "The bits of `expr` moved `distance` places down, keeping its sign.",
     .example = {"shiftright(-48, 4)", "-3"}},
    {SHIFT("shiftrightunsigned", shift_right_unsigned),
     .doc = "The bits of `expr` moved `distance` places down, with zeros coming in.",
     .example = {"shiftrightunsigned(-1, 28)", "15"}},
    {SHIFT("<<", shift_left), .label = "($1 << $2)", .doc = "The operator form of `shiftleft`.",
     .example = {"3 << 4", "48"}},
    {SHIFT(">>", shift_right), .label = "($1 >> $2)", .doc = "The operator form of `shiftright`.",
     .example = {"-48 >> 4", "-3"}},
    {SHIFT(">>>", shift_right_unsigned), .label = "($1 >>> $2)",
     .doc = "The operator form of `shiftrightunsigned`.", .example = {"-1 >>> 28", "15"}},
    {.names = "bit_count",
     .signature = "(expr strict integral|boolean) -> int",
     .flags = NEVER_FAILS,
     .kernel = bit_count,
     .doc = "How many bits are set in `expr`, taken as a BIGINT.",
     .example = {"bit_count(14)", "3"}},
    {.names = "bit_get getbit",
     .signature = "(expr integral, position int) -> tinyint",
     .kernel = bit_get,
     .doc = "The bit of `expr` at `position`, counting from 0 at the lowest.",
     .example = {"bit_get(8, 3)", "1"}},
    {.names = "bitmap_bucket_number",
     .signature = "(expr bigint) -> bigint",
     .flags = NEVER_FAILS,
     .kernel = bucket_number,
     .doc = "Which bitmap of 32,768 bits holds `expr`.",
     .example = {"bitmap_bucket_number(40000)", "2"}},
    {.names = "bitmap_bit_position",
     .signature = "(expr bigint) -> bigint",
     .flags = NEVER_FAILS,
     .kernel = bit_position,
     .doc = "Which bit of its bitmap stands for `expr`.",
     .example = {"bitmap_bit_position(40000)", "7231"}},
    {.names = "bitmap_count",
     .signature = "(bitmap strict binary) -> bigint",
     .flags = NEVER_FAILS,
     .bind = bind_bitmap,
     .kernel = bitmap_count,
     .doc = "How many bits are set in `bitmap`.",
     .example = {"bitmap_count(X'0F01')", "5"}},
    {0},
};
