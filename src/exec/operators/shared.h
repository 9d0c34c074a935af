// What a shared definition and its references have in common, as their `details`.
#pragma once

#include "vector/vector.h"

typedef struct {
    BatchList batches;
} SharedRows;
