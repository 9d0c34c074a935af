// Names as SQL spells them.
#pragma once

#include "base/text.h"

// In backticks, unless it is a plain word.
void text_add_identifier(Text *text, Str name);
