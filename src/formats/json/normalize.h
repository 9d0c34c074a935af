// Parts of JSON text, written out again as Jackson would: without spaces, with standard quotes and
// escapes, and with fractions rounded to doubles.
#pragma once

#include "encoding/json.h"

// Writes the value that `first` began. False if it is invalid.
bool json_normalize(JsonReader *reader, JsonToken first, JsonEscaping escaping, Arena *scratch,
                    Text *out);
// A string's own text, or any other value normalized. It borrows from the input or the arena.
bool json_value_text(JsonReader *reader, JsonToken first, Arena *arena, Str *out);
