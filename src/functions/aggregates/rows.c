#include "functions/aggregates/rows.h"

#include "vector/saved_rows.h"
#include "vector/selection.h"

#include <stdlib.h>

// Collections are immutable lists that grow at the end, so merging shares them instead of copying.
typedef struct Piece {
    const struct Piece *before;
    const Vector *const *columns; // NULL when the piece is a whole other collection
    union {
        Span rows;
        const struct Piece *other;
    };
} Piece;

static void add_piece(Call *call, Collection *collection, Piece piece, size_t count) {
    piece.before = collection->last;
    collection->last = arena_copy(call->heap, &piece, sizeof piece);
    collection->count += count;
}

Status collection_update(Call *call, States states) {
    Batch kept =
        batch_copy(call->heap, &(Batch){call->count, call->argument_count, call->arguments});
    for (uint32_t start = 0, end; start < kept.count; start = end) {
        Collection *collection = state_at(states, start);
        for (end = start + 1; end < kept.count && state_at(states, end) == collection;)
            end++;
        add_piece(call, collection, (Piece){.columns = kept.columns, .rows = {start, end - start}},
                  end - start);
    }
    return OK;
}

INLINE bool merge_collection(Call *call, void *into, const void *from) {
    Collection *collection = into;
    const Collection *other = from;
    if (collection->count == 0)
        *collection = *other;
    else if (other->count > 0)
        add_piece(call, collection, (Piece){.other = other->last}, other->count);
    return true;
}

Status collection_merge(Call *call, States into, States from) {
    return merge_states(call, into, from, merge_collection);
}

typedef LIST(const Piece *) PieceList;

// Lists the pieces that hold rows, last first. `pending` is only working space.
static void list_pieces(Arena *arena, const Piece *piece, PieceList *pieces, PieceList *pending) {
    pieces->count = 0;
    while (piece || pending->count > 0) {
        piece = piece ? piece : pending->items[--pending->count];
        list_push(arena, piece->columns ? pieces : pending, piece->columns ? piece : piece->before);
        piece = piece->columns ? piece->before : piece->other;
    }
}

static Status start_columns(Call *call, size_t count) {
    if (count > INT32_MAX)
        return raise_as(call->ctx, EXCEPTION_RUNTIME, E_COLLECTION_SIZE_LIMIT_EXCEEDED__INITIALIZE,
                        "%zu values are too many to collect at once.", count);
    for (size_t i = 0; i < call->argument_count; i++) {
        size_t size = count * layout_width(call->types[i]->layout);
        Vector *column = vector_new(call->scratch, call->types[i], 0);
        column->capacity = count;
        if (!(column->data = arena_reserve(call->ctx, call->scratch, size)))
            return FAILED;
        column->validity = NULL;
        call->arguments[i] = column;
    }
    return OK;
}

Status collection_gather(Call *call, States states, const Span **out) {
    Span *spans = RAW_ARRAY(call->scratch, Span, call->count);
    size_t total = 0;
    for (size_t i = 0; i < call->count; i++) {
        size_t count = ((const Collection *)state_at(states, i))->count;
        spans[i] = (Span){(uint32_t)total, (uint32_t)count};
        total += count;
    }
    TRY(start_columns(call, total));
    PieceList pieces = {0}, pending = {0};
    for (size_t i = 0; i < call->count; i++) {
        list_pieces(call->scratch, ((const Collection *)state_at(states, i))->last, &pieces,
                    &pending);
        while (pieces.count > 0) {
            const Piece *piece = pieces.items[--pieces.count];
            for (size_t at = 0; at < call->argument_count; at++)
                vector_append_range(call->scratch, (Vector *)call->arguments[at],
                                    piece->columns[at], piece->rows.start, piece->rows.length);
        }
    }
    *out = spans;
    return check_limits(call->ctx);
}

Status collection_save(Call *call, const void *state, Text *out) {
    PieceList pieces = {0}, pending = {0};
    list_pieces(call->scratch, ((const Collection *)state)->last, &pieces, &pending);
    while (pieces.count > 0) {
        const Piece *piece = pieces.items[--pieces.count];
        rows_save(call, piece->columns, piece->rows, out);
        TRY(check_limits(call->ctx));
    }
    return OK;
}

Status collection_load(Call *call, Str saved, void *state) {
    Batch rows;
    TRY(rows_load(call, saved, &rows));
    if (rows.count > 0)
        add_piece(call, state, (Piece){.columns = rows.columns, .rows = {0, (uint32_t)rows.count}},
                  rows.count);
    return OK;
}

static int compare_rows(const void *a, const void *b, void *keys) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = view_compare((const View *)keys + first, (const View *)keys + second);
    return order != 0 ? order : COMPARE(first, second);
}

uint32_t *span_sort(Arena *arena, const View *keys, Span span) {
    uint32_t *rows = selection_range(arena, span.start, span.length);
    qsort_r(rows, span.length, sizeof *rows, compare_rows, (void *)keys);
    return rows;
}

// ---- Saving

void rows_save(const Call *call, const Vector *const *columns, Span rows, Text *out) {
    Batch batch = {.width = call->argument_count, .columns = (const Vector **)columns};
    for (size_t i = 0; i < rows.length; i++)
        row_save(out, &batch, rows.start + i);
}

Status rows_load(Call *call, Str saved, Batch *out) {
    *out = batch_new(call->heap, call->argument_count, 0, NULL);
    for (size_t i = 0; i < out->width; i++)
        out->columns[i] = vector_new(call->heap, call->types[i], 0);
    ByteReader in = {saved};
    while (in.rest.length > 0 && !in.is_short)
        row_load(call->heap, &in, out);
    return in.is_short ? raise_foreign_state(call) : OK;
}
