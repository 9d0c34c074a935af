// The Avro schema of a record, and its fields in a metadata table.
#include "sources/iceberg/record.h"

#include "types/decimal.h"

// Of the value, the element or the map's value.
static const struct {
    const char *avro;
    const Type *type;
} primitives[] = {
    [HOLDS_FLAG] = {"\"boolean\"", &type_boolean}, [HOLDS_INT] = {"\"int\"", &type_int},
    [HOLDS_LONG] = {"\"long\"", &type_bigint},     [HOLDS_TEXT] = {"\"string\"", &type_string},
    [HOLDS_BYTES] = {"\"bytes\"", &type_binary},   [HOLDS_INTS] = {"\"int\"", &type_int},
    [HOLDS_LONGS] = {"\"long\"", &type_bigint},    [HOLDS_COUNTS] = {"\"long\"", &type_bigint},
    [HOLDS_BOUNDS] = {"\"bytes\"", &type_binary},
};

// ---- Avro

static void add_field(Text *fields, int32_t id, const char *name, bool is_optional,
                      const char *type) {
    text_printf(fields, "%s{\"name\":\"%s\",\"field-id\":%d,\"type\":", fields->length ? "," : "",
                name, id);
    if (is_optional)
        text_printf(fields, "[\"null\",%s],\"default\":null}", type);
    else
        text_printf(fields, "%s}", type);
}

static const char *record_of(Text *fields, const char *name) {
    return arena_printf(fields->arena, "{\"type\":\"record\",\"name\":\"%s\",\"fields\":[%s]}",
                        name, text_finish(fields));
}

static int decimal_size(int precision) {
    int size = 1;
    while ((decimal_powers[precision] - 1) >> (8 * size - 1) != 0)
        size++;
    return size;
}

static const char *partition_type(Arena *arena, const IcebergPartitionField *field) {
    const Type *type = field->type;
    switch (type->kind) {
    case TYPE_BIGINT: return "\"long\"";
    case TYPE_BINARY: return "\"bytes\"";
    case TYPE_DATE: return "{\"type\":\"int\",\"logicalType\":\"date\"}";
    case TYPE_TIME: return "{\"type\":\"long\",\"logicalType\":\"time-micros\"}";
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NTZ:
        return arena_printf(
            arena, "{\"type\":\"long\",\"logicalType\":\"timestamp-micros\",\"adjust-to-utc\":%s}",
            type->kind == TYPE_TIMESTAMP ? "true" : "false");
    case TYPE_DECIMAL:
        return arena_printf(arena,
                            "{\"type\":\"fixed\",\"name\":\"decimal_%d\",\"size\":%d,"
                            "\"logicalType\":\"decimal\",\"precision\":%d,\"scale\":%d}",
                            field->id, decimal_size(type->precision), type->precision, type->scale);
    default: return arena_printf(arena, "\"%s\"", type_name(arena, type));
    }
}

// Readers go by the ids, so it only has to be valid.
static const char *avro_name(Arena *arena, const IcebergPartitionField *field) {
    bool is_valid = *field->name && !ascii_is_digit(*field->name);
    for (const char *c = field->name; *c; c++)
        is_valid &= ascii_is_word(*c);
    return is_valid ? field->name : arena_printf(arena, "_field_%d", field->id);
}

static const char *avro_type(Arena *arena, const IcebergMember *member, IcebergForm form,
                             const IcebergSpec *spec) {
    int32_t inner = member->inner_id;
    const char *name = arena_printf(arena, "r%d", inner ? inner : member->id);
    const char *item = member->inner
                           ? iceberg_record_avro_schema(arena, member->inner, name, form, spec)
                       : member->holding <= HOLDS_BOUNDS ? primitives[member->holding].avro
                                                         : NULL;
    Text fields = {arena};
    switch (member->holding) {
    case HOLDS_INTS:
    case HOLDS_LONGS:
    case HOLDS_RECORDS:
        return arena_printf(arena, "{\"type\":\"array\",\"items\":%s,\"element-id\":%d}", item,
                            inner);
    case HOLDS_COUNTS:
    case HOLDS_BOUNDS:
        add_field(&fields, inner, "key", false, "\"int\"");
        add_field(&fields, inner + 1, "value", false, item);
        return arena_printf(arena, "{\"type\":\"array\",\"logicalType\":\"map\",\"items\":%s}",
                            record_of(&fields, arena_printf(arena, "k%d_v%d", inner, inner + 1)));
    case HOLDS_PARTITION:
        FOR_EACH (field, spec->fields)
            add_field(&fields, field->id, avro_name(arena, field), true,
                      partition_type(arena, field));
        return record_of(&fields, name);
    default: return item;
    }
}

const char *iceberg_record_avro_schema(Arena *arena, const IcebergRecord *record, const char *name,
                                       IcebergForm form, const IcebergSpec *spec) {
    Text fields = {arena};
    for (size_t i = 0; i < record->count; i++) {
        const IcebergMember *member = &record->members[i];
        if (member->use[form] != '-')
            add_field(&fields, member->id, member->name, member->use[form] == 'O',
                      avro_type(arena, member, form, spec));
    }
    return record_of(&fields, name);
}

// ---- Spark

static const Type *shown_type(Arena *arena, const IcebergMember *member, const Type *partition) {
    if (member->holding == HOLDS_PARTITION)
        return partition;
    if (member->holding == HOLDS_RECORD)
        return type_struct(arena, iceberg_record_fields(arena, member->inner, partition));
    const Type *item = primitives[member->holding].type;
    return member->holding <= HOLDS_BYTES   ? item
           : member->holding <= HOLDS_LONGS ? type_array(arena, item, false)
                                            : type_map(arena, &type_int, item, false);
}

FieldList iceberg_record_fields(Arena *arena, const IcebergRecord *record, const Type *partition) {
    FieldList fields = {0};
    for (size_t i = 0; i < record->count; i++) {
        const IcebergMember *member = &record->members[i];
        const Type *type =
            member->use[FORM_SHOWN] != '-' ? shown_type(arena, member, partition) : NULL;
        if (type)
            list_push(arena, &fields, (Field){member->name, type, member->use[FORM_SHOWN] == 'O'});
    }
    return fields;
}
