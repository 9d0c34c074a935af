// The values of an integer-like column that can still matter to a join or a top-N above a scan.
// It may let others through, but never drops one of those.
#pragma once

#include "vector/integers.h"
#include "vector/selection.h"

#include <stdatomic.h>

typedef struct {
    // Inclusive. A top-N narrows them while the scan runs. minimum > maximum keeps no value.
    _Atomic int64_t minimum, maximum;
    bool keeps_nulls;
    bool active; // false when it is not worth testing at all
    // At most one of these is set: a bit for each value from `minimum`, or a Bloom filter.
    const uint64_t *bitmap, *bloom;
    unsigned bloom_shift;
} KeyFilter;

// Whether some value from `low` to `high` may pass: for skipping row groups and pages.
bool key_filter_overlaps(const KeyFilter *filter, int64_t low, int64_t high);
// Sets a flag for each row of a flat vector: 1 if it may pass, else 0. The filter must be active.
void key_filter_test(const KeyFilter *filter, const Vector *values, uint8_t *flags);
// Keeps the i-th row of `from` where row i of `values`, in any encoding, may pass.
Selection key_filter_select(Arena *arena, const KeyFilter *filter, Selection from,
                            const Vector *values);

// Starts an empty filter for `count` of a join's build keys, in the given memory. The bitmap has a
// clear bit after its last value's.
Status key_filter_start(Ctx *ctx, KeyFilter *filter, IntegerRange range, size_t count,
                        Buffer *memory);
// Adds a flat vector of those keys. With `is_shared`, others may be adding at the same time.
void key_filter_add(const KeyFilter *filter, const Vector *keys, bool is_shared);
// Whether key_filter_start would give that many keys, so far apart, a bitmap.
bool key_filter_suits_bitmap(size_t count, uint64_t span);
