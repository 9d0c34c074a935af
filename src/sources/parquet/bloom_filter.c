// Follows Parquet's BloomFilter.md.
#include "sources/parquet/bloom_filter.h"

#include "encoding/thrift.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BLOCK_WORDS = 8, BLOCK_BYTES = 32, LONGEST_HEADER = 64, LARGEST_FILTER = 128 << 20 };
// The header's fields. The last three are unions, of which we know the first member.
enum { FILTER_SIZE = 1, ALGORITHM, HASH, COMPRESSION };

static uint64_t hash_value(Str value) { return XXH64(value.data, value.length, 0); }

static size_t block_start(uint64_t hash, size_t block_count) {
    return ((hash >> 32) * block_count >> 32) * BLOCK_BYTES;
}

// The bit that a hash sets in one word of its block.
INLINE uint32_t word_bit(uint64_t hash, size_t word) {
    static const uint32_t salts[BLOCK_WORDS] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                                0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    return 1u << ((uint32_t)hash * salts[word] >> 27);
}

// ---- Reading

Status bloom_filter_open(PageSource *source, const ColumnChunk *chunk, BloomFilter *out) {
    uint8_t header[LONGEST_HEADER];
    int64_t room = source->footer->data_end - chunk->bloom_filter, size = 0;
    if (room <= 0)
        return raise_damaged(source, "a Bloom filter lies outside the file");
    size_t available = (size_t)MIN(room, LONGEST_HEADER);
    TRY(file_read(source->ctx, &source->file, chunk->bloom_filter, available, header));
    ThriftReader reader = {header, header + available};
    bool is_known = true;
    for (ThriftField field = {0}; thrift_next_field(&reader, &field);) {
        if (field.id == FILTER_SIZE) {
            size = thrift_read_size(&reader, &field);
        } else if (field.id <= COMPRESSION) {
            thrift_enter_struct(&reader, &field);
            for (ThriftField member = {0}; thrift_next_field(&reader, &member);)
                is_known &= member.id == 1;
        }
    }
    int64_t header_size = reader.next - header;
    is_known &= !reader.failed && size % BLOCK_BYTES == 0 && size <= room - header_size;
    *out =
        (BloomFilter){chunk->bloom_filter + header_size, is_known ? (size_t)size / BLOCK_BYTES : 0};
    return OK;
}

Status bloom_filter_may_hold(PageSource *source, BloomFilter filter, Str value, bool *out) {
    *out = true;
    if (filter.block_count == 0)
        return OK;
    uint64_t hash = hash_value(value);
    uint32_t block[BLOCK_WORDS];
    TRY(file_read(source->ctx, &source->file,
                  filter.offset + (int64_t)block_start(hash, filter.block_count), sizeof block,
                  block));
    for (size_t word = 0; word < BLOCK_WORDS; word++)
        *out &= (block[word] & word_bit(hash, word)) != 0;
    return OK;
}

// ---- Writing

static size_t filter_size(const ColumnOptions *options, size_t count) {
    double distinct =
        options->expected_distinct > 0 ? (double)options->expected_distinct : (double)count;
    double wanted = -distinct / log1p(-pow(options->false_positive_share, 1.0 / BLOCK_WORDS));
    size_t size = BLOCK_BYTES, most = (size_t)MIN(options->bloom_bytes, LARGEST_FILTER);
    while ((double)size < wanted && 2 * size <= most)
        size *= 2;
    return size;
}

void bloom_filter_write(Text *out, const ColumnOptions *options, const SchemaElement *leaf,
                        Str plain, size_t count) {
    size_t size = filter_size(options, count), width = parquet_value_width(leaf);
    ThriftWriter writer = {out};
    thrift_begin_struct(&writer, 0);
    thrift_write_i32(&writer, FILTER_SIZE, (int32_t)size);
    for (int id = ALGORITHM; id <= COMPRESSION; id++)
        thrift_write_empty_member(&writer, id, 1);
    thrift_end_struct(&writer);
    text_repeat(out, 0, size);
    char *blocks = out->data + out->length - size;
    for (const char *next = plain.data; count-- > 0;) {
        Str value = width > 0 ? (Str){next, width} : (Str){next + sizeof(uint32_t), load_32(next)};
        next = value.data + value.length;
        uint64_t hash = hash_value(value);
        uint32_t block[BLOCK_WORDS];
        char *home = blocks + block_start(hash, size / BLOCK_BYTES);
        memcpy(block, home, sizeof block);
        for (size_t word = 0; word < BLOCK_WORDS; word++)
            block[word] |= word_bit(hash, word);
        memcpy(home, block, sizeof block);
    }
}
