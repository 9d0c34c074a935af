// JSON records to and from vectors, for from_json and to_json and for files alike.
#pragma once

#include "encoding/json.h"
#include "formats/guess.h"
#include "formats/records.h"

// The options allowComments, allowSingleQuotes and so on, as JsonLeniency bits.
Status json_leniency_read(Ctx *ctx, SettingList options, unsigned *out);

// ---- Reading. A parser lives in ctx->arena, and is for one thread.

typedef struct JsonParser JsonParser;

typedef enum {
    JSON_FROM_VALUE,
    // An array of objects is as many records, and what a STRING field takes that is no string is
    // kept as it was written.
    JSON_FROM_FILE,
} JsonSource;

// `type` is nullable throughout.
Status json_parser_new(Ctx *ctx, const Type *type, SettingList options, JsonSource source,
                       JsonParser **out);
// Adds the first value in `text` to a column (see columns.h), which then borrows from the text.
// Blank text adds no row.
Status json_parser_add(JsonParser *parser, Arena *arena, Str text, Vector *column);
// Adds a record that could not even be decoded.
Status json_parser_add_malformed(JsonParser *parser, Arena *arena, Str text, const char *problem,
                                 Vector *column);
// It stops after the value; or, when adding fails, at what was wrong.
const JsonReader *json_parser_reader(const JsonParser *parser);
// Returns the parser's STRUCT with a mark added for each of these fields: a BOOLEAN that is NULL
// unless the record has the field's key. Columns must then be of that type.
const Type *json_parser_mark_keys(JsonParser *parser, const Type *type, IndexList fields);

// ---- Inferring

typedef struct JsonInference JsonInference;

Status json_inference_new(Ctx *ctx, SettingList options, JsonInference **out);
// Shows it one record of a file.
Status json_inference_add(JsonInference *inference, Str text);
Status json_inference_add_malformed(JsonInference *inference, Str text, const char *problem);
const JsonReader *json_inference_reader(const JsonInference *inference); // as a parser's
void json_inference_merge(JsonInference *inference, const JsonInference *other);
// A STRUCT for all the records that it was shown.
const Type *json_inference_schema(JsonInference *inference);
// The type of one value, which must be valid.
Status json_infer_value(Ctx *ctx, SettingList options, Str text, const Type **out);

// ---- Writing. A printer lives in ctx->arena, and threads may share it.

typedef struct JsonPrinter JsonPrinter;

Status json_printer_new(Ctx *ctx, const Type *type, SettingList options, JsonPrinter **out);
// The vector is flat.
Status json_printer_add(const JsonPrinter *printer, Ctx *ctx, const Vector *vector, size_t row,
                        Text *out);
