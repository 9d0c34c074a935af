// What the reader and the writer of Avro files share.
#pragma once

#include "formats/avro/container.h"
#include "sources/files/table.h"

extern const FileEncoder avro_file_encoder;

// The JSON that the option `avroSchema` holds, or `avroSchemaUrl` leads to; else it has no data.
Status avro_given_schema(Ctx *ctx, SettingList options, Str *out);
Status avro_check_fields(Ctx *ctx, FieldList fields);
