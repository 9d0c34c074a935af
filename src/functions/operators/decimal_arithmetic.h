// The operators' kernels for decimals. Operands keep their own types, and may be narrow.
#pragma once

#include "functions/function.h"

Kernel add_decimals, subtract_decimals, multiply_decimals, divide_decimals, quotient_decimals,
    remainder_decimals, pmod_decimals, negate_decimals, abs_decimals;
