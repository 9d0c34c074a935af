// Making maps, and taking them apart.
#include "functions/collections/maps.h"

#include "base/settings.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/collections/equality.h"
#include "vector/selection.h"

// ---- The rules for keys

typedef struct {
    bool last_wins, keeps_negative_zero;
} KeyPolicy;

Status bind_map_result(Binding *binding, const Type *key, const Type *value, bool value_nullable) {
    Ctx *ctx = binding->ctx;
    if (type_contains(key, TYPE_MAP) || type_contains(key, TYPE_VARIANT))
        return raise_error(ctx, E_DATATYPE_MISMATCH__INVALID_MAP_KEY_TYPE,
                           "A map's key cannot have the type \"%s\".", type_sql(ctx->arena, key));
    binding->result = type_map(ctx->arena, key, value, value_nullable);
    binding->data = NEW(
        ctx->arena, KeyPolicy,
        .last_wins = strcmp(setting_text(ctx, "spark.sql.mapKeyDedupPolicy"), "LAST_WIN") == 0,
        .keeps_negative_zero = setting_flag(ctx, "spark.sql.legacy.disableMapKeyNormalization"));
    return OK;
}

static const Vector *without_negative_zero(Arena *arena, const Vector *keys) {
    Vector *plain = vector_copy(arena, keys);
    for (size_t i = 0; keys->type->kind == TYPE_FLOAT && i < keys->count; i++)
        ((float *)plain->data)[i] += 0.0f;
    for (size_t i = 0; keys->type->kind == TYPE_DOUBLE && i < keys->count; i++)
        ((double *)plain->data)[i] += 0.0;
    return plain;
}

static Status raise_repeated_key(Call *call, const Vector *keys, size_t row) {
    const Vector *printed;
    TRY(print_vector(call->ctx, call->scratch, vector_slice(call->scratch, keys, row, 1),
                     PRINT_SHOW, &printed));
    return raise_as(call->ctx, EXCEPTION_RUNTIME, E_DUPLICATED_MAP_KEY,
                    "A map would have the key %s twice. To keep the later value, set "
                    "spark.sql.mapKeyDedupPolicy to LAST_WIN.",
                    str_copy(call->scratch, vector_string(printed, 0)));
}

// A key stays where it first came, and gets the value that came last.
static void keep_last_values(Call *call, const uint32_t *firsts) {
    Vector *maps = call->result;
    size_t count = packed_count(maps);
    uint32_t *lasts = selection_range(call->scratch, 0, count);
    uint8_t *flags = RAW_ARRAY(call->scratch, uint8_t, count);
    for (uint32_t k = 0; k < count; k++) {
        lasts[firsts[k]] = k;
        flags[k] = firsts[k] == k;
    }
    result_set_child(call, 1, vector_take(call->scratch, maps->children[1], lasts, count));
    maps->data = arena_copy(call->scratch, maps->data, call->count * sizeof(Span)); // may be shared
    result_keep(call, maps, flags);
}

Status result_finish_maps(Call *call) {
    const KeyPolicy *policy = call->bound;
    const Vector *keys = call->result->children[0];
    if (type_is_floating(keys->type) && !policy->keeps_negative_zero)
        result_set_child(call, 0, without_negative_zero(call->scratch, keys));
    const uint32_t *firsts = packed_first_equals(call->scratch, call->result);
    bool has_repeats = false;
    for (uint32_t k = 0; k < keys->count; k++) {
        if (!vector_is_valid(keys, k))
            return raise_error(call->ctx, E_NULL_MAP_KEY, "A map's key cannot be NULL.");
        has_repeats |= firsts[k] != k;
        if (has_repeats && !policy->last_wins)
            return raise_repeated_key(call, keys, k);
    }
    if (has_repeats)
        keep_last_values(call, firsts);
    return OK;
}

// ---- map

static Status make_map(Call *call) {
    size_t length = call->argument_count / 2;
    const Vector **parts = RAW_ARRAY(call->scratch, const Vector *, length);
    TRY(result_set_lengths(call, length));
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < length; i++)
            parts[i] = call->arguments[2 * i + side];
        result_set_child(call, side,
                         elements_interleave(call->scratch, type_child(call->type, side), parts,
                                             length, call->count));
    }
    return result_finish_maps(call);
}

// Brings every other argument, from `first`, to one type.
static Status unify_alternate(Binding *binding, size_t first, Condition condition, Field *out) {
    Ctx *ctx = binding->ctx;
    TypeList types = {0};
    for (size_t i = first; i < binding->count; i += 2)
        list_push(ctx->arena, &types, binding->arguments[i].type);
    *out = (Field){.type = types.count > 0 ? coerce_wider(ctx, types.items, types.count)
                                           : empty_collection_member(ctx)};
    if (!out->type)
        return raise_error(ctx, condition, "The %s of `map` have no common type.",
                           first == 0 ? "keys" : "values");
    for (size_t i = first; i < binding->count; i += 2) {
        Argument *argument = &binding->arguments[i];
        argument->type = out->type;
        out->nullable |=
            argument->nullable || (!type_equal(argument->given, out->type) &&
                                   cast_may_give_null(argument->given, out->type, binding->mode));
    }
    return OK;
}

static Status bind_make_map(Binding *binding) {
    if (binding->count % 2 != 0)
        return raise_error(binding->ctx, E_WRONG_NUM_ARGS__WITHOUT_SUGGESTION,
                           "`map` takes keys and values in pairs, but was given %zu arguments.",
                           binding->count);
    Field key, value;
    TRY(unify_alternate(binding, 0, E_DATATYPE_MISMATCH__CREATE_MAP_KEY_DIFF_TYPES, &key));
    TRY(unify_alternate(binding, 1, E_DATATYPE_MISMATCH__CREATE_MAP_VALUE_DIFF_TYPES, &value));
    return bind_map_result(binding, key.type, value.type, value.nullable);
}

// ---- Maps from other collections

static Status from_arrays(Call *call) {
    const Vector *keys, *values;
    TRY(lists_pack(call, call->arguments[0], &keys));
    TRY(lists_pack(call, call->arguments[1], &values));
    for (size_t i = 0; i < call->count; i++)
        if (vector_span(keys, i).length != vector_span(values, i).length)
            return raise_as(call->ctx, EXCEPTION_RUNTIME, E_UNNAMED,
                            "`map_from_arrays` was given %u keys and %u values.",
                            vector_span(keys, i).length, vector_span(values, i).length);
    result_over(call, keys, keys->children[0], values->children[0]);
    return result_finish_maps(call);
}

static Status bind_from_arrays(Binding *binding) {
    const Field *value = argument_member(binding, 1, 0);
    return bind_map_result(binding, argument_member(binding, 0, 0)->type, value->type,
                           value->nullable);
}

static Status from_entries(Call *call) {
    const Vector *arrays;
    result_null_where_holes(call, call->arguments[0]);
    TRY(lists_pack(call, call->arguments[0], &arrays));
    const Vector *entries = arrays->children[0];
    result_over(call, arrays, elements_field(call->scratch, entries, 0),
                elements_field(call->scratch, entries, 1));
    return result_finish_maps(call);
}

static Status bind_from_entries(Binding *binding) {
    const Field *entry = argument_member(binding, 0, 0);
    FieldList fields = entry->type->fields;
    if (entry->type->kind != TYPE_STRUCT || fields.count != 2)
        return raise_error(binding->ctx, E_DATATYPE_MISMATCH__UNEXPECTED_INPUT_TYPE,
                           "`map_from_entries` needs an array of structs with two fields.");
    binding->nullable |= entry->nullable;
    return bind_map_result(binding, fields.items[0].type, fields.items[1].type,
                           fields.items[1].nullable);
}

static Status concatenate(Call *call) {
    const Vector *maps;
    TRY(lists_concatenate(call, call->arguments, call->argument_count, &maps));
    result_adopt(call, maps);
    return result_finish_maps(call);
}

static Status bind_concatenate(Binding *binding) {
    Ctx *ctx = binding->ctx;
    if (binding->count == 0) {
        binding->result = type_map(ctx->arena, &type_string, &type_string, true);
        binding->value = vector_new(ctx->arena, binding->result, 1);
        return OK;
    }
    TypeList types = {0};
    for (size_t i = 0; i < binding->count; i++) {
        list_push(ctx->arena, &types, binding->arguments[i].given);
        if (types.items[i]->kind != TYPE_MAP)
            return raise_error(ctx, E_DATATYPE_MISMATCH__MAP_CONCAT_DIFF_TYPES,
                               "Argument %zu of `map_concat` is not a map.", i + 1);
    }
    const Type *common = coerce_wider(ctx, types.items, types.count);
    if (!common)
        return coerce_raise_different(ctx, binding->name, types);
    for (size_t i = 0; i < binding->count; i++)
        binding->arguments[i].type = common;
    const Field *value = argument_member(binding, 0, 1);
    return bind_map_result(binding, type_child(common, 0), value->type, value->nullable);
}

// ---- Arrays from maps

static Status keys_of(Call *call) {
    result_over(call, call->arguments[0], call->arguments[0]->children[0], NULL);
    return OK;
}

static Status values_of(Call *call) {
    result_over(call, call->arguments[0], call->arguments[0]->children[1], NULL);
    return OK;
}

static Status entries_of(Call *call) {
    result_wrap_in_structs(call, call->arguments[0], NULL);
    return OK;
}

static Status bind_entries_of(Binding *binding) {
    Arena *arena = binding->ctx->arena;
    binding->result =
        type_array(arena, type_struct(arena, binding->arguments[0].type->fields), false);
    return OK;
}

const Function map_functions[] = {
    {.names = "map",
     .signature = "(keys_and_values any...) -> ?",
     .flags = HANDLES_NULLS | NEVER_NULL,
     .bind = bind_make_map,
     .kernel = make_map,
     .doc = "A map from a key and a value for each entry.",
     .example = {"map('flint', 7, 'steel', 5)", "{flint -> 7, steel -> 5}"}},
    {.names = "map_from_arrays",
     .signature = "(keys array, values array) -> ?",
     .bind = bind_from_arrays,
     .kernel = from_arrays,
     .doc = "A map that pairs up two arrays of the same length.",
     .example = {"map_from_arrays(array('oak', 'ash'), array(3, 8))", "{oak -> 3, ash -> 8}"}},
    {.names = "map_from_entries",
     .signature = "(entries array) -> ?",
     .bind = bind_from_entries,
     .kernel = from_entries,
     .doc = "A map from structs of a key and a value; NULL if any struct is.",
     .example = {"map_from_entries(array(('oak', 3), ('ash', 8)))", "{oak -> 3, ash -> 8}"}},
    {.names = "map_concat",
     .signature = "(maps any...) -> ?",
     .bind = bind_concatenate,
     .kernel = concatenate,
     .doc = "One map with the entries of all.",
     .example = {"map_concat(map('oak', 3), map('ash', 8))", "{oak -> 3, ash -> 8}"}},
    {.names = "str_to_map",
     .signature = "(text strict string, between_entries strict string = ',', after_key strict "
                  "string = ':') -> ?",
     // The empty piece of `after_key` makes the result NULL when that is.
     .rewrite =
         "map_from_entries(transform(split(text, between_entries || substr(after_key, 1, 0)), "
         "entry -> (get(split(entry, after_key, 2), 0), get(split(entry, after_key, 2), 1))))",
     .doc = "A map of strings, read from `text`. Both delimiters are regular expressions.",
     .example = {"str_to_map('oak=3;ash', ';', '=')", "{oak -> 3, ash -> null}"}},
    {.names = "map_keys",
     .signature = "(map map<K, V>) -> array<K>",
     .flags = NEVER_FAILS,
     .kernel = keys_of,
     .doc = "The keys, in the map's order.",
     .example = {"map_keys(map('oak', 3, 'ash', 8))", "[oak, ash]"}},
    {.names = "map_values",
     .signature = "(map map<K, V>) -> array<V>",
     .flags = NEVER_FAILS,
     .kernel = values_of,
     .doc = "The values, in the map's order.",
     .example = {"map_values(map('oak', 3, 'ash', 8))", "[3, 8]"}},
    {.names = "map_entries",
     .signature = "(map map) -> ?",
     .flags = NEVER_FAILS,
     .bind = bind_entries_of,
     .kernel = entries_of,
     .doc = "The entries, as structs of `key` and `value`.",
     .example = {"map_entries(map('oak', 3, 'ash', 8))", "[{oak, 3}, {ash, 8}]"}},
    {0},
};
