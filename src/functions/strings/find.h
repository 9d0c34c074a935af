// Looking for bytes within bytes.
#pragma once

#include "vector/view.h"

#define NOT_FOUND SIZE_MAX

// Where `needle` first occurs, or NOT_FOUND. An empty one occurs at zero.
size_t str_find(Str text, Str needle);
size_t str_find_last(Str text, Str needle);

// A bit for each of the first 64 bytes that equals `byte`.
uint64_t byte_places(Str text, char byte);

// These set found[i] to 0 or 1, for each of the views.
void views_contain(const View *views, size_t count, Str needle, uint8_t *found);
void views_start_with(const View *views, size_t count, Str prefix, uint8_t *found);
void views_end_with(const View *views, size_t count, Str suffix, uint8_t *found);
