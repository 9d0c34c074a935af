// Raises a flag when a query has run out of time.
#pragma once

#include "base/core.h"

#include <stdatomic.h>

typedef struct Deadline Deadline;

// NULL for no time limit. The flag is raised at once if there can be no timer.
Deadline *deadline_new(int64_t milliseconds, atomic_bool *flag);
void deadline_free(Deadline *deadline);
bool deadline_has_passed(const Deadline *deadline);
