// One Arrow array in the making, which gathers rows in buffers that it reuses.
#pragma once

#include "vector/vector.h"

typedef struct ArrowDraft ArrowDraft;

// A map's child is the struct of its entries.
struct ArrowDraft {
    Field field;
    bool marks_variant; // it is a variant's metadata
    size_t length, null_count;
    Text validity; // empty until there is a NULL
    Text offsets;
    size_t offset_size; // zero if it has none
    Text values;
    ArrowDraft *children;
    size_t child_count;
};

// `root` gets a child for each of the schema's fields, in ctx->arena.
Status arrow_draft_init(Ctx *ctx, ArrowDraft *root, const Type *schema, bool large_strings);
// The vector is flat.
Status arrow_draft_append(Ctx *ctx, ArrowDraft *column, const Vector *vector, size_t start,
                          size_t count);
// At least what it and its children add to a record batch.
size_t arrow_draft_size(const ArrowDraft *column);
