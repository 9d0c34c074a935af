#include "sources/parquet/transcode.h"

#include "encoding/thrift.h"
#include "sources/parquet/rle.h"

enum { STRIDE = 256 }; // values unpacked at a time

typedef struct {
    PageSource *source;
    ThriftReader input;
    size_t count;
    size_t width; // of a PLAIN value, or 0
    Buffer *memory;
    size_t size; // of the result
} Transcoder;

static size_t bytes_left(const ThriftReader *input) { return (size_t)(input->end - input->next); }

static Status raise_bad_values(const Transcoder *transcoder) {
    return raise_damaged(transcoder->source, "a page's values are damaged");
}

static Status reserve_result(Transcoder *transcoder, size_t size) {
    transcoder->size = size;
    return buffer_reserve(transcoder->source->ctx, transcoder->memory, size + 1, 0);
}

static Status unpack_booleans(Transcoder *transcoder, RleDecoder decoder) {
    TRY(reserve_result(transcoder, transcoder->count));
    uint8_t *out = transcoder->memory->data;
    uint32_t values[STRIDE + UNPACK_SLACK];
    for (size_t start = 0; start < transcoder->count; start += STRIDE) {
        size_t count = MIN(STRIDE, transcoder->count - start);
        if (!rle_read(&decoder, start, count, values))
            return raise_bad_values(transcoder);
        for (size_t i = 0; i < count; i++)
            out[start + i] = (uint8_t)values[i];
    }
    return OK;
}

INLINE void interleave(const uint8_t *restrict in, size_t count, size_t width,
                       uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 8
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = in[byte * count + i];
}

static Status join_byte_streams(Transcoder *transcoder) {
    size_t count = transcoder->count, width = transcoder->width;
    if (width == 0 || bytes_left(&transcoder->input) != count * width)
        return raise_bad_values(transcoder);
    TRY(reserve_result(transcoder, count * width));
    const uint8_t *in = transcoder->input.next;
    if (width == 4)
        interleave(in, count, 4, transcoder->memory->data);
    else if (width == 8)
        interleave(in, count, 8, transcoder->memory->data);
    else
        interleave(in, count, width, transcoder->memory->data);
    return OK;
}

// ---- DELTA_BINARY_PACKED

typedef struct {
    uint64_t value, least_delta;
    char *out;
    size_t width; // 4 or 8
} DeltaSum;

// Always stores eight bytes; the next value, or the buffer's padding, takes any that are spare.
INLINE void add_delta(DeltaSum *sum, uint64_t delta) {
    sum->value += sum->least_delta + delta;
    memcpy(sum->out, &sum->value, sizeof sum->value);
    sum->out += sum->width;
}

static DeltaSum add_miniblock(DeltaSum sum, const uint8_t *bits, unsigned width, size_t count) {
    if (width > 32) {
        for (size_t bit = 0; bit < count * width; bit += width) {
            uint128_t window;
            memcpy(&window, bits + bit / 8, sizeof window);
            add_delta(&sum, (uint64_t)(window >> bit % 8) & UINT64_MAX >> (64 - width));
        }
        return sum;
    }
    uint32_t deltas[STRIDE + UNPACK_SLACK];
    for (size_t start = 0; start < count; start += STRIDE) {
        size_t taken = MIN(STRIDE, count - start);
        bits_unpack(bits, width, start, taken, deltas);
        for (size_t i = 0; i < taken; i++)
            add_delta(&sum, deltas[i]);
    }
    return sum;
}

static bool decode_deltas(ThriftReader *input, size_t count, size_t width, void *out) {
    uint64_t block_size = thrift_read_varint(input), miniblocks = thrift_read_varint(input);
    if (thrift_read_varint(input) != count || block_size > INT32_MAX || miniblocks == 0 ||
        block_size < miniblocks || block_size / miniblocks % 8 != 0)
        return false;
    size_t miniblock_size = block_size / miniblocks;
    DeltaSum sum = {.out = out, .width = width};
    add_delta(&sum, (uint64_t)thrift_read_zigzag(input));
    for (size_t left = count - 1; left > 0;) {
        sum.least_delta = (uint64_t)thrift_read_zigzag(input);
        if (bytes_left(input) < miniblocks)
            return false;
        const uint8_t *widths = input->next;
        input->next += miniblocks;
        for (size_t i = 0; i < miniblocks && left > 0; i++) {
            size_t taken = MIN(left, miniblock_size);
            if (widths[i] > 64 || (taken * widths[i] + 7) / 8 > bytes_left(input))
                return false;
            sum = add_miniblock(sum, input->next, widths[i], taken);
            input->next += MIN(miniblock_size / 8 * widths[i], bytes_left(input));
            left -= taken;
        }
    }
    return !input->failed;
}

static Status read_deltas(Transcoder *transcoder, size_t width, Buffer *memory) {
    TRY(buffer_reserve(transcoder->source->ctx, memory, transcoder->count * width, 0));
    if (!decode_deltas(&transcoder->input, transcoder->count, width, memory->data))
        return raise_bad_values(transcoder);
    return OK;
}

// ---- DELTA_LENGTH_BYTE_ARRAY, and DELTA_BYTE_ARRAY, which adds prefixes of the value before

static Status measure_strings(Transcoder *transcoder, const uint32_t *prefixes,
                              const uint32_t *suffixes) {
    size_t stored = 0, total = 0, previous = 0;
    for (size_t i = 0; i < transcoder->count; i++) {
        size_t prefix = prefixes ? prefixes[i] : 0, length = prefix + suffixes[i];
        stored += suffixes[i];
        if (prefix > previous || stored > bytes_left(&transcoder->input) ||
            (transcoder->width > 0 && length != transcoder->width))
            return raise_bad_values(transcoder);
        total += length + (transcoder->width > 0 ? 0 : sizeof(uint32_t));
        previous = length;
    }
    return reserve_result(transcoder, total);
}

static Status expand_strings(Transcoder *transcoder, bool has_prefixes) {
    AUTO(Buffer) prefix_memory = {0};
    AUTO(Buffer) suffix_memory = {0};
    if (has_prefixes)
        TRY(read_deltas(transcoder, sizeof(uint32_t), &prefix_memory));
    TRY(read_deltas(transcoder, sizeof(uint32_t), &suffix_memory));
    const uint32_t *prefixes = prefix_memory.data, *suffixes = suffix_memory.data;
    TRY(measure_strings(transcoder, prefixes, suffixes));
    const uint8_t *in = transcoder->input.next;
    char *out = transcoder->memory->data, *previous = out;
    for (size_t i = 0; i < transcoder->count; i++) {
        uint32_t prefix = prefixes ? prefixes[i] : 0, length = prefix + suffixes[i];
        if (transcoder->width == 0)
            out = mempcpy(out, &length, sizeof length);
        copy_bytes(out, previous, prefix);
        memcpy(out + prefix, in, suffixes[i]);
        in += suffixes[i];
        previous = out;
        out += length;
    }
    return OK;
}

static Status transcode(Transcoder *transcoder, PhysicalType physical, ValueEncoding encoding,
                        Str values) {
    if (physical == PHYSICAL_BOOLEAN && encoding == VALUES_PLAIN)
        return unpack_booleans(
            transcoder,
            (RleDecoder){.width = 1, .run_end = 8 * values.length, .bits = transcoder->input.next});
    if (physical == PHYSICAL_BOOLEAN && encoding == VALUES_RLE && values.length >= sizeof(uint32_t))
        return unpack_booleans(transcoder,
                               rle_decoder(str_slice(values, sizeof(uint32_t), values.length), 1));
    if (physical != PHYSICAL_BOOLEAN && encoding == VALUES_BYTE_STREAM_SPLIT)
        return join_byte_streams(transcoder);
    if ((physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64) &&
        encoding == VALUES_DELTA_BINARY_PACKED) {
        transcoder->size = transcoder->count * transcoder->width;
        return read_deltas(transcoder, transcoder->width, transcoder->memory);
    }
    if (physical >= PHYSICAL_BYTES &&
        (encoding == VALUES_DELTA_LENGTH_BYTE_ARRAY || encoding == VALUES_DELTA_BYTE_ARRAY))
        return expand_strings(transcoder, encoding == VALUES_DELTA_BYTE_ARRAY);
    return raise_damaged(transcoder->source, "a page has an unknown encoding for its type");
}

Status transcode_to_plain(PageSource *source, const SchemaElement *leaf, ValueEncoding encoding,
                          size_t count, Buffer *memory, Str *values) {
    const uint8_t *start = (const uint8_t *)values->data;
    Transcoder transcoder = {
        source, {start, start + values->length}, count, parquet_value_width(leaf), memory};
    if (count > 0 && (encoding != VALUES_PLAIN || leaf->physical == PHYSICAL_BOOLEAN)) {
        TRY(transcode(&transcoder, leaf->physical, encoding, *values));
        *values = (Str){memory->data, transcoder.size};
    }
    size_t least_width = transcoder.width > 0 ? transcoder.width : sizeof(uint32_t);
    return values->length >= count * least_width ? OK : raise_bad_values(&transcoder);
}
