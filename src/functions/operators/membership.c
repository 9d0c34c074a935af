// IN with a list of values.
#include "base/cpu.h"
#include "base/hash.h"
#include "functions/coercion.h"
#include "functions/collections/lists.h"
#include "functions/operators/comparison.h"
#include "functions/row.h"

enum { SHORT_LIST = 8 }; // compared one by one, which beats hashing

// A list of literals. Integers are kept as they are, and any other type as bytes.
typedef struct {
    size_t count; // not counting NULLs
    bool has_null;
    int64_t integers[SHORT_LIST];
    View keys[SHORT_LIST];
    Map members;
} LiteralSet;

static void set_add(Arena *arena, LiteralSet *set, const Vector *literal) {
    size_t slot = set->count++ % SHORT_LIST;
    if (layout_is_integer(literal->type->layout)) {
        set->integers[slot] = (int64_t)vector_integer(literal, 0);
        *map_slot_id(&set->members, (uint64_t)set->integers[slot]) = set;
    } else {
        set->keys[slot] = *elements_as_bytes(arena, literal);
        *map_slot(&set->members, view_str(&set->keys[slot])) = set;
    }
}

static Status prepare_set(Call *call) {
    Arena *arena = call->ctx->arena;
    for (size_t i = 1; i < call->argument_count; i++)
        if (!call->constants[i])
            return OK;
    LiteralSet *set = NEW(arena, LiteralSet, .members = {arena});
    for (size_t i = 1; i < call->argument_count; i++)
        if (vector_is_valid(call->constants[i], 0))
            set_add(arena, set, call->constants[i]);
        else
            set->has_null = true;
    call->state = set;
    return OK;
}

INLINE void find_shaped(Call *call, const LiteralSet *set, Shape shape) {
    Columns columns = call_columns(call);
    uint8_t *found = columns.result;
    size_t count = call->count;
    if (set->count > SHORT_LIST) {
        for (size_t i = 0; i < count; i++)
            found[i] = map_get_id(&set->members,
                                  (uint64_t)arg_int((Row){call, columns, i, shape}, 0)) != NULL;
        return;
    }
    for (size_t member = 0; member < set->count; member++) {
        int64_t wanted = shape_wrap(shape, (uint64_t)set->integers[member]);
        INDEPENDENT_ITERATIONS
        for (size_t i = 0; i < count; i++)
            found[i] |= arg_int((Row){call, columns, i, shape}, 0) == wanted;
    }
}

INLINE Status find_integers_body(Call *call, const LiteralSet *set) {
    switch (call->types[0]->layout) {
    case LAYOUT_INT8: find_shaped(call, set, SHAPE_INT8); break;
    case LAYOUT_INT16: find_shaped(call, set, SHAPE_INT16); break;
    case LAYOUT_INT32: find_shaped(call, set, SHAPE_INT32); break;
    default: find_shaped(call, set, SHAPE_INT64);
    }
    return OK;
}

MULTIVERSION(Status, find_integers, (Call * call, const LiteralSet *set), (call, set))

static Status find_keys(Call *call, const LiteralSet *set) {
    const View *keys = elements_as_bytes(call->scratch, call->arguments[0]);
    uint8_t *found = call->result->data;
    size_t count = call->count;
    if (set->count > SHORT_LIST) {
        for (size_t i = 0; i < count; i++)
            found[i] = map_get(&set->members, view_str(&keys[i])) != NULL;
        return OK;
    }
    for (size_t member = 0; member < set->count; member++) {
        View wanted = set->keys[member];
        for (size_t i = 0; i < count; i++)
            found[i] |= view_equal(keys[i], wanted);
    }
    return OK;
}

static Status in_literals(Call *call, const LiteralSet *set) {
    const Vector *value = call->arguments[0];
    const uint8_t *found = call->result->data;
    TRY(layout_is_integer(value->type->layout) ? find_integers(call, set) : find_keys(call, set));
    if (!set->has_null) {
        call->result->validity = value->validity;
        return OK;
    }
    for (size_t i = 0; i < call->count; i++)
        if (!found[i] || !vector_is_valid(value, i))
            vector_set_null(call->scratch, call->result, i);
    return OK;
}

static Status in_columns(Call *call) {
    const Vector *value = call->arguments[0];
    uint8_t *found = call->result->data, *equal = RAW_ARRAY(call->scratch, uint8_t, call->count);
    bool *unknown = NEW_ARRAY(call->scratch, bool, call->count);
    for (size_t member = 1; member < call->argument_count; member++) {
        const Vector *candidate = vector_flatten(call->scratch, call->arguments[member]);
        TRY(compare_equal(call, value, candidate, equal));
        for (size_t i = 0; i < call->count; i++)
            if (vector_is_valid(value, i) && vector_is_valid(candidate, i))
                found[i] |= equal[i];
            else
                unknown[i] = true;
    }
    for (size_t i = 0; i < call->count; i++)
        if (unknown[i] && !found[i])
            vector_set_null(call->scratch, call->result, i);
    return OK;
}

static Status in_list(Call *call) {
    memset(call->result->data, 0, call->count);
    if (call->argument_count == 1 && call->mode == MODE_ANSI)
        return OK; // not even NULL is in an empty list
    return call->state ? in_literals(call, call->state) : in_columns(call);
}

static Status bind_in(Binding *binding) {
    Ctx *ctx = binding->ctx;
    TypeList types = {0};
    bool alike = true;
    for (size_t i = 0; i < binding->count; i++) {
        list_push(ctx->arena, &types, binding->arguments[i].given);
        alike &= coerce_same_structure(types.items[0], types.items[i]);
    }
    const Type *common = coerce_wider(ctx, types.items, types.count);
    if (!common && !alike)
        return coerce_raise_different(ctx, binding->name, types);
    if (!common)
        common = type_as_nullable(ctx->arena, types.items[0]);
    TRY(binding_require_order(binding, common));
    // Without ANSI, a string that does not parse is NULL.
    for (size_t i = 0; i < binding->count; i++)
        binding->nullable |= types.items[i]->kind == TYPE_STRING && common->kind != TYPE_STRING;
    return comparison_cast(binding, 0, common);
}

const Function membership_functions[] = {
    {.names = "in",
     .signature = "(expr strict string, list strict string...) -> boolean",
     .flags = HANDLES_NULLS | NEVER_FAILS | KEEPS_LITERALS,
     .role = ROLE_IN,
     .prepare = prepare_set,
     .kernel = in_list,
     .label = "($1 IN ($+))",
     .doc = "Whether `expr` equals a value in the list. NULL if none does and a NULL was compared.",
     .example = {"3 IN (2, 3, 5)", "true"}},
    {.names = "in",
     .signature = "(expr any, list any...) -> boolean",
     .flags = HANDLES_NULLS | NEVER_FAILS | KEEPS_LITERALS,
     .role = ROLE_IN,
     .bind = bind_in,
     .prepare = prepare_set,
     .kernel = in_list,
     .label = "($1 IN ($+))"},
    {0},
};
