// Decodes runs. Each decoder gives its run's length, or zero if the run is damaged or cut short.
#include "sources/orc/runs.h"

#include "encoding/varint.h"

enum { MOST_PATCHES = 31, MOST_RUN_SIZE = 8 * (ORC_LONGEST_RUN + MOST_PATCHES) + 32 };

// Padding follows the end, so a header may be read before it is known to be there.
typedef struct {
    const char *at, *end;
} Bytes;

INLINE unsigned take_byte(Bytes *bytes) { return (uint8_t)*bytes->at++; }
INLINE bool has_bytes(const Bytes *bytes, size_t size) {
    return bytes->end - bytes->at >= (ptrdiff_t)size;
}

INLINE uint64_t take_big_endian(Bytes *bytes, unsigned size) {
    uint64_t value = __builtin_bswap64(load_64(bytes->at)) >> (64 - 8 * size);
    bytes->at += size;
    return value;
}

INLINE uint64_t with_sign(uint64_t value, bool is_signed) {
    return is_signed ? (uint64_t)zigzag_decode(value) : value;
}

// ---- Bytes and bits

static size_t decode_bytes(Bytes *bytes, uint8_t *out) {
    unsigned header = take_byte(bytes);
    bool repeats = header < 128;
    size_t count = repeats ? header + ORC_LEAST_REPEAT : 256 - header;
    if (!has_bytes(bytes, repeats ? 1 : count))
        return 0;
    if (repeats)
        memset(out, *bytes->at, count);
    else
        memcpy(out, bytes->at, count);
    bytes->at += repeats ? 1 : count;
    return count;
}

// The multiplication leaves each bit of a byte at the top of a byte of its own, the highest first.
static size_t decode_bits(Bytes *bytes, uint8_t *out) {
    size_t count = decode_bytes(bytes, out);
    for (size_t i = count; i-- > 0;) {
        uint64_t flags = out[i] * UINT64_C(0x8040201008040201) >> 7 & UINT64_C(0x0101010101010101);
        memcpy(out + 8 * i, &flags, sizeof flags);
    }
    return 8 * count;
}

// ---- Integers, version 1

static size_t put_series(uint64_t *out, size_t count, uint64_t first, uint64_t step) {
    for (size_t i = 0; i < count; i++)
        out[i] = first + i * step;
    return count;
}

static size_t decode_v1(Bytes *bytes, bool is_signed, uint64_t *out) {
    unsigned header = take_byte(bytes);
    bool repeats = header < 128;
    int64_t step = repeats ? (int8_t)take_byte(bytes) : 0;
    size_t listed = repeats ? 1 : 256 - header;
    for (size_t i = 0; i < listed; i++) {
        if (!varint_take(&bytes->at, bytes->end, &out[i]))
            return 0;
        out[i] = with_sign(out[i], is_signed);
    }
    return repeats ? put_series(out, header + ORC_LEAST_REPEAT, out[0], (uint64_t)step) : listed;
}

// ---- Integers, version 2

// Every width that is not whole bytes leaves room for the shift.
INLINE void unpack_as(const char *restrict from, size_t count, uint64_t *restrict out,
                      size_t width) {
    for (size_t i = 0; i < count; i++)
        out[i] = width == 8 ? (uint8_t)from[i]
                            : __builtin_bswap64(load_64(from + i * width / 8))
                                      << (width % 8 == 0 ? 0 : i * width % 8) >>
                                  (64 - width);
}

static bool unpack(Bytes *bytes, size_t count, unsigned width, uint64_t *out) {
    size_t size = (count * width + 7) / 8;
    if (!has_bytes(bytes, size))
        return false;
    switch (width) {
    case 8: unpack_as(bytes->at, count, out, 8); break;
    case 16: unpack_as(bytes->at, count, out, 16); break;
    case 24: unpack_as(bytes->at, count, out, 24); break;
    case 32: unpack_as(bytes->at, count, out, 32); break;
    default: unpack_as(bytes->at, count, out, width);
    }
    bytes->at += size;
    return true;
}

// Offsets from a base. The few that are too wide have their high bits in a list of patches.
static size_t decode_patched(Bytes *bytes, size_t count, unsigned width, uint64_t *out) {
    unsigned third = take_byte(bytes), fourth = take_byte(bytes);
    unsigned base_size = (third >> 5) + 1, patch_width = orc_widths[third & 31];
    unsigned entry_width = patch_width + (fourth >> 5) + 1;
    size_t patch_count = fourth & MOST_PATCHES;
    uint64_t base = take_big_endian(bytes, base_size), sign = BIT(8 * base_size - 1);
    uint64_t patches[MOST_PATCHES];
    if (entry_width > 64 || width == 64 || !unpack(bytes, count, width, out) ||
        !unpack(bytes, patch_count, orc_widths[orc_width_code(entry_width)], patches))
        return 0;
    for (size_t i = 0, row = 0; i < patch_count; i++) {
        row += patches[i] >> patch_width;
        if (row >= count)
            return 0;
        out[row] |= (patches[i] & (BIT(patch_width) - 1)) << width;
    }
    base = base & sign ? -(base ^ sign) : base;
    for (size_t i = 0; i < count; i++)
        out[i] += base;
    return count;
}

// The first step gives the direction of the others. With no width, they are all the same.
static size_t decode_delta(Bytes *bytes, size_t count, unsigned width, bool is_signed,
                           uint64_t *out) {
    uint64_t first, step;
    if (!varint_take(&bytes->at, bytes->end, &first) || !varint_take(&bytes->at, bytes->end, &step))
        return 0;
    first = with_sign(first, is_signed);
    step = with_sign(step, true);
    if (width == 0)
        return put_series(out, count, first, step);
    if (count < 2 || !unpack(bytes, count - 2, width, out + 2))
        return 0;
    uint64_t value = first + step, direction = (int64_t)step < 0 ? UINT64_MAX : 1;
    put_series(out, 2, first, step);
    for (size_t i = 2; i < count; i++)
        out[i] = value += direction * out[i];
    return count;
}

static size_t decode_v2(Bytes *bytes, bool is_signed, uint64_t *out) {
    unsigned header = take_byte(bytes), code = header >> 1 & 31;
    if (header >> 6 == RUN_SHORT_REPEAT)
        return put_series(out, (header & 7) + ORC_LEAST_REPEAT,
                          with_sign(take_big_endian(bytes, (header >> 3) + 1), is_signed), 0);
    size_t count = ((header & 1) << 8 | take_byte(bytes)) + 1;
    if (header >> 6 == RUN_PATCHED)
        return decode_patched(bytes, count, orc_widths[code], out);
    if (header >> 6 == RUN_DELTA)
        return decode_delta(bytes, count, code > 0 ? orc_widths[code] : 0, is_signed, out);
    if (!unpack(bytes, count, orc_widths[code], out))
        return 0;
    for (size_t i = 0; is_signed && i < count; i++)
        out[i] = with_sign(out[i], true);
    return count;
}

// ---- Reading

// `out` has as much room as `runs->run`.
static Status decode_run(OrcRuns *runs, void *out, size_t *count) {
    Str held;
    TRY(orc_stream_peek(&runs->stream, MOST_RUN_SIZE, &held));
    if (held.length == 0)
        return raise_damaged_orc(runs->stream.input, "a stream ends before its values do");
    Bytes bytes = {held.data, held.data + held.length};
    switch (runs->kind) {
    case RUNS_OF_BITS: *count = decode_bits(&bytes, out); break;
    case RUNS_OF_BYTES: *count = decode_bytes(&bytes, out); break;
    default: *count = (runs->is_v2 ? decode_v2 : decode_v1)(&bytes, runs->kind == RUNS_SIGNED, out);
    }
    if (*count == 0 || bytes.at > bytes.end)
        return raise_damaged_orc(runs->stream.input, "a run of values is damaged");
    runs->stream.at += (size_t)(bytes.at - held.data);
    return OK;
}

void orc_runs_start(OrcRuns *runs, OrcInput *input, FileRange range, OrcRunKind kind, bool is_v2) {
    orc_stream_start(&runs->stream, input, range);
    runs->kind = kind;
    runs->is_v2 = is_v2;
    runs->next = runs->count = 0;
}

Status orc_runs_read(OrcRuns *runs, size_t count, void *out) {
    size_t width = runs->kind >= RUNS_UNSIGNED ? sizeof(int64_t) : 1;
    for (size_t done = 0, step; done < count; done += step) {
        char *into = (char *)out + done * width;
        if (runs->next == runs->count && (count - done) * width >= sizeof runs->run) {
            TRY(decode_run(runs, into, &step));
            continue;
        }
        if (runs->next == runs->count) {
            runs->next = runs->count = 0;
            TRY(decode_run(runs, runs->run, &runs->count));
        }
        step = MIN(count - done, runs->count - runs->next);
        memcpy(into, (const char *)runs->run + runs->next * width, step * width);
        runs->next += step;
    }
    return OK;
}

// After the stream's own positions come the values to pass over, which may fill several runs.
Status orc_runs_seek(OrcRuns *runs, Str *positions) {
    uint64_t skipped = 0, bits = 0;
    TRY(orc_stream_seek(&runs->stream, positions));
    if (runs->kind != RUNS_NONE)
        TRY(orc_take_position(runs->stream.input, positions, &skipped));
    if (runs->kind == RUNS_OF_BITS) {
        TRY(orc_take_position(runs->stream.input, positions, &bits));
        skipped = 8 * skipped + bits;
    }
    for (runs->next = runs->count = 0; skipped > 0; skipped -= runs->next) {
        TRY(decode_run(runs, runs->run, &runs->count));
        runs->next = MIN(skipped, runs->count);
    }
    return OK;
}
