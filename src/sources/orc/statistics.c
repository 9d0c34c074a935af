#include "sources/orc/statistics.h"

#include "encoding/protobuf.h"
#include "encoding/varint.h"
#include "formats/calendar.h"
#include "sources/orc/column.h"
#include "types/decimal.h"
#include "types/utf8.h"

#include <math.h>

// Java's writer had wrong bounds for strings before the first, and for small decimals in the
// second.
enum { VERSION_OF_SOUND_STRINGS = 1, VERSION_OF_UNSOUND_DECIMALS = 6 };
enum { LONGEST_BOUND = 1024 };

// ---- Reading

typedef struct {
    Arena *arena;
    const OrcFooter *footer;
    const OrcReadOptions *options;
    const OrcNode *node;
    const Type *type;
    Proto *message;
    bool is_greatest;
    bool is_exact;
} BoundReader;

static Proto *section(const BoundReader *reader, uint32_t number) {
    return proto_get_child(reader->message, number, "");
}

static bool get_signed(Proto *message, uint32_t number, int64_t *out) {
    *out = zigzag_decode((uint64_t)proto_get_int64(message, number));
    return proto_has(message, number);
}

static const Vector *integer_bound(const BoundReader *reader, uint32_t number) {
    int64_t value;
    if (!get_signed(section(reader, number), BOUND_LEAST + reader->is_greatest, &value))
        return NULL;
    const Vector *bound = literal_integer(reader->arena, reader->type, value);
    return vector_integer(bound, 0) == value ? bound : NULL;
}

static const Vector *boolean_bound(const BoundReader *reader) {
    Str counts = proto_get_packed(section(reader, STATISTICS_BOOLEAN), LIST_ITEMS);
    uint64_t trues, values = (uint64_t)proto_get_int64(reader->message, STATISTICS_VALUES);
    if (!varint_take_from(&counts, &trues))
        return NULL;
    return literal_boolean(reader->arena, reader->is_greatest ? trues > 0 : trues == values);
}

// Writers leave NaN out of the bounds, so only the sum can show that there is none.
static const Vector *floating_bound(BoundReader *reader) {
    Proto *message = section(reader, STATISTICS_DOUBLE);
    uint32_t number = BOUND_LEAST + reader->is_greatest;
    reader->is_exact = false;
    if (!proto_has(message, number) || !proto_has(message, BOUND_SUM) ||
        !isfinite(proto_get_double(message, BOUND_SUM)))
        return NULL;
    return literal_double(reader->arena, reader->type, proto_get_double(message, number));
}

// Java replaces what is not UTF-8 in a bound, which then bounds nothing.
static const Vector *string_bound(BoundReader *reader) {
    Proto *message = section(reader, STATISTICS_STRING);
    uint32_t number = BOUND_LEAST + reader->is_greatest;
    // Other writers may shorten a bound without saying so.
    int32_t writer = reader->footer->writer;
    reader->is_exact &=
        writer == ORC_WRITER_JAVA || writer == ORC_WRITER_CPP || writer == ORC_WRITER_UNREGISTERED;
    if (!proto_has(message, number)) {
        number = BOUND_BELOW + reader->is_greatest;
        reader->is_exact = false;
    }
    Str text = proto_get_bytes(message, number), replacement = STR("\xef\xbf\xbd");
    if (!proto_has(message, number) || reader->type->collation ||
        reader->footer->writer_version < VERSION_OF_SOUND_STRINGS ||
        (text.length > 0 && memmem(text.data, text.length, replacement.data, replacement.length)))
        return NULL;
    return literal_string(reader->arena, reader->type, text);
}

static const Vector *decimal_bound(const BoundReader *reader) {
    const OrcFooter *footer = reader->footer;
    Proto *message = section(reader, STATISTICS_DECIMAL);
    uint32_t number = BOUND_LEAST + reader->is_greatest;
    int128_t value;
    if (!proto_has(message, number) ||
        (footer->writer == ORC_WRITER_JAVA &&
         footer->writer_version <= VERSION_OF_UNSOUND_DECIMALS) ||
        decimal_parse(proto_get_bytes(message, number), reader->type->scale, &value) !=
            DECIMAL_PARSED ||
        !decimal_fits(value, reader->type->precision))
        return NULL;
    return literal_integer(reader->arena, reader->type, value);
}

// The margin covers the writers' ways with fractions, and with changes of a zone's offset.
static const Vector *timestamp_bound(BoundReader *reader) {
    const TimeZone *zone =
        reader->node->kind == ORC_INSTANT ? &time_zone_utc : reader->options->zone;
    int64_t margin = zone->rules ? MICROS_PER_DAY : 2 * MICROS_PER_SECOND, micros;
    reader->is_exact = false;
    if (!get_signed(section(reader, STATISTICS_TIMESTAMP), BOUND_LEAST_TIME + reader->is_greatest,
                    &micros) ||
        __builtin_mul_overflow(micros, MICROS_PER_MILLI, &micros) ||
        __builtin_add_overflow(micros,
                               (reader->is_greatest ? margin : -margin) -
                                   time_zone_offset(zone, micros) * MICROS_PER_SECOND,
                               &micros))
        return NULL;
    return literal_integer(reader->arena, reader->type, micros);
}

static const Vector *read_bound(BoundReader *reader, bool is_greatest) {
    const Vector *bound;
    reader->is_greatest = is_greatest;
    switch (reader->node->kind) {
    case ORC_BOOLEAN: return boolean_bound(reader);
    case ORC_BYTE:
    case ORC_SHORT:
    case ORC_INT:
    case ORC_LONG: return integer_bound(reader, STATISTICS_INTEGER);
    case ORC_FLOAT:
    case ORC_DOUBLE: return floating_bound(reader);
    case ORC_STRING:
    case ORC_VARCHAR: return string_bound(reader);
    case ORC_DECIMAL: return decimal_bound(reader);
    case ORC_DATE: bound = integer_bound(reader, STATISTICS_DATE); break;
    case ORC_TIMESTAMP:
    case ORC_INSTANT: bound = timestamp_bound(reader); break;
    default: return NULL;
    }
    bool is_ours =
        reader->node->kind == ORC_DATE && orc_is_proleptic(reader->footer, reader->options);
    return bound && (is_ours || !calendar_may_change(bound)) ? bound : NULL;
}

static bool keeps_values(const OrcNode *node, const Type *type) {
    if (!node->type)
        return node->kind == ORC_STRUCT ? type->kind == TYPE_STRUCT : type->layout == LAYOUT_LIST;
    return orc_is_stored_as(node->type, type) ||
           (type_is_integral(node->type) && type_is_integral(type) &&
            type->kind > node->type->kind);
}

PartStatistics orc_statistics_read(Arena *arena, const OrcFooter *footer,
                                   const OrcReadOptions *options, const OrcNode *node,
                                   const Type *type, Str message, int64_t row_count) {
    PartStatistics unknown = {row_count, {.null_count = node ? -1 : row_count}};
    if (!node || !keeps_values(node, type))
        return unknown;
    ProtoReader messages = {arena};
    BoundReader reader = {
        arena, footer, options, node, type, proto_open(&messages, "", message), .is_exact = true};
    int64_t values = proto_get_int64(reader.message, STATISTICS_VALUES);
    if (!proto_has(reader.message, STATISTICS_VALUES) || values < 0 || values > row_count)
        return unknown;
    // Not every writer counts the values of a column that has no bounds, or notes its NULLs.
    bool denies_nulls = proto_has(reader.message, STATISTICS_HAS_NULL) &&
                        !proto_get_bool(reader.message, STATISTICS_HAS_NULL);
    ColumnStatistics column = {.null_count = !node->type || (denies_nulls && values < row_count)
                                                 ? -1
                                                 : row_count - values};
    if (values > 0) {
        column.minimum = read_bound(&reader, false);
        column.maximum = read_bound(&reader, true);
    }
    column.bounds_are_exact = reader.is_exact && column.minimum && column.maximum;
    return messages.malformed ? unknown : (PartStatistics){row_count, column};
}

// ---- Writing

OrcSummary orc_summary_merge(OrcSummary a, OrcSummary b) {
    return (OrcSummary){a.value_count + b.value_count, a.has_null || b.has_null,
                        bounds_merge(a.bounds, b.bounds), a.sum + b.sum};
}

static void put_signed(Text *out, uint32_t number, int64_t value) {
    proto_put_int64(out, number, (int64_t)zigzag_encode(value));
}

static void put_bound(Text *out, OrcKind kind, const Vector *bound, bool is_greatest) {
    uint32_t number = BOUND_LEAST + is_greatest;
    char text[DECIMAL_TEXT_SIZE];
    switch (kind) {
    case ORC_FLOAT:
    case ORC_DOUBLE: proto_put_double(out, number, vector_double(bound, 0)); break;
    case ORC_STRING: proto_put_bytes(out, number, vector_string(bound, 0)); break;
    case ORC_DECIMAL:
        proto_put_bytes(
            out, number,
            (Str){text, decimal_print(text, vector_integer(bound, 0), bound->type->scale)});
        break;
    case ORC_TIMESTAMP:
        put_signed(out, BOUND_LEAST_TIME + is_greatest,
                   floor_divide((int64_t)vector_integer(bound, 0), MICROS_PER_MILLI));
        break;
    default: put_signed(out, number, (int64_t)vector_integer(bound, 0));
    }
}

static bool suits_bound(const Vector *string) {
    return !string || (vector_string(string, 0).length <= LONGEST_BOUND &&
                       utf8_is_valid(vector_string(string, 0)));
}

// Readers take a section without bounds for one without values, so it is then left out whole.
void orc_statistics_write(Text *out, OrcKind kind, OrcSummary summary) {
    static const uint8_t sections[ORC_KIND_COUNT] = {
        [ORC_BYTE] = STATISTICS_INTEGER,  [ORC_SHORT] = STATISTICS_INTEGER,
        [ORC_INT] = STATISTICS_INTEGER,   [ORC_LONG] = STATISTICS_INTEGER,
        [ORC_FLOAT] = STATISTICS_DOUBLE,  [ORC_DOUBLE] = STATISTICS_DOUBLE,
        [ORC_STRING] = STATISTICS_STRING, [ORC_DECIMAL] = STATISTICS_DECIMAL,
        [ORC_DATE] = STATISTICS_DATE,     [ORC_TIMESTAMP] = STATISTICS_TIMESTAMP};
    Bounds bounds = summary.bounds;
    proto_put_int64(out, STATISTICS_VALUES, summary.value_count);
    if (kind == ORC_BOOLEAN)
        PROTO_NESTED (out, STATISTICS_BOOLEAN)
            PROTO_NESTED (out, LIST_ITEMS)
                varint_put(out, (uint64_t)summary.sum);
    if (sections[kind] &&
        (kind != ORC_STRING || (suits_bound(bounds.minimum) && suits_bound(bounds.maximum))))
        PROTO_NESTED (out, sections[kind]) {
            if (bounds.minimum) {
                put_bound(out, kind, bounds.minimum, false);
                put_bound(out, kind, bounds.maximum, true);
            }
            if (sections[kind] == STATISTICS_DOUBLE)
                proto_put_double(out, BOUND_SUM, summary.sum);
        }
    proto_put_bool(out, STATISTICS_HAS_NULL, summary.has_null);
}
