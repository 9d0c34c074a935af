// Putting the elements of arrays in another order. Every sort here is stable.
#include "functions/collections/order.h"

#include "base/settings.h"
#include "functions/collections/lambdas.h"
#include "functions/math/generators.h"
#include "vector/integers.h"
#include "vector/ordered_bits.h"
#include "vector/selection.h"

// ---- Sorting by value

// Elements order as their words do. Where there are `views`, the words are only their first bytes.
typedef struct {
    const uint64_t *words;
    const View *views;
    int direction; // 1 or -1; the words allow for it already
} Ranking;

INLINE uint64_t leading_bytes(const View *view) {
    return __builtin_bswap64(load_64(view_str(view).data)); // a short one is padded with zeros
}

static Ranking ranking_of(Arena *arena, const Vector *elements, bool descending) {
    const Type *type = elements->type;
    uint64_t *words = RAW_ARRAY(arena, uint64_t, elements->count), flip = descending ? ~0ull : 0;
    const View *views = NULL;
    if (layout_is_integer(type->layout)) {
        const int64_t *values = vector_widen_integers(arena, elements);
        for (size_t i = 0; i < elements->count; i++)
            words[i] = ordered_bits_of_integer(values[i]) ^ flip;
    } else if (type->layout == LAYOUT_DOUBLE) {
        for (size_t i = 0; i < elements->count; i++)
            words[i] = ordered_bits_of_double(((const double *)elements->data)[i]) ^ flip;
    } else {
        views = elements_as_bytes(arena, elements);
        for (size_t i = 0; i < elements->count; i++)
            words[i] = leading_bytes(&views[i]) ^ flip;
    }
    return (Ranking){words, views, descending ? -1 : 1};
}

INLINE bool ranks_before(Ranking ranking, uint32_t a, uint32_t b) {
    if (ranking.views && ranking.words[a] == ranking.words[b])
        return ranking.direction * view_compare(&ranking.views[a], &ranking.views[b]) < 0;
    return ranking.words[a] < ranking.words[b];
}

enum { SHORT_RUN = 16 };

// Counts what goes before each element. That takes more comparisons than inserting, but no branch
// depends on them.
INLINE void sort_short_run(Ranking ranking, uint32_t *rows, size_t count) {
    uint32_t given[SHORT_RUN], places[SHORT_RUN];
    for (size_t i = 0; i < count; i++) {
        uint32_t row = given[i] = rows[i], place = 0;
        for (size_t earlier = 0; earlier < i; earlier++) {
            bool overtakes = ranks_before(ranking, row, given[earlier]);
            places[earlier] += overtakes;
            place += !overtakes;
        }
        places[i] = place;
    }
    for (size_t i = 0; i < count; i++)
        rows[places[i]] = given[i];
}

INLINE void merge_runs(Ranking ranking, uint32_t *rows, size_t middle, size_t count,
                       uint32_t *spare) {
    memcpy(spare, rows, middle * sizeof *rows);
    size_t left = 0, right = middle;
    while (left < middle && right < count) {
        bool overtakes = ranks_before(ranking, rows[right], spare[left]);
        rows[left + right - middle] = overtakes ? rows[right] : spare[left];
        right += overtakes;
        left += !overtakes;
    }
    memcpy(rows + left + right - middle, spare + left, (middle - left) * sizeof *rows);
}

INLINE void sort_rows(Ranking ranking, uint32_t *rows, size_t count, uint32_t *spare) {
    for (size_t at = 0; at < count; at += SHORT_RUN)
        sort_short_run(ranking, rows + at, MIN(SHORT_RUN, count - at));
    for (size_t run = SHORT_RUN; run < count; run *= 2)
        for (size_t at = 0; at + run < count; at += 2 * run)
            merge_runs(ranking, rows + at, run, MIN(2 * run, count - at), spare);
}

// Moves the NULLs to one end of `span` in `rows`, and returns where the values are.
static Span set_nulls_aside(const Vector *elements, Span span, bool nulls_last, uint32_t *rows) {
    uint32_t values = 0;
    for (uint32_t k = span.start; k < span_end(span); k++)
        values += vector_is_valid(elements, k);
    Span kept = {nulls_last ? span.start : span_end(span) - values, values};
    uint32_t next[2] = {nulls_last ? span_end(kept) : span.start, kept.start};
    for (uint32_t k = span.start; k < span_end(span); k++)
        rows[next[vector_is_valid(elements, k)]++] = k;
    return kept;
}

static Status sort_by_value(Call *call, SortOrder order) {
    const Vector *arrays;
    TRY(lists_pack(call, call->arguments[0], &arrays));
    const Vector *elements = arrays->children[0];
    Ranking ranking = ranking_of(call->scratch, elements, order.descending);
    uint32_t *rows = selection_range(call->scratch, 0, elements->count);
    uint32_t *spare = selection_buffer(call->scratch, elements->count);
    for (size_t i = 0; i < call->count; i++) {
        Span span = vector_span(arrays, i);
        if (elements->validity)
            span = set_nulls_aside(elements, span, order.nulls_last, rows);
        if (ranking.views)
            sort_rows(ranking, rows + span.start, span.length, spare);
        else
            sort_rows((Ranking){ranking.words}, rows + span.start, span.length, spare);
    }
    result_reorder(call, arrays, rows);
    return OK;
}

static Status sort_nulls_least(Call *call) {
    bool descending = !*(const uint8_t *)call->arguments[1]->data;
    return sort_by_value(call, (SortOrder){descending, .nulls_last = descending});
}

KERNEL(sort_nulls_last, sort_by_value, (SortOrder){.nulls_last = true})

// Spark names the column after the comparator that it supplies.
static Status bind_default_comparator(Binding *binding) {
#define V LAMBDA_VARIABLE_LABEL
    binding->label =
        arena_printf(binding->ctx->arena,
                     "array_sort(%s, lambdafunction((IF(((" V " IS NULL) AND (" V
                     " IS NULL)), 0, (IF((" V " IS NULL), 1, (IF((" V " IS NULL), -1, (IF((" V
                     " < " V "), -1, (IF((" V " > " V "), 1, 0)))))))))), " V ", " V "))",
                     binding->arguments[0].label);
#undef V
    return bind_typed_collection(binding);
}

// ---- Sorting by a lambda: a merge sort in which all the merges of a pass go on at once, so that
// one run of the lambda makes a comparison for each.

typedef struct {
    uint32_t owner;
    uint32_t left, middle, right, end; // what remains of the two runs
} Merge;

typedef LIST(Merge) MergeList;

static MergeList list_merges(Arena *arena, const Vector *arrays, size_t run) {
    MergeList merges = {0};
    for (uint32_t i = 0; i < arrays->count; i++) {
        Span span = vector_span(arrays, i);
        for (size_t at = span.start; at + run < span_end(span); at += 2 * run) {
            uint32_t middle = (uint32_t)(at + run),
                     end = (uint32_t)MIN(at + 2 * run, span_end(span));
            list_push(arena, &merges, (Merge){i, (uint32_t)at, middle, middle, end});
        }
    }
    return merges;
}

// As in Java's sort, the later element is the first operand, and only "less" moves it. So a
// comparator that never says "equal" gives the same order here as there.
static Status compare_heads(Call *call, const Vector *elements, const uint32_t *rows,
                            MergeList merges, const Vector **out) {
    Arena *scratch = call->scratch;
    uint32_t *owners = selection_buffer(scratch, merges.count);
    uint32_t *later = selection_buffer(scratch, merges.count);
    uint32_t *earlier = selection_buffer(scratch, merges.count);
    for (size_t i = 0; i < merges.count; i++) {
        owners[i] = merges.items[i].owner;
        later[i] = rows[merges.items[i].right];
        earlier[i] = rows[merges.items[i].left];
    }
    const Vector *operands[] = {vector_take(scratch, elements, later, merges.count),
                                vector_take(scratch, elements, earlier, merges.count)};
    TRY(call->run_lambda(call, 1, operands, owners, merges.count, out));
    bool allows_null = *(const bool *)call->bound;
    if (!allows_null && span_has_null(*out, (Span){0, (uint32_t)merges.count}))
        return raise_as(call->ctx, EXCEPTION_SPARK, E_COMPARATOR_RETURNS_NULL,
                        "The comparator of `array_sort` gave NULL, and must give a number.");
    return OK;
}

// Moves one element of each merge, and drops the merges that then have nothing left to compare.
static void advance_merges(MergeList *merges, const Vector *orders, const uint32_t *from,
                           uint32_t *to) {
    size_t kept = 0;
    for (size_t i = 0; i < merges->count; i++) {
        Merge merge = merges->items[i];
        bool overtakes = vector_is_valid(orders, i) && ((const int32_t *)orders->data)[i] < 0;
        uint32_t *next = to + merge.left + merge.right - merge.middle;
        *next++ = from[overtakes ? merge.right : merge.left];
        merge.right += overtakes;
        merge.left += !overtakes;
        if (merge.left < merge.middle && merge.right < merge.end)
            merges->items[kept++] = merge;
        else // the rest of the right run is in its place already
            memcpy(next, from + merge.left, (merge.middle - merge.left) * sizeof *from);
    }
    merges->count = kept;
}

static Status sort_by_lambda(Call *call) {
    const Vector *arrays;
    TRY(lists_pack(call, call->arguments[0], &arrays));
    size_t count = packed_count(arrays);
    uint32_t *rows = selection_range(call->scratch, 0, count);
    uint32_t *before = selection_buffer(call->scratch, count);
    for (size_t run = 1;; run *= 2) {
        MergeList merges = list_merges(call->scratch, arrays, run);
        if (merges.count == 0)
            break;
        memcpy(before, rows, count * sizeof *rows);
        while (merges.count > 0) {
            ArenaMark mark = arena_mark(call->scratch);
            const Vector *orders;
            TRY(compare_heads(call, arrays->children[0], before, merges, &orders));
            advance_merges(&merges, orders, before, rows);
            call_rewind(call, mark);
        }
    }
    result_reorder(call, arrays, rows);
    return OK;
}

static Status bind_comparator(Binding *binding) {
    Ctx *ctx = binding->ctx;
    TRY(bind_higher_order(binding));
    if (binding->arguments[1].given->kind != TYPE_INT)
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_RETURN_TYPE,
                           "The comparator of `array_sort` must give an INT, not \"%s\".",
                           type_sql(ctx->arena, binding->arguments[1].given));
    binding->data = NEW(ctx->arena, bool,
                        setting_flag(ctx, "spark.sql.legacy.allowNullComparisonResultInArraySort"));
    return OK;
}

// ---- Reversing and shuffling

Status reverse_arrays(Call *call) {
    const Vector *arrays;
    TRY(lists_pack(call, call->arguments[0], &arrays));
    uint32_t *rows = selection_buffer(call->scratch, packed_count(arrays));
    for (size_t i = 0; i < call->count; i++) {
        Span span = vector_span(arrays, i);
        rows_fill(rows + span.start, span.length, span_end(span) - 1, (uint32_t)-1);
    }
    result_reorder(call, arrays, rows);
    return OK;
}

static Status prepare_shuffle(Call *call) {
    call->state = NEW_ARRAY(call->ctx->arena, Twister, 1);
    twister_seed(call->state, random_seed());
    return OK;
}

// Fisher and Yates's shuffle, inside out.
static Status shuffle(Call *call) {
    if (call->bound && call->first_row == 0)
        twister_seed(call->state, (int64_t)(*(const uint64_t *)call->bound + call->partition));
    const Vector *arrays;
    TRY(lists_pack(call, call->arguments[0], &arrays));
    uint32_t *rows = selection_range(call->scratch, 0, packed_count(arrays));
    for (size_t i = 0; i < call->count; i++) {
        Span span = vector_span(arrays, i);
        for (uint32_t k = 0; k < span.length; k++) {
            uint32_t other = span.start + twister_below(call->state, k + 1);
            rows[span.start + k] = rows[other];
            rows[other] = span.start + k;
        }
    }
    result_reorder(call, arrays, rows);
    return OK;
}

static Status bind_shuffle_seed(Binding *binding) {
    const Argument *argument = &binding->arguments[1];
    TypeKind kind = argument->given->kind;
    if (!argument->literal || (kind != TYPE_INT && kind != TYPE_BIGINT && kind != TYPE_VOID))
        return raise_as(binding->ctx, EXCEPTION_ANALYSIS, E_INVALID_PARAMETER_VALUE__LONG,
                        "The seed of `shuffle` must be an integer literal, and %s is not.",
                        argument->label);
    int64_t seed;
    TRY(binding_integer(binding, 1, &seed));
    binding->data = NEW(binding->ctx->arena, uint64_t, (uint64_t)seed);
    binding->nullable = binding->arguments[0].nullable;
    binding->count = 1;
    return OK;
}

const Function array_order_functions[] = {
    {.names = "sort_array",
     .signature = "(array array<T:orderable>, ascending const strict boolean = true) -> $1",
     .flags = NEVER_FAILS,
     .kernel = sort_nulls_least,
     .doc = "The array in order, with NULL as the least value.",
     .example = {"sort_array(array(4, NULL, 7), false)", "[7, 4, null]"}},
    {.names = "array_sort",
     .signature = "(array array<T:orderable>) -> $1",
     .flags = NEVER_FAILS,
     .bind = bind_default_comparator,
     .kernel = sort_nulls_last,
     .doc = "The array in ascending order with NULLs last, or as `comparator` has it: negative "
            "when its first operand goes first, positive when last, and else zero.",
     .example = {"array_sort(array('birch', 'oak'), (a, b) -> length(a) - length(b))",
                 "[oak, birch]"}},
    {.names = "array_sort",
     .signature = "(array array<T>, comparator lambda(T, T) -> any) -> $1",
     .bind = bind_comparator,
     .kernel = sort_by_lambda},
    {.names = "map_sort",
     .signature = "(map map) -> $1",
     .flags = NEVER_FAILS | INTERNAL,
     .kernel = sort_nulls_last},
    {.names = "shuffle",
     .signature = "(array array) -> $1",
     .flags = NEVER_FAILS | NONDETERMINISTIC,
     .prepare = prepare_shuffle,
     .kernel = shuffle,
     .doc = "The array in a random order, which `seed` makes repeatable.",
     .example = {"size(shuffle(array(7, 4, 9)))", "3"}},
    {.names = "shuffle",
     .signature = "(array array, seed any) -> $1",
     .flags = NEVER_FAILS | NONDETERMINISTIC | READS_POSITION,
     .bind = bind_shuffle_seed,
     .prepare = prepare_shuffle,
     .kernel = shuffle,
     .label = "$0($1)"},
    {0},
};
