// Top-N by group: keeps out of a window's sort the rows that cannot rank among the first few.
#pragma once

#include "exec/sort/sort.h"

// A window operator's `details`, if nothing above wants a row that ranks after `count`.
typedef struct {
    size_t count;
    bool is_dense; // ties take up one place
} RankLimit;

enum { LARGEST_RANK_LIMIT = 128 };

// As store_fill. `keys` are the window's. Every row within the limit is kept, and maybe others.
Status store_fill_leaders(Job *job, Operator *self, SortKeys keys, TypeList types, Store *store);
