// Random ids in the usual 36-character form.
#pragma once

#include "base/text.h"

const char *uuid_new(Arena *arena);
bool uuid_is_valid(const char *text);
