// The LZO1X block format. Its reference library is under the GPL, so it is written here.
#pragma once

#include "base/text.h"

// False unless `input` is valid and fits in `room` bytes.
bool lzo_decode(Str input, char *output, size_t room, size_t *size);
// Returns the size. `output` has room for the input, a sixteenth more, and 64 bytes.
size_t lzo_encode(Str input, char *output);
