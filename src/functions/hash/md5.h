// MD5 (RFC 1321) of several messages at once, one in each SIMD lane. Values are mostly short, and
// one at a time the processor only waits on each step for the one before.
#pragma once

#include "base/text.h"

enum { MD5_LANES = 8, MD5_SIZE = 16 };

void md5_digests(const Str messages[MD5_LANES], char digests[MD5_LANES][MD5_SIZE]);
