// Reading the size of an array or a map, or one of its elements.
#include "base/settings.h"
#include "functions/coercion.h"
#include "functions/collections/equality.h"
#include "vector/integers.h"

// ---- Sizes

INLINE bool size_row(Row row) { return put_int32(row, (int32_t)arg_span(row, 0).length); }

KERNEL(size, map_dense, size_row, SHAPE_ANY)

INLINE bool legacy_size_row(Row row) {
    return arg_is_null(row, 0) ? put_int32(row, -1) : size_row(row);
}

KERNEL(legacy_size, map_rows, legacy_size_row)

static Status bind_size(Binding *binding) {
    static const Function legacy = {.names = "size",
                                    .signature = "(collection array|map) -> int",
                                    .flags = HANDLES_NULLS | NEVER_NULL | NEVER_FAILS,
                                    .kernel = legacy_size};
    if (binding->mode == MODE_LEGACY && setting_flag(binding->ctx, "spark.sql.legacy.sizeOfNull")) {
        binding->function = &legacy;
        binding->nullable = false;
    }
    return OK;
}

// ---- Elements of arrays

typedef enum { FROM_ZERO, FROM_ONE_OR_END } Numbering;

static Status miss_element(Call *call, Numbering numbering, int32_t index, Span span) {
    if (numbering == FROM_ONE_OR_END && index == 0)
        return raise_index_of_zero(call);
    if (call->mode != MODE_ANSI)
        return OK;
    return raise_error(
        call->ctx,
        numbering == FROM_ZERO ? E_INVALID_ARRAY_INDEX : E_INVALID_ARRAY_INDEX_IN_ELEMENT_AT,
        "The index %d is outside an array of %u elements. Use `%s` to get NULL instead.", index,
        span.length, numbering == FROM_ZERO ? "get" : "try_element_at");
}

INLINE Status pick_elements(Call *call, Numbering numbering) {
    const Vector *arrays = call->arguments[0];
    const int64_t *indexes = vector_widen_integers(call->scratch, call->arguments[1]);
    uint32_t *rows = RAW_ARRAY(call->scratch, uint32_t, call->count);
    for (size_t i = 0; i < call->count; i++) {
        Span span = list_at(call, arrays, i);
        int32_t index = (int32_t)indexes[i]; // Spark drops the high bits of a BIGINT
        int64_t place = numbering == FROM_ZERO ? index
                        : index < 0            ? (int64_t)span.length + index
                                               : index - 1;
        bool is_inside = (uint64_t)place < span.length;
        rows[i] = is_inside ? span.start + (uint32_t)place : NO_ELEMENT;
        if (unlikely(!is_inside) && vector_is_valid(call->result, i))
            TRY(miss_element(call, numbering, index, span));
    }
    call->result = elements_take(call->scratch, arrays->children[0], rows, call->count);
    return OK;
}

static Status array_item(Call *call) { return pick_elements(call, FROM_ZERO); }
static Status array_element_at(Call *call) { return pick_elements(call, FROM_ONE_OR_END); }

// Where a miss raises, Spark sees that the result is not NULL, unless the index is a constant.
static Status bind_array_item(Binding *binding) {
    const Argument *array = &binding->arguments[0], *index = &binding->arguments[1];
    binding->nullable = binding->mode != MODE_ANSI || index->foldable || index->nullable ||
                        array->nullable || argument_member(binding, 0, 0)->nullable;
    return bind_typed_collection(binding);
}

static Status array_field(Call *call) {
    const Vector *arrays;
    TRY(lists_pack(call, call->arguments[0], &arrays));
    size_t field = (size_t)vector_integer(call->constants[1], 0);
    result_over(call, arrays, elements_field(call->scratch, arrays->children[0], field), NULL);
    return OK;
}

static Status bind_array_field(Binding *binding) {
    int64_t position;
    TRY(binding_integer(binding, 1, &position));
    const Field *element = argument_member(binding, 0, 0);
    if (element->type->kind != TYPE_STRUCT || (uint64_t)position >= element->type->fields.count)
        return raise_error(
            binding->ctx, E_INVALID_PARAMETER_VALUE,
            "`%s` needs an array of structs and the position of one of their fields.",
            binding->name);
    const Field *field = &element->type->fields.items[position];
    binding->result =
        type_array(binding->ctx->arena, field->type, field->nullable || element->nullable);
    return OK;
}

// ---- Values of maps

static Status map_value(Call *call) {
    const Vector *maps = call->arguments[0], *keys = call->arguments[1];
    ElementFinder *find = finder_for(keys->type);
    uint32_t *rows = RAW_ARRAY(call->scratch, uint32_t, call->count);
    for (size_t i = 0; i < call->count; i++)
        rows[i] = find(maps->children[0], list_at(call, maps, i), keys, i);
    call->result = elements_take(call->scratch, maps->children[1], rows, call->count);
    return OK;
}

// In map[key] it is always the key that is cast.
static Status bind_map_subscript(Binding *binding) {
    Ctx *ctx = binding->ctx;
    Argument *key = &binding->arguments[1];
    key->type = argument_member(binding, 0, 0)->type;
    if (!type_same(key->given, key->type) && !coerce_is_implicit(ctx, key->given, key->type))
        return raise_error(ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "The map's keys are \"%s\", and cannot be looked up by \"%s\".",
                           type_sql(ctx->arena, key->type), type_sql(ctx->arena, key->given));
    return binding_require_order(binding, key->type);
}

static Status bind_element_at(Binding *binding) {
    TRY(require_index(binding, 1));
    return bind_array_item(binding);
}

const Function collection_access_functions[] = {
    {.names = "size cardinality",
     .signature = "(collection array|map) -> int",
     .flags = NEVER_FAILS,
     .bind = bind_size,
     .kernel = size,
     .doc = "The number of elements or entries. For NULL it is NULL, or -1 outside ANSI mode.",
     .example = {"size(array('flint', 'steel'))", "2"}},
    {.names = "array_size",
     .signature = "(array array) -> int",
     .flags = NEVER_FAILS,
     .kernel = size,
     .doc = "The number of elements.",
     .example = {"array_size(array(7, NULL, 9))", "3"}},
    {.names = "get_array_item",
     .signature = "(array array<T>, index integral) -> T",
     .flags = INTERNAL,
     .bind = bind_array_item,
     .kernel = array_item},
    {.names = "get_array_field",
     .signature = "(array array, position const int) -> ?",
     .flags = NEVER_FAILS | KEEPS_LITERALS | INTERNAL,
     .bind = bind_array_field,
     .kernel = array_field},
    {.names = "get_map_value",
     .signature = "(map map<any, V>, key any) -> V",
     .flags = ALWAYS_NULLABLE | NEVER_FAILS | INTERNAL,
     .bind = bind_map_subscript,
     .kernel = map_value},
    {.names = "get",
     .signature = "(array array<T>, index int) -> T",
     .flags = TRY_MODE | NEVER_FAILS,
     .bind = bind_array_item,
     .kernel = array_item,
     .doc = "The element at `index`, counting from 0; NULL if there is none.",
     .example = {"get(array('flint', 'steel'), 1)", "steel"}},
    {.names = "element_at",
     .signature = "(array array<T>, index any) -> T",
     .bind = bind_element_at,
     .kernel = array_element_at,
     .doc = "The element at `index`, counting from 1 or back from -1, or a map's value for `key`.",
     .example = {"element_at(array('flint', 'steel'), -1)", "steel"}},
    {.names = "try_element_at",
     .signature = "(array array<T>, index any) -> T",
     .flags = TRY_MODE,
     .bind = bind_element_at,
     .kernel = array_element_at,
     .doc = "As `element_at`, but NULL for an index outside the array.",
     .example = {"try_element_at(array('flint', 'steel'), 3)", "NULL"}},
    {.names = "element_at try_element_at",
     .signature = "(map map<K:orderable, V>, key strict K) -> V",
     .flags = ALWAYS_NULLABLE | NEVER_FAILS,
     .kernel = map_value},
    {0},
};
