// A decoder for Snappy's raw format.
#pragma once

#include "base/text.h"

// False unless `input` is valid and holds exactly `size` bytes. It may read MEMORY_PADDING bytes
// past the input, and write as many past the output.
bool snappy_decode(Str input, void *output, size_t size);
// Where the `size` bytes are, if `input` holds them as one literal; otherwise NULL.
const char *snappy_find_stored(Str input, size_t size);
