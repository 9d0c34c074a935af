// The metadata of a field or a column: a JSON object, or NULL.
#pragma once

#include "encoding/json.h"

// What is not a JSON object has no members.
const Json *metadata_parse(Ctx *ctx, const char *metadata);
const char *metadata_get(Ctx *ctx, const char *metadata, const char *key); // NULL unless a string
// Setting NULL removes the key.
const char *metadata_set(Ctx *ctx, const char *metadata, const char *key, const char *value);
const char *metadata_set_json(Ctx *ctx, const char *metadata, const char *key, const Json *value);
