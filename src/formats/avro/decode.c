#include "formats/avro/decoder.h"
#include "formats/columns.h"
#include "types/datetime/julian.h"
#include "types/decimal.h"

enum { ITEMS_BETWEEN_CHECKS = 4096, MOST_KEYS_COMPARED = 16 };

#define READ(what)                                                                                 \
    Status avro_read_##what(UNUSED const AvroDecoder *step, UNUSED AvroInput *input,               \
                            UNUSED Vector *column, UNUSED size_t row)
#define SET(Value, value) (COLUMN_SET(Value, column, row, value), OK)

// ---- Passing over

static Status skip(AvroInput *input, const AvroSchema *schema);

static Status skip_items(AvroInput *input, const AvroSchema *schema) {
    const AvroSchema *item = schema->fields.items[0].schema;
    bool has_keys = schema->kind == AVRO_MAP;
    for (int64_t count = 1; count > 0;) {
        TRY(avro_take_count(input, &count));
        for (int64_t i = 0; i < count && (has_keys || !item->takes_no_bytes); i++) {
            if (has_keys)
                TRY(avro_take_bytes(input, &(Str){0}));
            TRY(skip(input, item));
        }
    }
    return OK;
}

static Status skip(AvroInput *input, const AvroSchema *schema) {
    Str bytes;
    size_t branch;
    switch (schema->kind) {
    case AVRO_NULL: return OK;
    case AVRO_BOOLEAN: return avro_take_fixed(input, 1, &bytes);
    case AVRO_FLOAT: return avro_take_fixed(input, sizeof(float), &bytes);
    case AVRO_DOUBLE: return avro_take_fixed(input, sizeof(double), &bytes);
    case AVRO_FIXED: return avro_take_fixed(input, schema->size, &bytes);
    case AVRO_BYTES:
    case AVRO_STRING: return avro_take_bytes(input, &bytes);
    case AVRO_ARRAY:
    case AVRO_MAP: return skip_items(input, schema);
    case AVRO_UNION:
        TRY(avro_take_index(input, schema->fields.count, &branch));
        return skip(input, schema->fields.items[branch].schema);
    case AVRO_RECORD:
        TRY(check_limits(input->ctx));
        for (size_t i = 0; i < schema->fields.count && !schema->takes_no_bytes; i++)
            TRY(skip(input, schema->fields.items[i].schema));
        return OK;
    default: return avro_take_long(input, &(int64_t){0});
    }
}

READ(skipping) { return skip(input, step->written); }
READ(nothing) { return OK; }
READ(failure) { return raise_avro(input->ctx, "%.*s", STR_ARGUMENTS(step->text)); }

READ(default) {
    AvroInput own = avro_input(input->ctx, input->arena, step->text);
    return avro_decode(step->parts.items, &own, column, row);
}

// ---- Numbers

static Status raise_out_of_range(const AvroDecoder *step, AvroInput *input, const Vector *column) {
    return raise_avro(input->ctx, "A value of `%s` is out of range for %s.", step->name,
                      type_sql(input->arena, column->type));
}

READ(boolean) {
    Str bytes;
    TRY(avro_take_fixed(input, 1, &bytes));
    return SET(int8_t, bytes.data[0] == 1);
}

READ(small) {
    int64_t value, most = column->type->kind == TYPE_TINYINT ? INT8_MAX : INT16_MAX;
    TRY(avro_take_long(input, &value));
    if (value > most || value < -most - 1)
        return raise_out_of_range(step, input, column);
    return most == INT8_MAX ? SET(int8_t, (int8_t)value) : SET(int16_t, (int16_t)value);
}

READ(int) {
    int64_t value;
    TRY(avro_take_long(input, &value));
    return likely(value == (int32_t)value) ? SET(int32_t, (int32_t)value)
                                           : raise_out_of_range(step, input, column);
}

READ(long) {
    column_set_valid(column, row);
    return avro_take_long(input, (int64_t *)column->data + row);
}

READ(float) {
    Str bytes;
    TRY(avro_take_fixed(input, sizeof(float), &bytes));
    return SET(uint32_t, load_32(bytes.data));
}

READ(double) {
    Str bytes;
    TRY(avro_take_fixed(input, sizeof(double), &bytes));
    return SET(uint64_t, load_64(bytes.data));
}

// An int, a long or a float, as a floating-point type that it was not written as.
READ(widened) {
    double value;
    if (step->written->kind == AVRO_FLOAT) {
        Str bytes;
        float single;
        TRY(avro_take_fixed(input, sizeof single, &bytes));
        memcpy(&single, bytes.data, sizeof single);
        value = single;
    } else {
        int64_t whole;
        TRY(avro_take_long(input, &whole));
        value = step->wanted->kind == AVRO_FLOAT ? (float)whole : (double)whole;
    }
    return column->type->kind == TYPE_FLOAT ? SET(float, (float)value) : SET(double, value);
}

static Status take_unscaled(const AvroDecoder *step, AvroInput *input, int128_t *out, bool *fits) {
    *fits = true;
    if (step->wanted->kind == AVRO_LONG) {
        int64_t value;
        TRY(avro_take_long(input, &value));
        *out = value;
        return OK;
    }
    Str bytes;
    TRY(step->written->kind == AVRO_FIXED ? avro_take_fixed(input, step->written->size, &bytes)
                                          : avro_take_bytes(input, &bytes));
    if (bytes.length == 0)
        return raise_bad_avro(input, "has a decimal of no bytes");
    *out = (int128_t)(int8_t)bytes.data[0];
    for (size_t i = 1; i < bytes.length; i++) {
        *fits &= *out >> 119 == *out >> 127;
        *out = (int128_t)((uint128_t)*out << 8 | (uint8_t)bytes.data[i]);
    }
    return OK;
}

READ(decimal) {
    const Type *type = column->type;
    int128_t value;
    bool fits;
    TRY(take_unscaled(step, input, &value, &fits));
    if (!fits || !decimal_fits(value, step->wanted->precision))
        return raise_out_of_range(step, input, column);
    if (unlikely(step->wanted->scale != type->scale || step->wanted->precision > type->precision) &&
        !(decimal_rescale(value, step->wanted->scale, type->scale, ROUND_HALF_UP, &value) &&
          decimal_fits(value, type->precision)))
        return OK; // NULL, as in Spark
    return type->layout == LAYOUT_INT64 ? SET(int64_t, (int64_t)value) : SET(int128_t, value);
}

// ---- Dates and times

static Status rebase(const AvroDecoder *step, AvroInput *input, const Type *type, void *value) {
    return calendar_read(input->ctx, step->calendar, step->name,
                         &(Vector){.type = type, .count = 1, .data = value});
}

// As a date, or as a timestamp without a zone.
READ(date) {
    int64_t value;
    TRY(avro_take_long(input, &value));
    int32_t days = (int32_t)value;
    if (unlikely(days != value))
        return raise_out_of_range(step, input, column);
    if (unlikely(days < FIRST_GREGORIAN_DAY))
        TRY(rebase(step, input, &type_date, &days));
    if (column->type->kind == TYPE_DATE)
        return SET(int32_t, days);
    return __builtin_mul_overflow((int64_t)days, MICROS_PER_DAY, &value)
               ? raise_out_of_range(step, input, column)
               : SET(int64_t, value);
}

READ(timestamp) {
    int64_t value;
    TRY(avro_take_long(input, &value));
    if (unlikely(__builtin_mul_overflow(value, step->unit, &value)))
        return raise_out_of_range(step, input, column);
    if (unlikely(value < FIRST_MICRO_OF_1900))
        TRY(rebase(step, input, column->type, &value));
    return SET(int64_t, value);
}

// How Spark wrote dates before Avro had them.
READ(day_of_millis) {
    int64_t millis;
    TRY(avro_take_long(input, &millis));
    return SET(int32_t, (int32_t)(millis / (MICROS_PER_DAY / MICROS_PER_MILLI)));
}

// ---- Strings

READ(string) {
    Str bytes;
    TRY(avro_take_bytes(input, &bytes));
    return SET(View, view_of(bytes));
}

READ(fixed) {
    Str bytes;
    TRY(avro_take_fixed(input, step->written->size, &bytes));
    return SET(View, view_of(bytes));
}

READ(symbol) {
    size_t index;
    TRY(avro_take_index(input, step->written->symbols.count, &index));
    if (unlikely(!step->symbols[index].data))
        return raise_avro(input->ctx, "The Avro enum `%s` has no symbol `%s`, and no default.",
                          step->wanted->name, step->written->symbols.items[index]);
    return SET(View, view_of(step->symbols[index]));
}

// ---- Nesting

READ(record) {
    FOR_EACH (part, step->parts)
        TRY(part->read(part, input, part->field == NO_FIELD ? NULL : column->children[part->field],
                       row));
    column_set_valid(column, row);
    return OK;
}

READ(union) {
    size_t branch;
    TRY(avro_take_index(input, step->parts.count, &branch));
    return avro_decode(&step->parts.items[branch], input, column, row);
}

// An item may take no bytes, so the input's size does not bound what they take here.
static Status add_item(AvroInput *input, Vector *items, size_t *out) {
    *out = column_add(input->arena, items);
    if (likely((*out + 1) % ITEMS_BETWEEN_CHECKS != 0))
        return OK;
    return *out < INT32_MAX ? check_limits(input->ctx)
                            : raise_bad_avro(input, "has arrays or maps that are too long");
}

READ(array) {
    Vector *items = column->children[0];
    size_t start = items->count, item;
    for (int64_t count = 1; count > 0;) {
        TRY(avro_take_count(input, &count));
        for (int64_t i = 0; i < count; i++) {
            TRY(add_item(input, items, &item));
            TRY(avro_decode(step->parts.items, input, items, item));
        }
    }
    column_set_list(column, row, start);
    return OK;
}

// The entry of the map that began at `start` which has this key, or else the next new one. `seen`
// takes over from comparing once the map is large.
static size_t find_entry(const Vector *keys, size_t start, Str key, Map *seen) {
    View view = view_of(key);
    for (size_t i = start; i < MIN(keys->count, start + MOST_KEYS_COMPARED); i++)
        if (view_equal(((const View *)keys->data)[i], view))
            return i;
    if (keys->count < start + MOST_KEYS_COMPARED)
        return keys->count;
    void **slot = map_slot(seen, key);
    *slot = *slot ? *slot : NEW(seen->arena, size_t, keys->count);
    return *(const size_t *)*slot;
}

// Of two entries with one key, the later counts.
READ(map) {
    Vector *keys = column->children[0], *values = column->children[1];
    size_t start = keys->count;
    Map seen = {input->arena};
    for (int64_t count = 1; count > 0;) {
        TRY(avro_take_count(input, &count));
        for (int64_t i = 0; i < count; i++) {
            Str key;
            TRY(avro_take_bytes(input, &key));
            size_t entry = find_entry(keys, start, key, &seen);
            if (likely(entry == keys->count)) {
                column_set_string(keys, column_add(input->arena, keys), key);
                TRY(add_item(input, values, &entry));
            } else {
                column_clear(values, entry);
            }
            TRY(avro_decode(step->parts.items, input, values, entry));
        }
    }
    column_set_list(column, row, start);
    return OK;
}

Status avro_decode(const AvroDecoder *decoder, AvroInput *input, Vector *column, size_t row) {
    return decoder->read(decoder, input, column, row);
}

Status avro_decode_rows(const AvroDecoder *decoder, AvroInput *input, Vector *column,
                        size_t count) {
    for (size_t i = 0, row; i < count; i++) {
        TRY(add_item(input, column, &row));
        TRY(avro_decode(decoder, input, column, row));
    }
    return OK;
}
