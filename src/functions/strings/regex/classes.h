// The sets of characters that Java's regular expressions have names for.
#pragma once

#include "base/text.h"

#include <unicode/uset.h>

// Each fills an empty set, and returns false if there is no such class. `unicode` is the flag (?U).
bool java_class_of_escape(USet *set, uint32_t letter, bool unicode); // \d, \s, \w, \h and \v
bool java_class_of_property(Arena *arena, USet *set, const char *name, bool unicode); // \p{name}
