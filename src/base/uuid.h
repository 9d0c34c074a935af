// Random ids in the usual 36-character form.
#pragma once

#include "base/text.h"

enum { UUID_SIZE = 16 };

const char *uuid_new(Arena *arena);
Str uuid_print(Arena *arena, const char bytes[UUID_SIZE]);
bool uuid_is_valid(const char *text);
