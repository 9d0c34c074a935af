// The theta sketch of Apache DataSketches: every hash below a threshold, theta. What it holds once
// settled does not depend on the order in which values came.
#pragma once

#include "functions/sketches/common.h"

// Zero bytes are an empty sketch.
typedef struct {
    LIST(uint64_t) hashes;
    size_t sorted;     // this many at the start are rising and distinct
    uint64_t excluded; // INT64_MAX - theta
} Theta;

// `limit` is the most hashes that a settled sketch keeps.
void theta_add(Arena *arena, Theta *sketch, ItemHash hash, size_t limit);
void theta_unite(Arena *arena, Theta *into, const Theta *from, size_t limit);
void theta_settle(Theta *sketch, size_t limit);

// The rest take settled sketches.
void theta_intersect(Theta *into, const Theta *other);
void theta_subtract(Theta *into, const Theta *other);
double theta_estimate(const Theta *sketch);
void theta_write(const Theta *sketch, Text *out);     // compressed, where the format allows
bool theta_read(Arena *arena, Str bytes, Theta *out); // a compact one, of version 3 or 4
