// Avro's values to and from vectors. A decoder or an encoder is compiled for one schema and one
// type. It lives in ctx->arena, and is for one thread.
#pragma once

#include "formats/avro/wire.h"

typedef struct AvroDecoder AvroDecoder;
typedef struct AvroEncoder AvroEncoder;

// What was written with one schema is resolved to `wanted`, which may be the same, and then becomes
// `type`. A struct may lack fields, which are passed over, and may have others, which stay NULL.
Status avro_decoder_new(Ctx *ctx, const AvroSchema *written, const AvroSchema *wanted,
                        const Type *type, const AvroOptions *options, const AvroDecoder **out);
// Reads one value into a row from column_add. Strings borrow from the input.
Status avro_decode(const AvroDecoder *decoder, AvroInput *input, Vector *column, size_t row);
// Adds `count` rows to a column from column_new_empty.
Status avro_decode_rows(const AvroDecoder *decoder, AvroInput *input, Vector *column, size_t count);

Status avro_encoder_new(Ctx *ctx, const Type *type, const AvroSchema *schema,
                        const AvroOptions *options, const AvroEncoder **out);
// The vector is flat.
Status avro_encode(Ctx *ctx, const AvroEncoder *encoder, const Vector *values, size_t row,
                   Text *out);
// Encodes a field's default, which is JSON. False if it does not suit the schema.
bool avro_encode_default(const AvroSchema *schema, const Json *value, Text *out);
