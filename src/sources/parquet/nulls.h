// The loops that a column with NULLs adds. A page stores only its values, so an entry's value is
// found by its rank: the number of values before it.
#pragma once

#include "sources/parquet/rle.h"
#include "vector/vector.h"

// Replaces each level with its rank, and adds the number of values at the end. A value is a level
// of `defined`. The array needs UNPACK_SLACK.
void nulls_rank_levels(uint32_t *levels, size_t count, uint32_t defined);
// Turns picks of entries into picks of values, and sets a flag for each entry that has one. A NULL
// picks the value after it, which saves spreading the values out afterwards; so the NULLs after the
// last value are left off.
Picks nulls_locate_values(Arena *arena, const uint32_t *ranks, Picks entries, uint8_t *is_valid);
void nulls_set_codes(uint32_t *codes, const uint8_t *is_valid, size_t count, uint32_t null_code);
// A validity bitmap, or NULL if every flag is set.
uint64_t *nulls_pack_flags(Arena *arena, const uint8_t *is_valid, size_t count);
// As vector_flatten, for codes into a dictionary of which only the last entry may be NULL.
const Vector *nulls_flatten_codes(Arena *arena, const Vector *coded);
