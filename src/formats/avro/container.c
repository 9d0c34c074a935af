#include "formats/avro/container.h"

#include "base/uuid.h"
#include "formats/columns.h"

#include <libdeflate.h>

#define MAGIC STR("Obj\1")

static const char *const codec_names[] = {
    [CODEC_NONE] = "null",       [CODEC_SNAPPY] = "snappy", [CODEC_ZSTD] = "zstandard",
    [CODEC_DEFLATE] = "deflate", [CODEC_BZIP2] = "bzip2",   [CODEC_XZ] = "xz"};

bool avro_codec_find(const char *name, Codec *out) {
    for (*out = 0; *out < COUNT_OF(codec_names); ++*out)
        if (codec_names[*out] && strcmp(name, codec_names[*out]) == 0)
            return true;
    return false;
}

const char *avro_metadata(SettingList metadata, const char *key) {
    FOR_EACH (entry, metadata)
        if (strcmp(entry->key, key) == 0)
            return entry->value;
    return NULL;
}

// ---- The header

Status avro_header_read(AvroInput *input, AvroHeader *out) {
    Arena *arena = input->arena;
    Str key, value;
    *out = (AvroHeader){0};
    if (!str_starts_with((Str){input->at, (size_t)(input->end - input->at)}, MAGIC))
        return raise_avro(input->ctx, "It does not begin as an Avro file does.");
    input->at += MAGIC.length;
    for (int64_t count = 1; count > 0;) {
        TRY(avro_take_count(input, &count));
        for (int64_t i = 0; i < count; i++) {
            TRY(check_limits(input->ctx));
            TRY(avro_take_bytes(input, &key));
            TRY(avro_take_bytes(input, &value));
            list_push(arena, &out->metadata,
                      (Setting){str_copy(arena, key), str_copy(arena, value)});
        }
    }
    TRY(avro_take_fixed(input, AVRO_SYNC_SIZE, &value));
    memcpy(out->sync, value.data, AVRO_SYNC_SIZE);
    const char *codec = avro_metadata(out->metadata, "avro.codec");
    if (codec && !avro_codec_find(codec, &out->codec))
        return raise_avro(input->ctx, "Avro has no codec `%s`.", codec);
    return avro_metadata(out->metadata, "avro.schema") ? OK
                                                       : raise_bad_avro(input, "has no schema");
}

AvroHeader avro_header_new(Arena *arena, Str schema, SettingList metadata, Codec codec) {
    AvroHeader header = {LIST_OF(arena, SettingList, {"avro.schema", str_copy(arena, schema)},
                                 {"avro.codec", codec_names[codec]}),
                         codec};
    list_extend(arena, &header.metadata, metadata);
    uint64_t first = hash_bytes(str_of(uuid_new(arena)));
    uint64_t second = hash_bytes(str_of(uuid_new(arena)));
    memcpy(header.sync, (uint64_t[]){first, second}, AVRO_SYNC_SIZE);
    return header;
}

void avro_header_write(const AvroHeader *header, Text *out) {
    text_append(out, MAGIC);
    avro_put_long(out, (int64_t)header->metadata.count);
    FOR_EACH (entry, header->metadata) {
        avro_put_bytes(out, str_of(entry->key));
        avro_put_bytes(out, str_of(entry->value));
    }
    avro_put_long(out, 0);
    text_append(out, (Str){header->sync, AVRO_SYNC_SIZE});
}

// ---- Blocks

// Snappy has no check of its own, so this follows it.
static uint32_t checksum(Str plain) {
    return __builtin_bswap32(libdeflate_crc32(0, plain.data, plain.length));
}

Status avro_block_open(AvroInput *input, size_t *row_count, size_t *size) {
    int64_t rows, bytes;
    TRY(avro_take_long(input, &rows));
    TRY(avro_take_long(input, &bytes));
    *row_count = (size_t)rows;
    *size = (size_t)bytes;
    return *row_count <= INT32_MAX && *size <= INT32_MAX
               ? OK
               : raise_bad_avro(input, "has a block of an impossible size");
}

Status avro_block_unpack(AvroInput *input, const AvroHeader *header, size_t size,
                         Compressor *compressor, Buffer *memory, Str *out) {
    Str packed, sync;
    TRY(avro_take_fixed(input, size, &packed));
    TRY(avro_take_fixed(input, AVRO_SYNC_SIZE, &sync));
    if (memcmp(sync.data, header->sync, AVRO_SYNC_SIZE) != 0)
        return raise_bad_avro(input, "has a block that does not end in the file's marker");
    bool has_checksum = header->codec == CODEC_SNAPPY && size >= sizeof(uint32_t);
    packed.length -= has_checksum ? sizeof(uint32_t) : 0;
    Unpacking result = UNPACK_NEEDS_ROOM;
    size_t room = header->codec == CODEC_NONE ? size : MAX(2 * size, 2 * (size_t)AVRO_BLOCK_SIZE);
    for (; result == UNPACK_NEEDS_ROOM && room <= UINT32_MAX; room = 2 * memory->capacity) {
        TRY(buffer_reserve(input->ctx, memory, MAX(room, 1), 0));
        out->data = memory->data;
        result = decompress_at_most(compressor, header->codec, packed, memory->data,
                                    memory->capacity, &out->length);
    }
    if (result != UNPACKED ||
        (header->codec == CODEC_SNAPPY &&
         (!has_checksum || checksum(*out) != load_32(packed.data + packed.length))))
        return raise_bad_avro(input, "has a block that cannot be decompressed");
    return OK;
}

typedef struct {
    const AvroHeader *header;
    Compressor *compressor;
    Buffer *memory;
    Text plain;
    int64_t row_count;
} Block;

static Status flush_block(Ctx *ctx, Block *block, Text *out) {
    Str plain = text_str(&block->plain), packed;
    Codec codec = block->header->codec;
    TRY(compress_block(ctx, block->compressor, codec, plain, block->memory, &packed));
    size_t extra = codec == CODEC_SNAPPY ? sizeof(uint32_t) : 0;
    if (packed.length + extra > INT32_MAX)
        return raise_avro(ctx, "A row is too large for an Avro block, which holds 2 GB.");
    avro_put_long(out, block->row_count);
    avro_put_long(out, (int64_t)(packed.length + extra));
    text_append(out, packed);
    text_append(out, (Str){(const char *)&(uint32_t){extra > 0 ? checksum(plain) : 0}, extra});
    text_append(out, (Str){block->header->sync, AVRO_SYNC_SIZE});
    block->plain.length = 0;
    block->row_count = 0;
    return check_limits(ctx);
}

Status avro_blocks_write(Ctx *ctx, const AvroHeader *header, const AvroEncoder *encoder,
                         Compressor *compressor, const Type *type, BatchList rows, Text *out) {
    AUTO(Buffer) memory = {0};
    Block block = {header, compressor, &memory, {out->arena}};
    Vector records = {.type = type,
                      .children = RAW_ARRAY(out->arena, Vector *, type->fields.count)};
    FOR_EACH (batch, rows) {
        for (size_t i = 0; i < batch->width; i++)
            records.children[i] = (Vector *)vector_flatten(out->arena, batch->columns[i]);
        for (size_t row = 0; row < batch->count; row++) {
            TRY(avro_encode(ctx, encoder, &records, row, &block.plain));
            if (++block.row_count == INT32_MAX || block.plain.length >= AVRO_BLOCK_SIZE)
                TRY(flush_block(ctx, &block, out));
        }
    }
    return block.row_count > 0 ? flush_block(ctx, &block, out) : OK;
}

// ---- Whole files

static Status copy_checked(Ctx *ctx, Str *bytes) {
    char *copy = arena_reserve(ctx, ctx->arena, bytes->length);
    if (!copy)
        return FAILED;
    copy_bytes(copy, bytes->data, bytes->length);
    bytes->data = copy;
    return OK;
}

static Status read_blocks(AvroInput *input, const AvroHeader *header, const AvroDecoder *decoder,
                          Vector *records) {
    AUTO(Compressor) compressor = {0};
    AUTO(Buffer) memory = {0};
    while (input->at < input->end) {
        size_t row_count, size;
        Str plain;
        TRY(avro_block_open(input, &row_count, &size));
        TRY(avro_block_unpack(input, header, size, &compressor, &memory, &plain));
        TRY(copy_checked(input->ctx, &plain));
        AvroInput rows = avro_input(input->ctx, input->arena, plain);
        TRY(avro_decode_rows(decoder, &rows, records, row_count));
        if (rows.at != rows.end)
            return raise_bad_avro(input, "has a block with more bytes than its rows take");
    }
    return OK;
}

Status avro_file_read(Ctx *ctx, Str bytes, AvroFile *out) {
    const AvroOptions options = {.matches_by_position = true, .keeps_field_ids = true};
    TRY(copy_checked(ctx, &bytes)); // for the padding
    AvroInput input = avro_input(ctx, ctx->arena, bytes);
    AvroHeader header;
    const AvroSchema *schema;
    const AvroDecoder *decoder;
    Field root;
    TRY(avro_header_read(&input, &header));
    TRY(avro_schema_parse(ctx, str_of(avro_metadata(header.metadata, "avro.schema")), &schema));
    if (schema->kind != AVRO_RECORD)
        return raise_bad_avro(&input, "does not hold records");
    TRY(avro_schema_to_type(ctx, schema, &options, &root));
    TRY(avro_decoder_new(ctx, schema, schema, root.type, &options, &decoder));
    Vector *records = column_new_empty(ctx->arena, root.type, 0);
    TRY(read_blocks(&input, &header, decoder, records));
    column_finish(records);
    *out =
        (AvroFile){header.metadata,
                   root.type,
                   {records->count, root.type->fields.count, (const Vector **)records->children}};
    return OK;
}

Status avro_file_write(Ctx *ctx, Str json, SettingList metadata, Codec codec, const Type *type,
                       const Batch *rows, Str *out) {
    const AvroSchema *schema;
    const AvroEncoder *encoder;
    TRY(avro_schema_parse(ctx, json, &schema));
    TRY(avro_encoder_new(ctx, type, schema, &(AvroOptions){0}, &encoder));
    AUTO(Compressor) compressor = {0};
    AvroHeader header = avro_header_new(ctx->arena, json, metadata, codec);
    Text text = {ctx->arena};
    avro_header_write(&header, &text);
    TRY(avro_blocks_write(ctx, &header, encoder, &compressor, type,
                          (BatchList){(Batch *)rows, 1, 1}, &text));
    *out = text_str(&text);
    return OK;
}
