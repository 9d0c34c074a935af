// Avro's files: a header with the schema, and then blocks of rows that each end in the same marker.
// Errors here do not name the file.
#pragma once

#include "base/settings.h"
#include "encoding/compression.h"
#include "formats/avro/values.h"

enum { AVRO_SYNC_SIZE = 16, AVRO_BLOCK_SIZE = 64000 };

typedef struct {
    SettingList metadata; // avro.schema and avro.codec too
    Codec codec;
    char sync[AVRO_SYNC_SIZE];
} AvroHeader;

// ---- Whole files that fit in memory. All results are in ctx->arena.

typedef struct {
    SettingList metadata;
    const Type *type; // a STRUCT, whose fields at any depth answer avro_field_id
    Batch rows;       // flat, and of any length
} AvroFile;

Status avro_file_read(Ctx *ctx, Str bytes, AvroFile *out);
// The schema is stored as it is given. `type` is a STRUCT that names the columns, which are matched
// to the schema's fields by name at every depth; a field with no column is written as null.
Status avro_file_write(Ctx *ctx, Str schema, SettingList metadata, Codec codec, const Type *type,
                       const Batch *rows, Str *out);

// ---- Their parts

// The name in a header: null, deflate, snappy, zstandard, bzip2 or xz.
bool avro_codec_find(const char *name, Codec *out);
const char *avro_metadata(SettingList metadata, const char *key); // NULL if absent

// The header's strings are copied to the input's arena. It is sure to have a schema.
Status avro_header_read(AvroInput *input, AvroHeader *out);
// With a new marker.
AvroHeader avro_header_new(Arena *arena, Str schema, SettingList metadata, Codec codec);
void avro_header_write(const AvroHeader *header, Text *out);

// The two numbers before a block's bytes, which the marker follows.
Status avro_block_open(AvroInput *input, size_t *row_count, size_t *size);
// Takes those bytes and the marker, which need MEMORY_PADDING. `out` points into `memory`.
Status avro_block_unpack(AvroInput *input, const AvroHeader *header, size_t size,
                         Compressor *compressor, Buffer *memory, Str *out);
// Adds blocks. `type` is a STRUCT that names the columns.
Status avro_blocks_write(Ctx *ctx, const AvroHeader *header, const AvroEncoder *encoder,
                         Compressor *compressor, const Type *type, BatchList rows, Text *out);
