#include "formats/guess.h"

#include "types/decimal.h"

#include <stdlib.h>

static bool is_number(TypeKind kind) { return kind >= TYPE_INT && kind <= TYPE_DECIMAL; }

static bool is_moment(TypeKind kind) {
    return kind == TYPE_DATE || kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMP_NTZ;
}

static TypeKind wider_kind(TypeKind a, TypeKind b) {
    if (a == b || a == TYPE_VOID || b == TYPE_VOID)
        return MAX(a, b);
    if (is_number(a) && is_number(b))
        return a == TYPE_DOUBLE || b == TYPE_DOUBLE ? TYPE_DOUBLE : MAX(a, b);
    if (is_moment(a) && is_moment(b))
        return a == TYPE_TIMESTAMP || b == TYPE_TIMESTAMP ? TYPE_TIMESTAMP : TYPE_TIMESTAMP_NTZ;
    return TYPE_STRING;
}

// Integers count their digits too, in case a decimal joins them.
static void widen(Guess *guess, TypeKind kind, int precision, int scale) {
    int whole_digits = MAX(guess->precision - guess->scale, precision - scale);
    guess->kind = wider_kind(guess->kind, kind);
    guess->scale = MAX(guess->scale, scale);
    guess->precision = whole_digits + guess->scale;
    if (guess->kind == TYPE_DECIMAL && guess->precision > DECIMAL_MAX_PRECISION)
        guess->kind = TYPE_DOUBLE;
}

void guess_add(Guess *guess, TypeKind kind) {
    if (kind != guess->kind)
        widen(guess, kind, kind == TYPE_INT ? 10 : kind == TYPE_BIGINT ? 20 : 0, 0);
}

bool guess_add_decimal(Guess *guess, Str text) {
    Decimal decimal;
    if (decimal_parse_exact(text, &decimal) != DECIMAL_PARSED)
        return false;
    widen(guess, TYPE_DECIMAL, decimal.precision, decimal.scale);
    return true;
}

Guess *guess_add_array(Arena *arena, Guess *guess) {
    guess_add(guess, TYPE_ARRAY);
    if (!guess->element)
        guess->element = NEW_ARRAY(arena, Guess, 1);
    return guess->element;
}

Guess *guess_member(Arena *arena, Guess *guess, Str name) {
    guess->members_by_name.arena = arena;
    Guess **member = (Guess **)map_slot(&guess->members_by_name, name);
    if (!*member) {
        *member =
            NEW(arena, Guess, .name = str_copy(arena, name), .position = guess->members.count);
        list_push(arena, &guess->members, *member);
    }
    return *member;
}

void guess_merge(Arena *arena, Guess *guess, const Guess *other) {
    widen(guess, other->kind, other->precision, other->scale);
    if (guess->kind == TYPE_ARRAY && other->element)
        guess_merge(arena, guess_add_array(arena, guess), other->element);
    if (guess->kind == TYPE_STRUCT)
        FOR_EACH (member, other->members)
            guess_merge(arena, guess_member(arena, guess, str_of((*member)->name)), *member);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Field *)a)->name, ((const Field *)b)->name);
}

static const Type *struct_type(Arena *arena, const Guess *guess, bool drops_nulls) {
    FieldList fields = {0};
    FOR_EACH (member, guess->members) {
        const Type *type = guess_type(arena, *member, drops_nulls);
        if (type && *(*member)->name)
            list_push(arena, &fields, (Field){name_copy(arena, (*member)->name), type, true});
    }
    if (fields.count == 0)
        return NULL;
    qsort(fields.items, fields.count, sizeof(Field), compare_names);
    return type_struct(arena, fields);
}

const Type *guess_type(Arena *arena, const Guess *guess, bool drops_nulls) {
    switch (guess->kind) {
    case TYPE_VOID: return drops_nulls ? NULL : &type_string;
    case TYPE_BOOLEAN: return &type_boolean;
    case TYPE_INT: return &type_int;
    case TYPE_BIGINT: return &type_bigint;
    case TYPE_DOUBLE: return &type_double;
    case TYPE_DECIMAL: return type_decimal(arena, guess->precision, guess->scale);
    case TYPE_DATE: return &type_date;
    case TYPE_TIMESTAMP: return &type_timestamp;
    case TYPE_TIMESTAMP_NTZ: return &type_timestamp_ntz;
    case TYPE_STRUCT: return struct_type(arena, guess, drops_nulls);
    case TYPE_ARRAY: {
        const Type *element = guess_type(arena, guess->element, drops_nulls);
        return element ? type_array(arena, element, true) : NULL;
    }
    default: return &type_string;
    }
}

const Type *guess_schema(Arena *arena, const Guess *guess, bool drops_nulls) {
    const Type *type = guess_type(arena, guess, drops_nulls);
    return type && type->kind == TYPE_STRUCT ? type : type_struct(arena, (FieldList){0});
}

Status guess_add_malformed(Ctx *ctx, Guess *guess, const RecordPolicy *policy, Str record,
                           const char *problem) {
    if (policy->mode == PARSE_FAIL_FAST)
        return raise_malformed_record(ctx, record, problem);
    if (policy->mode == PARSE_PERMISSIVE)
        guess_add(guess_member(ctx->arena, guess, str_of(policy->corrupt_name)), TYPE_STRING);
    return OK;
}
