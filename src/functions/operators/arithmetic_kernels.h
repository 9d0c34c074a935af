// The arithmetic operators' kernels. Each serves every numeric type.
#pragma once

#include "functions/function.h"

Kernel add_numbers, subtract_numbers, multiply_numbers, divide_numbers, quotient_numbers,
    remainder_numbers, pmod_numbers, negate_numbers, abs_numbers;
