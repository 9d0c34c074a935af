#include "sources/parquet/skipping.h"

#include "sources/parquet/bloom_filter.h"
#include "sources/parquet/chunk_statistics.h"
#include "sources/parquet/field_reader.h"
#include "sources/parquet/page_index.h"

enum { MOST_BLOOM_PROBES = 64 }; // each is a read

// ---- Bloom filters

// The bytes that the file has for a value equal to the literal. `data` is NULL if there may be
// several such forms, or if it is not known.
static Str stored_form(Arena *arena, const ParquetField *leaf, const Vector *literal) {
    const Type *type = literal->type;
    if (!vector_is_valid(literal, 0) || !leaf_is_stored_as(leaf, type) || type->collation ||
        type->kind == TYPE_BOOLEAN || calendar_may_change(literal))
        return (Str){0};
    size_t width = parquet_value_width(leaf->element);
    if (type_is_floating(type)) { // zero and NaN each have several
        bool is_single = leaf->conversion == CONVERT_NOTHING && fabs(vector_double(literal, 0)) > 0;
        return (Str){is_single ? literal->data : NULL, width};
    }
    if (leaf->conversion == CONVERT_VIEW)
        return vector_string(literal, 0);
    int128_t value = vector_integer(literal, 0);
    if (leaf->conversion == CONVERT_NOTHING || leaf->conversion == CONVERT_INT32)
        return (Str){arena_copy(arena, &value, width), width};
    if (leaf->conversion != CONVERT_BIG_ENDIAN || width == 0 || width > sizeof value)
        return (Str){0};
    char *bytes = arena_bytes(arena, width);
    for (size_t i = 0; i < width; i++)
        bytes[width - 1 - i] = (char)(value >> 8 * i);
    return (Str){bytes, width};
}

static Status bloom_filter_passes(PageSource *source, Arena *arena, const ColumnChunk *chunk,
                                  ColumnTest test, const Expr *conjunct, bool *out) {
    VectorList values = {0};
    *out = true;
    if (!condition_lists_values(arena, conjunct, &values) || values.count > MOST_BLOOM_PROBES)
        return OK;
    BloomFilter filter;
    TRY(bloom_filter_open(source, chunk, &filter));
    FOR_EACH (value, values) {
        Str stored = stored_form(arena, test.field, *value);
        *out = true;
        if (stored.data)
            TRY(bloom_filter_may_hold(source, filter, stored, out));
        if (*out)
            break;
    }
    return OK;
}

// ---- The page index

static bool may_pass(const PageSource *source, Arena *arena, ColumnTest test,
                     const ValueSummary *values, int64_t rows) {
    PartStatistics part =
        part_statistics(arena, source->footer, values, rows, test.field, test.column.type);
    if (test.keys)
        return statistics_overlap_keys(&part, test.keys);
    return statistics_judge(&(Expr){.kind = EXPR_AND, .inputs = test.conjuncts},
                            (ColumnList){&test.column, 1, 1}, &part) != PASSES_NONE;
}

// A page's row count would only tell whether it is all NULL, so it need not be known.
static bool page_may_pass(const PageSource *source, Arena *arena, ColumnTest test,
                          PageSummary page) {
    if (!page.has_only_nulls)
        return may_pass(source, arena, test, &page.values, INT64_MAX);
    // Some writers mark pages so when they have no statistics.
    return test.field->definition == 0 || page.values.null_count <= 0 ||
           may_pass(source, arena, test, &(ValueSummary){.null_count = 1}, 1);
}

static Status skip_pages(PageSource *source, Arena *arena, const RowGroup *group, ColumnTest test,
                         RowRangeList *skipped) {
    const ColumnChunk *chunk = &group->chunks[test.field->column];
    PageSummaryList pages;
    PageLocationList places = {0};
    TRY(page_summaries_read(source, arena, chunk, &pages));
    for (size_t i = 0, first = skipped->count; i < pages.count; i++) {
        if (page_may_pass(source, arena, test, pages.items[i]))
            continue;
        if (places.count == 0)
            TRY(page_locations_read(source, arena, group, chunk, &places));
        if (places.count != pages.count)
            return raise_damaged(source, "the two parts of a page index disagree");
        RowRange rows = {places.items[i].first_row,
                         i + 1 < pages.count ? places.items[i + 1].first_row : group->row_count};
        if (skipped->count > first && skipped->items[skipped->count - 1].end == rows.start)
            skipped->items[skipped->count - 1].end = rows.end;
        else
            list_push(source->ctx->arena, skipped, rows);
    }
    return OK;
}

static Status skip_by_leaf(PageSource *source, Arena *scratch, const RowGroup *group,
                           ColumnTest test, RowRangeList *skipped) {
    if (!test.field || !leaf_is_stored_as(test.field, test.column.type))
        return OK;
    const ColumnChunk *chunk = &group->chunks[test.field->column];
    bool passes = may_pass(source, scratch, test, &chunk->values, group->row_count);
    if (source->options.uses_bloom_filters && chunk->bloom_filter > 0)
        for (size_t i = 0; i < test.conjuncts.count && passes; i++)
            TRY(bloom_filter_passes(source, scratch, chunk, test, test.conjuncts.items[i],
                                    &passes));
    if (!passes)
        list_push(source->ctx->arena, skipped, (RowRange){0, group->row_count});
    else if (source->options.uses_page_index && chunk->column_index.size > 0 &&
             chunk->offset_index.size > 0)
        return skip_pages(source, scratch, group, test, skipped);
    return OK;
}

// ---- Fields of structs, whose leaves have statistics of their own

// NULL if the file lacks it.
static const ParquetField *field_at(Ctx *ctx, const ParquetField *column, const Expr *path) {
    if (path->kind == EXPR_COLUMN)
        return column;
    const Expr *owner = expr_input(path, 0);
    const ParquetField *group = field_at(ctx, column, owner);
    size_t index = (size_t)vector_integer(expr_input(path, 1)->literal, 0);
    return group && group->shape == SHAPE_STRUCT
               ? parquet_find_child(ctx, group, &owner->type->fields.items[index], index)
               : NULL;
}

Status skip_rows(PageSource *source, Arena *scratch, const RowGroup *group, ColumnTest test,
                 RowRangeList *skipped) {
    if (test.column.type->kind != TYPE_STRUCT)
        return skip_by_leaf(source, scratch, group, test, skipped);
    FOR_EACH (conjunct, test.conjuncts) {
        const Expr *path = NULL;
        Expr *plain = condition_without_path(scratch, *conjunct, test.column.id, &path);
        if (!plain || !path)
            continue;
        ColumnTest inner = {test.column, field_at(source->ctx, test.field, path), {&plain, 1, 1}};
        inner.column.type = path->type;
        TRY(skip_by_leaf(source, scratch, group, inner, skipped));
    }
    return OK;
}

RowRange next_unskipped(RowRangeList skipped, RowRange rows) {
    for (int64_t before = -1; before != rows.start;) {
        before = rows.start;
        FOR_EACH (range, skipped)
            if (range->start <= rows.start && rows.start < range->end)
                rows.start = range->end;
    }
    rows.start = MIN(rows.start, rows.end);
    FOR_EACH (range, skipped)
        if (range->start > rows.start && range->start < range->end)
            rows.end = MIN(rows.end, range->start);
    return rows;
}
