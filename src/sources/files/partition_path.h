// Hive's names for partition folders: `name=value`, with awkward characters escaped.
#pragma once

#include "types/type.h"

// `value` is the text of a cast to STRING. An empty one stands for NULL, as it does in Spark.
void partition_name_print(Text *out, const char *column, Str value);
// False if the folder's name is not of that form. The value is NULL for a NULL.
bool partition_name_parse(Arena *arena, const char *folder_name, const char **column,
                          const char **value);
// The type that Spark infers for a partition column with these values.
const Type *partition_infer_type(Ctx *ctx, NameList values);
