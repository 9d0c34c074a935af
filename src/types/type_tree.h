// A schema as printSchema() draws it.
#pragma once

#include "types/type.h"

// Goes `levels` deep, or all the way if that is not positive.
Status type_to_tree(Ctx *ctx, Text *out, const Type *schema, int32_t levels);
