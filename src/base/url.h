// The parts of URLs that storage and databases share.
#pragma once

#include "base/text.h"

// Undoes percent escapes, and makes each + a space.
char *url_decode(Arena *arena, Str text);
// Escapes all but letters, digits, - . _ ~ and the characters in `kept`.
void url_encode(Text *out, const char *text, const char *kept);
// Overwrites with stars, in each URL in the text, the password and the values of the parameters
// that grant access, such as a signature.
void url_hide_secrets(char *text);
