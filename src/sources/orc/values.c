// The values of each kind of column, from its one or two streams.
#include "encoding/varint.h"
#include "formats/calendar.h"
#include "sources/orc/column.h"
#include "types/datetime/julian.h"
#include "types/decimal.h"

enum { MOST_DECIMAL_SIZE = 19 }; // as a varint

static Status raise_out_of_range(const OrcColumn *column) {
    const OrcInput *input = column->directory->input;
    return raise_damaged_orc(
        input,
        arena_printf(input->ctx->arena, "a value of `%s` is out of range", column->node->name));
}

static const OrcStreams *streams_of(const OrcColumn *column) {
    return &column->directory->columns[column->node->column];
}

static bool has_dictionary(const OrcColumn *column) {
    const Type *type = column->node->type;
    return type && type->layout == LAYOUT_STRING &&
           streams_of(column)->encoding & ORC_HAS_DICTIONARY;
}

static Status read_integers(OrcRuns *runs, Arena *arena, size_t count, int64_t **out) {
    *out = RAW_ARRAY(arena, int64_t, count);
    return orc_runs_read(runs, count, *out);
}

// ---- Starting

static void start(OrcColumn *column, OrcRuns *runs, OrcStreamKind stream, OrcRunKind kind) {
    const OrcStreams *own = streams_of(column);
    orc_runs_start(runs, column->directory->input, own->streams[stream], kind,
                   own->encoding & ORC_HAS_RUNS_V2);
}

static Status find_writer_zone(OrcColumn *column) {
    const OrcDirectory *directory = column->directory;
    Str id = column->node->kind == ORC_INSTANT ? STR("UTC") : directory->zone_id;
    const TimeZone *own = directory->options->zone;
    bool is_own = id.length == 0 || str_equal(id, str_of(own->id));
    column->writer_zone = is_own ? own : time_zone_find(directory->arena, id);
    return column->writer_zone ? OK
                               : raise_damaged_orc(directory->input,
                                                   arena_printf(directory->arena,
                                                                "its time zone `%.*s` is not known",
                                                                STR_ARGUMENTS(id)));
}

// A row index has positions for `first` and then `second`, of those that are started.
Status orc_values_start(OrcColumn *column) {
    OrcRuns *first = &column->first, *second = &column->second;
    first->stream.input = second->stream.input = NULL;
    column->dictionary = NULL;
    switch (column->node->kind) {
    case ORC_STRUCT: break;
    case ORC_LIST:
    case ORC_MAP: start(column, first, ORC_LENGTH, RUNS_UNSIGNED); break;
    case ORC_BOOLEAN: start(column, first, ORC_DATA, RUNS_OF_BITS); break;
    case ORC_BYTE: start(column, first, ORC_DATA, RUNS_OF_BYTES); break;
    case ORC_SHORT:
    case ORC_INT:
    case ORC_LONG:
    case ORC_DATE: start(column, first, ORC_DATA, RUNS_SIGNED); break;
    case ORC_FLOAT:
    case ORC_DOUBLE: start(column, first, ORC_DATA, RUNS_NONE); break;
    case ORC_DECIMAL:
        start(column, first, ORC_DATA, RUNS_NONE);
        start(column, second, ORC_SECONDARY, RUNS_SIGNED);
        break;
    case ORC_TIMESTAMP:
    case ORC_INSTANT:
        start(column, first, ORC_DATA, RUNS_SIGNED);
        start(column, second, ORC_SECONDARY, RUNS_UNSIGNED);
        return find_writer_zone(column);
    default:
        start(column, first, ORC_DATA, has_dictionary(column) ? RUNS_UNSIGNED : RUNS_NONE);
        if (!has_dictionary(column))
            start(column, second, ORC_LENGTH, RUNS_UNSIGNED);
    }
    return OK;
}

// ---- Numbers

static Status read_narrow(OrcColumn *column, Arena *arena, size_t count, Vector *out) {
    int64_t *wide, lost = 0;
    TRY(read_integers(&column->first, arena, count, &wide));
    if (out->type->layout == LAYOUT_INT32)
        for (size_t i = 0; i < count; i++)
            lost |= wide[i] ^ (((int32_t *)out->data)[i] = (int32_t)wide[i]);
    else
        for (size_t i = 0; i < count; i++)
            lost |= wide[i] ^ (((int16_t *)out->data)[i] = (int16_t)wide[i]);
    return lost ? raise_out_of_range(column) : OK;
}

static Status read_floating(OrcColumn *column, size_t count, Vector *out) {
    size_t size = count * layout_width(out->type->layout);
    const char *bytes;
    TRY(orc_stream_take(&column->first.stream, size, &bytes));
    copy_bytes(out->data, bytes, size);
    return OK;
}

static NOINLINE bool take_long_decimal(const char **at, const char *end, int128_t *out) {
    uint128_t bits = 0;
    for (unsigned shift = 0; *at < end && shift < 128; shift += 7) {
        uint8_t byte = (uint8_t) * (*at)++;
        bits |= (uint128_t)(byte & 0x7f) << shift;
        *out = (int128_t)(bits >> 1 ^ -(bits & 1));
        if (byte < 0x80)
            return shift < 126 || byte < 4;
    }
    return false;
}

INLINE bool take_decimal(const char **at, const char *end, int128_t *out) {
    uint64_t bits;
    if (unlikely(!varint_take(at, MIN(end, *at + VARINT_MOST_BYTES - 1), &bits)))
        return take_long_decimal(at, end, out);
    *out = zigzag_decode(bits);
    return true;
}

// Each value has its own scale, because Java's writer drops trailing zeros.
INLINE bool rescale(int128_t *value, int64_t scale, const Type *type) {
    if (scale == type->scale)
        return true;
    if (scale < -DECIMAL_MAX_PRECISION || scale > 2 * (int64_t)DECIMAL_MAX_PRECISION)
        return false;
    int64_t missing = type->scale - scale;
    if (missing < 0 || missing > DECIMAL_64_PRECISION || !decimal_is_narrow(*value))
        return decimal_rescale(*value, (int)scale, type->scale, ROUND_HALF_UP, value);
    *value = (int128_t)(int64_t)*value * (int64_t)decimal_powers[missing];
    return true;
}

static Status read_decimals(OrcColumn *column, Arena *arena, size_t count, Vector *out) {
    const Type *type = column->node->type;
    int64_t *scales;
    Str bytes;
    TRY(read_integers(&column->second, arena, count, &scales));
    TRY(orc_stream_peek(&column->first.stream, count * MOST_DECIMAL_SIZE, &bytes));
    const char *at = bytes.data, *end = at + bytes.length;
    bool is_wide = out->type->layout == LAYOUT_INT128;
    for (size_t i = 0; i < count; i++) {
        int128_t value;
        if (unlikely(at == end || !take_decimal(&at, end, &value) ||
                     !rescale(&value, scales[i], type) || !decimal_fits(value, type->precision)))
            return raise_out_of_range(column);
        if (is_wide)
            ((int128_t *)out->data)[i] = value;
        else
            ((int64_t *)out->data)[i] = (int64_t)value;
    }
    column->first.stream.at += (size_t)(at - bytes.data);
    return OK;
}

// ---- Strings

static Status read_strings(const OrcColumn *column, OrcStream *data, OrcRuns *sizes, Arena *arena,
                           size_t count, View *out) {
    int64_t *lengths;
    uint64_t total = 0, widest = 0;
    const char *at;
    TRY(read_integers(sizes, arena, count, &lengths));
    for (size_t i = 0; i < count; i++) {
        total += (uint64_t)lengths[i];
        widest |= (uint64_t)lengths[i];
    }
    if (widest > VIEW_MAX_LENGTH)
        return raise_out_of_range(column);
    TRY(orc_stream_take(data, total, &at));
    for (size_t i = 0; i < count; at += lengths[i++])
        out[i] = view_of((Str){at, (size_t)lengths[i]});
    return OK;
}

// `second` is only borrowed for the lengths, since a row index has no position in them.
static Status load_dictionary(OrcColumn *column, Arena *scratch, const Type *type) {
    OrcDirectory *directory = column->directory;
    const OrcStreams *own = streams_of(column);
    size_t count = own->entry_count, size = (count + 1) * sizeof(View);
    View *entries = arena_reserve(directory->input->ctx, directory->arena, size);
    if (!entries)
        return FAILED;
    orc_stream_start(&column->entries, directory->input, own->streams[ORC_DICTIONARY_DATA]);
    start(column, &column->second, ORC_LENGTH, RUNS_UNSIGNED);
    TRY(read_strings(column, &column->entries, &column->second, scratch, count, entries));
    column->second.stream.input = NULL;
    entries[count] = (View){0};
    Vector *dictionary = vector_wrap(directory->arena, type, entries, count + 1);
    vector_set_null(directory->arena, dictionary, count);
    dictionary->identity = vector_new_identity();
    column->dictionary = dictionary;
    column->full_dictionary = vector_wrap(directory->arena, type, entries, count);
    column->full_dictionary->identity = vector_new_identity();
    return OK;
}

static Status read_codes(OrcColumn *column, Arena *arena, size_t count, Vector *out) {
    int64_t *codes;
    if (!column->dictionary)
        TRY(load_dictionary(column, arena, out->type));
    TRY(read_integers(&column->first, arena, count, &codes));
    uint64_t entry_count = column->full_dictionary->count;
    unsigned is_outside = 0;
    for (size_t i = 0; i < count; i++) {
        is_outside |= (uint64_t)codes[i] >= entry_count;
        ((uint32_t *)out->data)[i] = (uint32_t)codes[i];
    }
    bool may_be_null = count < out->count || column->present.stream.range.size > 0;
    out->encoding = ENCODING_DICTIONARY;
    out->dictionary = may_be_null ? column->dictionary : column->full_dictionary;
    return is_outside ? raise_out_of_range(column) : OK;
}

// ---- Dates and timestamps

static bool is_proleptic(const OrcColumn *column) {
    return orc_is_proleptic(column->directory->input->footer, column->directory->options);
}

static Status leave_hybrid_calendar(const OrcColumn *column, const Vector *out, size_t count) {
    Calendar calendar = {is_proleptic(column) ? REBASE_CORRECTED : REBASE_LEGACY,
                         .zone = column->directory->options->zone};
    return calendar_read(column->directory->input->ctx, &calendar, column->node->name,
                         &(Vector){.type = out->type, .count = count, .data = out->data});
}

// The lowest three bits count the zeros that were dropped. Some writers count back from the next
// second, and so have a negative number.
INLINE bool decode_nanos(int64_t stored, int64_t *out) {
    static const int64_t factors[] = {1, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    return !__builtin_mul_overflow(stored >> 3, factors[stored & 7], out) &&
           *out<NANOS_PER_SECOND && * out> - NANOS_PER_SECOND;
}

// The instant at which the reader's clock shows what the writer's did.
static bool keep_wall_clock(const OrcColumn *column, int64_t *micros) {
    const TimeZone *own = column->directory->options->zone;
    int64_t shift = julian_zone_offset(column->writer_zone, *micros) * MICROS_PER_SECOND, near;
    if (column->writer_zone != own &&
        (__builtin_add_overflow(
             *micros, shift - julian_zone_offset(own, *micros) * MICROS_PER_SECOND, &near) ||
         __builtin_add_overflow(*micros, shift - julian_zone_offset(own, near) * MICROS_PER_SECOND,
                                micros)))
        return false;
    // Java's zones have no local mean time. Leaving the hybrid calendar sees to that too.
    return *micros >= FIRST_MICRO_OF_1900 || !is_proleptic(column) ||
           timestamp_from_local(own, local_at_offset(*micros, julian_zone_offset(own, *micros)),
                                micros);
}

static Status read_timestamps(OrcColumn *column, Arena *arena, size_t count, Vector *out) {
    const TimeZone *writer = column->writer_zone, *own = column->directory->options->zone;
    int64_t *micros = out->data, *fractions, epoch;
    TRY(orc_runs_read(&column->first, count, micros));
    TRY(read_integers(&column->second, arena, count, &fractions));
    bool is_valid = timestamp_from_date(writer, ORC_EPOCH_DAY, &epoch);
    for (size_t i = 0; i < count && is_valid; i++) {
        int64_t nanos;
        is_valid = decode_nanos(fractions[i], &nanos);
        int128_t seconds = (int128_t)micros[i] + epoch / MICROS_PER_SECOND;
        // The first writer cut its count of milliseconds toward zero, and all have kept to that.
        seconds -= seconds < 0 && nanos >= MICROS_PER_MILLI * NANOS_PER_MICRO;
        is_valid &= !__builtin_add_overflow(seconds * MICROS_PER_SECOND,
                                            floor_divide(nanos, NANOS_PER_MICRO), &micros[i]);
    }
    if (column->node->kind == ORC_TIMESTAMP &&
        (writer->rules || own->rules || writer->offset != own->offset))
        for (size_t i = 0; i < count && is_valid; i++)
            is_valid = keep_wall_clock(column, &micros[i]);
    return is_valid ? leave_hybrid_calendar(column, out, count) : raise_out_of_range(column);
}

Status orc_values_read(OrcColumn *column, Arena *arena, size_t count, Vector *out) {
    switch (column->node->kind) {
    case ORC_BOOLEAN:
    case ORC_BYTE:
    case ORC_LONG: return orc_runs_read(&column->first, count, out->data);
    case ORC_SHORT:
    case ORC_INT: return read_narrow(column, arena, count, out);
    case ORC_FLOAT:
    case ORC_DOUBLE: return read_floating(column, count, out);
    case ORC_DECIMAL: return read_decimals(column, arena, count, out);
    case ORC_DATE:
        TRY(read_narrow(column, arena, count, out));
        return leave_hybrid_calendar(column, out, count);
    case ORC_TIMESTAMP:
    case ORC_INSTANT: return read_timestamps(column, arena, count, out);
    default:
        return has_dictionary(column) ? read_codes(column, arena, count, out)
                                      : read_strings(column, &column->first.stream, &column->second,
                                                     arena, count, out->data);
    }
}
