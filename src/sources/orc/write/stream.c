#include "sources/orc/write/stream.h"

#include "encoding/protobuf.h"
#include "encoding/varint.h"
#include "sources/orc/runs.h"

Status orc_put_chunks(StripeEncoder *stripe, Text *out, Str plain, size_t *offsets) {
    Codec codec = orc_codecs[stripe->layout->codec];
    size_t start = out->length, step = (size_t)stripe->layout->chunk_size;
    if (codec == CODEC_NONE)
        text_append(out, plain);
    for (size_t at = 0; codec != CODEC_NONE && at < plain.length; at += step) {
        Str chunk = str_slice(plain, at, MIN(at + step, plain.length)), packed;
        TRY(compress_block(stripe->ctx, stripe->compressor, codec, chunk, stripe->packed, &packed));
        orc_put_chunk(out, packed.length < chunk.length ? packed : chunk,
                      packed.length < chunk.length);
        if (offsets)
            offsets[at / step + 1] = out->length - start;
    }
    return check_limits(stripe->ctx);
}

Status orc_add_stream(const ColumnEncoder *column, OrcStreamKind kind, Str plain, size_t *offsets) {
    StripeEncoder *stripe = column->stripe;
    bool is_index = kind >= ORC_ROW_INDEX;
    Text *out = is_index ? &stripe->indexes : &stripe->data;
    Text *list = is_index ? &stripe->index_list : &stripe->data_list;
    size_t start = out->length;
    TRY(orc_put_chunks(stripe, out, plain, offsets));
    PROTO_NESTED (list, DIRECTORY_STREAMS) {
        proto_put_int64(list, STREAM_KIND, kind);
        proto_put_int64(list, STREAM_COLUMN, (int64_t)column->number);
        proto_put_int64(list, STREAM_SIZE, (int64_t)(out->length - start));
    }
    return OK;
}

void orc_write_signed(Text *out, const void *values, size_t start, size_t end) {
    orc_encode_integers(out, (const int64_t *)values + start, end - start, true);
}

void orc_write_unsigned(Text *out, const void *values, size_t start, size_t end) {
    orc_encode_integers(out, (const int64_t *)values + start, end - start, false);
}

void orc_write_bytes(Text *out, const void *values, size_t start, size_t end) {
    orc_encode_bytes(out, (const uint8_t *)values + start, end - start);
}

void orc_write_floating(Text *out, const void *values, size_t start, size_t end) {
    const Vector *vector = values;
    size_t width = layout_width(vector->type->layout);
    text_append(out, (Str){(const char *)vector->data + start * width, (end - start) * width});
}

void orc_write_strings(Text *out, const void *values, size_t start, size_t end) {
    for (size_t i = start; i < end; i++)
        text_append(out, vector_string(values, i));
}

void orc_write_decimals(Text *out, const void *values, size_t start, size_t end) {
    const Vector *vector = values;
    bool is_wide = vector->type->layout == LAYOUT_INT128;
    for (size_t i = start; i < end; i++) {
        int128_t value =
            is_wide ? ((const int128_t *)vector->data)[i] : ((const int64_t *)vector->data)[i];
        uint128_t bits = (uint128_t)value << 1 ^ (uint128_t)(value >> 127);
        for (; bits > UINT64_MAX; bits >>= 7)
            text_push(out, (char)(bits | 0x80));
        varint_put(out, (uint64_t)bits);
    }
}

Status orc_add_values(const ColumnEncoder *column, OrcStreamKind kind, OrcValueWriter *write,
                      const void *values) {
    const StripeEncoder *stripe = column->stripe;
    size_t *places = RAW_ARRAY(stripe->scratch, size_t, stripe->group_count);
    Text plain = {stripe->scratch};
    for (size_t group = 0; group < stripe->group_count; group++) {
        places[group] = plain.length;
        write(&plain, values, column->starts[group], column->starts[group + 1]);
    }
    size_t step = (size_t)stripe->layout->chunk_size;
    size_t *offsets = NEW_ARRAY(stripe->scratch, size_t, plain.length / step + 2);
    TRY(orc_add_stream(column, kind, text_str(&plain), offsets));
    bool is_compressed = orc_codecs[stripe->layout->codec] != CODEC_NONE;
    for (size_t group = 0; group < stripe->group_count; group++) {
        Text *positions = &column->positions[group];
        if (is_compressed)
            varint_put(positions, offsets[places[group] / step]);
        varint_put(positions, is_compressed ? places[group] % step : places[group]);
        if (write == orc_write_signed || write == orc_write_unsigned || write == orc_write_bytes)
            varint_put(positions, 0);
    }
    return OK;
}

Status orc_add_bits(const ColumnEncoder *column, OrcStreamKind kind, const uint8_t *flags) {
    const StripeEncoder *stripe = column->stripe;
    size_t groups = stripe->group_count, count = column->starts[groups];
    size_t *starts = RAW_ARRAY(stripe->scratch, size_t, groups + 1);
    for (size_t group = 0; group < groups; group++)
        starts[group] = column->starts[group] / 8;
    starts[groups] = (count + 7) / 8;
    uint8_t *bytes = NEW_ARRAY(stripe->scratch, uint8_t, starts[groups]);
    for (size_t i = 0; i < count; i++)
        bytes[i / 8] |= (uint8_t)(flags[i] << (7 - i % 8));
    ColumnEncoder in_bytes = *column;
    in_bytes.starts = starts;
    TRY(orc_add_values(&in_bytes, kind, orc_write_bytes, bytes));
    for (size_t group = 0; group < groups; group++)
        varint_put(&column->positions[group], column->starts[group] % 8);
    return OK;
}
