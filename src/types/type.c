#include "types/type.h"

#include "types/collation.h"

const Type type_void = {TYPE_VOID, LAYOUT_INT8};
const Type type_boolean = {TYPE_BOOLEAN, LAYOUT_INT8};
const Type type_tinyint = {TYPE_TINYINT, LAYOUT_INT8};
const Type type_smallint = {TYPE_SMALLINT, LAYOUT_INT16};
const Type type_int = {TYPE_INT, LAYOUT_INT32};
const Type type_bigint = {TYPE_BIGINT, LAYOUT_INT64};
const Type type_float = {TYPE_FLOAT, LAYOUT_FLOAT};
const Type type_double = {TYPE_DOUBLE, LAYOUT_DOUBLE};
const Type type_string = {TYPE_STRING, LAYOUT_STRING};
const Type type_binary = {TYPE_BINARY, LAYOUT_STRING};
const Type type_date = {TYPE_DATE, LAYOUT_INT32};
const Type type_time = {TYPE_TIME, LAYOUT_INT64, .precision = 6};
const Type type_timestamp = {TYPE_TIMESTAMP, LAYOUT_INT64};
const Type type_timestamp_ntz = {TYPE_TIMESTAMP_NTZ, LAYOUT_INT64};
const Type type_year_month = {TYPE_YEAR_MONTH, LAYOUT_INT32, .first_unit = UNIT_YEAR,
                              .last_unit = UNIT_MONTH};
const Type type_day_time = {TYPE_DAY_TIME, LAYOUT_INT64, .first_unit = UNIT_DAY,
                            .last_unit = UNIT_SECOND};
const Type type_interval = {TYPE_INTERVAL, LAYOUT_INTERVAL};

static const Field variant_fields[] = {{"value", &type_binary}, {"metadata", &type_binary}};
const Type type_variant = {TYPE_VARIANT, LAYOUT_STRUCT, .fields = {(Field *)variant_fields, 2}};

const Type *type_decimal(Arena *arena, int precision, int scale) {
    Layout layout = precision <= DECIMAL_64_PRECISION ? LAYOUT_INT64 : LAYOUT_INT128;
    return NEW(arena, Type, TYPE_DECIMAL, layout, .precision = precision, .scale = scale);
}

const Type *type_time_of(Arena *arena, int precision) {
    return NEW(arena, Type, TYPE_TIME, LAYOUT_INT64, .precision = precision);
}

const Type *type_interval_of(Arena *arena, IntervalUnit first, IntervalUnit last) {
    const Type *plain = first <= UNIT_MONTH ? &type_year_month : &type_day_time;
    return NEW(arena, Type, plain->kind, plain->layout, .first_unit = first, .last_unit = last);
}

const Type *type_string_of(Arena *arena, StringKind kind, int length, const char *collation) {
    if (kind == STRING_PLAIN && !collation)
        return &type_string;
    return NEW(arena, Type, TYPE_STRING, LAYOUT_STRING, .string_kind = kind,
               .length = kind == STRING_PLAIN ? 0 : length, .collation = collation);
}

const Type *type_array(Arena *arena, const Type *element, bool contains_null) {
    FieldList fields = LIST_OF(arena, FieldList, {"element", element, contains_null});
    return NEW(arena, Type, TYPE_ARRAY, LAYOUT_LIST, .fields = fields);
}

const Type *type_map(Arena *arena, const Type *key, const Type *value, bool value_contains_null) {
    FieldList fields =
        LIST_OF(arena, FieldList, {"key", key, false}, {"value", value, value_contains_null});
    return NEW(arena, Type, TYPE_MAP, LAYOUT_LIST, .fields = fields);
}

const Type *type_struct(Arena *arena, FieldList fields) {
    fields.capacity = 0; // whoever pushes to a copy of the list gets items of their own
    return NEW(arena, Type, TYPE_STRUCT, LAYOUT_STRUCT, .fields = fields);
}

static Type *copy_node(Arena *arena, const Type *type) {
    Type *copy = arena_copy(arena, type, sizeof *type);
    copy->fields = list_clone(arena, type->fields);
    return copy;
}

const Type *type_copy(Arena *arena, const Type *type) {
    Type *copy = copy_node(arena, type);
    copy->collation = name_copy(arena, type->collation);
    FOR_EACH (field, copy->fields)
        *field = (Field){name_copy(arena, field->name), type_copy(arena, field->type),
                         field->nullable, name_copy(arena, field->metadata)};
    return copy;
}

const Type *type_as_nullable(Arena *arena, const Type *type) {
    if (!type_is_nested(type))
        return type;
    Type *copy = copy_node(arena, type);
    FOR_EACH (field, copy->fields) {
        field->type = type_as_nullable(arena, field->type);
        field->nullable = type->kind != TYPE_MAP || field != copy->fields.items;
    }
    return copy;
}

static bool same_collation(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool types_match(const Type *a, const Type *b, bool strict) {
    if (a == b)
        return true;
    if (a->kind != b->kind || a->precision != b->precision || a->scale != b->scale ||
        a->first_unit != b->first_unit || a->last_unit != b->last_unit ||
        a->string_kind != b->string_kind || a->length != b->length ||
        !same_collation(a->collation, b->collation) || a->fields.count != b->fields.count)
        return false;
    for (size_t i = 0; i < a->fields.count; i++) {
        const Field *x = &a->fields.items[i], *y = &b->fields.items[i];
        bool alike = strict ? strcmp(x->name, y->name) == 0 && x->nullable == y->nullable
                            : name_equal_ignoring_case(x->name, y->name);
        if (!alike || !types_match(x->type, y->type, strict))
            return false;
    }
    return true;
}

bool type_equal(const Type *a, const Type *b) { return types_match(a, b, true); }
bool type_same(const Type *a, const Type *b) { return types_match(a, b, false); }

bool type_contains(const Type *type, TypeKind kind) {
    if (type_is_nested(type))
        FOR_EACH (field, type->fields)
            if (type_contains(field->type, kind))
                return true;
    return type->kind == kind;
}

bool type_has_collation(const Type *type) {
    FOR_EACH (field, type->fields)
        if (type_has_collation(field->type))
            return true;
    return type->collation != NULL;
}

bool type_is_orderable(const Type *type) {
    return !type_contains(type, TYPE_MAP) && !type_contains(type, TYPE_VARIANT) &&
           !type_contains(type, TYPE_INTERVAL) && !type_has_indeterminate_collation(type);
}
