#include "vector/arrow/schema.h"

typedef struct {
    Ctx *ctx;
    bool converts;
    size_t fields_left; // tables may be shared, so a small schema could describe a huge tree
} Reader;

Status raise_damaged_arrow(Ctx *ctx, const char *problem) {
    return raise_as(ctx, EXCEPTION_ILLEGAL_ARGUMENT, E_UNNAMED, "The Arrow data is damaged: %s.",
                    problem);
}

// ---- Types that are stored as Spark's are

static const Type *integer_type(FlatTable parameters) {
    if (!flat_integer(parameters, 1, 1, false))
        return NULL;
    switch (flat_integer(parameters, 0, 4, 0)) {
    case 8: return &type_tinyint;
    case 16: return &type_smallint;
    case 32: return &type_int;
    case 64: return &type_bigint;
    default: return NULL;
    }
}

static const Type *decimal_type(Arena *arena, FlatTable parameters) {
    int64_t precision = flat_integer(parameters, 0, 4, 0),
            scale = flat_integer(parameters, 1, 4, 0);
    bool fits = precision >= 1 && precision <= DECIMAL_MAX_PRECISION && scale >= 0 &&
                scale <= precision && flat_integer(parameters, 2, 4, 128) == 128;
    return fits ? type_decimal(arena, (int)precision, (int)scale) : NULL;
}

static bool has_unit(FlatTable parameters, int unit, int if_absent) {
    return flat_integer(parameters, 0, 2, if_absent) == unit;
}

static const Type *timestamp_type(FlatTable parameters) {
    return flat_string(parameters, ARROW_TIMESTAMP_ZONE).length > 0 ? &type_timestamp
                                                                    : &type_timestamp_ntz;
}

// NULL for those that Spark has no type for.
static const Type *scalar_type(Arena *arena, ArrowKind kind, FlatTable parameters) {
    switch (kind) {
    case ARROW_NULL: return &type_void;
    case ARROW_BOOL: return &type_boolean;
    case ARROW_INT: return integer_type(parameters);
    case ARROW_DECIMAL: return decimal_type(arena, parameters);
    case ARROW_UTF8:
    case ARROW_LARGE_UTF8: return &type_string;
    case ARROW_BINARY:
    case ARROW_LARGE_BINARY: return &type_binary;
    case ARROW_FLOAT:
        if (has_unit(parameters, ARROW_SINGLE, 0))
            return &type_float;
        return has_unit(parameters, ARROW_DOUBLE, 0) ? &type_double : NULL;
    case ARROW_DATE:
        return has_unit(parameters, ARROW_DAYS, ARROW_MILLISECONDS) ? &type_date : NULL;
    case ARROW_TIME: return has_unit(parameters, ARROW_NANOSECONDS, 0) ? &type_time : NULL;
    case ARROW_DURATION: return has_unit(parameters, ARROW_MICROSECONDS, 0) ? &type_day_time : NULL;
    case ARROW_TIMESTAMP:
        return has_unit(parameters, ARROW_MICROSECONDS, 0) ? timestamp_type(parameters) : NULL;
    case ARROW_INTERVAL:
        if (has_unit(parameters, ARROW_YEAR_MONTH, ARROW_YEAR_MONTH))
            return &type_year_month;
        return has_unit(parameters, ARROW_MONTH_DAY_NANO, 0) ? &type_interval : NULL;
    default: return NULL;
    }
}

// ---- Types that are converted

// The size is zero if it is not one that Arrow has.
static ArrowIntegers integers_of(FlatTable parameters) {
    int64_t bits = flat_integer(parameters, 0, 4, 0);
    bool is_known = bits == 8 || bits == 16 || bits == 32 || bits == 64;
    return (ArrowIntegers){is_known ? (size_t)bits / 8 : 0, !flat_integer(parameters, 1, 1, false),
                           1, 1};
}

// Each unit is a thousandth of the one before.
static ArrowIntegers rescaling(FlatTable parameters, int if_absent, int wanted) {
    static const int64_t powers[] = {1, 1000, 1000000, 1000000000};
    int64_t unit = flat_integer(parameters, 0, 2, if_absent);
    if (unit < 0 || unit > ARROW_NANOSECONDS)
        return (ArrowIntegers){0};
    return (ArrowIntegers){8, false, powers[MAX(wanted - unit, 0)], powers[MAX(unit - wanted, 0)]};
}

static const Type *rescaled_type(Arena *arena, FlatTable parameters, ArrowColumn *column) {
    enum { MILLISECONDS_IN_DAY = 86400000 };
    ArrowIntegers *stored = &column->integers;
    switch (column->kind) {
    case ARROW_INT:
        *stored = integers_of(parameters);
        return stored->size == 1   ? &type_smallint
               : stored->size == 2 ? &type_int
               : stored->size == 4 ? &type_bigint
                                   : type_decimal(arena, 20, 0);
    case ARROW_DATE: *stored = (ArrowIntegers){8, false, 1, MILLISECONDS_IN_DAY}; return &type_date;
    case ARROW_TIME:
        *stored = rescaling(parameters, ARROW_MILLISECONDS, ARROW_NANOSECONDS);
        stored->size /= stored->multiplier > 1000 ? 2 : 1;
        return &type_time;
    case ARROW_DURATION:
        *stored = rescaling(parameters, ARROW_MILLISECONDS, ARROW_MICROSECONDS);
        return &type_day_time;
    case ARROW_TIMESTAMP:
        *stored = rescaling(parameters, 0, ARROW_MICROSECONDS);
        return timestamp_type(parameters);
    default: return NULL;
    }
}

static const Type *converted_type(Arena *arena, FlatTable parameters, ArrowColumn *column) {
    int64_t size;
    switch (column->kind) {
    case ARROW_UTF8_VIEW: return column->child_count == 0 ? &type_string : NULL;
    case ARROW_BINARY_VIEW: return column->child_count == 0 ? &type_binary : NULL;
    case ARROW_FIXED_BINARY:
    case ARROW_FIXED_LIST:
        size = flat_integer(parameters, 0, 4, 0);
        column->offset_size = 0;
        column->fixed_size = (size_t)size;
        if (size < 0 || column->child_count != (column->kind == ARROW_FIXED_LIST))
            return NULL;
        return column->kind == ARROW_FIXED_BINARY ? &type_binary
                                                  : type_array(arena, column->children->field.type,
                                                               column->children->field.nullable);
    default: return NULL;
    }
}

static const Type *convertible_type(Arena *arena, FlatTable parameters, ArrowColumn *column) {
    const Type *type = rescaled_type(arena, parameters, column);
    if (type)
        return column->integers.size > 0 && column->child_count == 0 ? type : NULL;
    return converted_type(arena, parameters, column);
}

// ---- Fields

static const Type *struct_of_children(Arena *arena, const ArrowColumn *column) {
    FieldList fields = {0};
    for (size_t i = 0; i < column->child_count; i++)
        list_push(arena, &fields, column->children[i].field);
    return type_struct(arena, fields);
}

static bool is_variant(const ArrowColumn *column, FlatVector children) {
    if (children.count != 2)
        return false;
    for (size_t i = 0; i < 2; i++)
        if (column->children[i].field.type->kind != TYPE_BINARY ||
            strcmp(column->children[i].field.name, i == 0 ? "value" : "metadata") != 0)
            return false;
    FlatVector pairs =
        flat_vector(flat_vector_table(children, 1), ARROW_FIELD_METADATA, FLAT_LINK_SIZE);
    for (size_t i = 0; i < pairs.count; i++)
        if (str_equal(flat_string(flat_vector_table(pairs, i), ARROW_PAIR_KEY), STR("variant")))
            return true;
    return false;
}

static const Type *nested_type(Arena *arena, ArrowKind kind, const ArrowColumn *column,
                               FlatVector children) {
    if (kind == ARROW_STRUCT)
        return is_variant(column, children) ? &type_variant : struct_of_children(arena, column);
    if (children.count != 1)
        return NULL;
    Field child = column->children[0].field;
    if (kind == ARROW_LIST || kind == ARROW_LARGE_LIST)
        return type_array(arena, child.type, child.nullable);
    if (kind != ARROW_MAP || child.type->kind != TYPE_STRUCT || child.type->fields.count != 2)
        return NULL;
    const Field *entry = child.type->fields.items;
    return type_map(arena, entry[0].type, entry[1].type, entry[1].nullable);
}

static Status read_fields(Reader *reader, FlatVector fields, ArrowColumn *parent);

static bool read_dictionary_use(FlatTable encoding, ArrowColumn *column) {
    FlatTable codes = flat_table(encoding, ARROW_ENCODING_CODES);
    column->dictionary_id = flat_integer(encoding, ARROW_ENCODING_ID, 8, 0);
    column->codes = codes.position > 0 ? integers_of(codes) : (ArrowIntegers){4, false, 1, 1};
    return column->codes.size > 0;
}

static Status read_field(Reader *reader, FlatTable field, ArrowColumn *column) {
    Arena *arena = reader->ctx->arena;
    FlatVector children = flat_vector(field, ARROW_FIELD_CHILDREN, FLAT_LINK_SIZE);
    FlatTable parameters = flat_table(field, ARROW_FIELD_TYPE);
    FlatTable encoding = flat_table(field, ARROW_FIELD_DICTIONARY);
    TRY(read_fields(reader, children, column));
    ArrowKind kind = column->kind = (uint8_t)flat_integer(field, ARROW_FIELD_KIND, 1, 0);
    column->offset_size = kind >= ARROW_LARGE_BINARY ? 8 : 4;
    const Type *type = children.count > 0 || kind == ARROW_STRUCT
                           ? nested_type(arena, kind, column, children)
                           : scalar_type(arena, kind, parameters);
    column->field = (Field){str_copy(arena, flat_string(field, ARROW_FIELD_NAME)), type,
                            flat_integer(field, ARROW_FIELD_NULLABLE, 1, false)};
    if (!type && reader->converts)
        column->field.type = convertible_type(arena, parameters, column);
    bool is_readable =
        encoding.position == 0 || (reader->converts && read_dictionary_use(encoding, column));
    if (field.buffer->is_damaged)
        return raise_damaged_arrow(reader->ctx, "its schema points outside itself");
    if (!column->field.type || !is_readable)
        return raise_error(reader->ctx, E_UNSUPPORTED_ARROWTYPE,
                           "The field `%s` has an Arrow type that no Spark type matches.",
                           column->field.name);
    return OK;
}

static Status read_fields(Reader *reader, FlatVector fields, ArrowColumn *parent) {
    Ctx *ctx = reader->ctx;
    TRY(check_limits(ctx));
    if (fields.count > reader->fields_left)
        return raise_damaged_arrow(ctx, "its schema has more fields than bytes");
    reader->fields_left -= fields.count;
    parent->children = NEW_ARRAY(ctx->arena, ArrowColumn, fields.count);
    parent->child_count = fields.count;
    for (size_t i = 0; i < fields.count; i++)
        TRY(read_field(reader, flat_vector_table(fields, i), &parent->children[i]));
    return OK;
}

Status arrow_schema_read(Ctx *ctx, FlatTable schema, bool converts, ArrowColumn *root) {
    Reader reader = {ctx, converts, schema.buffer->bytes.length / FLAT_LINK_SIZE};
    *root = (ArrowColumn){0};
    if (flat_integer(schema, ARROW_SCHEMA_ENDIANNESS, 2, 0) != 0)
        return raise_not_built(ctx, "Big-endian Arrow data");
    TRY(read_fields(&reader, flat_vector(schema, ARROW_SCHEMA_FIELDS, FLAT_LINK_SIZE), root));
    if (schema.buffer->is_damaged || schema.position == 0)
        return raise_damaged_arrow(ctx, "its schema points outside itself");
    root->field.type = struct_of_children(ctx->arena, root);
    return OK;
}

FieldList arrow_child_fields(Arena *arena, const Type *type) {
    const Field *fields = type->fields.items;
    switch (type->kind) {
    case TYPE_ARRAY:
        return LIST_OF(arena, FieldList, {"element", fields[0].type, fields[0].nullable});
    case TYPE_MAP: {
        FieldList entry = LIST_OF(arena, FieldList, {"key", fields[0].type},
                                  {"value", fields[1].type, fields[1].nullable});
        return LIST_OF(arena, FieldList, {"entries", type_struct(arena, entry)});
    }
    case TYPE_VARIANT:
        return LIST_OF(arena, FieldList, {"value", &type_binary}, {"metadata", &type_binary});
    default: return type->fields;
    }
}
