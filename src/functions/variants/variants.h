// What the variant functions share with the casts and the analyzer.
#pragma once

#include "functions/function.h"
#include "vector/variants.h"

// Opened variants, one for each row. A row that is NULL has no encoded value.
typedef struct {
    VariantNode *items;
    size_t count;
} Nodes;

INLINE bool node_exists(const VariantNode *node) { return node->encoded.value.data != NULL; }

// Opens the first argument, in the rows where the result is not NULL already.
Status nodes_open(Call *call, Nodes *out);
// Makes the call's result from them. Call.state is that of a cast.
Status nodes_convert(Call *call, Nodes nodes);

Kernel cast_from_variant, cast_to_variant;
// Each variant as JSON text, the way that it is shown.
Status variants_print(Call *call, const Vector *variants, const Vector **out);

// Its third argument names a type, which the analyzer replaces with a NULL of that type.
Status bind_variant_get(Binding *binding);
