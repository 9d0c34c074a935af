// Gives the pool's spare pages back to the system once the engine has been idle for a while.
// Doing so after each query would make the next one fault them all in again.
#pragma once

#include "base/memory.h"

typedef struct Janitor Janitor;

Janitor *janitor_new(MemoryPool *pool);
void janitor_free(Janitor *janitor);
void janitor_work_began(Janitor *janitor);
void janitor_work_ended(Janitor *janitor);
