#include "sources/iceberg/record.h"

#include "formats/avro/schema.h"
#include "types/datetime/calendar.h"

typedef LIST(char) AnyList;

// ---- Reading

typedef struct {
    Arena *arena;
    const IcebergSpec *spec;
} Reader;

static const Vector *column_of_id(const Vector *rows, int32_t id) {
    FOR_EACH (field, rows->type->fields)
        if (avro_field_id(field) == id)
            return rows->children[field - rows->type->fields.items];
    return NULL;
}

static bool is_list_of(const Vector *column, TypeKind kind) {
    return column->type->kind == TYPE_ARRAY && column->children[0]->type->kind == kind;
}

// Avro has a map from integers as an array of pairs.
static Vector *const *pairs_of(const Vector *column) {
    if (column->type->kind == TYPE_MAP)
        return column->children;
    return is_list_of(column, TYPE_STRUCT) && column->children[0]->type->fields.count == 2
               ? column->children[0]->children
               : NULL;
}

static bool suits(const IcebergMember *member, const Vector *column) {
    Vector *const *pairs = pairs_of(column);
    switch (member->holding) {
    case HOLDS_FLAG: return column->type->kind == TYPE_BOOLEAN;
    case HOLDS_INT:
    case HOLDS_LONG: return type_is_integral(column->type);
    case HOLDS_TEXT:
    case HOLDS_BYTES: return column->type->layout == LAYOUT_STRING;
    case HOLDS_INTS:
    case HOLDS_LONGS: return is_list_of(column, TYPE_INT) || is_list_of(column, TYPE_BIGINT);
    case HOLDS_COUNTS:
    case HOLDS_BOUNDS:
        return pairs && pairs[0]->type->kind == TYPE_INT &&
               pairs[1]->type->kind ==
                   (member->holding == HOLDS_COUNTS ? TYPE_BIGINT : TYPE_BINARY);
    case HOLDS_RECORDS: return is_list_of(column, TYPE_STRUCT);
    default: return column->type->kind == TYPE_STRUCT;
    }
}

static bool is_convertible(const Type *from, const Type *to) {
    if (from->layout <= LAYOUT_INT128)
        return to->layout <= LAYOUT_INT128;
    return type_is_floating(from) ? type_is_floating(to)
                                  : from->layout == LAYOUT_STRING && to->layout == LAYOUT_STRING;
}

// Its column may have been widened since.
static const Vector *partition_value(Arena *arena, const IcebergPartitionField *field,
                                     const Vector *column, size_t row) {
    const Type *type = field->type ? field->type : column->type;
    type = type->kind == TYPE_DECIMAL ? type_copy(arena, type) : type; // to outlast the metadata
    if (!vector_is_valid(column, row))
        return literal_null(arena, type);
    if (!is_convertible(column->type, type))
        return NULL;
    if (type->layout == LAYOUT_STRING)
        return literal_string(arena, type, vector_string(column, row));
    if (type_is_floating(type))
        return literal_double(arena, type, vector_double(column, row));
    int128_t value = vector_integer(column, row);
    if (type->kind == TYPE_TIME)
        value = (int64_t)value * (int128_t)NANOS_PER_MICRO;
    else if (column->type->kind == TYPE_DATE && type_is_timestamp(type))
        value *= MICROS_PER_DAY;
    return literal_integer(arena, type, value);
}

static bool read_partition(Reader reader, const Vector *column, size_t row, VectorList *out) {
    IcebergPartitionFieldList fields = reader.spec->fields;
    if (fields.count != column->type->fields.count)
        return false;
    *out = (VectorList){NEW_ARRAY(reader.arena, const Vector *, fields.count), fields.count};
    for (size_t i = 0; i < fields.count; i++) // early writers numbered these fields anew
        if (!(out->items[i] =
                  partition_value(reader.arena, &fields.items[i], column->children[i], row)))
            return false;
    return true;
}

static void read_value(Reader reader, const IcebergMember *member, const Vector *column, size_t row,
                       void *to) {
    if (member->holding <= HOLDS_LONG) {
        *(int64_t *)to = (int64_t)vector_integer(column, row);
    } else if (member->holding == HOLDS_TEXT) {
        *(const char **)to = str_copy(reader.arena, vector_string(column, row));
    } else if (member->holding == HOLDS_BYTES) {
        *(Str *)to = vector_string(column, row);
    } else if (member->holding <= HOLDS_LONGS) {
        *(IcebergItems *)to = (IcebergItems){NULL, column->children[0], vector_span(column, row)};
    } else {
        Vector *const *pairs = pairs_of(column);
        *(IcebergItems *)to = (IcebergItems){pairs[0], pairs[1], vector_span(column, row)};
    }
}

static bool read_member(Reader reader, const IcebergMember *member, const Vector *rows, size_t size,
                        char *objects) {
    const Vector *column = column_of_id(rows, member->id);
    bool is_needed = member->use[FORM_FIRST] == 'R' && member->use[FORM_SECOND] == 'R';
    if (column ? !suits(member, column) : is_needed)
        return false;
    if (column && member->holding == HOLDS_RECORD)
        return iceberg_records_read(reader.arena, member->inner, reader.spec, column, objects);
    char *items = NULL;
    if (column && member->holding == HOLDS_RECORDS) {
        items = arena_zeroed(reader.arena, column->children[0]->count * member->inner->size);
        if (!iceberg_records_read(reader.arena, member->inner, NULL, column->children[0], items))
            return false;
    }
    for (size_t row = 0; row < rows->count; row++) {
        void *to = objects + row * size + member->offset;
        if (!column || !vector_is_valid(column, row)) {
            if (is_needed)
                return false;
            if (member->holding <= HOLDS_LONG)
                *(int64_t *)to = ABSENT;
        } else if (member->holding == HOLDS_PARTITION) {
            if (!read_partition(reader, column, row, to))
                return false;
        } else if (items) {
            Span span = vector_span(column, row);
            *(AnyList *)to = (AnyList){items + span.start * member->inner->size, span.length};
        } else {
            read_value(reader, member, column, row, to);
        }
    }
    return true;
}

bool iceberg_records_read(Arena *arena, const IcebergRecord *record, const IcebergSpec *spec,
                          const Vector *rows, void *out) {
    for (size_t i = 0; i < record->count; i++)
        if (!read_member((Reader){arena, spec}, &record->members[i], rows, record->size, out))
            return false;
    return true;
}

// ---- Writing

void iceberg_append_literal(Arena *arena, Vector *column, const Vector *literal) {
    if (!literal || !vector_is_valid(literal, 0))
        vector_append_null(arena, column);
    else if (column->type->layout == LAYOUT_STRING)
        vector_append_string(arena, column, vector_string(literal, 0));
    else if (type_is_floating(column->type))
        vector_append_double(arena, column, vector_double(literal, 0));
    else if (literal->type->kind == TYPE_TIME && column->type->kind != TYPE_TIME)
        vector_append_integer(arena, column, vector_integer(literal, 0) / NANOS_PER_MICRO);
    else
        vector_append_integer(arena, column, vector_integer(literal, 0));
}

static void append_items(Arena *arena, IcebergItems items, Vector *column) {
    Vector *const *pairs = pairs_of(column);
    Span span = {(uint32_t)column->children[0]->count, items.span.length};
    if (pairs) {
        vector_append_range(arena, pairs[0], items.keys, items.span.start, span.length);
        vector_append_range(arena, pairs[1], items.values, items.span.start, span.length);
        if (column->type->kind == TYPE_ARRAY)
            vector_grow(arena, column->children[0], span.length);
    }
    for (size_t i = 0; !pairs && i < span.length; i++)
        vector_append_integer(arena, column->children[0],
                              vector_integer(items.values, items.span.start + i));
    vector_append_span(arena, column, span);
}

static bool is_absent(const IcebergMember *member, const void *from) {
    switch (member->holding) {
    case HOLDS_FLAG:
    case HOLDS_INT:
    case HOLDS_LONG: return *(const int64_t *)from == ABSENT;
    case HOLDS_TEXT: return !*(const char *const *)from;
    case HOLDS_BYTES: return !((const Str *)from)->data;
    default: return member->holding <= HOLDS_BOUNDS && !((const IcebergItems *)from)->values;
    }
}

static void append_member(Arena *arena, const IcebergMember *member, const void *from,
                          Vector *column) {
    if (is_absent(member, from)) {
        vector_append_null(arena, column);
    } else if (member->holding <= HOLDS_LONG) {
        vector_append_integer(arena, column, *(const int64_t *)from);
    } else if (member->holding == HOLDS_TEXT) {
        vector_append_string(arena, column, str_of(*(const char *const *)from));
    } else if (member->holding == HOLDS_BYTES) {
        vector_append_string(arena, column, *(const Str *)from);
    } else if (member->holding <= HOLDS_BOUNDS) {
        append_items(arena, *(const IcebergItems *)from, column);
    } else if (member->holding == HOLDS_PARTITION) {
        const VectorList *values = from;
        for (size_t i = 0; i < values->count; i++)
            iceberg_append_literal(arena, column->children[i], values->items[i]);
        vector_grow(arena, column, 1);
    } else if (member->holding == HOLDS_RECORD) {
        iceberg_record_append(arena, member->inner, from, column);
    } else {
        const AnyList *list = from;
        Span span = {(uint32_t)column->children[0]->count, (uint32_t)list->count};
        for (size_t i = 0; i < list->count; i++)
            iceberg_record_append(arena, member->inner, list->items + i * member->inner->size,
                                  column->children[0]);
        vector_append_span(arena, column, span);
    }
}

void iceberg_record_append(Arena *arena, const IcebergRecord *record, const void *object,
                           Vector *rows) {
    FieldList fields = rows->type->fields;
    size_t next = 0; // the fields are in the members' order
    for (size_t i = 0; i < record->count && next < fields.count; i++) {
        const IcebergMember *member = &record->members[i];
        if (strcmp(member->name, fields.items[next].name) == 0)
            append_member(arena, member, (const char *)object + member->offset,
                          rows->children[next++]);
    }
    vector_grow(arena, rows, 1);
}
