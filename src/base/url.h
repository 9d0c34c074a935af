// The parts of URLs that storage and databases share.
#pragma once

#include "base/text.h"

// Undoes percent escapes, and makes each + a space.
char *url_decode(Arena *arena, Str text);
// The same, but a + stays.
char *url_decode_path(Arena *arena, Str text);
// Escapes all but letters, digits, - . _ ~ and the characters in `kept`.
void url_encode(Text *out, const char *text, const char *kept);
