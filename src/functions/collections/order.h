#pragma once

#include "functions/function.h"

// Its entry follows that of `reverse` for strings, which a bare NULL must find first.
Kernel reverse_arrays;
