// Numbers the possible values of some keys, when there are few enough to index an array by.
#pragma once

#include "vector/vector.h"

#define NO_GROUP UINT32_MAX

typedef struct {
    struct KeyDomain *domains; // one for each key
    size_t width;
    size_t rows_seen; // since the domains last changed
    bool is_ready;    // `groups` is for these domains
    bool is_hopeless; // some key can never be numbered
    Buffer groups;    // uint32_t for each code: the caller's to fill in; NO_GROUP at first
} KeyCodes;

KeyCodes key_codes_new(Arena *arena, size_t width);
void KeyCodes_cleanup(KeyCodes *codes);
void key_codes_forget(KeyCodes *codes);
// Each row's code, in `scratch`, or NULL if the array is not worth having. Rows with equal codes
// have equal keys; the reverse need not hold.
Status key_codes_compute(Ctx *ctx, KeyCodes *codes, Arena *scratch, const Vector *const *keys,
                         size_t count, const uint32_t **out);
