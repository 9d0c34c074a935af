// Signatures: the text in a function's entry that says what it takes and gives.
//
//     signature   "(" parameter, ... ")" "->" (pattern | "$" position | "?")
//     parameter   name ["const"] ["strict"] pattern ["..." | "?" | "=" default]
//     pattern     choice {"|" choice}
//     choice      type | class | variable [":" choice {"|" choice}]
//                 | "array<" member ">" | "map<" pattern "," member ">"
//                 | "struct<" name ":" member, ... ">"                 in results only
//                 | "lambda(" pattern ["?"], ... ")" "->" pattern
//     member      pattern ["not null"]                                 matters in results only
//
// An argument that a pattern accepts is passed as it is. Any other gets Spark's implicit cast to
// the first choice that allows one; NULL becomes the first choice, or the type in brackets below.
//
// Types     void boolean tinyint smallint int bigint float double decimal(p,s) binary date
//           timestamp timestamp_ntz interval (the calendar kind) variant
//           string       any collation. All `string` arguments are brought to one collation, and a
//                        `string` result has it. CHAR and VARCHAR arrive as plain strings.
//           text         a string that takes no part in that; as a result, it has no collation
// Classes   any          everything, NULL's own type too
//           atomic       not an array, a map or a struct
//           non_temporal not a date, a time, a timestamp or an interval
//           orderable    anything that can be compared and sorted
//           integral [int]   floating [double]   numeric [double]   decimal [decimal(38,18)]
//           any_timestamp [timestamp]     with or without a time zone
//           time  year_month  day_time    of any precision or units; as results, the plain forms
//           any_interval [day_time]       year_month, day_time or interval
//           array  map  struct            with any contents
//
// A variable is one capital letter. The arguments that share it, at any depth, are cast to their
// wider common type, which must then meet the bound written at its first use. So in
// (left T:numeric, right T), INT and STRING meet as BIGINT, and two strings as DOUBLE.
//
// const     must be foldable; `bind` reads it with binding_constant
// strict    gets no implicit cast, but for NULL (Spark's ExpectsInputTypes). On a variable: its
//           arguments meet only in their tightest common type, so strings are not promoted.
// ...       none or more of them; only the last parameter
// ?         may be left out, and then the call has fewer arguments
// = default an integer, a number with a point (a DOUBLE), 'text', true, false or null. It is passed
//           as if the caller had written it, and shows in the label.
//
// A lambda's parameters have the types of their patterns, whose variables other arguments have
// settled. The first is required, and so are the others unless marked "?". The body is cast to the
// pattern after the arrow, or settles its variable.
//
// The result "$1" is the type that the first argument was cast to. With "?", `bind` sets it.
//
//     (str string, pos int, len int = 2147483647) -> string
//     (expr string|binary) -> $1
//     (first T:orderable, second T, rest T...) -> T
//     (expr decimal, scale const int?) -> ?
//     (str string, regex string) -> array<string not null>
//     (array array<T>, element strict T) -> $1
//     (array array<T>, func lambda(T, int?) -> U) -> array<U>
//
// Parameters' names are those of named arguments. A call may use them only if the entry has the
// flag NAMED_ARGUMENTS, since Spark allows them for few functions. WITHIN GROUP keys are not
// parameters.
#pragma once

#include "types/type.h"

typedef enum {
    CLASS_ANY,
    CLASS_ATOMIC,
    CLASS_NON_TEMPORAL,
    CLASS_ORDERABLE,
    CLASS_INTEGRAL,
    CLASS_FLOATING,
    CLASS_NUMERIC,
    CLASS_DECIMAL,
    CLASS_STRING,
    CLASS_TEXT,
    CLASS_TIMESTAMP,
    CLASS_TIME,
    CLASS_YEAR_MONTH,
    CLASS_DAY_TIME,
    CLASS_INTERVAL,
    CLASS_ARRAY,
    CLASS_MAP,
    CLASS_STRUCT,
} TypeClass;

typedef enum {
    PATTERN_TYPE,
    PATTERN_CLASS,
    PATTERN_CHOICE,   // the parts are the choices
    PATTERN_VARIABLE, // its one part, if it has any, is the bound
    PATTERN_ARRAY,
    PATTERN_MAP,
    PATTERN_STRUCT,
    PATTERN_LAMBDA,   // its parameters, then its body
    PATTERN_ARGUMENT, // $1
} PatternKind;

enum { SIGNATURE_VARIABLES = 26 };

typedef struct Pattern Pattern;
typedef LIST(const Pattern *) PatternList;

struct Pattern {
    PatternKind kind;
    const Type *type;
    TypeClass class;
    size_t index; // of the variable or the argument, from zero
    PatternList parts;
    const char *name; // of a struct's member
    bool not_null;    // a member
    bool optional;    // a lambda's parameter
};

typedef struct {
    const char *name;
    const Pattern *pattern;
    bool constant, strict, optional;
    const char *default_text; // as written, or NULL
} Parameter;

typedef struct {
    LIST(Parameter) parameters;
    size_t required; // the fewest arguments
    bool variadic;
    const Pattern *result; // NULL for "?"
} Signature;

// Fails only for a mistake in the entry, which a plug-in may make.
Status signature_parse(Ctx *ctx, const char *text, Signature *out);
// The pattern as an error message names it: "STRING" or "BINARY".
const char *pattern_describe(Arena *arena, const Pattern *pattern);
