// The formats of java.util.Formatter, parsed.
#pragma once

#include "functions/function.h"

// In the order of FLAG_CHARACTERS.
typedef enum {
    FLAG_LEFT = 1 << 0,
    FLAG_ALTERNATE = 1 << 1,
    FLAG_PLUS = 1 << 2,
    FLAG_SPACE = 1 << 3,
    FLAG_ZEROS = 1 << 4,
    FLAG_COMMAS = 1 << 5,
    FLAG_PARENTHESES = 1 << 6,
    FLAG_PREVIOUS = 1 << 7,
} Flag;

#define FLAG_CHARACTERS "-#+ 0,(<"

enum { ABSENT = -1 };

// %[argument$][flags][width][.precision]conversion, and the text before it.
typedef struct {
    Str before, source;
    size_t argument; // its place in the call; zero if it takes none
    unsigned flags;
    int64_t width, precision;
    char conversion; // in lower case
    bool is_upper;
} Specifier;

typedef struct {
    LIST(Specifier) specifiers;
    Str after;
} Format;

// Also checks that the call has an argument for each specifier.
Status specifiers_parse(Call *call, Arena *arena, Str rest, Format *out);

// `reason` ends a sentence whose subject is the specifier.
Status specifier_reject(Call *call, const Specifier *specifier, const char *reason);
