// Threads for work that blocks: one for each job that is running, kept for the next.
#pragma once

#include "base/core.h"

typedef struct Workers Workers;

Workers *workers_new(void);
// False if there are too many jobs already.
bool workers_run(Workers *workers, void (*run)(void *), void *argument);
void workers_free(Workers *workers); // refuses new jobs, and waits for the others
