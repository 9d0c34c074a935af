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
} JsonToken;

// `JsonReader reader = {.input = text};` reads any number of top-level values.
typedef struct {
    Str input;
    size_t position;
    const char *problem; // after JSON_INVALID, what was wrong at `position`
    size_t depth;
    enum { JSON_AT_VALUE, JSON_AT_FIRST_ITEM, JSON_AFTER_ITEM } place;
    uint64_t is_object[(JSON_MAX_DEPTH + 63) / 64]; // a bit for each open container
} JsonReader;

JsonToken json_next(JsonReader *reader);
// Reads the rest of the value that `first` began. False if it is invalid.
bool json_skip(JsonReader *reader, JsonToken first);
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

static inline bool json_is(const Json *value, JsonKind kind) {
    return value && value->kind == kind;
}

// ---- Writing

void json_write_string(Text *out, Str value); // with its quotes
void json_write(Text *out, const Json *value);
