// The inside of a JsonParser.
#pragma once

#include "formats/json/json_format.h"
#include "formats/scalars.h"

// A record with anything but READ_WHOLE in it is malformed.
typedef enum {
    READ_WHOLE,
    READ_PARTLY, // some struct in it has a field left NULL
    READ_NOTHING,
} Outcome;

typedef struct Node Node;

// `token` begins a value that is not null. With READ_NOTHING, some of that may be left unread.
typedef Outcome ValueReader(JsonParser *parser, const Node *node, JsonToken token, Vector *column,
                            size_t row);

struct Node {
    ValueReader *read;
    ScalarParser *from_number, *from_string;
    Node *children;
    struct Keys *keys; // of a struct
    // As a struct's field.
    Str plain_name;
    Node *follower;
    size_t mark; // see json_parser_mark_keys; 0 for none
};

typedef struct Keys {
    Map nodes;
    Node opening;  // whose follower is the first key
    Node stranger; // for those that are not remembered
} Keys;

struct JsonParser {
    JsonReader reader;
    Arena *arena;
    Spelling spelling;
    RecordPolicy policy;
    JsonSource source;
    bool allows_duplicate_keys; // in a variant
    ptrdiff_t variant_field;
    const char *misfit; // the first value of the record that did not fit
    Node root;
};

Status json_prepare_scalar(JsonParser *parser, const Type *type, Node *node);
