// Spark's JSON form of a type, which PySpark sends and which Parquet footers and Delta logs hold.
#pragma once

#include "types/type.h"

Status type_from_json(Ctx *ctx, Arena *arena, Str json, const Type **out);
Status type_to_json(Ctx *ctx, Text *out, const Type *type);
// What Spark's typeName gives for a type that is not nested: "long", "decimal(10,2)".
const char *type_json_name(Arena *arena, const Type *type);
