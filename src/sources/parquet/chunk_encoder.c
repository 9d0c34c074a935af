// Turns one leaf of some batches into a column chunk: levels, a dictionary, statistics and pages.
#include "base/hash.h"
#include "encoding/thrift.h"
#include "sources/parquet/encoder.h"
#include "sources/parquet/rle.h"
#include "vector/compare.h"
#include "vector/gather.h"
#include "vector/selection.h"

enum { PAGE_ENTRIES = 20000, PAGE_BYTES = 1 << 20, DICTIONARY_BYTES = 1 << 20 };
enum { VALUES_FOR_EACH_ENTRY = 4, TINY_DICTIONARY = 64 }; // a larger dictionary does not pay
enum { LONGEST_BOUND = 2048 };

// A place in a chunk.
typedef struct {
    size_t entries, values, bytes;
} Extent;

typedef struct {
    ChunkEncoder *encoder;
    const OutputLeaf *leaf;
    ChunkSummary *summary;
    Extent end;
    LIST(Extent) page_ends; // each at the end of a row
} Chunk;

void ChunkEncoder_cleanup(ChunkEncoder *encoder) {
    if (encoder->scratch)
        arena_release(encoder->scratch);
    compressor_free(&encoder->compressor);
    buffer_free(&encoder->compressed);
    buffer_free(&encoder->definitions);
    buffer_free(&encoder->repetitions);
    buffer_free(&encoder->values);
}

// ---- Levels

// The entries so far on the way down to a leaf. Those whose definition has kept up with `depth`
// have a row in `vector`; the others ended at a NULL or an empty list.
typedef struct {
    const Vector *vector;
    uint32_t *rows, *definitions, *repetitions;
    size_t count;
    uint32_t depth, list_depth;
} Descent;

static Status pass_nulls(Ctx *ctx, Descent *descent, PathStep step) {
    const Vector *vector = descent->vector;
    uint32_t depth = descent->depth;
    for (size_t i = 0; i < descent->count && (step.is_optional || vector->validity); i++) {
        if (descent->definitions[i] != depth)
            continue;
        if (vector_is_valid(vector, descent->rows[i]))
            descent->definitions[i] += step.is_optional;
        else if (!step.is_optional)
            return raise_error(ctx, E_NOT_NULL_ASSERT_VIOLATION,
                               "The field `%s` is NULL, which its type does not allow.", step.name);
    }
    descent->depth += step.is_optional;
    return OK;
}

static Span span_at(const Descent *descent, size_t entry) {
    return descent->definitions[entry] == descent->depth
               ? vector_span(descent->vector, descent->rows[entry])
               : (Span){0};
}

static Descent enter_lists(Arena *arena, const Descent *outer) {
    size_t count = 0;
    for (size_t i = 0; i < outer->count; i++)
        count += MAX(span_at(outer, i).length, 1);
    Descent inner = {.rows = RAW_ARRAY(arena, uint32_t, count),
                     .definitions = RAW_ARRAY(arena, uint32_t, count),
                     .repetitions = RAW_ARRAY(arena, uint32_t, count),
                     .vector = outer->vector,
                     .depth = outer->depth + 1,
                     .list_depth = outer->list_depth + 1};
    for (size_t i = 0; i < outer->count; i++) {
        Span span = span_at(outer, i);
        for (uint32_t element = 0; element < MAX(span.length, 1); element++, inner.count++) {
            inner.rows[inner.count] = span.start + element;
            inner.definitions[inner.count] = outer->definitions[i] + (span.length > 0);
            inner.repetitions[inner.count] =
                element == 0 ? outer->repetitions[i] : inner.list_depth;
        }
    }
    return inner;
}

static Status descend(const Chunk *chunk, const Batch *batch, Descent *out) {
    Arena *arena = chunk->encoder->scratch;
    *out = (Descent){.rows = selection_range(arena, 0, batch->count),
                     .definitions = NEW_ARRAY(arena, uint32_t, batch->count),
                     .repetitions = NEW_ARRAY(arena, uint32_t, batch->count),
                     .count = batch->count};
    FOR_EACH (step, chunk->leaf->steps) {
        if (out->vector && out->vector->type->layout == LAYOUT_LIST)
            *out = enter_lists(arena, out);
        out->vector =
            out->vector ? out->vector->children[step->child] : batch->columns[step->child];
        TRY(pass_nulls(chunk->encoder->ctx, out, *step));
    }
    return OK;
}

static Status append_levels(const Chunk *chunk, Buffer *all, const uint32_t *levels, size_t count) {
    size_t held = chunk->end.entries * sizeof *levels;
    TRY(buffer_reserve(chunk->encoder->ctx, all, held + count * sizeof *levels, held));
    memcpy((char *)all->data + held, levels, count * sizeof *levels);
    return OK;
}

static Status collect_batch(Chunk *chunk, const Batch *batch) {
    ChunkEncoder *encoder = chunk->encoder;
    Descent leaf;
    TRY(descend(chunk, batch, &leaf));
    if (leaf.depth > 0)
        TRY(append_levels(chunk, &encoder->definitions, leaf.definitions, leaf.count));
    if (leaf.list_depth > 0)
        TRY(append_levels(chunk, &encoder->repetitions, leaf.repetitions, leaf.count));
    size_t count = 0, width = layout_width(chunk->leaf->type->layout);
    for (size_t i = 0; i < leaf.count; i++) {
        leaf.rows[count] = leaf.rows[i];
        count += leaf.definitions[i] == leaf.depth;
    }
    size_t held = chunk->end.values * width, bytes = count * width;
    TRY(buffer_reserve(encoder->ctx, &encoder->values, held + bytes, held));
    void *values = (char *)encoder->values.data + held;
    gather_values(values, leaf.vector->data, width, leaf.rows, count);
    if (chunk->leaf->type->layout == LAYOUT_STRING)
        for (size_t i = 0; i < count; i++)
            bytes += ((const View *)values)[i].length;
    chunk->end = (Extent){chunk->end.entries + leaf.count, chunk->end.values + count,
                          chunk->end.bytes + bytes};
    return OK;
}

static Status collect_pages(Chunk *chunk, BatchList rows) {
    Arena *arena = chunk->encoder->scratch;
    Extent start = {0};
    FOR_EACH (batch, rows) {
        ArenaMark mark = arena_mark(arena);
        TRY(collect_batch(chunk, batch));
        arena_rewind(arena, mark);
        if (chunk->end.entries - start.entries >= PAGE_ENTRIES ||
            chunk->end.bytes - start.bytes >= PAGE_BYTES || batch == &rows.items[rows.count - 1])
            list_push(arena, &chunk->page_ends, start = chunk->end);
    }
    return OK;
}

// ---- The dictionary. Values are told apart by their bits, so that -0.0 and each NaN survive.

INLINE uint64_t hash_value(const char *value, size_t width, bool is_string) {
    if (is_string && ((const View *)value)->length > VIEW_INLINE_LENGTH)
        return hash_bytes(view_str((const View *)value));
    uint64_t words[2] = {0};
    memcpy(words, value, width);
    return hash_integer(width > 8 ? hash_mix(words[0], words[1]) : words[0]);
}

// Returns the number of entries, or 0 if there would be too many.
INLINE size_t find_codes(Arena *arena, const Vector *values, size_t most, char *entries,
                         uint32_t *codes, size_t width, bool is_string) {
    size_t mask = BIT(bits_for((uint32_t)most) + 1) - 1, count = 0, bytes = 0;
    uint32_t *slots = NEW_ARRAY(arena, uint32_t, mask + 1); // a code plus one
    for (size_t i = 0; i < values->count; i++) {
        const char *value = (const char *)values->data + i * width;
        size_t slot = hash_value(value, width, is_string) >> 32 & mask;
        for (; slots[slot] != 0; slot = (slot + 1) & mask) {
            const char *entry = entries + (slots[slot] - 1) * width;
            if (is_string ? view_equal(*(const View *)entry, *(const View *)value)
                          : memcmp(entry, value, width) == 0)
                break;
        }
        if (slots[slot] == 0) {
            bytes += is_string ? ((const View *)value)->length : width;
            if (count == most || bytes > DICTIONARY_BYTES)
                return 0;
            memcpy(entries + count * width, value, width);
            slots[slot] = (uint32_t)++count;
        }
        codes[i] = slots[slot] - 1;
    }
    return count;
}

// The values with ENCODING_DICTIONARY, or as they are if that does not pay.
static const Vector *try_dictionary(Arena *arena, const Vector *values) {
    if (values->type->kind == TYPE_BOOLEAN || values->count < VALUES_FOR_EACH_ENTRY)
        return values;
    size_t most =
        MAX(values->count / VALUES_FOR_EACH_ENTRY, MIN(values->count / 2, TINY_DICTIONARY));
    size_t width = layout_width(values->type->layout), count;
    char *entries = arena_allocate(arena, most * width);
    uint32_t *codes = RAW_ARRAY(arena, uint32_t, values->count);
    if (values->type->layout == LAYOUT_STRING)
        count = find_codes(arena, values, most, entries, codes, sizeof(View), true);
    else if (width == 8)
        count = find_codes(arena, values, most, entries, codes, 8, false);
    else if (width == 4)
        count = find_codes(arena, values, most, entries, codes, 4, false);
    else
        count = find_codes(arena, values, most, entries, codes, width, false);
    return count == 0 ? values
                      : vector_dictionary(arena, vector_wrap(arena, values->type, entries, count),
                                          codes, values->count);
}

// ---- Statistics

INLINE int compare_int32(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    return COMPARE(((const int32_t *)a->data)[a_row], ((const int32_t *)b->data)[b_row]);
}

INLINE int compare_int64(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    return COMPARE(((const int64_t *)a->data)[a_row], ((const int64_t *)b->data)[b_row]);
}

INLINE int compare_bytes(const Vector *a, size_t a_row, const Vector *b, size_t b_row) {
    return view_compare((const View *)a->data + a_row, (const View *)b->data + b_row);
}

INLINE void find_extremes(const Vector *values, RowComparator *compare, uint32_t rows[2]) {
    size_t least = 0, greatest = 0;
    for (size_t i = 1; i < values->count; i++) {
        if (compare(values, i, values, least) < 0)
            least = i;
        else if (compare(values, i, values, greatest) > 0)
            greatest = i;
    }
    rows[0] = (uint32_t)least;
    rows[1] = (uint32_t)greatest;
}

static Str encode_bound(const Chunk *chunk, const Vector *values, size_t row, double zero) {
    Arena *arena = chunk->encoder->ctx->arena;
    if (values->type->layout == LAYOUT_STRING) {
        Str text = vector_string(values, row);
        return text.length > LONGEST_BOUND ? (Str){0} : (Str){str_copy(arena, text), text.length};
    }
    if (type_is_floating(values->type) && vector_double(values, row) == 0) {
        values = literal_double(chunk->encoder->scratch, values->type, zero);
        row = 0;
    }
    Text bound = {arena};
    plain_encode(&bound, &chunk->leaf->element, values, row, row + 1);
    return text_str(&bound);
}

static void summarize_values(const Chunk *chunk, const Vector *values) {
    if (values->count == 0 || chunk->leaf->element.physical == PHYSICAL_INT96)
        return;
    uint32_t rows[2];
    switch (values->type->layout) {
    case LAYOUT_INT32: find_extremes(values, compare_int32, rows); break;
    case LAYOUT_INT64: find_extremes(values, compare_int64, rows); break;
    case LAYOUT_STRING: find_extremes(values, compare_bytes, rows); break;
    default: find_extremes(values, comparator_for(values->type), rows);
    }
    if (type_is_floating(values->type) && isnan(vector_double(values, rows[1])))
        return; // readers disagree about where NaN belongs
    chunk->summary->minimum = encode_bound(chunk, values, rows[0], -0.0);
    chunk->summary->maximum = encode_bound(chunk, values, rows[1], 0.0);
}

// ---- Pages. The field numbers are those of parquet.thrift.

static Status write_page(const Chunk *chunk, PageKind kind, ValueEncoding encoding, size_t count,
                         Str body) {
    ChunkEncoder *encoder = chunk->encoder;
    Str stored;
    if (body.length > INT32_MAX / 2 || count > INT32_MAX)
        return raise_error(encoder->ctx, E_TASK_WRITE_FAILED,
                           "The values of `%s` are too large for a Parquet page.",
                           chunk->leaf->path.items[0]);
    TRY(compress_block(encoder->ctx, &encoder->compressor, encoder->codec, body,
                       &encoder->compressed, &stored));
    size_t start = encoder->out.length;
    ThriftWriter writer = {&encoder->out};
    thrift_begin_struct(&writer, 0);
    thrift_write_i32(&writer, 1, kind);
    thrift_write_i32(&writer, 2, (int32_t)body.length);
    thrift_write_i32(&writer, 3, (int32_t)stored.length);
    thrift_begin_struct(&writer, kind == PAGE_DATA ? 5 : 7);
    thrift_write_i32(&writer, 1, (int32_t)count);
    thrift_write_i32(&writer, 2, encoding);
    if (kind == PAGE_DATA) {
        thrift_write_i32(&writer, 3, VALUES_RLE);
        thrift_write_i32(&writer, 4, VALUES_RLE);
    }
    thrift_end_struct(&writer);
    thrift_end_struct(&writer);
    chunk->summary->size += (int64_t)(encoder->out.length - start + body.length);
    text_append(&encoder->out, stored);
    chunk->summary->stored_size += (int64_t)(encoder->out.length - start);
    return OK;
}

static void add_levels(Text *body, const Buffer *levels, uint32_t highest, Extent start,
                       Extent end) {
    if (highest == 0)
        return;
    text_repeat(body, 0, sizeof(uint32_t));
    size_t first = body->length;
    rle_encode(body, (const uint32_t *)levels->data + start.entries, end.entries - start.entries,
               bits_for(highest));
    memcpy(body->data + first - sizeof(uint32_t), &(uint32_t){(uint32_t)(body->length - first)},
           sizeof(uint32_t));
}

static Status write_pages(const Chunk *chunk, const Vector *values) {
    const ChunkEncoder *encoder = chunk->encoder;
    const OutputLeaf *leaf = chunk->leaf;
    const Vector *dictionary = values->dictionary;
    Text body = {encoder->scratch};
    if (dictionary) {
        plain_encode(&body, &leaf->element, dictionary, 0, dictionary->count);
        TRY(write_page(chunk, PAGE_DICTIONARY, VALUES_PLAIN, dictionary->count, text_str(&body)));
        chunk->summary->dictionary_size = chunk->summary->stored_size;
        chunk->summary->distinct_count = (int64_t)dictionary->count;
    }
    Extent start = {0};
    FOR_EACH (end, chunk->page_ends) {
        body.length = 0;
        add_levels(&body, &encoder->repetitions, leaf->repetition, start, *end);
        add_levels(&body, &encoder->definitions, leaf->definition, start, *end);
        if (dictionary) {
            unsigned width = MAX(bits_for((uint32_t)dictionary->count - 1), 1);
            text_push(&body, (char)width);
            rle_encode(&body, (const uint32_t *)values->data + start.values,
                       end->values - start.values, width);
        } else {
            plain_encode(&body, &leaf->element, values, start.values, end->values);
        }
        TRY(write_page(chunk, PAGE_DATA, dictionary ? VALUES_RLE_DICTIONARY : VALUES_PLAIN,
                       end->entries - start.entries, text_str(&body)));
        start = *end;
    }
    return OK;
}

Status chunk_encode(ChunkEncoder *encoder, const OutputLeaf *leaf, BatchList rows,
                    ChunkSummary *summary) {
    if (!encoder->scratch)
        encoder->scratch = arena_create(encoder->ctx->pool);
    arena_reset(encoder->scratch);
    Chunk chunk = {encoder, leaf, summary};
    TRY(collect_pages(&chunk, rows));
    *summary = (ChunkSummary){.offset = (int64_t)encoder->out.length,
                              .value_count = (int64_t)chunk.end.entries,
                              .null_count = (int64_t)(chunk.end.entries - chunk.end.values)};
    const Vector *values =
        try_dictionary(encoder->scratch, vector_wrap(encoder->scratch, leaf->type,
                                                     encoder->values.data, chunk.end.values));
    summarize_values(&chunk, values->dictionary ? values->dictionary : values);
    TRY(write_pages(&chunk, values));
    return check_limits(encoder->ctx);
}
