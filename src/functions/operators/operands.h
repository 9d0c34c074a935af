// What the operators share about their operands, when binding and when running.
#pragma once

#include "functions/row.h"

// The decimal type of an integer or decimal operand. A literal takes no more digits than it has.
Status operand_decimal_type(Binding *binding, size_t index, const Type **out);
// The type that Spark brings the two operands of an operator to, or DATATYPE_MISMATCH.
Status operands_common_type(Binding *binding, const Type **out);
// The same, except that without ANSI a string is always read as a DOUBLE.
Status operands_arithmetic_type(Binding *binding, const Type **out);
Status raise_operands_differ(const Binding *binding);
// `wanted` ends "The operator takes ...".
Status raise_operand_type(const Binding *binding, const Type *type, const char *wanted);
// Asks for every argument to be cast to `type`.
void operands_cast(Binding *binding, const Type *type);

// A flat or narrow decimal vector as 64-bit values; NULL if some row needs more.
const int64_t *decimal_narrow_values(Arena *arena, const Vector *vector);
// Says that 64-bit values were written to a new decimal vector.
static inline void decimal_mark_narrow(Vector *vector) {
    if (vector->type->layout == LAYOUT_INT128)
        vector->encoding = ENCODING_NARROW;
}

INLINE bool fail_division(Row row) {
    return row_fail(row, E_DIVIDE_BY_ZERO,
                    "Division by zero. Use `try_divide` to get NULL instead.");
}

INLINE bool fail_remainder(Row row) {
    return row_fail(row, E_REMAINDER_BY_ZERO,
                    "Remainder by zero. Use `try_mod` to get NULL instead.");
}
