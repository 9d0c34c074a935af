#include "sources/parquet/chunk_statistics.h"

#include "base/thread.h"
#include "sources/parquet/field_reader.h"
#include "sources/parquet/page.h"
#include "sources/parquet/plain.h"

enum { MOST_GROUPS_PROBED = 3, MOST_PAGES_PROBED = 64 };

static bool bounds_follow_our_order(const SchemaElement *element, const ValueSummary *values) {
    if (element->physical == PHYSICAL_INT96 || element->logical.kind > LOGICAL_VARIANT)
        return false;
    return !values->bounds_are_signed ||
           (element->physical < PHYSICAL_BYTES && !element->logical.is_unsigned);
}

// In the leaf's own type.
static ColumnStatistics read_summary(Arena *arena, const ValueSummary *values,
                                     const ParquetField *leaf) {
    ColumnStatistics unbounded = {.null_count = leaf->definition == 0 ? 0 : values->null_count};
    if (!bounds_follow_our_order(leaf->element, values))
        return unbounded;
    const Vector *minimum = plain_decode_literal(arena, leaf, values->minimum);
    const Vector *maximum = plain_decode_literal(arena, leaf, values->maximum);
    if (!minimum || !maximum || vector_compare(minimum, 0, maximum, 0) > 0)
        return unbounded;
    // Writers leave NaN, which Spark puts above everything, out of the bounds; and cut strings.
    if (type_is_floating(leaf->type))
        return isnan(vector_double(maximum, 0))
                   ? unbounded
                   : (ColumnStatistics){.minimum = minimum, .null_count = unbounded.null_count};
    return (ColumnStatistics){minimum, maximum, leaf->conversion != CONVERT_VIEW,
                              unbounded.null_count};
}

static ColumnStatistics adapt(Arena *arena, const Footer *footer, ColumnStatistics own,
                              const ParquetField *leaf, const Type *type) {
    if (!leaf_is_stored_as(leaf, type) || type->collation)
        return (ColumnStatistics){.null_count = own.null_count,
                                  .distinct_count = own.distinct_count};
    own.minimum = own.minimum ? vector_retype(arena, own.minimum, type) : NULL;
    own.maximum = own.maximum ? vector_retype(arena, own.maximum, type) : NULL;
    // Options decide the calendar of a file that does not name it.
    if (own.minimum && (!footer->is_from_spark || footer->has_julian_dates) &&
        calendar_may_change(own.minimum)) {
        own.minimum = NULL;
        own.maximum = own.maximum && calendar_may_change(own.maximum) ? NULL : own.maximum;
    }
    return own;
}

static bool has_statistics(const ParquetField *field, const Type *type) {
    return field && field->shape == SHAPE_LEAF && field->type && type->kind != TYPE_VOID;
}

PartStatistics part_statistics(Arena *arena, const Footer *footer, const ValueSummary *values,
                               int64_t row_count, const ParquetField *field, const Type *type) {
    return (PartStatistics){row_count,
                            adapt(arena, footer, read_summary(arena, values, field), field, type)};
}

PartStatistics row_group_statistics(Arena *arena, const Footer *footer, const RowGroup *group,
                                    const ParquetField *field, const Type *type) {
    if (!has_statistics(field, type))
        return (PartStatistics){group->row_count, {.null_count = field ? -1 : group->row_count}};
    return part_statistics(arena, footer, &group->chunks[field->column].values, group->row_count,
                           field, type);
}

// A dictionary's size counts the distinct values of the pages that use it. A writer gives up on
// the dictionary when values seldom repeat.
static Status estimate_distinct(PageSource *source, const ColumnChunk *chunk, double *out) {
    PageCursor cursor;
    PageHeader dictionary, page;
    *out = (double)(chunk->distinct_count > 0 ? chunk->distinct_count : chunk->value_count);
    if (chunk->distinct_count > 0)
        return OK;
    TRY(page_cursor_start(source, chunk, &cursor));
    TRY(page_next_header(&cursor, &dictionary));
    if (dictionary.kind != PAGE_DICTIONARY)
        return OK;
    *out = (double)dictionary.value_count;
    int64_t coded = 0;
    for (int i = 0; i < MOST_PAGES_PROBED && coded < chunk->value_count; i++) {
        TRY(page_next_header(&cursor, &page));
        if (!encoding_uses_dictionary(page.encoding)) {
            *out *= (double)chunk->value_count / (double)MAX(coded, 1);
            break;
        }
        coded += (int64_t)page.value_count;
    }
    return OK;
}

static Status summarize_column(Ctx *ctx, Footer *footer, const ParquetField *leaf) {
    PartStatisticsList parts = {0};
    FOR_EACH (group, footer->groups)
        list_push(
            ctx->arena, &parts,
            (PartStatistics){group->row_count,
                             read_summary(ctx->arena, &group->chunks[leaf->column].values, leaf)});
    AUTO(PageSource) source = {0};
    TRY(page_source_open(ctx, footer, (ReadOptions){0}, &source));
    // In remote storage the round trips would cost more than the estimate is worth.
    size_t probed = path_is_local(footer->file.path) ? MIN(parts.count, MOST_GROUPS_PROBED) : 0;
    for (size_t i = 0; i < probed; i++) {
        size_t group = i * parts.count / probed;
        TRY(estimate_distinct(&source, &footer->groups.items[group].chunks[leaf->column],
                              &parts.items[group].column.distinct_count));
    }
    ColumnStatistics whole = statistics_merge(parts);
    whole.minimum = whole.minimum ? vector_copy(footer->arena, whole.minimum) : NULL;
    whole.maximum = whole.maximum ? vector_copy(footer->arena, whole.maximum) : NULL;
    footer->statistics[leaf->column] = arena_copy(footer->arena, &whole, sizeof whole);
    return OK;
}

Status footer_statistics(Ctx *ctx, Footer *footer, const ParquetField *field, const Type *type,
                         ColumnStatistics *out) {
    *out = (ColumnStatistics){.null_count = field ? -1 : footer->row_count};
    if (!has_statistics(field, type))
        return OK;
    LOCKED(&footer->mutex);
    if (!footer->statistics[field->column])
        TRY(summarize_column(ctx, footer, field));
    *out = adapt(ctx->arena, footer, *footer->statistics[field->column], field, type);
    return OK;
}
