#include "functions/sketches/frequent.h"

#include "functions/hash/murmur3.h"
#include "types/utf8.h"

#include <stdlib.h>

enum { LEAST_LOG_SLOTS = 3, MOST_LOG_SLOTS = 21, MEDIAN_SAMPLE = 1024 };

// ---- Java's hash codes

static uint32_t fold_halves(uint64_t bits) { return (uint32_t)(bits ^ bits >> 32); }

static uint32_t string_code(Str text) {
    uint32_t code = 0;
    for (size_t at = 0; at < text.length;) {
        uint32_t point = utf8_decode(text, &at);
        if (point > 0xffff)
            code = 31 * code + 0xd7c0 + (point >> 10);
        code = 31 * code + (point > 0xffff ? 0xdc00 + point % 1024 : point);
    }
    return code;
}

// Scala's, for a decimal that a BIGINT or a DOUBLE can hold.
static uint32_t decimal_code(int128_t unscaled, int scale) {
    for (; scale > 0 && unscaled % 10 == 0; scale--)
        unscaled /= 10;
    if (scale == 0)
        return unscaled == (int32_t)unscaled ? (uint32_t)unscaled : fold_halves((uint64_t)unscaled);
    double value = (double)unscaled / pow(10, scale);
    return value == (float)value ? load_32(&(float){(float)value}) : fold_halves(load_64(&value));
}

// Sign-extends the little-endian bytes.
static int128_t integer_of(Str bytes) {
    int128_t value = bytes.data[bytes.length - 1] & 0x80 ? -1 : 0;
    memcpy(&value, bytes.data, bytes.length);
    return value;
}

static void hash_fixed_values(Counter *counters, const Vector *values) {
    const Type *type = values->type;
    size_t width = layout_width(type->layout);
    for (size_t i = 0; i < values->count; i++) {
        Str bytes = {(const char *)values->data + i * width, width};
        int128_t value = integer_of(bytes);
        counters[i].key = counters[i].value = view_of(bytes);
        counters[i].hash = width == 8 ? fold_halves((uint64_t)value) : (uint32_t)value;
    }
    for (size_t i = 0; type->kind == TYPE_BOOLEAN && i < values->count; i++)
        counters[i].hash = counters[i].hash ? 1231 : 1237;
    for (size_t i = 0; type->kind == TYPE_DECIMAL && i < values->count; i++)
        counters[i].hash = decimal_code(integer_of(view_str(&counters[i].value)), type->scale);
}

static const Vector *with_one_nan(Arena *arena, const Vector *values) {
    Vector *copy = vector_copy(arena, values);
    float *floats = copy->data;
    double *doubles = copy->data;
    for (size_t i = 0; values->type->kind == TYPE_FLOAT && i < values->count; i++)
        floats[i] = isnan(floats[i]) ? NAN : floats[i];
    for (size_t i = 0; values->type->kind == TYPE_DOUBLE && i < values->count; i++)
        doubles[i] = isnan(doubles[i]) ? NAN : doubles[i];
    return copy;
}

Counter *frequent_counters(Arena *arena, const Vector *values) {
    Counter *counters = RAW_ARRAY(arena, Counter, values->count);
    if (values->type->kind == TYPE_STRING) {
        const Vector *keys = sketch_collation_keys(arena, values);
        for (size_t i = 0; i < values->count; i++)
            counters[i] = (Counter){((const View *)values->data)[i], ((const View *)keys->data)[i],
                                    .hash = string_code(vector_string(keys, i))};
    } else {
        hash_fixed_values(counters,
                          type_is_floating(values->type) ? with_one_nan(arena, values) : values);
    }
    for (size_t i = 0; i < values->count; i++) {
        counters[i].hash = (uint32_t)murmur3_avalanche((uint64_t)(int32_t)counters[i].hash);
        counters[i].count = vector_is_valid(values, i);
    }
    return counters;
}

void frequent_append_value(Arena *arena, Vector *target, const Counter *counter) {
    Str bytes = view_str(&counter->value);
    if (target->type->kind == TYPE_STRING) {
        vector_append_string(arena, target, bytes);
    } else {
        size_t row = vector_grow(arena, target, 1);
        memcpy((char *)target->data + row * bytes.length, bytes.data, bytes.length);
    }
}

// ---- The table

static Frequent table_new(Arena *arena, int log_most, int log_slots) {
    return (Frequent){log_most, log_slots, NEW_ARRAY(arena, Counter, BIT(log_slots))};
}

Frequent frequent_new(Arena *arena, int32_t most_items) {
    int log_most = LEAST_LOG_SLOTS;
    while (BIT(log_most) / 4 * 3 < (uint64_t)most_items)
        log_most++;
    return table_new(arena, log_most, LEAST_LOG_SLOTS);
}

static Counter *find_slot(const Frequent *sketch, const Counter *wanted) {
    size_t mask = BIT(sketch->log_slots) - 1, at = wanted->hash & mask;
    while (sketch->slots[at].count > 0 && !view_equal(sketch->slots[at].key, wanted->key))
        at = (at + 1) & mask;
    return &sketch->slots[at];
}

static void grow(Arena *arena, Frequent *sketch) {
    const Counter *old = sketch->slots, *end = old + BIT(sketch->log_slots);
    sketch->slots = NEW_ARRAY(arena, Counter, BIT(++sketch->log_slots));
    for (; old < end; old++)
        if (old->count > 0)
            *find_slot(sketch, old) = *old;
}

// Later counters of the run move back into the gap, where that is no earlier than their own slot.
static void remove_at(Frequent *sketch, size_t gap) {
    size_t mask = BIT(sketch->log_slots) - 1;
    Counter *slots = sketch->slots;
    for (size_t at = (gap + 1) & mask; slots[at].count > 0; at = (at + 1) & mask)
        if (((at - slots[at].hash) & mask) >= ((at - gap) & mask)) {
            slots[gap] = slots[at];
            gap = at;
        }
    slots[gap].count = 0;
    sketch->active--;
}

static void purge(Frequent *sketch) {
    size_t size = BIT(sketch->log_slots), wanted = MIN(size / 4 * 3, MEDIAN_SAMPLE),
           empty = size - 1;
    int64_t sample[MEDIAN_SAMPLE];
    for (size_t at = 0, count = 0; count < wanted; at++)
        if (sketch->slots[at].count > 0)
            sample[count++] = sketch->slots[at].count;
    qsort(sample, wanted, sizeof *sample, sketch_compare_longs);
    int64_t median = sample[wanted / 2];
    while (sketch->slots[empty].count > 0)
        empty--;
    for (size_t back = 1; back < size; back++) {
        size_t at = (empty - back) & (size - 1);
        if (sketch->slots[at].count > median)
            sketch->slots[at].count -= median;
        else if (sketch->slots[at].count > 0)
            remove_at(sketch, at);
    }
    sketch->lost += median;
}

void frequent_add(Arena *arena, Frequent *sketch, Counter counter) {
    sketch->nulls += counter.count == 0;
    sketch->total += counter.count;
    Counter *slot = find_slot(sketch, &counter);
    if (slot->count > 0 || counter.count == 0) {
        slot->count += counter.count;
        return;
    }
    *slot = counter;
    slot->value = view_copy(arena, counter.value);
    slot->key =
        view_equal(counter.key, counter.value) ? slot->value : view_copy(arena, counter.key);
    if (++sketch->active <= BIT(sketch->log_slots) / 4 * 3)
        return;
    if (sketch->log_slots < sketch->log_most)
        grow(arena, sketch);
    else
        purge(sketch);
}

// The library visits slots in strides of the golden ratio, so that copying makes no long runs.
static const Counter *visit(const Frequent *sketch, size_t step) {
    size_t size = BIT(sketch->log_slots), stride = (size_t)((double)size * 0.6180339887498949) | 1;
    return &sketch->slots[step * stride & (size - 1)];
}

void frequent_merge(Arena *arena, Frequent *into, const Frequent *from) {
    int64_t total = into->total + from->total;
    into->nulls += from->nulls;
    if (from->active == 0)
        return;
    for (size_t step = 0; step < BIT(from->log_slots); step++)
        if (visit(from, step)->count > 0)
            frequent_add(arena, into, *visit(from, step));
    into->lost += from->lost;
    into->total = total;
}

// `hash` holds the order of the visit.
static int compare_estimates(const void *first, const void *second) {
    const Counter *a = first, *b = second;
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->hash, b->hash);
}

CounterList frequent_items(Arena *arena, const Frequent *sketch) {
    CounterList items = {0};
    for (uint32_t step = 0; step < BIT(sketch->log_slots); step++) {
        const Counter *counter = visit(sketch, step);
        if (counter->count > 0 && counter->count >= sketch->lost)
            list_push(
                arena, &items,
                (Counter){counter->value, .count = counter->count + sketch->lost, .hash = step});
    }
    if (items.count > 0)
        qsort(items.items, items.count, sizeof(Counter), compare_estimates);
    return items;
}

// ---- The format: a preamble, the counts, the values, and then Spark's count of NULLs

enum { EMPTY_WORDS = 1, FULL_WORDS = 4, VERSION = 1, FAMILY = 10, FLAGS_EMPTY = 5 };

// Counts stay far enough below 2^63 that adding up sketches cannot overflow in practice.
#define MOST_COUNT BIT(48)

// Numbers of up to four bytes follow a tag that tells their type; zero for the rest.
static uint8_t tag_of(const Type *type) {
    static const uint8_t tags[] = {
        [TYPE_TINYINT] = 2, [TYPE_SMALLINT] = 3, [TYPE_INT] = 9, [TYPE_FLOAT] = 6, [TYPE_DATE] = 9};
    TypeKind kind = type->kind == TYPE_DECIMAL && type->precision <= 9 ? TYPE_INT : type->kind;
    return kind < COUNT_OF(tags) ? tags[kind] : 0;
}

static size_t stored_width(const Type *type) {
    return tag_of(type) ? MIN(layout_width(type->layout), 4) : layout_width(type->layout);
}

static void write_value(Text *out, const Type *type, Str bytes, size_t position) {
    if (type->kind == TYPE_BOOLEAN) {
        text_repeat(out, 0, position % 8 == 0);
        out->data[out->length - 1] |= (char)(bytes.data[0] << position % 8);
    } else if (type->kind == TYPE_STRING) {
        sketch_write(out, bytes.length, 4);
        text_append(out, bytes);
    } else if (type->layout == LAYOUT_INT128) { // the fewest big-endian bytes that keep the sign
        int128_t value = integer_of(bytes);
        while (bytes.length > 1 && integer_of((Str){bytes.data, bytes.length - 1}) == value)
            bytes.length--;
        sketch_write(out, bytes.length, 4);
        while (bytes.length > 0)
            text_push(out, bytes.data[--bytes.length]);
    } else {
        sketch_write(out, tag_of(type), tag_of(type) != 0);
        text_append(out, (Str){bytes.data, stored_width(type)});
    }
}

void frequent_write(const Frequent *sketch, const Type *type, Text *out) {
    bool is_empty = sketch->total == 0;
    SKETCH_BYTES(out, is_empty ? EMPTY_WORDS : FULL_WORDS, VERSION, FAMILY, sketch->log_most,
                 sketch->log_slots, is_empty ? FLAGS_EMPTY : 0, 0, 0);
    if (!is_empty) {
        sketch_write(out, sketch->active, 8);
        sketch_write(out, (uint64_t)sketch->total, 8);
        sketch_write(out, (uint64_t)sketch->lost, 8);
    }
    const Counter *end = sketch->slots + BIT(sketch->log_slots);
    for (const Counter *counter = sketch->slots; counter < end; counter++)
        sketch_write(out, (uint64_t)counter->count, counter->count > 0 ? 8 : 0);
    size_t position = 0;
    for (const Counter *counter = sketch->slots; counter < end; counter++)
        if (counter->count > 0)
            write_value(out, type, view_str(&counter->value), position++);
    sketch_write_big_endian(out, (uint64_t)sketch->nulls, 8);
}

size_t frequent_leading_run(const Frequent *sketch) {
    size_t length = 0;
    while (sketch->slots[length].count > 0)
        length++;
    return length;
}

static bool read_value(Arena *arena, SketchReader *in, Vector *values) {
    const Type *type = values->type;
    bool has_length = type->kind == TYPE_STRING || type->layout == LAYOUT_INT128;
    if (tag_of(type) && sketch_read(in, 1) != tag_of(type))
        return false;
    Str bytes = sketch_take(in, has_length ? sketch_read(in, 4) : stored_width(type));
    if (type->kind == TYPE_STRING) {
        vector_append_string(arena, values, bytes);
        return !in->is_short;
    }
    char wide[sizeof(int128_t)];
    if (bytes.length == 0 || bytes.length > sizeof wide)
        return false;
    for (size_t i = 0; i < bytes.length; i++)
        wide[i] = bytes.data[has_length ? bytes.length - 1 - i : i];
    int128_t value = integer_of((Str){wide, bytes.length});
    Str stored = {(const char *)&value, layout_width(type->layout)};
    frequent_append_value(arena, values, &(Counter){view_of(stored)});
    return true;
}

static bool read_counters(Arena *arena, SketchReader *in, const Type *type, size_t first,
                          Frequent *out) {
    size_t count = (uint32_t)sketch_read(in, 8);
    uint64_t total = sketch_read(in, 8), lost = sketch_read(in, 8);
    Str counts = sketch_take(in, 8 * count);
    Str flags = sketch_take(in, type->kind == TYPE_BOOLEAN ? (count + 7) / 8 : 0);
    if (in->is_short || total > MOST_COUNT || lost > total)
        return false;
    Vector *values = vector_new(arena, type, 0);
    for (size_t i = 0; i < count; i++)
        if (type->kind == TYPE_BOOLEAN)
            vector_append_integer(arena, values, flags.data[i / 8] >> i % 8 & 1);
        else if (!read_value(arena, in, values))
            return false;
    Counter *counters = frequent_counters(arena, values);
    for (size_t step = 0; step < count; step++) {
        size_t i = (first + step) % count;
        counters[i].count = (int64_t)load_64(counts.data + 8 * i);
        if (counters[i].count <= 0 || counters[i].count > (int64_t)total - out->total)
            return false;
        frequent_add(arena, out, counters[i]);
    }
    out->total = (int64_t)total;
    out->lost = (int64_t)lost;
    return true;
}

bool frequent_read(Arena *arena, Str bytes, const Type *type, size_t first, Frequent *out) {
    SketchReader in = {bytes};
    struct {
        uint8_t words, version, family, log_most, log_slots, flags, unused[2];
    } head;
    memcpy(&head, &(uint64_t){sketch_read(&in, sizeof head)}, sizeof head);
    if (head.version != VERSION || head.family != FAMILY || head.log_most > MOST_LOG_SLOTS ||
        head.log_slots > head.log_most || head.log_slots < LEAST_LOG_SLOTS ||
        head.words != (head.flags & FLAGS_EMPTY ? EMPTY_WORDS : FULL_WORDS))
        return false;
    *out = table_new(arena, head.log_most,
                     head.words == EMPTY_WORDS ? LEAST_LOG_SLOTS : head.log_slots);
    if (head.words == FULL_WORDS && !read_counters(arena, &in, type, first, out))
        return false;
    out->nulls = (int64_t)__builtin_bswap64(sketch_read(&in, 8));
    return !in.is_short && in.rest.length == 0 && (uint64_t)out->nulls <= MOST_COUNT;
}
