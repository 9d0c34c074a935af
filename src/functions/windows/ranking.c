// The window functions that depend only on a row's place in its partition.
#include "functions/window.h"

typedef bool RankFunction(Row row, const WindowRows *rows, Extent partition);

INLINE Status map_places(Call *call, const WindowRows *rows, RankFunction *function) {
    Columns columns = {.result = call->result->data};
    for (size_t i = 0; i < call->count; i++)
        function((Row){call, columns, i, SHAPE_ANY}, rows, rows->partitions[i]);
    return OK;
}

#define RANKING(name, peers)                                                                       \
    static Status name(Call *call, const WindowRows *rows) {                                       \
        return map_places(call, rows, name##_row);                                                 \
    }                                                                                              \
    static const WindowOps name##_ops = {peers, name};

INLINE bool row_number_row(Row row, const WindowRows *rows, Extent partition) {
    return put_int32(row, (int32_t)(rows->first + row.index - partition.start + 1));
}

INLINE bool rank_row(Row row, const WindowRows *rows, Extent partition) {
    return put_int32(row, (int32_t)(rows->peers[row.index].start - partition.start + 1));
}

INLINE bool dense_rank_row(Row row, const WindowRows *rows, UNUSED Extent partition) {
    return put_int32(row, (int32_t)rows->peer_numbers[row.index] + 1);
}

INLINE bool percent_rank_row(Row row, const WindowRows *rows, Extent partition) {
    uint32_t others = partition.end - partition.start - 1;
    return put_double(row,
                      (double)(rows->peers[row.index].start - partition.start) / MAX(others, 1));
}

INLINE bool cume_dist_row(Row row, const WindowRows *rows, Extent partition) {
    return put_double(row, (double)(rows->peers[row.index].end - partition.start) /
                               (partition.end - partition.start));
}

// The first buckets each take one of the rows that are left over.
INLINE bool ntile_row(Row row, const WindowRows *rows, Extent partition) {
    size_t buckets = *(const size_t *)row.call->bound, count = partition.end - partition.start;
    size_t place = rows->first + row.index - partition.start;
    size_t size = count / buckets, larger = count % buckets;
    size_t bucket = place < larger * (size + 1) ? place / (size + 1) : (place - larger) / size;
    return put_int32(row, (int32_t)bucket + 1);
}

RANKING(row_number, false)
RANKING(rank, true)
RANKING(dense_rank, true)
RANKING(percent_rank, true)
RANKING(cume_dist, true)
RANKING(ntile, false)

static Status bind_ntile(Binding *binding) {
    const Vector *buckets;
    TRY(binding_constant(binding, 0, &buckets));
    if (!vector_is_valid(buckets, 0) || vector_integer(buckets, 0) <= 0)
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__VALUE_OUT_OF_RANGE,
                           "The number of buckets of `ntile` must be positive.");
    binding->data = NEW(binding->ctx->arena, size_t, (size_t)vector_integer(buckets, 0));
    return OK;
}

// Spark ignores the arguments of these, and names the call in capitals.
static Status bind_rank(Binding *binding) {
    binding->count = 0;
    binding->label =
        arena_printf(binding->ctx->arena, "%s()", name_upper(binding->ctx->arena, binding->name));
    return OK;
}

#define EXAMPLE(call, result)                                                                      \
    { call " OVER (ORDER BY x) FROM VALUES (7) AS t(x)", result }

const Function ranking_functions[] = {
    {.names = "row_number",
     .signature = "() -> int",
     .flags = NEVER_NULL | NEVER_FAILS,
     .role = ROLE_ROW_NUMBER,
     .window = &row_number_ops,
     .doc = "The row's place in its partition, from 1.",
     .example = EXAMPLE("row_number()", "1")},
    {.names = "rank",
     .signature = "(expr any...) -> int",
     .flags = NEVER_NULL | NEVER_FAILS,
     .role = ROLE_RANK,
     .bind = bind_rank,
     .window = &rank_ops,
     .doc = "The place of the first row that ties with this one.",
     .example = EXAMPLE("rank()", "1")},
    {.names = "dense_rank",
     .signature = "(expr any...) -> int",
     .flags = NEVER_NULL | NEVER_FAILS,
     .role = ROLE_DENSE_RANK,
     .bind = bind_rank,
     .window = &dense_rank_ops,
     .doc = "As `rank`, but with no gaps after ties.",
     .example = EXAMPLE("dense_rank()", "1")},
    {.names = "percent_rank",
     .signature = "(expr any...) -> double",
     .flags = NEVER_NULL | NEVER_FAILS,
     .bind = bind_rank,
     .window = &percent_rank_ops,
     .doc = "The rank, scaled to run from 0 to 1.",
     .example = EXAMPLE("percent_rank()", "0.0")},
    {.names = "cume_dist",
     .signature = "() -> double",
     .flags = NEVER_NULL | NEVER_FAILS,
     .window = &cume_dist_ops,
     .doc = "The share of the partition's rows that come before this one or tie with it.",
     .example = EXAMPLE("cume_dist()", "1.0")},
    {.names = "ntile",
     .signature = "(buckets const strict int = 1) -> int",
     .flags = NEVER_NULL | NEVER_FAILS,
     .bind = bind_ntile,
     .window = &ntile_ops,
     .doc = "Which of `buckets` nearly equal parts of the partition the row is in, from 1.",
     .example = EXAMPLE("ntile(4)", "1")},
    {0},
};
