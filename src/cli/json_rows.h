// Rows as lines of JSON. Unlike to_json, it keeps NULLs, and prints values as show() does.
#pragma once

#include "vector/vector.h"

// The vectors are flat. What it needs meanwhile comes from the text's arena.
Status json_add_rows(Ctx *ctx, Text *out, FieldList fields, const Batch *batch);
