// What a shared definition and its references have in common, as their `details`.
#pragma once

#include "exec/store.h"

typedef struct {
    const Store *store;
} SharedRows;
