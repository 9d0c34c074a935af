// Small Arrow tables in the schemas that Flight SQL lays down. Those have unions, unsigned integers
// and fixed names for lists' items, none of which Spark's types can say.
#pragma once

#include "base/text.h"
#include "vector/arrow/format.h"

typedef struct Shape {
    const char *name;
    ArrowKind kind;
    bool nullable;
    int bits; // of an integer
    bool is_unsigned;
    const struct Shape *children; // up to one that has no name; NULL for none
} Shape;

// A column in the making, or a whole table.
typedef struct Answer {
    const Shape *shape;
    size_t length, null_count;
    Text validity, offsets, values;
    struct Answer *children;
    size_t child_count;
} Answer;

Answer *answer_new(Arena *arena, const Shape *columns); // its children are the columns

void answer_add_null(Answer *column);                   // not to a union or a struct
void answer_add_integer(Answer *column, int64_t value); // or a boolean
void answer_add_bytes(Answer *column, Str value);
void answer_add_text(Answer *column, const char *value); // NULL is NULL
void answer_add_list(Answer *column, NameList items);
// Returns the alternative, to which the value is then added.
Answer *answer_add_choice(Answer *column, size_t alternative);

// IPC messages, with their prefixes. The batch has `head_size` bytes before its body.
Str answer_schema(const Answer *table);
Str answer_batch(const Answer *table, size_t *head_size);
