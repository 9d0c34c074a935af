// Turns one leaf of some batches into a column chunk: levels, a dictionary, statistics and pages.
#include "encoding/thrift.h"
#include "sources/parquet/bloom_filter.h"
#include "sources/parquet/rle.h"
#include "sources/parquet/write/encoder.h"
#include "vector/gather.h"
#include "vector/selection.h"

#include <libdeflate.h>

// A place in a chunk.
typedef struct {
    size_t rows, entries, values, bytes;
} Extent;

typedef struct {
    ChunkEncoder *encoder;
    const OutputLeaf *leaf;
    ChunkSummary *summary;
    bool is_full; // each row has one value, so no levels are kept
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

// `rows` is NULL for the first `count`.
static Status append_values(Chunk *chunk, const Vector *from, const uint32_t *rows, size_t count) {
    ChunkEncoder *encoder = chunk->encoder;
    size_t width = layout_width(from->type->layout);
    size_t held = chunk->end.values * width, bytes = count * width;
    TRY(buffer_reserve(encoder->ctx, &encoder->values, held + bytes, held));
    void *values = (char *)encoder->values.data + held;
    if (rows)
        gather_values(values, from->data, width, rows, count);
    else
        copy_bytes(values, from->data, bytes);
    if (from->type->layout == LAYOUT_STRING)
        for (size_t i = 0; i < count; i++)
            bytes += ((const View *)values)[i].length;
    chunk->end.values += count;
    chunk->end.bytes += bytes;
    return OK;
}

static Status collect_batch(Chunk *chunk, const Batch *batch) {
    ChunkEncoder *encoder = chunk->encoder;
    chunk->end.rows += batch->count;
    if (chunk->is_full) {
        chunk->end.entries += batch->count;
        return append_values(chunk, batch->columns[chunk->leaf->steps.items[0].child], NULL,
                             batch->count);
    }
    Descent leaf;
    TRY(descend(chunk, batch, &leaf));
    if (leaf.depth > 0)
        TRY(append_levels(chunk, &encoder->definitions, leaf.definitions, leaf.count));
    if (leaf.list_depth > 0)
        TRY(append_levels(chunk, &encoder->repetitions, leaf.repetitions, leaf.count));
    size_t count = 0;
    for (size_t i = 0; i < leaf.count; i++) {
        leaf.rows[count] = leaf.rows[i];
        count += leaf.definitions[i] == leaf.depth;
    }
    chunk->end.entries += leaf.count;
    return append_values(chunk, leaf.vector, leaf.rows, count);
}

static Status collect_pages(Chunk *chunk, BatchList rows) {
    Arena *arena = chunk->encoder->scratch;
    const EncoderOptions *options = &chunk->encoder->options;
    chunk->is_full = chunk->leaf->steps.count == 1;
    FOR_EACH (batch, rows)
        chunk->is_full &= !batch->columns[chunk->leaf->steps.items[0].child]->validity;
    Extent start = {0};
    FOR_EACH (batch, rows) {
        ArenaMark mark = arena_mark(arena);
        TRY(collect_batch(chunk, batch));
        arena_rewind(arena, mark);
        if (chunk->end.entries - start.entries >= (size_t)options->page_entries ||
            chunk->end.bytes - start.bytes >= (size_t)options->page_bytes ||
            batch == &rows.items[rows.count - 1])
            list_push(arena, &chunk->page_ends, start = chunk->end);
    }
    return OK;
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
    TRY(compress_block(encoder->ctx, &encoder->compressor, encoder->options.codec, body,
                       &encoder->compressed, &stored));
    size_t start = encoder->out.length;
    ThriftWriter writer = {&encoder->out};
    thrift_begin_struct(&writer, 0);
    thrift_write_i32(&writer, 1, kind);
    thrift_write_i32(&writer, 2, (int32_t)body.length);
    thrift_write_i32(&writer, 3, (int32_t)stored.length);
    if (encoder->options.has_checksums)
        thrift_write_i32(&writer, 4, (int32_t)libdeflate_crc32(0, stored.data, stored.length));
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

// Without `levels`, each is the highest.
static void add_levels(Text *body, const Buffer *levels, uint32_t highest, Extent start,
                       Extent end) {
    if (highest == 0)
        return;
    text_repeat(body, 0, sizeof(uint32_t));
    size_t first = body->length;
    size_t count = end.entries - start.entries;
    if (levels)
        rle_encode(body, (const uint32_t *)levels->data + start.entries, count, bits_for(highest));
    else
        rle_encode_run(body, highest, count, bits_for(highest));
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
        add_levels(&body, chunk->is_full ? NULL : &encoder->definitions, leaf->definition, start,
                   *end);
        if (dictionary) {
            unsigned width = MAX(bits_for((uint32_t)dictionary->count - 1), 1);
            text_push(&body, (char)width);
            rle_encode(&body, (const uint32_t *)values->data + start.values,
                       end->values - start.values, width);
        } else {
            plain_encode(&body, &leaf->element, values, start.values, end->values);
        }
        PageLocation place = {(int64_t)encoder->out.length, .first_row = (int64_t)start.rows};
        TRY(write_page(chunk, PAGE_DATA, dictionary ? VALUES_RLE_DICTIONARY : VALUES_PLAIN,
                       end->entries - start.entries, text_str(&body)));
        place.size = (int64_t)encoder->out.length - place.offset;
        list_push(encoder->ctx->arena, &chunk->summary->pages, place);
        start = *end;
    }
    return OK;
}

// ---- Indexes

static void summarize_pages(const Chunk *chunk, const Vector *values) {
    Arena *scratch = chunk->encoder->scratch;
    PageContentList pages = {0};
    Extent start = {0};
    FOR_EACH (end, chunk->page_ends) {
        size_t nulls = (end->entries - start.entries) - (end->values - start.values);
        list_push(
            scratch, &pages,
            (PageContent){bounds_find(scratch, values, start.values, end->values), (int64_t)nulls});
        start = *end;
    }
    bounds_summarize(chunk->encoder->ctx->arena, scratch, &chunk->leaf->element, pages,
                     chunk->summary);
}

static void add_bloom_filter(const Chunk *chunk, const Vector *values) {
    const OutputLeaf *leaf = chunk->leaf;
    Text plain = {chunk->encoder->scratch}, *out = &chunk->encoder->bloom_filters;
    size_t start = out->length;
    if (values->count > 0)
        plain_encode(&plain, &leaf->element, values, 0, values->count);
    bloom_filter_write(out, &leaf->options, &leaf->element, text_str(&plain), values->count);
    chunk->summary->bloom_filter = (FileRange){(int64_t)start, (int64_t)(out->length - start)};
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
    Vector *flat =
        vector_wrap(encoder->scratch, leaf->type, encoder->values.data, chunk.end.values);
    TRY(calendar_write(encoder->ctx, calendar_of(&encoder->options.calendars, &leaf->element),
                       leaf->element.name, flat));
    const Vector *values = flat;
    if (leaf->options.has_dictionary)
        values = try_dictionary(encoder->scratch, flat, (size_t)encoder->options.dictionary_bytes);
    summarize_pages(&chunk, has_integer_bounds(flat->type) ? flat : values);
    if (leaf->options.has_bloom_filter && leaf->element.physical != PHYSICAL_BOOLEAN)
        add_bloom_filter(&chunk, values->dictionary ? values->dictionary : flat);
    TRY(write_pages(&chunk, values));
    return check_limits(encoder->ctx);
}
