// Schema inference: a type that widens, in place, to hold each value that it is shown.
#pragma once

#include "formats/records.h"

typedef struct Guess Guess;

// Zeroed, it has seen only NULLs. Kinds that do not mix make it a STRING.
struct Guess {
    TypeKind kind;
    int precision, scale; // DECIMAL
    Guess *element;       // ARRAY
    // STRUCT
    Map members_by_name;
    LIST(Guess *) members;
    // A member's. A format may keep the name in `written` as its text spells it.
    const char *name;
    size_t position;
    Str written;
};

void guess_add(Guess *guess, TypeKind kind); // a kind that has no parameters
// A DECIMAL that holds the number which `text` spells. False, adding nothing, if there is none.
bool guess_add_decimal(Guess *guess, Str text);
// Each of these gives the guess to show the contents to. Once `guess` is a STRING, they are
// ignored.
Guess *guess_add_array(Arena *arena, Guess *guess);
Guess *guess_member(Arena *arena, Guess *guess, Str name); // after guess_add(guess, TYPE_STRUCT)
// Widens `guess` to hold all that `other` does.
void guess_merge(Arena *arena, Guess *guess, const Guess *other);

// Fields are sorted by name. Nameless ones, and structs without any, are left out. What was only
// ever NULL is a STRING, or with `drops_nulls` is left out too. NULL if nothing is left.
const Type *guess_type(Arena *arena, const Guess *guess, bool drops_nulls);
// The same, but a STRUCT of no fields unless it is some other STRUCT.
const Type *guess_schema(Arena *arena, const Guess *guess, bool drops_nulls);
// Shows a STRUCT a malformed record, which fails, adds the column for its text, or does nothing.
Status guess_add_malformed(Ctx *ctx, Guess *guess, const RecordPolicy *policy, Str record,
                           const char *problem);
