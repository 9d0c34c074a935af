// JSON: a checked tokenizer that allocates nothing, a small tree on top of it, and quoting.
// Numbers stay text, so that nothing is rounded before its type is known.
#pragma once

#include "base/context.h"

typedef enum {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,  // as a token, the opening bracket
    JSON_OBJECT, // likewise
    // Only tokens have these.
    JSON_KEY,
    JSON_CLOSE,   // of the innermost array or object
    JSON_END,     // of the input, between top-level values
    JSON_INVALID, // every later token is too
} JsonKind;

enum { JSON_MAX_DEPTH = 1000 }; // as in Spark's parser

// ---- Tokens

typedef struct {
    JsonKind kind;
    Str text; // as written; a string or key without its quotes
    bool has_escapes;
    bool is_integer; // a number with neither a point nor an exponent
} JsonToken;

// What a reader takes besides standard JSON. These are Jackson's features, which Spark exposes.
typedef enum {
    JSON_SINGLE_QUOTES = 1 << 0,
    JSON_CONTROL_CHARACTERS = 1 << 1, // unescaped, in strings
    JSON_COMMENTS = 1 << 2,           // as in C
    JSON_UNQUOTED_KEYS = 1 << 3,
    JSON_LEADING_ZEROS = 1 << 4,
    JSON_NON_FINITE = 1 << 5, // the numbers NaN, Infinity, +Infinity, -Infinity, +INF and -INF
    JSON_ANY_ESCAPE = 1 << 6, // a backslash before any character
} JsonLeniency;

// `JsonReader reader = {.input = text};` reads any number of top-level values.
typedef struct {
    Str input;
    unsigned leniency;
    size_t position;
    const char *problem; // after JSON_INVALID, what was wrong at `position`
    size_t depth;
    enum { JSON_AT_VALUE, JSON_AT_FIRST_ITEM, JSON_AFTER_ITEM } place;
    uint64_t is_object[(JSON_MAX_DEPTH + 63) / 64]; // a bit for each open container
} JsonReader;

// Starts over on another text, with the same leniency.
static inline void json_restart(JsonReader *reader, Str input) {
    reader->input = input;
    reader->position = reader->depth = 0;
    reader->problem = NULL;
}

JsonToken json_next(JsonReader *reader);
// Reads the rest of the value that `first` began. False if it is invalid.
bool json_skip(JsonReader *reader, JsonToken first);
// Reads on until only `depth` containers are open. False if what it passes is invalid.
bool json_skip_to_depth(JsonReader *reader, size_t depth);
// The value of a string or key. It borrows from the input unless there are escapes.
Str json_unescape(Arena *arena, JsonToken token);

// ---- Trees

typedef struct Json Json;
typedef LIST(const Json *) JsonList;

struct Json {
    JsonKind kind;
    Str key;        // when it is a member of an object
    Str text;       // a string's value; for any other kind, the value as written
    JsonList items; // elements or members, in order
};

// Parses exactly one value. The tree borrows from `text`.
Status json_parse(Ctx *ctx, Arena *arena, Str text, const Json **out);
// The last member of that name. NULL if there is none, or if `object` is NULL or no object.
const Json *json_member(const Json *object, const char *key);

// A terminated copy of a member that is a string; otherwise NULL.
const char *json_member_text(Arena *arena, const Json *object, const char *key);
// A member that is a whole number of at most 64 bits.
int64_t json_member_integer(const Json *object, const char *key, int64_t otherwise);

static inline bool json_is(const Json *value, JsonKind kind) {
    return value && value->kind == kind;
}

// ---- Writing

// Which characters beyond ASCII are written as \u escapes: the lowest such first byte.
typedef enum {
    JSON_ESCAPE_NON_ASCII = 0x80,
    JSON_ESCAPE_SURROGATES = 0xf0,
    JSON_ESCAPE_NONE = 0x100,
} JsonEscaping;

void json_write_string(Text *out, Str value); // with its quotes
void json_write_escaped(Text *out, Str value, JsonEscaping escaping);
void json_write(Text *out, const Json *value);

void json_write_name(Text *out, const char *name); // a string, or null for NULL

// Writes a comma, unless `out` is empty or ends with an opening bracket or a key.
static inline void json_separate(Text *out) {
    char last = out->length > 0 ? out->data[out->length - 1] : '[';
    if (last != '[' && last != '{' && last != ':')
        text_push(out, ',');
}

// Begins a member of an object, after a comma if it needs one.
void json_write_key(Text *out, const char *key);
