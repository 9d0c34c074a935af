// Functions that apply a lambda to each element or entry. It runs once, on those of a whole batch.
#include "functions/collections/lambdas.h"

#include "base/settings.h"
#include "functions/cast.h"
#include "functions/collections/equality.h"
#include "functions/collections/maps.h"
#include "vector/selection.h"

Status bind_higher_order(Binding *binding) {
    binding->nullable = binding->arguments[0].nullable;
    return bind_typed_collection(binding);
}

// Packs the first argument, and runs the second on each element and its position, or on each key
// and its value.
static Status apply(Call *call, const Vector **lists, const Vector **values) {
    TRY(lists_pack(call, call->arguments[0], lists));
    const Vector *packed = *lists;
    const Vector *parameters[] = {packed->children[0],
                                  packed->type->kind == TYPE_MAP
                                      ? packed->children[1]
                                      : packed_positions(call->scratch, packed)};
    return call->run_lambda(call, 1, parameters, packed_owners(call->scratch, packed),
                            packed_count(packed), values);
}

// ---- Transforming and filtering

static Status transform(Call *call) {
    const Vector *arrays, *values;
    TRY(apply(call, &arrays, &values));
    result_over(call, arrays, values, NULL);
    return OK;
}

static Status transform_keys(Call *call) {
    const Vector *maps, *keys;
    TRY(apply(call, &maps, &keys));
    result_over(call, maps, keys, maps->children[1]);
    return result_finish_maps(call);
}

static Status transform_values(Call *call) {
    const Vector *maps, *values;
    TRY(apply(call, &maps, &values));
    result_over(call, maps, maps->children[0], values);
    return OK;
}

static Status filter(Call *call) {
    const Vector *lists, *verdicts;
    TRY(apply(call, &lists, &verdicts));
    result_keep(call, lists, vector_true_flags(call->scratch, verdicts));
    return OK;
}

// The elements, or the values, may be NULL only if the lambda's result may.
static Status bind_transform(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    const Argument *body = &binding->arguments[binding->count - 1];
    binding->result =
        binding->result->kind == TYPE_MAP
            ? type_map(arena, type_child(binding->result, 0), body->type, body->nullable)
            : type_array(arena, body->type, body->nullable);
    return bind_higher_order(binding);
}

static Status bind_transform_keys(Binding *binding) {
    const Field *value = argument_member(binding, 0, 1);
    TRY(bind_higher_order(binding));
    return bind_map_result(binding, binding->arguments[1].type, value->type, value->nullable);
}

// ---- exists and forall

enum { SAW_NULL = 1, SAW_DECISIVE = 2 };

typedef struct {
    bool decisive; // the verdict that settles a row
    bool null_is_false;
} Quantifier;

static Status note_verdicts(Call *call, const Vector *elements, const uint32_t *owners,
                            uint8_t *findings) {
    const Quantifier *quantifier = call->bound;
    const Vector *verdicts;
    TRY(call->run_lambda(call, 1, &elements, owners, elements->count, &verdicts));
    const uint8_t *values = verdicts->data, decisive = quantifier->decisive;
    for (size_t k = 0; k < elements->count; k++)
        findings[owners[k]] |=
            vector_is_valid(verdicts, k) ? (values[k] == decisive) * SAW_DECISIVE : SAW_NULL;
    return OK;
}

// Spark stops at the element that settles a row, so a later one must not raise.
static Status note_verdicts_in_order(Call *call, const Vector *arrays, uint8_t *findings) {
    uint32_t *owners = selection_range(call->scratch, 0, call->count);
    uint32_t *rows = selection_buffer(call->scratch, call->count);
    for (size_t step = 0, count = call->count; count > 0; step++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            Span span = vector_span(arrays, owners[i]);
            rows[kept] = span.start + (uint32_t)step;
            owners[kept] = owners[i];
            kept += step < span.length && !(findings[owners[i]] & SAW_DECISIVE);
        }
        count = kept;
        ArenaMark mark = arena_mark(call->scratch);
        TRY(note_verdicts(call, vector_take(call->scratch, arrays->children[0], rows, count),
                          owners, findings));
        call_rewind(call, mark);
    }
    return OK;
}

static Status quantify(Call *call) {
    const Quantifier *quantifier = call->bound;
    const Vector *arrays;
    TRY(lists_pack(call, call->arguments[0], &arrays));
    uint8_t *findings = NEW_ARRAY(call->scratch, uint8_t, call->count),
            *results = call->result->data;
    if (note_verdicts(call, arrays->children[0], packed_owners(call->scratch, arrays), findings) !=
        OK)
        TRY(note_verdicts_in_order(call, arrays, findings));
    for (size_t i = 0; i < call->count; i++) {
        results[i] = (findings[i] >= SAW_DECISIVE) == quantifier->decisive;
        if (findings[i] == SAW_NULL && !quantifier->null_is_false)
            vector_set_null(call->scratch, call->result, i);
    }
    return OK;
}

static Status bind_quantifier(Binding *binding, Quantifier quantifier) {
    TRY(bind_higher_order(binding));
    binding->nullable |= binding->arguments[1].nullable && !quantifier.null_is_false;
    binding->data = arena_copy(binding->ctx->arena, &quantifier, sizeof quantifier);
    return OK;
}

static Status bind_exists(Binding *binding) {
    bool has_three_values =
        setting_flag(binding->ctx, "spark.sql.legacy.followThreeValuedLogicInArrayExists");
    return bind_quantifier(binding, (Quantifier){true, !has_three_values});
}

static Status bind_forall(Binding *binding) {
    return bind_quantifier(binding, (Quantifier){false});
}

// ---- Two collections at once

static Status zip_arrays(Call *call) {
    const Vector *parameters[2], *values;
    TRY(result_align(call, 2, parameters));
    result_set_child(call, 0, parameters[0]);
    TRY(call->run_lambda(call, 2, parameters, packed_owners(call->scratch, call->result),
                         parameters[0]->count, &values));
    result_set_child(call, 0, values);
    return OK;
}

// The keys of both maps, those of the first in front.
static Status join_keys(Call *call, const Vector **out) {
    Vector keys[2];
    for (size_t side = 0; side < 2; side++) {
        keys[side] = *call->arguments[side];
        keys[side].type = type_array(call->scratch, type_child(call->type, 0), false);
    }
    return lists_concatenate(call, (const Vector *[]){&keys[0], &keys[1]}, 2, out);
}

// Gives the result its spans and its keys, each of them once, and `values` what each map has there.
static void match_keys(Call *call, const Vector *keys, const Vector *values[2]) {
    Arena *scratch = call->scratch;
    size_t count = packed_count(keys);
    const uint32_t *firsts = packed_first_equals(scratch, keys);
    uint32_t *places = selection_buffer(scratch, count), kept = 0;
    uint32_t *rows[] = {selection_buffer(scratch, count), selection_buffer(scratch, count)};
    uint8_t *keep = RAW_ARRAY(scratch, uint8_t, count);
    for (uint32_t i = 0, k = 0; i < call->count; i++) {
        for (size_t side = 0; side < 2; side++) {
            Span span = list_at(call, call->arguments[side], i);
            for (uint32_t entry = span.start; entry < span_end(span); entry++, k++) {
                keep[k] = firsts[k] == k;
                if (keep[k]) {
                    rows[0][kept] = rows[1][kept] = NO_ELEMENT;
                    places[k] = kept++;
                }
                uint32_t *row = &rows[side][places[firsts[k]]];
                *row = MIN(*row, entry);
            }
        }
    }
    result_keep(call, keys, keep);
    for (size_t side = 0; side < 2; side++)
        values[side] = elements_take(scratch, call->arguments[side]->children[1], rows[side], kept);
}

static Status zip_maps(Call *call) {
    const Vector *keys, *parameters[3], *values;
    TRY(join_keys(call, &keys));
    match_keys(call, keys, parameters + 1);
    parameters[0] = call->result->children[0];
    TRY(call->run_lambda(call, 2, parameters, packed_owners(call->scratch, call->result),
                         parameters[0]->count, &values));
    result_set_child(call, 1, values);
    return OK;
}

static Status bind_zip(Binding *binding) {
    TRY(bind_transform(binding));
    binding->nullable |= binding->arguments[1].nullable;
    return require_typed(binding, 1, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE);
}

static Status bind_zip_maps(Binding *binding) {
    TRY(bind_zip(binding));
    const Type *common = type_child(binding->result, 0);
    for (size_t side = 0; side < 2; side++) {
        const Type *key = type_child(binding->arguments[side].given, 0);
        if (!type_same(key, common) && cast_may_give_null(key, common, MODE_LEGACY))
            return raise_error(binding->ctx, E_DATATYPE_MISMATCH__MAP_ZIP_WITH_DIFF_TYPES,
                               "Keys of the type \"%s\" cannot all be cast to \"%s\".",
                               type_sql(binding->ctx->arena, key),
                               type_sql(binding->ctx->arena, common));
    }
    return OK;
}

const Function lambda_functions[] = {
    {.names = "transform",
     .signature = "(array array<T>, func lambda(T, int?) -> U) -> array<U>",
     .flags = NEVER_FAILS,
     .bind = bind_transform,
     .kernel = transform,
     .doc = "What `func` gives for each element. It may also take the position, counting from 0.",
     .example = {"transform(array(7, 4), (x, i) -> x * 10 + i)", "[70, 41]"}},
    {.names = "filter",
     .signature = "(array array<T>, func strict lambda(T, int?) -> boolean) -> $1",
     .flags = NEVER_FAILS,
     .bind = bind_higher_order,
     .kernel = filter,
     .doc = "The elements for which `func` is true. It may also take the position, from 0.",
     .example = {"filter(array(7, 4, 9), x -> x > 5)", "[7, 9]"}},
    {.names = "exists",
     .signature = "(array array<T>, func strict lambda(T) -> boolean) -> boolean",
     .flags = NEVER_FAILS,
     .bind = bind_exists,
     .kernel = quantify,
     .doc = "Whether `func` is true for some element, as OR would have it.",
     .example = {"exists(array(7, 4), x -> x > 5)", "true"}},
    {.names = "forall",
     .signature = "(array array<T>, func strict lambda(T) -> boolean) -> boolean",
     .flags = NEVER_FAILS,
     .bind = bind_forall,
     .kernel = quantify,
     .doc = "Whether `func` is true for every element, as AND would have it.",
     .example = {"forall(array(7, 4), x -> x > 5)", "false"}},
    {.names = "zip_with",
     .signature = "(left array<A>, right array<B>, func lambda(A, B) -> U) -> array<U>",
     .flags = NEVER_FAILS,
     .bind = bind_zip,
     .kernel = zip_arrays,
     .doc = "What `func` gives for the elements at each position. NULLs pad the shorter array.",
     .example = {"zip_with(array(7, 4), array(10), (a, b) -> a * b)", "[70, null]"}},
    {.names = "transform_keys",
     .signature = "(map map<K, V>, func lambda(K, V) -> U) -> map<U, V>",
     .bind = bind_transform_keys,
     .kernel = transform_keys,
     .doc = "The map with each key replaced by what `func` gives for its entry.",
     .example = {"transform_keys(map('oak', 3), (k, v) -> upper(k))", "{OAK -> 3}"}},
    {.names = "transform_values",
     .signature = "(map map<K, V>, func lambda(K, V) -> U) -> map<K, U>",
     .flags = NEVER_FAILS,
     .bind = bind_transform,
     .kernel = transform_values,
     .doc = "The map with each value replaced by what `func` gives for its entry.",
     .example = {"transform_values(map('oak', 3), (k, v) -> v * 2)", "{oak -> 6}"}},
    {.names = "map_filter",
     .signature = "(map map<K, V>, func strict lambda(K, V) -> boolean) -> $1",
     .flags = NEVER_FAILS,
     .bind = bind_higher_order,
     .kernel = filter,
     .doc = "The entries for which `func` is true.",
     .example = {"map_filter(map('oak', 3, 'ash', 8), (k, v) -> v > 5)", "{ash -> 8}"}},
    {.names = "map_zip_with",
     .signature =
         "(left map<K:orderable, A>, right map<K, B>, func lambda(K, A, B) -> U) -> map<K, U>",
     .flags = NEVER_FAILS,
     .bind = bind_zip_maps,
     .kernel = zip_maps,
     .doc = "For each key of either map, what `func` gives for it and its two values.",
     .example = {"map_zip_with(map('oak', 3), map('oak', 4, 'ash', 8), (k, a, b) -> a + b)",
                 "{oak -> 7, ash -> null}"}},
    {0},
};
