// A pane is a stretch of time in which no window starts or ends, so its rows can be taken together.
#pragma once

#include "functions/function.h"

// Gives a time that stands for the pane of its argument. It takes the `bound` of a call of
// `window`.
extern const Function window_pane_function;

bool windows_overlap(const void *bound);
