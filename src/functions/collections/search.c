// Looking through an array, or the keys of a map, for a value or for the extremes.
#include "functions/coercion.h"
#include "functions/collections/equality.h"
#include "vector/integers.h"

// ---- One value

static Status prepare_finder(Call *call) {
    ElementFinder *find = finder_for(call->types[1]);
    call->state = arena_copy(call->ctx->arena, &find, sizeof find);
    return OK;
}

INLINE uint32_t find_wanted(const Call *call, Span span, size_t row) {
    ElementFinder *find = *(ElementFinder **)call->state;
    return find(call->arguments[0]->children[0], span, call->arguments[1], row);
}

INLINE bool contains_row(Row row) {
    const Vector *elements = arg_vector(row, 0)->children[0];
    bool found = find_wanted(row.call, arg_span(row, 0), row.index) != NO_ELEMENT;
    if (elements->validity && !found && span_has_null(elements, arg_span(row, 0)))
        return put_null(row);
    return put_bool(row, found);
}

INLINE bool position_row(Row row) {
    Span span = arg_span(row, 0);
    uint32_t found = find_wanted(row.call, span, row.index);
    return put_int64(row, found == NO_ELEMENT ? 0 : found - span.start + 1);
}

KERNEL(contains, map_rows, contains_row)
KERNEL(position, map_rows, position_row)

static Status remove_value(Call *call) {
    TRY(lists_pack(call, call->arguments[0], &call->arguments[0]));
    const Vector *arrays = call->arguments[0];
    size_t count = packed_count(arrays);
    uint8_t *keep = memset(arena_allocate(call->scratch, count), 1, count);
    for (size_t i = 0; i < call->count; i++) {
        Span rest = vector_span(arrays, i);
        for (uint32_t found; (found = find_wanted(call, rest, i)) != NO_ELEMENT;) {
            keep[found] = 0;
            rest = (Span){found + 1, span_end(rest) - found - 1};
        }
    }
    result_keep(call, arrays, keep);
    return OK;
}

// These two widen decimals, which the others do not, but they too never convert a string.
static Status bind_wanted(Binding *binding, Condition mismatch) {
    Ctx *ctx = binding->ctx;
    Argument *collection = &binding->arguments[0], *wanted = &binding->arguments[1];
    TRY(require_typed(binding, 1, E_DATATYPE_MISMATCH__NULL_TYPE));
    const Type *given[] = {type_child(collection->given, 0), wanted->given};
    const Type *common = type_has_collation(given[0]) || type_has_collation(given[1])
                             ? wanted->type
                             : coerce_wider_without_strings(coerce_without_ansi(ctx), given, 2);
    if (!common)
        return raise_error(ctx, mismatch, "`%s` cannot look for \"%s\" among \"%s\".",
                           binding->name, type_sql(ctx->arena, given[1]),
                           type_sql(ctx->arena, given[0]));
    bool has_nulls = collection->given->fields.items[0].nullable;
    wanted->type = common;
    collection->type = collection->given->kind == TYPE_ARRAY
                           ? type_array(ctx->arena, common, has_nulls)
                           : type_map(ctx->arena, common, type_child(collection->given, 1),
                                      collection->given->fields.items[1].nullable);
    binding->nullable |= has_nulls;
    return OK;
}

static Status bind_contains(Binding *binding) {
    TRY(require_typed(binding, 0, E_DATATYPE_MISMATCH__NULL_TYPE));
    return bind_wanted(binding, E_DATATYPE_MISMATCH__ARRAY_FUNCTION_DIFF_TYPES);
}

static Status bind_contains_key(Binding *binding) {
    TRY(require_typed(binding, 0, E_DATATYPE_MISMATCH__MAP_FUNCTION_DIFF_TYPES));
    return bind_wanted(binding, E_DATATYPE_MISMATCH__MAP_FUNCTION_DIFF_TYPES);
}

static Status bind_position(Binding *binding) {
    bool is_untyped = binding->arguments[1].type->kind == TYPE_VOID;
    return require_typed(binding, is_untyped ? 1 : 0, E_DATATYPE_MISMATCH__NULL_TYPE);
}

static Status bind_remove(Binding *binding) {
    return require_typed(binding, 0, E_DATATYPE_MISMATCH__ARRAY_FUNCTION_DIFF_TYPES);
}

// ---- The least and the greatest. `sign` is -1 or 1, and the first of equals wins.

INLINE uint32_t extreme_integer(const Vector *elements, Span span, int sign, Layout layout) {
    int64_t flip = sign < 0 ? -1 : 0, best = INT64_MIN; // inverting the bits inverts the order
    uint32_t found = span.length > 0 ? span.start : NO_ELEMENT;
    for (uint32_t k = span.start; k < span_end(span); k++) {
        int64_t value = integer_at(elements->data, k, layout) ^ flip;
        found = value > best ? k : found;
        best = MAX(best, value);
    }
    return found;
}

static uint32_t extreme_value(const Vector *elements, Span span, int sign, RowComparator *compare) {
    uint32_t found = NO_ELEMENT;
    for (uint32_t k = span.start; k < span_end(span); k++)
        if (vector_is_valid(elements, k) &&
            (found == NO_ELEMENT || sign * compare(elements, k, elements, found) > 0))
            found = k;
    return found;
}

static Status pick_extremes(Call *call, int sign) {
    const Vector *arrays = call->arguments[0], *elements = arrays->children[0];
    Layout layout = elements->type->layout;
    RowComparator *compare = comparator_for(elements->type);
    uint32_t *rows = RAW_ARRAY(call->scratch, uint32_t, call->count);
    for (size_t i = 0; i < call->count; i++) {
        Span span = list_at(call, arrays, i);
        rows[i] = layout_is_integer(layout) && !elements->validity
                      ? FOR_INTEGER_LAYOUT(layout, extreme_integer, elements, span, sign)
                      : extreme_value(elements, span, sign, compare);
    }
    call->result = elements_take(call->scratch, elements, rows, call->count);
    return OK;
}

KERNEL(least_element, pick_extremes, -1)
KERNEL(greatest_element, pick_extremes, 1)

const Function array_search_functions[] = {
    {.names = "array_contains",
     .signature = "(array array<T:orderable>, value T) -> boolean",
     .flags = NEVER_FAILS,
     .bind = bind_contains,
     .prepare = prepare_finder,
     .kernel = contains,
     .doc = "Whether an element equals `value`; NULL if none does but one is NULL.",
     .example = {"array_contains(array('oak', 'ash'), 'ash')", "true"}},
    {.names = "map_contains_key",
     .signature = "(map map<K:orderable, any>, key K) -> boolean",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .bind = bind_contains_key,
     .prepare = prepare_finder,
     .kernel = contains,
     .doc = "Whether the map has an entry for `key`.",
     .example = {"map_contains_key(map('oak', 3), 'elm')", "false"}},
    {.names = "array_position",
     .signature = "(array array<T:orderable>, value strict T) -> bigint",
     .flags = NEVER_FAILS,
     .bind = bind_position,
     .prepare = prepare_finder,
     .kernel = position,
     .doc = "The place of the first element that equals `value`, counting from 1; else 0.",
     .example = {"array_position(array('oak', 'ash'), 'ash')", "2"}},
    {.names = "array_remove",
     .signature = "(array array<T:orderable>, value strict T) -> $1",
     .flags = NEVER_FAILS,
     .bind = bind_remove,
     .prepare = prepare_finder,
     .kernel = remove_value,
     .doc = "The array without the elements that equal `value`.",
     .example = {"array_remove(array(7, 0, NULL, 0), 0)", "[7, null]"}},
    {.names = "array_min",
     .signature = "(array array<T:orderable>) -> T",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .kernel = least_element,
     .doc = "The least element that is not NULL.",
     .example = {"array_min(array(7, NULL, 4))", "4"}},
    {.names = "array_max",
     .signature = "(array array<T:orderable>) -> T",
     .flags = NEVER_FAILS | ALWAYS_NULLABLE,
     .kernel = greatest_element,
     .doc = "The greatest element that is not NULL. NaN is greater than any number.",
     .example = {"array_max(array(7, NULL, 4))", "7"}},
    {0},
};
