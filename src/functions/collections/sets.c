// Arrays as sets. Two are laid end to end, so that an element is in both just when the first one
// that equals it lies in the other part.
#include "functions/collections/equality.h"

typedef struct {
    const Vector *lists; // packed
    const uint32_t *firsts;
} Joined;

static Status join_arguments(Call *call, size_t front, size_t back, Joined *out) {
    const Vector *parts[] = {call->arguments[front], call->arguments[back]};
    TRY(lists_concatenate(call, parts, 2, &out->lists));
    out->firsts = packed_first_equals(call->scratch, out->lists);
    return OK;
}

// The part of a row that came from the first argument, when that was joined behind the second.
INLINE Span left_part(const Call *call, Joined joined, size_t row) {
    uint32_t length = list_at(call, call->arguments[0], row).length;
    return (Span){span_end(vector_span(joined.lists, row)) - length, length};
}

static Status keep_first_equals(Call *call, Joined joined) {
    size_t count = packed_count(joined.lists);
    uint8_t *keep = RAW_ARRAY(call->scratch, uint8_t, count);
    for (size_t k = 0; k < count; k++)
        keep[k] = joined.firsts[k] == k;
    result_keep(call, joined.lists, keep);
    return OK;
}

static Status distinct(Call *call) {
    const Vector *arrays;
    TRY(lists_pack(call, call->arguments[0], &arrays));
    return keep_first_equals(call, (Joined){arrays, packed_first_equals(call->scratch, arrays)});
}

static Status unite(Call *call) {
    Joined joined;
    TRY(join_arguments(call, 0, 1, &joined));
    return keep_first_equals(call, joined);
}

// The distinct elements of the first argument that are, or are not, in the second.
static Status keep_by_membership(Call *call, bool wants_shared) {
    Joined joined;
    TRY(join_arguments(call, 1, 0, &joined));
    uint8_t *keep = NEW_ARRAY(call->scratch, uint8_t, packed_count(joined.lists));
    uint8_t *seen = NEW_ARRAY(call->scratch, uint8_t, packed_count(joined.lists));
    for (size_t i = 0; i < call->count; i++) {
        Span left = left_part(call, joined, i);
        for (uint32_t k = left.start; k < span_end(left); k++) {
            uint32_t first = joined.firsts[k];
            keep[k] = !seen[first] & ((first < left.start) == wants_shared);
            seen[first] = 1;
        }
    }
    result_keep(call, joined.lists, keep);
    return OK;
}

KERNEL(intersect, keep_by_membership, true)
KERNEL(subtract, keep_by_membership, false)

static Status overlap(Call *call) {
    Joined joined;
    TRY(join_arguments(call, 1, 0, &joined));
    const Vector *elements = joined.lists->children[0];
    uint8_t *results = call->result->data;
    for (size_t i = 0; i < call->count; i++) {
        Span both = vector_span(joined.lists, i), left = left_part(call, joined, i);
        results[i] = false;
        for (uint32_t k = left.start; k < span_end(left); k++)
            results[i] |= joined.firsts[k] < left.start && vector_is_valid(elements, k);
        bool has_two_parts = left.length > 0 && left.length < both.length;
        if (!results[i] && has_two_parts && span_has_null(elements, both))
            vector_set_null(call->scratch, call->result, i);
    }
    return OK;
}

static Status bind_pair(Binding *binding) {
    bool has_nulls[2];
    for (size_t i = 0; i < 2; i++) {
        TRY(require_typed(binding, i, E_DATATYPE_MISMATCH__BINARY_ARRAY_DIFF_TYPES));
        has_nulls[i] = argument_member(binding, i, 0)->nullable;
    }
    Kernel *kernel = binding->function->kernel;
    bool keeps_nulls = kernel == subtract    ? has_nulls[0]
                       : kernel == intersect ? has_nulls[0] && has_nulls[1]
                                             : has_nulls[0] || has_nulls[1];
    if (kernel == overlap)
        binding->nullable |= keeps_nulls;
    else
        binding->result =
            type_array(binding->ctx->arena, argument_member(binding, 0, 0)->type, keeps_nulls);
    return OK;
}

const Function array_set_functions[] = {
    {.names = "array_distinct",
     .signature = "(array array<T:orderable>) -> $1",
     .flags = NEVER_FAILS,
     .kernel = distinct,
     .doc = "The array with only the first of any equal elements.",
     .example = {"array_distinct(array(7, NULL, 4, 7, NULL))", "[7, null, 4]"}},
    {.names = "array_union",
     .signature = "(left array<T:orderable>, right strict array<T>) -> array<T>",
     .flags = NEVER_FAILS,
     .bind = bind_pair,
     .kernel = unite,
     .doc = "The distinct elements that are in either array.",
     .example = {"array_union(array(7, 4, 7), array(4, 9))", "[7, 4, 9]"}},
    {.names = "array_intersect",
     .signature = "(left array<T:orderable>, right strict array<T>) -> array<T>",
     .flags = NEVER_FAILS,
     .bind = bind_pair,
     .kernel = intersect,
     .doc = "The distinct elements of `left` that are also in `right`.",
     .example = {"array_intersect(array(7, 4, 7), array(7, 9))", "[7]"}},
    {.names = "array_except",
     .signature = "(left array<T:orderable>, right strict array<T>) -> array<T>",
     .flags = NEVER_FAILS,
     .bind = bind_pair,
     .kernel = subtract,
     .doc = "The distinct elements of `left` that are not in `right`.",
     .example = {"array_except(array(7, 4, 7), array(4, 9))", "[7]"}},
    {.names = "arrays_overlap",
     .signature = "(left array<T:orderable>, right strict array<T>) -> boolean",
     .flags = NEVER_FAILS,
     .bind = bind_pair,
     .kernel = overlap,
     .doc = "Whether the arrays share an element; NULL if only a NULL element leaves that open.",
     .example = {"arrays_overlap(array(7, 4), array(4, 9))", "true"}},
    {0},
};
