// The aggregates that work from all of a group's values: collect_list, collect_set, listagg, mode.
#include "functions/aggregates/rows.h"
#include "functions/hash/murmur3.h"
#include "vector/integers.h"
#include "vector/selection.h"

static Status list_finish(Call *call, States states) {
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    call->result->data = (Span *)spans;
    call->result->children[0] = (Vector *)call->arguments[0];
    return OK;
}

// ---- collect_set. Spark promises no order, but users see that of Scala's hash set, so integers
// and strings come in that one, and other values sorted.

static uint32_t *scala_hashes(Arena *arena, const Vector *values) {
    uint32_t *hashes = NEW_ARRAY(arena, uint32_t, values->count);
    TypeKind kind = values->type->kind;
    if (kind == TYPE_STRING) {
        for (size_t i = 0; i < values->count; i++)
            hashes[i] = murmur3(vector_string(values, i), 42);
    } else if (layout_is_integer(values->type->layout) && kind != TYPE_DECIMAL) {
        const int64_t *integers = vector_widen_integers(arena, values);
        for (size_t i = 0; i < values->count; i++) {
            int64_t value = integers[i];
            hashes[i] = (uint32_t)(value == (int32_t)value ? value : value ^ value >> 32);
        }
    }
    for (size_t i = 0; i < values->count; i++)
        hashes[i] ^= hashes[i] >> 16;
    return hashes;
}

// Keys that order each set by bucket, then by hash, then by value.
static const View *set_order(Call *call, const Span *spans) {
    Arena *scratch = call->scratch;
    const Vector *values = call->arguments[0];
    uint32_t *hashes = scala_hashes(scratch, values),
             *buckets = RAW_ARRAY(scratch, uint32_t, values->count);
    for (size_t set = 0; set < call->count; set++) {
        uint64_t table_size = 16;
        while (spans[set].length >= table_size / 4 * 3)
            table_size *= 2;
        for (size_t i = spans[set].start; i < spans[set].start + spans[set].length; i++)
            buckets[i] = (uint32_t)(hashes[i] & (table_size - 1));
    }
    const Vector *columns[] = {vector_wrap(scratch, &type_int, buckets, values->count),
                               vector_wrap(scratch, &type_int, hashes, values->count), values};
    return vector_encode_keys(scratch, columns, NULL, COUNT_OF(columns), values->count);
}

// Scala finds no NaN equal to another.
static bool is_nan(const Vector *values, size_t row) {
    return type_is_floating(values->type) && isnan(vector_double(values, row));
}

// Sets the result. Returns whether there were duplicates, which it leaves out.
static bool order_sets(Call *call, const Span *spans) {
    const View *keys = set_order(call, spans);
    uint32_t *kept = selection_buffer(call->scratch, call->arguments[0]->count), count = 0;
    for (size_t set = 0; set < call->count; set++) {
        const uint32_t *rows = span_sort(call->scratch, keys, spans[set]), start = count;
        for (size_t i = 0; i < spans[set].length; i++)
            if (i == 0 || !view_equal(keys[rows[i]], keys[rows[i - 1]]) ||
                is_nan(call->arguments[0], rows[i]))
                kept[count++] = rows[i];
        ((Span *)call->result->data)[set] = (Span){start, count - start};
    }
    call->result->children[0] =
        (Vector *)vector_take(call->scratch, call->arguments[0], kept, count);
    return count < call->arguments[0]->count;
}

// Only floating-point values, merged states and a window's frames can still hold duplicates. The
// order depends on a set's size, so it is then found again without them.
static Status set_finish(Call *call, States states) {
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    if (order_sets(call, spans)) {
        call->arguments[0] = call->result->children[0];
        order_sets(call,
                   arena_copy(call->scratch, call->result->data, call->count * sizeof *spans));
    }
    return OK;
}

// Without the duplicates, or a stream's state would grow with each batch.
static Status set_save(Call *call, const void *state, Text *out) {
    Call one = *call;
    one.count = 1;
    one.result = vector_new(call->scratch, call->type, 1);
    TRY(set_finish(&one, (States){(char *)state}));
    const Vector *values = vector_flatten(call->scratch, one.result->children[0]);
    rows_save(call, &values, (Span){0, (uint32_t)values->count}, out);
    return OK;
}

static Status bind_set(Binding *binding) {
    const Type *type = binding->arguments[0].type;
    if (type_is_floating(type)) { // DISTINCT would lose the sign of zero
        binding_own_function(binding)->flags &= ~(unsigned)IGNORES_DUPLICATES;
    }
    if (type_contains(type, TYPE_MAP) || type_has_collation(type))
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNSUPPORTED_INPUT_TYPE,
                           "`collect_set` cannot take maps or collated strings, as in %s.",
                           type_sql(binding->ctx->arena, type));
    return OK;
}

// ---- listagg

static Status join_finish(Call *call, States states) {
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    const Vector *values = call->arguments[0];
    Str delimiter = *(const Str *)call->bound;
    const View *keys = vector_encode_keys(
        call->scratch, call->arguments + call->argument_count - call->order_count, call->orders,
        call->order_count, values->count);
    for (size_t group = 0; group < call->count; group++) {
        Span span = spans[group];
        const uint32_t *rows = call->order_count > 0 ? span_sort(call->scratch, keys, span) : NULL;
        size_t size = span.length * delimiter.length;
        for (size_t i = 0; i < span.length; i++)
            size += vector_string(values, span.start + i).length;
        Text text = {call->scratch, call_reserve_bytes(call, size + 1), 0, size + 1};
        if (!text.data)
            return FAILED;
        for (size_t i = 0; i < span.length; i++) {
            text_append(&text, i > 0 ? delimiter : STR(""));
            text_append(&text, vector_string(values, rows ? rows[i] : span.start + i));
        }
        ((View *)call->result->data)[group] = view_of(text_str(&text));
        if (span.length == 0)
            vector_set_null(call->scratch, call->result, group);
    }
    return OK;
}

static const char *ordered_join_label(const Binding *binding) {
    const Argument *arguments = binding->arguments;
    Text text = {binding->ctx->arena};
    text_printf(&text, "listagg(%s%s, %s) WITHIN GROUP (ORDER BY ",
                binding->distinct ? "DISTINCT " : "", arguments[0].label, arguments[1].label);
    for (size_t i = 2; i < binding->count; i++)
        text_printf(&text, "%s %s NULLS %s%s", arguments[i].label,
                    arguments[i].order.descending ? "DESC" : "ASC",
                    arguments[i].order.nulls_last ? "LAST" : "FIRST",
                    i + 1 < binding->count ? ", " : ")");
    return text_finish(&text);
}

static Status bind_join(Binding *binding) {
    Ctx *ctx = binding->ctx;
    Argument *arguments = binding->arguments;
    if (arguments[1].given->kind != TYPE_VOID && arguments[1].type->kind != arguments[0].type->kind)
        return raise_error(
            ctx, E_DATATYPE_MISMATCH__DATA_DIFF_TYPES,
            "The values and the delimiter of `%s` must both be strings, or both binary.",
            binding->name);
    if (binding->distinct && binding->order_count > 0 &&
        (binding->order_count > 1 || !type_same(arguments[0].type, arguments[2].type) ||
         !name_equal_ignoring_case(arguments[0].label, arguments[2].label)))
        return raise_error(ctx, E_INVALID_WITHIN_GROUP_EXPRESSION__MISMATCH_WITH_DISTINCT_INPUT,
                           "With DISTINCT, `%s` can only be ordered by its own argument.",
                           binding->name);
    const Vector *delimiter;
    TRY(binding_constant(binding, 1, &delimiter));
    Str text = vector_is_valid(delimiter, 0) ? vector_string(delimiter, 0) : STR("");
    binding->data = arena_copy(ctx->arena, &text, sizeof text);
    arguments[1].replacement =
        literal_string(ctx->arena, arguments[1].type, text); // a NULL would skip every row
    if (binding->order_count > 0)
        binding->label = ordered_join_label(binding);
    return OK;
}

// ---- mode

static Status mode_finish(Call *call, States states) {
    const Span *spans;
    TRY(collection_gather(call, states, &spans));
    const Vector *values = call->arguments[0];
    const View *keys = vector_encode_keys(call->scratch, &values, call->bound, 1, values->count);
    call->result = vector_new(call->scratch, call->type, 0);
    for (size_t group = 0; group < call->count; group++) {
        const uint32_t *rows = span_sort(call->scratch, keys, spans[group]);
        size_t best = 0, best_count = 0;
        for (size_t start = 0, end; start < spans[group].length; start = end) {
            end = run_end(keys, rows, start, spans[group].length);
            if (end - start > best_count && vector_is_valid(values, rows[start])) {
                best = rows[start];
                best_count = end - start;
            }
        }
        if (best_count > 0)
            vector_append_range(call->scratch, call->result, values, best, 1);
        else
            vector_append_null(call->scratch, call->result);
    }
    return OK;
}

// Spark's name for the call shows the opposite direction.
static Status bind_mode(Binding *binding) {
    Ctx *ctx = binding->ctx;
    const Argument *value = binding->arguments;
    size_t written = binding->count - binding->order_count;
    if (binding->order_count == 0 ? written == 0 : written > 0 || binding->order_count > 1)
        return raise_error(ctx,
                           binding->order_count == 0
                               ? E_INVALID_WITHIN_GROUP_EXPRESSION__WITHIN_GROUP_MISSING
                               : E_INVALID_WITHIN_GROUP_EXPRESSION__WRONG_NUM_ORDERINGS,
                           "`mode` takes either an argument, or WITHIN GROUP with one sort key.");
    if (binding->order_count > 0 && binding->distinct)
        return raise_error(ctx, E_INVALID_WITHIN_GROUP_EXPRESSION__DISTINCT_UNSUPPORTED,
                           "`mode` cannot have both DISTINCT and WITHIN GROUP.");
    const Vector *deterministic = literal_boolean(ctx->arena, written == 0);
    if (written == 2 && (!value[1].foldable || value[1].type->kind != TYPE_BOOLEAN))
        return raise_error(ctx,
                           !value[1].foldable                 ? E_NON_FOLDABLE_ARGUMENT
                           : value[1].type->kind == TYPE_VOID ? E_DATATYPE_MISMATCH__UNEXPECTED_NULL
                                                              : E_UNEXPECTED_INPUT_TYPE,
                           "The second argument of `mode` must be TRUE or FALSE.");
    if (written == 2)
        TRY(binding_constant(binding, 1, &deterministic));
    if (!vector_is_valid(deterministic, 0))
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_NULL,
                           "The second argument of `mode` cannot be NULL.");
    binding->label = vector_integer(deterministic, 0)
                         ? arena_printf(ctx->arena, "mode() WITHIN GROUP (ORDER BY %s%s)",
                                        value->label, value->order.descending ? "" : " DESC")
                         : arena_printf(ctx->arena, "mode(%s%s)",
                                        binding->distinct ? "DISTINCT " : "", value->label);
    binding->data = NEW(ctx->arena, SortOrder, .descending = value->order.descending);
    binding->result = value->type;
    binding->count = 1;
    return OK;
}

static const AggregateOps list_ops = COLLECTION_OPS(list_finish),
                          set_ops = {sizeof(Collection), collection_update, collection_merge,
                                     set_finish,         set_save,          collection_load},
                          join_ops = COLLECTION_OPS(join_finish),
                          mode_ops = COLLECTION_OPS(mode_finish);

const Function collect_functions[] = {
    {.names = "collect_list array_agg",
     .signature = "(expr T) -> array<T not null>",
     .flags = NEVER_NULL | ORDER_SENSITIVE,
     .aggregate = &list_ops,
     .label = "collect_list($*)",
     .doc = "The values that are not NULL, in order, as an array.",
     .example = {"collect_list(x) FROM VALUES (9), (NULL), (7) AS t(x)", "[9, 7]"}},
    {.names = "collect_set",
     .signature = "(expr T) -> array<T not null>",
     .flags = NEVER_NULL | IGNORES_DUPLICATES,
     .bind = bind_set,
     .aggregate = &set_ops,
     .doc = "The distinct values that are not NULL, as an array.",
     .example = {"collect_set(x) FROM VALUES (7), (7) AS t(x)", "[7]"}},
    {.names = "listagg string_agg",
     .signature = "(expr string|binary, delimiter const text|binary = null) -> $1",
     .flags = ALWAYS_NULLABLE | ORDER_SENSITIVE | WITHIN_GROUP,
     .bind = bind_join,
     .aggregate = &join_ops,
     .doc = "The values that are not NULL, joined by `delimiter`, in the order of WITHIN GROUP if "
            "there is one.",
     .example = {"listagg(x, '/') WITHIN GROUP (ORDER BY x) FROM VALUES ('oak'), ('ash') AS t(x)",
                 "ash/oak"}},
    {.names = "mode",
     .signature = "(col any?, deterministic any?) -> ?",
     .flags = ALWAYS_NULLABLE | WITHIN_GROUP,
     .bind = bind_mode,
     .aggregate = &mode_ops,
     .doc = "The most frequent value. Of several, the least, or the first in the order of WITHIN "
            "GROUP.",
     .example = {"mode(x) FROM VALUES (7), (9), (9) AS t(x)", "9"}},
    {0},
};
