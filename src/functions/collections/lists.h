// What the functions of arrays and maps share. Both are lists: a Span of the children's rows.
//
// A kernel here moves no values itself. It works out which rows of the children it wants, and takes
// them in one go, so that one loop serves every element type.
#pragma once

#include "functions/row.h"

enum { LIST_MAX_LENGTH = INT32_MAX - 15 }; // Spark's limit for one list, and ours for a batch

#define NO_ELEMENT UINT32_MAX

// The list at `row`; empty if it is NULL, or if the call's result there is.
INLINE Span list_at(const Call *call, const Vector *lists, size_t row) {
    bool is_live = vector_is_valid(lists, row) && vector_is_valid(call->result, row);
    return is_live ? vector_span(lists, row) : (Span){0};
}

INLINE uint32_t span_end(Span span) { return span.start + span.length; }

// Most lists are short, and the end of a loop over one is mispredicted. So rows are written in
// whole blocks, and up to this many past the end, as a selection_buffer allows.
enum { ROW_BLOCK = 8 };

// Writes `count` rows: `first`, and then each `step` more. Returns their end.
INLINE uint32_t *rows_fill(uint32_t *rows, uint32_t count, uint32_t first, uint32_t step) {
    size_t base = 0;
    do {
        for (uint32_t k = 0; k < ROW_BLOCK; k++)
            rows[base + k] = first + ((uint32_t)base + k) * step;
        base += ROW_BLOCK;
    } while (base < count);
    return rows + count;
}

INLINE uint32_t *span_list_rows(uint32_t *rows, Span span) {
    return rows_fill(rows, span.length, span.start, 1);
}

Status raise_list_too_long(Call *call); // for a length that an argument asks for
Status raise_index_of_zero(Call *call);

// Room for `count` values of `width` bytes, and a ROW_BLOCK more, where the data decides the count.
// NULL after an error.
void *call_reserve_elements(Call *call, size_t count, size_t width);

// ---- Packed lists: they follow one another from row 0 of the children, which hold nothing else.
// Wherever list_at is empty, so are they.

Status lists_pack(Call *call, const Vector *lists, const Vector **out);
// Each row's lists, of one type, end to end.
Status lists_concatenate(Call *call, const Vector *const *parts, size_t count, const Vector **out);
// For each element, the row that it belongs to, and its place there from 0 as an INT.
const uint32_t *packed_owners(Arena *arena, const Vector *packed);
const Vector *packed_positions(Arena *arena, const Vector *packed);

INLINE size_t packed_count(const Vector *packed) { return packed->children[0]->count; }

// ---- Elements

// vector_take, where NO_ELEMENT gives NULL. It may overwrite `rows`.
Vector *elements_take(Arena *arena, const Vector *elements, uint32_t *rows, size_t count);
// Row 0 of each part, then row 1 of each, and so on. A missing part gives NULLs.
Vector *elements_interleave(Arena *arena, const Type *type, const Vector *const *parts,
                            size_t part_count, size_t row_count);
// Structs of `type`, around one vector for each field.
Vector *elements_zip(Arena *arena, const Type *type, const Vector *const *fields, size_t count);
// A field of structs: NULL where the struct is.
Vector *elements_field(Arena *arena, const Vector *structs, size_t field);
// Bytes that order and equal as the elements do.
const View *elements_as_bytes(Arena *arena, const Vector *elements);
bool span_has_null(const Vector *elements, Span span);

// ---- Results. These keep the NULLs that call->result has.

INLINE Span *result_spans(const Call *call) { return call->result->data; }

INLINE void result_set_child(Call *call, size_t index, const Vector *child) {
    call->result->children[index] = (Vector *)child;
}

// The spans of `lists`, over `first` and, for a map, `second`.
void result_over(Call *call, const Vector *lists, const Vector *first, const Vector *second);
// The spans and the children of `lists`.
void result_adopt(Call *call, const Vector *lists);
// The spans of `lists`, over structs of `leading`, unless that is NULL, and then its children.
void result_wrap_in_structs(Call *call, const Vector *lists, const Vector *leading);
// Every list has `length` elements.
Status result_set_lengths(Call *call, size_t length);

typedef struct {
    uint32_t *rows; // unset
    size_t count;
} Picks;

// Packs the result's spans, whose lengths are set, and makes room for a row for each element.
Status result_lay_out(Call *call, Picks *out);
// Each list is as long as the longest among the first `count` arguments. Gives the elements of
// each of those, padded with NULLs to fit.
Status result_align(Call *call, size_t count, const Vector **padded);
// The lists of `packed`, with each element replaced by the one that `rows` names.
void result_reorder(Call *call, const Vector *packed, const uint32_t *rows);
// The children are these rows of those of `lists`.
void result_take(Call *call, const Vector *lists, const uint32_t *rows, size_t count);
// The elements of `packed` whose flag is 1; each flag is 0 or 1.
void result_keep(Call *call, const Vector *packed, const uint8_t *flags);
// For HANDLES_NULLS functions: NULL wherever this argument is.
void result_inherit_nulls(Call *call, size_t argument);
// NULL wherever one of `arrays` holds a NULL.
void result_null_where_holes(Call *call, const Vector *arrays);

// ---- Binding

INLINE const Field *argument_member(const Binding *binding, size_t argument, size_t member) {
    return &binding->arguments[argument].type->fields.items[member];
}

// The type of the elements of array(), and of the keys and values of map().
const Type *empty_collection_member(const Ctx *ctx);
// Most of Spark's functions take no bare NULL for a collection.
Status require_typed(const Binding *binding, size_t argument, Condition condition);
// A `bind` that asks this of the first argument.
Status bind_typed_collection(Binding *binding);
// Takes the argument as an INT. It must be one already, or a narrower integer.
Status require_index(Binding *binding, size_t argument);
