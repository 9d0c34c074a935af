// Values in PostgreSQL's binary form, as COPY sends them.
#pragma once

#include "vector/vector.h"

// The rest of a message. After a read past its end, `failed` is set and reads give nothing.
typedef struct {
    Str rest;
    bool failed;
} CopyInput;

int64_t copy_take_integer(CopyInput *input, size_t size); // signed and big-endian
Str copy_take_value(CopyInput *input); // a length and its bytes; `data` is NULL for NULL

// The result is in `arena`, and borrows from the values. `name` is the column's, for errors.
Status postgres_decode(Ctx *ctx, Arena *arena, const char *name, const Type *type,
                       const Str *values, size_t count, Vector **out);
