// The loops over a batch of dictionary codes.
#pragma once

#include "sources/parquet/rle.h"

uint32_t codes_highest(const uint32_t *codes, size_t count);
// Unpacks the picked codes by whichever way suits their spacing. As rle_pick otherwise.
bool codes_unpack(RleDecoder *decoder, Arena *arena, Picks picks, uint32_t *out);
// out[i] = flags[codes[i]], where there are `entry_count` flags, each 0 or 1, and MEMORY_PADDING.
void codes_look_up(const uint8_t *flags, size_t entry_count, const uint32_t *codes, size_t count,
                   uint8_t *out);
