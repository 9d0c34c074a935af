#include "vector/wire.h"

#include "base/thread.h"
#include "encoding/varint.h"
#include "types/collation.h"
#include "types/collator.h"

// ---- Writing

void wire_put(Text *out, uint64_t number) { varint_put(out, number); }

void wire_put_double(Text *out, double number) { wire_put(out, load_64(&number)); }

void wire_put_str(Text *out, Str bytes) {
    wire_put(out, bytes.length);
    text_append(out, bytes);
}

void wire_put_name(Text *out, const char *name) {
    wire_put(out, name != NULL);
    if (name)
        wire_put_str(out, str_of(name));
}

void wire_put_names(Text *out, NameList names) {
    wire_put(out, names.count);
    FOR_EACH (name, names)
        wire_put_name(out, *name);
}

void wire_put_indexes(Text *out, IndexList indexes) {
    wire_put(out, indexes.count);
    FOR_EACH (index, indexes)
        wire_put(out, *index);
}

void wire_put_settings(Text *out, SettingList settings) {
    wire_put(out, settings.count);
    FOR_EACH (setting, settings) {
        wire_put_name(out, setting->key);
        wire_put_name(out, setting->value);
    }
}

void wire_put_fields(Text *out, FieldList fields) {
    wire_put(out, fields.count);
    FOR_EACH (field, fields) {
        wire_put_name(out, field->name);
        wire_put_type(out, field->type);
        wire_put(out, field->nullable);
        wire_put_name(out, field->metadata);
    }
}

void wire_put_type(Text *out, const Type *type) {
    wire_put(out, type ? type->kind + 1 : 0);
    switch (type ? type->kind : TYPE_VOID) {
    case TYPE_DECIMAL:
    case TYPE_TIME:
        wire_put(out, (uint64_t)type->precision);
        wire_put(out, (uint64_t)type->scale);
        break;
    case TYPE_YEAR_MONTH:
    case TYPE_DAY_TIME:
        wire_put(out, type->first_unit);
        wire_put(out, type->last_unit);
        break;
    case TYPE_STRING:
        wire_put(out, type->string_kind);
        wire_put(out, (uint64_t)type->length);
        wire_put_name(out, type->collation);
        break;
    case TYPE_ARRAY:
    case TYPE_MAP:
    case TYPE_STRUCT: wire_put_fields(out, type->fields); break;
    default: break;
    }
}

static void put_values(Text *out, const Vector *vector) {
    size_t count = vector->count;
    wire_put(out, count);
    wire_put_str(out,
                 (Str){(const char *)vector->validity, vector->validity ? (count + 7) / 8 : 0});
    if (vector->type->layout != LAYOUT_STRING)
        wire_put_str(out, (Str){vector->data, count * layout_width(vector->type->layout)});
    for (size_t row = 0; vector->type->layout == LAYOUT_STRING && row < count; row++)
        wire_put_str(out, vector_is_valid(vector, row) ? vector_string(vector, row) : STR(""));
    for (size_t i = 0; i < vector->type->fields.count; i++)
        put_values(out, vector->children[i]);
}

void wire_put_vector(Text *out, const Vector *vector) {
    wire_put_type(out, vector ? vector->type : NULL);
    if (vector) // copying leaves out the children's rows that it does not use
        put_values(out, vector->type->fields.count > 0 ? vector_copy(out->arena, vector)
                                                       : vector_flatten(out->arena, vector));
}

void wire_put_batch(Text *out, const Batch *batch) {
    wire_put(out, batch->count);
    wire_put(out, batch->partition);
    wire_put(out, batch->width);
    for (size_t i = 0; i < batch->width; i++)
        wire_put_vector(out, batch->columns[i]);
}

// ---- Reading

bool wire_require(Wire *wire, bool condition) {
    if (!condition)
        *wire = (Wire){wire->ctx, STR(""), true};
    return !wire->is_damaged;
}

Status wire_check(const Wire *wire) {
    TRY(check_limits(wire->ctx));
    return wire->is_damaged ? raise_error(wire->ctx, E_INTERNAL_ERROR,
                                          "A message between the cluster's processes is damaged.")
                            : OK;
}

uint64_t wire_take(Wire *wire) {
    uint64_t number;
    return wire_require(wire, varint_take_from(&wire->rest, &number)) ? number : 0;
}

size_t wire_take_below(Wire *wire, uint64_t limit) {
    uint64_t number = wire_take(wire);
    return wire_require(wire, number < limit) ? number : 0;
}

double wire_take_double(Wire *wire) {
    double number;
    memcpy(&number, &(uint64_t){wire_take(wire)}, sizeof number);
    return number;
}

Str wire_take_str(Wire *wire) {
    uint64_t length = wire_take(wire);
    if (!wire_require(wire, length <= wire->rest.length))
        return STR("");
    Str bytes = str_slice(wire->rest, 0, length);
    wire->rest = str_from(wire->rest, length);
    return bytes;
}

const char *wire_take_name(Wire *wire) {
    return wire_take_flag(wire) ? str_copy(wire->ctx->arena, wire_take_str(wire)) : NULL;
}

const char *wire_take_text(Wire *wire) {
    const char *name = wire_take_name(wire);
    return wire_require(wire, name) ? name : "";
}

NameList wire_take_names(Wire *wire) {
    NameList names = {0};
    for (size_t count = wire_take_count(wire); count > 0 && !wire->is_damaged; count--)
        list_push(wire->ctx->arena, &names, wire_take_name(wire));
    return names;
}

IndexList wire_take_indexes(Wire *wire, size_t limit) {
    IndexList indexes = {0};
    for (size_t count = wire_take_count(wire); count > 0 && !wire->is_damaged; count--)
        list_push(wire->ctx->arena, &indexes, wire_take_below(wire, limit));
    return indexes;
}

SettingList wire_take_settings(Wire *wire) {
    SettingList settings = {0};
    for (size_t count = wire_take_count(wire); count > 0 && !wire->is_damaged; count--) {
        const char *key = wire_take_text(wire);
        list_push(wire->ctx->arena, &settings, {key, wire_take_name(wire)});
    }
    return settings;
}

FieldList wire_take_fields(Wire *wire) {
    FieldList fields = {0};
    for (size_t count = wire_take_count(wire); count > 0 && wire_require(wire, !stack_is_low());
         count--) {
        Field field = {wire_take_name(wire)};
        field.type = wire_take_type(wire);
        field.nullable = wire_take_flag(wire);
        field.metadata = wire_take_name(wire);
        list_push(wire->ctx->arena, &fields, field);
    }
    return fields;
}

static const Type *take_nested_type(Wire *wire, TypeKind kind) {
    FieldList fields = wire_take_fields(wire);
    wire_require(wire, kind == TYPE_STRUCT || fields.count == (kind == TYPE_MAP ? 2 : 1));
    return NEW(wire->ctx->arena, Type, kind, kind == TYPE_STRUCT ? LAYOUT_STRUCT : LAYOUT_LIST,
               .fields = fields);
}

static const char *take_collation(Wire *wire) {
    const char *name = wire_take_name(wire);
    wire_require(wire, !name || collation_is_indeterminate(name) ||
                           collation_parse(name, &(CollationTraits){0}));
    return name;
}

static const Type *take_type_of_kind(Wire *wire, TypeKind kind) {
    static const Type *const plain[] = {
        &type_void,    &type_boolean,   &type_tinyint,       &type_smallint, &type_int,
        &type_bigint,  &type_float,     &type_double,        &type_binary,   &type_date,
        &type_variant, &type_timestamp, &type_timestamp_ntz, &type_interval};
    Arena *arena = wire->ctx->arena;
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (plain[i]->kind == kind)
            return plain[i];
    if (kind >= TYPE_ARRAY)
        return take_nested_type(wire, kind);
    int first = (int)wire_take_below(wire, DECIMAL_MAX_PRECISION + 1),
        second = (int)wire_take(wire);
    if (kind == TYPE_DECIMAL)
        return wire_require(wire, second <= first && second >= -INT16_MAX)
                   ? type_decimal(arena, first, second)
                   : NULL;
    if (kind == TYPE_TIME)
        return wire_require(wire, first <= type_time.precision) ? type_time_of(arena, first) : NULL;
    if (kind == TYPE_STRING)
        return wire_require(wire, first <= STRING_VARCHAR && second >= 0)
                   ? type_string_of(arena, (StringKind)first, second, take_collation(wire))
                   : NULL;
    return wire_require(wire, first <= second && second <= UNIT_SECOND)
               ? type_interval_of(arena, (IntervalUnit)first, (IntervalUnit)second)
               : NULL;
}

const Type *wire_take_optional_type(Wire *wire) {
    size_t kind = wire_take_below(wire, TYPE_VARIANT + 2);
    const Type *type = kind > 0 ? take_type_of_kind(wire, (TypeKind)(kind - 1)) : NULL;
    return wire->is_damaged ? NULL : type;
}

const Type *wire_take_type(Wire *wire) {
    const Type *type = wire_take_optional_type(wire);
    return wire_require(wire, type) ? type : &type_void;
}

static void *take_data(Wire *wire, const Type *type, size_t count) {
    Arena *arena = wire->ctx->arena;
    if (type->layout != LAYOUT_STRING) {
        Str bytes = wire_take_str(wire);
        wire_require(wire, bytes.length == count * layout_width(type->layout));
        return arena_copy(arena, bytes.data, bytes.length);
    }
    View *views =
        RAW_ARRAY(arena, View, wire_require(wire, count <= wire->rest.length) ? count : 0);
    for (size_t row = 0; row < count && !wire->is_damaged; row++)
        views[row] = view_copy(arena, view_of(wire_take_str(wire)));
    return views;
}

static bool child_suffices(const Vector *vector, const Vector *child) {
    if (vector->type->layout == LAYOUT_STRUCT)
        return child->count >= vector->count;
    for (size_t row = 0; row < vector->count; row++)
        if ((size_t)vector_span(vector, row).start + vector_span(vector, row).length > child->count)
            return false;
    return true;
}

static Vector *take_values(Wire *wire, const Type *type) {
    Arena *arena = wire->ctx->arena;
    size_t count = wire_take_below(wire, INT32_MAX);
    Str validity = wire_take_str(wire);
    Vector *vector = NEW(arena, Vector, type, .count = count, .capacity = count,
                         .data = take_data(wire, type, count),
                         .children = NEW_ARRAY(arena, Vector *, type->fields.count));
    if (validity.length > 0 && wire_require(wire, validity.length == (count + 7) / 8))
        vector->validity =
            memcpy(NEW_ARRAY(arena, uint64_t, bitmap_words(count)), validity.data, validity.length);
    for (size_t i = 0; i < type->fields.count && wire_require(wire, !stack_is_low()); i++) {
        vector->children[i] = take_values(wire, type_child(type, i));
        wire_require(wire, !wire->is_damaged && child_suffices(vector, vector->children[i]));
    }
    return vector;
}

Vector *wire_take_vector(Wire *wire) {
    const Type *type = wire_take_optional_type(wire);
    Vector *vector = type ? take_values(wire, type) : NULL;
    return wire->is_damaged ? NULL : vector;
}

Batch wire_take_batch(Wire *wire) {
    size_t count = wire_take_below(wire, INT32_MAX), partition = wire_take_below(wire, UINT32_MAX);
    Batch batch = batch_new(wire->ctx->arena, wire_take_count(wire), count, NULL);
    batch.partition = (uint32_t)partition;
    for (size_t i = 0; i < batch.width; i++) {
        batch.columns[i] = wire_take_vector(wire);
        wire_require(wire, batch.columns[i] && batch.columns[i]->count >= count);
    }
    return wire->is_damaged ? (Batch){0} : batch;
}
